//! Sub-stepped sequential impulses with soft contacts, colour by colour and sixteen manifolds at a time.
//!
//! From the second sub-step on, the warm start needs no pass over the contacts: each body adds again the impulse that
//! constraints gave it in the sub-step before. Where such passes would give too far, a cluster solves the joints and
//! contacts at once in their place.

mod batch;
mod bodies;
mod cluster;
mod contact;
mod custom;
mod friction;
mod joints;
pub(crate) mod newton;
mod overflow;
mod prepare;
mod rotation;
mod row_sets;
mod rows;
mod strain;

use std::f32::consts::TAU;
use std::ops::Range;

use batch::Batch;
use bodies::BodyBlock;
use cluster::{Clusters, Seed};
pub(crate) use cluster::{GENTLE_SPEED, Phase};
pub use custom::SolverBodies;
use joints::JointSolver;
use overflow::{Overflow, Run};
use row_sets::RowSolver;
use rows::ManifoldRows;
pub(crate) use rows::{SharedColumn, SharedRows, Symmetric};
use sinew_core::lanes::BLOCK;
use sinew_core::{Team, dispatch, zone};

use crate::constraint::{RowSets, SubStepForces};
use crate::divided::Divided;
use crate::hooks::HeldPanic;
use crate::lists::set_bits;
use crate::store::{State, row_of};
use crate::{Settings, SolverPass};

const BATCHES_PER_TASK: usize = 8;
const BODY_BLOCKS_PER_TASK: usize = 16;
/// The natural frequency in Hz and the damping ratio of contacts between dynamic bodies. Stiffer ones set a pyramid of
/// a hundred rows swaying.
const BETWEEN_BODIES: (f32, f32) = (35.0, 7.5);
/// The same against what cannot be pushed.
const AGAINST_GROUND: (f32, f32) = (60.0, 5.0);
/// The sub-step rate for which those frequencies hold. They follow it in proportion.
const TUNED_HZ: f32 = 240.0;
/// The most rounds in which joints catch up with a blow. Contacts take part in the first few: a trapped limb would
/// keep the rounds going, so what is left after those sinks in for a sub-step.
const CATCH_UP_ROUNDS: u32 = 128;
const CATCH_UP_ROUNDS_OF_CONTACTS: u32 = 8;
/// With more awake bodies than this, extra work costs more in proportion, up to the second number of times.
const SMALL_WORLD: f32 = 100.0;
const HIGHEST_PRICE: f32 = 8.0;

/// A spring and damper as the factors of an implicit impulse.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Softness {
    /// The speed asked for by each metre of error, per second.
    pub(crate) bias_rate: f32,
    /// The share of the accumulated impulse that leaks away.
    pub(crate) impulse_scale: f32,
}

impl Softness {
    pub(crate) fn new(hz: f32, damping_ratio: f32, sub_step_seconds: f32) -> Self {
        let angular_frequency = TAU * hz;
        let damping = 2.0 * damping_ratio + sub_step_seconds * angular_frequency;
        let stiffness = sub_step_seconds * angular_frequency * damping;
        let impulse_scale = (1.0 + stiffness).recip();
        Self { bias_rate: angular_frequency / damping, impulse_scale }
    }
}

/// What stays fixed through a step.
pub(crate) struct StepContext {
    pub(crate) settings: Settings,
    pub(crate) step_seconds: f32,
    /// Longer than that if the step is taken in slices.
    pub(crate) whole_seconds: f32,
    /// How many times as short as usual the sub-steps are. Manifolds keep the impulses of a usual one.
    pub(crate) fineness: f32,
    pub(crate) sub_step_seconds: f32,
    /// How many times more strain it takes to earn extra work than in a small world.
    pub(crate) price: f32,
    between_bodies: Softness,
    against_ground: Softness,
}

/// How many times more strain it takes to earn extra work than in a small world.
pub(crate) fn price_of(state: &State) -> f32 {
    (state.bodies.awake.len() as f32 / SMALL_WORLD).clamp(1.0, HIGHEST_PRICE)
}

impl StepContext {
    fn new(state: &State) -> Self {
        let (settings, step_seconds, slicing) = (state.settings, state.step_seconds, state.slicing());
        let (sub_step_seconds, fineness) = (step_seconds / slicing.sub_steps as f32, slicing.fineness as f32);
        // What rests must not rise because something else needs short sub-steps.
        let stiffness = (sub_step_seconds * fineness * TUNED_HZ).recip();
        let [between_bodies, against_ground] = [BETWEEN_BODIES, AGAINST_GROUND]
            .map(|(hz, damping_ratio)| Softness::new(hz * stiffness, damping_ratio, sub_step_seconds));
        let (whole_seconds, price) = (slicing.step_seconds, price_of(state));
        Self {
            settings,
            step_seconds,
            whole_seconds,
            fineness,
            sub_step_seconds,
            price,
            between_bodies,
            against_ground,
        }
    }
}

