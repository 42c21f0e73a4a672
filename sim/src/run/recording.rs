//! How a run is recorded, in a format that another crate knows.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::path::Path;

use super::Playing;
use crate::output::AtomicFile;
use crate::{Error, Scene};

/// What to record of a run. `sinew_viewer::SceneRecord` gives a replay viewer or a glTF animation.
pub trait Record: Debug + Send + Sync {
    /// The file that it makes.
    fn path(&self) -> &Path;

    /// Starts a recording that will hold these steps.
    fn start(&self, scene: &Scene, steps: RangeInclusive<u64>) -> Result<Box<dyn Recording>, Error>;
}

/// A recording under way.
pub trait Recording {
    /// Adds the frame that was last presented.
    fn capture(&mut self, playing: &Playing<'_>) -> Result<(), Error>;

    /// Ends it. Its file appears once that is committed.
    fn finish(self: Box<Self>) -> Result<AtomicFile, Error>;
}
