//! From a scene's data to entities.

use std::collections::HashMap;
use std::sync::Arc;

use sinew::hecs::{DynamicBundle, Entity, EntityBuilder, World};
use sinew::{
    Breakable, Colliders, Connection, DIsometry, Position, Scenery, Shape, Simulation, StableId, Transform, Walker,
};

use super::{Group, Scene, goal_at};
use crate::Error;
use crate::body::{Fracture, Kind, ShapeSpec};
use crate::error::Fault;

/// A run that is being set up. Its entities have not yet joined the simulation.
pub struct Spawner<'a> {
    /// The entities so far.
    pub world: &'a mut World,
    /// What will move them.
    pub sim: &'a mut Simulation,
    /// By stable id, each with the place where the scene's text describes it.
    spawned: Vec<(Entity, usize)>,
    /// Of what is being spawned.
    offset: usize,
}

impl Spawner<'_> {
    /// Spawns an entity with the next stable id.
    pub fn spawn(&mut self, components: impl DynamicBundle) -> Entity {
        let id = StableId(self.spawned.len() as u64);
        let entity = self.world.spawn(EntityBuilder::new().add_bundle(components).add(id).build());
        self.spawned.push((entity, self.offset));
        entity
    }

    /// The entity that was spawned with that id.
    pub fn entity(&self, id: StableId) -> Result<Entity, Fault> {
        let found = usize::try_from(id.0).ok().and_then(|index| self.spawned.get(index));
        found.map(|&(entity, _)| entity).ok_or_else(|| Fault::new(self.offset, format!("nothing has the id {id}")))
    }

    fn spawn_at(&mut self, offset: usize, components: impl DynamicBundle) -> Entity {
        self.offset = offset;
        self.spawn(components)
    }

    /// Spawns something with a `Transform`, and far out with a `Position` too.
    pub(super) fn place(
        &mut self,
        offset: usize,
        pose: DIsometry,
        scale: f32,
        components: impl DynamicBundle,
    ) -> Entity {
        let mut builder = sinew::hecs::EntityBuilder::new();
        builder.add_bundle(components).add(Transform::from(pose.rounded()).scaled([scale; 3]));
        if super::is_far(pose.position) {
            builder.add(Position(pose.position));
        }
        self.spawn_at(offset, builder.build())
    }
}

impl Scene {
    /// Fills an empty world, and has the simulation take it in.
    pub(crate) fn spawn(&self, world: &mut World, sim: &mut Simulation) -> Result<(), Error> {
        sim.set_settings(self.settings)?;
        sim.set_gravity_fields(&self.gravity_fields)?;
        let mut spawner = Spawner { world, sim, spawned: Vec::new(), offset: 0 };
        self.spawn_members(&mut spawner).map_err(|fault| self.locate(fault))?;
        for key in &self.keys {
            spawner.offset = key.offset;
            key.value.spawn(&mut spawner).map_err(|fault| self.locate(fault.or_at(key.offset)))?;
        }
        let spawned = spawner.spawned;
        sim.sync(world).map_err(|error| match error {
            sinew::Error::Refused { entity, cause, .. } => {
                self.error_at(spawned.iter().find(|it| it.0 == entity).map_or(0, |it| it.1), cause)
            }
            error => error.into(),
        })?;
        for (body, cloth) in &self.cloths {
            sim.add_cloth(spawned[*body].0, cloth)?;
        }
        if let Some(detail) = &self.detail {
            sim.set_detail_ranges(detail.ranges);
            sim.set_focus(&detail.focus)?;
            sim.set_cameras(&detail.cameras)?;
        }
        Ok(())
    }

    /// Lets the registered keys make their changes.
    pub(crate) fn before_step(&self, step: u64, world: &mut World, sim: &mut Simulation) -> Result<(), Error> {
        self.keys.iter().try_for_each(|key| {
            key.value.before_step(step, world, sim).map_err(|fault| self.locate(fault.or_at(key.offset)))
        })
    }

    fn spawn_members(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        self.spawn_bodies(spawner)?;
        for spec in &self.walkers {
            let entity = spawner.place(spec.place.value, Position(spec.position.0).into(), 1.0, (spec.walker(),));
            spec.goal().map(|goal| spawner.world.insert_one(entity, goal)).transpose()?;
        }
        for spec in &self.characters {
            let keys = &spec.template.keys;
            let pose = DIsometry::new(spec.position, spec.rotation);
            let entity = match keys.walker {
                true => spawner.place(spec.offset, pose, keys.scale.0, (spec.character(), Walker::new())),
                false => spawner.place(spec.offset, pose, keys.scale.0, (spec.character(),)),
            };
            keys.goal.map(|point| spawner.world.insert_one(entity, goal_at(point, keys.goal_speed))).transpose()?;
        }
        for spec in &self.joints {
            let body = |index| spawner.entity(self.id(Group::Body, index));
            let (a, b) = (spec.a.as_ref().map(|a| body(a.index)).transpose()?, body(spec.b.index)?);
            let connection =
                spec.joint().map(|joint| a.map_or(Connection::to_world(b, joint), |a| Connection::new(a, b, joint)));
            let mut builder = EntityBuilder::new();
            connection.map(|connection| builder.add(connection));
            spec.mechanism(self, a, b)?.map(|mechanism| builder.add(mechanism));
            spawner.spawn_at(spec.offset, builder.build());
        }
        self.soft_bodies.iter().try_for_each(|soft| soft.spawn(self, spawner))
    }

    fn spawn_bodies(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        // Equal shapes share their memory, as in a game. A stack's bodies share a spec too, so theirs is made once.
        let mut shapes: HashMap<*const ShapeSpec, Shape> = HashMap::new();
        let mut by_content: HashMap<u64, Shape> = HashMap::new();
        for spec in &self.bodies {
            let mut colliders = Vec::new();
            for (shape, offset, surface) in spec.parts() {
                let known = shapes.get(&Arc::as_ptr(shape)).cloned();
                let shared = |new: Shape| by_content.entry(new.content_hash()).or_insert(new).clone();
                let built = known.map_or_else(|| shape.build().map(shared), Ok);
                let built = built.map_err(|error| Fault::new(spec.offset, error))?;
                shapes.insert(Arc::as_ptr(shape), built.clone());
                colliders.push(surface.collider(built).offset(offset));
            }
            if let Some(Fracture { pieces: Some(pieces), seed, .. }) = spec.options.fracture {
                let cut = colliders[0].fractured(pieces as usize, seed.into());
                colliders.splice(..1, cut.map_err(|error| Fault::new(spec.offset, error))?);
            }
            let (pose, body, colliders) =
                (DIsometry::new(spec.position, spec.rotation), spec.options.body(), Colliders(colliders));
            // Without a name, no action, key or script can ask for it.
            let is_scenery = spec.options.kind == Kind::Static && spec.name.is_none();
            match spec.options.fracture.map(|fracture| Breakable::new(fracture.strength.0)) {
                Some(bonds) => spawner.place(spec.offset, pose, 1.0, (body, colliders, bonds)),
                None if is_scenery => spawner.place(spec.offset, pose, 1.0, (body, colliders, Scenery)),
                None => spawner.place(spec.offset, pose, 1.0, (body, colliders)),
            };
        }
        Ok(())
    }
}
