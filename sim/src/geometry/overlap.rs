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

/// Of a [tetrahedron](Difference::tetrahedron).
const SIDES: [[usize; 3]; 4] = [[0, 1, 2], [1, 0, 3], [2, 1, 3], [0, 2, 3]];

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
    /// face bounds the depth from below, and every reach bounds it from above, starting with `known`. It stops at
    /// any reach under `floor`.
    fn least_reach(&self, known: f64, floor: f64) -> f64 {
        let mut points = self.tetrahedron().to_vec();
        let noise = ROUNDING * points.iter().map(|point| point.length()).fold(0.0, f64::max);
        let mut faces = SIDES.map(|corners| Face::new(corners, &points)).to_vec();
        let mut least = known;
        for _ in 0..MAX_EXPANSIONS {
            let nearest = (0..faces.len()).min_by(|&a, &b| faces[a].distance.total_cmp(&faces[b].distance));
            let Some(nearest) = nearest.map(|index| faces.swap_remove(index)) else { break };
            if nearest.distance == f64::INFINITY {
                break;
            }
            let point = self.support(nearest.normal);
            least = least.min(point.dot(nearest.normal));
            if least < floor || least - nearest.distance <= PRECISION * least.abs() + noise {
                break;
            }
            let is_seen = |face: &Face| face.normal.dot(point) - face.distance > ROUNDING * noise;
            let horizon = widen_hole(nearest.corners.to_vec(), &mut faces, is_seen);
            points.push(point);
            close_hole(&horizon, &points, &mut faces);
        }
        least
    }
}

/// Removes the faces that are seen from round a hole, and returns the hole's corners in order. Rounding can make a
/// sliver anywhere look seen. So a face goes only if the hole stays one disc, and the polytope stays closed.
fn widen_hole(mut rim: Vec<usize>, faces: &mut Vec<Face>, is_seen: impl Fn(&Face) -> bool) -> Vec<usize> {
    loop {
        let before = faces.len();
        faces.retain(|face| !(is_seen(face) && face.joins(&mut rim)));
        if faces.len() == before {
            return rim;
        }
    }
}

/// Joins a hole's rim to the last of the points.
fn close_hole(rim: &[usize], points: &[DVec3], faces: &mut Vec<Face>) {
    let edges = rim.iter().zip(rim.iter().cycle().skip(1));
    faces.extend(edges.map(|(&from, &to)| Face::new([from, to, points.len() - 1], points)));
}

#[derive(Clone, Copy)]
struct Face {
    corners: [usize; 3],
    /// Zero for a face without area.
    normal: DVec3,
    /// Of its plane from the origin, along `normal`. Infinite without area, so that it is never nearest.
    distance: f64,
}

impl Face {
    fn new(corners: [usize; 3], points: &[DVec3]) -> Self {
        let [a, b, c] = corners.map(|corner| points[corner]);
        let normal = (b - a).cross(c - a).try_normalize();
        let distance = normal.map_or(f64::INFINITY, |normal| normal.dot(a));
        Self { corners, normal: normal.unwrap_or_default(), distance }
    }

    /// Adds it to the hole inside `rim`, if they share one edge or two and nothing more.
    fn joins(&self, rim: &mut Vec<usize>) -> bool {
        let [a, b, c] = self.corners;
        for [from, to, apex] in [[b, a, c], [c, b, a], [a, c, b]] {
            let Some(at) = rim.iter().position(|&corner| corner == from) else { continue };
            let [next, after] = [1, 2].map(|ahead| (at + ahead) % rim.len());
            if rim[next] == to && !rim.contains(&apex) {
                rim.insert(at + 1, apex);
                return true;
            }
            if rim[next] == to && rim[after] == apex && rim.len() > self.corners.len() {
                rim.remove(next);
                return true;
            }
        }
        false
    }
}

