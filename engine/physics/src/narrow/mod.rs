//! Turns pairs into contact manifolds.
//!
//! A task takes a run of pairs through passes that each drop what they can: the scan skips pairs that have hardly
//! moved, a kernel for each kind of pair finds the separating axis, the clipper finds the points, and a last kernel
//! makes manifolds of them. Each pass works on full lanes. Pairs that will meet later in the step go
//! through the passes again, at the poses of that time. Only changes to the lists wait for the leading thread.
//!
//! Tolerances in metres are for pieces of a plain size, and are multiplied by a job's [scale](job::scale_of).

mod boxes;
mod buried;
mod clip;
mod cluster;
mod commit;
mod feature;
mod finish;
mod foresee;
mod gjk;
mod job;
mod order;
mod patch;
mod recycle;
mod reduce;
mod review;
mod scan;
mod solid;
mod spares;
mod sphere;
mod task;
#[cfg(test)]
mod tests;
mod triangles;

use buried::{Foreseen, Held};
use commit::{Change, ChangeKind, SharedManifolds};
pub(crate) use foresee::course;
use job::Job;
use order::PairOrder;
pub(crate) use recycle::UNWATCHED_GAP;
pub(crate) use review::{ONE_WAY_COSINE, review};
use sinew_core::lanes::{Row, prefetch, prefetch_all};
use sinew_core::{Isometry, PerWorker, SimdLevel, Team, zone};
pub(crate) use solid::axis_holds_afar;
use spares::Spares;
use task::{Ahead, Task};

use crate::ContactHooks;
use crate::divided::Divided;
use crate::store::{Manifold, State, pose_of};

/// Longer runs fill lanes better; shorter ones share the work better. Neither changes any result.
const PAIRS_PER_TASK: std::ops::RangeInclusive<usize> = 256..=2048;
const FORESEEN_PER_TASK: usize = 32;
const TASKS_PER_THREAD: usize = 12;
/// A task with more triangles than this no longer finds its jobs in the cache.
const MOST_TRIANGLES_PER_TASK: usize = 2048;
/// The records that changes write lie scattered, so they are asked for this many changes ahead.
const CHANGES_AHEAD: usize = 16;

/// What every task of a narrow phase shares.
#[derive(Clone, Copy)]
struct Scene<'a> {
    /// Without its active pairs and manifolds, which the tasks divide among themselves.
    state: &'a State,
    manifolds: &'a SharedManifolds<'a>,
    hooks: Option<&'a dyn ContactHooks>,
    level: SimdLevel,
    /// Set while jobs are looked at where they will meet.
    ahead: Option<&'a Ahead>,
}

impl Scene<'_> {
    /// The pose of a job's first or second piece, from its own body's origin.
    #[inline(always)]
    fn piece_row(&self, job: &Job, side: usize) -> &Row {
        match self.ahead {
            Some(ahead) => &ahead.pieces[2 * job.due as usize + side],
            None => &self.state.pieces.pose[job.pieces[side] as usize],
        }
    }

    /// Whether rows may be from different origins. Those for a meeting are all from the second body's.
    #[inline(always)]
    fn is_spread(&self) -> bool {
        self.state.bodies.are_spread() && self.ahead.is_none()
    }

    /// The pose of a job's first or second piece, from the second body's origin.
    #[inline(always)]
    fn piece_pose(&self, job: &Job, side: usize) -> Isometry {
        let (mut pose, bodies) = (pose_of(self.piece_row(job, side)), &self.state.bodies);
        if side == 0 && self.is_spread() {
            pose.position += bodies.origin(job.bodies[0]) - bodies.origin(job.bodies[1]);
        }
        pose
    }

    /// The pose of a body's centre of mass.
    #[inline(always)]
    fn centre_row(&self, job: &Job, side: usize) -> &Row {
        match self.ahead {
            Some(ahead) => &ahead.centres[2 * job.due as usize + side],
            None => &self.state.bodies.pose[job.bodies[side] as usize],
        }
    }

    /// In steps from now.
    #[inline(always)]
    fn time_of(&self, job: &Job) -> f32 {
        self.ahead.map_or(0.0, |ahead| ahead.meetings[job.due as usize].time)
    }
}

#[derive(Default)]
pub(crate) struct NarrowPhase {
    order: PairOrder,
    tasks: PerWorker<Task>,
    changes: Vec<Change>,
    added: Vec<Manifold>,
    foreseen: Vec<Foreseen>,
    held: Held,
    suspects: Vec<u32>,
    spares: Spares,
    /// How many were looked at in the last run.
    triangles: usize,
}

impl NarrowPhase {
    pub(crate) fn run(&mut self, team: &Team<'_>, state: &mut State, hooks: Option<&dyn ContactHooks>) {
        self.order.maintain(state);
        let (mut active, mut manifolds) =
            (std::mem::take(&mut state.pairs.active), std::mem::take(&mut state.pairs.manifolds));
        let shared = SharedManifolds::new(&mut manifolds);
        #[expect(unsafe_code, reason = "tasks write the manifolds of their own pairs")]
        // SAFETY: a task uses only the manifolds of its own pairs, and a manifold belongs to one pair.
        let (level, world, shared) = (team.level(), &*state, unsafe { Divided::new(&shared) });
        self.tasks.prepare(team);
        let (tasks, length) = (&self.tasks, self.pairs_per_task(team, active.len()));
        team.for_each_chunk(&mut active, length, |_, pairs, worker| {
            zone!("collide");
            let scene = Scene { state: world, manifolds: shared.view(), hooks, level, ahead: None };
            tasks.get(worker).run(&scene, pairs);
        });
        (state.pairs.active, state.pairs.manifolds) = (active, manifolds);
        self.apply_changes(state);
        self.weed_foreseen(team, state);
        self.spares.choose(team, state);
    }

