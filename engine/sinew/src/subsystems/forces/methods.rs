//! Pushing by entity. A soft body takes each push as a body does, and a force at once.

use hecs::Entity;
use sinew_core::Position;
use sinew_core::glam::Vec3;
use sinew_physics::{Blast, BodyId, Filter, Physics};

use super::assembly::Assembly;
use crate::{Error, Simulation, Velocity};

/// What takes a push that is given to an entity.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// Its own body or walker.
    Body(BodyId),
    /// Its ragdoll, which is down, is balanced or has no body to carry it.
    Ragdoll,
    Soft,
}

impl Simulation {
    pub(super) fn target(&self, entity: Entity) -> Result<Target, Error> {
        match (self.body_id(entity), self.ragdoll(entity)) {
            (Ok(body), ragdoll) if !ragdoll.as_ref().is_ok_and(|it| it.is_down() || it.is_balanced()) => {
                Ok(Target::Body(body))
            }
            (Err(missing), Err(_)) => self.soft_body(entity).map(|_| Target::Soft).map_err(|_| missing),
            _ => Ok(Target::Ragdoll),
        }
    }

    fn assembly(&self, entity: Entity) -> Result<Assembly, Error> {
        let assembly = Assembly::of(self.physics(), self.ragdoll(entity)?.bodies());
        assembly.ok_or(Error::Missing { entity, part: "body that is free to move" })
    }

