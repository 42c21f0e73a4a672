//! Wheels lowered onto whatever their body would meet.

use glam::{DMat3, DVec3, Mat3, Mat3A, Vec3, Vec3A};
use sinew_core::lanes::BLOCK;
use sinew_core::{Aabb, DIsometry, SimdLevel, dispatch};

use super::Found;
use super::shape_cast::Sweep;
use crate::error::check;
use crate::geometry::{Convex, Frame, Penetration, Placed, Rests, rounded_out};
use crate::lists::NONE;
use crate::narrow::ONE_WAY_COSINE;
use crate::shape::{Geometry, Surface};
use crate::store::{Piece, TreeKind};
use crate::{BodyId, Error, Hit, Material, Physics};

/// What is steeper against a wheel's way up than this cosine, about 78°, is a wall and no ground.
const STEEPEST: f32 = 0.2;
/// A box grows by this share of its distance from the origin, which covers its rounding.
const ROUNDING: f32 = 2.0 * f32::EPSILON;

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
    pending: Box<Pending>,
}

/// A wheel's rise, the normal in its own axes, and the triangle if it is one.
type Rest = (f32, Vec3, u32);

/// Wheels over triangles of one piece, which are tested a block at a time.
#[derive(Default)]
struct Pending {
    lanes: Rests,
    /// Each lane's wheel and triangle.
    pairs: [(usize, u32); BLOCK],
    count: usize,
    /// By wheel: the rise to beat, and what has on this piece.
    best: Vec<(f32, Option<Rest>)>,
}

impl Pending {
    #[inline(never)]
    fn flush(&mut self, level: SimdLevel, wheels: &[WheelCast], one_sided: bool) {
        let count = std::mem::take(&mut self.count);
        dispatch!(level, simd => self.lanes.find(simd, count, one_sided));
        for (lane, &(wheel, triangle)) in self.pairs[..count].iter().enumerate() {
            let (rise, normal) = self.lanes.get(lane);
            if rise > self.best[wheel].0 && wheels[wheel].is_ground(rise, normal) {
                self.best[wheel] = (rise, Some((rise, normal, triangle)));
            }
        }
    }
}

/// A piece that may be under the wheels, with its frame and the body's in that.
struct Candidate<'a> {
    piece: &'a Piece,
    frame: Frame,
    origin: DVec3,
    axes: Mat3A,
}

impl WheelCast {
    /// Its axle, its way up and the way that it rolls, where `body` has the body's axes.
    #[inline]
    fn axes(&self, body: &Mat3A) -> Mat3A {
        let [x, z] = self.axle;
        Mat3A::from_cols(body.x_axis * x + body.z_axis * z, body.y_axis, body.z_axis * x - body.x_axis * z)
    }

    /// From its hub, the corners of a box in which it may touch something. `axes` are its own, in those of the box.
    #[inline]
    fn region(&self, axes: &Mat3A) -> [Vec3A; 2] {
        let half_height = 0.5 * (self.highest - self.lowest + self.radius);
        let half = axes.abs() * Vec3A::new(self.half_width, half_height, self.radius);
        let middle = axes.y_axis * (self.highest - half_height);
        [middle - half, middle + half]
    }

    /// The way from its hub to the middle of its tread, against a normal in its own axes.
    #[inline]
    fn tread(&self, normal: Vec3) -> Vec3 {
        normal.with_x(0.0).normalize_or(Vec3::Y) * -self.radius
    }

