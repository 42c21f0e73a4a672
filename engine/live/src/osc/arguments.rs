//! A message's arguments, read in order. Any kind of number serves as any other, since senders differ.

use glam::{Quat, Vec3};
use rosc::OscType;

use crate::Error;
use crate::error::require;
use crate::landmarks::{FURTHEST, check_name, unit};

pub(super) struct Arguments<'a>(pub std::slice::Iter<'a, OscType>);

impl<'a> Arguments<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }

    pub fn text(&mut self) -> Result<&'a str, Error> {
        match self.0.next() {
            Some(OscType::String(text)) => Ok(text),
            _ => Err(Error::Invalid("a string is missing".to_owned())),
        }
    }

    pub fn name(&mut self) -> Result<&'a str, Error> {
        self.text().and_then(|name| check_name(name).map(|()| name))
    }

    /// It may be NaN.
    pub fn number(&mut self) -> Result<f64, Error> {
        match self.0.next() {
            Some(&OscType::Float(value)) => Ok(value.into()),
            Some(&OscType::Double(value)) => Ok(value),
            Some(&OscType::Int(value)) => Ok(value.into()),
            Some(&OscType::Long(value)) => Ok(value as f64),
            Some(&OscType::Bool(value)) => Ok(value.into()),
            _ => Err(Error::Invalid("a number is missing".to_owned())),
        }
    }

    pub fn finite(&mut self) -> Result<f32, Error> {
        let value = self.number()? as f32;
        require(value.is_finite(), "a number is not finite").map(|()| value)
    }

    pub fn finite_or(&mut self, default: f32) -> Result<f32, Error> {
        if self.is_empty() { Ok(default) } else { self.finite() }
    }

    pub fn position(&mut self) -> Result<Vec3, Error> {
        let position = Vec3::new(self.finite()?, self.finite()?, self.finite()?);
        require(position.length() < FURTHEST, "a position must lie within 1000 m of the origin").map(|()| position)
    }

    pub fn rotation(&mut self) -> Result<Quat, Error> {
        unit(Quat::from_xyzw(self.finite()?, self.finite()?, self.finite()?, self.finite()?))
    }
}
