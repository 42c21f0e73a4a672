//! Generators, which turn a few keys of a scene into many shapes and bodies.
//!
//! Their results feed steps, so they use only arithmetic that is the same on every platform.

mod scatter;
mod soak;
mod stack;
mod surfaces;

pub(crate) use scatter::{Scatter, standing_places};
pub(crate) use soak::{Soak, Throw};
pub(crate) use stack::Stack;
pub(crate) use surfaces::{Terrain, lathe};

/// The most things that one generator makes, so that a slip of the finger cannot exhaust memory.
pub(crate) const MAX_COUNT: u32 = 1_000_000;

/// The name of a generator's member.
pub(crate) fn numbered(prefix: Option<&str>, index: usize) -> Option<String> {
    prefix.map(|prefix| format!("{prefix}{index}"))
}
