//! Going back, or forward, to a snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use hecs::{Entity, World};
use sinew_core::{Transform, zone};

use super::{Section, Snapshot, in_order, unregistered};
use crate::host::subsystem::Call;
use crate::host::sync::Found;
use crate::host::{Link, Posed, Record, Refused, Simulation, put};
use crate::{Error, StableId};

/// The entities that a restore spawned and despawned. An id is in both lists if it had gone to another entity.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// New entities for those that the snapshot has and the world lacked. They have our components and the registered
    /// ones; the game adds the rest.
    pub came_back: Vec<(StableId, Entity)>,
    /// Entities that the snapshot lacks, now despawned. One that had not joined yet has no id.
    pub went: Vec<(Option<StableId>, Entity)>,
}

fn find(records: &[Record], id: StableId) -> Option<&Record> {
    records.binary_search_by_key(&id, |record| record.id).ok().map(|index| &records[index])
}

impl Simulation {
    /// Goes back, or forward, to a snapshot, after which the same calls give the same bits. Entities that are not
    /// simulated, and components that are not registered, are left alone. An error leaves everything as it was.
    #[doc(alias = "rollback", alias = "load")]
    pub fn restore(&mut self, world: &mut World, snapshot: &Snapshot) -> Result<Restored, Error> {
        zone!("restore");
        let (bits, tables) = (self.exclusively(|sim| sim.check_snapshot(snapshot))?, Arc::clone(&self.tables));
        let prepared = tables.parts.iter().map(|(name, part)| part.prepare(self, snapshot, snapshot.section(name)));
        let prepared: Vec<_> = prepared.collect::<Result<_, _>>()?;
        let find_shape = |hash| self.provided.get(&hash).cloned();
        let whole =
            snapshot.partial_physics.as_ref().map(|bytes| sinew_physics::Snapshot::from_bytes_with(bytes, find_shape));
        let whole = whole.transpose()?;
        let physics = whole.as_ref().unwrap_or(&snapshot.physics);
        self.claim(world)?;

        self.drawing.roll_back();
        let mut restored = Restored::default();
        let has_new_entities = self.restore_entities(world, snapshot, bits.as_deref(), &mut restored);
        let mut moved = Vec::from_iter(self.physics.bodies_unlike(physics));
        moved.sort_unstable();
        moved.dedup();
        self.physics.restore(physics);
        (self.step, self.registry.next_id, self.is_fresh) = (snapshot.step, snapshot.next_id, false);
        self.events.restore(&snapshot.events, self.step, self.is_replaying(), &self.registry);
        for ((name, part), prepared) in tables.parts.iter().zip(prepared) {
            part.restore(self, world, snapshot.section(name), prepared);
        }
        _ = self.call_all(|| Call::Restored);

        for index in moved {
            self.registry.slot_of_body_index(index).into_iter().for_each(|slot| self.note_restored_motion(slot));
        }
        self.rewind_stale();
        self.watcher.has_stepped = true;
        self.publish(world);
        if has_new_entities {
            self.show_referrers(world);
        }
        tables.kinds.accept_all(world);
        self.restore_transforms(world, &snapshot.transforms);
        if !self.is_replaying() {
            self.end_replay();
        }
        Ok(restored)
    }

    /// Gives this simulation's bit for each of the snapshot's mirrors, unless they are the same.
    fn check_snapshot(&self, snapshot: &Snapshot) -> Result<Option<Vec<u64>>, Error> {
        if snapshot.hz == 0.0 {
            return Err(Error::Snapshot("nothing has been saved into the snapshot".to_owned()));
        }
        if snapshot.hz != self.clock.hz() {
            let (saved, own) = (snapshot.hz, self.clock.hz());
            return Err(Error::Snapshot(format!("the snapshot is of a simulation at {saved} Hz, not {own} Hz")));
        }
        // A patch may drop a type that no entity had.
        let is_empty = |name, section: &Section| section.encoded(name).is_ok_and(|encoded| encoded.bytes.is_empty());
        let mut unknown = snapshot.sections.iter().filter(|(name, _)| self.tables.part(name).is_none());
        if let Some((name, _)) = unknown.find(|(name, section)| !is_empty(name, section)) {
            return Err(unregistered(name));
        }
        let kinds = &self.tables.kinds;
        if kinds.names().eq(snapshot.mirrors.iter()) {
            return Ok(None);
        }
        let in_use = snapshot.by_slot.iter().flatten().fold(0, |all, record| all | record.mirrors);
        let own_bit = |(index, name): (u32, &String)| match kinds.names().position(|own| own == name) {
            Some(own) => Ok(1 << own & kinds.mirrors),
            None if in_use >> index & 1 == 0 => Ok(0),
            None => Err(unregistered(name)),
        };
        (0..u64::BITS).zip(&snapshot.mirrors).map(own_bit).collect::<Result<_, _>>().map(Some)
    }

