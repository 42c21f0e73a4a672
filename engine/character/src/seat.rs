//! Bends a humanoid's animation into a seat, with its hands on a steering wheel.

use serde::{Deserialize, Serialize};
use sinew_anim::ik::{Goal, Target, TwoBone};
use sinew_anim::{ModelPose, Skeleton};
use sinew_core::glam::{Mat3, Quat, Vec3};
use sinew_core::{SimState, math, setters};
use sinew_rig::{Bone, BoneMap, Side};

/// In leg lengths: the hips' height, and how far each ankle is from its hip.
const HEIGHT: f32 = 0.35;
const LEG_REACH: f32 = 0.85;
/// In arm lengths: the wheel's centre from between the shoulders, down and ahead; its radius; and from the rim back to the wrist.
const WHEEL_PLACE: [f32; 2] = [0.3, 0.85];
const WHEEL_RADIUS: f32 = 0.32;
const GRIP: f32 = 0.14;
/// The hands turn so many radians at full steering.
const FULL_TURN: f32 = 0.9;

/// Has a humanoid sit while it is attached to something. Its origin is then on the floor, under its hips.
///
/// Lengths are in metres, with +Z the way that it faces. Its animation still moves its trunk and head.
#[derive(Debug, Copy, PartialEq, Serialize, Deserialize, SimState)]
#[non_exhaustive]
#[must_use]
#[doc(alias("driver", "passenger", "sit"))]
pub struct Seat {
    /// Of its hips over the floor. Unless given, 35% of its legs' length.
    pub height: Option<f32>,
    /// Whether it holds a steering wheel, which turns as its vehicle is steered.
    pub steers: bool,
    /// That wheel's centre. Unless given, it is within easy reach.
    pub steering_wheel: Option<Vec3>,
    /// A blow that changes the seat's velocity by so many m/s throws it out. The default is 8, and `None` is a belt.
    pub throw_speed: Option<f32>,
}

impl Seat {
    /// With its hands on the wheel.
    pub fn driver() -> Self {
        Self { height: None, steers: true, steering_wheel: None, throw_speed: Some(8.0) }
    }

    /// With its arms as they are animated.
    pub fn passenger() -> Self {
        Self { steers: false, ..Self::driver() }
    }

    setters! {
        height(metres: f32) => Some(metres);
        steering_wheel(centre: impl Into<Vec3>) => Some(centre.into());
        throw_speed(speed: impl Into<Option<f32>>) => speed.into();
    }
}

/// A limb, with its length and the rotation of its end in the T pose.
type Limb = (TwoBone, f32, Quat);

/// A humanoid's hips and limbs, measured once.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Sitter {
    hips: usize,
    legs: [Limb; 2],
    arms: [Limb; 2],
    /// Its left, up and forward, in model space.
    axes: Mat3,
    ankle_height: f32,
}

impl Sitter {
    /// `None` if it lacks a limb.
    pub fn find(skeleton: &Skeleton, map: &BoneMap) -> Option<Self> {
        let rest = skeleton.rest_model_pose();
        let limb = |bones: [Bone; 3]| {
            let [root, middle, end] = [map.joint(bones[0])?, map.joint(bones[1])?, map.joint(bones[2])?];
            let length = rest.position(root).distance(rest.position(middle))
                + rest.position(middle).distance(rest.position(end));
            Some((TwoBone::new(skeleton, root, middle, end).ok()?, length, map.t_rotation(end) * rest.rotation(end)))
        };
        let [left_leg, right_leg] =
            Side::BOTH.map(|side| limb([Bone::Thigh(side), Bone::Shin(side), Bone::Foot(side)]));
        let [left_arm, right_arm] =
            Side::BOTH.map(|side| limb([Bone::UpperArm(side), Bone::Forearm(side), Bone::Hand(side)]));
        Some(Self {
            hips: map.joint(Bone::Hips)?,
            legs: [left_leg?, right_leg?],
            arms: [left_arm?, right_arm?],
            axes: Mat3::from_cols(map.left(), map.up(), map.forward()),
            ankle_height: rest.position(left_leg?.0.joints()[2]).dot(map.up()).max(0.0),
        })
    }

    /// Appends the goals that seat an animated `pose` of that scale. `steer` is from -1 to 1.
    pub fn goals(&self, seat: &Seat, steer: f32, (pose, scale): (&ModelPose, f32), goals: &mut Vec<Goal>) {
        let Mat3 { x_axis: left, y_axis: up, z_axis: forward } = self.axes;
        let middle =
            |limbs: &[Limb; 2]| pose.position(limbs[0].0.joints()[0]).midpoint(pose.position(limbs[1].0.joints()[0]));
        let height = seat.height.map_or(HEIGHT * self.legs[0].1, |height| height / scale);
        let offset = up * height - middle(&self.legs);
        goals.push(Goal::Shift { joint: self.hips, offset });
        for (mut leg, length, flat) in self.legs {
            let (hip, drop) = (pose.position(leg.joints()[0]) + offset, height - self.ankle_height);
            let ahead = (LEG_REACH * LEG_REACH * length * length - drop * drop).max(0.0).sqrt();
            leg.target = Target::at(hip - up * drop + forward * ahead).rotated(flat).without_fade();
            leg.pole = Some(hip + (up + forward) * length);
            goals.push(leg.into());
        }
        let turn = math::rotation_about(forward, -FULL_TURN * steer);
        for ((mut arm, length, flat), outwards) in self.arms.into_iter().zip([left, -left]).filter(|_| seat.steers) {
            let usual = middle(&self.arms) + offset + (forward * WHEEL_PLACE[1] - up * WHEEL_PLACE[0]) * length;
            let (centre, spoke) = (seat.steering_wheel.map_or(usual, |it| self.axes * it / scale), turn * outwards);
            // In the T pose its fingers point outwards and the back of its hand is up.
            let [from, to] = [(outwards, up), (forward, spoke)]
                .map(|(fingers, back)| Mat3::from_cols(fingers, back, fingers.cross(back)));
            let wrist = centre + (spoke * WHEEL_RADIUS - forward * GRIP) * length;
            arm.target = Target::at(wrist).rotated(Quat::from_mat3(&(to * from.transpose())) * flat).without_fade();
            arm.pole = Some(wrist + (0.5 * outwards - up - 0.5 * forward) * length);
            goals.push(arm.into());
        }
    }
}
