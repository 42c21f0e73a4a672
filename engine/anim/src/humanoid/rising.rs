//! Getting up from the floor, through a few key poses. Angles are in radians and lengths in metres.

use glam::Vec3;
use sinew_core::math::{rotation_about, smoothstep};

use super::bones::{CHEST, FOOT, HAND, HEAD, HIPS, SPINE, Side, THIGH, TOES, UPPER_ARM};
use crate::ik::{Target, TwoBone};
use crate::{Error, ModelPose, Pose, Skeleton};

pub(super) const SECONDS: f32 = 2.5;

/// The trunk, the left limbs and the right ones. Keys are evenly spaced.
///
/// For the trunk: the hips' position, pitch and roll, and the spine's bend and twist. For limbs: the ankle's position,
/// the foot's pitch and the wrist's position, where X is outwards on either side.
type Key = [[f32; 7]; 3];
type Keys = [Key; 9];

/// From one knee, with a hand on the other, it drives up and brings the back foot forward.
const ON_ONE_KNEE: Key = [
    [0.0, 0.57, -0.34, 0.4, 0.0, 0.3, 0.0],
    [0.14, 0.08, 0.0, 0.0, 0.15, 0.6, -0.02],
    [0.12, 0.17, -0.84, 1.25, 0.29, 0.52, -0.05],
];
const DRIVING_UP: Key = [
    [0.04, 0.75, -0.19, 0.5, -0.04, 0.25, 0.1],
    [0.14, 0.08, 0.0, 0.0, 0.17, 0.66, 0.07],
    [0.12, 0.19, -0.76, 1.15, 0.29, 0.68, 0.14],
];
const STEPPING_IN: Key = [
    [0.04, 0.94, -0.05, 0.16, -0.02, 0.1, 0.05],
    [0.14, 0.08, 0.0, 0.0, 0.3, 0.88, 0.0],
    [0.12, 0.19, -0.27, 0.5, 0.24, 0.89, 0.13],
];
const STANDING: Key = [
    [0.0, 0.976, 0.0, 0.0, 0.0, 0.0, 0.0],
    [0.14, 0.08, 0.0, 0.0, 0.27, 0.91, 0.04],
    [0.12, 0.08, 0.0, 0.0, 0.27, 0.91, 0.04],
];

/// It sits up on its right hand, lifts its hips, and draws its right leg through to kneel.
const FACE_UP: Keys = [
    [
        [0.0, 0.13, -0.5, -1.57, 0.0, 0.0, 0.0],
        [0.14, 0.08, 0.36, -1.0, 0.32, 0.04, -0.45],
        [0.12, 0.08, 0.38, -1.1, 0.36, 0.04, -0.48],
    ],
    [
        [0.0, 0.13, -0.5, -1.3, 0.05, 0.6, -0.2],
        [0.14, 0.08, 0.05, 0.0, 0.2, 0.34, -0.4],
        [0.12, 0.08, 0.33, -0.9, 0.39, 0.04, -0.62],
    ],
    [
        [0.0, 0.15, -0.5, -0.65, 0.2, 0.55, -0.3],
        [0.14, 0.08, 0.0, 0.0, 0.17, 0.53, -0.2],
        [0.12, 0.09, 0.08, -0.2, 0.42, 0.04, -0.64],
    ],
    [
        [-0.03, 0.36, -0.45, -0.35, 0.7, 0.5, -0.2],
        [0.14, 0.08, 0.0, 0.0, 0.12, 0.6, -0.14],
        [0.12, 0.13, -0.27, 0.4, 0.44, 0.05, -0.62],
    ],
    [
        [-0.03, 0.54, -0.42, 0.2, 0.4, 0.3, -0.1],
        [0.14, 0.08, 0.0, 0.0, 0.14, 0.6, -0.06],
        [0.12, 0.17, -0.8, 1.2, 0.44, 0.4, -0.36],
    ],
    ON_ONE_KNEE,
    DRIVING_UP,
    STEPPING_IN,
    STANDING,
];

/// It presses up onto hands and knees, and brings its left foot forward.
const FACE_DOWN: Keys = [
    [
        [0.0, 0.13, 0.03, 1.57, 0.0, 0.0, 0.0],
        [0.12, 0.13, -0.86, 2.0, 0.38, 0.04, 0.34],
        [0.12, 0.13, -0.86, 2.0, 0.38, 0.04, 0.34],
    ],
    [
        [0.0, 0.17, 0.02, 1.45, 0.0, -0.35, 0.0],
        [0.12, 0.16, -0.85, 1.6, 0.3, 0.04, 0.33],
        [0.12, 0.16, -0.85, 1.6, 0.3, 0.04, 0.33],
    ],
    [
        [0.0, 0.42, -0.11, 1.35, 0.0, 0.0, 0.0],
        [0.12, 0.17, -0.84, 1.25, 0.3, 0.04, 0.33],
        [0.12, 0.17, -0.84, 1.25, 0.3, 0.04, 0.33],
    ],
    [
        [-0.03, 0.53, -0.3, 1.4, 0.1, 0.15, 0.0],
        [0.17, 0.25, -0.55, 1.1, 0.3, 0.06, 0.32],
        [0.12, 0.17, -0.84, 1.25, 0.3, 0.04, 0.33],
    ],
    [
        [-0.02, 0.55, -0.36, 0.95, 0.08, 0.35, 0.15],
        [0.14, 0.08, 0.0, 0.0, 0.3, 0.42, 0.12],
        [0.12, 0.17, -0.84, 1.25, 0.3, 0.24, 0.2],
    ],
    ON_ONE_KNEE,
    DRIVING_UP,
    STEPPING_IN,
    STANDING,
];

