//! What callers add to one step's solve: constraint rows, solvers of their own, and forces that are asked for in each sub-step.
//!
//! None is part of the state. The caller gives them anew in each step, and keeps the warm starts.

mod row;
mod sets;
mod solver;
mod sub_step;

pub(crate) use row::{Bound, MOST_ROWS};
pub use row::{ConstraintRow, RowImpulse};
pub(crate) use sets::RowSets;
pub use sets::{ConstraintId, RowMeasure};
pub use solver::{ConstraintSolver, SolverPass};
pub(crate) use sub_step::SubStepForces;
pub use sub_step::{SubStep, SubStepForce};
