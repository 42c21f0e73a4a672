//! A derived schema as other programs should see it.

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value as Json, json};

/// For `#[schemars(transform = …)]`: refuses a table that has both keys of a pair.
pub(crate) fn exclusive(pairs: &'static [[&str; 2]]) -> impl Transform {
    move |schema: &mut Schema| {
        if let Json::Array(all) = schema.ensure_object().entry("allOf").or_insert(json!([])) {
            all.extend(pairs.iter().map(|pair| json!({ "not": { "required": pair } })));
        }
    }
}

/// States what the reader takes for granted, that tables have no unknown keys and texts are not empty, and drops the
/// keywords that are the reader's own.
pub(crate) fn published(mut schema: Schema) -> Json {
    let whole = schema.clone();
    let close = |value: &mut Json| {
        if lists_keys(value, whole.as_value()) {
            value["unevaluatedProperties"] = false.into();
        }
    };
    // A definition stays open, since a variant or a flattened table may add to it. Each use of it is closed.
    RecursiveTransform(|schema: &mut Schema| {
        let Some(schema) = schema.as_object_mut() else { return };
        schema.retain(|key, value| !key.starts_with("x-") && (key != "default" || !value.is_null()));
        let is_text = |kind: &Json| kind == "string" || kind[0] == "string";
        if schema.get("type").is_some_and(is_text) && !schema.contains_key("enum") && !schema.contains_key("const") {
            schema.entry("minLength").or_insert(1.into());
        }
        for (key, value) in schema {
            match (key.as_str(), value) {
                ("properties", Json::Object(members)) => members.values_mut().for_each(close),
                ("prefixItems", Json::Array(items)) => items.iter_mut().for_each(close),
                ("items" | "additionalProperties", value) => close(value),
                ("default", value) => shorten(value),
                ("description", Json::String(text)) => *text = text.replace('\n', " "),
                _ => {}
            }
        }
    })
    .transform(&mut schema);
    schema.insert("additionalProperties".to_owned(), false.into());
    schema.to_value()
}

fn lists_keys(schema: &Json, whole: &Json) -> bool {
    let definition = schema["$ref"].as_str().and_then(|path| whole.pointer(path.strip_prefix('#')?));
    let parts = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    schema["properties"].is_object() || definition.into_iter().chain(parts).any(|part| lists_keys(part, whole))
}

/// Writes an `f32` as 0.6, where JSON has made 0.6000000238418579 of it.
fn shorten(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(shorten),
        Json::Number(number) if number.is_f64() => {
            let single = number.as_f64().filter(|&number| f64::from(number as f32) == number);
            *json = single.and_then(|it| (it as f32).to_string().parse::<f64>().ok()).map_or(json.clone(), Json::from);
        }
        _ => {}
    }
}
