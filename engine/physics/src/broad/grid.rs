//! A hash grid of the awake pieces, made anew in each step.
//!
//! A box is filed once, in the cell of its lowest corner, and a search reaches back by the largest filed size. Cells
//! that follow one another along X have buckets that do too, so a search reads a few runs.

use std::ops::Range;

use glam::{IVec3, Vec3};
use sinew_core::lanes::{BLOCK, Simd, Wide};
use sinew_core::{Aabb, SimdLevel, dispatch};

use crate::lists::set_bits;
use crate::store::{State, TreeKind};
use crate::tree::Tree;

/// Boxes more than this many times the mean size go into a tree, so that a few do not coarsen the cells.
const OVERSIZE: f32 = 2.0;
/// Odd numbers with well-mixed bits, which scatter the rows of cells.
const ROW_HASH: [u32; 2] = [0x9e37_79b1, 0x85eb_ca77];
/// Cells further out than this are merged, so that their differences do not overflow.
const FURTHEST_CELL: f32 = (1 << 24) as f32;
/// A search reaches back a little further than the largest size, for rounding.
const ROUNDING: f32 = 1.0 + 4.0 * f32::EPSILON;

#[derive(Debug, Clone, Copy)]
struct Entry {
    bounds: Aabb,
    piece: u32,
    bucket: u32,
}

#[derive(Default)]
pub(super) struct Grid {
    /// The largest size of a filed box along each axis, which is a cell's size too.
    cell: Vec3,
    cells_per_metre: Vec3,
    /// Where each bucket starts among the entries, and then where the last ends. The buckets are a power of two.
    starts: Vec<u32>,
    /// The entries in the order of their buckets, as columns with a block to spare: lowest corners, highest, pieces.
    min: [Vec<f32>; 3],
    max: [Vec<f32>; 3],
    pieces: Vec<u32>,
    unsorted: Vec<Entry>,
    oversized: Tree,
}

fn size(bounds: &Aabb) -> Vec3 {
    bounds.max - bounds.min
}

impl Grid {
    pub(super) fn fill_with_awake(&mut self, state: &State) {
        let pieces = state
            .bodies
            .awake
            .iter()
            .flat_map(|&body| state.pieces.leaves(state.bodies.links[body as usize].first_piece));
        let solid = pieces.filter(|&piece| state.pieces.get(piece).tree == TreeKind::Awake);
        self.fill(solid.map(|piece| (piece, *state.pieces.leaf_bounds(piece))));
    }

    fn fill(&mut self, boxes: impl Iterator<Item = (u32, Aabb)>) {
        let mut unsorted = std::mem::take(&mut self.unsorted);
        unsorted.clear();
        unsorted.extend(boxes.map(|(piece, bounds)| Entry { bounds, piece, bucket: 0 }));
        let mean = unsorted.iter().map(|entry| size(&entry.bounds).max_element()).sum::<f32>() / unsorted.len() as f32;
        self.oversized.clear();
        self.cell = Vec3::splat(f32::MIN_POSITIVE.sqrt());
        unsorted.retain(|entry| {
            let fits = size(&entry.bounds).max_element() <= OVERSIZE * mean;
            if fits {
                self.cell = self.cell.max(size(&entry.bounds));
            } else {
                self.oversized.insert(entry.piece, &entry.bounds);
            }
            fits
        });
        self.cells_per_metre = self.cell.recip();

        self.starts.clear();
        self.starts.resize(unsorted.len().next_power_of_two() * 2 + 1, 0);
        for entry in &mut unsorted {
            entry.bucket = self.bucket(self.cell_at(entry.bounds.min)) as u32;
            self.starts[entry.bucket as usize] += 1;
        }
        let mut end = 0;
        for count in &mut self.starts {
            end += *count;
            *count = end;
        }
        self.pieces.resize(unsorted.len(), 0);
        for column in self.min.iter_mut().chain(&mut self.max) {
            column.resize(unsorted.len() + BLOCK, 0.0);
        }
        for entry in &unsorted {
            let place = &mut self.starts[entry.bucket as usize];
            *place -= 1;
            self.pieces[*place as usize] = entry.piece;
            for axis in 0..3 {
                self.min[axis][*place as usize] = entry.bounds.min[axis];
                self.max[axis][*place as usize] = entry.bounds.max[axis];
            }
        }
        self.unsorted = unsorted;
    }

