//! The motion of every body through a run, which is all that a judge sees of the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sinew::glam::DVec3;
use sinew::{StableId, Workers};

use super::Verdict;
use super::solid::Solid;
use crate::health::Motion;
use crate::scene::{Group, Member};
use crate::{Error, Playing, Scene};

/// Each of the scene's bodies at one time, and then the trunk of each walker and character, and then each soft body.
pub(super) type Frame = Vec<Motion>;

/// The start and the end of every step, or else the verdict on a run that did not stay finite.
pub(super) fn record(scene: &Scene) -> Result<Result<Vec<Frame>, Verdict>, Error> {
    record_from(scene, DVec3::ZERO)
}

/// The same with poses measured from a point.
pub(super) fn record_from(scene: &Scene, origin: DVec3) -> Result<Result<Vec<Frame>, Verdict>, Error> {
    let mut playing = Playing::new(scene, Workers::serial())?;
    let (mut frames, soft) = (Vec::<Frame>::new(), Solid::soft(scene));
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
        let stand_ins = soft.iter().enumerate().map(|(index, solid)| {
            let id = scene.id(Group::Soft, index);
            let angular_velocity = solid.spin_of(playing.sim.soft_body(playing.sim.entity(id)?).ok()?);
            Some(Motion { angular_velocity, ..playing.motion(id)? })
        });
        let Some(mut frame) = motions
            .chain(people(scene).map(|person| trunk(&playing, person.id)))
            .chain(stand_ins)
            .collect::<Option<Frame>>()
        else {
            return Err(Error::Usage(format!("{}: no law covers a scene that removes things", scene.name())));
        };
        // An animated part shows no velocity between steps.
        frame.iter_mut().for_each(|motion| motion.pose.position = (motion.position - origin).as_vec3());
        for (person, motion) in frame.iter_mut().enumerate().skip(scene.bodies.len()).take(people(scene).count()) {
            let before = frames.last().map_or(motion.pose, |last| last[person].pose);
            motion.velocity = (motion.pose.position - before.position) * scene.hz as f32;
        }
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

fn people(scene: &Scene) -> impl Iterator<Item = Member<'_>> {
    scene.members().filter(|member| matches!(member.group, Group::Walker | Group::Character))
}

/// A ragdoll's root part, or else a point that is inside any walker.
fn trunk(playing: &Playing<'_>, id: StableId) -> Option<Motion> {
    let (sim, entity) = (&playing.sim, playing.sim.entity(id)?);
    if let Ok(ragdoll) = sim.ragdoll(entity) {
        return sim.physics().precise_pose(ragdoll.bodies().next()?).map(Motion::resting);
    }
    let radius = sim.walker(entity).map_or(0.0, |walker| walker.radius);
    Some(Motion::resting(sim.precise_pose(entity).ok()? * sinew::Isometry::at(0.0, radius, 0.0)))
}

/// What a verdict calls a body, a person or a soft body.
pub(super) fn label(scene: &Scene, body: usize) -> String {
    let name = match body.checked_sub(scene.bodies.len()) {
        Some(person) => people(scene)
            .chain(scene.members().filter(|it| it.group == Group::Soft))
            .nth(person)
            .and_then(|person| person.name),
        None => scene.bodies[body].name.as_deref(),
    };
    name.map_or_else(|| format!("`#{body}`"), |name| format!("`{name}`"))
}
