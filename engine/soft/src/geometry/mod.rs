//! Distances between points, segments, triangles and convex solids.

mod closest;
mod convex;
mod wide;

pub(crate) use closest::{barycentric, closest_between_segments, closest_on_segment, closest_on_triangle, projection};
pub(crate) use convex::{Convex, Plane};
use glam::Vec3A;
use sinew_core::Aabb;
pub(crate) use wide::{way_between_segments, way_from_triangle};

/// A box in SIMD registers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) min: Vec3A,
    pub(crate) max: Vec3A,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { min: Vec3A::MAX, max: Vec3A::MIN }
    }
}

impl Bounds {
    #[inline]
    pub(crate) fn of(points: impl IntoIterator<Item = Vec3A>) -> Self {
        points.into_iter().fold(Self::default(), |all, point| all.union(Self { min: point, max: point }))
    }

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub(crate) fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    #[inline]
    pub(crate) fn moved(self, by: Vec3A) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// A bit for each of its six sides that a point is beyond. Points that share one have nothing of it between them.
    #[inline]
    pub(crate) fn outcode(&self, point: Vec3A) -> u8 {
        (point.cmplt(self.min).bitmask() | point.cmpgt(self.max).bitmask() << 3) as u8
    }

    #[inline]
    pub(crate) fn centre(&self) -> Vec3A {
        0.5 * (self.min + self.max)
    }

    #[inline]
    pub(crate) fn half(&self) -> Vec3A {
        0.5 * (self.max - self.min)
    }

    #[inline]
    pub(crate) fn transformed(&self, by: &glam::Affine3A) -> Self {
        let (centre, half) = (by.transform_point3a(self.centre()), by.matrix3.abs() * self.half());
        Self { min: centre - half, max: centre + half }
    }
}

impl From<Bounds> for Aabb {
    fn from(bounds: Bounds) -> Self {
        Self::new(bounds.min, bounds.max)
    }
}

impl From<Aabb> for Bounds {
    fn from(bounds: Aabb) -> Self {
        Self { min: bounds.min.into(), max: bounds.max.into() }
    }
}

/// Twice a triangle's area, along its normal.
#[inline]
pub(crate) fn doubled_area([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (b - a).cross(c - a)
}

/// A triangle's sides, each from a corner to the next.
pub(crate) fn sides<T: Copy>([a, b, c]: [T; 3]) -> [[T; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}
