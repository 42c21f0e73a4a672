//! One polynomial through all its nodes, in barycentric form (Berrut and Trefethen, 2004).

use std::f64::consts::PI;
use std::marker::PhantomData;

use glam::DVec4;

use crate::error::check;
use crate::{Error, Value};

/// With more, the weights of evenly spaced nodes overflow.
const MAX_NODES: usize = 512;

#[derive(Debug, Clone, Copy)]
struct Node {
    time: f64,
    weight: f64,
    /// The value and its first two derivatives. A derivative is a polynomial too, so the same weights interpolate it.
    orders: [DVec4; 3],
}

/// The polynomial of least degree through some values. It costs O(n²) to build and O(n) to evaluate.
///
/// ```
/// let square = sinew_paths::Lagrange::new(&[0.0, 1.0, 3.0], &[0.0_f64, 1.0, 9.0])?;
/// assert!((square.value(2.0) - 4.0).abs() < 1e-14 && (square.derivative(2.5) - 5.0).abs() < 1e-14);
/// # Ok::<(), sinew_paths::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Lagrange<T> {
    nodes: Vec<Node>,
    value: PhantomData<T>,
}

/// `count` times from `start` to `end` that crowd towards both. One polynomial through them does not ring.
pub fn chebyshev_nodes(count: usize, start: f64, end: f64) -> Vec<f64> {
    let share = |index: usize| 0.5 - 0.5 * libm::cos(PI * index as f64 / (count.max(2) - 1) as f64);
    (0..count).map(share).map(|share| start * (1.0 - share) + end * share).collect()
}

impl<T: Value> Lagrange<T> {
    /// Takes from 2 to 512 values, each with a later time than the one before.
    pub fn new(times: &[f64], values: &[T]) -> Result<Self, Error> {
        check::count(values.len(), 2)?;
        check::that(values.len() <= MAX_NODES, "the nodes of one polynomial", "at most 512", values.len())?;
        check::that(times.len() == values.len(), "the number of times", "that of the values", times.len())?;
        check::times(times)?;
        check::values(values.iter().map(|value| value.widen()))?;

        // A common factor cancels, and this one keeps the products near 1.
        let scale = 4.0 / (times[times.len() - 1] - times[0]);
        let node = |(&time, value): (&f64, &T)| {
            let gaps = times.iter().filter(|&&other| other != time).map(|other| (time - other) * scale);
            Node { time, weight: gaps.product::<f64>().recip(), orders: [value.widen(), DVec4::ZERO, DVec4::ZERO] }
        };
        let mut nodes: Vec<Node> = times.iter().zip(values).map(node).collect();
        for order in 0..2 {
            for index in 0..nodes.len() {
                nodes[index].orders[order + 1] = slope_at(&nodes[index], &nodes, order);
            }
        }
        if !nodes.iter().all(|node| node.weight.is_normal() && node.orders[2].is_finite()) {
            return Err(Error::IllConditioned);
        }
        Ok(Self { nodes, value: PhantomData })
    }

    /// At a node's time, this is exactly the node's value.
    pub fn value(&self, time: f64) -> T {
        T::narrow(self.evaluate(0, time))
    }

    /// The rate at which the value changes.
    pub fn derivative(&self, time: f64) -> T {
        T::narrow(self.evaluate(1, time))
    }

    /// The rate at which the derivative changes.
    pub fn second_derivative(&self, time: f64) -> T {
        T::narrow(self.evaluate(2, time))
    }

    /// The greatest weight over the least: about how much it magnifies a change of one value.
    pub(crate) fn magnification(&self) -> f64 {
        let weights = || self.nodes.iter().map(|node| node.weight.abs());
        weights().fold(0.0, f64::max) / weights().fold(f64::INFINITY, f64::min)
    }

    #[inline]
    pub(crate) fn evaluate(&self, order: usize, time: f64) -> DVec4 {
        // Measuring from one node keeps a constant exactly constant.
        let (base, mut sum, mut total) = (self.nodes[0].orders[order], DVec4::ZERO, 0.0);
        for node in &self.nodes {
            let share = node.weight / (time - node.time);
            if share.abs() > f64::MAX.sqrt() * node.weight.abs() {
                return node.orders[order];
            }
            sum += (node.orders[order] - base) * share;
            total += share;
        }
        base + sum / total
    }
}

/// One row of the differentiation matrix, applied to the nodes' derivatives of some order.
fn slope_at(own: &Node, nodes: &[Node], order: usize) -> DVec4 {
    let term = |other: &Node| {
        (other.orders[order] - own.orders[order]) * (other.weight / own.weight / (own.time - other.time))
    };
    nodes.iter().filter(|other| other.time != own.time).map(term).sum()
}
