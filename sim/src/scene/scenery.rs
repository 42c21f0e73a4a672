//! The keys that describe water and motion along paths.

use serde_json::{Map, Value as Json};
use sinew::hecs::World;
use sinew::{StableId, Water};

use super::document::Value;
use super::field::{Field, Read, Table};
use super::names::Names;
use super::{BodySpec, Scene, settings, water};

pub(super) const KEYS: &[&str] = &["water"];

#[derive(Debug)]
pub(crate) struct Scenery {
    water: Option<Water>,
    /// The keys as they were given, for an expanded scene.
    pub(super) source: Map<String, Json>,
}

impl Scenery {
    pub(super) fn read(table: Table<'_>, names: &Names, bodies: &[BodySpec]) -> Read<Self> {
        let gravity = settings::read(table)?.gravity.length();
        let given = table.fields().filter(|(key, _)| KEYS.contains(key));
        Ok(Self {
            water: table.optional("water", |field| water::read(field, gravity, names, bodies))?,
            source: given.map(|(key, field): (_, Field<'_>)| (key.to_owned(), to_json(field.value()))).collect(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.water.is_none()
    }
}

impl Scene {
    /// The water at the start.
    pub fn water(&self) -> Option<&Water> {
        self.scenery.water.as_ref()
    }

    /// Its ids follow those of the members, which must have been spawned.
    pub(crate) fn spawn_scenery(&self, world: &mut World) {
        let ids = (self.members().count() as u64..).map(StableId);
        for (water, id) in self.scenery.water.iter().zip(ids) {
            world.spawn((id, water.clone()));
        }
    }
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        &Value::Bool(flag) => flag.into(),
        &Value::Number(number) => number.into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(|item| to_json(&item.value)).collect(),
        Value::Table(entries) => entries.iter().map(|entry| (entry.key.clone(), to_json(&entry.node.value))).collect(),
    }
}
