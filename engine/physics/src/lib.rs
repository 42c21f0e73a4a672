//! Deterministic rigid-body physics in SIMD lanes. It needs no ECS and none of Sinew's animation.
//!
//! ```
//! use sinew_core::Workers;
//! use sinew_physics::{Body, Physics, Shape};
//!
//! let mut physics = Physics::new();
//! physics.add_body([0.0, -0.5, 0.0], Body::fixed(), [Shape::cuboid([50.0, 0.5, 50.0])?])?;
//! let ball = physics.add_body([0.0, 2.0, 0.0], Body::dynamic(), [Shape::sphere(0.25)?])?;
//!
//! let mut workers = Workers::default();
//! for _ in 0..120 {
//!     physics.step(&mut workers, 1.0 / 60.0)?;
//! }
//! assert!((physics.state(ball)?.pose.position.y - 0.25).abs() < 0.001);
//! # Ok::<(), sinew_physics::Error>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../../docs/physics.md")]
#[doc = include_str!("../../../docs/queries.md")]
#[doc = include_str!("../../../docs/shapes.md")]
#[doc = include_str!("../../../docs/walkers.md")]
struct Manual;

// The derive macros name their traits by this crate.
extern crate sinew_core as sinew;

mod body;
mod broad;
mod collider;
mod constraint;
mod divided;
mod error;
mod events;
mod fracture;
mod geometry;
mod gravity;
mod hooks;
mod id;
mod joint;
mod lists;
mod material;
mod narrow;
mod query;
mod settings;
mod shape;
mod sleep;
mod solver;
mod store;
mod stored;
mod sweep;
mod tree;
mod view;
mod walker;
mod wide;
mod world;

pub use body::{Body, BodyKind, BodyState};
pub use collider::Collider;
pub use constraint::{ConstraintId, ConstraintRow, ConstraintSolver, RowImpulse, RowMeasure, SolverPass};
pub use constraint::{SubStep, SubStepForce};
pub use error::Error;
pub use events::{Contact, Event, EventKind};
pub use fracture::{Blow, Fragment};
pub use gravity::GravityField;
pub use hooks::{ColliderId, ContactEdit, ContactHooks};
pub use id::{BodyId, JointId};
pub use joint::{Joint, JointAxis, JointBreak, JointKind, JointState, Motor, RotationMotor, Spring};
pub use material::{Combine, Material};
#[doc(hidden)]
pub use query::BoxTree;
#[doc(hidden)]
pub use query::explosion::Blast;
pub use query::{Filter, Gap, Hit, NearPart, WheelCast, WheelCaster, WheelHit};
pub use settings::{BroadPhaseKind, Settings};
pub use shape::{Decomposition, Form, Shape};
pub use solver::SolverBodies;
pub use store::Chunk;
pub use view::View;
pub use walker::{Walker, WalkerState};
pub use world::{ContactPoint, Counts, Physics, Snapshot, Standing};