    /// Changes the physics world for an entity's sake.
    fn change_motion(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut Physics) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.note_edit(self.member(entity, "body")?.slot);
        change(self.parts().physics)
    }

    /// How a body or walker moves. For a ragdoll that is down, is balanced or has neither, it is the mean of its free parts.
    pub fn velocity(&self, entity: Entity) -> Result<Velocity, Error> {
        match self.target(entity)? {
            Target::Body(body) => Ok(self.physics().state(body)?.into()),
            Target::Ragdoll => self.assembly(entity).map_or(Ok(Velocity::default()), |it| it.velocity(self.physics())),
            Target::Soft => {
                self.soft_body(entity).map(|it| Velocity { linear: it.velocity(), angular: it.angular_velocity() })
            }
        }
    }

    /// Sets the velocity of the centre of mass of a body, a walker or a fallen ragdoll, in m/s.
    pub fn set_velocity(&mut self, entity: Entity, velocity: impl Into<Vec3>) -> Result<(), Error> {
        let Target::Body(body) = self.target(entity)? else {
            let change = Velocity { linear: velocity.into() - self.velocity(entity)?.linear, angular: Vec3::ZERO };
            return self.add_to_parts(entity, change);
        };
        self.change_motion(entity, |physics| Ok(physics.set_velocity(body, velocity)?))
    }

    /// Sets the angular velocity of a body or a fallen ragdoll, in rad/s about world axes.
    pub fn set_angular_velocity(&mut self, entity: Entity, velocity: impl Into<Vec3>) -> Result<(), Error> {
        let Target::Body(body) = self.target(entity)? else {
            let change = Velocity { linear: Vec3::ZERO, angular: velocity.into() - self.velocity(entity)?.angular };
            return self.add_to_parts(entity, change);
        };
        self.change_motion(entity, |physics| Ok(physics.set_angular_velocity(body, velocity)?))
    }

    fn add_to_parts(&mut self, entity: Entity, change: Velocity) -> Result<(), Error> {
        if let Target::Soft = self.target(entity)? {
            return self.add_to_soft_body(entity, change);
        }
        let assembly = self.assembly(entity)?;
        self.change_motion(entity, |physics| assembly.add_velocity(physics, change))
    }

    /// Strikes a body or a walker at its centre of mass, in N·s. A ragdoll takes it as a [`strike`](Self::strike) on its
    /// hips. Static and kinematic bodies have infinite mass, and stay as they are.
    pub fn apply_impulse(&mut self, entity: Entity, impulse: impl Into<Vec3>) -> Result<(), Error> {
        self.hit(entity, impulse.into(), None)
    }

    /// The same at a point in world space. A ragdoll takes it on the nearest part.
    pub fn apply_impulse_at(
        &mut self,
        entity: Entity,
        impulse: impl Into<Vec3>,
        point: impl Into<Position>,
    ) -> Result<(), Error> {
        self.hit(entity, impulse.into(), Some(point.into()))
    }

    fn hit(&mut self, entity: Entity, impulse: Vec3, point: Option<Position>) -> Result<(), Error> {
        if let Target::Soft = self.target(entity)? {
            return self.strike_soft_body(entity, impulse, point);
        }
        // A dynamic body of its own carries a character's mass while it is up.
        let has_mass = matches!(self.target(entity)?, Target::Body(body) if self.physics().mass(body)?.is_finite());
        if !has_mass && self.ragdoll(entity).is_ok() {
            let joint = point.and_then(|point| self.nearest_part(entity, point)).map(|(_, joint)| joint);
            self.strike_at(entity, joint, impulse, point)?;
        }
        let Target::Body(body) = self.target(entity)? else { return Ok(()) };
        self.change_motion(entity, |physics| match point {
            Some(point) => Ok(physics.apply_impulse_at(body, impulse, point)?),
            None => Ok(physics.apply_impulse(body, impulse)?),
        })
    }

    /// Spins a body or a fallen ragdoll, in N·m·s about world axes.
    pub fn apply_angular_impulse(&mut self, entity: Entity, impulse: impl Into<Vec3>) -> Result<(), Error> {
        self.note_edit(self.member(entity, "body")?.slot);
        self.share_out(entity, impulse.into(), Physics::apply_angular_impulse, Self::spin_soft_body)
    }

    /// Pushes a body, a walker or a ragdoll at its centre of mass through the next step, in N.
    pub fn apply_force(&mut self, entity: Entity, force: impl Into<Vec3>) -> Result<(), Error> {
        let on_soft = |sim: &mut Self, entity, force: Vec3| {
            sim.strike_soft_body(entity, force * sim.clock().step_seconds(), None)
        };
        self.share_out(entity, force.into(), Physics::apply_force, on_soft)
    }

    /// The same at a point in world space. A ragdoll takes it on the nearest part.
    pub fn apply_force_at(
        &mut self,
        entity: Entity,
        force: impl Into<Vec3>,
        point: impl Into<Position>,
    ) -> Result<(), Error> {
        let point = point.into();
        let body = match self.target(entity)? {
            Target::Body(body) => body,
            Target::Soft => {
                return self.strike_soft_body(entity, force.into() * self.clock().step_seconds(), Some(point));
            }
            Target::Ragdoll => {
                let free = self.assembly(entity)?.parts[0].0;
                let nearest = self.nearest_part(entity, point).map(|(body, _)| body);
                nearest.filter(|&body| self.physics().mass(body).is_ok_and(f32::is_finite)).unwrap_or(free)
            }
        };
        Ok(self.parts().physics.apply_force_at(body, force, point)?)
    }

    /// Twists a body or a fallen ragdoll through the next step, in N·m about world axes.
    pub fn apply_torque(&mut self, entity: Entity, torque: impl Into<Vec3>) -> Result<(), Error> {
        let on_soft =
            |sim: &mut Self, entity, torque: Vec3| sim.spin_soft_body(entity, torque * sim.clock().step_seconds());
        self.share_out(entity, torque.into(), Physics::apply_torque, on_soft)
    }

    /// Gives each of a ragdoll's free parts its share by mass.
    fn share_out(
        &mut self,
        entity: Entity,
        total: Vec3,
        apply: fn(&mut Physics, BodyId, Vec3) -> Result<(), sinew_physics::Error>,
        on_soft: fn(&mut Self, Entity, Vec3) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match self.target(entity)? {
            Target::Body(body) => return Ok(apply(self.parts().physics, body, total)?),
            Target::Soft => return on_soft(self, entity, total),
            Target::Ragdoll => {}
        }
        let parts = self.assembly(entity)?.parts;
        Ok(parts.into_iter().try_for_each(|(body, share, _)| apply(self.parts().physics, body, total * share))?)
    }

    /// Wakes a body or a ragdoll, and all that sleeps with it.
    pub fn wake(&mut self, entity: Entity) -> Result<(), Error> {
        if let Target::Soft = self.target(entity)? {
            return self.edit_soft_body(entity, sinew_soft::SoftBodies::wake);
        }
        let parts = self.ragdoll(entity).into_iter().flat_map(|ragdoll| ragdoll.bodies());
        let bodies = Vec::from_iter(parts.chain(self.body_id(entity)));
        Ok(bodies.into_iter().try_for_each(|body| self.parts().physics.wake(body))?)
    }

    /// Blasts the bodies within `radius` away from `centre`, as [`Physics::explode`](sinew_physics::Physics::explode)
    /// does. A ragdoll counts as one body: it takes one [`strike`](Self::strike), on its nearest part.
    pub fn explode(
        &mut self,
        centre: impl Into<Position>,
        radius: f32,
        impulse: f32,
        filter: &Filter<'_>,
    ) -> Result<(), Error> {
        let (centre, mut struck) = (centre.into(), Vec::<(Entity, usize, Blast)>::new());
        for blast in self.physics().blasts(centre, radius, impulse, filter)? {
            let Some((entity, joint)) = self.bone_of_body(blast.body) else {
                self.parts().physics.throw(&blast);
                self.registry().slot_of_body(blast.body).into_iter().for_each(|slot| self.note_edit(slot));
                continue;
            };
            match struck.iter_mut().find(|(other, ..)| *other == entity) {
                Some(nearest) if blast.impulse.abs() > nearest.2.impulse.abs() => *nearest = (entity, joint, blast),
                Some(_) => {}
                None => struck.push((entity, joint, blast)),
            }
        }
        for (entity, joint, blast) in struck {
            let mass = self.ragdoll(entity)?.mass(self.anatomy(entity)?);
            self.strike_at(entity, Some(joint), blast.on(mass, self.settings().max_speed), Some(blast.point))?;
        }
        self.blast_soft_bodies(centre, radius, impulse, filter)
    }
}
