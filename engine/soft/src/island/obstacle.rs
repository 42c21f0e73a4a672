//! A convex part or a triangle of a rigid body, and its gaps to a soft body's nodes, edges and faces.

use glam::{Affine3A, Quat, Vec3A};
use sinew_physics::ColliderId;

use super::Proxy;
use super::gap::{Blend, Gap};
use crate::geometry::{Bounds, Convex, Plane, barycentric, doubled_area, projection};

/// A one-way collider stops what meets it within 60° of its side, unless that is already this deep in it, in metres.
const ONE_WAY_COSINE: f32 = 0.5;
const ONE_WAY_DEPTH: f32 = 0.02;
/// A closed surface is pushed back from as deep as this share of an element, or of its body's thickness if that is less.
pub(super) const DEEPEST: f32 = 0.5;
/// A sharp triangle is thickened by at most this share of an element.
const THICKEST: f32 = 0.1;
/// Nodes keep up to this share of an element further from something round, if their edges and faces then need no contacts.
const MOST_STANDOFF: f32 = 0.05;
/// A corner meets a face if the obstacle's normal just beyond it is within this cosine of the face's.
const CORNER_COSINE: f32 = 0.7;
const CORNER_PROBE: f32 = 0.02;
/// A push that is within this cosine of a closed surface's normal would pull a node out of its body.
const OUTWARD_COSINE: f32 = 0.3;
/// A walker's feet are what faces within 60° of down. They grip this well, and the rest of it not at all.
pub(super) const FEET_COSINE: f32 = 0.5;
const FEET_FRICTION: f32 = 1.5;

#[derive(Debug, Clone)]
pub(crate) struct Obstacle {
    pub(crate) shape: Convex,
    pub(crate) collider: Option<ColliderId>,
    pub(crate) proxy: usize,
    /// In its proxy's frame. So are the vectors below.
    pub(crate) position: Vec3A,
    pub(crate) rotation: Quat,
    pub(crate) friction: f32,
    /// Of its surface, in m/s.
    pub(crate) running: Vec3A,
    /// The side from which it stops things, and the least cosine to that.
    pub(crate) side: Option<(Vec3A, f32)>,
    /// A walker's up.
    pub(crate) up: Option<Vec3A>,
    /// How far it can bulge between the ends of the soft body's longest edge, in metres.
    pub(crate) bulge: f32,
}

/// An obstacle at one time.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    to_island: Affine3A,
    to_local: Affine3A,
    /// Of its proxy.
    centre: Vec3A,
    pub(super) rotation: Quat,
}

/// What an obstacle must know of a soft body, in metres.
#[derive(Clone, Copy)]
pub(super) struct Skin {
    pub(super) radius: f32,
    pub(super) spacing: f32,
    pub(super) is_closed: bool,
    /// A closed one is pushed back from no deeper.
    pub(super) deepest: f32,
}

impl Skin {
    /// An edge or a face may come this much nearer than a node, so that it needs no contact of its own until then.
    pub(super) fn tolerance(radius: f32, spacing: f32) -> f32 {
        (0.5 * radius).min(0.05 * spacing)
    }

    /// No part of it keeps further from any obstacle.
    pub(super) fn widest(self) -> f32 {
        self.radius + THICKEST.max(MOST_STANDOFF) * self.spacing
    }
}

impl Placed {
    pub(super) fn bounds(&self, shape: &Convex) -> Bounds {
        match *shape {
            Convex::Triangle(corners) => Bounds::of(corners.map(|corner| self.to_island.transform_point3a(corner))),
            Convex::Capsule { radius, half_height } => {
                Bounds::of([half_height, -half_height].map(|y| self.to_island.transform_point3a(Vec3A::Y * y)))
                    .grown(radius)
            }
            _ => shape.bounds().transformed(&self.to_island),
        }
    }

    pub(super) fn distance(&self, shape: &Convex, point: Vec3A) -> f32 {
        shape.distance(self.to_local.transform_point3a(point)).distance
    }

    /// Replaces `places` with boxes that hold all of it that can be the first to meet a face.
    pub(super) fn corners(&self, shape: &Convex, places: &mut Vec<Bounds>) {
        places.clear();
        match shape {
            Convex::Frustum { .. } => places.push(self.bounds(shape)),
            _ => shape.for_each_corner(Vec3A::Y, |corner| {
                places.push(Bounds::of([self.to_island.transform_point3a(corner)]).grown(shape.rounding()));
            }),
        }
    }

