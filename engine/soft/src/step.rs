//! The soft bodies' part of a step.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::Vec3A;
use sinew_core::lanes::BLOCK;
use sinew_core::{Team, zone};
use sinew_physics::{BodyId, ColliderId, ConstraintSolver, Physics, SolverBodies, SolverPass};

use crate::state::Summary;
use crate::survey::Survey;
use crate::transfer::{Group, Source, Surveyed};
use crate::{Error, SoftBodies, SoftEvent, Surroundings};

/// An island with so many blocks of nodes is worth all threads.
const WIDE_ISLAND: usize = 128;
const SURVEYS_PER_TASK: usize = 4;
/// A walker is given its mass once it is this near, in m/s times the step.
const WALKER_SPEED: f32 = 15.0;

/// The buffers with which [`SoftBodies`] take their steps. No result depends on what they held before.
#[derive(Default)]
pub struct SoftSolver {
    surveys: Vec<Survey>,
    groups: Arc<Mutex<Groups>>,
    /// One for each thread. An island that pushes nothing takes its whole step in it, while it is in the cache.
    spares: Vec<Mutex<Group>>,
    /// A forest over the soft bodies.
    parents: Vec<usize>,
    events: Vec<SoftEvent>,
}

/// The islands that have rigid bodies to push, and are stepped within the solve.
#[derive(Default)]
struct Groups {
    /// It keeps its spare tail, so that growing back costs nothing.
    list: Vec<Group>,
    count: usize,
    /// Those bodies, in order.
    pushed: Vec<BodyId>,
    has_advanced: bool,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives each island of many `blocks` all threads in turn, and shares the others out. `work` is told its thread.
fn for_each_island<T: Send>(
    team: &Team<'_>,
    islands: &mut [T],
    blocks: impl Fn(&T) -> usize + Sync,
    work: impl Fn(&mut T, &Team<'_>, usize) + Sync,
) {
    let (level, is_wide) = (team.level(), |island: &T| blocks(island) >= WIDE_ISLAND);
    islands.iter_mut().filter(|it| is_wide(it)).for_each(|island| work(island, team, 0));
    team.for_each_chunk(islands, 1, |_, islands, thread| {
        islands.iter_mut().filter(|it| !is_wide(it)).for_each(|island| work(island, &Team::serial(level), thread));
    });
}

fn blocks_of(members: &[Surveyed<'_>]) -> usize {
    members.iter().map(|(state, _)| state.positions.len().div_ceil(BLOCK)).sum()
}

impl ConstraintSolver for Groups {
    fn pushes(&self, body: BodyId) -> bool {
        self.pushed.binary_search(&body).is_ok()
    }

    fn solve(&mut self, team: &Team<'_>, bodies: &mut SolverBodies<'_>, pass: SolverPass) {
        let groups = &mut self.list[..self.count];
        if pass == SolverPass::Correct && !self.has_advanced {
            groups.iter_mut().for_each(|group| group.island.follow(bodies, group.origin));
            let seconds = bodies.seconds();
            for_each_island(
                team,
                groups,
                |it| it.island.nodes.blocks.len(),
                |it, team, _| it.island.advance(team, seconds),
            );
        }
        for island in groups.iter_mut().map(|group| &mut group.island) {
            let is_anchored = island.is_anchored();
            for proxy in &mut island.proxies {
                match pass {
                    SolverPass::WarmStart => proxy.warm_start(bodies),
                    SolverPass::Correct if self.has_advanced => {}
                    SolverPass::Correct => proxy.lead(bodies),
                    SolverPass::Relax => proxy.settle(bodies, is_anchored),
                }
            }
        }
        self.has_advanced = pass == SolverPass::Correct;
    }
}

impl SoftSolver {
    /// What happened in the latest step, in an order that is the same on every machine.
    pub fn events(&self) -> &[SoftEvent] {
        &self.events
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] != index {
            self.parents[index] = self.parents[self.parents[index]];
            index = self.parents[index];
        }
        index
    }

    /// The lower root stays, and is active if either was.
    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b);
        self.surveys[a.min(b)].is_active |= self.surveys[a.max(b)].is_active;
    }

    /// Joins those that may touch, by a sweep along the axis on which they spread furthest.
    fn join_neighbours(&mut self, world: &SoftBodies) {
        let mut boxes =
            Vec::from_iter(self.surveys.iter().zip(&world.states).map(|(it, state)| it.corners(state)).enumerate());
        let [low, high] = boxes.iter().fold(boxes[0].1, |[low, high], (_, [min, max])| [low.min(*min), high.max(*max)]);
        let axis = (high - low).max_position();
        boxes.sort_unstable_by(|a, b| a.1[0][axis].total_cmp(&b.1[0][axis]));
        for (place, &(own, [min, max])) in boxes.iter().enumerate() {
            for &(other, [from, to]) in boxes[place + 1..].iter().take_while(|(_, it)| it[0][axis] <= max[axis]) {
                let theirs = &world.states[other].conditions;
                if (from.cmple(max) & min.cmple(to)).all()
                    && world.states[own].conditions.meets(theirs.layers, theirs.mask)
                {
                    self.join(own, other);
                }
            }
        }
    }

