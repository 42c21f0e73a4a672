//! The keys that describe water and motion along paths, and the components that they become.

use serde_json::{Map, Value as Json};
use sinew::hecs::{Entity, World};
use sinew::{Camera, Follower, Isometry, Path, StableId, Trail, Transform, Water};

use super::document::Value;
use super::field::{Read, Table};
use super::names::Names;
use super::path::Paths;
use super::travel::{self, Traveller};
use super::{BodySpec, Scene, formation, settings, water};

pub(super) const KEYS: &[&str] = &["water", "paths", "followers", "formations", "shots", "trails"];

#[derive(Debug)]
pub(crate) struct Staging {
    water: Option<Water>,
    paths: Paths,
    travellers: Vec<Traveller>,
    camera: Option<Camera>,
    trails: Vec<Trail>,
    /// The keys as they were given, for an expanded scene.
    pub(super) source: Map<String, Json>,
}

impl Staging {
    pub(super) fn read(table: Table<'_>, names: &Names, bodies: &[BodySpec]) -> Read<Self> {
        let (gravity, paths) = (settings::read(table)?.gravity.length(), Paths::read(table)?);
        let mut travellers = table.each("followers", |field| travel::follower(field, &paths, names))?;
        let formations = table.each("formations", |field| formation::read(field, &paths, names, bodies))?;
        travellers.extend(formations.into_iter().flatten());
        travel::check_targets(&travellers, bodies)?;
        let given = table.fields().filter(|(key, _)| KEYS.contains(key));
        Ok(Self {
            water: table.optional("water", |field| water::read(field, gravity, names, bodies))?,
            camera: Camera::new(table.each("shots", |field| travel::shot(field, &paths))?).ok(),
            trails: table.each("trails", |field| travel::trail(field, &paths))?,
            source: given.map(|(key, field)| (key.to_owned(), to_json(field.value()))).collect(),
            paths,
            travellers,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.water.is_none() && self.camera.is_none() && self.trails.is_empty()
    }
}

impl Scene {
    /// The water at the start.
    pub fn water(&self) -> Option<&Water> {
        self.staging.water.as_ref()
    }

    /// Each of the `paths` with its name, as it is once `step` has been taken.
    pub fn paths(&self, step: u64) -> impl Iterator<Item = (&str, &Path)> {
        self.staging.paths.0.iter().map(move |path| (path.name.as_str(), path.after(step)))
    }

    /// The camera that plays the `shots`, at the start.
    pub fn camera(&self) -> Option<&Camera> {
        self.staging.camera.as_ref()
    }

    /// The `trails` at the start.
    pub fn trails(&self) -> &[Trail] {
        &self.staging.trails
    }

    /// Its ids follow those of the members, which must have been spawned.
    pub(crate) fn spawn_staging(&self, world: &mut World) {
        let mut members: Vec<(StableId, Entity)> =
            world.query_mut::<(&StableId, Entity)>().into_iter().map(|(id, entity)| (*id, entity)).collect();
        members.sort_unstable();
        for Traveller { target, follower, .. } in &self.staging.travellers {
            let (_, entity) = members[self.id(target.group, target.index).0 as usize];
            if let Ok(start) = world.query_one_mut::<&mut Transform>(entity) {
                Isometry { position: start.position, rotation: start.rotation } = follower.pose_or(start.rotation);
            }
            world.insert_one(entity, follower.clone()).expect("a query found the entity");
        }
        let mut ids = (members.len() as u64..).map(StableId);
        self.water().into_iter().zip(&mut ids).for_each(|(water, id)| _ = world.spawn((id, water.clone())));
        self.camera().into_iter().zip(&mut ids).for_each(|(camera, id)| _ = world.spawn((id, camera.clone())));
        self.trails().iter().zip(&mut ids).for_each(|(trail, id)| _ = world.spawn((id, trail.clone())));
    }

    /// Hands followers the paths that are edited before `step`.
    pub(crate) fn edit_paths(&self, step: u64, world: &mut World, entity: impl Fn(StableId) -> Option<Entity>) {
        for (index, path) in self.staging.paths.0.iter().enumerate().filter(|(_, path)| path.is_edited_at(step)) {
            for Traveller { target, .. } in self.staging.travellers.iter().filter(|it| it.path == Some(index)) {
                let entity = entity(self.id(target.group, target.index));
                if let Some(Ok(follower)) = entity.map(|entity| world.query_one_mut::<&mut Follower>(entity)) {
                    follower.set_path(path.after(step));
                }
            }
        }
    }
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        &Value::Bool(flag) => flag.into(),
        &Value::Number(number) => number.into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(|item| to_json(&item.value)).collect(),
        Value::Table(entries) => entries.iter().map(|entry| (entry.key.clone(), to_json(&entry.node.value))).collect(),
    }
}
