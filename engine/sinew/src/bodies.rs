//! Reading and changing bodies by entity.

use std::sync::Arc;

use hecs::{Entity, World};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, Transform};
use sinew_physics::{Body, BodyState, Collider, ContactHooks, Settings};

use crate::{Error, Simulation, character};

/// Methods that do to an entity what the physics method of the same name does to its body.
macro_rules! forward {
    (&self: $($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, entity: hecs::Entity $(, $argument: $type)*) -> Result<$result, $crate::Error> {
            Ok(self.physics.$name(self.body_id(entity)? $(, $argument)*)?)
        }
    )*};
    (&mut self: $($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, entity: hecs::Entity $(, $argument: $type)*) -> Result<(), $crate::Error> {
            Ok(self.physics.$name(self.body_id(entity)? $(, $argument)*)?)
        }
    )*};
}
pub(crate) use forward;

impl Simulation {
    forward! { &self:
        /// Where a body is and how it moves.
        state() -> BodyState;
        /// A body's description as it is now, with its present velocities.
        body() -> Body;
        /// A body's colliders as they are now.
        colliders() -> &[Collider];
        /// A body's mass in kg, which is infinite unless it is dynamic.
        mass() -> f32;
        /// A body's centre of mass, in world space.
        centre_of_mass() -> Vec3;
        /// The velocity of the point of a body that lies at `point` in world space.
        velocity_at(point: impl Into<Vec3>) -> Vec3;
    }

    forward! { &mut self:
        /// Sets the velocity of a body's centre of mass, in m/s.
        set_velocity(velocity: impl Into<Vec3>);
        /// Sets a body's angular velocity, in rad/s about world axes.
        set_angular_velocity(velocity: impl Into<Vec3>);
        /// Strikes a dynamic body at its centre of mass, in N·s.
        apply_impulse(impulse: impl Into<Vec3>);
        /// Strikes a dynamic body at a point in world space, in N·s.
        apply_impulse_at(impulse: impl Into<Vec3>, point: impl Into<Vec3>);
        /// Spins a dynamic body, in N·m·s about world axes.
        apply_angular_impulse(impulse: impl Into<Vec3>);
        /// Pushes a dynamic body at its centre of mass through the next step, in N.
        apply_force(force: impl Into<Vec3>);
        /// Pushes a dynamic body at a point in world space through the next step, in N.
        apply_force_at(force: impl Into<Vec3>, point: impl Into<Vec3>);
        /// Twists a dynamic body through the next step, in N·m about world axes.
        apply_torque(torque: impl Into<Vec3>);
        /// Has a kinematic body arrive at `pose` at the end of the next step, carrying and pushing what it meets.
        move_to(pose: impl Into<Isometry>);
        /// Wakes a body and all that sleeps with it.
        wake();
    }

    /// Replaces a body's kind, mass, locks and so on. Start from [`body`](Self::body), to keep its velocities.
    pub fn set_body(&mut self, entity: Entity, body: Body) -> Result<(), Error> {
        self.physics.set_body(self.body_id(entity)?, body)?;
        self.restate_pose(entity);
        Ok(())
    }

    /// Replaces a body's colliders.
    pub fn set_colliders(
        &mut self,
        entity: Entity,
        colliders: impl IntoIterator<Item = impl Into<Collider>>,
    ) -> Result<(), Error> {
        self.physics.set_colliders(self.body_id(entity)?, colliders)?;
        self.restate_pose(entity);
        Ok(())
    }

    /// A new centre of mass rounds a body's pose anew. Its `Transform` must follow, as it would at a restore.
    pub(crate) fn restate_pose(&mut self, entity: Entity) {
        if let Some((slot, pose)) = self.registry.slot_of_entity(entity).zip(self.pose(entity).ok()) {
            self.drawing.restate(slot, pose);
        }
    }

    /// Where a body, walker or character is after the latest step or edit.
    pub fn pose(&self, entity: Entity) -> Result<Isometry, Error> {
        Ok(self.registry.find(entity, "body or character", |record| self.pose_of(record))?.1)
    }

    /// Puts a body, walker or character at `pose` at once. It keeps its velocities, and is not drawn on the way.
    pub fn teleport(&mut self, entity: Entity, pose: impl Into<Isometry>) -> Result<(), Error> {
        let (slot, record) = self.registry.find(entity, "body or character", |it| it.has_pose().then_some(*it))?;
        let pose = pose.into();
        let scale = self.cast.figure(record.id).map(|figure| figure.placement.scale);
        let placement = scale.map(|scale| character::checked(Transform::from(pose).scaled(scale))).transpose()?;
        let before = self.pose(entity)?;
        if let Some(body) = record.body {
            self.physics.teleport(body, pose)?;
        }
        if let (Some(figure), Some(placement)) = (self.cast.figure_mut(record.id), placement) {
            figure.placement = placement;
        }
        let pose = self.pose(entity)?;
        self.drawing.place(slot, pose);
        self.carry_belongings(record.id, &(pose * before.inverse()))
    }

    /// Moves everything so that the point `origin` becomes zero, to keep precision far from where the game started.
    /// It begins with a [`sync`](Self::sync), so entities that have just been spawned move too.
    pub fn shift_origin(&mut self, world: &mut World, origin: impl Into<Vec3>) -> Result<(), Error> {
        let origin = origin.into();
        self.sync(world)?;
        self.physics.shift_origin(origin)?;
        self.cast.shift_origin(origin);
        self.drawing.shift_origin(origin);
        for slot in self.registry.slots() {
            if let Some(pose) = self.pose_of(self.registry.record(slot)) {
                self.drawing.restate(slot, pose);
            } else if let Ok(transform) = world.query_one_mut::<&mut Transform>(self.registry.entity(slot)) {
                transform.position -= origin;
            }
        }
        Self::shift_kept(world, origin);
        self.drawing.write_transforms(world, &self.registry);
        Ok(())
    }

    /// Gravity, sub-steps, sleep and the rest.
    pub fn settings(&self) -> Settings {
        self.physics.settings()
    }

    /// Replaces the settings.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        Ok(self.physics.set_settings(settings)?)
    }

    /// Sets the game's say in the pairs of colliders that have [`hooks`](Collider::hooks) on.
    pub fn set_hooks(&mut self, hooks: Option<Arc<dyn ContactHooks>>) {
        self.physics.set_hooks(hooks);
    }
}
