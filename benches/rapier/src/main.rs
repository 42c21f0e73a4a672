//! Rapier at its default solver settings, with the scene's rules for friction and restitution.

use rapier3d::parry::utils::Array2;
use rapier3d::prelude::*;
#[cfg(feature = "parallel")]
use rayon::prelude::*;
use sinew_bench_common::scene::{self, Change, JointKind, Kind, Scene};
use sinew_bench_common::{Engine, Motion};

struct Rapier {
    world: PhysicsWorld,
    bodies: Vec<RigidBodyHandle>,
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

fn insert_body(world: &mut PhysicsWorld, spec: &scene::Body, sleep: bool) -> RigidBodyHandle {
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
    let collider = ColliderBuilder::new(shape(&spec.shape))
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

fn insert_joint(world: &mut PhysicsWorld, spec: &scene::Joint, a: RigidBodyHandle, b: RigidBodyHandle) {
    let turn = spec.axis.map_or(Rotation::IDENTITY, |axis| Rotation::from_rotation_arc(Vector::X, axis.into()));
    let frame = Pose::from_parts(spec.anchor.into(), turn);
    let locked = match spec.kind {
        JointKind::Ball => JointAxesMask::LOCKED_SPHERICAL_AXES,
        JointKind::Hinge => JointAxesMask::LOCKED_REVOLUTE_AXES,
    };
    let mut joint = GenericJointBuilder::new(locked)
        .local_frame1(world.bodies[a].position().inverse() * frame)
        .local_frame2(world.bodies[b].position().inverse() * frame)
        .contacts_enabled(spec.collide);
    if let Some(limits) = spec.limits {
        joint = joint.limits(JointAxis::AngX, limits);
    }
    world.insert_impulse_joint(a, b, joint);
}

impl Engine for Rapier {
    fn new(scene: &Scene, threads: usize) -> Self {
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
        let bodies: Vec<_> = scene.bodies.iter().map(|body| insert_body(&mut world, body, scene.sleep)).collect();
        let (indices, ground) = (scene.indices(), world.insert_body(RigidBodyBuilder::fixed()));
        for joint in &scene.joints {
            let a = joint.a.as_deref().map_or(ground, |name| bodies[indices[name]]);
            insert_joint(&mut world, joint, a, bodies[indices[joint.b.as_str()]]);
        }
        Self { world, bodies }
    }

    fn apply(&mut self, body: usize, change: Change) {
        let body = &mut self.world.bodies[self.bodies[body]];
        match change {
            Change::Position(position) => body.set_translation(position.into(), true),
            Change::Velocity(velocity) => body.set_linvel(velocity.into(), true),
        }
    }

    fn forbid_sleep(&mut self) {
        self.world.wake_up_all(true);
        for &body in &self.bodies {
            *self.world.bodies[body].activation_mut() = RigidBodyActivation::cannot_sleep();
        }
    }

    fn step(&mut self) {
        self.world.step();
    }

    fn cast(&self, rays: &[scene::Ray]) -> usize {
        let hits = |ray: &&scene::Ray| {
            let line = Ray::new(ray.origin.into(), ray.direction.into());
            self.world.cast_ray_and_get_normal(&line, ray.length, true, QueryFilter::default()).is_some()
        };
        #[cfg(feature = "parallel")]
        let rays = rays.par_iter();
        #[cfg(not(feature = "parallel"))]
        let rays = rays.iter();
        rays.filter(hits).count()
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
