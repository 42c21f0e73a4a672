//! Solves a set of joints and contacts at once, by Newton's method on the bodies' velocities.
//!
//! The velocities minimise kinetic energy of change plus a convex cost for each row, as in MuJoCo (Todorov 2014) and
//! SAP (Castro, Permenter and Han 2022). The matrix has a block for each body, so redundant and conflicting rows do it
//! no harm, and a hub with any number of joints is as sparse as a chain.

mod cholesky;
mod interior;
mod modes;
mod ordering;
mod row;
pub(crate) mod spatial;

use std::ops::Range;

use cholesky::Cholesky;
use glam::{DMat3, DVec3};
use interior::Inner;
pub(crate) use ordering::Ordering;
use row::for_each_group;
pub(crate) use row::{Mode, Row};
use sinew_core::{SimdLevel, dispatch};
use spatial::{Matrix, Vector, ZERO, add_scaled, angular, at_lever, columns_from_lever, dot, from_lever, join, linear};

use crate::lists::NONE;

/// A dynamic body.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Node {
    /// Along each of the world's axes.
    pub(crate) mass: DVec3,
    pub(crate) inertia: DMat3,
    /// Its velocity if the rows' impulses on it add up to `given`.
    pub(crate) start: Vector,
    pub(crate) given: Vector,
    /// The result.
    pub(crate) velocity: Vector,
}

impl Node {
    #[inline(always)]
    pub(crate) fn momentum(&self, velocity: &Vector) -> Vector {
        join(self.mass * linear(velocity), self.inertia * angular(velocity))
    }

    /// Its velocity without the rows.
    fn free(&self) -> Vector {
        let (mut free, given) = (self.start, &self.given);
        add_scaled(&mut free, &join(linear(given) / self.mass, self.inertia.inverse() * angular(given)), -1.0);
        free
    }

    /// The impulse that it needs from the rows to have its present velocity.
    #[inline(always)]
    fn needed(&self) -> Vector {
        let mut change = self.velocity;
        add_scaled(&mut change, &self.start, -1.0);
        let mut needed = self.momentum(&change);
        add_scaled(&mut needed, &self.given, 1.0);
        needed
    }
}

/// How stiff an edge's rigid rows are.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stiffness {
    /// In kg.
    pub(crate) linear: f64,
    /// In kg·m².
    pub(crate) angular: f64,
    /// The lever that relates their speeds, in metres.
    pub(crate) reach: f64,
}

/// A joint, a manifold or a caller's rows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Edge {
    /// [`NONE`] for a body that cannot be pushed.
    pub(crate) nodes: [u32; 2],
    /// From each centre of mass to where the rows act.
    pub(crate) levers: [DVec3; 2],
    /// In place of the levers: for each body, the matrix from its velocity to its part of the relative one.
    pub(crate) maps: Option<Box<[Matrix; 2]>>,
    /// What bodies that cannot be pushed add to the relative velocity there.
    pub(crate) drift: Vector,
    pub(crate) rows: Range<usize>,
    /// How many of its first rows press the bodies together.
    pub(crate) normals: usize,
    /// Its lighter body's mass, and least moment of inertia.
    pub(crate) masses: [f64; 2],
}

/// Without `MAPPED`, an edge is taken to have no maps. Asking each one slows the solve by a quarter.
impl Edge {
    /// One body's velocity or displacement where the rows act.
    #[inline(always)]
    pub(crate) fn seen<const MAPPED: bool>(&self, side: usize, velocity: &Vector) -> Vector {
        match &self.maps {
            Some(maps) if MAPPED => spatial::times(&maps[side], velocity),
            _ => at_lever(velocity, self.levers[side]),
        }
    }

    /// An impulse where the rows act, as one at a body's centre of mass.
    #[inline(always)]
    fn felt<const MAPPED: bool>(&self, side: usize, impulse: &Vector) -> Vector {
        match &self.maps {
            Some(maps) if MAPPED => spatial::transpose_times(&maps[side], impulse),
            _ => from_lever(impulse, self.levers[side]),
        }
    }

    /// The same for each column.
    #[inline(always)]
    fn columns_felt<const MAPPED: bool>(&self, side: usize, matrix: &Matrix) -> Matrix {
        match &self.maps {
            Some(maps) if MAPPED => spatial::columns_through(matrix, &maps[side]),
            _ => columns_from_lever(matrix, self.levers[side]),
        }
    }

    /// The second body's velocity against the first's, from the nodes alone.
    #[inline(always)]
    pub(crate) fn relative<const MAPPED: bool>(&self, velocity: impl Fn(usize) -> Vector) -> Vector {
        let mut relative = ZERO;
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            if self.nodes[side] != NONE {
                add_scaled(&mut relative, &self.seen::<MAPPED>(side, &velocity(self.nodes[side] as usize)), sign);
            }
        }
        relative
    }

    /// Tells each node what it gets of an impulse on the second body.
    #[inline(always)]
    pub(crate) fn share_out<const MAPPED: bool>(&self, impulse: &Vector, mut add: impl FnMut(usize, &Vector, f64)) {
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            if self.nodes[side] != NONE {
                add(self.nodes[side] as usize, &self.felt::<MAPPED>(side, impulse), sign);
            }
        }
    }

    /// The mass or inertia by which an impulse along a row counts as a speed.
    #[inline(always)]
    fn mass(&self, row: &Row) -> f64 {
        self.masses[usize::from(linear(&row.axis) == DVec3::ZERO)]
    }

    #[inline(always)]
    fn load(&self, rows: &[Row]) -> f64 {
        rows[..self.normals].iter().map(|row| row.impulse).sum::<f64>().max(0.0)
    }
}

