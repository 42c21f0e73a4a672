//! One entity's state, for server corrections and for finding where two simulations part.

use std::collections::BTreeMap;

use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use sinew_physics::{BodyId, BodyKind, BodyState, JointId, Physics, WalkerState};

use crate::registry::Record;
use crate::{CharacterState, Error, KeptState, Simulation, Snapshot, StableId};

/// All that changes about one entity as it is simulated, but for its cloth. It can be sent in any serde format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntityState {
    /// Its body's pose, velocities and sleep.
    pub body: Option<BodyState>,
    /// Its walker's ground, hits and stance.
    pub walker: Option<WalkerState>,
    /// Its character's placement, graph and poses.
    pub character: Option<CharacterState>,
    /// Its water, follower, camera and trail.
    #[serde(default)]
    pub kept: KeptState,
    /// Its registered components by name, in the postcard format.
    pub components: BTreeMap<String, Vec<u8>>,
}

impl EntityState {
    fn of(physics: &Physics, record: &Record) -> Self {
        Self {
            body: record.body.and_then(|body| physics.state(body).ok()),
            walker: record.body.and_then(|body| physics.walker_state(body).ok()),
            character: None,
            kept: KeptState::default(),
            components: BTreeMap::new(),
        }
    }
}

impl Simulation {
    /// Reads one entity's whole state.
    pub fn entity_state(&self, world: &World, entity: Entity) -> Result<EntityState, Error> {
        let (_, record) = self.registry.find(entity, "part", |record| Some(*record))?;
        let mut state = EntityState::of(&self.physics, &record);
        state.kept = KeptState::read(world, entity);
        state.character = self.cast.state(record.id).map(|state| state.with_parts(&self.physics));
        for registered in &self.registered {
            let mut bytes = Vec::new();
            if registered.write(world, entity, &mut bytes)? {
                state.components.insert(registered.name.clone(), bytes);
            }
        }
        Ok(state)
    }

    /// Sets one entity's whole state and leaves the others alone. Drawing can [smooth](Self::set_smoothing) the jump.
    /// An error leaves everything as it was.
    pub fn set_entity_state(&mut self, world: &mut World, entity: Entity, state: &EntityState) -> Result<(), Error> {
        let (slot, record) = self.registry.find(entity, "part", |record| Some(*record))?;
        let is_walker = record.body.is_some_and(|body| self.physics.is_walker(body));
        let has = [record.body.is_some(), is_walker, self.cast.figure(record.id).is_some()];
        if has != [state.body.is_some(), state.walker.is_some(), state.character.is_some()] {
            return Err(Error::Snapshot("the state is that of another kind of entity".to_owned()));
        }
        for (name, bytes) in &state.components {
            self.registered_as(name)?.check(bytes)?;
        }

        let character =
            state.character.as_ref().map(|state| self.cast.in_state(record.id, state, &self.library)).transpose()?;

        let before = self.pose_of(&record);
        let is_dynamic = self.body(entity).is_ok_and(|body| body.kind == BodyKind::Dynamic);
        match (record.body, &state.walker, &state.body) {
            (Some(body), Some(walker), _) if !is_dynamic => self.physics.set_walker_state(body, walker)?,
            (Some(body), _, Some(motion)) => self.physics.set_state(body, motion)?,
            _ => {}
        }
        if let Some((character, state)) = character.zip(state.character.as_ref()) {
            self.cast.replace(record.id, character, &state.parts, &mut self.physics)?;
        }
        for registered in &self.registered {
            (registered.read)(world, entity, state.components.get(&registered.name).map(Vec::as_slice));
        }
        state.kept.write(world, entity);
        if let Some((pose, before)) = self.pose_of(&record).zip(before) {
            if pose != before {
                self.carry_cloth(record.id, &(pose * before.inverse()));
            }
            self.drawing.correct(slot, pose);
            self.drawing.write_transforms(world, &self.registry);
        }
        Ok(())
    }
}

impl Snapshot {
    /// The state of each saved entity, in order of id.
    pub fn entities(&self) -> Vec<(StableId, EntityState)> {
        let physics = self.physics();
        let state_of = |record: &Record| {
            let mut state = EntityState::of(&physics, record);
            let saved = self.characters.binary_search_by_key(&record.id, |character| character.id);
            state.kept = self.kept.of(record.id);
            state.character = saved.ok().map(|index| self.characters[index].state.clone().with_parts(&physics));
            let columns = self.components.iter();
            state.components =
                columns.filter_map(|column| Some((column.name.clone(), column.get(record.id)?.into()))).collect();
            (record.id, state)
        };
        self.records().iter().map(state_of).collect()
    }

    /// What the saved [`physics`](Self::physics) calls an entity's body and its joint.
    #[doc(hidden)]
    pub fn physics_ids(&self, id: StableId) -> (Option<BodyId>, Option<JointId>) {
        let index = self.records().binary_search_by_key(&id, |record| record.id);
        index.map_or((None, None), |index| (self.records()[index].body, self.records()[index].joint))
    }

    /// A copy of the saved physics world, to read or query without disturbing the simulation.
    pub fn physics(&self) -> Physics {
        let mut physics = Physics::new();
        physics.restore(&self.physics);
        physics
    }
}
