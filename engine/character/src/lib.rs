//! Where physics meets animation. It knows nothing of entities, so it can be embedded without the `sinew` crate.

mod anatomy;
mod error;

pub use anatomy::{Anatomy, BodyPart, Capsule, JointLimits, Segment};
pub use error::Error;
