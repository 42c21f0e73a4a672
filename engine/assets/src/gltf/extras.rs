//! An animation's `extras` as clip metadata, and back.

use serde_json::{Value, json};
use sinew_anim::{Metadata, Property};

/// Nested values get names with dots, such as `events.0.time`.
pub(crate) fn to_metadata(extras: &Value) -> Metadata {
    let mut metadata = Metadata::new();
    for (name, value) in extras.as_object().into_iter().flatten() {
        flatten(name.clone(), value, &mut metadata);
    }
    metadata
}

fn flatten(name: String, value: &Value, metadata: &mut Metadata) {
    match value {
        Value::Null => {}
        Value::Bool(value) => metadata.extend([(name, Property::Bool(*value))]),
        Value::Number(value) => metadata.extend(value.as_f64().map(|value| (name, Property::Number(value)))),
        Value::String(value) => metadata.extend([(name, Property::Text(value.clone()))]),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| flatten(format!("{name}.{index}"), item, metadata));
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| flatten(format!("{name}.{key}"), member, metadata));
        }
    }
}

/// Clip metadata as a JSON object.
#[doc(hidden)]
pub fn metadata_to_json(metadata: &Metadata) -> Value {
    let value = |property: &Property| match property {
        Property::Bool(value) => json!(value),
        Property::Number(value) => json!(value),
        other => json!(other.to_string()),
    };
    metadata.iter().map(|(name, property)| (name.clone(), value(property))).collect()
}