/// Batches that may be solved at once. An overflow makes many with one index.
struct Colour {
    index: usize,
    batches: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Solver {
    /// Both lists keep their spare tails, so that growing back costs nothing.
    blocks: Vec<BodyBlock>,
    block_count: usize,
    batches: Vec<Batch>,
    batch_count: usize,
    colours: Vec<Colour>,
    overflow: Overflow,
    /// Whether the batches have noted their joined bodies in this step.
    knows_joined: bool,
    pub(crate) joints: JointSolver,
    row_sets: RowSolver,
    clusters: Clusters,
}

/// Runs a kernel on each of the items, in parallel and at the team's SIMD level. It writes through `$view`.
macro_rules! pass {
    ($name:literal, $team:expr, $items:expr, $per_task:expr, $view:ident, |$simd:ident, $item:ident| $kernel:expr) => {{
        #[expect(unsafe_code, reason = "tasks write the rows of their own bodies and manifolds")]
        // SAFETY: a body is in one block, and a manifold in one batch. Batches and sets of rows write bodies one
        // colour at a time, in which a dynamic body is in one task and others are only read.
        let (level, divided) = ($team.level(), unsafe { Divided::new(&$view) });
        $team.for_each_chunk($items, $per_task, |_, chunk, _| {
            zone!($name);
            let $view = divided.view();
            dispatch!(level, $simd => for $item in chunk.iter_mut() {
                $kernel;
            });
        });
    }};
}

/// Like [`pass!`] on the batches, but one colour after another.
macro_rules! coloured_pass {
    ($name:literal, $team:expr, $solver:expr, $view:ident, |$simd:ident, $batch:ident| $kernel:expr) => {
        for colour in &$solver.colours {
            let batches = &mut $solver.batches[colour.batches.clone()];
            pass!($name, $team, batches, BATCHES_PER_TASK, $view, |$simd, $batch| $kernel);
        }
    };
}

/// The same on the sets of callers' rows.
macro_rules! row_pass {
    ($team:expr, $solver:expr, $state:expr, |$view:ident, $set:ident| $kernel:expr) => {
        for (range, per_task) in &$solver.row_sets.colours {
            let ($view, sets) = (SharedRows::new(&mut $state.bodies), &mut $solver.row_sets.sets[range.clone()]);
            pass!("solve_rows", $team, sets, *per_task, $view, |_simd, $set| $kernel);
        }
    };
}

impl Solver {
    pub(crate) fn run(
        &mut self,
        team: &Team<'_>,
        state: &mut State,
        row_sets: &mut RowSets,
        forces: &mut SubStepForces,
        held_panic: &HeldPanic,
    ) {
        let step = StepContext::new(state);
        self.begin(team, state, &step);
        self.joints.prepare(team, state);
        self.row_sets.prepare(row_sets, &state.bodies, &step);
        self.form_clusters(team, state, (row_sets, held_panic), &step);
        let is_remeasured = row_sets.list.iter().any(|set| set.measure.is_some());
        for sub_step in 0..state.slicing().sub_steps {
            let [start, end] = [sub_step, sub_step + 1].map(|count| count as f32 * step.sub_step_seconds);
            self.apply_forces(team, state, forces, held_panic, start, &step);
            self.integrate_velocities(team, state, &step, sub_step > 0);
            self.run_custom(team, state, (row_sets, held_panic), &step, SolverPass::WarmStart);
            if sub_step == 0 {
                self.joints.warm_start(team, &SharedRows::new(&mut state.bodies));
                row_pass!(team, self, state, |rows, set| set.warm_start(rows));
                self.warm_start(team, state);
            }
            self.clusters.warm_start(team, &SharedRows::new(&mut state.bodies), &self.joints, &step);
            for iteration in 0..step.settings.iterations {
                self.joints.correct(team, &SharedRows::new(&mut state.bodies), sub_step > 0 && iteration == 0);
                row_pass!(team, self, state, |rows, set| set.solve(rows, &step, start, true));
                self.run_custom(team, state, (row_sets, held_panic), &step, SolverPass::Correct);
                self.push_apart(team, state, &step);
            }
            self.clusters.correct(team, &SharedRows::new(&mut state.bodies), &self.joints, &step);
            self.catch_up(team, state, &step);
            self.integrate_positions(team, state, &step);
            self.clusters.repay(team, &SharedRows::new(&mut state.bodies), &self.joints, &step);
            if is_remeasured {
                self.row_sets.remeasure(team, row_sets, &state.bodies, held_panic, end);
                self.clusters.follow(team, &self.row_sets.sets);
            }
            self.run_custom(team, state, (row_sets, held_panic), &step, SolverPass::Relax);
            self.joints.relax(team, &SharedRows::new(&mut state.bodies));
            row_pass!(team, self, state, |rows, set| set.solve(rows, &step, end, false));
            self.relax(team, state, &step);
            self.clusters.relax(team, &SharedRows::new(&mut state.bodies), &self.joints, &step);
        }
        self.finish(team, state, &step);
        self.clusters.finish(state, &mut self.joints, &mut self.row_sets.sets, &step);
        self.row_sets.finish(row_sets, &state.bodies, &step);
        self.joints.finish(team, state);
        state.pairs.follow_with_spares(&state.bodies);
    }

