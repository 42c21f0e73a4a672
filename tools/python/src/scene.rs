use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use sinew_sim::Overrides;

use crate::Failure;

/// A checked scene, with its files read. Any number of worlds may share one.
#[pyclass(frozen, module = "sinew")]
pub struct Scene(pub Arc<sinew_sim::Scene>);

/// JSON for plain Python values, NumPy's and paths.
pub fn to_json(value: &Bound<'_, PyAny>) -> PyResult<String> {
    value.py().import("sinew._values")?.call_method1("to_json", (value,))?.extract()
}

fn overrides(seed: u32, values: Option<&Bound<'_, PyDict>>) -> PyResult<Overrides> {
    let mut pairs = values.into_iter().flat_map(|values| values.iter());
    pairs.try_fold(Overrides::new().seed(seed), |all, (path, value)| {
        Ok(all.set(path.extract::<String>()?, to_json(&value)?))
    })
}

#[pymethods]
impl Scene {
    /// Builds a scene from a dictionary with a scene file's keys. Paths in it are relative to `folder`.
    #[new]
    #[pyo3(signature = (description, *, folder = None))]
    fn new(py: Python<'_>, description: &Bound<'_, PyDict>, folder: Option<PathBuf>) -> PyResult<Self> {
        let (text, path) = (to_json(description)?, folder.unwrap_or_default().join("<scene>"));
        Ok(Self(Arc::new(py.detach(|| sinew_sim::Scene::parse(path, &text)).map_err(Failure::from)?)))
    }

    /// Reads a scene file or a built-in scene. `seed` and `values` are `sinew run`'s `--seed` and `--set`.
    #[staticmethod]
    #[pyo3(signature = (source, *, seed = 0, values = None))]
    pub fn load(py: Python<'_>, source: PathBuf, seed: u32, values: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let overrides = overrides(seed, values)?;
        Ok(Self(Arc::new(py.detach(|| sinew_sim::Scene::load_with(source, &overrides)).map_err(Failure::from)?)))
    }

    /// How many steps a run of it takes.
    #[getter]
    fn steps(&self) -> u64 {
        self.0.steps()
    }

    /// Steps a second.
    #[getter]
    fn hz(&self) -> f64 {
        self.0.hz()
    }

    /// The bodies' names, in the order of the rows of `World.body_states`.
    #[getter]
    fn bodies(&self) -> Vec<Option<&str>> {
        self.0.body_names()
    }

    /// The characters' names, in the order of `World.joint_poses`.
    #[getter]
    fn characters(&self) -> Vec<Option<&str>> {
        self.0.character_names()
    }

    fn __repr__(&self) -> String {
        format!("<Scene {}: {} bodies, {} characters>", self.0.name(), self.bodies().len(), self.characters().len())
    }
}
