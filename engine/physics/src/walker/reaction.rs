//! What the solve has done to the walkers.

use glam::{DVec3, Vec3};

use super::WalkerState;
use super::advance::Advance;
use super::ride::{belt_velocity, body_frame};
use super::slide::NEGLIGIBLE;
use super::store::Controller;
use super::surroundings::{Scratch, velocity_at};
use super::traction::{Held, Stance};
use crate::geometry::Frame;
use crate::lists::NONE;
use crate::query::Found;
use crate::store::State;
use crate::{BodyKind, Physics};

/// A row slips from this share of its bound on.
const SATURATED: f32 = 0.999;
/// A walker that bears no weight is off its ground once it is this far above it, in metres.
const LIFTED: f64 = 1e-3;
/// Dynamic bodies crush a walker when they squeeze it with this acceleration of its mass, in m/s².
const CRUSHING: f32 = 30.0;

impl Physics {
    /// Gives the coupled walkers what the solve did to them, and puts all walkers' bodies exactly where their walkers
    /// are. A walker whose body has been made dynamic follows that instead.
    pub(crate) fn settle_walkers(&mut self) {
        let mut stage = std::mem::take(&mut self.walker_stage);
        for held in stage.held.drain(..) {
            let index = self.state.walkers.find(held.body).filter(|_| self.state.bodies.is_awake(held.body));
            // One that was moved or changed since its plan has none.
            let is_planned = |it: &Controller| it.coupled.is_some() && it.state.under_way;
            if let Some(index) = index.filter(|&index| is_planned(&self.state.walkers.list[index])) {
                self.react(index, &held, &mut stage.scratch.get(0));
            }
        }
        self.walker_stage = stage;
        let State { walkers, bodies, .. } = &mut self.state;
        for Controller { body, state, coupled, .. } in &mut walkers.list {
            match bodies.links[*body as usize].kind {
                _ if !bodies.is_awake(*body) => {}
                BodyKind::Dynamic if coupled.is_none() => state.place(&bodies.frame_pose(*body)),
                _ => bodies.move_centre(*body, &(state.pose() * bodies.info(*body).centre.into())),
            }
        }
    }

    fn react(&mut self, index: usize, held: &Held, scratch: &mut Scratch) {
        let Controller { body, walker, mut state, .. } = self.state.walkers.list[index];
        let (seconds, planned) = (self.state.step_seconds, state.feet);
        let pressure = self.feel_contacts(body, &mut state);
        let change = self.state.bodies.velocities(body).0 - held.velocity;
        state.crushed |= pressure - walker.mass * change.length() > CRUSHING * walker.mass * seconds;

        // Rounding must not move a walker that nothing has touched.
        let is_touched = pressure > 0.0 || held.pushes_off || self.is_tied(body);
        let stray = self.state.bodies.frame_pose(body).position - held.end;
        let (shift, traction) = match held.stance.filter(|_| state.ground.is_some()) {
            Some(stance) => self.react_on_ground(&mut state, held, &stance, stray, is_touched),
            None if is_touched => {
                state.add_velocity(change);
                (stray, Vec3::ZERO)
            }
            None => (DVec3::ZERO, Vec3::ZERO),
        };
        // Its body ends the step at the speed that it has by then, and not at the mean.
        let velocity = state.velocity + if is_touched { change } else { Vec3::ZERO };
        if shift.length() > NEGLIGIBLE {
            let mut advance = Advance::gather(self, (body, &walker, &state), 0.0, &[], scratch);
            advance.be_moved(shift);
            state = advance.state;
        }
        if state.feet != planned || held.stance.is_some_and(|stance| stance.bearer.is_some()) {
            state.velocity += ((state.feet - planned) / f64::from(seconds)).as_vec3();
            self.anchor_anew(&mut state, planned);
        }
        let controller = &mut self.state.walkers.list[index];
        (controller.state, controller.traction) = (state, traction);
        self.state.write_velocities(body, velocity, Vec3::ZERO);
    }

    /// Counts as hits what has pushed a walker, and gives the sum of those impulses' sizes, in N·s.
    fn feel_contacts(&self, body: u32, state: &mut WalkerState) -> f32 {
        let Ok(contacts) = self.contacts(self.state.bodies.id(body)) else { return 0.0 };
        let mut pressure = 0.0;
        for contact in contacts.filter(|contact| contact.impulse > 0.0) {
            let pieces = &self.state.pieces;
            let mut chain = pieces.chain(self.state.bodies.links[contact.other.body.index()].first_piece);
            let (point, normal) = (contact.precise_point().0, contact.normal.into());
            let found = Found { distance: contact.gap.into(), point, normal, triangle: NONE };
            let piece = chain.find(|&piece| pieces.get(piece).collider == contact.other.index);
            piece.into_iter().for_each(|piece| state.add_hit(self.state.hit(piece, &found)));
            pressure += contact.impulse;
        }
        pressure
    }

    /// Takes it along with dynamic ground. It gives how far it has slipped or been lifted, and the rows' last force.
    fn react_on_ground(
        &self,
        state: &mut WalkerState,
        held: &Held,
        stance: &Stance,
        mut stray: DVec3,
        is_touched: bool,
    ) -> (DVec3, Vec3) {
        let forces = [0, 1, 2].map(|row| self.solved_row_sets.impulses[stance.first_row + row].warm_start);
        let along_axes = |parts: [f32; 3]| stance.axes.iter().zip(parts).map(|(axis, part)| *axis * part).sum::<Vec3>();
        let mut slip = (self.state.bodies.velocities(held.body).0 - along_axes(stance.speeds.into())).as_dvec3();
        let mut shift = DVec3::ZERO;
        let bearer = stance.bearer.filter(|_| self.loose_ground_of(state).is_some());
        if let Some(((bearer, grip), ground)) = bearer.zip(state.ground.as_mut()) {
            let point = Frame::new(&self.state.bodies.centre_pose(bearer)).to_world(grip);
            let (its, moved) = (velocity_at(&self.state, bearer, point), point - ground.hit.precise_point().0);
            ground.velocity = (its + belt_velocity(&self.state, &ground.hit)).as_vec3();
            (shift, stray, slip) = (moved, stray + held.end - (state.feet + moved), slip - its);
        } else if !is_touched {
            return (shift, along_axes(forces));
        }
        if forces[1].abs().max(forces[2].abs()) >= SATURATED * stance.most {
            state.knocked += state.vertical().level(slip);
            shift += state.vertical().level(stray);
        }
        let up = state.vertical();
        if forces[0] == 0.0 && up.height(stray) > LIFTED {
            (state.inherited, state.rise, state.ground) = (state.ground_velocity().into(), up.height(slip), None);
            shift += up * up.height(stray);
        }
        (shift, along_axes(forces))
    }

    /// Records where on its ground it stands now that it is no longer at `planned`.
    fn anchor_anew(&self, state: &mut WalkerState, planned: DVec3) {
        let feet = state.feet;
        let Some(ground) = &mut state.ground else { return };
        let Ok(body) = self.state.bodies.slot(ground.hit.collider.body) else { return };
        ground.hit.set_point(ground.hit.precise_point().0 + (feet - planned));
        ground.anchor = body_frame(&self.state, body, Frame::new(&self.state.bodies.centre_pose(body))).to_local(feet);
    }
}
