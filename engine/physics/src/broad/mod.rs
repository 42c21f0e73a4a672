//! Keeps the pieces' boxes up to date, and finds the pairs that begin to overlap.

mod bounds;
mod grid;

pub(crate) use bounds::Refit;
use grid::Grid;
use sinew_core::{Aabb, PerWorker, Team, zone};

use crate::BroadPhaseKind;
use crate::shape::{ConvexKind, Geometry};
use crate::store::{NONE, PairClass, Piece, State, TreeKind};

const PIECES_PER_TASK: usize = 64;
/// Beside the grid, only queries search the tree of awake pieces, so it may wear this many times as much.
const PATIENCE_BESIDE_GRID: usize = 8;

#[derive(Default)]
struct Finder {
    neighbours: Vec<u32>,
    /// The two pieces of each new pair, the lower in the high half.
    found: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct BroadPhase {
    finders: PerWorker<Finder>,
    grid: Grid,
    found: Vec<u64>,
}

impl BroadPhase {
    /// Adds a pair wherever two boxes overlap that did not before. That needs no look-up among the known pairs.
    pub(crate) fn find_pairs(&mut self, team: &Team<'_>, state: &mut State) {
        let uses_grid = state.settings.broad_phase == BroadPhaseKind::Grid;
        for (kind, tree) in state.pieces.trees.iter_mut().enumerate() {
            zone!("tree_upkeep");
            tree.maintain(if uses_grid && kind == TreeKind::Awake as usize { PATIENCE_BESIDE_GRID } else { 1 });
        }
        if uses_grid && !state.pieces.moved.is_empty() {
            self.grid.fill_with_awake(state);
        }
        let level = team.level();
        state.pieces.moved.sort_unstable();
        state.pieces.moved.dedup();
        self.finders.prepare(team);
        let (finders, grid, shared) = (&self.finders, &self.grid, &*state);
        team.for_each_range(shared.pieces.moved.len(), PIECES_PER_TASK, |range, worker| {
            zone!("find_pairs");
            let Finder { neighbours, found } = &mut *finders.get(worker);
            for &slot in &shared.pieces.moved[range] {
                let piece = shared.pieces.get(slot);
                if piece.body == NONE || piece.tree == TreeKind::Sensor {
                    continue;
                }
                neighbours.clear();
                for &kind in &TreeKind::SOLID[usize::from(!shared.bodies.is_dynamic(piece.body))..] {
                    let bounds = &shared.pieces.bounds[slot as usize];
                    if uses_grid && kind == TreeKind::Awake {
                        grid.overlapping(level, bounds, neighbours);
                    } else {
                        shared.pieces.tree(kind).overlapping(level, bounds, neighbours);
                    }
                }
                let new = neighbours.iter().filter(|&&other| begins_pair(shared, slot, other));
                found.extend(new.map(|&other| u64::from(slot.min(other)) << 32 | u64::from(slot.max(other))));
            }
        });

        zone!("add_pairs");
        self.found.clear();
        for finder in self.finders.iter_mut() {
            self.found.append(&mut finder.found);
        }
        self.found.sort_unstable();
        self.found.dedup();
        for slot in state.pieces.moved.drain(..) {
            state.pieces.paired[slot as usize] = state.pieces.bounds[slot as usize];
        }
        for &key in &self.found {
            add_pair(state, [(key >> 32) as u32, key as u32]);
        }
    }
}

#[inline]
fn begins_pair(state: &State, slot: u32, other: u32) -> bool {
    let paired: &[Aabb] = &state.pieces.paired;
    if paired[slot as usize].overlaps(&paired[other as usize]) {
        return false;
    }
    let (a, b) = (state.pieces.get(slot), state.pieces.get(other));
    let can_move = state.bodies.is_dynamic(a.body) || state.bodies.is_dynamic(b.body);
    a.meets(b) && can_move && !state.joints.keeps_apart(&state.bodies, a.body, b.body)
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
    state.pairs.add(&mut state.bodies.links, pieces, [a.body, b.body], classify(a, b));
}

pub(crate) fn classify(a: &Piece, b: &Piece) -> PairClass {
    use ConvexKind::{Capsule, Cone, Cuboid, Cylinder, Sphere};
    let Geometry::Convex(first) = &a.geometry else { return PairClass::Triangles };
    match (first.kind, b.convex().kind) {
        (Sphere | Capsule | Cuboid | Cylinder, Sphere) | (Sphere, Capsule | Cuboid | Cylinder) => PairClass::Sphere,
        (Cuboid, Cuboid) => PairClass::Boxes,
        (Cylinder | Cone, _) | (_, Cylinder | Cone) => PairClass::Curved,
        _ => PairClass::Polytopes,
    }
}
