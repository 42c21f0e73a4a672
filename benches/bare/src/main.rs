//! The physics crate with no entities, transforms or interpolation.

use sinew_bench_common::scene::{self, Change, JointKind, Kind, Scene};
use sinew_bench_common::{Engine, Motion, count_in_parallel};
use sinew_core::glam::Quat;
use sinew_core::{Isometry, Workers};
use sinew_physics::{Body, BodyId, BodyKind, Collider, Error, Filter, Joint, Physics, Shape};

struct Bare {
    physics: Physics,
    workers: Workers,
    bodies: Vec<BodyId>,
    step_seconds: f32,
}

fn pose(position: scene::Vector, rotation: scene::Rotation) -> Isometry {
    Isometry::new(position, Quat::from_array(rotation))
}

fn shape(spec: &scene::Shape) -> Result<Shape, Error> {
    match *spec {
        scene::Shape::Sphere { radius } => Shape::sphere(radius),
        scene::Shape::Box { half_extents } => Shape::cuboid(half_extents),
        scene::Shape::Capsule { radius, half_height } => Shape::capsule(radius, half_height),
        scene::Shape::Cylinder { radius, half_height } => Shape::cylinder(radius, half_height),
        scene::Shape::Cone { radius, half_height } => Shape::cone(radius, half_height),
        scene::Shape::Hull { ref points } => Shape::hull(points),
        scene::Shape::Mesh { ref vertices, ref triangles } => Shape::mesh(vertices, triangles),
        scene::Shape::Heightfield { ref heights, size } => {
            Shape::heightfield(&heights.concat(), heights[0].len(), size)
        }
        scene::Shape::Compound { ref children } => {
            let parts = children.iter().map(|child| Ok((pose(child.position, child.rotation), shape(&child.shape)?)));
            Shape::compound(parts.collect::<Result<Vec<_>, Error>>()?)
        }
    }
}

fn add_body(physics: &mut Physics, spec: &scene::Body) -> Result<BodyId, Error> {
    let kind = match spec.kind {
        Kind::Dynamic => BodyKind::Dynamic,
        Kind::Static => BodyKind::Static,
        Kind::Kinematic => BodyKind::Kinematic,
    };
    let mut body = Body::new(kind)
        .velocity(spec.velocity)
        .angular_velocity(spec.angular_velocity)
        .linear_damping(spec.linear_damping)
        .angular_damping(spec.angular_damping)
        .gravity_scale(spec.gravity_scale);
    body.mass = spec.mass;
    let collider =
        Collider::new(shape(&spec.shape)?).density(spec.density).friction(spec.friction).restitution(spec.restitution);
    physics.add_body(pose(spec.position, spec.rotation), body, [collider])
}

fn build(scene: &Scene) -> Result<(Physics, Vec<BodyId>), Error> {
    let mut physics = Physics::new();
    let mut settings = physics.settings();
    (settings.gravity, settings.sleep) = (scene.gravity.into(), scene.sleep);
    physics.set_settings(settings)?;
    let bodies = scene.bodies.iter().map(|spec| add_body(&mut physics, spec)).collect::<Result<Vec<_>, _>>()?;
    let indices = scene.indices();
    for spec in &scene.joints {
        let joint = match spec.kind {
            JointKind::Ball => Joint::ball(spec.anchor),
            JointKind::Hinge => Joint::hinge(spec.anchor, spec.axis.unwrap_or_default()),
        };
        let joint = spec.limits.map_or(joint, |[low, high]| joint.limits(low, high)).collide(spec.collide);
        let a = spec.a.as_deref().map(|name| bodies[indices[name]]);
        physics.add_joint(a, bodies[indices[spec.b.as_str()]], joint)?;
    }
    Ok((physics, bodies))
}

impl Engine for Bare {
    fn new(scene: &Scene, threads: usize) -> Self {
        let (physics, bodies) = build(scene).expect("the scene has been checked");
        let workers = Workers::with_threads(threads).expect("threads start");
        Self { physics, workers, bodies, step_seconds: (1.0 / scene.hz) as f32 }
    }

    fn apply(&mut self, body: usize, change: Change) {
        let (physics, body) = (&mut self.physics, self.bodies[body]);
        let outcome = match change {
            Change::Position(position) => physics
                .state(body)
                .and_then(|state| physics.teleport(body, Isometry::new(position, state.pose.rotation))),
            Change::Velocity(velocity) => physics.set_velocity(body, velocity),
        };
        outcome.expect("the action has been checked");
    }

    fn forbid_sleep(&mut self) {
        let mut settings = self.physics.settings();
        settings.sleep = false;
        self.physics.set_settings(settings).expect("the settings were valid before");
    }

    fn step(&mut self) {
        self.physics.step(&mut self.workers, self.step_seconds).expect("the time step has been checked");
    }

    fn cast(&self, rays: &[scene::Ray]) -> usize {
        let physics = &self.physics;
        count_in_parallel(rays, self.workers.threads(), |ray| {
            matches!(physics.cast_ray(ray.origin, ray.direction, ray.length, &Filter::new()), Ok(Some(_)))
        })
    }

    fn motion(&self, body: usize) -> Motion {
        let state = self.physics.state(self.bodies[body]).expect("no body is removed");
        Motion {
            position: state.pose.position.into(),
            rotation: state.pose.rotation.to_array(),
            velocity: state.velocity.into(),
            angular_velocity: state.angular_velocity.into(),
            asleep: state.asleep,
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    sinew_bench_common::main::<Bare>()
}
