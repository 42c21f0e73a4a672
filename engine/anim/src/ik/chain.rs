use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{StateHasher, math};

use super::jacobian::{Problem, Wanted};
use super::linkage::{Linkage, TOLERANCE, Tree};
use super::target::onset;
use super::turn::check_below;
use super::{Limit, Target, heuristics};
use crate::{Error, ModelPose, Pose, Skeleton};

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
pub struct Chain {
    /// What the end joint should do.
    pub target: Target,
    /// The most sweeps or steps that are taken. Solving stops as soon as the target is reached.
    pub iterations: u16,
    method: ChainMethod,
    tree: Tree,
}

impl Chain {
    /// A chain of up to 64 joints whose target has no weight yet.
    pub fn new(skeleton: &Skeleton, root: usize, end: usize, method: ChainMethod) -> Result<Self, Error> {
        check_below(skeleton, end, root)?;
        let iterations = if method == ChainMethod::DampedLeastSquares { 100 } else { 300 };
        Ok(Self { target: Target::default(), iterations, method, tree: Tree::new(skeleton, root, &[end])? })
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
            self.reach(&mut linkage, end, demand.position);
        }
        if demand.rotation_weight > 0.0 {
            let turn = demand.rotation * linkage.links()[end].frame.conjugate();
            linkage.turn(end, math::slerp(Quat::IDENTITY, turn, demand.rotation_weight));
        }
        linkage.write(share, skeleton, local, model);
    }

    fn reach(&self, linkage: &mut Linkage, end: usize, goal: Vec3) {
        let length = linkage.reach(end);
        let sweep = match self.method {
            ChainMethod::Ccd => heuristics::descend,
            ChainMethod::Fabrik => heuristics::reach_back_and_forth,
            ChainMethod::DampedLeastSquares => {
                let mut problem = Problem::new(length, 0.0);
                problem.add(linkage, end, Wanted::Position(goal), 1.0);
                return problem.solve(linkage, self.iterations.into());
            }
        };
        for _ in 0..self.iterations {
            if linkage.links()[end].position.distance(goal) <= TOLERANCE * length {
                break;
            }
            sweep(linkage, goal);
        }
    }

    pub(super) fn fits(&self, skeleton: &Skeleton) -> bool {
        self.tree.fits(skeleton)
    }

    pub(super) fn hash_into(&self, hasher: &mut StateHasher) {
        self.target.hash_into(hasher);
        self.tree.hash_into(hasher.add(&[self.iterations, self.method as u16]));
    }
}
