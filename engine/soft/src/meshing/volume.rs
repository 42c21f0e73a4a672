//! The inside of a closed shape.

use glam::{Vec3, Vec3A};
use sinew_core::{Aabb, Isometry, SimdLevel};
use sinew_physics::BoxTree;

use super::sheet;
use crate::Error;
use crate::description::Geometry;
use crate::geometry::{Bounds, Convex, closest_on_triangle, sides};

enum Parts<'a> {
    Solids(&'a [(Isometry, Convex)]),
    Triangles(Vec<[Vec3A; 3]>),
}

pub(super) struct Volume<'a> {
    parts: Parts<'a>,
    tree: BoxTree,
    pub(super) bounds: Bounds,
    /// In m³, unless it has parts that may overlap.
    pub(super) size: Option<f32>,
    /// The mesh that it came from.
    pub(super) source: Option<(&'a [Vec3], &'a [[u32; 3]])>,
}

impl<'a> Volume<'a> {
    pub(super) fn of(geometry: &'a Geometry) -> Result<Self, Error> {
        let (boxes, parts, size, source): (Vec<Aabb>, _, _, _) = match geometry {
            Geometry::Solids(solids) => {
                let boxes = solids.iter().map(|(pose, solid)| Aabb::from(solid.bounds()).transformed(pose));
                (boxes.collect(), Parts::Solids(solids), (solids.len() == 1).then(|| solids[0].1.volume()), None)
            }
            Geometry::Mesh { vertices, triangles } => {
                let mut skin = sheet::sewn(vertices, triangles)?;
                sheet::close(&mut skin)?;
                let corners = Vec::from_iter(skin.triangles.iter().map(|&triangle| skin.at_rest(triangle)));
                let boxes = corners.iter().map(|&corners| Bounds::of(corners).into()).collect();
                (
                    boxes,
                    Parts::Triangles(corners),
                    Some(skin.volume(&skin.nodes)),
                    Some((&vertices[..], &triangles[..])),
                )
            }
            _ => return Err(Error::bad("shape", "is not closed")),
        };
        let bounds = boxes.iter().fold(Bounds::default(), |all, &own| all.union(own.into()));
        Ok(Self { parts, tree: BoxTree::new((0..).zip(boxes)), bounds, size, source })
    }

    /// In order.
    fn parts_in(&self, region: Bounds) -> impl Iterator<Item = usize> {
        let mut found = Vec::new();
        self.tree.overlapping(SimdLevel::baseline(), &region.into(), &mut found);
        found.sort_unstable();
        found.into_iter().map(|part| part as usize)
    }

    pub(super) fn contains(&self, point: Vec3A) -> bool {
        match &self.parts {
            Parts::Solids(solids) => self.parts_in(Bounds::of([point])).any(|part| {
                let (pose, solid) = &solids[part];
                solid.distance(pose.inverse_transform_point(point).into()).distance <= 0.0
            }),
            Parts::Triangles(triangles) => {
                let along_x = self.parts_in(Bounds::of([point, point.with_x(self.bounds.max.x.max(point.x))]));
                along_x.map(|part| crossing(triangles[part], point)).sum::<i32>() != 0
            }
        }
    }

    /// The nearest point of its surface, if there is one within `reach`.
    pub(super) fn nearest(&self, point: Vec3A, reach: f32) -> Option<Vec3A> {
        let found = self.parts_in(Bounds::of([point]).grown(reach)).map(|part| match &self.parts {
            Parts::Solids(solids) => {
                let (pose, solid) = &solids[part];
                let plane = solid.distance(pose.inverse_transform_point(point).into());
                (plane.distance, point - pose.rotation * plane.normal * plane.distance)
            }
            Parts::Triangles(triangles) => {
                let (_, nearest) = closest_on_triangle(triangles[part], point);
                (nearest.distance(point), nearest)
            }
        });
        found.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|(distance, _)| distance.abs() <= reach).map(|(_, it)| it)
    }
}

/// 1 or −1 if a ray along +X passes a triangle from behind or from the front. One through a shared edge passes just one.
fn crossing(corners: [Vec3A; 3], origin: Vec3A) -> i32 {
    let corners = corners.map(|corner| corner.as_dvec3() - origin.as_dvec3());
    let turns = sides(corners).map(|[from, to]| from.y * to.z - from.z * to.y);
    let signs = [0, 1, 2].map(|side| {
        let [from, to] = sides(corners)[side];
        [turns[side], from.z - to.z, to.y - from.y].into_iter().find(|&it| it != 0.0).map_or(0, |it| it.signum() as i32)
    });
    let ahead = turns[0] * corners[2].x + turns[1] * corners[0].x + turns[2] * corners[1].x;
    if signs == [signs[0]; 3] && ahead * f64::from(signs[0]) > 0.0 { signs[0] } else { 0 }
}
