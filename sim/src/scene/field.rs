//! Typed, checked reading of a document's values.

use sinew::glam::{Quat, Vec3};

use super::document::{Entry, Node, Value};
use crate::error::{Fault, suggestion};

pub(super) type Read<T> = Result<T, Fault>;

/// A value, with the key that messages call it by.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    key: &'a str,
    node: &'a Node,
}

impl<'a> Field<'a> {
    pub fn root(node: &'a Node) -> Self {
        Self::named("scene", node)
    }

    pub fn named(key: &'a str, node: &'a Node) -> Self {
        Self { key, node }
    }

    pub fn offset(self) -> usize {
        self.node.offset
    }

    pub fn value(self) -> &'a Value {
        &self.node.value
    }

    /// The fault "`key` must be `wanted`, not what it is".
    pub fn must_be(self, wanted: &str) -> Fault {
        let found = match self.value() {
            Value::Null => "null".to_owned(),
            Value::Bool(flag) => flag.to_string(),
            Value::Number(number) => format!("{number:?}").trim_end_matches(".0").to_owned(),
            Value::Text(text) => format!("the text {text:?}"),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".to_owned(),
        };
        Fault::new(self.offset(), format!("`{}` must be {wanted}, not {found}", self.key))
    }

    pub fn flag(self) -> Read<bool> {
        match self.value() {
            Value::Bool(flag) => Ok(*flag),
            _ => Err(self.must_be("true or false")),
        }
    }

    pub fn text(self) -> Read<String> {
        match self.value() {
            Value::Text(text) if !text.is_empty() => Ok(text.clone()),
            Value::Text(_) => Err(Fault::new(self.offset(), format!("`{}` must not be empty", self.key))),
            _ => Err(self.must_be("text")),
        }
    }

    /// What the word stands for, among `options`.
    pub fn choice<T: Copy>(self, options: &[(&str, T)]) -> Read<T> {
        let word = self.text()?;
        options.iter().find(|(name, _)| *name == word).map(|(_, value)| *value).ok_or_else(|| {
            let names: Vec<&str> = options.iter().map(|(name, _)| *name).collect();
            let hint = suggestion(&word, names.iter().copied());
            Fault::new(self.offset(), format!("unknown `{}` `{word}`; {hint} (known: {})", self.key, names.join(", ")))
        })
    }

    pub fn real_where(self, wanted: &str, allowed: impl Fn(f32) -> bool) -> Read<f32> {
        match *self.value() {
            Value::Number(number) if !(number as f32).is_finite() => Err(self.must_be("a finite 32-bit number")),
            Value::Number(number) if allowed(number as f32) => Ok(number as f32),
            _ => Err(self.must_be(wanted)),
        }
    }

    pub fn real(self) -> Read<f32> {
        self.real_where("a number", |_| true)
    }

    pub fn positive(self) -> Read<f32> {
        self.real_where("a number above zero", |number| number > 0.0)
    }

    pub fn non_negative(self) -> Read<f32> {
        self.real_where("a number of zero or more", |number| number >= 0.0)
    }

    pub fn share(self) -> Read<f32> {
        self.real_where("a number from 0 to 1", |number| (0.0..=1.0).contains(&number))
    }

    pub fn whole_between(self, low: u32, high: u32) -> Read<u32> {
        match *self.value() {
            Value::Number(number) if number.fract() == 0.0 && (low.into()..=high.into()).contains(&number) => {
                Ok(number as u32)
            }
            _ => Err(self.must_be(&format!("a whole number from {low} to {high}"))),
        }
    }

    pub fn whole(self) -> Read<u32> {
        self.whole_between(0, u32::MAX)
    }

    pub fn list<T>(self, mut read: impl FnMut(Self) -> Read<T>) -> Read<Vec<T>> {
        match self.value() {
            Value::List(items) => items.iter().map(|node| read(Self { node, ..self })).collect(),
            _ => Err(self.must_be("a list")),
        }
    }

    pub fn list_of_at_least<T>(self, least: usize, read: impl FnMut(Self) -> Read<T>) -> Read<Vec<T>> {
        let items = self.list(read)?;
        if items.len() < least {
            return Err(self.must_be(&format!("a list of at least {least}")));
        }
        Ok(items)
    }

    pub fn array<T, const N: usize>(self, read: impl FnMut(Self) -> Read<T>) -> Read<[T; N]> {
        let wrong = || self.must_be(&format!("a list of {N}"));
        match self.value() {
            Value::List(_) => self.list(read)?.try_into().map_err(|_| wrong()),
            _ => Err(wrong()),
        }
    }

    pub fn vector(self) -> Read<Vec3> {
        self.array(Self::real).map(Vec3::from_array)
    }

    pub fn extents(self) -> Read<Vec3> {
        self.array(Self::positive).map(Vec3::from_array)
    }

    pub fn direction(self) -> Read<Vec3> {
        Ok(Vec3::from_array(self.unit_array()?))
    }

    pub fn rotation(self) -> Read<Quat> {
        Ok(Quat::from_array(self.unit_array()?))
    }

    /// Leaves alone what is of unit length already, so that writing a scene and reading it again changes no bit.
    fn unit_array<const N: usize>(self) -> Read<[f32; N]> {
        const UNIT_TOLERANCE: f64 = 1e-6;
        let parts: [f32; N] = self.array(Self::real)?;
        let length = parts.iter().map(|&part| f64::from(part) * f64::from(part)).sum::<f64>().sqrt();
        if length == 0.0 {
            return Err(Fault::new(self.offset(), format!("`{}` must not be all zeros", self.key)));
        }
        let is_unit = (length - 1.0).abs() < UNIT_TOLERANCE;
        Ok(if is_unit { parts } else { parts.map(|part| (f64::from(part) / length) as f32) })
    }

    /// One factor for all axes, or one for each.
    pub fn scale(self) -> Read<Vec3> {
        let factor = |field: Self| field.real_where("a number other than zero, or three", |number| number != 0.0);
        match self.value() {
            Value::List(_) => self.array(factor).map(Vec3::from_array),
            _ => factor(self).map(Vec3::splat),
        }
    }

    /// `[low, high]`.
    pub fn range(self, read: impl FnMut(Self) -> Read<f32>) -> Read<[f32; 2]> {
        let [low, high] = self.array(read)?;
        if low > high {
            return Err(Fault::new(self.offset(), format!("`{}` runs backwards, from {low} to {high}", self.key)));
        }
        Ok([low, high])
    }

    /// A table whose keys are the user's own.
    pub fn open_table(self) -> Read<Table<'a>> {
        let Value::Table(entries) = self.value() else { return Err(self.must_be("a table")) };
        let mut seen = std::collections::BTreeSet::new();
        match entries.iter().find(|entry| !seen.insert(&entry.key)) {
            Some(repeat) => Err(Fault::new(repeat.key_offset, format!("the key `{}` is given twice", repeat.key))),
            None => Ok(Table { field: self, entries }),
        }
    }

    /// A table with no keys but those in `groups`.
    pub fn table(self, groups: &[&[&str]]) -> Read<Table<'a>> {
        let table = self.open_table()?;
        let known = || groups.iter().flat_map(|keys| keys.iter().copied());
        match table.entries.iter().find(|entry| !known().any(|key| key == entry.key)) {
            Some(Entry { key, key_offset, .. }) => {
                let cause = format!("unknown key `{key}` in `{}`; {}", self.key, suggestion(key, known()));
                Err(Fault::new(*key_offset, cause))
            }
            None => Ok(table),
        }
    }

    /// A table whose `type` decides which keys it has beside `common`.
    pub fn typed_table<T: Copy>(self, common: &[&str], types: &[(&str, (T, &[&str]))]) -> Read<(T, Table<'a>)> {
        let table = self.open_table()?;
        if !table.has("type") {
            // A misspelt `type` is better reported as that than as missing.
            let every_key: Vec<&str> = types.iter().flat_map(|(_, (_, keys))| keys.iter().copied()).collect();
            self.table(&[&["type"], common, &every_key])?;
        }
        let (kind, keys) = table.required("type")?.choice(types)?;
        Ok((kind, self.table(&[&["type"], common, keys])?))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    field: Field<'a>,
    entries: &'a [Entry],
}

