//! The native half of `sinew.sweep`. Trials and rows cross to Python, and to other machines, as JSON.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::PathBuf;

use pyo3::prelude::*;
use sinew_sim::{Row, Scene, Sweep, Trial};

use crate::{Failure, Outcome, threads_or_all};

/// A sweep's file, which takes each run exactly once.
#[pyclass(module = "sinew._native")]
pub struct Ledger {
    sweep: Sweep,
    /// `None` once closed.
    file: Option<sinew_sim::Ledger>,
    /// The file's path.
    #[pyo3(get)]
    out: PathBuf,
}

impl Ledger {
    fn open(sweep: Sweep, out: PathBuf) -> Outcome<Self> {
        Ok(Self { file: Some(sinew_sim::Ledger::open(&out, &sweep)?), sweep, out })
    }

    fn file(&mut self) -> Outcome<&mut sinew_sim::Ledger> {
        Ok(self.file.as_mut().ok_or("the sweep's file is closed")?)
    }
}

#[pymethods]
impl Ledger {
    #[new]
    fn new(
        scene: PathBuf,
        out: PathBuf,
        seeds: Vec<u32>,
        grid: Vec<(String, Vec<String>)>,
        steps: Option<u64>,
    ) -> Outcome<Self> {
        let mut sweep = Sweep::new(scene);
        (sweep.seeds, sweep.grid, sweep.steps) = (seeds, grid, steps);
        Self::open(sweep, out)
    }

    /// The ledger, address and `--json` flag of `sinew sweep`'s arguments, if they ask for Ray.
    #[staticmethod]
    fn for_ray(arguments: Vec<OsString>) -> Outcome<Option<(Self, String, bool)>> {
        let Some(request) = sinew_cli::RayRequest::parse(arguments) else { return Ok(None) };
        Ok(Some((Self::open(request.sweep, request.out)?, request.address, request.json)))
    }

    /// The trials that the file lacks.
    fn pending(&mut self) -> Outcome<Vec<String>> {
        Ok(self.file()?.pending().iter().map(serde_json::to_string).collect::<Result<_, _>>()?)
    }

    /// How many runs the file has.
    fn done(&mut self) -> Outcome<usize> {
        Ok(self.file()?.done())
    }

    /// The command that replays each failing run.
    fn failed(&mut self) -> Outcome<Vec<String>> {
        Ok(self.file()?.failed().iter().map(Trial::replay_command).collect())
    }

    /// Writes a row, unless the file has it.
    fn add(&mut self, row: &str) -> Outcome<()> {
        Ok(self.file()?.add(&serde_json::from_str(row)?)?)
    }

    /// The files to ship by their place in the copy, and the scene's place unless it is built in.
    fn files(&self) -> Outcome<(BTreeMap<PathBuf, PathBuf>, Option<PathBuf>)> {
        let scene = &self.sweep.scene;
        Ok((self.sweep.files()?, scene.is_file().then(|| Scene::place_in_copy(scene))))
    }

    /// Makes the missing runs here, and calls `progress` after each. Ctrl-C drops those under way.
    fn run(&mut self, py: Python<'_>, threads: Option<usize>, progress: Py<PyAny>) -> PyResult<()> {
        let (file, mut raised) = (self.file()?, Ok(()));
        let report = |row: Option<&Row>| {
            raised = Python::attach(|py| {
                py.check_signals()?;
                row.map_or(Ok(()), |_| progress.call0(py).map(drop))
            });
            if raised.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        py.detach(|| file.run_pending(threads_or_all(threads), report)).map_err(Failure::from)?;
        raised
    }

    /// Lets another sweep have the file.
    fn close(&mut self) {
        self.file = None;
    }
}

/// Runs a trial from a copy of its files under `root`, and gives its row.
#[pyfunction]
pub fn run_trial(py: Python<'_>, trial: &str, root: PathBuf, scene: Option<PathBuf>) -> Outcome<String> {
    let trial: Trial = serde_json::from_str(trial)?;
    let scene = scene.map_or_else(|| trial.scene.clone(), |place| root.join(place));
    Ok(serde_json::to_string(&py.detach(|| trial.run_from_copy(&root, &scene)))?)
}
