//! What users say about a joint.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{DIsometry, Isometry, Patch, Position, setters};

use super::{Motor, RotationMotor, Spring};
use crate::Error;
use crate::error::check;

const LOCKED: Option<[f32; 2]> = Some([0.0; 2]);
/// Half angles of a cone, in radians. A narrower one is a hinge.
const CONE_ANGLES: std::ops::RangeInclusive<f32> = 0.01..=std::f32::consts::PI;

/// How a joint lets its bodies move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum JointKind {
    /// Turning about a point, perhaps within a cone and limits of twist.
    Ball,
    /// Turning about an axis.
    Hinge,
    /// Moving along an axis.
    Slider,
    /// Not at all.
    Fixed,
    /// In any way that leaves two points at an allowed distance.
    Distance,
    /// As each [`JointAxis`] is set.
    SixAxis,
}

/// One of the six ways in which the joint's frame on `b` can move in its frame on `a`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum JointAxis {
    /// Along X: a slider's offset, and a distance joint's length.
    X,
    /// Along Y.
    Y,
    /// Along Z.
    Z,
    /// About X: a hinge's angle. It counts whole turns.
    Twist,
    /// About Y, by less than half a turn either way.
    SwingY,
    /// About Z, by less than half a turn either way.
    SwingZ,
}

/// Describes a joint between two bodies, `a` and `b`.
///
/// A joint has a frame on each body, and its axis is their X. Constructors take world space and the bodies as they
/// stand when the joint is added, where its angles and offsets are zero. Values are checked then too.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Patch)]
#[non_exhaustive]
#[must_use]
#[doc(alias = "constraint")]
pub struct Joint {
    pub(super) kind: JointKind,
    pub(crate) frames: [Isometry; 2],
    /// Whether the frames are in the bodies' spaces.
    pub(super) local: bool,
    /// The point from which its frames in world space are measured.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) origin: Position,
    /// By [`JointAxis`]. Equal limits lock the axis.
    pub(crate) limits: [Option<[f32; 2]>; 6],
    pub(super) motors: [Option<Motor>; 6],
    pub(crate) cone: Option<[f32; 2]>,
    pub(crate) rotation_motor: Option<RotationMotor>,
    /// The force in N, or torque in N·m, that resists a hinge, slider or distance joint, beside any motor.
    #[serde(default, skip_serializing_if = "is_default")]
    pub friction: f32,
    /// Past its limits, this pushes it back in place of a hard stop. Locked axes stay rigid.
    #[serde(default, skip_serializing_if = "is_default")]
    #[doc(alias = "soft limit")]
    pub limit_spring: Option<Spring>,
    /// It breaks when its mean force over a step is greater, in N.
    pub break_force: Option<f32>,
    /// It breaks when its mean torque over a step is greater, in N·m.
    pub break_torque: Option<f32>,
    /// Whether its two bodies still collide with each other.
    pub collide: bool,
    /// A number of the caller's, which the engine only keeps.
    pub user_data: u64,
}

/// Entities' ids follow from a joint's serialised form, so a field that is left at its default must not change that.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The frame whose X is `axis`, turned there the short way. A bad axis gives a rotation that is refused later.
fn frame_along(anchor: impl Into<Vec3>, axis: impl Into<Vec3>) -> Isometry {
    let axis = axis.into().normalize();
    // Going by way of -X keeps the precision of axes that point nearly that way.
    let (start, turn) =
        if axis.x < 0.0 { (Vec3::NEG_X, Quat::from_xyzw(0.0, 1.0, 0.0, 0.0)) } else { (Vec3::X, Quat::IDENTITY) };
    let arc = Quat::from_vec4(start.cross(axis).extend(1.0 + start.dot(axis)).normalize());
    Isometry::new(anchor, if axis.is_finite() { arc * turn } else { Quat::NAN })
}

impl Joint {
    fn locked(kind: JointKind, frame: Isometry) -> Self {
        Self {
            kind,
            frames: [frame; 2],
            local: false,
            origin: Position::default(),
            limits: [LOCKED; 6],
            motors: [None; 6],
            cone: None,
            rotation_motor: None,
            friction: 0.0,
            limit_spring: None,
            break_force: None,
            break_torque: None,
            collide: false,
            user_data: 0,
        }
    }

    /// Lets the bodies turn freely about a point. Its frames have the world's axes.
    #[doc(alias("spherical", "ball and socket"))]
    pub fn ball(anchor: impl Into<Vec3>) -> Self {
        Self::swing_twist(anchor, Vec3::X)
    }

    /// A ball joint with an axis, to be given a [`cone`](Self::cone) and [`limits`](Self::limits) of twist.
    #[doc(alias = "cone twist")]
    pub fn swing_twist(anchor: impl Into<Vec3>, axis: impl Into<Vec3>) -> Self {
        let joint = Self::locked(JointKind::Ball, frame_along(anchor, axis));
        joint.free(JointAxis::Twist).free(JointAxis::SwingY).free(JointAxis::SwingZ)
    }

