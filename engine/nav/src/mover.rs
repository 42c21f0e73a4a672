//! An agent as the others see it in one step.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

/// Those whose goals lie most nearly this way go first. It is far from square to any axis, along which streams often run.
const FAVOURED_WAY: Vec3 = Vec3::new(1.0, 0.6, 0.8);
/// But those who set off in an earlier span of so many steps go before them, so that none waits for ever.
const SPAN_STEPS: u64 = 4096;

/// A right of way, in which less goes first. All in a stream have about the same, and keep it on their way, so one
/// stream passes a door while the other waits.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(crate) struct Precedence(u64, f32);

impl Precedence {
    pub const LAST: Self = Self(u64::MAX, 0.0);

    /// Whether both are of the favoured half of all directions, or neither is.
    pub fn is_like(self, other: Self) -> bool {
        (self.1 < 0.0) == (other.1 < 0.0)
    }

    pub fn new(step: u64, to_goal: DVec3) -> Self {
        Self(step / SPAN_STEPS, -to_goal.as_vec3().normalize_or_zero().dot(FAVOURED_WAY))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Travelling,
    Returning,
    Standing,
}

/// Velocities are against the ground.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mover {
    pub agent: usize,
    pub chart: usize,
    /// How far its chart is good for, in cells.
    pub horizon: f64,
    pub feet: DVec3,
    pub up: Vec3,
    pub radius: f32,
    pub height: f32,
    pub is_on_ground: bool,
    /// It stops no nearer to its goal, in metres.
    pub least_tolerance: f32,
    pub ground_velocity: Vec3,
    /// In the last step.
    pub velocity: Vec3,
    pub wanted: Vec3,
    /// The way that its route goes on the whole.
    pub heading: Vec3,
    pub rank: Rank,
    pub precedence: Precedence,
    /// Of its route, in metres.
    pub left: f32,
    /// See [`Agent::held_up`](crate::agent::Agent::held_up).
    pub held_up: f32,
}

impl Mover {
    #[inline]
    pub fn level(&self, vector: Vec3) -> Vec3 {
        vector.reject_from_normalized(self.up)
    }
}
