//! The `rays` list.

use serde::Serialize;
use sinew::glam::Vec3;

use super::field::{Field, Read};

/// A ray that is cast after every step.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct RaySpec {
    pub origin: Vec3,
    pub direction: Vec3,
    pub length: f32,
}

impl RaySpec {
    pub(super) fn read(field: Field<'_>) -> Read<Self> {
        let table = field.table(&[&["origin", "direction", "length"]])?;
        Ok(Self {
            origin: table.or("origin", Vec3::ZERO, Field::vector)?,
            direction: table.or("direction", Vec3::NEG_Y, Field::direction)?,
            length: table.or("length", 1000.0, Field::positive)?,
        })
    }
}
