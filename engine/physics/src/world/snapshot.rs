//! Saving and restoring a world in memory.

use glam::Vec3;
use sinew_core::lanes::Row;

use crate::error::check;
use crate::store::State;
use crate::{BodyId, BodyState, Error, Physics};

/// A copy of a world's whole state. Saving into the same one again reuses its memory, and skips the bodies that have
/// not changed since. So does a restore.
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
    /// Copies the whole state, contact caches and sleep included. Hooks, constraint rows and sub-step forces are no
    /// part of it.
    pub fn save(&self, snapshot: &mut Snapshot) {
        snapshot.0.clone_from(&self.state);
    }

    /// Goes back to a saved state, after which the same calls give the same bits and the same ids again.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.state.clone_from(&snapshot.0);
        self.moved.clear();
        self.row_sets.clear();
        self.solved_row_sets.clear();
        self.sub_step_forces.clear();
        self.pushed_walkers.clear();
        self.walker_stage.forget_step();
        self.event_stage.events.clear();
    }

    /// The [indices](BodyId::index) of the bodies whose poses a restore may change, perhaps with repeats.
    #[doc(hidden)]
    pub fn bodies_unlike<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = usize> {
        let (own, saved) = (&self.state.bodies, &snapshot.0.bodies);
        // A pose is of the centre of mass, and whatever moves that within the body writes the pose too.
        own.pose.differences(&saved.pose).flatten().chain(own.awake.iter().chain(&saved.awake).map(|&it| it as usize))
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
        let (now, pose) = (self.state(id)?, check::world_pose(wanted.precise_pose())?);
        let (linear, angular) =
            (check::vector("velocity", wanted.velocity)?, check::vector("angular_velocity", wanted.angular_velocity)?);
        if now == *wanted && now.precise_pose() == wanted.precise_pose() {
            return Ok(());
        }
        if !wanted.asleep {
            self.accept_velocities(id.slot, linear, angular)?;
        }
        if now.precise_pose() != pose {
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
        if state.settings.sleep && state.is_loose(id.slot) && state.bodies.is_awake(id.slot) {
            state.bodies.still_seconds[id.index()] = state.settings.sleep_seconds;
            if is_alone {
                // Contacts with awake bodies must not outlast its sleep.
                state.drop_pairs(id.slot);
                state.put_to_sleep(id.slot, id.slot);
                // Stored bytes leave these out while a body is awake.
                (state.bodies.previous[id.index()], state.bodies.response[id.index()]) =
                    (state.bodies.pose[id.index()], Row::ZERO);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use sinew_core::Workers;

    use super::*;
    use crate::store::{Bodies, Pieces};
    use crate::{Body, Joint, Shape};

    /// How many items of the columns that scenery fills a copy would take, after bodies have bounced among `tiles`.
    fn items_to_copy(tiles: usize) -> usize {
        let (mut physics, mut saved, cube) = (Physics::new(), Snapshot::default(), Shape::cuboid([0.5; 3]).unwrap());
        for drop in 0..10 {
            let place = [2.0 * drop as f32, 1.1, 0.0];
            let body = physics.add_body(place, Body::dynamic().events(true), [cube.clone()]).unwrap();
            (drop == 0).then(|| physics.add_joint(None, body, Joint::ball([0.0, 3.0, 0.0])).unwrap());
        }
        for tile in 0..tiles {
            physics.add_body([(tile % 32) as f32, 0.0, (tile / 32) as f32], Body::fixed(), [cube.clone()]).unwrap();
        }
        physics.step(&mut Workers::serial(), 1.0 / 60.0).unwrap();
        physics.save(&mut saved);
        (0..90).for_each(|_| _ = physics.step(&mut Workers::serial(), 1.0 / 60.0).unwrap());
        macro_rules! count {
            ($store:ident: $type:ident { $($column:ident),* }) => {{
                let $type { $($column,)* .. } = &physics.state.$store;
                0 $(+ $column.differences(&saved.0.$store.$column).flatten().count())*
            }};
        }
        count!(bodies: Bodies { origins, pose, previous, velocity, delta, travel, force, mass, response, traits })
            + count!(bodies: Bodies { still_seconds, creep, reserves, refitted, links, info, generations })
            + count!(pieces: Pieces { list, local, pose, form, bounds, paired })
    }

    #[test]
    fn scenery_adds_nothing_to_a_copy() {
        let few = items_to_copy(256);
        assert!(few > 0);
        assert_eq!(items_to_copy(4096), few);
    }
}
