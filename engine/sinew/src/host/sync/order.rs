//! The order in which entities join. It follows from what they are, never from where hecs keeps them.

use std::collections::HashMap;
use std::num::NonZeroU64;

use hecs::{Entity, World};
use serde::Serialize;
use sinew_core::{StateHasher, Transform};

use super::kind::Kinds;
use crate::StableId;
use crate::host::Simulation;

/// Entities that differ only in what they are attached to are told apart through a chain of up to so many.
const LONGEST_CHAIN: usize = 16;

/// What tells a new entity from others. Add no `Entity` value but through [`refers_to`](Self::refers_to).
#[derive(Default)]
pub struct Identity {
    essence: StateHasher,
    detail: StateHasher,
    batch: u64,
    others: Vec<Entity>,
}

impl Identity {
    /// Adds what the entity is, such as its shape. A snapshot's entity of the same id is another unless it began with
    /// the same, so leave out what a patch may tune.
    pub fn essence(&mut self, value: &impl Serialize) -> &mut Self {
        // What cannot be written is reported by the first save.
        _ = self.essence.try_add_state(value);
        self
    }

    /// Adds anything else.
    pub fn detail(&mut self, value: &impl Serialize) -> &mut Self {
        _ = self.detail.try_add_state(value);
        self
    }

    /// Adds another entity that it names.
    pub fn refers_to(&mut self, other: Entity) -> &mut Self {
        self.others.push(other);
        self
    }

    /// Has it join beside those with the same key, so that they share lanes.
    pub(crate) fn batch(&mut self, key: u64) -> &mut Self {
        self.batch = key;
        self
    }

    pub(crate) fn detail_hasher(&mut self) -> &mut StateHasher {
        &mut self.detail
    }
}

/// A new entity that has chosen no id. They sort as they are to join: those that only tie others together last; then
/// by batch; then lowest first, so that neighbours lie near one another in memory; and then by content.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Unnamed {
    is_tie: bool,
    batch: u64,
    place: [i32; 3],
    content: u64,
    essence: u64,
    pub entity: Entity,
    others: Vec<Entity>,
}

impl Unnamed {
    pub fn origin(&self) -> NonZeroU64 {
        NonZeroU64::new(self.essence).unwrap_or(NonZeroU64::MIN)
    }
}

/// A key that sorts as `f32::total_cmp` does.
fn sortable(value: f32) -> i32 {
    let bits = value.to_bits().cast_signed();
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

fn combined(first: u64, rest: impl Iterator<Item = u64>) -> u64 {
    rest.fold(StateHasher::new().add(&first), |hasher, next| hasher.add(&next)).finish()
}

impl Simulation {
    fn identify(&self, world: &World, entity: Entity) -> Unnamed {
        let (kinds, view) = (&self.tables.kinds, world.entity(entity).expect("a scan found the entity"));
        let present = kinds.presence(view.component_types()).values;
        let transform = view.get::<&Transform>().map_or(Transform::IDENTITY, |transform| *transform);
        let mut identity = Identity::default();
        identity.essence.add(&transform.position).add(&transform.rotation).add(&transform.scale);
        for (bit, kind) in kinds.among(present & !Kinds::TRANSFORM) {
            let names = if bit & kinds.joining != 0 { &mut identity.essence } else { &mut identity.detail };
            names.add_slice(kind.name.as_bytes());
            (kind.identify)(world, entity, &mut identity);
        }
        self.tables.parts.iter().for_each(|(_, part)| part.identify(world, entity, &mut identity));

        let Identity { essence, mut detail, batch, others } = identity;
        let ([x, y, z], essence) = (transform.position.to_array().map(sortable), essence.finish());
        let is_tie = !others.is_empty() && (present & kinds.joining).count_ones() == 1;
        Unnamed { is_tie, batch, place: [y, z, x], content: detail.add(&essence).finish(), essence, entity, others }
    }

    /// Sorts new entities that have no ids.
    pub(super) fn rank(&self, world: &World, entities: impl Iterator<Item = Entity>) -> Vec<Unnamed> {
        let mut all = Vec::from_iter(entities.map(|entity| self.identify(world, entity)));
        let referrers = Vec::from_iter((0..all.len()).filter(|&index| !all[index].others.is_empty()));
        if !referrers.is_empty() {
            let places: HashMap<Entity, usize> = all.iter().map(|it| it.entity).zip(0..).collect();
            // What one that is not joining adds to the content and the essence of those that name it.
            let outsider = |entity: Entity| {
                let record = self.registry.slot_of_entity(entity).map(|slot| self.registry.record(slot));
                let id = record.map(|record| record.id).or_else(|| world.get::<&StableId>(entity).ok().map(|id| *id));
                let content = id.map_or_else(
                    || world.entity(entity).map_or(0, |_| self.identify(world, entity).content),
                    |id| id.0,
                );
                [content, record.and_then(|record| record.origin.content).map_or(content, NonZeroU64::get)]
            };
            for round in 0..LONGEST_CHAIN {
                let keys = |other: &Entity| {
                    places.get(other).map_or_else(|| outsider(*other), |&it| [all[it].content, all[it].essence])
                };
                let refine = |own: &Unnamed| {
                    let own_keys = [own.content, own.essence];
                    [0, 1].map(|which| combined(own_keys[which], own.others.iter().map(|other| keys(other)[which])))
                };
                let mut refined = Vec::from_iter(referrers.iter().map(|&index| refine(&all[index])));
                for (&index, &[content, essence]) in referrers.iter().zip(&refined) {
                    all[index].content = content;
                    all[index].essence = if round == 0 { essence } else { all[index].essence };
                }
                refined.sort_unstable();
                if refined.windows(2).all(|pair| pair[0][0] != pair[1][0]) {
                    break;
                }
            }
        }
        all.sort_unstable();
        all
    }
}
