//! The `walkers` stage: every walker takes its step, pushes what it ran into, and sets its body going.

use glam::{DVec3, Vec3};
use sinew_core::{Isometry, PerWorker, Team, zone};

use super::advance::{Advance, Ride};
use super::overlap::{KNOCKING_SPEED, mobility};
use super::store::Controller;
use super::surroundings::{Scratch, velocity_at};
use super::{WalkerState, level};
use crate::store::{State, pose_row, row_of};
use crate::{BodyId, BodyKind, Contact, Hit, Material, Physics};

const WALKERS_PER_TASK: usize = 8;
/// A walker weighs on a body with at most this many times the body's own weight, or pebbles would shoot away.
const HEAVIEST_LOAD: f32 = 4.0;

#[derive(Default)]
pub(crate) struct WalkerStage {
    scratch: PerWorker<Scratch>,
    /// Where each walker is taken to be by the others: carried by its ground until it has moved.
    feet: Vec<DVec3>,
    /// The new states of the walkers that had no other near.
    alone: Vec<Option<WalkerState>>,
}

fn is_walking(state: &State, body: u32) -> bool {
    let body = &state.bodies.info(body).body;
    body.enabled && body.kind == BodyKind::Kinematic
}

impl Physics {
    /// Moves the walkers. Their bodies arrive during [`solve`](Self::solve).
    ///
    /// Those with no other walker near move in parallel. The rest take turns, so that no two claim one place.
    pub fn walkers(&mut self, team: &Team<'_>) {
        let seconds = self.state.step_seconds;
        if self.state.walkers.list.is_empty() || seconds == 0.0 {
            return;
        }
        for controller in &mut self.state.walkers.list {
            controller.treads = [None; 2];
        }
        let mut stage = std::mem::take(&mut self.walker_stage);
        let WalkerStage { scratch, feet, alone } = &mut stage;
        let list = &self.state.walkers.list;
        let carried = |Controller { walker, state, .. }: &Controller| {
            Ride::of(&self.state, walker, state, seconds)
                .map_or(state.inherited * f64::from(seconds), |ride| ride.shift)
        };
        feet.clear();
        feet.extend(list.iter().map(|controller| controller.state.feet + carried(controller)));
        alone.resize(list.len(), None);
        scratch.prepare(team);
        team.for_each_chunk(alone, WALKERS_PER_TASK, |first, states, worker| {
            zone!("move_walkers");
            let scratch = &mut *scratch.get(worker);
            for (controller @ Controller { body, walker, state, .. }, next) in list[first..].iter().zip(states) {
                let advance = is_walking(&self.state, *body)
                    .then(|| Advance::new(self, (*body, walker, state), seconds, feet, scratch));
                *next = advance.filter(|advance| !advance.is_in_company()).map(|it| it.run(controller.acceleration()));
            }
        });

        for (index, next) in alone.iter().enumerate() {
            if let Some(next) = next {
                feet[index] = next.feet;
                self.take_step(index, next);
            }
        }
        for index in (0..alone.len()).filter(|&index| alone[index].is_none()) {
            let controller @ Controller { body, walker, state, .. } = &self.state.walkers.list[index];
            if is_walking(&self.state, *body) {
                let scratch = &mut *scratch.get(0);
                let next =
                    Advance::new(self, (*body, walker, state), seconds, feet, scratch).run(controller.acceleration());
                feet[index] = next.feet;
                self.take_step(index, &next);
            }
        }
        self.walker_stage = stage;
        self.state.walkers.list.iter_mut().for_each(|controller| controller.force = Vec3::ZERO);
        self.blows.sort_unstable_by_key(|blow| (blow.other.body.slot, blow.other.index, blow.collider));
    }

