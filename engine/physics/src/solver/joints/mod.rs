//! The joints' part in each stage of the solver.
//!
//! A joint is up to eight rows, each of which locks, limits or drives one coordinate. `lanes` measures all joints and
//! solves them one at a time. `terms` gives those for which that is not enough to the clusters.

mod islands;
mod lanes;
mod palettes;
mod plan;
mod terms;

use sinew_core::{Team, zone};
pub(super) use terms::{JOINT_YIELD, MOTOR_YIELD};

use crate::divided::Divided;
use crate::joint::layout::MAX_ROWS;
use crate::joint::store::WORLD;
use crate::joint::{JointBreak, Joints};
use crate::lists::set_bits;
use crate::solver::SharedRows;
use crate::store::State;
use islands::Islands;
use lanes::{Block, Outcome, Pass, Timing};
use plan::Plan;
use terms::Terms;

const BLOCKS_PER_TASK: usize = 8;

/// Holds nothing that does not follow from the state.
#[derive(Default)]
pub(crate) struct JointSolver {
    plan: Plan,
    timing: Timing,
    outcome: Outcome,
    islands: Islands,
    /// Between the slices of a step: the joints, each with its rows' impulses so far.
    carried: Vec<(u32, [f32; MAX_ROWS])>,
}

impl JointSolver {
    /// The bodies' `response` rows must be filled.
    pub(crate) fn prepare(&mut self, team: &Team<'_>, state: &mut State) {
        self.plan.update(&mut state.joints, &state.bodies);
        self.timing = Timing::new(state.step_seconds, &state.slicing());
        let (level, timing, joints, shared) =
            (team.level(), &self.timing, &state.joints, SharedRows::new(&mut state.bodies));
        #[expect(unsafe_code, reason = "tasks share the bodies' rows")]
        // SAFETY: preparing only reads them.
        let shared = unsafe { Divided::new(&shared) };
        team.for_each_chunk(self.plan.blocks_mut(), BLOCKS_PER_TASK, |_, blocks, _| {
            zone!("prepare_joints");
            lanes::prepare(level, blocks, joints, shared.view(), timing);
        });
        for (joint, totals) in self.carried.drain(..).filter(|_| state.slicing().index > 0) {
            let (block, lane) = self.plan.place(joint);
            self.plan.blocks_mut()[block].set_totals(lane, totals);
        }
    }

    /// The slots of the joints that this step solves.
    pub(crate) fn awake(&self) -> impl Iterator<Item = u32> {
        self.plan.joints()
    }

    /// The joints that the passes would not hold well enough, each with how many times too far it would give.
    pub(crate) fn strained(&self) -> impl Iterator<Item = (u32, f32)> {
        let blocks = self.plan.blocks().iter();
        blocks.flat_map(|block| set_bits(block.strained).map(|lane| (block.joints.0[lane], block.strain.0[lane])))
    }

