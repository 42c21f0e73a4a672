//! Jolt at its default settings and one collision step, through `shim.cpp`.
//!
//! Every `unsafe` block here is a call into the shim. It copies what it is given during the call, and the world and
//! shapes are never freed, so each pointer stays good.

use std::collections::HashSet;
use std::ffi::c_void;

use sinew_bench_common::scene::{self, Change, JointKind, Kind, Rotation, Scene, Shape, Vector};
use sinew_bench_common::{Engine, Motion, count_in_parallel};

#[derive(Clone, Copy)]
#[repr(transparent)]
struct World(*mut c_void);

// SAFETY: threads share it only to cast rays, which reads.
unsafe impl Sync for World {}

type ShapePointer = *const c_void;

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
    motion_type: u32,
    bullet: bool,
    can_sleep: bool,
    jointed: bool,
}

#[repr(C)]
struct BodyMotion {
    pose: Pose,
    velocities: [Vector; 2],
    asleep: bool,
}

unsafe extern "C" {
    fn jolt_world(bodies: u32, threads: u32, gravity: &Vector) -> World;
    fn jolt_sphere(radius: f32, density: f32) -> ShapePointer;
    fn jolt_box(half: &Vector, density: f32) -> ShapePointer;
    fn jolt_capsule(radius: f32, half_height: f32, density: f32) -> ShapePointer;
    fn jolt_cylinder(radius: f32, half_height: f32, density: f32) -> ShapePointer;
    fn jolt_hull(points: *const Vector, count: u32, density: f32) -> ShapePointer;
    fn jolt_mesh(vertices: *const Vector, vertex_count: u32, indices: *const [u32; 3], count: u32) -> ShapePointer;
    fn jolt_heightfield(heights: *const f32, columns: u32, rows: u32, size: &[f32; 2]) -> ShapePointer;
    fn jolt_compound(shapes: *const ShapePointer, poses: *const Pose, count: u32) -> ShapePointer;
    fn jolt_add_body(world: World, shape: ShapePointer, spec: &BodySpec);
    fn jolt_add_joint(
        world: World,
        a: u32,
        b: u32,
        anchor: &Vector,
        axis: Option<&Vector>,
        limits: Option<&[f32; 2]>,
        collide: bool,
    );
    fn jolt_optimise(world: World);
    fn jolt_step(world: World, seconds: f32) -> bool;
    fn jolt_set_position(world: World, body: u32, position: &Vector);
    fn jolt_set_velocity(world: World, body: u32, velocity: &Vector);
    fn jolt_forbid_sleep(world: World);
    fn jolt_cast(world: World, origin: &Vector, reach: &Vector, normal: &mut Vector) -> bool;
    fn jolt_motion(world: World, body: u32) -> BodyMotion;
}

struct Jolt {
    world: World,
    step_seconds: f32,
    threads: usize,
}

fn shape(spec: &Shape, density: f32) -> ShapePointer {
    match *spec {
        Shape::Sphere { radius } => unsafe { jolt_sphere(radius, density) },
        Shape::Box { half_extents } => unsafe { jolt_box(&half_extents, density) },
        Shape::Capsule { radius, half_height } => unsafe { jolt_capsule(radius, half_height, density) },
        Shape::Cylinder { radius, half_height } => unsafe { jolt_cylinder(radius, half_height, density) },
        Shape::Cone { .. } => unreachable!("the runner turns cones into hulls"),
        Shape::Hull { ref points } => unsafe { jolt_hull(points.as_ptr(), points.len() as u32, density) },
        Shape::Mesh { ref vertices, ref triangles } => unsafe {
            jolt_mesh(vertices.as_ptr(), vertices.len() as u32, triangles.as_ptr(), triangles.len() as u32)
        },
        Shape::Heightfield { ref heights, size } => unsafe {
            jolt_heightfield(heights.concat().as_ptr(), heights[0].len() as u32, heights.len() as u32, &size)
        },
        Shape::Compound { ref children } => {
            let parts =
                children.iter().map(|child| (shape(&child.shape, density), Pose(child.position, child.rotation)));
            let (shapes, poses): (Vec<_>, Vec<_>) = parts.unzip();
            unsafe { jolt_compound(shapes.as_ptr(), poses.as_ptr(), shapes.len() as u32) }
        }
    }
}

fn add_body(world: World, body: &scene::Body, can_sleep: bool, jointed: bool) {
    assert!(body.mass.is_none(), "this peer takes densities, not masses");
    let spec = BodySpec {
        pose: Pose(body.position, body.rotation),
        velocities: [body.velocity, body.angular_velocity],
        friction: body.friction,
        restitution: body.restitution,
        damping: [body.linear_damping, body.angular_damping],
        gravity_scale: body.gravity_scale,
        motion_type: match body.kind {
            Kind::Static => 0,
            Kind::Kinematic => 1,
            Kind::Dynamic => 2,
        },
        bullet: body.bullet,
        can_sleep,
        jointed,
    };
    unsafe { jolt_add_body(world, shape(&body.shape, body.density), &spec) };
}

impl Engine for Jolt {
    fn new(scene: &Scene, threads: usize) -> Self {
        let world = unsafe { jolt_world(scene.bodies.len() as u32, threads as u32, &scene.gravity) };
        let jointed: HashSet<&String> =
            scene.joints.iter().flat_map(|joint| joint.a.iter().chain([&joint.b])).collect();
        for body in &scene.bodies {
            add_body(world, body, scene.sleep, jointed.contains(&body.name));
        }
        let indices = scene.indices();
        for joint in &scene.joints {
            let a = joint.a.as_deref().expect("this peer joins only bodies");
            let [a, b] = [a, &joint.b].map(|name| indices[name] as u32);
            let axis = joint.axis.as_ref().filter(|_| joint.kind == JointKind::Hinge);
            unsafe { jolt_add_joint(world, a, b, &joint.anchor, axis, joint.limits.as_ref(), joint.collide) };
        }
        unsafe { jolt_optimise(world) };
        Self { world, step_seconds: (1.0 / scene.hz) as f32, threads }
    }

    fn apply(&mut self, body: usize, change: Change) {
        match change {
            Change::Position(position) => unsafe { jolt_set_position(self.world, body as u32, &position) },
            Change::Velocity(velocity) => unsafe { jolt_set_velocity(self.world, body as u32, &velocity) },
        }
    }

    fn forbid_sleep(&mut self) {
        unsafe { jolt_forbid_sleep(self.world) };
    }

    fn step(&mut self) {
        assert!(unsafe { jolt_step(self.world, self.step_seconds) }, "Jolt ran out of room for contacts");
    }

    fn cast(&self, rays: &[scene::Ray]) -> usize {
        let world = &self.world;
        count_in_parallel(rays, self.threads, |ray| {
            let reach = ray.direction.map(|part| part * ray.length);
            unsafe { jolt_cast(*world, &ray.origin, &reach, &mut Vector::default()) }
        })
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
