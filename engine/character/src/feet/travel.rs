//! The travel of a clip that walks on the spot.

use sinew_anim::{Model, ModelPose, SourceClip};
use sinew_core::glam::Vec3;

use super::Feet;
use crate::Error;

const FRAMES: usize = 120;
/// A foot is on the floor while it is within this share of the leg's length of its lowest.
const ON_FLOOR: f32 = 0.03;

/// Gives a clip that plays in place the steady root motion at which its feet slide least.
pub fn with_travel_from_feet(model: &Model, clip: &SourceClip) -> Result<SourceClip, Error> {
    let (feet, skeleton) = (Feet::find(model)?, model.skeleton());
    if clip.skeleton() != skeleton {
        return Err(Error::invalid(format!("clip `{}`", clip.name()), "it was made for another skeleton"));
    }
    let interval = clip.duration() / FRAMES as f32;
    let pose_at = |frame: usize| {
        let mut local = skeleton.rest_pose().clone();
        clip.sample(clip.start() + frame as f32 * interval, &mut local);
        ModelPose::new(skeleton, &local)
    };
    let poses: Vec<ModelPose> = (0..=FRAMES).map(pose_at).collect();
    let mut velocities = Vec::new();
    for leg in &feet.legs {
        let soles: Vec<[Vec3; 3]> = poses.iter().map(|pose| leg.sole(pose)).collect();
        let heights: Vec<Vec3> = soles.iter().map(|sole| super::sole::heights(*sole, leg.bearing())).collect();
        let floor = heights.iter().map(|heights| heights.min_element()).fold(f32::INFINITY, f32::min).max(0.0);
        for frame in (0..FRAMES).filter(|&frame| heights[frame].min_element() < floor + ON_FLOOR * leg.length) {
            let point = heights[frame].min_position();
            velocities.push((soles[frame][point] - soles[frame + 1][point]) / interval);
        }
    }
    let median = |axis: usize| {
        let mut values: Vec<f32> = velocities.iter().map(|velocity| velocity[axis]).collect();
        values.sort_by(f32::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(0.0)
    };
    Ok(clip.clone().travelling_at([median(0), 0.0, median(2)])?)
}
