//! Scenes that are their own mirror images across x = 0, and that end before an instability can grow.

use serde_json::json;
use sinew::glam::{Quat, Vec3};
use sinew::math;

use super::builder::{GRAVITY, SceneBuilder};
use super::impacts::fall_time;
use super::shapes::{cuboid, radius_of};
use crate::body::ShapeSpec;

const MIRROR: Vec3 = Vec3::new(-1.0, 1.0, 1.0);

/// A shape that is its own mirror image, with its half height.
fn even_shape(s: &SceneBuilder) -> (ShapeSpec, f32) {
    let half = 0.5 * s.size * Vec3::new(1.0, s.spread(0.1, 2.0), s.between(0.5, 1.0));
    match s.count(0, 5) {
        0 => (ShapeSpec::Cone { radius: half.x, half_height: half.y }, half.y),
        1 => (ShapeSpec::Sphere { radius: half.x }, half.x),
        _ => (s.block(half), half.y),
    }
}

/// A shape that is its own mirror image, and a rotation in which it has a face or a round side towards x.
fn blunt_shape(s: &SceneBuilder) -> (ShapeSpec, Quat) {
    let half = 0.5 * s.size * Vec3::new(1.0, s.spread(0.1, 2.0), s.between(0.5, 1.0));
    let about_x = math::rotation_about(Vec3::X, s.between(0.0, std::f32::consts::TAU));
    match s.count(0, 4) {
        0 => (ShapeSpec::Sphere { radius: half.x }, s.rotation()),
        1 => (ShapeSpec::Capsule { radius: half.x * s.between(0.1, 1.0), half_height: half.y }, s.rotation()),
        2 => (ShapeSpec::Cylinder { radius: half.x, half_height: half.y }, about_x),
        _ => (cuboid(half), about_x),
    }
}

/// A body lands flat on the ground, or on a block that lies there.
pub(super) fn square_hit(s: &mut SceneBuilder) {
    let (ground, mut top) = (s.ground(10.0 * s.size, 0.0), 0.0);
    s.any_surface(ground);
    if s.chance(0.4) {
        let half = s.size * Vec3::new(0.7, s.between(0.1, 0.5), 0.7);
        s.body(cuboid(half), Vec3::Y * half.y, s.mass());
        top = 2.0 * half.y;
    }
    let ((shape, half_height), speed) = (even_shape(s), s.speed(0.3, 10.0));
    let gap = speed * s.between(0.5, 3.0) / s.hz;
    let body = s.body(shape, Vec3::Y * (top + gap + half_height), s.mass());
    s.any_surface(body);
    s.set(body, "velocity", Vec3::NEG_Y * speed);
    s.ends_after(fall_time(gap, speed) + 1.0 / s.hz);
}

/// Two bodies hit each other in empty space, or a third from both sides at once.
///
/// Mirror images meet like part on like part. Corner on corner or rim on rim, the least offset decides which way they
/// slide, so that is chaos from the first touch. Only those that meet by faces or round sides may touch each other.
pub(super) fn twins(s: &mut SceneBuilder) {
    s.gravity(Vec3::ZERO);
    let (has_middle, speed) = (s.chance(0.6), s.speed(0.3, 10.0));
    let (shape, rotation) = if has_middle { (even_shape(s).0, s.rotation()) } else { blunt_shape(s) };
    let mut distance = radius_of(&shape) + speed * s.between(0.5, 3.0) / s.hz;
    if has_middle {
        let middle = even_shape(s).0;
        distance += radius_of(&middle);
        s.body(middle, Vec3::ZERO, s.mass());
    }
    let (rotation, mass) = (s.pick(&[Quat::IDENTITY, rotation]), s.mass());
    let (friction, restitution) = (s.between(0.0, 1.0), s.pick(&[0.0, s.between(0.0, 1.0)]));
    for side in [Vec3::ONE, MIRROR] {
        let body = s.body(shape.clone(), Vec3::X * side * distance, mass);
        s.set(body, "rotation", (rotation.xyz() * side * side.x).extend(rotation.w));
        s.set(body, "velocity", Vec3::NEG_X * side * speed);
        s.set(body, "friction", friction);
        s.set(body, "restitution", restitution);
        if has_middle {
            s.set(body, "layers", 2);
            s.set(body, "mask", 1);
        }
    }
    s.ends_after(distance / speed);
}

/// A seat that hangs by two chains and swings forwards, for a quarter of a period.
pub(super) fn swing(s: &mut SceneBuilder) {
    let (links, down) = (s.count(1, 5), math::rotation_about(Vec3::X, s.between(0.1, 1.0)) * Vec3::NEG_Y);
    let (thin, kind) = (s.thin(s.size), s.pick(&["ball", "hinge"]));
    let (rotation, drop) = (Quat::from_rotation_arc(Vec3::NEG_Y, down), s.size * links as f32);
    let seat = s.body(cuboid(s.size * Vec3::new(0.7, 0.05, 0.3)), down * (drop + 0.1 * s.size), s.mass());
    s.set(seat, "rotation", rotation);
    let masses: Vec<f32> = (0..links).map(|_| s.mass()).collect();
    for side in [-0.5, 0.5] {
        let (mut above, mut anchor) = (None, Vec3::X * side * s.size);
        for &mass in &masses {
            let rod = ShapeSpec::Capsule { radius: thin, half_height: 0.45 * s.size - thin };
            let body = s.body(rod, anchor + down * 0.5 * s.size, mass);
            s.set(body, "rotation", rotation);
            s.join(above.replace(body), body, json!({ "type": kind, "anchor": anchor, "axis": Vec3::X }));
            anchor += down * s.size;
        }
        s.join(above, seat, json!({ "type": kind, "anchor": anchor, "axis": Vec3::X }));
    }
    s.ends_after((std::f32::consts::FRAC_PI_2 * (drop / GRAVITY).sqrt()).min(3.0));
}
