//! One entity's state, for server corrections and for finding where two simulations part.

use std::collections::BTreeMap;

use hecs::{Entity, World};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sinew_paths::{Camera, Follower, Trail};
use sinew_physics::{BodyKind, BodyState, Physics, WalkerState};
use sinew_soft::SoftState;
use sinew_water::Water;

use super::characters::{self, CharacterState, Characters};
use super::paths::{self, Paths};
use super::water::Waters;
use crate::host::{Record, decode, put};
use crate::{Error, Simulation, Snapshot, StableId};

/// All that changes about one entity as it is simulated, but for its worn cloth. It can be sent in any serde format.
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
    /// Its other saved components by name, the game's and subsystems'. [`component`](Self::component) reads one.
    pub components: BTreeMap<String, Vec<u8>>,
    /// Its soft body's nodes, with their mesh.
    #[serde(default)]
    pub soft_body: Option<SoftState>,
}

/// The built-in components of one entity that hold their own state.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeptState {
    /// Its water.
    pub water: Option<Water>,
    /// Its follower.
    pub follower: Option<Follower>,
    /// Its camera.
    pub camera: Option<Camera>,
    /// Its trail.
    pub trail: Option<Trail>,
}

impl EntityState {
    fn of(physics: &Physics, record: &Record, mut components: BTreeMap<String, Vec<u8>>) -> Self {
        fn take<T: DeserializeOwned>(components: &mut BTreeMap<String, Vec<u8>>, name: &str) -> Option<T> {
            decode(name, &components.remove(name)?).ok()
        }
        Self {
            body: record.body.and_then(|body| physics.state(body).ok()),
            walker: record.body.and_then(|body| physics.walker_state(body).ok()),
            character: None,
            kept: KeptState {
                water: take(&mut components, Waters::COMPONENT),
                follower: take(&mut components, Paths::FOLLOWER),
                camera: take(&mut components, Paths::CAMERA),
                trail: take(&mut components, Paths::TRAIL),
            },
            components,
            soft_body: None,
        }
    }

    /// One of its [`components`](#structfield.components), as its own type or as any other that has its fields.
    pub fn component<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        self.components.get(name).map(|bytes| decode(name, bytes)).transpose()
    }
}

impl Simulation {
    /// Reads one entity's whole state.
    pub fn entity_state(&self, world: &World, entity: Entity) -> Result<EntityState, Error> {
        let member = self.member(entity, "part")?;
        let mut state = EntityState::of(self.physics(), self.record(member), self.components(world, entity)?);
        state.character = self.characters().state(member.id).map(|state| state.with_parts(self.physics()));
        state.soft_body = self.soft_body(entity).ok().cloned();
        Ok(state)
    }

    /// Sets one entity's whole state and leaves the others alone. Drawing can [smooth](Self::set_smoothing) the jump.
    /// An error leaves everything as it was.
    pub fn set_entity_state(&mut self, world: &mut World, entity: Entity, state: &EntityState) -> Result<(), Error> {
        let member = self.member(entity, "part")?;
        let body = self.record(member).body;
        let is_walker = body.is_some_and(|body| self.physics().is_walker(body));
        let has = [body.is_some(), is_walker, self.characters().contains(member.id), self.soft_body(entity).is_ok()];
        if has != [state.body.is_some(), state.walker.is_some(), state.character.is_some(), state.soft_body.is_some()] {
            return Err(Error::Snapshot("the state is that of another kind of entity".to_owned()));
        }
        let write_components = self.components_writer(&state.components)?;
        let character =
            state.character.as_ref().map(|state| self.characters().in_state(member.id, state)).transpose()?;

        let before = self.precise_pose(entity).ok();
        let is_dynamic = self.body(entity).is_ok_and(|body| body.kind == BodyKind::Dynamic);
        match (body, &state.walker, &state.body) {
            (Some(body), Some(walker), _) if !is_dynamic => self.parts().physics.set_walker_state(body, walker)?,
            (Some(body), _, Some(motion)) => self.parts().physics.set_state(body, motion)?,
            _ => {}
        }
        state.soft_body.iter().try_for_each(|soft| self.set_soft_state(entity, soft))?;
        self.note_edit(member.slot);
        if let Some((character, state)) = character.zip(state.character.as_ref()) {
            self.with_subsystem(|all: &mut Characters, cx| {
                all.replace(member.id, character, &state.parts, cx.physics_mut())
            })?;
        }
        write_components(world, entity);
        put(world, entity, state.kept.water.as_ref());
        put(world, entity, state.kept.follower.as_ref());
        put(world, entity, state.kept.camera.as_ref());
        put(world, entity, state.kept.trail.as_ref());
        paths::write_transform(world, entity);
        if let Some((pose, before)) = self.precise_pose(entity).ok().zip(before) {
            if pose != before {
                self.subsystem_mut::<Characters>().carry_cloth(member.id, before, pose);
            }
            self.publish_correction(world, member, pose);
        }
        Ok(())
    }
}

impl Snapshot {
    /// The state of each saved entity, in order of id.
    pub fn entities(&self) -> Vec<(StableId, EntityState)> {
        let (physics, mut components, mut characters) = (self.physics(), self.components(), characters::saved_in(self));
        let mut soft_bodies = super::soft_bodies::saved_in(self);
        let state_of = |record: &Record| {
            let mut state = EntityState::of(&physics, record, components.remove(&record.id).unwrap_or_default());
            state.character = characters.remove(&record.id).map(|state| state.with_parts(&physics));
            state.soft_body = soft_bodies.remove(&record.id);
            (record.id, state)
        };
        self.records().iter().map(state_of).collect()
    }
}
