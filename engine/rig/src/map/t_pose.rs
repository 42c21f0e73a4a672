//! Finds, for each joint, the rotation that takes it from its rest to the template's T-pose.
//!
//! Each joint starts from its parent's rotation, as if the body were being posed by hand from the hips outwards. Only
//! positions are looked at, so the joints' own axes and rolls do not matter.

use glam::{Quat, Vec3};
use sinew_anim::ModelPose;

use super::BoneMap;
use super::survey::Survey;
use crate::turn::{self, cosine};
use crate::{Bone, Finger, Side};

/// In an unnatural rest pose, a joint whose mean in the clips is further away than this (the cosine of half of 60°)
/// is taken to rest at that mean.
const FAR_FROM_REST: f32 = 0.866;
/// The sine of the least bend that shows which way a limb hinges, where the rest pose is natural and where it is not.
const TELLING_BEND: [f32; 2] = [0.37, 0.05];
/// The share of a limb's bending that must be about one axis for it to count as a hinge.
const HINGE_AGREEMENT: f32 = 0.7;
/// The sine of the splay beyond which a skeleton's legs were turned outwards whole, with their feet.
const TURNED_OUT: f32 = 0.21;
/// Clips may level a foot by up to the angle with this cosine.
const LEVELLING_COSINE: f32 = 0.85;
/// The direction of the template's left thumb.
const THUMB: Vec3 = Vec3::new(0.7, -0.3, 0.65);

pub(super) fn rotations(map: &BoneMap, survey: &Survey) -> Vec<Quat> {
    let upright = map.stance.body.conjugate();
    let mut rotations = vec![upright; map.carriers.len()];
    let poser = Poser { map, survey };
    let hips = map.required(Bone::Hips);
    let mut is_in_body = vec![false; rotations.len()];
    is_in_body[hips] = true;
    for &joint in &map.order {
        if let Some(carrier) = map.carriers[joint].filter(|&carrier| is_in_body[carrier]) {
            is_in_body[joint] = true;
            rotations[joint] = poser.pose(joint, rotations[carrier] * poser.neutral(carrier, joint)).normalize();
        }
    }
    // Clips show the hinges best, but a natural rest pose has its palms and soles right, so those are not turned.
    for side in Side::BOTH.into_iter().filter(|_| map.stance.is_natural) {
        for limb in [Bone::arm(side), Bone::leg(side)] {
            let [upper, _, end] = limb.map(|bone| map.required(bone));
            let twist = poser.hinge_twist(limb, rotations[upper], survey.poses());
            let inner = map.lineage(end).skip(1).take_while(|&joint| Some(joint) != map.carriers[upper]);
            inner.for_each(|joint| rotations[joint] = (twist * rotations[joint]).normalize());
        }
    }
    rotations
}

/// The direction of a limb in the template, and the axis that it bends about.
fn limb_axes(upper: Bone) -> (Vec3, Vec3) {
    match upper {
        Bone::UpperArm(side) => (Vec3::X * side.sign(), Vec3::NEG_Y * side.sign()),
        _ => (Vec3::NEG_Y, Vec3::X),
    }
}

struct Poser<'a> {
    map: &'a BoneMap,
    survey: &'a Survey<'a>,
}

