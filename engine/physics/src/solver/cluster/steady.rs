//! Keeps the light links of a taut chain from shaking, by geometric stiffness (Andrews, Teichmann and Kry 2017).
//!
//! A joint's load pulls its bodies into line like a spring, and on a light body that spring is faster than a sub-step
//! can follow. Adding its stiffness times the sub-step squared to the body's inertia takes it implicitly. Only the
//! part that the sub-step cannot follow is added, so all other bodies keep their true inertia.
//!
//! That inertia gives the bodies no energy that it has not taken from them: the cluster keeps account in a reserve.
//!
//! A rod or rope has no body to give that inertia to. It gets two soft rows across itself instead: its guides.

use glam::{DMat3, DVec3};
use sinew_core::SimdLevel;

use super::member::Member;
use super::{Cluster, Kind, Phase, Tie};
use crate::lists::NONE;
use crate::solver::StepContext;
use crate::solver::joints::JointSolver;
use crate::solver::newton::spatial::{Vector, add_scaled, angular, dot, join, linear};
use crate::solver::newton::{Node, Row, System};

pub(super) const GUIDES: usize = 2;
/// How far the spin that the added inertia carries lags towards that at the start of the step. The lag damps shaking,
/// and leaves steady turning alone.
const LAG: f64 = 0.5;
/// A change of spin that turns a body further in a sub-step, in radians, means that a chain has snapped taut.
const WHIPPING_TURN: f64 = 0.1;

/// How often a solve is then repeated, with the bodies steadied by the force of the snap.
const MOST_RETRIES: usize = 2;
/// The share of the reserve that is not in use which is left after a solve.
const SURPLUS_KEPT: f64 = 0.9;

