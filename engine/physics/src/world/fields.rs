//! What a field such as water or wind needs: who is awake, how they yield, and forces that let them sleep.

use glam::{Mat3, Vec3};

use crate::error::check;
use crate::store::row_of;
use crate::{BodyId, Error, Physics};

impl Physics {
    /// The awake dynamic bodies and the moving kinematic ones, in no useful order.
    #[doc(hidden)]
    pub fn awake_bodies(&self) -> impl Iterator<Item = BodyId> {
        self.state.bodies.awake.iter().map(|&slot| self.state.bodies.id(slot))
    }

    /// A body's inverse mass along each world axis and its inverse inertia about them. Locked axes have zero.
    #[doc(hidden)]
    pub fn mobility(&self, id: BodyId) -> Result<(Vec3, Mat3), Error> {
        let slot = self.state.bodies.slot(id)?;
        let [x, y, z] = Vec3::AXES.map(|axis| self.state.bodies.respond(slot, axis, axis));
        Ok((x.0 + y.0 + z.0, Mat3::from_cols(x.1, y.1, z.1)))
    }

    /// Pushes and twists a body through the next step as gravity does: it may still fall asleep, and then feels nothing.
    #[doc(hidden)]
    pub fn apply_field(&mut self, id: BodyId, force: Vec3, torque: Vec3) -> Result<(), Error> {
        let slot = self.state.bodies.slot(id)?;
        let (force, torque) = (check::vector("force", force)?, check::vector("torque", torque)?);
        if self.state.bodies.is_dynamic(slot) && self.state.bodies.is_awake(slot) {
            let row = &mut self.state.bodies.force[slot as usize];
            *row = row_of(row.front().truncate() + force, row.back().truncate() + torque);
        }
        Ok(())
    }
}
