//! `sinew sweep`.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use sinew_sim::{Ledger, Sweep};

use crate::{Outcome, Result};

/// The most failing runs whose commands are printed.
const LISTED_FAILURES: usize = 10;
const MAX_SEEDS: u32 = 1_000_000;

#[derive(Parser)]
#[command(name = "sinew sweep")]
pub struct Arguments {
    /// A scene file (TOML or JSON), or the name of a built-in scene
    scene: PathBuf,
    /// The file to write, .csv or .jsonl. A sweep that was interrupted goes on where it stopped
    #[arg(long, value_name = "FILE", default_value = "sweep.csv")]
    out: PathBuf,
    /// A count (8), a range without its end (10..20) or a list (3,5,8); each is added to the generators' seeds
    #[arg(long, value_name = "SEEDS", default_value = "1", value_parser = seeds)]
    seeds: Seeds,
    /// A scene value and what to try for it, as in bodies.ball.restitution=0,0.5,1; may be repeated
    #[arg(long, value_name = "PATH=A,B,...", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// How many steps a run takes [default: the scene's]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// How many runs to make at once [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Run on Ray: `local`, or a cluster's address (needs the Python package's `sinew` command)
    #[arg(long, value_name = "ADDRESS")]
    ray: Option<String>,
}

#[derive(Clone)]
struct Seeds(Vec<u32>);

fn seeds(text: &str) -> std::result::Result<Seeds, String> {
    let number = |text: &str| text.trim().parse::<u32>().map_err(|_| format!("`{text}` is not a whole number"));
    if text.contains(',') {
        return text.split_terminator(',').map(number).collect::<std::result::Result<_, _>>().map(Seeds);
    }
    let (start, end) = text.split_once("..").unwrap_or(("0", text));
    let (start, end) = (number(start)?, number(end)?);
    match end.saturating_sub(start) {
        1..=MAX_SEEDS => Ok(Seeds((start..end).collect())),
        _ => Err(format!("there must be from 1 to {MAX_SEEDS} seeds")),
    }
}

pub fn assignment(text: &str) -> std::result::Result<(String, String), String> {
    let (path, value) = text.split_once('=').ok_or("write a path, `=` and a value, as in gravity=[0,-1.6,0]")?;
    Ok((path.trim().to_owned(), value.to_owned()))
}

/// Splits at the commas that lie outside brackets and quotes.
fn alternatives(text: &str) -> Vec<String> {
    let (mut depth, mut quote) = (0, None);
    let is_separator = |character| {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(character),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth -= 1,
            (None, _) => return character == ',' && depth == 0,
        }
        false
    };
    text.split(is_separator).map(|value| value.trim().to_owned()).collect()
}

impl Arguments {
    fn sweep(&self) -> Sweep {
        let mut sweep = Sweep::new(&self.scene);
        sweep.seeds.clone_from(&self.seeds.0);
        sweep.grid = self.set.iter().map(|(path, values)| (path.clone(), alternatives(values))).collect();
        sweep.steps = self.steps;
        sweep
    }
}

/// A sweep that the Python package is to run.
#[non_exhaustive]
pub struct RayRequest {
    /// What to run.
    pub sweep: Sweep,
    /// The file to write.
    pub out: PathBuf,
    /// `local`, or a cluster's address.
    pub address: String,
    /// Whether to print JSON.
    pub json: bool,
}

impl RayRequest {
    /// Reads the arguments from `sweep` on, if they are valid and ask for Ray.
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Option<Self> {
        let arguments = Arguments::try_parse_from(arguments).ok()?;
        Some(Self { sweep: arguments.sweep(), out: arguments.out, address: arguments.ray?, json: arguments.json })
    }
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    if arguments.ray.is_some() {
        return Err("--ray needs the `sinew` command of the Python package: pip install 'sinew-engine[ray]'".into());
    }
    let mut ledger = Ledger::open(&arguments.out, &arguments.sweep())?;
    let (resumed, pending) = (ledger.done(), ledger.pending().len());
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left")?;
    let bar = ProgressBar::new(pending as u64).with_style(style);
    let threads = arguments.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    ledger.run_pending(threads, |row| {
        if row.is_some() {
            bar.inc(1);
        }
        ControlFlow::Continue(())
    })?;
    bar.finish_and_clear();

    let (runs, failed, out) = (ledger.done(), ledger.failed(), arguments.out.display().to_string());
    let text = match arguments.json {
        true => {
            serde_json::json!({ "version": 1, "out": out, "runs": runs, "resumed": resumed, "failed": failed.len() })
                .to_string()
        }
        false => format!("{out}: {runs} runs, of which {resumed} were there already and {} failed", failed.len()),
    };
    Ok(Outcome { text, failures: failed.iter().take(LISTED_FAILURES).map(|trial| trial.replay_command()).collect() })
}
