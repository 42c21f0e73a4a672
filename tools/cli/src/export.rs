//! `sinew export`.

use std::path::PathBuf;

use crate::files::{self, Import};
use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A glTF, FBX, BVH or OBJ file
    file: PathBuf,
    /// The file to write, in metres with +Y up
    #[arg(long, value_name = "FILE.glb")]
    out: PathBuf,
    /// Keep only this clip, by name or index; may be repeated [default: all]
    #[arg(long, value_name = "NAME")]
    clip: Vec<String>,
    #[command(flatten)]
    import: Import,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    files::check_output(&arguments.out, &[&arguments.file])?;
    let mut asset = arguments.import.read(&arguments.file)?;
    if !arguments.clip.is_empty() {
        let model = asset.model();
        let find = |name: &String| {
            let index = model.find_clip(name).ok().or(name.parse().ok());
            let clip = index.and_then(|index| model.clips().get(index).cloned());
            clip.ok_or_else(|| format!("{}: there is no clip `{name}`", arguments.file.display()))
        };
        asset = asset.with_clips(arguments.clip.iter().map(find).collect::<std::result::Result<_, _>>()?)?;
    }
    files::write_glb(&asset, &arguments.out)?;
    let model = asset.model();
    let (joints, parts, clips) = (model.skeleton().joint_count(), model.parts().len(), model.clips().len());
    let (out, units) = (arguments.out.display(), asset.units());
    Ok(format!("{out}: {joints} joints, {parts} meshes and {clips} clips, from {units}").into())
}
