//! Saving and hashing the whole simulation.

mod by_name;
mod columns;
mod file;
mod part;
mod restore;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

pub(super) use columns::{Copied, Serialised};
pub(crate) use file::{Contents, ENVELOPE};
use hecs::World;
pub(super) use part::State;
pub(crate) use part::{Encoded, Held, POSTCARD, Part, Prepared, Section, decode, encode};
pub use restore::Restored;
use sinew_core::{StateHasher, Transform, zone};
use sinew_physics::{BodyId, JointId, Physics, Shape};

use super::events::Unseen;
use super::registry::Records;
use super::{Link, Posed, Record, Simulation};
use crate::{Error, StableId};

/// The shapes that the game has provided, by content hash.
pub(super) type Shapes = Arc<HashMap<u64, Shape>>;

/// The whole state of a simulation between two steps. Saving into the same one again reuses its memory, and skips the
/// bodies that have not changed since. So does a restore.
///
/// ```
/// # use sinew::{Body, Collider, Shape, Simulation, Snapshot, hecs};
/// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
/// let ball = world.spawn((Body::dynamic(), Collider::new(Shape::sphere(0.5)?)));
/// let mut saved = Snapshot::default();
/// sim.save(&mut world, &mut saved)?;
///
/// let id = sim.id(ball)?;
/// world.despawn(ball).unwrap();
/// sim.step(&mut world)?;
///
/// let restored = sim.restore(&mut world, &saved)?;
/// assert_eq!(restored.came_back, [(id, sim.entity(id).unwrap())]);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Default, Clone)]
pub struct Snapshot {
    step: u64,
    /// Zero until something is saved.
    hz: f64,
    next_id: StableId,
    /// The name of each bit of a record's `mirrors`.
    mirrors: Vec<String>,
    by_slot: Records,
    /// The same in order of id, which only files and reports need.
    by_id: OnceLock<Vec<Record>>,
    /// Those that are the game's own, because nothing places their entities. In order of id.
    transforms: Vec<(StableId, Transform)>,
    physics: sinew_physics::Snapshot,
    /// What its bytes leave out.
    provided: Shapes,
    /// The physics world's bytes, if they leave out shapes. `physics` then has boxes in their place.
    partial_physics: Option<Vec<u8>>,
    events: Unseen,
    /// In order of name.
    sections: Vec<(Arc<str>, Section)>,
    attachment: Vec<u8>,
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Snapshot");
        fields.field("step", &self.step).field("entities", &self.records().len()).finish_non_exhaustive()
    }
}

impl Snapshot {
    /// How many steps had been taken.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Bytes of the caller's that travel with the snapshot, such as the name of a level.
    pub fn attachment(&self) -> &[u8] {
        &self.attachment
    }

    /// Replaces the attachment. Saving leaves it alone.
    pub fn attach(&mut self, bytes: impl Into<Vec<u8>>) {
        self.attachment = bytes.into();
    }

    /// A copy of the saved physics world, to read or query without disturbing the simulation. A shape that was
    /// [left out](Simulation::provide_shapes) of its bytes is a box here.
    pub fn physics(&self) -> Physics {
        let mut physics = Physics::new();
        physics.restore(&self.physics);
        physics
    }

    /// What the saved [`physics`](Self::physics) calls an entity's body and its joint.
    pub fn physics_ids(&self, id: StableId) -> (Option<BodyId>, Option<JointId>) {
        let index = self.records().binary_search_by_key(&id, |record| record.id);
        index.map_or((None, None), |index| (self.records()[index].body, self.records()[index].joint))
    }

    pub(crate) fn records(&self) -> &[Record] {
        self.by_id.get_or_init(|| in_order(self.by_slot.iter().flatten().copied()))
    }

