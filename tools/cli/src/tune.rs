//! `sinew tune`.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use sinew::Workers;
use sinew_sim::{AtomicFile, Comparison, Tuning};

use crate::files::Import;
use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model with two clips or more [default: the built-in humanoid]
    file: Option<PathBuf>,
    /// The anatomy file to write, for a character's `anatomy` key
    #[arg(long, value_name = "FILE.toml")]
    out: Option<PathBuf>,
    /// Rounds of the search
    #[arg(long, value_name = "N", default_value_t = Tuning::default().generations)]
    generations: usize,
    /// Ragdolls to try in each round
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(4..))]
    population: u16,
    /// Another seed gives another search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    import: Import,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    if let Some(out) = arguments.out.as_ref().filter(|out| out.extension().is_none_or(|it| it != "toml")) {
        return Err(format!("{}: the output is TOML, so its name must end in .toml", out.display()).into());
    }
    if let Some(out) = &arguments.out {
        sinew_sim::check_not_an_input(out, arguments.file.as_deref().as_slice())?;
    }
    let output = arguments.out.as_deref().map(AtomicFile::create).transpose()?;
    let model = match &arguments.file {
        Some(file) => arguments.import.read(file)?.model().clone(),
        None => sinew::anim::humanoid::model(),
    };
    let workers = arguments.threads.map_or_else(|| Ok(Workers::default()), Workers::with_threads)?;
    let mut tuning = Tuning::default();
    (tuning.generations, tuning.population, tuning.seed) =
        (arguments.generations, arguments.population.into(), arguments.seed);
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} generations, {eta} left")?;
    let bar = ProgressBar::new(tuning.generations as u64).with_style(style);
    let tuned = tuning.fit(&model, workers, |_| bar.inc(1));
    bar.finish_and_clear();
    let name = arguments.file.as_ref().map_or("the built-in humanoid".to_owned(), |file| file.display().to_string());
    let tuned = tuned.map_err(|error| format!("{name}: {error}"))?;

    let (stiffness, strength, bodies) =
        (tuned.settings.stiffness, tuned.settings.strength, tuned.anatomy.parts().len());
    let key = format!("ragdoll = {{ mode = \"powered\", stiffness = {stiffness:.3}, strength = {strength:.3} }}");
    if let Some(output) = output {
        output.commit_with(format!("# Tuned for: {key}\n{}", tuned.anatomy.to_toml()).as_bytes())?;
    }
    let line = |label: &str, Comparison { clips, default, tuned, .. }: &Comparison| {
        format!("{label:<8}{:.2} cm from {:.2} cm, on {} clips\n", 100.0 * tuned, 100.0 * default, clips.len())
    };
    let text = match arguments.json {
        true => serde_json::json!({
            "version": 1, "stiffness": stiffness, "strength": strength, "bodies": bodies,
            "default_bodies": tuned.default_bodies, "seen": tuned.seen, "unseen": tuned.unseen,
        })
        .to_string(),
        false => {
            let errors = line("seen", &tuned.seen) + &line("unseen", &tuned.unseen);
            format!("{errors}bodies  {bodies} from {}\n{key}", tuned.default_bodies)
        }
    };
    let failure = "the tuned ragdoll is no better than the default on the clips that the search did not see";
    let failures = (tuned.unseen.tuned >= tuned.unseen.default).then(|| failure.to_owned());
    Ok(Outcome { text, failures: failures.into_iter().collect() })
}
