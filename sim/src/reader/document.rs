//! TOML and JSON as one tree of values that remember where they were written.

use std::fmt;

use serde::Deserialize;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;
use sinew::StateHasher;
use toml::de::{DeTable, DeValue};

use crate::Error;
use crate::error::Fault;

/// Deeper nesting than this is refused, so that no reader overflows its stack.
const MAX_DEPTH: usize = 64;

pub(crate) struct Node {
    /// Bytes from the start of the text.
    pub offset: usize,
    pub value: Value,
}

pub(crate) enum Value {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

pub(crate) struct Entry {
    pub key: String,
    pub key_offset: usize,
    pub node: Node,
}

impl Node {
    /// A table's keys and values. JSON's `null` counts as absent.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        let entries = if let Value::Table(entries) = &self.value { &entries[..] } else { &[] };
        entries.iter().filter(|entry| !matches!(entry.node.value, Value::Null))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().find(|entry| entry.key == key).map(|entry| &entry.node)
    }
}

/// How a message describes what it found.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Bool(flag) => flag.fmt(formatter),
            Self::Number(number) => formatter.write_str(format!("{number:?}").trim_end_matches(".0")),
            Self::Text(text) => write!(formatter, "the text {text:?}"),
            Self::List(items) => write!(formatter, "a list of {}", items.len()),
            Self::Table(_) => formatter.write_str("a table"),
        }
    }
}

impl Value {
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            &Self::Bool(flag) => flag.into(),
            // Readers of a count refuse `3.0`.
            &Self::Number(number) if number > 0.0 && f64::from(number as u32) == number => (number as u32).into(),
            &Self::Number(number) => number.into(),
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(|item| item.value.to_json()).collect(),
            Self::Table(entries) => entries.iter().map(|entry| (&*entry.key, entry.node.value.to_json())).collect(),
        }
    }

    /// Adds it to a hash that neither the language nor the order of keys affects.
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        match self {
            Self::Null => _ = hasher.add(&b'n'),
            Self::Bool(flag) => _ = hasher.add(&[b'b', u8::from(*flag)]),
            Self::Number(number) => _ = hasher.add(&b'#').add(number),
            Self::Text(text) => _ = hasher.add(&b'"').add_slice(text.as_bytes()),
            Self::List(items) => {
                hasher.add(&b'[').add(&(items.len() as u64));
                items.iter().for_each(|item| item.value.hash_into(hasher));
            }
            Self::Table(entries) => {
                let mut sorted: Vec<&Entry> = entries.iter().collect();
                sorted.sort_by_key(|entry| &entry.key);
                hasher.add(&b'{').add(&(entries.len() as u64));
                sorted.iter().for_each(|entry| entry.node.value.hash_into(hasher.add_slice(entry.key.as_bytes())));
            }
        }
    }
}

/// A file's text, with every line ending in `\n`. Unlike other files, a scene that is neither UTF-8 nor UTF-16 is
/// refused, since its names and paths would change.
pub(crate) fn decode(bytes: &[u8], file: &str) -> Result<String, Error> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if let Some(offset) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged) {
        return Err(Fault::new(offset, "this is not UTF-8 text; a scene is a TOML or JSON file").locate(file, &text));
    }
    Ok(sinew::input::decode_lines(bytes))
}

/// Parses either language. Only JSON can begin with a brace, so the file's name need not tell.
pub(crate) fn parse(text: &str, named_json: bool) -> Result<Node, Fault> {
    if named_json || text.trim_start().starts_with('{') {
        let root = serde_json::from_str(text).map_err(|error| json_fault(text, text, &error))?;
        return from_json(text, root, 0);
    }
    let root = DeTable::parse(text).map_err(|error| {
        Fault::new(error.span().map_or(0, |span| span.start), format!("not valid TOML: {}", error.message()))
    })?;
    from_toml(0, &DeValue::Table(root.into_inner()))
}

fn from_toml(offset: usize, value: &DeValue<'_>) -> Result<Node, Fault> {
    let bad_number = |error: &dyn fmt::Display| Fault::new(offset, format!("not a usable number: {error}"));
    let value = match value {
        DeValue::Boolean(flag) => Value::Bool(*flag),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Datetime(_) => return Err(Fault::new(offset, "no key takes a date or time")),
        DeValue::Integer(whole) => {
            let whole = i128::from_str_radix(whole.as_str(), whole.radix()).map_err(|error| bad_number(&error))?;
            Value::Number(whole as f64)
        }
        DeValue::Float(real) => Value::Number(real.as_str().parse().map_err(|error| bad_number(&error))?),
        DeValue::Array(items) => {
            let items = items.iter().map(|item| from_toml(item.span().start, item.get_ref()));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let mut entries = Vec::new();
            for (key, item) in table {
                let node = from_toml(item.span().start, item.get_ref())?;
                entries.push(Entry { key: key.get_ref().to_string(), key_offset: key.span().start, node });
            }
            entries.sort_by_key(|entry| entry.key_offset);
            Value::Table(entries)
        }
    };
    Ok(Node { offset, value })
}

/// A raw value is a slice of the text, so its address gives its place.
fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

fn json_fault(text: &str, part: &str, error: &serde_json::Error) -> Fault {
    let lines_before: usize = part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let offset = offset_in(text, part) + lines_before + error.column().saturating_sub(1);
    Fault::new(offset, format!("not valid JSON: {cause}"))
}

fn from_json(text: &str, raw: &RawValue, depth: usize) -> Result<Node, Fault> {
    let part = raw.get();
    let offset = offset_in(text, part);
    if depth > MAX_DEPTH {
        return Err(Fault::new(offset, format!("values are nested more than {MAX_DEPTH} deep")));
    }
    let fault = |error| json_fault(text, part, &error);
    let value = match part.as_bytes()[0] {
        b'n' => Value::Null,
        b't' => Value::Bool(true),
        b'f' => Value::Bool(false),
        b'"' => Value::Text(serde_json::from_str(part).map_err(fault)?),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(part).map_err(fault)?;
            Value::List(items.into_iter().map(|item| from_json(text, item, depth + 1)).collect::<Result<_, _>>()?)
        }
        b'{' => {
            let Members(members) = serde_json::from_str(part).map_err(fault)?;
            let mut entries = Vec::new();
            for (key, item) in members {
                entries.push(Entry {
                    key: serde_json::from_str(key.get()).map_err(|error| json_fault(text, key.get(), &error))?,
                    key_offset: offset_in(text, key.get()),
                    node: from_json(text, item, depth + 1)?,
                });
            }
            Value::Table(entries)
        }
        // The standard parser rounds as it does for TOML, so both languages give the same bits.
        _ => Value::Number(part.parse().map_err(|error| Fault::new(offset, error))?),
    };
    Ok(Node { offset, value })
}

/// An object's keys and values in file order, repeats included.
struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
