//! Animations become source clips.

use sinew_anim::{Interpolation, SourceClip, Target, Track};

use super::buffers::Source;
use super::item;
use super::parts::Rig;
use super::schema::{self, Animation, Channel};
use crate::error::{Fault, Outcome};

pub(super) fn read(source: &Source, rig: &Rig) -> Outcome<Vec<SourceClip>> {
    let clip = |(index, animation): (usize, &Animation)| {
        let mut tracks = Vec::new();
        for (number, channel) in animation.channels.iter().enumerate() {
            let place = || format!("animations[{index}].channels[{number}]");
            tracks.extend(read_channel(source, rig, animation, channel).map_err(|fault| fault.via(place()))?);
        }
        let name = animation.name.clone().unwrap_or_default();
        SourceClip::new(name, &rig.skeleton, tracks)
            .map(|clip| clip.with_metadata(super::to_metadata(&animation.extras)))
            .map_err(|error| Fault::new(format_args!("animations[{index}]"), error))
    };
    source.document.animations.iter().enumerate().map(clip).collect()
}

/// A channel's tracks: none if it animates something other than a node of the model, such as a material.
fn read_channel(source: &Source, rig: &Rig, animation: &Animation, channel: &Channel) -> Outcome<Vec<Track>> {
    let Some(node) = channel.target.node else { return Ok(Vec::new()) };
    let Some(joint) = *item(&rig.joints, "nodes", node)? else { return Ok(Vec::new()) };
    let sampler = item(&animation.samplers, "samplers", channel.sampler)?;
    let interpolation = match sampler.interpolation {
        schema::Interpolation::Step => Interpolation::Step,
        schema::Interpolation::Linear => Interpolation::Linear,
        schema::Interpolation::CubicSpline => Interpolation::Cubic,
    };
    let times = source.reals::<1>(sampler.input)?.into_flattened();
    let single = |target, values: Vec<f32>| Track::new(target, interpolation, &times, &values).map(|track| vec![track]);
    let tracks = match (channel.target.path.as_str(), rig.curves.get(&node)) {
        ("translation", _) => single(Target::Translation(joint), source.reals::<3>(sampler.output)?.into_flattened()),
        ("rotation", _) => single(Target::Rotation(joint), source.reals::<4>(sampler.output)?.into_flattened()),
        ("scale", _) => single(Target::Scale(joint), source.reals::<3>(sampler.output)?.into_flattened()),
        ("weights", Some(curves)) => {
            let weights = source.reals::<1>(sampler.output)?.into_flattened();
            Track::morph_weights(curves.start, curves.len(), interpolation, &times, &weights)
        }
        _ => Ok(Vec::new()),
    };
    tracks.map_err(|error| {
        // The joint's number would mislead, since the file counts nodes otherwise.
        let cause = if let sinew_anim::Error::Track { cause, .. } = error { cause } else { error.to_string() };
        let (sampler, path) = (channel.sampler, &channel.target.path);
        Fault::new(
            format_args!("samplers[{sampler}]"),
            format_args!("invalid keys for the {path} of node {node}: {cause}"),
        )
    })
}
