//! Deterministic water: Gerstner waves, an FFT ocean and a shallow-water grid behind one set of queries, and buoyancy.
//!
//! ```
//! use sinew_core::Workers;
//! use sinew_water::{Sea, Wave};
//!
//! let mut water = Sea::new().wave(Wave::new(0.5, 20.0).steepness(0.8).direction([1.0, 0.0])).build()?;
//! assert!((water.height([0.0, 0.0]) - 0.5).abs() < 1e-5);
//!
//! // A wave 20 m long travels at 5.59 m/s.
//! water.step(&mut Workers::serial(), 1.0)?;
//! assert!((water.height([5.59, 0.0]) - 0.5).abs() < 1e-3);
//! # Ok::<(), sinew_water::Error>(())
//! ```

mod buoyancy;
mod disturbance;
mod error;
mod kernel;
mod map;
mod mesh;
mod ocean;
mod probe;
mod query;
mod sea;
mod shader;
mod shallow;
mod shore;
mod spectrum;
mod water;
mod wave;

pub use buoyancy::{Buoyancy, Floater, Load, Memory, Solid};
pub use error::Error;
pub use map::HeightMap;
pub use mesh::{Patch, Vertex};
pub use ocean::Ocean;
pub use query::Sample;
pub use sea::Sea;
pub use shader::{GLSL, Uniforms, WGSL, WaveUniform};
pub use shallow::{DRY, Grid};
pub use spectrum::Spectrum;
pub use water::Water;
pub use wave::{MAX_WAVES, Wave};
