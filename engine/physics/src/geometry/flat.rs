//! Cores that are boxes or triangles, whose shallowest way out of an overlap lies along one of a few axes.

use glam::{DMat3, DVec3};

use super::deep::{AXIS_PREFERENCE, polished};
use super::{Core, Placed, Separation};

/// Edges that cross at a smaller sine than this are parallel, and give no axis.
const PARALLEL: f64 = 1e-6;

/// A box, rounded by a radius, that holds a solid. It is the solid itself for a sphere, a capsule or a box.
pub(crate) struct Envelope {
    pub(crate) centre: DVec3,
    pub(crate) axes: DMat3,
    pub(crate) half: DVec3,
    pub(crate) radius: f64,
}

enum Flat {
    /// It may be as thin as a line or a point.
    Box(Envelope),
    Triangle([DVec3; 3]),
}

impl Placed<'_> {
    #[inline]
    pub(crate) fn envelope(&self) -> Envelope {
        let (centre, half) = match self.core {
            Core::Point => (DVec3::ZERO, DVec3::ZERO),
            Core::Convex(convex, scale) => {
                let centre = convex.hull.as_ref().map_or(DVec3::ZERO, |hull| hull.bounds.centre().as_dvec3());
                (centre * scale, (convex.half.as_dvec3() + DVec3::new(1.0, 0.0, 1.0) * f64::from(convex.disc)) * scale)
            }
            Core::Triangle([a, b, c]) => {
                let (min, max) = (a.min(b).min(c), a.max(b).max(c));
                (min.midpoint(max), 0.5 * (max - min))
            }
        };
        Envelope { centre: self.position + self.axes * centre, axes: self.axes, half, radius: self.radius }
    }

    fn flat(&self) -> Option<Flat> {
        match self.core {
            Core::Convex(convex, _) if convex.hull.is_some() || convex.disc > 0.0 => None,
            Core::Triangle(corners) => Some(Flat::Triangle(corners.map(|corner| self.position + self.axes * corner))),
            _ => Some(Flat::Box(self.envelope())),
        }
    }
}

impl Flat {
    /// The unit normals of its faces, and the unit directions of its edges, with zero for those that it lacks.
    fn faces_and_edges(&self) -> [[DVec3; 3]; 2] {
        match *self {
            Self::Box(Envelope { axes, half, .. }) => [
                [1, 0, 2].map(|axis| axes.col(axis)),
                [0, 1, 2].map(|axis| axes.col(axis) * f64::from(half[axis] > 0.0)),
            ],
            Self::Triangle([a, b, c]) => [
                [(b - a).cross(c - a).normalize_or_zero(), DVec3::ZERO, DVec3::ZERO],
                [b - a, c - b, a - c].map(DVec3::normalize_or_zero),
            ],
        }
    }

    /// Where its core begins and ends along a unit vector.
    #[inline]
    fn span(&self, axis: DVec3) -> [f64; 2] {
        match *self {
            Self::Box(Envelope { centre, axes, half, .. }) => {
                let (middle, reach) = (centre.dot(axis), (axes.transpose() * axis).abs().dot(half));
                [middle - reach, middle + reach]
            }
            Self::Triangle(corners) => {
                let along = DVec3::from(corners.map(|corner| corner.dot(axis)));
                [along.min_element(), along.max_element()]
            }
        }
    }
}

/// The separation of two solids whose cores overlap, if both are flat.
pub(super) fn overlap_of(a: &Placed<'_>, b: &Placed<'_>) -> Option<Separation> {
    let (first, second) = (a.flat()?, b.flat()?);
    let ([faces_a, edges_a], [faces_b, edges_b]) = (first.faces_and_edges(), second.faces_and_edges());
    let (mut gap, mut normal) = (f64::NEG_INFINITY, DVec3::Y);
    let mut try_axis = |axis: DVec3| {
        let length = axis.length();
        if length > PARALLEL {
            let axis = axis * length.recip();
            let ([low_a, high_a], [low_b, high_b]) = (first.span(axis), second.span(axis));
            for (apart, way) in [(low_b - high_a, axis), (low_a - high_b, -axis)] {
                if apart > gap + AXIS_PREFERENCE {
                    (gap, normal) = (apart, way);
                }
            }
        }
    };
    faces_a.into_iter().chain(faces_b).for_each(&mut try_axis);
    edges_a.into_iter().for_each(|own| edges_b.into_iter().for_each(|other| try_axis(own.cross(other))));
    let point = b.surface_towards(-normal);
    Some(polished(a, b, Separation { normal, gap: gap - a.radius - b.radius, point }))
}
