//! Saving, restoring and hashing one type of kept component.

use hecs::{Component, Entity, Without, World};
use serde::{Deserialize, Serialize};
use sinew_core::StateHasher;
use sinew_core::glam::Vec3;

use crate::registry::Registry;
use crate::sync::Link;
use crate::{Refused, StableId};

/// A component that holds its own simulation state.
pub(super) trait Kept: Component + Clone {
    fn hash(&self, hasher: &mut StateHasher);
    /// `origin` is finite.
    fn shift(&mut self, origin: Vec3);
}

/// Every simulated entity's `T`, in order of id.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Column<T>(pub Vec<(StableId, T)>);

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Kept> Column<T> {
    pub fn get(&self, id: StableId) -> Option<&T> {
        self.0.binary_search_by_key(&id, |(id, _)| *id).ok().map(|index| &self.0[index].1)
    }

    pub fn save(&mut self, world: &mut World) {
        let mut count = 0;
        for (link, component) in world.query_mut::<(&Link, &T)>() {
            match self.0.get_mut(count) {
                Some((id, saved)) => {
                    *id = link.id;
                    saved.clone_from(component);
                }
                None => self.0.push((link.id, component.clone())),
            }
            count += 1;
        }
        self.0.truncate(count);
        self.0.sort_unstable_by_key(|(id, _)| *id);
    }

    pub fn restore(&self, world: &mut World, registry: &Registry) {
        let holders = world.query_mut::<(Entity, &Link)>().with::<&T>().into_iter();
        let late: Vec<_> = holders.filter(|(_, link)| self.get(link.id).is_none()).map(|(entity, _)| entity).collect();
        late.into_iter().for_each(|entity| put::<T>(world, entity, None));
        for (id, saved) in &self.0 {
            if let Some(slot) = registry.slot_of_id(*id) {
                put(world, registry.entity(slot), Some(saved));
            }
        }
    }
}

/// Sets or removes an entity's component, reusing its memory.
pub(crate) fn put<T: Component + Clone>(world: &mut World, entity: Entity, wanted: Option<&T>) {
    match (world.query_one_mut::<&mut T>(entity), wanted) {
        (Ok(component), Some(wanted)) => component.clone_from(wanted),
        (Err(_), Some(wanted)) => drop(world.insert_one(entity, wanted.clone())),
        (Ok(_), None) => drop(world.remove_one::<T>(entity)),
        (Err(_), None) => {}
    }
}

pub(super) fn find_new<T: Kept>(world: &mut World, found: &mut Vec<Entity>) {
    found.extend(world.query_mut::<Without<Without<Entity, &Link>, &Refused>>().with::<&T>());
}

pub(super) fn hash_all<T: Kept>(world: &World, hasher: &mut StateHasher) {
    let mut query = world.query::<(&Link, &T)>();
    let mut all: Vec<_> = query.iter().collect();
    all.sort_unstable_by_key(|(link, _)| link.id);
    all.into_iter().for_each(|(link, component)| component.hash(hasher.add(&link.id.0)));
}

pub(super) fn shift_all<T: Kept>(world: &mut World, origin: Vec3) {
    world.query_mut::<&mut T>().with::<&Link>().into_iter().for_each(|component| component.shift(origin));
}
