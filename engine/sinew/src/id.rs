use std::fmt;

use serde::{Deserialize, Serialize};

/// Names a simulated entity in every process and across restores, which an [`Entity`](hecs::Entity) does not.
///
/// Each entity gets one as it joins, and keeps it. To choose it, as a client does with a server's, spawn the entity
/// with it. An entity that has nothing else of ours is still saved, with its
/// [registered](crate::Simulation::register) components.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StableId(pub u64);

impl fmt::Display for StableId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}", self.0)
    }
}
