//! A walker's move, with what the solver must know of it.

use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};

use super::WalkerState;
use super::advance::Advance;
use super::slide::NEGLIGIBLE;
use super::store::Controller;
use super::surroundings::{Contact, Role, Scratch, velocity_at};
use crate::Physics;
use crate::constraint::MOST_ROWS;

/// A walker is coupled once a dynamic body's box comes within this share of its radius. It stays so while that is among
/// its obstacles, which reach further.
const COUPLING_MARGIN: f32 = 0.25;
/// Contacts exist up to this far apart, in metres.
const NEAR: f64 = 0.03;
/// Normals within this cosine are of one wall.
const SAME_WALL: f64 = 0.99;

pub(super) struct Plan {
    pub(super) state: WalkerState,
    /// Set if the solver is to take part.
    pub(super) coupling: Option<Coupling>,
}

/// Velocities are in m/s.
pub(super) struct Coupling {
    /// Against its ground: what it has by its own doing, less what would run into things, and what by momentum.
    pub(super) gait: DVec3,
    pub(super) coasting: DVec3,
    /// That of its ground, or of the ground that it left.
    pub(super) carrying: DVec3,
    /// What it had before its ground could act in this step, but for its gait.
    pub(super) incoming: DVec3,
    /// Its horizontal gait as it was made.
    pub(super) pace: DVec3,
    /// The share of its braking that the plan has not used.
    pub(super) spare_braking: f64,
    /// Where its ground bears it, in the frame of that body's centre of mass.
    pub(super) grip: DVec3,
    /// The nearest things that it could be pushed against.
    pub(super) walls: ArrayVec<Contact, MOST_ROWS>,
}

impl Plan {
    /// `None` if another walker is near, unless it `has_its_turn`.
    pub(super) fn of(
        physics: &Physics,
        controller @ Controller { body, walker, .. }: &Controller,
        (walkers_feet, scratch): (&[DVec3], &mut Scratch),
        has_its_turn: bool,
    ) -> Option<Self> {
        let (mut state, seconds) = (controller.state, physics.state.step_seconds);
        let is_joined = physics.is_tied(*body);
        if is_joined {
            state.knocked = relaxed(state.knocked, controller.last_wanted.into(), walker.velocity.into());
        }
        let mut advance = Advance::new(physics, (*body, walker, &state), seconds, walkers_feet, scratch);
        if advance.is_in_company() && !has_its_turn {
            return None;
        }
        advance.is_coupled = is_joined || advance.is_among_masses(controller.coupled.is_some());
        let before = advance.state;
        advance.run(controller.acceleration());
        // It may have come down on a body that was too far below to count.
        let is_borne = advance.state.ground.is_some_and(|it| physics.state.is_loose(it.hit.collider.body.slot));
        let coupling = (advance.is_coupled || is_borne).then(|| advance.coupling(&before));
        Some(Self { state: advance.state, coupling })
    }
}

/// A joint holds a walker back by knock-back that cancels its gait. That must not outlast the gait.
fn relaxed(knocked: DVec3, wanted_before: DVec3, wanted: DVec3) -> DVec3 {
    let (direction, speed) = knocked.normalize_and_length();
    let cancelling = speed.min(-wanted_before.dot(direction)).max(0.0);
    knocked - direction * (wanted - wanted_before).dot(direction).clamp(0.0, cancelling)
}

