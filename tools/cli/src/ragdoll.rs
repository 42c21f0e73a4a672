//! `sinew ragdoll`.

use std::path::PathBuf;

use sinew::Anatomy;

use crate::files::Import;
use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A glTF, FBX or BVH file
    file: PathBuf,
    /// The whole body's mass [default: from its volume]
    #[arg(long, value_name = "KG")]
    mass: Option<f32>,
    #[command(flatten)]
    import: Import,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let fitted = Anatomy::fit(arguments.import.read(&arguments.file)?.model());
    let weighed = fitted.and_then(|anatomy| arguments.mass.map_or(Ok(anatomy.clone()), |mass| anatomy.weighing(mass)));
    Ok(weighed.map_err(|error| format!("{}: {error}", arguments.file.display()))?.to_toml().into())
}
