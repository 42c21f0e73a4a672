//! Saving and restoring the whole simulation.

mod components;
mod entity;
mod file;

use components::Column;
pub(crate) use components::Registered;
pub use entity::EntityState;
use hecs::{Entity, World};
use sinew_core::glam::Vec3;
use sinew_core::{Transform, zone};

use crate::character::{Focus, SavedCharacter, Worn};
use crate::events::Departed;
use crate::kept::SavedKept;
use crate::registry::{Record, Slot};
use crate::sync::Parts;
use crate::{Error, Refused, Simulation, StableId};

/// The whole state of a simulation between two steps. Saving into the same one again reuses its memory.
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
    /// In order of id.
    records: Vec<Record>,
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
        fields.field("step", &self.step).field("entities", &self.records.len()).finish_non_exhaustive()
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

    fn holds(&self, id: StableId) -> bool {
        self.records.binary_search_by_key(&id, |record| record.id).is_ok()
    }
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
        snapshot.records.clear();
        snapshot.records.extend(self.registry.slots().map(|slot| self.registry.record(slot)));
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
        let same_ids = self.registry.slots().map(|slot| self.registry.record(slot).id);
        if !same_ids.eq(snapshot.records.iter().map(|record| record.id)) {
            self.despawn_latecomers(world, snapshot, &mut restored);
        }

        self.physics.restore(&snapshot.physics);
        self.events.departed.clone_from(&snapshot.departed);
        self.events.list.clear();
        (self.step, self.registry.next_id) = (snapshot.step, snapshot.next_id);
        // Entities that have not joined yet may be the game's stand-ins for those that the snapshot brings.
        let mut stand_ins = Vec::new();
        for &entity in changed.iter().filter(|&&entity| self.registry.slot_of_entity(entity).is_none()) {
            let id = world.get::<&StableId>(entity).ok().map(|id| *id);
            match id.filter(|&id| snapshot.holds(id) && self.entity(id).is_none()) {
                Some(id) if !stand_ins.iter().any(|&(other, _)| other == id) => stand_ins.push((id, entity)),
                _ if world.despawn(entity).is_ok() => restored.went.push((id, entity)),
                _ => {}
            }
        }
        stand_ins.sort_unstable();
        let mut redescribed = Vec::new();
        for record in &snapshot.records {
            redescribed.extend(self.restore_entity(world, record, &changed, &stand_ins, &mut restored));
        }
        // Only now can a joint's bodies be named.
        redescribed.into_iter().for_each(|(slot, known)| self.describe(world, slot, known));
        if !restored.came_back.is_empty() || !stand_ins.is_empty() {
            // Bodies that came back are new entities, which the joints that stayed must name.
            self.registry.slots().for_each(|slot| self.describe_joint(world, slot));
        }
        self.restore_transforms(world, &snapshot.transforms);
        self.cast.find_slots(&self.registry);
        self.restore_components(world, &snapshot.components);
        self.restore_kept(world, &snapshot.kept);
        if !self.is_replaying() {
            self.end_replay();
        }
        self.drawing.write_transforms(world, &self.registry);
        Ok(restored)
    }

    fn unposed(&self) -> impl Iterator<Item = (StableId, Entity)> {
        let slots = self.registry.slots().filter(|&slot| !self.registry.record(slot).has_pose());
        slots.map(|slot| (self.registry.record(slot).id, self.registry.entity(slot)))
    }

    fn save_transforms(&self, world: &World, saved: &mut Vec<(StableId, Transform)>) {
        saved.clear();
        saved.extend(self.unposed().filter_map(|(id, entity)| Some((id, *world.get::<&Transform>(entity).ok()?))));
    }

    fn restore_transforms(&self, world: &mut World, saved: &[(StableId, Transform)]) {
        for (id, entity) in self.unposed() {
            let index = saved.binary_search_by_key(&id, |&(id, _)| id).ok();
            crate::kept::put(world, entity, index.map(|index| &saved[index].1));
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

    fn despawn_latecomers(&mut self, world: &mut World, snapshot: &Snapshot, restored: &mut Restored) {
        let late: Vec<_> =
            self.registry.slots().filter(|&slot| !snapshot.holds(self.registry.record(slot).id)).collect();
        for slot in late {
            let entity = self.registry.entity(slot);
            restored.went.push((Some(self.registry.record(slot).id), entity));
            self.registry.remove(slot);
            world.despawn(entity).expect("departed entities have been dropped");
        }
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
