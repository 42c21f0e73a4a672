//! Clips become animations.

use std::ops::Range;

use serde_json::{Value, json};
use sinew_anim::{Error, Interpolation, Model, SourceClip, Target, Track};

use super::buffer::{Buffer, Usage};
use super::keys::{CUBIC_VALUES, Keys};
use super::nodes::Nodes;
use crate::gltf::{metadata_to_json, to_metadata};
use crate::original::Original;

struct Channel {
    node: usize,
    path: &'static str,
    /// One track, or one for each morph target.
    tracks: Vec<Track>,
}

pub(super) fn write(
    model: &Model,
    original: &Original,
    nodes: &Nodes,
    morphed: &[(usize, Range<usize>)],
    buffer: &mut Buffer,
) -> Result<Vec<Value>, Error> {
    let mut animations = Vec::new();
    for clip in model.clips() {
        let clip = clip.with_root_motion_in_pose()?;
        let mut animation = animation(&clip, &channels(&clip, nodes, morphed)?, buffer);
        if !clip.name().is_empty() {
            animation["name"] = json!(clip.name());
        }
        if !clip.metadata().is_empty() {
            // Extras that have not been edited keep their nesting.
            let mut stated = original.list("animations").iter().map(|stated| &stated["extras"]);
            let unchanged = stated.find(|extras| to_metadata(extras) == *clip.metadata());
            animation["extras"] = unchanged.cloned().unwrap_or_else(|| metadata_to_json(clip.metadata()));
        }
        animations.push(animation);
    }
    Ok(animations)
}

fn channels(clip: &SourceClip, nodes: &Nodes, morphed: &[(usize, Range<usize>)]) -> Result<Vec<Channel>, Error> {
    let of_joint = |track: &Track| {
        let (joint, path) = match track.target() {
            Target::Translation(joint) => (joint, "translation"),
            Target::Rotation(joint) => (joint, "rotation"),
            Target::Scale(joint) => (joint, "scale"),
            _ => return None,
        };
        Some(Channel { node: nodes.of_joint(joint), path, tracks: vec![track.clone()] })
    };
    let mut channels: Vec<Channel> = clip.tracks().iter().filter_map(of_joint).collect();

    let rest = clip.skeleton().rest_pose();
    let track = |curve| {
        clip.tracks().binary_search_by_key(&Target::Curve(curve), Track::target).ok().map(|at| &clip.tracks()[at])
    };
    for (node, curves) in morphed {
        let Some(animated) = curves.clone().find_map(track) else { continue };
        let weight = |curve| track(curve).cloned().map_or_else(|| held(curve, rest.curves()[curve], animated), Ok);
        let tracks = curves.clone().map(weight).collect::<Result<_, _>>()?;
        channels.push(Channel { node: *node, path: "weights", tracks });
    }
    // The format wants at least one channel.
    if channels.is_empty() {
        channels.extend(of_joint(&Track::translation(0, Interpolation::Linear, &[clip.start()], &[rest.position(0)])?));
    }
    Ok(channels)
}

/// A curve that stays at one value, with the key times of another track.
fn held(curve: usize, value: f32, like: &Track) -> Result<Track, Error> {
    let cubic: [f32; CUBIC_VALUES] = [0.0, value, 0.0];
    let key = if like.interpolation() == Interpolation::Cubic { &cubic[..] } else { &[value] };
    Track::new(Target::Curve(curve), like.interpolation(), like.times(), &key.repeat(like.times().len()))
}

fn animation(clip: &SourceClip, channels: &[Channel], buffer: &mut Buffer) -> Value {
    // A glTF animation runs from its first key to its last, so one channel must reach each end.
    let times = || channels.iter().flat_map(|channel| &channel.tracks).flat_map(Track::times);
    let is_spanned = times().any(|&time| time <= clip.start()) && times().any(|&time| time >= clip.end());

    let (mut samplers, mut targets) = (Vec::new(), Vec::new());
    for (index, channel) in channels.iter().enumerate() {
        let keys = Keys::new(&channel.tracks, clip, index == 0 && !is_spanned);
        let interpolation = match keys.interpolation {
            Interpolation::Step => "STEP",
            Interpolation::Cubic => "CUBICSPLINE",
            _ => "LINEAR",
        };
        let input = buffer.floats(&keys.times, 1, Usage::Times);
        let output = buffer.floats(&keys.values, channel.tracks[0].target().width(), Usage::Other);
        samplers.push(json!({ "input": input, "output": output, "interpolation": interpolation }));
        targets.push(json!({ "sampler": index, "target": { "node": channel.node, "path": channel.path } }));
    }
    json!({ "samplers": samplers, "channels": targets })
}
