//! What a soft body is made from, and of what.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{Isometry, SimState, StateHasher, setters};
use sinew_physics::Shape;

use crate::Error;
use crate::asset::Asset;
use crate::geometry::Convex;

/// Far beyond any material, and far within `f32` when a few such are multiplied.
const HUGE: f32 = 1e12;
const TINY: f32 = 1e-9;
/// Of a coordinate in metres, and of a speed in m/s.
pub(crate) const FARTHEST: f32 = 1e5;

/// The four kinds of [`SoftBody`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SoftKind {
    /// A line that stretches and bends.
    Rope,
    /// A sheet that stretches and bends.
    Cloth,
    /// An elastic volume.
    Solid,
    /// A closed skin around gas.
    Balloon,
}

impl SoftKind {
    /// Whether it has an inside.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Solid | Self::Balloon)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Geometry {
    Polyline(Vec<Vec3>),
    Grid { corner: Vec3, edges: [Vec3; 2], cells: [u32; 2] },
    Mesh { vertices: Vec<Vec3>, triangles: Vec<[u32; 3]> },
    Solids(Vec<(Isometry, Convex)>),
}

/// Describes a soft body, in a frame of its own. Values are checked when it is added to a world.
///
/// A value that is left at `None` gets a default which suits the kind and its size. One that the kind has no use for is
/// refused.
#[derive(Debug, PartialEq, Serialize, Deserialize, SimState)]
#[non_exhaustive]
#[must_use]
#[doc(alias("rope", "cloth", "jelly", "balloon", "deformable", "fem"))]
pub struct SoftBody {
    kind: SoftKind,
    pub(crate) geometry: Asset<Geometry>,
    /// Turns it within its own frame, after it has been cut into elements.
    pub rotation: Quat,
    /// A rope's. The default is 20.
    pub segments: Option<u32>,
    /// The size of the elements that a solid or a balloon is cut into, in metres.
    pub cell: Option<f32>,
    /// A rope's, in metres. The default is 0.01.
    pub radius: Option<f32>,
    /// Of cloth or a balloon's skin, for collisions and floating, in metres. The default is 0.01.
    pub thickness: Option<f32>,
    /// In kg. By default a rope is as dense as water, cloth has 0.3 kg/m² and a balloon 1 kg/m².
    pub mass: Option<f32>,
    /// A solid's, in place of its mass, in kg/m³. The default is 1,000.
    pub density: Option<f32>,
    /// A rope's EA in N, or a sheet's Young's modulus times its thickness in N/m. By default a rope is of nylon, cloth
    /// has 5,000 N/m, and a round balloon swells by 2%.
    pub stiffness: Option<f32>,
    /// A rope's EI in N·m², or a sheet's bending stiffness in N·m.
    pub bending: Option<f32>,
    /// A solid's, in Pa. The default is 100,000.
    pub youngs_modulus: Option<f32>,
    /// A solid's, from 0 to 0.499. The default is 0.3.
    pub poisson_ratio: Option<f32>,
    /// A balloon's once its skin has stretched, above the air's, in Pa. The default is 2,000.
    pub pressure: Option<f32>,
    /// A solid dents for good past this strain.
    pub yield_strain: Option<f32>,
    /// An element of a rope, cloth or balloon tears past this strain.
    pub tear_strain: Option<f32>,
    /// The material's viscosity over its stiffness, in seconds. It damps a slow vibration of ω rad/s with the ratio
    /// `damping · ω / 2`. The default is 0.002.
    pub damping: f32,
    /// At the start, in m/s along the world's axes.
    pub velocity: Vec3,
    /// The default is 0.6.
    pub friction: f32,
    /// Per second, as a rigid body's.
    pub linear_damping: f32,
    /// The share of gravity that it feels.
    pub gravity_scale: f32,
    /// The velocity of the air, in m/s along the world's axes. Without it, it feels no air, as a rigid body feels none.
    pub wind: Option<Vec3>,
    /// Whether it collides with itself. By default ropes and cloth do.
    pub self_collision: bool,
    /// As a collider's.
    pub layers: u32,
    /// As a collider's.
    pub mask: u32,
    /// Whether its contacts raise events.
    pub events: bool,
    /// Whether it may go to sleep.
    pub can_sleep: bool,
}

/// The part of a description that can change without a new mesh.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Conditions {
    pub(crate) friction: f32,
    pub(crate) linear_damping: f32,
    pub(crate) gravity_scale: f32,
    pub(crate) wind: Option<Vec3>,
    pub(crate) self_collision: bool,
    pub(crate) layers: u32,
    pub(crate) mask: u32,
    pub(crate) events: bool,
    pub(crate) can_sleep: bool,
}

