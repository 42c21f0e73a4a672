//! Closes the gaps and passed limits that a step leaves in limbs, by moving their bodies. Velocities are left alone.
//!
//! A limb is a ball joint with a cone, twist limits and a rotation motor, as a ragdoll's are. The passes hold limbs under
//! any steady load, but a blow opens them for a step or two, and clusters cost too much for a crowd.

use glam::{Vec2, Vec3};
use sinew_core::{Isometry, math};

use super::lanes::Block;
use super::layout::{Coordinate, Pattern};
use super::store::WORLD;
use super::{JointAxis, Joints};
use crate::store::{Bodies, pose_row};

/// An island is mended when a joint is out by more than this, in metres and in radians.
const MOST_GAP: f32 = 0.006;
const MOST_EXCESS: f32 = 0.05;
/// The share of those that mending leaves, for the solver to take up with the contacts.
const LEFT: f32 = 0.6;
const MOST_ROUNDS: usize = 128;

/// Holds nothing but buffers.
#[derive(Default)]
pub(super) struct Limbs {
    /// The joints of the islands that this step has looked at, island by island.
    seen: Vec<u32>,
    /// By joint slot.
    is_seen: Vec<bool>,
}

/// Whether a joint's rows, as they were last measured, are out by too much.
fn is_out(block: &Block, lane: usize) -> bool {
    let position = |row: usize| block.rows[row].position.0[lane];
    let is_past = |coordinate| {
        let row = block.layout.row_of(coordinate);
        let [low, high] = block.limits[row].each_ref().map(|limit| limit.0[lane]);
        (low - position(row)).max(position(row) - high) > MOST_EXCESS
    };
    Vec3::new(position(0), position(1), position(2)).length_squared() > MOST_GAP * MOST_GAP
        || is_past(Coordinate::Twist)
        || is_past(Coordinate::Cone)
}

impl Limbs {
    pub(super) fn mend(&mut self, blocks: &[Box<Block>], joints: &Joints, bodies: &mut Bodies) {
        self.is_seen.resize(joints.descriptions.len(), false);
        self.seen.reserve(joints.descriptions.len());
        for block in blocks.iter().filter(|block| block.layout.pattern == Pattern::LIMB) {
            // A sweep takes each body back along a straight line, which the lanes have not measured.
            let is_swept = |&body: &u32| body != WORLD && bodies.travel[body as usize].0[3] == f32::INFINITY;
            let was_moved = block.joints.0.map(|joint| joints.link(joint).bodies.iter().any(is_swept));
            for lane in (0..block.count).filter(|&lane| is_out(block, lane) || was_moved[lane]) {
                let island = self.explore(block.joints.0[lane], joints, bodies);
                if island.iter().all(|&joint| joints.link(joint).pattern == Pattern::LIMB) {
                    let mut mender = Mender { joints, bodies };
                    for _ in 0..MOST_ROUNDS {
                        if island.iter().map(|&joint| mender.mend(joint)).fold(0.0, f32::max) < 1.0 {
                            break;
                        }
                    }
                }
            }
        }
        self.seen.drain(..).for_each(|joint| self.is_seen[joint as usize] = false);
    }

    /// The joints of a joint's island from it outwards, or none if they have been seen.
    fn explore(&mut self, joint: u32, joints: &Joints, bodies: &Bodies) -> &[u32] {
        let first = self.seen.len();
        self.admit(joint);
        let mut next = first;
        while let Some(&joint) = self.seen.get(next) {
            let ends = joints.link(joint).bodies.into_iter().filter(|&body| body != WORLD && bodies.is_dynamic(body));
            let acts =
                |&joint: &u32| joints.link(joint).bodies.iter().all(|&it| it == WORLD || bodies.info(it).body.enabled);
            ends.flat_map(|body| joints.of_body(body)).filter(acts).for_each(|joint| self.admit(joint));
            next += 1;
        }
        &self.seen[first..]
    }

    fn admit(&mut self, joint: u32) {
        if !std::mem::replace(&mut self.is_seen[joint as usize], true) {
            self.seen.push(joint);
        }
    }
}

