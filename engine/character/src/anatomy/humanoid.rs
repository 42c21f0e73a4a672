//! Parts for a person: the usual segments, with their usual shares of the mass and ranges of movement.
//!
//! Directions are the template's: +Y up, facing +Z, with the left towards +X. The right side mirrors the left.

use sinew_anim::Skeleton;
use sinew_core::glam::{Quat, Vec3};
use sinew_core::{Aabb, math};
use sinew_rig::{Bone, BoneMap, Side};

use super::fit::{DENSITY, Extent, SKIN_BESIDE_PROPS};
use super::limits::frame_along;
use super::surface::{Sample, Surface, drop_props};
use super::{BodyPart, Capsule, JointLimits, Segment, bounds_of, frame_of};

/// How far a limb's capsule passes its ends, in radii.
const LIMB_OVERLAP: f32 = 0.4;
/// No capsule is thinner than this share of an ordinary person's.
const THINNEST: f32 = 0.5;
/// Clothes and cartoon proportions add volume and no mass. So a person of this height, in metres, has a mass in this
/// range, in kg, and others in proportion to the cube of their height.
const USUAL_HEIGHT: f32 = 1.8;
const USUAL_MASS: [f32; 2] = [60.0, 90.0];
/// What is worn or held changes those bounds by at most this factor.
const TALLEST_HAT: f32 = 1.4;

struct Norm {
    /// Of the body's mass. Hands and feet have more than is true, since light ends of heavy chains shake.
    mass: f32,
    /// The direction of the bone in the T-pose, and an ordinary person's length and radius in leg lengths.
    along: Vec3,
    size: [f32; 2],
    /// The joint's twist axis, and the axis of its first swing.
    axes: [Vec3; 2],
    /// In degrees: the rotation vector from the T-pose to the middle of the cone, the twist and the two swings.
    middle: Vec3,
    twist: [f32; 2],
    swing: [f32; 2],
}

fn norm(segment: Segment) -> Norm {
    use Segment::{Abdomen, Chest, Foot, Forearm, Hand, Head, Shin, Thigh, UpperArm};
    let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
    let (mass, along, size, axes, middle, twist, swing) = match segment {
        Abdomen => (0.14, y, [0.2, 0.13], [y, x], 12.0 * x, [-25.0, 25.0], [35.0, 25.0]),
        Chest => (0.18, y, [0.28, 0.15], [y, x], 10.0 * x, [-30.0, 30.0], [30.0, 25.0]),
        Head => (0.07, y, [0.24, 0.11], [y, x], 5.0 * x, [-65.0, 65.0], [55.0, 40.0]),
        UpperArm => (0.028, x, [0.34, 0.055], [x, y], -25.0 * y - 20.0 * z, [-85.0, 85.0], [95.0, 105.0]),
        Forearm => (0.018, x, [0.3, 0.045], [-y, x], Vec3::ZERO, [-3.0, 145.0], [10.0, 10.0]),
        Hand => (0.01, x, [0.19, 0.04], [x, y], Vec3::ZERO, [-75.0, 75.0], [35.0, 70.0]),
        Thigh => (0.12, -y, [0.5, 0.09], [-y, x], -45.0 * x + 10.0 * z, [-45.0, 45.0], [80.0, 45.0]),
        Shin => (0.048, -y, [0.5, 0.06], [x, -y], Vec3::ZERO, [-3.0, 140.0], [8.0, 8.0]),
        Foot => (0.016, z, [0.24, 0.045], [-y, x], 10.0 * x, [-25.0, 25.0], [45.0, 25.0]),
        _ => (0.13, y, [0.12, 0.14], [y, x], Vec3::ZERO, [-20.0, 20.0], [40.0, 40.0]),
    };
    Norm { mass, along, size, axes, middle, twist, swing }
}

/// The turn from the T-pose to the middle of a joint's range, and the joint's frame, in the template's axes. `sign` is 1, or -1 for the right side.
pub(super) fn joint_frames(segment: Segment, sign: f32) -> [Quat; 2] {
    let (norm, turning) = (norm(segment), Vec3::new(1.0, sign, sign));
    let frame = frame_along(norm.axes[0] * turning, norm.axes[1] * turning);
    [math::rotation_from_vector((norm.middle * turning).map(f32::to_radians)), frame]
}

/// That of a bone of the left side in the T-pose.
pub(super) fn usual_direction(segment: Segment) -> Vec3 {
    norm(segment).along
}

struct Slot {
    segment: Segment,
    joint: usize,
    /// The joint at its far end.
    end: Option<usize>,
    /// 1, or -1 for the right side.
    sign: f32,
}

