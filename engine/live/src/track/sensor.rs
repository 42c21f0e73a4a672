//! One IMU on one bone.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::math;

use super::timing::{Clock, Moment, Standing};
use crate::Orientation;
use crate::one_euro::share;

/// A reading is an outlier if it misses its prediction by these radians, and by this rate in rad/s over the gap.
const GATE: f32 = 0.5;
const GATE_RATE: f32 = 20.0;
/// In Hz. The orientation itself is not filtered, since an IMU has done that.
const SPIN_CUTOFF: f32 = 5.0;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Sensor {
    pub clock: Clock,
    pub standing: Standing,
    turn: Quat,
    /// In rad/s.
    spin: Vec3,
}

impl Sensor {
    pub fn at(&self, time: f64) -> Quat {
        math::rotation_from_vector(self.spin * self.standing.lead(time)) * self.turn
    }

    pub fn take(&mut self, reading: &Orientation, moment: Moment) {
        let miss = math::rotation_to_vector(reading.turn * self.at(moment.captured).conjugate()).length();
        let jumps = self.standing.gap(moment).is_some_and(|seconds| miss > GATE + GATE_RATE * seconds);
        if jumps && self.standing.refuses_jump() {
            return;
        }
        self.spin = self.standing.gap(moment).map_or(Vec3::ZERO, |seconds| {
            let spin = math::rotation_to_vector(reading.turn * self.turn.conjugate()) / seconds;
            self.spin.lerp(spin, share(SPIN_CUTOFF, seconds))
        });
        self.turn = reading.turn;
        self.standing.accept(moment, reading.confidence);
    }
}
