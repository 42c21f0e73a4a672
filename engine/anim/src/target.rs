use std::fmt;

use glam::{Quat, Vec4};

use crate::Pose;

/// What a track animates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// This joint's translation: three numbers a value.
    Translation(usize),
    /// This joint's rotation: a quaternion `[x, y, z, w]` a value.
    Rotation(usize),
    /// This joint's scale: three numbers a value.
    Scale(usize),
    /// This float curve of the skeleton, such as a morph weight: one number a value.
    Curve(usize),
}

impl Target {
    /// The numbers in one value.
    pub fn width(self) -> usize {
        match self {
            Self::Translation(_) | Self::Scale(_) => 3,
            Self::Rotation(_) => 4,
            Self::Curve(_) => 1,
        }
    }

    /// The joint, unless it is a curve.
    pub fn joint(self) -> Option<usize> {
        match self {
            Self::Translation(joint) | Self::Rotation(joint) | Self::Scale(joint) => Some(joint),
            Self::Curve(_) => None,
        }
    }

    pub(crate) fn write(self, pose: &mut Pose, value: Vec4) {
        match self {
            Self::Translation(joint) => pose.set_position(joint, value.truncate()),
            Self::Rotation(joint) => pose.set_rotation(joint, Quat::from_vec4(value)),
            Self::Scale(joint) => pose.set_scale(joint, value.truncate()),
            Self::Curve(curve) => pose.curves_mut()[curve] = value.x,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Translation(joint) => write!(formatter, "translation of joint {joint}"),
            Self::Rotation(joint) => write!(formatter, "rotation of joint {joint}"),
            Self::Scale(joint) => write!(formatter, "scale of joint {joint}"),
            Self::Curve(curve) => write!(formatter, "curve {curve}"),
        }
    }
}
