//! The One Euro filter (Casiez, Roussel and Vogel, 2012), with a prediction that makes up for its lag.

use std::f32::consts::TAU;

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// The cutoff for the velocity that predictions follow, in Hz.
const TREND_CUTOFF: f32 = 7.0;

/// A One Euro filter's constants.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Smoothing {
    /// The cutoff at rest, in Hz. Lower is steadier.
    pub min_cutoff: f32,
    /// What each m/s adds to the cutoff, in Hz. Higher lags less.
    pub beta: f32,
    /// The cutoff for the speed, in Hz.
    pub speed_cutoff: f32,
}

impl Default for Smoothing {
    fn default() -> Self {
        Self { min_cutoff: 3.0, beta: 1.5, speed_cutoff: 2.0 }
    }
}

/// One filtered point.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct OneEuro {
    value: Vec3,
    /// The paper's derivative, from the filtered value to the new sample.
    rate: Vec3,
    /// The filtered value's own velocity.
    trend: Vec3,
    /// The seconds by which the value trails a steady motion.
    lag: f32,
}

/// The share of a new sample that a low-pass filter takes.
pub(crate) fn share(cutoff: f32, seconds: f32) -> f32 {
    seconds / (seconds + 1.0 / (TAU * cutoff))
}

impl OneEuro {
    /// A filter at rest at its first sample.
    pub fn new(value: Vec3) -> Self {
        Self { value, ..Self::default() }
    }

    /// Takes a sample that follows the last by `seconds`, and gives the filtered value.
    pub fn update(&mut self, sample: Vec3, seconds: f32, smoothing: &Smoothing) -> Vec3 {
        if seconds > 0.0 {
            let gap = sample - self.value;
            self.rate = self.rate.lerp(gap / seconds, share(smoothing.speed_cutoff, seconds));
            let cutoff = smoothing.min_cutoff + smoothing.beta * self.rate.length();
            let step = gap * share(cutoff, seconds);
            self.value += step;
            self.trend = self.trend.lerp(step / seconds, share(TREND_CUTOFF, seconds));
            self.lag = 1.0 / (TAU * cutoff);
        }
        self.value
    }

    pub(crate) fn lag(&self) -> f32 {
        self.lag
    }

    /// Where the point will be `seconds` after the last sample, if it keeps its velocity.
    pub fn ahead(&self, seconds: f32) -> Vec3 {
        self.value + self.trend * (self.lag + seconds)
    }
}
