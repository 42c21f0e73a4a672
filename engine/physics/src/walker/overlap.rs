//! Getting out of the way of what overlaps a walker or runs into it.

use glam::DVec3;

use super::advance::Advance;
use super::slide::NEGLIGIBLE;
use super::surroundings::{Contact, Obstacle, Role, velocity_at};
use super::{UP, level};
use crate::store::State;

const MAX_PUSHES: usize = 24;
/// Shallower overlaps are left alone, in metres.
const TOLERATED_DEPTH: f64 = 2e-5;
/// A walker is crushed beyond this share of its radius.
const CRUSHING_DEPTH: f64 = 0.1;
/// A mover that goes further than this share of the radius in a step is swept, so that it cannot pass the axis.
const FAST_MOVER: f64 = 0.5;
/// A buried walker looks for room this many times, half a radius further each time.
const ESCAPE_TRIES: u32 = 32;
/// Slower dynamic bodies do not knock a walker back, in m/s.
pub(super) const KNOCKING_SPEED: f64 = 0.05;

fn is_fixed(obstacle: &Obstacle) -> bool {
    obstacle.role == Role::Fixed
}

/// The speed along `direction` that a unit impulse gives to the point of a body where it strikes.
pub(super) fn mobility(state: &State, body: u32, point: DVec3, direction: DVec3) -> f64 {
    let lever = (point - state.bodies.centre_pose(body).position.as_dvec3()).cross(direction).as_vec3();
    let (linear, angular) = state.bodies.respond(body, direction.as_vec3(), lever);
    (linear.dot(direction.as_vec3()) + angular.dot(lever)).into()
}

