//! Which entity has which id, body and joint.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU64;

use hecs::Entity;
use serde::{Deserialize, Serialize};
use sinew_core::Tracked;
use sinew_core::glam::Vec3;
use sinew_physics::{BodyId, JointId};

use crate::StableId;

/// A simulated entity's place in the registry and in the tables beside it. No result depends on it.
pub(crate) type Slot = usize;

/// A simulated entity, by both its names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// In this world.
    pub entity: Entity,
    /// In every process.
    pub id: StableId,
    pub(crate) slot: Slot,
}

/// What tells an entity from another that had its id in another course of events.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Origin {
    /// A hash of what it was and where, when it joined. An entity whose id the game chose has none.
    pub content: Option<NonZeroU64>,
    /// The simulation in this process that it joined, and how many had joined before it. Zeros if that is not known.
    #[serde(skip)]
    pub serial: [u32; 2],
}

impl Origin {
    pub fn is_unlike(&self, other: &Self) -> bool {
        self.content.zip(other.content).is_some_and(|(own, others)| {
            own != others || (self.serial[0] != 0 && self.serial[0] == other.serial[0] && self.serial != other.serial)
        })
    }
}

/// What a snapshot keeps of one entity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub id: StableId,
    pub origin: Origin,
    /// A bit for each [mirror](super::Mirror) that it has.
    pub mirrors: u64,
    pub body: Option<BodyId>,
    /// What stretches its colliders, or that of its `Transform` if it is a walker, unless that is 1.
    pub scale: Option<Vec3>,
    pub joint: Option<JointId>,
}

impl Record {
    pub fn scale(&self) -> Vec3 {
        self.scale.unwrap_or(Vec3::ONE)
    }

    pub fn set_scale(&mut self, scale: Vec3) {
        self.scale = Some(scale).filter(|&scale| scale != Vec3::ONE);
    }
}

/// What a free slot reads as.
static VACANT: Record = Record {
    id: StableId(0),
    origin: Origin { content: None, serial: [0; 2] },
    mirrors: 0,
    body: None,
    scale: None,
    joint: None,
};

/// By slot, with `None` in free ones. An edit to an entity stamps its record, so that a restore finds it.
pub(super) type Records = Tracked<Option<Record>>;

#[derive(Default)]
pub(crate) struct Registry {
    entities: Vec<Entity>,
    records: Records,
    free: Vec<Slot>,
    by_id: BTreeMap<StableId, Slot>,
    by_entity: HashMap<Entity, Slot>,
    /// By [`BodyId::index`].
    by_body: Vec<Option<(BodyId, u32)>>,
    by_joint: HashMap<JointId, Slot>,
    /// No lower id is handed out.
    pub(super) next_id: StableId,
}

impl Registry {
    /// An id that no entity has, and that is not among the sorted `chosen` ones.
    pub(super) fn fresh_id(&mut self, chosen: &[StableId]) -> StableId {
        loop {
            let id = self.next_id;
            self.next_id.0 = id.0.wrapping_add(1);
            if !self.by_id.contains_key(&id) && chosen.binary_search(&id).is_err() {
                return id;
            }
        }
    }

    pub(super) fn insert(&mut self, entity: Entity, record: Record) -> Slot {
        let slot = self.free.pop().unwrap_or(self.entities.len());
        if slot == self.entities.len() {
            self.entities.push(entity);
            self.records.push(None);
        }
        self.entities[slot] = entity;
        self.by_id.insert(record.id, slot);
        self.by_entity.insert(entity, slot);
        self.update(slot, record);
        slot
    }

    /// Replaces a record. It is still found by its old id.
    pub(super) fn update(&mut self, slot: Slot, record: Record) {
        let before = self.records[slot].replace(record).unwrap_or_default();
        // After a restore, another entity may have taken the joint's or the body's id already.
        if let Some(joint) = before.joint.filter(|joint| self.by_joint.get(joint) == Some(&slot)) {
            self.by_joint.remove(&joint);
        }
        if let Some(body) = before.body.filter(|&body| self.slot_of_body(body) == Some(slot)) {
            self.by_body[body.index()] = None;
        }
        if let Some(body) = record.body {
            self.by_body.resize(self.by_body.len().max(body.index() + 1), None);
            self.by_body[body.index()] = Some((body, slot as u32));
        }
        if let Some(joint) = record.joint {
            self.by_joint.insert(joint, slot);
        }
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        let (entity, record) = (self.entity(slot), *self.record(slot));
        self.update(slot, Record::default());
        (self.entities[slot], self.records[slot]) = (Entity::DANGLING, None);
        self.by_id.remove(&record.id);
        self.by_entity.remove(&entity);
        self.free.push(slot);
    }

    #[inline]
    pub fn entity(&self, slot: Slot) -> Entity {
        self.entities[slot]
    }

    #[inline]
    pub fn record(&self, slot: Slot) -> &Record {
        self.records[slot].as_ref().unwrap_or(&VACANT)
    }

    #[inline]
    pub fn member(&self, slot: Slot) -> Member {
        Member { entity: self.entity(slot), id: self.record(slot).id, slot }
    }

    pub(super) fn records(&self) -> &Records {
        &self.records
    }

    #[inline]
    pub(super) fn touch(&mut self, slot: Slot) {
        self.records.touch(slot);
    }

    /// Every entity, in order of id.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.by_id.values().copied()
    }

    pub fn slot_of_id(&self, id: StableId) -> Option<Slot> {
        self.by_id.get(&id).copied()
    }

    pub fn slot_of_entity(&self, entity: Entity) -> Option<Slot> {
        self.by_entity.get(&entity).copied()
    }

    #[inline]
    pub fn slot_of_body(&self, body: BodyId) -> Option<Slot> {
        self.by_body.get(body.index())?.filter(|&(known, _)| known == body).map(|(_, slot)| slot as Slot)
    }

    /// The entity whose body has this [index](BodyId::index).
    pub fn slot_of_body_index(&self, index: usize) -> Option<Slot> {
        self.by_body.get(index)?.map(|(_, slot)| slot as Slot)
    }

    pub fn slot_of_joint(&self, joint: JointId) -> Option<Slot> {
        self.by_joint.get(&joint).copied()
    }
}
