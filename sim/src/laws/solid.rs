//! A dynamic body's mass and extent, worked out apart and not by the engine under test.

use parry3d::bounding_volume::{Aabb, BoundingVolume};
use sinew::glam::{DMat3, DVec3, Vec3};
use sinew::soft::SoftState;
use sinew::{Isometry, Workers};

use crate::body::{BodySpec, Kind};
use crate::geometry::Piece;
use crate::health::Motion;
use crate::{Playing, Scene};

/// In kg/m³, of a collider that states none.
const DEFAULT_DENSITY: f32 = 1000.0;
/// Half the width of the cube that stands for a person, in metres.
const HALF_TRUNK: f32 = 0.5;

pub(super) struct Solid {
    /// The body's index in the scene.
    pub body: usize,
    pub mass: f64,
    /// Of mass, in the body's frame.
    centre: DVec3,
    /// About `centre`, in the body's axes.
    inertia: DMat3,
    /// In the body's frame.
    bounds: Aabb,
}

/// The inertia of a unit mass at `offset`.
fn point_inertia(offset: DVec3) -> DMat3 {
    DMat3::IDENTITY * offset.length_squared()
        - DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z)
}

/// The volume, centre and inertia at unit density, as a sum of tetrahedra. parry's axes are too coarse for a needle.
fn weigh_polyhedron(triangles: impl Iterator<Item = [DVec3; 3]>) -> (f64, DVec3, DMat3) {
    let (mut volume, mut moment, mut inertia) = (0.0, DVec3::ZERO, DMat3::ZERO);
    for [a, b, c] in triangles {
        let own = a.dot(b.cross(c)) / 6.0;
        (volume, moment) = (volume + own, moment + (a + b + c) * (own / 4.0));
        inertia += [a, b, c, a + b + c].map(point_inertia).into_iter().sum::<DMat3>() * (own / 20.0);
    }
    (volume, moment / volume, inertia - point_inertia(moment / volume) * volume)
}

/// A piece's mass, centre and inertia about that centre, in the frame of its pose.
fn weigh(piece: &Piece) -> (f64, DVec3, DMat3) {
    let density = f64::from(piece.density.unwrap_or(DEFAULT_DENSITY));
    if let Some(hull) = piece.shape().as_convex_polyhedron() {
        let (corners, triangles) = hull.to_trimesh();
        let corner = |index: u32| piece.pose.rotation.as_dquat() * corners[index as usize].as_dvec3();
        let (volume, centre, inertia) = weigh_polyhedron(triangles.iter().map(|triangle| triangle.map(corner)));
        return (volume * density, centre + piece.pose.translation.as_dvec3(), inertia * density);
    }
    // parry works in `f32` with absolute tolerances, so ask for a density at which the inertia is near 1.
    let width = piece.shape().compute_local_aabb().extents().max_element();
    let trial_density = 1.0 / (width * width * width * width * width);
    let own = piece.shape().mass_properties(trial_density);
    let scale = density / f64::from(trial_density);
    let turn = DMat3::from_quat(piece.pose.rotation.as_dquat());
    let inertia = turn * own.reconstruct_inertia_matrix().as_dmat3() * turn.transpose();
    (f64::from(own.mass()) * scale, (piece.pose * own.local_com).as_dvec3(), inertia * scale)
}

impl Solid {
    /// The scene's dynamic bodies, and then its soft ones.
    pub fn all(scene: &Scene) -> Vec<Self> {
        let dynamic = scene.bodies.iter().enumerate().filter(|(_, spec)| spec.options.kind == Kind::Dynamic);
        dynamic.filter_map(|(body, spec)| Self::new(body, spec)).chain(Self::soft(scene)).collect()
    }

    /// A stand-in for each walker and character, which gives it a size.
    pub fn people(scene: &Scene) -> Vec<Self> {
        let bounds = Aabb::from_half_extents(Vec3::ZERO, Vec3::splat(HALF_TRUNK));
        let person = |body| Self { body, mass: 0.0, centre: DVec3::ZERO, inertia: DMat3::ZERO, bounds };
        (scene.bodies.len()..).take(scene.walkers.len() + scene.characters.len()).map(person).collect()
    }

    /// A stand-in for each soft body, which has its mass and momentum. Its inertia is more than the true one, so it has no
    /// more kinetic energy than that, and as much at the start.
    pub fn soft(scene: &Scene) -> Vec<Self> {
        let playing = (!scene.soft_bodies.is_empty()).then(|| Playing::new(scene, Workers::serial()).ok()).flatten();
        let first = scene.bodies.len() + scene.walkers.len() + scene.characters.len();
        let stand_in = |(body, (_, state)): (usize, (_, &SoftState))| {
            let (mass, bounds) = (f64::from(state.mass()), state.bounds().grown(state.radius()));
            // Not from its box, which would differ in a scene that is turned.
            let width = 2.0 * (state.nodes().map(|(arm, ..)| arm.length()).fold(0.0, f32::max) + state.radius());
            let inertia = DMat3::IDENTITY * mass * f64::from(width * width);
            Self { body, mass, centre: DVec3::ZERO, inertia, bounds: Aabb::new(bounds.min, bounds.max) }
        };
        (first..).zip(playing.iter().flat_map(|playing| playing.sim.soft_bodies())).map(stand_in).collect()
    }

