//! `sinew train`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use sinew::Policy;
use sinew::anim::humanoid;
use sinew::rayon::ThreadPoolBuilder;
use sinew_sim::AtomicFile;
use sinew_train::{CurvePoint, Repertoire, Report, Training};

use crate::files::{Import, printable};
use crate::retarget::{Taking, fit};
use crate::{Outcome, Result, bones};

/// Between checkpoints.
const SAVING_SECONDS: f32 = 20.0;
const MOST_MINUTES: f32 = 1e5;
/// The length of the bar for a reward of 1, in characters.
const BAR: f32 = 40.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// A humanoid [default: the built-in one, in several builds unless there are motions]
    model: Option<PathBuf>,
    /// glTF, FBX or BVH files whose clips it learns, beside its own
    #[arg(long, value_name = "FILE", num_args = 1..)]
    motions: Vec<PathBuf>,
    /// The policy to write. Until the run ends, a checkpoint lies beside it, with `.checkpoint` added to the name
    #[arg(long, value_name = "FILE.safetensors", required_unless_present = "measure")]
    out: Option<PathBuf>,
    /// Train nothing, and report on the policy that it would start from
    #[arg(long, conflicts_with_all = ["out", "minutes", "resume", "from_scratch", "seed"])]
    measure: bool,
    /// How long the whole run trains, with what it did before it was resumed
    #[arg(long, value_name = "N", default_value_t = 10.0)]
    minutes: f32,
    /// Go on from the checkpoint
    #[arg(long, conflicts_with_all = ["from", "from_scratch", "seed"])]
    resume: bool,
    /// The policy to start from, which may be another body's [default: the built-in one]
    #[arg(long, value_name = "FILE.safetensors")]
    from: Option<PathBuf>,
    /// Start from nothing
    #[arg(long, conflicts_with = "from")]
    from_scratch: bool,
    /// Another seed gives another run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// For each figure of the report
    #[arg(long, value_name = "N", default_value_t = 200)]
    trials: u16,
    /// How many of those share a world. The solver is exact for up to about 8, and slower
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u8).range(1..=32))]
    crowd: u8,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Reading the model")]
    import: Import,
}

/// A model's file, or the built-in humanoid, with the clips of motion files fitted to it.
pub fn repertoire(model: Option<&Path>, motions: &[PathBuf], import: &Import) -> Result<Repertoire> {
    let (name, model) = match model {
        Some(path) => (path, import.read(path)?.model().clone()),
        None if motions.is_empty() => return Ok(Repertoire::built_in()?),
        None => (Path::new("the built-in humanoid"), humanoid::model()),
    };
    let target = bones::rig(&model, name, None)?;
    let clips = |path: &PathBuf| Ok(fit(path, &target, &Taking::default())?.into_iter().map(|it| it.0).collect());
    let by_file = motions.iter().map(clips).collect::<Result<_>>()?;
    let (added, file_name) = (sinew_sim::join_clips(motions, by_file)?, name.file_name().unwrap_or_default());
    Ok(Repertoire::new(&file_name.to_string_lossy(), &model, &added)
        .map_err(|error| format!("{}: {error}", name.display()))?)
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let pool = ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from)).build()?;
    pool.install(|| arguments.out.as_deref().map_or_else(|| measure(arguments), |out| train(arguments, out)))
}

impl Arguments {
    fn repertoire(&self) -> Result<Repertoire> {
        let repertoire = repertoire(self.model.as_deref(), &self.motions, &self.import)?;
        if !repertoire.left_out().is_empty() {
            eprintln!(
                "left out, as too short, too fast or not on its feet: {}",
                printable(&repertoire.left_out().join(", "))
            );
        }
        Ok(repertoire)
    }

    fn start(&self) -> Result<Policy> {
        Ok(self.from.as_ref().map_or_else(|| Ok(Policy::built_in().clone()), Policy::load)?)
    }
}

fn measure(arguments: &Arguments) -> Result<Outcome> {
    if arguments.trials == 0 {
        return Err("--measure needs at least one trial".into());
    }
    let report = Report::measure(
        &arguments.repertoire()?,
        &arguments.start()?,
        arguments.trials.into(),
        arguments.crowd.into(),
    )?;
    let json = || json!({ "version": 1, "report": report }).to_string();
    Ok(if arguments.json { json() } else { report_text(&report).trim().to_owned() }.into())
}

