//! What callers add to one step's solve: constraint rows, and forces that are asked for in each sub-step.
//!
//! Neither is part of the state. The caller gives them anew in each step, and keeps the warm starts.

mod row;
mod sets;
mod sub_step;

pub(crate) use row::{Bound, MOST_ROWS};
pub use row::{ConstraintRow, RowImpulse};
pub(crate) use sets::RowSets;
pub use sets::{ConstraintId, RowMeasure};
pub(crate) use sub_step::SubStepForces;
pub use sub_step::{SubStep, SubStepForce};