    /// See [`Convex::face_over`].
    #[inline]
    pub(super) fn face_over(&self, shape: &Convex, point: Vec3A, margin: f32) -> u8 {
        shape.face_over(self.to_local.transform_point3a(point), margin)
    }

    /// How far it reaches along a unit vector.
    pub(super) fn furthest(&self, shape: &Convex, direction: Vec3A) -> f32 {
        shape.furthest(self.to_local.matrix3 * direction) + direction.dot(self.to_island.translation)
    }

    /// See [`Convex::face_under`].
    pub(super) fn face_under(&self, shape: &Convex, bounds: &Bounds, margin: f32) -> Option<Plane> {
        let plane = shape.face_under(&bounds.transformed(&self.to_local), margin)?;
        let normal = self.to_island.matrix3 * plane.normal;
        Some(Plane { normal, distance: plane.distance - normal.dot(self.to_island.translation) })
    }

    /// `point` is the soft body's, in the obstacle's frame.
    #[inline]
    fn gap(&self, blend: Blend, point: Vec3A, plane: Plane, radius: f32) -> Gap {
        let lever = self.to_island.transform_point3a(point) - self.centre;
        Gap { blend, normal: self.to_island.matrix3 * plane.normal, width: plane.distance - radius, lever }
    }
}

impl Obstacle {
    pub(crate) fn one_way(side: Vec3A) -> (Vec3A, f32) {
        (side.normalize_or_zero(), ONE_WAY_COSINE)
    }

    /// How far nodes keep from it, in metres.
    pub(super) fn node_radius(&self, skin: Skin) -> f32 {
        let standoff = (self.bulge - Skin::tolerance(skin.radius, skin.spacing)).max(0.0);
        skin.radius + if self.is_smooth(skin) { standoff } else { 0.0 }
    }

    /// Whether it is so nearly flat that a soft body's edges and faces keep clear of it if its nodes do.
    pub(super) fn is_smooth(&self, skin: Skin) -> bool {
        let standoff = if self.shape.rounding() > 0.0 { MOST_STANDOFF * skin.spacing } else { 0.0 };
        self.bulge < Skin::tolerance(skin.radius, skin.spacing) + standoff
    }

    /// How far edges and faces keep from it, in metres. What gets through a triangle cannot tell, so a sharp one is thicker.
    pub(super) fn facet_radius(&self, skin: Skin) -> f32 {
        let tolerance = Skin::tolerance(skin.radius, skin.spacing);
        let thickening = (0.5 * (self.bulge - tolerance)).clamp(0.0, THICKEST * skin.spacing);
        skin.radius - tolerance + if matches!(self.shape, Convex::Triangle(_)) { thickening } else { 0.0 }
    }

    pub(super) fn place(&self, proxy: &Proxy, seconds: f32) -> Placed {
        let (centre, rotation) = proxy.pose_in(seconds);
        let (position, own) = (centre + rotation * self.position, rotation * self.rotation);
        let to_island = Affine3A::from_rotation_translation(own, position.into());
        let back = to_island.matrix3.transpose();
        Placed { to_island, to_local: Affine3A { matrix3: back, translation: back * -position }, centre, rotation }
    }

    /// How far from its proxy's centre a turn can move its surface, for each radian. A ball's stays where it is.
    pub(super) fn reach(&self) -> f32 {
        let bounds = self.shape.bounds().grown(-self.shape.rounding());
        (self.position + self.rotation * bounds.centre()).length() + bounds.half().length()
    }

    /// The friction of a contact, unless it lets that pass.
    pub(super) fn friction_at(&self, placed: &Placed, gap: &Gap, radius: f32) -> Option<f32> {
        let cosine = |axis: Vec3A| gap.normal.dot(placed.rotation * axis);
        let stops = self.side.is_none_or(|(side, least)| cosine(side) > least && gap.width > -radius - ONE_WAY_DEPTH);
        stops.then(|| self.up.map_or(self.friction, |up| if cosine(up) < -FEET_COSINE { FEET_FRICTION } else { 0.0 }))
    }

