//! Changes in model space, written back to a local pose.

use glam::{Affine3A, Quat, Vec3};
use sinew_core::math;

use super::target::Demand;
use crate::{Error, ModelPose, Pose, Skeleton};

pub(super) fn parent_matrix(skeleton: &Skeleton, model: &ModelPose, joint: usize) -> Affine3A {
    skeleton.parent(joint).map_or(Affine3A::IDENTITY, |parent| model.matrices()[parent])
}

/// A rotation in model space as seen from `frame`, which may be scaled or mirrored.
pub(super) fn seen_from(frame: &Affine3A, turn: Quat) -> Quat {
    let axis = frame.matrix3.mul_transpose_vec3(turn.xyz()).normalize_or_zero();
    Quat::from_vec4((axis * (turn.xyz().length() * frame.matrix3.determinant().signum())).extend(turn.w))
}

/// Turns a joint about its own position by a rotation in model space. The model pose is left stale.
pub fn turn_joint(skeleton: &Skeleton, local: &mut Pose, model: &ModelPose, joint: usize, turn: Quat) {
    let turn = seen_from(&parent_matrix(skeleton, model, joint), turn);
    if let Some(rotation) = crate::pose::unit(turn * local.rotation(joint)) {
        local.set_rotation(joint, rotation);
    }
}

/// The turn in model space that takes a joint as far to a demanded rotation as its weight says.
pub(super) fn turn_towards(model: &ModelPose, joint: usize, demand: &Demand) -> Quat {
    let turn = demand.rotation * model.rotation(joint).conjugate();
    if demand.rotation_weight < 1.0 { math::slerp(Quat::IDENTITY, turn, demand.rotation_weight) } else { turn }
}

/// Moves a joint by an offset in model space. The model pose is left stale.
pub fn shift_joint(skeleton: &Skeleton, local: &mut Pose, model: &ModelPose, joint: usize, offset: Vec3) {
    let shift = parent_matrix(skeleton, model, joint).matrix3.try_inverse().map(|inverse| inverse * offset);
    if let Some(shift) = shift.filter(|shift| shift.is_finite()) {
        local.set_position(joint, local.position(joint) + shift);
    }
}

/// The shortest rotation from one direction to another, accurate for tiny angles. A zero vector gives none.
#[doc(hidden)]
pub fn arc(from: Vec3, to: Vec3) -> Quat {
    let (Some(from), Some(to)) = (from.try_normalize(), to.try_normalize()) else { return Quat::IDENTITY };
    const OPPOSITE_SQUARED: f32 = 1e-10;
    let sum = from + to;
    let halfway = if sum.length_squared() > OPPOSITE_SQUARED { sum.normalize() } else { from.any_orthonormal_vector() };
    Quat::from_vec4(from.cross(halfway).extend(from.dot(halfway))).normalize()
}

pub(super) fn check_joint(skeleton: &Skeleton, joint: usize) -> Result<(), Error> {
    let count = skeleton.joint_count();
    if joint < count { Ok(()) } else { Err(Error::Argument(format!("there is no joint {joint}: there are {count}"))) }
}

pub(super) fn check_below(skeleton: &Skeleton, joint: usize, ancestor: usize) -> Result<(), Error> {
    check_joint(skeleton, joint.max(ancestor))?;
    if skeleton.lineage(joint).skip(1).any(|other| other == ancestor) {
        return Ok(());
    }
    let names = skeleton.names();
    Err(Error::Argument(format!("joint `{}` does not descend from `{}`", names[joint], names[ancestor])))
}