/// The impulse on the second body that some rows add up to.
#[inline(always)]
pub(crate) fn impulse_of(rows: &[Row]) -> Vector {
    let mut sum = ZERO;
    rows.iter().for_each(|row| add_scaled(&mut sum, &row.axis, row.impulse));
    sum
}

#[derive(Default)]
pub(crate) struct System {
    pub(crate) nodes: Vec<Node>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) rows: Vec<Row>,
    /// Whether the factor is of the present masses, levers, axes, stiffnesses and modes.
    pub(crate) is_factored: bool,
    factor: Cholesky,
    /// The Newton step, by place.
    step: Vec<Vector>,
    /// By row: its impulse before the solve, and its place within its bounds.
    first_impulses: Vec<f64>,
    inner: Vec<Inner>,
    /// The maps of earlier edges, so that a step need not allocate.
    pub(crate) spare_maps: Vec<Option<Box<[Matrix; 2]>>>,
}

impl System {
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.spare_maps.extend(self.edges.drain(..).map(|edge| edge.maps).filter(Option::is_some));
        self.rows.clear();
    }

    /// Plans the factor for `count` nodes and the edges, unless it would take over `most_work` products of blocks.
    pub(crate) fn order(&mut self, count: usize, ordering: &mut Ordering, most_work: usize) -> bool {
        self.is_factored = false;
        let edges = self.edges.iter().map(|edge| edge.nodes).filter(|nodes| !nodes.contains(&NONE));
        ordering.find(count, edges, most_work, &mut self.factor.sparsity)
    }

    /// Starts from the rows' modes and impulses, and leaves new ones.
    pub(crate) fn solve(&mut self, level: SimdLevel) {
        if self.edges.iter().any(|edge| edge.maps.is_some()) {
            self.solve_with::<true>(level)
        } else {
            self.solve_with::<false>(level)
        }
    }

    fn solve_with<const MAPPED: bool>(&mut self, level: SimdLevel) {
        dispatch!(level, _simd => {
            self.first_impulses.clear();
            self.first_impulses.extend(self.rows.iter().map(|row| row.impulse));
            if !self.solve_by_modes::<MAPPED>() {
                self.rows.iter_mut().zip(&self.first_impulses).for_each(|(row, &impulse)| row.impulse = impulse);
                self.solve_from_within::<MAPPED>();
            }
        });
    }

    #[inline(always)]
    fn begin<const MAPPED: bool>(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.velocity = node.start);
        for edge in &self.edges {
            let mut relative = edge.relative::<MAPPED>(|node| self.nodes[node].velocity);
            add_scaled(&mut relative, &edge.drift, 1.0);
            let rows = &mut self.rows[edge.rows.clone()];
            let load = edge.load(rows);
            for row in rows {
                row.trial = row.preload + row.stiffness * (row.target - dot(&row.axis, &relative));
                row.bound_by(load);
            }
        }
    }

    #[inline(always)]
    fn factor<const MAPPED: bool>(&mut self) {
        self.factor.clear();
        let Cholesky { sparsity, diagonal, upper } = &mut self.factor;
        for (node, &place) in self.nodes.iter().zip(&sparsity.places) {
            let block = &mut diagonal[place as usize];
            for axis in 0..3 {
                block[axis][axis] = node.mass[axis];
                block[3 + axis] = join(DVec3::ZERO, node.inertia.col(axis));
            }
        }
        for edge in &self.edges {
            let (mut stiffness, rows) = ([ZERO; 6], &mut self.rows[edge.rows.clone()]);
            if rows.iter().all(|row| row.share == 0.0) {
                continue;
            }
            for_each_group!(rows, |group| row::add_stiffness(group, &mut stiffness));
            let place = |side: usize| sparsity.places.get(edge.nodes[side] as usize).copied().unwrap_or(NONE);
            let places = [place(0), place(1)];
            for side in 0..2 {
                let (own, other) = (places[side], places[1 - side]);
                if own == NONE {
                    continue;
                }
                let half = spatial::transpose(&edge.columns_felt::<MAPPED>(side, &stiffness));
                for (sum, row) in diagonal[own as usize].iter_mut().zip(&edge.columns_felt::<MAPPED>(side, &half)) {
                    add_scaled(sum, row, 1.0);
                }
                if other < own {
                    let between = edge.columns_felt::<MAPPED>(1 - side, &half);
                    for (sum, row) in upper[sparsity.block(other, own)].iter_mut().zip(&between) {
                        add_scaled(sum, row, -1.0);
                    }
                }
            }
        }
        self.factor.factor();
    }

    #[inline(always)]
    fn take_step<const MAPPED: bool>(&mut self) {
        let (places, step) = (&self.factor.sparsity.places, &mut self.step);
        step.clear();
        step.resize(self.nodes.len(), ZERO);
        for (node, &place) in self.nodes.iter().zip(places) {
            add_scaled(&mut step[place as usize], &node.needed(), -1.0);
        }
        for edge in &self.edges {
            let (rows, mut impulse) = (&self.rows[edge.rows.clone()], ZERO);
            rows.iter().for_each(|row| add_scaled(&mut impulse, &row.axis, row.assumed));
            edge.share_out::<MAPPED>(&impulse, |node, impulse, sign| {
                add_scaled(&mut step[places[node] as usize], impulse, sign)
            });
        }
        self.factor.solve(step);
        for edge in &self.edges {
            let change = edge.relative::<MAPPED>(|node| step[places[node] as usize]);
            for_each_group!(&mut self.rows[edge.rows.clone()], |group| {
                row::follow(group, |row| -row.stiffness * dot(&row.axis, &change));
            });
        }
        self.nodes
            .iter_mut()
            .zip(places)
            .for_each(|(node, &place)| add_scaled(&mut node.velocity, &step[place as usize], 1.0));
    }
}
