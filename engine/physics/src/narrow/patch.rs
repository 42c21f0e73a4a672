//! The patch over which a manifold presses: its centre, and the mean distance from there that resists twisting.

use glam::{Vec2, Vec3};
use sinew_core::Isometry;
use sinew_core::lanes::{Simd, Wide};

use crate::geometry::{Convex, ConvexKind, Hull};
use crate::lists::best_by;
use crate::store::{MAX_POINTS, Manifold};

/// A point that lies this much above the deepest bears no load, so friction does not act there, in metres at a scale of 1.
const BEARING_GAP: f32 = 0.005;
/// A patch whose area is less than this share of its length squared is a line.
const SLENDER: f32 = 1e-3;
/// A face within this cosine of the normal lies flat, and a point within this share of its size lies on its outline.
const FLAT: f32 = 0.9998;
const ON_OUTLINE: f32 = 0.02;
/// Four points on the outline of a face that span this share of its area stand for all of it. A square spans 64% of a
/// disc.
const WHOLE_FACE: f32 = 0.5;
/// Simpson's rule over each half of an edge: shares of the way along it, and their weights.
const SIMPSON: [(f32, f32); 5] = [(0.0, 1.0), (0.25, 4.0), (0.5, 2.0), (0.75, 4.0), (1.0, 1.0)];
/// The weights sum to 12, and a triangle's points lie on average two thirds of the way from a corner to the far edge.
const SIMPSON_SHARE: f32 = 2.0 / 3.0 / 12.0;

type Points<S> = [Wide<S>; MAX_POINTS];

/// The centre of the points that bear the load, and the mean distance from it over the area or line that they span.
#[inline(always)]
pub(super) fn centre_and_radius<S: Simd>([u, v, gaps]: [&Points<S>; 3], scale: Wide<S>) -> [Wide<S>; 3] {
    let (zero, per_gap) = (Wide::zero(scale.simd()), (2.0 / BEARING_GAP) / scale);
    let (mut weights, mut total, mut centre_u, mut centre_v) = ([zero; MAX_POINTS], zero, zero, zero);
    for point in 0..MAX_POINTS {
        weights[point] = (2.0 - (gaps[point] - gaps[0]) * per_gap).clamp(0.0, 1.0);
        total += weights[point];
        centre_u += u[point] * weights[point];
        centre_v += v[point] * weights[point];
    }
    let (centre_u, centre_v) = (centre_u / total, centre_v / total);
    if !total.gt(1.0).any() {
        return [centre_u, centre_v, zero];
    }
    // A point that bears less moves towards the deepest.
    let mut corners = [[zero; 2]; MAX_POINTS];
    for (point, corner) in corners.iter_mut().enumerate() {
        *corner = [
            u[0] + (u[point] - u[0]) * weights[point] - centre_u,
            v[0] + (v[point] - v[0]) * weights[point] - centre_v,
        ];
    }
    [centre_u, centre_v, total.gt(1.0).select(mean_distance(in_order(corners)), 0.0)]
}

/// Of the three ways round four points, the one that encloses most.
#[inline(always)]
fn in_order<S: Simd>([a, b, c, d]: [[Wide<S>; 2]; 4]) -> [[Wide<S>; 2]; 4] {
    let (mut best, mut most) = ([a, b, c, d], Wide::splat(a[0].simd(), -1.0));
    for order @ [p, q, r, s] in [[a, b, c, d], [a, c, b, d], [a, b, d, c]] {
        let area = ((r[0] - p[0]) * (s[1] - q[1]) - (r[1] - p[1]) * (s[0] - q[0])).abs();
        let better = area.gt(most);
        most = most.max(area);
        for (kept, new) in best.iter_mut().zip(order) {
            *kept = [better.select(new[0], kept[0]), better.select(new[1], kept[1])];
        }
    }
    best
}

