//! Joints: their descriptions, their store and their rows.
//!
//! A joint is up to eight rows, each of which locks, limits or drives one coordinate. `lanes` measures all joints and
//! solves them one at a time. `terms` gives those for which that is not enough to the solver's clusters.

mod description;
mod edit;
mod family;
mod group;
mod islands;
mod journal;
mod lanes;
mod layout;
mod motor;
mod palettes;
mod pin;
mod plan;
mod read;
mod saved;
mod solver;
mod store;
mod swing;
mod terms;
mod transitions;

pub use description::{Joint, JointAxis, JointKind};
pub use motor::{Motor, RotationMotor, Spring};
pub(crate) use pin::Pin;
pub use read::{JointBreak, JointState};
pub(crate) use saved::{JointCaches, SavedJoints};
pub(crate) use solver::JointSolver;
pub(crate) use store::Joints;
pub(crate) use terms::{JOINT_YIELD, MOTOR_YIELD};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/joints.md")]
struct Manual;
