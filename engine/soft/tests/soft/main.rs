//! Soft bodies against closed forms and laws.

mod contacts;
mod edits;
mod ground;
mod loads;
mod materials;
mod sameness;

use sinew_core::glam::{DVec3, Vec3};
use sinew_core::{DIsometry, Workers};
use sinew_physics::{Body, BodyId, Physics, Shape};
use sinew_soft::{Holder, Pin, Region, SoftBodies, SoftBody, SoftEvent, SoftSolver, SoftState};

const GRAVITY: f32 = 9.81;

struct Lab {
    physics: Physics,
    soft: SoftBodies,
    solver: SoftSolver,
    workers: Workers,
    hz: f32,
    events: Vec<SoftEvent>,
}

impl Lab {
    fn at(hz: f32) -> Self {
        let (physics, soft, solver) = Default::default();
        Self { physics, soft, solver, workers: Workers::serial(), hz, events: Vec::new() }
    }

    fn new() -> Self {
        Self::at(60.0)
    }

    fn with_floor(mut self) -> Self {
        self.fix([0.0, -0.5, 0.0], cuboid([50.0, 0.5, 50.0]));
        self
    }

    fn with_gravity(mut self, gravity: impl Into<Vec3>) -> Self {
        let mut settings = self.physics.settings();
        settings.gravity = gravity.into();
        self.physics.set_settings(settings).unwrap();
        self
    }

    fn fix(&mut self, pose: impl Into<DIsometry>, shape: Shape) -> BodyId {
        self.physics.add_body(pose, Body::fixed(), [shape]).unwrap()
    }

    fn drop(&mut self, pose: impl Into<DIsometry>, body: Body, shape: Shape) -> BodyId {
        self.physics.add_body(pose, body, [shape]).unwrap()
    }

    fn add(&mut self, pose: impl Into<DIsometry>, body: &SoftBody, pins: &[Pin]) -> u64 {
        let id = self.soft.iter().last().map_or(0, |last| last.id() + 1);
        self.soft.set(&mut self.physics, id, body, pose).unwrap();
        self.soft.set_pins(&mut self.physics, id, pins).unwrap();
        id
    }

    fn step(&mut self) {
        let Self { physics, soft, solver, workers, hz, events } = self;
        workers.run(|team| soft.step(solver, physics, team, hz.recip())).unwrap();
        events.extend(solver.events());
    }

    /// What `measure` gives after each step.
    fn watch<T>(&mut self, seconds: f32, mut measure: impl FnMut(&Self) -> T) -> Vec<T> {
        let steps = (seconds * self.hz).round() as usize;
        let mut next = || {
            self.step();
            measure(self)
        };
        (0..steps).map(|_| next()).collect()
    }

    fn run(&mut self, seconds: f32) {
        self.watch(seconds, |_| ());
    }

    fn get(&self, id: u64) -> &SoftState {
        self.soft.get(id).unwrap()
    }

    fn centre(&self, id: u64) -> Vec3 {
        self.get(id).centre_of_mass().0.as_vec3()
    }

    fn points(&self, id: u64) -> Vec<Vec3> {
        self.get(id).vertices([0.0; 3], 1.0).collect()
    }

    fn position(&self, body: BodyId) -> Vec3 {
        self.physics.state(body).unwrap().pose.position
    }

    /// Linear, and angular about the origin, of the soft bodies and of some balls or cubes.
    fn momentum(&self, bodies: &[BodyId]) -> [Vec3; 2] {
        let nodes = self
            .soft
            .iter()
            .flat_map(|it| it.nodes().map(|(at, v, mass)| (at + self.centre(it.id()), v * mass, Vec3::ZERO)));
        let rigid = bodies.iter().map(|&body| {
            let (state, inertia) =
                (self.physics.state(body).unwrap(), self.physics.mobility(body).unwrap().1.inverse());
            (state.pose.position, state.velocity * self.physics.mass(body).unwrap(), inertia * state.angular_velocity)
        });
        let parts = nodes
            .chain(rigid)
            .map(|(at, momentum, spin)| [momentum, at.cross(momentum) + spin].map(|it| it.as_dvec3()));
        parts.fold([DVec3::ZERO; 2], |sum, part| [sum[0] + part[0], sum[1] + part[1]]).map(|it| it.as_vec3())
    }
}

fn cuboid(half_extents: [f32; 3]) -> Shape {
    Shape::cuboid(half_extents).unwrap()
}

fn ball(radius: f32) -> Shape {
    Shape::sphere(radius).unwrap()
}

fn node(index: usize, holder: Holder) -> Pin {
    Pin { region: Region::Node(index), holder }
}

/// What starts at or below a coordinate along an axis, or at or above it for a negative `side`.
fn beyond(axis: usize, side: f32, coordinate: f32, holder: Holder) -> Pin {
    let mut corners = [Vec3::splat(-1e3), Vec3::splat(1e3)];
    corners[usize::from(side > 0.0)][axis] = coordinate + side * 1e-4;
    Pin { region: Region::Box(corners[0], corners[1]), holder }
}

/// A level square about the origin.
fn sheet(side: f32, cells: u32) -> SoftBody {
    SoftBody::cloth([-0.5 * side, 0.0, -0.5 * side], [Vec3::X * side, Vec3::Z * side], [cells; 2])
}

/// The pins of its rim.
fn rim(side: f32) -> [Pin; 4] {
    [(0, 1.0), (0, -1.0), (2, 1.0), (2, -1.0)].map(|(axis, way)| beyond(axis, way, -0.5 * side * way, Holder::World))
}

fn least(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(f32::INFINITY, f32::min)
}

fn most(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(f32::NEG_INFINITY, f32::max)
}

/// The mean time between the rises of a series through zero.
fn period(values: &[f32], hz: f32) -> f32 {
    let rises = values.array_windows().enumerate().filter(|(_, [a, b])| *a < 0.0 && *b >= 0.0);
    let times = Vec::from_iter(rises.map(|(step, [a, b])| step as f32 + a / (a - b)));
    (times[times.len() - 1] - times[0]) / (times.len() - 1) as f32 / hz
}

#[track_caller]
fn assert_within(value: f32, expected: f32, share: f32) {
    assert!((value - expected).abs() <= share * expected.abs(), "{value} is not within {share} of {expected}");
}
