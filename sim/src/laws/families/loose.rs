//! Bodies with no joints.

use sinew::glam::Vec3;

use super::builder::{Room, SceneBuilder};

/// One body that spins in empty space, about any axis or nearly about one of its own.
pub(super) fn tumble(s: &mut SceneBuilder) {
    s.gravity(Vec3::ZERO);
    let (shape, radius) = s.shape(s.size);
    let body = s.body(shape, Vec3::ZERO, s.mass());
    let axis = s.pick(&[s.direction(), (s.pick(&Vec3::AXES) + 0.05 * s.direction()).normalize()]);
    let rotation = s.rotation();
    s.set(body, "rotation", rotation);
    s.set(body, "angular_velocity", rotation * axis * s.spin(0.3, 50.0, radius));
}

/// Bodies that fly together in empty space.
pub(super) fn cluster(s: &mut SceneBuilder) {
    s.gravity(Vec3::ZERO);
    let (mut room, speed) = (Room::default(), s.speed(0.3, 20.0));
    for _ in 0..s.count(2, 8) {
        let (shape, radius) = s.shape(s.length());
        let position = room.take(radius, |factor| s.direction() * factor * s.size);
        let body = s.loose(shape, position);
        let aim = (0.15 * s.direction() - position.normalize()).normalize();
        s.set(body, "velocity", aim * speed * s.between(0.5, 1.0));
        s.any_spin(body, radius, 10.0);
    }
}

/// A few bodies that are dropped or thrown on the ground, some with locked axes.
pub(super) fn bounce(s: &mut SceneBuilder) {
    let ground = s.ground(40.0 * s.size, s.pick(&[0.0, 4.0 * s.size]));
    s.any_surface(ground);
    let mut room = Room::default();
    for _ in 0..s.count(1, 3) {
        let (shape, radius) = s.shape(s.length());
        let height = radius + s.spread(0.02, 8.0) * s.size.min(2.0);
        let position = room.take(radius, |factor| s.heading() * factor * s.size + Vec3::Y * height);
        let body = s.loose(shape, position);
        let velocity = (0.5 * s.heading() - Vec3::Y) * s.pick(&[0.0, s.speed(0.2, 10.0)]);
        s.set(body, "velocity", velocity);
        if s.chance(0.2) {
            s.set(body, "lock_rotation", [(); 3].map(|()| s.chance(0.5)));
            s.set(body, "lock_translation", [s.chance(0.3), false, s.chance(0.3)]);
            s.set(body, "velocity", velocity * Vec3::Y);
        } else {
            s.any_spin(body, radius, 10.0);
        }
        if s.chance(0.1) {
            s.set(body, "rolling_resistance", s.between(0.0, 0.2));
        }
    }
}

/// Many bodies that fall on one another.
pub(super) fn heap(s: &mut SceneBuilder) {
    s.ground(20.0 * s.size, s.pick(&[0.0, 2.0 * s.size]));
    let (mut room, velocity) = (Room::default(), Vec3::NEG_Y * s.speed(0.5, 3.0));
    for _ in 0..s.count(4, 14) {
        let (shape, radius) = s.shape(s.length());
        let position = room.take(radius, |factor| s.heading() * s.between(0.0, s.size) + Vec3::Y * radius * factor);
        let body = s.loose(shape, position);
        s.set(body, "velocity", velocity);
    }
}

/// Bodies of every kind that start inside one another and the ground, and may be crushed with no way out.
pub(super) fn jumble(s: &mut SceneBuilder) {
    s.ground(20.0 * s.size, s.pick(&[0.0, s.size]));
    for index in 0..s.count(2, 10) {
        let (shape, radius) = s.shape(s.length());
        let body = s.loose(shape, s.direction() * s.pick(&[0.0, s.size]));
        s.set(body, "velocity", s.direction() * s.pick(&[0.0, s.speed(0.1, 100.0)]));
        s.any_spin(body, radius, 100.0);
        if index > 0 && s.chance(0.2) {
            s.set(body, "kind", "kinematic");
        } else if s.chance(0.2) {
            s.set(body, "lock_rotation", [(); 3].map(|()| s.chance(0.5)));
            s.set(body, "lock_translation", [(); 3].map(|()| s.chance(0.5)));
        }
    }
}
