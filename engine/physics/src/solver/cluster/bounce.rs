//! Impacts, one after another in the order in which they happen within a sub-step.
//!
//! A bounce is solved twice: to stop the points that strike, and to give them that impulse again times their restitution
//! (Poisson's rule), with friction both times. Bouncy points that only touch take no part until they are struck in
//! turn, so a blow passes along a row (Smith, Kaufman, Vouga, Tamstorf and Grinspun 2012).

use sinew_core::SimdLevel;

use super::contact::TOUCHING;
use super::{Cluster, Kind, Phase};
use crate::solver::joints::JointSolver;
use crate::solver::newton::spatial::{Vector, ZERO, add_scaled, dot, linear};
use crate::solver::newton::{Edge, Mode};
use crate::solver::strain::IMPACT_SPEED;
use crate::solver::{SharedRows, StepContext};

/// The most impacts in a sub-step: this many, and bounces as many again for each of the cluster's joints and contacts.
/// Each costs a solve of all those, so their product is at most the second number. What still closes is stopped.
const IMPACTS: usize = 4;
const MOST_WORK: usize = 4096;

/// A body's course through the sub-step so far.
#[derive(Debug, Clone, Copy)]
pub(super) struct Flight {
    velocity: Vector,
    moved: Vector,
    /// What gravity and forces have added to the velocity for this sub-step.
    gained: Vector,
}

/// A point that strikes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Strike {
    row: usize,
    restitution: f64,
}

impl Cluster {
    /// Notes in the members the impulses of this sub-step's bounces. Their velocities must be free of the cluster's.
    pub(super) fn bounce(&mut self, level: SimdLevel, rows: &SharedRows<'_>, joints: &JointSolver, step: &StepContext) {
        self.flights.clear();
        self.flights.extend(self.members.iter().zip(&self.system.nodes).map(|(member, node)| {
            // A body that was held up goes on as it was. Only one in free flight falls.
            let velocity = if node.given == ZERO && self.is_whole { member.velocity(rows) } else { member.before };
            let mut gained = velocity;
            add_scaled(&mut gained, &member.before, -1.0);
            Flight { velocity, moved: ZERO, gained }
        }));
        let (seconds, mut now, mut count) = (f64::from(step.sub_step_seconds), 0.0, 0);
        while count < IMPACTS + (IMPACTS * self.ties.len()).min(MOST_WORK / self.ties.len()) {
            let Some(wait) = self.next_strike(now, count < IMPACTS, step).filter(|wait| now + wait < seconds) else {
                break;
            };
            (now, count) = (now + wait, count + 1);
            self.flights.iter_mut().for_each(|flight| add_scaled(&mut flight.moved, &flight.velocity, wait));
            self.set_targets(joints, Phase::Impact, step);
            for (tie, edge) in self.ties.iter().zip(&mut self.system.edges) {
                if let Kind::Contact(contact) = &tie.kind {
                    contact.meet(edge, |node| linear(&self.flights[node].moved));
                }
            }
            self.open_rows(now, step);
            self.exchange(level, joints, step, now / seconds);
            if self.strikes.iter().all(|strike| strike.restitution == 0.0) {
                continue;
            }
            for &Strike { row, restitution } in &self.strikes {
                let row = &mut self.system.rows[row];
                (row.low, row.mode) = (row.impulse.max(0.0) * restitution, Mode::Low);
                row.impulse = row.low;
            }
            self.system.is_factored = false;
            self.exchange(level, joints, step, now / seconds);
        }
        if count > 0 {
            self.system.rows.iter_mut().zip(&self.held).for_each(|(row, &held)| row.impulse = held);
            self.set_targets(joints, Phase::Correct, step);
            self.meet();
            self.steady(joints, step, false);
            self.system.guess_modes();
        }
    }

    /// The velocity of an edge's second body against its first, and how far that has taken it by `now`.
    fn course(flights: &[Flight], edge: &Edge, now: f64) -> (Vector, Vector) {
        let (mut velocity, mut moved) =
            (edge.relative::<false>(|node| flights[node].velocity), edge.relative::<false>(|node| flights[node].moved));
        add_scaled(&mut velocity, &edge.drift, 1.0);
        add_scaled(&mut moved, &edge.drift, now);
        (velocity, moved)
    }

