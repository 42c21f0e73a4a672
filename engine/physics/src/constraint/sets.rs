//! The constraints of one step, and what they do to sleep.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use sinew_core::DIsometry;

use super::{ConstraintRow, ConstraintSolver, RowImpulse};
use crate::lists::NONE;
use crate::store::{Bodies, State};
use crate::{BodyId, Error, Physics};

/// A row that bore nothing wakes its bodies if it has more error than this to close, in metres or radians.
const WAKING_ERROR: f32 = 1e-4;

/// Names a constraint, whose impulses can be read from the end of its step until the end of the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ConstraintId {
    /// How many steps had been taken when it was applied.
    steps: u64,
    index: usize,
}

/// Takes the poses of two bodies' centres of mass, with the identity for the world, and writes a constraint's rows as
/// they are there. Only their Jacobians and errors count, and a row with a bad value stays as it was.
///
/// It runs on worker threads, under the rules of a [`SubStepForce`](crate::SubStepForce).
pub type RowMeasure = dyn Fn([DIsometry; 2], &mut [ConstraintRow]) + Send + Sync;

/// The rows between two bodies. With none, it only has them sleep together.
pub(crate) struct RowSet {
    a: Option<BodyId>,
    b: BodyId,
    pub(crate) rows: Range<usize>,
    pub(crate) measure: Option<Arc<RowMeasure>>,
    /// Whether the solver has taken it, in any slice of its step.
    pub(crate) was_solved: bool,
}

#[derive(Default)]
pub(crate) struct RowSets {
    pub(crate) list: Vec<RowSet>,
    /// Each slice of a step leaves its Jacobians, errors and warm starts here for the next.
    pub(crate) rows: Vec<ConstraintRow>,
    /// By row.
    pub(crate) impulses: Vec<RowImpulse>,
    pub(crate) solvers: Vec<Arc<Mutex<dyn ConstraintSolver>>>,
}

impl RowSet {
    /// Its bodies' slots, with [`NONE`] for the world, if both are still enabled and one is dynamic.
    pub(crate) fn slots(&self, bodies: &Bodies) -> Option<[u32; 2]> {
        let slot = |id: BodyId| bodies.slot(id).ok().filter(|&slot| bodies.info(slot).body.enabled);
        let [a, b] = [self.a.map_or(Some(NONE), slot)?, slot(self.b)?];
        (bodies.is_dynamic(b) || a != NONE && bodies.is_dynamic(a)).then_some([a, b])
    }
}

impl RowSets {
    pub(crate) fn clear(&mut self) {
        self.list.clear();
        self.rows.clear();
        self.impulses.clear();
        self.solvers.clear();
    }

    /// Adds a set of valid rows, and gives the index of its first.
    pub(crate) fn add(&mut self, a: Option<BodyId>, b: BodyId, rows: &[ConstraintRow]) -> usize {
        let first = self.rows.len();
        self.list.push(RowSet { a, b, rows: first..first + rows.len(), measure: None, was_solved: false });
        self.rows.extend_from_slice(rows);
        self.impulses.resize(self.rows.len(), RowImpulse::default());
        first
    }

    /// The bodies that its sets link.
    pub(crate) fn links<'a>(&'a self, bodies: &'a Bodies) -> impl Iterator<Item = [u32; 2]> + 'a {
        self.list.iter().filter_map(|set| set.slots(bodies)).filter(|slots| slots[0] != NONE)
    }

    /// Wakes all that is linked to an awake body.
    pub(crate) fn spread_waking(&self, state: &mut State) {
        loop {
            let awake = state.bodies.awake.len();
            // Both ways, so that a chain takes one round in either order.
            for set in self.list.iter().chain(self.list.iter().rev()) {
                let slots = set.slots(&state.bodies).filter(|slots| slots[0] != NONE);
                if let Some(slots) = slots.filter(|slots| slots.iter().any(|&slot| state.bodies.is_awake(slot))) {
                    slots.into_iter().for_each(|slot| state.wake(slot));
                }
            }
            if state.bodies.awake.len() == awake {
                return;
            }
        }
    }

