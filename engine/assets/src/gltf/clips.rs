//! Animations become source clips.

use sinew_anim::{Interpolation, SourceClip, Target, Track};

use super::buffers::Source;
use super::item;
use super::parts::Rig;
use super::schema::{self, Animation, Channel, Document};
use crate::error::{Fault, Outcome, ensure};

pub(super) fn read(source: &Source, rig: &Rig) -> Outcome<Vec<SourceClip>> {
    let names = source.document.animations.iter().map(|animation| animation.name.as_deref().unwrap_or_default());
    let names = crate::names::distinct(names);
    let clip = |(index, animation): (usize, &Animation)| {
        let mut tracks = Vec::new();
        for (number, channel) in animation.channels.iter().enumerate() {
            let place = || format!("animations[{index}].channels[{number}]");
            for aim in aims(source.document, channel) {
                tracks.extend(read_channel(source, rig, animation, channel, aim).map_err(|fault| fault.via(place()))?);
            }
        }
        SourceClip::new(names[index].as_str(), &rig.skeleton, tracks)
            .map(|clip| clip.with_metadata(super::to_metadata(&animation.extras)))
            .map_err(|error| Fault::new(format_args!("animations[{index}]"), error))
    };
    source.document.animations.iter().enumerate().map(clip).collect()
}

/// A node, its property, and the one of its weights if that is all.
type Aim<'a> = (usize, &'a str, Option<usize>);

/// What a channel animates of the nodes, by its target or by `KHR_animation_pointer`. It may be a material instead.
pub(super) fn aims<'a>(document: &Document, channel: &'a Channel) -> Vec<Aim<'a>> {
    let Some(pointer) = channel.target.extensions["KHR_animation_pointer"]["pointer"].as_str() else {
        return Vec::from_iter(channel.target.node.map(|node| (node, channel.target.path.as_str(), None)));
    };
    let (list, index, path, weight) = match *pointer.split('/').collect::<Vec<_>>() {
        ["", list, index, path @ ("translation" | "rotation" | "scale" | "weights")] => (list, index, path, None),
        ["", list, index, path @ "weights", weight] => (list, index, path, Some(weight.parse().unwrap_or(usize::MAX))),
        _ => return Vec::new(),
    };
    match (list, index.parse()) {
        ("nodes", Ok(node)) => vec![(node, path, weight)],
        ("meshes", Ok(mesh)) if path == "weights" => {
            let users =
                document.nodes.iter().enumerate().filter(|(_, it)| it.mesh == Some(mesh) && it.weights.is_none());
            users.map(|(node, _)| (node, path, weight)).collect()
        }
        _ => Vec::new(),
    }
}

/// A channel's tracks for one node: none if that is no part of the model.
fn read_channel(
    source: &Source,
    rig: &Rig,
    animation: &Animation,
    channel: &Channel,
    (node, path, weight): Aim,
) -> Outcome<Vec<Track>> {
    let Some(joint) = *item(&rig.joints, "nodes", node)? else { return Ok(Vec::new()) };
    let sampler = item(&animation.samplers, "samplers", channel.sampler)?;
    let interpolation = match sampler.interpolation {
        schema::Interpolation::Step => Interpolation::Step,
        schema::Interpolation::Linear => Interpolation::Linear,
        schema::Interpolation::CubicSpline => Interpolation::Cubic,
    };
    let times = source.reals::<1>(sampler.input)?.into_flattened();
    let single = |target, values: Vec<f32>| Track::new(target, interpolation, &times, &values).map(|track| vec![track]);
    let tracks = match (path, rig.curves.get(&node)) {
        ("translation", _) => single(Target::Translation(joint), source.reals::<3>(sampler.output)?.into_flattened()),
        ("rotation", _) => single(Target::Rotation(joint), source.reals::<4>(sampler.output)?.into_flattened()),
        ("scale", _) => single(Target::Scale(joint), source.reals::<3>(sampler.output)?.into_flattened()),
        ("weights", Some(curves)) => {
            let weights = source.reals::<1>(sampler.output)?.into_flattened();
            let (first, count) = weight.map_or((0, curves.len()), |weight| (weight, 1));
            ensure!(first < curves.len(), "target", "node {node} has only {} weights", curves.len());
            Track::morph_weights(curves.start + first, count, interpolation, &times, &weights)
        }
        _ => Ok(Vec::new()),
    };
    tracks.map_err(|error| {
        // The joint's number would mislead, since the file counts nodes otherwise.
        let cause = if let sinew_anim::Error::Track { cause, .. } = error { cause } else { error.to_string() };
        let sampler = channel.sampler;
        Fault::new(
            format_args!("samplers[{sampler}]"),
            format_args!("invalid keys for the {path} of node {node}: {cause}"),
        )
    })
}
