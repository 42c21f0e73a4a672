//! Components that hold their own state, in snapshots.

use std::marker::PhantomData;

use hecs::{Component, Entity, World};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sinew_core::glam::Vec3;
use sinew_core::{SimState, StateHasher};

use super::part::{Encoded, EntityWriter, Held, Part, Prepared, Section, decode, encode, unwritable};
use crate::host::{Identity, Link, Simulation, Snapshot, put};
use crate::{Error, StableId};

/// Every simulated entity's `T`, in order of id.
pub(super) struct Items<T>(pub Vec<(StableId, T)>);

impl<T> Default for Items<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Component + Clone + Serialize> Held for Items<T> {
    fn duplicate(&self) -> Box<dyn Held> {
        Box::new(Self(self.0.clone()))
    }

    fn encoded(&self, name: &str) -> Result<Encoded, Error> {
        Encoded::of_items(name, &self.0)
    }
}

fn decode_items<T: DeserializeOwned>(name: &str, section: &Section) -> Result<Vec<(StableId, T)>, Error> {
    section.encoded(name)?.items().map(|(id, bytes)| Ok((id, decode(name, bytes)?))).collect()
}

/// Removes `T` from the simulated entities that are not among `items`.
fn remove_others<T: Component>(world: &mut World, items: &[(StableId, T)]) {
    let holders = world.query_mut::<(Entity, &Link)>().with::<&T>().into_iter();
    let late = holders.filter(|(_, link)| items.binary_search_by_key(&link.id, |&(id, _)| id).is_err());
    Vec::from_iter(late.map(|(entity, _)| entity)).into_iter().for_each(|entity| drop(world.remove_one::<T>(entity)));
}

fn set<T: Component>(world: &mut World, entity: Entity, value: Option<T>) {
    match (world.query_one_mut::<&mut T>(entity), value) {
        (Ok(component), Some(value)) => *component = value,
        (Err(_), Some(value)) => _ = world.insert_one(entity, value),
        (Ok(_), None) => drop(world.remove_one::<T>(entity)),
        (Err(_), None) => {}
    }
}

/// A component of the game's, which can only be written and read.
pub(in crate::host) struct Serialised<T> {
    name: String,
    component: PhantomData<fn(T)>,
}

impl<T> Serialised<T> {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), component: PhantomData }
    }
}

impl<T: Component + Serialize + DeserializeOwned> Part for Serialised<T> {
    fn save(&self, sim: &Simulation, world: &mut World, section: &mut Section) -> Result<(), Error> {
        let mut encoded = if let Section::Encoded(old) = std::mem::take(section) { old } else { Encoded::default() };
        let Encoded { places, bytes } = &mut encoded;
        places.clear();
        bytes.clear();
        places.extend(world.query_mut::<&Link>().with::<&T>().into_iter().map(|link| (link.id, link.slot..0)));
        places.sort_unstable_by_key(|&(id, _)| id);
        for (_, place) in places {
            let (entity, start) = (sim.registry.entity(place.start), bytes.len());
            encode(&self.name, world.query_one_mut::<&T>(entity).expect("a query found it"), bytes)?;
            *place = start..bytes.len();
        }
        *section = Section::Encoded(encoded);
        Ok(())
    }

    fn prepare(&self, _: &Simulation, _: &Snapshot, section: Option<&Section>) -> Result<Prepared, Error> {
        section.map(|section| Ok(Box::new(decode_items::<T>(&self.name, section)?) as _)).transpose()
    }

    fn restore(&self, sim: &mut Simulation, world: &mut World, _: Option<&Section>, prepared: Prepared) {
        let Some(Ok(items)) = prepared.map(|items| items.downcast::<Vec<(StableId, T)>>()) else { return };
        remove_others(world, &items);
        for (id, value) in *items {
            if let Some(entity) = sim.entity(id) {
                set(world, entity, Some(value));
            }
        }
    }

