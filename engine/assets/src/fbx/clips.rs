//! Animation stacks become clips, baked to linear keys on the file's timeline.

use std::collections::BTreeSet;

use sinew_anim::{Interpolation, Metadata, Property, Skeleton, SourceClip, Target, Track};
use ufbx::{BakedAnimRoot, BakedVec3, PropFlags, PropType};

use super::nodes::Rig;
use super::{allocator, fault, rotation, vector};
use crate::error::{Fault, Outcome};
use crate::limits::Budget;

/// Curves are sampled at the lowest multiple of the file's frame rate that reaches this, in Hz.
const LEAST_RATE: f64 = 60.0;
const PERCENT: f64 = 100.0;

fn place(stack: &ufbx::AnimStack) -> String {
    format!("take `{}`", stack.element.name.escape_debug())
}

pub(super) fn bake(scene: &ufbx::Scene, budget: &Budget) -> Outcome<Vec<BakedAnimRoot>> {
    let frame_rate = scene.settings.frames_per_second.clamp(1.0, 4.0 * LEAST_RATE);
    let bake = |stack: &ufbx::AnimStack| {
        let options = ufbx::BakeOpts {
            temp_allocator: allocator(budget),
            result_allocator: allocator(budget),
            resample_rate: frame_rate * (LEAST_RATE / frame_rate).ceil(),
            ..Default::default()
        };
        let baked = ufbx::bake_anim(scene, &stack.anim, options).map_err(|error| fault(place(stack), &error))?;
        budget.spend(baked.metadata.result_memory_used, 1, place(stack))?;
        Ok(baked)
    };
    scene.anim_stacks.iter().map(|stack| bake(stack)).collect()
}

pub(super) fn moving_nodes(baked: &[BakedAnimRoot]) -> BTreeSet<usize> {
    let nodes = baked.iter().flat_map(|take| take.nodes.iter());
    let moving = nodes.filter(|node| !(node.constant_translation && node.constant_rotation && node.constant_scale));
    moving.map(|node| node.typed_id as usize).collect()
}

pub(super) fn read(
    scene: &ufbx::Scene,
    baked: &[BakedAnimRoot],
    rig: &Rig,
    skeleton: &Skeleton,
) -> Outcome<Vec<SourceClip>> {
    let names = crate::names::distinct(scene.anim_stacks.iter().map(|stack| &*stack.element.name));
    let clip = |stack: &ufbx::AnimStack, take: &ufbx::BakedAnim| {
        let clip = SourceClip::new(names[stack.element.typed_id as usize].as_str(), skeleton, tracks(take, rig)?)?;
        let has_span = stack.time_end > stack.time_begin;
        let clip = if has_span { clip.spanning(stack.time_begin as f32, stack.time_end as f32)? } else { clip };
        Ok::<_, sinew_anim::Error>(clip.with_metadata(metadata(scene, stack)))
    };
    let takes = scene.anim_stacks.iter().zip(baked);
    takes.map(|(stack, take)| clip(stack, take).map_err(|error| Fault::new(place(stack), error))).collect()
}

fn tracks(take: &ufbx::BakedAnim, rig: &Rig) -> Result<Vec<Track>, sinew_anim::Error> {
    let mut tracks = Vec::new();
    let triple = |key: &BakedVec3| (key.time, vector(key.value).to_array());
    for node in &take.nodes {
        let own = node.typed_id as usize;
        for &joint in [&own].into_iter().chain(rig.echoes.get(&own).into_iter().flatten()) {
            let rotations = node.rotation_keys.iter().map(|key| (key.time, rotation(key.value).to_array()));
            tracks.push(track(Target::Translation(joint), node.translation_keys.iter().map(triple))?);
            tracks.push(track(Target::Rotation(joint), rotations)?);
            tracks.push(track(Target::Scale(joint), node.scale_keys.iter().map(triple))?);
        }
    }
    for element in &take.elements {
        let Some(weight) = element.props.iter().find(|prop| &*prop.name == "DeformPercent") else { continue };
        let keys = Vec::from_iter(weight.keys.iter().map(|key| (key.time, key.value.x / PERCENT)));
        for (curve, shape) in rig.curves.get(&element.element_id).into_iter().flatten() {
            tracks.push(track(Target::Curve(*curve), shape.keys(&keys).into_iter())?);
        }
    }
    Ok(tracks)
}

fn track<const N: usize>(
    target: Target,
    keys: impl Iterator<Item = (f64, [f32; N])>,
) -> Result<Track, sinew_anim::Error> {
    let (mut times, mut values): (Vec<f32>, Vec<f32>) = Default::default();
    for (time, value) in keys {
        // The two keys of a step may round to one time.
        times.push((time as f32).max(times.last().map_or(f32::MIN, |last| last.next_up())));
        values.extend(value);
    }
    Track::new(target, Interpolation::Linear, &times, &values)
}

/// User properties of the top nodes, where Maya's users put them, and of the take and its layers, which win.
fn metadata(scene: &ufbx::Scene, stack: &ufbx::AnimStack) -> Metadata {
    let nodes = scene.root_node.children.iter().map(|node| &node.element);
    let elements = nodes.chain(stack.layers.iter().map(|layer| &layer.element)).chain([&stack.element]);
    let own =
        elements.flat_map(|element| element.props.props.iter()).filter(|it| it.flags.has_any(PropFlags::USER_DEFINED));
    let property = |prop: &ufbx::Prop| {
        let value = match prop.type_ {
            PropType::Boolean => Property::Bool(prop.value_int != 0),
            PropType::String => Property::Text(prop.value_str.to_string()),
            // An enum holds its choices as text, with `~` between them.
            PropType::Integer if !prop.value_str.is_empty() => {
                Property::from(prop.value_str.split('~').nth(usize::try_from(prop.value_int).ok()?)?)
            }
            PropType::Integer | PropType::Number | PropType::Distance => Property::Number(prop.value_vec4.x),
            _ => return None,
        };
        Some((prop.name.to_string(), value))
    };
    own.filter_map(property).collect()
}
