//! Keeps the light links of a taut chain from shaking.
//!
//! A joint's load pulls its bodies into line like a spring, and on a light body that spring is faster than a sub-step
//! can follow. Adding its stiffness times the sub-step squared to the body's inertia takes it implicitly. Beside the
//! load that causes it, that inertia is next to nothing.
//!
//! A rod or rope has no body to give that inertia to. It gets two soft rows across itself instead: its guides.

use glam::{DMat3, DVec3};

use super::law::{Law, Mode};
use super::system::{Equation, Motion, Node};

/// How far the spin that the added inertia carries lags towards that at the start of the step. The lag damps shaking,
/// and leaves steady turning alone.
const LAG: f64 = 0.5;
/// The most turn in a sub-step that the added inertia carries, in radians. Faster, it would bring energy of its own.
const MOST_CARRIED_TURN: f64 = 0.05;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Steadying {
    added_inertia: DMat3,
    /// The share of an outside push's effect that is left.
    turning_share: DMat3,
    first_spin: DVec3,
    /// The body's velocity at the end of the last sub-step.
    pub(super) before: Motion,
}

impl Steadying {
    pub(super) fn begin_step(&mut self, velocity: Motion) {
        (self.before, self.first_spin) = (velocity, velocity.angular);
    }

    pub(super) fn clear(&mut self) {
        self.added_inertia = DMat3::ZERO;
    }

    /// Adds the vector's length as inertia about every axis square to it.
    pub(super) fn add_across(&mut self, vector: DVec3) {
        let unit = vector.normalize_or_zero();
        let along = DMat3::from_cols(vector * unit.x, vector * unit.y, vector * unit.z);
        self.added_inertia += DMat3::IDENTITY * vector.length() - along;
    }

    /// Gives a node the body's own inverse inertia and mass, with what was added.
    pub(super) fn weigh(&mut self, node: &mut Node, inverse_inertia: DMat3, inverse_mass: DVec3) {
        self.turning_share = (DMat3::IDENTITY + inverse_inertia * self.added_inertia).inverse();
        node.inverse_inertia = self.turning_share * inverse_inertia;
        node.inverse_mass = inverse_mass;
    }

    /// The velocity without joints, given what it would be without them and with nothing added.
    pub(super) fn apply(&self, free: Motion, sub_step_rate: f64) -> Motion {
        let carried =
            self.before.angular.lerp(self.first_spin, LAG).clamp_length_max(MOST_CARRIED_TURN * sub_step_rate);
        Motion { linear: free.linear, angular: carried + self.turning_share * (free.angular - carried) }
    }
}

/// Points a rod's guides across it, and stiffens them for its load. `impulse` is the rod's in a sub-step.
pub(super) fn aim_guides(guides: &mut [Equation], span: DVec3, levers: [DVec3; 2], impulse: f64, seconds: f64) {
    let (first, second) = span.normalize_or(DVec3::Y).any_orthonormal_pair();
    let softness = span.length() / (seconds * impulse.abs());
    let (mode, cap) = if softness.is_normal() { (Mode::Driving, f64::INFINITY) } else { (Mode::Pushing(0.0), 0.0) };
    for (guide, direction) in guides.iter_mut().zip([first, second]) {
        guide.aim(direction, levers);
        (guide.mode, guide.impulse) = (mode, 0.0);
        let softness = if cap > 0.0 { softness } else { 0.0 };
        guide.law = Law { lowest: f64::NEG_INFINITY, highest: f64::INFINITY, goal: 0.0, softness, cap };
    }
}

/// The speed across a rod of some length that its guides carry on with.
pub(super) fn carried_speed(speed: f64, length: f64, sub_step_rate: f64) -> f64 {
    let most = MOST_CARRIED_TURN * sub_step_rate * length;
    speed.min(most).max(-most)
}
