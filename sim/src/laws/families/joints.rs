//! Random joints, which start closed.

use serde_json::{Value, json};
use sinew::glam::Vec3;

use super::builder::{GRAVITY, SceneBuilder};
use crate::laws::Law;

pub(super) const KINDS: [&str; 11] =
    ["ball", "ball", "hinge", "hinge", "slider", "fixed", "distance", "rope", "spring", "swing_twist", "six_axis"];

impl SceneBuilder {
    /// A joint of that kind between two points, or halfway between them if it has one anchor.
    pub fn joint(&self, kind: &str, from: Vec3, to: Vec3) -> Value {
        let (middle, length) = (from.midpoint(to), from.distance(to));
        let mut joint = match kind {
            "distance" | "rope" | "spring" => json!({ "anchor": from, "anchor_b": to }),
            "six_axis" => json!({ "anchor": middle, "rotation": self.rotation(), "axes": {} }),
            _ => json!({ "anchor": middle, "axis": self.direction() }),
        };
        joint["type"] = json!(kind);
        match kind {
            "hinge" => self.free_axis(&mut joint, true),
            "slider" => self.free_axis(&mut joint, false),
            "rope" => joint["length"] = json!(length * self.pick(&[1.001, self.between(1.001, 2.0)])),
            "spring" => joint["spring"] = self.spring(),
            "distance" if self.chance(0.3) => joint["limits"] = json!([0.6 * length, 1.3 * length]),
            "ball" | "swing_twist" => {
                if kind == "swing_twist" {
                    joint["cone"] = json!([self.between(0.1, 1.5), self.between(0.1, 1.5)]);
                    joint["limits"] = self.limits(1.5);
                }
                if self.chance(0.2) {
                    let speed = self.direction() * self.motor_speed(true);
                    joint["rotation_motor"] = json!({ "speed": speed, "max_torque": self.effort(true) });
                }
            }
            "six_axis" => {
                // Swing has no meaning at half a turn, so it always has limits.
                for axis in ["x", "y", "z", "twist", "swing_y", "swing_z"].into_iter().filter(|_| self.chance(0.5)) {
                    joint["axes"][axis] = json!({});
                    self.free_axis(&mut joint["axes"][axis], axis.len() > 1);
                    if axis.starts_with("swing") {
                        joint["axes"][axis]["limits"] = self.limits(1.0);
                    }
                }
            }
            _ => {}
        }
        joint
    }

    pub fn any_joint(&self, from: Vec3, to: Vec3) -> Value {
        self.joint(self.pick(&KINDS), from, to)
    }

    fn limits(&self, widest: f32) -> Value {
        json!([-widest * self.between(0.05, 1.0), widest * self.between(0.05, 1.0)])
    }

    fn spring(&self) -> Value {
        json!({ "hertz": self.spread(0.5, 20.0), "damping_ratio": self.pick(&[0.0, self.between(0.0, 1.0)]) })
    }

    /// A force or torque of the order that holds up a body.
    pub fn effort(&self, turns: bool) -> f32 {
        self.spread(0.1, 10.0) * self.mass() * GRAVITY * if turns { self.size } else { 1.0 }
    }

    /// Zero where the scene must be passive, which makes the motor a brake.
    fn motor_speed(&self, turns: bool) -> f32 {
        let speed = self.sign() * if turns { self.spin(0.1, 3.0, self.size) } else { self.speed(0.05, 1.0) };
        if self.law == Law::Energy { 0.0 } else { speed }
    }

    fn free_axis(&self, axis: &mut Value, turns: bool) {
        // Without limits, what slides would soon be far from all that it could meet.
        if !turns || self.chance(0.4) {
            axis["limits"] = self.limits(if turns { 2.5 } else { self.size });
        }
        match self.count(0, 5) {
            0 => axis["motor"] = json!({ "speed": self.motor_speed(turns), "max_force": self.effort(turns) }),
            1 if self.law != Law::Conflict => axis["motor"] = json!({ "target": 0, "spring": self.spring() }),
            _ => {}
        }
    }
}
