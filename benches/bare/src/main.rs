//! The physics and soft-body crates with no entities, transforms or interpolation.

mod cores;

use std::cell::RefCell;
use std::collections::HashMap;

use sinew_bench_common::scene::{self, Change, JointKind, Kind, Scene};
use sinew_bench_common::soft::{Particles, SoftBody as SoftSpec};
use sinew_bench_common::{Engine, Motion, Query, Refusal, count_in_parallel};
use sinew_core::glam::Quat;
use sinew_core::{Isometry, Workers};
use sinew_physics::{Body, BodyId, BodyKind, Collider, Error, Filter, Joint, JointId, Motor, Physics, Shape, Walker};
use sinew_soft::{SoftBodies, SoftBody, SoftSolver};

struct Bare {
    physics: Physics,
    workers: Workers,
    bodies: Vec<BodyId>,
    joints: Vec<JointId>,
    step_seconds: f32,
    soft: SoftBodies,
    /// The same with no pressure, since a balloon starts blown up.
    limp: SoftBodies,
    solver: SoftSolver,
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

fn add_body(physics: &mut Physics, spec: &scene::Body, shape: Shape) -> Result<BodyId, Error> {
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
    let collider = Collider::new(shape).density(spec.density).friction(spec.friction).restitution(spec.restitution);
    physics.add_body(pose(spec.position, spec.rotation), body, [collider])
}

fn joint(spec: &scene::Joint) -> Joint {
    let joint = match spec.kind {
        JointKind::Ball => Joint::ball(spec.anchor),
        JointKind::Hinge => Joint::hinge(spec.anchor, spec.axis),
        JointKind::Slider => Joint::slider(spec.anchor, spec.axis),
        JointKind::Fixed => Joint::fixed(spec.anchor),
    };
    let joint = spec.limits.map_or(joint, |[low, high]| joint.limits(low, high)).collide(spec.collide);
    spec.motor.map_or(joint, |motor| joint.motor(Motor::speed(motor.speed).max_force(motor.max_force)))
}

fn walker(spec: &scene::Walker) -> Walker {
    let walker = Walker::new().velocity(spec.velocity).radius(spec.radius).height(spec.height);
    walker.step_height(spec.step_height).max_slope(spec.max_slope_degrees.to_radians())
}

fn soft_body(spec: &SoftSpec) -> Result<(SoftBody, scene::Vector), Error> {
    Ok(match *spec {
        SoftSpec::Cloth { corner, edges, cells, stiffness, bending, self_collision, .. } => (
            SoftBody::cloth([0.0; 3], edges, cells)
                .stiffness(stiffness)
                .bending(bending)
                .self_collision(self_collision),
            corner,
        ),
        SoftSpec::Solid { shape: ref own, position, cell, youngs_modulus, .. } => {
            (SoftBody::solid(&shape(own)?).cell(cell).youngs_modulus(youngs_modulus), position)
        }
        SoftSpec::Balloon { shape: ref own, position, cell, stiffness, bending, pressure, .. } => (
            SoftBody::balloon(&shape(own)?).cell(cell).stiffness(stiffness).bending(bending).pressure(pressure),
            position,
        ),
    })
}

fn particles(soft: &SoftBodies) -> Vec<Particles> {
    let read = |state: &sinew_soft::SoftState| Particles {
        points: state.vertices([0.0; 3], 1.0).map(Into::into).collect(),
        triangles: state.triangles().to_vec(),
        ..Particles::default()
    };
    soft.iter().map(read).collect()
}

impl Engine for Bare {
    fn new(scene: &Scene, threads: usize) -> Result<Self, Refusal> {
        if !scene.cars().is_empty() {
            return Err("vehicles are no part of the physics crate".into());
        }
        let mut physics = Physics::new();
        let mut settings = physics.settings();
        (settings.gravity, settings.sleep) = (scene.gravity.into(), scene.sleep);
        physics.set_settings(settings)?;
        let (mut bodies, mut shapes) = (Vec::new(), HashMap::<String, Shape>::new());
        for spec in &scene.bodies {
            let key = spec.shape.key();
            let shared = shapes.get(&key).cloned().map_or_else(|| shape(&spec.shape), Ok)?;
            shapes.insert(key, shared.clone());
            bodies.push(add_body(&mut physics, spec, shared)?);
        }
        let joints = (scene.links())
            .map(|(spec, a, b)| physics.add_joint(a.map(|a| bodies[a]), bodies[b], joint(spec)))
            .collect::<Result<_, _>>()?;
        for spec in &scene.walkers {
            physics.add_walker(spec.position, walker(spec))?;
        }
        let (workers, [mut soft, mut limp]) = (Workers::with_threads(threads)?, <[SoftBodies; 2]>::default());
        for (id, spec) in (0..).zip(&scene.soft_bodies) {
            let (body, position) = soft_body(spec)?;
            let body = body.mass(spec.mass());
            soft.set(&mut physics, id, &body, position)?;
            let body = if matches!(spec, SoftSpec::Balloon { .. }) { body.pressure(0.0) } else { body };
            limp.set(&mut physics, id, &body, position)?;
        }
        Ok(Self {
            physics,
            workers,
            bodies,
            joints,
            step_seconds: (1.0 / scene.hz) as f32,
            soft,
            limp,
            solver: SoftSolver::default(),
        })
    }

