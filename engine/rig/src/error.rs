/// Why work on a rig was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No trunk with two arms, two legs and a head was found in the skeleton.
    #[error("the skeleton is not a humanoid's: {0}")]
    NotHumanoid(String),
    /// A bone map, rule file or body is invalid, or does not fit its skeleton.
    #[error("{file}: {cause}")]
    File {
        /// The file's name.
        file: String,
        /// Where in the file the fault lies, and what it is.
        cause: String,
    },
    /// An argument is out of range, or does not fit the others.
    #[error("{0}")]
    Argument(String),
    /// The result is not a valid skeleton, mesh or clip.
    #[error(transparent)]
    Animation(#[from] sinew_anim::Error),
}
