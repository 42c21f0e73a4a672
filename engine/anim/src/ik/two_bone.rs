use glam::{Affine3A, Mat3A, Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::SimdLevel;

use super::Target;
use super::limb_kernel::{Limb, LimbBlock};
use super::target::{Demand, onset};
use super::turn::{check_below, check_joint, parent_matrix, seen_from, turn_joint, turn_towards};
use crate::{Error, ModelPose, Pose, Skeleton};

/// It leaves the end short by at most a thousandth of the limb's length.
pub(super) const DEFAULT_SOFTNESS: f32 = 0.004;
/// A limb that rests with a smaller sine of bend does not show which way it bends.
const TELLING_SINE: f32 = 0.1;
/// A straight limb that points down more steeply than this cosine is taken for a leg.
const LEG_COSINE: f32 = 0.85;
/// A scale whose squares differ by less than this share is even.
const EVEN: f32 = 2e-4;

/// An arm or a leg, solved exactly.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TwoBone {
    /// What the end joint should do.
    pub target: Target,
    /// A point in model space that the middle joint points at. With none, the limb keeps its animated twist.
    pub pole: Option<Vec3>,
    /// The share of its length over which the limb slows as it straightens. The end then lags by up to a quarter of that.
    pub softness: f32,
    joints: [usize; 3],
    /// Where the middle joint points when the limb is straight, in the root joint's space.
    hint: Vec3,
}

impl TwoBone {
    /// A limb whose target has no weight yet. Any joints between the three, such as twist bones, stay as animated.
    ///
    /// Once straight, it bends as it does at rest. If it rests straight, a knee goes to +Z and an elbow to -Z.
    pub fn new(skeleton: &Skeleton, root: usize, middle: usize, end: usize) -> Result<Self, Error> {
        check_below(skeleton, middle, root)?;
        check_below(skeleton, end, middle)?;
        let joints = [root, middle, end];
        let [top, centre, tip] = joints.map(|joint| skeleton.rest_model_pose().position(joint));
        let (upper, lower) = ((centre - top).normalize_or_zero(), (tip - centre).normalize_or_zero());
        let pointing = match upper.cross(lower).length() > TELLING_SINE {
            true => upper - lower,
            false if upper.y < -LEG_COSINE => Vec3::Z,
            false => Vec3::NEG_Z,
        };
        let limb = Self { target: Target::default(), pole: None, softness: DEFAULT_SOFTNESS, joints, hint: Vec3::Z };
        Ok(limb.bending_towards(skeleton, pointing))
    }

    /// The limb of a joint, its parent and its grandparent.
    pub fn ending_at(skeleton: &Skeleton, end: usize) -> Result<Self, Error> {
        check_joint(skeleton, end)?;
        let mut ancestors = skeleton.lineage(end).skip(1);
        match (ancestors.next(), ancestors.next()) {
            (Some(middle), Some(root)) => Self::new(skeleton, root, middle, end),
            _ => Err(Error::Argument(format!("joint `{}` has no grandparent", skeleton.names()[end]))),
        }
    }

    /// Says where the middle joint goes when the straight limb bends, as a direction in the rest pose's model space.
    #[must_use]
    pub fn bending_towards(self, skeleton: &Skeleton, direction: impl Into<Vec3>) -> Self {
        let into_root = skeleton.rest_model_pose().matrices()[self.joints[0]].matrix3.inverse_or_zero();
        Self { hint: (into_root * direction.into()).normalize_or(Vec3::Z), ..self }
    }

    /// The root, middle and end joints.
    pub fn joints(&self) -> [usize; 3] {
        self.joints
    }

    /// Solves one limb. [`solve_goals`](super::solve_goals) gives the same bits for many at once.
    pub fn solve(&self, skeleton: &Skeleton, local: &mut Pose, model: &mut ModelPose) {
        let (limb, demand) = self.problem(skeleton, model);
        let mut block = LimbBlock::default();
        block.set(0, &limb);
        block.solve(SimdLevel::baseline(), 1);
        self.apply(skeleton, local, model, block.turns(0), &demand);
    }

    /// From model space to that of the limb's parent, if that is stretched unevenly. Only there do bones keep their
    /// lengths as they turn.
    fn unstretching(&self, skeleton: &Skeleton, model: &ModelPose) -> Option<Mat3A> {
        let matrix = parent_matrix(skeleton, model, self.joints[0]).matrix3;
        let squares = matrix.transpose() * matrix;
        let is_even = squares.abs_diff_eq(Mat3A::IDENTITY * squares.x_axis.x, EVEN * squares.x_axis.x);
        if is_even { None } else { matrix.try_inverse() }
    }

    pub(super) fn problem(&self, skeleton: &Skeleton, model: &ModelPose) -> (Limb, Demand) {
        let unstretching = self.unstretching(skeleton, model);
        let seen = |vector: Vec3| unstretching.map_or(vector, |matrix| matrix * vector);
        let [root, middle, end] = self.joints.map(|joint| seen(model.position(joint)));
        let (upper, lower) = (middle - root, end - middle);
        let target = Target { position: seen(self.target.position), ..self.target };
        let demand = target.demand(root, end, upper.length() + lower.length(), self.softness);
        let pole = self.pole.filter(|pole| pole.length_squared().is_finite()).map(seen);
        let limb = Limb {
            upper,
            lower,
            goal: demand.position - root,
            hint: seen(model.matrices()[self.joints[0]].transform_vector3(self.hint)),
            pole: pole.map_or(Vec3::ZERO, |pole| pole - root),
            pole_weight: pole.map_or(0.0, |_| demand.position_weight),
            onset: onset(demand.position_weight),
        };
        (limb, demand)
    }

    pub(super) fn apply(
        &self,
        skeleton: &Skeleton,
        local: &mut Pose,
        model: &mut ModelPose,
        [root_turn, middle_turn]: [Quat; 2],
        demand: &Demand,
    ) {
        let [root, middle, end] = self.joints;
        let (moves, turns) = (demand.position_weight > 0.0, demand.rotation_weight > 0.0);
        if let Some(unstretching) = self.unstretching(skeleton, model).filter(|_| moves) {
            for (joint, turn) in [(middle, middle_turn), (root, root_turn)] {
                let frame = Affine3A::from_mat3((unstretching * parent_matrix(skeleton, model, joint).matrix3).into());
                local.set_rotation(joint, (seen_from(&frame, turn) * local.rotation(joint)).normalize());
            }
            model.update_subtree(skeleton, local, root);
            if turns {
                turn_joint(skeleton, local, model, end, turn_towards(model, end, demand));
                model.update_subtree(skeleton, local, end);
            }
            return;
        }
        let carried = if moves { root_turn * middle_turn } else { Quat::IDENTITY };
        if turns {
            // The model pose is still unsolved, so the wanted rotation is taken back through the limb's turns.
            let rotation = carried.conjugate() * demand.rotation;
            turn_joint(skeleton, local, model, end, turn_towards(model, end, &Demand { rotation, ..*demand }));
        }
        if moves {
            turn_joint(skeleton, local, model, middle, middle_turn);
            turn_joint(skeleton, local, model, root, root_turn);
        }
        if moves || turns {
            model.update_subtree(skeleton, local, root);
        }
    }
}
