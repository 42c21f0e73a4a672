//! The parts of JSON Schema that derived types use, and how messages put them in words.

use std::collections::BTreeMap;

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::document::Value;

/// Documents hold numbers as `f64`, which has every whole number up to here.
const MAX_WHOLE: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A schema, in the form in which documents are checked against it.
#[derive(Debug)]
pub(crate) struct Rules(pub(super) Rule);

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Rule {
    #[serde(rename = "$defs")]
    definitions: BTreeMap<String, Rule>,
    #[serde(rename = "$ref")]
    reference: Option<String>,
    all_of: Vec<Rule>,
    #[serde(alias = "anyOf")]
    pub one_of: Vec<Rule>,
    pub not: Option<Box<Rule>>,
    pub title: Option<String>,
    #[serde(rename = "type")]
    types: Vec<String>,
    #[serde(rename = "enum")]
    pub options: Vec<Json>,
    format: String,
    minimum: Option<f64>,
    maximum: Option<f64>,
    exclusive_minimum: Option<f64>,
    exclusive_maximum: Option<f64>,
    pub min_length: Option<usize>,
    min_items: usize,
    max_items: Option<usize>,
    pub prefix_items: Vec<Rule>,
    pub items: Option<Box<Rule>>,
    pub properties: BTreeMap<String, Rule>,
    pub required: Vec<String>,
    /// Only a table with this takes keys beyond its `properties`.
    pub additional_properties: Option<Box<Rule>>,
    #[serde(rename = "x-placed")]
    pub placed: bool,
    /// Whether a list is `[low, high]`.
    #[serde(rename = "x-ascending")]
    pub ascending: bool,
    /// What a message says that it must be.
    #[serde(rename = "x-expected")]
    expected: Option<String>,
}

/// Leaves one way to say each thing.
fn simplify(schema: &mut Schema) {
    let schema = schema.ensure_object();
    if let Some(only) = schema.get_mut("type").filter(|types| types.is_string()) {
        *only = json!([only]);
    }
    if let Some(only) = schema.remove("const") {
        schema.insert("enum".to_owned(), json!([only]));
    }
    if schema.contains_key("oneOf")
        && let Some(alternatives) = schema.remove("anyOf")
        && let Json::Array(all) = schema.entry("allOf").or_insert(json!([]))
    {
        all.push(json!({ "anyOf": alternatives }));
    }
    schema.retain(|key, value| key != "additionalProperties" || *value != false);
    if schema.contains_key("patternProperties") {
        schema.insert("additionalProperties".to_owned(), true.into());
    }
}

impl Rules {
    pub fn new(mut schema: Schema) -> Result<Self, serde_json::Error> {
        RecursiveTransform(simplify).transform(&mut schema);
        serde_json::from_value(schema.to_value()).map(Self)
    }

    /// The rules that hold wherever this one does.
    pub(super) fn implied<'a>(&'a self, rule: &'a Rule) -> impl Iterator<Item = &'a Rule> {
        let name = rule.reference.as_ref().and_then(|path| path.rsplit('/').next());
        name.and_then(|name| self.0.definitions.get(name)).into_iter().chain(&rule.all_of)
    }

    /// A rule with all that may hold with it, whichever alternatives are taken.
    pub(super) fn family<'a>(&'a self, rule: &'a Rule) -> Vec<&'a Rule> {
        let inner = self.implied(rule).chain(&rule.one_of).flat_map(|inner| self.family(inner));
        std::iter::once(rule).chain(inner).collect()
    }

    /// Whether the value is of a kind that the rule is about.
    pub(super) fn fits(&self, rule: &Rule, value: &Value) -> bool {
        rule.has_type_of(value)
            && self.implied(rule).all(|inner| self.fits(inner, value))
            && (rule.one_of.is_empty() || rule.one_of.iter().any(|inner| self.fits(inner, value)))
    }

