//! The `rays` list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::glam::Vec3;

use crate::reader::{Direction, Positive, Vector};

/// A ray that is cast after every step.
#[serde_inline_default]
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RaySpec {
    #[serde(default)]
    pub origin: Vector,
    #[serde_inline_default(Direction(Vec3::NEG_Y))]
    pub direction: Direction,
    /// In metres.
    #[serde_inline_default(Positive(1000.0))]
    pub length: Positive,
}
