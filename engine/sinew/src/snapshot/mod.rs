//! Saving and restoring the whole simulation.

mod components;
mod entity;
mod file;

use std::sync::OnceLock;

use components::Column;
pub(crate) use components::Registered;
pub use entity::EntityState;
use hecs::{Entity, World};
use sinew_core::glam::Vec3;
use sinew_core::{Transform, zone};

use crate::character::{Focus, SavedCharacter, Worn};
use crate::events::Departed;
use crate::kept::SavedKept;
use crate::registry::{Record, Records, Slot};
use crate::sync::{Link, Parts, Posed};
use crate::{Error, Refused, Simulation, StableId};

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
    by_slot: Records,
    /// The same in order of id, which only files and reports need.
    by_id: OnceLock<Vec<Record>>,
    /// Those of the entities that have no body or character yet, in order of id. One that they get starts there.
    transforms: Vec<(StableId, Transform)>,
    physics: sinew_physics::Snapshot,
    characters: Vec<SavedCharacter>,
    cloths: Vec<Worn>,
    focus: Focus,
    departed: Vec<Departed>,
    components: Vec<Column>,
    kept: SavedKept,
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

    fn records(&self) -> &[Record] {
        self.by_id.get_or_init(|| in_order(self.by_slot.iter().flatten().copied()))
    }
}

fn in_order(records: impl Iterator<Item = Record>) -> Vec<Record> {
    let mut records = Vec::from_iter(records);
    records.sort_unstable_by_key(|record| record.id);
    records
}

fn holds(records: &[Record], id: StableId) -> bool {
    records.binary_search_by_key(&id, |record| record.id).is_ok()
}

/// The entities that a restore spawned and despawned.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// New entities for those that the snapshot has and the world lacked. They have our components and the registered
    /// ones; the game adds the rest.
    pub came_back: Vec<(StableId, Entity)>,
    /// Entities that the snapshot lacks, now despawned. One that had not joined yet has no id.
    pub went: Vec<(Option<StableId>, Entity)>,
}

impl Simulation {
    /// Copies the whole state into `snapshot`, after a [`sync`](Self::sync).
    pub fn save(&mut self, world: &mut World, snapshot: &mut Snapshot) -> Result<(), Error> {
        zone!("save");
        self.exclusively(|sim| sim.sync(world))?;
        // If a component cannot be saved, what is left must not pass for a snapshot.
        snapshot.hz = 0.0;
        self.save_components(world, &mut snapshot.components)?;
        snapshot.by_slot.clone_from(self.registry.records());
        snapshot.by_id.take();
        self.save_transforms(world, &mut snapshot.transforms);
        self.physics.save(&mut snapshot.physics);
        self.cast.save(&mut snapshot.characters);
        self.save_kept(world, &mut snapshot.kept);
        snapshot.cloths.clone_from(&self.cast.cloths);
        snapshot.focus.copy(&self.cast.focus);
        snapshot.departed.clone_from(&self.events.departed);
        (snapshot.step, snapshot.hz, snapshot.next_id) = (self.step, self.clock.hz(), self.registry.next_id);
        Ok(())
    }

    /// Goes back, or forward, to a snapshot, after which the same calls give the same bits. Entities that are not
    /// simulated, and components that are not registered, are left alone. An error leaves everything as it was.
    pub fn restore(&mut self, world: &mut World, snapshot: &Snapshot) -> Result<Restored, Error> {
        zone!("restore");
        self.exclusively(|sim| sim.check_snapshot(snapshot))?;
        let characters = self.cast.prepare(&snapshot.characters, &self.library)?;
        self.claim(world)?;
        self.cast.restore(&snapshot.characters, characters);
        self.cast.cloths.clone_from(&snapshot.cloths);
        self.cast.focus.copy(&snapshot.focus);
        self.forget_departed(world);
        self.drawing.write_transforms(world, &self.registry);
        self.forgive_refusals(world);
        let changed = self.find_changed(world);
        let mut restored = Restored::default();
        let (present, saved) = self.unlike_records(snapshot, &changed);
        for late in present.iter().filter(|record| !holds(&saved, record.id)) {
            self.despawn_latecomer(world, late.id, &mut restored);
        }

        let mut moved = Vec::from_iter(self.physics.bodies_unlike(&snapshot.physics));
        moved.sort_unstable();
        moved.dedup();
        self.drawing.roll_back();
        self.physics.restore(&snapshot.physics);
        self.events.departed.clone_from(&snapshot.departed);
        self.events.list.clear();
        (self.step, self.registry.next_id) = (snapshot.step, snapshot.next_id);
        // Entities that have not joined yet may be the game's stand-ins for those that the snapshot brings.
        let mut stand_ins = Vec::new();
        for &entity in changed.iter().filter(|&&entity| self.registry.slot_of_entity(entity).is_none()) {
            let id = world.get::<&StableId>(entity).ok().map(|id| *id);
            match id.filter(|&id| holds(&saved, id) && self.entity(id).is_none()) {
                Some(id) if !stand_ins.iter().any(|&(other, _)| other == id) => stand_ins.push((id, entity)),
                _ if world.despawn(entity).is_ok() => restored.went.push((id, entity)),
                _ => {}
            }
        }
        stand_ins.sort_unstable();
        let mut redescribed = Vec::new();
        for record in &saved {
            redescribed.extend(self.restore_entity(world, record, &changed, &stand_ins, &mut restored));
        }
        // Only now can a joint's bodies be named.
        redescribed.into_iter().for_each(|(slot, known)| self.describe(world, slot, known));
        if !restored.came_back.is_empty() || !stand_ins.is_empty() {
            // Bodies that came back are new entities, which the joints that stayed must name.
            self.registry.jointed().for_each(|slot| self.describe_joint(world, slot));
        }
        self.restore_transforms(world, &snapshot.transforms);
        self.cast.find_slots(&self.registry);
        let bodies = moved.into_iter().filter_map(|index| self.registry.slot_of_body_index(index));
        for slot in bodies.chain(self.cast.slots()) {
            self.pose_of(self.registry.record(slot)).into_iter().for_each(|pose| self.drawing.rewind(slot, pose));
        }
        self.restore_components(world, &snapshot.components);
        self.restore_kept(world, &snapshot.kept);
        if !self.is_replaying() {
            self.end_replay();
        }
        self.drawing.write_transforms(world, &self.registry);
        Ok(restored)
    }

