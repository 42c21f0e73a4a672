//! Rotations from directions. None of them needs a unit vector unless it says so, and none gives NaN.

use glam::{Mat3, Quat, Vec3, Vec4};

/// The shortest rotation from one direction to another.
pub(crate) fn swing(from: Vec3, to: Vec3) -> Quat {
    let (Some(from), Some(to)) = (from.try_normalize(), to.try_normalize()) else { return Quat::IDENTITY };
    halfway(from, to, from.any_orthonormal_vector())
}

/// The rotation about the unit vector `axis` that brings `from` nearest to `to`.
pub(crate) fn twist(axis: Vec3, from: Vec3, to: Vec3) -> Quat {
    let flat = |vector: Vec3| vector.reject_from_normalized(axis).try_normalize();
    flat(from).zip(flat(to)).map_or(Quat::IDENTITY, |(from, to)| halfway(from, to, axis))
}

fn halfway(from: Vec3, to: Vec3, axis_if_opposite: Vec3) -> Quat {
    const OPPOSITE: f32 = 1e-8;
    let middle = from + to;
    if middle.length_squared() < OPPOSITE {
        return Quat::from_vec4(axis_if_opposite.extend(0.0));
    }
    Quat::from_vec4(from.cross(middle).extend(0.5 * middle.length_squared())).normalize()
}

/// The part of a rotation that is about the unit vector `axis`.
pub(crate) fn twist_of(rotation: Quat, axis: Vec3) -> Quat {
    unit(rotation.xyz().project_onto_normalized(axis).extend(rotation.w))
}

/// The rotation that takes +Y to `up`, and +X as near as it can to `left`.
pub(crate) fn frame(up: Vec3, left: Vec3) -> Quat {
    let up = up.normalize_or(Vec3::Y);
    let left = left.reject_from_normalized(up).try_normalize().unwrap_or_else(|| up.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(left, up, left.cross(up))).normalize()
}

/// The mean of rotations that lie near each other.
pub(crate) fn mean(rotations: impl Iterator<Item = Quat>) -> Quat {
    unit(rotations.map(Vec4::from).fold(Vec4::ZERO, |sum, next| sum + next * sum.dot(next).signum()))
}

/// The nearest coordinate axis if the cosine to it is at least `cosine`, and otherwise the direction itself.
pub(crate) fn snapped(direction: Vec3, cosine: f32) -> Vec3 {
    let direction = direction.normalize_or_zero();
    let axis = Vec3::AXES[direction.abs().max_position()];
    if direction.dot(axis).abs() >= cosine { axis * direction.dot(axis).signum() } else { direction }
}

/// The cosine of the angle between two directions, or 0 if either is zero.
pub(crate) fn cosine(a: Vec3, b: Vec3) -> f32 {
    a.normalize_or_zero().dot(b.normalize_or_zero())
}

fn unit(vector: Vec4) -> Quat {
    vector.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

/// A turn in model space, as it is in the space of a joint's parent.
pub(crate) fn within(parent: &glam::Affine3A, turn: Quat) -> Quat {
    let Some(axis) = parent.inverse().transform_vector3(turn.xyz()).try_normalize() else { return Quat::IDENTITY };
    // Under a mirrored parent a turn runs the other way.
    Quat::from_vec4((axis * turn.xyz().length() * parent.matrix3.determinant().signum()).extend(turn.w))
}
