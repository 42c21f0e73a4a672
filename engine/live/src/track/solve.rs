//! From landmarks to bones' rotations, within a body's limits. Only directions are used, so no bone changes length.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use sinew_core::math;
use sinew_rig::{Bone, Finger, Side};

use super::cloud::Fused;
use crate::body::{HIPS_TO_CENTRE, TORSO_LENGTH, offset};
use crate::landmarks::{hand, of, point};
use crate::turn::{angle, angle_about, ease, frame, limited, swing};

// How far each joint turns from the T-pose, in degrees.
const WAIST_LIMIT: f32 = 70.0;
const SPINE_TWIST_LIMIT: f32 = 30.0;
const NECK_LIMIT: f32 = 45.0;
const COLLAR_LIMIT: f32 = 30.0;
const ARM_SWING_LIMIT: f32 = 160.0;
const ARM_TWIST_LIMIT: f32 = 130.0;
const THIGH_SWING_LIMIT: f32 = 150.0;
const THIGH_TWIST_LIMIT: f32 = 70.0;
const HINGE_RANGE: [f32; 2] = [-5.0, 160.0];
const HINGE_PLAY: f32 = 15.0;
const WRIST_LIMIT: f32 = 75.0;
const WRIST_TWIST_LIMIT: f32 = 130.0;
const ANKLE_LIMIT: f32 = 60.0;
const FINGER_LIMIT: f32 = 105.0;
/// Between these bends, in radians, a limb comes to show which way its hinge faces.
const TELLING_BEND: [f32; 2] = [0.05, 0.6];
/// The landmarks of one finger.
const FINGER_POINTS: usize = 4;

/// What landmarks say of one bone.
#[derive(Clone, Copy)]
pub(super) struct Opinion {
    /// Against its parent.
    pub rotation: Quat,
    pub presence: f32,
    pub weight: f32,
}

pub(super) struct Solver<'a>(pub &'a [Fused]);