    fn take_step(&mut self, index: usize, next: &WalkerState) {
        let Controller { body, state: before, .. } = self.state.walkers.list[index];
        let velocity = self.harmless_velocity(next);
        if !before.under_way || velocity != next.velocity {
            // Leaving a starting overlap, or closing up to a loose body, is a teleport: a speed would fling what is near.
            let start = next.feet - (velocity * self.state.step_seconds).as_dvec3();
            _ = self.teleport(self.state.bodies.id(body), Isometry { position: start.as_vec3(), ..before.pose() });
        }
        if before.crouched != next.crouched {
            _ = self.fit_collider(index, next.crouched);
        }
        let treads = [before.ground(), next.ground()].map(|ground| Some(ground?.collider.body.slot));
        if treads[0] != treads[1] {
            self.wake_ground_of(body);
        }
        let controller = &mut self.state.walkers.list[index];
        (controller.state, controller.treads) = (*next, treads);
        let controller = *controller;
        let turn_rate = if next.heading == before.heading { 0.0 } else { self.turn_rate_of(&before) };
        self.change_velocities(body, velocity, Vec3::Y * turn_rate);
        if self.state.bodies.frame_pose(body) != next.pose() {
            self.disturb(body);
        }
        for hit in next.hits() {
            let other = hit.collider.body.slot;
            if self.state.bodies.is_dynamic(other) && !self.state.walkers.treads_on(body, other) {
                self.check_blow(&controller, before.velocity, hit);
                self.shove(&controller, hit);
            }
        }
        if let Some(ground) = next.ground() {
            let is_restless = before.ground().is_none() || controller.walker.velocity != Vec3::ZERO;
            self.weigh_on(&controller, &ground, is_restless);
        }
    }

    /// A walker's velocity, less that with which it ran into dynamic bodies. The solver cannot know that it stops at
    /// them, and would have them make way whatever their mass.
    fn harmless_velocity(&self, state: &WalkerState) -> Vec3 {
        let is_loose = |hit: &&Hit| self.state.bodies.is_dynamic(hit.collider.body.slot);
        state.hits().filter(is_loose).fold(state.velocity, |velocity, hit| {
            let theirs = velocity_at(&self.state, hit.collider.body.slot, hit.point.into()).as_vec3();
            let closing = (theirs - velocity).dot(hit.normal).min((state.ground_velocity() - velocity).dot(hit.normal));
            if f64::from(closing) > KNOCKING_SPEED { velocity + hit.normal * closing } else { velocity }
        })
    }

    fn turn_rate_of(&self, state: &WalkerState) -> f32 {
        let ground = state.ground().and_then(|ground| self.state(ground.collider.body).ok());
        ground.map_or(0.0, |ground| ground.angular_velocity.y)
    }

    fn material_of(&self, hit: &Hit) -> Material {
        self.state.bodies.info(hit.collider.body.slot).colliders[hit.collider.index as usize].material
    }

    /// Slows a dynamic body that struck the walker to the walker's speed. One that bounces is left to the solver.
    fn check_blow(&mut self, Controller { body: own, state, .. }: &Controller, velocity_before: Vec3, hit: &Hit) {
        let (body, point, normal) = (hit.collider.body.slot, hit.point.as_dvec3(), hit.normal.as_dvec3());
        let speed = |against: Vec3| (velocity_at(&self.state, body, point) - against.as_dvec3()).dot(normal);
        let (closing, mobility) = (speed(state.velocity), mobility(&self.state, body, point, normal));
        let is_coming = speed(state.ground_velocity()) > KNOCKING_SPEED && closing > 0.0;
        if is_coming && mobility > 0.0 && self.material_of(hit).restitution == 0.0 {
            let (impulse, speed) = ((closing / mobility) as f32, speed(velocity_before).max(closing) as f32);
            _ = self.apply_impulse_at(hit.collider.body, hit.normal * -impulse, hit.point);
            self.blows.push(Contact::of_blow(self.state.bodies.collider_id(*own, 0), hit, impulse, speed));
        }
    }

