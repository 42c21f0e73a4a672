//! Wheels lowered onto whatever their body would meet.

use glam::{DMat3, DVec3, Mat3, Vec3};
use sinew_core::{Aabb, DIsometry};

use super::Found;
use super::shape_cast::Sweep;
use crate::error::check;
use crate::geometry::{Convex, Cylinder, Frame, Penetration, Placed, rounded_out};
use crate::lists::NONE;
use crate::narrow::ONE_WAY_COSINE;
use crate::shape::{Geometry, Surface};
use crate::store::{Piece, TreeKind};
use crate::{BodyId, Error, Hit, Material, Physics};

/// What is steeper against a wheel's way up than this cosine, about 78°, is a wall and no ground.
const STEEPEST: f32 = 0.2;

/// A cylinder that slides along a body's Y axis. All is in that body's frame, in metres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WheelCast {
    /// Its centre at a rise of zero.
    pub hub: Vec3,
    /// The X and Z of its axle, at unit length.
    pub axle: [f32; 2],
    /// Of its tread.
    pub radius: f32,
    /// From its centre to each side.
    pub half_width: f32,
    /// The least rise that is sought, which is usually below zero.
    pub lowest: f32,
    /// What it would touch higher than this above `hub` is a wall or a roof, and is left out.
    pub highest: f32,
}

/// What a wheel rests on.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct WheelHit {
    /// Its `distance` is the wheel's rise, and its `point` is on the tread, midway between the sides.
    pub hit: Hit,
    /// Of the collider, or of its triangle.
    pub material: Material,
    /// Of a conveyor, in m/s along world axes.
    pub surface_velocity: Vec3,
}

/// Casts all of a body's wheels with one search, and in closed form against triangles. It holds only buffers.
#[derive(Default)]
pub struct WheelCaster {
    pieces: Vec<u32>,
    triangles: Vec<u32>,
    penetration: Penetration,
}

/// A piece that may be under the wheels, with its frame and the body's in that.
struct Candidate<'a> {
    piece: &'a Piece,
    frame: Frame,
    origin: DVec3,
    axes: Mat3,
}

impl WheelCast {
    /// Its axle, its way up, and the way that it rolls.
    #[inline]
    fn axes(&self) -> Mat3 {
        let [x, z] = self.axle;
        Mat3::from_cols(Vec3::new(x, 0.0, z), Vec3::Y, Vec3::new(-z, 0.0, x))
    }

    /// From its hub, a box in which it may touch something. `axes` are its own, in those of the box.
    #[inline]
    fn region(&self, axes: Mat3) -> Aabb {
        let half_height = 0.5 * (self.highest - self.lowest + self.radius);
        let half = axes.abs() * Vec3::new(self.half_width, half_height, self.radius);
        Aabb::around(axes.y_axis * (self.highest - half_height), half)
    }

    /// The way from its hub to the middle of its tread, against a normal in its own axes.
    #[inline]
    fn tread(&self, normal: Vec3) -> Vec3 {
        normal.with_x(0.0).normalize_or(Vec3::Y) * -self.radius
    }

    #[inline]
    fn is_ground(&self, rise: f32, normal: Vec3) -> bool {
        normal.y >= STEEPEST && rise + self.tread(normal).y <= self.highest
    }
}

impl WheelCaster {
    /// Replaces `hits` with what each wheel rests on. They meet what the body's first solid collider would, but for walkers.
    pub fn cast(
        &mut self,
        physics: &Physics,
        body: BodyId,
        wheels: &[WheelCast],
        hits: &mut Vec<Option<WheelHit>>,
    ) -> Result<(), Error> {
        let (state, slot) = (&physics.state, physics.state.bodies.slot(body)?);
        let pose = state.bodies.frame_pose(slot);
        let (rotation, mut region) = (Mat3::from_quat(pose.rotation), Aabb::EMPTY);
        for wheel in wheels {
            let (own, hub) = (wheel.region(rotation * wheel.axes()), rotation * wheel.hub);
            let is_sound = (own.min + own.max + hub).is_finite() && wheel.radius > 0.0 && wheel.half_width > 0.0;
            check::that(is_sound, "a wheel's cast", "finite, with a radius and a width", wheel)?;
            region = region.union(&Aabb::new(hub + own.min, hub + own.max));
        }
        hits.clear();
        hits.resize(wheels.len(), None);
        self.find_pieces(
            physics,
            slot,
            &rounded_out(pose.position + region.min.as_dvec3(), pose.position + region.max.as_dvec3()),
        );
        for index in 0..self.pieces.len() {
            let (piece, frame) = state.fetch(self.pieces[index]);
            let (origin, axes) = (frame.to_local(pose.position), frame.axes.transpose().as_mat3() * rotation);
            let candidate = Candidate { piece, frame, origin, axes };
            for (wheel, best) in wheels.iter().zip(hits.iter_mut()) {
                let floor = best.map_or(wheel.lowest, |best| best.hit.distance);
                let found = match &piece.geometry {
                    Geometry::Surface(surface) => self.on_triangles(physics, (&candidate, surface), wheel, floor),
                    Geometry::Convex(_) => self.on_solid(physics, &candidate, wheel, floor),
                };
                if let Some(hit) = found.and_then(|found| describe(physics, self.pieces[index], (&pose, wheel), found))
                {
                    *best = Some(hit);
                }
            }
        }
        Ok(())
    }

