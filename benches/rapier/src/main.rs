//! Rapier at its default solver settings, with the scene's rules for friction and restitution.

mod car;
mod soft;
mod walker;

use std::collections::HashMap;

use car::Car;
use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::*;
#[cfg(feature = "parallel")]
use rayon::prelude::*;
use sinew_bench_common::scene::{self, Change, JointKind, Kind, Scene};
use sinew_bench_common::{Engine, Motion, Query, Refusal};
use walker::Walker;

/// Per second. Rapier's speed motors are dampers, and one this stiff is bounded by its greatest force alone.
const MOTOR_GAIN: f32 = 1e9;

struct Rapier {
    world: PhysicsWorld,
    bodies: Vec<RigidBodyHandle>,
    joints: Vec<ImpulseJointHandle>,
    walkers: Vec<Walker>,
    cars: Vec<Car>,
    soft: Vec<(SoftBodyHandle, Vec<[u32; 3]>)>,
}

fn pose(position: scene::Vector, rotation: scene::Rotation) -> Pose {
    Pose::from_parts(position.into(), Rotation::from_array(rotation))
}

fn shape(spec: &scene::Shape) -> SharedShape {
    let vectors = |points: &[scene::Vector]| points.iter().copied().map(Vector::from).collect::<Vec<_>>();
    match spec {
        &scene::Shape::Sphere { radius } => SharedShape::ball(radius),
        &scene::Shape::Box { half_extents: [x, y, z] } => SharedShape::cuboid(x, y, z),
        &scene::Shape::Capsule { radius, half_height } => SharedShape::capsule_y(half_height, radius),
        &scene::Shape::Cylinder { radius, half_height } => SharedShape::cylinder(half_height, radius),
        &scene::Shape::Cone { radius, half_height } => SharedShape::cone(half_height, radius),
        scene::Shape::Hull { points } => SharedShape::convex_hull(&vectors(points)).expect("the hull has volume"),
        scene::Shape::Mesh { vertices, triangles } => {
            SharedShape::trimesh(vectors(vertices), triangles.clone()).expect("the mesh has triangles")
        }
        scene::Shape::Heightfield { heights, size: [x, z] } => {
            let grid = Array2::from_fn(heights.len(), heights[0].len(), |row, column| heights[row][column]);
            SharedShape::heightfield(grid, Vector::new(*x, 1.0, *z))
        }
        scene::Shape::Compound { children } => SharedShape::compound(
            children.iter().map(|child| (pose(child.position, child.rotation), shape(&child.shape))).collect(),
        ),
    }
}

fn insert_body(world: &mut PhysicsWorld, spec: &scene::Body, shape: SharedShape, sleep: bool) -> RigidBodyHandle {
    let body = match spec.kind {
        Kind::Dynamic => RigidBodyBuilder::dynamic(),
        Kind::Static => RigidBodyBuilder::fixed(),
        Kind::Kinematic => RigidBodyBuilder::kinematic_velocity_based(),
    };
    let body = body
        .pose(pose(spec.position, spec.rotation))
        .linvel(spec.velocity.into())
        .angvel(spec.angular_velocity.into())
        .linear_damping(spec.linear_damping)
        .angular_damping(spec.angular_damping)
        .gravity_scale(spec.gravity_scale)
        .ccd_enabled(spec.bullet)
        .can_sleep(sleep);
    let collider = ColliderBuilder::new(shape)
        .friction(spec.friction)
        .friction_combine_rule(CoefficientCombineRule::GeometricMean)
        .restitution(spec.restitution)
        .restitution_combine_rule(CoefficientCombineRule::Max);
    let collider = match spec.mass {
        Some(mass) => collider.mass(mass),
        None => collider.density(spec.density),
    };
    world.insert(body, collider).0
}

fn insert_joint(
    world: &mut PhysicsWorld,
    spec: &scene::Joint,
    a: RigidBodyHandle,
    b: RigidBodyHandle,
) -> ImpulseJointHandle {
    let frame = Pose::from_parts(spec.anchor.into(), Rotation::from_rotation_arc(Vector::X, spec.axis.into()));
    let locked = match spec.kind {
        JointKind::Ball => JointAxesMask::LOCKED_SPHERICAL_AXES,
        JointKind::Hinge => JointAxesMask::LOCKED_REVOLUTE_AXES,
        JointKind::Slider => JointAxesMask::LOCKED_PRISMATIC_AXES,
        JointKind::Fixed => JointAxesMask::LOCKED_FIXED_AXES,
    };
    let free = if spec.kind == JointKind::Slider { JointAxis::LinX } else { JointAxis::AngX };
    let mut joint = GenericJointBuilder::new(locked)
        .local_frame1(world.bodies[a].position().inverse() * frame)
        .local_frame2(world.bodies[b].position().inverse() * frame)
        .contacts_enabled(spec.collide);
    if let Some(limits) = spec.limits {
        joint = joint.limits(free, limits);
    }
    if let Some(motor) = spec.motor {
        joint = joint.motor_velocity(free, motor.speed, MOTOR_GAIN).motor_max_force(free, motor.max_force);
    }
    world.insert_impulse_joint(a, b, joint)
}