    /// The blows that a walker took from dynamic bodies in the step that is under way or has just ended. They are
    /// dealt before the solve, so they are no [`contacts`](Self::contacts).
    #[doc(hidden)]
    pub fn blows(&self, walker: BodyId) -> impl Iterator<Item = Contact> {
        self.blows.iter().filter(move |blow| blow.collider.body == walker && self.contains(blow.other.body)).copied()
    }

    /// Brings a dynamic body that the walker ran into up to the walker's speed, as far as its strength allows.
    fn shove(&mut self, Controller { walker, state, .. }: &Controller, hit: &Hit) {
        let (body, direction) = (hit.collider.body.slot, level(-hit.normal.as_dvec3()).normalize_or_zero());
        // As near the height of its centre as the walker reaches, so that crates slide rather than topple.
        let (low, high) = (state.feet().y, state.feet().y + walker.height_when(state.crouched));
        let point = hit.point.with_y(self.state.bodies.centre_pose(body).position.y.clamp(low, high));
        let wanted = level(walker.velocity.into());
        let relative = wanted + state.ground_velocity().as_dvec3() - velocity_at(&self.state, body, point.into());
        let (closing, mobility) = (relative.dot(direction), mobility(&self.state, body, point.into(), direction));
        if wanted.dot(direction) > 0.0 && closing > 0.0 && mobility > 0.0 {
            // Friction slows it through the step, so it starts faster by half of that.
            let loss = self.material_of(hit).friction * self.state.settings.gravity.length() * self.state.step_seconds;
            let closing = closing + closing.min(0.5 * f64::from(loss));
            let (impulse, direction) = ((closing / mobility) as f32, direction.as_vec3());
            // At its limit it pushes evenly, because blows would make a body creep that friction should hold.
            _ = if impulse < walker.push_force * self.state.step_seconds {
                self.apply_impulse_at(hit.collider.body, direction * impulse, point)
            } else {
                self.apply_force_at(hit.collider.body, direction * walker.push_force, point)
            };
        }
    }

    /// A walker that stands still lets its ground go to sleep.
    fn weigh_on(&mut self, Controller { walker, .. }: &Controller, ground: &Hit, is_restless: bool) {
        let body = ground.collider.body.slot;
        if !self.state.bodies.is_dynamic(body) {
            return;
        }
        if is_restless {
            self.state.wake(body);
        }
        let bodies = &mut self.state.bodies;
        if bodies.is_awake(body) {
            let mass = walker.mass.min(HEAVIEST_LOAD / bodies.mass[body as usize].0[0]);
            let weight = Vec3::Y * (self.state.settings.gravity.y * walker.gravity_scale * mass);
            let torque = (ground.point - bodies.centre_pose(body).position).cross(weight);
            let row = &mut bodies.force[body as usize];
            *row = row_of(row.front().truncate() + weight, row.back().truncate() + torque);
        }
    }

    /// Wakes what a body's walker, if any, stands on. They have no contact that would.
    pub(crate) fn wake_ground_of(&mut self, body: u32) {
        let ground = self.state.walkers.find(body).and_then(|index| self.state.walkers.list[index].state.ground());
        if let Some(slot) = ground.and_then(|ground| self.state.bodies.slot(ground.collider.body).ok()) {
            self.state.wake(slot);
        }
    }

    /// Puts the walkers' bodies exactly where their walkers are, in place of where their velocities took them. A
    /// walker whose body has been made dynamic follows that instead.
    pub(crate) fn settle_walkers(&mut self) {
        let State { walkers, bodies, .. } = &mut self.state;
        for Controller { body, state, .. } in &mut walkers.list {
            match bodies.links[*body as usize].kind {
                _ if !bodies.is_awake(*body) => {}
                BodyKind::Dynamic => state.place(&bodies.frame_pose(*body)),
                _ => {
                    let centre = state.pose() * Isometry::from(bodies.info(*body).centre);
                    bodies.pose[*body as usize] = pose_row(&centre, 0.0);
                }
            }
        }
    }
}
