//! The headless runner.

mod live;
mod observers;
mod playing;
mod recording;
mod report;
mod rollback;
mod script;
mod snapshot;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use cpu_time::ThreadTime;
pub use live::LiveRun;
use observers::Observers;
pub use playing::Playing;
pub use recording::{Record, Recording};
use report::Timings;
pub use report::{Report, SnapshotTimes, StepTimes};
use rollback::Rollback;
use sinew::{Workers, profile};

use crate::output::{self, AtomicFile};
use crate::{Error, Scene, memory};

const BYTES_PER_MB: f64 = 1024.0 * 1024.0;

/// How to run a scene. Change the fields of the default. Files appear only once the run has ended.
///
/// ```
/// use sinew_sim::{Run, Scene};
///
/// let mut run = Run::default();
/// run.steps = Some(10);
/// run.check = true;
/// let report = run.execute(&Scene::load("pyramid")?, sinew::Workers::serial(), |_done, _total| {})?;
/// assert_eq!((report.bodies, report.health.unwrap().escaped), (1036, 0));
/// # Ok::<(), sinew_sim::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Run {
    /// How many steps to take, instead of the scene's own number.
    pub steps: Option<u64>,
    /// Where to write a row for each named thing after each step.
    pub trace: Option<PathBuf>,
    /// A recording to write, such as a replay viewer.
    pub record: Option<Arc<dyn Record>>,
    /// Where to write a row for each event.
    pub events: Option<PathBuf>,
    /// Where to write a snapshot after the last step.
    pub save: Option<PathBuf>,
    /// A snapshot of the same scene to go on from.
    pub resume: Option<PathBuf>,
    /// Where to write the time of each step.
    pub timings: Option<PathBuf>,
    /// Whether to measure health.
    pub check: bool,
    /// After each step, go back this many steps, replay them and compare hashes.
    pub rollback: Option<usize>,
    /// Real time, live input and its log.
    pub live: LiveRun,
}

impl Run {
    /// Runs the scene, and tells `progress` the steps done and the steps in all after each.
    pub fn execute(
        &self,
        scene: &Scene,
        workers: Workers,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Report, Error> {
        self.check_paths(scene)?;
        let mut playing = Playing::new(scene, workers)?;
        let mut session = live::Session::new(self, &mut playing)?;
        self.resume.iter().try_for_each(|path| playing.resume_from(path))?;
        let snapshot_file = self.save.as_deref().map(AtomicFile::create).transpose()?;
        let first_step = playing.sim.steps();
        let steps = self.steps.or(session.logged_steps(first_step)).unwrap_or(scene.steps());
        let last_step = first_step.saturating_add(steps);
        let mut observers = Observers::new(self, scene, first_step, last_step)?;
        let mut rollback = self.rollback.map(|depth| Rollback::new(depth, &mut playing)).transpose()?;
        let mut ray_hits = 0;
        let mut timings = Timings::default();

        if self.record.is_some() {
            playing.sim.present(&mut playing.world, 1.0, 0.0)?;
        }
        observers.observe(&playing, None)?;
        for done in 1..=steps {
            if !session.wait(scene.hz) {
                break;
            }
            let (cpu, start) = (ThreadTime::now(), Instant::now());
            session.before_step(&mut playing)?;
            playing.step(last_step)?;
            playing.sim.present(&mut playing.world, 1.0, playing.sim.clock().step_seconds())?;
            ray_hits = playing.cast_rays();
            let wall = start.elapsed();
            timings.add(wall, cpu.elapsed(), &playing.sim.stage_times());
            profile::mark_frame();
            session.after_step(&playing)?;

            observers.observe(&playing, Some(wall))?;
            if let Some(rollback) = &mut rollback {
                rollback.replay(&mut playing, last_step)?;
            }
            progress(done, steps);
        }

        let (steps, last_step) = (playing.sim.steps() - first_step, playing.sim.steps());
        let mut files = Vec::new();
        let packets = session.finish(last_step, &mut files)?;
        let health = observers.finish(&mut files)?.map(|monitor| monitor.finish(true));
        if let Some(mut file) = snapshot_file {
            file.append(&playing.snapshot()?.to_bytes())?;
            files.push(file);
        }
        output::commit_all(files)?;
        let mut failures = health.as_ref().map_or(Vec::new(), |health| health.failures.clone());
        let diverged_at = rollback.as_ref().and_then(|rollback| rollback.diverged_at);
        failures.extend(diverged_at.map(|step| format!("the replay of step {step} gave another hash")));
        let (sim, counts) = (&playing.sim, playing.sim.physics().counts());
        Ok(Report {
            version: 1,
            scene: scene.name().to_owned(),
            steps,
            last_step,
            hz: scene.hz,
            bodies: counts.bodies,
            awake: counts.awake,
            contacts: counts.contacts,
            characters: sim.character_count(),
            ray_hits: (!scene.rays.is_empty()).then_some(ray_hits),
            threads: sim.threads(),
            simd: sim.simd().name(),
            hash: format!("{:016x}", sim.hash(&playing.world)?),
            step_ms: timings.steps(),
            stages_ms: timings.stages(),
            peak_memory_mb: memory::peak_bytes().map(|bytes| bytes as f64 / BYTES_PER_MB),
            snapshot_ms: rollback.as_ref().map(Rollback::times),
            packets,
            health,
            failures,
        })
    }

    /// Refuses to write one file twice, or over one that the run reads.
    fn check_paths(&self, scene: &Scene) -> Result<(), Error> {
        let full = |path: &Path| resolved(path).ok();
        let mut taken = Vec::new();
        taken.extend(self.resume.iter().filter(|_| self.resume != self.save).map(|path| full(path)));
        taken.extend(self.live.replay.iter().map(|path| full(path)));
        let recording = self.record.as_ref().map(|record| record.path().to_owned());
        for path in
            [&self.trace, &self.events, &self.timings, &self.save, &recording, &self.live.log].into_iter().flatten()
        {
            scene.check_output(path)?;
            let is_device = path.exists() && !path.is_file();
            if !is_device && taken.contains(&full(path)) {
                return Err(Error::writing(path)(std::io::Error::other("the run uses that file for something else")));
            }
            taken.push(full(path));
        }
        Ok(())
    }
}

/// The one spelling of a path, whether or not its file exists yet.
fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    let whole = std::path::absolute(path)?;
    let folder = whole.parent().and_then(|folder| folder.canonicalize().ok());
    let in_folder = folder.zip(whole.file_name()).map(|(folder, name)| folder.join(name));
    Ok(whole.canonicalize().ok().or(in_folder).unwrap_or(whole))
}
