//! The `cloths` list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::Cloth;

use super::names::Names;
use crate::error::Fault;
use crate::reader::{Placed, Vector};

/// A sheet that hangs from a line on a body.
#[serde_inline_default]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct ClothKeys {
    body: Placed<String>,
    /// In the body's frame.
    edge: [Vector; 2],
    /// From that edge to the opposite one.
    drop: Vector,
    #[serde_inline_default([10; 2])]
    cells: [u32; 2],
    /// In m/s.
    #[serde(default)]
    wind: Vector,
}

/// The index of its body, and the sheet.
pub(super) fn build(keys: &Placed<ClothKeys>, names: &Names) -> Result<(usize, Cloth), Fault> {
    let sheet = Cloth::sheet(keys.edge.map(|end| end.0), keys.drop.0, keys.cells, None);
    let cloth = sheet.map(|sheet| sheet.wind(keys.wind.0)).and_then(|cloth| cloth.check(0).map(|()| cloth));
    Ok((names.body(&keys.body)?.index, cloth.map_err(|error| keys.fault(error))?))
}