impl Conditions {
    pub(crate) const PLAIN: Self = Self {
        friction: 0.6,
        linear_damping: 0.0,
        gravity_scale: 1.0,
        wind: None,
        self_collision: false,
        layers: 1,
        mask: u32::MAX,
        events: false,
        can_sleep: true,
    };

    pub(crate) fn meets(&self, layers: u32, mask: u32) -> bool {
        self.layers & mask != 0 && self.mask & layers != 0
    }
}

impl Geometry {
    fn of_mesh<P: Copy + Into<Vec3>>(vertices: &[P], triangles: &[[u32; 3]]) -> Self {
        Self::Mesh { vertices: vertices.iter().map(|&vertex| vertex.into()).collect(), triangles: triangles.to_vec() }
    }

    fn of_shape(shape: &Shape) -> Self {
        let solids = shape.forms().map(|(pose, form)| Some((pose, Convex::of_solid(form)?))).collect::<Option<_>>();
        solids.map(Self::Solids).unwrap_or_else(|| {
            let (vertices, triangles) = shape.triangulate();
            Self::Mesh { vertices, triangles }
        })
    }
}

impl SoftBody {
    fn new(kind: SoftKind, geometry: Geometry) -> Self {
        let Conditions { friction, linear_damping, gravity_scale, wind, layers, mask, events, can_sleep, .. } =
            Conditions::PLAIN;
        Self {
            kind,
            geometry: Asset::new(geometry),
            rotation: Quat::IDENTITY,
            segments: None,
            cell: None,
            radius: None,
            thickness: None,
            mass: None,
            density: None,
            stiffness: None,
            bending: None,
            youngs_modulus: None,
            poisson_ratio: None,
            pressure: None,
            yield_strain: None,
            tear_strain: None,
            damping: 0.002,
            velocity: Vec3::ZERO,
            friction,
            linear_damping,
            gravity_scale,
            wind,
            self_collision: !kind.is_closed(),
            layers,
            mask,
            events,
            can_sleep,
        }
    }

    /// A rope that starts along a polyline and is as long as that. At rest it is straight.
    pub fn rope<P: Copy + Into<Vec3>>(points: &[P]) -> Self {
        Self::new(SoftKind::Rope, Geometry::Polyline(points.iter().map(|&point| point.into()).collect()))
    }

    /// A parallelogram of cloth, with so many `cells` along each edge. Its vertices go along the first edge, row by row.
    pub fn cloth<P: Into<Vec3>>(corner: impl Into<Vec3>, edges: [P; 2], cells: [u32; 2]) -> Self {
        Self::new(SoftKind::Cloth, Geometry::Grid { corner: corner.into(), edges: edges.map(Into::into), cells })
    }

    /// Cloth in the form of a mesh. Vertices at one place are sewn together, and keep their order for drawing.
    pub fn cloth_from_mesh<P: Copy + Into<Vec3>>(vertices: &[P], triangles: &[[u32; 3]]) -> Self {
        Self::new(SoftKind::Cloth, Geometry::of_mesh(vertices, triangles))
    }

    /// A solid that fills a closed shape.
    pub fn solid(shape: &Shape) -> Self {
        Self::new(SoftKind::Solid, Geometry::of_shape(shape))
    }

    /// A solid that fills a closed mesh. It is drawn as that mesh, whose vertices keep their order.
    pub fn solid_from_mesh<P: Copy + Into<Vec3>>(vertices: &[P], triangles: &[[u32; 3]]) -> Self {
        Self::new(SoftKind::Solid, Geometry::of_mesh(vertices, triangles))
    }

    /// A balloon whose unstretched skin is the surface of a closed shape. It starts blown up.
    pub fn balloon(shape: &Shape) -> Self {
        Self::new(SoftKind::Balloon, Geometry::of_shape(shape))
    }

    /// A balloon whose skin is a closed mesh, with its vertices in their order.
    pub fn balloon_from_mesh<P: Copy + Into<Vec3>>(vertices: &[P], triangles: &[[u32; 3]]) -> Self {
        Self::new(SoftKind::Balloon, Geometry::of_mesh(vertices, triangles))
    }

    /// Which of the four it is.
    pub fn kind(&self) -> SoftKind {
        self.kind
    }

