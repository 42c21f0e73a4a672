//! The `motor`, `rotation_motor` and `spring` tables of joints.

use serde::Serialize;
use sinew::glam::{Quat, Vec3};
use sinew::{Motor, RotationMotor, Spring};

use super::field::{Field, Read, Table};

const DEFAULT_HERTZ: f32 = 2.0;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(untagged)]
pub(crate) enum SpringSpec {
    Frequency { hertz: f32, damping_ratio: f32 },
    Stiffness { stiffness: f32, damping: f32 },
}

impl Default for SpringSpec {
    fn default() -> Self {
        Self::Frequency { hertz: DEFAULT_HERTZ, damping_ratio: 1.0 }
    }
}

impl SpringSpec {
    pub(super) fn read(field: Field<'_>) -> Read<Self> {
        let table = field.table(&[&["hertz", "damping_ratio", "stiffness", "damping"]])?;
        if table.has("stiffness") || table.has("damping") {
            let table = field.table(&[&["stiffness", "damping"]])?;
            let stiffness = table.or("stiffness", 0.0, Field::non_negative)?;
            return Ok(Self::Stiffness { stiffness, damping: table.or("damping", 0.0, Field::non_negative)? });
        }
        let hertz = table.or("hertz", DEFAULT_HERTZ, Field::positive)?;
        Ok(Self::Frequency { hertz, damping_ratio: table.or("damping_ratio", 1.0, Field::non_negative)? })
    }

    /// A motor with a target needs a spring to pull it there.
    fn of_motor(table: Table<'_>) -> Read<Option<Self>> {
        Ok(table.optional("spring", Self::read)?.or(table.has("target").then(Self::default)))
    }
}

impl From<SpringSpec> for Spring {
    fn from(spec: SpringSpec) -> Self {
        match spec {
            SpringSpec::Frequency { hertz, damping_ratio } => Self::frequency(hertz, damping_ratio),
            SpringSpec::Stiffness { stiffness, damping } => Self::stiffness(stiffness, damping),
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct MotorSpec {
    pub speed: f32,
    target: Option<f32>,
    spring: Option<SpringSpec>,
    max_force: Option<f32>,
}

impl MotorSpec {
    /// Whether it does nothing to an axis that is still at `position`.
    pub fn is_idle_at(&self, position: f32) -> bool {
        self.speed == 0.0 && (self.spring.is_none() || self.target.unwrap_or(0.0) == position)
    }

    pub(super) fn read(field: Field<'_>) -> Read<Self> {
        let table = field.table(&[&["speed", "max_force", "target", "spring"]])?;
        Ok(Self {
            speed: table.or("speed", 0.0, Field::real)?,
            target: table.optional("target", Field::real)?,
            spring: SpringSpec::of_motor(table)?,
            max_force: table.optional("max_force", Field::non_negative)?,
        })
    }
}

impl From<MotorSpec> for Motor {
    fn from(spec: MotorSpec) -> Self {
        let servo =
            |spring: SpringSpec| Self::position(spec.target.unwrap_or(0.0), spring.into()).moving_at(spec.speed);
        spec.spring.map_or(Self::speed(spec.speed), servo).max_force(spec.max_force.unwrap_or(f32::MAX))
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct RotationMotorSpec {
    pub speed: Vec3,
    target: Option<Quat>,
    spring: Option<SpringSpec>,
    max_torque: Option<f32>,
}

impl RotationMotorSpec {
    /// Whether it does nothing to a joint that is still as it started.
    pub fn is_idle(&self) -> bool {
        self.speed == Vec3::ZERO && self.target.is_none_or(|target| target == Quat::IDENTITY)
    }

    pub(super) fn read(field: Field<'_>) -> Read<Self> {
        let table = field.table(&[&["speed", "max_torque", "target", "spring"]])?;
        Ok(Self {
            speed: table.or("speed", Vec3::ZERO, Field::vector)?,
            target: table.optional("target", Field::rotation)?,
            spring: SpringSpec::of_motor(table)?,
            max_torque: table.optional("max_torque", Field::non_negative)?,
        })
    }
}

impl From<RotationMotorSpec> for RotationMotor {
    fn from(spec: RotationMotorSpec) -> Self {
        let target = spec.target.unwrap_or_default();
        let servo = |spring: SpringSpec| Self::rotation(target, spring.into()).moving_at(spec.speed);
        spec.spring.map_or(Self::speed(spec.speed), servo).max_torque(spec.max_torque.unwrap_or(f32::MAX))
    }
}
