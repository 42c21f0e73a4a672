//! The `characters` and `crowds` lists.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::sync::Arc;

use serde::Serialize;
use sinew::anim::ParameterKind;
use sinew::glam::{Quat, Vec3};
use sinew::{Graph, Random, math};

use super::body::BodySpec;
use super::document::Value;
use super::field::{Field, Read, Table};
use super::generated::{numbered, region};
use super::outfit::OUTFIT_KEYS;
use super::role::{ROLE_KEYS, Role};
use super::wardrobe::{SOURCE_KEYS, Wardrobe};
use crate::error::Fault;
use crate::generate::{MAX_COUNT, standing_places};
use crate::geometry::Scenery;

/// Keys that may differ within a crowd.
const MANNER_KEYS: &[&str] = &["parameters", "speed", "turn_rate", "progress"];

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(untagged)]
pub(crate) enum Setting {
    Float(f32),
    Flag(bool),
}

impl From<Setting> for f32 {
    fn from(setting: Setting) -> Self {
        match setting {
            Setting::Float(value) => value,
            Setting::Flag(on) => on.into(),
        }
    }
}

pub(crate) type Parameters = BTreeMap<String, Setting>;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct CharacterSpec {
    #[serde(skip)]
    pub offset: usize,
    pub name: Option<String>,
    pub position: Vec3,
    pub rotation: Quat,
    #[serde(flatten)]
    pub role: Arc<Role>,
    pub parameters: Parameters,
    pub speed: f32,
    pub turn_rate: f32,
    pub progress: f32,
}

/// Reads a number of some kind. In a crowd, `[low, high]` gives each member a random one.
type Draw<'a> = dyn FnMut(Field<'_>, fn(Field<'_>) -> Read<f32>) -> Read<f32> + 'a;

pub(super) fn exactly(field: Field<'_>, read: fn(Field<'_>) -> Read<f32>) -> Read<f32> {
    read(field)
}

pub(super) fn read_parameters(field: Field<'_>, graph: &Graph, draw: &mut Draw<'_>) -> Read<Parameters> {
    let names: Vec<&str> = graph.parameters().map(|(name, _)| name).collect();
    let table = field.table(&[&names])?;
    let mut parameters = Parameters::new();
    for (name, kind) in graph.parameters() {
        let setting = table.optional(name, |value| match kind {
            ParameterKind::Float => draw(value, |value| value.real()).map(Setting::Float),
            _ => value.flag().map(Setting::Flag),
        })?;
        parameters.extend(setting.map(|setting| (name.to_owned(), setting)));
    }
    Ok(parameters)
}

impl CharacterSpec {
    /// One at the origin, with no name.
    fn read_manner(table: Table<'_>, role: &Arc<Role>, draw: &mut Draw<'_>) -> Read<Self> {
        Ok(Self {
            offset: table.offset(),
            name: None,
            position: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            role: Arc::clone(role),
            parameters: table.or("parameters", Parameters::new(), |all| read_parameters(all, &role.playing, draw))?,
            speed: table.or("speed", 1.0, |speed| draw(speed, |speed| speed.non_negative()))?,
            turn_rate: table.or("turn_rate", 0.0, |rate| draw(rate, |rate| rate.real()))?,
            progress: table.or("progress", 0.0, |share| draw(share, |share| share.share()))?,
        })
    }

    pub(super) fn read(field: Field<'_>, wardrobe: &mut Wardrobe<'_>) -> Read<Self> {
        let table =
            field.table(&[&["name", "position", "rotation"], SOURCE_KEYS, ROLE_KEYS, OUTFIT_KEYS, MANNER_KEYS])?;
        Ok(Self {
            name: table.optional("name", Field::text)?,
            position: table.or("position", Vec3::ZERO, Field::vector)?,
            rotation: table.or("rotation", Quat::IDENTITY, Field::rotation)?,
            ..Self::read_manner(table, &Arc::new(Role::read(table, wardrobe)?), &mut exactly)?
        })
    }

    /// Characters that stand apart on the ground below a region, each facing its own way and out of step.
    pub(super) fn read_crowd(field: Field<'_>, wardrobe: &mut Wardrobe<'_>, bodies: &[BodySpec]) -> Read<Vec<Self>> {
        let table =
            field.table(&[&["name", "count", "region", "seed"], SOURCE_KEYS, ROLE_KEYS, OUTFIT_KEYS, MANNER_KEYS])?;
        let (prefix, role) = (table.optional("name", Field::text)?, Arc::new(Role::read(table, wardrobe)?));
        let count = table.required("count")?.whole_between(0, MAX_COUNT)?;
        let mut random = Random::new(table.or("seed", 0, Field::whole)?.into());
        let places =
            standing_places(count, &region(table.required("region")?)?, &Scenery::of_ground(bodies), &mut random)
                .map_err(|cause| Fault::new(table.offset(), cause))?;

        let member = |(index, position)| {
            let (facing, progress) = (random.between(0.0, TAU), random.between(0.0, 1.0));
            let manner = Self::read_manner(table, &role, &mut |field, read| match field.value() {
                Value::List(_) => field.range(read).map(|[low, high]| random.between(low, high)),
                _ => read(field),
            })?;
            Ok(Self {
                name: numbered(prefix.as_deref(), index),
                position,
                rotation: math::rotation_about(Vec3::Y, facing),
                progress: if table.has("progress") { manner.progress } else { progress },
                ..manner
            })
        };
        places.into_iter().enumerate().map(member).collect()
    }
}
