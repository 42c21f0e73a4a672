//! Questions about a world's geometry. But for a blast they only read, so any number of threads may ask at once.
//!
//! The trees only prune. Every answer is worked out in `f64` for one piece or triangle alone, and ties go to the
//! lower slot, so none depends on the order of the search.

mod boxes;
mod capsule;
pub(crate) mod explosion;
mod filter;
mod near;
mod overlapping;
mod parts;
mod ray_cast;
mod scenery;
mod shape_cast;
mod wheel;

pub use boxes::BoxTree;
pub use capsule::Gap;
pub use filter::Filter;
use glam::{DVec3, Vec3};
pub use parts::NearPart;
use serde::{Deserialize, Serialize};
pub(crate) use shape_cast::first_touch;
use sinew_core::{DIsometry, Isometry, Position, SimState};
pub use wheel::{WheelCast, WheelCaster, WheelHit};

use crate::error::check;
use crate::geometry::{Frame, Placed};
use crate::lists::NONE;
use crate::shape::Geometry;
use crate::store::{Piece, State};
use crate::{ColliderId, Error, Shape};

/// What a query found.
#[derive(Debug, Copy, PartialEq, Serialize, Deserialize, SimState)]
#[non_exhaustive]
pub struct Hit {
    /// The collider.
    pub collider: ColliderId,
    /// In metres: how far a cast went, or else the gap, which is negative for an overlap.
    pub distance: f32,
    /// On the collider's surface, in world space. A ray that starts inside gives its origin.
    #[state(shift)]
    pub point: Vec3,
    /// Out of the collider and towards what was cast or placed, in world axes.
    pub normal: Vec3,
    /// The part's place among the [`forms`](Shape::forms) of the collider's shape.
    pub part: u32,
    /// A mesh triangle's place in the list that the mesh was made from. A heightfield has two for each cell, row by row.
    pub triangle: Option<u32>,
    /// The triangle's index into the collider's [`triangle_materials`](crate::Collider::triangle_materials), or 0.
    pub material: u16,
    #[serde(default)]
    #[state(shift)]
    pub(crate) precise: Position,
}

impl Hit {
    /// Its `point` in `f64`.
    #[inline]
    pub fn precise_point(&self) -> Position {
        self.precise.edited_to(self.point)
    }

    pub(crate) fn set_point(&mut self, point: DVec3) {
        (self.point, self.precise) = (point.as_vec3(), Position(point));
    }
}

/// A hit on one piece, before it is named.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Found {
    pub(crate) distance: f64,
    pub(crate) point: DVec3,
    pub(crate) normal: DVec3,
    /// [`NONE`] on a solid.
    pub(crate) triangle: u32,
}

/// The nearest of the hits offered so far.
pub(crate) struct Nearest {
    limit: f64,
    best: Option<(u32, Found)>,
}

impl Nearest {
    #[inline]
    pub(crate) fn within(limit: f64) -> Self {
        Self { limit, best: None }
    }

    /// Keeps the hit if it is nearer, or as near with a lower `rank`. Gives the distance still worth searching.
    #[inline]
    pub(crate) fn offer(&mut self, rank: u32, found: Option<Found>) -> f32 {
        if let Some(found) = found {
            let wins_tie = self.best.is_none_or(|(best, _)| rank < best);
            if found.distance < self.limit || (found.distance == self.limit && wins_tie) {
                (self.limit, self.best) = (found.distance, Some((rank, found)));
            }
        }
        self.reach()
    }

    /// Whether a cast's hit of this rank could still be kept. None is nearer than zero.
    #[inline]
    fn is_open_to(&self, rank: u32) -> bool {
        self.limit > 0.0 || self.best.is_none_or(|(best, _)| rank < best)
    }

    #[inline]
    pub(crate) fn reach(&self) -> f32 {
        (self.limit as f32).next_up()
    }

    #[inline]
    pub(crate) fn found(self) -> Option<Found> {
        self.best.map(|(_, found)| found)
    }
}

impl State {
    /// A piece with its frame. Asking for both at once overlaps the waits for memory.
    #[inline(always)]
    fn fetch(&self, slot: u32) -> (&Piece, Frame) {
        self.pieces.prefetch(slot);
        (self.pieces.get(slot), Frame::new(&self.piece_pose(slot)))
    }

    #[inline(always)]
    pub(crate) fn hit(&self, slot: u32, found: &Found) -> Hit {
        let piece = self.pieces.get(slot);
        let surface = match &piece.geometry {
            Geometry::Surface(surface) if found.triangle != NONE => Some(surface),
            _ => None,
        };
        Hit {
            collider: self.bodies.collider_id(piece.body, piece.collider),
            distance: found.distance as f32,
            point: found.point.as_vec3(),
            precise: Position(found.point),
            normal: found.normal.as_vec3(),
            part: piece.part,
            triangle: surface.map(|surface| surface.source(found.triangle)),
            material: surface.map_or(0, |surface| surface.material(found.triangle)),
        }
    }

    /// The ranks of `nearest` must be pieces' slots.
    #[inline]
    fn nearest_hit(&self, nearest: Nearest) -> Option<Hit> {
        nearest.best.map(|(piece, found)| self.hit(piece, &found))
    }
}

/// Leaves each collider's nearest hit, nearest first.
fn keep_one_for_each_collider(hits: &mut Vec<Hit>) {
    let place = |hit: &Hit| (hit.part, hit.triangle, hit.point.to_array().map(f32::to_bits));
    hits.sort_unstable_by(|a, b| {
        a.collider.cmp(&b.collider).then(a.distance.total_cmp(&b.distance)).then(place(a).cmp(&place(b)))
    });
    hits.dedup_by_key(|hit| hit.collider);
    hits.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.collider.cmp(&b.collider)));
}

#[inline]
fn checked_limit(max_distance: f32) -> Result<f64, Error> {
    check::that(max_distance >= 0.0, "max_distance", "zero or more", max_distance).map(f64::from)
}

/// The direction at unit length, without the rounding of `f32`.
#[inline]
fn checked_direction(direction: Vec3) -> Result<DVec3, Error> {
    let unit = direction.as_dvec3().normalize_or_zero();
    check::that(unit != DVec3::ZERO, "direction", "a finite vector other than zero", direction.to_array())?;
    Ok(unit)
}

/// The solids of a shape that is placed at `pose`.
#[inline]
fn solids_of(shape: &Shape, pose: DIsometry) -> Result<impl Iterator<Item = Placed<'_>>, Error> {
    if shape.parts().iter().any(|part| part.geometry.convex().is_none()) {
        return Err(Error::MeshInQuery);
    }
    let frame = Frame::new(&check::world_pose(pose)?);
    Ok(shape.parts().iter().filter_map(move |part| {
        let convex = part.geometry.convex()?;
        let is_placed = part.pose != Isometry::IDENTITY;
        Some(if is_placed { frame.carry(Placed::convex(convex, &part.pose.into())) } else { frame.holding(convex) })
    }))
}
