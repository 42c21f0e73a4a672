//! A random scene in the making: its dice, its scales, and the bodies so far.

use std::cell::Cell;

use serde::Serialize;
use serde_json::{Value, json};
use sinew::glam::{Quat, Vec3};
use sinew::{Random, StateHasher, math};

use crate::body::ShapeSpec;
use crate::laws::Law;
use crate::laws::editable::EditableScene;

/// In m/s².
pub(super) const GRAVITY: f32 = 9.81;
/// The least and greatest length of a moving body, in metres.
pub(super) const SIZES: [f32; 2] = [0.01, 100.0];
/// Half of all scenes keep to the sizes that games mostly use.
const COMMON_SIZES: [f32; 2] = [0.1, 3.0];
const MAX_MASS_RATIO: f32 = 1000.0;
const RATES: [u32; 8] = [30, 50, 60, 60, 60, 90, 120, 240];
const SECONDS: f32 = 3.0;
/// In m/s, well under the engine's `max_speed`.
pub(super) const MAX_SPEED: f32 = 300.0;
/// In rad/s, as of a rotor.
pub(super) const MAX_SPIN: f32 = 500.0;
/// The lightest body's kilograms for each cubic metre of the scene's size.
const DENSITIES: [f32; 2] = [10.0, 1000.0];

pub(super) struct SceneBuilder {
    pub law: Law,
    /// A typical body's length, in metres.
    pub size: f32,
    /// Of the lightest body, in kilograms.
    pub light: f32,
    /// Of the heaviest.
    pub heavy: f32,
    pub hz: f32,
    pub editable: EditableScene,
    /// In a cell, so that a throw can be an argument of an edit.
    dice: Cell<Random>,
}

impl SceneBuilder {
    pub fn new(law: Law, seed: u64) -> Self {
        let dice = Cell::new(Random::new(StateHasher::new().add(&seed).add_slice(law.name().as_bytes()).finish()));
        let mut builder =
            Self { law, size: 0.0, light: 0.0, heavy: 0.0, hz: 0.0, editable: EditableScene::default(), dice };
        let [least, greatest] = builder.pick(&[SIZES, COMMON_SIZES]);
        builder.size = builder.spread(least, greatest);
        builder.light = builder.spread(DENSITIES[0], DENSITIES[1]) * builder.size * builder.size * builder.size;
        let ratio = builder.spread(1.0, MAX_MASS_RATIO);
        builder.heavy = builder.light * builder.pick(&[1.0, ratio, ratio, ratio, MAX_MASS_RATIO]);
        let hz = builder.pick(&RATES);
        builder.hz = hz as f32;
        builder.editable.set("hz", hz);
        builder.lasts(SECONDS);
        builder
    }

    fn roll<T>(&self, throw: impl FnOnce(&mut Random) -> T) -> T {
        let mut dice = self.dice.get();
        let outcome = throw(&mut dice);
        self.dice.set(dice);
        outcome
    }

    pub fn between(&self, low: f32, high: f32) -> f32 {
        self.roll(|dice| dice.between(low, high))
    }

    /// With every order of magnitude alike.
    pub fn spread(&self, low: f32, high: f32) -> f32 {
        low * math::pow(high / low, self.between(0.0, 1.0))
    }

    /// From `low` to `high` inclusive.
    pub fn count(&self, low: usize, high: usize) -> usize {
        low + self.roll(|dice| dice.below(high - low + 1))
    }

    pub fn chance(&self, share: f32) -> bool {
        self.between(0.0, 1.0) < share
    }

    pub fn pick<T: Copy>(&self, options: &[T]) -> T {
        options[self.count(0, options.len() - 1)]
    }

    pub fn sign(&self) -> f32 {
        self.pick(&[-1.0, 1.0])
    }

    pub fn direction(&self) -> Vec3 {
        self.roll(Random::direction)
    }

    /// A horizontal direction.
    pub fn heading(&self) -> Vec3 {
        self.yaw() * Vec3::X
    }

    pub fn rotation(&self) -> Quat {
        self.roll(Random::rotation)
    }

    pub fn yaw(&self) -> Quat {
        math::rotation_about(Vec3::Y, self.between(0.0, std::f32::consts::TAU))
    }

    /// A body's length, near the scene's size.
    pub fn length(&self) -> f32 {
        let factor = if self.chance(0.1) { self.spread(0.1, 4.0) } else { self.spread(0.5, 2.0) };
        (self.size * factor).clamp(SIZES[0], SIZES[1])
    }

    pub fn mass(&self) -> f32 {
        self.pick(&[self.light, self.heavy, self.spread(self.light, self.heavy)])
    }

