//! Things in stable balance, each with a wide margin. Bodies are listed so that the later rest on the earlier.

use std::f32::consts::PI;

use serde_json::json;
use sinew::glam::{Quat, Vec3};
use sinew::math;

use super::builder::{GRAVITY, SceneBuilder};
use super::shapes::{cuboid, radius_of};
use crate::body::ShapeSpec;

/// Of every surface that states none.
const FRICTION: f32 = 0.6;

/// One block on level ground, or on a slope that its friction holds.
pub(super) fn rest(s: &mut SceneBuilder) {
    s.ground(s.spread(2.0, 50.0) * s.size, 0.0);
    let half = Vec3::new(0.5 * s.size, s.pick(&[s.thin(s.size), s.between(0.2, 0.5) * s.size]), 0.5 * s.size);
    let cone = ShapeSpec::Cone { radius: half.x, half_height: half.y };
    let shape = if s.chance(0.15) { cone } else { s.block(half) };
    let body = s.body(shape, Vec3::Y * half.y + s.heading() * s.between(0.0, s.size), s.mass());
    s.set(body, "rotation", s.yaw());
    s.set(body, "restitution", s.pick(&[0.0, s.between(0.0, 0.9)]));
    s.slope(s.pick(&[0.0, s.between(0.0, 0.8) * FRICTION]), s.heading());
}

/// Blocks of any masses, each a little off the axis.
pub(super) fn column(s: &mut SceneBuilder) {
    s.ground(10.0 * s.size, 0.0);
    let (mut top, is_plain, stray) = (0.0, s.chance(0.5), s.pick(&[0.0, 0.04 * s.size]));
    for level in 0..s.pick(&[2, s.count(2, 6), s.count(2, 20)]) {
        let half = 0.5 * s.size * Vec3::new(1.0, if is_plain { 1.0 } else { s.spread(0.2, 1.0) }, 1.0);
        // Legs need the whole of a top to stand on, so only the lowest block may have them.
        let round = ShapeSpec::Cylinder { radius: half.x, half_height: half.y };
        let shape = match (is_plain, level) {
            (false, 0) => s.block(half),
            (false, _) if s.chance(0.4) => round,
            _ => cuboid(half),
        };
        let body = s.body(shape, Vec3::Y * (top + half.y) + s.heading() * stray, s.mass());
        s.set(body, "rotation", if is_plain { Quat::IDENTITY } else { s.yaw() });
        top += 2.0 * half.y;
    }
}

/// Rows of boxes, each row of one mass, so that it is its own mirror image.
pub(super) fn pyramid(s: &mut SceneBuilder) {
    let (rows, half) = (s.count(2, 6), 0.5 * s.size * Vec3::new(1.0, s.between(0.4, 1.0), s.between(0.7, 1.0)));
    let (pitch, ground) = (s.size * s.between(1.01, 1.2), s.size * Vec3::new(10.0, 1.0, 10.0));
    s.fixed(cuboid(ground), Vec3::NEG_Y * ground.y);
    // A heavy row that bears on the inner halves of the outer boxes is still within their feet.
    for row in 0..rows {
        let (count, mass) = (rows - row, s.mass());
        for place in 0..count {
            let x = (place as f32 - 0.5 * (count - 1) as f32) * pitch;
            s.body(cuboid(half), Vec3::new(x, (2 * row + 1) as f32 * half.y, 0.0), mass);
        }
    }
}

/// A plank across two piers, with a load between them.
pub(super) fn bridge(s: &mut SceneBuilder) {
    s.ground(10.0 * s.size, 0.0);
    let (pier, plank) = (Vec3::splat(0.25 * s.size), Vec3::new(s.size, s.thin(2.0 * s.size), 0.25 * s.size));
    for side in [-1.0, 1.0] {
        s.body(s.block(pier), Vec3::new(side * 0.7 * s.size, pier.y, 0.0), s.mass());
    }
    s.body(cuboid(plank), Vec3::Y * (2.0 * pier.y + plank.y), s.mass());
    let (load, x) = (0.8 * pier, s.between(-0.4, 0.4) * s.size);
    s.body(s.block(load), Vec3::new(x, 2.0 * (pier.y + plank.y) + load.y, 0.0), s.mass());
}

/// A semicircle of wedges. It needs a thickness of 0.11 of its radius and a friction of 0.4, and has twice each.
pub(super) fn arch(s: &mut SceneBuilder) {
    const GRIP: f32 = 0.9;
    let (count, mass) = (s.count(3, 13), s.mass());
    let radius = s.size * count as f32 / PI;
    let (half_thickness, half_depth) = (radius * s.between(0.14, 0.22), 0.5 * s.size.max(0.5 * radius));
    let ground = s.ground(4.0 * radius, 0.0);
    s.set(ground, "friction", GRIP);
    let spoke = |index: usize| {
        let (sine, cosine) = math::sin_cos(PI * index as f32 / count as f32);
        Vec3::new(cosine, sine.max(0.0), 0.0)
    };
    for wedge in 0..count {
        let middle = spoke(wedge).midpoint(spoke(wedge + 1)) * radius;
        let point = |corner: Vec3| {
            spoke(wedge + usize::from(corner.x > 0.0)) * (radius + corner.y * half_thickness) - middle
                + Vec3::Z * corner.z * half_depth
        };
        let body = s.body(ShapeSpec::Hull { points: super::shapes::cube_corners().map(point).to_vec() }, middle, mass);
        s.set(body, "friction", GRIP);
    }
}

