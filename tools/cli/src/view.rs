//! `sinew view`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use sinew::Workers;
use sinew_sim::{Record, Run, Scene};

use crate::files::{self, Import};
use crate::{Outcome, Result, run};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model, a motion file, a scene file or the name of a built-in scene
    file: PathBuf,
    /// Where to write the page [default: a new temporary file]
    #[arg(long, value_name = "FILE.html")]
    out: Option<PathBuf>,
    /// Only write the page
    #[arg(long)]
    no_open: bool,
    /// How many steps of a scene to take [default: the scene's]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    #[command(flatten)]
    detail: Detail,
    #[command(flatten)]
    import: Import,
}

/// How much of a run a page holds.
#[derive(clap::Args)]
pub struct Detail {
    /// Record the tree, contacts, joints, hit boxes and IK at these steps [default: all in a small scene, or every 60th]
    #[arg(long, value_name = "FIRST..LAST", value_parser = parse_steps)]
    debug_steps: Option<RangeInclusive<u64>>,
    /// Keep every step's poses, even in a run of over 3,600 steps
    #[arg(long)]
    record_all: bool,
}

impl Detail {
    pub fn is_given(&self) -> bool {
        self.debug_steps.is_some() || self.record_all
    }

    pub fn record(&self, path: &Path) -> Record {
        let mut record = Record::to(path);
        record.debug_steps.clone_from(&self.debug_steps);
        record.every_step = self.record_all;
        record
    }
}

fn parse_steps(text: &str) -> std::result::Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("give one step, or a first and a later last, as in 120..180"),
    }
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let path = match &arguments.out {
        Some(out) if has_extension(out, &["html", "htm"]) => write_page(arguments, out).map(|()| out.clone())?,
        Some(out) => return Err(format!("{}: a page's name must end in .html", out.display()).into()),
        None => {
            let draft = tempfile::Builder::new().prefix("sinew-").suffix(".html").tempfile()?.into_temp_path();
            write_page(arguments, &draft)?;
            draft.keep()?
        }
    };
    if !arguments.no_open
        && let Err(error) = open::that_detached(std::path::absolute(&path)?)
    {
        eprintln!("warning: cannot start a browser ({error}); open the page yourself");
    }
    Ok(path.display().to_string().into())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn write_page(arguments: &Arguments, out: &Path) -> Result<()> {
    let file = &arguments.file;
    if file.extension().is_none() || has_extension(file, &["toml", "json"]) {
        let mut run = Run::default();
        run.steps = arguments.steps;
        run.record = Some(arguments.detail.record(out));
        return run::with_progress(&run, &Scene::load(file)?, Workers::default()).map(drop);
    }
    if arguments.steps.is_some() || arguments.detail.is_given() {
        return Err(format!("{}: --steps, --debug-steps and --record-all are for scenes", file.display()).into());
    }
    sinew_sim::check_inputs_spared(out, &[file])?;
    let (asset, title) = (arguments.import.read(file)?, file.file_name().unwrap_or_default().to_string_lossy());
    let page = sinew_viewer::show_clips(Vec::new(), &title, &asset)
        .map_err(|error| format!("{}: {}", file.display(), files::printable(&error.to_string())))?;
    Ok(sinew_sim::write_file(out, &page)?)
}
