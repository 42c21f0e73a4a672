//! Tests a solid against a mesh's triangles sixteen at a time, along separating axes, so that few need an exact test.

use glam::{DVec3, Vec3};
use sinew_core::lanes::{Column, Part, Simd, Wide, WideVec3, prefetch};
use sinew_core::{SimdLevel, dispatch};

use super::Mesh;
use super::blocks::{Block, PROJECTION_ROUNDING};
use crate::geometry::{Frame, Placed, SEARCH_MARGIN, Triangle, rounded_out};
use crate::tree::{MISSED, Ranking};

/// Stands for a speed of zero, so that no time is NaN.
const LEAST_SPEED: f32 = 1e-20;

/// Is told of a triangle and a bound that its answer cannot be below. It gives the greatest answer still wanted,
/// or minus infinity for no more.
pub(crate) type Candidates<'a> = dyn FnMut(u32, &Triangle, f32) -> f32 + 'a;

/// A solid's envelope in the mesh's frame.
struct Sieve {
    centre: Vec3,
    axes: [Vec3; 3],
    half: [f32; 3],
    is_round: bool,
    /// With room for rounding.
    radius: f32,
    /// The unit vector along which it moves, if it does.
    direction: Option<Vec3>,
}

/// For each triangle: how far the solid goes before it may touch and until it is past, or the least gap and infinity.
type Window<S> = [Wide<S>; 2];

impl Sieve {
    /// Narrows a window by what one axis shows. Any unit vector will do, however it was rounded.
    #[inline(always)]
    fn narrow<S: Simd>(&self, [from, to]: Window<S>, corners: &[WideVec3<S>; 3], axis: WideVec3<S>) -> Window<S> {
        let simd = from.simd();
        let (a, b, c) = (corners[0].dot(axis), corners[1].dot(axis), corners[2].dot(axis));
        let mut reach = Wide::splat(simd, self.radius);
        for (&own, half) in self.axes.iter().zip(self.half) {
            if half > 0.0 {
                reach += axis.dot(WideVec3::splat(simd, own)).abs() * half;
            }
        }
        let (near, far) = (a.min(b).min(c) - reach, a.max(b).max(c) + reach);
        let Some(direction) = self.direction else { return [from.max(near).max(-far), to] };
        let speed = axis.dot(WideVec3::splat(simd, direction));
        let slowness = speed.abs().max(LEAST_SPEED).copysign(speed).recip();
        let (first, last) = (near * slowness, far * slowness);
        [from.max(first.min(last)), to.min(first.max(last))]
    }

