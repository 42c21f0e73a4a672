//! Picks the four of many contact points that hold a body best: the deepest, then those that spread widest.

use sinew_core::lanes::{Mask, Simd, Wide, WideVec3};

use super::clip::area;
use crate::store::ABSENT_GAP;
use crate::wide::Fields;

/// The closest point is added when it lies this much deeper than any clipped point, in metres.
const WITNESS_PREFERENCE: f32 = 5e-4;
/// Points whose gaps differ by less than this are level, in metres.
pub(super) const LEVEL: f32 = 4e-4;
/// A point that is this much further from touching than the deepest counts half, in metres. Without that, wide points
/// in the air would crowd out one that bears the body, and set it rocking.
pub(super) const HALF_WEIGHT_GAP: f32 = 5e-4;

#[derive(Clone, Copy)]
pub(super) struct Candidate<S: Simd> {
    /// On the second piece, in the contact's frame.
    pub(super) point: WideVec3<S>,
    /// [`ABSENT_GAP`] where there is no such point.
    pub(super) gap: Wide<S>,
}

impl<S: Simd> Candidate<S> {
    #[inline(always)]
    fn select(mask: Mask<S>, if_true: &Self, if_false: &Self) -> Self {
        Self {
            point: WideVec3::select(mask, if_true.point, if_false.point),
            gap: mask.select(if_true.gap, if_false.gap),
        }
    }
}

/// The candidate with the highest weighted score among those that score above `floor`; absent if there is none.
#[inline(always)]
fn best<S: Simd, const N: usize>(
    (candidates, weights): (&[Candidate<S>; N], &[Wide<S>; N]),
    floor: Wide<S>,
    score: impl Fn(WideVec3<S>) -> Wide<S>,
) -> Candidate<S> {
    let simd = floor.simd();
    let mut best = Candidate { point: WideVec3::zero(simd), gap: Wide::splat(simd, ABSENT_GAP) };
    let mut top = Wide::zero(simd);
    for (candidate, &weight) in candidates.iter().zip(weights) {
        let score = score(candidate.point);
        let better = score.gt(floor) & (score * weight).gt(top);
        (best, top) = (Candidate::select(better, candidate, &best), better.select(score * weight, top));
    }
    best
}

/// The [`best`] candidate by the area that it adds to a triangle.
#[inline(always)]
fn furthest_outside<S: Simd, const N: usize>(
    pool: (&[Candidate<S>; N], &[Wide<S>; N]),
    floor: Wide<S>,
    [a, b, c]: [WideVec3<S>; 3],
) -> Candidate<S> {
    let outwards = -area(b - a, c - a).signum();
    let edges = [(b - a) * outwards, (c - b) * outwards, (a - c) * outwards];
    best(
        pool,
        floor,
        #[inline(always)]
        |point| area(edges[0], point - a).max(area(edges[1], point - b)).max(area(edges[2], point - c)),
    )
}

/// Gives a job's `plane` and `depths` rows. Points more than `margin` above the deepest are left out, and those
/// closer than `spacing` count as one.
#[inline(always)]
pub(super) fn reduce<S: Simd, const N: usize>(
    candidates: &[Candidate<S>; N],
    witness: &Candidate<S>,
    margin: Wide<S>,
    spacing: Wide<S>,
    scale: Wide<S>,
) -> (Fields<S>, Fields<S>) {
    let mut first = candidates[0];
    for candidate in &candidates[1..] {
        first = Candidate::select(candidate.gap.lt(first.gap), candidate, &first);
    }
    first = Candidate::select((witness.gap + scale * WITNESS_PREFERENCE).lt(first.gap), witness, &first);

    let cut_off = (first.gap.max(0.0) + margin).min(ABSENT_GAP);
    let (mut weights, half_weight) = ([margin; N], scale * HALF_WEIGHT_GAP);
    for (weight, candidate) in weights.iter_mut().zip(candidates) {
        let height = candidate.gap.max(0.0) - first.gap.max(0.0);
        *weight = candidate.gap.lt(cut_off).select(half_weight / (half_weight + height), 0.0);
    }
    let (pool, origin) = ((candidates, &weights), first.point);
    let second = best(
        pool,
        spacing * spacing,
        #[inline(always)]
        |point| {
            let offset = point - origin;
            offset.x * offset.x + offset.y * offset.y
        },
    );
    let has_second = second.gap.lt(ABSENT_GAP);

    let base = second.point - origin;
    let least_area = has_second.select(spacing * (base.x * base.x + base.y * base.y).sqrt(), f32::INFINITY);
    let third = best(
        pool,
        least_area,
        #[inline(always)]
        |point| area(base, point - origin).abs(),
    );
    let has_third = third.gap.lt(ABSENT_GAP);

    let fourth =
        furthest_outside(pool, has_third.select(least_area, f32::INFINITY), [origin, second.point, third.point]);

    // On a flat contact the deepest point may lie mid-edge. It gives way to a corner that is as good as level with it.
    let has_fourth = fourth.gap.lt(ABSENT_GAP);
    if has_fourth.any() {
        for (weight, candidate) in weights.iter_mut().zip(candidates) {
            *weight = candidate.gap.lt(first.gap + scale * LEVEL).select(1.0, 0.0);
        }
        let others = [second.point, third.point, fourth.point];
        let corner = furthest_outside((candidates, &weights), least_area, others);
        first = Candidate::select(has_fourth & corner.gap.lt(ABSENT_GAP), &corner, &first);
    }

    // A lone point is best placed by the search, which knows the curved surfaces.
    let first = Candidate::select(!has_second & witness.gap.lt(ABSENT_GAP), witness, &first);
    let points = [first, second, third, fourth];
    let zero = Wide::zero(margin.simd());
    let mut count = zero;
    for point in &points {
        count += point.gap.lt(ABSENT_GAP).select(1.0, 0.0);
    }
    let u = [first.point.x, second.point.x, third.point.x, fourth.point.x];
    let v = [first.point.y, second.point.y, third.point.y, fourth.point.y];
    let gaps = [first.gap, second.gap, third.gap, fourth.gap];
    (Fields::of_halves(u, v), Fields::of_halves(gaps, [count, first.point.z, zero, zero]))
}
