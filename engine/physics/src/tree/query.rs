//! Searches of a tree. What they find depends only on the items' boxes; its order depends on the tree's history too.

use glam::Vec3;
use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide, WideVec3};
use sinew_core::{Aabb, SimdLevel, dispatch};

use super::waiting::Waiting;
use super::{ITEM, Node, Tree};
use crate::store::{NONE, set_bits};

/// Widens a ray's interval in a box by more than the rounding of the slab test, so that edges are never missed.
pub(super) const RAY_SLACK: f32 = 1.0 + 8.0 * f32::EPSILON;

impl Node {
    /// A bit for each child that meets the box.
    #[inline(always)]
    fn overlapping<S: Simd>(&self, simd: S, min: WideVec3<S>, max: WideVec3<S>) -> u32 {
        let mut bits = 0;
        for part in Part::all(simd) {
            let (low, high) = (part.load_vec3(&self.min), part.load_vec3(&self.max));
            let starts_before = low.x.le(max.x) & low.y.le(max.y) & low.z.le(max.z);
            let ends_after = high.x.ge(min.x) & high.y.ge(min.y) & high.z.ge(min.z);
            bits |= (starts_before & ends_after).bits() << part.first();
        }
        bits
    }

    /// A bit for each child that the moving box enters by `limit`, with the times of entry in `entries`.
    #[inline(always)]
    pub(super) fn entered<S: Simd>(
        &self,
        simd: S,
        start: &Aabb,
        inverse_motion: Vec3,
        limit: f32,
        entries: &mut Column,
    ) -> u32 {
        let mut bits = 0;
        for part in Part::all(simd) {
            let (mut enter, mut leave) = (Wide::zero(simd), Wide::splat(simd, limit));
            for axis in 0..3 {
                let at_min = (part.load(&self.min[axis]) - start.max[axis]) * inverse_motion[axis];
                let at_max = (part.load(&self.max[axis]) - start.min[axis]) * inverse_motion[axis];
                let (near, far) = if inverse_motion[axis] < 0.0 { (at_max, at_min) } else { (at_min, at_max) };
                // Motion along a face gives NaN, which `max` and `min` pass over in this order.
                (enter, leave) = (near.max(enter), far.min(leave));
            }
            part.store(entries, enter);
            bits |= enter.le(leave * RAY_SLACK).bits() << part.first();
        }
        bits
    }
}

impl Tree {
    /// Appends the items whose boxes meet `region`.
    pub(crate) fn overlapping(&self, level: SimdLevel, region: &Aabb, found: &mut Vec<u32>) {
        if self.is_empty() {
            return;
        }
        // Free lanes would overlap an infinite region.
        let region = Aabb { min: region.min.max(Vec3::MIN), max: region.max.min(Vec3::MAX) };
        dispatch!(level, simd => self.collect(simd, &region, found));
    }

    /// The nodes that are still to be searched wait at the end of `found`, behind the items.
    #[inline(always)]
    fn collect<S: Simd>(&self, simd: S, region: &Aabb, found: &mut Vec<u32>) {
        let (min, max) = (WideVec3::splat(simd, region.min), WideVec3::splat(simd, region.max));
        let mut items_end = found.len();
        found.push(self.root);
        let mut next = items_end;
        while let Some(&child) = found.get(next) {
            next += 1;
            if child & ITEM != 0 {
                found[items_end] = child & !ITEM;
                items_end += 1;
                continue;
            }
            let node = &self.nodes[child as usize];
            for lane in set_bits(node.overlapping(simd, min, max)) {
                found.push(node.children[lane % BLOCK]);
            }
        }
        found.truncate(items_end);
    }

    /// Moves the box `start` by `motion` times a parameter from 0 to `limit`; a box of one point is a ray.
    ///
    /// Calls `visit(item)` for the items met, nearer ones first as far as is cheap. It returns the new limit, and a
    /// negative one ends the search. Items that are entered exactly at the limit are still visited.
    pub(crate) fn cast(
        &self,
        level: SimdLevel,
        start: &Aabb,
        motion: Vec3,
        limit: f32,
        visit: &mut dyn FnMut(u32) -> f32,
    ) {
        if !self.is_empty() {
            dispatch!(level, simd => self.walk(simd, start, motion.recip(), limit.min(f32::MAX / RAY_SLACK / 2.0), visit));
        }
    }

    #[inline(always)]
    fn walk<S: Simd>(
        &self,
        simd: S,
        start: &Aabb,
        inverse_motion: Vec3,
        mut limit: f32,
        visit: &mut dyn FnMut(u32) -> f32,
    ) {
        let (mut waiting, mut entries) = (Waiting::default(), Column::default());
        waiting.start_at(self.root);
        while let Some(child) = waiting.next_within(limit) {
            if child & ITEM != 0 {
                // A box that is not finite enters the free lanes too.
                if child != NONE {
                    limit = limit.min(visit(child & !ITEM));
                }
                continue;
            }
            let node = &self.nodes[child as usize];
            waiting.add(node, node.entered(simd, start, inverse_motion, limit, &mut entries), &entries);
        }
    }
}

#[cfg(test)]
mod tests {
    use sinew_core::Random;

    use super::*;

    #[test]
    fn a_cast_of_an_infinite_box_meets_only_real_items() {
        let (mut tree, mut met) = (Tree::default(), Vec::new());
        tree.insert(3, &Aabb::around(Vec3::ZERO, Vec3::ONE));
        tree.cast(SimdLevel::default(), &Aabb::around(Vec3::ZERO, Vec3::INFINITY), Vec3::X, 1.0, &mut |item| {
            met.push(item);
            1.0
        });
        assert_eq!(met, [3]);
    }

    #[test]
    fn edits_and_rebuilds_keep_agreeing_with_brute_force() {
        let mut random = Random::new(5);
        let any_box = |random: &mut Random| {
            Aabb::around(
                random.point(Vec3::splat(-20.0), Vec3::splat(20.0)),
                random.point(Vec3::ZERO, Vec3::splat(3.0)),
            )
        };
        let (mut tree, mut boxes) = (Tree::default(), vec![None::<Aabb>; 700]);
        for round in 0..6000 {
            let (item, bounds) = (random.below(boxes.len()), any_box(&mut random));
            let emptying = (3000..5000).contains(&round);
            let next = (!emptying && (boxes[item].is_none() || random.below(3) > 0)).then_some(bounds);
            match (std::mem::replace(&mut boxes[item], next), next) {
                (None, Some(_)) => tree.insert(item as u32, &bounds),
                (Some(_), Some(_)) => tree.update(item as u32, &bounds),
                (Some(_), None) => tree.remove(item as u32),
                (None, None) => {}
            }
            if round % 500 == 499 {
                tree.maintain(1);
            }
            let region = any_box(&mut random);
            let meeting = |region: Aabb| -> Vec<u32> {
                (0..)
                    .zip(&boxes)
                    .filter(|(_, b)| b.is_some_and(|b| b.overlaps(&region)))
                    .map(|(item, _)| item)
                    .collect()
            };
            let motion = Vec3::X * 9.0;
            for level in SimdLevel::available() {
                let (mut found, mut met) = (Vec::new(), Vec::new());
                tree.overlapping(level, &region, &mut found);
                tree.cast(level, &region, motion, 1.0, &mut |item| {
                    met.push(item);
                    1.0
                });
                found.sort_unstable();
                met.sort_unstable();
                assert_eq!(found, meeting(region));
                assert_eq!(met, meeting(Aabb::new(region.min, region.max + motion)));
            }
        }
    }
}
