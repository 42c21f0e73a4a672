//! Steering walkers by entity. A walker is a kinematic body too, with its frame at its feet.

use sinew_core::glam::Vec3;
use sinew_physics::{Walker, WalkerState};

use crate::Simulation;
use crate::bodies::forward;

impl Simulation {
    forward! { &self:
        /// A walker's description as it is now.
        walker() -> Walker;
        /// A walker's feet, velocity, ground and hits, and whether it is crouched or crushed.
        walker_state() -> WalkerState;
    }

    forward! { &mut self:
        /// Replaces a walker's size and limits.
        set_walker(walker: Walker);
        /// Sets the horizontal velocity that a walker wants, in m/s against what it stands on. A character's
        /// [root motion](crate::Character::root_motion) sets it anew in each step.
        walk(velocity: impl Into<Vec3>);
        /// Has a walker leave the ground at `speed`, in m/s.
        jump(speed: f32);
        /// Has a walker crouch, or stand up as soon as there is room.
        crouch(on: bool);
        /// Throws a walker with an impulse, in N·s.
        knock_back(impulse: impl Into<Vec3>);
    }
}
