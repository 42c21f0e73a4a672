//! The equations of one island, and the search for the modes in which they all agree.

use std::ops::{Add, Mul, Sub};

use glam::{DMat3, DVec3};

use super::law::{Law, Mode};
use super::skyline::Skyline;
use crate::joint::layout::Coordinate;

/// After this many solves in a pass, rows may only let go, which ends the search with no force out of bounds.
const FREE_ROUNDS: usize = 6;
const MAX_ROUNDS: usize = 24;

/// A velocity, or an impulse about a centre of mass.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Motion {
    pub(super) linear: DVec3,
    pub(super) angular: DVec3,
}

impl Motion {
    pub(super) const ZERO: Self = Self { linear: DVec3::ZERO, angular: DVec3::ZERO };

    fn dot(&self, other: &Self) -> f64 {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }
}

impl Add for Motion {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl Sub for Motion {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl Mul<f64> for Motion {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    pub(super) inverse_mass: DVec3,
    pub(super) inverse_inertia: DMat3,
    /// Before and after the pass.
    pub(super) start: Motion,
    pub(super) velocity: Motion,
    /// The first unknown that acts on it.
    first_unknown: usize,
}

impl Node {
    /// One that nothing moves.
    pub(super) const FIXED: Self = Self {
        inverse_mass: DVec3::ZERO,
        inverse_inertia: DMat3::ZERO,
        start: Motion::ZERO,
        velocity: Motion::ZERO,
        first_unknown: 0,
    };
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Equation {
    pub(super) nodes: [usize; 2],
    pub(super) coordinate: Coordinate,
    /// What a unit impulse is to each body, and the change of velocity that it makes.
    pub(super) along: [Motion; 2],
    response: [Motion; 2],
    /// The speed along it that its own unit impulse gives.
    own_coupling: f64,
    pub(super) law: Law,
    pub(super) mode: Mode,
    /// In this sub-step, and the part of that which the velocities at the start of the pass already hold.
    pub(super) impulse: f64,
    given: f64,
}

impl Equation {
    pub(super) fn new(nodes: [usize; 2], coordinate: Coordinate) -> Self {
        let (along, law, mode) = ([Motion::ZERO; 2], Law::default(), Mode::Locked);
        Self { nodes, coordinate, along, response: along, own_coupling: 0.0, law, mode, impulse: 0.0, given: 0.0 }
    }

    pub(super) fn aim(&mut self, direction: DVec3, levers: [DVec3; 2]) {
        for (along, (lever, direction)) in self.along.iter_mut().zip(levers.into_iter().zip([-direction, direction])) {
            *along = if self.coordinate.is_linear() {
                Motion { linear: direction, angular: lever.cross(direction) }
            } else {
                Motion { linear: DVec3::ZERO, angular: direction }
            };
        }
    }

    fn speed(&self, nodes: &[Node]) -> f64 {
        self.speed_at([nodes[self.nodes[0]].velocity, nodes[self.nodes[1]].velocity])
    }

    pub(super) fn speed_at(&self, [a, b]: [Motion; 2]) -> f64 {
        self.along[0].dot(&a) + self.along[1].dot(&b)
    }

    fn apply(&self, impulse: f64, nodes: &mut [Node]) {
        for (&node, &response) in self.nodes.iter().zip(&self.response) {
            nodes[node].velocity = nodes[node].velocity + response * impulse;
        }
    }

    fn coupling(&self, other: &Self) -> f64 {
        let mut sum = 0.0;
        for (node, along) in self.nodes.iter().zip(&self.along) {
            if let Some(side) = other.nodes.iter().position(|other| other == node) {
                sum += along.dot(&other.response[side]);
            }
        }
        sum
    }

    /// The speed that it asks for, less what it gives way to the impulse that it already has.
    fn target(&self) -> f64 {
        match self.mode {
            Mode::Driving => self.law.goal - self.law.softness * self.given,
            Mode::AtHigh => self.law.highest,
            _ => self.law.lowest,
        }
    }
}

#[derive(Default)]
pub(super) struct System {
    pub(super) nodes: Vec<Node>,
    pub(super) equations: Vec<Equation>,
    /// The share of its own coupling by which each equation gives way.
    pub(super) give: f64,
    /// The share of its bodies' greatest response below which an equation's pivot counts as zero.
    pub(super) noise: f64,
    matrix: Skyline,
    is_factored: bool,
    /// The equations that hold, and their right-hand sides.
    unknowns: Vec<usize>,
    values: Vec<f64>,
}

/// Equations whose modes are chosen together: one alone, or the three of a rotation motor.
fn groups(equations: &mut [Equation]) -> impl Iterator<Item = &mut [Equation]> {
    equations.chunk_by_mut(|_, next| matches!(next.coordinate, Coordinate::TurnY | Coordinate::TurnZ))
}

/// Caps a rotation motor's torque as a whole.
fn set_rotation_modes(rows: &mut [Equation], wanted: DVec3, may_grip: bool) {
    let cap = rows[0].law.cap;
    let drives = wanted.length() < cap && (may_grip || rows[0].mode == Mode::Driving);
    for (row, share) in rows.iter_mut().zip(wanted.clamp_length_max(cap).to_array()) {
        row.mode = if drives { Mode::Driving } else { Mode::Pushing(share) };
    }
}

impl System {
    pub(super) fn guess_rotation_motors(&mut self) {
        for rows in groups(&mut self.equations) {
            if let [x, y, z] = rows {
                let impulse = DVec3::new(x.impulse, y.impulse, z.impulse);
                set_rotation_modes(rows, impulse * (1.0 + super::law::CAP_TOLERANCE), true);
            }
        }
    }

