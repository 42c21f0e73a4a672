//! What a body's velocity, impulses and forces mean for a walker.

use glam::Vec3;

use super::store::Controller;
use crate::error::check;
use crate::{Error, Physics};

impl Physics {
    /// Has a walker set off with each component of `velocity` that its body does not have already.
    pub(crate) fn launch_walker(&mut self, index: usize, velocity: Vec3) -> Result<(), Error> {
        let Controller { body, walker, mut state, .. } = self.state.walkers.list[index];
        let (now, own) = (self.state.bodies.velocities(body).0, (velocity - state.ground_velocity()).as_dvec3());
        let knocked = super::level(own - walker.velocity.as_dvec3() - state.inherited);
        state.knocked = glam::DVec3::select(velocity.cmpne(now), knocked, state.knocked);
        state.rise = if velocity.y == now.y { state.rise } else { own.y - state.inherited.y };
        state.validate()?;
        self.state.walkers.list[index].state = state;
        Ok(())
    }

    /// Knocks a walker back, and gives what that adds to its velocity.
    pub(crate) fn strike_walker(&mut self, index: usize, impulse: Vec3) -> Result<Vec3, Error> {
        let Controller { walker, mut state, .. } = self.state.walkers.list[index];
        state.add_velocity(impulse / walker.mass);
        state.validate()?;
        self.state.walkers.list[index].state = state;
        Ok(impulse / walker.mass)
    }

    /// Adds to the force on a walker in its next step.
    pub(crate) fn push_walker(&mut self, index: usize, force: Vec3) -> Result<(), Error> {
        let controller = &mut self.state.walkers.list[index];
        controller.force = check::vector("the sum of the forces on a walker", controller.force + force)?;
        Ok(())
    }
}
