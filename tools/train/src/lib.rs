//! Trains the [`Policy`](sinew::Policy) of a balanced character, on the processor alone. A game needs none of this.

mod arena;
mod draws;
mod evaluation;
mod network;
mod ppo;
mod repertoire;
mod reward;
mod shoves;
mod styles;
mod task;
mod training;

pub use evaluation::Report;
pub use repertoire::Repertoire;
pub use task::{Outcome, Task};
pub use training::{CurvePoint, Training};

/// What can go wrong in training.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The engine refused the model, a clip or the policy.
    #[error(transparent)]
    Engine(#[from] sinew::Error),
    /// The model is no humanoid.
    #[error(transparent)]
    Rig(#[from] sinew::rig::Error),
    /// What was asked for cannot be trained.
    #[error("{0}")]
    Usage(String),
}

/// Any error of the engine's crates.
fn engine(error: impl Into<sinew::Error>) -> Error {
    Error::Engine(error.into())
}

type Result<T> = std::result::Result<T, Error>;

/// A policy decides at this rate, which is usually at every second step.
const DECISION_HZ: f64 = 30.0;
const STEPS_PER_DECISION: usize = 2;
const DECISION_SECONDS: f32 = 1.0 / DECISION_HZ as f32;