fn train(arguments: &Arguments, out: &Path) -> Result<Outcome> {
    let Arguments { model, motions, minutes, .. } = arguments;
    if !(f32::MIN_POSITIVE..=MOST_MINUTES).contains(minutes) {
        return Err(format!("--minutes must be over 0, and at most {MOST_MINUTES}").into());
    }
    let (checkpoint, inputs) =
        (out.with_added_extension("checkpoint"), Vec::from_iter(model.iter().chain(motions).map(PathBuf::as_path)));
    let in_checkpoint = |error: &dyn std::fmt::Display| format!("{}: {error}", checkpoint.display());
    for path in [out, &checkpoint] {
        sinew_sim::check_not_an_input(path, &inputs)?;
        AtomicFile::create(path)?;
    }
    if checkpoint.exists() && !arguments.resume {
        return Err(in_checkpoint(&"this run is not finished; go on with --resume, or delete the file").into());
    }
    let repertoire = Arc::new(arguments.repertoire()?);
    let mut training = if arguments.resume {
        let bytes = std::fs::read(&checkpoint).map_err(|it| in_checkpoint(&it))?;
        Training::resume(&repertoire, &bytes).map_err(|it| in_checkpoint(&it))?
    } else {
        let start = (!arguments.from_scratch).then(|| arguments.start()).transpose()?;
        Training::new(&repertoire, start.as_ref(), arguments.seed)?
    };
    let save = |training: &Training| -> Result<()> {
        sinew_sim::write_file(&checkpoint, &training.checkpoint())?;
        Ok(sinew_sim::write_file(out, &training.policy()?.to_bytes()?)?)
    };
    let is_whole = run(&mut training, 60.0 * minutes, save)?;
    is_whole.then(|| std::fs::remove_file(&checkpoint)).transpose().map_err(|it| in_checkpoint(&it))?;
    let trials = if is_whole { arguments.trials.into() } else { 0 };
    let report = (trials > 0)
        .then(|| Report::measure(&repertoire, &training.policy()?, trials, arguments.crowd.into()))
        .transpose()?;
    let text = if arguments.json {
        let (clips, left_out) = (Vec::from_iter(repertoire.clips()), repertoire.left_out());
        json!({ "version": 1, "finished": is_whole, "clips": clips, "left_out": left_out, "curve": training.curve(), "report": report })
            .to_string()
    } else {
        let ending = if is_whole { "" } else { "; it was stopped, and goes on with --resume" };
        format!(
            "{}{}wrote {}{ending}",
            curve_text(training.curve()),
            report.as_ref().map(report_text).unwrap_or_default(),
            out.display()
        )
    };
    Ok(text.into())
}

/// Says whether it has trained for all of `seconds`. Ctrl-C stops it sooner, and nothing is lost.
fn run(training: &mut Training, seconds: f32, save: impl Fn(&Training) -> Result<()>) -> Result<bool> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&stop))?;
        flag::register(signal, Arc::clone(&stop))?;
    }
    let bar =
        ProgressBar::new(seconds as u64).with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} s {msg}")?);
    let mut saved = training.latest().seconds;
    while training.latest().seconds < seconds && !stop.load(Ordering::Relaxed) {
        training.round(seconds)?;
        let CurvePoint { seconds: so_far, reward, falls_per_minute, shove, .. } = training.latest();
        let message =
            format!("reward {reward:.3}, {falls_per_minute:.1} falls a minute at shoves of up to {shove:.1} m/s");
        if so_far - saved > SAVING_SECONDS {
            saved = so_far;
            save(training)?;
            bar.is_hidden().then(|| eprintln!("{so_far:.0}/{seconds:.0} s: {message}"));
        }
        bar.set_position(so_far as u64);
        bar.set_message(message);
    }
    bar.finish_and_clear();
    // From here on, a signal ends the program.
    save(training).map(|()| !stop.swap(true, Ordering::Relaxed))
}

fn curve_text(curve: &[CurvePoint]) -> String {
    let mut text = "minutes  million samples  shove, m/s  falls a minute  reward\n".to_owned();
    for CurvePoint { seconds, samples, reward, falls_per_minute, shove, .. } in curve {
        let (minutes, millions, bar) = (seconds / 60.0, *samples as f32 / 1e6, "#".repeat((BAR * reward) as usize));
        _ = writeln!(text, "{minutes:7.1}{millions:17.1}{shove:12.1}{falls_per_minute:16.1}{reward:8.3} {bar}");
    }
    text
}

fn report_text(report: &Report) -> String {
    let rows = [
        ("survives 1.5 m/s, standing", report.standing_at_1_5, 100.0, "%"),
        ("  with both feet in the air", report.hops, 100.0, "%"),
        ("survives 1.0 m/s, walking", report.walking_at_1_0, 100.0, "%"),
        ("survives 1.5 m/s, walking", report.walking_at_1_5, 100.0, "%"),
        ("walks a minute on 10° slopes", report.slopes, 100.0, "%"),
        ("walks a minute on 5 cm bumps", report.bumps, 100.0, "%"),
        ("runs a minute", report.running, 100.0, "%"),
        ("the walk's joint error", report.joint_error_degrees, 1.0, "°"),
        ("its planted feet's sliding", report.sliding, 100.0, " cm/s"),
        ("its speed, of the clip's", report.speed_share, 100.0, "%"),
    ];
    let clips = Vec::from_iter(report.clips.iter().flatten().map(|name| printable(name)));
    let row = |(label, value, factor, unit): (&str, Option<f32>, f32, &str)| {
        format!("{label:<30}{}\n", value.map_or("not measured".to_owned(), |it| format!("{:5.1}{unit}", it * factor)))
    };
    format!("\n{} trials each, in {}\n{}", report.trials, clips.join(", "), rows.map(row).concat())
}
