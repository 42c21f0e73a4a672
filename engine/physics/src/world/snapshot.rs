//! Saving and restoring a world in memory.

use crate::Physics;
use crate::store::State;

/// A copy of a world's whole state. Saving into the same one again reuses its memory.
///
/// ```
/// # use sinew_core::Workers;
/// # use sinew_physics::{Body, Physics, Shape, Snapshot};
/// # let mut physics = Physics::new();
/// let ball = physics.add_body([0.0; 3], Body::dynamic(), [Shape::sphere(1.0)?])?;
/// let mut saved = Snapshot::default();
/// physics.save(&mut saved);
/// physics.step(&mut Workers::serial(), 0.1)?;
/// physics.restore(&saved);
/// assert_eq!(physics.state(ball)?.pose.position.y, 0.0);
/// # Ok::<(), sinew_physics::Error>(())
/// ```
#[derive(Default, Clone)]
pub struct Snapshot(pub(crate) State);

impl Physics {
    /// Copies the whole state, contact caches and sleep included. Hooks are no part of it.
    pub fn save(&self, snapshot: &mut Snapshot) {
        snapshot.0.clone_from(&self.state);
    }

    /// Goes back to a saved state, after which the same calls give the same bits and the same ids again.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.state.clone_from(&snapshot.0);
        self.moved.clear();
        self.event_stage.events.clear();
    }
}
