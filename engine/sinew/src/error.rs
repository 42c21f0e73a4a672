use hecs::Entity;

use crate::StableId;

/// Why a call was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A clock, thread pool or SIMD level is wrong.
    #[error(transparent)]
    Core(#[from] sinew_core::Error),
    /// A body, shape, joint, walker or query is wrong.
    #[error(transparent)]
    Physics(#[from] sinew_physics::Error),
    /// A clip, graph, parameter or model is wrong.
    #[error(transparent)]
    Animation(#[from] sinew_anim::Error),
    /// A ragdoll, or something else that joins physics to animation, is wrong.
    #[error(transparent)]
    Character(#[from] sinew_character::Error),
    /// A path, or what follows it, is wrong.
    #[error(transparent)]
    Paths(#[from] sinew_paths::Error),
    /// Some water is wrong.
    #[error(transparent)]
    Water(#[from] sinew_water::Error),
    /// The entity is not simulated, or not as what the call needs.
    #[error("entity {entity:?} has no simulated {part}; a new entity joins at the next `sync`, `step` or `advance`")]
    #[non_exhaustive]
    Missing {
        /// The entity that was named.
        entity: Entity,
        /// What it lacks.
        part: &'static str,
    },
    /// An entity's components are wrong. It has been given a [`Refused`](crate::Refused); the others have joined.
    #[error("entity {entity:?} cannot be simulated: {cause}")]
    #[non_exhaustive]
    Refused {
        /// The first such entity.
        entity: Entity,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// Two entities have one id.
    #[error("the stable id {0} belongs to another entity")]
    IdTaken(StableId),
    /// A snapshot or entity state is damaged, or does not fit this simulation.
    #[error("{0}")]
    Snapshot(String),
    /// Live input, or its settings, are wrong.
    #[error("{0}")]
    Live(String),
    /// The call makes no sense here.
    #[error("{0}")]
    Unsupported(&'static str),
}
