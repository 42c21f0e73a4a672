//! A built-in mannequin, so that scenes and tests need no files.
//!
//! It is 1.8 m tall, stands on `y = 0`, faces +Z with its left towards +X, and rests in a T-pose with no joint rotated.
//! Its clips `idle`, `walk` and `run` loop; the two gaits start as the left foot lands, so they blend in phase.
//! They play in place, and carry their travel as root motion. `get_up_face_up` and `get_up_face_down` end standing at
//! the origin.
//!
//! ```
//! let model = sinew_anim::humanoid::model();
//! let walk = &model.clips()[model.find_clip("walk")?];
//! assert!(walk.duration() > 0.9);
//! # Ok::<(), sinew_anim::Error>(())
//! ```

mod body;
mod bones;
pub(crate) mod former;
mod gait;
mod motion;
mod rising;

use std::sync::OnceLock;

use crate::{Error, Model};

/// The speed at which the `walk` clip's feet do not slide, in m/s.
pub const WALK_SPEED: f32 = 1.4;
/// The speed at which the `run` clip's feet do not slide, in m/s.
pub const RUN_SPEED: f32 = 3.6;

/// The mannequin. It is built once, and every call shares it.
pub fn model() -> Model {
    static MODEL: OnceLock<Model> = OnceLock::new();
    MODEL.get_or_init(|| build().expect("the built-in humanoid is valid")).clone()
}

fn build() -> Result<Model, Error> {
    let skeleton = bones::skeleton()?;
    Model::new(&skeleton, vec![body::part(&skeleton)?], motion::clips(&skeleton)?)
}