    /// A triangle costs about as much as a pair, so pairs with many of them go in shorter runs.
    fn pairs_per_task(&self, team: &Team<'_>, pairs: usize) -> usize {
        let share = if team.threads() == 1 { pairs } else { pairs / (team.threads() * TASKS_PER_THREAD) };
        let fewest = PAIRS_PER_TASK.start() * pairs / (pairs + self.triangles).max(1);
        let most = MOST_TRIANGLES_PER_TASK.saturating_mul(pairs) / self.triangles.max(1);
        share.max(fewest).min(most).clamp(1, *PAIRS_PER_TASK.end())
    }

    /// Bodies whose contacts may not cover even the motion that they are expected to make.
    pub(crate) fn suspects(&self) -> impl Iterator<Item = u32> {
        self.suspects.iter().copied()
    }

    fn apply_changes(&mut self, state: &mut State) {
        zone!("contact_upkeep");
        for &slot in &state.bodies.awake {
            state.bodies.refitted[slot as usize] = false;
        }
        self.added.clear();
        self.suspects.clear();
        self.triangles = 0;
        for task in self.tasks.iter_mut() {
            let offset = self.added.len() as u32;
            self.changes.extend(task.outbox.changes.drain(..).map(|change| change.offset(offset)));
            self.triangles += std::mem::take(&mut task.outbox.triangles);
            self.added.append(&mut task.outbox.added);
            self.suspects.append(&mut task.outbox.suspects);
            self.spares.bodies.append(&mut task.outbox.patched);
        }
        self.changes.sort_unstable_by_key(Change::order);
        for (index, &Change { pair, kind, manifold, time, .. }) in self.changes.iter().enumerate() {
            self.fetch_ahead(state, index);
            let links = &mut state.bodies.links;
            match kind {
                ChangeKind::Part => {
                    let record = &state.pairs.list[pair as usize];
                    self.spares.bodies.extend(record.patched_body(0));
                    state.pairs.remove(links, pair);
                }
                ChangeKind::Remove => state.pairs.remove_manifold(links, pair, manifold),
                ChangeKind::Recount => {
                    state.pairs.colours.recount(manifold, state.pairs.manifolds[manifold as usize].point_count());
                }
                ChangeKind::Add => {
                    state.pairs.add_manifold(links, pair, &self.added[manifold as usize]);
                    let record = state.pairs.list[pair as usize];
                    match record.manifolds().last().filter(|_| time > 0.0) {
                        Some(&manifold) => self.foreseen.push(Foreseen { pair, manifold, time, is_buried: false }),
                        None => record.bodies.into_iter().for_each(|body| state.wake(body)),
                    }
                }
            }
        }
        self.changes.clear();
    }

    /// Starts loading what the changes after this one will need, one link of each chain at a time.
    #[inline]
    fn fetch_ahead(&self, State { pairs, bodies, .. }: &State, index: usize) {
        if let Some(change) = self.changes.get(index + CHANGES_AHEAD) {
            prefetch(&pairs.list[change.pair as usize]);
        }
        if let Some(change) = self.changes.get(index + CHANGES_AHEAD / 2) {
            pairs.prefetch_change(&bodies.links, change.pair, matches!(change.kind, ChangeKind::Part));
        }
        match self.changes.get(index + CHANGES_AHEAD / 4).map(|change| (change.kind, change.manifold)) {
            Some((ChangeKind::Add, added)) => prefetch_all(&self.added[added as usize]),
            Some((ChangeKind::Remove | ChangeKind::Recount, manifold)) => pairs.colours.prefetch_entry(manifold),
            _ => {}
        }
    }

    /// Wakes what is to be hit in this step, and leaves the contacts that will not come about to the sweep.
    fn weed_foreseen(&mut self, team: &Team<'_>, state: &mut State) {
        self.held.gather(team, state, &self.foreseen);
        let (held, world) = (&self.held, &*state);
        team.for_each_chunk(&mut self.foreseen, FORESEEN_PER_TASK, |_, contacts, _| {
            for contact in contacts {
                let reach = world.pieces.get(world.pairs.list[contact.pair as usize].pieces[1]).reach;
                contact.is_buried = contact.lies_buried(world, held, foresee::GRAZE * job::scale_of(reach));
            }
        });
        for Foreseen { pair, manifold, is_buried, .. } in self.foreseen.drain(..) {
            let bodies = state.pairs.list[pair as usize].bodies;
            if is_buried {
                state.pairs.remove_manifold(&mut state.bodies.links, pair, manifold);
                self.suspects.extend(bodies);
            } else {
                bodies.into_iter().for_each(|body| state.wake(body));
            }
        }
    }
}
