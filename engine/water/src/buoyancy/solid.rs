//! The shapes that water pushes on.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Mat3A, Quat, Vec2, Vec3, Vec3A};
use sinew_core::{Aabb, math};

use crate::Error;
use crate::error::check;

/// Flat sides around a round shape's axis, and bands from a ball's equator to its pole.
const SIDES: u32 = 12;
const BANDS: u32 = 4;
/// Edges are halved until they are this short in metres, or this share of the solid, so that a hull feels the waves along it.
const SHORT_EDGE: f32 = 1.5;
const SHORT_SHARE: f32 = 0.2;

/// The turns that leave a solid as it was.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Symmetry {
    None,
    AboutY,
    Any,
}

/// A closed surface of triangles. Round solids have flat sides, but the true shape's volume.
#[derive(Debug, Clone)]
pub struct Solid {
    pub(super) vertices: Vec<Vec3A>,
    pub(super) triangles: Vec<[u32; 3]>,
    pub(super) volume: f32,
    pub(super) centroid: Vec3A,
    symmetry: Symmetry,
}

impl Solid {
    /// A ball around the origin.
    pub fn sphere(radius: f32) -> Result<Self, Error> {
        Ok(Self { symmetry: Symmetry::Any, ..Self::capsule(radius, 0.0)? })
    }

    /// A capsule along Y, whose `half_height` excludes its caps.
    pub fn capsule(radius: f32, half_height: f32) -> Result<Self, Error> {
        check::non_negative("half_height", half_height)?;
        let on_ball = |band: u32| Vec2::from(math::sin_cos(FRAC_PI_2 * band as f32 / BANDS as f32));
        // A cap's corners lie a little outside the ball, as its faces lie inside.
        let swelling = math::cbrt(4.0 / 3.0 * PI / (2.0 * lathe_volume(&(0..=BANDS).map(on_ball).collect::<Vec<_>>())));
        let upper = (0..=BANDS).map(|band| on_ball(band) * (radius * swelling) + Vec2::Y * half_height);
        let mut profile: Vec<Vec2> = upper.clone().chain(upper.rev().map(|ring| ring.with_y(-ring.y))).collect();
        profile.dedup_by(|a, b| (a.y - b.y).abs() <= radius * 1e-6);
        Self::turned(&profile, PI * radius * radius * (4.0 / 3.0 * radius + 2.0 * half_height))
    }

    /// A cylinder along Y.
    pub fn cylinder(radius: f32, half_height: f32) -> Result<Self, Error> {
        let profile = [[0.0, half_height], [radius, half_height], [radius, -half_height], [0.0, -half_height]];
        Self::turned(&profile.map(Vec2::from), 2.0 * PI * radius * radius * half_height)
    }

    /// A cone that points up Y, with the origin halfway up.
    pub fn cone(radius: f32, half_height: f32) -> Result<Self, Error> {
        let profile = [[0.0, half_height], [radius, -half_height], [0.0, -half_height]];
        Self::turned(&profile.map(Vec2::from), 2.0 / 3.0 * PI * radius * radius * half_height)
    }

