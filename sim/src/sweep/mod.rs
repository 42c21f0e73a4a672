//! One scene over seeds and a grid of values.

mod ledger;
mod row;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

pub use ledger::Ledger;
pub use row::Row;
use serde::{Deserialize, Serialize};
use sinew::input::{MAX_FILE_BYTES, read_stream};
use sinew::{StateHasher, Workers};

use crate::{Error, LiveRun, Overrides, Run, Scene};

/// More runs than this are taken for a mistake.
const MAX_RUNS: usize = 1_000_000;
/// While no run ends, the caller is asked this often whether to go on.
const POLL_PERIOD: Duration = Duration::from_millis(50);

/// What to sweep. Change the fields of [`new`](Self::new).
///
/// ```
/// use sinew_sim::{Ledger, Sweep};
///
/// let mut sweep = Sweep::new("pile");
/// sweep.seeds = vec![1, 2];
/// sweep.grid = vec![("scatter.0.count".into(), vec!["5".into(), "10".into()])];
/// sweep.steps = Some(10);
///
/// let folder = tempfile::tempdir()?;
/// let mut ledger = Ledger::open(folder.path().join("runs.csv"), &sweep)?;
/// ledger.run_pending(2, |_| std::ops::ControlFlow::Continue(()))?;
/// assert_eq!((ledger.done(), ledger.pending().len()), (4, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sweep {
    /// A scene file, or a built-in scene's name.
    pub scene: PathBuf,
    /// Each is added to the seeds of the scene's generators.
    pub seeds: Vec<u32>,
    /// Paths into the scene, each with its values, as [`Overrides::set`] takes them. Every combination runs.
    pub grid: Vec<(String, Vec<String>)>,
    /// How many steps a run takes, instead of the scene's own number.
    pub steps: Option<u64>,
}

/// One run of a sweep. It is plain data, to send to another machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// A hash of the scene, its files and all that follows, by which a resumed sweep knows the run.
    pub id: String,
    /// The scene, as the sweep names it.
    pub scene: PathBuf,
    /// Its seed.
    pub seed: u32,
    /// Its value at each of the grid's paths.
    pub values: Vec<(String, String)>,
    /// Its steps, unless they are the scene's.
    pub steps: Option<u64>,
}

impl Sweep {
    /// One run of the scene as it is.
    pub fn new(scene: impl Into<PathBuf>) -> Self {
        Self { scene: scene.into(), seeds: vec![0], grid: Vec::new(), steps: None }
    }

    /// Every file that any run needs, as [`Scene::files`] gives them. It fails if the first run's scene is bad.
    pub fn files(&self) -> Result<BTreeMap<PathBuf, PathBuf>, Error> {
        let firsts = self.grid.iter().filter_map(|(path, values)| Some((path, values.first()?)));
        let first = firsts.fold(Overrides::new(), |overrides, (path, value)| overrides.set(path, value));
        let scene = Scene::load_with(&self.scene, &first)?;
        let mut files = scene.files(&first);
        for (path, values) in &self.grid {
            for value in values.iter().filter(|value| value.parse::<f64>().is_err()) {
                files.extend(scene.files(&first.clone().set(path, value)));
            }
        }
        Ok(files)
    }

    /// Every run, seed by seed.
    pub fn trials(&self) -> Result<Vec<Trial>, Error> {
        self.check()?;
        let mut source = StateHasher::new();
        if let Ok(built_in) = crate::BuiltIn::named(&self.scene.to_string_lossy()) {
            source.add_slice(built_in.text.as_bytes());
        }
        // Sorted by content, so that a folder may move.
        let content = |path: &PathBuf| {
            Ok(StateHasher::new().add_slice(&read_stream(path, MAX_FILE_BYTES).map_err(Error::reading(path))?).finish())
        };
        let mut contents = self.files()?.values().map(content).collect::<Result<Vec<u64>, Error>>()?;
        contents.sort_unstable();
        let source = source.add_slice(&contents).finish();

        let mut points = vec![Vec::new()];
        for (path, values) in &self.grid {
            let with = |point: &Vec<_>, value: &String| [point.clone(), vec![(path.clone(), value.clone())]].concat();
            points = points.iter().flat_map(|point| values.iter().map(|value| with(point, value))).collect();
        }
        let trial = |seed, values: &Vec<(String, String)>| {
            let rest = serde_json::json!([seed, values, self.steps]).to_string();
            let id = format!("run-{:016x}", StateHasher::new().add(&source).add_slice(rest.as_bytes()).finish());
            Trial { id, scene: self.scene.clone(), seed, values: values.clone(), steps: self.steps }
        };
        Ok(self.seeds.iter().flat_map(|&seed| points.iter().map(move |values| trial(seed, values))).collect())
    }