struct Mender<'a> {
    joints: &'a Joints,
    bodies: &'a mut Bodies,
}

impl Mender<'_> {
    fn frames(&self, joint: u32) -> [Isometry; 2] {
        let (ends, frames) = (self.joints.link(joint).bodies, self.joints.get(joint).frames);
        [0, 1].map(
            |side| if ends[side] == WORLD { frames[side] } else { self.bodies.frame_pose(ends[side]) * frames[side] },
        )
    }

    /// Says how many times its allowance the joint was out.
    fn mend(&mut self, joint: u32) -> f32 {
        let ends = self.joints.link(joint).bodies;
        let mut frames = self.frames(joint);
        let mut worst = 0f32;
        for (axis, excess) in self.excesses(joint, &frames) {
            worst = worst.max(excess / MOST_EXCESS);
            if excess > LEFT * MOST_EXCESS {
                self.close(ends, [(Vec3::ZERO, axis); 2], excess - LEFT * MOST_EXCESS);
            }
        }
        if worst > LEFT {
            frames = self.frames(joint);
        }
        let (direction, gap) = (frames[1].position - frames[0].position).normalize_and_length();
        if gap > LEFT * MOST_GAP {
            let row = |side: usize| {
                let centre =
                    if ends[side] == WORLD { Vec3::ZERO } else { self.bodies.centre_pose(ends[side]).position };
                (direction, (frames[side].position - centre).cross(direction))
            };
            self.close(ends, [row(0), row(1)], gap - LEFT * MOST_GAP);
        }
        worst.max(gap / MOST_GAP)
    }

    /// For the twist and for the cone: the world axis about which the second frame has turned too far, and how far.
    fn excesses(&self, joint: u32, [a, b]: &[Isometry; 2]) -> [(Vec3, f32); 2] {
        let (description, relative) = (self.joints.get(joint), a.rotation.conjugate() * b.rotation);
        let axis = relative * Vec3::X;
        let twist = description.limits_of(JointAxis::Twist).map_or((Vec3::ZERO, 0.0), |[low, high]| {
            let from_middle = relative * math::rotation_about(Vec3::X, -low.midpoint(high));
            let angle = 2.0 * math::atan2(from_middle.x * from_middle.w.signum(), from_middle.w.abs());
            ((Vec3::X + axis).normalize_or(Vec3::X) * angle.signum(), angle.abs() - 0.5 * (high - low))
        });
        let cone = description.cone.map_or((Vec3::ZERO, 0.0), |angles| {
            let (about, sine) = Vec2::new(-axis.z, axis.y).normalize_and_length();
            let allowed = (about / Vec2::from(angles)).length_recip();
            (Vec3::new(0.0, about.x, about.y), math::atan2(sine, axis.x) - allowed)
        });
        [twist, cone].map(|(local, excess)| (a.rotation * local, excess))
    }

    /// Moves two bodies, each as its mass allows, so that a row shrinks by `error`. The row has a linear and an angular
    /// part on each.
    fn close(&mut self, ends: [u32; 2], rows: [(Vec3, Vec3); 2], error: f32) {
        let responses = [0, 1].map(|side| {
            let body = ends[side];
            if body == WORLD || !self.bodies.is_dynamic(body) {
                return None;
            }
            Some(self.bodies.respond(body, rows[side].0, rows[side].1))
        });
        let give = |side: usize| responses[side].map_or(0.0, |it| it.0.dot(rows[side].0) + it.1.dot(rows[side].1));
        let impulse = error / (give(0) + give(1));
        for ((body, response), impulse) in ends.into_iter().zip(responses).zip([impulse, -impulse]) {
            let Some((shift, turn)) = response.filter(|_| impulse.is_finite()) else { continue };
            let pose = self.bodies.centre_pose(body);
            let rotation = (math::rotation_from_vector(turn * impulse) * pose.rotation).normalize();
            self.bodies.pose[body as usize] = pose_row(&Isometry::new(pose.position + shift * impulse, rotation), 0.0);
            // Its manifolds must be made anew.
            self.bodies.travel[body as usize].0[3] = f32::INFINITY;
        }
    }
}
