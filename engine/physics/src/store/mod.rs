//! All that a step changes, as plain data: a snapshot is a copy of [`State`].

mod audit;
mod bodies;
mod colours;
mod manifold;
mod pairs;
mod pieces;
mod transitions;

pub(crate) use bodies::{Bodies, BodyInfo, Links, pose_of, pose_row, row_of};
pub(crate) use colours::{Colours, Constraint};
pub(crate) use manifold::{ABSENT_GAP, MAX_POINTS, Manifold, tangents};
pub(crate) use pairs::{ActivePair, MAX_MANIFOLDS, Pair, PairClass, Pairs};
pub(crate) use pieces::{Piece, Pieces, TreeKind};
use sinew_core::{Isometry, clone_by_field};
pub(crate) use transitions::Blueprint;

use crate::Settings;
use crate::events::Touches;
use crate::joint::Joints;
use crate::walker::Walkers;

/// The end of a list, or a missing index.
pub(crate) const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct State {
    pub(crate) settings: Settings,
    /// Steps taken so far.
    pub(crate) steps: u64,
    /// The length of the latest step, which is how far bounds and contacts look ahead. Zero before the first.
    pub(crate) step_seconds: f32,
    /// Set while a step is taken in slices. Then `step_seconds` is the length of one.
    pub(crate) slicing: Option<Slicing>,
    pub(crate) bodies: Bodies,
    pub(crate) pieces: Pieces,
    pub(crate) pairs: Pairs,
    pub(crate) joints: Joints,
    pub(crate) walkers: Walkers,
    pub(crate) touches: Touches,
    /// Kinematic bodies' slots, and where their centres of mass are to be after the next step.
    pub(crate) targets: Vec<(u32, Isometry)>,
}

clone_by_field!(State {
    settings,
    steps,
    step_seconds,
    slicing,
    bodies,
    pieces,
    pairs,
    joints,
    walkers,
    touches,
    targets
});

/// How the step under way is divided.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Slicing {
    /// Of the whole step.
    pub(crate) step_seconds: f32,
    pub(crate) count: u32,
    pub(crate) index: u32,
    /// In each slice.
    pub(crate) sub_steps: u32,
    /// How many times as short as usual those are. It is a power of two.
    pub(crate) fineness: u32,
}

impl State {
    /// That of the step under way, which may be one slice.
    pub(crate) fn slicing(&self) -> Slicing {
        self.slicing.unwrap_or_else(|| {
            let sub_steps = self.settings.sub_steps_in(self.step_seconds);
            Slicing { step_seconds: self.step_seconds, count: 1, index: 0, sub_steps, fineness: 1 }
        })
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Writes `value` to a slot of a column, or appends it if the slot is new.
#[inline]
pub(crate) fn put<T>(column: &mut Vec<T>, slot: u32, value: T) {
    match column.get_mut(slot as usize) {
        Some(place) => *place = value,
        None => column.push(value),
    }
}
