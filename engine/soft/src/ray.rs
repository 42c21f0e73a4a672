//! Rays against soft bodies.

use glam::{Vec3, Vec3A};
use sinew_core::Position;

use crate::geometry::{Bounds, barycentric, closest_between_segments, doubled_area};
use crate::{SoftBodies, SoftState};

/// Where a ray met a soft body.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SoftHit {
    /// The soft body.
    pub id: u64,
    /// How far the ray went, in metres.
    pub distance: f32,
    /// In world space.
    pub point: Position,
    /// Against the ray.
    pub normal: Vec3,
    /// The triangle of its elements' surface, or the rope's segment.
    pub element: usize,
    /// The nearest of that element's nodes.
    pub node: usize,
}

/// The distances at which a ray enters and leaves a box.
fn span(bounds: Bounds, origin: Vec3A, direction: Vec3A) -> [f32; 2] {
    let direction = Vec3A::select(direction.cmpeq(Vec3A::ZERO), Vec3A::splat(f32::MIN_POSITIVE), direction);
    let (first, second) = ((bounds.min - origin) / direction, (bounds.max - origin) / direction);
    [first.min(second).max_element().max(0.0), first.max(second).min_element()]
}

/// The distance along a ray of `length` to a capsule, and the normal there.
fn meet_segment(
    ends: [Vec3A; 2],
    radius: f32,
    (origin, direction, length): (Vec3A, Vec3A, f32),
) -> Option<(f32, Vec3A)> {
    let [along, on_segment] = closest_between_segments([origin, origin + direction * length], ends);
    let (axis, nearest) = ((ends[1] - ends[0]).normalize_or_zero(), ends[0].lerp(ends[1], on_segment));
    let room = radius * radius - nearest.distance_squared(origin + direction * (along * length));
    let sine = if on_segment > 0.0 && on_segment < 1.0 { axis.cross(direction).length() } else { 1.0 };
    (room >= 0.0).then(|| {
        let distance = (along * length - (room.sqrt() / sine).min(ends[0].distance(ends[1]) + radius)).max(0.0);
        let arm = origin + direction * distance - nearest;
        (distance, if sine < 1.0 { arm.reject_from_normalized(axis) } else { arm }.normalize_or(-direction))
    })
}

fn meet_triangle(corners: [Vec3A; 3], (origin, direction, length): (Vec3A, Vec3A, f32)) -> Option<(f32, Vec3A)> {
    let normal = doubled_area(corners).try_normalize()?;
    let distance = normal.dot(corners[0] - origin) / normal.dot(direction);
    // A little larger, so that no ray slips between two.
    let middle = corners.into_iter().sum::<Vec3A>() / 3.0;
    barycentric(corners.map(|corner| middle.lerp(corner, 1.0 + 1e-4)), origin + direction * distance)?;
    (0.0..=length).contains(&distance).then(|| (distance, normal * -normal.dot(direction).signum()))
}

impl SoftState {
    fn cast_ray(&self, Position(origin): Position, direction: Vec3A, max_distance: f32) -> Option<SoftHit> {
        let bounds = Bounds::from(self.bounds()).grown(self.radius());
        let [enters, leaves] = span(bounds, (origin - self.centre).as_vec3a(), direction);
        let length = Some(leaves.min(max_distance) - enters).filter(|&length| length >= 0.0)?;
        let start = (origin - self.centre + direction.as_dvec3() * f64::from(enters)).as_vec3a();
        let facets = self.mesh.surface.facets.iter().filter(|facet| !self.is_torn(facet.part as usize));
        let hits = facets.filter_map(|facet| {
            let (corners, ray) = (facet.nodes.map(|node| self.positions[node as usize]), (start, direction, length));
            let hit = if facet.is_triangle() {
                meet_triangle(corners, ray)
            } else {
                meet_segment([corners[0], corners[1]], self.radius(), ray)
            };
            Some((hit?, facet))
        });
        let ((distance, normal), facet) = hits.min_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        let point = start + direction * distance;
        let from_point = |node: &u32| self.positions[*node as usize].distance_squared(point);
        Some(SoftHit {
            id: self.id,
            distance: enters + distance,
            point: Position(self.centre + point.as_dvec3()),
            normal: normal.into(),
            element: facet.part as usize,
            node: facet.nodes.into_iter().min_by(|a, b| from_point(a).total_cmp(&from_point(b)))? as usize,
        })
    }
}

impl SoftBodies {
    /// The first hit of a ray on each soft body that is in a layer of `mask`, in order of id. A bad ray hits nothing.
    pub fn cast_ray(
        &self,
        origin: Position,
        direction: Vec3,
        max_distance: f32,
        mask: u32,
    ) -> impl Iterator<Item = SoftHit> {
        let seen = self.iter().filter(move |state| state.conditions.layers & mask != 0);
        seen.filter_map(move |state| state.cast_ray(origin, direction.try_normalize()?.into(), max_distance))
    }
}
