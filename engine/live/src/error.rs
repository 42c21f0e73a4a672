/// Why live input could not be set up or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value, packet or log is not what it must be.
    #[error("{0}")]
    Invalid(String),
    /// The character cannot take the pose.
    #[error(transparent)]
    Rig(#[from] sinew_rig::Error),
    /// Its graph cannot take the input.
    #[error(transparent)]
    Anim(#[from] sinew_anim::Error),
}

pub(crate) fn require(holds: bool, cause: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Invalid(cause.to_owned())) }
}
