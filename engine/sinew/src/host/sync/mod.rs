//! Keeps the simulation in step with what the game spawns, despawns, inserts, removes and writes.

mod admit;
mod edit;
mod kind;
mod link;
mod order;
mod publish;
mod scan;

use std::sync::atomic::{AtomicU32, Ordering};

pub use edit::{Change, Edit};
use hecs::{Entity, EntityBuilder, World};
pub use kind::Mirror;
pub(crate) use kind::put;
pub(super) use kind::{Kind, Kinds};
use link::Departures;
pub(crate) use link::{Link, Posed};
pub use order::Identity;
pub(super) use scan::Found;
use sinew_core::zone;

use super::subsystem::Call;
use super::{Member, Record, Refused, Simulation, Slot, Velocity};
use crate::{Error, StableId};

pub(super) struct Watcher {
    departures: Departures,
    has_claimed_world: bool,
    /// Which simulation of this process it is, from 1, and how many entities have joined it.
    serial: [u32; 2],
    /// The entities whose components are to be read anew.
    stale: Vec<Slot>,
    /// By slot: zero unless it is stale, and then the mirrors that it may have against its record.
    suspects: Vec<u64>,
    /// By slot: a body's velocity that has yet to be written with its pose.
    velocities: Vec<Option<Velocity>>,
    /// Whether the volatile mirrors are behind.
    pub has_stepped: bool,
    // Buffers.
    departed: Vec<StableId>,
    pub found: Found,
    tasks: Vec<(scan::Work, usize)>,
    edits: Vec<Edit>,
    builder: EntityBuilder,
}

impl Default for Watcher {
    fn default() -> Self {
        static SIMULATIONS: AtomicU32 = AtomicU32::new(1);
        let (departures, has_claimed_world, stale, suspects, velocities, has_stepped) = Default::default();
        let (departed, found, tasks, edits, builder) = Default::default();
        Self {
            departures,
            has_claimed_world,
            serial: [SIMULATIONS.fetch_add(1, Ordering::Relaxed), 0],
            stale,
            suspects,
            velocities,
            has_stepped,
            departed,
            found,
            tasks,
            edits,
            builder,
        }
    }
}

impl Watcher {
    #[inline]
    pub fn note_stale(&mut self, slot: Slot, suspects: u64) {
        if self.suspects[slot] == 0 {
            self.stale.push(slot);
        }
        self.suspects[slot] |= suspects | Kinds::ID;
    }
}

impl Simulation {
    /// Takes in all that the game has done to the world since the last call: the entities that were spawned and
    /// despawned, and the components that were added, removed, written or replaced. Then it brings the components up to
    /// date with what methods have changed. Each step does this first; call it to query or edit a new entity before then.
    ///
    /// An entity with a bad value gets a [`Refused`]. A new one stays out, and one that has joined gets back the
    /// value that it had. All else takes effect, and the first refusal is returned.
    pub fn sync(&mut self, world: &mut World) -> Result<(), Error> {
        zone!("sync");
        if self.subsystems.is_running() {
            return Err(Error::Reentrant);
        }
        self.claim(world)?;
        self.for_each_departed(world, Self::evict);
        let mut found = std::mem::take(&mut self.watcher.found);
        self.scan(world, &mut found);
        let outcome = if found.is_empty() { Ok(()) } else { self.admit(world, &mut found) };
        self.watcher.found = found;
        self.publish(world);
        outcome
    }

    /// Gives an id to an entity that has no body or character, so that snapshots hold its registered components.
    pub fn enrol(&mut self, world: &mut World, entity: Entity) -> Result<StableId, Error> {
        // A subsystem may enrol an entity in the middle of a sync.
        let is_games_call = !self.subsystems.is_running();
        if is_games_call {
            self.sync(world)?;
        }
        if self.registry.slot_of_entity(entity).is_none() && world.contains(entity) {
            if let Ok(refused) = world.get::<&Refused>(entity) {
                return Err(Error::Refused { entity, cause: Box::new(refused.0.clone()) });
            }
            let origin = self.rank(world, [entity].into_iter())[0].origin();
            let id = self.registry.fresh_id(&[]);
            self.join(entity, id, Some(origin));
            if is_games_call {
                self.publish(world);
            }
        }
        self.id(entity)
    }

    /// At the first call, takes over the entities of a simulation that has been dropped.
    pub(super) fn claim(&mut self, world: &mut World) -> Result<(), Error> {
        if self.watcher.has_claimed_world {
            return Ok(());
        }
        if world.query_mut::<&Link>().into_iter().any(Link::simulation_exists) {
            return Err(Error::WorldTaken);
        }
        let orphans = Vec::from_iter(world.query_mut::<Entity>().with::<&Link>());
        orphans.into_iter().for_each(|entity| drop(world.remove_one::<Link>(entity)));
        self.watcher.has_claimed_world = true;
        Ok(())
    }

    /// Calls `remove` for each entity that has been despawned, in order of id.
    pub(super) fn for_each_departed(&mut self, world: &World, remove: fn(&mut Self, Member)) {
        let mut departed = std::mem::take(&mut self.watcher.departed);
        self.watcher.departures.drain_into(&mut departed);
        departed.sort_unstable();
        for id in departed.drain(..) {
            let member = self.registry.slot_of_id(id).map(|slot| self.registry.member(slot));
            // A restore may have brought the id back on another entity since.
            member
                .filter(|member| !world.satisfies::<&Link>(member.entity))
                .into_iter()
                .for_each(|it| remove(self, it));
        }
        self.watcher.departed = departed;
    }

    /// Takes an entity out of every subsystem, the last first, since those may lean on the earlier ones.
    fn evict(&mut self, member: Member) {
        (0..self.subsystems.len()).rev().for_each(|index| _ = self.call(index, Call::Remove(member)));
        self.forget(member);
    }

    pub(super) fn forget(&mut self, member: Member) {
        self.registry.remove(member.slot);
        self.drawing.hide(member.slot);
    }

    fn join(&mut self, entity: Entity, id: StableId, content: Option<std::num::NonZeroU64>) -> Member {
        self.watcher.serial[1] = self.watcher.serial[1].wrapping_add(1);
        let origin = super::registry::Origin { content, serial: self.watcher.serial };
        self.enter_record(entity, Record { id, origin, ..Record::default() })
    }

    /// Registers an entity. It gets its `Link` and its id when it is next described.
    pub(super) fn enter_record(&mut self, entity: Entity, record: Record) -> Member {
        let (slot, watcher) = (self.registry.insert(entity, record), &mut self.watcher);
        watcher.suspects.resize(watcher.suspects.len().max(slot + 1), 0);
        watcher.velocities.resize(watcher.suspects.len(), None);
        watcher.note_stale(slot, 0);
        self.drawing.reserve(slot);
        self.registry.member(slot)
    }
}
