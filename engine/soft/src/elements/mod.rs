//! Elastic forces, sixteen elements at a time.

mod block;
pub(crate) mod cell;
pub(crate) mod membrane;
pub(crate) mod spring;

pub(crate) use block::{Axes, Block, Corners, Element, Forces, NO_PART, Positions, copy_points};