    /// Bodies that strayed far enough from their expected motion to need a sweep.
    pub(crate) fn fast_bodies(&self) -> impl Iterator<Item = u32> {
        let blocks = self.blocks[..self.block_count].iter();
        blocks.flat_map(|block| set_bits(block.fast).map(|lane| block.slots.0[lane]))
    }

    fn begin(&mut self, team: &Team<'_>, state: &mut State, step: &StepContext) {
        self.block_count = state.bodies.awake.len().div_ceil(BLOCK);
        self.blocks.resize_with(self.blocks.len().max(self.block_count), BodyBlock::default);
        for (block, slots) in self.blocks.iter_mut().zip(state.bodies.awake.chunks(BLOCK)) {
            block.assign(slots);
        }
        let rows = SharedRows::new(&mut state.bodies);
        let blocks = &mut self.blocks[..self.block_count];
        pass!("load_bodies", team, blocks, BODY_BLOCKS_PER_TASK, rows, |simd, block| block.load(simd, rows, step));

        state.pairs.colours.tidy(team);
        self.lay_out_batches(state);
        self.knows_joined = false;
        let (batches, state) = (&mut self.batches[..self.batch_count], &*state);
        let level = team.level();
        team.for_each_chunk(batches, BATCHES_PER_TASK, |_, batches, _| {
            zone!("prepare_contacts");
            dispatch!(level, simd => for batch in batches.iter_mut() {
                batch.prepare(simd, state, step);
            });
        });
    }

    fn lay_out_batches(&mut self, state: &mut State) {
        let (Self { colours, batches, batch_count, overflow, .. }, lists) = (self, &mut state.pairs.colours);
        colours.clear();
        *batch_count = 0;
        for (index, is_overflow) in lists.order() {
            let (count, mut first, mut latest) = (lists.count(index), 0, None);
            let mut add = |run: Run| {
                if latest.replace(run.colour) != Some(run.colour) {
                    colours.push(Colour { index, batches: *batch_count..*batch_count });
                }
                batches.resize_with(batches.len().max(*batch_count + 1), Batch::default);
                let batch = &mut batches[*batch_count];
                (batch.colour, batch.first, batch.count, batch.hub) = (index, first, run.count, run.hub);
                (first, *batch_count) = (first + run.count, *batch_count + 1);
                colours.last_mut().expect("a colour has begun").batches.end = *batch_count;
            };
            if is_overflow && count > 0 {
                lists.rearrange(index, |list| overflow.arrange(list, &state.bodies)).iter().copied().for_each(add);
            } else {
                (0..count)
                    .step_by(BLOCK)
                    .for_each(|at| add(Run { count: BLOCK.min(count - at), hub: None, colour: 0 }));
            }
        }
    }

    /// Takes the strained joints and manifolds, and those about them, out of the passes.
    fn form_clusters(
        &mut self,
        team: &Team<'_>,
        state: &mut State,
        callers: (&RowSets, &HeldPanic),
        step: &StepContext,
    ) {
        let contacts = self.batches[..self.batch_count].iter().flat_map(Batch::seeds);
        let joints = self.joints.strained().map(|(joint, strain)| Seed::of_joint(joint, strain, &state.joints));
        let seeds = joints.chain(self.row_sets.seeds(&state.bodies, step)).chain(contacts);
        self.clusters.select(seeds, state, &self.joints, &self.row_sets.sets, step);
        self.note_custom(state, callers);
        self.clusters.prepare(team, state, &self.joints, &self.row_sets.sets, step);
        self.clusters.row_sets().for_each(|set| self.row_sets.sets[set as usize].is_handed_over = true);
        self.joints.hand_over(self.clusters.joints(), step.price);
        for manifold in self.clusters.manifolds() {
            let (index, place) = state.pairs.colours.position(manifold);
            let colour = self.colours.iter().find(|colour| colour.index == index).expect("its colour is laid out");
            let batches = &mut self.batches[colour.batches.start..self.batch_count];
            let batch = &mut batches[batches.partition_point(|it| it.colour == index && it.first <= place) - 1];
            batch.hand_over(place - batch.first);
        }
    }

