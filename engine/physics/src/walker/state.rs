use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{DIsometry, Patch, Position, SimState, math};

use super::Walker;
use super::upright::Up;
use crate::error::check;
use crate::store::{State, origin_near};
use crate::view::Mapping;
use crate::{Error, Hit};

const MAX_HITS: usize = 4;
/// In metres.
const FAR_ROUNDING: f32 = 2e-6;

/// What a walker stands on.
#[derive(Debug, Copy, PartialEq, Serialize, Deserialize, SimState)]
pub(super) struct Ground {
    #[state(shift)]
    pub(super) hit: Hit,
    /// The normal of the plane along which it sets off.
    pub(super) ramp: DVec3,
    /// Its feet in the frame of the ground's body.
    pub(super) anchor: DVec3,
    pub(super) velocity: Vec3,
}

/// All that a walker carries from one step to the next.
#[derive(Debug, Copy, PartialEq, Default, Serialize, Deserialize, Patch, SimState)]
#[serde(default)]
pub struct WalkerState {
    /// In `f64`, because a slow walker's step far from the origin is smaller than the rounding of `f32`.
    #[state(shift)]
    pub(super) feet: DVec3,
    /// From +Y to its up, by the way that it has come.
    pub(super) upright: Quat,
    pub(super) heading: f32,
    pub(super) velocity: Vec3,
    /// In m/s, on top of `inherited`. On the ground it is zero until a jump.
    pub(super) rise: f64,
    /// The velocity of the ground that it left.
    pub(super) inherited: DVec3,
    /// The horizontal velocity that knock-back gave it.
    pub(super) knocked: DVec3,
    #[state(shift)]
    pub(super) ground: Option<Ground>,
    #[state(shift)]
    pub(super) hits: [Option<Hit>; MAX_HITS],
    /// Whether `rise` is a jump that it has yet to push off for.
    pub(super) jumps: bool,
    pub(super) crushed: bool,
    pub(super) crouched: bool,
    /// Whether it has taken a step since it was put in its place.
    pub(super) under_way: bool,
    /// Whether something that is no collider held it up in the latest solve.
    pub(super) is_borne: bool,
}

impl WalkerState {
    /// At rest, with its feet at a point.
    pub fn at(feet: impl Into<Position>) -> Self {
        Self { feet: feet.into().0, ..Self::default() }
    }

    /// The same at its crouching height.
    pub fn crouched_at(feet: impl Into<Position>) -> Self {
        Self { crouched: true, ..Self::at(feet) }
    }

    /// The capsule's lowest point, in world space.
    pub fn feet(&self) -> Vec3 {
        self.feet.as_vec3()
    }

    /// The same in `f64`.
    pub fn precise_feet(&self) -> Position {
        Position(self.feet)
    }

    /// From its feet towards its head, at unit length.
    pub fn up(&self) -> Vec3 {
        self.vertical().0.as_vec3()
    }

    /// The rotation that takes +Y to its up. It changes by the least turn as that does.
    pub fn upright(&self) -> Quat {
        self.upright
    }

    #[inline]
    pub(super) fn vertical(&self) -> Up {
        Up(if self.upright == Quat::IDENTITY { DVec3::Y } else { self.upright.as_dquat().normalize() * DVec3::Y })
    }

    /// Its rotation about its up, in radians. Turning platforms add to it; it does not steer.
    pub fn heading(&self) -> f32 {
        self.heading
    }

