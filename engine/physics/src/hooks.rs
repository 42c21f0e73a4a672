use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{BodyId, Material};

/// One collider of one body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ColliderId {
    /// The body.
    pub body: BodyId,
    /// The collider's place among the body's.
    pub index: u32,
    /// The body's [`user_data`](crate::Body::user_data).
    pub user_data: u64,
}

/// A contact on its way to the solver.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ContactEdit {
    /// The first collider. Changing it has no effect.
    pub a: ColliderId,
    /// The second collider. Changing it has no effect.
    pub b: ColliderId,
    /// From `a` to `b`, in world axes. Changing it has no effect.
    pub normal: Vec3,
    /// The deepest point, in world space. Changing it has no effect.
    pub point: Vec3,
    /// The gap in metres, negative for an overlap. Changing it has no effect.
    pub gap: f32,
    /// Clear it to let the colliders pass through each other in this step.
    pub enabled: bool,
    /// The pair's combined material. A bad value is ignored.
    pub material: Material,
    /// The velocity of `b` against `a` that friction aims for, in m/s along world axes. A bad value is ignored.
    pub surface_velocity: Vec3,
}

/// The game's say in the pairs of colliders that have [`hooks`](crate::Collider::hooks) on.
///
/// Methods run on worker threads in any order. For a deterministic simulation their answers must follow from their
/// arguments and from data that stays fixed during a step.
pub trait ContactHooks: Send + Sync {
    /// Whether two colliders meet at all. It is asked in each step that finds them near, sweeps included.
    fn filter(&self, _a: ColliderId, _b: ColliderId) -> bool {
        true
    }

    /// Changes or drops a contact, in each step.
    fn modify(&self, _contact: &mut ContactEdit) {}
}
