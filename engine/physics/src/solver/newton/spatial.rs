//! Six-vectors and 6×6 blocks in `f64`. The linear part comes first.

use glam::DVec3;

/// A velocity, or an impulse with its moment.
pub(crate) type Vector = [f64; 6];
/// By rows.
pub(crate) type Matrix = [Vector; 6];

pub(crate) const ZERO: Vector = [0.0; 6];

#[inline(always)]
pub(crate) fn join(linear: DVec3, angular: DVec3) -> Vector {
    [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
}

#[inline(always)]
pub(crate) fn linear(vector: &Vector) -> DVec3 {
    DVec3::new(vector[0], vector[1], vector[2])
}

#[inline(always)]
pub(crate) fn angular(vector: &Vector) -> DVec3 {
    DVec3::new(vector[3], vector[4], vector[5])
}

#[inline(always)]
pub(crate) fn dot(a: &Vector, b: &Vector) -> f64 {
    (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5])
}

#[inline(always)]
pub(crate) fn add_scaled(sum: &mut Vector, vector: &Vector, factor: f64) {
    for (sum, value) in sum.iter_mut().zip(vector) {
        *sum += value * factor;
    }
}

/// Adds `factor` times the vector's outer product with itself.
#[inline(always)]
pub(super) fn add_outer(sum: &mut Matrix, vector: &Vector, factor: f64) {
    for (row, value) in sum.iter_mut().zip(vector) {
        add_scaled(row, vector, value * factor);
    }
}

/// A body's velocity at the end of a lever.
#[inline(always)]
pub(crate) fn at_lever(velocity: &Vector, lever: DVec3) -> Vector {
    join(linear(velocity) + angular(velocity).cross(lever), angular(velocity))
}

/// An impulse at the end of a lever, as one at its root.
#[inline(always)]
pub(crate) fn from_lever(impulse: &Vector, lever: DVec3) -> Vector {
    join(linear(impulse), angular(impulse) + lever.cross(linear(impulse)))
}

#[inline(always)]
pub(super) fn times(matrix: &Matrix, vector: &Vector) -> Vector {
    matrix.each_ref().map(|row| dot(row, vector))
}

#[inline(always)]
pub(super) fn transpose_times(matrix: &Matrix, vector: &Vector) -> Vector {
    let mut sum = ZERO;
    matrix.iter().zip(vector).for_each(|(row, &factor)| add_scaled(&mut sum, row, factor));
    sum
}

/// [`transpose_times`] on each column of `matrix`.
pub(super) fn columns_through(matrix: &Matrix, map: &Matrix) -> Matrix {
    transpose(map).map(|factors| transpose_times(matrix, &factors))
}

/// [`from_lever`] on each column.
#[inline(always)]
pub(super) fn columns_from_lever(matrix: &Matrix, lever: DVec3) -> Matrix {
    let mut result = *matrix;
    for axis in 0..3 {
        let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
        add_scaled(&mut result[3 + axis], &matrix[last], lever[next]);
        add_scaled(&mut result[3 + axis], &matrix[next], -lever[last]);
    }
    result
}

#[inline(always)]
pub(super) fn transpose(matrix: &Matrix) -> Matrix {
    let mut result = [ZERO; 6];
    for (i, row) in matrix.iter().enumerate() {
        for (j, &value) in row.iter().enumerate() {
            result[j][i] = value;
        }
    }
    result
}
