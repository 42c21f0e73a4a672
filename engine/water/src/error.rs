use std::fmt::Debug;

use glam::Vec2;

/// Lengths beyond this many metres overflow or lose all precision.
const LARGEST: f32 = 1e6;
const SMALLEST: f32 = 1e-3;

/// Why a call was refused. A refused call leaves the water as it was.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is out of range, infinite or NaN.
    #[error("{name} must be {rule}, not {value}")]
    BadValue {
        /// What the number stands for.
        name: &'static str,
        /// What is allowed.
        rule: &'static str,
        /// What was given.
        value: String,
    },
    /// A call for the shallow-water grid was made on water without one.
    #[error("this water has no shallow-water grid")]
    NoGrid,
    /// Stored cells are not those of the stored grid.
    #[error("the stored water does not fit its grid")]
    GridMismatch,
}

/// Checks of callers' numbers.
pub(crate) mod check {
    use super::*;

    pub fn that(ok: bool, name: &'static str, rule: &'static str, value: impl Debug) -> Result<(), Error> {
        if ok { Ok(()) } else { Err(Error::BadValue { name, rule, value: format!("{value:?}") }) }
    }

    pub fn finite(name: &'static str, value: f32) -> Result<(), Error> {
        that(value.abs() <= LARGEST, name, "a finite number within ±1e6", value)
    }

    pub fn positive(name: &'static str, value: f32) -> Result<(), Error> {
        that((SMALLEST..=LARGEST).contains(&value), name, "from 0.001 to 1e6", value)
    }

    pub fn non_negative(name: &'static str, value: f32) -> Result<(), Error> {
        that((0.0..=LARGEST).contains(&value), name, "from 0 to 1e6", value)
    }

    pub fn share(name: &'static str, value: f32) -> Result<(), Error> {
        that((0.0..=1.0).contains(&value), name, "from 0 to 1", value)
    }

    pub fn point(name: &'static str, value: Vec2) -> Result<(), Error> {
        finite(name, value.x).and(finite(name, value.y))
    }

    pub fn size(name: &'static str, value: Vec2) -> Result<(), Error> {
        positive(name, value.x).and(positive(name, value.y))
    }

    pub fn direction(name: &'static str, value: Vec2) -> Result<(), Error> {
        that(value.is_finite() && value != Vec2::ZERO, name, "a finite vector other than zero", value.to_array())
    }
}

/// Builder methods that each set the field of their name.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $name: $type) -> Self {
            self.$name = $name.into();
            self
        }
    )*};
}
pub(crate) use setters;
