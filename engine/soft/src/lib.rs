//! Ropes, cloth, elastic solids and balloons, which push rigid bodies and are pushed by them.
//!
//! ```
//! use sinew_core::Workers;
//! use sinew_physics::{Body, Physics, Shape};
//! use sinew_soft::{Holder, Pin, Region, SoftBodies, SoftBody, SoftSolver};
//!
//! let (mut physics, mut workers) = (Physics::new(), Workers::serial());
//! let load = physics.add_body([0.0, -2.2, 0.0], Body::dynamic().mass(100.0), [Shape::sphere(0.2)?])?;
//!
//! let (mut soft, mut solver, rope) = (SoftBodies::default(), SoftSolver::default(), 1);
//! soft.set(&mut physics, rope, &SoftBody::rope(&[[0.0; 3], [0.0, -2.0, 0.0]]), [0.0; 3])?;
//! let ends = [(0, Holder::World), (20, Holder::Body(load))];
//! soft.set_pins(&mut physics, rope, &ends.map(|(node, holder)| Pin { region: Region::Node(node), holder }))?;
//! for _ in 0..60 {
//!     workers.run(|team| soft.step(&mut solver, &mut physics, team, 1.0 / 60.0))?;
//! }
//! assert!((physics.state(load)?.pose.position.y + 2.2).abs() < 0.01);
//! # Ok::<(), sinew_soft::Error>(())
//! ```

// The derive macros name their traits by this crate.
extern crate sinew_core as sinew;

mod asset;
mod description;
mod elements;
mod garment;
mod geometry;
mod ground;
mod island;
mod mesh;
mod meshing;
mod pins;
mod ray;
mod reel;
mod state;
mod step;
mod supports;
mod survey;
mod transfer;
mod world;

pub use description::{SoftBody, SoftKind};
#[doc(hidden)]
pub use garment::{Fitting, Garment, GarmentSolver, Limb};
pub use island::Fluid;
pub use pins::{Holder, Pin, Region};
pub use ray::SoftHit;
pub use state::SoftState;
pub use step::SoftSolver;
pub use survey::Surroundings;
pub use world::{Partner, SoftBodies, SoftEvent, SoftTouch};

/// The most nodes that one soft body may have.
pub const MAX_NODES: usize = 250_000;
/// The most sub-steps a second that a soft body's material may ask for.
pub const MAX_RATE: f32 = 1e6;

/// Why a call was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A body is gone.
    #[error(transparent)]
    Physics(#[from] sinew_physics::Error),
    /// A value is out of its range, or does not suit the others.
    #[error("a soft body's `{key}` {fault}")]
    #[non_exhaustive]
    BadValue {
        /// Its name.
        key: &'static str,
        /// What is wrong with it.
        fault: String,
    },
    /// A step has taken the soft body of this id past all numbers. It has been left where it was, at rest.
    #[error(
        "a soft body's motion has overflowed, so it was stopped; a force, a speed or a mass about it is far too great"
    )]
    Overflow(u64),
    /// No soft body has that id.
    #[error("there is no such soft body")]
    NoSoftBody,
}

impl Error {
    fn bad(key: &'static str, fault: impl Into<String>) -> Self {
        Self::BadValue { key, fault: fault.into() }
    }

    fn unless(holds: bool, key: &'static str, fault: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::bad(key, fault)) }
    }

    fn unless_few(nodes: f64, key: &'static str) -> Result<(), Self> {
        match nodes <= MAX_NODES as f64 {
            true => Ok(()),
            false => Err(Self::bad(key, format!("gives {nodes:.0} nodes, and the limit is {MAX_NODES}"))),
        }
    }
}
