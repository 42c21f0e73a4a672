//! The part of `sinew scenes --expand` that the benchmarks use. Any other key is an error, so none is dropped unseen.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Refusal;

pub type Vector = [f32; 3];
pub type Rotation = [f32; 4];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    pub hz: f64,
    pub steps: u64,
    pub gravity: Vector,
    pub sleep: bool,
    pub soak: Option<Soak>,
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
    pub walkers: Vec<Walker>,
    #[serde(default)]
    vehicles: Vec<Vehicle>,
    #[serde(default)]
    pub soft_bodies: Vec<crate::soft::SoftBody>,
    actions: Vec<Action>,
    pub rays: Vec<Ray>,
    characters: Vec<IgnoredAny>,
    cloths: Vec<IgnoredAny>,
    #[serde(rename = "version")]
    _version: IgnoredAny,
    /// They tune Sinew's solver, and each peer has its own.
    #[serde(rename = "settings")]
    _settings: IgnoredAny,
    /// Only the judge of a trace reads them.
    #[serde(rename = "bounds")]
    _bounds: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Soak {
    pub calm_seconds: f64,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Dynamic,
    Static,
    Kinematic,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    pub name: String,
    pub kind: Kind,
    pub shape: Shape,
    pub position: Vector,
    pub rotation: Rotation,
    pub velocity: Vector,
    pub angular_velocity: Vector,
    #[serde(default = "water_density")]
    pub density: f32,
    pub mass: Option<f32>,
    pub friction: f32,
    pub restitution: f32,
    rolling_resistance: f32,
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub gravity_scale: f32,
    pub bullet: bool,
}

