//! One step of one walker. It only reads the world.

use std::f32::consts::{PI, TAU};

use glam::{DMat3, DVec3, Vec3};
use sinew_core::Aabb;

use super::footing::Footing;
use super::ride::{Ride, belt_velocity, body_frame, grip_of};
use super::slide::{Descent, NEGLIGIBLE};
use super::state::Ground;
use super::surroundings::{Contact, Role, Scratch, Surroundings, velocity_at};
use super::{Walker, WalkerState};
use crate::geometry::Convex;
use crate::lists::NONE;
use crate::{Hit, Physics};

/// A longer walk is cut into strides of this share of the radius, each of which ends on the ground.
const STRIDE: f64 = 0.5;
const MAX_STRIDES: f64 = 64.0;
/// The ground is followed at least this far, in metres.
const MIN_SNAP: f64 = 0.01;
/// A snap may slide sideways by this share of the radius. A longer slide is a fall, which takes its time.
const SNAP_SLIDE: f64 = 0.1;
/// A walker that is put this near above the ground stands on it, in metres.
const ARRIVAL_SNAP: f64 = 0.035;
/// A ceiling within 45° of level ends a jump.
const CEILING: f64 = -0.707;

pub(super) struct Advance<'a> {
    pub(super) around: Surroundings<'a>,
    pub(super) state: WalkerState,
    ride: Option<Ride>,
    /// Whether the solver takes part in this step. What moves by momentum then passes dynamic bodies and walkers here,
    /// and meets them there.
    pub(super) is_coupled: bool,
    /// How far it has gone by momentum against its ground, and how far by its ground or what it kept of that.
    pub(super) coasted: DVec3,
    pub(super) carried: DVec3,
    /// The share of the step through which the ground has braked it.
    pub(super) braked: f64,
    /// Its acceleration across its up in this step, in m/s².
    pub(super) pull: DVec3,
}