/// From the origin, over the triangles that it makes with each edge.
#[inline(always)]
fn mean_distance<S: Simd>(corners: [[Wide<S>; 2]; 4]) -> Wide<S> {
    let zero = Wide::zero(corners[0][0].simd());
    let mut distances = [zero; 4];
    for (distance, [u, v]) in distances.iter_mut().zip(corners) {
        *distance = (u * u + v * v).sqrt();
    }
    let (mut moment, mut total, mut longest) = (zero, zero, zero);
    for (from, to) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
        let ([u, v], [next_u, next_v]) = (corners[from], corners[to]);
        let mut sum = distances[from] + distances[to];
        for &(share, weight) in &SIMPSON[1..4] {
            let (u, v) = (u + (next_u - u) * share, v + (next_v - v) * share);
            sum += (u * u + v * v).sqrt() * weight;
        }
        let area = (u * next_v - v * next_u).abs();
        (moment, total, longest) = (moment + area * sum, total + area, longest.max(distances[from]));
    }
    total.gt(longest * longest * SLENDER).select(moment / total * SIMPSON_SHARE, longest * 0.5)
}

/// The centre of a round or many-sided face and the mean distance from there, if a manifold's four points stand for
/// the whole of it.
///
/// `pose` is the piece's from the second body's centre of mass, and `outwards` the normal as it leaves the piece.
pub(super) fn whole_face(convex: &Convex, pose: &Isometry, outwards: Vec3, manifold: &Manifold) -> Option<(Vec3, f32)> {
    let outwards = pose.rotation.conjugate() * outwards;
    let points = || {
        let mut points = [Vec3::ZERO; MAX_POINTS];
        points.iter_mut().zip(manifold.points()).for_each(|(to, (from, _))| *to = pose.inverse_transform_point(from));
        let [a, b, c, d] = points;
        let areas = [(c - a).cross(d - b), (b - a).cross(d - c), (d - a).cross(c - b)];
        (points, 0.5 * areas.map(Vec3::length).into_iter().fold(0.0, f32::max))
    };
    if let Some(hull) = &convex.hull {
        let face = best_by(0..hull.face_count(), |face| hull.plane(face).0.dot(outwards));
        let is_flat = hull.face(face).corner_count() > MAX_POINTS && hull.plane(face).0.dot(outwards) > FLAT;
        return is_flat
            .then(|| whole_polygon(hull, face, points()))?
            .map(|(at, radius)| (pose.transform_point(at), radius));
    }
    if outwards.y > -FLAT && (outwards.y < FLAT || convex.kind == ConvexKind::Cone) {
        return None;
    }
    let ((points, area), radius) = (points(), convex.disc);
    let is_on_rim = points.iter().all(|point| Vec2::new(point.x, point.z).length() > (1.0 - ON_OUTLINE) * radius);
    (is_on_rim && area > WHOLE_FACE * std::f32::consts::PI * radius * radius)
        .then(|| (pose.transform_point(convex.half * outwards.y.signum()), 2.0 / 3.0 * radius))
}

fn whole_polygon(hull: &Hull, index: usize, (points, spanned): ([Vec3; MAX_POINTS], f32)) -> Option<(Vec3, f32)> {
    let (face, normal) = (hull.face(index), hull.plane(index).0);
    let (count, at) = (face.corner_count(), |corner: usize| hull.vertex(face.corner(corner)));
    let centre = (0..count).map(at).sum::<Vec3>() / count as f32;
    let (mut moment, mut total, mut insets) = (0.0, 0.0, [f32::MAX; MAX_POINTS]);
    for (from, to) in (0..count).map(|corner| (at(corner) - centre, at((corner + 1) % count) - centre)) {
        let (area, inwards) = (0.5 * from.cross(to).length(), normal.cross(to - from).normalize_or_zero());
        moment += area * SIMPSON.iter().map(|&(share, weight)| from.lerp(to, share).length() * weight).sum::<f32>();
        total += area;
        insets
            .iter_mut()
            .zip(points)
            .for_each(|(inset, point)| *inset = inset.min((point - centre - from).dot(inwards)));
    }
    let is_on_outline = insets.iter().all(|&inset| inset < ON_OUTLINE * total.sqrt());
    (is_on_outline && spanned > WHOLE_FACE * total).then_some((centre, moment / total * SIMPSON_SHARE))
}
