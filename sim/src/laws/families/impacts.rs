//! Scenes that move, but that are regular or end with their first impact.

use serde_json::json;
use sinew::glam::{Quat, Vec3};

use super::builder::{GRAVITY, SceneBuilder};
use super::shapes::{cuboid, radius_of};
use crate::body::ShapeSpec;

/// Seconds after which a still body has gone to sleep.
pub(super) const ASLEEP: f32 = 1.2;

/// The time that a fall takes from a speed downwards.
pub(super) fn fall_time(height: f32, speed: f32) -> f32 {
    ((speed * speed + 2.0 * GRAVITY * height).sqrt() - speed) / GRAVITY
}

/// Two bodies meet in empty space. The run ends when their middles would have met.
pub(super) fn collision(s: &mut SceneBuilder) {
    s.gravity(Vec3::ZERO);
    let ((first, first_radius), (second, second_radius)) = (s.shape(s.size), s.shape(s.length()));
    let (toward, speed) = (s.direction(), s.speed(0.3, 10.0));
    let distance = first_radius + second_radius + speed * s.between(0.5, 3.0) / s.hz;
    let (target, shot) = (s.loose(first, Vec3::ZERO), s.loose(second, -toward * distance));
    s.set(shot, "velocity", toward * speed);
    for (body, radius) in [(target, first_radius), (shot, second_radius)] {
        s.set(body, "angular_velocity", s.direction() * s.pick(&[0.0, s.between(0.0, 0.5) * speed / radius]));
    }
    s.ends_after(distance / speed);
}

/// A body hits the ground. The run ends when its middle would have.
pub(super) fn landing(s: &mut SceneBuilder) {
    let ((shape, radius), speed) = (s.shape(s.size), s.speed(0.5, 6.0));
    let height = radius + speed * s.between(0.5, 3.0) / s.hz;
    let ground = s.ground(10.0 * height, 0.0);
    s.any_surface(ground);
    let body = s.loose(shape, Vec3::Y * height + s.heading() * s.size);
    s.set(body, "velocity", (s.heading() * s.between(0.0, 1.0) - Vec3::Y) * speed);
    s.any_spin(body, radius, 1.0);
    s.ends_after(fall_time(height, speed));
}

/// A block has time to go to sleep before a weightless ball hits it.
pub(super) fn knock(s: &mut SceneBuilder) {
    let (half, speed) = (Vec3::splat(0.5 * s.size), s.speed(0.5, 3.0));
    s.ground(20.0 * s.size, 0.0);
    s.body(cuboid(half), Vec3::Y * half.y, s.mass());
    // It hits a face, since an edge would magnify the rounding of its long flight.
    let (toward, radius) = (Vec3::new(1.0, 0.0, s.between(-0.5, 0.5)).normalize(), half.y * s.between(0.3, 0.8));
    let distance = half.length() + radius + speed * (ASLEEP + s.between(0.0, 0.1));
    let ball = s.loose(ShapeSpec::Sphere { radius }, Vec3::Y * half.y - toward * distance);
    s.set(ball, "gravity_scale", 0);
    s.set(ball, "velocity", toward * speed);
    s.ends_after((distance - half.y) / speed);
}

/// A low block slides to rest or down a slope, or a ball starts to roll.
pub(super) fn slide(s: &mut SceneBuilder) {
    const SECONDS: f32 = 1.5;
    let (speed, gradient) = (s.speed(0.03, 2.0), s.pick(&[0.0, s.between(0.0, 0.3)]));
    let ground = s.ground(4.0 * s.size + SECONDS * (speed + GRAVITY * gradient * SECONDS), 0.0);
    let half = 0.5 * s.size * Vec3::new(1.0, s.between(0.1, 0.3), 1.0);
    let (shape, height) =
        if s.chance(0.3) { (ShapeSpec::Sphere { radius: half.x }, half.x) } else { (s.block(half), half.y) };
    let (body, friction) = (s.body(shape, Vec3::Y * height, s.mass()), s.between(0.05, 1.0));
    s.set(body, "rotation", s.yaw());
    s.set(body, "velocity", s.heading() * speed);
    [ground, body].into_iter().for_each(|body| s.set(body, "friction", friction));
    s.slope(gradient, s.heading());
    s.lasts(SECONDS);
}

/// One body on a hinge or a ball on a line, which swings widely or barely.
pub(super) fn pendulum(s: &mut SceneBuilder) {
    let (angle, axis) = (s.spread(0.02, 1.5), s.heading());
    let (is_hinged, lean) = (s.chance(0.6), sinew::math::rotation_about(axis, angle));
    let shape = if is_hinged { s.shape(s.size).0 } else { ShapeSpec::Sphere { radius: 0.5 * s.size } };
    let position = lean * Vec3::NEG_Y * radius_of(&shape) * s.spread(1.0, 10.0);
    let body = s.body(shape, position, s.mass());
    s.set(body, "rotation", s.pick(&[Quat::IDENTITY, s.rotation()]));
    let joint = match is_hinged {
        true => json!({ "type": "hinge", "anchor": Vec3::ZERO, "axis": axis }),
        false => json!({ "type": s.pick(&["rope", "distance"]), "anchor": Vec3::ZERO, "anchor_b": position }),
    };
    s.join(None, body, joint);
}

/// A conveyor or a moving platform picks up a block, perhaps very slowly.
pub(super) fn belt(s: &mut SceneBuilder) {
    let (velocity, half) = (s.heading() * s.speed(0.005, 1.0), 0.5 * s.size * Vec3::new(1.0, 0.4, 1.0));
    let width = 2.0 * s.size + 4.0 * velocity.length();
    let belt = s.fixed(cuboid(Vec3::new(width, half.y, width)), Vec3::NEG_Y * half.y);
    if s.chance(0.5) {
        s.set(belt, "surface_velocity", velocity);
    } else {
        s.set(belt, "kind", "kinematic");
        s.set(belt, "velocity", velocity);
    }
    s.body(s.block(half), Vec3::Y * half.y, s.mass());
}
