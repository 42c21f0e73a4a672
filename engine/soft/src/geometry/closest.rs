//! Closest points, as weights of corners. Segments and triangles may be degenerate.

use glam::{Vec3, Vec3A};

use super::doubled_area;

/// Segments count as parallel below this square of the sine between them.
pub(super) const PARALLEL: f32 = 1e-6;

/// How far along a segment a point is nearest, from 0 to 1.
#[inline(always)]
pub(crate) fn closest_on_segment([from, to]: [Vec3A; 2], point: Vec3A) -> f32 {
    ((point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// The weights of a point's projection onto a triangle's plane. They are no numbers if the triangle has no area.
#[inline(always)]
pub(crate) fn projection(corners @ [a, b, c]: [Vec3A; 3], point: Vec3A) -> Vec3 {
    let normal = doubled_area(corners);
    let (arm, scale) = ((point - a).cross(normal), normal.length_squared().recip());
    let (second, third) = ((a - c).dot(arm) * scale, (b - a).dot(arm) * scale);
    Vec3::new(1.0 - second - third, second, third)
}

/// The same, if that lies in the triangle.
#[inline(always)]
pub(crate) fn barycentric(corners: [Vec3A; 3], point: Vec3A) -> Option<Vec3> {
    let weights = projection(corners, point);
    (weights.x >= 0.0 && weights.y >= 0.0 && weights.z >= 0.0).then_some(weights)
}

/// The weights of a triangle's nearest point, and that point.
#[inline(always)]
pub(crate) fn closest_on_triangle(corners @ [a, b, c]: [Vec3A; 3], point: Vec3A) -> (Vec3, Vec3A) {
    if let Some(weights) = barycentric(corners, point) {
        return (weights, a + (b - a) * weights.y + (c - a) * weights.z);
    }
    let (ab, bc, ca) =
        (closest_on_segment([a, b], point), closest_on_segment([b, c], point), closest_on_segment([c, a], point));
    let mut nearest = (Vec3::new(1.0 - ab, ab, 0.0), a + (b - a) * ab);
    for other in [(Vec3::new(0.0, 1.0 - bc, bc), b + (c - b) * bc), (Vec3::new(ca, 0.0, 1.0 - ca), c + (a - c) * ca)] {
        if other.1.distance_squared(point) < nearest.1.distance_squared(point) {
            nearest = other;
        }
    }
    nearest
}

/// How far along each of two segments they are nearest.
#[inline(always)]
pub(crate) fn closest_between_segments(first @ [a, b]: [Vec3A; 2], second @ [c, d]: [Vec3A; 2]) -> [f32; 2] {
    let (own, other) = (b - a, d - c);
    let normal = own.cross(other);
    let guess = match normal.length_squared() > PARALLEL * own.length_squared() * other.length_squared() {
        true => ((c - a).cross(other).dot(normal) / normal.length_squared()).clamp(0.0, 1.0),
        false => 0.5,
    };
    let along_second = closest_on_segment(second, a + own * guess);
    [closest_on_segment(first, c + other * along_second), along_second]
}
