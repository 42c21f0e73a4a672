//! The joints' part in each stage of the solver.

use sinew_core::{Team, zone};

use super::JointBreak;
use super::lanes::{self, EFFORTS, Outcome, Pass, Timing};
use super::plan::Plan;
use super::store::WORLD;
use crate::solver::SharedRows;
use crate::store::State;

const BLOCKS_PER_TASK: usize = 8;

/// Holds nothing that does not follow from the state.
#[derive(Default)]
pub(crate) struct JointSolver {
    plan: Plan,
    timing: Timing,
    outcome: Outcome,
}

impl JointSolver {
    /// The bodies' `response` rows must be filled.
    pub(crate) fn prepare(&mut self, team: &Team<'_>, state: &mut State) {
        if !state.joints.plan.0 || (self.plan.weighed_limbs && !state.joints.motors.0) {
            zone!("plan_joints");
            self.plan.make(&state.joints, &state.bodies);
            (state.joints.plan.0, state.joints.motors.0) = (true, true);
        }
        self.timing = Timing::new(state.step_seconds, state.settings.sub_steps_in(state.step_seconds));
        let (level, timing, joints, shared) =
            (team.level(), &self.timing, &state.joints, SharedRows::new(&mut state.bodies));
        for schedule in &mut self.plan.iterated {
            team.for_each_chunk(schedule.blocks_mut(), BLOCKS_PER_TASK, |_, blocks, _| {
                zone!("prepare_joints");
                lanes::prepare(level, blocks, joints, &shared, timing);
            });
        }
        team.for_each_chunk(self.plan.direct(), 1, |_, islands, _| islands[0].prepare(level, joints, &shared, timing));
        state.joints.motors.0 = true;
    }

    /// On the first sub-step only.
    pub(crate) fn warm_start(&mut self, team: &Team<'_>, shared: &SharedRows<'_>) {
        let level = team.level();
        for schedule in &mut self.plan.iterated {
            schedule.for_each_colour(|colour| {
                team.for_each_chunk(colour, BLOCKS_PER_TASK, |_, blocks, _| lanes::warm_start(level, blocks, shared));
            });
        }
        team.for_each_chunk(self.plan.direct(), 1, |_, islands, _| islands[0].warm_start(shared));
    }

    /// The pass before the bodies move. `follows_replay` if it is the first of any sub-step but the first.
    pub(crate) fn correct(&mut self, team: &Team<'_>, shared: &SharedRows<'_>, follows_replay: bool) {
        self.pass(team, shared, Pass { biased: true, follows_replay, measures: false, last: false });
    }

    /// The pass after the bodies have moved.
    pub(crate) fn relax(&mut self, team: &Team<'_>, shared: &SharedRows<'_>) {
        self.pass(team, shared, Pass { biased: false, follows_replay: false, measures: true, last: true });
    }

    fn pass(&mut self, team: &Team<'_>, shared: &SharedRows<'_>, pass: Pass) {
        let (level, timing) = (team.level(), &self.timing);
        for (schedule, effort) in self.plan.iterated.iter_mut().zip(EFFORTS) {
            // The passes before the move do more for a joint's stiffness.
            let rounds = if pass.biased { effort.passes } else { effort.passes.div_ceil(2) };
            for round in 0..rounds {
                let (pass, timing) = (pass.round(round, rounds), &timing.with_effort(effort));
                schedule.for_each_colour(|colour| {
                    team.for_each_chunk(colour, BLOCKS_PER_TASK, |_, blocks, _| {
                        zone!("solve_joints");
                        lanes::solve(level, blocks, shared, timing, pass);
                    });
                });
            }
        }
    }

    /// Either pass for the direct islands. It follows the contacts', which would knock their light links out of place.
    pub(crate) fn solve_directly(&mut self, team: &Team<'_>, shared: &SharedRows<'_>, biased: bool) {
        let (level, timing) = (team.level(), &self.timing);
        team.for_each_chunk(self.plan.direct(), 1, |_, islands, _| {
            zone!("solve_joints_directly");
            islands[0].solve(level, shared, timing, biased);
        });
    }

    /// Closes what the solver and the sweeps have left open in limbs.
    pub(crate) fn mend(&mut self, state: &mut State) {
        // A joint that has just broken is still in the plan.
        if state.joints.broken.is_empty() {
            zone!("mend_limbs");
            let blocks = self.plan.iterated.iter().flat_map(|schedule| schedule.blocks());
            self.plan.limbs.mend(blocks, &state.joints, &mut state.bodies);
        }
    }

    /// Stores what the joints bore, keeps running motors awake and breaks what was overloaded.
    pub(crate) fn finish(&mut self, team: &Team<'_>, state: &mut State) {
        zone!("store_joints");
        let shared = SharedRows::new(&mut state.bodies);
        let mut store = |blocks: &_| {
            lanes::finish(team.level(), blocks, &mut state.joints, &shared, &self.timing, &mut self.outcome);
        };
        self.plan.iterated.iter().for_each(|schedule| store(schedule.blocks()));
        self.plan.direct().iter().for_each(|island| store(island.blocks()));

        for joint in self.outcome.running.drain(..) {
            for body in state.joints.link(joint).bodies.into_iter().filter(|&body| body != WORLD) {
                state.bodies.still_seconds[body as usize] = 0.0;
            }
        }
        self.outcome.overloaded.sort_unstable();
        state.joints.broken.clear();
        for slot in self.outcome.overloaded.drain(..) {
            let ((a, b), (force, torque)) = (state.joint_bodies(slot), state.joint_reaction(slot));
            let (joint, user_data) = (state.joints.id(slot), state.joints.get(slot).user_data);
            state.joints.broken.push(JointBreak { joint, a, b, user_data, step: state.steps + 1, force, torque });
            state.remove_joint(slot);
        }
    }
}
