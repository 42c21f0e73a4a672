//! Fast or heavy bodies against thin things, always with room to stay on their own side.

use sinew::glam::{Quat, Vec3};

use super::builder::{MAX_SPEED, Room, SceneBuilder};
use super::impacts::ASLEEP;
use super::shapes::{child, cube_corners, cuboid, radius_of};
use crate::body::ShapeSpec;

/// Seconds for which a run goes on after the blow.
const AFTERMATH: f32 = 0.5;

/// Shots are fast whatever their size: from a throw to a bullet, in m/s.
fn shot_speed(s: &SceneBuilder) -> f32 {
    s.spread(5.0, MAX_SPEED)
}

fn plate(s: &SceneBuilder, half_width: f32) -> ShapeSpec {
    cuboid(Vec3::new(half_width, s.pick(&[s.thin(s.size), s.thin(half_width), 0.5 * half_width]), half_width))
}

/// A body is shot at the middle of a wall of any kind, which may be asleep, or a mesh seen from behind.
pub(super) fn shot(s: &mut SceneBuilder) {
    s.gravity(Vec3::ZERO);
    let ((shape, radius), speed, facing) = (s.shape(s.size), shot_speed(s), s.rotation());
    let (half_width, kind) = (radius * s.between(3.0, 10.0), s.pick(&["static", "kinematic", "dynamic", "dynamic"]));
    let wall = match kind != "dynamic" && s.chance(0.5) {
        true => s.fixed(s.sheet(half_width, 0.0), Vec3::ZERO),
        false if kind == "dynamic" => s.body(plate(s, half_width), Vec3::ZERO, s.mass()),
        false => s.fixed(plate(s, half_width), Vec3::ZERO),
    };
    s.set(wall, "kind", kind);
    s.set(wall, "rotation", facing);
    // A heightfield is the top of the ground, and has no behind.
    let is_ground = s.editable.list("bodies")[wall]["shape"]["type"] == "heightfield";
    let side = if is_ground { 1.0 } else { s.sign() };
    let toward = facing * (s.heading() * s.between(0.0, 0.7) - Vec3::Y * side).normalize();
    let distance = 1.3 * (0.5 * half_width + radius) + speed * s.between(0.0, 3.0) / s.hz;
    let body = s.loose(shape, -toward * distance);
    let wait = s.pick(&[0.0, ASLEEP]);
    if wait > 0.0 {
        s.launch_at(wait, body, toward * speed);
    } else {
        s.set(body, "velocity", toward * speed);
        s.any_spin(body, radius, 10.0);
        if kind != "static" && s.chance(0.5) {
            s.set(wall, "velocity", -toward * shot_speed(s));
        }
    }
    s.lasts(wait + distance / speed + AFTERMATH);
}

/// Bodies rattle in a closed box, which may move.
pub(super) fn cage(s: &mut SceneBuilder) {
    let (mut room, mut reach, speed) = (Room::default(), 0.0_f32, shot_speed(s).min(100.0));
    for _ in 0..s.count(1, 5) {
        let (shape, radius) = s.shape(s.length());
        let position = room.take(radius, |factor| s.direction() * (factor - 1.0) * s.size);
        let body = s.loose(shape, position);
        s.set(body, "velocity", s.direction() * speed);
        s.any_spin(body, radius, 10.0);
        reach = reach.max(position.length() + radius);
    }
    let (half, kind) = (reach * s.between(1.5, 5.0), s.pick(&["static", "kinematic", "dynamic"]));
    let cage = match kind {
        "dynamic" => s.body(walls(half, s.thin(half)), Vec3::ZERO, s.heavy),
        _ if s.chance(0.5) => s.fixed(walls(half, s.thin(s.size)), Vec3::ZERO),
        _ => s.fixed(room_mesh(half), Vec3::ZERO),
    };
    s.set(cage, "kind", kind);
    s.set(cage, "rotation", s.pick(&[Quat::IDENTITY, s.rotation()]));
    if kind == "kinematic" {
        s.set(cage, "velocity", s.direction() * s.speed(0.3, 10.0));
        s.set(cage, "angular_velocity", s.direction() * s.pick(&[0.0, s.spin(0.3, 3.0, half).min(3.0)]));
    }
    s.gravity(s.pick(&[Vec3::ZERO, Vec3::NEG_Y * super::builder::GRAVITY]));
    s.lasts(1.5);
}

/// Six slabs around a hollow of that half width.
fn walls(half: f32, half_thickness: f32) -> ShapeSpec {
    let outer = half + 2.0 * half_thickness;
    let wall =
        |normal: Vec3| child(cuboid(outer + normal.abs() * (half_thickness - outer)), normal * (half + half_thickness));
    ShapeSpec::Compound { children: Vec3::AXES.into_iter().flat_map(|axis| [wall(axis), wall(-axis)]).collect() }
}

/// A cube of triangles that face inwards.
fn room_mesh(half: f32) -> ShapeSpec {
    const FACES: [[u32; 4]; 6] = [[0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6], [0, 1, 3, 2], [4, 6, 7, 5]];
    ShapeSpec::Mesh {
        vertices: cube_corners().map(|corner| corner * half).to_vec(),
        triangles: FACES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
        materials: None,
    }
}

/// A kinematic wall hits a body that floats in the open, awake or asleep.
pub(super) fn bat(s: &mut SceneBuilder) {
    s.gravity(Vec3::ZERO);
    let ((shape, radius), speed, facing) = (s.shape(s.size), shot_speed(s).min(100.0), s.rotation());
    s.loose(shape, Vec3::ZERO);
    let half_width = radius * s.between(3.0, 10.0);
    let face = if s.chance(0.3) { s.sheet(half_width, 0.0) } else { plate(s, half_width) };
    let (toward, distance) = (facing * Vec3::Y, 0.5 * half_width + 1.1 * radius + speed * s.between(0.0, 3.0) / s.hz);
    let bat = s.fixed(face, -toward * distance);
    s.set(bat, "kind", "kinematic");
    s.set(bat, "rotation", facing);
    let wait = s.pick(&[0.5 / s.hz, ASLEEP]);
    s.launch_at(wait, bat, toward * speed);
    s.lasts(wait + distance / speed + AFTERMATH);
}

/// The heaviest body lands on the lightest, which lies on the ground.
pub(super) fn crush(s: &mut SceneBuilder) {
    s.ground(20.0 * s.size, 0.0);
    let half = Vec3::new(0.5 * s.size, s.pick(&[0.5 * s.size, s.thin(s.size)]), 0.5 * s.size);
    let ball = ShapeSpec::Sphere { radius: half.y };
    let shape = if half.y == half.x && s.chance(0.4) { ball } else { s.block(half) };
    s.body(shape, Vec3::Y * half.y, s.light);
    let weight = if s.chance(0.6) { cuboid(s.size * Vec3::new(1.0, 0.5, 1.0)) } else { s.shape(2.0 * s.size).0 };
    let position = Vec3::Y * (2.0 * half.y + 1.01 * radius_of(&weight)) + s.heading() * s.between(0.0, 0.2) * s.size;
    let body = s.body(weight, position, s.heavy);
    s.set(body, "velocity", Vec3::NEG_Y * s.speed(0.5, 10.0));
}