/// A chain that hangs straight down.
pub(super) fn hanging(s: &mut SceneBuilder) {
    let (mut above, mut top) = (None, Vec3::ZERO);
    let kinds = ["ball", "hinge", "fixed", "distance", "rope", "swing_twist"];
    let common = s.pick(&[None, Some(s.pick(&kinds))]);
    for _ in 0..s.pick(&[s.count(1, 4), s.count(1, 20)]) {
        let (long, thin) = (0.5 * s.size, s.thin(s.size));
        let rod = ShapeSpec::Capsule { radius: thin, half_height: long - thin };
        let shape = if s.chance(0.5) { rod } else { s.block(Vec3::splat(long)) };
        let (kind, radius) = (common.unwrap_or(s.pick(&kinds)), 1.01 * radius_of(&shape));
        let mut joint = json!({ "type": kind, "anchor": top, "axis": s.heading() });
        if matches!(kind, "distance" | "rope") {
            top.y -= long;
            joint["anchor_b"] = json!(top);
        }
        let body = s.body(shape, top - Vec3::Y * radius, s.mass());
        s.join(above.replace(body), body, joint);
        top.y -= 2.0 * radius;
    }
}

/// A level beam of parts that are held by welds, by limits that they lean on, or by brakes with strength to spare.
pub(super) fn cantilever(s: &mut SceneBuilder) {
    let (count, half) = (s.count(1, 6), Vec3::new(0.5 * s.size, s.thin(s.size), 0.2 * s.size));
    let strength = 2.0 * s.heavy * GRAVITY * s.size * (count * count) as f32;
    let mut inner = None;
    for index in 0..count {
        let mut joint = match s.count(0, 4) {
            0 => json!({ "type": "hinge", "axis": Vec3::Z, "limits": [0, 1] }),
            1 => json!({ "type": "hinge", "axis": Vec3::Z, "motor": { "speed": 0, "max_force": strength } }),
            2 => json!({ "type": "slider", "axis": Vec3::Y, "limits": [0, s.size] }),
            _ => json!({ "type": "fixed" }),
        };
        let anchor = Vec3::X * s.size * index as f32;
        joint["anchor"] = json!(anchor);
        let body = s.body(cuboid(half), anchor + Vec3::X * half.x, s.mass());
        s.join(inner.replace(body), body, joint);
    }
}

/// Two jaws that squeeze a box at least twice as hard as its weight needs.
pub(super) fn gripper(s: &mut SceneBuilder) {
    let (half, load, jaw) = (Vec3::splat(0.5 * s.size), s.mass(), s.mass());
    let (force, speed) = (load * GRAVITY / FRICTION * s.spread(1.0, 10.0), s.speed(0.05, 0.5));
    let finger = half.with_x(s.thin(s.size).max(0.05 * s.size));
    s.body(cuboid(half), Vec3::ZERO, load);
    for side in [-1.0, 1.0] {
        let position = Vec3::X * side * (half.x + finger.x);
        let body = s.body(cuboid(finger), position, jaw);
        // One jaw is fixed, since two whose forces cancel could drift off together with the load.
        let (limits, motor) = ([-0.4 * s.size, 0.4 * s.size], json!({ "speed": speed, "max_force": force }));
        let slider =
            json!({ "type": "slider", "anchor": position, "axis": Vec3::X * -side, "limits": limits, "motor": motor });
        s.join(None, body, if side < 0.0 { json!({ "type": "fixed", "anchor": position }) } else { slider });
    }
}

/// A chassis on braked wheels, on a slope and perhaps with a load.
pub(super) fn cart(s: &mut SceneBuilder) {
    s.ground(10.0 * s.size, 0.0);
    let (radius, half) = (0.25 * s.size, s.size * Vec3::new(1.0, 0.1, 0.5));
    let chassis = s.body(cuboid(half), Vec3::Y * radius, s.heavy);
    let wheel = match s.chance(0.5) {
        true => ShapeSpec::Sphere { radius },
        false => ShapeSpec::Cylinder { radius, half_height: 0.4 * radius },
    };
    let (mass, brake) = (s.mass(), json!({ "speed": 0, "max_force": 6.0 * s.heavy * GRAVITY * radius }));
    for (x, z) in [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)] {
        let hub = Vec3::new(x * 0.8 * half.x, radius, z * (half.z + 1.1 * radius));
        let body = s.body(wheel.clone(), hub, mass);
        s.set(body, "rotation", Quat::from_rotation_arc(Vec3::Y, Vec3::Z));
        s.join(Some(chassis), body, json!({ "type": "hinge", "anchor": hub, "axis": Vec3::Z, "motor": brake }));
    }
    if s.chance(0.5) {
        s.body(cuboid(Vec3::splat(radius)), Vec3::Y * (2.0 * radius + half.y), s.mass());
    }
    s.slope(s.pick(&[0.0, s.between(0.0, 0.5) * FRICTION]), s.heading());
}
