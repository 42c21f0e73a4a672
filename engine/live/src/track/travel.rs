//! Where a body goes, from nothing but the motion of its feet.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_core::math;
use sinew_rig::{Bone, Side};

use crate::BodyPose;
use crate::body::ANKLE_HEIGHT;
use crate::one_euro::share;

/// The heel and the ball, from the ankle.
const SOLE: [Vec3; 2] = [Vec3::new(0.0, -ANKLE_HEIGHT, -0.05), Vec3::new(0.0, -ANKLE_HEIGHT, 0.13)];
/// A point of a sole bears `e` times less for each of these metres above the lowest, or these m/s of sliding.
const BEARING_HEIGHT: f32 = 0.03;
const BEARING_SPEED: f32 = 1.0;
/// For the velocity by which sliding is judged, in Hz.
const VELOCITY_CUTOFF: f32 = 1.0;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Travel {
    /// The soles' points about the hips in the step before.
    soles: Option<[Vec3; 4]>,
    velocity: Vec3,
}

impl Travel {
    /// The hips' place if the lowest sole is on the floor and what bears the body's weight has not slid.
    pub fn walked(&mut self, pose: &BodyPose, seconds: f32) -> Vec3 {
        let soles: [Vec3; 4] = std::array::from_fn(|index| {
            let foot = Bone::Foot(Side::BOTH[index / SOLE.len()]);
            pose.position(foot) + pose.turn(foot) * SOLE[index % SOLE.len()] - pose.hips
        });
        let lowest = soles.iter().map(|sole| sole.y).fold(f32::INFINITY, f32::min);
        let (mut sum, mut total) = (Vec3::ZERO, 0.0);
        for (before, now) in self.soles.replace(soles).unwrap_or(soles).into_iter().zip(soles) {
            let velocity = (before - now).with_y(0.0) / seconds;
            let doubt = (now.y - lowest) / BEARING_HEIGHT + velocity.distance(self.velocity) / BEARING_SPEED;
            let bearing = math::exp(-doubt);
            (sum, total) = (sum + velocity * bearing, total + bearing);
        }
        let velocity = if total.is_normal() { sum / total } else { Vec3::ZERO };
        self.velocity = self.velocity.lerp(velocity, share(VELOCITY_CUTOFF, seconds));
        (pose.hips + velocity * seconds).with_y(-lowest)
    }
}
