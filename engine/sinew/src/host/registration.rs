//! What a subsystem says of itself, once.

use std::marker::PhantomData;
use std::sync::Arc;

use hecs::{Component, World};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sinew_core::SimState;

use super::debug::Layer;
use super::snapshot::{Copied, Part, Serialised, State};
use super::subsystem::{AnySubsystem, downcast};
use super::sync::{Kind, Kinds};
use super::{Context, Mirror, Simulation, Subsystem, When};
use crate::{Error, StableId};

type Run = dyn Fn(&mut dyn AnySubsystem, &mut Context<'_>, &mut World) -> Result<(), Error> + Send + Sync;

#[derive(Clone)]
pub(super) struct Pass {
    pub when: When,
    pub subsystem: usize,
    pub run: Arc<Run>,
}

/// All that has been registered.
#[derive(Clone)]
pub(super) struct Tables {
    pub kinds: Kinds,
    pub passes: Vec<Pass>,
    /// In order of name, so that the order of registration changes no hash.
    pub parts: Vec<(Arc<str>, Arc<dyn Part>)>,
    pub layers: Vec<Layer>,
}

impl Tables {
    pub fn of_host() -> Self {
        Self { kinds: Kinds::of_host(), passes: Vec::new(), parts: Vec::new(), layers: Vec::new() }
    }

    fn search(&self, name: &str) -> Result<usize, usize> {
        self.parts.binary_search_by(|(known, _)| (**known).cmp(name))
    }

    pub fn part(&self, name: &str) -> Option<&dyn Part> {
        self.search(name).ok().map(|index| &*self.parts[index].1)
    }

    pub fn add_part(&mut self, name: &str, part: impl Part + 'static) -> Result<(), Error> {
        let index = self.search(name).err().ok_or_else(|| Error::NameTaken(name.to_owned()))?;
        self.parts.insert(index, (name.into(), Arc::new(part)));
        Ok(())
    }
}

/// Takes a [`Subsystem`]'s components, passes and debug layers.
pub struct Registration<S> {
    tables: Tables,
    index: usize,
    outcome: Result<(), Error>,
    subsystem: PhantomData<fn(S)>,
}

impl<S: Subsystem> Registration<S> {
    fn add(&mut self, add: impl FnOnce(&mut Tables, usize) -> Result<(), Error>) -> &mut Self {
        if self.outcome.is_ok() {
            self.outcome = add(&mut self.tables, self.index);
        }
        self
    }

    /// A component that holds its own state. An entity that has one joins, and each change to it comes as an
    /// [`Edit`](super::Edit). It is saved, hashed and shifted, under a name that must never change.
    pub fn component<T>(&mut self, name: &'static str) -> &mut Self
    where
        T: Component + SimState + PartialEq + Serialize + DeserializeOwned,
    {
        let part = Copied::<T> { bytes: Serialised::new(name), loaded: |_| {} };
        self.add(|tables, index| tables.kinds.add(Kind::watched::<T>(name, index))).part(name, part)
    }

    /// The same for a component that is never wrong or that passes change, so that its values are not watched.
    pub fn unwatched_component<T>(&mut self, name: &'static str) -> &mut Self
    where
        T: Component + SimState + Serialize + DeserializeOwned,
    {
        self.loaded_component::<T>(name, |_| {})
    }

    /// The same, with a say in the values that are read from a file.
    pub(crate) fn loaded_component<T>(&mut self, name: &'static str, loaded: fn(&mut [(StableId, T)])) -> &mut Self
    where
        T: Component + SimState + Serialize + DeserializeOwned,
    {
        self.add(|tables, index| tables.kinds.add(Kind::unwatched::<T>(name, index)))
            .part(name, Copied { bytes: Serialised::new(name), loaded })
    }

    /// A component that shows state which is kept elsewhere, in the subsystem or in the physics world.
    pub fn mirror<T: Mirror>(&mut self) -> &mut Self {
        self.add(|tables, index| tables.kinds.add(Kind::mirror::<T>(Some(index))))
    }

    /// Has `pass` run in every step, on one side of a stage's physics and inside the game's systems. Those of one
    /// moment run in the order in which they were registered. An error does not stop the step.
    pub fn pass(
        &mut self,
        when: When,
        pass: fn(&mut S, &mut Context<'_>, &mut World) -> Result<(), Error>,
    ) -> &mut Self {
        let run: Arc<Run> = Arc::new(move |subsystem, cx, world| pass(downcast(subsystem), cx, world));
        self.tables.passes.push(Pass { when, subsystem: self.index, run });
        self
    }

    /// Debug geometry, which [`Simulation::layers`] lists and the viewer records.
    pub fn layer(&mut self, layer: Layer) -> &mut Self {
        self.tables.layers.push(layer);
        self
    }

    /// State that takes more than a copy to save or restore.
    pub(crate) fn part(&mut self, name: &str, part: impl Part + 'static) -> &mut Self {
        self.add(|tables, _| tables.add_part(name, part))
    }

    /// A component that is saved as the game's are.
    #[cfg(feature = "live")]
    pub(crate) fn serialised<T: Component + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        self.part(name, Serialised::<T>::new(name))
    }
}

impl Simulation {
    /// Adds a subsystem, which runs after those that are there. Its components that are in the world already are taken
    /// in at the next [`sync`](Self::sync). Every peer must add the same ones, in the same order.
    pub fn add_subsystem<S: Subsystem>(&mut self, subsystem: S) -> Result<(), Error> {
        self.exclusively(|sim| {
            if sim.subsystems.index_of::<S>().is_some() {
                return Err(Error::NameTaken(S::NAME.to_owned()));
            }
            let (tables, index) = (Tables::clone(&sim.tables), sim.subsystems.len());
            let mut registration = Registration { tables, index, outcome: Ok(()), subsystem: PhantomData };
            if size_of::<S>() > 0 {
                registration.part(S::NAME, State::<S>(PhantomData));
            }
            S::register(&mut registration);
            registration.outcome?;
            sim.tables = Arc::new(registration.tables);
            sim.subsystems.push(subsystem);
            Ok(())
        })
    }

    /// Has snapshots, entity states and the hash include the game's component `T` of each simulated entity.
    ///
    /// `name` identifies it in bytes, so every process must use the same one. Its fields and variants go by name too.
    /// A component should refer to other entities by [`StableId`], since an entity that a restore
    /// brings back has a new [`Entity`](hecs::Entity).
    pub fn register<T: Component + Serialize + DeserializeOwned>(&mut self, name: &str) -> Result<(), Error> {
        Arc::make_mut(&mut self.tables).add_part(name, Serialised::<T>::new(name))
    }

    /// The debug layers of all its subsystems.
    pub fn layers(&self) -> &[Layer] {
        &self.tables.layers
    }
}
