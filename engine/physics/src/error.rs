use glam::{Quat, Vec3};
use sinew_core::Isometry;

use crate::{BodyId, JointId};

/// Larger numbers overflow `f32` once they are squared and multiplied.
const LARGEST_MAGNITUDE: f32 = 1e12;
/// Smaller masses and sizes underflow likewise.
const SMALLEST_MAGNITUDE: f32 = 1e-12;

/// Why a call was refused. A refused call leaves the world as it was.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is out of range, infinite or NaN.
    #[error("{name} must be {rule}, not {value}")]
    BadValue {
        /// What the number stands for.
        name: &'static str,
        /// What is allowed.
        rule: &'static str,
        /// What was given.
        value: String,
    },
    /// Points, triangles or heights do not make a shape.
    #[error("{0}")]
    BadShape(String),
    /// The body was removed, or belongs to another world.
    #[error("{0:?} does not exist")]
    StaleBody(BodyId),
    /// The joint was removed, broke, lost a body, or belongs to another world.
    #[error("{0:?} does not exist")]
    StaleJoint(JointId),
    /// Stored bytes cannot be read.
    #[error("the bytes cannot be read: {0}")]
    Damaged(String),
    /// The call makes no sense for this body or joint.
    #[error("{0}")]
    Unsupported(&'static str),
}

/// Checks of callers' numbers. Each gives the value back if it is good.
pub(crate) mod check {
    use super::*;

    pub(crate) fn that<T: std::fmt::Debug>(
        ok: bool,
        name: &'static str,
        rule: &'static str,
        value: T,
    ) -> Result<T, Error> {
        if ok { Ok(value) } else { Err(Error::BadValue { name, rule, value: format!("{value:?}") }) }
    }

    pub(crate) fn finite(name: &'static str, value: f32) -> Result<f32, Error> {
        that(value.abs() <= LARGEST_MAGNITUDE, name, "a finite number within ±1e12", value)
    }

    pub(crate) fn positive(name: &'static str, value: f32) -> Result<f32, Error> {
        that((SMALLEST_MAGNITUDE..=LARGEST_MAGNITUDE).contains(&value), name, "positive (1e-12 to 1e12)", value)
    }

    pub(crate) fn non_negative(name: &'static str, value: f32) -> Result<f32, Error> {
        that((0.0..=LARGEST_MAGNITUDE).contains(&value), name, "zero or more (up to 1e12)", value)
    }

    pub(crate) fn vector(name: &'static str, value: impl Into<Vec3>) -> Result<Vec3, Error> {
        let value = value.into();
        let ok = value.abs().cmple(Vec3::splat(LARGEST_MAGNITUDE)).all();
        that(ok, name, "finite numbers within ±1e12", value.to_array()).map(Vec3::from)
    }

    /// Gives the direction at unit length.
    pub(crate) fn direction(name: &'static str, value: impl Into<Vec3>) -> Result<Vec3, Error> {
        let value = value.into();
        let unit = value.normalize_or_zero();
        that(unit != Vec3::ZERO, name, "a finite vector other than zero", value.to_array()).map(|_| unit)
    }

    /// Gives the rotation at unit length, with its bits unchanged if it already is.
    pub(crate) fn rotation(name: &'static str, value: Quat) -> Result<Quat, Error> {
        const UNIT_TOLERANCE: f32 = 1e-6;
        let length_squared = value.length_squared();
        that(length_squared.is_normal(), name, "a finite quaternion other than zero", value.to_array())?;
        Ok(if (length_squared - 1.0).abs() < UNIT_TOLERANCE { value } else { value.normalize() })
    }

    pub(crate) fn pose(value: impl Into<Isometry>) -> Result<Isometry, Error> {
        let value = value.into();
        Ok(Isometry::new(vector("position", value.position)?, rotation("rotation", value.rotation)?))
    }
}
