//! `sinew bones`.

use std::path::{Path, PathBuf};

use serde_json::{Map, json};
use sinew::Model;
use sinew::rig::{BoneMap, Error, MapFile, Rig};

use crate::files::{Import, printable};
use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A glTF, FBX or BVH file
    file: PathBuf,
    /// Corrections to the map
    #[arg(long, value_name = "FILE.toml")]
    map: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    import: Import,
}

fn map_file(path: Option<&Path>) -> Result<MapFile> {
    Ok(path.map(MapFile::load).transpose()?.unwrap_or_default())
}

fn explained(path: &Path, error: Error) -> String {
    let advice = if matches!(error, Error::NotHumanoid(_)) { "; name its bones or chains in a map file" } else { "" };
    format!("{}: {error}{advice}", path.display())
}

/// Maps the model from `path`, and warns if the map is doubtful.
pub fn rig(model: &Model, path: &Path, corrections: Option<&Path>) -> Result<Rig> {
    let rig = Rig::detect_with(model, &map_file(corrections)?).map_err(|error| explained(path, error))?;
    if let Some(warning) = rig.map().and_then(BoneMap::warning) {
        eprintln!("warning: {}: {}", path.display(), printable(&warning));
    }
    Ok(rig)
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let asset = arguments.import.read(&arguments.file)?;
    let map = BoneMap::detect_with(asset.model(), &map_file(arguments.map.as_deref())?);
    let (map, names) = (map.map_err(|error| explained(&arguments.file, error))?, asset.model().skeleton().names());
    let bones = map.bones().map(|(bone, joint)| (bone.to_string(), json!(names[joint])));
    if arguments.json {
        let bones: Map<_, _> = bones.collect();
        return Ok(json!({ "confidence": map.confidence(), "notes": map.notes(), "bones": bones }).to_string().into());
    }
    let mut lines = vec![format!("# confidence {:.2}", map.confidence())];
    lines.extend(map.notes().iter().map(|note| format!("# {}", printable(note))));
    lines.push("version = 1\n\n[bones]".to_owned());
    lines.extend(bones.map(|(bone, name)| format!("{bone} = {name}")));
    Ok(lines.join("\n").into())
}
