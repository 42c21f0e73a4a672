//! The `walkers` list.

use serde::Serialize;
use sinew::Walker;
use sinew::glam::Vec3;

use super::field::{Field, Read};
use crate::error::Fault;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct WalkerSpec {
    #[serde(skip)]
    pub offset: usize,
    pub name: Option<String>,
    pub position: Vec3,
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    pub max_slope_degrees: f32,
    pub velocity: Vec3,
}

impl WalkerSpec {
    pub(super) fn read(field: Field<'_>) -> Read<Self> {
        let keys = ["name", "position", "radius", "height", "step_height", "max_slope_degrees", "velocity"];
        let table = field.table(&[&keys])?;
        let slope = |field: Field<'_>| field.real_where("from 0 to 90", |degrees| (0.0..=90.0).contains(&degrees));
        let walker = Self {
            offset: table.offset(),
            name: table.optional("name", Field::text)?,
            position: table.or("position", Vec3::ZERO, Field::vector)?,
            radius: table.or("radius", 0.3, Field::positive)?,
            height: table.or("height", 1.8, Field::positive)?,
            step_height: table.or("step_height", 0.35, Field::non_negative)?,
            max_slope_degrees: table.or("max_slope_degrees", 45.0, slope)?,
            velocity: table.or("velocity", Vec3::ZERO, Field::vector)?,
        };
        if walker.height < 2.0 * walker.radius {
            let offset = table.get("height").or(table.get("radius")).map_or(walker.offset, Field::offset);
            let Self { height, radius, .. } = walker;
            return Err(Fault::new(offset, format!("`height` {height} must be at least twice `radius` {radius}")));
        }
        Ok(walker)
    }

    pub fn walker(&self) -> Walker {
        let capsule = Walker::new().radius(self.radius).height(self.height);
        capsule.step_height(self.step_height).max_slope(self.max_slope_degrees.to_radians()).velocity(self.velocity)
    }
}
