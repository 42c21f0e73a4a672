//! The physics crate as its users see it.

mod bodies;
