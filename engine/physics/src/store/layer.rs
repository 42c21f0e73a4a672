//! Searches for the pieces of one kind of tree, which go on into the trees of compounds.

use glam::Vec3;
use sinew_core::{Aabb, SimdLevel};

use super::Pieces;
use crate::tree::Tree;

/// As [`Tree`], but its items are pieces where the tree's are leaves.
#[derive(Clone, Copy)]
pub(crate) struct Layer<'a> {
    leaves: &'a Tree,
    pieces: &'a Pieces,
    /// False if every leaf is a piece.
    has_compounds: bool,
}

impl<'a> Layer<'a> {
    #[inline]
    pub(super) fn new(leaves: &'a Tree, pieces: &'a Pieces, has_compounds: bool) -> Self {
        Self { leaves, pieces, has_compounds }
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.leaves.is_empty()
    }

    /// Appends the pieces that may meet `region` in the coming step.
    #[inline]
    pub(crate) fn overlapping(self, level: SimdLevel, region: &Aabb, found: &mut Vec<u32>) {
        let start = found.len();
        self.leaves.overlapping(level, region, found);
        let Self { pieces, has_compounds: true, .. } = self else { return };
        for place in (start..found.len()).rev() {
            let Some(compound) = pieces.compound(found[place]) else { continue };
            found.swap_remove(place);
            let region = compound.fold.map_or(*region, |fold| {
                let shared = Aabb::new(region.min.max(compound.bounds.min), region.max.min(compound.bounds.max));
                shared.transformed(&fold.back()).grown(fold.travel)
            });
            compound.tree.overlapping(level, &region, found);
        }
    }

    /// See [`Tree::cast`].
    #[inline]
    pub(crate) fn cast(
        self,
        level: SimdLevel,
        start: &Aabb,
        motion: Vec3,
        limit: f32,
        visit: &mut dyn FnMut(u32) -> f32,
    ) {
        let Self { pieces, has_compounds: true, .. } = self else {
            return self.leaves.cast_expecting(
                level,
                (start, motion, limit),
                |piece| self.pieces.prefetch(piece),
                visit,
            );
        };
        let mut least = limit;
        self.leaves.cast(level, start, motion, limit, &mut |leaf| {
            let limit = least;
            let mut visit = |piece: u32| {
                least = least.min(visit(piece));
                least
            };
            let Some(compound) = pieces.compound(leaf) else { return visit(leaf) };
            let (start, motion) = compound.fold.map_or((*start, motion), |fold| {
                let back = fold.back();
                (start.transformed(&back), back.rotation * motion)
            });
            compound.tree.cast(level, &start, motion, limit, &mut visit);
            least
        });
    }

    /// See [`Tree::nearest`].
    #[inline]
    pub(crate) fn nearest(self, level: SimdLevel, region: &Aabb, limit: f32, visit: &mut dyn FnMut(u32) -> f32) {
        let Self { pieces, has_compounds: true, .. } = self else {
            return self.leaves.nearest_expecting(level, (region, limit), |piece| self.pieces.prefetch(piece), visit);
        };
        let mut least = limit;
        self.leaves.nearest(level, region, limit, &mut |leaf| {
            let limit = least;
            let mut visit = |piece: u32| {
                least = least.min(visit(piece));
                least
            };
            let Some(compound) = pieces.compound(leaf) else { return visit(leaf) };
            let region = compound.fold.map_or(*region, |fold| region.transformed(&fold.back()));
            compound.tree.nearest(level, &region, limit, &mut visit);
            least
        });
    }
}
