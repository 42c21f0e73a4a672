//! How deeply two convex pieces overlap.
//!
//! The depth is the least reach of their Minkowski difference over all directions. parry searches for it in `f32`.
//! Where faces lie flush, or one piece dwarfs the other, it may settle on the far side of the difference, or give up
//! and report no contact. So its answer is only a guess, which is checked and if need be made again in `f64`.

use parry3d::query;
use sinew::glam::{DQuat, DVec3};

use super::Piece;

/// A guess is kept only if it is under this many times the gap at which pieces touch.
const TRUSTED_GAPS: f64 = 5.0;
/// And only if the reach along its normal agrees with it to this share of that gap.
const AGREEMENT: f64 = 0.02;
/// A depth is settled once it is known to this share of itself.
const PRECISION: f64 = 1e-3;
/// The share of a shape's size to which its `f32` points are known.
const ROUNDING: f64 = 1e-7;
/// Only round shapes that lie deep in each other come to this, and their depth hardly depends on the direction.
const MAX_EXPANSIONS: usize = 200;

/// The points of one piece less those of another.
struct Difference<'a> {
    pieces: [(&'a Piece, DQuat); 2],
    offset: DVec3,
}

impl<'a> Difference<'a> {
    fn new(first: &'a Piece, second: &'a Piece) -> Self {
        Self {
            pieces: [first, second].map(|piece| (piece, piece.pose.rotation.as_dquat().normalize())),
            offset: first.pose.translation.as_dvec3() - second.pose.translation.as_dvec3(),
        }
    }

    /// Its farthest point along a unit vector.
    fn support(&self, direction: DVec3) -> DVec3 {
        let farthest = |(piece, turn): (&Piece, DQuat), direction: DVec3| {
            let convex = piece.shape().as_support_map().expect("every piece is convex");
            turn * convex.local_support_point((turn.inverse() * direction).as_vec3()).as_dvec3()
        };
        self.offset + farthest(self.pieces[0], direction) - farthest(self.pieces[1], -direction)
    }

    /// How far the second piece must move that way to be clear of the first. No depth can be greater.
    fn reach(&self, direction: DVec3) -> f64 {
        self.support(direction).dot(direction)
    }

    /// Four of its points that lie far from one plane, wound so that the first three face away from the last.
    fn tetrahedron(&self) -> [DVec3; 4] {
        let (a, b) = (self.support(DVec3::X), self.support(DVec3::NEG_X));
        let farthest_off = |direction: DVec3| {
            let [out, back] = [direction, -direction].map(|direction| self.support(direction));
            if (out + back - 2.0 * a).dot(direction) >= 0.0 { out } else { back }
        };
        let c = farthest_off((b - a).normalize_or(DVec3::X).any_orthonormal_vector());
        let normal = (b - a).cross(c - a).normalize_or(DVec3::Y);
        let d = farthest_off(normal);
        if (d - a).dot(normal) < 0.0 { [a, b, c, d] } else { [a, c, b, d] }
    }

    /// Expands a polytope inside it, always at the face that is nearest to the origin or furthest short of it. That
    /// face bounds the depth from below, and every reach bounds it from above, starting with `known`.
    fn least_reach(&self, known: f64) -> f64 {
        let mut points = self.tetrahedron().to_vec();
        let noise = ROUNDING * points.iter().map(|point| point.length()).fold(0.0, f64::max);
        let sides = [[0, 1, 2], [1, 0, 3], [2, 1, 3], [0, 2, 3]];
        let mut faces: Vec<Face> = sides.into_iter().filter_map(|corners| Face::new(corners, &points)).collect();
        let mut least = known;
        for _ in 0..MAX_EXPANSIONS {
            let Some(nearest) = faces.iter().min_by(|a, b| a.distance.total_cmp(&b.distance)) else { break };
            let point = self.support(nearest.normal);
            least = least.min(point.dot(nearest.normal));
            if least - nearest.distance <= PRECISION * least.abs() + noise {
                break;
            }
            let is_seen = |face: &mut Face| face.normal.dot(point) - face.distance > ROUNDING * noise;
            let edges: Vec<[usize; 2]> = faces.extract_if(.., is_seen).flat_map(Face::edges).collect();
            let horizon = edges.iter().filter(|&&[from, to]| !edges.contains(&[to, from]));
            points.push(point);
            faces.extend(horizon.filter_map(|&[from, to]| Face::new([from, to, points.len() - 1], &points)));
        }
        least
    }
}

struct Face {
    corners: [usize; 3],
    normal: DVec3,
    /// Of its plane from the origin, along `normal`.
    distance: f64,
}

impl Face {
    fn new(corners: [usize; 3], points: &[DVec3]) -> Option<Self> {
        let [a, b, c] = corners.map(|corner| points[corner]);
        let normal = (b - a).cross(c - a).try_normalize()?;
        Some(Self { corners, normal, distance: normal.dot(a) })
    }

    fn edges(self) -> [[usize; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }
}

impl Piece {
    /// How deeply it overlaps another, in metres, or `None` if they are more than `gap` apart.
    pub fn overlap(&self, other: &Self, gap: f32) -> Option<f32> {
        let guess = query::contact(&self.pose, self.shape(), &other.pose, other.shape(), gap).ok()?;
        if guess.is_none()
            && !query::intersection_test(&self.pose, self.shape(), &other.pose, other.shape()).ok()?.intersecting
        {
            return None;
        }
        let (difference, gap) = (Difference::new(self, other), f64::from(gap));
        let checked =
            guess.and_then(|guess| Some((guess, difference.reach(guess.normal1.as_dvec3().try_normalize()?))));
        let depth = match checked {
            Some((guess, reach))
                if reach <= TRUSTED_GAPS * gap && (reach + f64::from(guess.dist)).abs() <= AGREEMENT * gap =>
            {
                reach
            }
            _ => difference.least_reach(checked.map_or(f64::INFINITY, |(_, reach)| reach)),
        };
        (depth >= -gap).then_some(depth.max(0.0) as f32)
    }
}