    /// In units of the speed of a fall by half the scene's size.
    pub fn speed(&self, low: f32, high: f32) -> f32 {
        (self.spread(low, high) * (GRAVITY * self.size).sqrt()).min(MAX_SPEED)
    }

    /// The spin at which a body's ends have such a speed.
    pub fn spin(&self, low: f32, high: f32, radius: f32) -> f32 {
        (self.speed(low, high) / radius).min(MAX_SPIN)
    }

    /// Whether the law wants nothing outside the dynamic bodies to act on them.
    pub fn is_isolated(&self) -> bool {
        matches!(self.law, Law::LinearMomentum | Law::AngularMomentum)
    }

    pub fn lasts(&mut self, seconds: f32) {
        self.editable.set("steps", (seconds * self.hz).ceil() as u64);
    }

    /// Ends the run one whole step after that time.
    pub fn ends_after(&mut self, seconds: f32) {
        self.lasts(seconds + 1.0 / self.hz);
    }

    pub fn gravity(&mut self, gravity: Vec3) {
        self.editable.set("gravity", json!(gravity));
    }

    /// Leans gravity by that gradient, which puts level ground on a slope.
    pub fn slope(&mut self, gradient: f32, downhill: Vec3) {
        self.gravity((downhill * gradient - Vec3::Y).normalize() * GRAVITY);
    }

    pub fn fixed(&mut self, shape: ShapeSpec, position: Vec3) -> usize {
        self.add(json!({ "kind": "static", "shape": shape, "position": position }))
    }

    pub fn body(&mut self, shape: ShapeSpec, position: Vec3, mass: f32) -> usize {
        self.add(json!({ "shape": shape, "position": position, "mass": mass }))
    }

    /// A dynamic body of any mass and surface, turned any way.
    pub fn loose(&mut self, shape: ShapeSpec, position: Vec3) -> usize {
        let body = self.body(shape, position, self.mass());
        self.set(body, "rotation", self.rotation());
        self.any_surface(body);
        body
    }

    fn add(&mut self, mut body: Value) -> usize {
        let bodies = self.editable.list_mut("bodies");
        body["name"] = name(bodies.len());
        bodies.push(body);
        bodies.len() - 1
    }

    pub fn set(&mut self, body: usize, key: &str, value: impl Serialize) {
        self.editable.list_mut("bodies")[body][key] = json!(value);
    }

    pub fn any_surface(&mut self, body: usize) {
        self.set(body, "friction", self.pick(&[0.0, 0.6, self.between(0.0, 1.5), self.between(0.0, 1.5)]));
        self.set(body, "restitution", self.pick(&[0.0, 0.0, self.between(0.0, 1.0), self.between(0.8, 1.0)]));
    }

    /// Sets it spinning, more often than not.
    pub fn any_spin(&mut self, body: usize, radius: f32, fastest: f32) {
        if self.chance(0.7) {
            self.set(body, "angular_velocity", self.direction() * self.spin(0.1, fastest, radius));
        }
    }

    /// Holds `b` to `a`, or to the world.
    pub fn join(&mut self, a: Option<usize>, b: usize, mut joint: Value) {
        (joint["a"], joint["b"]) = (a.map_or(Value::Null, name), name(b));
        self.editable.list_mut("joints").push(joint);
    }

    /// Adds to the `walkers`, the `characters` or the `soft_bodies`, and gives the name.
    pub fn person(&mut self, list: &str, mut keys: Value) -> Value {
        let people = self.editable.list_mut(list);
        let name = json!(format!("{}{}", &list[..1], people.len()));
        keys["name"] = name.clone();
        people.push(keys);
        name
    }

    pub fn act(&mut self, seconds: f32, target: &Value, key: &str, value: impl Serialize) {
        let step = ((seconds * self.hz).ceil() as u64).max(1);
        self.editable.list_mut("actions").push(json!({ "step": step, "target": target, key: value }));
    }

    pub fn launch_at(&mut self, seconds: f32, body: usize, velocity: Vec3) {
        self.act(seconds, &name(body), "velocity", velocity);
    }
}

fn name(body: usize) -> Value {
    json!(format!("b{body}"))
}

/// Balls that have been handed out, so that no two bodies start overlapping.
#[derive(Default)]
pub(super) struct Room(Vec<(Vec3, f32)>);

impl Room {
    /// Takes the first free place among those that `place` gives, from a factor that grows from 1 with each try.
    pub fn take(&mut self, radius: f32, mut place: impl FnMut(f32) -> Vec3) -> Vec3 {
        const GROWTH: f32 = 1.1;
        let mut factor = 1.0;
        loop {
            let centre = place(factor);
            if self.0.iter().all(|&(other, reach)| centre.distance(other) >= radius + reach) {
                self.0.push((centre, radius));
                return centre;
            }
            factor *= GROWTH;
        }
    }
}