    /// `inside` is a closed surface's normal there and its middle, if they are known.
    #[inline]
    pub(super) fn node_gap(
        &self,
        placed: &Placed,
        skin: Skin,
        (node, point): (u32, Vec3A),
        inside: Option<[Vec3A; 2]>,
    ) -> Gap {
        let point = placed.to_local.transform_point3a(point);
        let mut plane = self.shape.distance(point);
        // Only the soft body can tell that its node has got through something thin.
        if let Some([outward, middle]) = inside
            && plane.distance < skin.deepest
            && plane.normal.dot(placed.to_local.matrix3 * outward) > OUTWARD_COSINE * outward.length()
        {
            let (normal, level) = (-plane.normal, self.shape.furthest(-plane.normal));
            let (distance, middle) =
                (normal.dot(point) - level, normal.dot(placed.to_local.transform_point3a(middle)) - level);
            let is_over = || self.shape.distance(point - normal * distance).distance < skin.radius;
            if distance > -2.0 * skin.deepest && middle > skin.deepest && is_over() {
                plane = Plane { normal, distance };
            }
        }
        placed.gap(Blend::new([node], [1.0]), point, plane, self.node_radius(skin))
    }

    /// If its ends speak for it, it gives a width that its own is no less than.
    #[inline]
    pub(super) fn edge_gap(&self, placed: &Placed, skin: Skin, nodes: [u32; 2], ends: [Vec3A; 2]) -> Result<Gap, f32> {
        let ends = [placed.to_local.transform_point3a(ends[0]), placed.to_local.transform_point3a(ends[1])];
        let (planes, tolerance) =
            ([self.shape.distance(ends[0]), self.shape.distance(ends[1])], Skin::tolerance(skin.radius, skin.spacing));
        let least = planes[0].distance.min(planes[1].distance) - tolerance - self.facet_radius(skin);
        let (share, plane) = self.shape.dip(ends, planes, tolerance).ok_or(least)?;
        Ok(placed.gap(
            Blend::new(nodes, [1.0 - share, share]),
            ends[0].lerp(ends[1], share),
            plane,
            self.facet_radius(skin),
        ))
    }

    /// Of a point within an edge.
    pub(super) fn point_gap(&self, placed: &Placed, skin: Skin, blend: Blend, point: Vec3A) -> Gap {
        let point = placed.to_local.transform_point3a(point);
        placed.gap(blend, point, self.shape.distance(point), self.facet_radius(skin))
    }

    /// Visits the gaps between a triangle and the corners that lie over it, now or at the round's end.
    pub(super) fn face_gaps(
        &self,
        [placed, ahead]: &[Placed; 2],
        skin: Skin,
        (nodes, points): ([u32; 3], [[Vec3A; 3]; 2]),
        mut visit: impl FnMut(Gap),
    ) {
        let (corners, later) = (
            points[0].map(|it| placed.to_local.transform_point3a(it)),
            points[1].map(|it| ahead.to_local.transform_point3a(it)),
        );
        let Some(outward) = doubled_area(corners).try_normalize() else { return };
        let (rounding, probe) = (self.shape.rounding(), CORNER_PROBE * skin.spacing);
        let radius = self.facet_radius(skin);
        self.shape.for_each_corner(outward * outward.dot(corners[0]).signum(), |corner| {
            let (weights, is_over) = (projection(corners, corner), barycentric(corners, corner).is_some());
            if !is_over && (barycentric(later, corner).is_none() || weights.min_element() < -1.0) {
                return;
            }
            // A point that is surely on the obstacle's side.
            let inner = if rounding > 0.0 || matches!(self.shape, Convex::Triangle(_)) { corner } else { Vec3A::ZERO };
            let normal = if skin.is_closed { -outward } else { outward * outward.dot(corners[0] - inner).signum() };
            let distance = normal.dot(corners[0] - corner) - rounding;
            let is_foremost = self.shape.distance(corner + normal * probe).distance + rounding > CORNER_COSINE * probe;
            let deepest = if !is_over {
                0.0
            } else if skin.is_closed {
                skin.deepest
            } else {
                f32::INFINITY
            };
            if is_foremost && distance > -deepest {
                let point = corner + normal * (distance + rounding);
                visit(placed.gap(Blend::new(nodes, weights.into()), point, Plane { normal, distance }, radius));
            }
        });
    }
}