impl Advance<'_> {
    /// Whether it may meet something of finite mass with its momentum in this step.
    fn is_among_masses(&self, was_coupled: bool) -> bool {
        let (around, world) = (&self.around, &self.around.physics.state);
        let own = self.around.up.level(around.walker.velocity) + self.state.knocked + self.around.up * self.state.rise;
        let path = around.swept(self.state.feet, self.state.feet + around.shift + own * f64::from(around.seconds));
        let path = path.grown(COUPLING_MARGIN * around.walker.radius);
        let is_knocked =
            |body| world.walkers.find(body).is_some_and(|it| world.walkers.list[it].state.knocked != DVec3::ZERO);
        around.scratch.obstacles.iter().any(|obstacle| match obstacle.role {
            Role::Loose => was_coupled || world.pieces.world_bounds(obstacle.piece).overlaps(&path),
            Role::Walker => self.state.knocked != DVec3::ZERO || is_knocked(obstacle.body),
            Role::Fixed | Role::Mover => obstacle.body == around.ground && world.is_loose(obstacle.body),
        })
    }

    fn coupling(&mut self, before: &WalkerState) -> Coupling {
        let seconds = f64::from(self.around.seconds);
        let [carried, coasting] = [self.carried, self.coasted].map(|shift| shift / seconds);
        let own = (self.state.feet - before.feet) / seconds - carried - coasting;
        // Rounding is no gait, and must not keep its ground awake.
        let own = if own.length() * seconds > NEGLIGIBLE { own } else { DVec3::ZERO };
        let has_landed = self.state.ground.is_some() && before.ground.is_none();
        let (own, coasting) =
            if has_landed { (self.around.up.level(own), self.around.up.level(coasting)) } else { (own, coasting) };
        let (carrying, grip) = match self.state.ground {
            Some(ground) => {
                let centre = self.around.foresee(ground.hit.collider.body.slot).1;
                (ground.velocity.into(), centre.to_local(ground.hit.precise_point().0))
            }
            None => (carried, DVec3::ZERO),
        };
        let frame =
            before.ground.map_or(before.inherited + self.around.up * before.rise, |ground| ground.velocity.into());
        Coupling {
            gait: self.harmless(own, carrying + coasting),
            coasting,
            carrying,
            incoming: frame + before.knocked + self.pull * seconds,
            pace: self.around.up.level(own),
            spare_braking: 1.0 - self.braked,
            grip,
            walls: self.walls(),
        }
    }

    /// A gait, less that with which it closes up to dynamic bodies and walkers. The solver cannot know that it stops
    /// at them, and would have them take its momentum anew in each step.
    fn harmless(&mut self, mut gait: DVec3, besides: DVec3) -> DVec3 {
        let (world, feet) = (&self.around.physics.state, self.state.feet - self.coasted);
        let reach = NEAR + gait.length() * f64::from(self.around.seconds);
        for index in 0..self.around.scratch.obstacles.len() {
            let role = self.around.scratch.obstacles[index].role;
            let is_ground =
                |contact: &Contact| self.state.ground().is_some_and(|it| it.collider.body.slot == contact.body);
            let contact = role.yields().then(|| self.around.contact(index, feet, reach)).flatten();
            if let Some(Contact { body, point, normal, .. }) = contact.filter(|contact| !is_ground(contact)) {
                // Another walker may stop at once.
                let its =
                    if role == Role::Loose { (velocity_at(world, body, point) - besides).dot(normal) } else { 0.0 };
                gait += normal * (its.min(0.0) - gait.dot(normal)).max(0.0);
            }
        }
        gait
    }

    fn walls(&mut self) -> ArrayVec<Contact, MOST_ROWS> {
        let (world, feet) = (&self.around.physics.state, self.state.feet);
        let masses = self.around.scratch.obstacles.iter().filter(|obstacle| obstacle.role.yields());
        let travels = masses.map(|it| velocity_at(world, it.body, feet) * f64::from(self.around.seconds));
        let reach = travels.map(|travel| travel.distance(self.carried)).fold(NEAR, f64::max) + NEAR;
        // A probe for a footing must leave the list of obstacles as it is.
        let probed =
            self.around.walker.step_height.max(self.around.walker.snap_distance) + 2.0 * self.around.walker.radius;
        self.around.cover(&self.around.swept(feet, feet).grown(probed + reach as f32));
        let mut walls = ArrayVec::<Contact, MOST_ROWS>::new();
        for index in 0..self.around.scratch.obstacles.len() {
            let is_rigid = !self.around.scratch.obstacles[index].role.yields();
            let Some(contact) = is_rigid.then(|| self.around.contact(index, feet, reach)).flatten() else { continue };
            if self.state.ground.is_some() && self.around.footing(&contact, feet, self.around.up.height(feet)).is_some()
            {
                continue;
            }
            let alike = walls.iter().position(|wall| wall.normal.dot(contact.normal) > SAME_WALL);
            let furthest = || (0..walls.len()).max_by(|&a, &b| walls[a].gap.total_cmp(&walls[b].gap));
            match alike.or_else(|| furthest().filter(|_| walls.is_full())) {
                Some(place) if contact.gap < walls[place].gap => walls[place] = contact,
                Some(_) => {}
                None => walls.push(contact),
            }
        }
        walls
    }
}

impl Coupling {
    /// That which the solver starts from, if its ground need not change it.
    pub(super) fn velocity(&self) -> Vec3 {
        (self.carrying + self.coasting + self.gait).as_vec3()
    }
}