    /// Lets `b` turn about an axis through a point.
    #[doc(alias = "revolute")]
    pub fn hinge(anchor: impl Into<Vec3>, axis: impl Into<Vec3>) -> Self {
        Self::locked(JointKind::Hinge, frame_along(anchor, axis)).free(JointAxis::Twist)
    }

    /// Lets `b` move along an axis without turning.
    #[doc(alias = "prismatic")]
    pub fn slider(anchor: impl Into<Vec3>, axis: impl Into<Vec3>) -> Self {
        Self::locked(JointKind::Slider, frame_along(anchor, axis)).free(JointAxis::X)
    }

    /// Welds the bodies together. Its torque is measured about `anchor`.
    #[doc(alias = "weld")]
    pub fn fixed(anchor: impl Into<Vec3>) -> Self {
        Self::locked(JointKind::Fixed, Isometry::new(anchor, Quat::IDENTITY))
    }

    /// A rod: keeps a point on each body as far apart as they are now.
    pub fn distance(on_a: impl Into<Vec3>, on_b: impl Into<Vec3>) -> Self {
        let frames = [on_a.into(), on_b.into()].map(|point| Isometry::new(point, Quat::IDENTITY));
        let length = frames[0].position.distance(frames[1].position);
        Self { frames, limits: [None; 6], ..Self::locked(JointKind::Distance, frames[0]) }.limits(length, length)
    }

    /// Keeps a point on each body at most `length` apart.
    pub fn rope(on_a: impl Into<Vec3>, on_b: impl Into<Vec3>, length: f32) -> Self {
        Self::distance(on_a, on_b).limits(0.0, length)
    }

    /// A spring between a point on each body, at rest at their present distance.
    pub fn spring(on_a: impl Into<Vec3>, on_b: impl Into<Vec3>, spring: Spring) -> Self {
        let (on_a, on_b) = (on_a.into(), on_b.into());
        Self::distance(on_a, on_b).motor(Motor::position(on_a.distance(on_b), spring))
    }

    /// A joint with every axis of `frame` locked, to be given [`free`](Self::free) and
    /// [`axis_limits`](Self::axis_limits).
    #[doc(alias("d6", "6dof", "generic"))]
    pub fn six_axis(frame: impl Into<Isometry>) -> Self {
        Self::locked(JointKind::SixAxis, frame.into())
    }

    /// Gives the frames in the spaces of `a` (or the world) and `b`, in place of the constructor's anchors and axis.
    pub fn local_frames(self, on_a: impl Into<Isometry>, on_b: impl Into<Isometry>) -> Self {
        Self { frames: [on_a.into(), on_b.into()], local: true, ..self }
    }

    /// Has its anchors in world space be measured from a point, so that they are precise far from the world's origin.
    ///
    /// ```
    /// use sinew_core::Position;
    /// use sinew_physics::Joint;
    ///
    /// let hook = Joint::ball([0.0; 3]).relative_to(Position::at(1e7, 5.25, 0.0));
    /// ```
    pub fn relative_to(self, origin: impl Into<Position>) -> Self {
        Self { origin: origin.into(), ..self }
    }

    /// Its first frame, for a joint with the world.
    pub(crate) fn world_frame(&self) -> DIsometry {
        DIsometry::from_relative(self.origin.0, &self.frames[0])
    }

    /// Bounds a hinge's angle, a slider's offset, a distance joint's length or a ball joint's twist.
    /// Angles may lie beyond half a turn.
    pub fn limits(self, low: f32, high: f32) -> Self {
        self.axis_limits(self.main_axis(), low, high)
    }

    /// Drives a hinge, a slider or a distance joint, whose length is then no longer rigid.
    pub fn motor(self, motor: Motor) -> Self {
        self.axis_motor(self.main_axis(), motor)
    }

    /// Keeps a ball joint's axis within a cone, by its half angles about the frame's Y and Z, in radians.
    pub fn cone(self, about_y: f32, about_z: f32) -> Self {
        Self { cone: Some([about_y, about_z]), ..self }
    }

    /// Drives a ball joint.
    pub fn rotation_motor(self, motor: RotationMotor) -> Self {
        Self { rotation_motor: Some(motor), ..self }
    }

    /// Takes away an axis's lock or limits.
    pub fn free(mut self, axis: JointAxis) -> Self {
        self.limits[axis as usize] = None;
        self
    }

    /// Bounds an axis. Equal limits lock it there.
    pub fn axis_limits(mut self, axis: JointAxis, low: f32, high: f32) -> Self {
        self.limits[axis as usize] = Some([low, high]);
        self
    }

    /// Drives an axis, and frees it if it was locked.
    pub fn axis_motor(mut self, axis: JointAxis, motor: Motor) -> Self {
        self.motors[axis as usize] = Some(motor);
        if self.is_locked(axis as usize) { self.free(axis) } else { self }
    }

    setters! {
        friction(force: f32) => force;
        limit_spring(spring: Spring) => Some(spring);
        break_force(newtons: f32) => Some(newtons);
        break_torque(newton_metres: f32) => Some(newton_metres);
        collide(on: bool) => on;
        user_data(data: u64) => data;
    }

