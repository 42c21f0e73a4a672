use std::ops::Range;

use glam::{DVec2, DVec3, Vec3};
use sinew_core::Aabb;
use sinew_core::lanes::{BLOCK, Column};

use super::MassProperties;
use crate::Error;

/// Vertices this close to a face's plane belong to the face, as a share of the hull's size.
const COPLANAR_TOLERANCE: f64 = 1e-5;
/// A hull thinner than this share of its size has no usable volume.
const MIN_THICKNESS: f64 = 1e-4;

#[derive(Debug)]
pub(crate) struct Face {
    pub(crate) normal: Vec3,
    /// The plane's distance from the origin.
    pub(crate) offset: f32,
    /// Its first four corners. A triangle repeats its last.
    pub(crate) quad: [Vec3; 4],
    corners: Range<u32>,
}

/// A convex polyhedron around its centroid, with coplanar triangles merged into faces.
#[derive(Debug)]
pub(crate) struct Hull {
    pub(crate) vertices: Vec<Vec3>,
    /// The vertices again, as x, y and z columns. The last block is filled up with the first vertex.
    pub(crate) blocks: Vec<[Column; 3]>,
    pub(crate) faces: Vec<Face>,
    /// Every face's corners in turn, counter-clockwise seen from outside.
    corners: Vec<Vec3>,
    /// The faces cut into triangles.
    pub(crate) indices: Vec<[u32; 3]>,
    /// The faces' normals and offsets as columns, filled up likewise.
    pub(crate) planes: Vec<([Column; 3], Column)>,
    pub(crate) bounds: Aabb,
    pub(crate) reach: f32,
    pub(crate) inner_radius: f32,
}

impl Hull {
    /// The hull of `points` moved to its centroid, and where that centroid lies among the points.
    pub(crate) fn new(points: &[Vec3]) -> Result<(Self, Vec3), Error> {
        let flat = || Error::BadShape("a hull needs at least four points that do not lie in one plane".into());
        if !spans_a_volume(points) {
            return Err(flat());
        }
        let (vertices, triangles) = parry3d::transformation::try_convex_hull(points).map_err(|_| flat())?;
        let (vertices, faces) = merge_faces(&vertices, &triangles);
        let centroid = MassProperties::of_hull(&Self::from_faces(vertices.clone(), &faces)).centre.as_vec3();
        let hull = Self::from_faces(vertices.iter().map(|&vertex| vertex - centroid).collect(), &faces);
        if hull.faces.len() >= 4 && hull.inner_radius > 0.0 { Ok((hull, centroid)) } else { Err(flat()) }
    }

    /// A hull from its vertices and, for each face, its corners' indices.
    pub(crate) fn from_faces(vertices: Vec<Vec3>, face_indices: &[Vec<u32>]) -> Self {
        let corner_count: usize = face_indices.iter().map(Vec::len).sum();
        let (mut faces, mut corners) = (Vec::with_capacity(face_indices.len()), Vec::with_capacity(corner_count));
        for indices in face_indices {
            let start = corners.len();
            corners.extend(indices.iter().map(|&index| vertices[index as usize]));
            let area: DVec3 = fan(&corners[start..]).map(|[a, b, c]| (b - a).cross(c - a)).sum();
            let normal = area.normalize_or_zero().as_vec3();
            let quad = [0, 1, 2, 3].map(|corner| corners[(start + corner).min(corners.len() - 1)]);
            faces.push(Face {
                normal,
                offset: normal.dot(corners[start]),
                quad,
                corners: start as u32..corners.len() as u32,
            });
        }
        let mut hull = Self {
            blocks: vector_columns(&vertices, |&vertex| vertex).collect(),
            planes: vector_columns(&faces, |face| face.normal).zip(columns(&faces, |face| face.offset)).collect(),
            bounds: Aabb::of_points(vertices.iter().copied()),
            reach: vertices.iter().map(|vertex| vertex.length()).fold(0.0, f32::max),
            inner_radius: faces.iter().map(|face| face.offset).fold(f32::INFINITY, f32::min),
            indices: face_indices
                .iter()
                .flat_map(|face| face[1..].windows(2).map(|pair| [face[0], pair[0], pair[1]]))
                .collect(),
            vertices,
            faces,
            corners,
        };
        hull.blocks.shrink_to_fit();
        hull.planes.shrink_to_fit();
        hull.indices.shrink_to_fit();
        hull
    }

    #[inline]
    pub(crate) fn corners(&self, face: &Face) -> &[Vec3] {
        &self.corners[face.corners.start as usize..face.corners.end as usize]
    }

    /// The faces cut into triangles.
    pub(crate) fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.faces.iter().flat_map(|face| fan(self.corners(face)))
    }

    #[inline]
    pub(crate) fn support(&self, direction: DVec3) -> DVec3 {
        let (mut furthest, mut most) = (0, f64::MIN);
        for (index, vertex) in self.vertices.iter().enumerate() {
            let along = vertex.as_dvec3().dot(direction);
            furthest = std::hint::select_unpredictable(along > most, index, furthest);
            most = if along > most { along } else { most };
        }
        self.vertices[furthest].as_dvec3()
    }
}

