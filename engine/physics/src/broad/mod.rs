//! Keeps the pieces' boxes up to date, and finds the pairs that begin to overlap.

mod bounds;
mod finder;
mod grid;
#[cfg(test)]
mod tests;

pub(crate) use bounds::Refit;
use finder::Finder;
use glam::Vec3;
use grid::Grid;
use sinew_core::lanes::{prefetch, prefetch_all};
use sinew_core::{Aabb, PerWorker, SimdLevel, Team, zone};

use crate::BroadPhaseKind;
use crate::store::{PairClass, Pieces, State, TreeKind};

const LEAVES_PER_TASK: usize = 64;
/// The pieces of a new pair are asked for this many pairs ahead, and their bodies half as many.
const PAIRS_AHEAD: usize = 16;
/// Beside the grid, only queries search the tree of awake pieces, so it may wear this many times as much.
const PATIENCE_BESIDE_GRID: usize = 8;

#[derive(Default)]
pub(crate) struct BroadPhase {
    finders: PerWorker<Finder>,
    grid: Grid,
    found: Vec<u64>,
    crowded: Vec<u32>,
    /// Leaves that have moved, and wait to be found.
    idle: Vec<u32>,
    refit: Refit,
}

impl BroadPhase {
    /// Adds a pair wherever two boxes overlap that did not before. That needs no look-up among the known pairs.
    pub(crate) fn find_pairs(&mut self, team: &Team<'_>, state: &mut State) {
        let uses_grid = state.settings.broad_phase == BroadPhaseKind::Grid;
        for (kind, tree) in state.pieces.trees.iter_mut().enumerate() {
            zone!("tree_upkeep");
            tree.maintain(if uses_grid && kind == TreeKind::Awake as usize { PATIENCE_BESIDE_GRID } else { 1 });
        }
        state.pieces.trees[TreeKind::Static as usize].polish();
        self.let_the_fewer_search(team.level(), &mut state.pieces);
        // A compound that is unfolded has moved again.
        while !state.pieces.moved.is_empty() {
            self.search(team, state, uses_grid);
            self.collect(state);
            if !self.crowded.is_empty() {
                self.refit.unfold(team, state, &mut self.crowded);
            }
        }
        self.idle.drain(..).for_each(|leaf| state.pieces.note_paired(leaf));

        zone!("add_pairs");
        self.found.sort_unstable();
        self.found.dedup();
        let pieces_of = |key: &u64| [(key >> 32) as u32, *key as u32];
        for (index, key) in self.found.iter().enumerate() {
            let ahead = |steps: usize| self.found.get(index + steps).into_iter().flat_map(pieces_of);
            ahead(PAIRS_AHEAD).for_each(|piece| prefetch_all(state.pieces.get(piece)));
            ahead(PAIRS_AHEAD / 2)
                .for_each(|piece| prefetch(&state.bodies.links[state.pieces.get(piece).body as usize]));
            add_pair(state, pieces_of(key));
        }
        self.found.clear();
    }

    /// Where more static pieces have moved than there are other leaves, as when a level has loaded, those others search
    /// in their place.
    fn let_the_fewer_search(&mut self, level: SimdLevel, Pieces { list, moved, trees, .. }: &mut Pieces) {
        let others = [TreeKind::Resting, TreeKind::Awake].map(|kind| &trees[kind as usize]);
        let count = others[0].len() + others[1].len();
        let is_static = |slot: u32| list[slot as usize].tree == TreeKind::Static;
        if moved.len() > count && moved.iter().filter(|&&slot| is_static(slot)).nth(count).is_some() {
            self.idle.extend(moved.extract_if(.., |&mut slot| is_static(slot)));
            let everywhere = Aabb::new(Vec3::MIN, Vec3::MAX);
            others.iter().for_each(|tree| tree.overlapping(level, &everywhere, moved));
        }
    }

    fn search(&mut self, team: &Team<'_>, state: &mut State, uses_grid: bool) {
        if uses_grid {
            self.grid.fill_with_awake(state);
        }
        let mut moved = std::mem::take(&mut state.pieces.moved);
        moved.iter_mut().for_each(|piece| *piece = state.pieces.leaf_of(*piece));
        moved.sort_unstable();
        moved.dedup();
        state.pieces.moved = moved;
        self.finders.prepare(team);
        let (finders, state, grid, level) = (&self.finders, &*state, uses_grid.then_some(&self.grid), team.level());
        team.for_each_range(state.pieces.moved.len(), LEAVES_PER_TASK, |range, worker| {
            zone!("find_pairs");
            let finder = &mut *finders.get(worker);
            state.pieces.moved[range].iter().for_each(|&leaf| finder.search(state, grid, level, leaf));
        });
    }

    fn collect(&mut self, state: &mut State) {
        let mut moved = std::mem::take(&mut state.pieces.moved);
        moved.drain(..).for_each(|leaf| state.pieces.note_paired(leaf));
        state.pieces.moved = moved;
        self.crowded.clear();
        for finder in self.finders.iter_mut() {
            self.found.append(&mut finder.found);
            self.crowded.append(&mut finder.crowded);
            for (leaf, is_alone) in finder.compounds.drain(..) {
                state.pieces.compound_mut(leaf).expect("it searched as a compound").is_alone = is_alone;
            }
        }
        self.crowded.sort_unstable();
        self.crowded.dedup();
    }
}

pub(crate) fn add_pair(state: &mut State, mut pieces: [u32; 2]) {
    // The first piece is the one that cannot be pushed, or else the larger: kernels work around the second.
    let rank = |piece: u32| {
        let piece = state.pieces.get(piece);
        if state.bodies.is_dynamic(piece.body) { piece.reach } else { f32::INFINITY }
    };
    if rank(pieces[1]) > rank(pieces[0]) {
        pieces.swap(0, 1);
    }
    let [a, b] = pieces.map(|piece| state.pieces.get(piece));
    state.pairs.add(&mut state.bodies.links, pieces, [a, b], PairClass::of(a, b));
}
