//! Where physics meets animation. It knows nothing of entities, so it can be embedded without the `sinew` crate.

mod error;

pub use error::Error;
