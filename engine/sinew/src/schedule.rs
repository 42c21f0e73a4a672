//! The stages of a step and of a frame, in order.

use hecs::World;
use sinew_core::{Stage, Team, profile, zone};

use crate::sync::Parts;
use crate::{Error, Simulation, When};

/// Stages that run as one pass, from the first to the last, and the function that runs them.
struct Pass(Stage, Stage, fn(&mut Simulation, &Team<'_>) -> Result<(), Error>);

const STEP: &[Pass] = &[
    Pass(Stage::Control, Stage::Control, Simulation::control),
    Pass(Stage::Walkers, Stage::Walkers, Simulation::walkers),
    Pass(Stage::BroadPhase, Stage::BroadPhase, Simulation::broad_phase),
    Pass(Stage::NarrowPhase, Stage::NarrowPhase, Simulation::narrow_phase),
    Pass(Stage::Solve, Stage::Solve, Simulation::solve),
    Pass(Stage::Sample, Stage::Blend, Simulation::sample_and_blend),
    Pass(Stage::Ik, Stage::Ik, Simulation::ik),
    Pass(Stage::Secondary, Stage::Secondary, Simulation::secondary),
];

const FRAME: &[Pass] = &[Pass(Stage::Skin, Stage::Skin, Simulation::skin)];

impl Simulation {
    pub(crate) fn take_step(&mut self, world: &mut World) -> Result<(), Error> {
        zone!("step");
        self.sync(world)?;
        self.replaying = Some(self.step < self.frontier);
        self.events.stamp = (self.step + 1, self.is_replaying());
        let outcome = self.run_passes(world, STEP);
        if self.replaying.take() == Some(true) && self.step == self.frontier {
            self.end_replay();
        }
        self.frontier = self.frontier.max(self.step);
        self.drawing.write_transforms(world, &self.registry);
        profile::mark_step();
        outcome
    }

    pub(crate) fn run_presentation(&mut self, world: &mut World, blend: f32, seconds: f32) -> Result<(), Error> {
        zone!("present");
        self.drawing.begin_frame(&self.registry, self.step, blend, seconds);
        self.run_passes(world, FRAME)
    }

    /// The start of `control`: the part whose state is in the world's components.
    fn control_by_components(&mut self, world: &mut World) -> Result<(), Error> {
        let (_zone, watch) = (Stage::Control.zone(), profile::Stopwatch::start());
        let outcome = self.follow_paths(world).and(self.move_water(world));
        self.times.add(Stage::Control, watch.elapsed());
        outcome
    }

    fn control(&mut self, team: &Team<'_>) -> Result<(), Error> {
        let seconds = self.clock.step_seconds();
        self.control_characters(team, seconds)?;
        self.times.measure(Stage::Control, || self.physics.control(team, seconds))?;
        Ok(())
    }

    fn walkers(&mut self, team: &Team<'_>) -> Result<(), Error> {
        self.times.measure(Stage::Walkers, || self.physics.walkers(team));
        self.drive_ragdolls(team)
    }

    fn broad_phase(&mut self, team: &Team<'_>) -> Result<(), Error> {
        self.times.measure(Stage::BroadPhase, || self.physics.broad_phase(team));
        Ok(())
    }

    fn narrow_phase(&mut self, team: &Team<'_>) -> Result<(), Error> {
        self.times.measure(Stage::NarrowPhase, || self.physics.narrow_phase(team));
        Ok(())
    }

    fn solve(&mut self, team: &Team<'_>) -> Result<(), Error> {
        self.times.measure(Stage::Solve, || self.physics.solve(team));
        self.step += 1;
        zone!("publish");
        self.publish_bodies();
        self.place_characters(team);
        self.raise_physics_events();
        Ok(())
    }

    fn sample_and_blend(&mut self, team: &Team<'_>) -> Result<(), Error> {
        self.pose_characters(team)
    }

    fn ik(&mut self, team: &Team<'_>) -> Result<(), Error> {
        self.solve_characters(team);
        Ok(())
    }

    fn secondary(&mut self, team: &Team<'_>) -> Result<(), Error> {
        self.finish_characters(team);
        Ok(())
    }

    fn skin(&mut self, team: &Team<'_>) -> Result<(), Error> {
        self.skin_characters(team);
        Ok(())
    }

    fn publish_bodies(&mut self) {
        for &body in self.physics.moved() {
            if let (Some(slot), Some(pose)) = (self.registry.slot_of_body(body), self.physics.pose(body))
                && !self.registry.record(slot).parts.any(Parts::CHARACTER)
            {
                self.drawing.advance(slot, pose, self.step);
            }
        }
    }

    /// Runs passes with the systems between them. Threads are recruited once for each stretch that has no system, and
    /// let go for the systems, which may want the pool for themselves.
    fn run_passes(&mut self, world: &mut World, mut passes: &[Pass]) -> Result<(), Error> {
        // An entity that a system spawns wrongly must not leave the step half done.
        let mut refusal = Ok(());
        while !passes.is_empty() {
            let is_interrupted =
                |pair: &[Pass]| self.systems.any(pair[0].moments_after().chain([When::Before(pair[1].0)]));
            let length = passes.windows(2).position(is_interrupted).map_or(passes.len(), |index| index + 1);
            let (stretch, rest) = passes.split_at(length);
            passes = rest;

            refusal = refusal.and(self.run_systems(world, When::Before(stretch[0].0)));
            if stretch[0].0 == Stage::Control {
                refusal = refusal.and(self.control_by_components(world));
            }
            self.with_team(|sim, team| stretch.iter().try_for_each(|pass| pass.2(sim, team)))?;
            for moment in stretch[length - 1].moments_after() {
                refusal = refusal.and(self.run_systems(world, moment));
            }
        }
        refusal
    }
}

impl Pass {
    /// The moments that come once the pass has run, which include any between its stages.
    fn moments_after(&self) -> impl Iterator<Item = When> + use<> {
        let stages = &Stage::ALL[self.0 as usize..=self.1 as usize];
        stages.iter().flat_map(|&stage| [When::Before(stage), When::After(stage)]).skip(1)
    }
}
