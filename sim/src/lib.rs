//! Scene files, built-in scenes, the headless runner and health metrics for the Sinew engine.

#[cfg(doctest)]
#[doc = include_str!("../../docs/scenes.md")]
struct Manual;

mod batch;
mod body;
mod difference;
mod error;
mod generate;
mod geometry;
mod health;
mod laws;
mod memory;
mod motions;
mod output;
mod reader;
mod run;
mod scene;
mod sweep;
mod table;
mod trace;
mod tune;

pub use batch::Batch;
pub use difference::Difference;
pub use error::{Error, Fault, Place};
pub use health::Health;
pub use laws::{Law, Sample, Verdict};
#[doc(hidden)]
pub use motions::join_clips;
pub use output::{AtomicFile, write_file};
pub use reader::Placed;
pub use run::{LiveRun, Playing, Record, Recording, Report, Run, SnapshotTimes, StepTimes};
#[doc(hidden)]
pub use scene::check_not_an_input;
pub use scene::{BuiltIn, KeyContext, Overrides, Scene, SceneKey, SceneKeys, Spawner};
pub use sweep::{Ledger, Row, Sweep, Trial};
pub use tune::{Comparison, Tuned, Tuning};
