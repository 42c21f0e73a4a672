//! How long a manifold serves before it is made anew.

use super::Scene;
use crate::BodyKind;
use crate::settings::CONTACT_MARGIN;
use crate::store::{ActivePair, Pair, PairClass, State};

/// A manifold serves until its pieces have moved by this share of the smaller one's reach (about a degree of turn),
/// or by this many metres. Any further, and a sliding body would feel what it has left behind.
const ALLOWANCE_SHARE: f32 = 0.02;
const MAX_ALLOWANCE: f32 = 0.005;
/// Pieces with no manifold are looked at again before they can be closer than this, in metres.
pub(super) const UNWATCHED_GAP: f32 = CONTACT_MARGIN - MAX_ALLOWANCE;
/// A seated manifold gets its allowance this many times again.
const MAX_RENEWALS: u8 = 12;
/// Friction below this share of its limit is not slipping.
const STUCK: f32 = 0.95;

#[inline]
pub(super) fn allowance(state: &State, pair: &Pair) -> f32 {
    (ALLOWANCE_SHARE * state.pieces.get(pair.pieces[1]).reach).min(MAX_ALLOWANCE)
}

/// Gives new slack to a slow pair that is seated: pressed together on a face, and not slipping.
///
/// Such pieces only sway on their soft contacts. Rigid ones would not, and following the sway would buckle tall stacks.
#[inline]
pub(super) fn renew(scene: &Scene<'_>, pair: &Pair, active: &mut ActivePair) -> bool {
    let (state, &[manifold]) = (scene.state, pair.manifolds()) else { return false };
    let (allowance, overdraft) = (allowance(state, pair), -active.slack);
    if overdraft > 2.0 * allowance
        || active.renewals >= MAX_RENEWALS
        || matches!(pair.class, PairClass::Sphere | PairClass::Triangles)
    {
        return false;
    }
    let manifold = scene.manifolds.get(manifold);
    let (impulses, friction) = (manifold.load.back(), manifold.grip.front());
    let limit = STUCK * manifold.friction() * impulses.element_sum();
    let seated = impulses.cmpgt(glam::Vec4::ZERO).bitmask().count_ones() >= 3
        && friction.x * friction.x + friction.y * friction.y < limit * limit
        && friction.z.abs() < limit * manifold.twist_radius();
    let renews = seated && state.bodies.links[pair.bodies[0] as usize].kind != BodyKind::Kinematic;
    if renews {
        active.slack += allowance;
        active.renewals += 1;
    }
    renews
}
