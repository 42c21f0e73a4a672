//! The `motor`, `rotation_motor` and `spring` tables of joints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::glam::{Quat, Vec3};
use sinew::{Motor, RotationMotor, Spring};

use crate::reader::{NonNegative, Positive, Rotation, Vector, defaults};

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum SpringSpec {
    Frequency(Frequency),
    Stiffness(Stiffness),
}

#[serde_inline_default]
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Frequency {
    #[serde_inline_default(Positive(2.0))]
    hertz: Positive,
    #[serde_inline_default(NonNegative(1.0))]
    damping_ratio: NonNegative,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Stiffness {
    /// In N/m or N·m/rad.
    stiffness: NonNegative,
    /// In N·s/m or N·m·s/rad.
    damping: NonNegative,
}

impl From<SpringSpec> for Spring {
    fn from(spec: SpringSpec) -> Self {
        match spec {
            SpringSpec::Frequency(spring) => Self::frequency(spring.hertz.0, spring.damping_ratio.0),
            SpringSpec::Stiffness(spring) => Self::stiffness(spring.stiffness.0, spring.damping.0),
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
struct Servo<T> {
    /// It makes the motor a servo.
    target: Option<T>,
    /// It pulls towards the target.
    spring: Option<SpringSpec>,
}

/// A target needs a spring to pull towards it.
fn with_spring<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(keys: D) -> Result<Servo<T>, D::Error> {
    let Servo { target, spring } = Servo::deserialize(keys)?;
    Ok(Servo { spring: spring.or(target.is_some().then(defaults)), target })
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct MotorSpec {
    /// In m/s or rad/s.
    #[serde(default)]
    pub speed: f32,
    #[serde(flatten, deserialize_with = "with_spring")]
    servo: Servo<f32>,
    /// In N or N·m.
    max_force: Option<NonNegative>,
}

impl MotorSpec {
    /// Whether it does nothing to an axis that is still at `position`.
    pub fn is_idle_at(&self, position: f32) -> bool {
        self.speed == 0.0 && (self.servo.spring.is_none() || self.servo.target.unwrap_or(0.0) == position)
    }
}

impl From<MotorSpec> for Motor {
    fn from(MotorSpec { speed, servo: Servo { target, spring }, max_force }: MotorSpec) -> Self {
        let servo = |spring: SpringSpec| Self::position(target.unwrap_or(0.0), spring.into()).moving_at(speed);
        spring.map_or(Self::speed(speed), servo).max_force(max_force.map_or(f32::MAX, f32::from))
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RotationMotorSpec {
    /// In rad/s.
    #[serde(default)]
    pub speed: Vector,
    #[serde(flatten, deserialize_with = "with_spring")]
    servo: Servo<Rotation>,
    /// In N·m.
    max_torque: Option<NonNegative>,
}

impl RotationMotorSpec {
    /// Whether it does nothing to a joint that is still as it started.
    pub fn is_idle(&self) -> bool {
        self.speed.0 == Vec3::ZERO && self.servo.target.is_none_or(|target| target.0 == Quat::IDENTITY)
    }
}

impl From<RotationMotorSpec> for RotationMotor {
    fn from(RotationMotorSpec { speed, servo: Servo { target, spring }, max_torque }: RotationMotorSpec) -> Self {
        let servo = |spring: SpringSpec| Self::rotation(target.unwrap_or_default().0, spring.into()).moving_at(speed.0);
        spring.map_or(Self::speed(speed.0), servo).max_torque(max_torque.map_or(f32::MAX, f32::from))
    }
}