    fn check(&self) -> Result<(), Error> {
        fn repeats<T: Ord>(items: impl ExactSizeIterator<Item = T>) -> bool {
            items.len() != items.collect::<std::collections::BTreeSet<_>>().len()
        }
        let count = self.grid.iter().fold(self.seeds.len(), |count, (_, values)| count.saturating_mul(values.len()));
        if !(1..=MAX_RUNS).contains(&count) {
            return Err(Error::Usage(format!("a sweep must have from 1 to {MAX_RUNS} runs, not {count}")));
        }
        let has_repeats = repeats(self.seeds.iter())
            || repeats(self.grid.iter().map(|(path, _)| path))
            || self.grid.iter().any(|(_, values)| repeats(values.iter()));
        if has_repeats {
            return Err(Error::Usage("a sweep lists one seed, path or value twice".to_owned()));
        }
        Ok(())
    }
}

impl Trial {
    /// Runs it on this thread, with health measured. A run that cannot be made gives a row that says why.
    pub fn run(&self) -> Row {
        self.run_scene(&self.scene, self.overrides(), Arc::default())
    }

    /// Runs it from a copy of [`Sweep::files`] under `root`, in which `scene` is the scene's file or built-in name.
    #[doc(hidden)]
    pub fn run_from_copy(&self, root: &Path, scene: &Path) -> Row {
        self.run_scene(scene, self.overrides().files_under(root), Arc::default())
    }

    /// A run that was stopped has no row, since it may have been cut short.
    fn run_unless(&self, stop: &Arc<AtomicBool>) -> Option<Row> {
        if stop.load(Ordering::Relaxed) {
            return None;
        }
        let row = self.run_scene(&self.scene, self.overrides(), Arc::clone(stop));
        (!stop.load(Ordering::Relaxed)).then_some(row)
    }

    fn overrides(&self) -> Overrides {
        self.values.iter().fold(Overrides::new().seed(self.seed), |overrides, (path, value)| overrides.set(path, value))
    }

    fn run_scene(&self, scene: &Path, overrides: Overrides, stop: Arc<AtomicBool>) -> Row {
        let live = LiveRun { stop, ..LiveRun::default() };
        let (start, run) = (Instant::now(), Run { steps: self.steps, check: true, live, ..Run::default() });
        let execute = || run.execute(&Scene::load_with(scene, &overrides)?, Workers::serial(), |_, _| {});
        let outcome = match catch_unwind(AssertUnwindSafe(execute)) {
            Ok(outcome) => outcome.map_err(|error| error.to_string()),
            Err(_) => Err("the engine panicked".to_owned()),
        };
        Row::new(self, outcome, start.elapsed())
    }

    /// The shell command that repeats it.
    pub fn replay_command(&self) -> String {
        let scene = self.scene.to_string_lossy();
        let scene = if scene.starts_with('-') { format!("./{scene}") } else { scene.into_owned() };
        let mut words = vec!["sinew".to_owned(), "run".to_owned(), scene, "--seed".to_owned(), self.seed.to_string()];
        words.extend(self.values.iter().flat_map(|(path, value)| ["--set".to_owned(), format!("{path}={value}")]));
        words.extend(self.steps.iter().flat_map(|steps| ["--steps".to_owned(), steps.to_string()]));
        words.push("--check".to_owned());
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}

impl Ledger {
    /// Makes the runs that are missing, `threads` at a time, and writes each as it ends. `progress` is then told of
    /// it, and is called with `None` several times a second in between. If it breaks, the runs under way are dropped
    /// and stay pending.
    pub fn run_pending(
        &mut self,
        threads: usize,
        progress: impl FnMut(Option<&Row>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if threads == 0 {
            return Err(Error::Usage("a sweep needs at least one thread".to_owned()));
        }
        let (pending, next) = (self.pending(), AtomicUsize::new(0));
        let stop = Arc::new(AtomicBool::new(false));
        let (sender, rows) = mpsc::channel();
        std::thread::scope(|scope| {
            for sender in vec![sender; threads.min(pending.len())] {
                let (pending, next, stop) = (&pending, &next, &stop);
                scope.spawn(move || {
                    let mut claimed = std::iter::from_fn(|| pending.get(next.fetch_add(1, Ordering::Relaxed)));
                    claimed.try_for_each(|trial| sender.send(trial.run_unless(stop)?).ok())
                });
            }
            let outcome = self.receive(&rows, progress);
            stop.store(true, Ordering::Relaxed);
            outcome
        })?;
        // Runs may have ended whole just before the stop.
        rows.try_iter().try_for_each(|row| self.add(&row))
    }

    /// Writes rows until there are no more, or `progress` breaks.
    fn receive(
        &mut self,
        rows: &mpsc::Receiver<Row>,
        mut progress: impl FnMut(Option<&Row>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        loop {
            let row = match rows.recv_timeout(POLL_PERIOD) {
                Ok(row) => Some(row),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            };
            if let Some(row) = &row {
                self.add(row)?;
            }
            if progress(row.as_ref()).is_break() {
                return Ok(());
            }
        }
    }
}