    #[inline]
    fn cell_at(&self, point: Vec3) -> IVec3 {
        // Cutting towards zero keeps the order of coordinates, which is all that a search needs.
        (point * self.cells_per_metre).clamp(Vec3::splat(-FURTHEST_CELL), Vec3::splat(FURTHEST_CELL)).as_ivec3()
    }

    #[inline]
    fn bucket_count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    fn bucket(&self, cell: IVec3) -> usize {
        let cell = cell.as_uvec3();
        let row = cell.y.wrapping_mul(ROW_HASH[0]).wrapping_add(cell.z.wrapping_mul(ROW_HASH[1]));
        (row.swap_bytes() ^ row).wrapping_add(cell.x) as usize & (self.bucket_count() - 1)
    }

    /// Appends the pieces whose boxes meet `region`, some of them more than once.
    #[inline]
    pub(super) fn overlapping(&self, level: SimdLevel, region: &Aabb, found: &mut Vec<u32>) {
        self.oversized.overlapping(level, region, found);
        dispatch!(level, simd => self.search(simd, region, found));
    }

    #[inline(always)]
    fn search_buckets<S: Simd>(&self, simd: S, buckets: Range<usize>, region: &Aabb, found: &mut Vec<u32>) {
        let (mut first, end) = (self.starts[buckets.start] as usize, self.starts[buckets.end] as usize);
        loop {
            let mut bits = (1 << (end - first).min(Wide::<S>::LANES)) - 1;
            for axis in 0..3 {
                let (min, max) =
                    (Wide::load(simd, &self.min[axis][first..]), Wide::load(simd, &self.max[axis][first..]));
                bits &= (min.le(region.max[axis]) & max.ge(region.min[axis])).bits();
            }
            for lane in set_bits(bits) {
                found.push(self.pieces[first + lane]);
            }
            first += Wide::<S>::LANES;
            if first >= end {
                return;
            }
        }
    }

    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, region: &Aabb, found: &mut Vec<u32>) {
        let reach_back = self.cell * ROUNDING + region.min.abs() * (ROUNDING - 1.0);
        let (first, last, buckets) =
            (self.cell_at(region.min - reach_back), self.cell_at(region.max), self.bucket_count());
        let cells = (last - first + 1).max(IVec3::ONE);
        if cells.as_vec3().element_product() >= buckets as f32 {
            return self.search_buckets(simd, 0..buckets, region, found);
        }
        for z in first.z..=last.z {
            for y in first.y..=last.y {
                let start = self.bucket(IVec3::new(first.x, y, z));
                let end = start + cells.x as usize;
                self.search_buckets(simd, start..end.min(buckets), region, found);
                if end > buckets {
                    self.search_buckets(simd, 0..end - buckets, region, found);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use sinew_core::Random;

    use super::*;

    #[test]
    fn grid_and_tree_agree_with_brute_force() {
        let (mut random, mut grid, mut total) = (Random::new(11), Grid::default(), 0);
        for round in 0..60 {
            let (centre, spread) = (random.direction() * [0.0, 30.0, 5e3, 1e9][round % 4], random.between(1.0, 12.0));
            let any_box = |random: &mut Random| {
                let largest = if random.below(20) == 0 { 30.0 } else { 1.0 };
                Aabb::around(
                    centre + random.point(-Vec3::ONE, Vec3::ONE) * spread,
                    random.point(Vec3::ZERO, Vec3::splat(largest)),
                )
            };
            let boxes: Vec<Aabb> = (0..round * round / 4).map(|_| any_box(&mut random)).collect();
            let items = || (0..).zip(boxes.iter().copied());
            grid.fill(items());
            let tree = Tree::of(items());
            let corners = boxes.iter().take(20).map(|bounds| Aabb::new(bounds.max, bounds.max));
            for region in (0..40).map(|_| any_box(&mut random)).chain(corners) {
                let expected: Vec<u32> =
                    items().filter(|(_, bounds)| bounds.overlaps(&region)).map(|(item, _)| item).collect();
                let (mut in_grid, mut in_tree) = (Vec::new(), Vec::new());
                grid.overlapping(SimdLevel::widest(), &region, &mut in_grid);
                tree.overlapping(SimdLevel::widest(), &region, &mut in_tree);
                in_grid.sort_unstable();
                in_grid.dedup();
                in_tree.sort_unstable();
                assert_eq!((&in_grid, &in_tree), (&expected, &expected));
                total += expected.len();
            }
        }
        assert!(total > 10_000);
    }
}
