//! Reads TOML and JSON through serde, with errors that give the place, the key and the nearest known key.
//!
//! serde buffers flattened tables and tagged enums, and so loses their places and overlooks their unknown keys. So a
//! document is first checked against the JSON Schema that its type derives, and serde gets only what has passed.

mod check;
pub(crate) mod document;
mod placed;
mod rule;
mod schema;
mod values;

use document::{Node, Value};
pub(crate) use placed::Offsets;
pub use placed::Placed;
pub(crate) use rule::Rules;
pub(crate) use schema::{exclusive, published};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use serde_path_to_error::Segment;
pub(crate) use values::*;

use crate::error::Fault;

/// Makes a value of what [`Rules::check`] made of `node`. Only a type's own checks, such as `try_from`, can fail now.
pub(crate) fn deserialize<T: DeserializeOwned>(mut checked: &Json, mut node: &Node) -> Result<T, Fault> {
    serde_path_to_error::deserialize(checked).map_err(|error| {
        for segment in error.path() {
            let inner = match (segment, &node.value) {
                _ if placed::is_wrapper(checked) => Some((placed::unwrapped(checked), node)),
                (&Segment::Seq { index }, Value::List(items)) => checked.get(index).zip(items.get(index)),
                (Segment::Map { key } | Segment::Enum { variant: key }, _) => checked.get(key).zip(node.get(key)),
                _ => None,
            };
            let Some(inner) = inner else { break };
            (checked, node) = inner;
        }
        Fault::new(node.offset, error.inner())
    })
}

/// A table with none of its keys given.
pub(crate) fn defaults<T: DeserializeOwned>() -> T {
    T::deserialize(Json::Object(Default::default())).expect("every key has a default")
}
