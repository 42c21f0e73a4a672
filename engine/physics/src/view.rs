//! The world as seen from a frame, so that code written for `f32` and for +Y up works anywhere and with any up.

use std::ops::{Deref, DerefMut};

use glam::{DVec3, Quat, Vec3};
use sinew_core::{DIsometry, Isometry, Position};

use crate::{Body, BodyId, BodyState, Collider, ColliderId, Contact, Error, Filter, Hit, Physics, Shape};
use crate::{Walker, WalkerState};

/// A world whose points, poses and vectors are given in a frame that is at rest, such as a character's or a vehicle's.
///
/// Each method is that of [`Physics`] with the same name. The others are reached through `Deref`, and are in world space.
///
/// ```
/// use sinew_core::{DIsometry, Position, glam::Vec3, math};
/// use sinew_physics::{Body, Filter, Physics, Shape};
///
/// let mut physics = Physics::new();
/// physics.add_body(Position::at(1e7, 0.0, 0.0), Body::fixed(), [Shape::sphere(50.0)?])?;
/// let on_the_equator = DIsometry::new([1e7 + 50.25, 0.0, 0.0], math::rotation_about(Vec3::NEG_Z, 90f32.to_radians()));
/// let ground = physics.seen_from(on_the_equator).cast_ray(Vec3::ZERO, Vec3::NEG_Y, 1.0, &Filter::new())?.unwrap();
/// assert!(ground.point.abs_diff_eq([0.0, -0.25, 0.0].into(), 1e-4) && ground.normal.abs_diff_eq(Vec3::Y, 1e-4));
/// # Ok::<(), sinew_physics::Error>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias("local frame", "frame of reference"))]
pub struct View<P> {
    physics: P,
    frame: Mapping,
}

/// From a frame to the world.
#[derive(Clone, Copy)]
pub(crate) struct Mapping {
    origin: DVec3,
    /// Unless it turns nothing.
    rotation: Option<Quat>,
}

impl Mapping {
    fn new(frame: DIsometry) -> Self {
        Self { origin: frame.position, rotation: Some(frame.rotation).filter(|&it| it != Quat::IDENTITY) }
    }

    #[inline]
    fn back(self) -> Self {
        let rotation = self.rotation.map(Quat::conjugate);
        Self { origin: Self { rotation, ..self }.precise_vector(-self.origin), rotation }
    }

    #[inline]
    pub(crate) fn vector(self, vector: Vec3) -> Vec3 {
        self.rotation.map_or(vector, |rotation| rotation * vector)
    }

    #[inline]
    pub(crate) fn precise_vector(self, vector: DVec3) -> DVec3 {
        self.rotation.map_or(vector, |rotation| rotation.as_dquat().normalize() * vector)
    }

    #[inline]
    pub(crate) fn point(self, point: impl Into<Position>) -> Position {
        Position(self.origin + self.precise_vector(point.into().0))
    }

    #[inline]
    pub(crate) fn rotation(self, rotation: Quat) -> Quat {
        self.rotation.map_or(rotation, |turn| (turn * rotation).normalize())
    }

    #[inline]
    fn pose(self, pose: impl Into<DIsometry>) -> DIsometry {
        let DIsometry { position, rotation } = pose.into();
        DIsometry::new(self.point(Position(position)).0, self.rotation(rotation))
    }

    #[inline]
    pub(crate) fn hit(self, mut hit: Hit) -> Hit {
        hit.set_point(self.point(hit.precise_point()).0);
        Hit { normal: self.vector(hit.normal), ..hit }
    }

    #[inline]
    fn state(self, mut state: BodyState) -> BodyState {
        state.set_pose(self.pose(state.precise_pose()));
        BodyState {
            velocity: self.vector(state.velocity),
            angular_velocity: self.vector(state.angular_velocity),
            ..state
        }
    }

    fn body(self, body: Body) -> Body {
        body.velocity(self.vector(body.velocity)).angular_velocity(self.vector(body.angular_velocity))
    }
}

impl Physics {
    /// For reading in a frame.
    #[inline]
    pub fn seen_from(&self, frame: impl Into<DIsometry>) -> View<&Self> {
        View { physics: self, frame: Mapping::new(frame.into()) }
    }

    /// For reading and editing in a frame.
    #[inline]
    pub fn seen_from_mut(&mut self, frame: impl Into<DIsometry>) -> View<&mut Self> {
        View { physics: self, frame: Mapping::new(frame.into()) }
    }
}

impl<P: Deref<Target = Physics>> Deref for View<P> {
    type Target = Physics;

    fn deref(&self) -> &Physics {
        &self.physics
    }
}

impl DerefMut for View<&mut Physics> {
    fn deref_mut(&mut self) -> &mut Physics {
        self.physics
    }
}

#[expect(missing_docs, reason = "each is the method of `Physics` with its name")]
impl<P: Deref<Target = Physics>> View<P> {
    /// The same view, for reading.
    #[inline]
    pub fn shared(&self) -> View<&Physics> {
        View { physics: &self.physics, frame: self.frame }
    }

    /// A point of the world, in the frame.
    #[inline]
    pub fn point_in_frame(&self, point: impl Into<Position>) -> Vec3 {
        self.frame.back().point(point).0.as_vec3()
    }

    /// A vector of the world, in the frame.
    #[inline]
    pub fn vector_in_frame(&self, vector: Vec3) -> Vec3 {
        self.frame.back().vector(vector)
    }

    /// A pose in the world, in the frame.
    #[inline]
    pub fn pose_in_frame(&self, pose: impl Into<DIsometry>) -> Isometry {
        self.frame.back().pose(pose).rounded()
    }

