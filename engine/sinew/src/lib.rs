//! Rigid-body physics and character animation as one deterministic simulation on the game's own [`hecs`] world.
//!
//! Spawn an entity with our components and it is simulated; despawn it and it is gone.
//!
//! ```
//! use sinew::{Body, Collider, Shape, Simulation, Transform, hecs};
//!
//! let mut world = hecs::World::new();
//! let mut sim = Simulation::new();
//! world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([50.0, 0.5, 50.0])?)));
//! let ball = world.spawn((Transform::at(0.0, 2.0, 0.0), Body::dynamic(), Collider::new(Shape::sphere(0.25)?)));
//!
//! for _ in 0..300 {
//!     sim.advance(&mut world, 1.0 / 144.0)?;
//! }
//! assert!((sim.frame().pose(ball)?.position.y - 0.25).abs() < 0.001);
//! # Ok::<(), sinew::Error>(())
//! ```

mod bodies;
mod character;
mod components;
pub mod debug;
mod drawing;
mod error;
mod events;
mod explosion;
mod floating;
mod following;
mod frame;
mod joints;
mod kept;
#[cfg(feature = "live")]
pub mod live;
mod queries;
mod registry;
mod schedule;
mod simulation;
mod snapshot;
mod sync;
mod systems;
mod walkers;

pub use character::{BoneHit, Character, CharacterState, DrawnCharacter, DrawnCloth};
pub use components::{Colliders, Refused, StableId};
pub use error::Error;
pub use events::{Event, EventKind, Touch};
pub use frame::Frame;
pub use hecs;
pub use joints::Connection;
pub use kept::KeptState;
pub use queries::Hit;
pub use simulation::Simulation;
pub use sinew_anim as anim;
pub use sinew_anim::{Animator, Graph, Model};
#[cfg(feature = "import")]
pub use sinew_assets as assets;
pub use sinew_character::{
    Anatomy, BodyPart, Capsule, Cloth, Detail, DetailRanges, Hold, JointLimits, Mode, PlacedFoot, Ragdoll,
    RagdollSettings, Segment, SpringBone, Warp, with_travel_from_feet,
};
#[doc(hidden)]
pub use sinew_core::input;
pub use sinew_core::{
    Aabb, FixedClock, Isometry, Random, SimdLevel, Stage, StageTimes, StateHasher, Transform, Workers, glam, math,
    profile, rayon,
};
pub use sinew_paths::{self as paths, Camera, Follower, Formation, Path, Timing, Trail};
pub use sinew_physics as physics;
pub use sinew_physics::{
    Body, BodyKind, BodyState, Collider, Filter, Joint, JointAxis, JointState, Material, Motor, RotationMotor,
    Settings, Shape, Spring, Walker, WalkerState,
};
pub use sinew_rig::{self as rig, Side};
pub use sinew_water::{self as water, Sea, Water, Wave};
pub use snapshot::{EntityState, Restored, Snapshot};
pub use systems::When;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/water.md")]
#[doc = include_str!("../../../docs/paths.md")]
struct WaterAndPathsManual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/characters.md")]
#[doc = include_str!("../../../docs/retargeting.md")]
#[doc = include_str!("../../../docs/rigging.md")]
struct CharacterManual;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/embedding.md")]
#[doc = include_str!("../../../docs/rollback.md")]
#[doc = include_str!("../../../docs/from-rapier.md")]
struct EmbeddingManual;