    /// Makes the registry the snapshot's, and says whether any id now stands for another `Entity`.
    fn restore_entities(
        &mut self,
        world: &mut World,
        snapshot: &Snapshot,
        bits: Option<&[u64]>,
        restored: &mut Restored,
    ) -> bool {
        self.for_each_departed(world, Self::forget);
        self.forgive_refusals(world);
        let mut found = Found::default();
        self.scan(world, &mut found);
        for &(slot, changed) in found.changed.iter().chain(&found.forbidden) {
            self.registry.touch(slot);
            self.watcher.note_stale(slot, changed);
        }
        let (present, saved) = self.unlike_records(snapshot);
        let is_same = |record: &&Record| find(&saved, record.id).is_some_and(|it| !it.origin.is_unlike(&record.origin));
        let strangers = Vec::from_iter(present.iter().filter(|record| !is_same(record)));
        let mut stand_ins = self.dismiss_strangers(world, &strangers, &saved, restored);
        // Entities that have not joined yet may be the game's stand-ins for those that the snapshot brings.
        found.new.sort_unstable();
        for entity in found.new {
            let id = world.get::<&StableId>(entity).ok().map(|id| *id);
            match id
                .filter(|&id| find(&saved, id).is_some() && self.entity(id).is_none() && !stand_ins.contains_key(&id))
            {
                Some(id) => _ = stand_ins.insert(id, entity),
                None => restored.went.extend(world.despawn(entity).ok().map(|()| (id, entity))),
            }
        }

        for mut record in saved {
            if let Some(bits) = bits {
                record.mirrors =
                    (0..).zip(bits).fold(0, |all, (index, bit)| all | ((record.mirrors >> index & 1) * bit));
            }
            let Some(slot) = self.registry.slot_of_id(record.id) else {
                let entity = stand_ins.get(&record.id).copied().unwrap_or_else(|| {
                    restored.came_back.push((record.id, world.spawn(())));
                    restored.came_back[restored.came_back.len() - 1].1
                });
                let member = self.enter_record(entity, record);
                self.watcher.note_stale(member.slot, if stand_ins.contains_key(&record.id) { u64::MAX } else { 0 });
                continue;
            };
            self.watcher.note_stale(slot, self.registry.record(slot).mirrors);
            self.registry.update(slot, record);
        }
        !(stand_ins.is_empty() && restored.came_back.is_empty())
    }

    /// The present and the saved records, each in order of id, of the entities that may differ.
    fn unlike_records(&self, snapshot: &Snapshot) -> (Vec<Record>, Vec<Record>) {
        let (present, saved) = (self.registry.records(), &snapshot.by_slot);
        let slots = Vec::from_iter(present.differences(saved).flatten());
        [present, saved].map(|records| in_order(slots.iter().filter_map(|&slot| *records.get(slot)?))).into()
    }

    /// Despawns the entities that the snapshot lacks. A level that has just been built may have been patched, which
    /// shifts its ids, so its entities are kept for the saved ones that began alike. Those are returned.
    fn dismiss_strangers(
        &mut self,
        world: &mut World,
        strangers: &[&Record],
        saved: &[Record],
        restored: &mut Restored,
    ) -> BTreeMap<StableId, Entity> {
        let members = strangers.iter().filter_map(|record| self.registry.slot_of_id(record.id));
        let members = Vec::from_iter(members.map(|slot| self.registry.member(slot)));
        members.iter().for_each(|&member| self.forget(member));
        let mut absent = BTreeMap::<_, Vec<StableId>>::new();
        for record in saved.iter().rev().filter(|record| self.is_fresh && self.entity(record.id).is_none()) {
            record.origin.content.into_iter().for_each(|content| absent.entry(content).or_default().push(record.id));
        }
        let mut kept = BTreeMap::new();
        for (record, member) in strangers.iter().zip(members) {
            match record.origin.content.and_then(|content| absent.get_mut(&content)?.pop()) {
                Some(id) => _ = (kept.insert(id, member.entity), world.remove_one::<Link>(member.entity)),
                None => {
                    restored.went.extend(world.despawn(member.entity).ok().map(|()| (Some(member.id), member.entity)))
                }
            }
        }
        kept
    }

    fn restore_transforms(&self, world: &mut World, saved: &[(StableId, Transform)]) {
        let holders = world.query_mut::<(Entity, &Link)>().with::<&Transform>().without::<&Posed>().into_iter();
        let late = holders.filter(|(_, link)| saved.binary_search_by_key(&link.id, |&(id, _)| id).is_err());
        for entity in Vec::from_iter(late.map(|(entity, _)| entity)) {
            put::<Transform>(world, entity, None);
        }
        for (id, transform) in saved {
            if let Some(slot) = self.registry.slot_of_id(*id).filter(|&slot| !self.drawing.is_posed(slot)) {
                put(world, self.registry.entity(slot), Some(transform));
            }
        }
    }

    /// The mark that a refused change left on a simulated entity is in no snapshot.
    fn forgive_refusals(&self, world: &mut World) {
        let refused = Vec::from_iter(world.query_mut::<Entity>().with::<(&Refused, &Link)>());
        refused.into_iter().for_each(|entity| drop(world.remove_one::<Refused>(entity)));
    }

    /// Whether the step under way, or else the next one, has been taken before and undone by a restore. Games skip
    /// sounds and particles in such steps.
    pub fn is_replaying(&self) -> bool {
        self.replaying.unwrap_or(self.step < self.frontier)
    }

    /// Forgets the steps that a restore undid, so that those to come are no replays. Call it after loading a game.
    pub fn end_replay(&mut self) {
        self.frontier = self.step;
        self.drawing.catch_up();
    }

    /// Has drawing hide the jumps that [`set_entity_state`](Self::set_entity_state) and rollbacks cause: half of a jump
    /// is drawn away in each `half_life` seconds. The default, zero, shows jumps at once.
    pub fn set_smoothing(&mut self, half_life: f32) -> Result<(), Error> {
        let is_good = (0.0..f32::INFINITY).contains(&half_life);
        Error::unless(is_good, "the half-life of smoothing", "zero or more seconds, and finite")?;
        self.drawing.half_life = half_life;
        Ok(())
    }
}