impl<'a> Table<'a> {
    pub fn offset(self) -> usize {
        self.field.offset()
    }

    /// Every key with its value. JSON's `null` counts as absent.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        let present = self.entries.iter().filter(|entry| !matches!(entry.node.value, Value::Null));
        present.map(|entry| (entry.key.as_str(), Field { key: &entry.key, node: &entry.node }))
    }

    pub fn get(self, key: &str) -> Option<Field<'a>> {
        self.fields().find(|(name, _)| *name == key).map(|(_, field)| field)
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn required(self, key: &str) -> Read<Field<'a>> {
        self.get(key).ok_or_else(|| Fault::new(self.offset(), format!("`{}` needs the key `{key}`", self.field.key)))
    }

    pub fn optional<T>(self, key: &str, read: impl FnOnce(Field<'a>) -> Read<T>) -> Read<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn or<T>(self, key: &str, default: T, read: impl FnOnce(Field<'a>) -> Read<T>) -> Read<T> {
        Ok(self.optional(key, read)?.unwrap_or(default))
    }

    /// The items of a list that may be absent.
    pub fn each<T>(self, key: &str, read: impl FnMut(Field<'a>) -> Read<T>) -> Read<Vec<T>> {
        self.or(key, Vec::new(), |field| field.list(read))
    }

    /// Refuses a table that has both keys.
    pub fn exclusive(self, first: &str, second: &str) -> Read<()> {
        match self.get(second) {
            Some(field) if self.has(first) => {
                Err(Fault::new(field.offset(), format!("give `{first}` or `{second}`, not both")))
            }
            _ => Ok(()),
        }
    }
}
