//! Rigid bodies against closed forms, at many sizes and tick rates.

mod compounds;
mod contacts;
mod determinism;
mod edits;
mod faces;
mod impacts;
mod laws;
mod seams;
mod sides;
mod slices;
mod stacks;
mod sweeps;

use glam::Vec3;
use sinew_core::{Isometry, Workers};
use sinew_physics::{Body, BodyId, BodyState, Collider, Physics, Settings, Shape};

const GRAVITY: f32 = 9.81;
const TICK_RATES: [f32; 4] = [30.0, 60.0, 144.0, 240.0];

struct World {
    physics: Physics,
    hz: f32,
}

impl World {
    fn new(hz: f32) -> Self {
        Self { physics: Physics::new(), hz }
    }

    /// With a static floor whose top is at zero.
    fn with_floor(hz: f32) -> Self {
        let mut world = Self::new(hz);
        world.add([0.0, -0.5, 0.0], Body::fixed(), cuboid([200.0, 0.5, 200.0]));
        world
    }

    fn tuned(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = self.physics.settings();
        change(&mut settings);
        self.physics.set_settings(settings).unwrap();
        self
    }

    fn weightless(self) -> Self {
        self.tuned(|settings| settings.gravity = Vec3::ZERO)
    }

    fn sleepless(self) -> Self {
        self.tuned(|settings| settings.sleep = false)
    }

    fn add(&mut self, pose: impl Into<Isometry>, body: Body, collider: impl Into<Collider>) -> BodyId {
        self.physics.add_body(pose, body, [collider]).unwrap()
    }

    fn step(&mut self) {
        self.physics.step(&mut Workers::serial(), self.hz.recip()).unwrap();
    }

    /// Calls `watch` after every step.
    fn watch(&mut self, seconds: f32, mut watch: impl FnMut(&mut Self)) {
        for _ in 0..(seconds * self.hz).round() as u32 {
            self.step();
            watch(self);
        }
    }

    fn run(&mut self, seconds: f32) {
        self.watch(seconds, |_| {});
    }

    fn state(&self, id: BodyId) -> BodyState {
        self.physics.state(id).unwrap()
    }

    fn position(&self, id: BodyId) -> Vec3 {
        self.state(id).pose.position
    }
}

fn cuboid(half_extents: impl Into<Vec3>) -> Collider {
    Shape::cuboid(half_extents).unwrap().into()
}

fn cube(half: f32) -> Collider {
    cuboid([half; 3])
}

fn ball(radius: f32) -> Collider {
    Shape::sphere(radius).unwrap().into()
}

/// One solid of each kind, each reaching `half` below its origin.
fn solids(half: f32) -> Vec<(&'static str, Collider)> {
    let corners: Vec<Vec3> =
        (0..8).map(|bits| Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -half } else { half }))).collect();
    let slab = Shape::cuboid([0.5 * half, half, half]).unwrap();
    let on_side = Isometry::new([0.0; 3], sinew_core::math::rotation_about(Vec3::X, std::f32::consts::FRAC_PI_2));
    let shapes = [
        ("sphere", Shape::sphere(half)),
        ("box", Shape::cuboid([half; 3])),
        ("capsule", Shape::compound([(on_side, Shape::capsule(half, 0.3 * half).unwrap())])),
        ("cylinder", Shape::cylinder(half, half)),
        ("cone", Shape::cone(half, half)),
        ("hull", Shape::hull(&corners)),
        ("compound", Shape::compound([-0.5, 0.5].map(|side| ([side * half, 0.0, 0.0], slab.clone())))),
    ];
    shapes.into_iter().map(|(name, shape)| (name, shape.unwrap().into())).collect()
}

/// A square grid of triangles that share no vertex.
fn unwelded_grid(cells: u32, cell: f32, height: impl Fn(f32, f32) -> f32) -> Collider {
    let corner = |x: u32, z: u32| {
        let [x, z] = [x, z].map(|index| (index as f32 - 0.5 * cells as f32) * cell);
        Vec3::new(x, height(x, z), z)
    };
    let cells = (0..cells).flat_map(|x| (0..cells).map(move |z| (x, z)));
    let corners = cells.flat_map(|(x, z)| [(x, z), (x, z + 1), (x + 1, z), (x + 1, z), (x, z + 1), (x + 1, z + 1)]);
    let vertices: Vec<Vec3> = corners.map(|(x, z)| corner(x, z)).collect();
    let triangles: Vec<[u32; 3]> =
        (0..vertices.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
    Shape::mesh(&vertices, &triangles).unwrap().into()
}

/// Collects what is wrong over many variants, so that one run shows them all.
#[derive(Default)]
struct Misses(Vec<String>);

impl Misses {
    fn near(&mut self, what: impl std::fmt::Debug, got: f32, wanted: f32, tolerance: f32) {
        if !(wanted - tolerance..=wanted + tolerance).contains(&got) {
            self.0.push(format!("{what:?}: got {got}, wanted {wanted} ± {tolerance}"));
        }
    }

    fn assert_none(self) {
        assert!(self.0.is_empty(), "{} misses:\n{}", self.0.len(), self.0.join("\n"));
    }
}

#[track_caller]
fn assert_near(got: f32, wanted: f32, tolerance: f32) {
    assert!((got - wanted).abs() <= tolerance, "got {got}, wanted {wanted} ± {tolerance}");
}
