//! Rotations from directions, with +Z forward and no platform trigonometry.

use glam::{Quat, Vec3};
use sinew_core::math;

/// Directions are opposite when one plus their cosine is below this.
const OPPOSITE: f32 = 1e-6;
/// A direction is vertical when the level share of its length is below this.
const VERTICAL: f32 = 1e-4;

/// Turns a frame the least that points it along the unit vector `forward`. To reverse, it turns about its own up.
pub(crate) fn steer(frame: Quat, forward: Vec3) -> Quat {
    let before = frame * Vec3::Z;
    let halfway = before + forward;
    if halfway.length_squared() < 2.0 * OPPOSITE {
        return steer(frame * Quat::from_xyzw(0.0, 1.0, 0.0, 0.0), forward);
    }
    (Quat::from_vec4(before.cross(halfway).extend(before.dot(halfway))) * frame).normalize()
}

/// The turn about the vertical that faces a direction, unless that is vertical or zero.
#[inline]
pub(crate) fn heading(direction: Vec3) -> Option<Quat> {
    let level = direction.with_y(0.0).length();
    // Of the two forms of the half angle, this picks the one that does not cancel.
    let (sine, cosine) =
        if direction.z >= 0.0 { (direction.x, level + direction.z) } else { (level - direction.z, direction.x) };
    (level > VERTICAL * direction.y.abs()).then(|| Quat::from_xyzw(0.0, sine, 0.0, cosine).normalize())
}

/// The frame with no roll that points along the unit vector `forward`.
pub(crate) fn upright(forward: Vec3) -> Quat {
    steer(heading(forward).unwrap_or_default(), forward)
}

/// The angle about their common forward axis from one frame to another, from -π to π.
pub(crate) fn roll_between(from: Quat, to: Quat) -> f32 {
    math::rotation_to_vector(from.conjugate() * to).z
}
