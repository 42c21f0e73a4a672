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

/// Stretches colliders by the scale with which their entity's body joined.
fn scaled(mut colliders: Vec<Collider>, entity: &EntityRef<'_>, scale: Option<Vec3>) -> Result<Vec<Collider>, Error> {
    // A character's scale is its model's, and has nothing to do with a capsule that was made to fit it.
    let Some(scale) = scale.filter(|_| !entity.has::<Character>()) else { return Ok(colliders) };
    for collider in &mut colliders {
        let placed = Shape::compound([(std::mem::take(&mut collider.offset), collider.shape.clone())])?;
        collider.shape = placed.scaled(scale)?;
    }
    Ok(colliders)
}

/// A body's colliders once its entity has gained or lost `Collider` or `Colliders`. What stands for the other of the two
/// stays as it is, since it may have been edited.
fn revised(live: &[Collider], entity: &EntityRef<'_>, parts: Parts, record: &Record) -> Result<Vec<Collider>, Error> {
    let (first, rest) = live.split_at(match [Parts::COLLIDER, Parts::COLLIDERS].map(|part| record.parts.any(part)) {
        [true, true] => live.len().min(1),
        [true, false] => live.len(),
        [false, _] => 0,
    });
    let revise = |part, old: &[Collider], new: Vec<Collider>| match parts.differences(record.parts).any(part) {
        true => scaled(new, entity, record.scale),
        false => Ok(old.to_vec()),
    };
    let first = revise(Parts::COLLIDER, first, entity.get::<&Collider>().as_deref().cloned().into_iter().collect())?;
    let rest = revise(Parts::COLLIDERS, rest, entity.get::<&Colliders>().map_or(Vec::new(), |more| more.0.clone()))?;
    Ok([first, rest].concat())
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
                let scale = Some(transform.scale).filter(|&scale| scale != Vec3::ONE);
                let new = match entity.get::<&Walker>() {
                    Some(walker) => self.physics.add_walker(*transform, *walker)?,
                    None => {
                        self.physics.add_body(*transform, body, scaled(unscaled_colliders(entity), entity, scale)?)?
                    }
                };
                self.remove_body(entity.entity(), record);
                (record.body, record.scale) = (Some(new), scale);
            }
            None => {}
            Some(id) => {
                if changed.any(Parts::SHAPES) {
                    self.physics.set_colliders(id, revised(self.physics.colliders(id)?, entity, parts, record)?)?;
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
