//! The learned part of a balanced character.

mod build;
mod file;
mod network;

use std::sync::{Arc, OnceLock};

use build::Build;
use network::Network;
pub use network::Weights;
use sinew_core::{SimdLevel, StateHasher};

use crate::{Action, Anatomy, Error, Observation};

/// The network that drives a [`Balanced`](crate::Mode::Balanced) ragdoll, with the build of the bodies that it fits.
/// `sinew train` writes one. It is immutable, and a clone shares the data.
#[derive(Debug, Clone)]
#[doc(alias("controller", "neural network", "safetensors"))]
pub struct Policy(Arc<Data>);

#[derive(Debug)]
struct Data {
    /// Neither is there if the caller decides.
    trained: Option<(Network, Build)>,
    hash: u64,
}

impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        self.0.hash == other.0.hash
    }
}

impl Policy {
    /// That for the built-in humanoid, and for bodies near its proportions at any size.
    pub fn built_in() -> &'static Self {
        static POLICY: OnceLock<Policy> = OnceLock::new();
        POLICY.get_or_init(|| {
            Self::from_bytes(include_bytes!("humanoid.safetensors")).expect("the built-in policy is valid")
        })
    }

    /// One that decides nothing, so that a trainer can.
    #[doc(hidden)]
    pub fn external() -> Self {
        Self(Arc::new(Data { trained: None, hash: 0 }))
    }

    /// For the bodies that it was trained on, which go by `name`. If those are several, it also fits some beyond them.
    #[doc(hidden)]
    pub fn new(weights: &Weights, name: &str, bodies: &[Anatomy]) -> Result<Self, Error> {
        Self::of(weights, Build::of(name, bodies)?)
    }

    fn of(weights: &Weights, build: Build) -> Result<Self, Error> {
        let (network, mut hasher) = (Network::new(weights)?, StateHasher::new());
        weights.tensors().for_each(|(_, _, values)| _ = hasher.add_slice(values));
        Ok(Self(Arc::new(Data { hash: hasher.add_state(&build).finish(), trained: Some((network, build)) })))
    }

    /// The name of the body that it was trained on.
    pub fn body(&self) -> &str {
        self.0.trained.as_ref().map_or("", |(_, build)| &build.name)
    }

    /// A hash of all that it holds, which names it in snapshots.
    pub fn content_hash(&self) -> u64 {
        self.0.hash
    }

    /// Refuses a body that it does not fit.
    pub fn check(&self, anatomy: &Anatomy) -> Result<(), Error> {
        let proportions = build::proportions(anatomy)?;
        self.0.trained.as_ref().map_or(Ok(()), |(_, build)| build.check(proportions))
    }

    /// Its network's numbers.
    #[doc(hidden)]
    pub fn weights(&self) -> Option<&Weights> {
        self.0.trained.as_ref().map(|(network, _)| &network.weights)
    }

    /// Of the body that it was trained on, in metres.
    pub(crate) fn leg_length(&self) -> f32 {
        self.0.trained.as_ref().map_or(1.0, |(_, build)| build.leg_length)
    }

    /// Answers up to 16 observations side by side. The bits do not depend on the level, or on the other lanes.
    #[doc(hidden)]
    pub fn decide(&self, level: SimdLevel, observations: &[Observation], actions: &mut [Action]) {
        self.0.trained.iter().for_each(|(network, _)| network.evaluate(level, observations, actions));
    }
}
