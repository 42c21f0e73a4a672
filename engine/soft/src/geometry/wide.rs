//! The ways between closest points, in lanes. Segments and triangles may be degenerate.

use sinew_core::lanes::{Simd, Wide, WideVec3};

use super::closest::PARALLEL;

/// How far along a `line` from the origin a point is nearest, from 0 to 1.
#[inline(always)]
fn along<S: Simd>(line: WideVec3<S>, point: WideVec3<S>) -> Wide<S> {
    (point.dot(line) / line.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// From the segment `c d` to the segment `a b`.
#[inline(always)]
pub(crate) fn way_between_segments<S: Simd>([a, b, c, d]: [WideVec3<S>; 4]) -> WideVec3<S> {
    let (own, other, apart) = (b - a, d - c, c - a);
    let normal = own.cross(other);
    let is_skew = normal.length_squared().gt(PARALLEL * own.length_squared() * other.length_squared());
    let guess = is_skew.select((apart.cross(other).dot(normal) / normal.length_squared()).clamp(0.0, 1.0), 0.5);
    let on_other = apart + other * along(other, own * guess - apart);
    own * along(own, on_other) - on_other
}

/// From the triangle `b c d` to the point `a`.
#[inline(always)]
pub(crate) fn way_from_triangle<S: Simd>([a, b, c, d]: [WideVec3<S>; 4]) -> WideVec3<S> {
    let ([first, second, third], arms) = ([c - b, d - c, b - d], [a - b, a - c, a - d]);
    let normal = first.cross(second);
    let (mut way, mut is_over) = (arms[0], normal.length_squared().gt(0.0));
    for (side, arm) in [(first, arms[0]), (second, arms[1]), (third, arms[2])] {
        let from_side = arm - side * along(side, arm);
        way = WideVec3::select(from_side.length_squared().lt(way.length_squared()), from_side, way);
        is_over = is_over & side.cross(arm).dot(normal).gt(0.0);
    }
    WideVec3::select(is_over, normal * (arms[0].dot(normal) / normal.length_squared()), way)
}
