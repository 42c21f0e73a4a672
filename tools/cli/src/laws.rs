//! `sinew laws`.

use std::io::Write;
use std::path::{Path, PathBuf};

use sinew_sim::{Law, Scene};

use crate::{Outcome, Result};

/// The share of its scenes that must keep each law.
const MIN_KEPT_PERCENT: u64 = 99;

#[derive(clap::Args)]
// So that `.ci/slow laws` can be given another count or folder.
#[command(args_override_self = true)]
pub struct Arguments {
    /// Judge this scene file instead, by --law or the law that its name begins with
    #[arg(conflicts_with_all = ["seed", "count", "out", "all"])]
    scene: Option<PathBuf>,
    /// The first seed
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u32,
    /// How many scenes to make for each law
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Only these laws, with commas between them
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    law: Vec<Law>,
    /// Shrink each failure, and write it to this folder as LAW-SEED.toml
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// List and write the scenes that keep their law too
    #[arg(long)]
    all: bool,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    if let Some(path) = &arguments.scene {
        return judge_file(path, &arguments.law);
    }
    if let Some(folder) = &arguments.out {
        std::fs::create_dir_all(folder).map_err(|error| format!("{}: cannot write: {error}", folder.display()))?;
    }
    let (first, count) = (u64::from(arguments.seed), u64::from(arguments.count));
    let mut outcome = Outcome::from(format!("\n{:<16} {:>13} {:>7} {:>5}", "law", "kept", "share", "NaN"));
    for &law in Law::ALL.iter().filter(|law| arguments.law.is_empty() || arguments.law.contains(law)) {
        let (mut kept, mut lost) = (0, 0);
        for seed in first..first + count {
            let sample = law.sample(seed)?;
            kept += u64::from(sample.verdict().is_kept());
            lost += u64::from(!sample.verdict().is_finite());
            if arguments.all || !sample.verdict().is_kept() {
                // At once, since a run may be long. A fault of the output is reported with the table.
                _ = writeln!(std::io::stdout(), "{sample}");
                arguments.out.as_deref().map(|folder| sample.write(folder)).transpose()?;
            }
        }
        let (name, percent) = (law.name(), 100.0 * kept as f64 / count as f64);
        outcome.text += &format!("\n{name:<16} {:>13} {percent:>6.1}% {lost:>5}", format!("{kept}/{count}"));
        if 100 * kept < MIN_KEPT_PERCENT * count {
            outcome.failures.push(format!("{kept} of {count} scenes keep `{name}`, and {MIN_KEPT_PERCENT}% must"));
        }
        if lost > 0 {
            outcome.failures.push(format!("{lost} of the scenes for `{name}` did not stay finite"));
        }
    }
    Ok(outcome)
}

fn judge_file(path: &Path, laws: &[Law]) -> Result<Outcome> {
    let scene = Scene::load(path)?;
    let named = path.file_stem().and_then(|stem| stem.to_str()?.split('-').next()?.parse::<Law>().ok());
    let laws = if laws.is_empty() { named.as_slice() } else { laws };
    if laws.is_empty() {
        return Err(format!("{}: its name does not begin with a law's; give one with --law", path.display()).into());
    }
    let mut outcome = Outcome::from(String::new());
    for law in laws {
        let (name, verdict) = (law.name(), law.judge(&scene)?);
        outcome.text += &format!("{name} {}  {verdict}\n", if verdict.is_kept() { "kept" } else { "BROKEN" });
        outcome.failures.extend((!verdict.is_kept()).then(|| format!("the scene breaks `{name}`")));
    }
    Ok(outcome)
}
