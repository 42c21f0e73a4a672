//! Sets a coupled walker's body going, and gives the solver the rows that stand for its legs and for the walls by it.

use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};
use sinew_core::DIsometry;

use super::WalkerState;
use super::plan::Coupling;
use super::store::Controller;
use super::surroundings::centre_ahead;
use crate::constraint::MOST_ROWS;
use crate::store::row_of;
use crate::{ConstraintRow, Physics};

/// A change of gait is made at once. Dynamic ground has the reaction at this share of the walker's weight, which usual
/// friction holds, so that a light board does not shoot from under its feet.
const GRIP: f32 = 0.4;

/// What is needed after the solve to tell how it changed a walker's move.
#[derive(Debug, Clone, Copy)]
pub(super) struct Held {
    pub(super) body: u32,
    /// Where its body's frame is to end, and with what velocity.
    pub(super) end: DVec3,
    pub(super) velocity: Vec3,
    /// Whether it has pushed off from a dynamic body.
    pub(super) pushes_off: bool,
    pub(super) stance: Option<Stance>,
}

/// The rows that hold a walker on its ground: upwards, and along two level axes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stance {
    pub(super) first_row: usize,
    pub(super) axes: [Vec3; 3],
    pub(super) speeds: Vec3,
    /// The most force along each level axis, in N.
    pub(super) most: f32,
    /// Its ground if that is dynamic, with the point that bears it in the frame of that body's centre of mass.
    pub(super) bearer: Option<(u32, DVec3)>,
}

impl Physics {
    /// The controller has the planned state. `shove` is the force with which it pushes other bodies.
    pub(super) fn hold(&mut self, index: usize, before: &WalkerState, coupling: &Coupling, shove: Vec3) -> Held {
        let controller @ Controller { body, walker, state, .. } = self.state.walkers.list[index];
        let (seconds, velocity) = (self.state.step_seconds, coupling.velocity());
        let bearer = self.loose_ground_of(&state).map(|ground| (ground, coupling.grip));
        let shift = bearer.zip(state.ground()).map_or(DVec3::ZERO, |((ground, grip), hit)| {
            centre_ahead(&self.state, ground, seconds).to_world(grip) - hit.precise_point().0
        });
        let mut held = Held { body, end: state.feet + shift, velocity, pushes_off: false, stance: None };
        // What the ground must take from the walker in this step, as a velocity.
        let mut excess = Vec3::ZERO;
        let (mut weight, up) = (Vec3::ZERO, state.up());
        if state.ground.is_some() {
            weight = up * (walker.mass * state.gravity(&walker, &self.state).0 + controller.force.dot(up)).min(0.0);
            if bearer.is_some() {
                excess = (coupling.incoming - coupling.carrying - state.knocked).as_vec3();
            }
            let spare =
                walker.braking * coupling.spare_braking as f32 + excess.reject_from_normalized(up).length() / seconds;
            let most = walker.mass * spare + if bearer.is_some() { shove.length() } else { 0.0 };
            held.stance = Some(self.add_stance(&controller, velocity, most, bearer, weight));
        } else if let Some((ground, hit)) = self.loose_ground_of(before).zip(before.ground()).filter(|_| before.jumps) {
            (excess, held.pushes_off) = (up * -before.rise as f32, true);
            let row = self.row_against(Some((ground, hit.precise_point().0)), up, velocity).bounds(0.0, f32::INFINITY);
            self.add_rows(Some(ground), body, &[row]);
            self.disturb(ground);
        }
        self.pay_for_gait(index, coupling.pace.as_vec3(), bearer, shove);
        self.add_walls(&controller, coupling, bearer.map(|(ground, _)| ground));

        let start = held.end - (velocity * seconds).as_dvec3();
        if self.state.bodies.is_awake(body) || state.feet != before.feet || velocity != Vec3::ZERO {
            self.set_going(body, DIsometry { position: start, ..before.pose() }, velocity + excess);
        }
        self.state.bodies.force[body as usize] = row_of(weight, Vec3::ZERO);
        held
    }

    pub(super) fn loose_ground_of(&self, state: &WalkerState) -> Option<u32> {
        let body = self.state.bodies.slot(state.ground()?.collider.body).ok()?;
        (self.state.is_loose(body) && self.state.bodies.info(body).body.enabled).then_some(body)
    }

