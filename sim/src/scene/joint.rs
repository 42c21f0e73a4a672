//! The `joints` list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sinew::glam::{DVec3, Quat, Vec3};
use sinew::{Isometry, Joint, JointAxis, Position};

use super::mechanism::{PulleyKeys, RailKeys};
use super::motor::{MotorSpec, RotationMotorSpec, SpringSpec};
use super::names::{Names, Target};
use crate::body::BodySpec;
use crate::error::Fault;
use crate::reader::{Direction, Interval, NonNegative, Placed, Point, Positive, Rotation, defaults};

#[derive(Deserialize, JsonSchema)]
pub(super) struct JointKeys {
    name: Option<String>,
    /// A body's name; without it, the world.
    a: Option<Placed<String>>,
    /// A body's name.
    b: Placed<String>,
    /// In world space at the start. It defaults to the position of `b`, or of `a` if the joint has two ends.
    anchor: Option<Point>,
    /// In world space at the start; Y unless given.
    axis: Option<Direction>,
    #[serde(flatten)]
    kind: JointKind,
    #[serde(flatten)]
    options: JointOptions,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct JointOptions {
    /// In N.
    break_force: Option<Positive>,
    /// In N·m.
    break_torque: Option<Positive>,
    /// Of a hinge, slider or distance joint, in N·m or N.
    friction: Option<NonNegative>,
    /// Pushes it back past its limits, in place of a hard stop.
    pub limit_spring: Option<SpringSpec>,
    /// Whether its two bodies collide.
    #[serde(default)]
    pub collide: bool,
}

/// Angles and offsets are zero at the start. `anchor_b` is the end on `b`, and defaults to its position.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum JointKind {
    Ball(BallKeys),
    Hinge(AxisSpec),
    Slider(AxisSpec),
    Fixed,
    Distance { anchor_b: Option<Point>, limits: Option<Interval>, motor: Option<MotorSpec> },
    Rope { anchor_b: Option<Point>, length: Option<Positive> },
    Spring { anchor_b: Option<Point>, spring: Option<SpringSpec>, limits: Option<Interval> },
    SwingTwist(BallKeys),
    SixAxis { rotation: Option<Rotation>, axes: Option<Box<FreeAxes>> },
    Pulley(PulleyKeys),
    Path(RailKeys),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct BallKeys {
    /// Of the twist, in radians.
    limits: Option<Interval>,
    /// Two half angles, in radians.
    cone: Option<[NonNegative; 2]>,
    rotation_motor: Option<RotationMotorSpec>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct AxisSpec {
    /// In metres or radians.
    limits: Option<Interval>,
    motor: Option<MotorSpec>,
}

/// The axes that are not locked.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FreeAxes {
    x: Option<AxisSpec>,
    y: Option<AxisSpec>,
    z: Option<AxisSpec>,
    twist: Option<AxisSpec>,
    swing_y: Option<AxisSpec>,
    swing_z: Option<AxisSpec>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct JointSpec {
    #[serde(skip)]
    pub offset: usize,
    /// The step before which an action removes it.
    #[serde(skip)]
    pub removed_at: Option<u64>,
    pub name: Option<String>,
    pub a: Option<Target>,
    pub b: Target,
    pub anchor: DVec3,
    #[serde(skip)]
    pub anchor_b: Option<DVec3>,
    pub axis: Option<Vec3>,
    #[serde(flatten)]
    pub kind: JointKind,
    #[serde(flatten)]
    pub options: JointOptions,
}

impl JointSpec {
    pub(super) fn new(keys: Placed<JointKeys>, names: &Names, bodies: &[BodySpec]) -> Result<Self, Fault> {
        let Placed { value: JointKeys { name, a, b, anchor, axis, mut kind, mut options }, place } = keys;
        let (a, b) = (a.map(|a| names.body(&a)).transpose()?, names.body(&b)?);
        if a.as_ref() == Some(&b) {
            return Err(place.fault(format!("a joint cannot join `{}` to itself", b.name)));
        }
        let origin_of = |body: &Target| bodies[body.index].position;
        let (usual_anchor, anchor_b) = match &mut kind {
            JointKind::Distance { anchor_b, .. }
            | JointKind::Rope { anchor_b, .. }
            | JointKind::Spring { anchor_b, .. }
            | JointKind::Pulley(PulleyKeys { anchor_b, .. }) => {
                (a.as_ref().map_or(DVec3::ZERO, origin_of), Some(anchor_b.get_or_insert(Point(origin_of(&b))).0))
            }
            _ => (origin_of(&b), None),
        };
        if matches!(kind, JointKind::Pulley(_) | JointKind::Path(_)) {
            let unusable = ["axis", "break_force", "break_torque", "friction", "limit_spring"];
            if let Some(key) = unusable.into_iter().find(|&key| place.members.contains_key(key)) {
                return Err(place.fault_at(&[key], format!("`{key}` does not apply to a pulley or a path joint")));
            }
            options.collide = true;
        }
        let needs_axis = matches!(kind, JointKind::Hinge(_) | JointKind::Slider(_) | JointKind::SwingTwist(_));
        let anchor = anchor.map_or(usual_anchor, |anchor| anchor.0);
        let axis = axis.map(|axis| axis.0).or(needs_axis.then_some(Vec3::Y));
        Ok(Self { offset: place.value, removed_at: None, name, a, b, anchor, anchor_b, axis, kind, options })
    }

    /// `None` for a pulley or a path joint, which are mechanisms.
    pub fn joint(&self) -> Option<Joint> {
        let origin = if super::is_far(self.anchor) { self.anchor } else { DVec3::ZERO };
        let [anchor, far_anchor] =
            [self.anchor, self.anchor_b.unwrap_or(self.anchor)].map(|it| (it - origin).as_vec3());
        Some(self.joint_at(anchor, far_anchor)?.relative_to(Position(origin)))
    }

    fn joint_at(&self, anchor: Vec3, far_anchor: Vec3) -> Option<Joint> {
        let axis = self.axis.unwrap_or(Vec3::X);
        let mut joint = match self.kind {
            JointKind::Ball(_) if self.axis.is_none() => Joint::ball(anchor),
            JointKind::Ball(_) | JointKind::SwingTwist(_) => Joint::swing_twist(anchor, axis),
            JointKind::Hinge(_) => Joint::hinge(anchor, axis),
            JointKind::Slider(_) => Joint::slider(anchor, axis),
            JointKind::Fixed => Joint::fixed(anchor),
            JointKind::Distance { .. } => Joint::distance(anchor, far_anchor),
            JointKind::Rope { length, .. } => {
                Joint::rope(anchor, far_anchor, length.map_or(anchor.distance(far_anchor), f32::from))
            }
            JointKind::Spring { spring, .. } => {
                Joint::spring(anchor, far_anchor, spring.unwrap_or_else(defaults).into())
            }
            JointKind::SixAxis { rotation, .. } => {
                let frame = rotation.map_or(Quat::from_rotation_arc(Vec3::X, axis), |given| given.0);
                Joint::six_axis(Isometry::new(anchor, frame))
            }
            JointKind::Pulley(_) | JointKind::Path(_) => return None,
        };
        let AxisSpec { limits, motor } = self.main_axis();
        joint = limits.map_or(joint, |Interval([low, high])| joint.limits(low, high));
        joint = motor.map_or(joint, |motor| joint.motor(motor.into()));
        if let Some(BallKeys { cone, rotation_motor, .. }) = self.ball() {
            joint = cone.map_or(joint, |[about_y, about_z]| joint.cone(about_y.0, about_z.0));
            joint = rotation_motor.map_or(joint, |motor| joint.rotation_motor(motor.into()));
        }
        for (axis, AxisSpec { limits, motor }) in self.free_axes() {
            joint = limits.map_or(joint.free(axis), |Interval([low, high])| joint.axis_limits(axis, low, high));
            joint = motor.map_or(joint, |motor| joint.axis_motor(axis, motor.into()));
        }
        let JointOptions { break_force, break_torque, friction, limit_spring, collide } = self.options;
        (joint.friction, joint.limit_spring) = (friction.unwrap_or_default().0, limit_spring.map(Into::into));
        (joint.break_force, joint.break_torque) = (break_force.map(f32::from), break_torque.map(f32::from));
        joint.collide = collide;
        Some(joint)
    }

    fn ball(&self) -> Option<BallKeys> {
        if let JointKind::Ball(ball) | JointKind::SwingTwist(ball) = self.kind { Some(ball) } else { None }
    }

    fn main_axis(&self) -> AxisSpec {
        match self.kind {
            JointKind::Hinge(axis) | JointKind::Slider(axis) => axis,
            JointKind::Distance { limits, motor, .. } => AxisSpec { limits, motor },
            JointKind::Path(RailKeys { motor, .. }) => AxisSpec { limits: None, motor },
            JointKind::Spring { limits, .. } => AxisSpec { limits, motor: None },
            _ => AxisSpec { limits: self.ball().and_then(|ball| ball.limits), motor: None },
        }
    }

    fn free_axes(&self) -> impl Iterator<Item = (JointAxis, AxisSpec)> {
        use JointAxis::{SwingY, SwingZ, Twist, X, Y, Z};
        let given = match &self.kind {
            JointKind::SixAxis { axes: Some(it), .. } => [it.x, it.y, it.z, it.twist, it.swing_y, it.swing_z],
            _ => Default::default(),
        };
        [X, Y, Z, Twist, SwingY, SwingZ].into_iter().zip(given).filter_map(|(axis, keys)| Some((axis, keys?)))
    }

    pub fn bodies(&self) -> impl Iterator<Item = usize> {
        self.a.iter().chain([&self.b]).map(|body| body.index)
    }

    /// Each axis that has limits or a motor, and whether it is one that turns.
    fn driven_axes(&self) -> impl Iterator<Item = (AxisSpec, bool)> {
        let turns = matches!(self.kind, JointKind::Hinge(_)) || self.ball().is_some();
        let slides = |axis| matches!(axis, JointAxis::X | JointAxis::Y | JointAxis::Z);
        self.free_axes().map(move |(axis, keys)| (keys, !slides(axis))).chain([(self.main_axis(), turns)])
    }

    /// Whether it starts within its limits, with its springs slack and its motors no more than brakes.
    pub fn is_passive(&self) -> bool {
        let start = self.anchor_b.map_or(0.0, |far| far.distance(self.anchor) as f32);
        let is_passive = |(axis, _): (AxisSpec, bool)| {
            axis.limits.is_none_or(|Interval([low, high])| (low..=high).contains(&start))
                && axis.motor.is_none_or(|motor| motor.is_idle_at(start))
        };
        self.driven_axes().all(is_passive)
            && !matches!(self.kind, JointKind::Rope { length: Some(length), .. } if length.0 < start)
            && self.ball().and_then(|ball| ball.rotation_motor).is_none_or(|motor| motor.is_idle())
    }

    /// The sums of the speeds that its motors ask for, in m/s and rad/s.
    pub fn motor_speeds(&self) -> (f32, f32) {
        let sum = |turning: bool| -> f32 {
            let axes = self.driven_axes().filter(|&(_, turns)| turns == turning);
            axes.filter_map(|(axis, _)| Some(axis.motor?.speed.abs())).sum()
        };
        let spin = self.ball().and_then(|ball| ball.rotation_motor).map_or(0.0, |motor| motor.speed.0.length());
        (sum(false), sum(true) + spin)
    }

    /// Whether the joint is certain to hold still after `step`.
    pub fn lasts_until(&self, step: u64) -> bool {
        self.options.break_force.or(self.options.break_torque).is_none()
            && self.removed_at.is_none_or(|removal| step < removal)
    }
}
