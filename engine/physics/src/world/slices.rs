//! Takes a step in slices where bodies turn too fast for one set of contacts, or for the joints' sub-steps.
//!
//! Each slice finds its own pairs and manifolds. To the caller they are one step: forces act in all of them, and contacts,
//! events and joints' reactions cover the whole.

use sinew_core::Team;
use sinew_core::lanes::Row;

use crate::Physics;
use crate::lists::NONE;
use crate::narrow::course;
use crate::settings::TRUSTED_TURN;
use crate::solver::price_of;
use crate::store::{Slicing, State};

/// The most that a joint's anchor may swing round its body in a sub-step, in radians, in a small world.
const MOST_SWING: f32 = 0.09;
/// Sub-steps are made no more than this many times as short.
const MOST_FINENESS: u32 = 32;
/// Contacts are worth so many slices that this many bodies are stepped, up to the second number.
const SLICED_BODIES: usize = 512;
const MOST_SLICES: usize = 32;

/// What a slice overwrites of an awake body.
#[derive(Clone, Copy)]
pub(super) struct Start {
    slot: u32,
    pose: Row,
    force: Row,
}

/// Decides from the manifolds of the whole step.
fn plan(state: &State) -> Option<Slicing> {
    let (usual, step_seconds) = (state.slicing().sub_steps, state.step_seconds);
    let affordable = (SLICED_BODIES / state.bodies.awake.len().max(1)).min(MOST_SLICES) as u32;
    let wanted =
        if affordable > 1 { ((contact_turn(state) / TRUSTED_TURN).ceil() as u32).clamp(1, affordable) } else { 1 };
    let most_swing = MOST_SWING * price_of(state) * usual as f32 / step_seconds;
    let swing = state.joints.fastest_swing(&state.bodies, most_swing) / most_swing;
    let fineness = (swing.ceil() as u32).max(wanted.div_ceil(usual)).clamp(1, MOST_FINENESS).next_power_of_two();
    let sub_steps = usual * fineness;
    let count = (wanted..sub_steps).find(|&count| sub_steps.is_multiple_of(count)).unwrap_or(sub_steps);
    (count > 1 || fineness > 1).then_some(Slicing {
        step_seconds,
        count,
        index: 0,
        sub_steps: sub_steps / count,
        fineness,
    })
}

/// The most that a body with a contact may turn in this step, in radians: by its spin, or by what an impact gives it.
fn contact_turn(state: &State) -> f32 {
    let (bodies, mut most) = (&state.bodies, 0f32);
    for constraint in state.pairs.colours.constraints() {
        let [a, b] = constraint.bodies.map(|body| bodies.travel[body as usize].back());
        let manifold = &state.pairs.manifolds[constraint.manifold as usize];
        let closing = (a - b).truncate().dot(manifold.normal());
        if closing + a.w + b.w > manifold.gap() {
            for body in constraint.bodies {
                let knocked = if bodies.is_dynamic(body) { closing / bodies.reach(body) } else { 0.0 };
                most = most.max(knocked).max(turning_of(state, body));
            }
        }
    }
    most
}

/// How far a body's surface turns in the step, in radians. A ball's does not, nor a wheel's about its axle.
fn turning_of(state: &State, body: u32) -> f32 {
    let (bodies, pieces) = (&state.bodies, &state.pieces);
    let turn = bodies.velocities(body).1 * state.step_seconds;
    let first = bodies.links[body as usize].first_piece;
    if turn.length() < TRUSTED_TURN || bodies.travel[body as usize].back().w == 0.0 {
        return 0.0;
    }
    if pieces.get(first).geometry.convex().is_none() || pieces.chain(first).nth(1).is_some() {
        return turn.length();
    }
    let course = course(state, first, NONE);
    turn.length().min((course.orbit + course.swing) as f32 / bodies.reach(body))
}

impl Physics {
    /// Solves, moves and sweeps the bodies through the step. Its narrow phase must have run.
    pub(super) fn advance(&mut self, team: &Team<'_>) {
        self.state.touches.forget_brief_contacts();
        self.row_sets.spread_waking(&mut self.state);
        let Some(slicing) = plan(&self.state) else { return self.advance_slice(team) };
        self.state.step_seconds = slicing.step_seconds / slicing.count as f32;
        self.starts.clear();
        for index in 0..slicing.count {
            self.state.slicing = Some(Slicing { index, ..slicing });
            if slicing.count > 1 {
                self.refit.awake_bodies(team, &mut self.state);
                self.broad_phase(team);
                self.narrow_phase(team);
                self.row_sets.spread_waking(&mut self.state);
            }
            // Until the step ends, the awake list only grows.
            let bodies = &mut self.state.bodies;
            for &slot in &bodies.awake[self.starts.len()..] {
                self.starts.push(Start { slot, pose: bodies.pose[slot as usize], force: bodies.force[slot as usize] });
            }
            self.starts.iter().for_each(|start| bodies.force[start.slot as usize] = start.force);
            self.advance_slice(team);
            if index + 1 < slicing.count {
                self.state.note_brief_contacts();
            }
        }
        self.starts.iter().for_each(|start| self.state.bodies.previous[start.slot as usize] = start.pose);
        self.state.merge_brief_contacts();
        (self.state.step_seconds, self.state.slicing) = (slicing.step_seconds, None);
    }

    fn advance_slice(&mut self, team: &Team<'_>) {
        self.solver.run(team, &mut self.state, &mut self.row_sets, &mut self.sub_step_forces, &self.held_panic);
        let suspects = self.solver.fast_bodies().chain(self.narrow.suspects());
        self.sweeps.run(team, &mut self.state, self.hooks.as_deref(), suspects);
    }
}