    /// A box around the origin.
    pub fn cuboid(half_extents: impl Into<Vec3>) -> Result<Self, Error> {
        const FACES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let half = half_extents.into();
        check::that(half.cmpgt(Vec3::ZERO).all(), "half_extents", "positive", half.to_array())?;
        let corner = |bits: u32| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), half, -half);
        let mut vertices: Vec<Vec3> = (0..8).map(corner).collect();
        let mut triangles = Vec::new();
        // Four triangles around the middle of each face favour neither diagonal.
        for (middle, [a, b, c, d]) in (8..).zip(FACES) {
            vertices.push((vertices[a as usize] + vertices[c as usize]) / 2.0);
            triangles.extend([[a, b, middle], [b, c, middle], [c, d, middle], [d, a, middle]]);
        }
        Self::mesh(&vertices, &triangles)
    }

    /// Any closed surface, convex or not, whose triangles are counter-clockwise seen from outside.
    pub fn mesh(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        for &index in triangles.as_flattened() {
            check::that((index as usize) < vertices.len(), "a triangle's corner", "the index of a vertex", index)?;
        }
        vertices.iter().flat_map(Vec3::to_array).try_for_each(|part| check::finite("a vertex", part))?;
        let (mut volume, mut moment) = (0.0, glam::DVec3::ZERO);
        for [a, b, c] in triangles.iter().map(|corners| corners.map(|index| vertices[index as usize].as_dvec3())) {
            let tetrahedron = a.dot(b.cross(c)) / 6.0;
            volume += tetrahedron;
            moment += (a + b + c) * (tetrahedron / 4.0);
        }
        check::that(volume as f32 > 0.0, "a solid's volume", "positive", volume)?;
        let mut solid = Self {
            vertices: vertices.iter().map(|&vertex| vertex.into()).collect(),
            triangles: triangles.to_vec(),
            volume: volume as f32,
            centroid: (moment / volume).as_vec3a(),
            symmetry: Symmetry::None,
        };
        let across = 2.0 * Aabb::of_points(vertices.iter().copied()).half_extents().length();
        solid.split_edges_over(SHORT_EDGE.max(SHORT_SHARE * across));
        Ok(solid)
    }

    /// In m³.
    pub fn volume(&self) -> f32 {
        self.volume
    }

    /// A profile of radii and heights, from pole to pole downwards, turned about Y and widened to `volume`.
    fn turned(profile: &[Vec2], volume: f32) -> Result<Self, Error> {
        check::that(profile.len() > 2 && profile[1].x > 0.0, "a round solid's radius", "positive", profile.get(1))?;
        check::that(volume > 0.0, "a solid's volume", "positive", volume)?;
        let widening = (volume / lathe_volume(profile)).sqrt();
        let (poles, rings) = ([profile[0], profile[profile.len() - 1]], &profile[1..profile.len() - 1]);
        let around = |ring: &Vec2| {
            let (radius, y) = (ring.x * widening, ring.y);
            let angles = (0..SIDES).map(|side| math::sin_cos(TAU * side as f32 / SIDES as f32));
            angles.map(move |(sine, cosine)| Vec3::new(radius * sine, y, radius * cosine))
        };
        let mut vertices: Vec<Vec3> = rings.iter().flat_map(around).collect();
        let (top, last_ring) = (vertices.len() as u32, vertices.len() as u32 - SIDES);
        vertices.extend(poles.map(|pole| Vec3::Y * pole.y));
        let mut triangles = Vec::new();
        for (side, next) in (0..SIDES).map(|side| (side, (side + 1) % SIDES)) {
            triangles.extend([[top, side, next], [top + 1, last_ring + next, last_ring + side]]);
            for (upper, lower) in (0..last_ring).step_by(SIDES as usize).map(|upper| (upper, upper + SIDES)) {
                triangles
                    .extend([[lower + side, lower + next, upper + next], [lower + side, upper + next, upper + side]]);
            }
        }
        Ok(Self { symmetry: Symmetry::AboutY, ..Self::mesh(&vertices, &triangles)? })
    }

    fn split_edges_over(&mut self, length: f32) {
        let mut middles = std::collections::BTreeMap::new();
        let mut waiting = std::mem::take(&mut self.triangles);
        while let Some([a, b, c]) = waiting.pop() {
            let edge = |[from, to, _]: &[u32; 3]| self.vertices[*from as usize].distance(self.vertices[*to as usize]);
            let turns = [[a, b, c], [b, c, a], [c, a, b]].into_iter();
            let Some([a, b, c]) = turns.filter(|turn| edge(turn) > length).max_by(|x, y| edge(x).total_cmp(&edge(y)))
            else {
                self.triangles.push([a, b, c]);
                continue;
            };
            let middle = *middles.entry((a.min(b), a.max(b))).or_insert_with(|| {
                self.vertices.push(self.vertices[a as usize].midpoint(self.vertices[b as usize]));
                self.vertices.len() as u32 - 1
            });
            waiting.extend([[a, middle, c], [middle, b, c]]);
        }
    }

    /// The axes in which to place it. A round solid always has a corner straight down, so no side of it is favoured.
    pub(super) fn axes(&self, rotation: Quat) -> Mat3A {
        let axes = Mat3A::from_quat(rotation);
        match (self.symmetry, axes.y_axis.cross(Vec3A::Y).try_normalize()) {
            (Symmetry::Any, _) => Mat3A::IDENTITY,
            (Symmetry::AboutY, Some(level)) => Mat3A::from_cols(level, axes.y_axis, level.cross(axes.y_axis)),
            _ => axes,
        }
    }
}

/// The volume inside a profile that is turned about Y with flat sides.
fn lathe_volume(profile: &[Vec2]) -> f32 {
    let unit_area = SIDES as f32 / 2.0 * math::sin(TAU / SIDES as f32);
    let frustum = |[a, b]: &[Vec2; 2]| (a.x * a.x + a.x * b.x + b.x * b.x) * (a.y - b.y) / 3.0;
    unit_area * profile.array_windows().map(frustum).sum::<f32>()
}
