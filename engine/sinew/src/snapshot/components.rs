//! The game's own components in snapshots.

use std::ops::Range;

use hecs::{Component, Entity, World};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sinew_core::StateHasher;

use crate::sync::Link;
use crate::{Error, Simulation, StableId};

/// What can be done with one registered type of component.
pub(crate) struct Registered {
    pub name: String,
    /// Appends the entity's component, and says whether it has one.
    write: fn(&World, Entity, &mut Vec<u8>) -> postcard::Result<bool>,
    /// Visits the simulated entities that have one, in no useful order.
    holders: fn(&World, &mut dyn FnMut(StableId, Entity)),
    check: fn(&[u8]) -> postcard::Result<()>,
    /// Sets the entity's component from checked bytes, or removes it.
    pub read: fn(&mut World, Entity, Option<&[u8]>),
}

impl Registered {
    fn of<T: Component + Serialize + DeserializeOwned>(name: String) -> Self {
        Self {
            name,
            write: |world, entity, bytes| {
                let Ok(component) = world.get::<&T>(entity) else { return Ok(false) };
                *bytes = postcard::to_extend(&*component, std::mem::take(bytes))?;
                Ok(true)
            },
            holders: |world, visit| {
                world.query::<(&Link, Entity)>().with::<&T>().iter().for_each(|(link, entity)| visit(link.id, entity));
            },
            check: |bytes| match postcard::take_from_bytes::<T>(bytes)? {
                (_, []) => Ok(()),
                _ => Err(postcard::Error::DeserializeBadEncoding),
            },
            read: |world, entity, bytes| match bytes.and_then(|bytes| postcard::from_bytes::<T>(bytes).ok()) {
                Some(component) => drop(world.insert_one(entity, component)),
                None => drop(world.remove_one::<T>(entity)),
            },
        }
    }

    pub fn write(&self, world: &World, entity: Entity, bytes: &mut Vec<u8>) -> Result<bool, Error> {
        (self.write)(world, entity, bytes)
            .map_err(|error| Error::Snapshot(format!("the component `{}` cannot be saved: {error}", self.name)))
    }

    pub fn check(&self, bytes: &[u8]) -> Result<(), Error> {
        (self.check)(bytes).map_err(|error| {
            Error::Snapshot(format!("the saved component `{}` does not fit its registered type: {error}", self.name))
        })
    }
}

/// Every saved component of one type.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    /// In order of id.
    places: Vec<(StableId, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Column {
    pub fn get(&self, id: StableId) -> Option<&[u8]> {
        let index = self.places.binary_search_by_key(&id, |(id, _)| *id).ok()?;
        self.bytes.get(self.places[index].1.clone())
    }
}

impl Simulation {
    /// Has snapshots, entity states and the hash include the component `T` of each simulated entity.
    ///
    /// `name` identifies it in bytes, so every process must use the same one. A component should refer to other
    /// entities by [`StableId`], since an entity that a restore brings back has a new [`Entity`].
    pub fn register<T: Component + Serialize + DeserializeOwned>(&mut self, name: &str) -> Result<(), Error> {
        // In order of name, so that the order of these calls changes no hash.
        match self.registered.binary_search_by(|registered| registered.name.as_str().cmp(name)) {
            Ok(_) => return Err(Error::Snapshot(format!("a component is registered as `{name}` already"))),
            Err(index) => self.registered.insert(index, Registered::of::<T>(name.to_owned())),
        }
        Ok(())
    }

    pub(super) fn registered_as(&self, name: &str) -> Result<&Registered, Error> {
        let found = self.registered.iter().find(|registered| registered.name == name);
        found.ok_or_else(|| Error::Snapshot(format!("the saved component `{name}` is not registered here")))
    }

    pub(super) fn save_components(&self, world: &World, columns: &mut Vec<Column>) -> Result<(), Error> {
        columns.resize_with(self.registered.len(), Column::default);
        for (registered, column) in self.registered.iter().zip(columns) {
            column.name.clone_from(&registered.name);
            column.places.clear();
            column.bytes.clear();
            (registered.holders)(world, &mut |id, entity| {
                column.places.extend((self.entity(id) == Some(entity)).then_some((id, 0..0)));
            });
            column.places.sort_unstable_by_key(|&(id, _)| id);
            for (id, place) in &mut column.places {
                place.start = column.bytes.len();
                registered.write(world, self.entity(*id).expect("it has just been found"), &mut column.bytes)?;
                place.end = column.bytes.len();
            }
        }
        Ok(())
    }

    pub(super) fn check_components(&self, columns: &[Column]) -> Result<(), Error> {
        for column in columns {
            let registered = self.registered_as(&column.name)?;
            for (_, place) in &column.places {
                registered.check(column.bytes.get(place.clone()).unwrap_or_default())?;
            }
        }
        Ok(())
    }

    /// A type that the snapshot knows nothing of is left alone.
    pub(super) fn restore_components(&self, world: &mut World, columns: &[Column]) {
        for column in columns {
            let Ok(registered) = self.registered_as(&column.name) else { continue };
            let mut late = Vec::new();
            (registered.holders)(world, &mut |id, entity| late.extend(column.get(id).is_none().then_some(entity)));
            late.into_iter().for_each(|entity| (registered.read)(world, entity, None));
            for (id, place) in &column.places {
                if let Some(entity) = self.entity(*id) {
                    (registered.read)(world, entity, column.bytes.get(place.clone()));
                }
            }
        }
    }

    pub(crate) fn hash_components(&self, world: &World, hasher: &mut StateHasher) -> Result<(), Error> {
        let mut columns = Vec::new();
        self.save_components(world, &mut columns)?;
        for column in &columns {
            for (id, place) in &column.places {
                hasher.add_slice(column.name.as_bytes()).add(&id.0).add_slice(&column.bytes[place.clone()]);
            }
        }
        Ok(())
    }
}
