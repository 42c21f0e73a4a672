//! The passes' constants, and what differs from pass to pass.

use crate::joint::layout::Coordinate;
use crate::store::Slicing;

/// The share of its error that a row corrects in a sub-step.
pub(in crate::solver::joints) const CORRECTION: f32 = 0.5;
/// The most that a row corrects in a sub-step, in metres and in radians. Further, its direction no longer holds.
const MAX_SHIFT: f32 = 0.1;
const MAX_TURN: f32 = 0.25;

/// The share of its impulse by which a row gives way in a pass, over all its rounds. With warm starts and under about a third of the
/// correction, the slow modes of a large net grow instead of dying away.
const GIVE: f32 = 0.16;

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::solver::joints) struct Timing {
    /// The length of a sub-step.
    pub(in crate::solver::joints) seconds: f32,
    /// Sub-steps a second.
    pub(in crate::solver::joints) rate: f32,
    pub(super) slice_seconds: f32,
    /// Whole steps a second.
    pub(super) step_rate: f32,
    /// How many rounds over the colours make the pass before the move.
    pub(in crate::solver::joints) effort: u32,
}

impl Timing {
    pub(in crate::solver::joints) fn new(slice_seconds: f32, slicing: &Slicing) -> Self {
        let seconds = slice_seconds / slicing.sub_steps as f32;
        Self { seconds, rate: seconds.recip(), slice_seconds, step_rate: slicing.step_seconds.recip(), effort: 1 }
    }

    #[inline(always)]
    pub(super) fn give(&self) -> f32 {
        GIVE / self.effort as f32
    }

    #[inline(always)]
    pub(super) fn ends_sub_step(&self, pass: Pass) -> bool {
        !pass.biased && pass.round + 1 == pass.rounds(self.effort)
    }

    /// How far a row settles from its place in a single pass, for each m/s that its impulse gives it in a sub-step.
    #[inline(always)]
    pub(super) fn sag_seconds(&self) -> f32 {
        self.seconds * GIVE / ((1.0 - GIVE) * CORRECTION)
    }
}

#[derive(Debug, Clone, Copy)]
pub(in crate::solver::joints) struct Pass {
    /// Whether it corrects errors, before the bodies move. Otherwise it takes the speed of that correction away again.
    pub(in crate::solver::joints) biased: bool,
    /// Whether it is the first since the last sub-step's impulses were applied again, along rows that have since moved.
    pub(in crate::solver::joints) follows_replay: bool,
    /// Of the rounds over the colours that make up the pass.
    pub(in crate::solver::joints) round: u32,
}

impl Pass {
    /// How many rounds it has at this effort. Those before the move do more for a joint's stiffness.
    #[inline(always)]
    pub(in crate::solver::joints) fn rounds(self, effort: u32) -> u32 {
        if self.biased { effort } else { effort.div_ceil(2) }
    }
}

#[inline(always)]
pub(in crate::solver::joints) fn correction_limit(coordinate: Coordinate) -> f32 {
    if coordinate.is_linear() { MAX_SHIFT } else { MAX_TURN }
}
