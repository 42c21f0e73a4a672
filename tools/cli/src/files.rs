//! Reading and writing models, for the commands that work on them.

use std::path::Path;

use sinew::assets::{Asset, Importer, UpAxis};

use crate::Result;

/// How a model is read.
#[derive(Default, clap::Args)]
pub struct Import {
    /// The file's unit of length [default: what it states; for BVH, inferred]
    #[arg(long, value_name = "METRES")]
    metres_per_unit: Option<f32>,
    /// The axis that points up in the file: x, y or z [default: what it states; for BVH, inferred]
    #[arg(long, value_name = "AXIS")]
    up: Option<UpAxis>,
    /// Read buffers and textures from outside the file's folder too
    #[arg(long)]
    allow_outside_folder: bool,
}

impl Import {
    /// Reads a file, and passes on its warnings.
    pub fn read(&self, path: &Path) -> Result<Asset> {
        let mut importer = Importer::new();
        if let Some(metres) = self.metres_per_unit {
            importer = importer.metres_per_unit(metres);
        }
        if let Some(up) = self.up {
            importer = importer.up_axis(up);
        }
        if self.allow_outside_folder {
            importer = importer.allow_outside_folder();
        }
        let asset = importer.asset(path)?;
        for warning in asset.warnings() {
            eprintln!("warning: {}: {}", path.display(), printable(warning));
        }
        Ok(asset)
    }
}

/// Refuses an output that is not a `.glb` file, or that would replace one of the inputs.
pub fn check_output(out: &Path, inputs: &[&Path]) -> Result<()> {
    let is_device = out.exists() && !out.is_file() && !out.is_dir();
    if !is_device && !out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glb")) {
        return Err(format!("{}: the output is binary glTF, so its name must end in .glb", out.display()).into());
    }
    Ok(sinew_sim::check_not_an_input(out, inputs)?)
}

pub fn write_glb(asset: &Asset, out: &Path) -> Result<()> {
    Ok(sinew_sim::write_file(out, &asset.to_glb()?)?)
}

/// Text from a file, with its control characters spelt out so that a terminal shows them.
pub fn printable(text: &str) -> String {
    let spelt = |character: char| match character.is_control() {
        true => character.escape_debug().to_string(),
        false => character.to_string(),
    };
    text.chars().map(spelt).collect()
}
