//! What a world hands out.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sinew_sim::Playing;

use crate::Outcome;

/// The whole state of a world at one step.
#[pyclass(frozen, module = "sinew")]
pub struct Snapshot(pub sinew::Snapshot);

/// What a query found.
#[pyclass(frozen, get_all, module = "sinew")]
pub struct Hit {
    /// The scene's name for it, if it has one.
    name: Option<String>,
    /// Its row in `World.body_states`, if it is one of the scene's bodies.
    body: Option<usize>,
    /// In metres: along a ray, or for an overlap minus its depth.
    distance: f32,
    /// On its surface.
    point: [f32; 3],
    /// Out of its surface.
    normal: [f32; 3],
}

pub fn found(playing: &Playing<'_>, hit: sinew::Hit) -> Hit {
    let (name, body) = (playing.name_of(hit.entity), playing.bodies().position(|body| body == Some(hit.entity)));
    Hit {
        name: name.map(str::to_owned),
        body,
        distance: hit.distance,
        point: hit.point.into(),
        normal: hit.normal.into(),
    }
}

#[pymethods]
impl Snapshot {
    /// Reads what `bytes(snapshot)` or `sinew run --save` wrote.
    #[new]
    fn new(data: &[u8]) -> Outcome<Self> {
        Ok(Self(sinew::Snapshot::from_bytes(data)?))
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.to_bytes())
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (self.__bytes__(py),)
    }
}

#[pymethods]
impl Hit {
    fn __repr__(&self) -> String {
        format!("<Hit {} at {:?}, {} m>", self.name.as_deref().unwrap_or("(no name)"), self.point, self.distance)
    }
}
