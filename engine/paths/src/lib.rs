//! Lagrange interpolation, paths made of it, and what moves along them.
//!
//! ```
//! use sinew_paths::{Follower, Path, Timing};
//!
//! let path = Path::through(&[[0.0, 0.0, 0.0], [4.0, 1.0, 0.0], [4.0, 2.0, 5.0], [0.0, 0.0, 9.0]])?;
//! let mut follower = Follower::new(&path, Timing::speed(2.0))?;
//! follower.step(1.5);
//! assert!(follower.pose().position.distance(path.position(3.0)) <= path.error_bound());
//! # Ok::<(), sinew_paths::Error>(())
//! ```

// The derive macros name their traits by this crate.
extern crate sinew_core as sinew;

mod camera;
mod curve;
mod ease;
mod error;
mod follower;
mod formation;
mod lagrange;
mod path;
mod timing;
mod trail;
mod turn;
mod value;

pub use camera::{Camera, Shot, View};
pub use curve::{Curve, CurveBuilder, Kind, Spacing};
pub use ease::{Ease, SpeedCurve};
pub use error::Error;
pub use follower::{Facing, Follower};
pub use formation::Formation;
pub use lagrange::{Lagrange, chebyshev_nodes};
pub use path::{Nearest, Path};
pub use timing::{Repeat, Timing};
pub use trail::{Particle, Trail};
pub use value::Value;
