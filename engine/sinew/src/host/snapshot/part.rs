//! The named parts of a snapshot: a subsystem's state, or every component of one type.

use std::any::Any;
use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

use hecs::{Entity, World};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{StateHasher, codec};

use crate::host::{Identity, Simulation, Snapshot, Subsystem};
use crate::{Error, StableId};

/// Begins a component that a snapshot of version 1 held, in the postcard format. No value of ours begins with it.
pub(crate) const POSTCARD: u8 = 31;

/// Appends a value by the names of its fields.
pub(crate) fn encode(name: &str, value: &impl Serialize, bytes: &mut Vec<u8>) -> Result<(), Error> {
    codec::write(value, bytes).map_err(|error| unwritable(name, error))
}

pub(super) fn unwritable(name: &str, error: codec::Error) -> Error {
    Error::Snapshot(format!("`{name}` cannot be saved: {error}"))
}

pub(crate) fn decode<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, Error> {
    let decoded = match bytes {
        [POSTCARD, rest @ ..] => match postcard::take_from_bytes(rest) {
            Ok((value, [])) => Ok(value),
            Ok(_) => Err("more bytes follow the value".to_owned()),
            Err(error) => Err(error.to_string()),
        },
        _ => codec::read(bytes).map_err(|error| error.to_string()),
    };
    decoded.map_err(|cause| Error::Snapshot(format!("the saved `{name}` does not fit its registered type: {cause}")))
}

/// A part as bytes: one value, or one for each of some entities.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Encoded {
    /// In order of id.
    pub places: Vec<(StableId, Range<usize>)>,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Encoded {
    pub fn of_value(name: &str, value: &impl Serialize) -> Result<Self, Error> {
        let mut encoded = Self::default();
        encode(name, value, &mut encoded.bytes).map(|()| encoded)
    }

    pub fn of_items<T: Serialize>(name: &str, items: &[(StableId, T)]) -> Result<Self, Error> {
        let mut encoded = Self::default();
        for (id, item) in items {
            let start = encoded.bytes.len();
            encode(name, item, &mut encoded.bytes)?;
            encoded.places.push((*id, start..encoded.bytes.len()));
        }
        Ok(encoded)
    }

    pub fn items(&self) -> impl Iterator<Item = (StableId, &[u8])> {
        self.places.iter().map(|(id, place)| (*id, self.bytes.get(place.clone()).unwrap_or_default()))
    }
}

/// A part as a copy in memory.
pub(crate) trait Held: Any + Send + Sync {
    fn duplicate(&self) -> Box<dyn Held>;
    fn encoded(&self, name: &str) -> Result<Encoded, Error>;
}

pub(crate) enum Section {
    Held(Box<dyn Held>),
    Encoded(Encoded),
}

impl Default for Section {
    fn default() -> Self {
        Self::Encoded(Encoded::default())
    }
}

impl Clone for Section {
    fn clone(&self) -> Self {
        match self {
            Self::Held(held) => Self::Held(held.duplicate()),
            Self::Encoded(encoded) => Self::Encoded(encoded.clone()),
        }
    }
}

impl Section {
    pub fn held<T: Held>(&self) -> Option<&T> {
        let Self::Held(held) = self else { return None };
        (&**held as &dyn Any).downcast_ref()
    }

    /// The copy that was saved here before, so that its memory is reused, or else a new one.
    pub fn hold<T: Held + Default>(&mut self) -> &mut T {
        if self.held::<T>().is_none() {
            *self = Self::Held(Box::new(T::default()));
        }
        let Self::Held(held) = self else { unreachable!("it has just been made") };
        (&mut **held as &mut dyn Any).downcast_mut().expect("it has just been made")
    }

    /// A copy of another type, which another simulation saved under the same name, is read by way of its bytes.
    pub fn encoded(&self, name: &str) -> Result<Cow<'_, Encoded>, Error> {
        match self {
            Self::Held(held) => held.encoded(name).map(Cow::Owned),
            Self::Encoded(encoded) => Ok(Cow::Borrowed(encoded)),
        }
    }
}

/// What the half of a restore that can fail hands to the other.
pub(crate) type Prepared = Option<Box<dyn Any>>;

