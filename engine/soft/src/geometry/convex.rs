//! Convex solids and single triangles, by their signed distance.

use std::sync::Arc;

use glam::{Vec2, Vec3A};
use serde::{Deserialize, Serialize};
use sinew_physics::Form;

use super::{Bounds, closest_on_triangle, doubled_area};

/// Rounds of intersecting tangents along a segment. A polyhedron needs one or two.
const SEGMENT_ROUNDS: usize = 5;

/// A plane that a convex solid lies behind, and how far a point is in front of it, in metres.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Plane {
    pub(crate) normal: Vec3A,
    pub(crate) distance: f32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Hull {
    vertices: Vec<Vec3A>,
    /// Each with its unit normal.
    faces: Vec<([Vec3A; 3], Vec3A)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Convex {
    /// A sphere has no height.
    Capsule {
        radius: f32,
        half_height: f32,
    },
    Cuboid(Vec3A),
    /// Its radius at the bottom and at the top: a cylinder or a cone.
    Frustum {
        radii: [f32; 2],
        half_height: f32,
    },
    Hull(Arc<Hull>),
    Triangle([Vec3A; 3]),
}

#[inline]
fn away_from(nearest: Vec3A, point: Vec3A, fallback: impl FnOnce() -> Vec3A) -> Plane {
    let distance = point.distance(nearest);
    Plane { normal: if distance > f32::EPSILON { (point - nearest) / distance } else { fallback() }, distance }
}

impl Hull {
    fn distance(&self, point: Vec3A) -> Plane {
        let planes = self
            .faces
            .iter()
            .map(|&(corners, normal)| (corners, Plane { normal, distance: normal.dot(point - corners[0]) }));
        let Some((_, outermost)) = planes.clone().max_by(|a, b| a.1.distance.total_cmp(&b.1.distance)) else {
            return away_from(Vec3A::ZERO, point, || Vec3A::Y);
        };
        let facing = planes.filter(|(_, plane)| plane.distance > 0.0);
        let outside =
            facing.map(|(corners, plane)| away_from(closest_on_triangle(corners, point).1, point, || plane.normal));
        outside.min_by(|a, b| a.distance.total_cmp(&b.distance)).unwrap_or(outermost)
    }
}

/// The same in the half plane through a frustum's axis.
fn distance_from_trapezium([bottom, top]: [f32; 2], half_height: f32, point: Vec2) -> (Vec2, f32) {
    let (low, high) = (Vec2::new(bottom, -half_height), Vec2::new(top, half_height));
    let (slant, cap) = ((low - high).perp().normalize(), Vec2::new(0.0, point.y.signum()));
    let (from_side, from_cap) = (slant.dot(point - low), point.y.abs() - half_height);
    let on_face = if from_side > from_cap { (slant, from_side) } else { (cap, from_cap) };
    if on_face.1 <= 0.0 {
        return on_face;
    }
    let on_side = low.lerp(high, ((point - low).dot(high - low) / low.distance_squared(high)).clamp(0.0, 1.0));
    let rim = if point.y < 0.0 { low } else { high };
    let on_cap = Vec2::new(point.x.min(rim.x), rim.y);
    let arm = point - if point.distance_squared(on_side) < point.distance_squared(on_cap) { on_side } else { on_cap };
    if arm.length() > f32::EPSILON { (arm / arm.length(), arm.length()) } else { on_face }
}

impl Convex {
    /// `None` for triangles.
    pub(crate) fn of_solid(form: Form<'_>) -> Option<Self> {
        Some(match form {
            Form::Sphere { radius } => Self::Capsule { radius, half_height: 0.0 },
            Form::Capsule { radius, half_height } => Self::Capsule { radius, half_height },
            Form::Cuboid { half_extents } => Self::Cuboid(half_extents.into()),
            Form::Cylinder { radius, half_height } => Self::Frustum { radii: [radius; 2], half_height },
            Form::Cone { radius, half_height } => Self::Frustum { radii: [radius, 0.0], half_height },
            Form::Hull { vertices, triangles } => {
                let vertices = Vec::from_iter(vertices.iter().copied().map(Vec3A::from));
                let corners = triangles.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize]));
                let faces = corners.filter_map(|it| Some((it, doubled_area(it).try_normalize()?))).collect();
                Self::Hull(Arc::new(Hull { vertices, faces }))
            }
            _ => return None,
        })
    }

    pub(crate) fn bounds(&self) -> Bounds {
        let half = match *self {
            Self::Capsule { radius, half_height } => Vec3A::Y * half_height + radius,
            Self::Cuboid(half) => half,
            Self::Frustum { radii: [radius, _], half_height } => Vec3A::new(radius, half_height, radius),
            Self::Hull(ref hull) => return Bounds::of(hull.vertices.iter().copied()),
            Self::Triangle(corners) => return Bounds::of(corners),
        };
        Bounds { min: -half, max: half }
    }

    pub(crate) fn is_thinner_than(&self, metres: f32) -> bool {
        matches!(self, Self::Triangle(_) | Self::Hull(_)) || 2.0 * self.bounds().half().min_element() < metres
    }

    /// In m³.
    pub(crate) fn volume(&self) -> f32 {
        use std::f32::consts::PI;
        match *self {
            Self::Capsule { radius, half_height } => PI * radius * radius * (2.0 * half_height + radius * 4.0 / 3.0),
            Self::Cuboid(half) => 8.0 * half.element_product(),
            Self::Frustum { radii: [a, b], half_height } => PI * 2.0 * half_height * (a * a + a * b + b * b) / 3.0,
            Self::Hull(ref hull) => hull.faces.iter().map(|([a, b, c], _)| a.dot(b.cross(*c)) / 6.0).sum(),
            Self::Triangle(_) => 0.0,
        }
    }

    /// How far its surface is rounded off from its [corners](Self::for_each_corner), in metres.
    pub(crate) fn rounding(&self) -> f32 {
        if let Self::Capsule { radius, .. } = *self { radius } else { 0.0 }
    }

    /// The tangent plane nearest to a point. The distance is negative inside.
    #[inline]
    pub(crate) fn distance(&self, point: Vec3A) -> Plane {
        match *self {
            Self::Capsule { radius, half_height } => {
                let core = away_from(Vec3A::Y * point.y.max(-half_height).min(half_height), point, || Vec3A::X);
                Plane { distance: core.distance - radius, ..core }
            }
            Self::Cuboid(half) => {
                let beyond = point.abs() - half;
                let face = || Vec3A::AXES[beyond.max_position()] * point.signum();
                match beyond.max_element() > 0.0 {
                    true => away_from(point.min(half).max(-half), point, face),
                    false => Plane { normal: face(), distance: beyond.max_element() },
                }
            }
            Self::Frustum { radii, half_height } => {
                let radial = away_from(Vec3A::Y * point.y, point, || Vec3A::X);
                let (normal, distance) =
                    distance_from_trapezium(radii, half_height, Vec2::new(radial.distance, point.y));
                Plane { normal: radial.normal * normal.x + Vec3A::Y * normal.y, distance }
            }
            Self::Hull(ref hull) => hull.distance(point),
            Self::Triangle(corners) => {
                away_from(closest_on_triangle(corners, point).1, point, || doubled_area(corners).normalize_or(Vec3A::Y))
            }
        }
    }

    /// Where a segment comes nearest between its ends, whose planes are given, unless it is at most `tolerance` nearer there
    /// than they imply. The distance is convex along it, so the tangents at the ends of a bracket meet below it.
    pub(crate) fn dip(&self, [from, to]: [Vec3A; 2], ends: [Plane; 2], tolerance: f32) -> Option<(f32, Plane)> {
        let (line, mut bracket) = (to - from, [(0.0, ends[0]), (1.0, ends[1])]);
        let chord = |share: f32| ends[0].distance + (ends[1].distance - ends[0].distance) * share;
        for round in 0.. {
            let [(start, low), (end, high)] = bracket;
            let (falling, rising) = (-low.normal.dot(line), high.normal.dot(line));
            if falling <= 0.0 || rising < 0.0 {
                break;
            }
            let share = (low.distance - high.distance + falling * start + rising * end) / (falling + rising);
            let share = share.max(start).min(end);
            let floor = low.distance - falling * (share - start);
            if floor > chord(share) - tolerance {
                break;
            }
            let middle = self.distance(from + line * share);
            if round + 1 == SEGMENT_ROUNDS || middle.distance - floor < 0.1 * tolerance {
                // The mix of the two planes that is level along the segment.
                let normal = (low.normal * rising + high.normal * falling) / (falling + rising);
                return normal.try_normalize().map(|normal| (share, Plane { normal, distance: middle.distance }));
            }
            bracket[usize::from(middle.normal.dot(line) >= 0.0)] = (share, middle);
        }
        None
    }

    /// Visits the points of its core that may be the first to meet a plane which faces it along `-direction`.
    #[inline]
    pub(crate) fn for_each_corner(&self, direction: Vec3A, mut visit: impl FnMut(Vec3A)) {
        match *self {
            Self::Capsule { half_height: 0.0, .. } => visit(Vec3A::ZERO),
            Self::Capsule { half_height, .. } => {
                [half_height, -half_height].into_iter().for_each(|y| visit(Vec3A::Y * y))
            }
            Self::Cuboid(half) => (0..8).for_each(|bits| {
                visit(Vec3A::select([1, 2, 4].map(|bit| bits & bit != 0).into(), half, -half));
            }),
            Self::Frustum { radii, half_height } => {
                let out = direction.with_y(0.0).normalize_or(Vec3A::X);
                for (radius, y) in [(radii[0], -half_height), (radii[1], half_height)] {
                    let ways = [out, -out, out.cross(Vec3A::Y), Vec3A::Y.cross(out)];
                    ways.into_iter()
                        .take(if radius > 0.0 { 4 } else { 1 })
                        .for_each(|way| visit((way * radius).with_y(y)));
                }
            }
            Self::Hull(ref hull) => hull.vertices.iter().copied().for_each(visit),
            Self::Triangle(corners) => corners.into_iter().for_each(visit),
        }
    }

    /// How far it reaches along a unit vector.
    pub(crate) fn furthest(&self, direction: Vec3A) -> f32 {
        let mut furthest = f32::MIN;
        self.for_each_corner(direction, |corner| furthest = furthest.max(corner.dot(direction)));
        furthest + self.rounding()
    }

    /// A bit for the face that stays the nearest part of it to a point that moves by `margin`, if there is one.
    #[inline]
    pub(crate) fn face_over(&self, point: Vec3A, margin: f32) -> u8 {
        let Self::Cuboid(half) = *self else { return 0 };
        let beyond = point.abs() - half;
        let (axis, is_outside) = (beyond.cmpgt(Vec3A::splat(-margin)).bitmask(), beyond.cmpgt(Vec3A::ZERO).any());
        let side = if point.is_negative_bitmask() & axis == 0 { axis } else { axis << 3 };
        if axis.is_power_of_two() && is_outside { side as u8 } else { 0 }
    }

    /// The plane of the face that is nearest to all of a box and its margin, and the distance of the origin from it.
    pub(crate) fn face_under(&self, bounds: &Bounds, margin: f32) -> Option<Plane> {
        let Self::Cuboid(half) = *self else { return None };
        let (centre, extent) = (bounds.centre(), bounds.half());
        let axis = (centre.abs() + extent - half).max_position();
        let is_over = (centre.abs() + extent + margin).cmple(half).bitmask() | 1 << axis == 0b111;
        let is_on_one_side = centre[axis].abs() - extent[axis] > (half[axis] - margin).max(0.0);
        (is_over && is_on_one_side)
            .then(|| Plane { normal: Vec3A::AXES[axis] * centre.signum(), distance: -half[axis] })
    }
}