    /// Puts a body where it starts the solve. One that only goes along with its ground may fall asleep with that.
    fn set_going(&mut self, body: u32, start: DIsometry, velocity: Vec3) {
        let bodies = &self.state.bodies;
        let centre = start * bodies.info(body).centre.into();
        let has_moved = bodies.row_for(body, &centre).front() != bodies.pose[body as usize].front();
        if !has_moved && velocity == self.state.bodies.velocities(body).0 {
            return;
        }
        self.state.rouse(body);
        if has_moved {
            self.state.bodies.move_centre(body, &centre);
            self.state.doubt_pairs(body);
        }
        self.state.write_velocities(body, velocity, Vec3::ZERO);
        self.refit_body(body);
    }

    /// A row that holds the speed which a walker with `velocity` has along `axis`, against a point of a body or the world.
    fn row_against(&self, other: Option<(u32, DVec3)>, axis: Vec3, velocity: Vec3) -> ConstraintRow {
        let (lever, its) = other.map_or((Vec3::ZERO, Vec3::ZERO), |(body, point)| {
            let (lever, (linear, angular)) =
                ((point - self.state.bodies.centre_pose(body).position).as_vec3(), self.state.bodies.velocities(body));
            (lever, linear + angular.cross(lever))
        });
        ConstraintRow::linear(axis, [lever, Vec3::ZERO]).speed((velocity - its).dot(axis))
    }

    /// Gives the index of the first row.
    fn add_rows(&mut self, other: Option<u32>, body: u32, rows: &[ConstraintRow]) -> usize {
        let bodies = &self.state.bodies;
        self.row_sets.add(other.map(|other| bodies.id(other)), bodies.id(body), rows)
    }

    fn add_stance(
        &mut self,
        controller: &Controller,
        velocity: Vec3,
        most: f32,
        bearer: Option<(u32, DVec3)>,
        weight: Vec3,
    ) -> Stance {
        // The bounds are square, so one side faces the load.
        let (up, aside) = (controller.state.up(), controller.state.upright * Vec3::X);
        let along = controller.state.vertical().level(controller.traction).as_vec3().normalize_or(aside);
        let axes = [up, along, along.cross(up)];
        let point =
            bearer.map(|(body, grip)| (body, self.state.bodies.centre_pose(body).transform_point(grip.as_vec3())));
        let start = if controller.traction == Vec3::ZERO { -weight } else { controller.traction };
        let rows = axes.map(|axis| {
            let row = self.row_against(point, axis, velocity).warm_start(start.dot(axis));
            if axis == up { row.bounds(0.0, f32::INFINITY) } else { row.bounds(-most, most) }
        });
        let first_row = self.add_rows(bearer.map(|(body, _)| body), controller.body, &rows);
        Stance { first_row, axes, speeds: rows.map(|row| row.speed).into(), most, bearer }
    }

    /// Has dynamic ground feel the changes of a walker's gait, and its shove.
    fn pay_for_gait(&mut self, index: usize, pace: Vec3, bearer: Option<(u32, DVec3)>, shove: Vec3) {
        let Controller { walker, state, .. } = &self.state.walkers.list[index];
        let (gravity, controller) = (state.gravity(walker, &self.state).0.abs(), &mut self.state.walkers.list[index]);
        let Some((ground, grip)) = bearer else { return controller.paid_gait = pace };
        let change = (pace - controller.paid_gait).clamp_length_max(GRIP * gravity * self.state.step_seconds);
        controller.paid_gait += change;
        let force = -change * (controller.walker.mass / self.state.step_seconds) - shove;
        if force != Vec3::ZERO {
            let lever = self.state.bodies.centre_pose(ground).rotation * grip.as_vec3();
            self.state.wake(ground);
            let row = &mut self.state.bodies.force[ground as usize];
            *row = row_of(row.front().truncate() + force, row.back().truncate() + lever.cross(force));
        }
    }

    /// Each wall lets the walker stray from its plan by its gap. Those of its dynamic ground feel what they bear.
    fn add_walls(&mut self, controller: &Controller, coupling: &Coupling, bearer: Option<u32>) {
        let is_bearers = |body: u32| Some(body).filter(|_| bearer == Some(body));
        for other in [None].into_iter().chain(bearer.map(Some)) {
            let walls = coupling.walls.iter().filter(|wall| is_bearers(wall.body) == other);
            let rows = walls.map(|wall| {
                let point = wall.point - coupling.carrying * f64::from(self.state.step_seconds);
                let row = self.row_against(other.map(|body| (body, point)), wall.normal.as_vec3(), coupling.velocity());
                row.error(wall.gap.max(0.0) as f32).bounds(0.0, f32::INFINITY)
            });
            let rows: ArrayVec<ConstraintRow, MOST_ROWS> = rows.collect();
            if !rows.is_empty() {
                self.add_rows(other, controller.body, &rows);
            }
        }
    }
}