/// One number of each item, a block at a time. The last block is filled up with the first item.
fn columns<T>(items: &[T], number: impl Fn(&T) -> f32) -> impl Iterator<Item = Column> {
    items
        .chunks(BLOCK)
        .map(move |chunk| Column(std::array::from_fn(|lane| number(chunk.get(lane).unwrap_or(&items[0])))))
}

fn vector_columns<T>(items: &[T], vector: fn(&T) -> Vec3) -> impl Iterator<Item = [Column; 3]> {
    let [x, y, z] = [0, 1, 2].map(|axis| columns(items, move |item| vector(item)[axis]));
    x.zip(y).zip(z).map(|((x, y), z)| [x, y, z])
}

/// The first item with the highest score.
#[inline]
pub(crate) fn best_by<T: Copy, N: PartialOrd>(items: impl IntoIterator<Item = T>, score: impl Fn(T) -> N) -> T {
    let scored = items.into_iter().map(|item| (item, score(item)));
    scored.reduce(|best, next| if next.1 > best.1 { next } else { best }).expect("there is an item").0
}

fn fan(corners: &[Vec3]) -> impl Iterator<Item = [DVec3; 3]> {
    corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1]].map(Vec3::as_dvec3))
}

pub(super) fn spans_a_volume(points: &[Vec3]) -> bool {
    let Some(first) = points.first().map(|point| point.as_dvec3()) else { return false };
    let offsets = || points.iter().map(|point| point.as_dvec3() - first);
    let longest = best_by(offsets(), DVec3::length_squared);
    let normal = best_by(offsets().map(|offset| offset.cross(longest)), DVec3::length_squared).normalize_or_zero();
    offsets().any(|offset| offset.dot(normal).abs() > MIN_THICKNESS * longest.length())
}

/// Vertices and polygons in an order that does not depend on the order in which the triangles were found.
fn merge_faces(vertices: &[Vec3], triangles: &[[u32; 3]]) -> (Vec<Vec3>, Vec<Vec<u32>>) {
    let mut sorted = vertices.to_vec();
    sorted.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z)));
    sorted.dedup();
    let points: Vec<DVec3> = sorted.iter().map(|vertex| vertex.as_dvec3()).collect();
    let inside = points.iter().sum::<DVec3>() / points.len() as f64;
    let tolerance = COPLANAR_TOLERANCE * f64::from(Aabb::of_points(sorted.iter().copied()).half_extents().length());

    let mut faces: Vec<Vec<u32>> = Vec::new();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| vertices[index as usize].as_dvec3());
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
        let normal = normal * normal.dot(a - inside).signum();
        // A sliver's plane may cut the hull, so the face is whatever lies furthest out along its normal.
        let top = points.iter().map(|point| point.dot(normal)).fold(f64::MIN, f64::max);
        let (u, v) = normal.any_orthonormal_pair();
        let on_plane = (0..).zip(&points).filter(|(_, point)| point.dot(normal) > top - tolerance);
        let mut face =
            outline(on_plane.map(|(index, point)| (index, DVec2::new(point.dot(u), point.dot(v)))), tolerance);
        if face.len() >= 3 {
            let lowest = best_by(0..face.len(), |corner| u32::MAX - face[corner]);
            face.rotate_left(lowest);
            faces.push(face);
        }
    }
    faces.sort();
    faces.dedup();

    let mut used: Vec<u32> = faces.iter().flatten().copied().collect();
    used.sort_unstable();
    used.dedup();
    for index in faces.iter_mut().flatten() {
        *index = used.partition_point(|other| other < index) as u32;
    }
    (used.iter().map(|&index| sorted[index as usize]).collect(), faces)
}

/// The indices of the points' convex outline, counter-clockwise, without corners that stick out less than `tolerance`.
fn outline(points: impl Iterator<Item = (u32, DVec2)>, tolerance: f64) -> Vec<u32> {
    let mut points: Vec<(u32, DVec2)> = points.collect();
    points.sort_by(|a, b| a.1.x.total_cmp(&b.1.x).then(a.1.y.total_cmp(&b.1.y)));
    let sticks_out = |a: DVec2, b: DVec2, c: DVec2| (b - a).perp_dot(c - a) / a.distance(c);
    let mut ring: Vec<(u32, DVec2)> = Vec::new();
    for _lower_then_upper_chain in 0..2 {
        let start = ring.len();
        for &point in &points {
            while matches!(ring[start..], [.., a, b] if sticks_out(a.1, b.1, point.1) <= 0.0) {
                ring.pop();
            }
            ring.push(point);
        }
        ring.pop();
        points.reverse();
    }
    let is_straight = |ring: &[(u32, DVec2)], corner: usize| {
        let [a, b, c] = [corner + ring.len() - 1, corner, corner + 1].map(|index| ring[index % ring.len()].1);
        sticks_out(a, b, c) < tolerance
    };
    while let Some(corner) = (0..ring.len()).find(|&corner| ring.len() > 3 && is_straight(&ring, corner)) {
        ring.remove(corner);
    }
    ring.into_iter().map(|(index, _)| index).collect()
}
