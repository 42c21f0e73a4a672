//! What every part of Sinew stands on: SIMD lanes, worker threads, transforms, the fixed clock and profiling zones.
//!
//! Everything here gives the same bits at any thread count and SIMD level.

mod bounds;
mod clock;
mod error;
mod hash;
#[doc(hidden)]
pub mod input;
#[doc(hidden)]
pub mod lanes;
pub mod math;
pub mod profile;
mod random;
mod reuse;
mod setters;
mod team;
mod tracked;
mod transform;

pub use bounds::Aabb;
pub use clock::FixedClock;
pub use error::Error;
pub use glam;
pub use hash::StateHasher;
#[doc(inline)]
pub use lanes::SimdLevel;
pub use profile::{Stage, StageTimes};
pub use random::Random;
pub use rayon;
pub use team::{PassTimes, PerWorker, SharedSlice, Team, Workers};
pub use tracked::Tracked;
pub use transform::{Isometry, Transform};
