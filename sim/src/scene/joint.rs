//! The `joints` list.

use std::collections::BTreeMap;

use serde::Serialize;
use sinew::glam::{Quat, Vec3};
use sinew::{Isometry, Joint, JointAxis};

use super::body::BodySpec;
use super::field::{Field, Read};
use super::motor::{MotorSpec, RotationMotorSpec, SpringSpec};
use super::names::{Names, Target};
use crate::error::Fault;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum JointKind {
    Ball,
    Hinge,
    Slider,
    Fixed,
    Distance,
    Rope,
    Spring,
    SwingTwist,
    SixAxis,
}

const COMMON_KEYS: &[&str] = &["name", "a", "b", "anchor", "axis", "break_force", "break_torque", "collide"];
const BALL_KEYS: &[&str] = &["limits", "cone", "rotation_motor"];
const TYPES: &[(&str, (JointKind, &[&str]))] = &[
    ("ball", (JointKind::Ball, BALL_KEYS)),
    ("hinge", (JointKind::Hinge, &["limits", "motor"])),
    ("slider", (JointKind::Slider, &["limits", "motor"])),
    ("fixed", (JointKind::Fixed, &[])),
    ("distance", (JointKind::Distance, &["anchor_b", "limits", "motor"])),
    ("rope", (JointKind::Rope, &["anchor_b", "length"])),
    ("spring", (JointKind::Spring, &["anchor_b", "spring", "limits"])),
    ("swing_twist", (JointKind::SwingTwist, BALL_KEYS)),
    ("six_axis", (JointKind::SixAxis, &["rotation", "axes"])),
];
const AXES: [(&str, JointAxis); 6] = [
    ("x", JointAxis::X),
    ("y", JointAxis::Y),
    ("z", JointAxis::Z),
    ("twist", JointAxis::Twist),
    ("swing_y", JointAxis::SwingY),
    ("swing_z", JointAxis::SwingZ),
];

#[derive(Debug, Clone, Serialize)]
pub(crate) struct JointSpec {
    #[serde(skip)]
    pub offset: usize,
    /// The step before which an action removes it.
    #[serde(skip)]
    pub removed_at: Option<u64>,
    #[serde(rename = "type")]
    pub kind: JointKind,
    pub name: Option<String>,
    pub a: Option<Target>,
    pub b: Target,
    pub anchor: Vec3,
    pub anchor_b: Option<Vec3>,
    pub axis: Option<Vec3>,
    rotation: Option<Quat>,
    pub length: Option<f32>,
    pub limits: Option<[f32; 2]>,
    cone: Option<[f32; 2]>,
    spring: Option<SpringSpec>,
    pub motor: Option<MotorSpec>,
    rotation_motor: Option<RotationMotorSpec>,
    /// The axes of a six-axis joint that are not locked.
    axes: Option<BTreeMap<String, AxisSpec>>,
    break_force: Option<f32>,
    break_torque: Option<f32>,
    pub collide: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
struct AxisSpec {
    limits: Option<[f32; 2]>,
    motor: Option<MotorSpec>,
}

fn read_axes(field: Field<'_>) -> Read<BTreeMap<String, AxisSpec>> {
    let read_axis = |(name, axis): (&str, Field<'_>)| {
        let table = axis.table(&[&["limits", "motor"]])?;
        let limits = table.optional("limits", |limits| limits.range(Field::real))?;
        Ok((name.to_owned(), AxisSpec { limits, motor: table.optional("motor", MotorSpec::read)? }))
    };
    field.table(&[&AXES.map(|(name, _)| name)])?.fields().map(read_axis).collect()
}

impl JointSpec {
    pub(super) fn read(field: Field<'_>, names: &Names, bodies: &[BodySpec]) -> Read<Self> {
        let (kind, table) = field.typed_table(COMMON_KEYS, TYPES)?;
        let a = table.optional("a", |a| names.body(a))?;
        let b = names.body(table.required("b")?)?;
        if a.as_ref() == Some(&b) {
            return Err(Fault::new(table.offset(), format!("a joint cannot join `{}` to itself", b.name)));
        }
        let origin_of = |body: &Target| bodies[body.index].position;
        let has_two_ends = matches!(kind, JointKind::Distance | JointKind::Rope | JointKind::Spring);
        let default_anchor = if has_two_ends { a.as_ref().map_or(Vec3::ZERO, origin_of) } else { origin_of(&b) };
        let needs_axis = matches!(kind, JointKind::Hinge | JointKind::Slider | JointKind::SwingTwist);
        Ok(Self {
            offset: table.offset(),
            removed_at: None,
            kind,
            name: table.optional("name", Field::text)?,
            anchor: table.or("anchor", default_anchor, Field::vector)?,
            anchor_b: table.optional("anchor_b", Field::vector)?.or(has_two_ends.then(|| origin_of(&b))),
            axis: table.optional("axis", Field::direction)?.or(needs_axis.then_some(Vec3::Y)),
            rotation: table.optional("rotation", Field::rotation)?,
            length: table.optional("length", Field::positive)?,
            limits: table.optional("limits", |limits| limits.range(Field::real))?,
            cone: table.optional("cone", |cone| cone.array(Field::non_negative))?,
            spring: table.optional("spring", SpringSpec::read)?,
            motor: table.optional("motor", MotorSpec::read)?,
            rotation_motor: table.optional("rotation_motor", RotationMotorSpec::read)?,
            axes: table.optional("axes", read_axes)?,
            break_force: table.optional("break_force", Field::positive)?,
            break_torque: table.optional("break_torque", Field::positive)?,
            collide: table.or("collide", false, Field::flag)?,
            a,
            b,
        })
    }

