//! `sinew scenes`.

use serde_json::json;
use sinew_sim::{BuiltIn, Scene};

use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The built-in scene to print; with --expand, a scene file too
    scene: Option<String>,
    /// Print JSON in which generators are run, files are read and every body has a name
    #[arg(long, requires = "scene")]
    expand: bool,
    /// The length of the run that the expanded scene is for [default: the scene's]
    #[arg(long, value_name = "N", requires = "expand")]
    steps: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let text = match &arguments.scene {
        Some(scene) if arguments.expand || arguments.json => {
            let scene = Scene::load(scene)?;
            scene.to_expanded_json(arguments.steps.map_or(scene.steps(), u64::from))
        }
        Some(name) => BuiltIn::named(name)?.text.to_owned(),
        None if arguments.json => {
            let scenes = BuiltIn::ALL.iter().map(|scene| json!({ "name": scene.name, "summary": scene.summary() }));
            json!({ "scenes": scenes.collect::<Vec<_>>() }).to_string()
        }
        None => BuiltIn::ALL.iter().map(|scene| format!("{:<10}{}\n", scene.name, scene.summary())).collect(),
    };
    Ok(text.into())
}
