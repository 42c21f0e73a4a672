use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A solver's changes set in over this much weight, so that nothing pops as the weight leaves zero.
const ONSET_WEIGHT: f32 = 0.1;

/// Where a joint should be and how it should be turned, in model space. One that is not finite has no effect.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// Where the joint should be.
    pub position: Vec3,
    /// How far the joint goes from its animated position to `position`, from 0 to 1.
    pub position_weight: f32,
    /// How the joint should be turned.
    pub rotation: Quat,
    /// How far it turns to `rotation`, from 0 to 1.
    pub rotation_weight: f32,
    /// How far beyond full reach, as a share of that reach, the animation has taken over again. The default is 1.
    pub fade: f32,
}

impl Default for Target {
    /// A target with no weight.
    fn default() -> Self {
        Self::at(Vec3::ZERO).weighted(0.0)
    }
}

impl Target {
    /// A position at full weight, with any rotation.
    pub fn at(position: impl Into<Vec3>) -> Self {
        Self {
            position: position.into(),
            position_weight: 1.0,
            rotation: Quat::IDENTITY,
            rotation_weight: 0.0,
            fade: 1.0,
        }
    }

    /// Adds a rotation, a quaternion or its `[x, y, z, w]`, at full weight.
    #[must_use]
    pub fn rotated(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: Quat::from_array(rotation.into()), rotation_weight: 1.0, ..self }
    }

    /// Multiplies both weights.
    #[must_use]
    pub fn weighted(self, weight: f32) -> Self {
        Self { position_weight: self.position_weight * weight, rotation_weight: self.rotation_weight * weight, ..self }
    }

    /// Keeps the limb stretched towards the target however far away it is.
    #[must_use]
    pub fn without_fade(self) -> Self {
        Self { fade: f32::MAX, ..self }
    }

    /// What a limb from `root`, of length `reach`, whose end is animated to `end`, is asked to do.
    ///
    /// Over the last `softness` of its length the limb lags behind the target, so that it straightens at finite speed.
    pub(super) fn demand(&self, root: Vec3, end: Vec3, reach: f32, softness: f32) -> Demand {
        let rotation = crate::pose::unit(self.rotation);
        let mut demand = Demand {
            position: end,
            position_weight: 0.0,
            out_of_reach: false,
            rotation: rotation.unwrap_or(Quat::IDENTITY),
            rotation_weight: rotation.map_or(0.0, |_| unit_interval(self.rotation_weight)),
        };
        let (offset, weight) = (self.position - root, unit_interval(self.position_weight));
        let distance = offset.length();
        if weight > 0.0 && distance.is_finite() {
            let soft_start = (reach * (1.0 - unit_interval(softness))).max(end.distance(root)).min(reach);
            let reachable = match distance > soft_start {
                true => root + offset * (soft_start + ease_out(distance - soft_start, reach - soft_start)) / distance,
                false => self.position,
            };
            let presence =
                1.0 - sinew_core::math::smoothstep((distance - reach) / reach / self.fade.max(f32::MIN_POSITIVE));
            (demand.position_weight, demand.out_of_reach) = (weight * presence, distance > reach);
            demand.position = end.lerp(reachable, demand.position_weight);
            // A rotation that is all that was asked for does not fade with a position that hardly counts.
            demand.rotation_weight *= 1.0 - (1.0 - presence) * onset(weight);
        }
        demand
    }
}

/// A target after weights, softness and fading.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Demand {
    /// Already blended with the animated position.
    pub position: Vec3,
    pub position_weight: f32,
    pub out_of_reach: bool,
    pub rotation: Quat,
    pub rotation_weight: f32,
}

/// Starts as `excess` and levels off at `room`, which it reaches when `excess` is twice that.
fn ease_out(excess: f32, room: f32) -> f32 {
    if excess >= 2.0 * room { room } else { excess - excess * excess / (4.0 * room) }
}

/// The value kept between 0 and 1. NaN becomes 0.
pub(super) fn unit_interval(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// How much of a solver's result is used at this weight.
pub(super) fn onset(weight: f32) -> f32 {
    unit_interval(weight / ONSET_WEIGHT)
}
