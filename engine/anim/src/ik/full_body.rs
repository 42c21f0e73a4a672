use serde::{Deserialize, Serialize};
use sinew_core::math;

use super::jacobian::{DEFAULT_RESTARTS, DEFAULT_STEPS, MAX_EFFECTORS, Problem, Wanted};
use super::linkage::{Linkage, Tree};
use super::target::{Demand, onset, unit_interval};
use super::turn::check_joint;
use super::{Limit, Target};
use crate::{Error, ModelPose, Pose, Skeleton};

/// One of the joints that a [`FullBody`] steers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Effector {
    /// What the joint should do.
    pub target: Target,
    /// How much its squared error counts, from 0 to 1, when targets cannot all be met. It starts at 1.
    pub priority: f32,
    link: usize,
}

/// Up to eight targets met together, by all the joints between them and a common root, which may move too.
///
/// ```
/// use sinew_anim::humanoid;
/// use sinew_anim::ik::{FullBody, Target};
///
/// let model = humanoid::model();
/// let skeleton = model.skeleton();
/// let (mut local, mut pose) = (skeleton.rest_pose().clone(), skeleton.rest_model_pose().clone());
/// let ends = [skeleton.joint("left_foot")?, skeleton.joint("right_foot")?, skeleton.joint("right_hand")?];
///
/// // Stoop for something on the floor, with both feet where they are.
/// let mut body = FullBody::new(skeleton, skeleton.joint("hips")?, &ends)?;
/// body.max_root_shift = 0.5;
/// let places = [pose.position(ends[0]), pose.position(ends[1]), [-0.2, 0.3, 0.5].into()];
/// for (effector, place) in body.effectors_mut().iter_mut().zip(places) {
///     effector.target = Target::at(place);
/// }
/// body.solve(skeleton, &mut local, &mut pose);
/// assert!(ends.iter().zip(places).all(|(&joint, place)| pose.position(joint).distance(place) < 1e-3));
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[doc(alias = "fbik")]
pub struct FullBody {
    /// How far the root joint may move from its animated position, in model space. It starts at 0.
    pub max_root_shift: f32,
    /// The most steps that are taken. Solving stops as soon as all targets are reached.
    pub steps: u16,
    /// How often to start again from another pose when limits trap the body short of its targets.
    ///
    /// A pose found so may be far from the last frame's. With 0, the body stays against its limits instead.
    pub restarts: u8,
    effectors: [Effector; MAX_EFFECTORS],
    effector_count: usize,
    tree: Tree,
}

impl FullBody {
    /// A solver for the joints, up to 64, from `root` to each of `ends`, whose targets have no weight yet.
    pub fn new(skeleton: &Skeleton, root: usize, ends: &[usize]) -> Result<Self, Error> {
        check_joint(skeleton, root)?;
        if !(1..=MAX_EFFECTORS).contains(&ends.len()) {
            return Err(Error::Argument(format!("there can be 1 to {MAX_EFFECTORS} effectors, not {}", ends.len())));
        }
        let tree = Tree::new(skeleton, root, ends)?;
        let mut effectors = [Effector::default(); MAX_EFFECTORS];
        for (effector, &end) in effectors.iter_mut().zip(ends) {
            (effector.link, effector.priority) = (tree.link_of(end)?, 1.0);
        }
        Ok(Self {
            max_root_shift: 0.0,
            steps: DEFAULT_STEPS,
            restarts: DEFAULT_RESTARTS,
            effectors,
            effector_count: ends.len(),
            tree,
        })
    }

    /// Limits one of the joints.
    pub fn limit(mut self, joint: usize, limit: Limit) -> Result<Self, Error> {
        self.tree.set_limit(joint, limit).map(|()| self)
    }

    /// Says how readily one of the joints turns, from 0 (never) to 1 (the default).
    pub fn mobility(mut self, joint: usize, mobility: f32) -> Result<Self, Error> {
        self.tree.set_mobility(joint, mobility).map(|()| self)
    }

    /// The effectors, in the order of the ends that they were made from.
    pub fn effectors(&self) -> &[Effector] {
        &self.effectors[..self.effector_count.min(MAX_EFFECTORS)]
    }

    /// The effectors, to change.
    pub fn effectors_mut(&mut self) -> &mut [Effector] {
        &mut self.effectors[..self.effector_count.min(MAX_EFFECTORS)]
    }

    /// Turns the joints, and moves the root.
    pub fn solve(&self, skeleton: &Skeleton, local: &mut Pose, model: &mut ModelPose) {
        let mut linkage = Linkage::new(&self.tree, skeleton, local, model);
        let max_shift = linkage.own_length(self.max_root_shift).max(0.0);
        let size = self.effectors().iter().map(|effector| linkage.reach(effector.link)).fold(0.0, f32::max);
        let mut problem = Problem::new(if size > 0.0 { size } else { 1.0 }, max_shift);

        let (mut demands, mut share) = ([Demand::default(); MAX_EFFECTORS], 0.0_f32);
        for (demand, effector) in demands.iter_mut().zip(self.effectors()) {
            let (link, priority) = (effector.link, unit_interval(effector.priority));
            *demand = linkage.demand(model, link, &effector.target, max_shift);
            let rotation = math::slerp(linkage.links()[link].frame, demand.rotation, demand.rotation_weight);
            problem.add(&linkage, link, Wanted::Position(demand.position), priority * onset(demand.position_weight));
            problem.add(&linkage, link, Wanted::Rotation(rotation), priority * onset(demand.rotation_weight));
            share = share.max(onset(demand.position_weight.max(demand.rotation_weight)));
        }
        if share == 0.0 {
            return;
        }
        linkage.enforce_limits();
        for (demand, effector) in demands.iter().zip(self.effectors()) {
            linkage.pre_bend(effector.link, demand.position);
        }
        let restarts = if demands.iter().any(|demand| demand.out_of_reach) { 0 } else { self.restarts };
        problem.solve(&mut linkage, self.steps, restarts);
        linkage.write(share, skeleton, local, model);
    }

    pub(super) fn fits(&self, skeleton: &Skeleton) -> bool {
        self.tree.fits(skeleton) && self.effectors().iter().all(|effector| effector.link < self.tree.len())
    }
}