    fn soft_bodies(&self) -> Vec<Particles> {
        particles(&self.soft)
    }

    fn soft_bodies_at_rest(&self) -> Vec<Particles> {
        particles(&self.limp)
    }

    fn apply(&mut self, change: Change) {
        let Self { physics, bodies, joints, .. } = self;
        let outcome = match change {
            Change::Position(body, position) => physics
                .state(bodies[body])
                .and_then(|state| physics.teleport(bodies[body], Isometry::new(position, state.pose.rotation))),
            Change::Velocity(body, velocity) => physics.set_velocity(bodies[body], velocity),
            Change::RemoveBody(body) => physics.remove_body(bodies[body]),
            Change::RemoveJoint(joint) => physics.remove_joint(joints[joint]),
        };
        outcome.expect("the action has been checked");
    }

    fn forbid_sleep(&mut self) {
        let mut settings = self.physics.settings();
        settings.sleep = false;
        self.physics.set_settings(settings).expect("the settings were valid before");
    }

    fn step(&mut self) {
        let Self { physics, workers, step_seconds, soft, solver, .. } = self;
        let count = soft.iter().len();
        let is_good = match count {
            0 => physics.step(workers, *step_seconds).is_ok(),
            _ => workers.run(|team| soft.step(solver, physics, team, *step_seconds)).is_ok(),
        };
        assert!(is_good, "the time step has been checked");
    }

    fn ask(&self, query: &Query, rays: &[scene::Ray]) -> usize {
        thread_local!(static HITS: RefCell<Vec<sinew_physics::ColliderId>> = RefCell::default());
        let (physics, threads) = (&self.physics, self.workers.threads());
        let probe = |spec| shape(spec).expect("the shape has a size");
        match query {
            Query::Ray => count_in_parallel(rays, threads, |ray| {
                matches!(physics.cast_ray(ray.origin, ray.direction, ray.length, &Filter::new()), Ok(Some(_)))
            }),
            Query::Cast(spec) => {
                let probe = probe(spec);
                count_in_parallel(rays, threads, |ray| {
                    let hit = physics.cast_shape(&probe, ray.origin, ray.direction, ray.length, &Filter::new());
                    matches!(hit, Ok(Some(_)))
                })
            }
            Query::Overlap(spec) => {
                let probe = probe(spec);
                count_in_parallel(rays, threads, |ray| {
                    HITS.with_borrow_mut(|hits| {
                        physics.overlapping(&probe, ray.origin, &Filter::new(), hits).is_ok() && !hits.is_empty()
                    })
                })
            }
        }
    }

    fn motion(&self, body: usize) -> Motion {
        let state = self.physics.state(self.bodies[body]).expect("a removed body is not traced");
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
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [flag, cores, scene] if flag == "--cores" => cores::main(cores.parse()?, scene),
        _ => sinew_bench_common::main::<Bare>(),
    }
}
