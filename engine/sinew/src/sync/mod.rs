//! Keeps the simulation in step with what the game spawns, despawns, inserts and removes.

mod body;
mod joint;
mod markers;
mod order;

use hecs::{Entity, EntityRef, World};
use markers::Departures;
pub(crate) use markers::{Link, Parts, Posed};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, Transform, zone};
use sinew_paths::Follower;

use crate::character::Newcomer;
use crate::registry::{Record, Slot};
use crate::{Character, Error, Refused, Simulation, StableId};

#[derive(Default)]
pub(crate) struct Watcher {
    departures: Departures,
    has_claimed_world: bool,
    // Buffers.
    departed: Vec<StableId>,
    changed: Vec<Entity>,
    /// The ids that the entities which are joining have chosen.
    chosen: Vec<StableId>,
}

/// Joints join after all else, since they need their bodies.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    Bodies,
    Joints,
}

impl Simulation {
    /// Takes in the entities that were spawned and despawned since the last call, and the components that were added
    /// or removed. Each step does this first; call it to query or edit a new entity before then.
    ///
    /// An entity with a bad value gets a [`Refused`]. A new one stays out, and one that has joined gets back the
    /// components that it had. The rest join, and the first refusal is returned.
    pub fn sync(&mut self, world: &mut World) -> Result<(), Error> {
        zone!("sync");
        self.claim(world)?;
        self.drop_departed(world);
        // Before new entities take the slots of those that went.
        self.drawing.write_transforms(world, &self.registry);
        let outcome = self.admit_changed(world);
        self.drawing.write_transforms(world, &self.registry);
        outcome
    }

    /// Gives an id to an entity that has no body or character, so that snapshots hold its registered components.
    pub fn enrol(&mut self, world: &mut World, entity: Entity) -> Result<StableId, Error> {
        self.sync(world)?;
        if self.registry.slot_of_entity(entity).is_none() && world.contains(entity) {
            self.admit(world, entity, Round::Bodies)?;
        }
        self.id(entity)
    }

    /// At the first call, takes over the entities of a simulation that has been dropped.
    pub(crate) fn claim(&mut self, world: &mut World) -> Result<(), Error> {
        if self.watcher.has_claimed_world {
            return Ok(());
        }
        if world.query_mut::<&Link>().into_iter().any(Link::simulation_exists) {
            return Err(Error::Unsupported("this world belongs to another simulation; drop that one first"));
        }
        let orphans: Vec<Entity> = world.query_mut::<Entity>().with::<&Link>().into_iter().collect();
        for entity in orphans {
            drop(world.remove_one::<Link>(entity));
            Parts::default().mark(Parts::ALL, world, entity);
        }
        self.watcher.has_claimed_world = true;
        Ok(())
    }

    /// Calls `remove` for each entity that has been despawned, in order of id, and forgets it.
    fn for_each_departed(&mut self, world: &World, mut remove: impl FnMut(&mut Self, Entity, Record)) {
        let mut departed = std::mem::take(&mut self.watcher.departed);
        self.watcher.departures.drain_into(&mut departed);
        departed.sort_unstable();
        for id in departed.drain(..) {
            let Some(slot) = self.registry.slot_of_id(id) else { continue };
            let entity = self.registry.entity(slot);
            // A restore may have brought the id back on another entity since.
            if !world.satisfies::<&Link>(entity) {
                remove(self, entity, *self.registry.record(slot));
                self.registry.remove(slot);
            }
        }
        self.watcher.departed = departed;
    }

    fn drop_departed(&mut self, world: &World) {
        self.for_each_departed(world, |sim, entity, mut record| {
            sim.remove_joint(&mut record);
            sim.remove_body(entity, &mut record);
            sim.dismiss(record.id, entity);
        });
    }

    /// For a restore, which replaces all that they had anyway.
    pub(crate) fn forget_departed(&mut self, world: &World) {
        self.for_each_departed(world, |_, _, _| {});
    }

    /// The entities whose components differ from what has been read of them.
    pub(crate) fn find_changed(&mut self, world: &mut World) -> Vec<Entity> {
        let mut changed = std::mem::take(&mut self.watcher.changed);
        markers::find_changed(world, &mut changed);
        crate::kept::find_new(world, &mut changed);
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    fn admit_changed(&mut self, world: &mut World) -> Result<(), Error> {
        let mut changed = self.find_changed(world);
        self.watcher.chosen.clear();
        self.watcher
            .chosen
            .extend(changed.iter().filter_map(|&entity| world.get::<&StableId>(entity).ok().map(|id| *id)));
        self.watcher.chosen.sort_unstable();

        let mut outcome = Ok(());
        for round in [Round::Bodies, Round::Joints] {
            let is_due = |view: &EntityRef<'_>| {
                let known = self.registry.slot_of_entity(view.entity()).map(|slot| self.registry.record(slot).parts);
                let parts = Parts::of(view);
                match round {
                    Round::Bodies => known.is_some() || parts != Parts::JOINT,
                    Round::Joints => (known.is_some() || !view.has::<Refused>()) && parts != known.unwrap_or_default(),
                }
            };
            let views = changed.iter().filter_map(|&entity| world.entity(entity).ok()).filter(is_due);
            let mut queue: Vec<_> = views.map(|view| (order::rank(&view, world, self), view.entity())).collect();
            queue.sort_unstable();
            for (_, entity) in queue {
                if let Err(cause) = self.admit(world, entity, round) {
                    world.insert_one(entity, Refused(cause.clone())).expect("a query found the entity");
                    if let Some(slot) = self.registry.slot_of_entity(entity) {
                        // No snapshot could hold a change that is left waiting.
                        self.describe(world, slot, self.registry.record(slot).parts);
                    }
                    outcome = outcome.and(Err(Error::Refused { entity, cause: Box::new(cause) }));
                }
            }
        }
        changed.clear();
        self.watcher.changed = changed;
        outcome
    }

