//! Stride warping: a gait that was made for one velocity is fitted to the one that the character has.
//!
//! The hips turn towards the travel, and each foot's swing along the clip's direction becomes one along the travel, as
//! long as keeps a planted foot still. All is level, and in model space.

use std::f32::consts::PI;

use serde::{Deserialize, Serialize};
use sinew_core::glam::{Quat, Vec3};
use sinew_core::math;

use crate::lag::closing;

/// The time constant with which it follows the velocities, in seconds.
const FOLLOWING: f32 = 0.12;
/// A clip that is slower than this many leg lengths a second has no stride.
const LEAST_SPEED: f32 = 0.15;
/// A stride is stretched by at most the second factor. Below the first the character counts as held up, and the stride
/// eases back to the clip's.
const STRETCH: [f32; 2] = [0.3, 1.6];
/// In radians: the most that the hips turn, and the angle to the travel beyond which they face away and walk backwards.
const MOST_TURN: f32 = 1.1;
const BACKWARDS: f32 = 1.75;
/// Smaller changes of a stride are not made, as a share of it or in radians.
const UNSEEN: f32 = 0.03;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StrideWarping {
    /// The clip's velocity and the character's.
    authored: Vec3,
    actual: Vec3,
    turn: f32,
}

/// How a step's stride is changed.
#[derive(Debug, Clone, Copy)]
pub(super) struct StrideWarp {
    pub turn: Quat,
    centre: Vec3,
    along: Vec3,
    /// What a foot is moved by, after the turn, for each unit that it is ahead along the clip's direction.
    shear: Vec3,
}

impl StrideWarping {
    /// Follows the velocities through a step. Feet swing about `centre`. Hips that cannot turn keep their direction.
    pub fn advance(
        &mut self,
        [authored, actual]: [Vec3; 2],
        (centre, leg_length, can_turn): (Vec3, f32, bool),
        seconds: f32,
    ) -> Option<StrideWarp> {
        let share = closing(seconds, FOLLOWING);
        self.authored += (authored.with_y(0.0) - self.authored) * share;
        self.actual += (actual.with_y(0.0) - self.actual) * share;
        let (along, speed) = self.authored.normalize_and_length();
        let wanted = (self.actual / speed.max(f32::MIN_POSITIVE)).clamp_length_max(STRETCH[1]);
        let weight = math::smoothstep(speed / (LEAST_SPEED * leg_length) - 1.0)
            * math::smoothstep(wanted.length() / STRETCH[0])
            * math::smoothstep(wanted.distance(along) / UNSEEN - 1.0);
        if weight == 0.0 && self.turn.abs() < UNSEEN * UNSEEN {
            self.turn = 0.0;
            return None;
        }
        let angle = math::atan2(along.cross(wanted).y, along.dot(wanted));
        let angle = if angle.abs() > BACKWARDS { angle - PI.copysign(angle) } else { angle };
        self.turn += (angle.clamp(-MOST_TURN, MOST_TURN) * weight * f32::from(can_turn) - self.turn) * share;
        let turn = math::rotation_about(Vec3::Y, self.turn);
        Some(StrideWarp { turn, centre, along, shear: (wanted - turn * along) * weight })
    }
}

impl StrideWarp {
    /// Where a point of a foot goes, whose middle is at `middle`.
    pub fn moved(&self, point: Vec3, middle: Vec3) -> Vec3 {
        self.centre + self.turn * (point - self.centre) + self.shear * (middle - self.centre).dot(self.along)
    }
}
