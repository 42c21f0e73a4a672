//! `sinew completions`

use clap_complete::Shell;

use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn execute(arguments: &Arguments, mut command: clap::Command) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "sinew", &mut script);
    Ok(String::from_utf8(script)?.into())
}
