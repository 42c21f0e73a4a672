mod company;
mod jumping;
mod moving;
mod pushes;
mod steady_motion;
mod strength;
mod terrain;

use glam::{Quat, Vec3};
use sinew_core::{Isometry, Workers};
use sinew_physics::{Body, BodyId, Physics, Shape, Walker, WalkerState};

use crate::samples::as_mesh;

/// A world in one of the settings that a walker must not notice. Places are given and read around `origin`.
struct Stage {
    physics: Physics,
    hz: f32,
    origin: Vec3,
    /// Whether blocks are triangle meshes rather than boxes.
    meshes: bool,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "at {} Hz around {} with meshes {}", self.hz, self.origin, self.meshes)
    }
}

/// Each has a floor whose top is at height 0.
fn stages() -> impl Iterator<Item = Stage> {
    let places = [(Vec3::ZERO, false), (Vec3::ZERO, true), (Vec3::new(4000.0, 0.0, -3000.0), false)];
    [30.0, 60.0, 240.0].into_iter().flat_map(move |hz| places.map(|(origin, meshes)| Stage::new(hz, origin, meshes)))
}

impl Stage {
    fn new(hz: f32, origin: Vec3, meshes: bool) -> Self {
        let mut stage = Self { physics: Physics::new(), hz, origin, meshes };
        stage.block([0.0, -0.5, 0.0], [500.0, 0.5, 500.0]);
        stage
    }

    fn add(&mut self, centre: impl Into<Vec3>, rotation: Quat, body: Body, half: impl Into<Vec3>) -> BodyId {
        let shape = Shape::cuboid(half).unwrap();
        let shape = if self.meshes && body.mass.is_none() { as_mesh(&shape) } else { shape };
        self.physics.add_body(Isometry::new(self.origin + centre.into(), rotation), body, [shape]).unwrap()
    }

    fn block(&mut self, centre: impl Into<Vec3>, half: impl Into<Vec3>) -> BodyId {
        self.add(centre, Quat::IDENTITY, Body::fixed(), half)
    }

    fn walker(&mut self, feet: impl Into<Vec3>, walker: Walker) -> BodyId {
        self.physics.add_walker(self.origin + feet.into(), walker).unwrap()
    }

    fn state(&self, id: BodyId) -> WalkerState {
        self.physics.walker_state(id).unwrap()
    }

    fn at(&self, id: BodyId) -> Vec3 {
        self.physics.state(id).unwrap().pose.position - self.origin
    }

    fn run(&mut self, seconds: f32) {
        self.watch(seconds, |_| {});
    }

    /// Calls `check` after every step.
    fn watch(&mut self, seconds: f32, mut check: impl FnMut(&Self)) {
        for _ in 0..(seconds * self.hz).round() as usize {
            self.physics.step(&mut Workers::serial(), self.hz.recip()).unwrap();
            check(self);
        }
    }

    #[track_caller]
    fn assert_at(&self, id: BodyId, expected: impl Into<Vec3>, tolerance: f32) {
        let (at, expected) = (self.at(id), expected.into());
        assert!(at.abs_diff_eq(expected, tolerance), "{at} is not {expected} {self}");
    }
}

fn going(x: f32, z: f32) -> Walker {
    Walker::new().velocity([x, 0.0, z])
}

#[test]
fn bad_values_are_refused_and_change_nothing() {
    let mut stage = Stage::new(60.0, Vec3::ZERO, false);
    let (id, block) = (stage.walker(Vec3::ZERO, Walker::new()), stage.block([9.0; 3], [1.0; 3]));
    let (physics, good) = (&mut stage.physics, Walker::new());
    let before = crate::samples::hash(physics);
    for bad in [
        good.radius(0.0),
        good.height(0.5),
        good.max_slope(2.0),
        good.step_height(-1.0),
        good.mass(0.0),
        going(f32::NAN, 0.0),
    ] {
        assert!(physics.add_walker(Vec3::ZERO, bad).is_err() && physics.set_walker(id, bad).is_err());
        assert!(physics.move_and_slide(&bad, &mut WalkerState::default(), 0.1, None).is_err());
    }
    assert!(physics.jump(id, f32::NAN).is_err() && physics.knock_back(id, Vec3::INFINITY).is_err());
    assert!(
        physics.set_walker_state(id, &WalkerState::at(Vec3::NAN)).is_err() && physics.walk(block, Vec3::X).is_err()
    );
    assert_eq!(crate::samples::hash(physics), before);
    physics.remove_body(id).unwrap();
    let heir = stage.block([9.0; 3], [1.0; 3]);
    assert!(heir.index() == id.index() && !stage.physics.is_walker(heir));
}

#[test]
fn prediction_gives_the_stages_bits() {
    let mut stage = Stage::new(60.0, Vec3::ZERO, true);
    stage.block([2.0, 0.1, 0.0], [0.5, 0.1, 9.0]);
    stage.block([4.0, 1.0, 0.0], [0.5, 1.0, 9.0]);
    let id = stage.walker([0.0, 0.3, 0.0], Walker::new());
    let inputs: Vec<Walker> = (0..150).map(|step| going(2.0, 0.01 * step as f32).crouching(step % 50 > 30)).collect();
    let mut predicted = stage.state(id);
    for (step, input) in inputs.iter().enumerate() {
        if step == 70 {
            predicted.jump(3.0);
        }
        stage.physics.move_and_slide(input, &mut predicted, 1.0 / 60.0, Some(id)).unwrap();
    }
    let start = stage.state(id);
    for _replay in 0..2 {
        stage.physics.set_walker_state(id, &start).unwrap();
        for (step, input) in inputs.iter().enumerate() {
            if step == 70 {
                stage.physics.jump(id, 3.0).unwrap();
            }
            stage.physics.set_walker(id, *input).unwrap();
            stage.run(1.0 / 60.0);
        }
        assert_eq!(stage.state(id), predicted);
    }
    assert!((predicted.feet().x - 3.2).abs() < 1e-3);
}

#[test]
fn teleports_and_shifts_of_the_origin_take_a_walker_along() {
    let mut stage = Stage::new(60.0, Vec3::ZERO, false);
    let id = stage.walker(Vec3::ZERO, going(1.0, 0.0));
    stage.run(1.0);
    stage.physics.teleport(id, [10.0, 0.0, 5.0]).unwrap();
    stage.run(1.0);
    stage.physics.shift_origin([10.0, 1.0, 0.0]).unwrap();
    stage.run(1.0);
    stage.assert_at(id, [2.0, -1.0, 5.0], 1e-4);
    stage.physics.set_body(id, stage.physics.body(id).unwrap().enabled(false)).unwrap();
    stage.run(1.0);
    stage.assert_at(id, [2.0, -1.0, 5.0], 1e-4);
}
