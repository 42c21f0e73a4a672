//! The keys that a body shares with the entries of its `colliders` list.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use sinew::Material;
use sinew::glam::{Quat, Vec3};

use super::field::{Field, Read, Table};
use super::shape::{self, ShapeSpec};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ColliderSpec {
    pub shape: Arc<ShapeSpec>,
    pub position: Vec3,
    pub rotation: Quat,
    #[serde(flatten)]
    pub surface: Surface,
}

/// What a shape is made of and what it meets. `None` leaves the engine's default.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Surface {
    pub density: Option<f32>,
    #[serde(flatten)]
    pub material: Material,
    /// What a mesh's `materials` index.
    pub triangle_materials: Option<Vec<Material>>,
    pub layers: Option<u32>,
    pub mask: Option<u32>,
    pub sensor: Option<bool>,
    pub surface_velocity: Option<Vec3>,
    pub one_way: Option<Vec3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_sided: Option<bool>,
}

const MATERIAL_KEYS: &[&str] = &["friction", "restitution", "rolling_resistance"];
pub(super) const SURFACE_KEYS: &[&str] = &[
    "density",
    "friction",
    "restitution",
    "rolling_resistance",
    "triangle_materials",
    "layers",
    "mask",
    "sensor",
    "surface_velocity",
    "one_way",
    "one_sided",
];

fn read_material(table: Table<'_>) -> Read<Material> {
    let default = Material::default();
    Ok(default
        .friction(table.or("friction", default.friction, Field::non_negative)?)
        .restitution(table.or("restitution", default.restitution, Field::share)?)
        .rolling_resistance(table.or("rolling_resistance", default.rolling_resistance, Field::non_negative)?))
}

impl Surface {
    pub(super) fn read(table: Table<'_>) -> Read<Self> {
        let materials = |list: Field<'_>| list.list(|material| read_material(material.table(&[MATERIAL_KEYS])?));
        Ok(Self {
            density: table.optional("density", Field::positive)?,
            material: read_material(table)?,
            triangle_materials: table.optional("triangle_materials", materials)?,
            layers: table.optional("layers", Field::whole)?,
            mask: table.optional("mask", Field::whole)?,
            sensor: table.optional("sensor", Field::flag)?,
            surface_velocity: table.optional("surface_velocity", Field::vector)?,
            one_way: table.optional("one_way", Field::direction)?,
            one_sided: table.optional("one_sided", Field::flag)?,
        })
    }

    /// Whether bodies are meant to stay out of it, from every side.
    pub fn is_solid(&self) -> bool {
        self.sensor != Some(true) && self.one_way.is_none()
    }

    pub fn filter(&self) -> Filter {
        Filter { layers: self.layers.unwrap_or(1), mask: self.mask.unwrap_or(u32::MAX) }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Filter {
    pub layers: u32,
    pub mask: u32,
}

impl Filter {
    pub fn meets(self, other: Self) -> bool {
        self.layers & other.mask != 0 && other.layers & self.mask != 0
    }
}

impl ColliderSpec {
    pub(super) fn read(field: Field<'_>, folder: &Path) -> Read<Self> {
        let table = field.table(&[&["shape", "position", "rotation"], SURFACE_KEYS])?;
        Ok(Self {
            shape: shape::read(table.required("shape")?, folder)?,
            position: table.or("position", Vec3::ZERO, Field::vector)?,
            rotation: table.or("rotation", Quat::IDENTITY, Field::rotation)?,
            surface: Surface::read(table)?,
        })
    }
}
