//! Joints: their descriptions, their store and the layout of their rows.

mod description;
mod edit;
mod family;
mod group;
pub(crate) mod journal;
pub(crate) mod layout;
mod motor;
mod pin;
mod read;
mod saved;
pub(crate) mod store;
mod swing;
mod transitions;

pub use description::{Joint, JointAxis, JointKind};
pub use motor::{Motor, RotationMotor, Spring};
pub(crate) use pin::Pin;
pub use read::{JointBreak, JointState};
pub(crate) use saved::{JointCaches, SavedJoints};
pub(crate) use store::Joints;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/joints.md")]
struct Manual;
