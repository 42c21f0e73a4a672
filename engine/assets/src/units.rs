//! A file's unit of length and up axis, and their conversion to metres with +Y up.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fmt;

use glam::{Affine3A, Quat, Vec3};

/// The axis that points up in a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UpAxis {
    /// +X.
    X,
    /// +Y, as in glTF and in the engine.
    #[default]
    Y,
    /// +Z. The file's -Y becomes +Z.
    Z,
}

impl UpAxis {
    pub(crate) fn direction(self) -> Vec3 {
        match self {
            Self::X => Vec3::X,
            Self::Y => Vec3::Y,
            Self::Z => Vec3::Z,
        }
    }
}

/// What a file's coordinates were taken to mean.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Units {
    /// The length of one unit, in metres.
    pub metres_per_unit: f32,
    /// The axis that points up.
    pub up: UpAxis,
    /// Whether either was inferred from the content, being neither stated by the format nor given by the caller.
    pub inferred: bool,
}

impl Units {
    pub(crate) const ENGINE: Self = Self { metres_per_unit: 1.0, up: UpAxis::Y, inferred: false };

    /// The rotation that takes the file's up axis to +Y.
    pub(crate) fn rotation(&self) -> Quat {
        match self.up {
            UpAxis::X => Quat::from_xyzw(0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2),
            UpAxis::Y => Quat::IDENTITY,
            UpAxis::Z => Quat::from_xyzw(-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2),
        }
    }

    /// The change of coordinates as a matrix, whose zeros are exact.
    pub(crate) fn matrix(&self) -> Affine3A {
        let [x, y, z] = Vec3::AXES.map(|axis| (self.rotation() * axis).round() * self.metres_per_unit);
        Affine3A::from_mat3(glam::Mat3::from_cols(x, y, z))
    }
}

impl std::str::FromStr for UpAxis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim_start_matches('+') {
            "x" | "X" => Ok(Self::X),
            "y" | "Y" => Ok(Self::Y),
            "z" | "Z" => Ok(Self::Z),
            _ => Err("expected x, y or z"),
        }
    }
}

impl fmt::Display for Units {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note = if self.inferred { " (inferred)" } else { "" };
        write!(formatter, "{} m a unit, {:?} up{note}", self.metres_per_unit, self.up)
    }
}
