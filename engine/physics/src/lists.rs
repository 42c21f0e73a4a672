//! Small aids for lists and sets of bits, which every layer uses.

/// The end of a list, or a missing index.
pub(crate) const NONE: u32 = u32::MAX;

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The first item with the highest score.
#[inline]
pub(crate) fn best_by<T: Copy, N: PartialOrd>(items: impl IntoIterator<Item = T>, score: impl Fn(T) -> N) -> T {
    let scored = items.into_iter().map(|item| (item, score(item)));
    let better = |best: (T, N), next: (T, N)| std::hint::select_unpredictable(next.1 > best.1, next, best);
    scored.reduce(better).expect("there is an item").0
}
