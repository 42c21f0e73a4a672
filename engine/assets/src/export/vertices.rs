//! One primitive, in its file's vertex order and with values that the format allows.

use glam::{Vec3, Vec4};
use serde_json::{Value, json};
use sinew_anim::{Mesh, MorphTarget};

use super::buffer::{Buffer, Usage};
use super::drop_storage_extensions;
use crate::original::Primitive;

const POINTS: u32 = 0;
/// Joints and weights in each `JOINTS_n` and `WEIGHTS_n` attribute.
const SET_SIZE: usize = 4;

pub(super) fn primitive(mesh: &Mesh, leftovers: Option<&Primitive>, buffer: &mut Buffer) -> Value {
    let mut json = leftovers.map(|leftovers| leftovers.json.clone()).unwrap_or_default();
    drop_storage_extensions(&mut json);
    let mut json = Value::Object(json);

    json["attributes"] = attributes(mesh, buffer);
    for attribute in leftovers.iter().flat_map(|leftovers| &leftovers.attributes) {
        let is_colour = attribute.name.starts_with("COLOR_");
        let allowed = |&value: &f32| if is_colour { value.clamp(0.0, 1.0) } else { value };
        let values: Vec<f32> = attribute.values.iter().map(allowed).collect();
        json["attributes"][&attribute.name] = json!(buffer.floats(&values, attribute.width, Usage::Attribute));
    }
    match leftovers.and_then(|leftovers| leftovers.lines.as_ref()) {
        _ if !mesh.indices().is_empty() => {
            let places = places(mesh);
            let indices: Vec<u32> = mesh.indices().iter().map(|&vertex| places[vertex as usize]).collect();
            json["indices"] = json!(buffer.indices(&indices));
        }
        Some((mode, indices)) if !indices.is_empty() => {
            (json["mode"], json["indices"]) = (json!(mode), json!(buffer.indices(indices)));
        }
        _ => json["mode"] = json!(POINTS),
    }
    if let Some(material) = mesh.material() {
        json["material"] = json!(material);
    }
    if !mesh.morph_targets().is_empty() {
        json["targets"] = mesh.morph_targets().iter().map(|target| morph_target(mesh, target, buffer)).collect();
    }
    json
}

/// For each vertex as it is written, its index in the mesh.
fn written_order(mesh: &Mesh) -> Vec<usize> {
    mesh.in_source_order(&(0..mesh.positions().len()).collect::<Vec<_>>())
}

/// Where each of the mesh's vertices is written.
fn places(mesh: &Mesh) -> Vec<u32> {
    let mut places = vec![0; mesh.positions().len()];
    written_order(mesh).into_iter().zip(0..).for_each(|(vertex, place)| places[vertex] = place);
    places
}

fn column<T: Copy, const N: usize>(mesh: &Mesh, values: &[T], numbers: impl Fn(T) -> [f32; N]) -> Vec<f32> {
    mesh.in_source_order(values).into_iter().flat_map(numbers).collect()
}

fn attributes(mesh: &Mesh, buffer: &mut Buffer) -> Value {
    let mut json = json!({ "POSITION": buffer.floats(&column(mesh, mesh.positions(), Into::<[f32; 3]>::into), 3, Usage::Positions) });
    if !mesh.normals().is_empty() {
        let normals = column(mesh, mesh.normals(), |normal| normal.normalize_or(Vec3::Y).to_array());
        json["NORMAL"] = json!(buffer.floats(&normals, 3, Usage::Attribute));
    }
    if !mesh.tangents().is_empty() {
        let unit = |tangent: Vec4| tangent.truncate().normalize_or(Vec3::X).extend(tangent.w.signum()).to_array();
        json["TANGENT"] = json!(buffer.floats(&column(mesh, mesh.tangents(), unit), 4, Usage::Attribute));
    }
    for set in (0..).take_while(|&set| !mesh.uvs(set).is_empty()) {
        let uvs = column(mesh, mesh.uvs(set), |uv| uv.to_array());
        json[format!("TEXCOORD_{set}")] = json!(buffer.floats(&uvs, 2, Usage::Attribute));
    }
    let influences: Vec<_> = written_order(mesh).into_iter().map(|vertex| influences(mesh, vertex)).collect();
    for set in 0..influences.iter().map(Vec::len).max().unwrap_or(0).div_ceil(SET_SIZE) {
        let slots = set * SET_SIZE..(set + 1) * SET_SIZE;
        let padded =
            influences.iter().flat_map(|all| slots.clone().map(|slot| all.get(slot).copied().unwrap_or_default()));
        let (joints, weights): (Vec<u16>, Vec<f32>) = padded.unzip();
        json[format!("JOINTS_{set}")] = json!(buffer.shorts(&joints, SET_SIZE, Usage::Attribute));
        json[format!("WEIGHTS_{set}")] = json!(buffer.floats(&weights, SET_SIZE, Usage::Attribute));
    }
    json
}

/// A vertex's joints, each once and the heaviest first, with weights that sum to 1 as nearly as `f32` allows.
fn influences(mesh: &Mesh, vertex: usize) -> Vec<(u16, f32)> {
    let per_vertex = mesh.influences_per_vertex();
    let mut merged: Vec<(u16, f32)> = Vec::new();
    for at in (vertex * per_vertex..(vertex + 1) * per_vertex).filter(|&at| mesh.weights()[at] > 0.0) {
        match merged.iter_mut().find(|(joint, _)| *joint == mesh.joints()[at]) {
            Some((_, weight)) => *weight += mesh.weights()[at],
            None => merged.push((mesh.joints()[at], mesh.weights()[at])),
        }
    }
    merged.sort_by(|a, b| b.1.total_cmp(&a.1));
    if let Some(((_, heaviest), others)) = merged.split_first_mut() {
        *heaviest = (1.0 - others.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>()) as f32;
    }
    merged
}

fn morph_target(mesh: &Mesh, target: &MorphTarget, buffer: &mut Buffer) -> Value {
    let mut positions = column(mesh, target.positions(), |offset| offset.to_array());
    positions.resize(3 * mesh.positions().len(), 0.0);
    let mut json = json!({ "POSITION": buffer.floats(&positions, 3, Usage::Positions) });
    let directions =
        [("NORMAL", target.normals(), mesh.normals().len()), ("TANGENT", target.tangents(), mesh.tangents().len())];
    for (name, offsets, _) in directions.into_iter().filter(|(_, offsets, bases)| offsets.len() == *bases && *bases > 0)
    {
        json[name] = json!(buffer.floats(&column(mesh, offsets, |offset| offset.to_array()), 3, Usage::Attribute));
    }
    json
}