    /// The angular velocity at which it has a soft body's angular momentum.
    pub fn spin_of(&self, state: &SoftState) -> Vec3 {
        let moments =
            state.nodes().map(|(arm, velocity, mass)| (arm.cross(velocity - state.velocity()) * mass).as_dvec3());
        (self.inertia.inverse() * moments.sum::<DVec3>()).as_vec3()
    }

    /// Its share of gravity and its velocities at the start.
    pub fn start(&self, scene: &Scene) -> (f32, [Vec3; 2]) {
        match scene.bodies.get(self.body).map(|spec| &spec.options) {
            Some(options) => (options.gravity_scale, [options.velocity.0, options.angular_velocity.0]),
            None => {
                let soft = &scene.soft_bodies
                    [self.body - scene.bodies.len() - scene.walkers.len() - scene.characters.len()]
                .body;
                (soft.gravity_scale, [soft.velocity, Vec3::ZERO])
            }
        }
    }

    fn new(body: usize, spec: &BodySpec) -> Option<Self> {
        let pieces = Piece::of_body(body, spec, Isometry::IDENTITY);
        let bounds = pieces.iter().map(Piece::bounds).reduce(|a, b| a.merged(&b))?;
        let parts: Vec<_> = pieces.iter().map(weigh).collect();
        let own_mass: f64 = parts.iter().map(|(mass, ..)| mass).sum();
        let centre = parts.iter().map(|&(mass, centre, _)| centre * mass).sum::<DVec3>() / own_mass;
        let inertia: DMat3 = parts.iter().map(|&(mass, at, inertia)| inertia + point_inertia(at - centre) * mass).sum();
        let mass = spec.options.mass.map_or(own_mass, |mass| mass.0.into());
        let stated = spec.options.inertia.map(|moments| DMat3::from_diagonal(moments.0.as_dvec3()));
        Some(Self { body, mass, centre, inertia: stated.unwrap_or(inertia * (mass / own_mass)), bounds })
    }

    /// Its greatest width along its own axes.
    pub fn size(&self) -> f64 {
        self.bounds.extents().max_element().into()
    }

    /// Its least width along its own axes.
    pub fn thickness(&self) -> f64 {
        self.bounds.extents().min_element().into()
    }

    /// Points of its own frame that move at least as far as any point of it.
    pub fn corners(&self) -> [Vec3; 8] {
        self.bounds.vertices()
    }

    pub fn centre(&self, motion: &Motion) -> DVec3 {
        place(motion, self.centre)
    }

    /// Of the point that is at `local` in its frame.
    pub fn velocity_at(&self, motion: &Motion, local: DVec3) -> DVec3 {
        motion.velocity.as_dvec3()
            + motion.angular_velocity.as_dvec3().cross(place(motion, local) - self.centre(motion))
    }

    /// Its angular momentum about its own centre.
    pub fn spin(&self, motion: &Motion) -> DVec3 {
        let turn = motion.pose.rotation.as_dquat().normalize();
        turn * (self.inertia * (turn.inverse() * motion.angular_velocity.as_dvec3()))
    }

    pub fn kinetic_energy(&self, motion: &Motion) -> f64 {
        let turning = self.spin(motion).dot(motion.angular_velocity.as_dvec3());
        0.5 * (self.mass * motion.velocity.as_dvec3().length_squared() + turning)
    }
}

/// Where a point of a body's frame is in the world.
pub(super) fn place(motion: &Motion, local: DVec3) -> DVec3 {
    motion.pose.position.as_dvec3() + motion.pose.rotation.as_dquat().normalize() * local
}

/// The mean of something over bodies, by their masses.
pub(super) fn mean_by_mass(solids: &[Solid], of: impl Fn(&Solid) -> DVec3) -> DVec3 {
    solids.iter().map(|solid| of(solid) * solid.mass).sum::<DVec3>() / total_mass(solids)
}

pub(super) fn total_mass(solids: &[Solid]) -> f64 {
    solids.iter().map(|solid| solid.mass).sum()
}

/// The greatest width of the box around some points.
pub(super) fn width(points: impl Iterator<Item = DVec3>) -> f64 {
    let grow = |(low, high): (DVec3, DVec3), point: DVec3| (low.min(point), high.max(point));
    let (low, high) = points.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), grow);
    (high - low).max_element()
}

/// The corners of all the bodies, in the world.
pub(super) fn all_corners<'a>(solids: &'a [Solid], frame: &'a [Motion]) -> impl Iterator<Item = DVec3> {
    solids.iter().flat_map(|solid| solid.corners().map(|corner| place(&frame[solid.body], corner.as_dvec3())))
}
