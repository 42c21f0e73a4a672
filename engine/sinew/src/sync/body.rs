//! From `Body`, `Collider` and `Colliders` components to a body, and back.

use hecs::{Entity, EntityRef, World};
use sinew_core::Transform;
use sinew_physics::{Body, Collider, Physics};

use super::Parts;
use crate::registry::Record;
use crate::{Colliders, Error, Simulation};

pub(super) fn colliders_of(entity: &EntityRef<'_>) -> Vec<Collider> {
    let mut colliders: Vec<Collider> = entity.get::<&Collider>().as_deref().cloned().into_iter().collect();
    colliders.extend(entity.get::<&Colliders>().iter().flat_map(|more| more.0.iter().cloned()));
    colliders
}

impl Simulation {
    /// Makes the entity's body match its components, which are `parts`.
    pub(super) fn sync_body(
        &mut self,
        entity: &EntityRef<'_>,
        parts: Parts,
        transform: &Transform,
        record: &mut Record,
    ) -> Result<(), Error> {
        let changed = parts.differences(record.parts);
        // A collider alone is scenery.
        let body = entity.get::<&Body>().map_or(Body::fixed(), |body| *body);
        match record.body {
            _ if !changed.any(Parts::RIGID) => {}
            None => record.body = Some(self.physics.add_body(*transform, body, colliders_of(entity))?),
            Some(_) if !parts.any(Parts::RIGID) => self.remove_body(entity.entity(), record),
            Some(id) => {
                if changed.any(Parts::SHAPES) {
                    self.physics.set_colliders(id, colliders_of(entity))?;
                    record.parts.adopt(Parts::SHAPES, parts);
                }
                if changed.any(Parts::BODY) {
                    self.physics.set_body(id, body)?;
                }
            }
        }
        record.parts.adopt(Parts::RIGID, parts);
        Ok(())
    }

    pub(super) fn remove_body(&mut self, _entity: Entity, record: &mut Record) {
        if let Some(id) = record.body.take() {
            self.physics.remove_body(id).expect("a record's body exists");
        }
    }
}

/// Gives a restored entity the components that describe its body.
pub(super) fn describe(physics: &Physics, record: &Record, world: &mut World, entity: Entity) -> Option<()> {
    let mut colliders = physics.colliders(record.body?).ok()?.iter().cloned();
    if record.parts.any(Parts::BODY) {
        world.insert_one(entity, physics.body(record.body?).ok()?).ok()?;
    }
    if record.parts.any(Parts::COLLIDER) {
        world.insert_one(entity, colliders.next()?).ok()?;
    }
    if record.parts.any(Parts::COLLIDERS) {
        world.insert_one(entity, Colliders(colliders.collect())).ok()?;
    }
    Some(())
}
