//! The solvers' constants, and what differs from pass to pass.

use crate::joint::layout::Coordinate;

/// The share of its error that a row corrects in a sub-step.
const CORRECTION: f32 = 0.5;
/// The share of its impulse by which a row gives way while it corrects. With warm starts and too little give, the
/// slow modes of a chain or net grow instead of dying away.
const GIVE: f32 = 0.2;
/// The most that a row corrects in a sub-step, in metres and in radians. Further, its direction no longer holds.
const MAX_SHIFT: f32 = 0.1;
const MAX_TURN: f32 = 0.25;

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::joint) struct Timing {
    /// The length of a sub-step.
    pub(in crate::joint) seconds: f32,
    /// Sub-steps a second.
    pub(in crate::joint) rate: f32,
    /// Steps a second.
    pub(super) step_rate: f32,
    pub(super) correction: f32,
    pub(super) give: f32,
}

impl Timing {
    pub(in crate::joint) fn new(step_seconds: f32, sub_steps: u32) -> Self {
        let seconds = step_seconds / sub_steps as f32;
        Self { seconds, rate: seconds.recip(), step_rate: step_seconds.recip(), correction: CORRECTION, give: GIVE }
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
