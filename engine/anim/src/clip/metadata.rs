//! What artists write on a clip besides its keys.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A clip's named properties, such as `AnimType` and `Speed`: its glTF extras or its FBX user properties.
pub type Metadata = BTreeMap<String, Property>;

/// One value of a clip's [`Metadata`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Property {
    /// True or false.
    Bool(bool),
    /// A number.
    Number(f64),
    /// Text.
    Text(String),
}

impl Property {
    /// The value as a finite number. Text that spells one counts, since many tools store nothing but text.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Bool(_) => None,
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.trim().replacen(',', ".", 1).parse().ok(),
        }
        .filter(|number: &f64| number.is_finite())
    }

    /// The value as true or false. So count 1 and 0, and `true`, `yes`, `false` and `no` in any case.
    pub fn bool(&self) -> Option<bool> {
        match self.to_string().trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            _ => None,
        }
    }
}

impl fmt::Display for Property {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(formatter),
            Self::Number(value) => value.fmt(formatter),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}

impl From<bool> for Property {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<f64> for Property {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<&str> for Property {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

/// Whether a clip says that it loops: by `Loop` or `Looping`, or by an `AnimType` such as `Loop`, `Cycle` or `OneShot`.
#[doc(hidden)]
pub fn stated_looping(metadata: &Metadata) -> Option<bool> {
    let named = |wanted: &str| metadata.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, it)| it);
    let by_type = || {
        let kind = named("AnimType")?.to_string().to_ascii_lowercase().replace([' ', '_', '-'], "");
        match kind.as_str() {
            "loop" | "looping" | "cycle" => Some(true),
            "once" | "oneshot" => Some(false),
            _ => None,
        }
    };
    named("Loop").or_else(|| named("Looping")).and_then(Property::bool).or_else(by_type)
}
