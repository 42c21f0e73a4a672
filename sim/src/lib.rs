//! Scene files, built-in scenes, the headless runner and health metrics for the Sinew engine.

mod difference;
mod error;
mod generate;
mod geometry;
mod health;
mod memory;
mod output;
mod run;
mod saved;
mod scene;
mod trace;

pub use difference::Difference;
pub use error::{Error, Place};
pub use health::Health;
pub use output::write_file;
pub use run::{Playing, Report, Run, SnapshotTimes, StepTimes};
pub use scene::{BuiltIn, Scene};