/// Takes a stiffness as a multiple of the inertia that it acts on, and gives the share of it that is added.
/// `last` is that multiple as it was. `has_grown` notes if it is now far more.
fn added_share(ratio: f64, last: &mut f64, has_grown: &mut bool) -> f64 {
    *has_grown |= ratio > 2.0 * std::mem::replace(last, ratio).max(1.0);
    (ratio - 1.0).max(0.0) / ratio.max(1.0)
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Steadying {
    added: DMat3,
    /// Its stiffness as a multiple of its inertia.
    ratio: f64,
    first_spin: DVec3,
    /// The added inertia's spin before the solve.
    carried: DVec3,
    /// The node's, without the added inertia.
    given: Vector,
}

impl Steadying {
    pub(super) fn new(first_spin: DVec3) -> Self {
        Self { added: DMat3::ZERO, first_spin, ..Self::default() }
    }
}

/// The vector's length as inertia about every axis square to it.
fn across(vector: DVec3) -> DMat3 {
    let (length, unit) = (vector.length(), vector.normalize_or_zero());
    DMat3::IDENTITY * length - DMat3::from_cols(vector * unit.x, vector * unit.y, vector * unit.z)
}

impl Cluster {
    /// Solves the rows from the nodes' `start` and `given`, with the added inertia.
    pub(super) fn solve_steadied(&mut self, level: SimdLevel, joints: &JointSolver, phase: Phase, step: &StepContext) {
        if !self.has_joints() {
            return self.solve(level, joints, phase, step);
        }
        self.guides().for_each(|guide| guide.preload = if phase == Phase::Relax { guide.impulse } else { 0.0 });
        self.members.iter_mut().zip(&self.system.nodes).for_each(|(member, node)| member.steadying.given = node.given);
        for retry in 0..=MOST_RETRIES {
            let taken = self.carry_on(phase);
            self.solve(level, joints, phase, step);
            let kept = if self.is_steadied() { self.added_energy(|_, node| node.velocity, false) } else { 0.0 };
            if retry == MOST_RETRIES || !(self.whips(step) && self.steady(joints, step, true)) {
                self.reserve = (self.reserve - taken) * SURPLUS_KEPT + kept;
                return;
            }
        }
    }

    /// Gives the nodes their inertia, and the guides their stiffness, for the joints' loads: those of the last
    /// sub-step, or with `is_retry` those just found. Says whether any body needs much more than before.
    pub(super) fn steady(&mut self, joints: &JointSolver, step: &StepContext, is_retry: bool) -> bool {
        let (seconds, mut has_grown) = (f64::from(step.sub_step_seconds), false);
        self.members.iter_mut().for_each(|member| member.steadying.added = DMat3::ZERO);
        for (tie, edge) in self.ties.iter_mut().zip(&self.system.edges) {
            let Kind::Joint(joint) = &mut tie.kind else { break };
            let (terms, rows, held) =
                (joints.terms(tie.link.index), &mut self.system.rows[edge.rows.clone()], &self.held[edge.rows.clone()]);
            let (pull, twisting) = terms.aligning(rows, |row| if is_retry { rows[row].impulse } else { held[row] });
            let (pull, mut inverse_mass) = (pull.length() * seconds, 0.0);
            for (node, lever) in edge.nodes.into_iter().zip(edge.levers).filter(|&(node, _)| node != NONE) {
                let member = &mut self.members[node as usize];
                member.steadying.added += across(lever * pull) + across(twisting * seconds);
                inverse_mass += member.weight.recip();
            }
            let Some(span) = terms.span().filter(|_| !joint.is_broken) else { continue };
            let stiffness = (pull / span.length()).min(tie.stiffness.linear);
            let stiffness = stiffness * added_share(stiffness * inverse_mass, &mut joint.ratio, &mut has_grown);
            let (first, second) = span.normalize_or(DVec3::Y).any_orthonormal_pair();
            for (guide, direction) in rows.iter_mut().rev().zip([first, second]) {
                (guide.axis, guide.stiffness) = (join(direction, DVec3::ZERO), stiffness);
                (guide.low, guide.high) = (f64::NEG_INFINITY, f64::INFINITY);
            }
        }
        for (member, node) in self.members.iter_mut().zip(&mut self.system.nodes) {
            let Steadying { added, ratio: last, .. } = &mut member.steadying;
            let ratio = (0..3).map(|axis| member.inverse_inertia.col(axis).dot(added.col(axis))).sum();
            *added *= added_share(ratio, last, &mut has_grown);
            (node.mass, node.inertia) = (member.mass, member.inertia + *added);
        }
        self.system.is_factored = false;
        has_grown
    }

    fn is_steadied(&self) -> bool {
        let has_guides = |tie: &Tie| matches!(&tie.kind, Kind::Joint(joint) if joint.ratio > 1.0);
        self.has_joints()
            && (self.members.iter().any(|it| it.steadying.ratio > 1.0) || self.ties.iter().any(has_guides))
    }

    /// The energy of the added inertia and the guides, were the nodes to move so. With `lead`, guides then ask for it.
    fn added_energy(&mut self, velocity: impl Fn(&Member, &Node) -> Vector, lead: bool) -> f64 {
        let (System { nodes, edges, rows, .. }, members, mut twice) = (&mut self.system, &mut self.members, 0.0);
        for (tie, edge) in self.ties.iter().zip(&*edges) {
            let Kind::Joint(joint) = &tie.kind else { break };
            if joint.length > 0.0 {
                let mut velocity = edge.relative::<false>(|node| velocity(&members[node], &nodes[node]));
                add_scaled(&mut velocity, &edge.drift, 1.0);
                for guide in &mut rows[edge.rows.end - GUIDES..edge.rows.end] {
                    let speed = dot(&guide.axis, &velocity);
                    twice += guide.stiffness * speed * speed;
                    guide.target = if lead { speed } else { guide.target };
                }
            }
        }
        for (member, node) in members.iter_mut().zip(&*nodes) {
            let spin = angular(&velocity(member, node));
            twice += spin.dot(member.steadying.added * spin);
            member.steadying.carried = spin;
        }
        0.5 * twice
    }

    /// Sets the added inertia and the guides moving as the bodies did, as far as the reserve allows, and gives what
    /// that takes of it.
    fn carry_on(&mut self, phase: Phase) -> f64 {
        if !self.is_steadied() {
            self.system.nodes.iter_mut().zip(&self.members).for_each(|(node, it)| node.given = it.steadying.given);
            return 0.0;
        }
        let velocity = |member: &Member, node: &Node| match phase {
            Phase::Relax => node.start,
            _ => join(linear(&member.before), angular(&member.before).lerp(member.steadying.first_spin, LAG)),
        };
        let wanted = self.added_energy(velocity, true);
        let share = if wanted > self.reserve { (self.reserve / wanted).sqrt() } else { 1.0 };
        for (member, node) in self.members.iter().zip(&mut self.system.nodes) {
            let lead = angular(&node.start) - member.steadying.carried * share;
            node.given = member.steadying.given;
            add_scaled(&mut node.given, &join(DVec3::ZERO, member.steadying.added * lead), 1.0);
        }
        self.guides().for_each(|guide| guide.target *= share);
        wanted.min(self.reserve)
    }

    pub(super) fn guides(&mut self) -> impl Iterator<Item = &mut Row> {
        let joints = self.ties.iter().take_while(|tie| tie.link.is_joint()).count();
        let end = self.system.edges[..joints].last().map_or(0, |edge| edge.rows.end);
        self.system.rows[..end].iter_mut().filter(|row| row.low == f64::NEG_INFINITY)
    }

    /// Whether the solve has flung a body or a rod round.
    fn whips(&self, step: &StepContext) -> bool {
        let most = WHIPPING_TURN / f64::from(step.sub_step_seconds);
        let change = |node: usize| {
            let mut change = self.system.nodes[node].velocity;
            add_scaled(&mut change, &self.members[node].before, -1.0);
            change
        };
        (0..self.members.len()).any(|node| angular(&change(node)).length_squared() > most * most)
            || self.ties.iter().zip(&self.system.edges).any(|(tie, edge)| match &tie.kind {
                Kind::Joint(joint) if joint.length > 0.0 => {
                    let (guides, change) =
                        (&self.system.rows[edge.rows.end - GUIDES..edge.rows.end], edge.relative::<false>(change));
                    guides.iter().any(|guide| dot(&guide.axis, &change).abs() > most * joint.length)
                }
                _ => false,
            })
    }
}