    setters! {
        rotation(rotation: Quat) => rotation;
        segments(count: u32) => Some(count);
        cell(metres: f32) => Some(metres);
        radius(metres: f32) => Some(metres);
        thickness(metres: f32) => Some(metres);
        mass(kilograms: f32) => Some(kilograms);
        density(kilograms_per_cubic_metre: f32) => Some(kilograms_per_cubic_metre);
        stiffness(stiffness: f32) => Some(stiffness);
        bending(stiffness: f32) => Some(stiffness);
        youngs_modulus(pascals: f32) => Some(pascals);
        poisson_ratio(ratio: f32) => Some(ratio);
        pressure(pascals: f32) => Some(pascals);
        yield_strain(strain: f32) => Some(strain);
        tear_strain(strain: f32) => Some(strain);
        damping(seconds: f32) => seconds;
        velocity(velocity: impl Into<Vec3>) => velocity.into();
        friction(coefficient: f32) => coefficient;
        linear_damping(per_second: f32) => per_second;
        gravity_scale(share: f32) => share;
        wind(velocity: impl Into<Vec3>) => Some(velocity.into());
        self_collision(on: bool) => on;
        layers(bits: u32) => bits;
        mask(bits: u32) => bits;
        events(on: bool) => on;
        can_sleep(on: bool) => on;
    }

    pub(crate) fn conditions(&self) -> Conditions {
        let Self {
            friction, linear_damping, gravity_scale, wind, self_collision, layers, mask, events, can_sleep, ..
        } = *self;
        Conditions { friction, linear_damping, gravity_scale, wind, self_collision, layers, mask, events, can_sleep }
    }

    /// A hash of what its nodes follow from, and one of what its whole mesh does.
    pub(crate) fn recipe(&self) -> [u64; 2] {
        let mut hasher = StateHasher::new();
        let nodes = hasher.add_state(&(self.kind, &self.geometry, self.rotation, self.segments, self.cell)).finish();
        hasher.add_state(&[self.radius, self.thickness, self.mass, self.density, self.stiffness, self.bending]);
        hasher.add_state(&[
            self.youngs_modulus,
            self.poisson_ratio,
            self.pressure,
            self.yield_strain,
            self.tear_strain,
        ]);
        [nodes, hasher.add(&self.damping).finish()]
    }

    /// Refuses numbers that are out of range, and those that its kind has no use for.
    pub(crate) fn check(&self) -> Result<(), Error> {
        use SoftKind::{Balloon, Cloth, Rope, Solid};
        let (positive, any) = (TINY..=HUGE, 0.0..=HUGE);
        let values: [(_, _, &[SoftKind], _); 16] = [
            ("segments", self.segments.map(|count| count as f32), &[Rope], &(1.0..=HUGE)),
            ("cell", self.cell, &[Solid, Balloon], &positive),
            ("radius", self.radius, &[Rope], &(TINY..=FARTHEST)),
            ("thickness", self.thickness, &[Cloth, Balloon], &(TINY..=FARTHEST)),
            ("mass", self.mass, &[], &positive),
            ("density", self.density, &[Solid], &positive),
            ("stiffness", self.stiffness, &[Rope, Cloth, Balloon], &positive),
            ("bending", self.bending, &[Rope, Cloth, Balloon], &any),
            ("youngs_modulus", self.youngs_modulus, &[Solid], &positive),
            ("poisson_ratio", self.poisson_ratio, &[Solid], &(0.0..=0.499)),
            ("pressure", self.pressure, &[Balloon], &any),
            ("yield_strain", self.yield_strain, &[Solid], &(1e-4..=10.0)),
            ("tear_strain", self.tear_strain, &[Rope, Cloth, Balloon], &(1e-4..=10.0)),
            ("damping", Some(self.damping), &[], &(0.0..=1.0)),
            ("friction", Some(self.friction), &[], &(0.0..=1e3)),
            ("linear_damping", Some(self.linear_damping), &[], &(0.0..=1e4)),
        ];
        for (key, value, kinds, range) in values {
            let Some(value) = value else { continue };
            if !kinds.is_empty() && !kinds.contains(&self.kind) {
                return Err(Error::bad(key, format!("means nothing for a {:?}", self.kind).to_lowercase()));
            }
            if !range.contains(&value) {
                return Err(Error::bad(
                    key,
                    format!("must be from {:?} to {:?}, not {value}", range.start(), range.end()),
                ));
            }
        }
        Error::unless(self.mass.is_none() || self.density.is_none(), "mass", "cannot be given beside its `density`")?;
        Error::unless(self.gravity_scale.abs() <= 1e3, "gravity_scale", "must be within ±1,000")?;
        Error::unless(self.rotation.is_normalized(), "rotation", "must be of unit length")?;
        check_points("velocity", &[self.velocity])?;
        check_points("wind", self.wind.as_slice())
    }
}

pub(crate) fn check_points(key: &'static str, points: &[Vec3]) -> Result<(), Error> {
    let is_near = |point: &Vec3| point.abs().cmple(Vec3::splat(FARTHEST)).all();
    Error::unless(points.iter().all(is_near), key, "must be finite, and within ±100,000")
}
