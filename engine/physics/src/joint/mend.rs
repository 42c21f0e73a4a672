//! Closes the gaps and passed limits that a step leaves in limbs, by moving their bodies. Velocities are left alone.
//!
//! Passes in lanes hold limbs under any steady load. A blow opens them for a step or two, and so does a sweep, which
//! stops one body and not its partners.

use std::ops::Range;

use glam::{Vec2, Vec3};
use sinew_core::{Isometry, math};

use super::lanes::Block;
use super::layout::Coordinate;
use super::store::WORLD;
use super::{JointAxis, Joints};
use crate::store::{Bodies, pose_row};

/// An island is mended when a joint is out by more than this, in metres and in radians.
const MOST_GAP: f32 = 0.006;
const MOST_EXCESS: f32 = 0.05;
/// The share of those that mending leaves, for the solver to take up with the contacts.
const LEFT: f32 = 0.6;
const MOST_ROUNDS: usize = 128;
/// A body that a sweep has stopped gives way by this share of what its mass would let it.
const STOPPED_MOBILITY: f32 = 0.1;

/// The islands that are all limbs.
#[derive(Default)]
pub(super) struct Limbs {
    /// Island by island, from the root outwards.
    joints: Vec<u32>,
    islands: Vec<Range<usize>>,
    /// By joint slot. Only those of the joints above mean anything.
    island_of: Vec<u32>,
    is_torn: Vec<bool>,
    /// The bodies of the island under way that a sweep stopped.
    stopped: Vec<u32>,
}

fn was_stopped(bodies: &Bodies, body: u32) -> bool {
    body != WORLD && bodies.travel[body as usize].0[3] == f32::INFINITY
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
        || [Coordinate::Twist, Coordinate::Cone].into_iter().any(|it| block.layout.pattern.has(it) && is_past(it))
}

impl Limbs {
    pub(super) fn clear(&mut self, joint_slots: usize) {
        self.joints.clear();
        self.islands.clear();
        self.island_of.resize(self.island_of.len().max(joint_slots), 0);
    }

    pub(super) fn add_island(&mut self, joints: impl Iterator<Item = u32>) {
        let first = self.joints.len();
        self.joints.extend(joints);
        self.joints[first..].iter().for_each(|&joint| self.island_of[joint as usize] = self.islands.len() as u32);
        self.islands.push(first..self.joints.len());
    }

    pub(super) fn mend<'a>(&mut self, blocks: impl Iterator<Item = &'a Block>, joints: &Joints, bodies: &mut Bodies) {
        if self.islands.is_empty() {
            return;
        }
        self.is_torn.clear();
        self.is_torn.resize(self.islands.len(), false);
        for block in blocks.filter(|block| block.layout.pattern.is_limb) {
            for (lane, &joint) in block.joints.0[..block.count].iter().enumerate() {
                if is_out(block, lane) || joints.link(joint).bodies.iter().any(|&body| was_stopped(bodies, body)) {
                    let island = self.island_of[joint as usize] as usize;
                    // A limb of an island that has other joints too is in none of these.
                    if self.islands.get(island).is_some_and(|range| self.joints[range.clone()].contains(&joint)) {
                        self.is_torn[island] = true;
                    }
                }
            }
        }
        for (range, _) in self.islands.iter().zip(&self.is_torn).filter(|&(_, &is_torn)| is_torn) {
            let members = &self.joints[range.clone()];
            let ends = members.iter().flat_map(|&joint| joints.link(joint).bodies);
            self.stopped.clear();
            self.stopped.extend(ends.filter(|&body| was_stopped(bodies, body)));
            let mut mender = Mender { joints, bodies, stopped: &self.stopped };
            for _ in 0..MOST_ROUNDS {
                if members.iter().map(|&joint| mender.mend(joint)).fold(0.0, f32::max) < 1.0 {
                    break;
                }
            }
        }
    }
}

struct Mender<'a> {
    joints: &'a Joints,
    bodies: &'a mut Bodies,
    stopped: &'a [u32],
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
            let mobility = if self.stopped.contains(&body) { STOPPED_MOBILITY } else { 1.0 };
            Some(self.bodies.respond(body, rows[side].0 * mobility, rows[side].1 * mobility))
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
