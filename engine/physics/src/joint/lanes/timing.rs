//! The solvers' constants, and what differs from pass to pass.

use crate::joint::layout::Coordinate;

/// The share of its error that a row corrects in a sub-step.
pub(in crate::joint) const CORRECTION: f32 = 0.5;
/// The most that a row corrects in a sub-step, in metres and in radians. Further, its direction no longer holds.
const MAX_SHIFT: f32 = 0.1;
const MAX_TURN: f32 = 0.25;

/// How hard an island is worked.
#[derive(Debug, Clone, Copy)]
pub(in crate::joint) struct Effort {
    /// Biased passes in a sub-step.
    pub(in crate::joint) passes: u32,
    /// The share of its impulse by which a row gives way in each. With warm starts and too little give, the slow modes
    /// of a large net grow instead of dying away: passes × give must be about a third of the correction.
    give: f32,
}

/// The first is only for small islands, which have no slow modes.
pub(in crate::joint) const EFFORTS: [Effort; 5] = [
    Effort { passes: 1, give: 0.1 },
    Effort { passes: 1, give: 0.16 },
    Effort { passes: 2, give: 0.08 },
    Effort { passes: 4, give: 0.04 },
    Effort { passes: 8, give: 0.02 },
];

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::joint) struct Timing {
    /// The length of a sub-step.
    pub(in crate::joint) seconds: f32,
    /// Sub-steps a second.
    pub(in crate::joint) rate: f32,
    /// Steps a second.
    pub(super) step_rate: f32,
    pub(super) give: f32,
}

impl Timing {
    pub(in crate::joint) fn new(step_seconds: f32, sub_steps: u32) -> Self {
        let seconds = step_seconds / sub_steps as f32;
        Self { seconds, rate: seconds.recip(), step_rate: step_seconds.recip(), give: EFFORTS[0].give }
    }

    pub(in crate::joint) fn with_effort(self, effort: Effort) -> Self {
        Self { give: effort.give, ..self }
    }

    /// How far a row settles from its place in a single pass, for each m/s that its impulse gives it in a sub-step.
    #[inline(always)]
    pub(super) fn sag_seconds(&self) -> f32 {
        self.seconds * self.give / ((1.0 - self.give) * CORRECTION)
    }
}

#[derive(Debug, Clone, Copy)]
pub(in crate::joint) struct Pass {
    /// Whether it corrects errors, before the bodies move. Otherwise it takes the speed of that correction away again.
    pub(in crate::joint) biased: bool,
    /// Whether it is the first since the last sub-step's impulses were applied again, along rows that have since moved.
    pub(in crate::joint) follows_replay: bool,
    /// Whether it is the first since the bodies moved.
    pub(in crate::joint) measures: bool,
    /// Whether it is the sub-step's last.
    pub(in crate::joint) last: bool,
}

impl Pass {
    /// One of several rounds that stand for this pass.
    pub(in crate::joint) fn round(self, round: u32, rounds: u32) -> Self {
        Self {
            biased: self.biased,
            follows_replay: self.follows_replay && round == 0,
            measures: self.measures && round == 0,
            last: self.last && round + 1 == rounds,
        }
    }
}

#[inline(always)]
pub(in crate::joint) fn correction_limit(coordinate: Coordinate) -> f32 {
    if coordinate.is_linear() { MAX_SHIFT } else { MAX_TURN }
}
