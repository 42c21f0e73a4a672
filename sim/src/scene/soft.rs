//! The `soft_bodies` list.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;
use sinew::glam::{DVec3, Quat, Vec3};
use sinew::{DIsometry, Pin, Pins, SoftBody};

use super::character::joint_index;
use super::shape::{self, ShapeKeys};
use super::{CharacterSpec, Group, Scene, Spawner, Target};
use crate::body::ShapeSpec;
use crate::error::Fault;
use crate::reader::{NonNegative, Placed, Point, PoseKeys, Positive, Vector};

/// A rope, cloth, solid or balloon, which pushes rigid bodies and is pushed by them.
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
pub(super) struct SoftKeys {
    /// Unique. Named soft bodies appear in the trace, by their centres of mass.
    name: Option<String>,
    #[serde(flatten)]
    kind: KindKeys,
    /// In kg. The default suits its kind and size.
    mass: Option<Positive>,
    /// In m/s.
    #[serde(default)]
    velocity: Vector,
    friction: Option<NonNegative>,
    /// Per second, as a rigid body's.
    linear_damping: Option<NonNegative>,
    /// The material's viscosity over its stiffness, in seconds.
    damping: Option<NonNegative>,
    gravity_scale: Option<f32>,
    /// The air's velocity in m/s. Without it, it feels no air.
    wind: Option<Vector>,
    /// By default ropes and cloth have it.
    self_collision: Option<bool>,
    /// As a collider's.
    layers: Option<u32>,
    mask: Option<u32>,
    /// Whether its contacts raise events.
    #[serde(default)]
    events: bool,
    #[serde_inline_default(true)]
    can_sleep: bool,
    #[serde(default)]
    pins: Vec<Placed<PinKeys>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum KindKeys {
    Rope {
        /// A polyline, which gives its length at rest.
        #[schemars(length(min = 2))]
        points: Vec<Point>,
        #[schemars(range(min = 1))]
        segments: Option<u32>,
        radius: Option<Positive>,
        /// EA in N, and EI in N·m².
        #[serde(flatten)]
        strength: StrengthKeys,
    },
    /// A parallelogram from `corner`, `edges` and `cells`, or else a `shape`.
    Cloth {
        corner: Option<Point>,
        edges: Option<[Vector; 2]>,
        /// Along each edge. The default is 20 by 20.
        cells: Option<[u32; 2]>,
        shape: Option<Placed<ShapeKeys>>,
        #[serde(flatten)]
        pose: PoseKeys,
        thickness: Option<Positive>,
        #[serde(flatten)]
        strength: StrengthKeys,
    },
    Solid {
        /// Any closed one.
        shape: Placed<ShapeKeys>,
        #[serde(flatten)]
        pose: PoseKeys,
        /// The size of its elements.
        cell: Option<Positive>,
        /// In kg/m³. The default is 1,000.
        density: Option<Positive>,
        /// In Pa.
        youngs_modulus: Option<Positive>,
        poisson_ratio: Option<NonNegative>,
        /// It dents for good past this strain.
        yield_strain: Option<Positive>,
    },
    Balloon {
        /// Its skin before it is blown up.
        shape: Placed<ShapeKeys>,
        #[serde(flatten)]
        pose: PoseKeys,
        /// The size of its triangles.
        cell: Option<Positive>,
        /// Above the air's, in Pa.
        pressure: Option<NonNegative>,
        thickness: Option<Positive>,
        #[serde(flatten)]
        strength: StrengthKeys,
    },
}

#[derive(Deserialize, JsonSchema)]
struct StrengthKeys {
    /// A rope's EA in N, or a sheet's Young's modulus times its thickness in N/m.
    stiffness: Option<Positive>,
    /// A rope's EI in N·m², or a sheet's bending stiffness in N·m.
    bending: Option<NonNegative>,
    /// It tears past this strain.
    tear_strain: Option<Positive>,
}

/// The points that start inside a box are fixed, and do not collide with what holds them.
#[derive(Debug, Deserialize, JsonSchema)]
struct PinKeys {
    min: Point,
    max: Point,
    /// The name of a body, walker or character. Without it they are fixed to the world.
    body: Option<Placed<String>>,
    /// Of that character.
    bone: Option<Placed<String>>,
}

/// What holds a pin and by which joint, or `None` for the world.
type Holder = Option<(Target, Option<usize>)>;

#[derive(Debug)]
pub(crate) struct SoftSpec {
    pub offset: usize,
    pub name: Option<String>,
    pub body: SoftBody,
    /// Of its own frame. It is not turned, so that pins' boxes keep the world's axes.
    pub position: DVec3,
    pins: Vec<Placed<PinKeys>>,
}

impl StrengthKeys {
    fn on(self, mut body: SoftBody) -> SoftBody {
        (body.stiffness, body.bending) = (self.stiffness.map(f32::from), self.bending.map(f32::from));
        body.tear_strain = self.tear_strain.map(f32::from);
        body
    }
}

type FromMesh = fn(&[Vec3], &[[u32; 3]]) -> SoftBody;

/// A mesh keeps its vertices' order.
fn shaped(
    (keys, rotation, folder): (Placed<ShapeKeys>, Quat, &Path),
    from_mesh: FromMesh,
    from_shape: fn(&sinew::Shape) -> SoftBody,
) -> Result<SoftBody, Fault> {
    let offset = keys.place.value;
    let body = match shape::build(keys, folder)? {
        ShapeSpec::Mesh { vertices, triangles, .. } => from_mesh(&vertices, &triangles),
        other => from_shape(&other.build().map_err(|error| Fault::new(offset, error))?),
    };
    Ok(body.rotation(rotation))
}

impl KindKeys {
    fn build(self, folder: &Path, offset: usize) -> Result<(SoftBody, DVec3), Fault> {
        let number = |key: Option<Positive>| key.map(f32::from);
        Ok(match self {
            Self::Rope { points, segments, radius, strength } => {
                let mut body =
                    SoftBody::rope(&Vec::from_iter(points.iter().map(|point| (point.0 - points[0].0).as_vec3())));
                (body.segments, body.radius) = (segments, number(radius));
                (strength.on(body), points[0].0)
            }
            Self::Cloth { corner, edges, cells, shape, pose, thickness, strength } => {
                let (mut body, position) = match (corner, edges, shape) {
                    (Some(Point(corner)), Some(edges), None) => {
                        let (edges, cells) = (edges.map(|edge| pose.rotation.0 * edge.0), cells.unwrap_or([20; 2]));
                        (
                            SoftBody::cloth(Vec3::ZERO, edges, cells),
                            pose.position.0 + pose.rotation.0.as_dquat() * corner,
                        )
                    }
                    (None, None, Some(shape)) if cells.is_none() => {
                        let from_shape = |shape: &sinew::Shape| {
                            let (vertices, triangles) = shape.triangulate();
                            SoftBody::cloth_from_mesh(&vertices, &triangles)
                        };
                        (
                            shaped((shape, pose.rotation.0, folder), SoftBody::cloth_from_mesh, from_shape)?,
                            pose.position.0,
                        )
                    }
                    _ => {
                        return Err(Fault::new(
                            offset,
                            "cloth needs either `corner`, `edges` and perhaps `cells`, or a `shape`",
                        ));
                    }
                };
                body.thickness = number(thickness);
                (strength.on(body), position)
            }
            Self::Solid { shape, pose, cell, density, youngs_modulus, poisson_ratio, yield_strain } => {
                let mut body = shaped((shape, pose.rotation.0, folder), SoftBody::solid_from_mesh, SoftBody::solid)?;
                [body.cell, body.density, body.youngs_modulus, body.yield_strain] =
                    [cell, density, youngs_modulus, yield_strain].map(number);
                body.poisson_ratio = poisson_ratio.map(f32::from);
                (body, pose.position.0)
            }
            Self::Balloon { shape, pose, cell, pressure, thickness, strength } => {
                let mut body =
                    shaped((shape, pose.rotation.0, folder), SoftBody::balloon_from_mesh, SoftBody::balloon)?;
                (body.cell, body.thickness, body.pressure) = (number(cell), number(thickness), pressure.map(f32::from));
                (strength.on(body), pose.position.0)
            }
        })
    }
}

impl SoftSpec {
    pub(super) fn new(Placed { value: keys, place }: Placed<SoftKeys>, folder: &Path) -> Result<Self, Fault> {
        let (body, position) = keys.kind.build(folder, place.value)?;
        let mut body = body.velocity(keys.velocity.0).events(keys.events).can_sleep(keys.can_sleep);
        (body.mass, body.wind) = (keys.mass.map(f32::from), keys.wind.map(|wind| wind.0));
        let numbers = [
            (&mut body.friction, keys.friction),
            (&mut body.linear_damping, keys.linear_damping),
            (&mut body.damping, keys.damping),
        ];
        numbers.into_iter().for_each(|(number, key)| *number = key.map_or(*number, f32::from));
        body.gravity_scale = keys.gravity_scale.unwrap_or(body.gravity_scale);
        body.self_collision = keys.self_collision.unwrap_or(body.self_collision);
        (body.layers, body.mask) = (keys.layers.unwrap_or(body.layers), keys.mask.unwrap_or(body.mask));
        Ok(Self { offset: place.value, name: keys.name, body, position, pins: keys.pins })
    }

