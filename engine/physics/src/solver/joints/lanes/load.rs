//! Fills a block from the joints' descriptions.

use std::f32::consts::TAU;

use glam::Vec3;
use sinew_core::lanes::{BLOCK, Column};

use super::block::{Block, Drive, UNLIMITED};
use crate::joint::layout::{Coordinate, Layout};
use crate::joint::store::WORLD;
use crate::joint::{Joint, Joints, Motor, Spring};
use crate::store::{Bodies, origin_near};
use crate::wide::Slots;

/// The damping, per second, of a motor that holds its speed exactly.
const RIGID_DAMPING: f32 = 1e9;
/// Stiffer springs act no differently, and their numbers would overflow.
const MAX_HERTZ: f32 = 1e6;

fn set_lane<const N: usize>(columns: &mut [Column; N], lane: usize, values: impl Into<[f32; N]>) {
    for (column, value) in columns.iter_mut().zip(values.into()) {
        column.0[lane] = value;
    }
}

impl Drive {
    fn load(&mut self, lane: usize, motor: &Motor) {
        let (stiffness, damping, per_inertia) = match motor.spring {
            None => (0.0, RIGID_DAMPING, true),
            Some(Spring::Stiffness { stiffness, damping }) => (stiffness, damping, false),
            Some(Spring::Frequency { hertz, damping_ratio }) => {
                let rate = TAU * hertz.min(MAX_HERTZ);
                (rate * rate, 2.0 * damping_ratio * rate, true)
            }
        };
        self.target.0[lane] = motor.target;
        self.speed.0[lane] = motor.speed;
        self.stiffness.0[lane] = stiffness;
        self.damping.0[lane] = damping;
        self.per_inertia.0[lane] = f32::from(per_inertia);
        self.max_force.0[lane] = motor.max_force.min(UNLIMITED);
    }
}

impl Block {
    /// Takes on from 1 to [`BLOCK`] joints of one pattern, each with a dynamic body.
    pub(in crate::solver::joints) fn load(&mut self, slots: Slots, count: usize, joints: &Joints, bodies: &Bodies) {
        (self.joints, self.count) = (slots, count);
        self.layout = Layout::new(joints.link(slots.0[0]).pattern);
        (self.in_world, self.second_is_fixed, self.can_break, self.has_old_values) = (0, 0, false, false);
        for (lane, &slot) in slots.0.iter().enumerate() {
            let (ends, joint) = (joints.link(slot).bodies, joints.get(slot));
            for (side, &body) in ends.iter().enumerate() {
                let (other, is_world) = (ends[1 - side], body == WORLD);
                self.reads[side].0[lane] = if is_world { other } else { body };
                self.writes[side].0[lane] = if is_world || !bodies.is_dynamic(body) { other } else { body };
                let centre = if is_world { Vec3::ZERO } else { bodies.info(body).centre };
                set_lane(&mut self.sides[side].centre, lane, centre);
            }
            self.in_world |= u32::from(ends[0] == WORLD) << lane;
            self.second_is_fixed |= u32::from(!bodies.is_dynamic(ends[1])) << lane;
            self.can_break |= joint.can_break();
            self.break_force.0[lane] = joint.break_force.unwrap_or(f32::INFINITY);
            self.break_torque.0[lane] = joint.break_torque.unwrap_or(f32::INFINITY);
            self.load_rows(lane, joint);
        }
        if self.layout.pattern.has_motor() {
            self.load_motors(joints);
        }
    }

    /// Takes on what may change without a new plan: frames, limits and motors' values.
    pub(super) fn load_values(&mut self, joints: &Joints) {
        (0..BLOCK).for_each(|lane| self.load_rows(lane, joints.get(self.joints.0[lane])));
        if self.layout.pattern.has_motor() {
            self.load_motors(joints);
        }
    }

    fn load_rows(&mut self, lane: usize, joint: &Joint) {
        for (side, frame) in self.sides.iter_mut().zip(&joint.frames) {
            let centre = Vec3::from(side.centre.each_ref().map(|column| column.0[lane]));
            set_lane(&mut side.anchor, lane, frame.position - centre);
        }
        if self.in_world >> lane & 1 == 1 {
            let anchor = joint.world_frame().position;
            set_lane(&mut self.world_origin, lane, origin_near(anchor));
            set_lane(&mut self.sides[0].anchor, lane, (anchor - origin_near(anchor).as_dvec3()).as_vec3());
        }
        if self.layout.pattern.needs_frames() {
            for (columns, frame) in self.frames.iter_mut().zip(&joint.frames) {
                set_lane(columns, lane, frame.rotation);
            }
        }
        for row in (0..self.layout.rows).filter(|&row| !self.layout.is_world_axis(row)) {
            let limits = match self.layout.coordinates[row] {
                Coordinate::Cone => Some([-UNLIMITED, 0.0]),
                // A length cannot be negative, so a rope's ends may pass through each other.
                Coordinate::Length => {
                    joint.limits[0].map(|[low, high]| [if low > 0.0 { low } else { -UNLIMITED }, high])
                }
                coordinate => coordinate.axis().and_then(|axis| joint.limits_of(axis)),
            };
            set_lane(&mut self.limits[row], lane, limits.unwrap_or([-UNLIMITED, UNLIMITED]));
        }
        self.friction.0[lane] = joint.friction;
        if let Some(spring) = joint.limit_spring {
            self.limit_springs.resize_with(self.layout.rows, Drive::default);
            self.limit_springs.iter_mut().for_each(|drive| drive.load(lane, &Motor::position(0.0, spring)));
        }
        if let Some(angles) = joint.cone {
            set_lane(&mut self.cone, lane, angles.map(|angle| (angle * angle).recip()));
        }
    }

    fn load_motors(&mut self, joints: &Joints) {
        let layout = self.layout;
        for lane in 0..BLOCK {
            let joint = joints.get(self.joints.0[lane]);
            if let Some(motor) = &joint.rotation_motor {
                set_lane(&mut self.target, lane, motor.target);
                for (axis, drive) in self.drives[layout.row_of(Coordinate::TurnX)..][..3].iter_mut().enumerate() {
                    drive.load(lane, &motor.about(axis));
                }
                continue;
            }
            for row in layout.locked..layout.rows {
                if let Some(motor) = layout.coordinates[row].axis().and_then(|axis| joint.motor_of(axis)) {
                    self.drives[row].load(lane, &motor);
                }
            }
        }
    }
}
