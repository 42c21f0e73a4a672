//! A value that changes with time, made of one short polynomial between each pair of nodes.

mod builder;
mod edit;
mod span;

pub use builder::{CurveBuilder, Spacing};
use serde::{Deserialize, Serialize};
use sinew_core::StateHasher;
use span::Nodes;
pub(crate) use span::Span;

use crate::error::check;
use crate::{Error, Value};

/// The version of the serialised form.
const VERSION: u32 = 1;

/// How a curve gets from node to node.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// Lagrange pieces of five nodes, blended so that velocity is continuous. Quartics come out exact.
    #[default]
    Lagrange5,
    /// The same with pieces of four nodes. Cubics come out exact.
    Lagrange4,
    /// One Lagrange polynomial through every node. With many nodes it rings, unless they are Chebyshev's.
    Polynomial,
    /// The same blend with pieces of three nodes, which is Catmull and Rom's spline.
    CatmullRom,
    /// Cubic Bézier spans: every third point is on the curve, and the two between are its handles.
    Bezier,
    /// Straight lines.
    Linear,
}

/// A scalar or vector as a function of time. An open curve holds its ends, and a closed one repeats.
///
/// ```
/// use sinew_paths::{Curve, Spacing};
///
/// let times = Spacing::Times(vec![0.0, 1.0, 2.5, 3.0, 4.0, 6.0]);
/// let zoom = Curve::through(&[60.0_f32, 58.0, 40.0, 35.0, 35.0, 50.0]).spacing(times).build()?;
/// assert_eq!(zoom.value(2.5), 40.0);
/// assert!(zoom.derivative(2.0) < 0.0);
/// # Ok::<(), sinew_paths::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "Stored<T>", try_from = "Stored<T>")]
#[serde(bound(serialize = "T: Value + Serialize", deserialize = "T: Value + Deserialize<'de>"))]
pub struct Curve<T> {
    nodes: Nodes<T>,
    pub(crate) spans: Vec<Span>,
}

impl<T: Value> Curve<T> {
    /// Starts to describe an open curve of [`Kind::Lagrange5`] with [`Spacing::ChordLength`].
    pub fn through(points: &[T]) -> CurveBuilder<T> {
        CurveBuilder::new(points)
    }

    fn from_nodes(nodes: Nodes<T>) -> Result<Self, Error> {
        Ok(Self { spans: nodes.spans(|_| None)?, nodes })
    }

    /// What it was made through.
    pub fn points(&self) -> &[T] {
        &self.nodes.points
    }

    /// The times at which its spans begin and end. A closed curve's last is that of its return to the start.
    pub fn times(&self) -> &[f64] {
        &self.nodes.times
    }

    /// Its first and last time.
    pub fn range(&self) -> [f64; 2] {
        [self.times()[0], self.times()[self.spans.len()]]
    }

    /// Whether it returns to its start.
    pub fn is_closed(&self) -> bool {
        self.nodes.closed
    }

    /// At a node's time, this is exactly the node's value.
    pub fn value(&self, time: f64) -> T {
        self.evaluate(0, time)
    }

    /// The rate at which the value changes. Beyond an open end, it is the end's.
    pub fn derivative(&self, time: f64) -> T {
        self.evaluate(1, time)
    }

    /// The rate at which the derivative changes. It may jump at nodes.
    pub fn second_derivative(&self, time: f64) -> T {
        self.evaluate(2, time)
    }

    fn evaluate(&self, order: usize, time: f64) -> T {
        let (span, time) = self.locate(time);
        T::narrow(self.spans[span].polynomial.evaluate(order, time))
    }

    /// The span that a time falls in, and the time within the curve's range.
    pub(crate) fn locate(&self, time: f64) -> (usize, f64) {
        let [start, end] = self.range();
        let wraps = self.is_closed() && !(start..=end).contains(&time);
        let time = if wraps { start + (time - start).rem_euclid(end - start) } else { time.clamp(start, end) };
        (self.times()[1..self.spans.len()].partition_point(|&node| node <= time), time)
    }

    pub(crate) fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.add(&[self.nodes.kind as u8, self.nodes.closed.into()]).add_slice(self.times());
        self.points().iter().for_each(|point| _ = hasher.add(&point.widen()));
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    nodes: Nodes<T>,
}

impl<T> From<Curve<T>> for Stored<T> {
    fn from(curve: Curve<T>) -> Self {
        Self { version: VERSION, nodes: curve.nodes }
    }
}

impl<T: Value> TryFrom<Stored<T>> for Curve<T> {
    type Error = Error;

    fn try_from(stored: Stored<T>) -> Result<Self, Error> {
        check::that(stored.version == VERSION, "the version of a stored curve", "1", stored.version)?;
        Self::from_nodes(stored.nodes)
    }
}
