//! Edits that rebuild only the spans near them. Other nodes keep their times.

use super::span::Nodes;
use crate::error::check;
use crate::{Curve, Error, Kind, Value};

impl<T: Value> Curve<T> {
    /// Gives the point at `index` another value.
    pub fn move_node(&mut self, index: usize, value: T) -> Result<(), Error> {
        check::that(index < self.points().len(), "a node's index", "below the number of points", index)?;
        let mut nodes = self.nodes.clone();
        nodes.points[index] = value;
        self.adopt(nodes, index)
    }

    /// Adds a node at a time that has none. On an open curve, that may be beyond either end.
    pub fn insert_node(&mut self, time: f64, value: T) -> Result<(), Error> {
        if self.nodes.kind == Kind::Bezier {
            return Err(Error::BezierInsertion);
        }
        let [start, end] = self.range();
        let is_inside = !self.is_closed() || (start < time && time < end);
        check::that(is_inside, "a new node's time", "within a closed curve's range", time)?;
        let (index, mut nodes) = (self.times().partition_point(|&other| other <= time), self.nodes.clone());
        nodes.times.insert(index, time);
        nodes.points.insert(index, value);
        self.adopt(nodes, index)
    }

    /// Adds a node after the last. An open curve gets there at the mean speed of its last span, and a closed one halfway
    /// through its return.
    pub fn push_node(&mut self, value: T) -> Result<(), Error> {
        let last = self.points().len() - 1;
        check::values([value.widen()]).map_err(|_| Error::NotFinite(last + 1))?;
        let super::Span { start, end, .. } = self.spans[self.spans.len() - 1];
        let ratio = self.nodes.point(last).distance(value.widen())
            / self.nodes.point(last).distance(self.nodes.point(last - 1));
        let gap = (end - start) * if ratio.is_normal() { ratio } else { 1.0 };
        self.insert_node(if self.is_closed() { start.midpoint(end) } else { end + gap }, value)
    }

    /// Takes nodes that differ from its own only by the point at `edited`, which may be a new one.
    fn adopt(&mut self, nodes: Nodes<T>, edited: usize) -> Result<(), Error> {
        let (count, edited) = (nodes.times.len() - 1, edited / nodes.stride());
        let kept = |span: usize| {
            let apart = span.abs_diff(edited);
            let apart = if nodes.closed { apart.min(count - apart) } else { apart };
            let old = if span > edited { span - (count - self.spans.len()) } else { span };
            (apart > nodes.piece_size()).then(|| self.spans[old].clone())
        };
        *self = Self { spans: nodes.spans(kept)?, nodes };
        Ok(())
    }
}
