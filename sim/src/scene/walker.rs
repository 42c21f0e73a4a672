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
    crouch_height: Option<f32>,
    snap_distance: Option<f32>,
    mass: Option<f32>,
    push_force: Option<f32>,
    layers: Option<u32>,
    mask: Option<u32>,
}

impl WalkerSpec {
    pub(super) fn read(field: Field<'_>) -> Read<Self> {
        let keys = ["name", "position", "radius", "height", "step_height", "max_slope_degrees", "velocity"];
        let table =
            field.table(&[&keys, &["crouch_height", "snap_distance", "mass", "push_force", "layers", "mask"]])?;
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
            crouch_height: table.optional("crouch_height", Field::positive)?,
            snap_distance: table.optional("snap_distance", Field::non_negative)?,
            mass: table.optional("mass", Field::positive)?,
            push_force: table.optional("push_force", Field::non_negative)?,
            layers: table.optional("layers", Field::whole)?,
            mask: table.optional("mask", Field::whole)?,
        };
        if walker.height < 2.0 * walker.radius {
            let offset = table.get("height").or(table.get("radius")).map_or(walker.offset, Field::offset);
            let Self { height, radius, .. } = walker;
            return Err(Fault::new(offset, format!("`height` {height} must be at least twice `radius` {radius}")));
        }
        Ok(walker)
    }

    pub fn walker(&self) -> Walker {
        let usual = Walker::new().radius(self.radius).height(self.height);
        usual
            .step_height(self.step_height)
            .max_slope(self.max_slope_degrees.to_radians())
            .velocity(self.velocity)
            .crouch_height(self.crouch_height.unwrap_or(usual.crouch_height))
            .snap_distance(self.snap_distance.unwrap_or(usual.snap_distance))
            .mass(self.mass.unwrap_or(usual.mass))
            .push_force(self.push_force.unwrap_or(usual.push_force))
            .layers(self.layers.unwrap_or(usual.layers))
            .mask(self.mask.unwrap_or(usual.mask))
    }
}
