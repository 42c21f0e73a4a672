//! The private components that tie an entity to a simulation.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use sinew_core::Transform;

use crate::StableId;
use crate::host::Slot;

/// A component as the simulation last read or wrote it. It lies in the same archetype, so whole columns compare.
pub(crate) struct Seen<T>(pub(super) T);

/// What an entity has while the simulation owns its pose.
pub(crate) type Posed = Seen<Transform>;

/// The ids of the entities whose [`Link`] has been dropped.
#[derive(Default)]
pub(super) struct Departures(Arc<Mutex<Vec<StableId>>>);

impl Departures {
    pub fn link(&self, id: StableId, slot: Slot) -> Link {
        Link { id, slot, departures: Arc::downgrade(&self.0) }
    }

    pub fn drain_into(&self, ids: &mut Vec<StableId>) {
        ids.append(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

/// Ties an entity to a simulation, and reports its own drop.
pub(crate) struct Link {
    pub id: StableId,
    pub slot: Slot,
    departures: Weak<Mutex<Vec<StableId>>>,
}

impl Link {
    pub fn simulation_exists(&self) -> bool {
        self.departures.strong_count() > 0
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(departures) = self.departures.upgrade() {
            departures.lock().unwrap_or_else(PoisonError::into_inner).push(self.id);
        }
    }
}
