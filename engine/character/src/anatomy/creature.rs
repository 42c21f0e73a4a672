//! Parts for a body of any shape: one for each bone that carries enough of its surface.

use sinew_anim::{Model, ModelPose, Skeleton};
use sinew_core::glam::{Quat, Vec2, Vec3};
use sinew_core::math;

use super::fit::{DENSITY, Extent, SKIN_BESIDE_PROPS, greatest_spread, principal_axis};
use super::limits::{Bend, frame_along};
use super::surface::{Sample, Surface, drop_props, size_of};
use super::{BodyPart, Capsule, JointLimits, frame_of, owners};
use crate::Error;

/// A bone with less than this share of the surface joins its parent.
const LEAST_AREA: f32 = 0.012;
const MOST_PARTS: usize = 24;
/// Radii as shares of the body's size: the least that is fitted, and that of a bone with no mesh.
const LEAST_RADIUS: f32 = 0.012;
const BARE_RADIUS: f32 = 0.035;
/// No part has less of the body's mass, since light ones between heavy ones are pulled apart.
const LEAST_MASS: f32 = 0.015;
/// A capsule runs along its bone unless the part is this many times wider than it is long.
const BONE_FAVOUR: f32 = 1.5;
const LIMB_OVERLAP: f32 = 0.4;

const MOST_CLIPS: usize = 16;
const POSES_IN_A_CLIP: usize = 12;
/// How far a joint may go beyond what the clips show, and the least and most that it may swing and twist.
const MARGIN_DEGREES: f32 = 10.0;
const SWING_DEGREES: [f32; 2] = [25.0, 100.0];
const TWIST_DEGREES: [f32; 2] = [15.0, 60.0];

pub(super) fn parts(model: &Model, skin: &Surface) -> Result<Vec<BodyPart>, Error> {
    let (skeleton, is_bare) = (model.skeleton(), skin.samples.is_empty());
    let surface = if is_bare { &Surface::of_bones(skeleton) } else { skin };
    if surface.samples.is_empty() {
        return Err(Error::invalid("the model", "it has neither a mesh nor a bone of any length to fit a body to"));
    }
    let (rest, bones) = (skeleton.rest_model_pose(), major_bones(skeleton, surface));
    let size = size_of(surface.samples.iter().map(|sample| sample.point));
    let least_radius = size * if is_bare { BARE_RADIUS } else { LEAST_RADIUS };
    let owners = owners(skeleton, bones.iter().copied());
    let (poses, mut parts) = (poses_of(model), Vec::<BodyPart>::new());
    for (&bone, mut samples) in bones.iter().zip(surface.by_part(&owners, bones.len())) {
        drop_props(&mut samples, SKIN_BESIDE_PROPS);
        let (capsule, frame) = (capsule_of(skeleton, bone, &samples, least_radius), frame_of(rest, bone));
        let distance = |part: &BodyPart| part.capsule_in(rest).distance_to(frame.position);
        let nearest = || (0..parts.len()).min_by(|&a, &b| distance(&parts[a]).total_cmp(&distance(&parts[b])));
        let parent = skeleton.parent(bone).and_then(|joint| owners[joint]).or_else(nearest);
        let mut part = BodyPart::new(bone, parent, capsule.moved(&frame.inverse()), DENSITY * capsule.volume());
        if let Some(parent) = parent {
            part.limits = observed_limits(&part, bones[parent], &poses);
        }
        parts.push(part);
    }
    let least_mass = LEAST_MASS * parts.iter().map(|part| part.mass).sum::<f32>();
    parts.iter_mut().for_each(|part| part.mass = part.mass.max(least_mass));
    Ok(parts)
}

