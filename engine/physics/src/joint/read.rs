//! Reading joints.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{DIsometry, Isometry, math};

use super::store::WORLD;
use super::{Joint, JointAxis, JointKind};
use crate::store::State;
use crate::{BodyId, Error, JointId, Physics};

/// How a joint stands, and what it bears.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JointState {
    /// A slider's offset or a distance joint's length, in metres. For other kinds, the twist.
    pub position: f32,
    /// How fast `position` grows, per second.
    pub speed: f32,
    /// The anchor on `b`, in the joint's frame on `a`.
    pub offset: Vec3,
    /// The rotation of the joint's frame on `b`, in its frame on `a`.
    pub rotation: Quat,
    /// The angle about the axis, in radians. It counts whole turns, except on a ball joint without limits.
    pub twist: f32,
    /// The angle between the axis on `a` and that on `b`, in radians.
    pub swing: f32,
    /// The joint's mean force on `b` over the latest step in which it was awake, in N along world axes.
    /// Limits and motors are included, and `a` feels the opposite.
    pub force: Vec3,
    /// Likewise its torque on `b` about the anchor, in N·m.
    pub torque: Vec3,
}

/// A joint bore more than it could, and has been removed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JointBreak {
    /// The id that it had.
    pub joint: JointId,
    /// Its first body, or `None` for the world.
    pub a: Option<BodyId>,
    /// Its second body.
    pub b: BodyId,
    /// Its [`user_data`](Joint#structfield.user_data).
    pub user_data: u64,
    /// The step in which it broke. The first is 1.
    pub step: u64,
    /// Its force on `b` in that step, in N.
    pub force: Vec3,
    /// Its torque on `b` in that step, in N·m.
    pub torque: Vec3,
}

/// One side of a joint in world space.
struct End {
    frame: DIsometry,
    velocity: Vec3,
    angular_velocity: Vec3,
}

impl State {
    pub(crate) fn joint_bodies(&self, slot: u32) -> (Option<BodyId>, BodyId) {
        let [a, b] = self.joints.link(slot).bodies;
        ((a != WORLD).then(|| self.bodies.id(a)), self.bodies.id(b))
    }

    /// The joint's force and torque on `b`.
    pub(crate) fn joint_reaction(&self, slot: u32) -> (Vec3, Vec3) {
        let row = &self.joints.reactions[slot as usize];
        (row.front().truncate(), row.back().truncate())
    }

    fn joint_end(&self, slot: u32, side: usize) -> End {
        let (body, local) = (self.joints.link(slot).bodies[side], self.joints.get(slot).frames[side]);
        if body == WORLD {
            return End {
                frame: self.joints.get(slot).world_frame(),
                velocity: Vec3::ZERO,
                angular_velocity: Vec3::ZERO,
            };
        }
        let (frame, (linear, angular)) = (self.bodies.frame_pose(body) * local, self.bodies.velocities(body));
        let lever = (frame.position - self.bodies.centre_pose(body).position).as_vec3();
        End { frame, velocity: linear + angular.cross(lever), angular_velocity: angular }
    }
}

impl Physics {
    /// Whether the joint exists.
    pub fn contains_joint(&self, id: JointId) -> bool {
        self.state.joints.slot(id).is_ok()
    }

    /// Every joint, in the order of [`JointId::index`].
    pub fn joints(&self) -> impl Iterator<Item = JointId> {
        self.state.joints.slots().map(|slot| self.state.joints.id(slot))
    }

    /// A body's joints.
    pub fn joints_of(&self, body: BodyId) -> Result<impl Iterator<Item = JointId>, Error> {
        Ok(self.state.joints.of_body(self.state.bodies.slot(body)?).map(|slot| self.state.joints.id(slot)))
    }

    /// A joint's description, with its frames in its bodies' spaces.
    pub fn joint(&self, id: JointId) -> Result<Joint, Error> {
        Ok(*self.state.joints.get(self.state.joints.slot(id)?))
    }

    /// A joint's bodies. `None` is the world.
    pub fn joint_bodies(&self, id: JointId) -> Result<(Option<BodyId>, BodyId), Error> {
        Ok(self.state.joint_bodies(self.state.joints.slot(id)?))
    }

    /// A joint's frames on its two bodies, in world space.
    pub fn joint_frames(&self, id: JointId) -> Result<[DIsometry; 2], Error> {
        let slot = self.state.joints.slot(id)?;
        Ok([0, 1].map(|side| self.state.joint_end(slot, side).frame))
    }

    /// The joints that broke in the latest step, in the order of [`JointId::index`].
    pub fn broken_joints(&self) -> &[JointBreak] {
        &self.state.joints.broken
    }

    /// How a joint stands, and what it bears.
    pub fn joint_state(&self, id: JointId) -> Result<JointState, Error> {
        let slot = self.state.joints.slot(id)?;
        let (joint, a, b) = (self.state.joints.get(slot), self.state.joint_end(slot, 0), self.state.joint_end(slot, 1));
        let Isometry { position: offset, rotation } = a.frame.inverse_mul(&b.frame);
        let (axis_a, axis_b) = (a.frame.rotation * Vec3::X, b.frame.rotation * Vec3::X);

        let [low, high] =
            joint.limits_of(JointAxis::Twist).filter(|_| joint.limit_spring.is_none()).unwrap_or([f32::MIN, f32::MAX]);
        let before = self.state.joints.twist(slot).clamp(low, high);
        let angle = 2.0 * math::atan2(rotation.x, rotation.w);
        let twist = angle + TAU * ((before - angle) / TAU).round();

        let (gap, parting) = ((b.frame.position - a.frame.position).as_vec3(), b.velocity - a.velocity);
        let (position, speed) = match joint.kind {
            JointKind::Distance => (gap.length(), gap.normalize_or_zero().dot(parting)),
            JointKind::Slider => (offset.x, axis_a.dot(parting - a.angular_velocity.cross(gap))),
            _ => {
                let direction = (axis_a + axis_b) / (1.0 + axis_a.dot(axis_b)).max(f32::EPSILON);
                (twist, direction.dot(b.angular_velocity - a.angular_velocity))
            }
        };
        let (swing, (force, torque)) = (math::angle_between(axis_a, axis_b), self.state.joint_reaction(slot));
        Ok(JointState { position, speed, offset, rotation, twist, swing, force, torque })
    }
}
