//! Giving points their times.

use super::span::Nodes;
use crate::{Curve, Error, Kind, Value, chebyshev_nodes};

/// When a curve reaches each node.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Spacing {
    /// After the distance from the node before, so that speed is roughly 1.
    #[default]
    ChordLength,
    /// At 0, 1, 2 and so on.
    Uniform,
    /// Over the same range as `Uniform`, at [`chebyshev_nodes`].
    Chebyshev,
    /// At these times: one for each point that is on the curve, and one more for a closed curve's return.
    Times(Vec<f64>),
}

/// A [`Curve`]'s description.
#[derive(Debug, Clone)]
#[must_use]
pub struct CurveBuilder<T> {
    nodes: Nodes<T>,
    spacing: Spacing,
}

impl<T: Value> CurveBuilder<T> {
    pub(super) fn new(points: &[T]) -> Self {
        let nodes = Nodes { kind: Kind::default(), closed: false, points: points.to_vec(), times: Vec::new() };
        Self { nodes, spacing: Spacing::default() }
    }

    /// Sets how it gets from node to node.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.nodes.kind = kind;
        self
    }

    /// Sets when it reaches each node.
    pub fn spacing(self, spacing: Spacing) -> Self {
        Self { spacing, ..self }
    }

    /// Has it go on from the last point to the first, which is not listed again.
    pub fn closed(mut self, closed: bool) -> Self {
        self.nodes.closed = closed;
        self
    }

    /// Checks the description, and works out the weights.
    pub fn build(self) -> Result<Curve<T>, Error> {
        let Self { mut nodes, spacing } = self;
        let spans = nodes.count_spans()?;
        nodes.times = match spacing {
            Spacing::ChordLength => chord_lengths(&nodes, spans)?,
            Spacing::Uniform => (0..=spans).map(|index| index as f64).collect(),
            Spacing::Chebyshev => chebyshev_nodes(spans + 1, 0.0, spans as f64),
            Spacing::Times(times) => times,
        };
        Curve::from_nodes(nodes)
    }
}

fn chord_lengths<T: Value>(nodes: &Nodes<T>, spans: usize) -> Result<Vec<f64>, Error> {
    let mut times = vec![0.0];
    for span in 0..spans {
        let points = span * nodes.stride()..(span + 1) * nodes.stride();
        let length: f64 = points.clone().map(|point| nodes.point(point).distance(nodes.point(point + 1))).sum();
        if length == 0.0 {
            return Err(Error::RepeatedPoint(points.end % nodes.points.len()));
        }
        times.push(times[span] + length);
    }
    Ok(times)
}