    /// How fast it moved through the world in the latest step, in m/s.
    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }

    /// The part of its velocity that is momentum, from jumps, falls, knock-back and the ground that it left, in m/s.
    pub fn coasting_velocity(&self) -> Vec3 {
        (self.inherited + self.knocked + self.vertical() * self.rise).as_vec3()
    }

    /// What it stands on. On the edge of a step, the normal is the tread's.
    pub fn ground(&self) -> Option<Hit> {
        self.ground.map(|ground| ground.hit)
    }

    /// Whether it stands on nothing, or leaves that in its next step. A soft body is no [`ground`](Self::ground), but counts here.
    pub fn is_airborne(&self) -> bool {
        if self.ground.is_some() { self.rise > 0.0 } else { !self.is_borne || self.jumps }
    }

    /// The velocity of its ground where it stands, in m/s, or zero in the air.
    pub fn ground_velocity(&self) -> Vec3 {
        // Its feet grip a soft body, so its momentum is that of the place where it stands.
        let borne = if self.is_borne { self.coasting_velocity() } else { Vec3::ZERO };
        self.ground.map_or(borne, |ground| ground.velocity)
    }

    /// The first four colliders that stopped or pushed it in the latest step, apart from its ground.
    pub fn hits(&self) -> impl Iterator<Item = &Hit> {
        self.hits.iter().flatten()
    }

    /// Whether it has no way out of a squeeze: by more than a tenth of its radius, or by dynamic bodies with more than
    /// three times its weight.
    pub fn crushed(&self) -> bool {
        self.crushed
    }

    /// Whether it is at its crouching height.
    pub fn crouched(&self) -> bool {
        self.crouched
    }

    /// Sets its upward speed in m/s, on top of its ground's. It works in the air too, so ask
    /// [`is_airborne`](Self::is_airborne) first to forbid that.
    pub fn jump(&mut self, speed: f32) {
        (self.rise, self.jumps) = (speed.into(), true);
    }

    /// Adds a velocity in m/s that lasts in the air and that the ground brakes.
    pub fn add_velocity(&mut self, velocity: impl Into<Vec3>) {
        let velocity = velocity.into().as_dvec3();
        self.knocked += self.vertical().level(velocity);
        self.rise += self.vertical().height(velocity);
    }

    pub(crate) fn mapped(self, mapping: Mapping) -> Self {
        let ground = self.ground.map(|ground| Ground {
            hit: mapping.hit(ground.hit),
            ramp: mapping.precise_vector(ground.ramp),
            velocity: mapping.vector(ground.velocity),
            ..ground
        });
        Self {
            feet: mapping.point(Position(self.feet)).0,
            upright: mapping.rotation(self.upright),
            velocity: mapping.vector(self.velocity),
            inherited: mapping.precise_vector(self.inherited),
            knocked: mapping.precise_vector(self.knocked),
            ground,
            hits: self.hits.map(|hit| Some(mapping.hit(hit?))),
            ..self
        }
    }

    /// The parts of its gravity that are along its up and across that, in m/s².
    pub(super) fn gravity(&self, walker: &Walker, world: &State) -> (f32, DVec3) {
        let middle = self.feet + self.vertical() * (0.5 * f64::from(walker.height_when(self.crouched)));
        let gravity = world.gravity_at(middle);
        (gravity.dot(self.up()) * walker.gravity_scale, self.vertical().level(gravity * walker.gravity_scale))
    }

    pub(super) fn pose(&self) -> DIsometry {
        DIsometry::new(self.feet, self.upright * math::rotation_about(Vec3::Y, self.heading))
    }

    /// Puts it upright at `pose`, keeping its velocities.
    pub(super) fn place(&mut self, pose: &DIsometry) {
        let forward = self.upright.conjugate() * pose.rotation * Vec3::Z;
        self.heading = math::atan2(forward.x, forward.z);
        if !self.is_at(pose.position) {
            (self.feet, self.ground, self.under_way, self.is_borne) = (pose.position, None, false, false);
        }
    }

    /// Whether its feet are at a point, as far as its body's `f32` row can tell.
    pub(super) fn is_at(&self, point: DVec3) -> bool {
        let origin = origin_near(self.feet).as_dvec3();
        let (own, other) = ((self.feet - origin).as_vec3(), (point - origin).as_vec3());
        // Far out, its body may have a neighbouring origin, and so another rounding.
        own == other || origin != DVec3::ZERO && own.abs_diff_eq(other, FAR_ROUNDING)
    }

    pub(super) fn add_hit(&mut self, hit: Hit) {
        let place = self.hits.iter_mut().find(|known| known.is_none_or(|known| known.collider == hit.collider));
        if let Some(place) = place {
            place.get_or_insert(hit);
        }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        check::vector("a walker's position", self.feet())?;
        check::that(self.upright.is_normalized(), "a walker's up", "a unit quaternion", self.upright.to_array())?;
        check::finite("a walker's heading", self.heading)?;
        check::finite("a walker's upward speed", self.rise as f32)?;
        for velocity in [self.velocity, self.inherited.as_vec3(), self.knocked.as_vec3(), self.ground_velocity()] {
            check::vector("a walker's velocity", velocity)?;
        }
        if let Some(ground) = &self.ground {
            check::vector("a walker's place on its ground", ground.anchor.as_vec3())?;
            check::direction("the normal of a walker's ground", ground.hit.normal)?;
            let is_a_slope = ground.ramp.is_normalized() && self.vertical().height(ground.ramp) > 0.0;
            check::that(is_a_slope, "a walker's slope", "an upward unit vector", ground.ramp.to_array())?;
        }
        Ok(())
    }
}