    /// What a value must be.
    pub(super) fn describe(&self, rule: &Rule) -> String {
        let family = self.family(rule);
        let mut kinds: Vec<String> = family.iter().filter_map(|rule| rule.describe()).collect();
        kinds.dedup();
        let usual = if kinds.is_empty() { "finite".to_owned() } else { kinds.join(" or ") };
        family.iter().find_map(|rule| rule.expected.clone()).unwrap_or(usual)
    }
}

impl Rule {
    fn is(&self, kind: &str) -> bool {
        self.types.iter().any(|own| own == kind)
    }

    pub fn is_table(&self) -> bool {
        self.is("object")
    }

    pub fn is_whole(&self) -> bool {
        self.is("integer")
    }

    pub fn is_32_bit(&self) -> bool {
        self.format == "float"
    }

    fn has_type_of(&self, value: &Value) -> bool {
        self.types.is_empty()
            || match value {
                Value::Null => self.is("null"),
                Value::Bool(_) => self.is("boolean"),
                Value::Number(_) => self.is("number") || self.is_whole(),
                Value::Text(_) => self.is("string"),
                Value::List(_) => self.is("array"),
                Value::Table(_) => self.is_table(),
            }
    }

    /// Whether a value of the right kind is within the bounds.
    pub fn allows(&self, value: &Value) -> bool {
        match value {
            Value::Bool(flag) => self.options.is_empty() || self.options.contains(&(*flag).into()),
            Value::Number(number) => self.allows_number(*number),
            Value::List(items) => (self.min_items..=self.max_items.unwrap_or(usize::MAX)).contains(&items.len()),
            _ => true,
        }
    }

    /// Judges a number as it will be once it is rounded.
    fn allows_number(&self, number: f64) -> bool {
        let rounded = |number: f64| if self.is_32_bit() { f64::from(number as f32) } else { number };
        let (number, [low, high]) = (rounded(number), self.bounds());
        number.is_finite()
            && (!self.is_whole() || number.fract() == 0.0)
            && low.is_none_or(|low| number >= rounded(low))
            && high.is_none_or(|high| number <= rounded(high))
            && self.exclusive_minimum.is_none_or(|low| number > rounded(low))
            && self.exclusive_maximum.is_none_or(|high| number < rounded(high))
            && self.not.iter().flat_map(|not| &not.options).all(|refused| refused.as_f64() != Some(number))
    }

    fn bounds(&self) -> [Option<f64>; 2] {
        let [least, most] = match self.format.as_str() {
            "uint32" => [0.0, u32::MAX.into()],
            "int32" => [i32::MIN.into(), i32::MAX.into()],
            _ => [-MAX_WHOLE, MAX_WHOLE],
        };
        [self.minimum.or(self.is_whole().then_some(least)), self.maximum.or(self.is_whole().then_some(most))]
    }

    fn describe(&self) -> Option<String> {
        Some(match self.types.iter().find(|kind| *kind != "null")?.as_str() {
            "boolean" => self.options.first().map_or("true or false".to_owned(), Json::to_string),
            "string" => "text".to_owned(),
            "object" => "a table".to_owned(),
            "array" => match (self.min_items, self.max_items) {
                (0, None) => "a list".to_owned(),
                (least, None) => format!("a list of at least {least}"),
                (least, Some(most)) if least == most => format!("a list of {least}"),
                (least, Some(most)) => format!("a list of {least} to {most}"),
            },
            _ => format!("a {}number{}", if self.is_whole() { "whole " } else { "" }, self.describe_range()),
        })
    }

    fn describe_range(&self) -> String {
        let word = |bound: f64| if bound == 0.0 { "zero".to_owned() } else { bound.to_string() };
        let [low, high] = self.bounds();
        if let (Some(low), Some(high)) = (low, high) {
            return format!(" from {low} to {high}");
        }
        let limits = [
            low.map(|low| format!(" of {} or more", word(low))),
            self.exclusive_minimum.map(|low| format!(" above {}", word(low))),
            high.map(|high| format!(" of {} or less", word(high))),
            self.exclusive_maximum.map(|high| format!(" below {}", word(high))),
        ];
        limits.into_iter().flatten().collect::<Vec<_>>().join(" and")
    }
}
