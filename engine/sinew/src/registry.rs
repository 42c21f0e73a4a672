//! Which entity stands for which body, joint, walker and character.

use std::collections::{BTreeMap, HashMap};

use hecs::Entity;
use serde::{Deserialize, Serialize};
use sinew_core::Tracked;
use sinew_core::glam::Vec3;
use sinew_physics::{BodyId, JointId};

use crate::sync::Parts;
use crate::{Error, StableId};

/// A simulated entity's place in the registry and in the tables beside it. No result depends on it.
pub(crate) type Slot = usize;

/// What a snapshot keeps of one entity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub id: StableId,
    pub parts: Parts,
    pub body: Option<BodyId>,
    /// The scale with which its body joined, unless that is 1.
    #[serde(default)]
    pub scale: Option<Vec3>,
    /// It stays after the joint has broken.
    pub joint: Option<JointId>,
}

impl Record {
    pub fn has_pose(&self) -> bool {
        self.body.is_some() || self.parts.any(Parts::CHARACTER)
    }
}

/// What a free slot reads as.
static VACANT: Record = Record { id: StableId(0), parts: Parts::NONE, body: None, scale: None, joint: None };

/// By slot, with `None` in free ones.
pub(crate) type Records = Tracked<Option<Record>>;

#[derive(Default)]
pub(crate) struct Registry {
    entities: Vec<Entity>,
    records: Records,
    free: Vec<Slot>,
    by_id: BTreeMap<StableId, Slot>,
    by_entity: HashMap<Entity, Slot>,
    /// By [`BodyId::index`].
    by_body: Vec<Slot>,
    by_joint: HashMap<JointId, Slot>,
    /// No lower id is handed out.
    pub next_id: StableId,
}

impl Registry {
    /// An id that no entity has, and that is not among the sorted `chosen` ones.
    pub fn fresh_id(&mut self, chosen: &[StableId]) -> StableId {
        loop {
            let id = self.next_id;
            self.next_id.0 = id.0.wrapping_add(1);
            if !self.by_id.contains_key(&id) && chosen.binary_search(&id).is_err() {
                return id;
            }
        }
    }

    pub fn insert(&mut self, entity: Entity, record: Record) -> Slot {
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
    pub fn update(&mut self, slot: Slot, record: Record) {
        let before = self.records[slot].replace(record).unwrap_or_default();
        // After a restore, another entity may have taken the joint's id already.
        if let Some(joint) = before.joint.filter(|joint| self.by_joint.get(joint) == Some(&slot)) {
            self.by_joint.remove(&joint);
        }
        if let Some(body) = record.body {
            self.by_body.resize(self.by_body.len().max(body.index() + 1), 0);
            self.by_body[body.index()] = slot;
        }
        if let Some(joint) = record.joint {
            self.by_joint.insert(joint, slot);
        }
    }

    pub fn remove(&mut self, slot: Slot) {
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

    pub fn records(&self) -> &Records {
        &self.records
    }

    /// The entities that have joints, in no useful order.
    pub fn jointed(&self) -> impl Iterator<Item = Slot> {
        self.by_joint.values().copied()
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
        self.by_body.get(body.index()).copied().filter(|&slot| self.record(slot).body == Some(body))
    }

    /// The entity whose body has this [index](BodyId::index).
    pub fn slot_of_body_index(&self, index: usize) -> Option<Slot> {
        self.by_body.get(index).copied().filter(|&slot| self.record(slot).body.is_some_and(|it| it.index() == index))
    }

    pub fn slot_of_joint(&self, joint: JointId) -> Option<Slot> {
        self.by_joint.get(&joint).copied()
    }

    /// What `pick` finds in an entity's record, or an error that calls it `part`.
    pub fn find<T>(
        &self,
        entity: Entity,
        part: &'static str,
        pick: impl FnOnce(&Record) -> Option<T>,
    ) -> Result<(Slot, T), Error> {
        let found = self.slot_of_entity(entity).and_then(|slot| Some((slot, pick(self.record(slot))?)));
        found.ok_or(Error::Missing { entity, part })
    }
}
