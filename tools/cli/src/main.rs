//! The `sinew` program. `docs/command-line.md` describes it.

mod diff;
mod export;
mod files;
mod health;
mod inspect;
mod pose;
mod run;
mod scenes;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Rigid-body physics and character animation, without a window.
///
/// Exit status: 0 on success, 1 when a check that was asked for fails, 2 for bad input or usage.
#[derive(Parser)]
#[command(name = "sinew", version)]
enum Command {
    /// Run a scene, and report its timings and hash
    Run(run::Arguments),
    /// Evaluate a model as its file states it
    Pose(pose::Arguments),
    /// Print a model's skeleton, meshes and clips
    Inspect(inspect::Arguments),
    /// Write a model as binary glTF, with its skins, morph targets, clips, materials and textures
    Export(export::Arguments),
    /// List the built-in scenes, or print one as a file to edit
    Scenes(scenes::Arguments),
    /// Name the first entity and field in which two snapshots differ
    Diff(diff::Arguments),
    /// Measure the health of a trace, which another engine may have written
    Health(health::Arguments),
}

/// What a command has to say on standard output, and which of its checks failed.
struct Outcome {
    text: String,
    failures: Vec<String>,
}

impl From<String> for Outcome {
    fn from(text: String) -> Self {
        Self { text, failures: Vec::new() }
    }
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CHECK_FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run::execute(arguments),
        Command::Pose(arguments) => pose::execute(&arguments),
        Command::Inspect(arguments) => inspect::execute(&arguments),
        Command::Export(arguments) => export::execute(&arguments),
        Command::Scenes(arguments) => scenes::execute(&arguments),
        Command::Diff(arguments) => diff::execute(&arguments),
        Command::Health(arguments) => health::execute(&arguments),
    };
    match outcome.and_then(print) {
        Ok(failures) if failures.is_empty() => ExitCode::SUCCESS,
        Ok(failures) => {
            failures.iter().for_each(|failure| eprintln!("check failed: {failure}"));
            ExitCode::from(CHECK_FAILED)
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(BAD_INPUT)
        }
    }
}

fn print(outcome: Outcome) -> Result<Vec<String>> {
    match writeln!(io::stdout(), "{}", outcome.text.trim_end()) {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(outcome.failures),
    }
}