    #[inline]
    fn is_ground(&self, rise: f32, normal: Vec3) -> bool {
        normal.y >= STEEPEST && (rise <= self.highest || rise + self.tread(normal).y <= self.highest)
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
        let (rotation, mut low, mut high) = (Mat3A::from_quat(pose.rotation), Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        for wheel in wheels {
            let ([min, max], hub) = (wheel.region(&wheel.axes(&rotation)), rotation * Vec3A::from(wheel.hub));
            let is_sound = (min + max + hub).is_finite() && wheel.radius > 0.0 && wheel.half_width > 0.0;
            check::that(is_sound, "a wheel's cast", "finite, with a radius and a width", wheel)?;
            (low, high) = (low.min(hub + min), high.max(hub + max));
        }
        hits.clear();
        hits.resize(wheels.len(), None);
        self.find_pieces(physics, slot, &rounded_out(pose.position + low.as_dvec3(), pose.position + high.as_dvec3()));
        for index in 0..self.pieces.len() {
            let (piece, frame) = state.fetch(self.pieces[index]);
            let axes = Mat3A::from(frame.axes.transpose().as_mat3()) * rotation;
            let candidate = Candidate { piece, frame, origin: frame.to_local(pose.position), axes };
            let floor =
                |(wheel, best): (&WheelCast, &Option<WheelHit>)| best.map_or(wheel.lowest, |it| it.hit.distance);
            self.pending.best.clear();
            self.pending.best.extend(wheels.iter().zip(&*hits).map(|pair| (floor(pair), None)));
            if let Geometry::Surface(surface) = &piece.geometry {
                self.on_triangles(physics.level, (&candidate, surface), wheels);
            } else {
                for (at, wheel) in wheels.iter().enumerate() {
                    self.pending.best[at].1 = self.on_solid(physics, &candidate, wheel, self.pending.best[at].0);
                }
            }
            for ((wheel, best), &(_, rest)) in wheels.iter().zip(hits.iter_mut()).zip(&self.pending.best) {
                let place = (&pose, &rotation, wheel);
                if let Some(hit) = rest.and_then(|rest| describe(physics, self.pieces[index], place, rest)) {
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

    #[inline]
    fn on_triangles(
        &mut self,
        level: SimdLevel,
        (candidate, surface): (&Candidate<'_>, &Surface),
        wheels: &[WheelCast],
    ) {
        let (pending, one_sided) = (&mut *self.pending, candidate.piece.one_sided);
        // In two parts, which keeps a large terrain's precision.
        let coarse = candidate.origin.as_vec3a();
        let (fine, rounding) = ((candidate.origin - coarse.as_dvec3()).as_vec3a(), coarse.abs() * ROUNDING);
        for (index, wheel) in wheels.iter().enumerate() {
            let (axes, hub) = (wheel.axes(&candidate.axes), fine + candidate.axes * Vec3A::from(wheel.hub));
            let ([min, max], into_wheel) = (wheel.region(&axes), axes.transpose());
            let region = Aabb::new(coarse + (hub + min - rounding), coarse + (hub + max + rounding));
            let reach = Vec3A::new(wheel.half_width, f32::INFINITY, wheel.radius);
            surface.visit_triangles(
                level,
                &region,
                &mut self.triangles,
                #[inline(always)]
                |triangle, &[a, b, c]| {
                    let own = |corner: Vec3| into_wheel * (Vec3A::from(corner) - coarse - hub);
                    let (a, b, c) = (own(a), own(b), own(c));
                    pending.lanes.set(pending.count, [wheel.radius, wheel.half_width], [a, b, c]);
                    pending.pairs[pending.count % BLOCK] = (index, triangle);
                    pending.count += usize::from(a.min(b).min(c).max(-a.max(b).max(c)).cmple(reach).all());
                    if pending.count == BLOCK {
                        pending.flush(level, wheels, one_sided);
                    }
                },
            );
        }
        pending.flush(level, wheels, one_sided);
    }

    fn on_solid(
        &mut self,
        physics: &Physics,
        candidate: &Candidate<'_>,
        wheel: &WheelCast,
        floor: f32,
    ) -> Option<Rest> {
        let (axes, top) =
            (candidate.frame.axes * Mat3::from(wheel.axes(&candidate.axes)).as_dmat3(), wheel.highest + wheel.radius);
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
#[inline(always)]
fn describe(
    physics: &Physics,
    slot: u32,
    (pose, rotation, wheel): (&DIsometry, &Mat3A, &WheelCast),
    (rise, normal, triangle): Rest,
) -> Option<WheelHit> {
    let (state, piece) = (&physics.state, physics.state.pieces.get(slot));
    let (axes, hub) = (wheel.axes(rotation), *rotation * Vec3A::from(wheel.hub) + rotation.y_axis * rise);
    let (point, normal) = (pose.position + (hub + axes * Vec3A::from(wheel.tread(normal))).as_dvec3(), axes * normal);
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