    #[inline]
    pub(crate) fn terms(&self, joint: u32) -> Terms<'_> {
        let (block, lane) = self.plan.place(joint);
        Terms { block: &self.plan.blocks()[block], lane }
    }

    /// Has the passes measure these joints, but leave their solving to clusters for this step. If those that are
    /// left are strained, the passes get more rounds.
    pub(crate) fn hand_over(&mut self, joints: impl Iterator<Item = (u32, bool)>, price: f32) {
        for (joint, is_whole) in joints {
            let (block, lane) = self.plan.place(joint);
            self.plan.blocks_mut()[block].hand_over(lane, is_whole);
        }
        self.timing.effort = lanes::effort(self.plan.blocks(), price);
    }

    /// Takes a joint back with the impulses of its cluster's rows: of the last sub-step, and of all.
    pub(crate) fn take_back(&mut self, joint: u32, impulses: &[f64], totals: &[f64], is_broken: bool) {
        let (terms, (block, lane)) = (self.terms(joint), self.plan.place(joint));
        let (impulses, totals) = (terms.gather(impulses), terms.gather(totals));
        let block = &mut self.plan.blocks_mut()[block];
        for (row, (impulse, total)) in block.rows.iter_mut().zip(impulses.into_iter().zip(totals)) {
            (row.impulse.0[lane], row.total.0[lane]) = (impulse, row.total.0[lane] + total);
        }
        block.broken |= u32::from(is_broken) << lane;
    }

    /// On the first sub-step only.
    pub(crate) fn warm_start(&mut self, team: &Team<'_>, shared: &SharedRows<'_>) {
        let level = team.level();
        by_colour(&mut self.plan, team, shared, |blocks, shared| lanes::warm_start(level, blocks, shared));
    }

    /// The pass before the bodies move. `follows_replay` if it is the first of any sub-step but the first.
    pub(crate) fn correct(&mut self, team: &Team<'_>, shared: &SharedRows<'_>, follows_replay: bool) {
        self.pass(team, shared, Pass { biased: true, follows_replay, round: 0 });
    }

    /// The pass after the bodies have moved.
    pub(crate) fn relax(&mut self, team: &Team<'_>, shared: &SharedRows<'_>) {
        self.pass(team, shared, Pass { biased: false, follows_replay: false, round: 0 });
    }

    /// Says whether the move would open any joint that can catch up. With `acts`, it stops those.
    pub(crate) fn catch_up(&mut self, team: &Team<'_>, shared: &SharedRows<'_>, joints: &Joints, acts: bool) -> bool {
        let (level, timing) = (team.level(), &self.timing);
        by_colour(&mut self.plan, team, shared, |blocks, shared| {
            zone!("catch_up");
            lanes::catch_up(level, blocks, shared, timing, acts);
        });
        self.islands.sort(&mut self.plan, joints, shared.links)
    }

    fn pass(&mut self, team: &Team<'_>, shared: &SharedRows<'_>, pass: Pass) {
        let (level, timing) = (team.level(), &self.timing);
        for round in 0..pass.rounds(timing.effort) {
            by_colour(&mut self.plan, team, shared, |blocks, shared| {
                zone!("solve_joints");
                lanes::solve(level, blocks, shared, timing, Pass { round, ..pass });
            });
        }
    }

    /// Stores what the joints bore, keeps running motors awake and breaks what was overloaded.
    pub(crate) fn finish(&mut self, team: &Team<'_>, state: &mut State) {
        zone!("store_joints");
        let shared = SharedRows::new(&mut state.bodies);
        lanes::finish(team.level(), self.plan.blocks(), &mut state.joints, &shared, &self.timing, &mut self.outcome);

        for joint in self.outcome.running.drain(..) {
            for body in state.joints.link(joint).bodies.into_iter().filter(|&body| body != WORLD) {
                state.bodies.still_seconds[body as usize] = 0.0;
            }
        }
        self.outcome.overloaded.sort_unstable();
        let slicing = state.slicing();
        if slicing.index == 0 {
            state.joints.broken.clear();
        }
        for block in self.plan.blocks().iter().filter(|_| slicing.index + 1 < slicing.count) {
            let lanes = (0..block.count).filter(|lane| block.broken >> lane & 1 == 0);
            self.carried.extend(lanes.map(|lane| (block.joints.0[lane], block.rows.map(|row| row.total.0[lane]))));
        }
        for slot in self.outcome.overloaded.drain(..) {
            let ((a, b), (force, torque)) = (state.joint_bodies(slot), state.joint_reaction(slot));
            let (joint, user_data) = (state.joints.id(slot), state.joints.get(slot).user_data);
            state.joints.broken.push(JointBreak { joint, a, b, user_data, step: state.steps + 1, force, torque });
            state.remove_joint(slot);
        }
    }
}

/// Has `kernel` write the blocks' dynamic bodies, one colour after another.
fn by_colour(
    plan: &mut Plan,
    team: &Team<'_>,
    shared: &SharedRows<'_>,
    kernel: impl Fn(&mut [Box<Block>], &SharedRows<'_>) + Sync,
) {
    #[expect(unsafe_code, reason = "tasks write the rows of their own bodies")]
    // SAFETY: in one colour a dynamic body is in one block, and others are only read.
    let shared = unsafe { Divided::new(shared) };
    plan.for_each_colour(|colour| {
        team.for_each_chunk(colour, BLOCKS_PER_TASK, |_, blocks, _| kernel(blocks, shared.view()));
    });
}