    fn hash(&self, _: &Simulation, world: &World, hasher: &mut StateHasher) -> Result<(), Error> {
        let mut query = world.query::<(&Link, &T)>();
        let mut all = Vec::from_iter(query.iter().map(|(link, component)| (link.id, component)));
        all.sort_unstable_by_key(|&(id, _)| id);
        if !all.is_empty() {
            hasher.try_add_state(&(&self.name, all)).map_err(|error| unwritable(&self.name, error))?;
        }
        Ok(())
    }

    fn identify(&self, world: &World, entity: Entity, identity: &mut Identity) {
        if let Ok(component) = world.get::<&T>(entity) {
            identity.detail(&(&self.name, &*component));
        }
    }

    fn read_entity(&self, world: &World, entity: Entity) -> Result<Option<Vec<u8>>, Error> {
        let (component, mut bytes) = (world.get::<&T>(entity).ok(), Vec::new());
        component.map(|component| encode(&self.name, &*component, &mut bytes).map(|()| bytes)).transpose()
    }

    fn entity_writer(&self, bytes: Option<&[u8]>) -> Result<EntityWriter, Error> {
        let value = bytes.map(|bytes| decode::<T>(&self.name, bytes)).transpose()?;
        Ok(Box::new(|world, entity| set(world, entity, value)))
    }
}

/// A subsystem's component, which is copied as it is and shifted with the origin.
pub(in crate::host) struct Copied<T> {
    pub bytes: Serialised<T>,
    /// Has a say in the values that come from a file.
    pub loaded: fn(&mut [(StableId, T)]),
}

impl<T: Component + SimState + Serialize + DeserializeOwned> Part for Copied<T> {
    fn save(&self, _: &Simulation, world: &mut World, section: &mut Section) -> Result<(), Error> {
        let (Items(items), mut count) = (section.hold::<Items<T>>(), 0);
        for (link, component) in world.query_mut::<(&Link, &T)>() {
            match items.get_mut(count) {
                Some((id, saved)) => {
                    *id = link.id;
                    saved.clone_from(component);
                }
                None => items.push((link.id, component.clone())),
            }
            count += 1;
        }
        items.truncate(count);
        items.sort_unstable_by_key(|&(id, _)| id);
        Ok(())
    }

    fn prepare(&self, _: &Simulation, _: &Snapshot, section: Option<&Section>) -> Result<Prepared, Error> {
        let Some(section) = section.filter(|section| section.held::<Items<T>>().is_none()) else { return Ok(None) };
        let mut items = decode_items(&self.bytes.name, section)?;
        (self.loaded)(&mut items);
        Ok(Some(Box::new(items)))
    }

    fn restore(&self, sim: &mut Simulation, world: &mut World, section: Option<&Section>, prepared: Prepared) {
        let Some(Items(items)) = section.and_then(Section::held::<Items<T>>) else {
            return self.bytes.restore(sim, world, section, prepared);
        };
        remove_others(world, items);
        for (id, saved) in items {
            sim.entity(*id).into_iter().for_each(|entity| put(world, entity, Some(saved)));
        }
    }

    fn hash(&self, sim: &Simulation, world: &World, hasher: &mut StateHasher) -> Result<(), Error> {
        self.bytes.hash(sim, world, hasher)
    }

    fn shift(&self, _: &mut Simulation, world: &mut World, origin: Vec3) {
        world.query_mut::<&mut T>().with::<&Link>().into_iter().for_each(|component| component.shift_origin(origin));
    }

    fn identify(&self, world: &World, entity: Entity, identity: &mut Identity) {
        self.bytes.identify(world, entity, identity);
    }

    fn read_entity(&self, world: &World, entity: Entity) -> Result<Option<Vec<u8>>, Error> {
        self.bytes.read_entity(world, entity)
    }

    fn entity_writer(&self, bytes: Option<&[u8]>) -> Result<EntityWriter, Error> {
        self.bytes.entity_writer(bytes)
    }
}
