use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};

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
/// arguments and from data that stays fixed during a step. A panic in one reaches the caller once the
/// physics of that step is done.
pub trait ContactHooks: Send + Sync {
    /// Whether two colliders meet at all. It is asked in each step that finds them near, sweeps included.
    fn filter(&self, _a: ColliderId, _b: ColliderId) -> bool {
        true
    }

    /// Changes or drops a contact, in each step.
    fn modify(&self, _contact: &mut ContactEdit) {}
}

/// The first panic of a hook or of another of the game's functions. It waits here, since unwinding through a stage
/// would
/// leave the stores half written.
#[derive(Clone, Default)]
pub(crate) struct HeldPanic(Arc<Mutex<Option<Box<dyn Any + Send>>>>);

impl HeldPanic {
    /// Hooks whose panics are held here.
    pub(crate) fn guard(&self, hooks: Arc<dyn ContactHooks>) -> Arc<dyn ContactHooks> {
        Arc::new(Guarded(hooks, self.clone()))
    }

    pub(crate) fn catch<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        let hold = |payload| _ = self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(payload);
        catch_unwind(AssertUnwindSafe(call)).map_err(hold).ok()
    }

    pub(crate) fn resume(&self) {
        let held = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(payload) = held {
            resume_unwind(payload);
        }
    }
}

struct Guarded(Arc<dyn ContactHooks>, HeldPanic);

impl ContactHooks for Guarded {
    fn filter(&self, a: ColliderId, b: ColliderId) -> bool {
        self.1.catch(|| self.0.filter(a, b)).unwrap_or(true)
    }

    fn modify(&self, contact: &mut ContactEdit) {
        self.1.catch(|| self.0.modify(contact));
    }
}
