//! Searches of a tree. What they find depends only on the items' boxes; its order depends on the tree's history too.

use std::hint::select_unpredictable;

use arrayvec::ArrayVec;
use glam::{Vec3, Vec3A};
use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide, WideVec3};
use sinew_core::{Aabb, SimdLevel, dispatch};

use super::waiting::{MISSED, MOST_LEVELS, SLACK, Waiting};
use super::{ITEM, Node, Tree};
use crate::lists::{NONE, set_bits};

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

    /// A bit for each child that the moving box enters by `limit`. `entries` gets the times of entry, or [`MISSED`].
    #[inline(always)]
    fn entered<S: Simd>(&self, simd: S, way: &Way, limit: f32, entries: &mut Column) -> u32 {
        let mut bits = 0;
        for part in Part::all(simd) {
            let (mut enter, mut leave) = (Wide::zero(simd), Wide::splat(simd, limit));
            for axis in 0..3 {
                let (min, max, is_back) = (&self.min[axis], &self.max[axis], way.inverse_motion[axis] < 0.0);
                let (near, far) = select_unpredictable(is_back, (max, min), (min, max));
                let near = (part.load(near) - way.front[axis]) * way.inverse_motion[axis];
                let far = (part.load(far) - way.rear[axis]) * way.inverse_motion[axis];
                // Motion along a face gives NaN, which `max` and `min` pass over in this order.
                (enter, leave) = (near.max(enter), far.min(leave));
            }
            let is_entered = enter.le(leave * SLACK);
            part.store(entries, is_entered.select(enter, MISSED));
            bits |= is_entered.bits() << part.first();
        }
        bits
    }
}

/// A moving box, by the corners that lead and that trail.
struct Way {
    front: Vec3A,
    rear: Vec3A,
    inverse_motion: Vec3A,
}

impl Way {
    #[inline(always)]
    fn new(start: &Aabb, motion: Vec3) -> Self {
        let (min, max, inverse_motion) = (start.min.into(), start.max.into(), Vec3A::from(motion).recip());
        let is_back = inverse_motion.cmplt(Vec3A::ZERO);
        Self { front: Vec3A::select(is_back, min, max), rear: Vec3A::select(is_back, max, min), inverse_motion }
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
        self.cast_expecting(level, (start, motion, limit), |_| {}, visit);
    }

    /// The same, but `expect` is told of items that may be visited soon, so that it can prefetch their data.
    #[inline]
    pub(crate) fn cast_expecting(
        &self,
        level: SimdLevel,
        cast: (&Aabb, Vec3, f32),
        expect: impl Fn(u32),
        visit: &mut dyn FnMut(u32) -> f32,
    ) {
        if !self.is_empty() {
            dispatch!(level, simd => self.walk(simd, cast, expect, visit));
        }
    }

    /// [`cast_expecting`](Self::cast_expecting) inside a kernel. The tree must not be empty.
    #[inline(always)]
    pub(crate) fn walk<S: Simd>(
        &self,
        simd: S,
        (start, motion, limit): (&Aabb, Vec3, f32),
        expect: impl Fn(u32),
        mut visit: impl FnMut(u32) -> f32,
    ) {
        let (way, mut limit) = (Way::new(start, motion), limit.min(f32::MAX / SLACK / 2.0));
        let (mut waiting, mut entries, mut next) = (Waiting::default(), Column::default(), Some(self.root));
        let expect = |child: u32| self.expect(child, &expect);
        while let Some(child) = next {
            if child & ITEM == 0 {
                let node = &self.nodes[child as usize];
                let lanes = node.entered(simd, &way, limit, &mut entries);
                next = waiting.enter(simd, (&node.children, lanes, &entries), limit, expect);
                continue;
            }
            // A box that is not finite enters the free lanes too.
            if child != NONE {
                limit = limit.min(visit(child & !ITEM));
            }
            next = waiting.next(simd, limit, expect);
        }
    }

    #[inline(always)]
    fn expect(&self, child: u32, expect_item: impl Fn(u32)) {
        if child & ITEM != 0 && child != NONE {
            expect_item(child & !ITEM);
        }
    }

    /// Visits the items whose boxes meet `region` for as long as `visit` says to go on. The tree must not be empty.
    #[inline(always)]
    pub(crate) fn meet<S: Simd>(
        &self,
        simd: S,
        region: &Aabb,
        expect: impl Fn(u32),
        mut visit: impl FnMut(u32) -> bool,
    ) {
        // Free lanes would overlap an infinite region.
        let (min, max) =
            (WideVec3::splat(simd, region.min.max(Vec3::MIN)), WideVec3::splat(simd, region.max.min(Vec3::MAX)));
        let mut waiting = ArrayVec::<u32, { MOST_LEVELS * BLOCK }>::new();
        waiting.push(self.root);
        while let Some(child) = waiting.pop() {
            if child & ITEM == 0 {
                let node = &self.nodes[child as usize];
                for lane in set_bits(node.overlapping(simd, min, max)) {
                    self.expect(node.children[lane % BLOCK], &expect);
                    waiting.push(node.children[lane % BLOCK]);
                }
            } else if !visit(child & !ITEM) {
                return;
            }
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