    /// Ends a step. Rows whose bodies slept through it have borne what they did before.
    pub(crate) fn hold_sleepers(&mut self, state: &State) {
        for set in self.list.iter().filter(|set| !set.was_solved && set.slots(&state.bodies).is_some()) {
            for (result, row) in self.impulses[set.rows.clone()].iter_mut().zip(&self.rows[set.rows.clone()]) {
                *result = RowImpulse { impulse: row.warm_start * state.step_seconds, warm_start: row.warm_start };
            }
        }
    }
}

impl Physics {
    /// Has the next [solve](Self::solve) take up to six rows between `b` and `a`, or the world if that is `None`,
    /// together with the contacts and joints. They last for that one step, and are no part of a snapshot.
    ///
    /// The two bodies wake and sleep together. Rows wake them only if one has a speed to hold, or has an error to
    /// close and no warm start; after any other change, [`wake`](Self::wake) them.
    ///
    /// ```
    /// # use sinew_core::{Workers, glam::Vec3};
    /// # use sinew_physics::{Body, ConstraintRow, Physics, Shape};
    /// # let mut physics = Physics::new();
    /// let lamp = physics.add_body([0.0; 3], Body::dynamic().mass(2.0), [Shape::sphere(0.1)?])?;
    /// let hold = physics.apply_constraint(None, lamp, &[ConstraintRow::linear(Vec3::Y, [Vec3::ZERO; 2])])?;
    /// physics.step(&mut Workers::serial(), 0.1)?;
    /// assert!((physics.constraint_impulses(hold)?[0].impulse - 2.0 * 9.81 * 0.1).abs() < 1e-3);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn apply_constraint(
        &mut self,
        a: impl Into<Option<BodyId>>,
        b: BodyId,
        rows: &[ConstraintRow],
    ) -> Result<ConstraintId, Error> {
        let (a, state) = (a.into(), &mut self.state);
        let slots = [a.map_or(Ok(NONE), |a| state.bodies.slot(a))?, state.bodies.slot(b)?];
        if a == Some(b) {
            return Err(Error::SelfJoint);
        }
        ConstraintRow::validate_all(rows)?;
        let is_unmet =
            |row: &ConstraintRow| row.error.is_some_and(|error| error.abs() > WAKING_ERROR && !row.is_slack(error));
        if rows.iter().any(|row| row.speed != 0.0 || row.warm_start == 0.0 && is_unmet(row)) {
            for slot in slots.into_iter().filter(|&slot| slot != NONE) {
                state.wake(slot);
                state.bodies.still_seconds[slot as usize] = 0.0;
            }
        }
        self.row_sets.add(a, b, rows);
        Ok(ConstraintId { steps: state.steps, index: self.row_sets.list.len() - 1 })
    }

    /// Has a constraint that was just applied measured anew after each sub-step's move, as a joint is.
    ///
    /// Otherwise its rows keep their Jacobians for the whole step, which suits a gear or a tyre. But the pull on a body
    /// that swings would lag its place, and the swing would grow.
    pub fn remeasure_constraint(&mut self, id: ConstraintId, measure: Arc<RowMeasure>) -> Result<(), Error> {
        let set = self.row_sets.list.get_mut(id.index).filter(|_| id.steps == self.state.steps);
        set.ok_or(Error::StaleConstraint)?.measure = Some(measure);
        Ok(())
    }

    /// What each row of a constraint did in the latest step. They did nothing if a body was removed or disabled first.
    pub fn constraint_impulses(&self, id: ConstraintId) -> Result<&[RowImpulse], Error> {
        let set = self.solved_row_sets.list.get(id.index).filter(|_| id.steps + 1 == self.state.steps);
        Ok(&self.solved_row_sets.impulses[set.ok_or(Error::StaleConstraint)?.rows.clone()])
    }
}