impl Advance<'_> {
    /// Moves by a platform's shift, or less if something fixed scrapes the walker off.
    pub(super) fn be_moved(&mut self, shift: DVec3) {
        self.slide(shift, &is_fixed);
    }

    /// The deepest overlap beyond `depth` with an obstacle of one of the roles.
    fn deepest(&mut self, feet: DVec3, roles: &[Role], depth: f64) -> Option<Contact> {
        self.around.cover(&self.around.swept(feet, feet));
        let mut deepest: Option<Contact> = None;
        for index in 0..self.around.scratch.obstacles.len() {
            if roles.contains(&self.around.scratch.obstacles[index].role) {
                deepest = self.around.contact(index, feet, deepest.map_or(-depth, |known| known.gap)).or(deepest);
            }
        }
        deepest
    }

    /// Leaves the deepest overlap again and again, never into anything fixed. Says whether it is still squeezed.
    fn push_out(&mut self, roles: &[Role]) -> bool {
        // Other walkers are where their platforms take them, so one that jumped beside them looks ahead too.
        let ahead =
            if roles == [Role::Walker] { self.state.inherited * f64::from(self.around.seconds) } else { DVec3::ZERO };
        for _ in 0..MAX_PUSHES {
            let Some(contact) = self.deepest(self.state.feet + ahead, roles, TOLERATED_DEPTH) else { return false };
            let before = self.state.feet;
            if contact.role == Role::Walker {
                let sideways = level(contact.normal).normalize_or(DVec3::X);
                self.slide(sideways * -contact.gap, &|obstacle| obstacle.role != Role::Walker);
            } else if self.around.is_walkable(contact.normal) {
                // Straight up, so that standing on a slope does not creep down it.
                self.be_moved(UP * (-contact.gap / contact.normal.y));
            } else {
                self.note_hit(&contact);
                self.be_moved(contact.normal * -contact.gap);
            }
            if self.state.feet.distance(before) < NEGLIGIBLE {
                break;
            }
        }
        self.deepest(self.state.feet, roles, CRUSHING_DEPTH * self.around.radius()).is_some()
    }

    /// Leaves the overlaps of a place in which the walker was put.
    pub(super) fn find_room(&mut self) {
        const SOLID: [Role; 3] = [Role::Fixed, Role::Mover, Role::Loose];
        let start = self.state.feet;
        if !self.push_out(&SOLID) {
            return;
        }
        let stride = 0.5 * self.around.radius();
        let ways = [UP, DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z];
        for place in (1..=ESCAPE_TRIES).flat_map(|tries| ways.map(|way| start + way * (f64::from(tries) * stride))) {
            if self.deepest(place, &SOLID, TOLERATED_DEPTH).is_none() {
                self.state.feet = place;
                return;
            }
        }
    }

    /// Gives way to other walkers and then to movers. `carried` is how far its ground has already taken it.
    pub(super) fn give_way(&mut self, carried: DVec3) {
        self.push_out(&[Role::Walker]);
        self.flee_fast_movers(carried);
        self.state.crushed = self.push_out(&[Role::Fixed, Role::Mover]);
    }

    fn flee_fast_movers(&mut self, carried: DVec3) {
        let (state, seconds) = (&self.around.physics.state, f64::from(self.around.seconds));
        let mut done = None;
        loop {
            let is_next = |obstacle: &&Obstacle| obstacle.role == Role::Mover && Some(obstacle.piece) > done;
            let Some(&Obstacle { piece, body, .. }) = self.around.scratch.obstacles.iter().find(is_next) else {
                return;
            };
            done = Some(piece);
            let middle = self.state.feet + UP * (0.5 * self.around.height());
            let shift = velocity_at(state, body, middle) * seconds - carried;
            if body == self.around.ground || shift.length() < FAST_MOVER * self.around.radius() {
                continue;
            }
            // Seen from the mover, the walker comes from where it would be if it had gone along.
            let stop = self.around.cast(self.state.feet + shift, -shift, &|obstacle| obstacle.piece == piece);
            if let Some((share, contact)) = stop {
                self.note_hit(&contact);
                self.be_moved(contact.normal * (shift.dot(contact.normal) * (1.0 - share)));
            }
        }
    }

    /// Counts as hit the dynamic bodies that it ends within a sub-step of, since the solver looks that far ahead.
    pub(super) fn note_near_misses(&mut self) {
        let (state, velocity) = (&self.around.physics.state, self.state.velocity.as_dvec3());
        let sub_step = f64::from(self.around.seconds) / f64::from(state.settings.sub_steps_in(self.around.seconds));
        let reach = (velocity - self.around.ground_velocity.as_dvec3()).length() * sub_step;
        for index in 0..self.around.scratch.obstacles.len() {
            if self.around.scratch.obstacles[index].role != Role::Loose {
                continue;
            }
            let Some(contact) = self.around.contact(index, self.state.feet, reach) else { continue };
            let closing = (velocity_at(state, contact.body, contact.point) - velocity).dot(contact.normal);
            if closing > KNOCKING_SPEED && closing * sub_step > contact.gap && !self.around.is_walkable(contact.normal)
            {
                self.note_hit(&contact);
            }
        }
    }

    /// Takes up the momentum of dynamic bodies that reach the walker in this step, as in a collision with no bounce.
    pub(super) fn be_struck(&mut self) {
        let (state, walker) = (&self.around.physics.state, self.around.walker);
        // The solver starts to brake a body one sub-step before it arrives.
        let sub_steps = f64::from(state.settings.sub_steps_in(self.around.seconds));
        let (seconds, ground) =
            (f64::from(self.around.seconds) * (1.0 + sub_steps.recip()), self.around.ground_velocity.as_dvec3());
        for index in 0..self.around.scratch.obstacles.len() {
            let Obstacle { role, body, .. } = self.around.scratch.obstacles[index];
            if role != Role::Loose || !state.bodies.is_awake(body) {
                continue;
            }
            let (linear, angular) = state.bodies.velocities(body);
            let fastest = f64::from(linear.length() + angular.length() * state.bodies.reach(body));
            let Some(contact) = self.around.contact(index, self.state.feet, fastest * seconds) else { continue };
            let (velocity, away) = (velocity_at(state, body, contact.point) - ground, level(contact.normal));
            let own = self.state.knocked + self.state.inherited + level(walker.velocity.into());
            let closing = (velocity - own).dot(contact.normal);
            let is_coming = velocity.dot(contact.normal) > KNOCKING_SPEED && closing * seconds > contact.gap.max(0.0);
            if is_coming && !self.around.is_walkable(contact.normal) {
                let yielding = away.length_squared()
                    + f64::from(walker.mass) * mobility(state, body, contact.point, contact.normal);
                if yielding > 0.0 {
                    self.state.knocked += away * (closing / yielding);
                }
                self.note_hit(&contact);
            }
        }
    }
}