    fn find_pieces(&mut self, physics: &Physics, body: u32, region: &Aabb) {
        let state = &physics.state;
        self.pieces.clear();
        let mut own = state.pieces_of(body).map(|slot| state.pieces.get(slot));
        let (layers, mask, own) = match own.find(|piece| piece.tree != TreeKind::Sensor) {
            Some(own) => (own.layers, own.mask, Some(own)),
            None => (1, u32::MAX, None),
        };
        for kind in TreeKind::SOLID {
            state.pieces.tree(kind).overlapping(physics.level, region, &mut self.pieces);
        }
        self.pieces.retain(|&slot| {
            let other = state.pieces.get(slot);
            let id = |piece: &Piece| state.bodies.collider_id(piece.body, piece.collider);
            let hooks = own.filter(|own| own.hooked || other.hooked).zip(physics.hooks.as_ref());
            other.body != body
                && (layers & other.mask != 0 && other.layers & mask != 0)
                && !state.joints.keeps_apart(&state.bodies, body, other.body)
                && !(other.special && state.walkers.find(other.body).is_some())
                && hooks.is_none_or(|(own, hooks)| hooks.filter(id(other), id(own)))
        });
        // Ties go to the lower slot, whatever the trees' history.
        self.pieces.sort_unstable();
    }

    /// Gives the rise, the normal in the wheel's axes, and the triangle.
    #[inline]
    fn on_triangles(
        &mut self,
        physics: &Physics,
        (candidate, surface): (&Candidate<'_>, &Surface),
        wheel: &WheelCast,
        mut floor: f32,
    ) -> Option<(f32, Vec3, u32)> {
        let (axes, hub) = (candidate.axes * wheel.axes(), candidate.origin + (candidate.axes * wheel.hub).as_dvec3());
        let (region, into_wheel) = (wheel.region(axes), axes.transpose());
        self.triangles.clear();
        surface.triangles_in(
            physics.level,
            &rounded_out(hub + region.min.as_dvec3(), hub + region.max.as_dvec3()),
            &mut self.triangles,
        );
        // In two parts, which keeps a large terrain's precision.
        let (coarse, fine) = (hub.as_vec3(), (hub - hub.as_vec3().as_dvec3()).as_vec3());
        let (cylinder, mut best) = (Cylinder { radius: wheel.radius, half_width: wheel.half_width }, None);
        for &triangle in &self.triangles {
            let corners = surface.triangle(triangle).map(|corner| into_wheel * (corner - coarse - fine));
            let Some((rise, normal)) = cylinder.rest_on(corners, floor, candidate.piece.one_sided) else { continue };
            let normal = normal.normalize();
            if wheel.is_ground(rise, normal) {
                (floor, best) = (rise, Some((rise, normal, triangle)));
            }
        }
        best
    }

    fn on_solid(
        &mut self,
        physics: &Physics,
        candidate: &Candidate<'_>,
        wheel: &WheelCast,
        floor: f32,
    ) -> Option<(f32, Vec3, u32)> {
        let (axes, top) =
            (candidate.frame.axes * (candidate.axes * wheel.axes()).as_dmat3(), wheel.highest + wheel.radius);
        let start = candidate.origin + (candidate.axes * (wheel.hub + Vec3::Y * top)).as_dvec3();
        // A cylinder's own axis is Y.
        let (convex, lying) =
            (Convex::cylinder(wheel.radius, wheel.half_width), DMat3::from_cols(axes.z_axis, axes.x_axis, axes.y_axis));
        let solid = Placed::convex_at(&convex, candidate.frame.to_world(start), lying);
        let sweep = Sweep { solid, direction: -axes.y_axis.normalize(), back_faces: true, starting_overlaps: false };
        let target = (&candidate.piece.geometry, &candidate.frame);
        let found = sweep.on_geometry(physics.level, target, (top - floor).into(), &mut self.penetration)?;
        let (rise, normal) = (top - found.distance as f32, (axes.transpose() * found.normal).as_vec3());
        (rise > floor && wheel.is_ground(rise, normal)).then_some((rise, normal, NONE))
    }
}

/// `None` on the open side of a one-way collider.
#[inline]
fn describe(
    physics: &Physics,
    slot: u32,
    (pose, wheel): (&DIsometry, &WheelCast),
    (rise, normal, triangle): (f32, Vec3, u32),
) -> Option<WheelHit> {
    let (state, piece) = (&physics.state, physics.state.pieces.get(slot));
    let point = pose.transform_point(wheel.hub + Vec3::Y * rise + wheel.axes() * wheel.tread(normal));
    let normal = pose.rotation * (wheel.axes() * normal);
    let hit = state.hit(slot, &Found { distance: rise.into(), point, normal: normal.as_dvec3(), triangle });
    if !piece.special {
        return Some(WheelHit { hit, material: piece.material, surface_velocity: Vec3::ZERO });
    }
    let collider = &state.bodies.info(piece.body).colliders[piece.collider as usize];
    let rotation = state.bodies.centre_pose(piece.body).rotation;
    let stops = collider.one_way.is_none_or(|side| (rotation * side.normalize()).dot(normal) > ONE_WAY_COSINE);
    stops.then(|| WheelHit {
        hit,
        material: *collider.material_at(hit.material),
        surface_velocity: rotation * collider.surface_velocity,
    })
}