    /// Reads a new entity, or the components that a known one has gained or lost.
    fn admit(&mut self, world: &mut World, entity: Entity, round: Round) -> Result<(), Error> {
        let view = world.entity(entity).expect("the caller found the entity");
        let slot = self.registry.slot_of_entity(entity);
        let before = slot.map_or_else(Record::default, |slot| *self.registry.record(slot));
        let chosen_id = view.get::<&StableId>().map(|id| *id);
        if let (None, Some(id)) = (slot, chosen_id)
            && self.registry.slot_of_id(id).is_some()
        {
            return Err(Error::IdTaken(id));
        }

        let on_its_path = || Some(view.get::<&Follower>()?.pose_or(Default::default()).into());
        let mut transform =
            view.get::<&Transform>().as_deref().copied().or_else(on_its_path).unwrap_or(Transform::IDENTITY);
        if let Some(pose) = self.pose_of(&before) {
            Isometry { position: transform.position, rotation: transform.rotation } = pose;
        }
        let (mut record, parts) = (before, Parts::of(&view));
        let is_new_character = parts.differences(before.parts).any(Parts::CHARACTER);
        let character = view.get::<&Character>().filter(|_| is_new_character);
        let newcomer = character.map(|character| Newcomer::new(&character, transform, &self.library)).transpose()?;
        let mut outcome = match round {
            Round::Bodies => self.sync_body(&view, parts, &transform, &mut record),
            Round::Joints => self.sync_joint(&view, parts, &mut record),
        };
        if outcome.is_err() && record == before {
            return outcome;
        }

        let slot = slot.unwrap_or_else(|| {
            record.id = chosen_id.unwrap_or_else(|| self.registry.fresh_id(&self.watcher.chosen));
            self.link(world, entity, record)
        });
        if is_new_character {
            self.dismiss(record.id, entity);
            newcomer.into_iter().for_each(|newcomer| self.cast.insert(record.id, slot, newcomer));
            outcome = outcome.and(self.embody(record.id, record.body));
            record.parts.adopt(Parts::CHARACTER, parts);
        } else if record.body != before.body {
            outcome = outcome.and(self.attach_ragdoll(record.id, record.body));
        }
        self.registry.update(slot, record);
        record.parts.mark(before.parts, world, entity);
        if let Some(pose) = self.pose_of(&record).filter(|_| !before.has_pose()) {
            self.show(world, slot, pose);
        } else {
            self.restate_pose(entity);
        }
        outcome
    }

    pub(crate) fn link(&mut self, world: &mut World, entity: Entity, record: Record) -> Slot {
        let slot = self.registry.insert(entity, record);
        world.insert(entity, (record.id, self.watcher.departures.link(record.id, slot))).expect("the entity exists");
        self.drawing.reserve(slot);
        slot
    }

    /// Starts to draw an entity, and makes sure that it has a `Transform` to be written.
    pub(crate) fn show(&mut self, world: &mut World, slot: Slot, pose: Isometry) {
        let entity = self.registry.entity(slot);
        if !world.satisfies::<&Transform>(entity) {
            let record = self.registry.record(slot);
            let of_body = Transform::from(pose).scaled(record.scale.unwrap_or(Vec3::ONE));
            let transform = self.cast.figure(record.id).map_or(of_body, |figure| figure.placement);
            world.insert_one(entity, transform).expect("a registered entity exists");
        }
        self.drawing.place(slot, pose);
    }

    /// Gives an entity the components that its restored record calls for. `known` is what had been read of it.
    pub(crate) fn describe(&self, world: &mut World, slot: Slot, known: Parts) {
        let (entity, record) = (self.registry.entity(slot), self.registry.record(slot));
        record.parts.remove_others(world, entity);
        body::describe(&self.physics, record, world, entity);
        if let Some(character) = self.cast.describe(record.id) {
            world.insert_one(entity, character).expect("a registered entity exists");
        }
        self.describe_joint(world, slot);
        record.parts.mark(known, world, entity);
    }
}
