//! Between NumPy's arrays and the engine's values.

use numpy::ndarray::{ArrayD, IxDyn};
use numpy::{AllowTypeChange, IntoPyArray, PyArrayDyn, PyArrayLikeDyn};
use pyo3::prelude::*;
use sinew::Isometry;
use sinew::glam::{Quat, Vec3};

use crate::{Failure, Outcome};

pub type Array<'py> = Bound<'py, PyArrayDyn<f32>>;
pub type ArrayLike<'py> = PyArrayLikeDyn<'py, f32, AllowTypeChange>;

/// A position and a quaternion.
pub const POSE: usize = 7;

pub fn array<'py>(py: Python<'py>, shape: &[usize], values: Vec<f32>) -> Outcome<Array<'py>> {
    Ok(ArrayD::from_shape_vec(IxDyn(shape), values)?.into_pyarray(py))
}

/// The rows of a matrix, which must have `count` of them if that is given.
pub fn rows<const WIDTH: usize>(matrix: &ArrayLike<'_>, count: Option<usize>) -> Outcome<Vec<[f32; WIDTH]>> {
    let matrix = matrix.as_array();
    if !matches!(*matrix.shape(), [rows, width] if width == WIDTH && count.is_none_or(|count| count == rows)) {
        let wanted = count.map_or("n".to_owned(), |count| count.to_string());
        return Err(Failure(format!("the array's shape must be [{wanted}, {WIDTH}], not {:?}", matrix.shape())));
    }
    Ok(matrix.iter().copied().collect::<Vec<_>>().as_chunks().0.to_vec())
}

pub fn pose_row(Isometry { position: Vec3 { x, y, z }, rotation }: Isometry) -> [f32; POSE] {
    [x, y, z, rotation.x, rotation.y, rotation.z, rotation.w]
}

pub fn row_pose(row: &[f32]) -> Isometry {
    Isometry::new(Vec3::from_slice(row), Quat::from_slice(&row[3..]))
}