    pub(super) fn note_new_rows(&mut self) {
        self.is_factored = false;
        for equation in &mut self.equations {
            for (side, along) in equation.along.iter().enumerate() {
                let node = &self.nodes[equation.nodes[side]];
                equation.response[side] =
                    Motion { linear: node.inverse_mass * along.linear, angular: node.inverse_inertia * along.angular };
            }
            equation.own_coupling = equation.coupling(equation);
        }
    }

    /// Finds the impulses and the nodes' velocities. `afresh` says that the nodes start with none of the impulses.
    pub(super) fn solve(&mut self, afresh: bool) {
        for equation in &mut self.equations {
            equation.given = if afresh { 0.0 } else { equation.impulse };
        }
        for round in 0..MAX_ROUNDS {
            if !std::mem::replace(&mut self.is_factored, true) {
                self.factor();
            }
            self.solve_in_present_modes();
            self.choose_modes(round < FREE_ROUNDS);
            if self.is_factored {
                return;
            }
        }
    }

    fn factor(&mut self) {
        self.matrix.clear();
        self.unknowns.clear();
        for node in &mut self.nodes {
            node.first_unknown = usize::MAX;
        }
        for (index, equation) in self.equations.iter().enumerate().filter(|(_, equation)| equation.mode.holds()) {
            let (mut first, mut greatest) = (self.unknowns.len(), 0.0);
            for (&node, along) in equation.nodes.iter().zip(&equation.along) {
                let node = &mut self.nodes[node];
                node.first_unknown = node.first_unknown.min(self.unknowns.len());
                first = first.min(node.first_unknown);
                let turning =
                    node.inverse_inertia.x_axis.x + node.inverse_inertia.y_axis.y + node.inverse_inertia.z_axis.z;
                greatest += node.inverse_mass.max_element() * along.linear.length_squared();
                greatest += turning * along.angular.length_squared();
            }
            let left = self.unknowns[first..].iter().map(|&other| equation.coupling(&self.equations[other]));
            let softness = if equation.mode == Mode::Driving { equation.law.softness } else { 0.0 };
            self.matrix.push(left, equation.own_coupling * (1.0 + self.give) + softness, greatest * self.noise);
            self.unknowns.push(index);
        }
    }

    fn solve_in_present_modes(&mut self) {
        for node in &mut self.nodes {
            node.velocity = node.start;
        }
        for equation in &mut self.equations {
            if let Mode::Pushing(impulse) = equation.mode {
                equation.apply(impulse - equation.given, &mut self.nodes);
                equation.impulse = impulse;
            }
        }
        let lacking = |&index: &usize| self.equations[index].target() - self.equations[index].speed(&self.nodes);
        self.values.clear();
        self.values.extend(self.unknowns.iter().map(lacking));
        self.matrix.solve(&mut self.values);
        for (&index, &change) in self.unknowns.iter().zip(&self.values) {
            let equation = &mut self.equations[index];
            equation.apply(change, &mut self.nodes);
            equation.impulse = equation.given + change;
        }
    }

    fn choose_modes(&mut self, may_grip: bool) {
        for rows in groups(&mut self.equations).filter(|rows| rows[0].mode != Mode::Locked) {
            let before = rows[0].mode;
            if let [row] = rows {
                row.mode = row.law.next(before, row.speed(&self.nodes), row.impulse, may_grip);
            } else {
                // A motor at its cap turns its torque towards what it lacks, a little in each pass.
                let wanted = |row: &Equation| {
                    let lack = row.law.goal - row.speed(&self.nodes) - row.law.softness * row.impulse;
                    row.impulse + lack / (row.own_coupling + row.law.softness).max(f64::MIN_POSITIVE.sqrt())
                };
                set_rotation_modes(rows, DVec3::new(wanted(&rows[0]), wanted(&rows[1]), wanted(&rows[2])), may_grip);
            }
            self.is_factored &= std::mem::discriminant(&before) == std::mem::discriminant(&rows[0].mode);
        }
    }
}