    /// Gives the bodies what callers' forces add in the sub-step that starts `start` seconds into the slice.
    fn apply_forces(
        &mut self,
        team: &Team<'_>,
        state: &mut State,
        forces: &mut SubStepForces,
        held_panic: &HeldPanic,
        start: f32,
        step: &StepContext,
    ) {
        let (elapsed, seconds) = (state.slicing().index as f32 * step.step_seconds + start, step.sub_step_seconds);
        let bodies = &mut state.bodies;
        for (slot, [force, torque]) in forces.ask(team, bodies, held_panic, [elapsed, seconds]) {
            let (before, change) = (bodies.velocities(slot), bodies.respond(slot, force * seconds, torque * seconds));
            bodies.velocity[slot as usize] = row_of(before.0 + change.0, before.1 + change.1);
            let place = bodies.links[slot as usize].awake as usize;
            self.blocks[place / BLOCK].count_push_as_free(place % BLOCK, change);
        }
    }

    fn integrate_velocities(&mut self, team: &Team<'_>, state: &mut State, step: &StepContext, warm: bool) {
        let (rows, blocks) = (SharedRows::new(&mut state.bodies), &mut self.blocks[..self.block_count]);
        pass!("integrate_velocities", team, blocks, BODY_BLOCKS_PER_TASK, rows, |simd, block| {
            block.integrate_velocities(simd, rows, step, warm)
        });
    }

    fn warm_start(&mut self, team: &Team<'_>, state: &mut State) {
        let rows = SharedRows::new(&mut state.bodies);
        coloured_pass!("warm_start", team, self, rows, |simd, batch| batch.warm_start(simd, rows));
    }

    fn push_apart(&mut self, team: &Team<'_>, state: &mut State, step: &StepContext) {
        let rows = SharedRows::new(&mut state.bodies);
        coloured_pass!("push_apart", team, self, rows, |simd, batch| batch.push_apart(simd, rows, step));
    }

    /// Passes blows along the joints that they would open. The next sub-step does not add those impulses again.
    fn catch_up(&mut self, team: &Team<'_>, state: &mut State, step: &StepContext) {
        if !self.joints.catch_up(team, &SharedRows::new(&mut state.bodies), &state.joints, false) {
            return;
        }
        if !std::mem::replace(&mut self.knows_joined, true) {
            self.batches[..self.batch_count].iter_mut().for_each(|batch| batch.note_joined(&state.joints));
        }
        self.count_as_free(team, state, -1.0);
        let rows = SharedRows::new(&mut state.bodies);
        for round in 0..CATCH_UP_ROUNDS {
            if !self.joints.catch_up(team, &rows, &state.joints, true) {
                break;
            }
            if round < CATCH_UP_ROUNDS_OF_CONTACTS {
                coloured_pass!("catch_up", team, self, rows, |simd, batch| batch.catch_up(simd, rows, step));
            }
        }
        self.count_as_free(team, state, 1.0);
    }

    fn count_as_free(&mut self, team: &Team<'_>, state: &mut State, sign: f32) {
        let (rows, blocks) = (SharedRows::new(&mut state.bodies), &mut self.blocks[..self.block_count]);
        pass!("catch_up", team, blocks, BODY_BLOCKS_PER_TASK, rows, |simd, block| block
            .count_as_free(simd, rows, sign));
    }

    fn integrate_positions(&mut self, team: &Team<'_>, state: &mut State, step: &StepContext) {
        let (rows, blocks) = (SharedRows::new(&mut state.bodies), &mut self.blocks[..self.block_count]);
        pass!("integrate_positions", team, blocks, BODY_BLOCKS_PER_TASK, rows, |simd, block| {
            block.integrate_positions(simd, rows, step)
        });
    }

    fn relax(&mut self, team: &Team<'_>, state: &mut State, step: &StepContext) {
        let rows = SharedRows::new(&mut state.bodies);
        coloured_pass!("relax", team, self, rows, |simd, batch| batch.relax(simd, rows, step));
    }

    fn finish(&mut self, team: &Team<'_>, state: &mut State, step: &StepContext) {
        let manifolds = ManifoldRows::new(&mut state.pairs.manifolds);
        let batches = &mut self.batches[..self.batch_count];
        pass!("store_contacts", team, batches, BATCHES_PER_TASK, manifolds, |simd, batch| {
            batch.store(simd, manifolds, step)
        });

        let (rows, blocks) = (SharedRows::new(&mut state.bodies), &mut self.blocks[..self.block_count]);
        pass!("store_bodies", team, blocks, BODY_BLOCKS_PER_TASK, rows, |simd, block| block.store(simd, rows, step));
    }
}
