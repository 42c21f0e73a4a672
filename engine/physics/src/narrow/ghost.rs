//! Tells a coming impact from a near miss.
//!
//! A contact is a plane, which stops more than the shapes would: a box sliding towards the next flush tile, or a ball
//! that clears an edge. So before a new contact stops a body, the shapes are cast against each other.

use glam::DVec3;

use super::job::Job;
use super::task::placed;
use crate::geometry::{Motion, Placed, cast};
use crate::store::{NONE, State};

/// A graze that overlaps by less than this is no impact, in metres.
const GRAZE: f32 = 0.0025;
/// The cast goes on until the contact's plane is this far behind, in metres, but for no more steps than this.
const OVERSHOOT: f32 = 3.0 * GRAZE;
const MAX_STEPS_AHEAD: f32 = 100.0;
/// What acceleration may add to the approach in a step, in metres.
const UNFORESEEN: f32 = 0.002;
/// Between dynamic bodies, and over faces, a contact is doubted only if it closes this far in a step, in metres.
const NOTICEABLE: f32 = 0.01;
/// Another triangle's hit confirms a contact within this cosine of its normal.
const SAME_SIDE: f64 = 0.7;
/// A cast also tries the orientation at the end of the step if the core swings further than this, in metres.
const NOTICEABLE_SWING: f32 = 0.001;

/// Whether a contact that bears no load yet would stop pieces that do not really meet. `siblings` are its pair's jobs.
pub(super) fn is_ghost(state: &State, job: &Job, siblings: &[Job], on_face: bool) -> bool {
    let [(linear_a, _), (linear_b, _)] = job.bodies.map(|body| state.bodies.velocities(body));
    // The last sub-step already keeps the next one from closing the gap.
    let sub_steps = state.settings.sub_steps_in(state.step_seconds) as f32;
    let shift = (linear_b - linear_a) * (state.step_seconds * (1.0 + sub_steps.recip()));
    let (gap, closing) = (job.deepest(), -shift.dot(job.normal()));
    let least_closing = if on_face || state.bodies.is_dynamic(job.bodies[0]) { NOTICEABLE } else { 0.0 };
    let doubted = closing > least_closing && closing + UNFORESEEN > gap;
    if !doubted || gap < -GRAZE || closing * MAX_STEPS_AHEAD < gap + OVERSHOOT {
        return false;
    }
    let motion = (shift * ((gap + OVERSHOOT) / closing).max(1.0)).as_dvec3();
    let (mover, normal) = (placed(state, job.pieces[1], NONE).shrunk(GRAZE.into()), job.normal().as_dvec3());
    let hits = |mover: &Placed<'_>, obstacle: &Placed<'_>, same_side: f64| {
        let impact = cast(obstacle, mover, motion, normal, f64::from(0.2 * GRAZE));
        impact.is_some_and(|impact| impact.contact.is_none_or(|contact| contact.normal.dot(normal) > same_side))
    };
    let obstacle = placed(state, job.pieces[0], job.triangle);
    let others = siblings.iter().filter(|other| other.triangle != job.triangle);
    if hits(&mover, &obstacle, -1.0)
        || others.into_iter().any(|other| hits(&mover, &placed(state, job.pieces[0], other.triangle), SAME_SIDE))
    {
        return false;
    }
    let swing: f32 = job.bodies.iter().map(|&body| state.bodies.travel[body as usize].0[7]).sum();
    swing < NOTICEABLE_SWING
        || !hits(&turned(state, job.bodies[1], &mover), &turned(state, job.bodies[0], &obstacle), -1.0)
}

/// The solid after its body has turned for a step.
fn turned<'a>(state: &State, body: u32, solid: &Placed<'a>) -> Placed<'a> {
    let turn: DVec3 = (state.bodies.velocities(body).1 * state.step_seconds).as_dvec3();
    Motion::turning(state.bodies.centre_pose(body).position.as_dvec3(), turn).carry(solid, 1.0)
}
