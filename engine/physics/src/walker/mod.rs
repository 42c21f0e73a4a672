//! Capsule character controllers.
//!
//! A walker moves among its surroundings as they will be at the end of the step, so it never lags a platform. Its
//! kinematic body then follows during the solve.

mod advance;
mod description;
mod footing;
mod overlap;
mod pushes;
mod slide;
mod stage;
mod state;
mod store;
mod surroundings;
mod world;

pub use description::Walker;
pub(crate) use stage::WalkerStage;
pub use state::WalkerState;
pub(crate) use store::Walkers;

use glam::DVec3;

const UP: DVec3 = DVec3::Y;

#[inline]
fn level(vector: DVec3) -> DVec3 {
    vector.with_y(0.0)
}