/// How one part is saved, restored, hashed and shifted. A snapshot from before it was registered has no section for
/// it, and leaves it alone.
pub(crate) trait Part: Send + Sync {
    fn save(&self, sim: &Simulation, world: &mut World, section: &mut Section) -> Result<(), Error>;
    fn prepare(&self, sim: &Simulation, snapshot: &Snapshot, section: Option<&Section>) -> Result<Prepared, Error>;
    fn restore(&self, sim: &mut Simulation, world: &mut World, section: Option<&Section>, prepared: Prepared);
    fn hash(&self, sim: &Simulation, world: &World, hasher: &mut StateHasher) -> Result<(), Error>;

    fn shift(&self, _sim: &mut Simulation, _world: &mut World, _origin: Vec3) {}

    /// Adds a new entity's component.
    fn identify(&self, _world: &World, _entity: Entity, _identity: &mut Identity) {}

    /// The bytes of one entity's component.
    fn read_entity(&self, _world: &World, _entity: Entity) -> Result<Option<Vec<u8>>, Error> {
        Ok(None)
    }

    /// Reads such bytes, and gives what sets an entity's component to them. `None` removes it.
    fn entity_writer(&self, bytes: Option<&[u8]>) -> Result<EntityWriter, Error> {
        match bytes {
            Some(_) => Err(Error::Snapshot("the name is that of a subsystem, not of a component".to_owned())),
            None => Ok(Box::new(|_, _| {})),
        }
    }
}

pub(crate) type EntityWriter = Box<dyn FnOnce(&mut World, Entity)>;

/// A subsystem's own state.
pub(in crate::host) struct State<S>(pub PhantomData<fn(S)>);

#[derive(Default)]
struct StateCopy<S>(S);

impl<S: Subsystem> Held for StateCopy<S> {
    fn duplicate(&self) -> Box<dyn Held> {
        Box::new(Self(self.0.clone()))
    }

    fn encoded(&self, name: &str) -> Result<Encoded, Error> {
        Encoded::of_value(name, &self.0)
    }
}

impl<S: Subsystem> Part for State<S> {
    fn save(&self, sim: &Simulation, _: &mut World, section: &mut Section) -> Result<(), Error> {
        section.hold::<StateCopy<S>>().0.clone_from(sim.subsystem()?);
        Ok(())
    }

    fn prepare(&self, _: &Simulation, _: &Snapshot, section: Option<&Section>) -> Result<Prepared, Error> {
        let Some(section) = section.filter(|section| section.held::<StateCopy<S>>().is_none()) else { return Ok(None) };
        Ok(Some(Box::new(decode::<S>(S::NAME, &section.encoded(S::NAME)?.bytes)?)))
    }

    fn restore(&self, sim: &mut Simulation, _: &mut World, section: Option<&Section>, prepared: Prepared) {
        let decoded = prepared.as_deref().and_then(|prepared| prepared.downcast_ref::<S>());
        if let Some(saved) = decoded.or_else(|| Some(&section?.held::<StateCopy<S>>()?.0)) {
            sim.subsystem_mut::<S>().clone_from(saved);
        }
    }

    fn hash(&self, sim: &Simulation, _: &World, hasher: &mut StateHasher) -> Result<(), Error> {
        let hasher = hasher.add_slice(S::NAME.as_bytes());
        hasher.try_add_state(sim.subsystem::<S>()?).map(drop).map_err(|error| unwritable(S::NAME, error))
    }

    fn shift(&self, sim: &mut Simulation, _: &mut World, origin: Vec3) {
        sim.subsystem_mut::<S>().shift_origin(origin);
    }
}

impl super::Snapshot {
    /// What `read` makes of a subsystem's saved state, if that is there and is sound.
    pub(crate) fn read_subsystem<S: Subsystem, T>(&self, read: impl FnOnce(&S) -> T) -> Option<T> {
        let section = self.section(S::NAME)?;
        match section.held::<StateCopy<S>>() {
            Some(StateCopy(held)) => Some(read(held)),
            None => decode(S::NAME, &section.encoded(S::NAME).ok()?.bytes).ok().map(|decoded| read(&decoded)),
        }
    }
}
