//! The `joints` list.

use serde::Serialize;
use sinew::glam::Vec3;

use super::body::BodySpec;
use super::field::{Field, Read};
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
}

const COMMON_KEYS: &[&str] = &["name", "a", "b", "anchor", "axis", "break_force", "collide"];
const TYPES: &[(&str, (JointKind, &[&str]))] = &[
    ("ball", (JointKind::Ball, &[])),
    ("hinge", (JointKind::Hinge, &["limits", "motor"])),
    ("slider", (JointKind::Slider, &["limits", "motor"])),
    ("fixed", (JointKind::Fixed, &[])),
    ("distance", (JointKind::Distance, &["anchor_b", "limits", "motor"])),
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
    pub limits: Option<[f32; 2]>,
    pub motor: Option<MotorSpec>,
    pub break_force: Option<f32>,
    pub collide: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct MotorSpec {
    pub speed: f32,
    pub max_force: f32,
}

impl MotorSpec {
    pub(super) fn read(field: Field<'_>) -> Read<Self> {
        let table = field.table(&[&["speed", "max_force"]])?;
        Ok(Self {
            speed: table.or("speed", 0.0, Field::real)?,
            max_force: table.or("max_force", f32::MAX, Field::non_negative)?,
        })
    }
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
        let is_distance = kind == JointKind::Distance;
        let default_anchor = if is_distance { a.as_ref().map_or(Vec3::ZERO, origin_of) } else { origin_of(&b) };
        let needs_axis = matches!(kind, JointKind::Hinge | JointKind::Slider);
        Ok(Self {
            offset: table.offset(),
            removed_at: None,
            kind,
            name: table.optional("name", Field::text)?,
            anchor: table.or("anchor", default_anchor, Field::vector)?,
            anchor_b: table.optional("anchor_b", Field::vector)?.or(is_distance.then(|| origin_of(&b))),
            axis: table.optional("axis", Field::direction)?.or(needs_axis.then_some(Vec3::Y)),
            limits: table.optional("limits", |limits| limits.range(Field::real))?,
            motor: table.optional("motor", MotorSpec::read)?,
            break_force: table.optional("break_force", Field::positive)?,
            collide: table.or("collide", false, Field::flag)?,
            a,
            b,
        })
    }

    pub fn bodies(&self) -> impl Iterator<Item = usize> {
        self.a.iter().chain([&self.b]).map(|body| body.index)
    }

    /// Whether the joint is certain to hold still after `step`.
    pub fn lasts_until(&self, step: u64) -> bool {
        self.break_force.is_none() && self.removed_at.is_none_or(|removal| step < removal)
    }
}
