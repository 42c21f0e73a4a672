//! The `bodies` list.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use sinew::Isometry;
use sinew::glam::{Quat, Vec3};

use super::collider::{ColliderSpec, SURFACE_KEYS, Surface};
use super::field::{Field, Read, Table};
use super::shape::{self, ShapeSpec};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Dynamic,
    Static,
    Kinematic,
}

pub(super) const KINDS: &[(&str, Kind)] =
    &[("dynamic", Kind::Dynamic), ("static", Kind::Static), ("kinematic", Kind::Kinematic)];

#[derive(Debug, Clone, Serialize)]
pub(crate) struct BodySpec {
    /// Where the scene's text describes it.
    #[serde(skip)]
    pub offset: usize,
    pub name: Option<String>,
    pub shape: Arc<ShapeSpec>,
    pub position: Vec3,
    pub rotation: Quat,
    #[serde(flatten)]
    pub traits: Traits,
    /// Beside the one that `shape` gives.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub colliders: Vec<ColliderSpec>,
}

/// What generators give alike to all the bodies that they make.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Traits {
    pub kind: Kind,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
    pub mass: Option<f32>,
    pub centre_of_mass: Option<Vec3>,
    pub inertia: Option<Vec3>,
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub gravity_scale: f32,
    /// Sinew needs no such flag. The benchmarks pass it on to other engines.
    pub bullet: bool,
    pub can_sleep: Option<bool>,
    pub enabled: Option<bool>,
    pub lock_translation: Option<[bool; 3]>,
    pub lock_rotation: Option<[bool; 3]>,
    pub events: Option<bool>,
    #[serde(flatten)]
    pub surface: Surface,
}

pub(super) const TRAIT_KEYS: &[&str] = &[
    "kind",
    "velocity",
    "angular_velocity",
    "mass",
    "centre_of_mass",
    "inertia",
    "linear_damping",
    "angular_damping",
    "gravity_scale",
    "bullet",
    "can_sleep",
    "enabled",
    "lock_translation",
    "lock_rotation",
    "events",
];

impl Traits {
    pub(super) fn read(table: Table<'_>) -> Read<Self> {
        table.exclusive("density", "mass")?;
        Ok(Self {
            kind: table.or("kind", Kind::Dynamic, |kind| kind.choice(KINDS))?,
            velocity: table.or("velocity", Vec3::ZERO, Field::vector)?,
            angular_velocity: table.or("angular_velocity", Vec3::ZERO, Field::vector)?,
            mass: table.optional("mass", Field::positive)?,
            centre_of_mass: table.optional("centre_of_mass", Field::vector)?,
            inertia: table.optional("inertia", Field::extents)?,
            linear_damping: table.or("linear_damping", 0.0, Field::non_negative)?,
            angular_damping: table.or("angular_damping", 0.0, Field::non_negative)?,
            gravity_scale: table.or("gravity_scale", 1.0, Field::real)?,
            bullet: table.or("bullet", false, Field::flag)?,
            can_sleep: table.optional("can_sleep", Field::flag)?,
            enabled: table.optional("enabled", Field::flag)?,
            lock_translation: table.optional("lock_translation", |axes| axes.array(Field::flag))?,
            lock_rotation: table.optional("lock_rotation", |axes| axes.array(Field::flag))?,
            events: table.optional("events", Field::flag)?,
            surface: Surface::read(table)?,
        })
    }
}

impl BodySpec {
    pub(super) fn read(field: Field<'_>, folder: &Path) -> Read<Self> {
        let table =
            field.table(&[&["name", "shape", "position", "rotation", "colliders"], TRAIT_KEYS, SURFACE_KEYS])?;
        Ok(Self {
            offset: table.offset(),
            name: table.optional("name", Field::text)?,
            shape: shape::read(table.required("shape")?, folder)?,
            position: table.or("position", Vec3::ZERO, Field::vector)?,
            rotation: table.or("rotation", Quat::IDENTITY, Field::rotation)?,
            traits: Traits::read(table)?,
            colliders: table.each("colliders", |collider| ColliderSpec::read(collider, folder))?,
        })
    }

    pub fn pose(&self) -> Isometry {
        Isometry::new(self.position, self.rotation)
    }

    /// Each shape with its place in the body's frame and its surface, the main one first.
    pub fn parts(&self) -> impl Iterator<Item = (&Arc<ShapeSpec>, Isometry, &Surface)> {
        let further = (self.colliders.iter())
            .map(|collider| (&collider.shape, Isometry::new(collider.position, collider.rotation), &collider.surface));
        [(&self.shape, Isometry::IDENTITY, &self.traits.surface)].into_iter().chain(further)
    }
}