    pub(crate) fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|(known, _)| **known == *name).map(|(_, section)| section)
    }

    /// The bytes of each entity's saved components, by name.
    pub(crate) fn components(&self) -> BTreeMap<StableId, BTreeMap<String, Vec<u8>>> {
        let mut all = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (name, section) in &self.sections {
            for (id, bytes) in section.encoded(name).iter().flat_map(|encoded| encoded.items()) {
                all.entry(id).or_default().insert(name.to_string(), bytes.to_vec());
            }
        }
        all
    }
}

fn in_order(records: impl Iterator<Item = Record>) -> Vec<Record> {
    let mut records = Vec::from_iter(records);
    records.sort_unstable_by_key(|record| record.id);
    records
}

fn list_transforms(world: &World, list: &mut Vec<(StableId, Transform)>) {
    list.clear();
    list.extend(world.query::<(&Link, &Transform)>().without::<&Posed>().iter().map(|(link, it)| (link.id, *it)));
    list.sort_unstable_by_key(|&(id, _)| id);
}

fn unregistered(name: &str) -> Error {
    Error::Snapshot(format!("the saved `{name}` is not registered here"))
}

impl Simulation {
    /// Copies the whole state into `snapshot`, after a [`sync`](Self::sync).
    pub fn save(&mut self, world: &mut World, snapshot: &mut Snapshot) -> Result<(), Error> {
        zone!("save");
        self.exclusively(|sim| sim.sync(world))?;
        // If a component cannot be saved, what is left must not pass for a snapshot.
        (snapshot.hz, self.is_fresh) = (0.0, false);
        let Snapshot { sections, mirrors, events, .. } = snapshot;
        sections.resize_with(self.tables.parts.len(), Default::default);
        for ((name, part), (saved_name, section)) in self.tables.parts.iter().zip(sections) {
            saved_name.clone_from(name);
            part.save(self, world, section)?;
        }
        if !self.tables.kinds.names().eq(mirrors.iter()) {
            *mirrors = self.tables.kinds.names().map(str::to_owned).collect();
        }
        events.clear();
        events.extend(self.events.unseen(self.step).map(|(stamp, kind)| (stamp, kind.clone())));
        snapshot.by_slot.clone_from(self.registry.records());
        snapshot.by_id.take();
        list_transforms(world, &mut snapshot.transforms);
        self.physics.save(&mut snapshot.physics);
        (snapshot.provided, snapshot.partial_physics) = (Arc::clone(&self.provided), None);
        (snapshot.step, snapshot.hz, snapshot.next_id) = (self.step, self.clock.hz(), self.registry.next_id);
        Ok(())
    }

    /// Makes shapes known, such as a level's. The bytes of later snapshots name them by content hash and leave them
    /// out, so their reader must provide them too.
    pub fn provide_shapes<'a>(&mut self, shapes: impl IntoIterator<Item = &'a Shape>) {
        Arc::make_mut(&mut self.provided).extend(shapes.into_iter().map(|shape| (shape.content_hash(), shape.clone())));
    }

    /// A hash of the simulated state and the registered components. Two simulations of one release that agree in it
    /// will go on agreeing, given the same calls, systems and hooks. A write to a component that mirrors the
    /// simulation's state counts from the next [`sync`](Self::sync).
    pub fn hash(&self, world: &World) -> Result<u64, Error> {
        let mut hasher = StateHasher::new();
        hasher.add(&self.step).add(&self.clock.hz()).add(&self.registry.next_id.0);
        for record in self.registry.slots().map(|slot| self.registry.record(slot)) {
            let indices = [record.body.map(BodyId::index), record.joint.map(JointId::index)];
            hasher.add(&record.id.0).add(&record.scale()).add(&indices.map(|it| it.map_or(u32::MAX, |it| it as u32)));
        }
        let mut transforms = Vec::new();
        list_transforms(world, &mut transforms);
        hasher.add_state(&transforms);
        self.events.unseen(self.step).for_each(|event| _ = hasher.add_state(&event));
        self.physics.hash_into(&mut hasher);
        self.tables.parts.iter().try_for_each(|(_, part)| part.hash(self, world, &mut hasher))?;
        Ok(hasher.finish())
    }
}
