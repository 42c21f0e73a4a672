//! Saving and restoring a world in memory.

use glam::Vec3;

use crate::error::check;
use crate::store::State;
use crate::{BodyId, BodyState, Error, Physics};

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

    /// Sets one body's whole state, as for a server's correction. A state that it has already changes nothing.
    ///
    /// A body that is to sleep has no velocity. It sleeps at once unless it has joints, and otherwise as soon as the
    /// rest of its island does. If it was moved, the next step may wake it to make its contacts.
    ///
    /// ```
    /// # use sinew_physics::{Body, Physics, Shape};
    /// # let mut physics = Physics::new();
    /// # let ball = physics.add_body([0.0; 3], Body::dynamic(), [Shape::sphere(1.0)?])?;
    /// let mut state = physics.state(ball)?;
    /// (state.pose.position.x, state.velocity.y) = (3.0, 1.0);
    /// physics.set_state(ball, &state)?;
    /// assert_eq!(physics.state(ball)?, state);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn set_state(&mut self, id: BodyId, wanted: &BodyState) -> Result<(), Error> {
        let (now, pose) = (self.state(id)?, check::pose(wanted.pose)?);
        let (linear, angular) =
            (check::vector("velocity", wanted.velocity)?, check::vector("angular_velocity", wanted.angular_velocity)?);
        if now == *wanted {
            return Ok(());
        }
        if now.pose != pose {
            self.teleport(id, pose)?;
        }
        self.disturb(id.slot);
        if !wanted.asleep {
            self.change_velocities(id.slot, linear, angular);
            return Ok(());
        }
        self.change_velocities(id.slot, Vec3::ZERO, Vec3::ZERO);
        let is_alone = self.joints_of(id)?.next().is_none();
        let state = &mut self.state;
        if state.settings.sleep && state.bodies.is_dynamic(id.slot) && state.bodies.is_awake(id.slot) {
            state.bodies.still_seconds[id.index()] = state.settings.sleep_seconds;
            if is_alone {
                // Contacts with awake bodies must not outlast its sleep.
                state.drop_pairs(id.slot);
                state.put_to_sleep(id.slot, id.slot);
            }
        }
        Ok(())
    }
}
