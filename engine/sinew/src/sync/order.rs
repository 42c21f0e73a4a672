//! The order in which entities join. It follows from what they are, never from where hecs keeps them.

use hecs::{EntityRef, World};
use serde::Serialize;
use sinew_anim::Graph;
use sinew_core::{StateHasher, Transform};
use sinew_physics::{Body, Walker};

use super::body::unscaled_colliders;
use crate::{Character, Connection, Simulation, StableId};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Named(StableId),
    /// By model, so that characters share lanes; then lowest first, so that neighbours lie near one another in memory;
    /// and then by content.
    Unnamed(Option<u64>, [i32; 3], u64),
}

/// A key that sorts as `f32::total_cmp` does.
fn sortable(value: f32) -> i32 {
    let bits = value.to_bits().cast_signed();
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

fn add(hasher: &mut StateHasher, value: &impl Serialize) {
    hasher.add_slice(&postcard::to_allocvec(value).unwrap_or_default());
}

pub(super) fn rank(entity: &EntityRef<'_>, world: &World, sim: &Simulation) -> Rank {
    let registry = &sim.registry;
    let id_of = |entity| registry.slot_of_entity(entity).map(|slot| registry.record(slot).id);
    if let Some(id) = id_of(entity.entity()).or_else(|| entity.get::<&StableId>().map(|id| *id)) {
        return Rank::Named(id);
    }
    let transform = entity.get::<&Transform>().map_or(Transform::IDENTITY, |transform| *transform);
    let mut hasher = StateHasher::new();
    add(&mut hasher, &(transform, entity.get::<&Body>().as_deref(), entity.get::<&Walker>().as_deref()));
    if let Some(connection) = entity.get::<&Connection>() {
        add(&mut hasher, &(connection.a.and_then(id_of), id_of(connection.b), connection.joint));
    }
    let character = entity.get::<&Character>();
    if let Some(Character { graph, style, outfit, cloths, progress, speed, parameters, .. }) = character.as_deref() {
        add(
            &mut hasher,
            &(graph.as_ref().map(Graph::content_hash), style, outfit, cloths, progress, speed, parameters),
        );
    }
    unscaled_colliders(entity).iter().for_each(|collider| collider.hash_into(&mut hasher));
    crate::kept::hash_entity(entity, &mut hasher);
    for registered in &sim.registered {
        let mut bytes = Vec::new();
        // One that cannot be written is reported by the first save.
        if registered.write(world, entity.entity(), &mut bytes) == Ok(true) {
            hasher.add_slice(registered.name.as_bytes()).add_slice(&bytes);
        }
    }
    let [x, y, z] = transform.position.to_array().map(sortable);
    Rank::Unnamed(character.map(|character| character.model.content_hash()), [y, z, x], hasher.finish())
}
