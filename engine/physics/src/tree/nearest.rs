//! The search for what lies nearest a box.

use sinew_core::lanes::{Column, Part, Simd, WideVec3};
use sinew_core::{Aabb, SimdLevel, dispatch};

use super::waiting::{MISSED, SLACK, Waiting};
use super::{ITEM, NONE, Node, Tree};

impl Node {
    /// A bit for each lane within `limit` of `region`, with the distances, or [`MISSED`], in `distances`.
    #[inline(always)]
    fn within<S: Simd>(&self, simd: S, region: &Aabb, limit: f32, distances: &mut Column) -> u32 {
        let (min, max) = (WideVec3::splat(simd, region.min), WideVec3::splat(simd, region.max));
        let mut bits = 0;
        for part in Part::all(simd) {
            let gaps = (part.load_vec3(&self.min) - max).max(min - part.load_vec3(&self.max));
            let distance = gaps.max(WideVec3::zero(simd)).length();
            let is_near = distance.le(limit * SLACK);
            part.store(distances, is_near.select(distance, MISSED));
            bits |= is_near.bits() << part.first();
        }
        bits
    }
}

impl Tree {
    /// Calls `visit(item)` for the items whose boxes lie within `limit` of `region`, nearer ones first as far as is
    /// cheap. It returns the new limit. Boxes that overlap `region` are always visited.
    pub(crate) fn nearest(&self, level: SimdLevel, region: &Aabb, limit: f32, visit: &mut dyn FnMut(u32) -> f32) {
        self.nearest_expecting(level, (region, limit), |_| {}, visit);
    }

    /// The same with `expect`, as for [a cast](Self::cast_expecting).
    #[inline]
    pub(crate) fn nearest_expecting(
        &self,
        level: SimdLevel,
        (region, limit): (&Aabb, f32),
        expect: impl Fn(u32),
        visit: &mut dyn FnMut(u32) -> f32,
    ) {
        if self.is_empty() {
            return;
        }
        if limit > 0.0 {
            return dispatch!(level, simd => self.approach(simd, region, limit, visit));
        }
        dispatch!(level, simd => self.meet(simd, region, expect, |item| {
            visit(item);
            true
        }));
    }

    #[inline(always)]
    fn approach<S: Simd>(&self, simd: S, region: &Aabb, mut limit: f32, visit: &mut dyn FnMut(u32) -> f32) {
        let (mut waiting, mut distances, mut next) = (Waiting::default(), Column::default(), Some(self.root));
        while let Some(child) = next {
            if child & ITEM == 0 {
                let node = &self.nodes[child as usize];
                let lanes = node.within(simd, region, limit, &mut distances);
                next = waiting.enter(simd, (&node.children, lanes, &distances), limit, |_| {});
                continue;
            }
            if child != NONE {
                limit = limit.min(visit(child & !ITEM)).max(0.0);
            }
            next = waiting.next(simd, limit, |_| {});
        }
    }
}
