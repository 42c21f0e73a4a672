//! Records a Sinew simulation as a replay viewer and physics debugger in one HTML file, which opens offline.
//!
//! ```
//! use sinew::{Body, Collider, Shape, Simulation, hecs};
//! use sinew_viewer::Recorder;
//!
//! let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
//! let ball = world.spawn((Body::dynamic(), Collider::new(Shape::sphere(0.25)?)));
//! sim.sync(&mut world)?;
//!
//! let mut recorder = Recorder::new(Vec::new(), "A fall")?;
//! recorder.catalogue().name(sim.id(ball)?, "ball");
//! for _ in 0..60 {
//!     sim.step(&mut world)?;
//!     recorder.capture(sim.present(&mut world, 1.0, 1.0 / 60.0)?, &world)?;
//! }
//! assert!(recorder.finish()?.starts_with(b"<!doctype html>"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../../docs/viewer.md")]
struct Manual;

mod assets;
mod bake;
mod bone_mesh;
mod catalogue;
mod charts;
mod chunk;
mod clips;
mod highlights;
mod page;
mod recorder;
#[cfg(feature = "scenes")]
mod scene;
mod soft_mesh;
mod sources;
mod timeline;

pub use bake::Baker;
pub use catalogue::Catalogue;
pub use clips::show_clips;
pub use recorder::Recorder;
#[cfg(feature = "scenes")]
pub use scene::SceneRecord;
