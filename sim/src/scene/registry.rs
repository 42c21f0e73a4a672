//! The one way in which a top-level key is added to scenes.

use std::any::Any;
use std::fmt::Debug;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use sinew::hecs::World;
use sinew::{Simulation, StableId};

use super::load::SceneFile;
use super::names::Target;
use super::spawn::Spawner;
use super::{Scene, keys};
use crate::Error;
use crate::body::BodySpec;
use crate::error::Fault;
use crate::reader::document::Node;
use crate::reader::{self, Placed, Rules};

/// A top-level key of scene files. The type that implements this holds what the key says, once that is checked.
/// `docs/scenes.md` has an example.
pub trait SceneKey: Any + Debug + Send + Sync + Sized {
    /// The key.
    const NAME: &str;
    /// Its value. The reader enforces the schema's keys, types, ranges and lengths of lists.
    type Value: DeserializeOwned + JsonSchema;

    /// Checks what the schema cannot, as the scene is loaded. It is called only if the scene has the key.
    fn read(value: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault>;

    /// Adds its entities to a new run, after the bodies, walkers, characters and joints and before the first `sync`.
    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault>;

    /// Makes the changes that are due before a step, which counts from 1. A rollback calls it again.
    fn before_step(&self, _step: u64, _world: &mut World, _sim: &mut Simulation) -> Result<(), Fault> {
        Ok(())
    }
}

/// A scene that is being read, with its core keys and the keys that were registered earlier.
pub struct KeyContext<'a> {
    pub(super) scene: &'a Scene,
    pub(super) folder: &'a Path,
}

impl KeyContext<'_> {
    /// The id of the body of that name. An unknown name gives a fault that names the nearest known one.
    pub fn body(&self, name: &Placed<String>) -> Result<StableId, Fault> {
        self.scene.names.body(name).map(|target| self.id(&target))
    }

    /// The same for a body, walker, character or joint.
    pub fn member(&self, name: &Placed<String>) -> Result<StableId, Fault> {
        self.scene.names.target(name).map(|target| self.id(&target))
    }

    /// What an earlier key says, if the scene has it.
    pub fn key<K: SceneKey>(&self) -> Option<&K> {
        self.scene.key()
    }

    /// The folder to which the scene's paths are relative.
    pub fn folder(&self) -> &Path {
        self.folder
    }

    pub(super) fn id(&self, target: &Target) -> StableId {
        self.scene.id(target.group, target.index)
    }

    pub(super) fn body_spec(&self, name: &Placed<String>) -> Result<&BodySpec, Fault> {
        Ok(&self.scene.bodies[self.scene.names.body(name)?.index])
    }
}

/// A [`SceneKey`] of any type.
pub(super) trait AnyKey: Any + Debug + Send + Sync {
    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault>;
    fn before_step(&self, step: u64, world: &mut World, sim: &mut Simulation) -> Result<(), Fault>;
}

impl<K: SceneKey> AnyKey for K {
    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        SceneKey::spawn(self, spawner)
    }

    fn before_step(&self, step: u64, world: &mut World, sim: &mut Simulation) -> Result<(), Fault> {
        SceneKey::before_step(self, step, world, sim)
    }
}

/// A registered key that a scene has.
#[derive(Debug)]
pub(super) struct GivenKey {
    pub name: &'static str,
    pub offset: usize,
    /// As it was written, for an expanded scene.
    pub source: Json,
    pub value: Box<dyn AnyKey>,
}

type ReadKey = fn(&Json, &Node, &KeyContext<'_>) -> Result<Box<dyn AnyKey>, Fault>;

#[derive(Debug, Clone, Copy)]
struct Registration {
    name: &'static str,
    schema: fn(&mut SchemaGenerator) -> Schema,
    read: ReadKey,
}

impl Registration {
    fn of<K: SceneKey>() -> Self {
        Self {
            name: K::NAME,
            schema: SchemaGenerator::subschema_for::<K::Value>,
            read: |checked, node, scene| Ok(Box::new(K::read(reader::deserialize(checked, node)?, scene)?)),
        }
    }
}

/// The keys that scenes may have: Sinew's own, and those that are added to them.
#[derive(Debug, Clone)]
pub struct SceneKeys {
    /// In the order in which they are read and spawned.
    registered: Vec<Registration>,
    rules: Arc<Rules>,
}

impl Default for SceneKeys {
    fn default() -> Self {
        Self::new()
    }
}

impl SceneKeys {
    /// Sinew's own keys.
    pub fn new() -> Self {
        static OWN: LazyLock<SceneKeys> = LazyLock::new(|| {
            let registered = vec![
                Registration::of::<keys::WaterKey>(),
                Registration::of::<keys::Paths>(),
                Registration::of::<keys::Vehicles>(),
                Registration::of::<keys::Followers>(),
                Registration::of::<keys::Formations>(),
                Registration::of::<keys::Shots>(),
                Registration::of::<keys::Trails>(),
                Registration::of::<keys::Attachments>(),
                Registration::of::<keys::Couplings>(),
            ];
            SceneKeys::of(registered).expect("Sinew's own keys differ, and their schemas are derived")
        });
        OWN.clone()
    }

    /// Adds a key, which is read and spawned after those that are there. A name that is taken is refused.
    pub fn with<K: SceneKey>(mut self) -> Result<Self, Error> {
        self.registered.push(Registration::of::<K>());
        Self::of(self.registered)
    }

    /// The JSON Schema of scenes with these keys.
    pub fn schema(&self) -> String {
        let schema = reader::published(derive(&self.registered).expect("it was derived when the keys were added"));
        format!("{schema:#}\n")
    }

    fn of(registered: Vec<Registration>) -> Result<Self, Error> {
        let rules = Rules::new(derive(&registered)?);
        let rules = rules.map_err(|error| Error::Usage(format!("a scene key has a bad schema: {error}")))?;
        Ok(Self { registered, rules: Arc::new(rules) })
    }

    pub(super) fn check(&self, root: &Node) -> Result<Json, Fault> {
        self.rules.check("scene", root)
    }

    /// Gives the scene the registered keys that its document has.
    pub(super) fn read(&self, checked: &Json, root: &Node, scene: &mut Scene, folder: &Path) -> Result<(), Fault> {
        for &Registration { name, read, .. } in &self.registered {
            let Some(node) = root.get(name) else { continue };
            let value =
                read(&checked[name], node, &KeyContext { scene, folder }).map_err(|it| it.or_at(node.offset))?;
            scene.keys.push(GivenKey { name, offset: node.offset, source: node.value.to_json(), value });
        }
        Ok(())
    }
}

fn derive(registered: &[Registration]) -> Result<Schema, Error> {
    let mut generator = SchemaGenerator::default();
    let added: Vec<Schema> = registered.iter().map(|key| (key.schema)(&mut generator)).collect();
    let mut schema = generator.into_root_schema_for::<SceneFile>();
    let properties = &mut schema.ensure_object()["properties"];
    for (&Registration { name, .. }, value) in registered.iter().zip(added) {
        if !std::mem::replace(&mut properties[name], value.into()).is_null() {
            return Err(Error::Usage(format!("scenes have a key `{name}` already")));
        }
    }
    Ok(schema)
}

impl Scene {
    /// What a registered key says, if the scene has it.
    pub fn key<K: SceneKey>(&self) -> Option<&K> {
        self.keys.iter().find_map(|key| (&*key.value as &dyn Any).downcast_ref())
    }
}