fn slots(map: &BoneMap) -> Vec<Slot> {
    let mut slots = Vec::new();
    let mut add = |chain: &[(Segment, Option<usize>)], sign: f32| {
        let present: Vec<(Segment, usize)> =
            chain.iter().filter_map(|&(segment, joint)| Some((segment, joint?))).collect();
        for (index, &(segment, joint)) in present.iter().enumerate() {
            slots.push(Slot { segment, joint, end: present.get(index + 1).map(|next| next.1), sign });
        }
    };
    let spine = map.spine();
    let (abdomen, chest) = (spine.first().filter(|_| spine.len() > 1).copied(), spine.get(spine.len() / 2).copied());
    let (hips, head) = (map.joint(Bone::Hips), map.joint(Bone::Head));
    add(&[(Segment::Pelvis, hips), (Segment::Abdomen, abdomen), (Segment::Chest, chest), (Segment::Head, head)], 1.0);
    for side in Side::BOTH {
        let arm = [
            (Segment::UpperArm, Bone::UpperArm(side)),
            (Segment::Forearm, Bone::Forearm(side)),
            (Segment::Hand, Bone::Hand(side)),
        ];
        let leg =
            [(Segment::Thigh, Bone::Thigh(side)), (Segment::Shin, Bone::Shin(side)), (Segment::Foot, Bone::Foot(side))];
        [arm, leg]
            .into_iter()
            .for_each(|limb| add(&limb.map(|(segment, bone)| (segment, map.joint(bone))), side.sign()));
    }
    slots
}

pub(super) fn parts(skeleton: &Skeleton, map: &BoneMap, surface: &Surface) -> Vec<BodyPart> {
    let (slots, rest) = (slots(map), skeleton.rest_model_pose());
    let owner = |joint| {
        std::iter::successors(joint, |&joint| map.carrier(joint))
            .find_map(|it| slots.iter().position(|slot| slot.joint == it))
    };
    let owners: Vec<Option<usize>> = (0..skeleton.joint_count()).map(Some).map(owner).collect();
    // From the template's axes to a joint's own.
    let own_axes = |joint| (map.t_rotation(joint) * rest.rotation(joint)).conjugate();

    let mut parts = Vec::new();
    for (slot, mut samples) in slots.iter().zip(surface.by_part(&owners, slots.len())) {
        drop_props(&mut samples, SKIN_BESIDE_PROPS);
        let norm = norm(slot.segment);
        let capsule = capsule(slot, &norm, &samples, skeleton, map).moved(&frame_of(rest, slot.joint).inverse());
        let parent =
            (!parts.is_empty()).then(|| owner(map.carrier(slot.joint)).filter(|&it| it < parts.len()).unwrap_or(0));

        let [middle, frame] = joint_frames(slot.segment, slot.sign);
        let limits = JointLimits {
            on_parent: own_axes(slots[parent.unwrap_or(0)].joint) * middle * frame,
            on_part: own_axes(slot.joint) * frame,
            twist_degrees: norm.twist,
            swing_degrees: norm.swing,
        };
        parts.push(BodyPart { segment: slot.segment, limits, ..BodyPart::new(slot.joint, parent, capsule, norm.mass) });
    }
    let total = |of: fn(&BodyPart) -> f32| parts.iter().map(of).sum::<f32>();
    // A hat makes the mesh taller than the body, and a round capsule the body taller. The bounds hold for both.
    let (mesh, body) = (Aabb::of_points(surface.samples.iter().map(|sample| sample.point)), bounds_of(&parts, rest));
    let [mesh, body] = [mesh, body].map(|it| (it.max.y - it.min.y) / USUAL_HEIGHT).map(|it| it * it * it);
    let mesh = if surface.samples.is_empty() { body } else { mesh.clamp(body / TALLEST_HAT, body * TALLEST_HAT) };
    let (least, most) = (USUAL_MASS[0] * mesh.max(body), USUAL_MASS[1] * mesh.min(body));
    let mass = (DENSITY * total(|part| part.capsule.volume())).max(least);
    let kilograms = mass.min(most) / total(|part| part.mass);
    parts.iter_mut().for_each(|part| part.mass *= kilograms);
    parts
}

/// In model space.
fn capsule(slot: &Slot, norm: &Norm, samples: &[Sample], skeleton: &Skeleton, map: &BoneMap) -> Capsule {
    let (rest, from_template) = (skeleton.rest_model_pose(), map.t_rotation(slot.joint).conjugate());
    let along = from_template * (norm.along * Vec3::new(slot.sign, 1.0, 1.0));
    let [length, radius] = norm.size.map(|share| share * map.leg_length());
    if samples.is_empty() {
        let from = rest.position(slot.joint);
        let bone = slot.end.map_or(along * length, |end| rest.position(end) - from);
        let inset = bone.normalize_or_zero() * (radius * (1.0 - LIMB_OVERLAP)).min(0.5 * bone.length());
        return Capsule { from: from + inset, to: from + bone - inset, radius };
    }
    let extent = Extent::within(samples, frame_along(along, from_template * Vec3::X));
    let is_long_bone = matches!(slot.segment, Segment::UpperArm | Segment::Forearm | Segment::Thigh | Segment::Shin);
    let (axis, overlap) = if is_long_bone { (0, LIMB_OVERLAP) } else { (extent.longest(1.0), 0.0) };
    let capsule = extent.capsule(axis, overlap, THINNEST * radius);
    // A foot's capsule rests on its sole, so that it neither drags nor floats.
    let up = from_template * Vec3::Y;
    let sole = samples.iter().map(|sample| sample.point.dot(up)).fold(f32::INFINITY, f32::min);
    let lift = if slot.segment == Segment::Foot { sole + capsule.radius - capsule.from.dot(up) } else { 0.0 };
    capsule.moved(&(up * lift).into())
}
