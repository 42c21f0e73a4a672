//! Checks a document against a schema, and says where and why it fails.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::document::{Entry, Node, Value};
use super::placed;
use super::rule::{Rule, Rules};
use crate::error::{Fault, suggestion};

/// A value, with the key that messages call it by.
#[derive(Clone, Copy)]
struct Field<'a> {
    key: &'a str,
    key_offset: usize,
    node: &'a Node,
    is_in_list: bool,
}

impl<'a> From<&'a Entry> for Field<'a> {
    fn from(entry: &'a Entry) -> Self {
        Self { key: &entry.key, key_offset: entry.key_offset, node: &entry.node, is_in_list: false }
    }
}

impl Field<'_> {
    fn fault(self, complaint: &str) -> Fault {
        Fault::new(self.node.offset, format!("`{}` {complaint}", self.key))
    }

    fn must_be(self, wanted: &str) -> Fault {
        self.fault(&format!("must be {wanted}, not {}", self.node.value))
    }

    fn unknown_word<'a>(self, rules: impl Iterator<Item = &'a Rule>) -> Fault {
        let Value::Text(word) = &self.node.value else { return self.must_be("text") };
        let known: Vec<&str> = rules.flat_map(|rule| &rule.options).filter_map(Json::as_str).collect();
        let (key, hint) = (self.key, suggestion(word, known.iter().copied()));
        Fault::new(self.node.offset, format!("unknown `{key}` `{word}`; {hint} (known: {})", known.join(", ")))
    }

    /// Refuses a key that is repeated, or that none of the rules has.
    fn check_keys(self, rules: &[&Rule]) -> Result<(), Fault> {
        let Value::Table(entries) = &self.node.value else { return Ok(()) };
        let is_open =
            rules.iter().any(|rule| rule.additional_properties.is_some()) || !rules.iter().any(|rule| rule.is_table());
        let mut seen = BTreeSet::new();
        for Entry { key, key_offset, .. } in entries {
            if !seen.insert(key) {
                return Err(Fault::new(*key_offset, format!("the key `{key}` is given twice")));
            }
            if !is_open && !rules.iter().any(|rule| rule.properties.contains_key(key)) {
                let hint = suggestion(key, rules.iter().flat_map(|rule| rule.properties.keys()).map(String::as_str));
                return Err(Fault::new(*key_offset, format!("unknown key `{key}` in `{}`; {hint}", self.key)));
            }
        }
        Ok(())
    }
}

fn has_word(rule: &Rule, value: &Value) -> bool {
    matches!(value, Value::Text(word) if rule.options.is_empty() || rule.options.iter().any(|known| known == word))
}

impl Rules {
    /// The document, which messages call `name`, as serde is to see it: with no nulls in tables, whole numbers where
    /// the type wants them, and the place of each value that is [`Placed`](super::Placed).
    pub fn check(&self, name: &str, node: &Node) -> Result<Json, Fault> {
        self.value(&self.0, Field { key: name, key_offset: node.offset, node, is_in_list: false })
    }

    fn value(&self, rule: &Rule, field: Field<'_>) -> Result<Json, Fault> {
        let value = &field.node.value;
        if !self.fits(rule, value) {
            return Err(field.must_be(&self.describe(rule)));
        }
        let (mut rules, mut next) = (vec![rule], 0);
        while let Some(&inner) = rules.get(next) {
            rules.extend(self.implied(inner));
            if !inner.one_of.is_empty() {
                rules.push(self.alternative(inner, rule, field)?);
            }
            next += 1;
        }
        if matches!(*value, Value::Number(it) if !(it as f32).is_finite()) && rules.iter().any(|it| it.is_32_bit()) {
            return Err(field.must_be("a finite 32-bit number"));
        }
        if let Some(broken) = rules.iter().find(|rule| !rule.allows(value)) {
            return Err(field.must_be(&self.describe(broken)));
        }
        let json = match value {
            Value::Null => return Ok(Json::Null),
            Value::Number(number) if rules.iter().any(|rule| rule.is_whole()) => (*number as i64).into(),
            Value::Text(text) if text.is_empty() && rules.iter().all(|rule| rule.min_length != Some(0)) => {
                return Err(field.fault("must not be empty"));
            }
            Value::Text(_) if !rules.iter().all(|rule| has_word(rule, value)) => {
                return Err(field.unknown_word(rules.into_iter()));
            }
            Value::List(items) => self.list(&rules, items, field)?,
            Value::Table(_) => self.table(&rules, field)?,
            _ => value.to_json(),
        };
        Ok(if rules.iter().any(|rule| rule.placed) { placed::wrap(json, field.node, field.key_offset) } else { json })
    }

    fn list(&self, rules: &[&Rule], items: &[Node], field: Field<'_>) -> Result<Json, Fault> {
        let item = |(index, node)| {
            let rule = rules.iter().find_map(|rule| rule.prefix_items.get::<usize>(index).or(rule.items.as_deref()));
            self.inner(rule, Field { node, is_in_list: true, ..field })
        };
        let items: Vec<Json> = items.iter().enumerate().map(item).collect::<Result<_, _>>()?;
        let mut numbers = items.iter().map(|item| item.as_f64().map(|number| number as f32));
        let refuses_zeros = rules.iter().any(|rule| rule.not.as_ref().is_some_and(|not| not.items.is_some()));
        if refuses_zeros && numbers.clone().all(|number| number == Some(0.0)) {
            return Err(field.fault("must not be all zeros"));
        }
        if let (Some(Some(low)), Some(Some(high))) = (numbers.next(), numbers.next())
            && low > high
            && rules.iter().any(|rule| rule.ascending)
        {
            return Err(field.fault(&format!("runs backwards, from {low} to {high}")));
        }
        Ok(items.into())
    }