impl<'a> Advance<'a> {
    /// Gathers the surroundings. `own` is the slot of the walker's body, or [`NONE`].
    pub(super) fn new(
        physics: &'a Physics,
        (own, walker, state): (u32, &'a Walker, &WalkerState),
        seconds: f32,
        walkers_feet: &'a [DVec3],
        scratch: &'a mut Scratch,
    ) -> Self {
        let mut state = *state;
        if !state.under_way {
            state = Advance::gather(physics, (own, walker, &state), 0.0, walkers_feet, scratch).arrive();
        }
        Self::gather(physics, (own, walker, &state), seconds, walkers_feet, scratch)
    }

    /// Finds room and ground in the world as it stands, so that a platform carries the walker from its first step.
    fn arrive(mut self) -> WalkerState {
        self.change_height();
        self.find_room();
        if self.state.rise <= 0.0 && self.snap_to_ground(ARRIVAL_SNAP) {
            self.drop_anchor();
        } else if self.state.inherited == DVec3::ZERO {
            // One that is put just above a moving deck is on board.
            let down = self.around.up * -f64::from(self.around.walker.snap_distance);
            let below = self.around.cast(self.state.feet, down, &|obstacle| obstacle.role != Role::Walker);
            let velocity = |(_, it): (_, Contact)| velocity_at(&self.around.physics.state, it.body, it.point);
            self.state.inherited = below.map_or(DVec3::ZERO, velocity);
        }
        WalkerState { under_way: true, ..self.state }
    }

    pub(super) fn gather(
        physics: &'a Physics,
        (own, walker, state): (u32, &'a Walker, &WalkerState),
        seconds: f32,
        walkers_feet: &'a [DVec3],
        scratch: &'a mut Scratch,
    ) -> Self {
        let ride = Ride::of(&physics.state, state, seconds);
        let (ground, shift) = (ride.map_or(NONE, |ride| ride.body), Ride::shift_or_drift(ride, state, seconds));
        let (capsule, covered) = (Convex::capsule(walker.radius, 0.0), Aabb::EMPTY);
        let (up, axes) = (state.vertical(), DMat3::from_quat(state.upright.as_dquat().normalize()));
        let mut around = Surroundings {
            physics,
            walker,
            seconds,
            own,
            ground,
            shift,
            walkers_feet,
            capsule,
            up,
            axes,
            covered,
            scratch,
        };
        around.set_height(walker.height_when(state.crouched));

        // Twice its own travel, so that two walkers that can meet always have one that sees the other.
        let speeds = (up.level(walker.velocity) + state.knocked + up * state.rise).abs();
        let travel = speeds.min(DVec3::splat(physics.state.settings.max_speed.into())) * f64::from(2.0 * seconds);
        let travel = travel + up.0.abs() * f64::from(walker.step_height.max(walker.snap_distance));
        around.cover(
            &around.swept(state.feet + shift.min(DVec3::ZERO) - travel, state.feet + shift.max(DVec3::ZERO) + travel),
        );
        let [coasted, carried, pull] = [DVec3::ZERO; 3];
        Self { around, state: *state, ride, is_coupled: false, coasted, carried, braked: 0.0, pull }
    }

    /// Whether another walker is near enough for the order of their moves to matter.
    pub(super) fn is_in_company(&self) -> bool {
        self.around.scratch.obstacles.iter().any(|obstacle| obstacle.role == Role::Walker)
    }

    pub(super) fn note_hit(&mut self, contact: &Contact) {
        self.state.add_hit(contact.hit(&self.around.physics.state));
    }

    /// Takes its step, through which forces give it `acceleration`, in m/s².
    pub(super) fn run(&mut self, acceleration: DVec3) {
        (self.state.hits, self.state.is_borne) = Default::default();
        self.change_height();
        let (gravity, across) = self.state.gravity(self.around.walker, &self.around.physics.state);
        let gravity = f64::from(gravity);
        let is_lifted = self.around.up.height(acceleration) > (-gravity).max(0.0);
        if self.ride.is_none() || self.state.rise > 0.0 || is_lifted {
            self.leave_ground();
        }
        // Ground that it can stand on holds it against all of gravity.
        self.pull = self.around.up.level(acceleration) + self.state.ground.map_or(across, |_| DVec3::ZERO);
        let (start, seconds) = (self.state.feet, f64::from(self.around.seconds));
        let drift = self.be_carried();
        self.carried = self.state.feet - start;
        self.give_way(self.carried);

        let farthest = f64::from(self.around.physics.state.settings.max_speed) * seconds;
        let (gait, skid) = (self.around.up.level(self.around.walker.velocity) * seconds, self.skid(self.pull) + drift);
        if self.is_coupled && skid != DVec3::ZERO {
            self.cross(gait.clamp_length_max(farthest), false);
            let before = self.state.feet;
            self.cross(skid.clamp_length_max(farthest), true);
            self.coasted = self.state.feet - before;
        } else {
            self.cross((gait + skid).clamp_length_max(farthest), false);
        }
        if self.state.ground.is_none() {
            self.fall(gravity + self.around.up.height(acceleration));
        }
        if self.state.feet.distance(start) < NEGLIGIBLE && self.state.ground.is_some() {
            self.state.feet = start;
        }
        self.drop_anchor();
        (self.state.velocity, self.state.jumps) = (((self.state.feet - start) / seconds).as_vec3(), false);
    }

    /// Goes along with its ground, or on as that moved, so that all else in the step is as on ground at rest.
    ///
    /// If something fixed is in the way in the air, that counts as at rest instead, and it gives the way still to go.
    fn be_carried(&mut self) -> DVec3 {
        let seconds = self.around.seconds;
        if let Some(Ride { shift, turn_rate, .. }) = self.ride {
            self.be_moved(shift);
            if turn_rate != 0.0 {
                self.state.heading = (self.state.heading + turn_rate * seconds + PI).rem_euclid(TAU) - PI;
            }
            return DVec3::ZERO;
        }
        let drift = self.state.inherited * f64::from(seconds);
        if self.around.cast(self.state.feet, drift, &|obstacle| obstacle.role == Role::Fixed).is_none() {
            self.state.feet += drift;
            return DVec3::ZERO;
        }
        self.state.rise += self.around.up.height(self.state.inherited);
        self.state.inherited = self.around.up.level(self.state.inherited);
        self.around.up.level(drift)
    }

    fn change_height(&mut self) {
        let walker = self.around.walker;
        if self.state.crouched != walker.crouching {
            let growth = f64::from(walker.height_when(walker.crouching)) - self.around.height();
            if growth <= 0.0 || self.around.cast(self.state.feet, self.around.up * growth, &|_| true).is_none() {
                self.state.crouched = walker.crouching;
                self.around.set_height(walker.height_when(walker.crouching));
            }
        }
    }

    fn leave_ground(&mut self) {
        if let Some(ground) = self.state.ground.take() {
            self.state.inherited = self.ride.take().map_or(ground.velocity.into(), |ride| ride.velocity);
        }
    }

    /// How far knock-back takes it in this step. It is braked by the exact formula, so it goes as far at any rate.
    fn skid(&mut self, acceleration: DVec3) -> DVec3 {
        let (walker, seconds) = (self.around.walker, f64::from(self.around.seconds));
        let (mut skid, fastest) =
            (self.state.knocked * seconds, f64::from(self.around.physics.state.settings.max_speed));
        if acceleration != DVec3::ZERO {
            self.state.knocked = (self.state.knocked + acceleration * seconds).clamp_length_max(fastest);
            skid = 0.5 * (skid + self.state.knocked * seconds);
        }
        let (knocked, speed) = (self.state.knocked, self.state.knocked.length());
        if self.state.ground.is_some() && speed > 0.0 && walker.braking > 0.0 {
            let lost = (f64::from(walker.braking) * seconds).min(speed);
            self.state.knocked = knocked * (1.0 - lost / speed);
            skid = (knocked + self.state.knocked) * (0.5 * lost / f64::from(walker.braking));
            self.braked = lost / (f64::from(walker.braking) * seconds);
        }
        skid
    }

    /// Covers a horizontal distance along the ground, and through the air from where that ends.
    fn cross(&mut self, across: DVec3, coasts: bool) {
        let left = if self.state.ground.is_some() { self.walk(across, coasts) } else { across };
        if self.state.ground.is_none() {
            self.stride(left, self.around.up.0, coasts);
        }
    }

    /// Goes along the ground, and gives what is left of `across` if the ground ends.
    fn walk(&mut self, across: DVec3, coasts: bool) -> DVec3 {
        let strides = (across.length() / (STRIDE * self.around.radius())).ceil().clamp(1.0, MAX_STRIDES);
        let (stride, snap) = (across / strides, f64::from(self.around.walker.snap_distance).max(MIN_SNAP));
        for strides_left in (0..strides as u32).rev() {
            let lifted = self.stride(stride, self.state.ground.map_or(self.around.up.0, |ground| ground.ramp), coasts);
            if !self.snap_to_ground(lifted + snap) {
                self.descend(lifted);
                self.leave_ground();
                return stride * f64::from(strides_left);
            }
        }
        DVec3::ZERO
    }

    /// Goes down to ground within `distance`, or else stays where it is.
    fn snap_to_ground(&mut self, distance: f64) -> bool {
        let before = (self.state.feet, self.state.hits);
        let descent = self.descend(distance);
        let is_straight =
            self.around.up.level(self.state.feet - before.0).length() <= SNAP_SLIDE * self.around.radius();
        let has_landed = is_straight && self.land(&descent);
        if !has_landed {
            (self.state.feet, self.state.hits) = before;
        }
        has_landed
    }

    /// Rises or falls by the exact parabola, so a jump is as high at any rate.
    fn fall(&mut self, acceleration: f64) {
        let (fastest, seconds) = (self.around.physics.state.settings.max_speed, f64::from(self.around.seconds));
        let before = self.state.rise.clamp((-fastest).into(), fastest.into());
        self.state.rise = (before + acceleration * seconds).clamp((-fastest).into(), fastest.into());
        let climb = 0.5 * (before + self.state.rise) * seconds;
        if climb <= 0.0 {
            let descent = self.descend(-climb);
            self.land(&descent);
            return;
        }
        let (before, coasts) = (self.state.feet, self.is_coupled);
        let overhead = self.slide(self.around.up * climb, &|obstacle| !(coasts && obstacle.role.yields()));
        self.coasted += self.state.feet - before;
        if let Some(ceiling) = overhead.filter(|contact| self.around.up.height(contact.normal) < CEILING) {
            let its = velocity_at(&self.around.physics.state, ceiling.body, ceiling.point);
            self.state.rise = self.state.rise.min(self.around.up.height(its - self.state.inherited));
        }
    }

    /// Says whether the descent ended on ground.
    fn land(&mut self, descent: &Descent) -> bool {
        let (contact, normal, ramp) = match *descent {
            Descent::Free => return false,
            Descent::Landed(Footing { contact, normal, step_top }) => {
                (contact, normal, step_top.map_or(normal, |_| self.around.up.0))
            }
            Descent::Wedged(contact) => (contact, self.around.up.0, self.around.up.0),
        };
        let hit = Hit { normal: normal.as_vec3(), ..contact.hit(&self.around.physics.state) };
        self.state.ground = Some(Ground { hit, ramp, anchor: DVec3::ZERO, velocity: Vec3::ZERO });
        (self.state.rise, self.state.inherited) = (0.0, DVec3::ZERO);
        true
    }

    /// Records where on its ground it stands, so that the next step follows the ground with no drift.
    pub(super) fn drop_anchor(&mut self) {
        let (world, feet) = (&self.around.physics.state, self.state.feet);
        if let Some(ground) = &mut self.state.ground {
            let body = ground.hit.collider.body.slot;
            let (role, centre) = self.around.foresee(body);
            ground.anchor = body_frame(world, body, centre).to_local(feet);
            let (linear, angular) = world.bodies.velocities(body);
            let own = linear.as_dvec3() + angular.as_dvec3().cross(grip_of(world, &ground.hit, feet) - centre.position);
            let own = if role == Role::Walker { DVec3::ZERO } else { own };
            ground.velocity = (own + belt_velocity(world, &ground.hit)).as_vec3();
        }
    }
}