fn count(rays: &[scene::Ray], hits: impl Fn(&scene::Ray) -> bool + Sync) -> usize {
    #[cfg(feature = "parallel")]
    let rays = rays.par_iter();
    #[cfg(not(feature = "parallel"))]
    let rays = rays.iter();
    rays.filter(|ray| hits(ray)).count()
}

impl Engine for Rapier {
    fn new(scene: &Scene, threads: usize) -> Result<Self, Refusal> {
        #[cfg(feature = "parallel")]
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .use_current_thread()
            .build_global()
            .expect("threads start");
        assert!(threads == 1 || cfg!(feature = "parallel"), "threads need the `parallel` feature");

        let mut world = PhysicsWorld::new();
        world.gravity = scene.gravity.into();
        world.integration_parameters.dt = (1.0 / scene.hz) as f32;
        let mut shapes = HashMap::new();
        let insert = |body: &scene::Body| {
            let shared = shapes.entry(body.shape.key()).or_insert_with(|| shape(&body.shape));
            insert_body(&mut world, body, shared.clone(), scene.sleep)
        };
        let bodies: Vec<_> = scene.bodies.iter().map(insert).collect();
        let ground = world.insert_body(RigidBodyBuilder::fixed());
        let joints = (scene.links())
            .map(|(joint, a, b)| insert_joint(&mut world, joint, a.map_or(ground, |a| bodies[a]), bodies[b]))
            .collect();
        let walkers = scene.walkers.iter().map(|walker| Walker::new(&mut world, walker)).collect();
        let cars =
            scene.cars().into_iter().map(|(car, body, drive)| Car::new(&world, bodies[body], car, drive)).collect();
        let soft = scene.soft_bodies.iter().map(|spec| soft::insert(&mut world, spec, scene.sleep)).collect();
        Ok(Self { world, bodies, joints, walkers, cars, soft })
    }

    fn soft_bodies(&self) -> Vec<sinew_bench_common::soft::Particles> {
        self.soft.iter().map(|body| soft::read(&self.world, body)).collect()
    }

    fn apply(&mut self, change: Change) {
        let Self { world, bodies, joints, .. } = self;
        match change {
            Change::Position(body, position) => world.bodies[bodies[body]].set_translation(position.into(), true),
            Change::Velocity(body, velocity) => world.bodies[bodies[body]].set_linvel(velocity.into(), true),
            Change::RemoveBody(body) => _ = world.remove_body(bodies[body]),
            Change::RemoveJoint(joint) => _ = world.remove_impulse_joint(joints[joint]),
        }
    }

    fn forbid_sleep(&mut self) {
        self.world.wake_up_all(true);
        for (_, body) in self.world.rigid_bodies_mut() {
            *body.activation_mut() = RigidBodyActivation::cannot_sleep();
        }
    }

    fn step(&mut self) {
        for walker in &mut self.walkers {
            walker.advance(&mut self.world);
        }
        for car in &mut self.cars {
            car.advance(&mut self.world);
        }
        self.world.step();
    }

    fn ask(&self, query: &Query, rays: &[scene::Ray]) -> usize {
        let (world, all) = (&self.world, QueryFilter::default);
        let start = |ray: &scene::Ray| Pose::from_translation(ray.origin.into());
        match query {
            Query::Ray => count(rays, |ray| {
                let line = Ray::new(ray.origin.into(), ray.direction.into());
                world.cast_ray_and_get_normal(&line, ray.length, true, all()).is_some()
            }),
            Query::Cast(probe) => {
                let probe = shape(probe);
                count(rays, |ray| {
                    let options = ShapeCastOptions::with_max_time_of_impact(ray.length);
                    world.cast_shape(&start(ray), ray.direction.into(), &*probe, options, all()).is_some()
                })
            }
            Query::Overlap(probe) => {
                let probe = shape(probe);
                count(rays, |ray| world.intersect_shape(start(ray), &*probe, all()).count() > 0)
            }
        }
    }

    fn motion(&self, body: usize) -> Motion {
        let body = &self.world.bodies[self.bodies[body]];
        Motion {
            position: body.translation().into(),
            rotation: body.rotation().to_array(),
            velocity: body.linvel().into(),
            angular_velocity: body.angvel().into(),
            asleep: body.is_sleeping(),
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    sinew_bench_common::main::<Rapier>()
}
