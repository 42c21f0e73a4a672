//! A world for one test, in a frame that is turned and moved, at one of the tick rates.

use glam::{Quat, Vec3};
use sinew_core::{Isometry, Random, Workers};
use sinew_physics::{Body, BodyId, BodyState, Joint, JointId, JointState, Physics, Shape};

pub const GRAVITY: f32 = 9.81;

/// Tests give and read everything in the rig's frame, in which gravity is along -Y.
pub struct Rig {
    pub physics: Physics,
    pub hz: f32,
    frame: Isometry,
    workers: Workers,
}

/// A rig for each tick rate from 30 to 240 Hz, each turned another way.
pub fn rigs() -> impl Iterator<Item = Rig> {
    let mut random = Random::new(7);
    [60.0, 30.0, 120.0, 240.0].into_iter().map(move |hz| {
        let frame = Isometry::new(random.direction() * 3.0, random.rotation());
        println!("at {hz} Hz");
        Rig::new(hz, if hz == 60.0 { Isometry::IDENTITY } else { frame })
    })
}

pub fn weightless_rigs() -> impl Iterator<Item = Rig> {
    rigs().map(|rig| rig.with_gravity(0.0))
}

#[track_caller]
pub fn assert_near(what: &str, value: f32, expected: f32, within: f32) {
    assert!((value - expected).abs() <= within, "{what} is {value}, not {expected} within {within}");
}

#[track_caller]
pub fn assert_vector(what: &str, value: Vec3, expected: impl Into<Vec3>, within: f32) {
    let expected = expected.into();
    assert!(value.distance(expected) <= within, "{what} is {value}, not {expected} within {within}");
}

/// The mean time between upward crossings of the middle of a signal's range, in samples.
pub fn period(samples: &[f32]) -> f32 {
    let (low, high) = samples.iter().fold((f32::MAX, f32::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    let middle = 0.5 * (low + high);
    let rising = samples.windows(2).enumerate().filter(|(_, pair)| pair[0] < middle && pair[1] >= middle);
    let times: Vec<f32> = rising.map(|(index, pair)| index as f32 + (middle - pair[0]) / (pair[1] - pair[0])).collect();
    (times[times.len() - 1] - times[0]) / (times.len() - 1) as f32
}

pub fn cube(half: f32) -> Shape {
    Shape::cuboid([half; 3]).unwrap()
}

pub fn sphere(radius: f32) -> Shape {
    Shape::sphere(radius).unwrap()
}

impl Rig {
    pub fn new(hz: f32, frame: Isometry) -> Self {
        let mut physics = Physics::new();
        let mut settings = physics.settings();
        settings.sleep = false;
        physics.set_settings(settings).unwrap();
        Self { physics, hz, frame, workers: Workers::serial() }.with_gravity(GRAVITY)
    }

    /// At 60 Hz in the world's own frame, with every setting at its default.
    pub fn plain() -> Self {
        Self { physics: Physics::new(), hz: 60.0, frame: Isometry::IDENTITY, workers: Workers::serial() }
    }

    pub fn with_gravity(mut self, gravity: f32) -> Self {
        let mut settings = self.physics.settings();
        settings.gravity = self.vector([0.0, -gravity, 0.0]);
        self.physics.set_settings(settings).unwrap();
        self
    }

    pub fn with_workers(self, workers: Workers) -> Self {
        Self { workers, ..self }
    }

    pub fn vector(&self, vector: impl Into<Vec3>) -> Vec3 {
        self.frame.rotation * vector.into()
    }

    pub fn pose(&self, position: impl Into<Vec3>, rotation: Quat) -> Isometry {
        self.frame * Isometry::new(position, rotation)
    }

    pub fn add(&mut self, position: impl Into<Vec3>, body: Body, shape: Shape) -> BodyId {
        self.add_turned(position, Quat::IDENTITY, body, shape)
    }

    pub fn add_turned(&mut self, position: impl Into<Vec3>, rotation: Quat, body: Body, shape: Shape) -> BodyId {
        let body = body.velocity(self.vector(body.velocity)).angular_velocity(self.vector(body.angular_velocity));
        self.physics.add_body(self.pose(position, rotation), body, [shape]).unwrap()
    }

    /// The joint's anchors and axis are in the rig's frame.
    pub fn join(&mut self, a: impl Into<Option<BodyId>>, b: BodyId, joint: Joint) -> JointId {
        let (a, [on_a, on_b]) = (a.into(), joint.frames());
        let space = |body: Option<BodyId>| body.map_or(Isometry::IDENTITY, |id| self.physics.state(id).unwrap().pose);
        let (on_a, on_b) =
            (space(a).inverse_mul(&(self.frame * on_a)), space(Some(b)).inverse_mul(&(self.frame * on_b)));
        self.physics.add_joint(a, b, joint.local_frames(on_a, on_b)).unwrap()
    }

    pub fn step(&mut self) {
        self.physics.step(&mut self.workers, self.hz.recip()).unwrap();
    }

    pub fn run(&mut self, seconds: f32) {
        self.watch(seconds, |_| ());
    }

    /// A reading after each step.
    pub fn watch<T>(&mut self, seconds: f32, mut read: impl FnMut(&Self) -> T) -> Vec<T> {
        let steps = 0..(seconds * self.hz).round() as usize;
        steps.map(|_| (self.step(), read(self)).1).collect()
    }

    /// The greatest reading after any step. NaN is greater than all.
    pub fn peak(&mut self, seconds: f32, read: impl FnMut(&Self) -> f32) -> f32 {
        self.watch(seconds, read)
            .into_iter()
            .map(|x| if x.is_nan() { f32::INFINITY } else { x })
            .fold(f32::MIN, f32::max)
    }

    pub fn body(&self, id: BodyId) -> BodyState {
        let (mut state, back) = (self.physics.state(id).unwrap(), self.frame.rotation.conjugate());
        state.pose = self.frame.inverse_mul(&state.pose);
        (state.velocity, state.angular_velocity) = (back * state.velocity, back * state.angular_velocity);
        state
    }

    pub fn position(&self, id: BodyId) -> Vec3 {
        self.body(id).pose.position
    }

    pub fn joint(&self, id: JointId) -> JointState {
        let (mut state, back) = (self.physics.joint_state(id).unwrap(), self.frame.rotation.conjugate());
        (state.force, state.torque) = (back * state.force, back * state.torque);
        state
    }

    /// The bodies' potential energy and that of their centres' motion, in joules. All must be dynamic.
    pub fn energy(&self) -> f32 {
        let per_kilogram = |id| GRAVITY * self.position(id).y + 0.5 * self.body(id).velocity.length_squared();
        self.physics.bodies().map(|id| self.physics.mass(id).unwrap() * per_kilogram(id)).sum()
    }

    /// How far apart the anchors of all the joints are, summed.
    pub fn gaps(&self) -> f32 {
        self.physics.joints().map(|id| self.joint(id).offset.length()).sum()
    }
}