    pub fn is_pinned(&self) -> bool {
        !self.pins.is_empty()
    }

    /// What holds each of its pins, and at which joint.
    pub(super) fn holders(
        &self,
        names: &super::names::Names,
        characters: &[CharacterSpec],
    ) -> Result<Vec<Holder>, Fault> {
        let holder = |pin: &Placed<PinKeys>| {
            let target = pin.body.as_ref().map(|name| names.target(name)).transpose()?;
            match (target, &pin.bone) {
                (None, None) => Ok(None),
                (Some(target), Some(bone)) if target.group == Group::Character => {
                    joint_index(bone, &characters[target.index].template.model).map(|joint| Some((target, Some(joint))))
                }
                (_, Some(bone)) => Err(bone.fault("`bone` needs a `body` that is a character")),
                (Some(target), None) if target.group <= Group::Character => Ok(Some((target, None))),
                (Some(target), None) => {
                    Err(pin.fault(format!("`{}` is a {}, which holds no pins", target.name, target.group.noun())))
                }
            }
        };
        self.pins.iter().map(holder).collect()
    }

    pub(super) fn spawn(&self, scene: &Scene, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        let pin = |(keys, holder): (&Placed<PinKeys>, Option<(Target, Option<usize>)>)| {
            let mut pin = Pin::within((keys.min.0 - self.position).as_vec3(), (keys.max.0 - self.position).as_vec3());
            if let Some((target, bone)) = holder {
                (pin.to, pin.bone) = (Some(spawner.entity(scene.id(target.group, target.index))?), bone);
            }
            Ok(pin)
        };
        let pins = self
            .pins
            .iter()
            .zip(self.holders(&scene.names, &scene.characters)?)
            .map(pin)
            .collect::<Result<_, Fault>>()?;
        spawner.place(self.offset, DIsometry::new(self.position, Quat::IDENTITY), 1.0, (self.body.clone(), Pins(pins)));
        Ok(())
    }
}
