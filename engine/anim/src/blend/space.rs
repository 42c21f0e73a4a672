//! Blend spaces: the shares of motions that are placed along a line or on a plane.

use glam::Vec2;
use serde::Serialize;

/// Three points closer than this to a line, in a space scaled to a unit square, lie on it.
const FLAT: f32 = 1e-5;

/// Shares out 1 between the two rising `positions` on either side of `value`, or gives it to the nearer end.
#[inline]
pub(crate) fn line_shares(positions: &[f32], value: f32, shares: &mut [f32]) {
    match positions.iter().position(|&position| value < position) {
        Some(0) => shares[0] = 1.0,
        None => shares[positions.len() - 1] = 1.0,
        Some(above) => {
            shares[above] = (value - positions[above - 1]) / (positions[above] - positions[above - 1]);
            shares[above - 1] = 1.0 - shares[above];
        }
    }
}

/// Points on a plane, joined into triangles. At most three have a share at once, and their weighted mean is the point
/// that was asked for, so clips placed at their own velocities move at the velocity asked for.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Plane {
    /// Takes parameters to the unit square, so that axes in different units count alike.
    origin: Vec2,
    size: Vec2,
    points: Vec<Vec2>,
    edges: Vec<[usize; 2]>,
    triangles: Vec<[usize; 3]>,
}

/// Twice the signed area of a triangle.
fn area(a: Vec2, b: Vec2, c: Vec2) -> f32 {
    (b - a).perp_dot(c - a)
}

/// The share of the way from `a` to `b` at which `point` is nearest, and its squared distance from there.
fn nearest_on_edge(a: Vec2, b: Vec2, point: Vec2) -> (f32, f64) {
    // Beside a corner, the distances to its two edges differ by less than `f32` can tell.
    let [a, b, point] = [a, b, point].map(|it| it.as_dvec2());
    let share = ((point - a).dot(b - a) / (b - a).length_squared()).clamp(0.0, 1.0);
    (share as f32, point.distance_squared(a + (b - a) * share))
}

impl Plane {
    /// Joining takes time as the cube of this.
    pub const MAX_POINTS: usize = 128;

    /// `None` if two points coincide.
    pub fn new(points: &[Vec2]) -> Option<Self> {
        let origin = points.iter().copied().reduce(Vec2::min)?;
        let size = points.iter().copied().reduce(Vec2::max)? - origin;
        let size = Vec2::select(size.cmpgt(Vec2::ZERO), size, Vec2::ONE);
        let points: Vec<Vec2> = points.iter().map(|&point| (point - origin) / size).collect();
        let mut pairs: Vec<[usize; 2]> = (0..points.len()).flat_map(|b| (0..b).map(move |a| [a, b])).collect();
        let length = |&[a, b]: &[usize; 2]| points[a].distance(points[b]);
        pairs.sort_by(|first, second| length(first).total_cmp(&length(second)));
        if pairs.first().is_some_and(|shortest| length(shortest) <= 2.0 * FLAT) {
            return None;
        }
        // Shortest edges first, which unlike a Delaunay rule has no trouble with grids and rings.
        let mut plane = Self { origin, size, points, edges: Vec::new(), triangles: Vec::new() };
        for edge in pairs {
            if plane.is_clear(edge) {
                plane.edges.push(edge);
            }
        }
        for &[a, b] in &plane.edges {
            let is_joined = |&c: &usize| plane.edges.contains(&[a, c]) && plane.edges.contains(&[b, c]);
            let corners = (b + 1..plane.points.len()).filter(is_joined).map(|c| [a, b, c]);
            let empty: Vec<_> = corners.filter(|&triangle| plane.is_empty(triangle)).collect();
            plane.triangles.extend(empty);
        }
        Some(plane)
    }

    /// Whether an edge passes through no point and crosses no other edge.
    fn is_clear(&self, edge: [usize; 2]) -> bool {
        let [a, b] = edge.map(|end| self.points[end]);
        let lies_on = |index: usize| {
            !edge.contains(&index) && nearest_on_edge(a, b, self.points[index]).1 < f64::from(FLAT * FLAT)
        };
        let straddles = |a, b, c, d| area(a, b, c) * area(a, b, d) < -(FLAT * FLAT * FLAT * FLAT);
        let crosses = |other: &[usize; 2]| {
            let [c, d] = other.map(|end| self.points[end]);
            let boxes_meet = a.min(b).cmple(c.max(d)).all() && c.min(d).cmple(a.max(b)).all();
            boxes_meet && !other.iter().any(|end| edge.contains(end)) && straddles(a, b, c, d) && straddles(c, d, a, b)
        };
        !(0..self.points.len()).any(lies_on) && !self.edges.iter().any(crosses)
    }

    fn is_empty(&self, triangle: [usize; 3]) -> bool {
        let others = (0..self.points.len()).filter(|index| !triangle.contains(index));
        others.map(|index| self.barycentric(triangle, self.points[index])).all(|shares| shares.is_none())
    }

    /// The corners' shares of a point that lies in the triangle.
    fn barycentric(&self, triangle: [usize; 3], point: Vec2) -> Option<[f32; 3]> {
        let [a, b, c] = triangle.map(|corner| self.points[corner]);
        let parts = [area(point, b, c), area(point, c, a), area(point, a, b)];
        let whole: f32 = parts.iter().sum();
        Some(parts.map(|part| part / whole)).filter(|shares| shares.iter().all(|share| (0.0..=1.0).contains(share)))
    }

    /// Shares out 1 among the corners around `value`, or along the nearest edge if it lies outside.
    pub fn shares(&self, value: Vec2, shares: &mut [f32]) {
        const FAR: f32 = 1e3;
        let point = ((value - self.origin) / self.size).clamp(Vec2::splat(-FAR), Vec2::splat(FAR));
        for &triangle in &self.triangles {
            if let Some(corner_shares) = self.barycentric(triangle, point) {
                triangle.into_iter().zip(corner_shares).for_each(|(corner, share)| shares[corner] = share);
                return;
            }
        }
        let on_edges =
            self.edges.iter().map(|&[a, b]| ([a, b], nearest_on_edge(self.points[a], self.points[b], point)));
        match on_edges.min_by(|(_, first), (_, second)| first.1.total_cmp(&second.1)) {
            Some(([a, b], (share, _))) => (shares[a], shares[b]) = (1.0 - share, share),
            None => shares[0] = 1.0,
        }
    }
}
