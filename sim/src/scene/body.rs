//! The `bodies` list, and the bodies that `stacks` and `scatter` add to it.

use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::shape::PosedShape;
use crate::body::{BodyOptions, BodySpec, Child, ColliderSpec, Surface};
use crate::error::Fault;
use crate::generate::{Scatter, Stack};
use crate::geometry::PieceTree;
use crate::reader::Placed;

/// A rigid body.
#[derive(Deserialize, JsonSchema)]
pub(super) struct BodyKeys {
    /// Unique. Named bodies appear in the trace.
    name: Option<String>,
    #[serde(flatten)]
    shape: PosedShape,
    #[serde(flatten)]
    options: BodyOptions,
    /// Beside the one that `shape` gives, in the body's frame.
    #[serde(default)]
    colliders: Vec<ColliderKeys>,
}

/// A further shape, placed in its body's frame.
#[derive(Deserialize, JsonSchema)]
struct ColliderKeys {
    #[serde(flatten)]
    shape: PosedShape,
    #[serde(flatten)]
    surface: Surface,
}

/// The listed bodies, then the stacked ones, then the scattered ones.
pub(super) fn build(
    listed: Vec<Placed<BodyKeys>>,
    stacks: &[Placed<Stack>],
    scatters: &[Placed<Scatter>],
    folder: &Path,
) -> Result<Vec<BodySpec>, Fault> {
    let collider = |ColliderKeys { shape, surface }| {
        let Child { shape, position, rotation } = shape.build(folder)?;
        Ok(ColliderSpec { shape: Arc::new(shape), position, rotation, surface })
    };
    let mut bodies = Vec::new();
    for Placed { value: BodyKeys { name, shape, options, colliders }, place } in listed {
        let (offset, Child { shape, position, rotation }) = (place.value, shape.build(folder)?);
        let colliders = colliders.into_iter().map(collider).collect::<Result<_, Fault>>()?;
        bodies.push(BodySpec { offset, name, shape: Arc::new(shape), position, rotation, options, colliders });
    }
    for stack in stacks {
        bodies.extend(stack.bodies()?.into_iter().map(|body| BodySpec { offset: stack.place.value, ..body }));
    }
    for scatter in scatters {
        let more = scatter.bodies(&PieceTree::of_bodies(&bodies, |_| true)).map_err(|cause| scatter.fault(cause))?;
        bodies.extend(more.into_iter().map(|body| BodySpec { offset: scatter.place.value, ..body }));
    }
    Ok(bodies)
}
