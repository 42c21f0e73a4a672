//! The part of `sinew scenes --expand` that the benchmarks use.

use serde::Deserialize;

pub type Vector = [f32; 3];
pub type Rotation = [f32; 4];

#[derive(Deserialize)]
pub struct Scene {
    pub hz: f64,
    pub steps: u64,
    pub gravity: Vector,
    pub sleep: bool,
    pub soak: Option<Soak>,
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
    pub actions: Vec<Action>,
    #[serde(default)]
    pub rays: Vec<Ray>,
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
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub gravity_scale: f32,
    pub bullet: bool,
}

fn water_density() -> f32 {
    1000.0
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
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

#[derive(Deserialize)]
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
}

#[derive(Deserialize)]
pub struct Joint {
    #[serde(rename = "type")]
    pub kind: JointKind,
    pub a: Option<String>,
    pub b: String,
    pub anchor: Vector,
    pub axis: Option<Vector>,
    pub limits: Option<[f32; 2]>,
    pub collide: bool,
}

#[derive(Deserialize)]
pub struct Action {
    pub step: u64,
    pub target: String,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Position(Vector),
    Velocity(Vector),
}

#[derive(Deserialize)]
pub struct Ray {
    pub origin: Vector,
    pub direction: Vector,
    pub length: f32,
}

impl Scene {
    /// A map from a body's name to its index.
    pub fn indices(&self) -> std::collections::HashMap<&str, usize> {
        self.bodies.iter().enumerate().map(|(index, body)| (body.name.as_str(), index)).collect()
    }
}
