//! What a direct island does in each stage of a step.

use glam::DVec3;
use sinew_core::SimdLevel;

use super::law::{Law, Mode};
use super::system::{Motion, Node};
use super::{Body, DirectIsland, Member, number, steady, vector};
use crate::joint::Joints;
use crate::joint::lanes::{self, Block, CORRECTION, Timing, correction_limit};
use crate::joint::layout::Coordinate;
use crate::solver::SharedRows;

/// Links that lean on the rims of their cones rock one another, and need many times the rim's own stiffness.
const CONE_STEADYING: f64 = 64.0;
/// A change of spin that turns a body further in a sub-step, in radians, means that a chain has snapped taut.
const WHIPPING_TURN: f64 = 0.1;
/// How often a pass is then solved again, with the bodies steadied by the force of the snap.
const MAX_RETRIES: usize = 2;

impl DirectIsland {
    pub(in crate::joint) fn prepare(
        &mut self,
        level: SimdLevel,
        joints: &Joints,
        shared: &SharedRows<'_>,
        timing: &Timing,
    ) {
        lanes::prepare(level, self.schedule.blocks_mut(), joints, shared, timing);
        self.for_each_row(|equation, block, lane, row| {
            equation.impulse = number(&block.rows[row].impulse, lane);
            equation.law = Law::default();
            set_terms(&mut equation.law, block, lane, row, timing, true);
            equation.mode = if row < block.layout.locked { Mode::Locked } else { equation.law.guess(equation.impulse) };
        });
        for body in &mut self.bodies {
            body.pushed = Motion::ZERO;
            body.steadying.begin_step(body.velocity(shared));
        }
        self.system.guess_rotation_motors();
        self.linearise(timing);
    }

    /// Applies the last step's impulses. The solve takes them back, but the contacts that come first lean on them.
    pub(in crate::joint) fn warm_start(&mut self, shared: &SharedRows<'_>) {
        for equation in &self.system.equations {
            for (&node, &along) in equation.nodes.iter().zip(&equation.along) {
                self.bodies[node].pushed = self.bodies[node].pushed + along * equation.impulse;
            }
        }
        for body in &mut self.bodies {
            let (inverse_inertia, inverse_mass) = body.response(self.schedule.blocks());
            let Motion { linear, angular } = body.pushed;
            body.pushed = Motion { linear: inverse_mass * linear, angular: inverse_inertia * angular };
            if body.is_dynamic {
                body.set_velocity(shared, body.velocity(shared) + body.pushed);
            }
        }
    }

    /// Takes over the rows' directions, and steadies the bodies for the present impulses.
    fn linearise(&mut self, timing: &Timing) {
        self.bodies.iter_mut().for_each(|body| body.steadying.clear());
        let (blocks, seconds) = (self.schedule.blocks(), f64::from(timing.seconds));
        for member in &self.members {
            let (block, lane) = (&blocks[member.block], member.lane);
            let levers = block.sides.each_ref().map(|side| vector(&side.lever, lane));
            let (mut pull, mut twisting) = (DVec3::ZERO, DVec3::ZERO);
            for (row, equation) in (0..block.layout.rows).zip(&mut self.system.equations[member.first_equation..]) {
                let is_world_axis = block.layout.is_world_axis(row);
                let direction = if is_world_axis { DVec3::AXES[row] } else { vector(&block.directions[row], lane) };
                equation.aim(direction, levers);
                let impulse = direction * equation.impulse;
                match equation.coordinate {
                    Coordinate::Cone => twisting += impulse * cone_curvature(block, lane) * CONE_STEADYING,
                    coordinate if coordinate.is_linear() => pull += impulse,
                    _ => twisting += impulse,
                }
            }
            if let Some((guides, length)) = member.guides(blocks) {
                let span = vector(&block.directions[0], lane) * length;
                steady::aim_guides(&mut self.system.equations[guides], span, levers, pull.length(), seconds);
            }
            for (node, lever) in member.nodes.into_iter().zip(levers) {
                let steadying = &mut self.bodies[node].steadying;
                steadying.add_across(lever * (seconds * pull.length()));
                steadying.add_across(twisting * seconds);
            }
        }
        for (body, node) in self.bodies.iter_mut().zip(&mut self.system.nodes).filter(|(body, _)| body.is_dynamic) {
            let (inverse_inertia, inverse_mass) = body.response(blocks);
            body.steadying.weigh(node, inverse_inertia, inverse_mass);
        }
        self.system.note_new_rows();
    }