    fn table(&self, rules: &[&Rule], field: Field<'_>) -> Result<Json, Fault> {
        let table = field.node;
        field.check_keys(rules)?;
        for pair in rules.iter().filter_map(|rule| rule.not.as_ref()) {
            if let [first, second] = &pair.required[..]
                && let Some(node) = table.get(first).and(table.get(second))
            {
                return Err(Fault::new(node.offset, format!("give `{first}` or `{second}`, not both")));
            }
        }
        let member = |entry: &Entry| {
            let own = rules.iter().find_map(|rule| rule.properties.get(&entry.key));
            let rule = own.or_else(|| rules.iter().find_map(|rule| rule.additional_properties.as_deref()));
            Ok((entry.key.clone(), self.inner(rule, entry.into())?))
        };
        let members = table.entries().map(member).collect::<Result<_, Fault>>()?;
        match rules.iter().flat_map(|rule| &rule.required).find(|key| table.get(key).is_none()) {
            Some(key) => Err(field.fault(&format!("needs the key `{key}`"))),
            None => Ok(Json::Object(members)),
        }
    }

    fn inner(&self, rule: Option<&Rule>, field: Field<'_>) -> Result<Json, Fault> {
        rule.map_or_else(|| self.value(&Rule::default(), field), |rule| self.value(rule, field))
    }

    /// The alternative of `choice` that a value is meant to be. `whole` is the rule for the whole value.
    fn alternative<'a>(&'a self, choice: &'a Rule, whole: &'a Rule, field: Field<'_>) -> Result<&'a Rule, Fault> {
        let value = &field.node.value;
        let fitting: Vec<&Rule> = choice.one_of.iter().filter(|rule| self.fits(rule, value)).collect();
        match (&fitting[..], value) {
            ([only], _) => Ok(only),
            (_, Value::Table(_)) => self.variant(&fitting, whole, field),
            (_, Value::Text(_)) => (fitting.iter().copied().find(|rule| has_word(rule, value)))
                .ok_or_else(|| field.unknown_word(fitting.into_iter())),
            _ => Ok(fitting.iter().find(|rule| rule.allows(value)).unwrap_or(&fitting[0])),
        }
    }

    /// Chooses among tables, for each of serde's three kinds of enum.
    fn variant<'a>(&'a self, variants: &[&'a Rule], whole: &'a Rule, field: Field<'_>) -> Result<&'a Rule, Fault> {
        let table = field.node;
        // A misspelt key is better reported as that than as missing.
        let check_keys = || field.check_keys(&self.family(whole));
        let is_tag = |key: &&String| {
            variants.iter().all(|rule| rule.properties.get(*key).is_some_and(|tag| tag.options.len() == 1))
        };
        if let Some(tag) = variants[0].required.iter().find(is_tag) {
            let Some(entry) = table.entries().find(|entry| entry.key == *tag) else {
                return check_keys().and(Err(field.fault(&format!("needs the key `{tag}`"))));
            };
            let named = variants.iter().find(|rule| has_word(&rule.properties[tag], &entry.node.value));
            let tags = variants.iter().map(|rule| &rule.properties[tag]);
            return named.copied().ok_or_else(|| Field::from(entry).unknown_word(tags));
        }
        check_keys()?;
        if variants.iter().any(|rule| rule.properties.len() != 1 || rule.required.len() != 1) {
            let likeness = |rule: &&&'a Rule| {
                let family = self.family(rule);
                let known =
                    table.entries().filter(|entry| family.iter().any(|it| it.properties.contains_key(&entry.key)));
                (known.count(), family.iter().flat_map(|it| &it.required).all(|key| table.get(key).is_some()))
            };
            return Ok(variants.iter().rev().max_by_key(likeness).unwrap_or(&variants[0]));
        }
        let mut given = variants.iter().filter_map(|&rule| Some((rule, table.get(&rule.required[0])?.offset)));
        match (given.next(), given.next()) {
            (Some((rule, _)), None) => Ok(rule),
            (Some((first, _)), Some((second, offset))) => {
                let (first, second) = (&first.required[0], &second.required[0]);
                Err(match field.is_in_list {
                    true => Fault::new(offset, format!("give `{first}` and `{second}` in separate {}", field.key)),
                    false => Fault::new(offset, format!("give `{first}` or `{second}`, not both")),
                })
            }
            (None, _) => {
                let title = self.family(whole).iter().find_map(|rule| rule.title.clone());
                let keys: Vec<&str> = variants.iter().map(|rule| rule.required[0].as_str()).collect();
                let subject = title.unwrap_or_else(|| format!("`{}`", field.key));
                Err(Fault::new(table.offset, format!("{subject} needs one of: {}", keys.join(", "))))
            }
        }
    }
}
