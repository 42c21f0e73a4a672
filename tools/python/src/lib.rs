//! `sinew._native`. Its types are declared in `python/sinew/_native.pyi`, and its doc comments are docstrings.

mod arrays;
mod batch;
mod bodies;
mod characters;
mod results;
mod scene;
mod shared;
mod soft;
mod sweep;
mod tracker;
mod training;
mod vehicles;
mod world;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::create_exception!(sinew, SinewError, PyException, "The engine refused something. The message says what and why.");

/// A long call looks for Ctrl-C this often.
const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

/// Any error of the engine's, on its way to being a `SinewError`.
pub(crate) struct Failure(String);

impl<E: std::fmt::Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        SinewError::new_err(failure.0)
    }
}

type Outcome<T> = Result<T, Failure>;

/// Calls `slice(deadline)` without the GIL until it says that it is done, and heeds signals in between.
fn interruptibly(py: Python<'_>, mut slice: impl FnMut(Instant) -> Outcome<bool> + Send) -> PyResult<()> {
    while !py.detach(|| slice(Instant::now() + SIGNAL_PERIOD))? {
        py.check_signals()?;
    }
    Ok(())
}

fn threads_or_all(threads: Option<usize>) -> usize {
    threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Runs the `sinew` program, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| sinew_cli::main(arguments))
}

/// The CPUs that this process may use, by its affinity and its container's quota.
#[pyfunction]
fn usable_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        SinewError,
        batch::Batch,
        main,
        results::{Hit, Snapshot},
        scene::Scene,
        sweep::{Ledger, run_trial},
        tracker::{Tracker, retarget},
        training::{Episodes, as_glb},
        usable_cpus,
        world::World,
    };
}
