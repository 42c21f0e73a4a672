//! A cylinder that is lowered onto a triangle, in closed form.
//!
//! Its axle runs along X through a point of the Y axis. A point (x, y, z) between its sides holds that point up at
//! y + √(r² − z²). This is concave, so it is greatest where the cylinder lies on the plane, or else on an edge.

use glam::{Vec3, Vec3Swizzles};

use super::Triangle;

/// A rim on an edge may lean its normal sideways by this tangent. Past that it only scrapes along the edge.
const MOST_LEAN: f32 = 1.0;

#[derive(Clone, Copy)]
pub(crate) struct Cylinder {
    pub(crate) radius: f32,
    pub(crate) half_width: f32,
}

/// The height of its axle, and the normal there at any length.
type Rest = (f32, Vec3);

impl Cylinder {
    /// Where it comes to rest, if that is above `floor`. With `one_sided`, the triangle must face up.
    #[inline]
    pub(crate) fn rest_on(self, [a, b, c]: Triangle, floor: f32, one_sided: bool) -> Option<Rest> {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let is_beside = low.x.max(-high.x) > self.half_width || low.z.max(-high.z) > self.radius;
        let normal = (b - a).cross(c - a);
        if is_beside || high.y + self.radius <= floor || one_sided && normal.y < 0.0 {
            return None;
        }
        if normal.y != 0.0 {
            let up = normal * normal.y.signum();
            let radial = up.yz() * (self.radius / up.yz().length());
            let lowest = -Vec3::new(self.half_width.copysign(up.x), radial.x, radial.y);
            let height = up.dot(a - lowest) / up.y;
            if height <= floor {
                return None;
            }
            let is_inside = |from: Vec3, to: Vec3| (to - from).zx().perp_dot((lowest - from).zx()) * normal.y >= 0.0;
            if is_inside(a, b) & is_inside(b, c) & is_inside(c, a) {
                return Some((height, up));
            }
        }
        let mut best = None;
        for (from, to) in [(a, b), (b, c), (c, a)] {
            best = self.rest_on_edge(from, to - from, best.map_or(floor, |(height, _)| height)).or(best);
        }
        best
    }

    #[inline]
    fn rest_on_edge(self, from: Vec3, along: Vec3, floor: f32) -> Option<Rest> {
        // The shares of the edge at which it passes the two sides. Both are infinite if it runs between them.
        let [one, other] = [-self.half_width, self.half_width].map(|side| (side - from.x) / along.x);
        let (first, last) = (one.min(other).max(0.0), one.max(other).min(1.0));
        if first > last {
            return None;
        }
        let tangent = self.radius * along.y * along.z.signum() / along.yz().length();
        let free = if along.z == 0.0 { f32::INFINITY.copysign(along.y) } else { (tangent - from.z) / along.z };
        let share = free.max(first).min(last);
        let point = from + along * share;
        let depth = (self.radius * self.radius - point.z * point.z).max(0.0).sqrt();
        if depth == 0.0 || point.y + depth <= floor {
            return None;
        }
        let is_on_rim = share != free && share > 0.0 && share < 1.0;
        let lean = (point.z * along.z - depth * along.y) / along.x;
        let lean = if is_on_rim && lean.abs() < MOST_LEAN * self.radius { lean } else { 0.0 };
        Some((point.y + depth, Vec3::new(lean, depth, -point.z)))
    }
}
