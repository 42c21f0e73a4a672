//! The task that balanced characters learn from.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sinew::assets::Importer;
use sinew::rayon::prelude::*;
use sinew::{Action, Observation, Weights};
use sinew_train::{Repertoire, Task};

use crate::arrays::{self, Array, ArrayLike};
use crate::{Failure, Outcome};

const MOST_CHARACTERS: usize = 1 << 16;

/// The episodes of `sinew train`. `sinew.gym.LocomotionVectorEnv` is its usual form.
#[pyclass(module = "sinew")]
pub struct Episodes {
    repertoire: Arc<Repertoire>,
    characters: usize,
    tasks: Mutex<Vec<Task>>,
}

#[pymethods]
impl Episodes {
    #[classattr]
    const OBSERVATIONS: usize = Observation::LENGTH;
    #[classattr]
    const ACTIONS: usize = Action::LENGTH;
    #[classattr]
    const ACTION_LIMIT: f32 = Action::LIMIT;

    #[new]
    fn new(py: Python<'_>, characters: usize, model: Option<PathBuf>, motions: Vec<PathBuf>) -> Outcome<Self> {
        if !(1..=MOST_CHARACTERS).contains(&characters) {
            return Err(Failure(format!("there must be 1 to {MOST_CHARACTERS} characters")));
        }
        let repertoire = py.detach(|| sinew_cli::repertoire(model.as_deref(), &motions, &Default::default()))?.into();
        Ok(Self { repertoire, characters, tasks: Mutex::default() })
    }

    /// Ends every episode, so that the next step starts new ones.
    fn reset(&mut self, seed: u64) -> Outcome<()> {
        let task = |first: usize| {
            let count = (self.characters - first).min(Task::MOST_CHARACTERS);
            Task::new(&self.repertoire, count, seed.wrapping_add(first as u64))
        };
        *self.tasks.get_mut()? =
            (0..self.characters).step_by(Task::MOST_CHARACTERS).map(task).collect::<Result<_, _>>()?;
        Ok(())
    }

    /// For each character: its observation, then its reward, whether it has fallen, and whether its time is up.
    fn step<'py>(&mut self, py: Python<'py>, actions: ArrayLike<'_>, shove: f32) -> Outcome<Array<'py>> {
        let actions = Vec::from_iter(arrays::rows(&actions, Some(self.characters))?.into_iter().map(Action));
        let tasks = Some(self.tasks.get_mut()?).filter(|tasks| !tasks.is_empty()).ok_or("call `reset` first")?;
        let step = |(task, actions): (&mut Task, &[Action])| {
            task.shove = shove;
            task.step(actions).map(drop)
        };
        py.detach(|| tasks.par_iter_mut().zip(actions.par_chunks(Task::MOST_CHARACTERS)).try_for_each(step))?;
        let rows = tasks.iter().flat_map(Task::outcomes).flat_map(|it| {
            it.observation.values().iter().copied().chain([it.reward, it.has_fallen.into(), it.is_over.into()])
        });
        arrays::array(py, &[self.characters, Observation::LENGTH + 3], rows.collect())
    }

    /// Writes a policy for its bodies. Each layer is its matrix, row by row, and its biases.
    fn save_policy(
        &self,
        out: PathBuf,
        layers: Vec<(Vec<f32>, Vec<f32>)>,
        mean: Vec<f32>,
        scale: Vec<f32>,
    ) -> Outcome<()> {
        Ok(sinew_sim::write_file(out, &self.repertoire.policy(&Weights { mean, scale, layers })?.to_bytes()?)?)
    }
}

/// A model or a motion with all that it refers to, as binary glTF.
#[pyfunction]
pub fn as_glb(py: Python<'_>, file: PathBuf) -> Outcome<Bound<'_, PyBytes>> {
    Ok(PyBytes::new(py, &Importer::new().asset(file)?.to_glb()?))
}
