//! A sparse Cholesky factor UᵀU of 6×6 blocks.
#![expect(clippy::needless_range_loop, reason = "the loops read like the formulas, and unroll")]

use super::ordering::Sparsity;
use super::spatial::{Matrix, Vector, ZERO, add_scaled, dot};

/// A pivot below this share of its entry in the matrix is rounding noise.
const LEAST_PIVOT: f64 = 1e-15;

/// Holds the upper half of a symmetric matrix, and then its factor.
#[derive(Default)]
pub(super) struct Cholesky {
    pub(super) sparsity: Sparsity,
    /// By place. In the factor, their own diagonals hold reciprocals.
    pub(super) diagonal: Vec<Matrix>,
    /// The rows belong to the earlier place.
    pub(super) upper: Vec<Matrix>,
}

impl Cholesky {
    #[inline(always)]
    pub(super) fn clear(&mut self) {
        for (blocks, count) in
            [(&mut self.diagonal, self.sparsity.places.len()), (&mut self.upper, self.sparsity.later.len())]
        {
            blocks.clear();
            blocks.resize(count, [ZERO; 6]);
        }
    }

    #[inline(always)]
    pub(super) fn factor(&mut self) {
        let later = &self.sparsity.later;
        for place in 0..self.diagonal.len() {
            let range = self.sparsity.range(place);
            factor_block(&mut self.diagonal[place]);
            for block in &mut self.upper[range.clone()] {
                divide_block(block, &self.diagonal[place]);
            }
            let (done, rest) = self.upper.split_at_mut(range.end);
            for first in range.clone() {
                let row = later[first] as usize;
                subtract_product(&mut self.diagonal[row], &done[first], &done[first]);
                let mut target = self.sparsity.range(row).start;
                for second in first + 1..range.end {
                    while later[target] != later[second] {
                        target += 1;
                    }
                    subtract_product(&mut rest[target - range.end], &done[first], &done[second]);
                }
            }
        }
    }

    /// Replaces a right-hand side, given by place, with the solution.
    #[inline(always)]
    pub(super) fn solve(&self, values: &mut [Vector]) {
        let later = &self.sparsity.later;
        for (place, pivot) in self.diagonal.iter().enumerate() {
            let mut value = values[place];
            for i in 0..6 {
                value[i] *= pivot[i][i];
                for j in i + 1..6 {
                    value[j] -= pivot[i][j] * value[i];
                }
            }
            values[place] = value;
            for block in self.sparsity.range(place) {
                let mut other = values[later[block] as usize];
                for i in 0..6 {
                    add_scaled(&mut other, &self.upper[block][i], -value[i]);
                }
                values[later[block] as usize] = other;
            }
        }
        for (place, pivot) in self.diagonal.iter().enumerate().rev() {
            let mut value = values[place];
            for block in self.sparsity.range(place) {
                for i in 0..6 {
                    value[i] -= dot(&self.upper[block][i], &values[later[block] as usize]);
                }
            }
            for i in (0..6).rev() {
                value[i] *= pivot[i][i];
                for j in 0..i {
                    value[j] -= pivot[j][i] * value[i];
                }
            }
            values[place] = value;
        }
    }
}

#[inline(always)]
fn factor_block(block: &mut Matrix) {
    let mut floors = ZERO;
    for i in 0..6 {
        floors[i] = block[i][i].abs() * LEAST_PIVOT + f64::MIN_POSITIVE;
    }
    for i in 0..6 {
        let inverse = block[i][i].abs().max(floors[i]).recip();
        let row = block[i];
        for j in i + 1..6 {
            for k in j..6 {
                block[j][k] -= (row[j] * row[k]) * inverse;
            }
        }
        block[i][i] = inverse.sqrt();
        for j in i + 1..6 {
            block[i][j] *= block[i][i];
        }
    }
}

/// Multiplies a block from the left by the inverse of a pivot's transpose.
#[inline(always)]
fn divide_block(block: &mut Matrix, pivot: &Matrix) {
    for i in 0..6 {
        let mut row = block[i];
        for j in 0..i {
            add_scaled(&mut row, &block[j], -pivot[j][i]);
        }
        for k in 0..6 {
            block[i][k] = row[k] * pivot[i][i];
        }
    }
}

/// Subtracts aᵀb.
#[inline(always)]
fn subtract_product(sum: &mut Matrix, a: &Matrix, b: &Matrix) {
    for i in 0..6 {
        let mut row = sum[i];
        for k in 0..6 {
            add_scaled(&mut row, &b[k], -a[k][i]);
        }
        sum[i] = row;
    }
}
