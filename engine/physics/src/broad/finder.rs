//! One worker's search for the new pairs of the leaves that have moved.

use sinew_core::SimdLevel;

use super::Grid;
use crate::lists::NONE;
use crate::store::{Compound, State, TreeKind};

#[derive(Default)]
pub(super) struct Finder {
    neighbours: Vec<u32>,
    /// Pieces of one compound, and then of another.
    near: [Vec<u32>; 2],
    /// The two pieces of each new pair, the lower in the high half.
    pub(super) found: Vec<u64>,
    /// The leaves of folded compounds that meet another leaf.
    pub(super) crowded: Vec<u32>,
    /// The leaves of the compounds that searched, and whether each is alone.
    pub(super) compounds: Vec<(u32, bool)>,
}

impl Finder {
    /// The state's moved leaves must be sorted.
    #[inline]
    pub(super) fn search(&mut self, state: &State, grid: Option<&Grid>, level: SimdLevel, leaf: u32) {
        let (pieces, piece) = (&state.pieces, state.pieces.get(leaf));
        if piece.body == NONE || piece.tree == TreeKind::Sensor {
            return;
        }
        let bounds = pieces.leaf_bounds(leaf);
        self.neighbours.clear();
        for &kind in &TreeKind::SOLID[usize::from(!state.bodies.is_dynamic(piece.body))..] {
            match grid.filter(|_| kind == TreeKind::Awake) {
                Some(grid) => grid.overlapping(level, bounds, &mut self.neighbours),
                None => pieces.trees[kind as usize].overlapping(level, bounds, &mut self.neighbours),
            }
        }
        if !pieces.has_compounds() {
            return note_new_pairs(state, leaf, &self.neighbours, &mut self.found);
        }
        self.neighbours.retain(|&other| other != leaf);
        if pieces.compound(leaf).is_some() {
            self.compounds.push((leaf, self.neighbours.is_empty()));
        }
        for index in 0..self.neighbours.len() {
            self.meet(state, level, [leaf, self.neighbours[index]]);
        }
    }

    #[inline]
    fn meet(&mut self, state: &State, level: SimdLevel, leaves @ [own, other]: [u32; 2]) {
        let pieces = &state.pieces;
        let has_moved = || pieces.moved.binary_search(&other).is_ok();
        match leaves.map(|leaf| pieces.compound(leaf)) {
            [None, None] => note_new_pairs(state, own, &[other], &mut self.found),
            // Their pairs are found once they are unfolded.
            [Some(Compound { fold: Some(_), .. }), _] | [_, Some(Compound { fold: Some(_), .. })] => {
                self.crowded.extend(leaves.into_iter().filter(|&leaf| pieces.fold_of(leaf).is_some()));
            }
            [None, Some(compound)] => self.meet_members(state, level, own, compound),
            // Where both have moved, one search is enough.
            [Some(_), None] if has_moved() => {}
            [Some(_), Some(_)] if other < own && has_moved() => {}
            [Some(compound), None] => self.meet_members(state, level, other, compound),
            [Some(compound), Some(others)] => {
                let have_others_moved = has_moved();
                self.near[0].clear();
                compound.tree.overlapping(level, &others.bounds, &mut self.near[0]);
                for index in 0..self.near[0].len() {
                    let piece = self.near[0][index];
                    if have_others_moved || pieces.bounds[piece as usize] != pieces.paired[piece as usize] {
                        self.meet_members(state, level, piece, others);
                    }
                }
            }
        }
    }

    #[inline]
    fn meet_members(&mut self, state: &State, level: SimdLevel, piece: u32, compound: &Compound) {
        self.near[1].clear();
        compound.tree.overlapping(level, &state.pieces.bounds[piece as usize], &mut self.near[1]);
        note_new_pairs(state, piece, &self.near[1], &mut self.found);
    }
}

/// The boxes of `others` overlap that of `piece`.
#[inline]
fn note_new_pairs(state: &State, piece: u32, others: &[u32], found: &mut Vec<u64>) {
    let new = others.iter().filter(|&&other| begins_pair(state, piece, other));
    found.extend(new.map(|&other| u64::from(piece.min(other)) << 32 | u64::from(piece.max(other))));
}

#[inline]
fn begins_pair(state: &State, slot: u32, other: u32) -> bool {
    let paired = &state.pieces.paired;
    if paired[slot as usize].overlaps(&paired[other as usize]) {
        return false;
    }
    let (a, b) = (state.pieces.get(slot), state.pieces.get(other));
    let can_move = state.bodies.is_dynamic(a.body) || state.bodies.is_dynamic(b.body);
    a.meets(b) && can_move && !state.joints.keeps_apart(&state.bodies, a.body, b.body)
}
