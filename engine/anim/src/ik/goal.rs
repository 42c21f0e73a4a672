use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::SimdLevel;
use sinew_core::lanes::BLOCK;

use super::limb_kernel::LimbBlock;
use super::target::Demand;
use super::turn::{shift_joint, turn_joint};
use super::{Chain, FullBody, LookAt, TwoBone};
use crate::{ModelPose, Pose, Skeleton};

/// One step of a character's inverse kinematics. Cloning one allocates nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a box would allocate in every snapshot")]
pub enum Goal {
    /// An arm or a leg.
    TwoBone(TwoBone),
    /// A gaze.
    LookAt(LookAt),
    /// A chain of any length.
    Chain(Chain),
    /// Several targets at once.
    FullBody(FullBody),
    /// Moves a joint with all that hangs from it, as foot planting does the pelvis.
    Shift {
        /// The joint.
        joint: usize,
        /// How far it moves, in model space.
        offset: Vec3,
    },
    /// Turns a joint about its own position, with all that hangs from it.
    Turn {
        /// The joint.
        joint: usize,
        /// The turn, in model space.
        turn: Quat,
    },
}

macro_rules! goal_from {
    ($($solver:ident),*) => {$(
        impl From<$solver> for Goal {
            fn from(solver: $solver) -> Self {
                Self::$solver(solver)
            }
        }
    )*};
}
goal_from!(TwoBone, LookAt, Chain, FullBody);

impl Goal {
    /// Whether the skeleton has all the goal's joints. A goal that does not fit is skipped.
    pub fn fits(&self, skeleton: &Skeleton) -> bool {
        let exists = |joint: usize| joint < skeleton.joint_count();
        match self {
            Self::TwoBone(limb) => limb.joints().into_iter().all(exists),
            Self::LookAt(gaze) => gaze.joints().all(exists),
            Self::Chain(chain) => chain.fits(skeleton),
            Self::FullBody(body) => body.fits(skeleton),
            Self::Shift { joint, .. } | Self::Turn { joint, .. } => exists(*joint),
        }
    }

    /// Bends the pose to the goal.
    pub fn solve(&self, skeleton: &Skeleton, local: &mut Pose, model: &mut ModelPose) {
        match self {
            _ if !self.fits(skeleton) => {}
            Self::TwoBone(limb) => limb.solve(skeleton, local, model),
            Self::LookAt(gaze) => gaze.solve(skeleton, local, model),
            Self::Chain(chain) => chain.solve(skeleton, local, model),
            Self::FullBody(body) => body.solve(skeleton, local, model),
            Self::Shift { joint, offset } => {
                shift_joint(skeleton, local, model, *joint, *offset);
                model.update_subtree(skeleton, local, *joint);
            }
            Self::Turn { joint, turn } => {
                turn_joint(skeleton, local, model, *joint, *turn);
                model.update_subtree(skeleton, local, *joint);
            }
        }
    }
}

/// One character, as [`solve_goals`] sees it.
#[derive(Debug)]
pub struct Subject<'a> {
    /// Its skeleton.
    pub skeleton: &'a Skeleton,
    /// Its goals, in the order in which they are solved.
    pub goals: &'a [Goal],
    /// Its local pose.
    pub local: &'a mut Pose,
    /// The same pose in model space.
    pub model: &'a mut ModelPose,
}

/// Solves every character's goals in order, with the two-bone limbs of different characters side by side in SIMD lanes.
///
/// The characters need not share a skeleton, and the bits are those that [`Goal::solve`] gives.
pub fn solve_goals<T>(level: SimdLevel, characters: &mut [T], open: impl Fn(&mut T) -> Subject<'_>) {
    for characters in characters.chunks_mut(BLOCK) {
        let rounds = characters.iter_mut().map(|character| open(character).goals.len()).max().unwrap_or(0);
        for round in 0..rounds {
            solve_round(level, round, characters, &open);
        }
    }
}

fn solve_round<T>(level: SimdLevel, round: usize, characters: &mut [T], open: &impl Fn(&mut T) -> Subject<'_>) {
    let mut block = LimbBlock::default();
    let (mut waiting, mut lanes) = ([(0, Demand::default()); BLOCK], 0);
    for (index, character) in characters.iter_mut().enumerate() {
        let Subject { skeleton, goals, local, model } = open(character);
        match goals.get(round).filter(|goal| goal.fits(skeleton)) {
            Some(Goal::TwoBone(limb)) => {
                let (problem, demand) = limb.problem(skeleton, model);
                block.set(lanes, &problem);
                waiting[lanes] = (index, demand);
                lanes += 1;
            }
            Some(goal) => goal.solve(skeleton, local, model),
            None => {}
        }
    }
    block.solve(level, lanes);
    for (lane, (index, demand)) in waiting[..lanes].iter().enumerate() {
        let Subject { skeleton, goals, local, model } = open(&mut characters[*index]);
        if let Goal::TwoBone(limb) = &goals[round] {
            limb.apply(skeleton, local, model, block.turns(lane), demand);
        }
    }
}
