//! `sinew completions`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Command, Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Command::command(), "sinew", &mut script);
    Ok(String::from_utf8(script)?.into())
}
