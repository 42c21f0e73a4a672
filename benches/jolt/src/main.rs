//! Jolt at its default settings and one collision step, through `shim.cpp`.
//!
//! Every `unsafe` block here is a call into the shim. It copies what it is given during the call, the world and shapes
//! are never freed, and a checked scene names nothing after removing it, so each pointer stays good.

use std::collections::{HashMap, HashSet};
use std::ffi::c_void;

use sinew_bench_common::scene::{self, Change, JointKind, Kind, Motor, Rotation, Scene, Shape, Vector, Wheel};
use sinew_bench_common::soft::{Particles, SoftBody};
use sinew_bench_common::{Engine, Motion, Query, Refusal, count_in_parallel};

#[derive(Clone, Copy)]
#[repr(transparent)]
struct World(*mut c_void);

// SAFETY: threads share it only to make queries, which read.
unsafe impl Sync for World {}

/// Null if Jolt could not make the shape.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct ShapePointer(*const c_void);

// SAFETY: a shape never changes once it is made.
unsafe impl Sync for ShapePointer {}

/// In the place of a joint's first body.
const THE_WORLD: u32 = u32::MAX;

#[repr(C)]
struct Pose(Vector, Rotation);

#[repr(C)]
struct BodySpec {
    pose: Pose,
    velocities: [Vector; 2],
    friction: f32,
    restitution: f32,
    damping: [f32; 2],
    gravity_scale: f32,
    /// Zero leaves it to the shape's density.
    mass: f32,
    motion_type: u32,
    bullet: bool,
    can_sleep: bool,
    jointed: bool,
}

#[repr(C)]
struct JointSpec<'a> {
    kind: u32,
    bodies: [u32; 2],
    anchor: Vector,
    axis: Vector,
    limits: Option<&'a [f32; 2]>,
    motor: Option<&'a Motor>,
    collide: bool,
}

#[repr(C)]
struct SoftSpec {
    points: *const Vector,
    triangles: *const [u32; 3],
    edges: *const [u32; 2],
    tetrahedra: *const [u32; 4],
    counts: [u32; 4],
    mass: f32,
    gas: f32,
    friction: f32,
    can_sleep: bool,
}

#[repr(C)]
struct BodyMotion {
    pose: Pose,
    velocities: [Vector; 2],
    asleep: bool,
}

unsafe extern "C" {
    fn jolt_world(bodies: u32, moving_parts: u32, threads: u32, gravity: &Vector) -> World;
    fn jolt_sphere(radius: f32, density: f32) -> ShapePointer;
    fn jolt_box(half: &Vector, density: f32) -> ShapePointer;
    fn jolt_capsule(radius: f32, half_height: f32, density: f32) -> ShapePointer;
    fn jolt_cylinder(radius: f32, half_height: f32, density: f32) -> ShapePointer;
    fn jolt_hull(points: *const Vector, count: u32, density: f32) -> ShapePointer;
    fn jolt_mesh(vertices: *const Vector, vertex_count: u32, indices: *const [u32; 3], count: u32) -> ShapePointer;
    fn jolt_heightfield(heights: *const f32, columns: u32, rows: u32, size: &[f32; 2]) -> ShapePointer;
    fn jolt_compound(shapes: *const ShapePointer, poses: *const Pose, count: u32) -> ShapePointer;
    fn jolt_add_body(world: World, shape: ShapePointer, spec: &BodySpec);
    fn jolt_add_joint(world: World, spec: &JointSpec);
    fn jolt_add_car(world: World, body: u32, wheels: &[Wheel; 4], max_steer: f32, throttle: f32, steer: f32);
    fn jolt_add_soft_body(world: World, spec: &SoftSpec);
    fn jolt_soft_points(world: World, index: u32, points: *mut Vector);
    fn jolt_remove_body(world: World, body: u32);
    fn jolt_remove_joint(world: World, joint: u32);
    fn jolt_optimise(world: World);
    fn jolt_step(world: World, seconds: f32) -> bool;
    fn jolt_set_position(world: World, body: u32, position: &Vector);
    fn jolt_set_velocity(world: World, body: u32, velocity: &Vector);
    fn jolt_forbid_sleep(world: World);
    fn jolt_cast(world: World, origin: &Vector, reach: &Vector, normal: &mut Vector) -> bool;
    fn jolt_cast_shape(world: World, shape: ShapePointer, origin: &Vector, reach: &Vector) -> bool;
    fn jolt_overlap(world: World, shape: ShapePointer, origin: &Vector) -> bool;
    fn jolt_motion(world: World, body: u32) -> BodyMotion;
}

