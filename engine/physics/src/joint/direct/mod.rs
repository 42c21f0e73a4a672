//! Solves all the joints of an island at once, in `f64`, so that neither mass ratios nor length make them stretch.
//!
//! Rows are measured in lanes like any others. Their couplings make a sparse matrix, which is factored once a
//! sub-step, and again whenever a limit or a motor's cap comes into force or ceases to.

mod law;
mod skyline;
mod system;

use glam::{DMat3, DVec3};
use law::{Law, Mode};
use sinew_core::SimdLevel;
use sinew_core::lanes::Column;
use system::{Equation, Motion, Node, System};

use super::Joints;
use super::lanes::{self, Block, Pass, Timing, correction_limit};
use super::layout::Coordinate;
use super::plan::{Island, Schedule, Ticket};
use crate::solver::SharedRows;
use crate::store::{Bodies, NONE, row_of};

/// The share of its error that a row corrects in a sub-step.
const CORRECTION: f64 = 0.5;
/// The share of its own coupling by which a row gives way. Joints that close a loop may repeat or contradict others,
/// and give enough to keep their forces sensible.
const GIVE: f64 = 1e-8;
const LOOP_GIVE: f64 = 1e-3;
/// The share of its last spin that a steadied body keeps.
const STEADIED_SPIN: f64 = 0.9;

/// A joint, and where it is measured.
#[derive(Debug, Clone, Copy)]
struct Member {
    block: usize,
    lane: usize,
    nodes: [usize; 2],
}

#[derive(Debug, Clone, Copy)]
struct Body {
    /// [`NONE`] for the world.
    slot: u32,
    is_dynamic: bool,
    /// What the joints have added to its velocity in this sub-step.
    pushed: Motion,
    /// Its velocity after the last pass.
    before: Motion,
    /// The inertia and mass that steady it, as shares of its own, inverted.
    turning_share: DMat3,
    moving_share: DVec3,
    /// The stiffness with which the joints' forces pull it into line, times the sub-step squared.
    added_inertia: DMat3,
    added_mass: f64,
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
        Self {
            slot,
            is_dynamic,
            pushed: Motion::ZERO,
            before: Motion::ZERO,
            turning_share: DMat3::IDENTITY,
            moving_share: DVec3::ONE,
            added_inertia: DMat3::ZERO,
            added_mass: 0.0,
        }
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

