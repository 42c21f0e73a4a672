//! `sinew skin`.

use std::path::PathBuf;

use sinew::rig::{Weighting, bind_skin};

use crate::files::{self, Import};
use crate::{Outcome, Result};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// By distance along the bones
    Distance,
    /// By heat diffusion, for closed meshes
    Heat,
    /// By distance through voxels, also for meshes that are open or in pieces
    Voxel,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A glTF or FBX file with a mesh and a skeleton
    file: PathBuf,
    /// The model with its new weights
    #[arg(long, value_name = "FILE.glb")]
    out: PathBuf,
    /// How weights are found
    #[arg(long, default_value = "voxel")]
    method: Method,
    /// The most joints on one vertex
    #[arg(long, value_name = "N", default_value_t = 4)]
    influences: usize,
    /// Bind to this bone; may be repeated [default: those of the file's skins]
    #[arg(long, value_name = "NAME")]
    bone: Vec<String>,
    #[command(flatten)]
    import: Import,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    files::check_output(&arguments.out, &[&arguments.file])?;
    let asset = arguments.import.read(&arguments.file)?;
    let (model, in_file) =
        (asset.model(), |error: &dyn std::fmt::Display| format!("{}: {error}", arguments.file.display()));
    let named = arguments.bone.iter().map(|name| model.skeleton().joint(name).map_err(|error| in_file(&error)));
    let mut joints: Vec<usize> = named.collect::<std::result::Result<_, _>>()?;
    if joints.is_empty() && model.parts().iter().all(|part| part.mesh().influences_per_vertex() == 0) {
        joints.extend(asset.skins().iter().flat_map(|skin| skin.joints()));
    }
    let method = match arguments.method {
        Method::Distance => Weighting::Distance,
        Method::Heat => Weighting::Heat,
        Method::Voxel => Weighting::Voxel,
    };
    let bound = bind_skin(model, &joints, method, arguments.influences).map_err(|error| in_file(&error))?;
    files::write_glb(&asset.with_model(bound), &arguments.out)?;
    Ok(format!("wrote {}", arguments.out.display()).into())
}
