//! Walkers and characters, among things of a person's size.

use serde_json::{Value, json};
use sinew::glam::{Quat, Vec3};

use super::builder::{Room, SceneBuilder};
use super::shapes::{child, cuboid};
use crate::body::ShapeSpec;
use crate::laws::Law;

/// Half the width of the floor, in metres.
const FLOOR: f32 = 40.0;
/// The radius of a ball about its feet that holds a person of the usual size, in metres.
const PERSON: f32 = 2.0;
/// From a football to a car, in kilograms.
const PROP_MASSES: [f32; 2] = [0.5, 2000.0];
/// Of a walk and a sprint, in m/s.
const PACES: [f32; 2] = [1.0, 6.0];
/// Long enough to fall, lie still and get up, in seconds.
const FALL_AND_RISE: f32 = 7.0;
/// Half the width of a room that holds a ball beside a person, in metres.
const ROOMY: f32 = 1.5;

impl SceneBuilder {
    fn floor(&mut self) {
        self.fixed(cuboid(Vec3::new(FLOOR, 0.5, FLOOR)), Vec3::NEG_Y * 0.5);
    }

    fn walker(&mut self, feet: Vec3, facing: Quat) -> Value {
        let velocity = facing * Vec3::Z * self.between(PACES[0], PACES[1]);
        self.person("walkers", json!({ "position": feet, "velocity": velocity, "mass": self.between(50.0, 100.0) }))
    }

    fn character(&mut self, feet: Vec3, facing: Quat, clips: &[&str]) -> Value {
        let (clip, ragdoll) = (self.pick(clips), self.pick(&["animated", "animated", "powered"]));
        let mut keys = json!({ "position": feet, "rotation": facing, "clip": clip, "ragdoll": ragdoll });
        (keys["walker"], keys["root_motion"], keys["foot_ik"]) = (json!(true), json!(true), json!(self.chance(0.5)));
        self.person("characters", keys)
    }

    /// Someone who sets out along `facing`'s +Z, and jumps now and then.
    fn anyone(&mut self, feet: Vec3, facing: Quat) -> Value {
        let name =
            if self.chance(0.5) { self.walker(feet, facing) } else { self.character(feet, facing, &["walk", "run"]) };
        if self.chance(0.5) {
            self.act(self.between(0.3, 2.0), &name, "jump", self.between(2.0, 6.0));
        }
        name
    }

    /// Has a character fall at that time, and try to get up two seconds later.
    fn faint(&mut self, seconds: f32, name: &Value) {
        self.act(seconds, name, "limp", true);
        self.act(seconds + 2.0, name, "limp", false);
    }

    /// A crate, a ball or a barrel that stands on the floor, about a place.
    fn prop(&mut self, room: &mut Room, about: Vec3) -> usize {
        let half = self.spread(0.1, 0.8);
        let shapes = [
            cuboid(Vec3::splat(half)),
            ShapeSpec::Sphere { radius: half },
            ShapeSpec::Cylinder { radius: half, half_height: half },
        ];
        let place = room.take(1.5 * half, |factor| about + self.heading() * self.between(0.0, factor));
        let shape = shapes[self.count(0, 2)].clone();
        let prop = self.body(shape, place.with_y(half), self.spread(PROP_MASSES[0], PROP_MASSES[1]));
        self.set(prop, "rotation", self.yaw());
        prop
    }

    /// Four walls and a roof, of boxes or of bare triangles, that far from the origin.
    fn cell(&mut self, half_width: f32, height: f32) {
        let (thickness, is_mesh, turn) = (self.spread(0.01, 0.3), self.chance(0.3), self.yaw());
        let span = half_width.max(height) + thickness;
        let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|side| (turn * side, half_width));
        for (outwards, distance) in sides.into_iter().chain([(Vec3::Y, height)]) {
            let (shape, half) = match is_mesh {
                true => (self.sheet(2.0 * span, 0.0), 0.0),
                false => (cuboid(Vec3::new(2.0 * span, 0.5 * thickness, 2.0 * span)), 0.5 * thickness),
            };
            let wall = self.fixed(shape, outwards * (distance + half));
            self.set(wall, "rotation", sinew::anim::ik::arc(Vec3::Y, -outwards));
        }
    }
}

/// People walk or run into loose things.
pub(super) fn props(s: &mut SceneBuilder) {
    s.floor();
    let (facing, mut room) = (s.yaw(), Room::default());
    room.take(1.0, |_| Vec3::ZERO);
    s.anyone(Vec3::ZERO, facing);
    for _ in 0..s.count(1, 5) {
        s.prop(&mut room, facing * Vec3::Z * s.between(1.5, 4.0));
    }
}

