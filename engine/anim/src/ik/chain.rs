use glam::Quat;
use serde::{Deserialize, Serialize};
use sinew_core::math;

use super::jacobian::{DEFAULT_RESTARTS, DEFAULT_STEPS, Problem, Wanted};
use super::linkage::{Linkage, TOLERANCE, Tree};
use super::target::{Demand, onset};
use super::turn::check_below;
use super::{Limit, Target, heuristics};
use crate::{Error, ModelPose, Pose, Skeleton};

/// By then the sweeps have set the shape, and further ones would only creep.
const DEFAULT_SWEEPS: u16 = 16;

/// How a [`Chain`] is solved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChainMethod {
    /// Cyclic coordinate descent, which bends the joints near the tip most.
    Ccd,
    /// Forward and backward reaching, which drags the chain like a rope.
    Fabrik,
    /// A damped least-squares Jacobian, which spreads the turn over all joints and copes best with limits.
    DampedLeastSquares,
}

/// A tail, a spine or a robot's arm: the joints from one down to another, with optional limits.
///
/// ```
/// use sinew_anim::humanoid;
/// use sinew_anim::ik::{Chain, ChainMethod, Limit, Target};
///
/// let model = humanoid::model();
/// let skeleton = model.skeleton();
/// let (mut local, mut pose) = (skeleton.rest_pose().clone(), skeleton.rest_model_pose().clone());
/// let hand = skeleton.joint("left_hand")?;
///
/// let mut arm = Chain::new(skeleton, skeleton.joint("left_shoulder")?, hand, ChainMethod::DampedLeastSquares)?
///     .limit(skeleton.joint("left_forearm")?, Limit::hinge([0.0, -1.0, 0.0], 0.0, 2.5))?;
/// arm.target = Target::at([0.2, 1.3, 0.4]);
/// arm.solve(skeleton, &mut local, &mut pose);
/// assert!(pose.position(hand).distance(arm.target.position) < 1e-3);
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[doc(alias("fabrik", "ccd"))]
pub struct Chain {
    /// What the end joint should do.
    pub target: Target,
    /// The most sweeps of CCD or FABRIK. Solving stops as soon as the target is reached.
    pub sweeps: u16,
    /// The most steps of damped least squares. Under CCD and FABRIK they close any gap that the sweeps leave.
    pub steps: u16,
    /// How often to start again from another pose when limits trap the chain short of its target.
    ///
    /// A pose found so may be far from the last frame's. With 0, the chain stays against its limits instead.
    pub restarts: u8,
    method: ChainMethod,
    tree: Tree,
}

impl Chain {
    /// A chain of up to 64 joints whose target has no weight yet.
    pub fn new(skeleton: &Skeleton, root: usize, end: usize, method: ChainMethod) -> Result<Self, Error> {
        check_below(skeleton, end, root)?;
        let tree = Tree::new(skeleton, root, &[end])?;
        Ok(Self {
            target: Target::default(),
            sweeps: DEFAULT_SWEEPS,
            steps: DEFAULT_STEPS,
            restarts: DEFAULT_RESTARTS,
            method,
            tree,
        })
    }

    /// Limits one of the chain's joints.
    pub fn limit(mut self, joint: usize, limit: Limit) -> Result<Self, Error> {
        self.tree.set_limit(joint, limit).map(|()| self)
    }

    /// Turns the joints. Only the end joint turns to meet the target's rotation.
    pub fn solve(&self, skeleton: &Skeleton, local: &mut Pose, model: &mut ModelPose) {
        let mut linkage = Linkage::new(&self.tree, skeleton, local, model);
        let end = self.tree.len() - 1;
        let demand = linkage.demand(model, end, &self.target, 0.0);
        let share = onset(demand.position_weight.max(demand.rotation_weight));
        if share == 0.0 {
            return;
        }
        linkage.enforce_limits();
        if demand.position_weight > 0.0 {
            linkage.pre_bend(end, demand.position);
            self.reach(&mut linkage, end, &demand);
        }
        if demand.rotation_weight > 0.0 {
            let turn = demand.rotation * linkage.links()[end].frame.conjugate();
            linkage.turn(end, math::slerp(Quat::IDENTITY, turn, demand.rotation_weight));
        }
        linkage.write(share, skeleton, local, model);
    }

    fn reach(&self, linkage: &mut Linkage, end: usize, demand: &Demand) {
        let (goal, length) = (demand.position, linkage.reach(end));
        for _ in 0..self.sweeps {
            match self.method {
                _ if linkage.links()[end].position.distance(goal) <= TOLERANCE * length => return,
                ChainMethod::Ccd => heuristics::descend(linkage, goal),
                ChainMethod::Fabrik => heuristics::reach_back_and_forth(linkage, goal),
                ChainMethod::DampedLeastSquares => break,
            }
        }
        if self.steps > 0 {
            let mut problem = Problem::new(length, 0.0);
            problem.add(linkage, end, Wanted::Position(goal), 1.0);
            problem.solve(linkage, self.steps, if demand.out_of_reach { 0 } else { self.restarts });
        }
    }

    pub(super) fn fits(&self, skeleton: &Skeleton) -> bool {
        self.tree.fits(skeleton)
    }
}
