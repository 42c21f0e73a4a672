//! The children that a search has yet to look into, nearest first.

use arrayvec::ArrayVec;
use sinew_core::lanes::fearless_simd::prelude::*;
use sinew_core::lanes::{BLOCK, Column, Part, Wide};

/// Widens a limit by more than the rounding of a slab test or a distance, so that edges and ties are never missed.
pub(super) const SLACK: f32 = 1.0 + 8.0 * f32::EPSILON;
/// No tree is deeper than this.
pub(super) const MOST_LEVELS: usize = 18;
const LANES: [u32; BLOCK] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const LANE_BITS: u32 = BLOCK as u32 - 1;
/// All bits of a distance but its sign.
const MAGNITUDE: u32 = u32::MAX >> 1;
/// The distance of a lane that is not wanted. Its bits lie beyond infinity's.
pub(crate) const MISSED: f32 = f32::from_bits(MAGNITUDE);

/// Lanes in the order of their distances. Finding the least takes no branch, where a sort would take many that are
/// guessed wrong.
pub(crate) struct Ranking {
    /// The bits of each distance, rounded down to make room for its lane.
    keys: [u32; BLOCK],
    next: u32,
}

impl Ranking {
    /// No distance may be negative.
    #[inline(always)]
    pub(crate) fn new<S: Simd>(simd: S, distances: &Column) -> Self {
        let mut keys = [0; BLOCK];
        for part in Part::all(simd) {
            let lanes = part.first()..part.first() + Wide::<S>::LANES;
            let bits: S::u32s = part.load(distances).0.bitcast();
            let own = bits & (MAGNITUDE & !LANE_BITS) | S::u32s::from_slice(simd, &LANES[lanes.clone()]);
            own.store_slice(&mut keys[lanes]);
        }
        Self { next: least_from(simd, &keys, 0), keys }
    }

    /// The nearest lane that is left, if it lies within about `limit`.
    #[inline(always)]
    pub(crate) fn peek_within(&self, limit: f32) -> Option<usize> {
        let last_key = (limit * SLACK).to_bits() & MAGNITUDE | LANE_BITS;
        (limit >= 0.0 && self.next <= last_key).then_some((self.next & LANE_BITS) as usize)
    }

    #[inline(always)]
    pub(crate) fn take_within<S: Simd>(&mut self, simd: S, limit: f32) -> Option<usize> {
        let lane = self.peek_within(limit)?;
        self.next = least_from(simd, &self.keys, self.next + 1);
        Some(lane)
    }
}

/// The least key that is not below `floor`, or the largest number.
#[inline(always)]
fn least_from<S: Simd>(simd: S, keys: &[u32; BLOCK], floor: u32) -> u32 {
    let mut least = S::u32s::splat(simd, u32::MAX);
    for keys in keys.chunks_exact(Wide::<S>::LANES) {
        // Those below wrap round to the far end.
        least = least.min(S::u32s::from_slice(simd, keys) - floor);
    }
    least.reduce_min().saturating_add(floor)
}

#[derive(Default)]
pub(super) struct Waiting<'a>(ArrayVec<(Ranking, &'a [u32; BLOCK]), MOST_LEVELS>);

impl<'a> Waiting<'a> {
    /// Takes a node's children in the given lanes, and gives the one to look into next. See [`next`](Self::next).
    #[inline(always)]
    pub(super) fn enter<S: Simd>(
        &mut self,
        simd: S,
        (children, lanes, distances): (&'a [u32; BLOCK], u32, &Column),
        limit: f32,
        expect: impl Fn(u32),
    ) -> Option<u32> {
        if lanes.is_power_of_two() {
            return Some(children[lanes.trailing_zeros() as usize % BLOCK]);
        }
        if lanes != 0 {
            // Unlike `push`, this is inlined.
            assert!(self.0.try_push((Ranking::new(simd, distances), children)).is_ok(), "a tree is too deep");
        }
        self.next(simd, limit, expect)
    }

    /// The nearest child of the latest node that has one within about `limit`. `expect` is told of the one after it.
    #[inline(always)]
    pub(super) fn next<S: Simd>(&mut self, simd: S, limit: f32, expect: impl Fn(u32)) -> Option<u32> {
        loop {
            let (ranking, children) = self.0.last_mut()?;
            if let Some(lane) = ranking.take_within(simd, limit) {
                expect(children[ranking.peek_within(limit).unwrap_or(lane)]);
                return Some(children[lane]);
            }
            self.0.pop();
        }
    }
}
