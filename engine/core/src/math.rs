//! Trigonometry and rotations that give the same bits on every platform.
//!
//! The standard library's and glam's versions call the platform's maths library, so they must not feed a step.

use glam::{Quat, Vec3};
pub use libm::{
    acosf as acos, asinf as asin, atan2f as atan2, cbrtf as cbrt, cosf as cos, expf as exp, logf as ln, powf as pow,
    sincosf as sin_cos, sinf as sin, tanf as tan,
};

/// Above this cosine, a straight blend of two rotations differs from the arc by less than rounding.
const NEARLY_PARALLEL_COSINE: f32 = 0.99995;

/// The rotation by `angle` radians about the unit vector `axis`.
pub fn rotation_about(axis: Vec3, angle: f32) -> Quat {
    let (sine, cosine) = sin_cos(0.5 * angle);
    Quat::from_vec4((axis * sine).extend(cosine))
}

/// The rotation about `vector` by its length in radians.
pub fn rotation_from_vector(vector: Vec3) -> Quat {
    vector.try_normalize().map_or(Quat::IDENTITY, |axis| rotation_about(axis, vector.length()))
}

/// The axis of `rotation` times its angle in radians, the short way round.
pub fn rotation_to_vector(rotation: Quat) -> Vec3 {
    let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
    let axis = rotation.xyz();
    axis.normalize_or_zero() * (2.0 * atan2(axis.length(), rotation.w))
}

/// The angle between two vectors, in radians.
pub fn angle_between(a: Vec3, b: Vec3) -> f32 {
    atan2(a.cross(b).length(), a.dot(b))
}

/// The rotation a share `t` of the way from `from` to `to`, along the shortest arc at constant speed.
pub fn slerp(from: Quat, to: Quat, t: f32) -> Quat {
    let signed_cosine = from.dot(to);
    let to = if signed_cosine < 0.0 { -to } else { to };
    let cosine = signed_cosine.abs();
    if cosine > NEARLY_PARALLEL_COSINE {
        return (from * (1.0 - t) + to * t).normalize();
    }
    let angle = acos(cosine);
    (from * sin((1.0 - t) * angle) + to * sin(t * angle)).normalize()
}

/// Rises from 0 to 1, with no slope at either end, as `value` does. NaN gives 0.
#[inline]
pub fn smoothstep(value: f32) -> f32 {
    let t = if value > 0.0 { value.min(1.0) } else { 0.0 };
    t * t * (3.0 - 2.0 * t)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slerp_turns_at_constant_speed_the_short_way() {
        let to = -rotation_about(Vec3::Y, 2.0);
        let vector = rotation_to_vector(slerp(Quat::IDENTITY, to, 0.25));
        assert!(vector.abs_diff_eq(Vec3::Y * 0.5, 1e-6), "{vector}");
    }

    #[test]
    fn a_quarter_turn_about_z_takes_x_to_y() {
        let rotation = rotation_from_vector(Vec3::Z * std::f32::consts::FRAC_PI_2);
        assert!((rotation * Vec3::X).abs_diff_eq(Vec3::Y, 1e-6));
        assert_eq!(rotation_from_vector(Vec3::ZERO), Quat::IDENTITY);
    }
}