    /// The gravity at a point of the frame.
    pub fn gravity_at(&self, point: Vec3) -> Vec3 {
        self.frame.back().vector(self.physics.gravity_at(self.frame.point(point)))
    }

    #[inline]
    pub fn pose(&self, id: BodyId) -> Option<Isometry> {
        Some(self.pose_in_frame(self.physics.precise_pose(id)?))
    }

    #[inline]
    pub fn state(&self, id: BodyId) -> Result<BodyState, Error> {
        let is_the_worlds = self.frame.origin == DVec3::ZERO && self.frame.rotation.is_none();
        self.physics.state(id).map(|state| if is_the_worlds { state } else { self.frame.back().state(state) })
    }

    pub fn body(&self, id: BodyId) -> Result<Body, Error> {
        Ok(self.frame.back().body(self.physics.body(id)?))
    }

    #[inline]
    pub fn centre_of_mass(&self, id: BodyId) -> Result<Vec3, Error> {
        Ok(self.point_in_frame(self.physics.precise_centre_of_mass(id)?))
    }

    pub fn velocity_at(&self, id: BodyId, point: Vec3) -> Result<Vec3, Error> {
        Ok(self.frame.back().vector(self.physics.velocity_at(id, self.frame.point(point))?))
    }

    pub fn contacts(&self, id: BodyId) -> Result<impl Iterator<Item = Contact>, Error> {
        let back = self.frame.back();
        Ok(self.physics.contacts(id)?.map(move |contact| contact.mapped(back)))
    }

    pub fn walker(&self, id: BodyId) -> Result<Walker, Error> {
        let (walker, back) = (self.physics.walker(id)?, self.frame.back());
        Ok(Walker { velocity: back.vector(walker.velocity), up: walker.up.map(|up| back.vector(up)), ..walker })
    }

    pub fn walker_state(&self, id: BodyId) -> Result<WalkerState, Error> {
        Ok(self.physics.walker_state(id)?.mapped(self.frame.back()))
    }

    #[inline]
    pub fn cast_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        limit: f32,
        filter: &Filter<'_>,
    ) -> Result<Option<Hit>, Error> {
        let hit = self.physics.cast_ray(self.frame.point(origin), self.frame.vector(direction), limit, filter)?;
        Ok(hit.map(|hit| self.frame.back().hit(hit)))
    }

    pub fn cast_shape(
        &self,
        shape: &Shape,
        pose: impl Into<Isometry>,
        direction: Vec3,
        limit: f32,
        filter: &Filter<'_>,
    ) -> Result<Option<Hit>, Error> {
        let (pose, direction) = (self.frame.pose(pose.into()), self.frame.vector(direction));
        Ok(self.physics.cast_shape(shape, pose, direction, limit, filter)?.map(|hit| self.frame.back().hit(hit)))
    }

    pub fn closest_point(&self, point: Vec3, limit: f32, filter: &Filter<'_>) -> Result<Option<Hit>, Error> {
        Ok(self.physics.closest_point(self.frame.point(point), limit, filter)?.map(|hit| self.frame.back().hit(hit)))
    }

    pub fn overlapping(
        &self,
        shape: &Shape,
        pose: impl Into<Isometry>,
        filter: &Filter<'_>,
        colliders: &mut Vec<ColliderId>,
    ) -> Result<(), Error> {
        self.physics.overlapping(shape, self.frame.pose(pose.into()), filter, colliders)
    }
}

/// Methods that take a body and one value, which goes from the frame to the world by the named method of [`Mapping`].
macro_rules! edits {
    ($($name:ident($value:ident: $type:ty) by $map:ident;)*) => {$(
        pub fn $name(&mut self, id: BodyId, $value: $type) -> Result<(), Error> {
            self.physics.$name(id, self.frame.$map($value))
        }
    )*};
}

#[expect(missing_docs, reason = "each is the method of `Physics` with its name")]
impl View<&mut Physics> {
    edits! {
        teleport(pose: Isometry) by pose;
        place(pose: Isometry) by pose;
        move_to(pose: Isometry) by pose;
        set_body(body: Body) by body;
        set_velocity(velocity: Vec3) by vector;
        set_angular_velocity(velocity: Vec3) by vector;
        apply_force(force: Vec3) by vector;
        apply_torque(torque: Vec3) by vector;
        apply_impulse(impulse: Vec3) by vector;
        apply_angular_impulse(impulse: Vec3) by vector;
        knock_back(impulse: Vec3) by vector;
        walk(velocity: Vec3) by vector;
    }

    pub fn add_body(
        &mut self,
        pose: Isometry,
        body: Body,
        colliders: impl IntoIterator<Item = impl Into<Collider>>,
    ) -> Result<BodyId, Error> {
        self.physics.add_body(self.frame.pose(pose), self.frame.body(body), colliders)
    }

    pub fn apply_force_at(&mut self, id: BodyId, force: Vec3, point: Vec3) -> Result<(), Error> {
        self.physics.apply_force_at(id, self.frame.vector(force), self.frame.point(point))
    }

    pub fn apply_impulse_at(&mut self, id: BodyId, impulse: Vec3, point: Vec3) -> Result<(), Error> {
        self.physics.apply_impulse_at(id, self.frame.vector(impulse), self.frame.point(point))
    }

    pub fn set_state(&mut self, id: BodyId, state: &BodyState) -> Result<(), Error> {
        self.physics.set_state(id, &self.frame.state(*state))
    }

    pub fn set_walker_state(&mut self, id: BodyId, state: &WalkerState) -> Result<(), Error> {
        self.physics.set_walker_state(id, &state.mapped(self.frame))
    }
}
