//! A cylinder that is lowered onto a triangle, in closed form.
//!
//! Its axle runs along X through a point of the Y axis. A point (x, y, z) between its sides holds that point up at
//! y + √(r² − z²). This is concave, so it is greatest where the cylinder lies on the plane, or else on an edge.

use glam::{Vec3, Vec3A};
use sinew_core::lanes::{BLOCK, Column, Mask, Part, Simd, Wide, WideVec3};

/// A rim on an edge may lean its normal sideways by this tangent. Past that it only scrapes along the edge.
const MOST_LEAN: f32 = 1.0;
/// The least that is divided by, in m or m².
const TINY: f32 = 1e-12;

/// A cylinder and a triangle in each lane.
#[derive(Default)]
pub(crate) struct Rests {
    corners: [[Column; 3]; 3],
    radius: Column,
    half_width: Column,
    /// The height of its axle, or -∞ if it falls past, and the unit normal there.
    height: Column,
    normal: [Column; 3],
}

#[derive(Clone, Copy)]
struct Rest<S: Simd> {
    height: Wide<S>,
    normal: WideVec3<S>,
}

#[derive(Clone, Copy)]
struct Cylinder<S: Simd> {
    radius: Wide<S>,
    half_width: Wide<S>,
}

impl Rests {
    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, [radius, half_width]: [f32; 2], corners: [Vec3A; 3]) {
        let lane = lane % BLOCK;
        for (columns, corner) in self.corners.iter_mut().zip(corners) {
            (columns[0].0[lane], columns[1].0[lane], columns[2].0[lane]) = corner.into();
        }
        (self.radius.0[lane], self.half_width.0[lane]) = (radius, half_width);
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> (f32, Vec3) {
        (self.height.0[lane], Vec3::new(self.normal[0].0[lane], self.normal[1].0[lane], self.normal[2].0[lane]))
    }

    /// With `one_sided`, a triangle must face up.
    #[inline(always)]
    pub(crate) fn find<S: Simd>(&mut self, simd: S, count: usize, one_sided: bool) {
        for part in Part::covering(simd, count) {
            let cylinder = Cylinder { radius: part.load(&self.radius), half_width: part.load(&self.half_width) };
            let [a, b, c] = &self.corners;
            let (a, b, c) = (part.load_vec3(a), part.load_vec3(b), part.load_vec3(c));
            let normal = (b - a).cross(c - a);
            let on_edges = cylinder.on_edge(a, b - a).or_higher(cylinder.on_edge(b, c - b));
            let on_edges = on_edges.or_higher(cylinder.on_edge(c, a - c));
            let (on_face, is_inside) = cylinder.on_plane([a, b, c], normal);
            let rest = Rest::select(is_inside, on_face, on_edges);
            let is_behind = Mask::splat(simd, one_sided) & normal.y.lt(0.0);
            part.store(&mut self.height, is_behind.select(f32::NEG_INFINITY, rest.height));
            part.store_vec3(&mut self.normal, rest.normal * rest.normal.length().max(TINY).recip());
        }
    }
}

impl<S: Simd> Rest<S> {
    #[inline(always)]
    fn select(mask: Mask<S>, one: Self, other: Self) -> Self {
        Self { height: mask.select(one.height, other.height), normal: WideVec3::select(mask, one.normal, other.normal) }
    }

    #[inline(always)]
    fn or_higher(self, other: Self) -> Self {
        Self::select(other.height.gt(self.height), other, self)
    }
}

#[inline(always)]
fn nonzero<S: Simd>(value: Wide<S>) -> Wide<S> {
    value.abs().max(TINY).copysign(value)
}

#[inline(always)]
fn length_yz<S: Simd>(vector: WideVec3<S>) -> Wide<S> {
    (vector.y * vector.y + vector.z * vector.z).sqrt().max(TINY)
}

/// Seen from above, it is positive if the point is to the left of the line.
#[inline(always)]
fn side<S: Simd>(from: WideVec3<S>, to: WideVec3<S>, point: WideVec3<S>) -> Wide<S> {
    (to.z - from.z) * (point.x - from.x) - (to.x - from.x) * (point.z - from.z)
}

impl<S: Simd> Cylinder<S> {
    /// It also says where the point of contact is within the triangle.
    #[inline(always)]
    fn on_plane(self, [a, b, c]: [WideVec3<S>; 3], normal: WideVec3<S>) -> (Rest<S>, Mask<S>) {
        let sign = normal.y.signum();
        let up = normal * sign;
        let radial = self.radius / length_yz(up);
        let lowest = -WideVec3::new(self.half_width.copysign(up.x), up.y * radial, up.z * radial);
        let least_side = (side(a, b, lowest) * sign).min(side(b, c, lowest) * sign).min(side(c, a, lowest) * sign);
        (Rest { height: up.dot(a - lowest) / up.y.max(TINY), normal: up }, least_side.ge(0.0) & up.y.gt(TINY))
    }

    #[inline(always)]
    fn on_edge(self, from: WideVec3<S>, along: WideVec3<S>) -> Rest<S> {
        // The shares of the edge at which it passes the two sides.
        let per_x = nonzero(along.x).recip();
        let (one, other) = ((-self.half_width - from.x) * per_x, (self.half_width - from.x) * per_x);
        let (first, last) = (one.min(other).max(0.0), one.max(other).min(1.0));
        let length = length_yz(along);
        let free = (self.radius * along.y * along.z.signum() - from.z * length) / (nonzero(along.z) * length);
        let share = free.max(first).min(last);
        let point = from + along * share;
        let depth = (self.radius * self.radius - point.z * point.z).max(0.0).sqrt();
        let lean = (point.z * along.z - depth * along.y) * per_x;
        let is_on_rim = !share.equals(free) & share.gt(0.0) & share.lt(1.0);
        let lean = (is_on_rim & lean.abs().lt(MOST_LEAN * self.radius)).select(lean, 0.0);
        let height = (first.le(last) & depth.gt(0.0)).select(point.y + depth, f32::NEG_INFINITY);
        Rest { height, normal: WideVec3::new(lean, depth, -point.z) }
    }
}
