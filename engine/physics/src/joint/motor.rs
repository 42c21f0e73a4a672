//! Motors and springs.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::check;

/// How hard a motor pulls towards its target.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Spring {
    /// Scaled to the inertia of the joint's two bodies, so that it needs no tuning for their size.
    Frequency {
        /// How often it would swing to and fro undamped, per second.
        hertz: f32,
        /// 0 swings on; 1 arrives soonest without overshooting.
        damping_ratio: f32,
    },
    /// Hooke's law with a damper.
    Stiffness {
        /// In N/m or N·m/rad.
        stiffness: f32,
        /// In N·s/m or N·m·s/rad.
        damping: f32,
    },
}

impl Spring {
    /// A spring that is scaled to the inertia of the joint's two bodies.
    pub fn frequency(hertz: f32, damping_ratio: f32) -> Self {
        Self::Frequency { hertz, damping_ratio }
    }

    /// A spring in N/m and N·s/m, or in N·m/rad and N·m·s/rad.
    pub fn stiffness(stiffness: f32, damping: f32) -> Self {
        Self::Stiffness { stiffness, damping }
    }

    pub(crate) fn validate(self) -> Result<(), Error> {
        let values = match self {
            Self::Frequency { hertz, damping_ratio } => [("hertz", hertz), ("damping_ratio", damping_ratio)],
            Self::Stiffness { stiffness, damping } => [("stiffness", stiffness), ("damping", damping)],
        };
        values.into_iter().try_for_each(|(name, value)| check::non_negative(name, value).map(drop))
    }
}

/// Drives one axis of a joint. Units are metres and newtons, or radians and newton-metres.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
#[doc(alias("drive", "servo"))]
pub struct Motor {
    /// The position that the spring pulls towards.
    pub target: f32,
    /// The speed to hold, or with a spring the speed that its damper pulls towards.
    pub speed: f32,
    /// Without a spring the motor holds its speed exactly, as far as its force allows.
    pub spring: Option<Spring>,
    /// The most force or torque that it gives. The default is `f32::MAX`.
    pub max_force: f32,
}

impl Motor {
    /// Holds a speed. At speed 0 and with a [`max_force`](Self::max_force) it is a brake, or friction.
    pub fn speed(speed: f32) -> Self {
        Self { target: 0.0, speed, spring: None, max_force: f32::MAX }
    }

    /// Pulls towards a position: a servo or a spring.
    pub fn position(target: f32, spring: Spring) -> Self {
        Self { target, speed: 0.0, spring: Some(spring), max_force: f32::MAX }
    }

    /// Says how fast the target moves, so that the damper does not hold the joint back.
    pub fn moving_at(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Caps the force or torque.
    pub fn max_force(self, max_force: f32) -> Self {
        Self { max_force, ..self }
    }

    pub(super) fn validated(self) -> Result<Self, Error> {
        check::finite("a motor's target", self.target)?;
        check::finite("a motor's speed", self.speed)?;
        self.spring.map(Spring::validate).transpose()?;
        check_cap("max_force", self.max_force)?;
        Ok(self)
    }
}

/// Drives the whole rotation of a ball or swing-twist joint.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
pub struct RotationMotor {
    /// The rotation of the joint's frame on `b`, in its frame on `a`, that the spring pulls towards the short way.
    pub target: Quat,
    /// The angular velocity of `b` relative to `a` to hold, in rad/s about the axes of the frame on `b`.
    pub speed: Vec3,
    /// Without a spring the motor holds its speed exactly, as far as its torque allows.
    pub spring: Option<Spring>,
    /// The most torque that it gives in any direction, in N·m. The default is `f32::MAX`.
    pub max_torque: f32,
}

impl RotationMotor {
    /// Holds an angular velocity. At zero and with a [`max_torque`](Self::max_torque) it is friction.
    pub fn speed(speed: impl Into<Vec3>) -> Self {
        Self { target: Quat::IDENTITY, speed: speed.into(), spring: None, max_torque: f32::MAX }
    }

    /// Pulls towards a rotation.
    pub fn rotation(target: Quat, spring: Spring) -> Self {
        Self { target, speed: Vec3::ZERO, spring: Some(spring), max_torque: f32::MAX }
    }

    /// Says how fast the target turns, so that the damper does not hold the joint back.
    pub fn moving_at(self, speed: impl Into<Vec3>) -> Self {
        Self { speed: speed.into(), ..self }
    }

    /// Caps the torque.
    pub fn max_torque(self, max_torque: f32) -> Self {
        Self { max_torque, ..self }
    }

    pub(super) fn validated(mut self) -> Result<Self, Error> {
        self.target = check::rotation("a motor's target", self.target)?;
        check::vector("a motor's speed", self.speed)?;
        self.spring.map(Spring::validate).transpose()?;
        check_cap("max_torque", self.max_torque)?;
        Ok(self)
    }

    /// Its part about one axis of the frame on `b`, where the position is the angle by which it is off target.
    pub(crate) fn about(&self, axis: usize) -> Motor {
        Motor { target: 0.0, speed: self.speed[axis], spring: self.spring, max_force: self.max_torque }
    }
}

fn check_cap(name: &'static str, cap: f32) -> Result<f32, Error> {
    check::that((0.0..=f32::MAX).contains(&cap), name, "zero or more, and finite", cap)
}
