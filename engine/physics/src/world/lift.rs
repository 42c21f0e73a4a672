//! Keeping bodies on ground that rises. Triangles have no inside and voxels have many, so contacts alone would push a
//! buried body the wrong way.

use std::collections::{BTreeMap, BinaryHeap};

use glam::{DVec3, Vec3};
use sinew_core::{Aabb, DIsometry, Position};

use crate::geometry::Placed;
use crate::{BodyId, Collider, ColliderId, Error, Filter, Physics};

/// A point this far under the ground is still on it, in metres.
const SUNK: f32 = 0.02;
/// A body rests on another whose contact pushes it up by more than this cosine.
const SUPPORTS: f32 = 0.5;

/// Something that is lifted as one if [ground rises](Physics::set_colliders_under) over any of its points.
#[derive(Debug, Clone)]
pub struct Standing {
    /// In world space.
    pub points: Vec<DVec3>,
    /// The unit vector along which it is lifted.
    pub up: Vec3,
    /// How far clear of the ground its deepest point is to end, in metres.
    pub clearance: f32,
    /// The bodies that rise with it.
    pub bodies: Vec<BodyId>,
}

fn can_bury(collider: &Collider) -> bool {
    let has_triangles = || collider.shape.parts().iter().any(|part| part.geometry.convex().is_none());
    !collider.sensor && (collider.shape.voxel_size().is_some() || has_triangles())
}

impl Physics {
    /// What `ground` may bury by taking `colliders` that differ within `region`: `others` first, and then bodies. Each
    /// keeps only the points that are over it.
    pub(super) fn standing_on(
        &self,
        ground: BodyId,
        (colliders, region): (&[Collider], &Aabb),
        others: impl FnOnce(&Self, &Aabb) -> Vec<Standing>,
    ) -> (Vec<Standing>, usize) {
        if !colliders.iter().any(can_bury) {
            return (Vec::new(), 0);
        }
        let (state, mut standing) = (&self.state, others(self, region));
        let (other_count, bodies) = (standing.len(), state.movable_bodies_in(region).into_iter());
        standing.extend(bodies.filter(|&body| state.is_loose(body) || state.walker_moving(body).is_some()).map(
            |body| {
                let (id, against_gravity) =
                    (state.bodies.id(body), |_| -state.gravity_at(state.bodies.centre_pose(body).position));
                let up = self.walker_up(id).unwrap_or_else(against_gravity).normalize_or(Vec3::Y);
                Standing { points: self.underside(body, colliders, up), up, clearance: SUNK, bodies: vec![id] }
            },
        ));
        let is_ground = |it: ColliderId| it.body == ground;
        let filter = Filter::new().predicate(&is_ground);
        // Voxels bury what they come to hold, whatever that stood on.
        let is_solid = colliders.iter().filter(|it| can_bury(it)).all(|it| it.shape.voxel_size().is_some());
        for Standing { points, up, .. } in &mut standing {
            points.retain(|&point| {
                let is_over =
                    || self.cast_ray(Position(point), -*up, f32::INFINITY, &filter).is_ok_and(|it| it.is_some());
                (is_solid || is_over()) && self.depth_under(ground, point, *up) == 0.0
            });
        }
        (standing, other_count)
    }

    /// The middle, the lowest point and the low corners of each of a body's pieces that meets one of `colliders`.
    fn underside(&self, body: u32, colliders: &[Collider], up: Vec3) -> Vec<DVec3> {
        let (state, up, mut points) = (&self.state, up.as_dvec3(), Vec::new());
        let (x, z) = up.any_orthonormal_pair();
        let ways = [DVec3::ZERO, x + z, x - z, z - x, -x - z].map(|aside| (aside - up).normalize());
        for slot in state.pieces_of(body) {
            let piece = state.pieces.get(slot);
            let meets = |it: &Collider| can_bury(it) && it.layers & piece.mask != 0 && piece.layers & it.mask != 0;
            let is_solid = !state.bodies.info(body).colliders[piece.collider as usize].sensor;
            if let Some(convex) = piece.geometry.convex().filter(|_| is_solid && colliders.iter().any(meets)) {
                let solid = Placed::convex(convex, &state.piece_pose(slot));
                points.extend(ways.map(|way| solid.surface_towards(way) + up * f64::from(SUNK)));
                points.push(solid.centre());
            }
        }
        points
    }

