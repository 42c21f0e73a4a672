//! Rows of the stores as vectors in lanes.

use sinew_core::lanes::{BLOCK, Part, Row, Simd, Wide, WideQuat, WideVec3, load_rows, store_rows};

/// A slot for each lane of a block.
///
/// Spare lanes repeat the last slot. They then compute and write exactly what it does, so kernels need no masks.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Slots(pub(crate) [u32; BLOCK]);

impl Slots {
    /// From 1 to [`BLOCK`] items.
    #[inline(always)]
    pub(crate) fn of<T>(items: &[T], slot: impl Fn(&T) -> u32) -> Self {
        if let Ok(items) = <&[T; BLOCK]>::try_from(items) {
            return Self(std::array::from_fn(|lane| slot(&items[lane])));
        }
        let mut slots = [slot(&items[items.len() - 1]); BLOCK];
        for (lane, item) in slots.iter_mut().zip(items) {
            *lane = slot(item);
        }
        Self(slots)
    }

    /// The slot in one of a part's lanes.
    #[inline(always)]
    pub(crate) fn at<S: Simd>(&self, part: Part<S>, lane: usize) -> usize {
        self.0[part.first() + lane] as usize
    }

    /// One comparison across the lanes, in place of a check in each.
    #[inline(always)]
    pub(crate) fn assert_below(&self, count: usize) {
        let count = u32::try_from(count).unwrap_or(u32::MAX);
        assert!(self.0.iter().fold(true, |all, &slot| all & (slot < count)), "a slot is out of range");
    }

    #[inline(always)]
    #[expect(unsafe_code, reason = "all indices are checked at once")]
    pub(crate) fn gather<S: Simd>(&self, part: Part<S>, rows: &[Row]) -> Fields<S> {
        self.assert_below(rows.len());
        // SAFETY: every slot is in range.
        Fields(load_rows(part.simd, |lane| unsafe { rows.get_unchecked(self.at(part, lane)) }))
    }
}

/// The eight numbers of a row, across lanes.
#[derive(Clone, Copy)]
pub(crate) struct Fields<S: Simd>(pub(crate) [Wide<S>; 8]);

impl<S: Simd> Fields<S> {
    #[inline(always)]
    pub(crate) fn load<'a>(simd: S, row: impl Fn(usize) -> &'a Row) -> Self {
        Self(load_rows(simd, row))
    }

    #[inline(always)]
    pub(crate) fn store(self, write: impl FnMut(usize, Row)) {
        store_rows(self.0, write);
    }

    #[inline(always)]
    pub(crate) fn new(front: WideVec3<S>, fourth: Wide<S>, back: WideVec3<S>, eighth: Wide<S>) -> Self {
        Self([front.x, front.y, front.z, fourth, back.x, back.y, back.z, eighth])
    }

    #[inline(always)]
    pub(crate) fn of_vectors(front: WideVec3<S>, back: WideVec3<S>) -> Self {
        let zero = Wide::zero(front.x.simd());
        Self::new(front, zero, back, zero)
    }

    #[inline(always)]
    pub(crate) fn of_halves([a, b, c, d]: [Wide<S>; 4], [e, f, g, h]: [Wide<S>; 4]) -> Self {
        Self([a, b, c, d, e, f, g, h])
    }

    #[inline(always)]
    pub(crate) fn halves(self) -> ([Wide<S>; 4], [Wide<S>; 4]) {
        let [a, b, c, d, e, f, g, h] = self.0;
        ([a, b, c, d], [e, f, g, h])
    }

    #[inline(always)]
    pub(crate) fn front(&self) -> WideVec3<S> {
        WideVec3::new(self.0[0], self.0[1], self.0[2])
    }

    #[inline(always)]
    pub(crate) fn fourth(&self) -> Wide<S> {
        self.0[3]
    }

    #[inline(always)]
    pub(crate) fn back(&self) -> WideVec3<S> {
        WideVec3::new(self.0[4], self.0[5], self.0[6])
    }

    #[inline(always)]
    pub(crate) fn eighth(&self) -> Wide<S> {
        self.0[7]
    }

    #[inline(always)]
    pub(crate) fn rotation(&self) -> WideQuat<S> {
        WideQuat { v: self.back(), w: self.eighth() }
    }
}

/// A lane of a block of `count` items, with the spare lanes that repeat it.
pub(crate) fn with_repeats(lane: usize, count: usize) -> std::ops::Range<usize> {
    lane..if lane + 1 == count { BLOCK } else { lane + 1 }
}

/// A part's lanes that hold one of a block's `count` items, as bits.
#[inline(always)]
pub(crate) fn used_lanes<S: Simd>(part: Part<S>, count: usize) -> u32 {
    (1 << (count - part.first()).min(Wide::<S>::LANES)) - 1
}
