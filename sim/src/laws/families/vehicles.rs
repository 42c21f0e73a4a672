//! Vehicles of any size, with no tuning.

use serde_json::{Value, json};
use sinew::glam::{Quat, Vec3};

use super::builder::{GRAVITY, SceneBuilder};
use super::shapes::cuboid;

/// Half of a body's extents, in lengths, and its default wheels' radius.
const CAR: Vec3 = Vec3::new(0.21, 0.08, 0.5);
const RADIUS: f32 = 0.085;
/// The height of its underside at rest, in radii.
const CLEARANCE: f32 = 0.9;
/// In metres, from a toy to a mining lorry.
const LENGTHS: [f32; 2] = [0.2, 15.0];

impl SceneBuilder {
    /// Makes the scene's size a vehicle's length, and its floor wide enough to drive on.
    fn road(&mut self) {
        self.size = self.spread(LENGTHS[0], LENGTHS[1]);
        let half = Vec3::new(1.0, 0.01, 1.0) * (100.0 * self.size).max(100.0);
        self.fixed(cuboid(half), Vec3::NEG_Y * half.y);
    }

    /// A vehicle with no drag, `lift` over where it rests. It gives its body and its name.
    fn vehicle(&mut self, kind: &str, place: Vec3, rotation: Quat, lift: f32) -> (usize, Value) {
        let (half, mass) = (
            CAR * self.size,
            self.between(50.0, 400.0) * CAR.element_product() * 8.0 * self.size * self.size * self.size,
        );
        let body = self.body(cuboid(half), place.with_y(half.y + CLEARANCE * RADIUS * self.size + lift), mass);
        self.set(body, "rotation", rotation);
        let name = self.editable.list("bodies")[body]["name"].clone();
        self.editable.list_mut("vehicles").push(json!({ "body": name, "kind": kind, "drag": 0 }));
        (body, name)
    }

    /// Up to `count` kerbs and ramps that a wheel can climb, from `reach` lengths out.
    fn kerbs(&mut self, count: usize, reach: f32) {
        for _ in 0..self.count(0, count) {
            let half = Vec3::new(2.0, self.between(0.1, 0.6) * RADIUS, self.between(0.05, 1.0)) * self.size;
            let kerb = self.fixed(cuboid(half), self.heading() * (self.between(reach, 2.0 * reach) * self.size));
            self.set(kerb, "rotation", self.yaw());
        }
    }
}

/// Braked, on a gentle slope.
pub(super) fn parked(s: &mut SceneBuilder) {
    s.road();
    let (_, name) = s.vehicle(s.pick(&["car", "tracked"]), Vec3::ZERO, s.yaw(), 0.0);
    s.act(0.0, &name, "drive", json!({ "brake": 1 }));
    s.slope(s.pick(&[0.0, s.between(0.0, 0.05)]), s.heading());
    s.lasts(6.0);
}

/// It sets off, turns and brakes, for too short a time to drift apart.
pub(super) fn drive(s: &mut SceneBuilder) {
    s.road();
    let (_, name) = s.vehicle(s.pick(&["car", "car", "tracked"]), Vec3::ZERO, s.yaw(), 0.0);
    let seconds = 2.0 * (s.size / GRAVITY).sqrt();
    s.act(0.0, &name, "drive", json!({ "throttle": s.between(-0.5, 0.5), "steer": s.between(-1.0, 1.0) }));
    s.act(0.6 * seconds, &name, "drive", json!({ "brake": s.between(0.0, 1.0) }));
    s.lasts(seconds);
}

/// With no engine and no brake, it is dropped or rolls over kerbs.
pub(super) fn coast(s: &mut SceneBuilder) {
    s.road();
    let (rotation, lift) = (s.yaw(), s.pick(&[0.0, s.between(0.0, 1.0)]) * s.size);
    let (body, _) = s.vehicle(s.pick(&["car", "car", "tracked"]), Vec3::ZERO, rotation, lift);
    s.set(body, "velocity", rotation * Vec3::new(s.between(-0.2, 0.2), 0.0, 1.0) * s.speed(0.5, 5.0));
    s.kerbs(12, 3.0);
}

/// Several of all kinds, under random orders.
pub(super) fn derby(s: &mut SceneBuilder) {
    s.road();
    for index in 0..s.count(2, 6) {
        let kind = s.pick(&["car", "car", "motorcycle", "tracked", "trailer", "boat"]);
        let (body, name) = s.vehicle(kind, Vec3::X * (1.2 * s.size * index as f32), s.rotation(), s.size);
        s.set(body, "velocity", s.heading() * s.speed(0.1, 5.0));
        for _ in 0..s.count(1, 5) {
            let drive =
                json!({ "throttle": s.between(-1.0, 1.0), "steer": s.between(-1.0, 1.0), "handbrake": s.chance(0.2) });
            s.act(s.between(0.0, 3.0), &name, "drive", drive);
        }
    }
    s.kerbs(6, 1.0);
}
