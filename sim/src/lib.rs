//! Scene files, built-in scenes, the headless runner and health metrics for the Sinew engine.

mod batch;
mod difference;
mod error;
mod generate;
mod geometry;
mod health;
mod laws;
mod memory;
mod motions;
mod output;
mod run;
mod saved;
mod scene;
mod sweep;
mod trace;
mod tune;

pub use batch::Batch;
pub use difference::Difference;
pub use error::{Error, Place};
pub use health::Health;
pub use laws::{Law, Sample, Verdict};
#[doc(hidden)]
pub use motions::join_clips;
#[doc(hidden)]
pub use output::AtomicFile;
pub use output::write_file;
pub use run::{LiveRun, Playing, Record, Recording, Report, Run, SnapshotTimes, StepTimes};
#[doc(hidden)]
pub use scene::check_inputs_spared;
pub use scene::{BuiltIn, Overrides, Scene};
pub use sweep::{Ledger, Row, Sweep, Trial};
pub use tune::{Comparison, Tuned, Tuning};
