//! Rotations from directions, and limits on them. None gives NaN.

use glam::{Mat3, Quat, Vec3, Vec4};
use sinew_core::math;

/// The shortest rotation from one direction to another.
pub(crate) fn swing(from: Vec3, to: Vec3) -> Quat {
    let axis = from.cross(to).try_normalize().unwrap_or_else(|| from.normalize_or(Vec3::Y).any_orthonormal_vector());
    math::rotation_about(axis, angle(from, to))
}

pub(crate) fn angle(from: Vec3, to: Vec3) -> f32 {
    math::atan2(from.cross(to).length(), from.dot(to) + 0.0)
}

/// The signed angle from one direction to another, seen along a unit axis.
pub(crate) fn angle_about(axis: Vec3, from: Vec3, to: Vec3) -> f32 {
    let (from, to) = (from.reject_from_normalized(axis), to.reject_from_normalized(axis));
    math::atan2(axis.dot(from.cross(to)), from.dot(to) + 0.0)
}

/// The rotation that takes +Y to `up`, and +X as near as it can to `left`.
pub(crate) fn frame(up: Vec3, left: Vec3) -> Quat {
    let up = up.normalize_or(Vec3::Y);
    let left = left.reject_from_normalized(up).try_normalize().unwrap_or_else(|| up.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(left, up, left.cross(up))).normalize()
}

/// The rotation, shortened to `degrees` at most.
pub(crate) fn limited(rotation: Quat, degrees: f32) -> Quat {
    math::rotation_from_vector(math::rotation_to_vector(rotation).clamp_length_max(degrees.to_radians()))
}

/// A weighted mean of rotations that lie near each other.
#[derive(Default)]
pub(crate) struct Mean(Vec4);

impl Mean {
    pub fn add(&mut self, rotation: Quat, weight: f32) {
        let next = Vec4::from(rotation);
        self.0 += next * if self.0.dot(next) < 0.0 { -weight } else { weight };
    }

    pub fn get(&self) -> Option<Quat> {
        self.0.try_normalize().map(Quat::from_vec4)
    }
}

/// From 0 at `low` to 1 at `high`, with no corner at either.
pub(crate) fn ease(value: f32, low: f32, high: f32) -> f32 {
    sinew_core::math::smoothstep((value - low) / (high - low))
}