    pub fn joint(&self) -> Joint {
        let (anchor, far_anchor, axis) =
            (self.anchor, self.anchor_b.unwrap_or(self.anchor), self.axis.unwrap_or(Vec3::X));
        let mut joint = match self.kind {
            JointKind::Ball if self.axis.is_none() => Joint::ball(anchor),
            JointKind::Ball | JointKind::SwingTwist => Joint::swing_twist(anchor, axis),
            JointKind::Hinge => Joint::hinge(anchor, axis),
            JointKind::Slider => Joint::slider(anchor, axis),
            JointKind::Fixed => Joint::fixed(anchor),
            JointKind::Distance => Joint::distance(anchor, far_anchor),
            JointKind::Rope => Joint::rope(anchor, far_anchor, self.length.unwrap_or(anchor.distance(far_anchor))),
            JointKind::Spring => Joint::spring(anchor, far_anchor, self.spring.unwrap_or_default().into()),
            JointKind::SixAxis => {
                Joint::six_axis(Isometry::new(anchor, self.rotation.unwrap_or(Quat::from_rotation_arc(Vec3::X, axis))))
            }
        };
        joint = self.limits.map_or(joint, |[low, high]| joint.limits(low, high));
        joint = self.cone.map_or(joint, |[about_y, about_z]| joint.cone(about_y, about_z));
        joint = self.motor.map_or(joint, |motor| joint.motor(motor.into()));
        joint = self.rotation_motor.map_or(joint, |motor| joint.rotation_motor(motor.into()));
        for (name, axis) in AXES {
            let Some(spec) = self.axes.as_ref().and_then(|axes| axes.get(name)) else { continue };
            joint = spec.limits.map_or(joint.free(axis), |[low, high]| joint.axis_limits(axis, low, high));
            joint = spec.motor.map_or(joint, |motor| joint.axis_motor(axis, motor.into()));
        }
        (joint.break_force, joint.break_torque, joint.collide) = (self.break_force, self.break_torque, self.collide);
        joint
    }

    pub fn bodies(&self) -> impl Iterator<Item = usize> {
        self.a.iter().chain([&self.b]).map(|body| body.index)
    }

    /// Each axis that has limits or a motor, and whether it is one that turns.
    fn driven_axes(&self) -> impl Iterator<Item = (AxisSpec, bool)> {
        let turns = matches!(self.kind, JointKind::Hinge | JointKind::Ball | JointKind::SwingTwist);
        let six = self.axes.iter().flatten().map(|(name, &axis)| (axis, !matches!(name.as_str(), "x" | "y" | "z")));
        six.chain([(AxisSpec { limits: self.limits, motor: self.motor }, turns)])
    }

    /// Whether it starts within its limits, with its springs slack and its motors no more than brakes.
    pub fn is_passive(&self) -> bool {
        let start = self.anchor_b.map_or(0.0, |far| far.distance(self.anchor));
        let is_passive = |(axis, _): (AxisSpec, bool)| {
            axis.limits.is_none_or(|[low, high]| (low..=high).contains(&start))
                && axis.motor.is_none_or(|motor| motor.is_idle_at(start))
        };
        self.driven_axes().all(is_passive)
            && self.length.is_none_or(|length| length >= start)
            && self.rotation_motor.is_none_or(|motor| motor.is_idle())
    }

    /// The sums of the speeds that its motors ask for, in m/s and rad/s.
    pub fn motor_speeds(&self) -> (f32, f32) {
        let sum = |turning: bool| -> f32 {
            let axes = self.driven_axes().filter(|&(_, turns)| turns == turning);
            axes.filter_map(|(axis, _)| Some(axis.motor?.speed.abs())).sum()
        };
        (sum(false), sum(true) + self.rotation_motor.map_or(0.0, |motor| motor.speed.length()))
    }

    /// Whether the joint is certain to hold still after `step`.
    pub fn lasts_until(&self, step: u64) -> bool {
        self.break_force.or(self.break_torque).is_none() && self.removed_at.is_none_or(|removal| step < removal)
    }
}