    /// Whether any triangle's bound is at most `limit`. The bounds go into `bounds`, with [`MISSED`] for the others.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, block: &Block, limit: f32, bounds: &mut Column) -> bool {
        let (centre, up, mut has_any) = (WideVec3::splat(simd, self.centre), WideVec3::splat(simd, Vec3::Y), false);
        for part in Part::all(simd) {
            let [a, b, c] = &block.corners;
            let corners = [part.load_vec3(a) - centre, part.load_vec3(b) - centre, part.load_vec3(c) - centre];
            let edges = [corners[1] - corners[0], corners[2] - corners[1], corners[0] - corners[2]];
            let (normal, is_used) = (edges[0].cross(edges[1]).normalize_or(up), corners[0].x.le(f32::INFINITY));
            let least = if self.direction.is_some() { 0.0 } else { f32::NEG_INFINITY };
            let mut window =
                self.narrow([Wide::splat(simd, least), Wide::splat(simd, f32::INFINITY)], &corners, normal);
            for axis in self.axes {
                window = self.narrow(window, &corners, WideVec3::splat(simd, axis));
            }
            for edge in edges {
                if !(is_used & window[0].le(window[1].min(limit))).any() {
                    break;
                }
                if let Some(direction) = self.direction {
                    let axis = edge.cross(WideVec3::splat(simd, direction));
                    window = self.narrow(window, &corners, axis.normalize_or(up));
                }
                if self.is_round {
                    window = self.narrow(window, &corners, edge.cross(normal).normalize_or(up));
                }
                for (&own, half) in self.axes.iter().zip(self.half) {
                    if half > 0.0 {
                        window = self.narrow(window, &corners, edge.cross(WideVec3::splat(simd, own)).normalize_or(up));
                    }
                }
            }
            let is_candidate = is_used & window[0].le(window[1].min(limit));
            part.store(bounds, is_candidate.select(window[0], MISSED));
            has_any |= is_candidate.any();
        }
        has_any
    }

    /// Visits a block's candidates, least bound first. Gives the new limit.
    #[inline(always)]
    fn offer<S: Simd>(&self, simd: S, (mesh, block): (&Mesh, u32), mut limit: f32, visit: &mut Candidates<'_>) -> f32 {
        let (block, mut bounds, mut ranks) = (&mesh.blocks.list[block as usize], Column::default(), Column::default());
        prefetch(&block.triangles);
        if !self.candidates(simd, block, limit, &mut bounds) {
            return limit;
        }
        // Ranks may not be negative, as the gaps of overlaps are.
        let lift = if self.direction.is_some() { 0.0 } else { Vec3::from(self.half).element_sum() + self.radius };
        for part in Part::all(simd) {
            let bound = part.load(&bounds);
            part.store(&mut ranks, bound.le(f32::INFINITY).select((bound + lift).max(0.0), MISSED));
        }
        let mut ranking = Ranking::new(simd, &ranks);
        while let Some(lane) = ranking.take_within(simd, (limit + lift).max(0.0)).filter(|_| limit > f32::NEG_INFINITY)
        {
            if bounds.0[lane] <= limit {
                mesh.prefetch_names(block.triangles[lane]);
                limit = limit.min(visit(block.triangles[lane], &block.triangle(lane), bounds.0[lane]));
            }
        }
        limit
    }
}

impl Mesh {
    /// With a `direction` in the mesh's frame, visits the triangles that a solid may touch within `limit` metres.
    /// Without one, those that may lie within `limit` metres of it, which must be finite.
    pub(crate) fn sift(
        &self,
        level: SimdLevel,
        (solid, frame): (&Placed<'_>, &Frame),
        direction: Option<DVec3>,
        mut limit: f32,
        visit: &mut Candidates<'_>,
    ) {
        let envelope = solid.envelope();
        let (centre, axes) = (frame.to_local(envelope.centre), frame.axes.transpose() * envelope.axes);
        let reach = axes.abs() * envelope.half + envelope.radius;
        let bounds = rounded_out(centre - reach, centre + reach);
        let largest = [bounds, self.bounds].map(|bounds| bounds.max.max(-bounds.min).max_element());
        let sieve = Sieve {
            centre: centre.as_vec3(),
            axes: [axes.x_axis.as_vec3(), axes.y_axis.as_vec3(), axes.z_axis.as_vec3()],
            half: envelope.half.as_vec3().into(),
            is_round: envelope.radius > 0.0,
            radius: envelope.radius as f32 + PROJECTION_ROUNDING * (largest[0] + largest[1]) + SEARCH_MARGIN,
            direction: direction.map(|direction| direction.as_vec3()),
        };
        let (tree, expect) = (&self.blocks.tree, |block: u32| self.blocks.prefetch(block));
        match sieve.direction {
            Some(direction) => {
                dispatch!(level, simd => tree.walk(simd, (&bounds, direction, limit), expect, #[inline(always)] |block| {
                    limit = sieve.offer(simd, (self, block), limit, visit);
                    limit
                }))
            }
            None => {
                dispatch!(level, simd => tree.meet(simd, &bounds.grown(limit.max(0.0)), expect, #[inline(always)] |block| {
                    limit = sieve.offer(simd, (self, block), limit, visit);
                    limit > f32::NEG_INFINITY
                }))
            }
        }
    }
}
