//! A soft body's readings as arrays.

use numpy::IntoPyArray;
use numpy::ndarray::Array2;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sinew::soft::SoftState;

use crate::arrays;

pub fn describe<'py>(py: Python<'py>, state: &SoftState) -> PyResult<Bound<'py, PyDict>> {
    let (readings, vertices) = (PyDict::new(py), state.vertices([0.0; 3], 1.0));
    let whole = state.triangles().iter().enumerate().filter(|&(index, _)| !state.is_torn(index));
    readings.set_item(
        "vertices",
        arrays::array(py, &[vertices.len(), 3], vertices.flat_map(|it| it.to_array()).collect())?,
    )?;
    readings
        .set_item("triangles", Array2::from(Vec::from_iter(whole.map(|(_, triangle)| *triangle))).into_pyarray(py))?;
    readings.set_item("centre", state.centre_of_mass().0.to_array())?;
    readings.set_item("velocity", state.velocity().to_array())?;
    readings.set_item("mass", state.mass())?;
    readings.set_item("volume", state.volume())?;
    readings.set_item("length", state.length())?;
    readings.set_item("asleep", state.is_asleep())?;
    Ok(readings)
}