/// Merges the smallest bones into their parents until all are large enough. The largest tree comes first.
fn major_bones(skeleton: &Skeleton, surface: &Surface) -> Vec<usize> {
    let mut areas = vec![0.0; skeleton.joint_count()];
    surface.samples.iter().for_each(|sample| areas[sample.joint] += sample.area);
    let least = LEAST_AREA * areas.iter().sum::<f32>();
    let mut bones: Vec<usize> = (0..areas.len()).filter(|&joint| areas[joint] > 0.0).collect();
    while let Some(index) = (0..bones.len()).min_by(|&a, &b| areas[bones[a]].total_cmp(&areas[bones[b]])) {
        if bones.len() == 1 || (areas[bones[index]] >= least && bones.len() <= MOST_PARTS) {
            break;
        }
        let bone = bones.remove(index);
        let area = std::mem::take(&mut areas[bone]);
        if let Some(heir) = skeleton.lineage(bone).find(|&joint| areas[joint] > 0.0) {
            areas[heir] += area;
        }
    }
    let top = |bone: usize| skeleton.lineage(bone).filter(|&joint| areas[joint] > 0.0).last();
    let tree_area = |bone| bones.iter().filter(|&&other| top(other) == top(bone)).map(|&other| areas[other]).sum();
    let mut ranked: Vec<(f32, usize)> = bones.iter().map(|&bone| (tree_area(bone), bone)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, bone)| bone).collect()
}

/// In model space.
fn capsule_of(skeleton: &Skeleton, bone: usize, samples: &[Sample], least_radius: f32) -> Capsule {
    let rest = skeleton.rest_model_pose();
    let mut children = (bone..skeleton.joint_count()).filter(|&joint| skeleton.parent(joint) == Some(bone));
    let only_child = children.next().filter(|_| children.next().is_none());
    let along_bone = only_child.and_then(|child| (rest.position(child) - rest.position(bone)).try_normalize());
    let extent = Extent::along(samples, along_bone.unwrap_or_else(|| principal_axis(samples, Vec3::ZERO)));
    let axis = extent.longest(BONE_FAVOUR);
    extent.capsule(axis, if axis == 0 && along_bone.is_some() { LIMB_OVERLAP } else { 0.0 }, least_radius)
}

/// The rest pose, and poses from all through the clips.
fn poses_of(model: &Model) -> Vec<ModelPose> {
    let skeleton = model.skeleton();
    let mut poses = vec![skeleton.rest_model_pose().clone()];
    for clip in model.clips().iter().take(MOST_CLIPS) {
        let mut local = skeleton.rest_pose().clone();
        for index in 0..POSES_IN_A_CLIP {
            clip.sample(clip.start() + clip.duration() * index as f32 / (POSES_IN_A_CLIP - 1) as f32, &mut local);
            poses.push(ModelPose::new(skeleton, &local));
        }
    }
    poses
}

/// A cone about the middle of the part's movement in `poses`, widest in the way that it moves most.
fn observed_limits(part: &BodyPart, parent_bone: usize, poses: &[ModelPose]) -> JointLimits {
    let in_parent = |pose: &ModelPose| pose.rotation(parent_bone).conjugate() * pose.rotation(part.bone);
    let rotations: Vec<Quat> = poses.iter().map(in_parent).collect();
    let axis = part.capsule.centre().normalize_or(Vec3::X);
    let turns_from = |middle: Quat| rotations.iter().map(move |&it| math::rotation_to_vector(middle.conjugate() * it));
    let (low, high) =
        turns_from(rotations[0]).fold((Vec3::ZERO, Vec3::ZERO), |(low, high), it| (low.min(it), high.max(it)));
    let middle = rotations[0] * math::rotation_from_vector(low.midpoint(high));
    let on_part = frame_along(axis, greatest_spread(turns_from(middle).map(|turn| (turn.reject_from(axis), 1.0))));

    let mut limits = JointLimits { on_parent: (middle * on_part).normalize(), on_part, ..JointLimits::default() };
    let bends = || rotations.iter().map(|&rotation| Bend::of(limits.joint_rotation(rotation)));
    let allowed = |seen: f32, [least, most]: [f32; 2]| (seen.to_degrees() + MARGIN_DEGREES).clamp(least, most);
    let twist = allowed(bends().map(|bend| bend.twist.abs()).fold(0.0, f32::max), TWIST_DEGREES);
    let swing = bends().map(|bend| bend.swing.abs()).fold(Vec2::ZERO, Vec2::max);
    (limits.twist_degrees, limits.swing_degrees) =
        ([-twist, twist], swing.to_array().map(|it| allowed(it, SWING_DEGREES)));
    limits
}
