//! A symmetric matrix that keeps each row from its first non-zero to the diagonal, factored as L D Lᵀ as it is built.

#[derive(Default)]
pub(super) struct Skyline {
    /// L below the diagonal, row after row.
    entries: Vec<f64>,
    rows: Vec<Span>,
    inverse_pivots: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Span {
    first_column: usize,
    start: usize,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

impl Skyline {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.rows.clear();
        self.inverse_pivots.clear();
    }

    /// Appends a row, given its entries just left of the diagonal. If its pivot is not above `floor`, the row depends
    /// on earlier ones and its unknown stays zero.
    pub(super) fn push(&mut self, left: impl Iterator<Item = f64>, diagonal: f64, floor: f64) {
        let (index, start) = (self.rows.len(), self.entries.len());
        self.entries.extend(left);
        let (earlier, row) = self.entries.split_at_mut(start);
        let first_column = index - row.len();
        for column in first_column..index {
            let above = self.rows[column];
            let shared = first_column.max(above.first_column);
            let known = &row[shared - first_column..column - first_column];
            row[column - first_column] -= dot(known, &earlier[above.start + shared - above.first_column..]);
        }
        let mut pivot = diagonal;
        for (entry, inverse_pivot) in row.iter_mut().zip(&self.inverse_pivots[first_column..]) {
            let ratio = *entry * inverse_pivot;
            pivot -= std::mem::replace(entry, ratio) * ratio;
        }
        self.rows.push(Span { first_column, start });
        self.inverse_pivots.push(if pivot > floor { pivot.recip() } else { 0.0 });
    }

    /// Replaces a right-hand side with the solution.
    pub(super) fn solve(&self, values: &mut [f64]) {
        for (index, span) in self.rows.iter().enumerate() {
            values[index] -= dot(&values[span.first_column..index], &self.entries[span.start..]);
        }
        for (value, inverse_pivot) in values.iter_mut().zip(&self.inverse_pivots) {
            *value *= inverse_pivot;
        }
        for (index, span) in self.rows.iter().enumerate().rev() {
            let known = values[index];
            for (value, ratio) in values[span.first_column..index].iter_mut().zip(&self.entries[span.start..]) {
                *value -= ratio * known;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_rows_of_uneven_length() {
        // [4 1 0 2; 1 5 0 0; 0 0 3 1; 2 0 1 6] times (1, 2, 3, 4).
        let mut matrix = Skyline::default();
        for (left, diagonal) in [(&[][..], 4.0), (&[1.0], 5.0), (&[], 3.0), (&[2.0, 0.0, 1.0], 6.0)] {
            matrix.push(left.iter().copied(), diagonal, 0.0);
        }
        let mut values = [14.0, 11.0, 13.0, 29.0];
        matrix.solve(&mut values);
        assert!(values.iter().zip([1.0, 2.0, 3.0, 4.0]).all(|(value, exact)| (value - exact).abs() < 1e-12));
    }
}