    /// In how many seconds the next point bounces, or with `or_stops` strikes at all.
    fn next_strike(&self, now: f64, or_stops: bool, step: &StepContext) -> Option<f64> {
        let mut soonest = f64::INFINITY;
        for (tie, edge) in self.ties.iter().zip(&self.system.edges) {
            let Kind::Contact(contact) = &tie.kind else { continue };
            let least = contact.least_bounce(step).min(if or_stops { IMPACT_SPEED.into() } else { f64::INFINITY });
            if least.is_finite() {
                let (velocity, moved) = Self::course(&self.flights, edge, now);
                for (row, gap) in self.system.rows[edge.rows.clone()].iter().zip(&contact.gaps[..contact.points]) {
                    let closing = -dot(&row.axis, &velocity);
                    if closing > least {
                        soonest = soonest.min((gap + dot(&row.axis, &moved)).max(0.0) / closing);
                    }
                }
            }
        }
        soonest.is_finite().then_some(soonest)
    }

    /// Lists the points that strike `now`, and frees all that take no part.
    fn open_rows(&mut self, now: f64, step: &StepContext) {
        self.strikes.clear();
        self.system.rows.iter_mut().for_each(|row| row.impulse = 0.0);
        let seconds = f64::from(step.sub_step_seconds);
        for (tie, edge) in self.ties.iter().zip(&self.system.edges) {
            let Kind::Contact(contact) = &tie.kind else { continue };
            let ((velocity, moved), first) = (Self::course(&self.flights, edge, now), self.strikes.len());
            let gained = edge.relative::<false>(|node| self.flights[node].gained);
            let points = || edge.rows.clone().zip(&contact.gaps[..contact.points]);
            for (index, gap) in points() {
                let row = &mut self.system.rows[index];
                let closing = -dot(&row.axis, &velocity);
                if gap + dot(&row.axis, &moved) > TOUCHING {
                    row.high = 0.0;
                } else if closing > contact.least_bounce(step) {
                    // A sub-step's velocity is that of its middle, both before the bounce and after.
                    let late = -dot(&row.axis, &gained) * (now / seconds - 0.5) / closing;
                    let restitution = (contact.restitution + (1.0 + contact.restitution) * late).max(0.0);
                    self.strikes.push(Strike { row: index, restitution });
                } else if closing > IMPACT_SPEED.into() {
                    self.strikes.push(Strike { row: index, restitution: 0.0 });
                }
            }
            // What cannot be pushed passes no blow on, so it bears its part at once.
            let waits =
                contact.restitution > 0.0 && self.strikes.len() == first && !edge.nodes.contains(&crate::lists::NONE);
            if waits {
                points().for_each(|(index, _)| self.system.rows[index].high = 0.0);
            }
        }
        for (member, node) in self.members.iter().zip(&mut self.system.nodes) {
            node.inertia = member.inertia;
        }
        self.system.guess_modes();
        self.strikes.iter().for_each(|strike| self.system.rows[strike.row].mode = Mode::Holding);
    }

    /// Solves the open rows. The bodies have used up the share `past` of the sub-step at their old velocities.
    fn exchange(&mut self, level: SimdLevel, joints: &JointSolver, step: &StepContext, past: f64) {
        for (flight, node) in self.flights.iter().zip(&mut self.system.nodes) {
            (node.start, node.given) = (flight.velocity, ZERO);
        }
        self.guides().for_each(|guide| (guide.stiffness, guide.preload) = (0.0, 0.0));
        self.solve(level, joints, Phase::Impact, step);
        for ((flight, node), member) in self.flights.iter_mut().zip(&self.system.nodes).zip(&mut self.members) {
            let impulse = member.impulse_between(&flight.velocity, &node.velocity);
            add_scaled(&mut member.bounced[0], &impulse, 1.0 - past);
            add_scaled(&mut member.bounced[1], &impulse, past);
            member.before = member.struck(&member.before, &impulse, 1.0);
            flight.velocity = node.velocity;
        }
        self.count_impulses();
    }
}
