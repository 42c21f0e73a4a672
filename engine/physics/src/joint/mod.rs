//! Joints: their descriptions, their store, and the two solvers that share their geometry.
//!
//! A joint is up to eight rows, each of which locks, limits or drives one coordinate. Most joints are coloured and
//! solved one at a time in `lanes`. Islands on which that would converge too slowly are solved whole in `direct`.
//! `plan` decides which is which. `mend` closes what a step has left open in limbs.

mod description;
mod direct;
mod edit;
mod family;
mod lanes;
mod layout;
mod mend;
mod motor;
mod plan;
mod read;
mod saved;
mod solver;
mod store;
mod transitions;

pub use description::{Joint, JointAxis, JointId, JointKind};
pub use motor::{Motor, RotationMotor, Spring};
pub use read::{JointBreak, JointState};
pub(crate) use saved::{JointCaches, SavedJoints};
pub(crate) use solver::JointSolver;
pub(crate) use store::Joints;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/joints.md")]
struct Manual;
