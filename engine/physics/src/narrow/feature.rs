//! The part of a solid's surface that can touch along a given direction, as at most four corners.

use glam::Vec3;
use sinew_core::lanes::{BLOCK, Column, Mask, Simd, Wide, WideVec3};

use super::solid::{LaneVectors, Solid, face_towards, furthest_vertex};
use crate::geometry::{Face, Hull};
use crate::lists::{best_by, set_bits};

/// A round or many-sided face that tilts by less than this many radians counts as lying flat.
pub(super) const FLAT_TILT: f32 = 0.02;

/// A cap's lowest point is taken where this many steps will have tipped it, by up to this many radians and this share of
/// its tilt. Half a step would keep its energy, and more damps its rocking.
const LEAD_STEPS: f32 = 1.0;
const MOST_LEAD: f32 = 0.02;
const LEAD_PER_TILT: f32 = 0.3;

/// A convex polygon, an edge `[p, q, q, p]` or a point. A triangle repeats its last corner.
#[derive(Clone, Copy)]
pub(super) struct Feature<S: Simd> {
    pub(super) corners: [WideVec3<S>; 4],
    /// Outwards and of unit length. An edge takes the one of its normals that is nearest the direction.
    pub(super) normal: WideVec3<S>,
    pub(super) is_face: Mask<S>,
    /// Where the corners only stand in for a face: a cap's radius, or minus one more than the index of a hull's face.
    pub(super) outline: Wide<S>,
    /// For a tilted cap, how far its lowest point will run, square to the direction.
    pub(super) lead: WideVec3<S>,
}

impl<S: Simd> Feature<S> {
    #[inline(always)]
    pub(super) fn select(mask: Mask<S>, if_true: &Self, if_false: &Self) -> Self {
        let mut corners = if_false.corners;
        for (corner, &other) in corners.iter_mut().zip(&if_true.corners) {
            *corner = WideVec3::select(mask, other, *corner);
        }
        let is_face = (mask & if_true.is_face) | (!mask & if_false.is_face);
        let outline = mask.select(if_true.outline, if_false.outline);
        Self {
            corners,
            normal: WideVec3::select(mask, if_true.normal, if_false.normal),
            is_face,
            outline,
            lead: WideVec3::select(mask, if_true.lead, if_false.lead),
        }
    }

    #[inline(always)]
    pub(super) fn of_solid(
        solid: &Solid<'_, S>,
        direction: WideVec3<S>,
        towards: WideVec3<S>,
        turn: WideVec3<S>,
    ) -> Self {
        let local = solid.axes.transpose_mul(direction);
        let mut feature = Self::box_face(solid.half, local);
        let is_round = (solid.disc + solid.radius).gt(0.0);
        if is_round.any() || solid.hull_lanes != 0 {
            let towards = solid.axes.transpose_mul(towards);
            feature = Self::select(
                is_round,
                &Self::of_round(solid, local, towards, solid.axes.transpose_mul(turn)),
                &feature,
            );
            if solid.hull_lanes != 0 {
                feature.take_hull_faces(solid, local, towards);
            }
        }
        for corner in &mut feature.corners {
            *corner = solid.position + solid.axes * *corner;
        }
        (feature.normal, feature.lead) = (solid.axes * feature.normal, solid.axes * feature.lead);
        feature
    }

    #[inline(always)]
    fn face(centre: WideVec3<S>, to_corner: WideVec3<S>, to_next: WideVec3<S>, normal: WideVec3<S>) -> Self {
        let corners = [centre + to_corner, centre + to_next, centre - to_corner, centre - to_next];
        Self {
            corners,
            normal,
            is_face: Mask::splat(normal.x.simd(), true),
            outline: Wide::zero(normal.x.simd()),
            lead: WideVec3::zero(normal.x.simd()),
        }
    }

    #[inline(always)]
    fn box_face(half: WideVec3<S>, local: WideVec3<S>) -> Self {
        let size = local.abs();
        let on_x = size.x.ge(size.y) & size.x.ge(size.z);
        let on_y = !on_x & size.y.ge(size.z);
        let on_z = !(on_x | on_y);
        let normal = WideVec3::new(
            on_x.select(local.x.signum(), 0.0),
            on_y.select(local.y.signum(), 0.0),
            on_z.select(local.z.signum(), 0.0),
        );
        let along = WideVec3::new(on_z.select(half.x, 0.0), on_x.select(half.y, 0.0), on_y.select(half.z, 0.0));
        let across = WideVec3::new(on_y.select(half.x, 0.0), on_z.select(half.y, 0.0), on_x.select(half.z, 0.0));
        Self::face(normal.scale(half), along + across, across - along, normal)
    }