/// A character falls, a slab is let down on it, and it tries to get up.
pub(super) fn pinned(s: &mut SceneBuilder) {
    s.floor();
    s.lasts(FALL_AND_RISE);
    let name = s.character(Vec3::ZERO, s.yaw(), &["idle"]);
    s.faint(0.0, &name);
    let half = Vec3::new(s.between(0.5, 2.0), s.between(0.03, 0.5), s.between(0.5, 2.0));
    let slab = s.body(cuboid(half), Vec3::Y * (PERSON + half.y), s.spread(5.0, PROP_MASSES[1]));
    s.set(slab, "linear_damping", 8.0);
}

/// People cross a deck that hangs by four ropes, or lies loose.
pub(super) fn footing(s: &mut SceneBuilder) {
    s.floor();
    let (half, hangs) = (Vec3::new(s.between(0.5, 3.0), s.spread(0.02, 0.2), s.between(1.5, 6.0)), s.chance(0.7));
    let middle = Vec3::Y * (half.y + if hangs { 1.0 } else { 0.0 });
    let deck = s.body(cuboid(half), middle, s.spread(10.0, PROP_MASSES[1]));
    for [x, z] in [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].into_iter().filter(|_| hangs) {
        let corner = middle + half * Vec3::new(x, 0.0, z);
        s.join(None, deck, json!({ "type": "rope", "anchor": corner + Vec3::Y * 3.0, "anchor_b": corner }));
    }
    s.anyone(middle + Vec3::new(0.0, half.y, -0.5 * half.z), Quat::IDENTITY);
}

/// A character falls against the walls of a small room, or is bowled over there, and gets up.
pub(super) fn cell(s: &mut SceneBuilder) {
    s.floor();
    s.lasts(FALL_AND_RISE);
    let half_width = s.between(if s.law == Law::Strength { ROOMY } else { 0.7 }, 2.5);
    s.cell(half_width, s.between(1.9, 3.0));
    let name = s.character(Vec3::ZERO, s.yaw(), &["idle", "walk", "run"]);
    if s.law == Law::Confinement && s.chance(0.7) {
        let blow = (s.heading() + Vec3::Y * s.between(0.0, 0.5)) * s.spread(300.0, 1500.0);
        let bone = s.pick(&["hips", "chest", "head"]);
        s.act(s.between(0.1, 1.5), &name, "strike", json!({ "bone": bone, "impulse": blow }));
    } else {
        s.faint(s.between(0.1, 1.5), &name);
    }
    if half_width >= ROOMY {
        let ball = s.body(ShapeSpec::Sphere { radius: 0.25 }, s.heading() * 1.1 + Vec3::Y * 0.25, s.spread(1.0, 200.0));
        s.set(ball, "rolling_resistance", 0.05);
    }
}

/// A heavy body runs at someone who stands before a wall.
pub(super) fn ram(s: &mut SceneBuilder) {
    s.floor();
    s.lasts(FALL_AND_RISE);
    s.cell(5.0, 3.0);
    let (towards, half) = (s.heading(), s.between(0.3, 0.8));
    let feet = towards * s.between(2.0, 4.5);
    if s.chance(0.5) {
        s.person("walkers", json!({ "position": feet }));
    } else {
        s.character(feet, s.yaw(), &["idle"]);
    }
    let ram = s.body(cuboid(Vec3::splat(half)), Vec3::Y * half, s.spread(50.0, PROP_MASSES[1]));
    s.set(ram, "velocity", towards * s.spread(2.0, 20.0));
    s.set(ram, "friction", 0.0);
    s.set(ram, "rotation", s.yaw());
}

/// Walkers that start at one point, in a small room.
pub(super) fn throng(s: &mut SceneBuilder) {
    s.floor();
    s.cell(s.between(1.0, 2.0), 2.5);
    for _ in 0..s.count(2, 12) {
        s.walker(Vec3::ZERO, s.yaw());
    }
}

/// Someone runs and jumps at stairs, a wall, a low roof or a one-way platform.
pub(super) fn course(s: &mut SceneBuilder) {
    s.floor();
    let facing = s.yaw();
    s.anyone(Vec3::ZERO, facing);
    let (ahead, height, kind) = (s.between(1.0, 3.0), s.between(0.1, 0.3), s.count(0, 3));
    // Rounding decides on which of two stairs a placed foot lands.
    for character in s.editable.list_mut("characters").iter_mut().filter(|_| kind == 0) {
        character["foot_ik"] = json!(false);
    }
    let slab = |half_height: f32, top: f32, start: f32| {
        child(cuboid(Vec3::new(5.0, half_height, 10.0)), Vec3::new(0.0, top - half_height, start + 10.0))
    };
    let children = match kind {
        0 => (1..10).map(|step| slab(0.5 * height, step as f32 * height, ahead + step as f32 * 0.3)).collect(),
        1 => vec![slab(2.0, 4.0, ahead)],
        2 => vec![slab(0.05, PERSON + height, -ahead)],
        _ => vec![slab(0.02, 3.0 * height, -ahead)],
    };
    let obstacle = s.fixed(ShapeSpec::Compound { children }, Vec3::ZERO);
    s.set(obstacle, "rotation", facing);
    if kind == 3 {
        s.set(obstacle, "one_way", Vec3::Y);
    }
}
