//! Solves all the joints of an island at once, in `f64`, so that neither mass ratios nor length make them stretch.
//!
//! Rows are measured in lanes like any others. Their couplings make a sparse matrix, which is factored once a
//! sub-step, and again whenever a limit or a motor's cap comes into force or ceases to.

mod law;
mod passes;
mod skyline;
mod steady;
mod system;

use std::ops::Range;

use glam::{DMat3, DVec3};
use sinew_core::lanes::Column;
use steady::Steadying;
use system::{Equation, Motion, Node, System};

use super::Joints;
use super::lanes::Block;
use super::layout::Coordinate;
use super::plan::{Island, Schedule, Ticket};
use crate::solver::SharedRows;
use crate::store::{Bodies, NONE, row_of};

/// The share of its own coupling by which a row gives way. Where joints form loops, or bodies have locks, they may
/// repeat or contradict one another, and give enough to share their load sensibly.
const GIVE: f64 = 1e-8;
const LOOP_GIVE: f64 = 3e-4;
/// A row whose pivot is below this share of its bodies' greatest response is one along which they cannot move. A row
/// that lies along a lock does so only as exactly as `f32` allows.
const NOISE: f64 = 1e-12;
const LOCK_NOISE: f64 = 1e-6;

/// A joint, and where it is measured.
#[derive(Debug, Clone, Copy)]
struct Member {
    block: usize,
    lane: usize,
    nodes: [usize; 2],
    first_equation: usize,
}

impl Member {
    /// Where a distance joint's guides are among the equations, and its length.
    fn guides(&self, blocks: &[Block]) -> Option<(Range<usize>, f64)> {
        let (block, first) = (&blocks[self.block], self.first_equation + 1);
        block
            .layout
            .pattern
            .has(Coordinate::Length)
            .then(|| (first..first + 2, number(&block.rows[0].position, self.lane)))
    }
}

#[derive(Debug, Clone, Copy)]
struct Body {
    /// [`NONE`] for the world.
    slot: u32,
    is_dynamic: bool,
    /// What the joints have added to its velocity in this sub-step.
    pushed: Motion,
    steadying: Steadying,
    /// A block, lane and side that hold its inertia.
    place: (usize, usize, usize),
}

#[derive(Default)]
pub(super) struct DirectIsland {
    schedule: Schedule,
    /// In the order of their equations.
    members: Vec<Member>,
    /// In the order of the system's nodes.
    bodies: Vec<Body>,
    system: System,
    /// Each joint's slot, block and lane, sorted.
    places: Vec<(u32, usize, usize)>,
}

fn number(column: &Column, lane: usize) -> f64 {
    f64::from(column.0[lane])
}

fn vector([x, y, z]: &[Column; 3], lane: usize) -> DVec3 {
    DVec3::new(number(x, lane), number(y, lane), number(z, lane))
}

fn symmetric(columns: &[Column; 6], lane: usize) -> DMat3 {
    let [xx, yy, zz, xy, xz, yz] = columns.each_ref().map(|column| number(column, lane));
    DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz])
}

impl Body {
    fn new(slot: u32, is_dynamic: bool) -> Self {
        Self { slot, is_dynamic, pushed: Motion::ZERO, steadying: Steadying::default(), place: (0, 0, 0) }
    }

    /// Its own inverse inertia and inverse mass.
    fn response(&self, blocks: &[Block]) -> (DMat3, DVec3) {
        let (block, lane, side) = self.place;
        let side = &blocks[block].sides[side];
        (symmetric(&side.inverse_inertia, lane), vector(&side.inverse_mass, lane))
    }

    fn set_velocity(&self, shared: &SharedRows<'_>, velocity: Motion) {
        shared.velocity.set(self.slot as usize, row_of(velocity.linear.as_vec3(), velocity.angular.as_vec3()));
    }

    fn velocity(&self, shared: &SharedRows<'_>) -> Motion {
        if self.slot == NONE {
            return Motion::ZERO;
        }
        let row = shared.velocity.get(self.slot as usize);
        Motion { linear: row.front().truncate().as_dvec3(), angular: row.back().truncate().as_dvec3() }
    }
}

impl DirectIsland {
    pub(super) fn blocks(&self) -> &[Block] {
        self.schedule.blocks()
    }

    pub(super) fn assign(&mut self, island: &Island, watched: bool, joints: &Joints, bodies: &Bodies) {
        let ticket = |joint| Ticket { colour: 0, pattern: joints.link(joint).pattern, joint, watched };
        self.schedule.tickets.clear();
        self.schedule.tickets.extend(island.edges.iter().map(|edge| ticket(edge.joint)));
        self.schedule.fill(joints, bodies);
        self.places.clear();
        for (index, block) in self.schedule.blocks().iter().enumerate() {
            self.places.extend((0..block.count).map(|lane| (block.joints.0[lane], index, lane)));
        }
        self.places.sort_unstable();

        self.bodies.clear();
        self.bodies.extend(island.nodes.iter().map(|node| Body::new(node.body, true)));
        let has_locks = island.nodes.iter().any(|node| {
            let body = &bodies.info(node.body).body;
            body.locked_translation.contains(&true) || body.locked_rotation.contains(&true)
        });
        self.system.give = if island.has_loops || has_locks { LOOP_GIVE } else { GIVE };
        self.system.noise = if has_locks { LOCK_NOISE } else { NOISE };
        self.members.clear();
        self.system.equations.clear();
        for edge in &island.edges {
            // Each hold on the ground has a node to itself, since the ground couples nothing.
            let mut nodes = edge.nodes.map(|node| node as usize);
            if let Some(side) = edge.nodes.iter().position(|&node| node == NONE) {
                nodes[side] = self.bodies.len();
                self.bodies.push(Body::new(joints.link(edge.joint).bodies[side], false));
            }
            let (_, block, lane) = self.places[self.places.partition_point(|place| place.0 < edge.joint)];
            self.members.push(Member { block, lane, nodes, first_equation: self.system.equations.len() });
            for (side, node) in nodes.into_iter().enumerate() {
                self.bodies[node].place = (block, lane, side);
            }
            let layout = &self.schedule.blocks()[block].layout;
            let rows = layout.coordinates[..layout.rows].iter();
            self.system.equations.extend(rows.map(|&coordinate| Equation::new(nodes, coordinate)));
            if layout.pattern.has(Coordinate::Length) {
                self.system.equations.extend([Coordinate::Y, Coordinate::Z].map(|across| Equation::new(nodes, across)));
            }
        }
        self.system.nodes.clear();
        self.system.nodes.resize(self.bodies.len(), Node::FIXED);
    }

    /// Calls `visit` with each equation, and its block, lane and row.
    fn for_each_row(&mut self, mut visit: impl FnMut(&mut Equation, &mut Block, usize, usize)) {
        let blocks = self.schedule.blocks_mut();
        for member in &self.members {
            let block = &mut blocks[member.block];
            for (row, equation) in (0..block.layout.rows).zip(&mut self.system.equations[member.first_equation..]) {
                visit(equation, block, member.lane, row);
            }
        }
    }
}
