//! What a field such as water or wind needs: who is awake, how they yield, and forces that let them sleep.

use glam::{Mat3, Vec3};

use crate::error::check;
use crate::store::row_of;
use crate::{BodyId, Error, Physics};

impl Physics {
    /// The awake dynamic bodies and the moving kinematic ones, in no useful order.
    pub fn awake_bodies(&self) -> impl Iterator<Item = BodyId> {
        self.state.bodies.awake.iter().map(|&slot| self.state.bodies.id(slot))
    }

    /// A body's inverse mass along each world axis and its inverse inertia about them. Locked axes have zero.
    pub fn mobility(&self, id: BodyId) -> Result<(Vec3, Mat3), Error> {
        let slot = self.state.bodies.slot(id)?;
        let share = f32::from(self.state.is_loose(slot));
        let [x, y, z] = Vec3::AXES.map(|axis| self.state.bodies.respond(slot, axis * share, axis * share));
        Ok((x.0 + y.0 + z.0, Mat3::from_cols(x.1, y.1, z.1)))
    }

    /// Pushes and twists a body through the next step as gravity does: it may still fall asleep, and then feels nothing.
    ///
    /// The force is in N at the centre of mass, and the torque in N·m about world axes. A walker feels the force alone.
    ///
    /// ```
    /// # use sinew_core::Workers;
    /// # use sinew_physics::{Body, Physics, Shape};
    /// # let mut physics = Physics::new();
    /// let balloon = physics.add_body([0.0; 3], Body::dynamic().mass(2.0), [Shape::sphere(1.0)?])?;
    /// for id in physics.awake_bodies().collect::<Vec<_>>() {
    ///     physics.apply_field(id, [0.0, 2.0 * 9.81, 0.0], [0.0; 3])?;
    /// }
    /// physics.step(&mut Workers::serial(), 0.1)?;
    /// assert!(physics.state(balloon)?.velocity.length() < 1e-5);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn apply_field(&mut self, id: BodyId, force: impl Into<Vec3>, torque: impl Into<Vec3>) -> Result<(), Error> {
        let slot = self.state.bodies.slot(id)?;
        let (force, torque) = (check::vector("force", force)?, check::vector("torque", torque)?);
        if let Some(walker) = self.state.walker_moving(slot) {
            return self.push_walker(walker, force);
        }
        if self.state.bodies.is_dynamic(slot) && self.state.bodies.is_awake(slot) {
            let row = &mut self.state.bodies.force[slot as usize];
            *row = row_of(row.front().truncate() + force, row.back().truncate() + torque);
        }
        Ok(())
    }
}