fn water_density() -> f32 {
    1000.0
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Shape {
    Sphere { radius: f32 },
    Box { half_extents: Vector },
    Capsule { radius: f32, half_height: f32 },
    Cylinder { radius: f32, half_height: f32 },
    Cone { radius: f32, half_height: f32 },
    Hull { points: Vec<Vector> },
    Mesh { vertices: Vec<Vector>, triangles: Vec<[u32; 3]> },
    Heightfield { heights: Vec<Vec<f32>>, size: [f32; 2] },
    Compound { children: Vec<Child> },
}

impl Shape {
    /// The same for equal shapes, which a game would make once and share.
    pub fn key(&self) -> String {
        format!("{self:?}")
    }

    /// How many shapes other than compounds it is made of.
    pub fn parts(&self) -> usize {
        match self {
            Self::Compound { children } => children.iter().map(|child| child.shape.parts()).sum(),
            _ => 1,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Child {
    pub shape: Shape,
    pub position: Vector,
    pub rotation: Rotation,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum JointKind {
    Ball,
    Hinge,
    Slider,
    Fixed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Joint {
    #[serde(rename = "type")]
    pub kind: JointKind,
    name: Option<String>,
    pub a: Option<String>,
    pub b: String,
    pub anchor: Vector,
    #[serde(default = "up")]
    pub axis: Vector,
    pub limits: Option<[f32; 2]>,
    pub motor: Option<Motor>,
    pub collide: bool,
}

fn up() -> Vector {
    [0.0, 1.0, 0.0]
}

/// In m/s and N along a slider, and rad/s and N·m about a hinge.
#[derive(Deserialize, Clone, Copy)]
#[serde(deny_unknown_fields)]
#[repr(C)]
pub struct Motor {
    pub speed: f32,
    pub max_force: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Walker {
    #[serde(rename = "name")]
    _name: Option<IgnoredAny>,
    /// Of the feet.
    pub position: Vector,
    pub velocity: Vector,
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    pub max_slope_degrees: f32,
}

/// A car with four driven wheels, of which the first two steer. Its engine and tyres are each peer's own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vehicle {
    body: String,
    pub wheels: [Wheel; 4],
    pub max_steer: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[repr(C)]
pub struct Wheel {
    /// With the suspension fully out.
    pub position: Vector,
    pub radius: f32,
    pub width: f32,
    pub travel: f32,
    pub spring: Spring,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[repr(C)]
pub struct Spring {
    pub stiffness: f32,
    pub damping: f32,
}

#[derive(Deserialize, Clone, Copy, Default)]
#[serde(deny_unknown_fields)]
pub struct Drive {
    pub throttle: f32,
    pub steer: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Action {
    step: u64,
    target: String,
    position: Option<Vector>,
    velocity: Option<Vector>,
    drive: Option<Drive>,
    #[serde(default)]
    remove: bool,
}

impl Action {
    fn first_drive(&self) -> Option<Drive> {
        self.drive.filter(|_| self.step == 1)
    }
}

/// An action, with the index of its body or joint.
#[derive(Clone, Copy)]
pub enum Change {
    Position(usize, Vector),
    Velocity(usize, Vector),
    /// Its joints go with it.
    RemoveBody(usize),
    RemoveJoint(usize),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ray {
    pub origin: Vector,
    pub direction: Vector,
    pub length: f32,
}

impl Scene {
    pub fn read(json: &[u8]) -> Result<Self, Refusal> {
        let scene: Self = serde_json::from_slice(json)?;
        let limits_twist = |joint: &Joint| joint.kind == JointKind::Ball && joint.limits.is_some();
        let lacking = [
            (!scene.characters.is_empty(), "characters"),
            (!scene.cloths.is_empty(), "cloths"),
            (scene.bodies.iter().any(|body| body.rolling_resistance > 0.0), "rolling resistance"),
            (scene.joints.iter().any(limits_twist), "limits on ball joints"),
        ];
        match lacking.into_iter().find(|&(is_used, _)| is_used) {
            Some((_, feature)) => Err(format!("no adapter has {feature}").into()),
            None => Ok(scene),
        }
    }

    /// A map from a body's name to its index.
    fn indices(&self) -> HashMap<&str, usize> {
        self.bodies.iter().enumerate().map(|(index, body)| (body.name.as_str(), index)).collect()
    }

    /// Each joint with the indices of its bodies. `None` is the world.
    pub fn links(&self) -> impl Iterator<Item = (&Joint, Option<usize>, usize)> {
        let indices = self.indices();
        self.joints.iter().map(move |joint| (joint, joint.a.as_deref().map(|a| indices[a]), indices[joint.b.as_str()]))
    }

    /// Each vehicle with the index of its body, and the controls that it gets in the first step.
    pub fn cars(&self) -> Vec<(&Vehicle, usize, Drive)> {
        let indices = self.indices();
        let drives: HashMap<_, _> =
            self.actions.iter().filter_map(|it| Some((&it.target, it.first_drive()?))).collect();
        let drive = |name| drives.get(name).copied().unwrap_or_default();
        self.vehicles.iter().map(|it| (it, indices[it.body.as_str()], drive(&it.body))).collect()
    }

    /// Each other action, with the step that it comes before.
    pub fn changes(&self) -> Result<Vec<(u64, Change)>, Refusal> {
        let bodies = self.indices();
        let named = self.joints.iter().enumerate().filter_map(|(index, joint)| Some((joint.name.as_deref()?, index)));
        let joints: HashMap<&str, usize> = named.collect();
        let change = |action: &Action| match (bodies.get(action.target.as_str()), action) {
            (Some(&body), &Action { position: Some(position), .. }) => Some(Change::Position(body, position)),
            (Some(&body), &Action { velocity: Some(velocity), .. }) => Some(Change::Velocity(body, velocity)),
            (Some(&body), Action { remove: true, .. }) => Some(Change::RemoveBody(body)),
            (None, Action { remove: true, .. }) => joints.get(action.target.as_str()).copied().map(Change::RemoveJoint),
            _ => None,
        };
        let refusal = |action: &Action| format!("no adapter has the action on `{}`", action.target);
        let others = self.actions.iter().filter(|action| action.first_drive().is_none());
        others.map(|action| Ok((action.step, change(action).ok_or_else(|| refusal(action))?))).collect()
    }
}
