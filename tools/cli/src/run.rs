//! `sinew run`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use sinew::{SimdLevel, Workers, profile};
use sinew_sim::{Overrides, Report, Run, Scene};

use crate::{Outcome, Result, health};

/// Shorter runs show no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(500);
const PROFILER_POLL: Duration = Duration::from_millis(20);
/// The characters in the bar of a stage that takes the whole step.
const FULL_BAR: f64 = 40.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene file (TOML or JSON), or the name of a built-in scene
    scene: PathBuf,
    /// How many steps to take [default: the scene's]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Add to the seed of every generator in the scene
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// Change a scene value, as in bodies.ball.restitution=0.5; may be repeated
    #[arg(long, value_name = "PATH=VALUE", value_parser = crate::sweep::assignment)]
    set: Vec<(String, String)>,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The instruction set: auto, baseline, avx2, avx512 or neon
    #[arg(long, value_name = "LEVEL", default_value = "auto")]
    simd: SimdLevel,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write each named body, walker and character after every step
    #[arg(long, value_name = "FILE.csv")]
    trace: Option<PathBuf>,
    /// Write a replay viewer (.html), or bake bodies and characters to glTF animation (.glb)
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    record_flags: crate::recording::RecordFlags,
    /// Write contact, sensor, joint and animation events
    #[arg(long, value_name = "FILE.csv")]
    events: Option<PathBuf>,
    /// Write a snapshot after the last step
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a snapshot of this scene, for --steps more
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Write the time of every step
    #[arg(long, value_name = "FILE.csv")]
    timings: Option<PathBuf>,
    /// Measure health, and exit 1 if it is out of bounds
    #[arg(long)]
    check: bool,
    /// After each step, go back N steps and replay them; exit 1 if the hash changes
    #[arg(long, value_name = "N")]
    rollback: Option<usize>,
    /// Start only once Tracy has connected (needs a build with --features tracy)
    #[arg(long)]
    wait_for_profiler: bool,
    #[command(flatten)]
    live: crate::live::LiveFlags,
}

pub fn execute(arguments: Arguments) -> Result<Outcome> {
    let threads = arguments.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let workers = Workers::with_threads(threads)?.simd(arguments.simd);
    let seeded = Overrides::new().seed(arguments.seed);
    let overrides = arguments.set.iter().fold(seeded, |overrides, (path, value)| overrides.set(path, value));
    let scene = Scene::load_with(&arguments.scene, &overrides)?;
    scene.warnings().for_each(|warning| eprintln!("warning: {}", crate::files::printable(warning)));
    if scene.is_empty() {
        eprintln!("warning: {} has nothing to simulate", scene.name());
    }
    if arguments.wait_for_profiler {
        wait_for_profiler()?;
    }

    let mut run = Run::default();
    run.steps = arguments.steps;
    run.trace = arguments.trace;
    run.record = arguments.record.map(|path| arguments.record_flags.record(&path));
    if run.record.is_none() && arguments.record_flags.is_given() {
        return Err("--debug-steps and --record-all need --record".into());
    }
    run.events = arguments.events;
    run.save = arguments.save;
    run.resume = arguments.resume;
    run.timings = arguments.timings;
    run.live = arguments.live.start()?;
    run.check = arguments.check;
    run.rollback = arguments.rollback;

    let report = with_progress(&run, &scene, workers)?;
    let text = if arguments.json { serde_json::to_string_pretty(&report)? } else { summary(&report) };
    Ok(Outcome { text, failures: report.failures })
}

pub fn with_progress(run: &Run, scene: &Scene, workers: Workers) -> Result<Report> {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} steps, {eta} left")?;
    let (start, mut bar) = (Instant::now(), None);
    let report = run.execute(scene, workers, |done, total| {
        if start.elapsed() > QUIET_TIME {
            bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style.clone())).set_position(done);
        }
    });
    bar.iter().for_each(ProgressBar::finish_and_clear);
    Ok(report?)
}

fn wait_for_profiler() -> Result<()> {
    if !profile::TRACY_ENABLED {
        return Err("--wait-for-profiler needs Tracy; build with `cargo build --release --features tracy`".into());
    }
    eprintln!("waiting for Tracy to connect on 127.0.0.1");
    while !profile::profiler_connected() {
        std::thread::sleep(PROFILER_POLL);
    }
    Ok(())
}

fn summary(report: &Report) -> String {
    let Report { scene, steps, hz, bodies, awake, contacts, characters, threads, simd, hash, step_ms, .. } = report;
    let mut lines = vec![
        format!("scene         {scene}: {steps} steps at {hz} Hz ({:.1} s)", *steps as f64 / hz),
        format!("at the end    {bodies} bodies, {awake} awake, {contacts} contacts, {characters} characters"),
        format!("ran on        {threads} thread{}, {simd}", if *threads == 1 { "" } else { "s" }),
        format!("step          {:.3} ms mean, {:.3} ms p99, {:.3} ms longest", step_ms.mean, step_ms.p99, step_ms.max),
    ];
    let in_stages: f64 = report.stages_ms.iter().map(|(_, time)| time).sum();
    for (stage, time) in report.stages_ms.iter().copied().chain([("other", (step_ms.mean - in_stages).max(0.0))]) {
        let bar = "#".repeat((FULL_BAR * time / step_ms.mean).round() as usize);
        lines.push(format!("  {stage:<12}{time:>7.3} ms  {bar}").trim_end().to_owned());
    }
    lines.extend(report.ray_hits.map(|hits| format!("rays          {hits} hit")));
    if let Some(times) = report.snapshot_ms {
        lines.push(format!("snapshots     {:.3} ms to save, {:.3} ms to restore", times.save, times.restore));
    }
    lines.extend(report.peak_memory_mb.map(|megabytes| format!("peak memory   {megabytes:.0} MB")));
    lines.extend(report.packets.map(crate::live::summary));
    lines.push(format!("hash          {hash}"));
    lines.extend(report.health.as_ref().map(health::summary));
    lines.join("\n")
}
