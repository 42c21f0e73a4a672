//! Distance along one span.

use glam::DVec3;

use crate::curve::Span;

/// Gauss and Legendre's five places in -1 to 1, with their weights.
const QUADRATURE: [(f64, f64); 5] = [
    (-0.906_179_845_938_664, 0.236_926_885_056_189_08),
    (-0.538_469_310_105_683_1, 0.478_628_670_499_366_47),
    (0.0, 0.568_888_888_888_888_9),
    (0.538_469_310_105_683_1, 0.478_628_670_499_366_47),
    (0.906_179_845_938_664, 0.236_926_885_056_189_08),
];
/// Lengths are found to this share of the span's.
const PRECISION: f64 = 1e-10;
const MAX_HALVINGS: u32 = 16;
const MAX_ITERATIONS: usize = 48;

/// Times of a span, each with the distance to it, close enough for the quadrature to be exact between them.
#[derive(Debug)]
pub(super) struct ArcTable {
    pub span: Span,
    marks: Vec<(f64, f64)>,
}

impl ArcTable {
    pub fn new(span: &Span) -> Self {
        let mut table = Self { span: span.clone(), marks: vec![(span.start, 0.0)] };
        let rough = table.between(span.start, span.end);
        table.mark(span.start, span.end, rough * PRECISION, MAX_HALVINGS);
        table
    }

    fn mark(&mut self, start: f64, end: f64, tolerance: f64, halvings: u32) {
        let middle = start.midpoint(end);
        let halves = [(start, middle), (middle, end)];
        let lengths = halves.map(|(start, end)| self.between(start, end));
        let is_exact = halvings == 0 || (lengths[0] + lengths[1] - self.between(start, end)).abs() <= tolerance;
        for ((start, end), length) in halves.into_iter().zip(lengths) {
            if is_exact {
                self.marks.push((end, self.length() + length));
            } else {
                self.mark(start, end, tolerance, halvings - 1);
            }
        }
    }

    pub fn position(&self, time: f64) -> DVec3 {
        self.span.polynomial.value(time).truncate()
    }

    pub fn velocity(&self, time: f64) -> DVec3 {
        self.span.polynomial.derivative(time).truncate()
    }

    fn between(&self, start: f64, end: f64) -> f64 {
        let (middle, half) = (start.midpoint(end), (end - start) / 2.0);
        half * QUADRATURE
            .iter()
            .map(|(place, weight)| weight * self.velocity(middle + half * place).length())
            .sum::<f64>()
    }

    pub fn length(&self) -> f64 {
        self.marks[self.marks.len() - 1].1
    }

    pub fn distance_at(&self, time: f64) -> f64 {
        let (mark, distance) = self.marks[self.marks[1..].partition_point(|mark| mark.0 <= time)];
        distance + self.between(mark, time)
    }

    /// Newton's method, which halves its bracket instead where the curve all but stops.
    pub fn time_at(&self, distance: f64) -> f64 {
        let index = self.marks[1..].partition_point(|mark| mark.1 <= distance);
        let Some(&[(mark, before), (next, after)]) = self.marks[index..].first_chunk() else { return self.span.end };
        let (mut low, mut high) = (mark, next);
        let mut time = mark + (next - mark) * ((distance - before) / (after - before)).max(0.0);
        for _ in 0..MAX_ITERATIONS {
            let excess = before + self.between(mark, time) - distance;
            if excess.abs() <= PRECISION * self.length() {
                break;
            }
            *(if excess > 0.0 { &mut high } else { &mut low }) = time;
            let newton = time - excess / self.velocity(time).length();
            time = if low < newton && newton < high { newton } else { low.midpoint(high) };
        }
        time
    }
}