    pub(super) fn assign(&mut self, island: &Island, joints: &Joints, bodies: &Bodies) {
        let ticket = |joint| Ticket { colour: 0, pattern: joints.link(joint).pattern, joint };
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
            self.members.push(Member { block, lane, nodes });
            let layout = &self.schedule.blocks()[block].layout;
            let give = if edge.closes_loop { LOOP_GIVE } else { GIVE };
            let rows = layout.coordinates[..layout.rows].iter();
            self.system.equations.extend(rows.map(|&coordinate| Equation::new(nodes, coordinate, give)));
        }
        self.system.nodes.clear();
        self.system.nodes.resize(self.bodies.len(), Node::default());
    }

    /// Calls `visit` with each equation, and its block, lane and row.
    fn for_each_row(&mut self, mut visit: impl FnMut(&mut Equation, &mut Block, usize, usize)) {
        let (blocks, mut equations) = (self.schedule.blocks_mut(), self.system.equations.iter_mut());
        for member in &self.members {
            let block = &mut blocks[member.block];
            for (row, equation) in (0..block.layout.rows).zip(&mut equations) {
                visit(equation, block, member.lane, row);
            }
        }
    }

    pub(super) fn prepare(&mut self, level: SimdLevel, joints: &Joints, shared: &SharedRows<'_>, timing: &Timing) {
        lanes::prepare(level, self.schedule.blocks_mut(), joints, shared, timing);
        self.for_each_row(|equation, block, lane, row| {
            equation.impulse = number(&block.rows[row].impulse, lane);
            equation.law = Law::default();
            set_terms(&mut equation.law, block, lane, row, timing, true);
            equation.mode = if row < block.layout.locked { Mode::Locked } else { equation.law.guess(equation.impulse) };
        });
        for body in &mut self.bodies {
            (body.pushed, body.before) = (Motion::ZERO, body.velocity(shared));
        }
        self.system.guess_rotation_motors();
        self.linearise(timing);
    }

    pub(super) fn measure(&mut self, level: SimdLevel, shared: &SharedRows<'_>, timing: &Timing) {
        lanes::measure(level, self.schedule.blocks_mut(), shared);
        self.linearise(timing);
    }

    /// Takes over the rows' directions, and steadies the bodies.
    ///
    /// A taut chain snaps its light links back into line faster than a sub-step can follow. Adding that stiffness to
    /// their inertia takes it implicitly, and is next to nothing beside the load that causes it.
    fn linearise(&mut self, timing: &Timing) {
        for body in &mut self.bodies {
            (body.added_inertia, body.added_mass) = (DMat3::ZERO, 0.0);
        }
        let (blocks, seconds) = (self.schedule.blocks(), f64::from(timing.seconds));
        let mut equations = self.system.equations.iter_mut();
        for &Member { block, lane, nodes } in &self.members {
            let block = &blocks[block];
            let levers = block.sides.each_ref().map(|side| vector(&side.lever, lane));
            let (mut impulse, mut added_mass) = (DVec3::ZERO, 0.0);
            for (row, equation) in (0..block.layout.rows).zip(&mut equations) {
                let is_world_axis = block.layout.is_world_axis(row);
                equation
                    .aim(if is_world_axis { DVec3::AXES[row] } else { vector(&block.directions[row], lane) }, levers);
                impulse += equation.along[1].linear * equation.impulse;
                let length = number(&block.rows[row].position, lane);
                if equation.coordinate == Coordinate::Length && length > 0.0 {
                    added_mass = seconds * equation.impulse.abs() / length;
                }
            }
            for (node, lever) in nodes.into_iter().zip(levers) {
                let unit = lever.normalize_or_zero();
                let across = DMat3::IDENTITY - DMat3::from_cols(unit * unit.x, unit * unit.y, unit * unit.z);
                self.bodies[node].added_inertia += across * (seconds * impulse.length() * lever.length());
                self.bodies[node].added_mass += added_mass;
            }
        }
        for member in &self.members {
            for (side, &index) in blocks[member.block].sides.iter().zip(&member.nodes) {
                let (body, node) = (&mut self.bodies[index], &mut self.system.nodes[index]);
                let (turning, moving) =
                    (symmetric(&side.inverse_inertia, member.lane), vector(&side.inverse_mass, member.lane));
                body.turning_share = (DMat3::IDENTITY + turning * body.added_inertia).inverse();
                body.moving_share = (1.0 + moving * body.added_mass).recip();
                (node.inverse_inertia, node.inverse_mass) = (body.turning_share * turning, body.moving_share * moving);
            }
        }
        self.system.note_new_rows();
    }

    pub(super) fn solve(&mut self, shared: &SharedRows<'_>, timing: &Timing, pass: Pass) {
        self.for_each_row(|equation, block, lane, row| {
            set_terms(&mut equation.law, block, lane, row, timing, pass.biased)
        });
        for (body, node) in self.bodies.iter_mut().zip(&mut self.system.nodes) {
            node.start = body.velocity(shared);
            if pass.biased {
                // An exact solve needs no warm start, so it takes back all that it gave and starts afresh.
                let (free, kept) = (node.start - body.pushed, body.before.angular * STEADIED_SPIN);
                node.start = Motion {
                    linear: body.before.linear + body.moving_share * (free.linear - body.before.linear),
                    angular: kept + body.turning_share * (free.angular - kept),
                };
            }
        }
        self.system.solve(pass.biased);

        for (body, node) in self.bodies.iter_mut().zip(&self.system.nodes).filter(|(body, _)| body.is_dynamic) {
            body.pushed = body.pushed + (node.velocity - body.velocity(shared));
            let row = row_of(node.velocity.linear.as_vec3(), node.velocity.angular.as_vec3());
            shared.velocity.set(body.slot as usize, row);
        }
        if pass.last {
            for (body, node) in self.bodies.iter_mut().zip(&self.system.nodes) {
                body.before = node.velocity;
            }
            self.for_each_row(|equation, block, lane, row| {
                block.rows[row].impulse.0[lane] = equation.impulse as f32;
                block.rows[row].total.0[lane] += equation.impulse as f32;
            });
        }
    }
}

fn set_terms(law: &mut Law, block: &Block, lane: usize, row: usize, timing: &Timing, biased: bool) {
    let (layout, position) = (&block.layout, number(&block.rows[row].position, lane));
    let (rate, limit) = (f64::from(timing.rate), f64::from(correction_limit(layout.coordinates[row])));
    let correction = if biased { CORRECTION } else { 0.0 };
    let [low, high] = block.limits[row].each_ref().map(|limit| number(limit, lane));
    if row < layout.locked {
        let error = if layout.is_world_axis(row) { position } else { position - low };
        law.lowest = -(error * correction).clamp(-limit, limit) * rate;
        law.highest = law.lowest;
        return;
    }
    let approach = |room: f64| if room > 0.0 { room * rate } else { (room * correction).max(-limit) * rate };
    (law.lowest, law.highest) = (-approach(position - low), approach(high - position));
    if layout.is_driven(row) && biased {
        let drive = &block.drives[row];
        law.goal = number(&drive.pull, lane) * (number(&drive.target, lane) - position) + number(&drive.drift, lane);
        (law.softness, law.cap) = (number(&drive.softness, lane), number(&drive.max_impulse, lane));
    }
}