    /// How far a point has to rise to be out of a body's ground, in metres.
    fn depth_under(&self, ground: BodyId, point: DVec3, up: Vec3) -> f64 {
        let colliders = &self.state.bodies.info(ground.slot).colliders;
        let is_ground = |it: ColliderId| it.body == ground && can_bury(&colliders[it.index as usize]);
        let filter = Filter::new().predicate(&is_ground);
        let mut depth = 0.0;
        loop {
            let from = Position(point + up.as_dvec3() * depth);
            let first = |filter: &Filter<'_>| self.cast_ray(from, up, f32::INFINITY, filter).ok().flatten();
            let Some(hit) = first(&filter) else { return depth };
            let is_back = || first(&filter.back_faces(false)).is_none_or(|front| front.distance > hit.distance);
            match colliders[hit.collider.index as usize].shape.voxel_size() {
                Some(_) if hit.distance > 0.0 => return depth,
                Some(_) => {
                    depth +=
                        self.way_out(ground.slot, (hit.collider.index, hit.part), from.0, up) + f64::from(0.5 * SUNK)
                }
                None if hit.triangle.is_some() && is_back() => return depth + f64::from(hit.distance),
                None => return depth,
            }
        }
    }

    /// How far a point in a box has to go along `up` to leave it.
    fn way_out(&self, body: u32, (collider, part): (u32, u32), point: DVec3, up: Vec3) -> f64 {
        let collider = &self.state.bodies.info(body).colliders[collider as usize];
        let part = &collider.shape.parts()[part as usize];
        let pose = self.state.bodies.frame_pose(body) * (collider.offset * part.pose);
        let (point, way) = (pose.inverse_transform_point(point), pose.rotation.conjugate() * up);
        let to_sides = (part.geometry.bounds().max - point * way.signum()).max(Vec3::ZERO);
        (to_sides / way.abs().max(Vec3::splat(f32::EPSILON))).min_element().into()
    }

    /// Lifts the bodies that the ground has buried, with what they are joined to and what rests on them. Gives the rise of
    /// each that was `standing`, in metres.
    pub(super) fn lift(&mut self, ground: BodyId, standing: &[Standing]) -> Result<Vec<f64>, Error> {
        let rises = Vec::from_iter(standing.iter().map(|Standing { points, up, clearance, .. }| {
            let depth = points.iter().map(|&point| self.depth_under(ground, point, *up)).fold(0.0, f64::max);
            if depth > 0.0 { depth + f64::from(*clearance) } else { 0.0 }
        }));
        // Positive floats are in the order of their bits, so each body is first met with its greatest rise.
        let mut waiting = BinaryHeap::new();
        for (index, rise) in rises.iter().enumerate().filter(|&(_, &rise)| rise > 0.0) {
            for &body in &standing[index].bodies {
                waiting.push((rise.to_bits(), self.state.bodies.slot(body)?, index));
            }
        }
        let (mut shifts, mut riders) = (BTreeMap::new(), Vec::new());
        if !waiting.is_empty() {
            riders.extend(self.state.walkers.riders());
            riders.sort_unstable();
        }
        while let Some((rise, body, index)) = waiting.pop() {
            let (state, up) = (&self.state, standing[index].up);
            if shifts.contains_key(&body) {
                continue;
            }
            shifts.insert(body, up.as_dvec3() * f64::from_bits(rise));
            let loads = self.contacts(state.bodies.id(body))?.filter(|it| it.normal.dot(up) < -SUPPORTS);
            let others = loads.map(|it| it.other.body.slot).chain(state.joints.partners(body));
            let loose = others.filter(|&it| state.bodies.info.get(it as usize).is_some() && state.is_loose(it));
            let aboard = riders[riders.partition_point(|it| it[0] < body)..].iter().take_while(|it| it[0] == body);
            waiting.extend(loose.chain(aboard.map(|it| it[1])).map(|other| (rise, other, index)));
        }
        shifts.into_iter().try_for_each(|(body, shift)| {
            let pose = self.state.bodies.frame_pose(body);
            self.place(self.state.bodies.id(body), DIsometry { position: pose.position + shift, ..pose })
        })?;
        Ok(rises)
    }
}