impl Piece {
    /// How deeply it overlaps another, in metres, or `None` if they are more than `gap` apart.
    pub fn overlap(&self, other: &Self, gap: f32) -> Option<f32> {
        let guess = query::contact(&self.pose, self.shape(), &other.pose, other.shape(), gap).ok()?;
        let (difference, gap) = (Difference::new(self, other), f64::from(gap));
        let checked =
            guess.and_then(|guess| Some((guess, difference.reach(guess.normal1.as_dvec3().try_normalize()?))));
        // Reaches can understate a gap, so they overrule parry's word that there is one only for pieces that meet.
        let floor = if guess.is_some() { -gap } else { -AGREEMENT * gap };
        let depth = match checked {
            Some((guess, reach))
                if reach <= TRUSTED_GAPS * gap && (reach + f64::from(guess.dist)).abs() <= AGREEMENT * gap =>
            {
                reach
            }
            _ => difference.least_reach(checked.map_or(f64::INFINITY, |(_, reach)| reach), floor),
        };
        (depth >= floor).then_some(depth.max(0.0) as f32)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use sinew::glam::{Quat, Vec3};
    use sinew::{Isometry, Random};

    use super::*;
    use crate::body::{BodySpec, ShapeSpec};
    use crate::reader::defaults;

    const GAP: f32 = 0.001;

    fn piece(shape: &ShapeSpec, pose: Isometry) -> Piece {
        Piece::of_body(0, &BodySpec::new(shape.clone().into(), pose, defaults()), pose).remove(0)
    }

    fn cuboid(half: Vec3, pose: Isometry) -> Piece {
        piece(&ShapeSpec::Box { half_extents: half }, pose)
    }

    /// `depth` is negative for a gap. Only one within rounding of `GAP` may go either way.
    #[track_caller]
    fn assert_overlap(first: &Piece, second: &Piece, depth: f32) {
        for found in [first.overlap(second, GAP), second.overlap(first, GAP)] {
            match found {
                Some(found) => {
                    assert!((found - depth.max(0.0)).abs() < 5e-5 + 0.002 * depth.abs(), "{found} for {depth}")
                }
                None => assert!(depth < -0.5 * GAP, "nothing for {depth}"),
            }
            assert!(found.is_none() || depth > -1.5 * GAP, "{found:?} for {depth}");
        }
    }

    #[test]
    fn a_shape_on_a_wide_floor_sinks_by_its_lowest_point() {
        // How far each reaches along a unit vector in its own axes.
        type Reach = fn(Vec3) -> f32;
        let shapes: [(ShapeSpec, Reach); 5] = [
            (ShapeSpec::Sphere { radius: 0.3 }, |_| 0.3),
            (ShapeSpec::Box { half_extents: Vec3::new(0.1, 0.2, 0.3) }, |way| way.abs().dot(Vec3::new(0.1, 0.2, 0.3))),
            (ShapeSpec::Capsule { radius: 0.2, half_height: 0.3 }, |way| 0.2 + 0.3 * way.y.abs()),
            (ShapeSpec::Cylinder { radius: 0.2, half_height: 0.3 }, |way| {
                0.2 * way.with_y(0.0).length() + 0.3 * way.y.abs()
            }),
            (ShapeSpec::Cone { radius: 0.2, half_height: 0.3 }, |way| {
                (0.2 * way.with_y(0.0).length() - 0.3 * way.y).max(0.3 * way.y)
            }),
        ];
        let (floor, mut random) = (cuboid(Vec3::new(50.0, 0.5, 50.0), Isometry::at(0.0, -0.5, 0.0)), Random::new(1));
        for (shape, reach) in shapes {
            for depth in [-0.01, 0.0, 1e-5, 3e-4, 0.004, 0.05, 0.35].repeat(100) {
                let lying = sinew::math::rotation_about(Vec3::Y, random.between(0.0, 6.0));
                let rotation = [lying, random.rotation()][random.below(2)];
                let height = reach(rotation.inverse() * Vec3::NEG_Y) - depth;
                let position = random.point(Vec3::splat(-9.0), Vec3::splat(9.0)).with_y(height);
                assert_overlap(&floor, &piece(&shape, Isometry::new(position, rotation)), depth);
            }
        }
    }

    #[test]
    fn a_hole_stays_one_disc_whatever_looks_seen() {
        let mut random = Random::new(3);
        for _ in 0..20 {
            let mut points = vec![DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_ONE];
            let mut faces = SIDES.map(|corners| Face::new(corners, &points)).to_vec();
            for _ in 0..40 {
                let (first, salt) = (faces.swap_remove(random.below(faces.len())), random.below(1000));
                let is_seen = |face: &Face| !(face.corners.iter().sum::<usize>() + salt).is_multiple_of(3);
                let rim = widen_hole(first.corners.to_vec(), &mut faces, is_seen);
                points.push(random.direction().as_dvec3());
                close_hole(&rim, &points, &mut faces);
                // In a closed surface every edge is run once each way, and Euler's formula counts the faces.
                let edges = faces.iter().flat_map(|Face { corners: [a, b, c], .. }| [[a, b], [b, c], [c, a]]);
                let edges: BTreeSet<_> = edges.collect();
                let corners: BTreeSet<_> = edges.iter().map(|edge| edge[0]).collect();
                assert!(edges.len() == 3 * faces.len() && edges.iter().all(|&[from, to]| edges.contains(&[to, from])));
                assert_eq!(faces.len(), 2 * corners.len() - 4);
            }
        }
    }

    #[test]
    fn boxes_overlap_by_the_least_of_their_fifteen_axes() {
        let mut random = Random::new(2);
        for trial in 0..3000 {
            let halves = [(); 2].map(|()| random.point(Vec3::splat(0.02), Vec3::ONE));
            let rotation = [Quat::IDENTITY, random.rotation()][trial % 2];
            let position = random.direction() * random.between(0.0, 1.2);
            let (own, turned) = (Vec3::AXES, Vec3::AXES.map(|axis| rotation * axis));
            let across = own.into_iter().flat_map(|a| turned.map(|b| a.cross(b))).filter_map(Vec3::try_normalize);
            let along = |axis: Vec3| {
                axis.abs().dot(halves[0]) + (rotation.inverse() * axis).abs().dot(halves[1]) - axis.dot(position).abs()
            };
            let depth = across.chain(own).chain(turned).map(along).fold(f32::INFINITY, f32::min);
            // The axes give no more than a lower bound on a gap.
            if !(-2.0 * GAP..0.0).contains(&depth) {
                let second = cuboid(halves[1], Isometry::new(position, rotation));
                assert_overlap(&cuboid(halves[0], Isometry::IDENTITY), &second, depth);
            }
        }
    }
}
