use std::f32::consts::{PI, TAU};

use glam::{Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{Random, math};

use crate::Error;

/// A joint within this many radians of a stop is against it.
const TOUCHING: f32 = 1e-4;

/// How far a joint may turn from its rest rotation: a twist about an axis, then a swing of that axis within a cone.
///
/// The axis is in the joint's own space, and angles are in radians.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    axis: Vec3,
    swing: f32,
    twist: [f32; 2],
}

impl Limit {
    /// A joint that turns only about `axis`, from `low` to `high`.
    pub fn hinge(axis: impl Into<Vec3>, low: f32, high: f32) -> Self {
        Self::cone(axis, 0.0, low, high)
    }

    /// A joint whose `axis` swings by up to `swing`, and which twists about it from `low` to `high`.
    pub fn cone(axis: impl Into<Vec3>, swing: f32, low: f32, high: f32) -> Self {
        Self { axis: axis.into().normalize_or_zero(), swing, twist: [low, high] }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let [low, high] = self.twist;
        if self.axis != Vec3::ZERO && (0.0..=PI).contains(&self.swing) && -PI <= low && low <= high && high <= PI {
            return Ok(());
        }
        let needs = "a limit needs an axis, a swing from 0 to π, and -π ≤ low ≤ high ≤ π";
        Err(Error::Argument(format!("{needs}; it has {}, {}, {low} and {high}", self.axis, self.swing)))
    }

    /// The axis, if the joint can turn about nothing else.
    pub(super) fn hinge_axis(&self) -> Option<Vec3> {
        (self.swing == 0.0).then_some(self.axis)
    }

    /// The rotation from rest that lies in the middle of the range.
    pub(super) fn centre(&self) -> Quat {
        math::rotation_about(self.axis, 0.5 * (self.twist[0] + self.twist[1]))
    }

    /// A random rotation from rest that is allowed.
    pub(super) fn sample(&self, random: &mut Random) -> Quat {
        let twist = math::rotation_about(self.axis, random.between(self.twist[0], self.twist[1]));
        math::rotation_from_vector(random.direction().cross(self.axis) * random.between(0.0, self.swing)) * twist
    }

    /// The swing as a rotation vector, and the twist as the angle nearest to the middle of its range.
    fn split(&self, turn: Quat) -> (Vec3, f32) {
        let middle = 0.5 * (self.twist[0] + self.twist[1]);
        let twist = 2.0 * math::atan2(turn.xyz().dot(self.axis), turn.w);
        let twist = twist - TAU * ((twist - middle) / TAU).round();
        (math::rotation_to_vector(turn * math::rotation_about(self.axis, -twist)), twist)
    }

    /// The allowed rotation from rest that stands in for `turn`.
    pub(super) fn clamp(&self, turn: Quat) -> Quat {
        let ((swing, twist), [low, high]) = (self.split(turn), self.twist);
        if swing.length() <= self.swing && (low..=high).contains(&twist) {
            return turn;
        }
        let twist = math::rotation_about(self.axis, twist.max(low).min(high));
        math::rotation_from_vector(swing.normalize_or_zero() * swing.length().min(self.swing)) * twist
    }

    /// The directions of further turning, in the rest frame, that the stops which `turn` touches forbid; or zero.
    pub(super) fn stops(&self, turn: Quat) -> [Vec3; 2] {
        let ((swing, twist), [low, high]) = (self.split(turn), self.twist);
        let swing_stop = self.swing > 0.0 && swing.length() >= self.swing - TOUCHING;
        // Twist grows with turns about the line halfway between the axis at rest and as swung.
        let twisting = (self.axis + turn * self.axis).normalize_or_zero();
        let twist_side = f32::from(twist >= high - TOUCHING) - f32::from(twist <= low + TOUCHING);
        [if swing_stop { swing.normalize_or_zero() } else { Vec3::ZERO }, twisting * twist_side]
    }

    /// The projection onto the directions, in the rest frame, in which the joint can ever turn from `turn`.
    pub(super) fn freedom(&self, turn: Quat) -> Mat3 {
        let twisting = outer((self.axis + turn * self.axis).normalize_or_zero());
        let twists = if self.twist[0] < self.twist[1] { twisting } else { Mat3::ZERO };
        if self.swing > 0.0 { Mat3::IDENTITY - twisting + twists } else { twists }
    }
}

/// The projection onto a unit vector.
pub(super) fn outer(direction: Vec3) -> Mat3 {
    Mat3::from_cols(direction * direction.x, direction * direction.y, direction * direction.z)
}
