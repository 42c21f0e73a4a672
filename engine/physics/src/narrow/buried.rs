//! Drops foreseen contacts that an earlier impact will prevent.
//!
//! A cast follows a body as if nothing stopped it, so it also finds what lies behind a wall, and the side of the next
//! tile below the floor.

use glam::Vec3;
use sinew_core::{PerWorker, Team};

use super::foresee::SAME_PLANE;
use crate::store::{Manifold, Pair, State};

/// A point less than this share of a graze above a plane lies on it.
const ON_PLANE: f32 = 0.5;
const BODIES_PER_TASK: usize = 32;

/// A manifold that was made for a later time, in steps from now.
#[derive(Debug, Clone, Copy)]
pub(super) struct Foreseen {
    pub(super) pair: u32,
    pub(super) manifold: u32,
    pub(super) time: f32,
    pub(super) is_buried: bool,
}

/// Each of a manifold's points from the centre of the body on one side, with its gap after `seconds` of free motion.
fn points_after(
    state: &State,
    (pair, manifold): (&Pair, &Manifold),
    side: usize,
    seconds: f32,
) -> impl Iterator<Item = (Vec3, f32)> {
    let [(linear_a, angular_a), (linear_b, angular_b)] = pair.bodies.map(|body| state.bodies.velocities(body));
    let to_a = (manifold.head.back() - manifold.tail.front()).truncate();
    manifold.points().map(move |(on_b, gap)| {
        let velocity = linear_b + angular_b.cross(on_b) - linear_a - angular_a.cross(on_b + to_a);
        (if side == 0 { on_b + to_a } else { on_b }, gap + velocity.dot(manifold.normal()) * seconds)
    })
}

/// The pairs with manifolds of the bodies that have foreseen ones. A body's list is long if it has many pieces, so it
/// is read only once.
#[derive(Default)]
pub(super) struct Held {
    bodies: Vec<u32>,
    /// For each: the piece of that body, and its first manifold. Sorted.
    pairs: Vec<(u32, u32)>,
    found: PerWorker<Vec<(u32, u32)>>,
}

impl Held {
    pub(super) fn gather(&mut self, team: &Team<'_>, state: &State, foreseen: &[Foreseen]) {
        let (pairs, bodies) = (&state.pairs, foreseen.iter().flat_map(|it| state.pairs.list[it.pair as usize].bodies));
        self.bodies.clear();
        self.bodies.extend(bodies.filter(|&body| state.bodies.is_dynamic(body)));
        self.bodies.sort_unstable();
        self.bodies.dedup();
        self.found.prepare(team);
        team.for_each_range(self.bodies.len(), BODIES_PER_TASK, |range, worker| {
            let found = &mut *self.found.get(worker);
            for &body in &self.bodies[range] {
                for (pair, side) in pairs.of_body(&state.bodies.links[body as usize]) {
                    found.extend(pair.manifolds().first().map(|&manifold| (pair.pieces[side], manifold)));
                }
            }
        });
        self.pairs.clear();
        self.found.iter_mut().for_each(|found| self.pairs.append(found));
        self.pairs.sort_unstable();
    }

    /// A piece's pairs, each with its side in it.
    fn of_piece<'a>(&self, state: &'a State, piece: u32) -> impl Iterator<Item = (&'a Pair, usize)> {
        let own =
            self.pairs[self.pairs.partition_point(|it| it.0 < piece)..].iter().take_while(move |it| it.0 == piece);
        own.map(|it| state.pairs.owner_of(it.1)).map(move |pair| (pair, usize::from(pair.pieces[1] == piece)))
    }
}

impl Foreseen {
    /// Whether all of it lies behind the plane of a contact that one of its pieces reaches first.
    pub(super) fn lies_buried(&self, state: &State, held: &Held, graze: f32) -> bool {
        let (pairs, seconds) = (&state.pairs, self.time * state.step_seconds);
        let own @ (pair, manifold) = (&pairs.list[self.pair as usize], &pairs.manifolds[self.manifold as usize]);
        let own_gap = points_after(state, own, 1, seconds).map(|(_, gap)| gap).fold(f32::MAX, f32::min);
        let is_fixed = !state.bodies.is_dynamic(pair.bodies[0]);
        let towards = |manifold: &Manifold, side: usize| if side == 0 { -manifold.normal() } else { manifold.normal() };
        (usize::from(is_fixed)..2).any(|side| {
            let others = held.of_piece(state, pair.pieces[side]);
            // The plane holds only for the piece that meets it. And a dynamic body may give way: a light one hides
            // nothing, and the wall behind a heavy one must still be there.
            let mut others = others.filter(|&(other, other_side)| {
                let inverse_mass = |body: u32| state.bodies.mass[body as usize].0[0];
                let obstacle = other.bodies[1 - other_side];
                other.pieces != pair.pieces
                    && (!state.bodies.is_dynamic(obstacle)
                        || !is_fixed && inverse_mass(obstacle) <= inverse_mass(pair.bodies[side]))
            });
            others.any(|(other, other_side)| {
                other.manifolds().iter().map(|&index| &pairs.manifolds[index as usize]).any(|earlier| {
                    let up = towards(earlier, other_side);
                    let points = points_after(state, (other, earlier), other_side, seconds);
                    let (lever, gap) = crate::lists::best_by(points, |(_, gap)| -gap);
                    let is_behind = |(point, _): (Vec3, f32)| (point - lever).dot(up) + gap < ON_PLANE * graze;
                    gap < own_gap.min(0.0)
                        && up.dot(towards(manifold, side)) < SAME_PLANE
                        && points_after(state, own, side, seconds).all(is_behind)
                })
            })
        })
    }
}
