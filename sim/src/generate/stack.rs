//! Boxes piled in a pattern.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::glam::Vec3;

use super::{MAX_COUNT, numbered};
use crate::body::{BodyOptions, BodySpec, ShapeSpec};
use crate::error::Fault;
use crate::reader::{Extents, Placed, Vector};

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Pattern {
    /// One box deep, each row one shorter than the row below.
    #[default]
    Pyramid,
    /// A pyramid on a square base.
    SquarePyramid,
    /// One box on another.
    Tower,
}

/// Boxes piled in a pattern.
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Stack {
    /// Its boxes take this with a number.
    name: Option<String>,
    #[serde(default, rename = "type")]
    pattern: Pattern,
    #[schemars(range(min = 1, max = MAX_COUNT))]
    levels: Placed<u32>,
    #[serde_inline_default(Extents(Vec3::splat(0.5)))]
    half_extents: Extents,
    /// The middle of the base.
    #[serde(default)]
    position: Vector,
    #[serde(flatten)]
    options: BodyOptions,
}

impl Stack {
    pub fn bodies(&self) -> Result<Vec<BodySpec>, Fault> {
        if self.centres().nth(MAX_COUNT as usize).is_some() {
            let cause = format!("`levels` must be few enough for at most {MAX_COUNT} boxes, not {}", *self.levels);
            return Err(self.levels.fault(cause));
        }
        let shape = Arc::new(ShapeSpec::Box { half_extents: self.half_extents.0 });
        let body = |(index, centre): (usize, Vec3)| BodySpec {
            name: numbered(self.name.as_deref(), index),
            ..BodySpec::new(Arc::clone(&shape), centre.into(), self.options.clone())
        };
        Ok(self.centres().enumerate().map(body).collect())
    }

    /// The centre of each box, lowest first.
    fn centres(&self) -> impl Iterator<Item = Vec3> {
        (0..*self.levels).flat_map(move |level| {
            let side = *self.levels - level;
            let (wide, deep) = match self.pattern {
                Pattern::Pyramid => (side, 1),
                Pattern::SquarePyramid => (side, side),
                Pattern::Tower => (1, 1),
            };
            let half_steps = |index: u32, count: u32| (2 * index + 1) as f32 - count as f32;
            let height = (2 * level + 1) as f32;
            let row = move |z| (0..wide).map(move |x| Vec3::new(half_steps(x, wide), height, half_steps(z, deep)));
            (0..deep).flat_map(row).map(|offset| self.position.0 + offset * self.half_extents.0)
        })
    }
}