    /// Sets each guide's goal from its rod's length and the speed across it that some velocities of the bodies give.
    fn lead_guides(&mut self, velocity: impl Fn(&Body, &Node) -> Motion, goal: impl Fn(f64, f64) -> f64) {
        for member in &self.members {
            let Some((guides, length)) = member.guides(self.schedule.blocks()) else { continue };
            let velocities = member.nodes.map(|node| velocity(&self.bodies[node], &self.system.nodes[node]));
            for guide in &mut self.system.equations[guides] {
                guide.law.goal = goal(guide.speed_at(velocities), length);
            }
        }
    }

    /// Whether the solve has changed the spin of a body or a rod by more than this.
    fn whips(&self, spin: f64) -> bool {
        let change = |node: usize| self.system.nodes[node].velocity - self.bodies[node].steadying.before;
        let rod_whips = |member: &Member| {
            member.guides(self.schedule.blocks()).is_some_and(|(guides, length)| {
                let changes = member.nodes.map(change);
                self.system.equations[guides].iter().any(|guide| guide.speed_at(changes).abs() > spin * length)
            })
        };
        (0..self.bodies.len()).any(|node| change(node).angular.length() > spin) || self.members.iter().any(rod_whips)
    }

    /// An exact solve needs no warm start, so it takes back all that it gave and starts afresh.
    fn solve_afresh(&mut self, shared: &SharedRows<'_>, timing: &Timing) {
        let rate = f64::from(timing.rate);
        for retry in 0..=MAX_RETRIES {
            if retry > 0 {
                self.linearise(timing);
            }
            for (body, node) in self.bodies.iter().zip(&mut self.system.nodes) {
                let free = body.velocity(shared) - body.pushed;
                node.start = if body.is_dynamic { body.steadying.apply(free, rate) } else { free };
            }
            self.lead_guides(
                |body, _| body.steadying.before,
                |speed, length| steady::carried_speed(speed, length, rate),
            );
            self.system.solve(true);
            if !self.whips(WHIPPING_TURN * rate) {
                return;
            }
        }
    }

    /// A biased pass, or else the one that ends the sub-step.
    pub(in crate::joint) fn solve(&mut self, level: SimdLevel, shared: &SharedRows<'_>, timing: &Timing, biased: bool) {
        if !biased {
            lanes::measure(level, self.schedule.blocks_mut(), shared);
            self.linearise(timing);
        }
        self.for_each_row(|equation, block, lane, row| set_terms(&mut equation.law, block, lane, row, timing, biased));
        if biased {
            self.solve_afresh(shared, timing);
        } else {
            for (body, node) in self.bodies.iter().zip(&mut self.system.nodes) {
                node.start = body.velocity(shared);
            }
            self.lead_guides(|_, node| node.start, |speed, _| speed);
            self.system.solve(false);
        }

        for (body, node) in self.bodies.iter_mut().zip(&self.system.nodes).filter(|(body, _)| body.is_dynamic) {
            body.pushed = body.pushed + (node.velocity - body.velocity(shared));
            body.set_velocity(shared, node.velocity);
        }
        if !biased {
            for (body, node) in self.bodies.iter_mut().zip(&self.system.nodes) {
                body.steadying.before = node.velocity;
            }
            self.for_each_row(|equation, block, lane, row| {
                block.rows[row].impulse.0[lane] = equation.impulse as f32;
                block.rows[row].total.0[lane] += equation.impulse as f32;
            });
        }
    }
}

/// How sharply the rim of a cone bends at most, per radian.
fn cone_curvature(block: &Block, lane: usize) -> f64 {
    let [y, z] = block.cone.each_ref().map(|tightness| number(tightness, lane));
    (y.max(z) / y.min(z).sqrt()).max(1.0)
}

fn set_terms(law: &mut Law, block: &Block, lane: usize, row: usize, timing: &Timing, biased: bool) {
    let (layout, position) = (&block.layout, number(&block.rows[row].position, lane));
    let (rate, limit) = (f64::from(timing.rate), f64::from(correction_limit(layout.coordinates[row])));
    let correction = if biased { f64::from(CORRECTION) } else { 0.0 };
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
