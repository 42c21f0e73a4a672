//! The components that this crate adds to those of the physics and animation crates.

use std::fmt;

use serde::{Deserialize, Serialize};
use sinew_physics::Collider;

use crate::Error;

/// Names a simulated entity in every process and across restores, which an [`Entity`](hecs::Entity) does not.
///
/// Each entity gets one as it joins. To choose it, as a client does with a server's, spawn the entity with it. An
/// entity that has nothing else of ours is still saved, with its [registered](crate::Simulation::register) components.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StableId(pub u64);

impl fmt::Display for StableId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}", self.0)
    }
}

/// Several colliders on one body. They come after the entity's [`Collider`], if it has one too.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Colliders(pub Vec<Collider>);

/// Marks an entity whose components were refused. If it has not joined, mend them and remove this to have them read
/// again. If it has, the change was undone, and this only tells why.
#[derive(Debug, Clone, PartialEq)]
pub struct Refused(pub(crate) Error);

impl Refused {
    /// What is wrong.
    pub fn cause(&self) -> &Error {
        &self.0
    }
}
