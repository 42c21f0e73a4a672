//! `sinew view`.

use std::path::{Path, PathBuf};

use sinew::Workers;
use sinew_sim::{Run, Scene};

use crate::files::{self, Import};
use crate::recording::RecordFlags;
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
    record_flags: RecordFlags,
    #[command(flatten)]
    import: Import,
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
        run.record = Some(arguments.record_flags.record(out));
        return run::with_progress(&run, &Scene::load(file)?, Workers::default()).map(drop);
    }
    if arguments.steps.is_some() || arguments.record_flags.is_given() {
        return Err(format!("{}: --steps, --debug-steps and --record-all are for scenes", file.display()).into());
    }
    sinew_sim::check_not_an_input(out, &[file])?;
    let (asset, title) = (arguments.import.read(file)?, file.file_name().unwrap_or_default().to_string_lossy());
    let page = sinew_viewer::show_clips(Vec::new(), &title, &asset)
        .map_err(|error| format!("{}: {}", file.display(), files::printable(&error.to_string())))?;
    Ok(sinew_sim::write_file(out, &page)?)
}
