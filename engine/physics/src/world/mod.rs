//! The world that users hold, and the order of its stages.

mod colliders;
mod edit;
mod fields;
mod forces;
mod hash;
mod inspect;
mod late_targets;
mod lift;
mod origin;
mod read;
mod slices;
mod snapshot;

use std::sync::Arc;

pub use inspect::ContactPoint;
pub use lift::Standing;
pub use read::Counts;
use sinew_core::{SimdLevel, Stage, StageTimes, Team, Workers, plot};
pub use snapshot::Snapshot;

use crate::broad::{BroadPhase, Refit};
use crate::constraint::{RowSets, SubStepForces};
use crate::error::check;
use crate::events::EventStage;
use crate::hooks::HeldPanic;
use crate::narrow::NarrowPhase;
use crate::settings::STEP_SECONDS;
use crate::sleep::Islands;
use crate::solver::Solver;
use crate::store::State;
use crate::sweep::Sweeps;
use crate::walker::WalkerStage;
use crate::{BodyId, ContactHooks, Error, Settings};

/// A world of rigid bodies. The same calls give the same bits at any thread count and SIMD level.
#[derive(Default)]
pub struct Physics {
    pub(crate) state: State,
    pub(crate) hooks: Option<Arc<dyn ContactHooks>>,
    pub(crate) held_panic: HeldPanic,
    /// The level of the latest step, which edits and queries use too.
    pub(crate) level: SimdLevel,
    moved: Vec<BodyId>,
    /// How many of the kinematic targets were given before this step began.
    targets_under_way: usize,
    pub(crate) event_stage: EventStage,
    /// For the next solve.
    pub(crate) row_sets: RowSets,
    pub(crate) sub_step_forces: SubStepForces,
    /// The bodies of the walkers that a caller's solver may push in this step.
    pub(crate) pushed_walkers: Vec<u32>,
    /// The rows of the latest solve.
    pub(crate) solved_row_sets: RowSets,
    // What follows holds nothing but buffers.
    pub(crate) walker_stage: WalkerStage,
    late_starters: Vec<u32>,
    starts: Vec<slices::Start>,
    refit: Refit,
    broad: BroadPhase,
    narrow: NarrowPhase,
    solver: Solver,
    sweeps: Sweeps,
    islands: Islands,
}

impl Physics {
    /// An empty world with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The settings in force.
    pub fn settings(&self) -> Settings {
        self.state.settings
    }

    /// Replaces the settings. A change of gravity, or turning sleep off, wakes every body.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        settings.validate()?;
        let before = std::mem::replace(&mut self.state.settings, settings);
        if before.gravity != settings.gravity || (before.sleep && !settings.sleep) {
            self.wake_all();
        }
        Ok(())
    }

    pub(crate) fn wake_all(&mut self) {
        for slot in 0..self.state.bodies.info.len() as u32 {
            if self.state.bodies.info[slot as usize].is_some() {
                self.state.wake(slot);
            }
        }
    }

    /// Sets the game's say in the pairs of colliders that have [`hooks`](crate::Collider::hooks) on.
    pub fn set_hooks(&mut self, hooks: Option<Arc<dyn ContactHooks>>) {
        self.hooks = hooks.map(|hooks| self.held_panic.guard(hooks));
    }

    /// Takes one step of `seconds`, and says how long each stage took.
    pub fn step(&mut self, workers: &mut Workers, seconds: f32) -> Result<StageTimes, Error> {
        workers.run(|team| {
            let mut times = StageTimes::default();
            times.measure(Stage::Control, || self.control(team, seconds))?;
            times.measure(Stage::Walkers, || self.walkers(team));
            times.measure(Stage::BroadPhase, || self.broad_phase(team));
            times.measure(Stage::NarrowPhase, || self.narrow_phase(team));
            times.measure(Stage::Solve, || self.solve(team));
            Ok(times)
        })
    }

    /// Begins a step of `seconds`: kinematic targets become velocities.
    ///
    /// This, [`walkers`](Self::walkers) and the stages below are [`step`](Self::step) taken apart, for callers that run their own work in
    /// between. Call each once, in order. The world may be edited and queried between any two.
    pub fn control(&mut self, team: &Team<'_>, seconds: f32) -> Result<(), Error> {
        check::that(STEP_SECONDS.contains(&seconds), "the time step", "from 1e-6 to 10 seconds", seconds)?;
        self.level = team.level();
        self.state.slicing = None;
        if std::mem::replace(&mut self.state.step_seconds, seconds) != seconds {
            self.refit.awake_bodies(team, &mut self.state);
        }
        self.start_towards_targets();
        Ok(())
    }

    /// Finds the pairs of pieces whose boxes have begun to overlap.
    pub fn broad_phase(&mut self, team: &Team<'_>) {
        self.broad.find_pairs(team, &mut self.state);
    }

    /// Brings the pairs' contact manifolds up to date.
    pub fn narrow_phase(&mut self, team: &Team<'_>) {
        if !self.state.pieces.moved.is_empty() {
            // Edits since the broad phase would otherwise leave pairs and boxes out of step.
            self.broad_phase(team);
        }
        self.narrow.run(team, &mut self.state, self.hooks.as_deref());
    }

    /// Ends a step: solves contacts, moves the bodies, sweeps the fast ones and puts still islands to sleep.
    pub fn solve(&mut self, team: &Team<'_>) {
        if self.state.step_seconds == 0.0 {
            return;
        }
        self.state.apply_gravity_fields();
        self.advance(team);
        self.row_sets.hold_sleepers(&self.state);
        std::mem::swap(&mut self.row_sets, &mut self.solved_row_sets);
        self.row_sets.clear();
        self.sub_step_forces.clear();
        self.moved.clear();
        self.moved.extend(self.state.bodies.awake.iter().map(|&slot| self.state.bodies.id(slot)));
        self.stop_at_targets();
        self.settle_walkers();
        self.pushed_walkers.clear();
        self.follow_with_origins();
        self.refit.awake_bodies(team, &mut self.state);
        self.raise_events(team);
        self.islands.put_still_ones_to_sleep(&mut self.state, &self.solved_row_sets);
        self.state.steps += 1;

        plot!("awake bodies", self.state.bodies.awake.len());
        plot!("bodies", self.counts().bodies);
        plot!("pairs", self.counts().pairs);
        plot!("contacts", self.counts().contacts);
        self.held_panic.resume();
    }

    /// Gives a body's pieces their poses and boxes after an edit.
    pub(crate) fn refit_body(&mut self, slot: u32) {
        self.unfold_if_far(slot);
        self.refit.bodies(&Team::serial(self.level), &mut self.state, &[slot]);
        self.state.note_scenery_edit(slot);
        self.state.touch(slot);
    }
}
