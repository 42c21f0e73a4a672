//! A world and its simulation, with short ways to fill them.

use sinew::hecs::{Entity, World};
use sinew::{Body, Collider, FixedClock, Shape, Simulation, Snapshot, Transform, Workers};

pub const STEP: f32 = 1.0 / 60.0;

pub struct Game {
    pub world: World,
    pub sim: Simulation,
}

pub fn ball() -> Collider {
    Shape::sphere(0.5).unwrap().into()
}

pub fn cube() -> Collider {
    Shape::cuboid([0.5; 3]).unwrap().into()
}

impl Game {
    pub fn new() -> Self {
        Self { world: World::new(), sim: Simulation::with(FixedClock::default(), Workers::serial()) }
    }

    /// With a floor whose top is at zero.
    pub fn with_floor() -> Self {
        let mut game = Self::new();
        game.world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([50.0, 0.5, 50.0]).unwrap())));
        game
    }

    pub fn drop_at(&mut self, position: [f32; 3], collider: Collider) -> Entity {
        self.world.spawn((Transform::from_position(position), Body::dynamic(), collider))
    }

    /// A weightless ball at the origin that moves along x at 60 m/s, so one metre a step.
    pub fn launch(&mut self) -> Entity {
        self.world.spawn((Body::dynamic().gravity_scale(0.0).velocity([60.0, 0.0, 0.0]), ball()))
    }

    pub fn sync(&mut self) {
        self.sim.sync(&mut self.world).unwrap();
    }

    pub fn run(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.sim.step(&mut self.world).unwrap());
    }

    pub fn transform(&self, entity: Entity) -> Transform {
        *self.world.get::<&Transform>(entity).unwrap()
    }

    pub fn hash(&self) -> u64 {
        self.sim.hash(&self.world).unwrap()
    }

    pub fn save(&mut self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        self.sim.save(&mut self.world, &mut snapshot).unwrap();
        snapshot
    }
}

#[track_caller]
pub fn assert_near(got: f32, wanted: f32, within: f32) {
    assert!((got - wanted).abs() <= within, "got {got}, wanted {wanted} within {within}");
}