pub(super) const CLIPS: [(&str, &Keys); 2] = [("get_up_face_up", &FACE_UP), ("get_up_face_down", &FACE_DOWN)];

/// A palm lies flat at the first height of its wrist, and hangs free from the second.
const PALM_HEIGHTS: [f32; 2] = [0.06, 0.3];
/// A flat hand's fingers point this far round from outwards to ahead.
const PALM_YAW: f32 = 1.1;
/// Toes on the floor bend back by at most this.
const MOST_TOE_BEND: f32 = 1.1;
/// The share of the trunk's lean that the head takes back, and the most that it can.
const HEAD_RIGHTING: [f32; 2] = [0.4, 0.5];

/// A cubic through the keys that never overshoots one, so that nothing dips into the floor, and rests at both ends.
fn between(keys: &Keys, phase: f32) -> Key {
    let last = keys.len() - 1;
    let first = ((phase * last as f32) as usize).min(last - 1);
    let t = phase * last as f32 - first as f32;
    let channel = |row: usize, column: usize| {
        let value = |key: usize| keys[key.min(last)][row][column];
        let slope = |key: usize| {
            let (before, after) = (value(key) - value(key.saturating_sub(1)), value(key + 1) - value(key));
            if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 }
        };
        let rise = (value(first + 1) - value(first)) * t * t * (3.0 - 2.0 * t);
        value(first) + rise + t * (1.0 - t) * (slope(first) * (1.0 - t) - slope(first + 1) * t)
    };
    std::array::from_fn(|row| std::array::from_fn(|column| channel(row, column)))
}

pub(super) fn pose(skeleton: &Skeleton, keys: &Keys, phase: f32) -> Result<Pose, Error> {
    let [[hips @ .., pitch, roll, bend, twist], limbs @ ..] = between(keys, phase);
    let mut pose = skeleton.rest_pose().clone();
    pose.set_position(HIPS, hips);
    // The spine takes half of the roll.
    let leaning = |pitch: f32, roll: f32| rotation_about(Vec3::Z, roll) * rotation_about(Vec3::X, pitch);
    pose.set_rotation(HIPS, leaning(pitch, 0.5 * roll));
    for joint in [SPINE, CHEST] {
        pose.set_rotation(joint, leaning(0.5 * bend, 0.25 * roll) * rotation_about(Vec3::Y, 0.5 * twist));
    }
    let righting = |lean: f32| (-HEAD_RIGHTING[0] * lean).clamp(-HEAD_RIGHTING[1], HEAD_RIGHTING[1]);
    pose.set_rotation(HEAD, leaning(righting(pitch + bend), righting(roll)));
    for (side, [x, y, z, foot_pitch, wrist @ ..]) in Side::BOTH.into_iter().zip(limbs) {
        // Hanging arms leave IK the least to turn.
        pose.set_rotation(side.joint(UPPER_ARM), rotation_about(Vec3::Z, -1.4 * side.sign()));
        pose.set_rotation(side.joint(TOES), rotation_about(Vec3::X, -foot_pitch.clamp(0.0, MOST_TOE_BEND)));
        let mut model = ModelPose::new(skeleton, &pose);
        let (ankle, hip) = (side.point([x, y, z]), model.position(side.joint(THIGH)));
        let mut leg = TwoBone::ending_at(skeleton, side.joint(FOOT))?;
        leg.target = Target::at(ankle).rotated(rotation_about(Vec3::X, foot_pitch)).without_fade();
        leg.pole = Some(hip + (ankle - hip).cross(Vec3::X));
        leg.solve(skeleton, &mut pose, &mut model);

        let (wrist, shoulder) = (side.point(wrist), model.position(side.joint(UPPER_ARM)));
        let mut arm = TwoBone::ending_at(skeleton, side.joint(HAND))?;
        arm.target = Target::at(wrist).rotated(rotation_about(Vec3::Y, -PALM_YAW * side.sign())).without_fade();
        arm.target.rotation_weight = smoothstep((PALM_HEIGHTS[1] - wrist.y) / (PALM_HEIGHTS[1] - PALM_HEIGHTS[0]));
        arm.pole = Some(shoulder + Vec3::X.cross(wrist - shoulder) + side.point([0.3, 0.0, 0.0]));
        arm.solve(skeleton, &mut pose, &mut model);
    }
    Ok(pose)
}
