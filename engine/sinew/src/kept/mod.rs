//! Components that hold their own simulation state, which the game reads and edits in place.

mod column;

use std::collections::HashMap;

pub(crate) use column::put;
use column::{Column, Kept};
use hecs::{Entity, EntityRef, World};
use serde::{Deserialize, Serialize};
use sinew_core::StateHasher;
use sinew_core::glam::Vec3;
use sinew_paths::{Camera, Follower, Trail};
use sinew_water::Water;

use crate::floating::Wetness;
use crate::{Simulation, StableId, following};

/// Defines all that is done alike to each type of kept component.
macro_rules! kept {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        $(impl Kept for $type {
            fn hash(&self, hasher: &mut StateHasher) {
                hasher.add_state(self);
            }

            fn shift(&mut self, origin: Vec3) {
                self.shift_origin(origin).expect("the physics world has accepted the origin");
            }
        })*

        /// The components of one entity that hold their own state.
        #[derive(Debug, Clone, Default, Serialize, Deserialize)]
        #[non_exhaustive]
        pub struct KeptState {
            $($(#[$doc])* pub $name: Option<$type>,)*
        }

        impl KeptState {
            pub(crate) fn read(world: &World, entity: Entity) -> Self {
                Self { $($name: world.get::<&$type>(entity).ok().as_deref().cloned(),)* }
            }

            pub(crate) fn write(&self, world: &mut World, entity: Entity) {
                $(column::put(world, entity, self.$name.as_ref());)*
                following::write_transform(world, entity);
            }
        }

        /// What a snapshot holds of them.
        #[derive(Clone, Default, Serialize, Deserialize)]
        #[serde(default)]
        pub(crate) struct SavedKept {
            wetness: Wetness,
            $($name: Column<$type>,)*
        }

        impl SavedKept {
            pub fn of(&self, id: StableId) -> KeptState {
                KeptState { $($name: self.$name.get(id).cloned(),)* }
            }
        }

        /// Adds the entities that have such a component and have yet to join.
        pub(crate) fn find_new(world: &mut World, found: &mut Vec<Entity>) {
            $(column::find_new::<$type>(world, found);)*
        }

        /// Adds what tells one new entity from another.
        pub(crate) fn hash_entity(entity: &EntityRef<'_>, hasher: &mut StateHasher) {
            $(entity.get::<&$type>().into_iter().for_each(|component| _ = hasher.add_state(&*component));)*
        }

        impl Simulation {
            pub(crate) fn save_kept(&self, world: &mut World, saved: &mut SavedKept) {
                saved.wetness.copy_from(&self.floating.wetness);
                $(saved.$name.save(world);)*
            }

            pub(crate) fn restore_kept(&mut self, world: &mut World, saved: &SavedKept) {
                self.floating.wetness.copy_from(&saved.wetness);
                $(saved.$name.restore(world, &self.registry);)*
                following::write_transforms(world);
            }

            pub(crate) fn hash_kept(&self, world: &World, hasher: &mut StateHasher) {
                self.floating.wetness.hash(hasher);
                $(column::hash_all::<$type>(world, hasher);)*
            }

            pub(crate) fn shift_kept(world: &mut World, origin: Vec3) {
                $(column::shift_all::<$type>(world, origin);)*
                following::write_transforms(world);
            }
        }
    };
}

kept! {
    /// Its water.
    water: Water,
    /// Its follower.
    follower: Follower,
    /// Its camera.
    camera: Camera,
    /// Its trail.
    trail: Trail,
}

impl SavedKept {
    /// A file gives each follower a path of its own. This has equal ones share their tables again.
    pub fn with_shared_paths(mut self) -> Self {
        let mut paths = HashMap::new();
        for (_, follower) in &mut self.follower.0 {
            let first = paths.entry(follower.path().content_hash()).or_insert_with(|| follower.path().clone());
            follower.set_path(first);
        }
        self
    }
}