    fn join_by_bodies(&mut self) {
        let mut shared =
            Vec::from_iter((0..).zip(&self.surveys).flat_map(|(at, it)| it.loose.iter().map(move |&body| (body, at))));
        shared.sort_unstable();
        shared.array_windows().filter(|[a, b]| a.0 == b.0).for_each(|[a, b]| self.join(a.1, b.1));
    }

    /// Gives each survey the activity of its island.
    fn spread_activity(&mut self) {
        for index in 0..self.surveys.len() {
            let root = self.root(index);
            self.surveys[index].is_active = self.surveys[root].is_active;
        }
    }

    /// The active soft bodies by island, each as whether that pushes nothing, its root and its own place.
    fn islands(&mut self) -> Vec<(bool, usize, usize)> {
        let roots = Vec::from_iter((0..self.surveys.len()).map(|index| self.root(index)));
        let mut is_free = vec![true; roots.len()];
        roots.iter().zip(&self.surveys).for_each(|(&root, survey)| is_free[root] &= survey.loose.is_empty());
        let active = roots.iter().enumerate().filter(|&(index, _)| self.surveys[index].is_active);
        let mut order = Vec::from_iter(active.map(|(index, &root)| (is_free[root], root, index)));
        order.sort_unstable();
        order
    }
}

impl SoftBodies {
    /// Takes a whole step of the physics world with its soft bodies, on dry land.
    pub fn step(
        &mut self,
        solver: &mut SoftSolver,
        physics: &mut Physics,
        team: &Team<'_>,
        seconds: f32,
    ) -> Result<(), Error> {
        physics.control(team, seconds)?;
        self.before_walkers(physics, seconds);
        physics.walkers(team);
        physics.broad_phase(team);
        physics.narrow_phase(team);
        self.before_solve(solver, physics, team, seconds, &Surroundings::default());
        physics.solve(team);
        self.after_solve(solver, physics, team, seconds)
    }

    /// Gives the walkers near them their mass for the coming solve.
    pub fn before_walkers(&self, physics: &mut Physics, seconds: f32) {
        let mut walkers = Vec::new();
        for state in &self.states {
            let region = state.region(physics.gravity_at(state.centre_of_mass()), WALKER_SPEED, seconds);
            let note = |id: ColliderId, it: &sinew_physics::Collider| {
                walkers.extend(
                    (physics.is_walker(id.body) && state.conditions.meets(it.layers, it.mask)).then_some(id.body),
                );
                false
            };
            physics.for_each_part_near((state.centre_of_mass(), &region.into()), note, |_| {});
        }
        walkers.sort_unstable();
        walkers.dedup();
        walkers.into_iter().for_each(|walker| _ = physics.couple_walker(walker));
    }

    /// To be called between the narrow phase and the solve.
    pub fn before_solve(
        &mut self,
        solver: &mut SoftSolver,
        physics: &mut Physics,
        team: &Team<'_>,
        seconds: f32,
        around: &Surroundings<'_>,
    ) {
        zone!("soft_bodies");
        solver.surveys.resize_with(self.states.len(), Survey::default);
        solver.parents.clear();
        solver.parents.extend(0..self.states.len());
        if !self.states.is_empty() {
            self.survey(solver, physics, team, (around, seconds));
        }
        let order = solver.islands();
        let mut each = Vec::from_iter(self.states.iter_mut().zip(&mut solver.surveys).map(Some));
        let mut members = Vec::from_iter(order.iter().filter_map(|&(.., index)| each[index].take()));
        let (mut rest, islands) = (&mut members[..], order.chunk_by(|a, b| a.1 == b.1));
        let (groups, coupled) = (&mut *lock(&solver.groups), islands.clone().take_while(|it| !it[0].0).count());
        let mut islands = Vec::from_iter(islands.filter_map(|island| rest.split_off_mut(..island.len())));
        let (source, sleep_speed) =
            (Source { loads: &self.loads, physics, around, seconds }, physics.settings().sleep_speed);

        solver.spares.resize_with(team.threads(), Mutex::default);
        for_each_island(
            team,
            &mut islands[coupled..],
            |it| blocks_of(it),
            |members, team, thread| {
                let group = &mut *lock(&solver.spares[thread]);
                group.load(&source, team, members);
                group.island.advance(team, seconds);
                group.island.end();
                members
                    .iter_mut()
                    .enumerate()
                    .for_each(|(place, member)| group.store(place, member, (sleep_speed, seconds)));
            },
        );

        (groups.count, groups.has_advanced) = (coupled, false);
        groups.list.resize_with(groups.list.len().max(coupled), Group::default);
        let mut loading = Vec::from_iter(islands[..coupled].iter_mut().zip(&mut groups.list).enumerate());
        for_each_island(
            team,
            &mut loading,
            |(_, it)| blocks_of(it.0),
            |(index, (members, group)), team, _| {
                group.load(&source, team, members);
                members.iter_mut().enumerate().for_each(|(place, (_, survey))| survey.place = Some((*index, place)));
            },
        );
        let coupled = groups.list[..coupled].iter().map(|group| &group.island);
        coupled.clone().flat_map(|island| island.loose_bodies()).for_each(|body| _ = physics.wake(body));
        groups.pushed.clear();
        groups
            .pushed
            .extend(coupled.flat_map(|island| &island.proxies).filter(|it| it.is_loose).filter_map(|it| it.body));
        groups.pushed.sort_unstable();
        if groups.count > 0 {
            physics.apply_solver(Arc::<Mutex<Groups>>::clone(&solver.groups));
        }
    }