    /// The present and the saved records, each in order of id, of the entities that are `changed` or may differ.
    fn unlike_records(&self, snapshot: &Snapshot, changed: &[Entity]) -> (Vec<Record>, Vec<Record>) {
        let (present, saved) = (self.registry.records(), &snapshot.by_slot);
        let mut slots = Vec::from_iter(present.differences(saved).flatten());
        slots.extend(changed.iter().filter_map(|&entity| self.registry.slot_of_entity(entity)));
        slots.sort_unstable();
        slots.dedup();
        [present, saved].map(|records| in_order(slots.iter().filter_map(|&slot| *records.get(slot)?))).into()
    }

    fn save_transforms(&self, world: &mut World, saved: &mut Vec<(StableId, Transform)>) {
        saved.clear();
        let unposed = world.query_mut::<(&Link, &Transform)>().without::<Posed<'_>>();
        saved.extend(unposed.into_iter().map(|(link, transform)| (link.id, *transform)));
        saved.sort_unstable_by_key(|&(id, _)| id);
    }

    fn restore_transforms(&self, world: &mut World, saved: &[(StableId, Transform)]) {
        let is_unposed = |&slot: &Slot| !self.registry.record(slot).has_pose();
        let holders = world.query_mut::<&Link>().with::<&Transform>().without::<Posed<'_>>().into_iter();
        let late = holders.filter(|link| saved.binary_search_by_key(&link.id, |&(id, _)| id).is_err());
        for slot in Vec::from_iter(late.map(|link| link.slot).filter(is_unposed)) {
            crate::kept::put::<Transform>(world, self.registry.entity(slot), None);
        }
        for (id, transform) in saved {
            if let Some(slot) = self.registry.slot_of_id(*id).filter(is_unposed) {
                crate::kept::put(world, self.registry.entity(slot), Some(transform));
            }
        }
    }

    fn check_snapshot(&self, snapshot: &Snapshot) -> Result<(), Error> {
        if snapshot.hz == 0.0 {
            return Err(Error::Snapshot("nothing has been saved into the snapshot".to_owned()));
        }
        if snapshot.hz != self.clock.hz() {
            let (saved, own) = (snapshot.hz, self.clock.hz());
            return Err(Error::Snapshot(format!("the snapshot is of a simulation at {saved} Hz, not {own} Hz")));
        }
        self.check_components(&snapshot.components)
    }

    /// The mark that a refused change left on a simulated entity is in no snapshot.
    fn forgive_refusals(&self, world: &mut World) {
        let refused = world.query_mut::<Entity>().with::<&Refused>().into_iter();
        let simulated: Vec<Entity> = refused.filter(|&entity| self.registry.slot_of_entity(entity).is_some()).collect();
        simulated.into_iter().for_each(|entity| drop(world.remove_one::<Refused>(entity)));
    }

    fn despawn_latecomer(&mut self, world: &mut World, id: StableId, restored: &mut Restored) {
        let slot = self.registry.slot_of_id(id).expect("the id is a present record's");
        let entity = self.registry.entity(slot);
        restored.went.push((Some(id), entity));
        self.registry.remove(slot);
        world.despawn(entity).expect("departed entities have been dropped");
    }

    /// If the entity's describing components are out of date, gives its slot and what had been read of it.
    fn restore_entity(
        &mut self,
        world: &mut World,
        record: &Record,
        changed: &[Entity],
        stand_ins: &[(StableId, Entity)],
        restored: &mut Restored,
    ) -> Option<(Slot, Parts)> {
        let (slot, before) = match self.registry.slot_of_id(record.id) {
            Some(slot) => (slot, Some(*self.registry.record(slot))),
            None => {
                let stand_in =
                    stand_ins.binary_search_by_key(&record.id, |&(id, _)| id).map(|index| stand_ins[index].1);
                let entity = stand_in.unwrap_or_else(|_| world.spawn(()));
                restored.came_back.extend(stand_in.is_err().then_some((record.id, entity)));
                (self.link(world, entity, *record), None)
            }
        };
        if before != Some(*record) {
            self.registry.update(slot, *record);
        }
        let entity = self.registry.entity(slot);
        // In another course of events, the id may have gone to an entity of another size.
        if before.is_some_and(|before| before.scale != record.scale)
            && let Ok(transform) = world.query_one_mut::<&mut Transform>(entity)
        {
            transform.scale = record.scale.unwrap_or(Vec3::ONE);
        }
        match self.pose_of(record) {
            Some(pose) if before.is_some_and(|before| before.has_pose()) => self.drawing.rewind(slot, pose),
            Some(pose) => self.show(world, slot, pose),
            None => {}
        }
        let is_stale = before != Some(*record) || changed.binary_search(&entity).is_ok();
        is_stale.then(|| (slot, before.map_or(Parts::default(), |before| before.parts)))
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
        if !(0.0..f32::INFINITY).contains(&half_life) {
            return Err(Error::Unsupported("the half-life of smoothing must be zero or more seconds, and finite"));
        }
        self.drawing.half_life = half_life;
        Ok(())
    }
}
