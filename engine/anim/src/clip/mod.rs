//! Clips: as files state them, and packed for playing.

mod source;
mod track;

pub use source::SourceClip;
pub use track::{Interpolation, Target, Track};
