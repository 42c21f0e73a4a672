//! From `Body`, `Collider` and `Colliders` components to a body, and back.

use hecs::{Entity, EntityRef, World};
use sinew_core::Transform;
use sinew_core::glam::Vec3;
use sinew_physics::{Body, Collider, Physics, Shape, Walker};

use super::Parts;
use crate::registry::Record;
use crate::{Character, Colliders, Error, Simulation};

pub(super) fn unscaled_colliders(entity: &EntityRef<'_>) -> Vec<Collider> {
    let mut colliders: Vec<Collider> = entity.get::<&Collider>().as_deref().cloned().into_iter().collect();
    colliders.extend(entity.get::<&Colliders>().iter().flat_map(|more| more.0.iter().cloned()));
    colliders
}

/// The entity's colliders, stretched by its transform's scale.
fn colliders_of(entity: &EntityRef<'_>, transform: &Transform) -> Result<Vec<Collider>, Error> {
    let mut colliders = unscaled_colliders(entity);
    // A character's scale is its model's, and has nothing to do with a capsule that was made to fit it.
    if transform.scale != Vec3::ONE && !entity.has::<Character>() {
        for collider in &mut colliders {
            let placed = Shape::compound([(std::mem::take(&mut collider.offset), collider.shape.clone())])?;
            collider.shape = placed.scaled(transform.scale)?;
        }
    }
    Ok(colliders)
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
        if parts.any(Parts::WALKER) && parts.any(Parts::RIGID) {
            return Err(Error::Unsupported("a walker has a capsule of its own, and takes no body or collider"));
        }
        match record.body {
            _ if !changed.any(Parts::PHYSICAL) => {}
            Some(_) if !parts.any(Parts::PHYSICAL) => self.remove_body(entity.entity(), record),
            old if old.is_none() || changed.any(Parts::WALKER) => {
                let new = match entity.get::<&Walker>() {
                    Some(walker) => self.physics.add_walker(transform.position, *walker)?,
                    None => self.physics.add_body(*transform, body, colliders_of(entity, transform)?)?,
                };
                self.remove_body(entity.entity(), record);
                record.body = Some(new);
            }
            None => {}
            Some(id) => {
                if changed.any(Parts::SHAPES) {
                    self.physics.set_colliders(id, colliders_of(entity, transform)?)?;
                    record.parts.adopt(Parts::SHAPES, parts);
                }
                if changed.any(Parts::BODY) {
                    self.physics.set_body(id, body)?;
                }
            }
        }
        record.parts.adopt(Parts::PHYSICAL, parts);
        Ok(())
    }

    pub(super) fn remove_body(&mut self, entity: Entity, record: &mut Record) {
        if let Some(id) = record.body.take() {
            self.physics.remove_body(id).expect("a record's body exists");
            self.events.note_removal(id, record.id, entity);
        }
    }
}

/// Gives a restored entity the components that describe its body.
pub(super) fn describe(physics: &Physics, record: &Record, world: &mut World, entity: Entity) -> Option<()> {
    let mut colliders = physics.colliders(record.body?).ok()?.iter().cloned();
    if record.parts.any(Parts::WALKER) {
        world.insert_one(entity, physics.walker(record.body?).ok()?).ok()?;
    }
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
