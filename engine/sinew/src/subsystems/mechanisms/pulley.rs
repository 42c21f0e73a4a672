//! A rope over two fixed wheels.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{DIsometry, Isometry, Position, setters};
use sinew_physics::{BodyId, ConstraintRow};

use super::{Rows, Setting, centre_of, is_ratio};
use crate::Error;

/// The rope from the first body to the first wheel, plus `ratio` times that from the second to the second, keeps its
/// length or goes slack.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
#[doc(alias("block and tackle", "counterweight"))]
pub struct Pulley {
    /// In world space.
    pub wheels: [Position; 2],
    /// Where the rope is tied to each body, in that body's frame. The default is its origin.
    pub anchors: [Vec3; 2],
    /// The default is 1.
    pub ratio: f32,
    /// In metres. Unless given, the rope is just taut when it is made.
    pub length: Option<f32>,
}

impl Pulley {
    /// Over two points in world space.
    pub fn over(first: impl Into<Position>, second: impl Into<Position>) -> Self {
        Self { wheels: [first.into(), second.into()], anchors: [Vec3::ZERO; 2], ratio: 1.0, length: None }
    }

    setters! {
        anchors(points: [impl Into<Vec3>; 2]) => points.map(Into::into);
        ratio(ratio: f32) => ratio;
        length(metres: f32) => Some(metres);
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let are_finite =
            self.wheels.iter().all(|it| it.0.as_vec3().is_finite()) && self.anchors.iter().all(|it| it.is_finite());
        Error::unless(are_finite, "a pulley's `wheels` and anchors", "finite")?;
        Error::unless(
            self.length.is_none_or(|it| it > 0.0 && it.is_finite()),
            "a pulley's `length`",
            "finite and above zero",
        )?;
        Error::unless(is_ratio(self.ratio), "a pulley's `ratio`", "from 1e-6 to 1e6")
    }

    pub(super) fn apply(
        &self,
        rows: &mut Rows<'_>,
        (a, b): (Option<BodyId>, BodyId),
        before: Option<Setting>,
    ) -> Result<Setting, Error> {
        let ends = [a.map(|a| centre_of(rows.physics, a)).transpose()?, Some(centre_of(rows.physics, b)?)];
        let Self { wheels, anchors, ratio, .. } = *self;
        // The length that is out, and how fast it grows, from the poses of the centres of mass.
        let measure = move |poses: [DIsometry; 2]| {
            let [(first, on_a), (second, on_b)] = [0, 1].map(|side| {
                let Some((centre, _)) = ends[side] else { return (0.0, [Vec3::ZERO; 2]) };
                let (lever, factor) = (poses[side].rotation * (anchors[side] - centre), [1.0, ratio][side]);
                let rope = (poses[side].position - wheels[side].0).as_vec3() + lever;
                let pull = rope.normalize_or_zero() * factor;
                (rope.length() * factor, [pull, lever.cross(pull)])
            });
            (first + second, ConstraintRow::new(on_a, on_b).bounds(f32::NEG_INFINITY, 0.0))
        };
        let (out, row) = measure(ends.map(|end| end.map_or(DIsometry::IDENTITY, |(_, pose)| pose)));
        let length = if let Some(Setting::Pulley(length)) = before { length } else { self.length.unwrap_or(out) };
        if rows.stir(a.into_iter().chain([b])) {
            let id = rows.apply((a, b), 0, &mut [row.error(out - length)])?;
            let remeasure = move |poses, rows: &mut [ConstraintRow]| {
                let (out, row) = measure(poses);
                rows[0] = row.error(out - length);
            };
            rows.physics.remeasure_constraint(id, Arc::new(remeasure))?;
        }
        Ok(Setting::Pulley(length))
    }

    /// Its corners in world space.
    pub(super) fn rope(&self, (a, b): (Option<Isometry>, Isometry)) -> Vec<Vec3> {
        let wheels = self.wheels.map(|wheel| wheel.0.as_vec3());
        a.map(|a| a.transform_point(self.anchors[0]))
            .into_iter()
            .chain(wheels)
            .chain([b.transform_point(self.anchors[1])])
            .collect()
    }
}