struct Jolt {
    world: World,
    step_seconds: f32,
    threads: usize,
    /// As they started.
    soft: Vec<Particles>,
}

fn shape(spec: &Shape, density: f32) -> Result<ShapePointer, Refusal> {
    let made = match *spec {
        Shape::Sphere { radius } => unsafe { jolt_sphere(radius, density) },
        Shape::Box { half_extents } => unsafe { jolt_box(&half_extents, density) },
        Shape::Capsule { radius, half_height } => unsafe { jolt_capsule(radius, half_height, density) },
        Shape::Cylinder { radius, half_height } => unsafe { jolt_cylinder(radius, half_height, density) },
        Shape::Cone { .. } => return Err("it has no cones".into()),
        Shape::Hull { ref points } => unsafe { jolt_hull(points.as_ptr(), points.len() as u32, density) },
        Shape::Mesh { ref vertices, ref triangles } => unsafe {
            jolt_mesh(vertices.as_ptr(), vertices.len() as u32, triangles.as_ptr(), triangles.len() as u32)
        },
        Shape::Heightfield { ref heights, size } => unsafe {
            jolt_heightfield(heights.concat().as_ptr(), heights[0].len() as u32, heights.len() as u32, &size)
        },
        Shape::Compound { ref children } => {
            let parts =
                children.iter().map(|child| Ok((shape(&child.shape, density)?, Pose(child.position, child.rotation))));
            let (shapes, poses): (Vec<_>, Vec<_>) = parts.collect::<Result<_, Refusal>>()?;
            unsafe { jolt_compound(shapes.as_ptr(), poses.as_ptr(), shapes.len() as u32) }
        }
    };
    if made.0.is_null() { Err("it cannot make one of the shapes".into()) } else { Ok(made) }
}

fn add_body(world: World, body: &scene::Body, shape: ShapePointer, can_sleep: bool, jointed: bool) {
    let spec = BodySpec {
        pose: Pose(body.position, body.rotation),
        velocities: [body.velocity, body.angular_velocity],
        friction: body.friction,
        restitution: body.restitution,
        damping: [body.linear_damping, body.angular_damping],
        gravity_scale: body.gravity_scale,
        mass: body.mass.unwrap_or_default(),
        motion_type: match body.kind {
            Kind::Static => 0,
            Kind::Kinematic => 1,
            Kind::Dynamic => 2,
        },
        bullet: body.bullet,
        can_sleep,
        jointed,
    };
    unsafe { jolt_add_body(world, shape, &spec) };
}

fn add_joint(world: World, joint: &scene::Joint, a: Option<usize>, b: usize) {
    let spec = JointSpec {
        kind: match joint.kind {
            JointKind::Ball => 0,
            JointKind::Hinge => 1,
            JointKind::Slider => 2,
            JointKind::Fixed => 3,
        },
        bodies: [a.map_or(THE_WORLD, |a| a as u32), b as u32],
        anchor: joint.anchor,
        axis: joint.axis,
        limits: joint.limits.as_ref(),
        motor: joint.motor.as_ref(),
        collide: joint.collide,
    };
    unsafe { jolt_add_joint(world, &spec) };
}

fn add_soft_body(world: World, body: &SoftBody, can_sleep: bool) -> Particles {
    const FRICTION: f32 = 0.6;
    let (own, (radius, _)) = (body.particles(), body.size().unwrap_or_default());
    let (edges, volume) = (own.edges(), 4.0 / 3.0 * std::f32::consts::PI * radius * radius * radius);
    let spec = SoftSpec {
        points: own.points.as_ptr(),
        triangles: own.triangles.as_ptr(),
        edges: edges.as_ptr(),
        tetrahedra: own.tetrahedra.as_ptr(),
        counts: [own.points.len(), own.triangles.len(), edges.len(), own.tetrahedra.len()].map(|count| count as u32),
        mass: body.mass(),
        gas: if let SoftBody::Balloon { pressure, .. } = body { pressure * volume } else { 0.0 },
        friction: FRICTION,
        can_sleep,
    };
    unsafe { jolt_add_soft_body(world, &spec) };
    own
}

