//! Values that remember where they were written, for the checks that a schema cannot make.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use super::document::Node;
use crate::error::Fault;

/// A value in a scene, with its place in the text. It can be a key's value or a list's member, but not flattened.
#[derive(Debug, Clone, Default)]
pub struct Placed<T> {
    /// What the scene says.
    pub value: T,
    pub(crate) place: Offsets,
}

/// In bytes from the start of the text.
#[derive(Debug, Clone, Default)]
pub(crate) struct Offsets {
    pub value: usize,
    pub key: usize,
    /// Of a table's values.
    pub members: BTreeMap<String, usize>,
}

impl Offsets {
    pub fn fault(&self, cause: impl Display) -> Fault {
        Fault::new(self.value, cause)
    }

    /// A fault at the first of these keys that the table has, or else at the table.
    pub fn fault_at(&self, keys: &[&str], cause: impl Display) -> Fault {
        Fault::new(*keys.iter().find_map(|&key| self.members.get(key)).unwrap_or(&self.value), cause)
    }
}

impl<T> Placed<T> {
    /// A fault that gives this value's line and column.
    pub fn fault(&self, cause: impl Display) -> Fault {
        self.place.fault(cause)
    }
}

/// A default, which has no place of its own.
impl<T> From<T> for Placed<T> {
    fn from(value: T) -> Self {
        Self { value, place: Offsets::default() }
    }
}

impl<T> Deref for Placed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Placed<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// Puts the place beside the value as plain data, which outlasts serde's buffering.
pub(super) fn wrap(value: Json, node: &Node, key_offset: usize) -> Json {
    let members = node.entries().map(|entry| (&*entry.key, entry.node.offset)).collect();
    Json::Array(vec![node.offset.into(), key_offset.into(), members, value])
}

pub(super) fn is_wrapper(json: &Json) -> bool {
    matches!(json.as_array().map(Vec::as_slice), Some([Json::Number(_), Json::Number(_), Json::Object(_), _]))
}

pub(super) fn unwrapped(wrapper: &Json) -> &Json {
    wrapper.as_array().and_then(|parts| parts.last()).unwrap_or(wrapper)
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Placed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (offset, key, members, value) = Deserialize::deserialize(deserializer)?;
        Ok(Self { value, place: Offsets { value: offset, key, members } })
    }
}

impl<T: Serialize> Serialize for Placed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for Placed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("Placed<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = generator.subschema_for::<T>();
        schema.insert("x-placed".to_owned(), true.into());
        schema
    }
}