impl Poser<'_> {
    /// The turn against its carrier that makes a joint of an unnatural rest pose roughly natural.
    fn neutral(&self, carrier: usize, joint: usize) -> Quat {
        if self.map.stance.is_natural {
            return Quat::IDENTITY;
        }
        let relative = |pose| self.survey.turn(pose, carrier).conjugate() * self.survey.turn(pose, joint);
        let mean = turn::mean(self.survey.clip_poses().iter().map(relative));
        if mean.w.abs() < FAR_FROM_REST { mean } else { Quat::IDENTITY }
    }

    fn pose(&self, joint: usize, carried: Quat) -> Quat {
        let (map, is_natural) = (self.map, self.map.stance.is_natural);
        let aimed = |at: Bone, direction: Vec3| self.aimed(joint, carried, map.joint(at), direction);
        match map.bone(joint) {
            _ if map.spine.contains(&joint) || map.neck.contains(&joint) => self.trunk(joint, carried),
            Some(Bone::Shoulder(side)) if !is_natural => aimed(Bone::UpperArm(side), Vec3::X * side.sign()),
            Some(Bone::UpperArm(side)) => self.upper(Bone::arm(side), carried),
            Some(Bone::Thigh(side)) => self.upper(Bone::leg(side), carried),
            Some(Bone::Forearm(side)) => aimed(Bone::Hand(side), Vec3::X * side.sign()),
            Some(Bone::Shin(side)) => aimed(Bone::Foot(side), Vec3::NEG_Y),
            Some(Bone::Hand(side)) => self.hand(side, joint, carried),
            Some(Bone::Foot(side)) => self.foot(side, joint, carried),
            Some(Bone::Finger(side, finger, segment)) => {
                let direction = if finger == Finger::Thumb { THUMB } else { Vec3::X };
                let tip = || map.order.iter().copied().find(|&child| map.carriers[child] == Some(joint));
                let next = map.joint(Bone::Finger(side, finger, segment + 1)).or_else(tip);
                self.aimed(joint, carried, next, direction * Vec3::new(side.sign(), 1.0, 1.0))
            }
            _ => carried,
        }
    }

    fn aimed(&self, joint: usize, carried: Quat, at: Option<usize>, direction: Vec3) -> Quat {
        at.map_or(carried, |at| turn::swing(carried * self.survey.offset(joint, at), direction) * carried)
    }

    /// A natural spine keeps its own curve. Another is straightened, with the shoulders squared.
    fn trunk(&self, joint: usize, carried: Quat) -> Quat {
        let map = self.map;
        if map.stance.is_natural {
            return carried;
        }
        let head = map.required(Bone::Head);
        let next = map.spine.iter().chain(&map.neck).chain([&head]).skip_while(|&&other| other != joint).nth(1);
        let upright = self.aimed(joint, carried, next.copied(), Vec3::Y);
        if map.spine.last() != Some(&joint) {
            return upright;
        }
        let across = |pose| self.survey.turn(pose, joint).conjugate() * map.across(pose, Bone::UpperArm);
        turn::twist(Vec3::Y, upright * self.survey.poses().iter().map(across).sum::<Vec3>(), Vec3::X) * upright
    }

    fn upper(&self, limb: [Bone; 3], carried: Quat) -> Quat {
        let aimed = self.aimed(self.map.required(limb[0]), carried, self.map.joint(limb[1]), limb_axes(limb[0]).0);
        let poses = self.survey.poses();
        self.hinge_twist(limb, aimed, if self.map.stance.is_natural { &poses[..1] } else { poses }) * aimed
    }

    /// The twist that lines a limb's hinge up with the template's, if the poses bend it enough to show the hinge.
    fn hinge_twist(&self, limb: [Bone; 3], rotation: Quat, poses: &[ModelPose]) -> Quat {
        let [upper, lower, end] = limb.map(|bone| self.map.required(bone));
        let above_hinge = self.map.carriers[lower].unwrap_or(upper);
        let (mut sum, mut total, mut widest) = (Vec3::ZERO, 0.0, 0.0_f32);
        for pose in poses {
            let direction = |from, to| (pose.position(to) - pose.position(from)).normalize_or_zero();
            let bend = direction(upper, lower).cross(direction(lower, end));
            sum += self.survey.turn(pose, above_hinge).conjugate() * bend * bend.length();
            total += bend.length_squared();
            widest = widest.max(bend.length());
        }
        let is_natural = self.map.stance.is_natural;
        let (direction, hinge) = limb_axes(limb[0]);
        // A knee that rests bent backwards, as a faun's does, still hinges about the same line.
        let is_reversed = is_natural && direction == Vec3::NEG_Y && (rotation * sum).dot(hinge) < 0.0;
        let is_telling = widest > TELLING_BEND[usize::from(!is_natural)] && sum.length() > HINGE_AGREEMENT * total;
        if is_telling && !is_reversed { turn::twist(direction, rotation * sum, hinge) } else { Quat::IDENTITY }
    }

    /// Knuckles show which way a hand points and where its palm is. Without them it stays as it lies on the forearm.
    fn hand(&self, side: Side, joint: usize, carried: Quat) -> Quat {
        let knuckle = |&finger: &Finger| self.map.joint(Bone::Finger(side, finger, 0));
        let knuckles: Vec<Vec3> =
            Finger::ALL[1..].iter().filter_map(knuckle).map(|at| self.survey.offset(joint, at)).collect();
        let [index, .., last] = knuckles[..] else { return carried };
        let direction = Vec3::X * side.sign();
        let aimed = turn::swing(carried * knuckles.iter().sum::<Vec3>(), direction) * carried;
        turn::twist(direction, aimed * (index - last), Vec3::Z) * aimed
    }

    /// A foot is flat, with its toes straight ahead.
    fn foot(&self, side: Side, joint: usize, carried: Quat) -> Quat {
        let (map, survey) = (self.map, self.survey);
        let as_it_rests = map.stance.body.conjugate();
        let splay = cosine(survey.offset(map.required(Bone::Thigh(side)), joint), map.left()).abs();
        let is_striding = map.stance.is_striding;
        let is_modelled_flat = map.stance.is_natural && !is_striding && (survey.has_flesh() || splay < TURNED_OUT);
        let mut flat = if is_modelled_flat { as_it_rests } else { carried };
        if !survey.has_flesh() || is_striding {
            let up = map.stance.stage * Vec3::Y;
            let standing = map.standing_poses(survey, up, side);
            let sole = flat * standing.iter().map(|pose| survey.turn(pose, joint).conjugate() * up).sum::<Vec3>();
            if cosine(sole, Vec3::Y) > if is_striding { 0.0 } else { LEVELLING_COSINE } {
                flat = turn::swing(sole, Vec3::Y) * flat;
            }
        }
        let toes = map.joint(Bone::Toes(side)).map(|toes| flat * survey.offset(joint, toes));
        toes.filter(|toes| toes.z > toes.x.abs()).map_or(flat, |toes| turn::twist(Vec3::Y, toes, Vec3::Z) * flat)
    }
}
