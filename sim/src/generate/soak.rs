//! The soak's schedule: which body is thrown, when and how.

use std::f32::consts::TAU;
use std::ops::Range;

use serde::Serialize;
use sinew::glam::{DVec3, Vec3};
use sinew::{Aabb, Random, math};

/// Multiples of these spread points evenly, so a thrown body does not appear inside one thrown just before.
const SPREAD: DVec3 = DVec3::new(0.754_877_666_246_692_7, 0.618_033_988_749_894_9, 0.569_840_290_998_053_2);
/// The least downward part of a throw's direction. A flatter throw would linger where the next ones start.
const MIN_DIP: f32 = 0.6;

/// Throws dynamic bodies again and again, then lets them come to rest with sleep off.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Soak {
    pub throws_per_second: f32,
    pub speed: [f32; 2],
    /// Where throws start.
    pub from: Aabb,
    pub start_seconds: f32,
    /// The end of any run that has neither throws nor sleep.
    pub calm_seconds: f32,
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
        last_step.saturating_sub(step) < (f64::from(self.calm_seconds) * hz).round() as u64
    }

    /// The throws before a step. They depend on nothing but its number, so replays and other engines get the same.
    pub fn throws(&self, step: u64, last_step: u64, hz: f64, bodies: usize) -> impl Iterator<Item = Throw> {
        let done_by = |step: u64| {
            let seconds = step as f64 / hz - f64::from(self.start_seconds);
            (seconds * f64::from(self.throws_per_second)) as u64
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
        Throw {
            body: random.below(bodies),
            position: self.from.min + (self.from.max - self.from.min) * share,
            velocity: Vec3::new(level * cosine, -dip, level * sine) * random.between(self.speed[0], self.speed[1]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throws_keep_their_rate_speed_and_window() {
        let from = Aabb::new([-1.0, 5.0, -1.0], [1.0, 5.0, 1.0]);
        let soak =
            Soak { throws_per_second: 30.0, speed: [6.0, 10.0], from, start_seconds: 2.0, calm_seconds: 20.0, seed: 0 };
        let throws: Vec<Throw> = (1..=3600).flat_map(|step| soak.throws(step, 3600, 60.0, 10)).collect();
        assert_eq!(throws.len(), 30 * (60 - 2 - 20));
        assert!(throws.iter().all(|throw| (5.999..10.001).contains(&throw.velocity.length())));
        assert!((0..10).all(|body| throws.iter().any(|throw| throw.body == body)));
        assert!(!soak.is_calm(2400, 3600, 60.0) && soak.is_calm(2401, 3600, 60.0));
    }
}
