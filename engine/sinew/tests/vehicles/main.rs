//! Vehicles and mechanisms against closed forms, at every tick rate.

mod dynamics;
mod games;
mod ground;
mod kinds;
mod mechanisms;
mod powertrain;

use sinew::glam::Vec3;
use sinew::hecs::{Entity, World};
use sinew::vehicle::{WheelInput, WheelState};
use sinew::{
    Body, BodyState, Collider, Drive, FixedClock, Shape, Simulation, Spring, Transform, Vehicle, Wheel, Workers,
};

const G: f32 = 9.81;
/// Of the test car, in kg, m and kg·m².
const MASS: f32 = 1500.0;
const RADIUS: f32 = 0.3;
const INERTIA: f32 = 0.9;
const HALF_TRACK: f32 = 0.8;
const HALF_BASE: f32 = 1.4;
/// Its mass with what its turning wheels add.
const ROLLING_MASS: f32 = MASS + 4.0 * INERTIA / (RADIUS * RADIUS);

struct Road {
    world: World,
    sim: Simulation,
    hz: f32,
}

/// An empty world for each tick rate.
fn worlds() -> impl Iterator<Item = Road> {
    [60.0, 30.0, 120.0, 240.0].into_iter().map(|hz| {
        println!("at {hz} Hz");
        Road::empty(hz)
    })
}

/// Each with a floor of friction 1.
fn roads() -> impl Iterator<Item = Road> {
    worlds().map(|road| road.with_floor(1.0))
}

#[track_caller]
fn assert_near(what: &str, value: f32, expected: f32, within: f32) {
    assert!((value - expected).abs() <= within, "{what} is {value}, not {expected} within {within}");
}

#[track_caller]
fn assert_share(what: &str, value: f32, expected: f32, share: f32) {
    assert_near(what, value, expected, share * expected.abs());
}

fn cuboid(half: impl Into<Vec3>) -> Collider {
    Collider::new(Shape::cuboid(half).unwrap())
}

/// The test car, with no drag and no losses: front +X, front -X, rear +X, rear -X.
fn test_car(edit: impl Fn(Wheel) -> Wheel) -> Vehicle {
    let wheel = |[x, z]: [f32; 2]| {
        let wheel = Wheel::at([x * HALF_TRACK, -0.35, z * HALF_BASE]).radius(RADIUS).inertia(INERTIA).travel(0.3);
        edit(wheel.spring(Spring::stiffness(35e3, 3e3)).grip(0.8).slide_grip(0.8).rolling_resistance(0.0))
    };
    Vehicle::car().drag(0.0).wheels([[1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]].map(wheel))
}

impl Road {
    fn empty(hz: f32) -> Self {
        Self { world: World::new(), sim: Simulation::with(FixedClock::new(hz.into()).unwrap(), Workers::serial()), hz }
    }

    fn with_floor(mut self, friction: f32) -> Self {
        self.world.spawn((Transform::at(0.0, -0.5, 0.0), cuboid([9000.0, 0.5, 9000.0]).friction(friction)));
        self
    }

    /// Tilts gravity, so that the floor rises along +Z at that gradient.
    fn sloped(mut self, gradient: f32) -> Self {
        let mut settings = self.sim.settings();
        settings.gravity = Vec3::new(0.0, -1.0, -gradient).normalize() * G;
        self.sim.set_settings(settings).unwrap();
        self
    }

    /// The test car's body at its height of rest.
    fn add(&mut self, vehicle: Vehicle, speed: f32) -> Entity {
        self.add_sized(vehicle, ([0.8, 0.15, 1.8], MASS), [0.0, 0.545, 0.0], speed)
    }

    fn add_sized(
        &mut self,
        vehicle: Vehicle,
        (half, mass): ([f32; 3], f32),
        [x, y, z]: [f32; 3],
        speed: f32,
    ) -> Entity {
        let car = self.world.spawn((
            Transform::at(x, y, z),
            Body::dynamic().mass(mass).velocity(Vec3::Z * speed),
            cuboid(half),
            vehicle,
        ));
        self.sim.sync(&mut self.world).unwrap();
        car
    }

    fn run(&mut self, seconds: f32) {
        self.watch(seconds, |_| {});
    }

    fn watch(&mut self, seconds: f32, mut each: impl FnMut(&mut Self)) {
        for _ in 0..(seconds * self.hz).round() as u32 {
            self.sim.step(&mut self.world).unwrap();
            each(self);
        }
    }

    fn drive(&mut self, car: Entity, drive: Drive, seconds: f32) {
        self.sim.drive(car, drive).unwrap();
        self.run(seconds);
    }

    /// Gives the front wheels one input, and the rear ones another.
    fn axles(&mut self, car: Entity, front: WheelInput, rear: WheelInput) {
        self.sim.drive_wheels(car, &[front, front, rear, rear]).unwrap();
    }

    fn state(&self, entity: Entity) -> BodyState {
        self.sim.state(entity).unwrap()
    }

    fn speed(&self, car: Entity) -> f32 {
        self.sim.vehicle(car).unwrap().speed()
    }

    fn wheels(&self, car: Entity) -> Vec<WheelState> {
        self.sim.vehicle(car).unwrap().wheels().collect()
    }

    fn up(&self, entity: Entity) -> Vec3 {
        self.state(entity).pose.rotation * Vec3::Y
    }

    /// The mean over the next so many seconds.
    fn acceleration(&mut self, entity: Entity, seconds: f32) -> Vec3 {
        let before = self.state(entity).velocity;
        self.run(seconds);
        (self.state(entity).velocity - before) / seconds
    }
}

fn free() -> WheelInput {
    WheelInput::default()
}

fn throttle(share: f32) -> Drive {
    Drive::default().throttle(share)
}
