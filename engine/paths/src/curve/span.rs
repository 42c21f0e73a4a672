//! The polynomial between two nodes.
//!
//! Each node has a *piece*: the Lagrange polynomial through it and its neighbours. A span fades linearly from the
//! piece of its first node to that of its second. Both pieces pass through both nodes, so at each node the span has
//! the velocity of that node's piece, as has the span on the other side. The blend is a polynomial of one degree
//! more, and is stored as such.

use std::sync::Arc;

use glam::DVec4;
use serde::{Deserialize, Serialize};

use crate::error::check;
use crate::{Error, Kind, Lagrange, Value};

/// All that describes a curve.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Nodes<T> {
    pub kind: Kind,
    pub closed: bool,
    pub points: Vec<T>,
    /// One more than there are spans.
    pub times: Vec<f64>,
}

#[derive(Debug, Clone)]
pub(crate) struct Span {
    pub start: f64,
    pub end: f64,
    pub polynomial: Arc<Lagrange<DVec4>>,
}

impl Span {
    /// Whether an edit has kept this very span.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.polynomial, &other.polynomial) && self.start == other.start
    }
}

impl<T: Value> Nodes<T> {
    /// From one point that is on the curve to the next.
    pub fn stride(&self) -> usize {
        if self.kind == Kind::Bezier { 3 } else { 1 }
    }

    /// How many points shape each piece.
    pub fn piece_size(&self) -> usize {
        match self.kind {
            Kind::Linear => 2,
            Kind::CatmullRom => 3,
            Kind::Lagrange4 | Kind::Bezier => 4,
            Kind::Lagrange5 => 5,
            Kind::Polynomial => self.points.len(),
        }
    }

    pub fn point(&self, index: usize) -> DVec4 {
        self.points[index % self.points.len()].widen()
    }

    /// Checks the points too.
    pub fn count_spans(&self) -> Result<usize, Error> {
        let count = self.points.len();
        check::count(count, if self.closed { 3 } else { self.stride() + 1 })?;
        check::values(self.points.iter().map(|point| point.widen()))?;
        if self.closed && self.kind == Kind::Polynomial {
            return Err(Error::ClosedPolynomial);
        }
        let gaps = count - usize::from(!self.closed);
        let rule = "three for each span, and one more unless it is closed";
        check::that(gaps.is_multiple_of(self.stride()), "a Bézier curve's points", rule, count)?;
        Ok(gaps / self.stride())
    }

    /// Checks everything, and builds each span that `kept` does not supply.
    pub fn spans(&self, kept: impl Fn(usize) -> Option<Span>) -> Result<Vec<Span>, Error> {
        let count = self.count_spans()?;
        let rule = "one for each point on the curve, and one more if it is closed";
        check::that(self.times.len() == count + 1, "the number of times", rule, self.times.len())?;
        check::times(&self.times)?;
        let whole = (self.kind == Kind::Polynomial).then(|| self.piece(0).map(Arc::new)).transpose()?;
        let span = |index: usize| {
            let polynomial = whole.clone().map_or_else(|| self.polynomial(index).map(Arc::new), Ok)?;
            Ok(Span { start: self.times[index], end: self.times[index + 1], polynomial })
        };
        (0..count).map(|index| kept(index).map_or_else(|| span(index), Ok)).collect()
    }

    /// The polynomial through a node and its neighbours, which lie to one side at an open end.
    fn piece(&self, node: usize) -> Result<Lagrange<DVec4>, Error> {
        let count = self.points.len().cast_signed();
        let size = if self.closed { self.piece_size() } else { self.piece_size().min(self.points.len()) }.cast_signed();
        let centred = node.cast_signed() - (size - 1) / 2;
        let first = if self.closed { centred } else { centred.clamp(0, count - size) };
        let period = self.times[self.times.len() - 1] - self.times[0];
        let neighbour = |index: isize| {
            let (lap, index) = (index.div_euclid(count), index.rem_euclid(count).cast_unsigned());
            (self.times[index] + lap as f64 * period, self.point(index))
        };
        let (times, points): (Vec<f64>, Vec<DVec4>) = (first..first + size).map(neighbour).unzip();
        Lagrange::new(&times, &points)
    }

    fn polynomial(&self, span: usize) -> Result<Lagrange<DVec4>, Error> {
        match self.kind {
            Kind::Linear => self.fit(span, 1, |_, _| DVec4::ZERO),
            Kind::Bezier => {
                let [a, b, c, d] = [0, 1, 2, 3].map(|point| self.point(3 * span + point));
                let quadratic = |[a, b, c]: [DVec4; 3], share| a.lerp(b, share).lerp(b.lerp(c, share), share);
                self.fit(span, 3, |_, share| quadratic([a, b, c], share).lerp(quadratic([b, c, d], share), share))
            }
            _ => {
                let (from, to) = (self.piece(span)?, self.piece(span + 1)?);
                self.fit(span, self.piece_size(), |time, share| {
                    from.value(time) + (to.value(time) - from.value(time)) * share
                })
            }
        }
    }

    /// The polynomial through a span's ends, and through `inside(time, share of the span)` between them.
    fn fit(&self, span: usize, degree: usize, inside: impl Fn(f64, f64) -> DVec4) -> Result<Lagrange<DVec4>, Error> {
        let (start, end) = (self.times[span], self.times[span + 1]);
        let node = |index: usize| match index as f64 / degree as f64 {
            0.0 => (start, self.point(span * self.stride())),
            1.0 => (end, self.point((span + 1) * self.stride())),
            share => (start + (end - start) * share, inside(start + (end - start) * share, share)),
        };
        let (times, points): (Vec<f64>, Vec<DVec4>) = (0..=degree).map(node).unzip();
        Lagrange::new(&times, &points).map_err(|_| Error::SpanTooShort)
    }
}