    /// How it lets its bodies move.
    pub fn kind(&self) -> JointKind {
        self.kind
    }

    /// Its frames on `a` and `b`. Those of a joint that was read from a world are in the bodies' own spaces.
    pub fn frames(&self) -> [Isometry; 2] {
        self.frames
    }

    /// An axis's limits, which are equal if it is locked.
    pub fn limits_of(&self, axis: JointAxis) -> Option<[f32; 2]> {
        self.limits[axis as usize]
    }

    /// An axis's motor.
    pub fn motor_of(&self, axis: JointAxis) -> Option<Motor> {
        self.motors[axis as usize]
    }

    /// The half angles of its cone.
    pub fn cone_angles(&self) -> Option<[f32; 2]> {
        self.cone
    }

    /// The axis that [`limits`](Self::limits) and [`motor`](Self::motor) mean.
    pub(super) fn main_axis(&self) -> JointAxis {
        if matches!(self.kind, JointKind::Slider | JointKind::Distance) { JointAxis::X } else { JointAxis::Twist }
    }

    pub(crate) fn can_break(&self) -> bool {
        self.break_force.is_some() || self.break_torque.is_some()
    }

    pub(super) fn is_locked(&self, axis: usize) -> bool {
        self.limits[axis].is_some_and(|[low, high]| low == high)
    }

    pub(super) fn check_motor_on(&self, axis: usize) -> Result<(), Error> {
        match self.kind {
            JointKind::SixAxis => Ok(()),
            JointKind::Hinge | JointKind::Slider | JointKind::Distance if axis == self.main_axis() as usize => Ok(()),
            JointKind::Ball => Err(Error::MotorOnBallJoint),
            _ => Err(Error::NoMotorOnAxis),
        }
    }

    pub(super) fn check_is_ball(&self) -> Result<(), Error> {
        if self.kind == JointKind::Ball { Ok(()) } else { Err(Error::NotABallJoint) }
    }

    /// Gives the description with its rotations normalised, if all of it is good.
    pub(super) fn validated(mut self) -> Result<Self, Error> {
        for frame in &mut self.frames {
            check::vector("a joint's anchor", frame.position)?;
            frame.rotation = check::rotation("the rotation that a joint's axis or frame gives", frame.rotation)?;
        }
        check::point("a joint's origin", self.origin)?;
        self.validate_limits()?;
        for axis in 0..self.motors.len() {
            if let Some(motor) = self.motors[axis] {
                self.check_motor_on(axis)?;
                self.motors[axis] = Some(motor.validated()?);
            }
        }
        if self.cone.is_some() || self.rotation_motor.is_some() {
            self.check_is_ball()?;
        }
        for angle in self.cone.into_iter().flatten() {
            check::that(CONE_ANGLES.contains(&angle), "a cone's half angle", "from 0.01 to π", angle)?;
        }
        self.rotation_motor = self.rotation_motor.map(RotationMotor::validated).transpose()?;
        self.validate_resistance()?;
        self.break_force.map(|force| check::non_negative("break_force", force)).transpose()?;
        self.break_torque.map(|torque| check::non_negative("break_torque", torque)).transpose()?;
        Ok(self)
    }

    fn validate_resistance(&self) -> Result<(), Error> {
        let can_rub = matches!(self.kind, JointKind::Hinge | JointKind::Slider | JointKind::Distance);
        let is_allowed = check::non_negative("a joint's friction", self.friction)? == 0.0 || can_rub;
        let rule = "zero but on a hinge, slider or distance joint; elsewhere a capped motor of speed 0 does that";
        check::that(is_allowed, "a joint's friction", rule, self.friction)?;
        let Some(spring) = self.limit_spring else { return Ok(()) };
        let has_limits = self.cone.is_some() || self.limits.iter().flatten().any(|[low, high]| low < high);
        check::that(has_limits, "a `limit_spring`", "on a joint whose limits leave it room to move", self.kind)?;
        spring.validate()
    }

    fn validate_limits(&self) -> Result<(), Error> {
        for (axis, &limits) in self.limits.iter().enumerate() {
            if let Some([low, high]) = limits {
                check::finite("a joint's low limit", low)?;
                check::finite("a joint's high limit", high)?;
                check::that(low <= high, "a joint's limits", "in rising order", [low, high])?;
            }
            let as_built = match self.kind {
                JointKind::SixAxis => continue,
                JointKind::Fixed => LOCKED,
                _ if axis == self.main_axis() as usize => continue,
                JointKind::Distance => None,
                JointKind::Ball if axis > JointAxis::Twist as usize => None,
                _ => LOCKED,
            };
            if limits != as_built {
                return Err(Error::NoLimitsOnAxis);
            }
        }
        if let (JointKind::Distance, Some([low, high])) = (self.kind, self.limits_of(JointAxis::X)) {
            check::non_negative("a distance joint's least length", low)?;
            check::positive("a distance joint's length", high)?;
        }
        Ok(())
    }
}
