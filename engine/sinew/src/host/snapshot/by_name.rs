//! One entity's saved components by their registered names, for callers that do not know their types.

use std::collections::BTreeMap;
use std::sync::Arc;

use hecs::{Entity, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Part, decode, encode, unregistered};
use crate::{Error, Simulation};

impl Simulation {
    /// An entity's components that hold their own state, the game's and subsystems', each read as `T`. With a type such
    /// as `serde_json::Value`, a script or an inspector sees any subsystem's.
    pub fn named_components<T: DeserializeOwned>(
        &self,
        world: &World,
        entity: Entity,
    ) -> Result<BTreeMap<String, T>, Error> {
        self.id(entity)?;
        let decoded = |(name, bytes): (String, Vec<u8>)| decode(&name, &bytes).map(|value| (name, value));
        self.components(world, entity)?.into_iter().map(decoded).collect()
    }

    /// Writes one of those from any value that has its fields, or removes it. It counts as a write by the game.
    pub fn set_named_component(
        &self,
        world: &mut World,
        entity: Entity,
        name: &str,
        value: Option<&impl Serialize>,
    ) -> Result<(), Error> {
        self.id(entity)?;
        let (part, mut bytes) = (self.tables.part(name).ok_or_else(|| unregistered(name))?, Vec::new());
        value.map(|value| encode(name, value, &mut bytes)).transpose()?;
        part.entity_writer(value.map(|_| &bytes[..]))?(world, entity);
        Ok(())
    }

    pub(crate) fn components(&self, world: &World, entity: Entity) -> Result<BTreeMap<String, Vec<u8>>, Error> {
        let all = self.tables.parts.iter().map(|(name, part)| (name, part.read_entity(world, entity)));
        all.filter_map(|(name, bytes)| Some(bytes.transpose()?.map(|bytes| (name.to_string(), bytes)))).collect()
    }

    /// Reads such bytes, and gives what makes an entity's components those and no others.
    pub(crate) fn components_writer(
        &self,
        components: &BTreeMap<String, Vec<u8>>,
    ) -> Result<impl FnOnce(&mut World, Entity) + use<>, Error> {
        if let Some(name) = components.keys().find(|name| self.tables.part(name).is_none()) {
            return Err(unregistered(name));
        }
        let writer =
            |(name, part): &(Arc<str>, Arc<dyn Part>)| part.entity_writer(components.get(&**name).map(Vec::as_slice));
        let writers: Vec<_> = self.tables.parts.iter().map(writer).collect::<Result<_, _>>()?;
        Ok(move |world: &mut World, entity| writers.into_iter().for_each(|write| write(world, entity)))
    }
}