impl Engine for Jolt {
    fn new(scene: &Scene, threads: usize) -> Result<Self, Refusal> {
        if !scene.walkers.is_empty() {
            return Err("its adapter has no walkers".into());
        }
        if scene.joints.iter().filter_map(|joint| joint.limits).any(|[low, high]| low > 0.0 || high < 0.0) {
            return Err("its joints must start within their limits".into());
        }
        let moving = scene.bodies.iter().filter(|body| body.kind != Kind::Static);
        let parts: usize = moving.map(|body| body.shape.parts()).sum();
        let count = scene.bodies.len() + scene.soft_bodies.len();
        let world = unsafe { jolt_world(count as u32, parts as u32, threads as u32, &scene.gravity) };
        let jointed: HashSet<usize> = scene.links().filter_map(|(_, a, b)| Some([a?, b])).flatten().collect();
        let mut shapes = HashMap::new();
        for (index, body) in scene.bodies.iter().enumerate() {
            let key = (body.shape.key(), body.density.to_bits());
            let shared = shapes.get(&key).map_or_else(|| shape(&body.shape, body.density), |&known| Ok(known))?;
            shapes.insert(key, shared);
            add_body(world, body, shared, scene.sleep, jointed.contains(&index));
        }
        scene.links().for_each(|(joint, a, b)| add_joint(world, joint, a, b));
        for (car, body, drive) in scene.cars() {
            unsafe { jolt_add_car(world, body as u32, &car.wheels, car.max_steer, drive.throttle, drive.steer) };
        }
        let soft = scene.soft_bodies.iter().map(|body| add_soft_body(world, body, scene.sleep)).collect();
        unsafe { jolt_optimise(world) };
        Ok(Self { world, step_seconds: (1.0 / scene.hz) as f32, threads, soft })
    }

    fn soft_bodies(&self) -> Vec<Particles> {
        let read = |(index, start): (u32, &Particles)| {
            let mut points = start.points.clone();
            unsafe { jolt_soft_points(self.world, index, points.as_mut_ptr()) };
            Particles { points, triangles: start.triangles.clone(), ..Particles::default() }
        };
        (0..).zip(&self.soft).map(read).collect()
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Position(body, position) => unsafe { jolt_set_position(self.world, body as u32, &position) },
            Change::Velocity(body, velocity) => unsafe { jolt_set_velocity(self.world, body as u32, &velocity) },
            Change::RemoveBody(body) => unsafe { jolt_remove_body(self.world, body as u32) },
            Change::RemoveJoint(joint) => unsafe { jolt_remove_joint(self.world, joint as u32) },
        }
    }

    fn forbid_sleep(&mut self) {
        unsafe { jolt_forbid_sleep(self.world) };
    }

    fn step(&mut self) {
        assert!(unsafe { jolt_step(self.world, self.step_seconds) }, "Jolt ran out of room for contacts");
    }

    fn ask(&self, query: &Query, rays: &[scene::Ray]) -> usize {
        let (world, threads) = (&self.world, self.threads);
        let reach = |ray: &scene::Ray| ray.direction.map(|part| part * ray.length);
        let probe = |spec| shape(spec, 1.0).expect("Jolt has the shape");
        match query {
            Query::Ray => count_in_parallel(rays, threads, |ray| unsafe {
                jolt_cast(*world, &ray.origin, &reach(ray), &mut Vector::default())
            }),
            Query::Cast(spec) => {
                let probe = probe(spec);
                count_in_parallel(rays, threads, |ray| unsafe {
                    jolt_cast_shape(*world, probe, &ray.origin, &reach(ray))
                })
            }
            Query::Overlap(spec) => {
                let probe = probe(spec);
                count_in_parallel(rays, threads, |ray| unsafe { jolt_overlap(*world, probe, &ray.origin) })
            }
        }
    }

    fn motion(&self, body: usize) -> Motion {
        let BodyMotion { pose: Pose(position, rotation), velocities: [velocity, angular_velocity], asleep } =
            unsafe { jolt_motion(self.world, body as u32) };
        Motion { position, rotation, velocity, angular_velocity, asleep }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    sinew_bench_common::main::<Jolt>()
}
