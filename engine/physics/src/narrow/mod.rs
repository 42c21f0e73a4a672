//! Turns pairs into contact manifolds.
//!
//! A task takes a run of pairs through passes that each drop what they can: the scan skips pairs that have hardly
//! moved, a kernel for each kind of pair finds the separating axis, the clipper finds the points, and a last kernel
//! makes manifolds of them. Each pass works on full lanes. Only changes to the lists wait for the leading thread.

mod boxes;
mod clip;
mod cluster;
mod commit;
mod feature;
mod finish;
mod ghost;
mod gjk;
mod job;
mod order;
mod recycle;
mod reduce;
mod review;
mod scan;
mod solid;
mod sphere;
mod task;
#[cfg(test)]
mod tests;
mod triangles;

use commit::{Change, ChangeKind, SharedManifolds};
use order::PairOrder;
pub(crate) use review::review;
use sinew_core::{PerWorker, SimdLevel, Team, zone};
use task::Task;

use crate::ContactHooks;
use crate::store::{Manifold, State};

/// Longer runs fill lanes better; shorter ones share the work better. Neither changes any result.
const PAIRS_PER_TASK: std::ops::RangeInclusive<usize> = 256..=2048;
const TASKS_PER_THREAD: usize = 4;

/// What every task of a narrow phase shares.
struct Scene<'a> {
    /// Without its active pairs and manifolds, which the tasks divide among themselves.
    state: &'a State,
    manifolds: SharedManifolds<'a>,
    hooks: Option<&'a dyn ContactHooks>,
    level: SimdLevel,
}

#[derive(Default)]
pub(crate) struct NarrowPhase {
    order: PairOrder,
    tasks: PerWorker<Task>,
    changes: Vec<Change>,
    added: Vec<Manifold>,
    sunken: Vec<u32>,
}

impl NarrowPhase {
    pub(crate) fn run(&mut self, team: &Team<'_>, state: &mut State, hooks: Option<&dyn ContactHooks>) {
        self.order.maintain(state);
        let (mut active, mut manifolds) =
            (std::mem::take(&mut state.pairs.active), std::mem::take(&mut state.pairs.manifolds));
        let scene = Scene { state, manifolds: SharedManifolds::new(&mut manifolds), hooks, level: team.level() };
        let share = if team.threads() == 1 { usize::MAX } else { active.len() / (team.threads() * TASKS_PER_THREAD) };
        self.tasks.prepare(team);
        let tasks = &self.tasks;
        team.for_each_chunk(
            &mut active,
            share.clamp(*PAIRS_PER_TASK.start(), *PAIRS_PER_TASK.end()),
            |_, pairs, worker| {
                zone!("collide");
                tasks.get(worker).run(&scene, pairs);
            },
        );
        (state.pairs.active, state.pairs.manifolds) = (active, manifolds);
        self.apply_changes(state);
    }

    /// Bodies that lie so deep in static geometry that even a slow step could take their centres into it.
    pub(crate) fn sunken_bodies(&self) -> impl Iterator<Item = u32> {
        self.sunken.iter().copied()
    }

    fn apply_changes(&mut self, state: &mut State) {
        zone!("contact_upkeep");
        for &slot in &state.bodies.awake {
            state.bodies.refitted[slot as usize] = false;
        }
        self.added.clear();
        self.sunken.clear();
        for task in self.tasks.iter_mut() {
            let offset = self.added.len() as u32;
            self.changes.extend(task.outbox.changes.drain(..).map(|change| change.offset(offset)));
            self.added.append(&mut task.outbox.added);
            self.sunken.append(&mut task.outbox.sunken);
        }
        self.changes.sort_unstable_by_key(Change::order);
        for Change { pair, kind, manifold, .. } in self.changes.drain(..) {
            let links = &mut state.bodies.links;
            match kind {
                ChangeKind::Part => state.pairs.remove(links, pair),
                ChangeKind::Remove => state.pairs.remove_manifold(links, pair, manifold),
                ChangeKind::Recount => {
                    state.pairs.colours.recount(manifold, state.pairs.manifolds[manifold as usize].point_count());
                }
                ChangeKind::Add => {
                    state.pairs.add_manifold(links, pair, &self.added[manifold as usize]);
                    for body in state.pairs.list[pair as usize].bodies {
                        state.wake(body);
                    }
                }
            }
        }
    }
}