    /// Finds what is about each, and which are to be stepped together.
    fn survey(
        &mut self,
        solver: &mut SoftSolver,
        physics: &Physics,
        team: &Team<'_>,
        (around, seconds): (&Surroundings<'_>, f32),
    ) {
        let mut each = Vec::from_iter(self.states.iter_mut().zip(&mut solver.surveys));
        team.for_each_chunk(&mut each, SURVEYS_PER_TASK, |_, each, _| {
            each.iter_mut().for_each(|(state, survey)| survey.take(state, physics, around, seconds));
        });
        solver.join_neighbours(self);
        solver.join_by_bodies();
        solver.spread_activity();
        team.for_each_chunk(&mut solver.surveys, SURVEYS_PER_TASK, |first, surveys, _| {
            let active = surveys.iter_mut().zip(&self.states[first..]).filter(|(survey, _)| survey.is_active);
            active.for_each(|(survey, state)| survey.gather(state, physics));
        });
        // The wider look may have found more bodies to share, but wakes nothing: a sleeper has no obstacles at hand.
        let are_active = Vec::from_iter(solver.surveys.iter().map(|survey| survey.is_active));
        solver.join_by_bodies();
        solver.surveys.iter_mut().zip(are_active).for_each(|(survey, is_active)| survey.is_active = is_active);
    }

    /// To be called after that solve. The step is whole even if this fails.
    pub fn after_solve(
        &mut self,
        solver: &mut SoftSolver,
        physics: &mut Physics,
        team: &Team<'_>,
        seconds: f32,
    ) -> Result<(), Error> {
        zone!("soft_bodies");
        let groups = &mut *lock(&solver.groups);
        let (groups, sleep_speed) = (&mut groups.list[..groups.count], physics.settings().sleep_speed);
        groups.iter_mut().for_each(|group| group.island.end());
        let (groups, mut each) = (&*groups, Vec::from_iter(self.states.iter_mut().zip(&mut solver.surveys)));
        team.for_each_chunk(&mut each, SURVEYS_PER_TASK, |_, each, _| {
            zone!("store_soft_bodies");
            for member in each {
                if let Some((group, place)) = member.1.place {
                    groups[group].store(place, member, (sleep_speed, seconds));
                } else if !member.1.is_active && !std::mem::replace(&mut member.0.is_asleep, true) {
                    let state = &mut member.0;
                    state.moves.clear();
                    state.velocities.fill(Vec3A::ZERO);
                    state.summary = Summary { bounds: state.summary.bounds, ..Summary::default() };
                }
            }
        });
        solver.events.clear();
        solver
            .events
            .extend(self.departed.drain(..).map(|(id, partner, point)| SoftEvent::parting(id, partner, point)));
        solver.events.extend(each.iter_mut().flat_map(|(_, survey)| survey.events.drain(..)));
        let borne = groups.iter().flat_map(|group| &group.island.proxies).filter(|proxy| proxy.is_borne);
        borne.filter_map(|proxy| proxy.body).for_each(|walker| _ = physics.bear_walker(walker));
        self.loads.clear();
        let pushed = groups.iter().flat_map(|group| &group.island.proxies).filter(|it| it.force != [Vec3A::ZERO; 2]);
        self.loads.extend(pushed.filter_map(|proxy| Some((proxy.body?, proxy.force))));
        self.loads.sort_unstable_by_key(|load| load.0);
        each.retain_mut(|(_, survey)| std::mem::take(&mut survey.has_overflowed));
        each.first().map_or(Ok(()), |(state, _)| Err(Error::Overflow(state.id)))
    }
}
