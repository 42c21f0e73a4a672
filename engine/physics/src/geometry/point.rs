//! A ball against a box or a triangle, whose nearest point has a closed form.

use glam::DVec3;

use super::gjk::TOUCHING;
use super::{Core, Placed, Separation};

/// The point of a triangle that is nearest to the origin.
#[inline]
fn nearest_on_triangle(corners @ [a, b, c]: [DVec3; 3]) -> DVec3 {
    let edges = [b - a, c - b, a - c];
    let normal = edges[0].cross(edges[1]);
    let side = |edge: usize| corners[edge].cross(edges[edge]).dot(normal);
    if side(0).min(side(1)).min(side(2)) > 0.0 {
        return normal * (a.dot(normal) / normal.length_squared());
    }
    let on_edge = |edge: usize| {
        let (start, along) = (corners[edge], edges[edge]);
        start + along * (-start.dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
    };
    let nearer = |p: DVec3, q: DVec3| if q.length_squared() < p.length_squared() { q } else { p };
    nearer(nearer(on_edge(0), on_edge(1)), on_edge(2))
}

impl Placed<'_> {
    #[inline]
    fn is_ball(&self) -> bool {
        self.box_half() == Some(DVec3::ZERO)
    }

    /// From a point to the nearest one of the core, if that is a box or a triangle.
    #[inline]
    fn way_from(&self, point: DVec3) -> Option<DVec3> {
        let local = self.axes.transpose() * (point - self.position);
        let way = match self.core {
            Core::Triangle([a, b, c]) => nearest_on_triangle([a - local, b - local, c - local]),
            _ => self.box_half().map(|half| local.max(-half).min(half) - local)?,
        };
        Some(self.axes * way)
    }
}

/// From the core of `a` to that of `b` by the shortest way, and where that ends, if one is a ball and the other plain.
#[inline]
pub(super) fn shortest_way(a: &Placed<'_>, b: &Placed<'_>) -> Option<(DVec3, DVec3)> {
    if b.is_ball() {
        a.way_from(b.position).map(|way| (-way, b.position))
    } else if a.is_ball() {
        b.way_from(a.position).map(|way| (way, a.position + way))
    } else {
        None
    }
}

/// How two solids lie, from the [`shortest_way`] between them. `None` if the cores overlap.
#[inline]
pub(super) fn along_way(a: &Placed<'_>, b: &Placed<'_>, (way, end): (DVec3, DVec3)) -> Option<Separation> {
    let distance = way.length();
    let normal = way * distance.recip();
    (distance >= TOUCHING).then(|| Separation {
        normal,
        gap: distance - a.radius - b.radius,
        point: end - normal * b.radius,
    })
}
