use std::time::Instant;

use pyo3::prelude::*;
use sinew::Workers;

use crate::shared::Shared;
use crate::world::World;
use crate::{Failure, interruptibly, threads_or_all};

/// Independent worlds that step together across the cores: `Batch(scenes, threads=None)`.
///
/// Each item is a `Scene`, a file or a built-in scene's name. `batch[i]` is an ordinary `World`.
#[pyclass(module = "sinew", sequence)]
pub struct Batch {
    /// Its worlds.
    #[pyo3(get)]
    worlds: Vec<Py<World>>,
    /// Each world, with the steps that it has yet to take.
    batch: std::sync::Mutex<sinew_sim::Batch<(Shared, u64)>>,
}

impl Batch {
    fn stacked<'py>(&self, py: Python<'py>, method: &str) -> PyResult<Bound<'py, PyAny>> {
        let arrays = self.worlds.iter().map(|world| world.call_method0(py, method)).collect::<PyResult<Vec<_>>>()?;
        py.import("numpy")?.call_method1("stack", (arrays,))
    }
}

#[pymethods]
impl Batch {
    #[new]
    #[pyo3(signature = (scenes, *, threads = None))]
    fn new(py: Python<'_>, scenes: Vec<Bound<'_, PyAny>>, threads: Option<usize>) -> PyResult<Self> {
        let spawn = |scene| Py::new(py, World::new(py, scene, Some(1))?);
        let worlds = scenes.iter().map(spawn).collect::<PyResult<Vec<_>>>()?;
        let workers = Workers::with_threads(threads_or_all(threads)).map_err(Failure::from)?;
        let shared = worlds.iter().map(|world| (world.get().shared.clone(), 0)).collect();
        Ok(Self { worlds, batch: sinew_sim::Batch::of(shared, workers).into() })
    }

    /// Takes steps in every world, without holding the GIL. After Ctrl-C the worlds may be at different steps.
    #[pyo3(signature = (steps = 1))]
    fn step(&mut self, py: Python<'_>, steps: u64) -> PyResult<()> {
        let batch = self.batch.get_mut().map_err(Failure::from)?;
        batch.worlds.iter_mut().for_each(|(_, left)| *left = steps);
        interruptibly(py, |deadline| {
            let done = batch.map(|_, (world, left)| {
                while *left > 0 && Instant::now() < deadline {
                    world.step()?;
                    *left -= 1;
                }
                Ok::<_, Failure>(*left == 0)
            })?;
            Ok(!done.contains(&false))
        })
    }

    /// `[worlds, bodies, 13]`: every world's `body_states`.
    fn body_states<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.stacked(py, "body_states")
    }

    /// `[worlds, characters, joints, 7]`: every world's `joint_poses`.
    fn joint_poses<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.stacked(py, "joint_poses")
    }

    fn __len__(&self) -> usize {
        self.worlds.len()
    }

    fn __getitem__(&self, py: Python<'_>, index: isize) -> PyResult<Py<World>> {
        let place = usize::try_from(index).ok().or_else(|| self.worlds.len().checked_add_signed(index));
        let world = place.and_then(|place| self.worlds.get(place)).map(|world| world.clone_ref(py));
        world.ok_or_else(|| pyo3::exceptions::PyIndexError::new_err("the batch has no such world"))
    }
}
