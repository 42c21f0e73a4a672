//! What colliders and the game's hooks have to say about a contact.

use glam::Vec3;

use crate::store::{Manifold, State};
use crate::{ContactEdit, ContactHooks, Material};

/// A one-way collider stops what pushes within this cosine of its side.
pub(crate) const ONE_WAY_COSINE: f32 = 0.5;
/// What is further into a one-way collider than this is on its way through, in metres.
const ONE_WAY_DEPTH: f32 = 0.05;
/// A contact that slips more slowly has its static friction, in m/s.
const STUCK_SPEED: f32 = 0.005;

/// Whether a manifold's bodies slip or twist on each other, beyond what its surfaces carry them.
#[inline]
pub(super) fn slides(state: &State, bodies: [u32; 2], manifold: &Manifold, surface_velocity: Vec3) -> bool {
    let [(a, a_spin), (b, b_spin)] = bodies.map(|body| state.bodies.velocities(body));
    let [on_a, on_b] = [manifold.head.back(), manifold.tail.front()].map(|lever| lever.truncate());
    let slip = (b + b_spin.cross(on_b)) - (a + a_spin.cross(on_a)) - surface_velocity;
    let twist = (b_spin - a_spin).dot(manifold.normal()) * manifold.twist_radius();
    slip.reject_from_normalized(manifold.normal()).length() + twist.abs() > STUCK_SPEED
}

/// The combined material and the surface velocity of a contact between two pieces, or `None` if it does not count.
///
/// `material` is the first piece's triangle's index, and the normal points from the first piece to the second.
#[inline]
pub(crate) fn review(
    state: &State,
    hooks: Option<&dyn ContactHooks>,
    pieces: [u32; 2],
    material: u16,
    (normal, point, gap): (Vec3, Vec3, f32),
) -> Option<(Material, Vec3)> {
    let [a, b] = pieces.map(|piece| state.pieces.get(piece));
    let is_special = a.special || b.special;
    let may_concern_walkers = is_special || state.walkers.have_families_on_treads();
    if may_concern_walkers && state.walkers.filters_out(&state.bodies, &state.joints, [a.body, b.body]) {
        return None;
    }
    if !is_special {
        return Some((a.material.against(&b.material), Vec3::ZERO));
    }
    let colliders = [a, b].map(|piece| &state.bodies.info(piece.body).colliders[piece.collider as usize]);
    let rotations = [a, b].map(|piece| state.bodies.centre_pose(piece.body).rotation);
    for ((collider, rotation), outwards) in colliders.into_iter().zip(rotations).zip([normal, -normal]) {
        let from_its_side =
            |side: Vec3| (rotation * side.normalize()).dot(outwards) > ONE_WAY_COSINE && gap > -ONE_WAY_DEPTH;
        if !collider.one_way.is_none_or(from_its_side) {
            return None;
        }
    }
    let material = colliders[0].material_at(material).against(&colliders[1].material);
    let surface_velocity = rotations[0] * colliders[0].surface_velocity - rotations[1] * colliders[1].surface_velocity;
    let Some(hooks) = hooks.filter(|_| colliders[0].hooks || colliders[1].hooks) else {
        return Some((material, surface_velocity));
    };
    let [a, b] = [a, b].map(|piece| state.bodies.collider_id(piece.body, piece.collider));
    if !hooks.filter(a, b) {
        return None;
    }
    let mut edit = ContactEdit { a, b, normal, point, gap, enabled: true, material, surface_velocity };
    hooks.modify(&mut edit);
    edit.enabled.then(|| {
        let checked_velocity = crate::error::check::vector("surface_velocity", edit.surface_velocity);
        (edit.material.validate().map_or(material, |()| edit.material), checked_velocity.unwrap_or(surface_velocity))
    })
}
