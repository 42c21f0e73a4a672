//! Private components through which a step learns what the game has changed, without visiting every entity.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use hecs::{Component, Entity, EntityRef, Or, With, Without, World};
use serde::{Deserialize, Serialize};
use sinew_physics::{Body, Collider, Walker};

use crate::registry::Slot;
use crate::{Character, Colliders, Connection, Refused, StableId};

/// Which of the components that describe something an entity has, one bit each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Parts(u8);

/// The entity's `T` has been read.
struct Known<T>(PhantomData<fn(T)>);

/// The entities that have joined, or have not been refused.
type Heeded<'a> = Or<&'a Link, Without<(), &'a Refused>>;

/// Any of the components by which the simulation owns an entity's pose.
pub(crate) type Posed<'a> = Or<Or<Or<&'a Body, &'a Walker>, Or<&'a Collider, &'a Colliders>>, &'a Character>;

/// What can be done for one kind of describing component.
struct Kind {
    part: Parts,
    is_on: fn(&EntityRef<'_>) -> bool,
    find_changed: fn(&mut World, &mut Vec<Entity>),
    mark: fn(&mut World, Entity, bool),
    remove: fn(&mut World, Entity),
}

const fn kind<T: Component>(part: Parts) -> Kind {
    Kind {
        part,
        is_on: |entity| entity.has::<T>(),
        find_changed: |world, changed| {
            changed.extend(world.query_mut::<With<Without<With<Entity, &T>, &Known<T>>, Heeded<'_>>>());
            changed.extend(world.query_mut::<Without<With<Entity, &Known<T>>, &T>>());
        },
        mark: |world, entity, known| match known {
            true => drop(world.insert_one(entity, Known::<T>(PhantomData))),
            false => drop(world.remove_one::<Known<T>>(entity)),
        },
        remove: |world, entity| drop(world.remove_one::<T>(entity)),
    }
}

const KINDS: &[Kind] = &[
    kind::<Body>(Parts::BODY),
    kind::<Collider>(Parts::COLLIDER),
    kind::<Colliders>(Parts::COLLIDERS),
    kind::<Walker>(Parts::WALKER),
    kind::<Character>(Parts::CHARACTER),
    kind::<Connection>(Parts::JOINT),
];

impl Parts {
    pub const NONE: Self = Self(0);
    pub const BODY: Self = Self(1);
    pub const COLLIDER: Self = Self(1 << 1);
    pub const COLLIDERS: Self = Self(1 << 2);
    pub const WALKER: Self = Self(1 << 3);
    pub const CHARACTER: Self = Self(1 << 4);
    pub const JOINT: Self = Self(1 << 5);
    pub const SHAPES: Self = Self(Self::COLLIDER.0 | Self::COLLIDERS.0);
    /// Any of these gives an entity a body that is no walker.
    pub const RIGID: Self = Self(Self::BODY.0 | Self::SHAPES.0);
    pub const PHYSICAL: Self = Self(Self::RIGID.0 | Self::WALKER.0);
    pub const ALL: Self = Self(u8::MAX);

    pub fn of(entity: &EntityRef<'_>) -> Self {
        Self(KINDS.iter().filter(|kind| (kind.is_on)(entity)).map(|kind| kind.part.0).sum())
    }

    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }

    /// Those that only one of the two has.
    pub fn differences(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }

    /// Takes `group` from `other`.
    pub fn adopt(&mut self, group: Self, other: Self) {
        self.0 = (self.0 & !group.0) | (other.0 & group.0);
    }

    /// Notes on the entity that these have been read, where `before` had been.
    pub fn mark(self, before: Self, world: &mut World, entity: Entity) {
        for kind in KINDS.iter().filter(|kind| self.differences(before).any(kind.part)) {
            (kind.mark)(world, entity, self.any(kind.part));
        }
    }

    /// Removes the describing components that are not among these.
    pub fn remove_others(self, world: &mut World, entity: Entity) {
        KINDS.iter().filter(|kind| !self.any(kind.part)).for_each(|kind| (kind.remove)(world, entity));
    }
}

/// Adds the entities that have gained or lost a describing component, in no useful order and perhaps repeated.
pub(crate) fn find_changed(world: &mut World, changed: &mut Vec<Entity>) {
    KINDS.iter().for_each(|kind| (kind.find_changed)(world, changed));
    changed.extend(world.query_mut::<Without<Without<With<Entity, &StableId>, &Link>, &Refused>>());
}

/// The ids of the entities whose [`Link`] has been dropped.
#[derive(Default)]
pub(crate) struct Departures(Arc<Mutex<Vec<StableId>>>);

impl Departures {
    pub fn link(&self, id: StableId, slot: Slot) -> Link {
        Link { id, slot, departures: Arc::downgrade(&self.0) }
    }

    pub fn drain_into(&self, ids: &mut Vec<StableId>) {
        ids.append(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

/// Ties an entity to a simulation, and reports its own drop.
pub(crate) struct Link {
    pub id: StableId,
    pub slot: Slot,
    departures: Weak<Mutex<Vec<StableId>>>,
}

impl Link {
    pub fn simulation_exists(&self) -> bool {
        self.departures.strong_count() > 0
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(departures) = self.departures.upgrade() {
            departures.lock().unwrap_or_else(PoisonError::into_inner).push(self.id);
        }
    }
}