    /// A cap, as a square inside its rim, or a line along the side.
    #[inline(always)]
    fn of_round(solid: &Solid<'_, S>, local: WideVec3<S>, towards: WideVec3<S>, turn: WideVec3<S>) -> Self {
        let (simd, half) = (local.x.simd(), solid.half);
        let rim = solid.rim(local);
        let (top, bottom) = (WideVec3::select(solid.is_cone, half, half + rim), rim - half);
        let line = top - bottom;
        let across = local * line.length_squared() - line * line.dot(local);
        let normal = across.normalize_or(local);
        let side = Self {
            corners: [top, bottom, bottom, top],
            normal,
            is_face: Mask::splat(simd, false),
            outline: Wide::zero(simd),
            lead: WideVec3::zero(simd),
        };

        // A flat cap points a corner at the other solid, or along its own X if that lies over its middle.
        let tilt = (local.x * local.x + local.z * local.z).sqrt();
        let is_flat = tilt.lt(FLAT_TILT);
        let lean = WideVec3::new(towards.x + solid.disc * 0.25, towards.y, towards.z);
        // The lowest point of a tilted cap runs round its rim as it rocks. Lagging behind would drive the rocking on.
        let tipping = WideVec3::new(turn.x, Wide::zero(simd), turn.z) * LEAD_STEPS;
        let most = (tilt * LEAD_PER_TILT).min(MOST_LEAD);
        let ahead = local - tipping.cross(local) * (most / tipping.length().max(most).max(f32::MIN_POSITIVE));
        let spoke = WideVec3::select(is_flat, solid.rim(lean), solid.rim(ahead));
        let up = WideVec3::splat(simd, Vec3::Y) * local.y.signum();
        let mut cap = Self {
            outline: solid.disc,
            ..Self::face(up * half.y, spoke, WideVec3::new(-spoke.z, spoke.y, spoke.x), up)
        };
        // Only the lever leads. The gap is still that of the point which is lowest now.
        cap.corners[0] += local * is_flat.select(0.0, local.dot(rim - spoke));
        cap.lead = WideVec3::select(is_flat, cap.lead, (spoke - rim) + local * local.dot(rim - spoke));

        let has_cap = solid.disc.gt(0.0) & (!solid.is_cone | local.y.lt(0.0));
        let side_alignment = side.normal.dot(local);
        Self::select(
            has_cap & local.y.abs().ge(side_alignment) | has_cap & across.length_squared().equals(0.0),
            &cap,
            &side,
        )
    }

    #[inline(always)]
    fn take_hull_faces(&mut self, solid: &Solid<'_, S>, local: WideVec3<S>, towards: WideVec3<S>) {
        let simd = local.x.simd();
        let (directions, leans) = (LaneVectors::of(local), LaneVectors::of(towards));
        let mut normals = LaneVectors::of(self.normal);
        let [a, b, c, d] = self.corners;
        let mut corners = [LaneVectors::of(a), LaneVectors::of(b), LaneVectors::of(c), LaneVectors::of(d)];
        let hulls = || set_bits(solid.hull_lanes).filter_map(|lane| Some((lane % BLOCK, solid.hulls[lane % BLOCK]?)));
        // Each loop starts the loads that the next needs, for all lanes at once.
        hulls().for_each(|(_, hull)| hull.prefetch_faces());
        let (mut faces, mut outlines) = ([None; BLOCK], Column::default());
        self.outline.store(&mut outlines.0);
        for (lane, hull) in hulls() {
            let vertex = furthest_vertex(simd, hull, directions.get(lane));
            let index = face_towards(simd, hull, vertex, directions.get(lane));
            normals.set(lane, hull.plane(index).0);
            faces[lane].insert(hull.face(index)).prefetch();
            outlines.0[lane] = if hull.face(index).corner_count() > 4 { -1.0 - index as f32 } else { 0.0 };
        }
        for (lane, hull) in hulls() {
            let Some(face) = faces[lane] else { continue };
            let quad = match face.corner_count() {
                count @ ..=4 => [0, 1, 2, count - 1].map(|corner| hull.vertex(face.corner(corner))),
                _ => four_of(hull, face, normals.get(lane), directions.get(lane), leans.get(lane)),
            };
            for (corner, point) in corners.iter_mut().zip(quad) {
                corner.set(lane, point);
            }
        }
        (self.normal, self.outline) = (normals.wide(simd), Wide::load(simd, &outlines.0));
        for (corner, lanes) in self.corners.iter_mut().zip(&corners) {
            *corner = lanes.wide(simd);
        }
    }
}

/// Four corners that stand in for a face with more.
fn four_of(hull: &Hull, face: Face<'_>, normal: Vec3, direction: Vec3, towards: Vec3) -> [Vec3; 4] {
    let (count, at) = (face.corner_count(), |corner| hull.vertex(face.corner(corner)));
    let is_flat = normal.cross(direction).length_squared() < FLAT_TILT * FLAT_TILT;
    let (first, steps) = if is_flat {
        let lean = towards + (at(0) - at(count / 2)) * 0.125;
        (best_by(0..count, |corner| at(corner).dot(lean)), [0, (count + 2) / 4, count / 2, (3 * count + 2) / 4])
    } else {
        // A tilted face may rest on an edge, so both ends of the deepest one stay.
        let deepest = best_by(0..count, |corner| (at(corner) + at((corner + 1) % count)).dot(direction));
        (deepest, [0, 1, 1 + count / 3, count - count / 3])
    };
    steps.map(|step| at((first + step) % count))
}
