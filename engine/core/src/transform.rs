use std::ops::Mul;

use glam::{Affine3A, Mat4, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Patch, math};

/// A rigid placement: a rotation followed by a translation.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Isometry {
    /// Where the frame's origin lies, in metres.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
}

impl Isometry {
    /// The placement that moves nothing.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: Quat::IDENTITY };

    /// A placement from a position and a unit quaternion.
    #[inline]
    pub fn new(position: impl Into<Vec3>, rotation: Quat) -> Self {
        Self { position: position.into(), rotation }
    }

    /// An unrotated placement.
    #[inline]
    pub fn at(x: f32, y: f32, z: f32) -> Self {
        Self::new([x, y, z], Quat::IDENTITY)
    }

    /// Takes a point out of this frame.
    #[inline]
    pub fn transform_point(&self, point: impl Into<Vec3>) -> Vec3 {
        self.position + self.rotation * point.into()
    }

    /// Takes a point into this frame.
    #[inline]
    pub fn inverse_transform_point(&self, point: impl Into<Vec3>) -> Vec3 {
        self.rotation.conjugate() * (point.into() - self.position)
    }

    /// The placement that undoes this one.
    #[inline]
    #[must_use]
    pub fn inverse(&self) -> Self {
        let rotation = self.rotation.conjugate();
        Self { position: rotation * -self.position, rotation }
    }

    /// `other` as seen from this frame. Unlike `inverse() * other`, it stays accurate far from the origin.
    #[inline]
    #[must_use]
    pub fn inverse_mul(&self, other: &Self) -> Self {
        Self {
            position: self.inverse_transform_point(other.position),
            rotation: self.rotation.conjugate() * other.rotation,
        }
    }

    /// The placement a share `t` of the way to `to`, by lerp and slerp.
    #[must_use]
    pub fn interpolate(&self, to: &Self, t: f32) -> Self {
        let position = self.position + (to.position - self.position) * t;
        Self { position, rotation: math::slerp(self.rotation, to.rotation, t) }
    }

    /// Whether no number in it is NaN or infinite.
    pub fn is_finite(&self) -> bool {
        self.position.is_finite() && self.rotation.is_finite()
    }
}

impl Mul for Isometry {
    type Output = Self;

    #[inline]
    fn mul(self, child: Self) -> Self {
        Self { position: self.transform_point(child.position), rotation: self.rotation * child.rotation }
    }
}

impl From<Vec3> for Isometry {
    fn from(position: Vec3) -> Self {
        Self::new(position, Quat::IDENTITY)
    }
}

impl From<[f32; 3]> for Isometry {
    fn from(position: [f32; 3]) -> Self {
        Self::new(position, Quat::IDENTITY)
    }
}

impl From<Transform> for Isometry {
    /// Drops the scale.
    fn from(transform: Transform) -> Self {
        Self::new(transform.position, transform.rotation)
    }
}

/// A scale, then a rotation, then a translation.
///
/// ```
/// use sinew_core::Transform;
///
/// let transform = Transform::at(1.0, 0.0, 0.0).scaled([2.0, 2.0, 2.0]);
/// assert_eq!(transform.transform_point([0.0, 1.0, 0.0]).to_array(), [1.0, 2.0, 0.0]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Patch)]
pub struct Transform {
    /// Where the frame's origin lies, in metres.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// The factor along each of the frame's own axes.
    pub scale: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// An unrotated, unscaled transform.
    pub fn at(x: f32, y: f32, z: f32) -> Self {
        Self::from_position([x, y, z])
    }

    /// An unrotated, unscaled transform.
    pub fn from_position(position: impl Into<Vec3>) -> Self {
        Self { position: position.into(), ..Self::IDENTITY }
    }

    /// Replaces the rotation with a quaternion or its `[x, y, z, w]`.
    #[must_use]
    pub fn rotated(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: Quat::from_array(rotation.into()), ..self }
    }

    /// Replaces the scale.
    #[must_use]
    pub fn scaled(self, scale: impl Into<Vec3>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    /// Takes a point out of this frame.
    #[inline]
    pub fn transform_point(&self, point: impl Into<Vec3>) -> Vec3 {
        self.position + self.rotation * (self.scale * point.into())
    }

    /// The transform a share `t` of the way to `to`, by lerp and slerp.
    #[must_use]
    pub fn interpolate(&self, to: &Self, t: f32) -> Self {
        let rigid = Isometry::from(*self).interpolate(&Isometry::from(*to), t);
        Self::from(rigid).scaled(self.scale + (to.scale - self.scale) * t)
    }

    /// The same transform as an affine matrix.
    #[inline]
    pub fn to_affine(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    /// The same transform as a 4×4 matrix.
    #[inline]
    pub fn to_matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    /// Whether no number in it is NaN or infinite.
    pub fn is_finite(&self) -> bool {
        self.position.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }
}

impl From<Isometry> for Transform {
    fn from(rigid: Isometry) -> Self {
        Self { position: rigid.position, rotation: rigid.rotation, scale: Vec3::ONE }
    }
}
