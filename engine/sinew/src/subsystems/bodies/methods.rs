//! Reading and changing bodies by entity.

use std::sync::Arc;

use hecs::{Entity, World};
use sinew_core::glam::Vec3;
use sinew_core::{DIsometry, Position, Transform};
use sinew_physics::{Body, BodyId, BodyKind, BodyState, Chunk, Collider, ContactHooks, GravityField, Settings};

use super::{Bodies, colliders, rigid_body};
use crate::{Error, Scenery, Simulation};

/// Methods that do to an entity what the physics method of the same name does to its body.
macro_rules! forward {
    (&self: $($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, entity: hecs::Entity $(, $argument: $type)*) -> Result<$result, $crate::Error> {
            Ok(self.physics().$name(self.body_id(entity)? $(, $argument)*)?)
        }
    )*};
    (&mut self: $($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, entity: hecs::Entity $(, $argument: $type)*) -> Result<(), $crate::Error> {
            let body = self.body_id(entity)?;
            self.note_edit(self.member(entity, "body")?.slot);
            Ok(self.parts().physics.$name(body $(, $argument)*)?)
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
        /// A body's colliders as they are now, stretched by its scale.
        colliders() -> &[Collider];
        /// A body's mass in kg, which is infinite unless it is dynamic.
        mass() -> f32;
        /// A body's centre of mass, in world space.
        centre_of_mass() -> Vec3;
        /// The velocity of the point of a body that lies at `point` in world space.
        velocity_at(point: impl Into<Position>) -> Vec3;
    }

    forward! { &mut self:
        /// Has a kinematic body arrive at `pose` at the end of the next step, carrying and pushing what it meets.
        move_to(pose: impl Into<DIsometry>);
    }

    /// Replaces a body's kind, mass, locks and so on. Start from [`body`](Self::body), to keep its velocities.
    pub fn set_body(&mut self, entity: Entity, body: Body) -> Result<(), Error> {
        let (member, id) = (self.member(entity, "body")?, self.body_id(entity)?);
        self.parts().physics.set_body(id, body)?;
        self.note_edit(member.slot);
        if rigid_body(self, member).is_some() && body != Body::new(BodyKind::Static) {
            self.set_shown::<Body>(member, true);
        }
        Ok(())
    }

    /// Replaces a body's colliders with ones that are of their final size, whatever its scale.
    pub fn set_colliders(
        &mut self,
        entity: Entity,
        colliders: impl IntoIterator<Item = impl Into<Collider>>,
    ) -> Result<(), Error> {
        let colliders = Vec::from_iter(colliders.into_iter().map(Into::into));
        self.edit_colliders(entity, |sim, id| sim.replace_colliders(id, &colliders))
    }

    /// Gives a body one more collider of its final size, after those that it has.
    pub fn add_collider(&mut self, entity: Entity, collider: impl Into<Collider>) -> Result<(), Error> {
        self.set_colliders(entity, [self.colliders(entity)?, &[collider.into()]].concat())
    }

    /// Replaces one of a body's [`colliders`](Self::colliders).
    pub fn set_collider(&mut self, entity: Entity, index: usize, collider: impl Into<Collider>) -> Result<(), Error> {
        let mut colliders = self.colliders(entity)?.to_vec();
        match colliders.get_mut(index) {
            Some(own) => *own = collider.into(),
            // Physics names the fault.
            None => {
                return self
                    .edit_colliders(entity, |sim, id| Ok(sim.parts().physics.set_collider(id, index, collider)?));
            }
        }
        self.set_colliders(entity, colliders)
    }

    /// Removes one of a body's [`colliders`](Self::colliders). Those after it move up.
    pub fn remove_collider(&mut self, entity: Entity, index: usize) -> Result<(), Error> {
        self.edit_colliders(entity, |sim, id| Ok(sim.parts().physics.remove_collider(id, index)?))
    }

    fn edit_colliders(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut Self, BodyId) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (member, id) = (self.member(entity, "body")?, self.body_id(entity)?);
        edit(self, id)?;
        self.note_edit(member.slot);
        colliders::show_all(self, member);
        Ok(())
    }

    /// Spawns a [`Chunk`] as one static body, which joins at once. Despawn it to take it away. Its colliders are not
    /// copied into components: [`colliders`](Self::colliders) reads them.
    pub fn add_chunk(&mut self, world: &mut World, chunk: Chunk) -> Result<Entity, Error> {
        self.sync(world)?;
        let pose = chunk.pose();
        let entity = world.spawn((Transform::from(pose.rounded()), Position(pose.position), Body::fixed(), Scenery));
        self.sync(world)?;
        let member = self.member(entity, "body")?;
        self.with_subsystem(|bodies: &mut Bodies, cx| {
            let body = cx.physics_mut().add_chunk(chunk);
            bodies.replace_body(cx, member, Some(body), Vec3::ONE);
            Ok(entity)
        })
    }

    /// The entity of one of [`physics`](Self::physics)' bodies.
    pub fn entity_of_body(&self, body: BodyId) -> Option<Entity> {
        let own = self.registry().slot_of_body(body).map(|slot| self.registry().entity(slot));
        own.or_else(|| Some(self.bone_of_body(body)?.0))
    }

    /// Gravity, sub-steps, sleep and the rest.
    pub fn settings(&self) -> Settings {
        self.physics().settings()
    }

    /// Replaces the settings.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        Ok(self.parts().physics.set_settings(settings)?)
    }

    /// Replaces the gravity fields. See [`Physics::set_gravity_fields`](sinew_physics::Physics::set_gravity_fields).
    pub fn set_gravity_fields(&mut self, fields: &[GravityField]) -> Result<(), Error> {
        Ok(self.parts().physics.set_gravity_fields(fields)?)
    }

    /// Sets the game's say in the pairs of colliders that have [`hooks`](Collider::hooks) on.
    pub fn set_hooks(&mut self, hooks: Option<Arc<dyn ContactHooks>>) {
        self.parts().physics.set_hooks(hooks);
    }
}
