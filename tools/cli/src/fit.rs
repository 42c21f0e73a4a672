//! `sinew fit`.

use std::path::PathBuf;

use sinew::anim::{Interpolation, SourceClip, Track};
use sinew::assets::load_level;
use sinew::rig::fit_pose;

use crate::files::{self, Import};
use crate::{Outcome, Result};

/// A smaller share of the points on the model, which would print as 0%, is no fit.
const LEAST_INLIERS: f32 = 0.005;

#[derive(clap::Args)]
pub struct Arguments {
    /// A skinned model
    file: PathBuf,
    /// A mesh or point cloud in metres (glTF, FBX or OBJ), whose vertices the model is posed to meet
    #[arg(long, value_name = "SCAN")]
    to: PathBuf,
    /// The model, with that pose as its only clip
    #[arg(long, value_name = "FILE.glb")]
    out: PathBuf,
    #[command(flatten)]
    import: Import,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    files::check_output(&arguments.out, &[&arguments.file, &arguments.to])?;
    let asset = arguments.import.read(&arguments.file)?;
    let skeleton = asset.model().skeleton();
    let fit = fit_pose(asset.model(), skeleton.rest_pose(), &load_level(&arguments.to)?.vertices);
    let fit = fit.map_err(|error| format!("{}: {error}", arguments.file.display()))?;
    if fit.inliers <= LEAST_INLIERS {
        let (scan, model) = (arguments.to.display(), arguments.file.display());
        let advice = "the scan must be in metres, near the model and facing its way";
        return Err(format!("{scan}: 0% of the points lie on {model} in the best pose found; {advice}").into());
    }
    let mut tracks = Vec::new();
    for joint in 0..skeleton.joint_count() {
        tracks.push(Track::translation(joint, Interpolation::Step, &[0.0], &[fit.pose.position(joint)])?);
        tracks.push(Track::rotation(joint, Interpolation::Step, &[0.0], &[fit.pose.rotation(joint)])?);
    }
    files::write_glb(&asset.with_clips(vec![SourceClip::new("fit", skeleton, tracks)?])?, &arguments.out)?;
    let (out, inliers, error) = (arguments.out.display(), 100.0 * fit.inliers, 1000.0 * fit.error);
    Ok(format!("wrote {out}: {inliers:.0}% of the points lie on the model, within {error:.2} mm RMS").into())
}