impl Solver<'_> {
    pub fn at(&self, side: Side, left: usize) -> Vec3 {
        self.0[of(side, left)].position
    }

    pub fn between(&self, left: usize) -> Vec3 {
        self.at(Side::Left, left).midpoint(self.at(Side::Right, left))
    }

    fn across(&self, left: usize) -> Vec3 {
        self.at(Side::Left, left) - self.at(Side::Right, left)
    }

    fn on(&self, rotation: Quat, points: impl IntoIterator<Item = usize>) -> Opinion {
        points.into_iter().fold(Opinion { rotation, presence: 1.0, weight: f32::MAX }, |opinion, index| Opinion {
            presence: opinion.presence.min(self.0[index].presence),
            weight: opinion.weight.min(self.0[index].weight),
            ..opinion
        })
    }

    /// `parent` is how the bone's parent is turned in the performer's space.
    pub fn opinion(&self, bone: Bone, parent: Quat) -> Option<Opinion> {
        let local = parent.conjugate();
        let both = |left| Side::BOTH.map(|side| of(side, left));
        let up = self.between(point::SHOULDER) - self.between(point::HIP);
        let part_way =
            |turn: Quat, share: f32, degrees| limited(math::slerp(Quat::IDENTITY, local * turn, share), degrees);
        let twist = |from: Quat, share: f32| {
            let whole = angle_about(Vec3::Y, Vec3::X, from.conjugate() * local * self.across(point::SHOULDER));
            let twist = math::rotation_about(Vec3::Y, limited_twist(whole * share, SPINE_TWIST_LIMIT));
            self.on(from * twist, both(point::SHOULDER))
        };
        let neck = |share| {
            self.on(part_way(self.head(), share, NECK_LIMIT), both(point::EAR).into_iter().chain([point::NOSE]))
        };
        let opinion = match bone {
            Bone::Hips => {
                let left = self.across(point::HIP);
                self.on(frame(up.reject_from_normalized(left.normalize_or_zero()), left), both(point::HIP))
            }
            // The waist aims at the shoulders, and each joint takes an equal part of the twist that is left.
            Bone::Spine => {
                let from_waist = local * up.normalize_or_zero() * TORSO_LENGTH + HIPS_TO_CENTRE - offset(Bone::Spine);
                twist(limited(swing(Vec3::Y, from_waist), WAIST_LIMIT), 1.0 / 3.0)
            }
            Bone::Chest => twist(Quat::IDENTITY, 1.0 / 2.0),
            Bone::UpperChest => twist(Quat::IDENTITY, 1.0),
            Bone::Neck => neck(1.0 / 2.0),
            Bone::Head => neck(1.0),
            Bone::Shoulder(_) => self
                .on(limited(swing(Vec3::X, local * self.across(point::SHOULDER)), COLLAR_LIMIT), both(point::SHOULDER)),
            Bone::UpperArm(side) => self.upper(Limb::arm(side), local),
            Bone::Forearm(side) => self.lower(Limb::arm(side), local),
            Bone::Thigh(side) => self.upper(Limb::leg(side), local),
            Bone::Shin(side) => self.lower(Limb::leg(side), local),
            Bone::Hand(side) => self.hand(side, local),
            Bone::Foot(side) => {
                let forward = local * (self.at(side, point::TOE) - self.at(side, point::HEEL));
                self.on(limited(swing(Vec3::Z, forward), ANKLE_LIMIT), [of(side, point::TOE), of(side, point::HEEL)])
            }
            Bone::Finger(side, finger, segment) => {
                let base = knuckle(side, finger) + usize::from(segment);
                let along = local * (self.0[base + 1].position - self.0[base].position);
                self.on(limited(swing(offset(Bone::Finger(side, finger, 1)), along), FINGER_LIMIT), [base, base + 1])
            }
            // No landmark shows how the toes bend.
            _ => return None,
        };
        (opinion.presence > 0.0).then_some(opinion)
    }

    fn head(&self) -> Quat {
        // The ears are level with a point between the eyes and the nose.
        let has_eyes = Side::BOTH.iter().all(|&side| self.0[of(side, point::EYE)].presence > 0.0);
        let nose = self.0[point::NOSE].position;
        let face = if has_eyes { nose.midpoint(self.between(point::EYE)) } else { nose };
        let left = self.across(point::EAR);
        frame((face - self.between(point::EAR)).cross(left), left)
    }

    fn along(&self, from: usize, to: usize, local: Quat) -> Vec3 {
        local * (self.0[to].position - self.0[from].position)
    }

    fn upper(&self, limb: Limb, local: Quat) -> Opinion {
        let [root, middle, end] = limb.points;
        let (upper, lower) = (self.along(root, middle, local), self.along(middle, end, local));
        let aimed = limited(swing(limb.along, upper), limb.swing_limit);
        let twist = angle_about(limb.along, limb.bends_to, aimed.conjugate() * lower);
        let telling = ease(angle(upper, lower), TELLING_BEND[0], TELLING_BEND[1]) * self.0[end].presence;
        let twist = telling * limited_twist(twist, limb.twist_limit);
        self.on(aimed * math::rotation_about(limb.along, twist), [root, middle])
    }

    fn lower(&self, limb: Limb, local: Quat) -> Opinion {
        let [_, middle, end] = limb.points;
        let (hinge, lower) = (limb.along.cross(limb.bends_to), self.along(middle, end, local));
        let [least, most] = HINGE_RANGE.map(f32::to_radians);
        // Measured from the middle of the range, so that a limb which is folded too far is not taken for a straight one.
        let middle_way = math::rotation_about(hinge, least.midpoint(most)) * limb.along;
        let bend = (least.midpoint(most) + angle_about(hinge, middle_way, lower)).clamp(least, most);
        let bent = math::rotation_about(hinge, bend);
        let in_plane = lower.reject_from_normalized(hinge);
        let play =
            math::atan2(lower.dot(hinge), in_plane.length()).clamp(-HINGE_PLAY.to_radians(), HINGE_PLAY.to_radians());
        self.on(bent * math::rotation_about(limb.along.cross(hinge), play), [middle, end])
    }

    /// By the hand's own landmarks as far as they are present, and otherwise by the body's, which show no twist.
    fn hand(&self, side: Side, local: Quat) -> Opinion {
        let outward = Vec3::X * side.sign();
        let aimed = |[wrist, index, little]: [usize; 3]| {
            let along = self.along(wrist, index, local) + self.along(wrist, little, local);
            self.on(limited(swing(outward, along), WRIST_LIMIT), [wrist, index, little])
        };
        let coarse = aimed([point::WRIST, point::INDEX, point::LITTLE].map(|left| of(side, left)));
        let (index, little) = (knuckle(side, Finger::Index), knuckle(side, Finger::Little));
        let fine = aimed([hand(side), index, little]);
        let twist = angle_about(outward, Vec3::Z, fine.rotation.conjugate() * self.along(little, index, local));
        let twisted = fine.rotation * math::rotation_about(outward, limited_twist(twist, WRIST_TWIST_LIMIT));
        Opinion {
            rotation: math::slerp(coarse.rotation, twisted, if coarse.presence > 0.0 { fine.presence } else { 1.0 }),
            presence: coarse.presence.max(fine.presence),
            weight: coarse.weight.max(fine.weight),
        }
    }
}

fn knuckle(side: Side, finger: Finger) -> usize {
    hand(side) + 1 + FINGER_POINTS * finger as usize
}

/// Beyond its limit a twist falls to zero at half a turn, where it would otherwise flip from one limit to the other.
fn limited_twist(twist: f32, degrees: f32) -> f32 {
    let limit = degrees.to_radians();
    twist.clamp(-limit, limit) * (1.0 - ease(twist.abs(), limit, PI))
}

#[derive(Clone, Copy)]
struct Limb {
    points: [usize; 3],
    /// In the T-pose.
    along: Vec3,
    bends_to: Vec3,
    swing_limit: f32,
    twist_limit: f32,
}

impl Limb {
    fn arm(side: Side) -> Self {
        let points = [point::SHOULDER, point::ELBOW, point::WRIST].map(|left| of(side, left));
        Self {
            points,
            along: Vec3::X * side.sign(),
            bends_to: Vec3::Z,
            swing_limit: ARM_SWING_LIMIT,
            twist_limit: ARM_TWIST_LIMIT,
        }
    }

    fn leg(side: Side) -> Self {
        let points = [point::HIP, point::KNEE, point::ANKLE].map(|left| of(side, left));
        Self {
            points,
            along: Vec3::NEG_Y,
            bends_to: Vec3::NEG_Z,
            swing_limit: THIGH_SWING_LIMIT,
            twist_limit: THIGH_TWIST_LIMIT,
        }
    }
}
