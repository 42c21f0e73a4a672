//! The search for what lies nearest a box.

use sinew_core::lanes::{BLOCK, Column, Part, Simd, WideVec3};
use sinew_core::{Aabb, SimdLevel, dispatch};

use super::{ITEM, NONE, Node, Tree};
use crate::store::set_bits;

/// Widens a limit by more than the rounding of a distance between boxes, so that ties are never missed.
const DISTANCE_SLACK: f32 = 1.0 + 8.0 * f32::EPSILON;

impl Node {
    /// A bit for each lane within `limit` of `region`, with the distances in `distances`.
    #[inline(always)]
    fn within<S: Simd>(&self, simd: S, region: &Aabb, limit: f32, distances: &mut Column) -> u32 {
        let (min, max) = (WideVec3::splat(simd, region.min), WideVec3::splat(simd, region.max));
        let mut bits = 0;
        for part in Part::all(simd) {
            let gaps = (part.load_vec3(&self.min) - max).max(min - part.load_vec3(&self.max));
            let distance = gaps.max(WideVec3::zero(simd)).length();
            part.store(distances, distance);
            bits |= distance.le(limit * DISTANCE_SLACK).bits() << part.first();
        }
        bits
    }
}

impl Tree {
    /// Calls `visit(item)` for the items whose boxes lie within `limit` of `region`, nearer ones first as far as is
    /// cheap. It returns the new limit. Boxes that overlap `region` are always visited.
    pub(crate) fn nearest(&self, level: SimdLevel, region: &Aabb, limit: f32, visit: &mut dyn FnMut(u32) -> f32) {
        if !self.is_empty() {
            self.nearest_below(level, self.root, region, &mut limit.max(0.0), visit);
        }
    }

    fn nearest_below(
        &self,
        level: SimdLevel,
        node: u32,
        region: &Aabb,
        limit: &mut f32,
        visit: &mut dyn FnMut(u32) -> f32,
    ) {
        let (node, mut distances) = (&self.nodes[node as usize], Column::default());
        let mut lanes = dispatch!(level, simd => node.within(simd, region, *limit, &mut distances));
        let distance = |lane: usize| distances.0[lane % BLOCK];
        while let Some(lane) = set_bits(lanes).min_by(|&a, &b| distance(a).total_cmp(&distance(b))) {
            if distance(lane) > *limit * DISTANCE_SLACK {
                break;
            }
            lanes &= !(1 << lane);
            match node.children[lane] {
                NONE => {}
                child if child & ITEM != 0 => *limit = limit.min(visit(child & !ITEM)).max(0.0),
                child => self.nearest_below(level, child, region, limit, visit),
            }
        }
    }
}
