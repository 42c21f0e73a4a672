//! The `detail` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::DetailRanges;
use sinew::glam::Vec3;

use crate::error::Fault;
use crate::reader::{NonNegative, Placed, Share, Vector, points};

/// The characters' level of detail (LOD).
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
pub(super) struct DetailKeys {
    /// The points from which distances count.
    #[serde(default)]
    focus: Vec<Vector>,
    /// Those of `focus` unless given.
    cameras: Option<Vec<Vector>>,
    /// In metres.
    #[serde_inline_default(NonNegative(DetailRanges::default().distances()[0]))]
    middle: NonNegative,
    /// In metres.
    #[serde_inline_default(NonNegative(DetailRanges::default().distances()[1]))]
    far: NonNegative,
    #[serde_inline_default(Share(DetailRanges::default().hysteresis()))]
    hysteresis: Share,
}

#[derive(Debug, Serialize)]
pub(super) struct DetailSpec {
    pub focus: Vec<Vec3>,
    pub cameras: Vec<Vec3>,
    #[serde(flatten)]
    pub ranges: DetailRanges,
}

impl DetailSpec {
    pub fn new(keys: Placed<DetailKeys>) -> Result<Self, Fault> {
        let ranges = DetailRanges::new(keys.middle.0, keys.far.0, keys.hysteresis.0).map_err(|it| keys.fault(it))?;
        Ok(Self { focus: points(&keys.focus), cameras: points(keys.cameras.as_ref().unwrap_or(&keys.focus)), ranges })
    }
}
