/// What can go wrong with a character.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A description holds a value that makes no sense.
    #[error("{place}: {cause}")]
    Invalid {
        /// What holds the value.
        place: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The physics refused something.
    #[error(transparent)]
    Physics(#[from] sinew_physics::Error),
    /// A clip could not be retargeted.
    #[error(transparent)]
    Rig(#[from] sinew_rig::Error),
    /// The animation runtime refused something.
    #[error(transparent)]
    Animation(#[from] sinew_anim::Error),
}

impl Error {
    /// A value at `place` that makes no sense.
    #[doc(hidden)]
    pub fn invalid(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::Invalid { place: place.into(), cause: cause.into() }
    }
}
