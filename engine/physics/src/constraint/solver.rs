//! Constraints that the caller solves itself, in turn with the contacts and joints.

use std::sync::{Arc, Mutex};

use sinew_core::Team;

use crate::{BodyId, Error, Physics, SolverBodies};

/// Each sub-step has these, in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SolverPass {
    /// Gravity and forces have acted. Apply the impulses with which the last sub-step ended.
    WarmStart,
    /// The bodies are about to move, so errors of position can be closed. It comes once for each of the
    /// [`iterations`](crate::Settings::iterations).
    Correct,
    /// They have just moved at their present velocities. Take back what only closed errors.
    Relax,
}

/// Sequential impulses for what [rows](crate::ConstraintRow) cannot say: constraints among more than two bodies, those
/// with moving parts of their own, and those that are many enough to want SIMD lanes. No cluster takes them.
///
/// What it does must follow from the bodies and from its own data, whatever the team. A panic reaches the caller once
/// the physics of that step is done.
pub trait ConstraintSolver: Send {
    /// Changes the bodies' velocities.
    fn solve(&mut self, team: &Team<'_>, bodies: &mut SolverBodies<'_>, pass: SolverPass);

    /// Whether it may change this body's. A cluster takes that body's joints and contacts for all that holds it otherwise.
    fn pushes(&self, body: BodyId) -> bool;
}

impl Physics {
    /// Has the next [solve](Self::solve) call `solver` in each of its passes. It is no part of a snapshot.
    pub fn apply_solver(&mut self, solver: Arc<Mutex<dyn ConstraintSolver>>) {
        self.row_sets.solvers.push(solver);
    }

    /// Has two bodies wake and sleep together in the next [solve](Self::solve), as those of a [`ConstraintSolver`] must.
    pub fn link_bodies(&mut self, a: BodyId, b: BodyId) -> Result<(), Error> {
        self.state.bodies.slot(a).and(self.state.bodies.slot(b))?;
        self.row_sets.add(Some(a), b, &[]);
        Ok(())
    }
}
