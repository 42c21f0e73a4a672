//! The bodies as a caller's own solver sees them.

use std::sync::PoisonError;

use glam::{Mat3, Quat, Vec3};
use sinew_core::lanes::{BLOCK, Row};
use sinew_core::{Position, Team};

use super::bodies::BodyBlock;
use super::row_sets::mobility_of;
use super::{Solver, StepContext};
use crate::constraint::RowSets;
use crate::hooks::HeldPanic;
use crate::store::{Bodies, State, pose_of, row_of};
use crate::{BodyId, SolverPass};

/// The bodies within a sub-step, for a [`ConstraintSolver`](crate::ConstraintSolver). Vectors are in world axes.
///
/// A body that sleeps or is gone counts as a static one.
pub struct SolverBodies<'a> {
    bodies: &'a mut Bodies,
    blocks: &'a mut [BodyBlock],
    seconds: f32,
    repayments: &'a [(u32, [Vec3; 2])],
}

impl SolverBodies<'_> {
    #[inline]
    fn awake(&self, id: BodyId) -> Option<usize> {
        self.bodies.slot(id).ok().filter(|&slot| self.bodies.is_awake(slot)).map(|slot| slot as usize)
    }

    /// The length of the sub-step. It may differ from one to the next.
    #[inline]
    pub fn seconds(&self) -> f32 {
        self.seconds
    }

    /// The velocity of a body's centre of mass, and its angular velocity.
    #[inline]
    pub fn velocities(&self, id: BodyId) -> [Vec3; 2] {
        self.awake(id).map_or([Vec3::ZERO; 2], |slot| self.bodies.velocities(slot as u32).into())
    }

    /// The rotation of a body's frame.
    #[inline]
    pub fn rotation(&self, id: BodyId) -> Quat {
        self.bodies.slot(id).map_or(Quat::IDENTITY, |slot| pose_of(&self.bodies.pose[slot as usize]).rotation)
    }

    /// Where a body's centre of mass is now, unless it is gone.
    #[inline]
    pub fn centre_of_mass(&self, id: BodyId) -> Option<Position> {
        let shift = self.awake(id).map_or(Vec3::ZERO, |slot| self.bodies.delta[slot].front().truncate());
        Some(Position(self.bodies.centre_pose(self.bodies.slot(id).ok()?).position + shift.as_dvec3()))
    }

    /// As [`Physics::mobility`](crate::Physics::mobility).
    #[inline]
    pub fn mobility(&self, id: BodyId) -> (Vec3, Mat3) {
        mobility_of(self.awake(id).map_or(Row::ZERO, |slot| self.bodies.response[slot]))
    }

    /// The linear and angular impulse that a body has got since it moved, for an impact that was foreseen as the sub-step
    /// began. A solver that has stopped the body first must not add its own to that. It is zero but in
    /// [`Relax`](SolverPass::Relax).
    pub fn late_impulse(&self, id: BodyId) -> [Vec3; 2] {
        let index =
            self.awake(id).and_then(|slot| self.repayments.binary_search_by_key(&(slot as u32), |it| it.0).ok());
        index.map_or([Vec3::ZERO; 2], |index| self.repayments[index].1)
    }

    /// Gives a dynamic body other velocities, if they are finite.
    #[inline(always)]
    pub fn set_velocities(&mut self, id: BodyId, [linear, angular]: [Vec3; 2]) {
        let slot = self.awake(id).filter(|&slot| self.bodies.is_dynamic(slot as u32) && (linear + angular).is_finite());
        let Some(slot) = slot else { return };
        let (before, place) = (self.bodies.velocities(slot as u32), self.bodies.links[slot].awake as usize);
        self.bodies.velocity.untracked()[slot] = row_of(linear, angular);
        // The caller does its own warm start, so the next sub-step must not add this again.
        self.blocks[place / BLOCK].count_push_as_free(place % BLOCK, (linear - before.0, angular - before.1));
    }
}

impl Solver {
    pub(super) fn note_custom(&mut self, state: &State, (given, held_panic): (&RowSets, &HeldPanic)) {
        for solver in given.solvers.iter().map(|solver| solver.lock().unwrap_or_else(PoisonError::into_inner)) {
            held_panic.catch(|| self.clusters.note_pushes(|slot| solver.pushes(state.bodies.id(slot))));
        }
    }

    pub(super) fn run_custom(
        &mut self,
        team: &Team<'_>,
        state: &mut State,
        (given, held_panic): (&RowSets, &HeldPanic),
        step: &StepContext,
        pass: SolverPass,
    ) {
        let is_asked = pass == SolverPass::Relax && !given.solvers.is_empty();
        let (repayments, seconds) =
            (&if is_asked { self.clusters.repayments() } else { Vec::new() }, step.sub_step_seconds);
        let mut bodies = SolverBodies { bodies: &mut state.bodies, blocks: &mut self.blocks, seconds, repayments };
        for solver in &given.solvers {
            held_panic.catch(|| solver.lock().unwrap_or_else(PoisonError::into_inner).solve(team, &mut bodies, pass));
        }
    }
}
