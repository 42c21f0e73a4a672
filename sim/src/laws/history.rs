//! The motion of every body through a run, which is all that a judge sees of the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sinew::Workers;

use super::Verdict;
use crate::health::Motion;
use crate::scene::Group;
use crate::{Error, Playing, Scene};

/// Each of the scene's bodies at one time.
pub(super) type Frame = Vec<Motion>;

/// The start and the end of every step, or else the verdict on a run that did not stay finite.
pub(super) fn record(scene: &Scene) -> Result<Result<Vec<Frame>, Verdict>, Error> {
    let mut playing = Playing::new(scene, Workers::serial())?;
    let mut frames = Vec::new();
    for step in 0..=scene.steps() as usize {
        let lost = |cause: String| Ok(Err(Verdict::new(cause, f64::INFINITY, 0.0, step)));
        if step > 0 {
            // One scene that trips an assertion must not hide the thousands after it.
            match catch_unwind(AssertUnwindSafe(|| playing.step(scene.steps()))) {
                Ok(Ok(())) => {}
                Ok(Err(Error::Engine(error))) => return lost(format!("the step failed: {error}")),
                Ok(Err(error)) => return Err(error),
                Err(_) => return lost("the step panicked".to_owned()),
            }
        }
        let motions = (0..scene.bodies.len()).map(|body| playing.motion(scene.id(Group::Body, body)));
        let Some(frame) = motions.collect::<Option<Frame>>() else {
            return Err(Error::Usage(format!("{}: no law covers a scene that removes bodies", scene.name())));
        };
        if let Some(verdict) = non_finite(scene, &frame, step) {
            return Ok(Err(verdict));
        }
        frames.push(frame);
    }
    Ok(Ok(frames))
}

/// The verdict on a frame, if it holds a NaN or an infinity.
pub(super) fn non_finite(scene: &Scene, frame: &[Motion], step: usize) -> Option<Verdict> {
    let body = frame.iter().position(|motion| !motion.is_finite())?;
    Some(Verdict::new(format!("{} is NaN or infinite", label(scene, body)), f64::INFINITY, 0.0, step))
}

/// What a verdict calls a body.
pub(super) fn label(scene: &Scene, body: usize) -> String {
    scene.bodies[body].name.as_ref().map_or_else(|| format!("`#{body}`"), |name| format!("`{name}`"))
}
