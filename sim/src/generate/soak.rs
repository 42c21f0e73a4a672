//! The soak's schedule: which body is thrown, when and how.

use std::f32::consts::TAU;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::glam::{DVec3, Vec3};
use sinew::{Random, math};

use crate::reader::{Interval, NonNegative, Region};

/// Multiples of these spread points evenly, so a thrown body does not appear inside one thrown just before.
const SPREAD: DVec3 = DVec3::new(0.754_877_666_246_692_7, 0.618_033_988_749_894_9, 0.569_840_290_998_053_2);
/// The least downward part of a throw's direction. A flatter throw would linger where the next ones start.
const MIN_DIP: f32 = 0.6;

/// Throws dynamic bodies again and again, then lets them come to rest with sleep off.
#[serde_inline_default]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Soak {
    #[serde_inline_default(NonNegative(30.0))]
    pub throws_per_second: NonNegative,
    /// In m/s.
    #[serde_inline_default(Interval([NonNegative(6.0), NonNegative(10.0)]))]
    pub speed: Interval<NonNegative>,
    /// Where throws start.
    pub from: Region,
    #[serde(default)]
    pub start_seconds: NonNegative,
    /// The end of any run that has neither throws nor sleep.
    #[serde_inline_default(NonNegative(20.0))]
    pub calm_seconds: NonNegative,
    #[serde(default)]
    pub seed: u32,
}

pub(crate) struct Throw {
    /// An index among the scene's dynamic bodies.
    pub body: usize,
    pub position: Vec3,
    pub velocity: Vec3,
}

impl Soak {
    pub fn is_calm(&self, step: u64, last_step: u64, hz: f64) -> bool {
        last_step.saturating_sub(step) < (f64::from(self.calm_seconds.0) * hz).round() as u64
    }

    /// The throws before a step. They depend on nothing but its number, so replays and other engines get the same.
    pub fn throws(&self, step: u64, last_step: u64, hz: f64, bodies: usize) -> impl Iterator<Item = Throw> {
        let done_by = |step: u64| {
            let seconds = step as f64 / hz - f64::from(self.start_seconds.0);
            (seconds * f64::from(self.throws_per_second.0)) as u64
        };
        let idle = bodies == 0 || self.is_calm(step, last_step, hz);
        let due: Range<u64> = if idle { 0..0 } else { done_by(step.saturating_sub(1))..done_by(step) };
        due.take(bodies).map(move |serial| self.throw(serial, bodies))
    }

    fn throw(&self, serial: u64, bodies: usize) -> Throw {
        let mut random = Random::new(sinew::StateHasher::new().add(&self.seed).add(&serial).finish());
        let share = (SPREAD * serial as f64).fract().as_vec3();
        let dip = random.between(MIN_DIP, 1.0);
        let (sine, cosine) = math::sin_cos(random.between(0.0, TAU));
        let level = (1.0 - dip * dip).sqrt();
        let (Region(from), Interval([NonNegative(slowest), NonNegative(fastest)])) = (self.from, self.speed);
        Throw {
            body: random.below(bodies),
            position: from.min + (from.max - from.min) * share,
            velocity: Vec3::new(level * cosine, -dip, level * sine) * random.between(slowest, fastest),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throws_keep_their_rate_speed_and_window() {
        let keys = serde_json::json!({ "from": { "min": [-1, 5, -1], "max": [1, 5, 1] }, "start_seconds": 2 });
        let soak = Soak::deserialize(keys).unwrap();
        let throws: Vec<Throw> = (1..=3600).flat_map(|step| soak.throws(step, 3600, 60.0, 10)).collect();
        assert_eq!(throws.len(), 30 * (60 - 2 - 20));
        assert!(throws.iter().all(|throw| (5.999..10.001).contains(&throw.velocity.length())));
        assert!((0..10).all(|body| throws.iter().any(|throw| throw.body == body)));
        assert!(!soak.is_calm(2400, 3600, 60.0) && soak.is_calm(2401, 3600, 60.0));
    }
}
