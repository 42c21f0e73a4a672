//! Ropes, cloth, solids and balloons of any size.

use serde_json::{Value, json};
use sinew::glam::Vec3;

use super::builder::{GRAVITY, SceneBuilder};
use super::shapes::cuboid;
use crate::body::ShapeSpec;

/// In metres.
const SIZES: [f32; 2] = [0.1, 10.0];
/// The speed of sound in them, in units of that of a fall by half their size.
const SOUND: [f32; 2] = [8.0, 60.0];
const LIMP_OR_STIFF: [f32; 2] = [0.0, 1.0];

impl SceneBuilder {
    /// Gives the scene a size that suits them, and masses within a hundred times of one another.
    fn soft_scale(&mut self) {
        self.size = self.spread(SIZES[0], SIZES[1]);
        self.light = self.spread(1.0, 100.0) * self.size * self.size * self.size;
        self.heavy = self.light * self.spread(1.0, 100.0);
        self.lasts(8.0 * (self.size / GRAVITY).sqrt());
    }

    fn wide_floor(&mut self) {
        let half = Vec3::new(50.0, 0.5, 50.0) * self.size;
        self.fixed(cuboid(half), Vec3::NEG_Y * half.y);
    }

    /// A square of cloth that lies level about a point.
    fn soft_sheet(&self, position: Vec3, side: f32, mass: f32, bendings: [f32; 2]) -> Value {
        let (cells, sound) = (self.count(3, 8), self.speed(SOUND[0], SOUND[1]));
        json!({
            "type": "cloth", "position": position, "corner": Vec3::new(-0.5, 0.0, -0.5) * side, "cells": [cells, cells],
            "edges": [Vec3::X * side, Vec3::Z * side], "thickness": 0.02 * side, "mass": mass,
            "stiffness": mass / (side * side) * sound * sound, "bending": self.pick(&bendings) * 1e-5 * mass * sound * sound,
        })
    }

    /// One of any kind, turned any way, that fits in a ball as wide as the scene's size. A rope or sheet has one of the
    /// `bendings`, as a share of a stiff one's.
    fn soft(&mut self, position: Vec3, velocity: Vec3, bendings: [f32; 2]) {
        let (radius, mass, sound) = (0.5 * self.size, self.mass(), self.speed(SOUND[0], SOUND[1]));
        let half = 0.5 * radius;
        let shape = match self.count(0, 2) {
            0 => cuboid(Vec3::new(half, self.between(0.5, 1.0) * half, half)),
            1 => ShapeSpec::Sphere { radius: half },
            _ => ShapeSpec::Cylinder { radius: half, half_height: half },
        };
        let mut keys = match self.count(0, 3) {
            0 => {
                let (arm, stiffness) = (self.direction() * radius * 0.9, mass / self.size * sound * sound);
                let (points, bending) =
                    ([position - arm, position + arm], self.pick(&bendings) * 1e-4 * stiffness * radius * radius);
                json!({ "type": "rope", "points": points, "segments": self.count(3, 16), "radius": 0.04 * radius, "stiffness": stiffness, "bending": bending })
            }
            1 => self.soft_sheet(position, 1.3 * radius, mass, bendings),
            2 => {
                let (modulus, ratio) =
                    (mass / (radius * radius * radius) * sound * sound * 0.2, self.between(0.0, 0.47));
                json!({ "type": "solid", "shape": shape, "cell": radius / 3.0, "youngs_modulus": modulus, "poisson_ratio": ratio })
            }
            _ => {
                let stiffness = mass / (radius * radius) * sound * sound;
                let pressure = self.between(0.01, 0.1) * stiffness / radius;
                json!({ "type": "balloon", "shape": shape, "cell": radius / 4.0, "thickness": 0.02 * radius, "stiffness": stiffness, "pressure": pressure })
            }
        };
        if keys["type"] != "rope" {
            (keys["position"], keys["rotation"]) = (json!(position), json!(self.rotation()));
        }
        (keys["mass"], keys["velocity"], keys["friction"]) =
            (json!(mass), json!(velocity), json!(self.between(0.0, 1.0)));
        self.person("soft_bodies", keys);
    }

    /// A soft body or a rigid one.
    fn soft_or_rigid(&mut self, position: Vec3, velocity: Vec3) {
        if self.chance(0.6) {
            return self.soft(position, velocity, LIMP_OR_STIFF);
        }
        let half = self.between(0.05, 0.25) * self.size;
        let shape = if self.chance(0.5) { cuboid(Vec3::splat(half)) } else { ShapeSpec::Sphere { radius: half } };
        let body = self.loose(shape, position);
        self.set(body, "velocity", velocity);
    }
}

/// Things are thrown at one from all sides, with no gravity.
pub(super) fn blows(s: &mut SceneBuilder) {
    s.soft_scale();
    s.gravity(Vec3::ZERO);
    s.soft(Vec3::ZERO, s.direction() * s.speed(0.05, 0.2), LIMP_OR_STIFF);
    let turn = s.rotation();
    for way in [Vec3::X, Vec3::NEG_X, Vec3::Y].into_iter().take(s.count(1, 3)).map(|axis| turn * axis) {
        s.soft_or_rigid(way * 1.1 * s.size, (s.direction() * 0.1 - way) * s.speed(0.3, 2.0));
    }
}

/// Several fall on one another, or into a tarp.
pub(super) fn heap(s: &mut SceneBuilder) {
    s.soft_scale();
    s.wide_floor();
    if s.chance(0.4) {
        let (side, mut tarp) =
            (2.0 * s.size, s.soft_sheet(Vec3::Y * 0.8 * s.size, 2.0 * s.size, s.mass(), LIMP_OR_STIFF));
        let rim = |x: f32| json!({ "min": Vec3::new(x - 0.01, -1.0, -1.0) * side, "max": Vec3::new(x + 0.01, 1.0, 1.0) * side });
        tarp["pins"] = json!([rim(-0.5), rim(0.5)]);
        s.person("soft_bodies", tarp);
    }
    s.soft(Vec3::Y * 1.4 * s.size, Vec3::ZERO, LIMP_OR_STIFF);
    for level in 1..=s.count(1, 3) {
        s.soft_or_rigid((s.heading() * 0.2 + Vec3::Y * (1.4 + 1.1 * level as f32)) * s.size, Vec3::ZERO);
    }
}

/// One is thrown at the floor, for too short a time to drift apart. A limp one would buckle whichever way the least offset
/// decides: a millionth in its speed makes 2% in the end.
pub(super) fn landing(s: &mut SceneBuilder) {
    s.soft_scale();
    s.wide_floor();
    s.soft(Vec3::Y * 0.55 * s.size, s.heading() * s.speed(0.1, 1.0), [1.0; 2]);
    s.lasts(1.1 * (s.size / GRAVITY).sqrt());
}
