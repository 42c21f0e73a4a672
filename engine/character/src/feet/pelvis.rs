//! The pelvis rides smoothly over the root's bumps, and low enough for every leg to reach.

use serde::{Deserialize, Serialize};
use sinew_anim::ModelPose;
use sinew_core::glam::{Quat, Vec3};
use sinew_core::math;

use super::Feet;
use super::foot::Foot;
use super::stance::Stance;
use crate::lag::closing;

/// Time constants in seconds: of the height, and of the climbing speed that is taken for granted.
const SETTLING: f32 = 0.12;
const CLIMBING: f32 = 0.2;
/// A leg is stretched to this share of its length at most, unless the clip stretches it further.
const STRAIGHTEST: f32 = 0.99;
/// A leg that bears weight is folded to this share at least.
const TIGHTEST: f32 = 0.35;
/// How far the pelvis may sink and rise, in leg lengths.
const RANGE: [f32; 2] = [-0.7, 0.5];
/// Below this share of a leg, or this gradient, it is where the clip has it.
const UNSEEN: f32 = 1e-4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Pelvis {
    pub height: f32,
    /// The root's mean vertical speed.
    climb: f32,
    /// Of a four-legged body along its length.
    gradient: f32,
}

impl Pelvis {
    pub fn is_settled(&self, feet: &Feet) -> bool {
        self.height.abs() < UNSEEN * feet.leg_length && self.gradient.abs() < UNSEEN
    }

    /// Follows the feet after the root has risen by `rise`, and gives its pitch. With no `seconds`, it does so at once.
    pub fn advance(
        &mut self,
        feet: &Feet,
        pose: &ModelPose,
        (stances, states): (&[Stance], &[Foot]),
        rise: f32,
        seconds: Option<f32>,
    ) -> Quat {
        let share = seconds.map_or(1.0, |seconds| closing(seconds, SETTLING));
        if let Some(seconds) = seconds {
            self.height -= rise - self.climb * seconds;
            self.climb += (rise / seconds - self.climb) * closing(seconds, CLIMBING);
        }
        let legs = || {
            let joints = feet.legs.iter().map(|leg| (leg, leg.limb.joints().map(|joint| pose.position(joint))));
            joints.zip(stances).map(|((leg, [hip, _, ankle]), stance)| (leg.length, hip, ankle, stance.ankle))
        };
        let mut pitch = Quat::IDENTITY;
        if let Some(axis) = feet.long_axis {
            let rises = legs().map(|(_, hip, ankle, placed)| (hip.dot(axis), placed.y - ankle.y));
            self.gradient += (gradient(rises) - self.gradient) * share;
            pitch = math::rotation_about(axis.cross(Vec3::Y), math::atan2(self.gradient, 1.0));
        }

        let centre = pose.position(feet.pelvis);
        let (mut wanted, mut highest) = (f32::INFINITY, RANGE[1] * feet.leg_length);
        let mut lowest = f32::NEG_INFINITY;
        for ((length, hip, ankle, placed), state) in legs().zip(states) {
            let (pitched, reach) = (centre + pitch * (hip - centre), hip.distance(ankle).max(STRAIGHTEST * length));
            let across_squared = (placed - pitched).with_y(0.0).length_squared();
            let height_at = |reach: f32| placed.y + (reach * reach - across_squared).max(0.0).sqrt() - pitched.y;
            wanted = wanted.min((placed.y - ankle.y) - (pitched.y - hip.y));
            // A foot that is kicked up or out is none of the pelvis's business.
            if hip.y - ankle.y > 0.5 * length || state.is_locked() {
                highest = highest.min(height_at(reach));
            }
            if state.is_locked() {
                lowest = lowest.max(height_at(TIGHTEST * length));
            }
        }
        self.height =
            (self.height + (wanted - self.height) * share).max(lowest).min(highest).max(RANGE[0] * feet.leg_length);
        pitch
    }
}

/// Of the straight line that fits the points best.
fn gradient(points: impl Iterator<Item = (f32, f32)>) -> f32 {
    let (mut count, mut x, mut y, mut xx, mut xy) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for (along, up) in points {
        (count, x, y, xx, xy) = (count + 1.0, x + along, y + up, xx + along * along, xy + along * up);
    }
    ((count * xy - x * y) / (count * xx - x * x).max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0)
}
