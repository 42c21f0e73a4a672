//! Joints that cannot all hold, or that leave their motors no way to move.

use serde_json::json;
use sinew::glam::Vec3;

use super::builder::{Room, SceneBuilder};
use super::shapes::cuboid;

/// One to three bodies in a row of joints, the first of which hangs from the world. Gives the last with its place.
fn held(s: &mut SceneBuilder) -> (usize, Vec3, f32) {
    let (mut room, mut last) = (Room::default(), None::<(usize, Vec3, f32)>);
    let mut from = Vec3::ZERO;
    for _ in 0..s.pick(&[1, 1, 2, 3]) {
        let ((shape, radius), toward) = (s.shape(s.length()), s.direction());
        let centre = room.take(radius, |factor| from + toward * factor * radius);
        let body = s.loose(shape, centre);
        let kind = s.pick(&["hinge", "hinge", "ball", "fixed", "slider", "swing_twist", "six_axis"]);
        s.join(last.map(|(body, ..)| body), body, s.joint(kind, from, centre));
        (last, from) = (Some((body, centre, radius)), centre);
    }
    last.expect("there is at least one body")
}

/// More joints than there are ways to move, with motors that push against them.
pub(super) fn overheld(s: &mut SceneBuilder) {
    let (body, centre, radius) = held(s);
    for _ in 0..s.count(1, 3) {
        let anchor = centre + s.direction() * radius;
        let mut joint = json!({ "type": "hinge", "anchor": anchor, "axis": s.direction() });
        if s.chance(0.6) {
            let cap = s.pick(&[None, Some(s.effort(true))]);
            joint["motor"] = json!({ "speed": s.spin(0.05, 1.0, s.size), "max_force": cap });
        }
        s.join(None, body, if s.chance(0.7) { joint } else { s.any_joint(anchor + s.direction() * radius, anchor) });
    }
}

/// Lines from opposite sides that are too short, or limits that leave out where the body is held.
pub(super) fn misfit(s: &mut SceneBuilder) {
    let (body, centre, radius) = held(s);
    let (across, error) = (s.direction(), s.spread(0.01, 0.3));
    for side in [-1.0, 1.0] {
        let (near, far) = (centre + across * side * 0.5 * radius, centre + across * side * 1.5 * radius);
        let short = radius * (1.0 - error);
        let joint = match s.count(0, 3) {
            0 => json!({ "type": "rope", "anchor": far, "anchor_b": near, "length": short }),
            1 => json!({ "type": "distance", "anchor": far, "anchor_b": near, "limits": [short, short] }),
            2 => json!({ "type": "hinge", "anchor": near, "axis": across * side, "limits": [error, 1] }),
            _ => json!({ "type": "slider", "anchor": near, "axis": across * side, "limits": [error * radius, radius] }),
        };
        s.join(None, body, joint);
    }
}

/// A kinematic hand turns or draws away what the world holds.
pub(super) fn wrestle(s: &mut SceneBuilder) {
    let (body, centre, radius) = held(s);
    let grip = centre + s.direction() * radius;
    let hand = s.fixed(cuboid(Vec3::splat(0.1 * radius)), grip);
    s.set(hand, "kind", "kinematic");
    s.set(hand, "mask", 0);
    // It goes no further than the body is long, so that the scene keeps its span.
    let drawn = s.direction() * radius * s.between(0.05, 0.6);
    let turned = s.direction() * s.spin(0.05, 1.0, s.size);
    let (velocity, spin) = s.pick(&[(drawn, Vec3::ZERO), (Vec3::ZERO, turned), (drawn, turned)]);
    s.set(hand, "velocity", velocity);
    s.set(hand, "angular_velocity", spin);
    s.join(Some(hand), body, s.joint(s.pick(&["hinge", "hinge", "ball", "fixed", "slider"]), grip, centre));
}

/// A motor rams a body into the ground, directly or through a block.
pub(super) fn jam(s: &mut SceneBuilder) {
    s.ground(10.0 * s.size, 0.0);
    let (half, mut top) = (0.5 * s.size * Vec3::new(1.0, s.between(0.2, 1.0), 1.0), 0.0);
    if s.chance(0.5) {
        s.body(s.block(half), Vec3::Y * half.y, s.mass());
        top = 2.0 * half.y;
    }
    let (centre, force) = (Vec3::Y * (top + half.y + 0.1 * s.size), s.effort(false) * s.spread(1.0, 30.0));
    let ram = s.body(cuboid(half), centre, s.mass());
    let joint = match s.chance(0.5) {
        true => {
            let motor = json!({ "speed": s.speed(0.1, 1.0), "max_force": force });
            json!({ "type": "slider", "anchor": centre, "axis": Vec3::NEG_Y, "motor": motor })
        }
        false => {
            let motor = json!({ "speed": s.spin(0.05, 0.5, s.size), "max_force": force * s.size });
            json!({ "type": "hinge", "anchor": centre + Vec3::X * 2.0 * s.size, "axis": Vec3::Z, "motor": motor })
        }
    };
    s.join(None, ram, joint);
}
