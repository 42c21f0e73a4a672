//! Giving a walker's body its mass for the solver, while callers go on seeing a kinematic one.

use std::sync::Arc;

use glam::Vec3;
use sinew_core::lanes::Row;

use crate::store::{Blueprint, State};
use crate::{Body, BodyId, BodyKind, Collider, Error, Physics, Walker};

impl State {
    /// The place in the list of the walker that moves a body. One whose body is not kinematic moves nothing.
    #[inline]
    pub(crate) fn walker_moving(&self, body: u32) -> Option<usize> {
        self.walkers.find(body).filter(|_| self.kind_of(body) == BodyKind::Kinematic)
    }

    /// A body's kind as callers see it.
    #[inline]
    pub(crate) fn kind_of(&self, body: u32) -> BodyKind {
        let kind = self.bodies.links[body as usize].kind;
        if kind == BodyKind::Dynamic && self.walkers.coupled(body).is_some() { BodyKind::Kinematic } else { kind }
    }

    /// Whether a body is dynamic as callers see it.
    #[inline]
    pub(crate) fn is_loose(&self, body: u32) -> bool {
        self.kind_of(body) == BodyKind::Dynamic
    }
}

/// Its weight is a force, since in the air the plan has the exact parabola.
fn with_mass(body: Body, walker: &Walker) -> Body {
    let dynamic = Body::dynamic().mass(walker.mass).inertia([walker.mass; 3]).locked_rotation([true; 3]);
    let dynamic = dynamic.centre_of_mass(body.centre_of_mass.unwrap_or(Vec3::ZERO)).gravity_scale(0.0);
    dynamic.velocity(body.velocity).events(body.events).user_data(body.user_data)
}

impl Physics {
    /// Gives a walker its mass in the coming step, so that a [`ConstraintSolver`](crate::ConstraintSolver) can push it as
    /// a joint would. Call it before [`walkers`](Self::walkers).
    pub fn couple_walker(&mut self, id: BodyId) -> Result<(), Error> {
        _ = self.walker(id)?;
        self.pushed_walkers.push(id.slot);
        Ok(())
    }

    /// Says that such a solver has held a walker up in the latest solve, so that it is not
    /// [airborne](crate::WalkerState::is_airborne).
    pub fn bear_walker(&mut self, id: BodyId) -> Result<(), Error> {
        let index = self.walker_index(id)?;
        self.state.walkers.list[index].state.is_borne = true;
        Ok(())
    }

    /// Whether a joint or a caller's solver may pull at a walker's body.
    pub(super) fn is_tied(&self, body: u32) -> bool {
        self.state.joints.ends_from(body).next().is_some() || self.pushed_walkers.contains(&body)
    }

    /// Replaces a body's description and colliders. A walker stays coupled if it can.
    pub(crate) fn redescribe(&mut self, slot: u32, body: Body, colliders: Arc<[Collider]>) -> Result<(), Error> {
        self.describe(slot, body, colliders, self.state.walkers.coupled(slot).is_some())
    }

    /// Couples a walker's body, or makes it kinematic again.
    pub(super) fn set_coupled(&mut self, index: usize, on: bool) {
        let controller = &self.state.walkers.list[index];
        let (slot, info) = (controller.body, self.state.bodies.info(controller.body));
        let is_stale = on && info.body.mass != Some(controller.walker.mass);
        if (on != controller.coupled.is_some() || is_stale)
            && let Ok(body) = self.body(self.state.bodies.id(slot))
        {
            _ = self.describe(slot, body, Arc::clone(&info.colliders), on);
        }
    }

    /// A walker with a mesh among its colliders cannot be coupled.
    fn describe(&mut self, slot: u32, body: Body, colliders: Arc<[Collider]>, couples: bool) -> Result<(), Error> {
        let mut blueprint = Blueprint::new(body, Arc::clone(&colliders))?;
        if let Some(controller) = self.state.walkers.find(slot).map(|index| &mut self.state.walkers.list[index]) {
            let walks = body.kind == BodyKind::Kinematic && body.enabled;
            let coupled = (couples && walks).then(|| Blueprint::new(with_mass(body, &controller.walker), colliders));
            controller.coupled = None;
            if let Some(Ok(coupled)) = coupled {
                let at_rest = body.velocity(Vec3::ZERO).angular_velocity(Vec3::ZERO);
                (blueprint, controller.coupled) = (coupled, Some(at_rest));
            }
            self.state.bodies.force[slot as usize] = Row::ZERO;
        }
        self.reinstall(slot, blueprint);
        Ok(())
    }
}
