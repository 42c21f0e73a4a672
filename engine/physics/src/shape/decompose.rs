//! Concave solids as compounds of hulls.

use glam::Vec3;
use parry3d::transformation::vhacd::{VHACD, VHACDParameters};
use sinew_core::{Isometry, setters};

use super::{Mesh, Shape, checked_points};
use crate::Error;
use crate::error::check;
use crate::geometry::Hull;
use crate::lists::best_by;

/// A piece gets no more corners once all of it is this near its hull, as a share of a voxel.
const CLOSE_ENOUGH: f32 = 0.05;
/// A piece thinner than this share of a voxel is thickened to it, so that a sheet has a mass and holds things up.
const MIN_THICKNESS: f32 = 0.25;

/// How closely [`Shape::decomposed_with`] follows a mesh. Closer is slower, both to build and to simulate.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Decomposition {
    /// Voxels along the mesh's longest side, from 8 to 256. The default is 64.
    pub resolution: u32,
    /// A piece is split while its hull holds more empty space than this share of the whole mesh's hull. The default
    /// is 0.01.
    pub concavity: f32,
    /// The most corners of one hull, from 8 to 256. The default is 32.
    pub max_corners: u32,
}

impl Default for Decomposition {
    fn default() -> Self {
        Self { resolution: 64, concavity: 0.01, max_corners: 32 }
    }
}

impl Decomposition {
    setters! {
        resolution(voxels: u32) => voxels;
        concavity(share: f32) => share;
        max_corners(count: u32) => count;
    }

    fn validate(&self) -> Result<(), Error> {
        for (name, count) in [("resolution", self.resolution), ("max_corners", self.max_corners)] {
            check::that((8..=256).contains(&count), name, "from 8 to 256", count)?;
        }
        check::that((1e-4..=1.0).contains(&self.concavity), "concavity", "from 0.0001 to 1", self.concavity).map(drop)
    }
}

impl Shape {
    /// Hulls that together follow a concave mesh, for a dynamic body. The mesh need not be closed.
    ///
    /// It can take a second, so build it on another thread, or once and keep its [bytes](Self::to_bytes).
    ///
    /// ```
    /// use sinew_physics::Shape;
    ///
    /// let (upright, foot) = (Shape::cuboid([0.1, 1.0, 0.1])?, Shape::cuboid([1.0, 0.1, 0.1])?);
    /// let (vertices, triangles) = Shape::compound([([0.0, 1.0, 0.0], upright), ([1.0, 0.0, 0.0], foot)])?.triangulate();
    /// let bracket = Shape::decomposed(&vertices, &triangles)?;
    /// assert!(bracket.volume() < 0.5 * Shape::hull(&vertices)?.volume());
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    #[doc(alias("vhacd", "convex decomposition"))]
    pub fn decomposed<P: Copy + Into<Vec3>>(vertices: &[P], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        Self::decomposed_with(vertices, triangles, &Decomposition::default())
    }

    /// [`decomposed`](Self::decomposed), more or less closely.
    pub fn decomposed_with<P: Copy + Into<Vec3>>(
        vertices: &[P],
        triangles: &[[u32; 3]],
        options: &Decomposition,
    ) -> Result<Self, Error> {
        options.validate()?;
        decompose(
            &Mesh::new(&checked_points("a mesh's vertex", vertices)?, triangles, &vec![0; triangles.len()])?,
            options,
        )
    }
}

fn decompose(mesh: &Mesh, options: &Decomposition) -> Result<Shape, Error> {
    // parry's tolerances are absolute, so it gets the mesh at unit size.
    let (centre, size) = (mesh.bounds.centre(), 2.0 * mesh.bounds.half_extents().max_element());
    let corners = mesh.triangles.iter().flatten().map(|&index| (mesh.vertices[index as usize] - centre) / size);
    let corners: Vec<Vec3> = corners.collect();
    if !crate::geometry::hull::spans_a_volume(&corners) {
        return Err(Error::BadShape("a mesh that lies in one plane cannot be decomposed".into()));
    }
    let triangles: Vec<[u32; 3]> =
        (0..mesh.triangles.len() as u32).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect();
    let parameters =
        VHACDParameters { resolution: options.resolution, concavity: options.concavity, ..Default::default() };
    let pieces =
        VHACD::decompose(&parameters, &corners, &triangles, true).compute_primitive_intersections(&corners, &triangles);

    let voxel = (options.resolution as f32).recip();
    let hulls = pieces.iter().filter(|points| !points.is_empty()).map(|points| {
        let corners =
            fewer_corners(&thickened(points, MIN_THICKNESS * voxel), options.max_corners, CLOSE_ENOUGH * voxel);
        Ok((Isometry::from(centre), Shape::hull(&corners.iter().map(|&corner| corner * size).collect::<Vec<_>>())?))
    });
    Shape::compound(hulls.collect::<Result<Vec<_>, Error>>()?)
}

/// Four of the points that lie far apart: the ends of a long line, the furthest from it, and from their plane.
fn spread(points: &[Vec3]) -> [Vec3; 4] {
    let furthest = |score: &dyn Fn(Vec3) -> f32| best_by(points.iter().copied(), score);
    let a = furthest(&|point| point.distance_squared(points[0]));
    let b = furthest(&|point| point.distance_squared(a));
    let c = furthest(&|point| (point - a).cross(b - a).length_squared());
    [a, b, c, furthest(&|point| (point - a).dot((b - a).cross(c - a)).abs())]
}

fn thickened(points: &[Vec3], thickness: f32) -> Vec<Vec3> {
    let [a, b, c, d] = spread(points);
    let along = (b - a).normalize_or(Vec3::X);
    let across = (c - a).reject_from_normalized(along);
    let side =
        if across.length() > CLOSE_ENOUGH * thickness { across.normalize() } else { along.any_orthonormal_vector() };
    let mut points = points.to_vec();
    for (axis, far) in [(along, b), (side, c), (along.cross(side), d)] {
        if (far - a).dot(axis).abs() < thickness {
            points = points.iter().flat_map(|&point| [-0.5, 0.5].map(|way| point + axis * (way * thickness))).collect();
        }
    }
    points
}

/// Grows a hull by the point that lies furthest outside it, again and again.
fn fewer_corners(points: &[Vec3], most: u32, tolerance: f32) -> Vec<Vec3> {
    let (mut corners, mut outside) = (spread(points).to_vec(), points.to_vec());
    while corners.len() < most as usize {
        let Ok((hull, centroid)) = Hull::new(&corners) else { return points.to_vec() };
        let height = |point: Vec3| {
            hull.all_planes().map(|(normal, offset)| normal.dot(point - centroid) - offset).fold(f32::MIN, f32::max)
        };
        outside.retain(|&point| height(point) > tolerance);
        if outside.is_empty() {
            break;
        }
        corners.push(best_by(outside.iter().copied(), height));
    }
    corners
}
