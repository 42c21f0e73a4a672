//! Getting up from the floor, through a few key poses. Angles are in radians and lengths in metres.

use glam::Vec3;
use sinew_core::math::rotation_about;

use super::bones::{CHEST, FOOT, HAND, HEAD, HIPS, SPINE, Side, THIGH, UPPER_ARM, rest_position};
use crate::ik::{Target, TwoBone};
use crate::{Error, ModelPose, Pose, Skeleton};

pub(super) const SECONDS: f32 = 2.5;

/// The hips' height, place along Z and pitch; the spine's bend; the left ankle's height, place and pitch; and the left
/// wrist's position. Keys are evenly spaced.
type Key = [f32; 10];
type Keys = [Key; 6];

const HALF_UP: Key = [0.8, -0.12, 0.35, 0.2, 0.08, 0.0, 0.0, 0.26, 0.74, 0.16];
const STANDING: Key = [0.976, 0.0, 0.0, 0.0, 0.08, 0.0, 0.0, 0.27, 0.91, 0.04];

pub(super) const CLIPS: [(&str, &Keys); 2] = [
    (
        "get_up_face_up",
        &[
            [0.12, -0.45, -1.57, 0.0, 0.08, 0.43, -1.1, 0.32, 0.04, -0.4],
            [0.13, -0.45, -0.85, 0.45, 0.08, 0.1, 0.0, 0.32, 0.05, -0.62],
            [0.24, -0.35, -0.25, 0.7, 0.08, 0.0, 0.0, 0.32, 0.2, -0.35],
            [0.45, -0.22, 0.5, 0.45, 0.08, 0.0, 0.0, 0.28, 0.48, 0.36],
            HALF_UP,
            STANDING,
        ],
    ),
    (
        "get_up_face_down",
        &[
            [0.13, 0.45, 1.57, 0.0, 0.14, -0.43, 2.0, 0.42, 0.04, 0.8],
            [0.3, 0.38, 1.25, -0.1, 0.16, -0.42, 1.5, 0.3, 0.04, 0.8],
            [0.52, 0.1, 1.5, 0.15, 0.16, -0.33, 1.2, 0.26, 0.05, 0.6],
            [0.48, -0.15, 1.0, 0.45, 0.08, 0.0, 0.0, 0.26, 0.2, 0.38],
            HALF_UP,
            STANDING,
        ],
    ),
];

/// A cubic through the keys that never overshoots one, so that nothing dips into the floor, and rests at both ends.
fn between(keys: &Keys, phase: f32) -> Key {
    let last = keys.len() - 1;
    let first = ((phase * last as f32) as usize).min(last - 1);
    let t = phase * last as f32 - first as f32;
    std::array::from_fn(|channel| {
        let value = |key: usize| keys[key.min(last)][channel];
        let slope = |key: usize| {
            let (before, after) = (value(key) - value(key.saturating_sub(1)), value(key + 1) - value(key));
            if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 }
        };
        let rise = (value(first + 1) - value(first)) * t * t * (3.0 - 2.0 * t);
        value(first) + rise + t * (1.0 - t) * (slope(first) * (1.0 - t) - slope(first + 1) * t)
    })
}

pub(super) fn pose(skeleton: &Skeleton, keys: &Keys, phase: f32) -> Result<Pose, Error> {
    let [height, along, pitch, bend, ankle_height, ankle_along, foot_pitch, wrist @ ..] = between(keys, phase);
    let mut pose = skeleton.rest_pose().clone();
    pose.set_position(HIPS, [0.0, height, along]);
    for (joint, angle) in [(HIPS, pitch), (SPINE, 0.5 * bend), (CHEST, 0.5 * bend), (HEAD, -0.3 * (pitch + bend))] {
        pose.set_rotation(joint, rotation_about(Vec3::X, angle));
    }
    for side in Side::BOTH {
        // Hanging arms leave IK the least to turn.
        pose.set_rotation(side.joint(UPPER_ARM), rotation_about(Vec3::Z, -1.4 * side.sign()));
        let mut model = ModelPose::new(skeleton, &pose);
        let ankle = side.point([rest_position(FOOT).x + 0.03, ankle_height, ankle_along]);
        let hip = model.position(side.joint(THIGH));
        let mut leg = TwoBone::ending_at(skeleton, side.joint(FOOT))?;
        leg.target = Target::at(ankle).rotated(rotation_about(Vec3::X, foot_pitch)).without_fade();
        leg.pole = Some(hip + (ankle - hip).cross(Vec3::X));
        leg.solve(skeleton, &mut pose, &mut model);

        let shoulder = model.position(side.joint(UPPER_ARM));
        let mut arm = TwoBone::ending_at(skeleton, side.joint(HAND))?;
        arm.target = Target::at(side.point(wrist)).without_fade();
        arm.pole = Some(shoulder + Vec3::X.cross(side.point(wrist) - shoulder) + side.point([0.3, 0.0, 0.0]));
        arm.solve(skeleton, &mut pose, &mut model);
    }
    Ok(pose)
}
