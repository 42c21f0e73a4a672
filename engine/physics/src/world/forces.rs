//! Velocities, impulses and forces.

use glam::Vec3;

use crate::error::check;
use crate::store::row_of;
use crate::{BodyId, Error, Physics};

impl Physics {
    /// Sets the velocity of a body's centre of mass, in m/s. A static body ignores it.
    pub fn set_velocity(&mut self, id: BodyId, velocity: impl Into<Vec3>) -> Result<(), Error> {
        let slot = self.state.bodies.slot(id)?;
        self.change_velocities(slot, check::vector("velocity", velocity)?, self.state.bodies.velocities(slot).1);
        Ok(())
    }

    /// Sets a body's angular velocity, in rad/s about world axes. A static body ignores it.
    pub fn set_angular_velocity(&mut self, id: BodyId, velocity: impl Into<Vec3>) -> Result<(), Error> {
        let slot = self.state.bodies.slot(id)?;
        self.change_velocities(
            slot,
            self.state.bodies.velocities(slot).0,
            check::vector("angular_velocity", velocity)?,
        );
        Ok(())
    }

    /// Strikes a dynamic body at its centre of mass, in N·s. Other kinds ignore impulses and forces.
    pub fn apply_impulse(&mut self, id: BodyId, impulse: impl Into<Vec3>) -> Result<(), Error> {
        self.strike(self.state.bodies.slot(id)?, check::vector("impulse", impulse)?, Vec3::ZERO)
    }

    /// Strikes a dynamic body at a point in world space, in N·s.
    pub fn apply_impulse_at(
        &mut self,
        id: BodyId,
        impulse: impl Into<Vec3>,
        point: impl Into<Vec3>,
    ) -> Result<(), Error> {
        let (impulse, lever) = (check::vector("impulse", impulse)?, self.lever(id, point)?);
        self.strike(id.slot, impulse, lever.cross(impulse))
    }

    /// Spins a dynamic body, in N·m·s about world axes.
    pub fn apply_angular_impulse(&mut self, id: BodyId, impulse: impl Into<Vec3>) -> Result<(), Error> {
        self.strike(self.state.bodies.slot(id)?, Vec3::ZERO, check::vector("angular impulse", impulse)?)
    }

    /// Pushes a dynamic body at its centre of mass through the next step, in N.
    pub fn apply_force(&mut self, id: BodyId, force: impl Into<Vec3>) -> Result<(), Error> {
        self.push(self.state.bodies.slot(id)?, check::vector("force", force)?, Vec3::ZERO);
        Ok(())
    }

    /// Pushes a dynamic body at a point in world space through the next step, in N.
    pub fn apply_force_at(&mut self, id: BodyId, force: impl Into<Vec3>, point: impl Into<Vec3>) -> Result<(), Error> {
        let (force, lever) = (check::vector("force", force)?, self.lever(id, point)?);
        self.push(id.slot, force, lever.cross(force));
        Ok(())
    }

    /// Twists a dynamic body through the next step, in N·m about world axes.
    pub fn apply_torque(&mut self, id: BodyId, torque: impl Into<Vec3>) -> Result<(), Error> {
        self.push(self.state.bodies.slot(id)?, Vec3::ZERO, check::vector("torque", torque)?);
        Ok(())
    }

    /// Wakes a body and all that sleeps with it, and starts its wait for sleep anew.
    pub fn wake(&mut self, id: BodyId) -> Result<(), Error> {
        self.disturb(self.state.bodies.slot(id)?);
        Ok(())
    }

    pub(crate) fn disturb(&mut self, slot: u32) {
        self.state.rouse(slot);
        self.state.bodies.still_seconds[slot as usize] = 0.0;
    }

    pub(crate) fn change_velocities(&mut self, slot: u32, linear: Vec3, angular: Vec3) {
        let before = self.state.bodies.velocities(slot);
        self.state.write_velocities(slot, linear, angular);
        if self.state.bodies.velocities(slot) != before {
            self.disturb(slot);
            self.refit_body(slot);
        }
    }

    fn lever(&self, id: BodyId, point: impl Into<Vec3>) -> Result<Vec3, Error> {
        Ok(check::vector("point", point)? - self.centre_of_mass(id)?)
    }

    fn strike(&mut self, slot: u32, impulse: Vec3, angular_impulse: Vec3) -> Result<(), Error> {
        let (now, change) =
            (self.state.bodies.velocities(slot), self.state.bodies.respond(slot, impulse, angular_impulse));
        let linear = check::vector("the velocity after the impulse", now.0 + change.0)?;
        let angular = check::vector("the angular velocity after the impulse", now.1 + change.1)?;
        self.change_velocities(slot, linear, angular);
        Ok(())
    }

    fn push(&mut self, slot: u32, force: Vec3, torque: Vec3) {
        let feels_it = self.state.bodies.is_dynamic(slot) && self.state.bodies.info(slot).body.enabled;
        if feels_it && (force, torque) != (Vec3::ZERO, Vec3::ZERO) {
            self.disturb(slot);
            let row = &mut self.state.bodies.force[slot as usize];
            *row = row_of(row.front().truncate() + force, row.back().truncate() + torque);
        }
    }
}
