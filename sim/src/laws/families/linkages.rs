//! Jointed bodies, which hang from the world unless the law wants them isolated.

use std::f32::consts::TAU;

use serde_json::json;
use sinew::glam::{Quat, Vec3};
use sinew::math;

use super::builder::{Room, SceneBuilder};
use super::joints::KINDS;
use super::shapes::radius_of;
use crate::body::ShapeSpec;

#[derive(Clone, Copy)]
struct Link {
    body: usize,
    centre: Vec3,
    radius: f32,
}

struct Linkage {
    links: Vec<Link>,
    room: Room,
    /// The kind of all its joints, unless they are mixed.
    kind: Option<&'static str>,
}

impl Linkage {
    /// With one link, at the origin.
    fn new(s: &mut SceneBuilder, shape: ShapeSpec) -> Self {
        let kind = s.pick(&[None, None, Some("ball"), Some(s.pick(&KINDS))]);
        let (mut room, radius) = (Room::default(), radius_of(&shape));
        let centre = room.take(radius, |_| Vec3::ZERO);
        Self { links: vec![Link { body: s.body(shape, centre, s.mass()), centre, radius }], room, kind }
    }

    /// Adds a link that lies along `toward` from an earlier one.
    fn grow(&mut self, s: &mut SceneBuilder, parent: usize, toward: Vec3, length: f32) {
        let ((shape, radius), from) = (s.shape(length), self.links[parent]);
        let centre = self.room.take(radius, |factor| from.centre + toward * factor * 1.05 * (from.radius + radius));
        let body = s.loose(shape, centre);
        s.set(body, "rotation", Quat::from_rotation_arc(Vec3::Y, toward) * s.yaw());
        self.links.push(Link { body, centre, radius });
        self.connect(s, parent, self.links.len() - 1);
    }

    fn connect(&self, s: &mut SceneBuilder, first: usize, second: usize) {
        let (a, b) = (self.links[first], self.links[second]);
        let (toward, kind) = ((b.centre - a.centre).normalize(), self.kind.unwrap_or(s.pick(&KINDS)));
        let mut joint = s.joint(kind, a.centre + toward * 0.8 * a.radius, b.centre - toward * 0.8 * b.radius);
        if s.chance(0.1) {
            joint["collide"] = json!(true);
        }
        s.join(Some(a.body), b.body, joint);
    }

    /// Hangs it up, drops it or sets it adrift, and whirls it as a whole or flicks its links.
    fn release(&self, s: &mut SceneBuilder, axis: Vec3) {
        let reach = self.links.iter().map(|link| link.centre.length() + link.radius).fold(0.0, f32::max);
        let is_adrift = s.is_isolated() || s.chance(0.15);
        if is_adrift {
            s.gravity(Vec3::ZERO);
        } else {
            if s.chance(0.3) {
                let ground = s.fixed(s.sheet(4.0 * reach, 0.0), Vec3::NEG_Y * 1.01 * reach);
                s.any_surface(ground);
            }
            let ends = [self.links[0], self.links[self.links.len() - 1]];
            for link in &ends[..s.pick(&[0, 1, 1, 1, 2])] {
                let kind = s.pick(&["ball", "hinge", "fixed"]);
                s.join(None, link.body, json!({ "type": kind, "anchor": link.centre, "axis": axis }));
            }
        }
        let whirl = axis * if is_adrift || s.chance(0.5) { s.spin(0.3, 8.0, reach) } else { 0.0 };
        let flick = s.pick(&[0.0, s.speed(0.2, 3.0)]);
        for link in &self.links {
            s.set(link.body, "velocity", whirl.cross(link.centre) + s.direction() * flick);
            s.set(link.body, "angular_velocity", whirl);
        }
    }
}

pub(super) fn chain(s: &mut SceneBuilder) {
    let mut linkage = Linkage::new(s, s.shape(s.size).0);
    let (mut toward, bend) = (s.direction(), s.pick(&[0.0, 0.6]));
    for parent in 0..s.pick(&[s.count(1, 4), s.count(1, 20)]) {
        linkage.grow(s, parent, toward, s.length());
        toward = (toward + bend * s.direction()).normalize();
    }
    linkage.release(s, s.direction());
}

fn branching(s: &mut SceneBuilder) -> Linkage {
    let mut linkage = Linkage::new(s, s.shape(s.size).0);
    for last in 0..s.count(2, 12) {
        linkage.grow(s, s.count(0, last), s.direction(), s.length());
    }
    linkage
}

pub(super) fn tree(s: &mut SceneBuilder) {
    branching(s).release(s, s.direction());
}

fn around(index: usize, count: usize) -> Vec3 {
    math::rotation_about(Vec3::Y, TAU * index as f32 / count as f32) * Vec3::X
}

/// A disc with seats around its rim.
pub(super) fn hub(s: &mut SceneBuilder) {
    let seats = s.count(3, 32);
    let mut linkage = Linkage::new(s, ShapeSpec::Cylinder { radius: 0.5 * s.size, half_height: s.thin(s.size) });
    let length = (s.size * (2.0 / seats as f32).min(0.5)).max(super::builder::SIZES[0]);
    (0..seats).for_each(|seat| linkage.grow(s, 0, around(seat, seats), length));
    linkage.release(s, s.pick(&[Vec3::Y, s.direction()]));
}

/// A closed chain, which may be braced across.
pub(super) fn ring(s: &mut SceneBuilder) {
    let (mut linkage, count) = (Linkage::new(s, s.shape(s.size).0), s.count(3, 12));
    let plane = s.rotation();
    (0..count - 1).for_each(|parent| linkage.grow(s, parent, plane * around(parent, count), s.size));
    linkage.connect(s, count - 1, 0);
    if count > 3 && s.chance(0.3) {
        linkage.connect(s, 0, count / 2);
    }
    linkage.release(s, s.direction());
}

/// A wheel that spins on a pivot, at any lean.
pub(super) fn top(s: &mut SceneBuilder) {
    let (radius, rotation) = (0.5 * s.size, s.rotation());
    let axis = rotation * Vec3::Y;
    let wheel = ShapeSpec::Cylinder { radius, half_height: s.thin(s.size) };
    let body = s.body(wheel, axis * radius * s.between(0.3, 2.0), s.mass());
    s.set(body, "rotation", rotation);
    s.set(body, "angular_velocity", axis * s.spin(1.0, 50.0, radius));
    s.join(None, body, json!({ "type": "ball", "anchor": Vec3::ZERO }));
}

/// A tree with further joints at random, whose motors fight one another, and which a kinematic link may drag.
pub(super) fn tangle(s: &mut SceneBuilder) {
    let mut linkage = branching(s);
    linkage.kind = None;
    for _ in 0..s.count(1, 8) {
        let second = s.count(1, linkage.links.len() - 1);
        linkage.connect(s, s.count(0, second - 1), second);
    }
    linkage.release(s, s.direction());
    if s.chance(0.5) {
        let body = linkage.links[1].body;
        s.set(body, "kind", "kinematic");
        s.set(body, "angular_velocity", s.direction() * s.spin(0.1, 10.0, s.size));
    }
}
