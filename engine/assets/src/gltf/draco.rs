//! Primitives under `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointIndex};
use serde::Deserialize;

use super::accessor::Component;
use super::schema::{Accessor, Document};
use crate::error::{Fault, Outcome, ensure};
use crate::limits::Budget;

/// About what the decoder needs for a point or a face, in bytes.
const ITEM_BYTES: usize = 64;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Compression {
    buffer_view: usize,
    attributes: BTreeMap<String, u32>,
}

/// Where an accessor's items are in a compressed mesh.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub view: usize,
    /// With none, they are the triangles' corners.
    attribute: Option<u32>,
}

/// Gives each compressed primitive accessors of its own, which name their streams. Files may share the stated ones.
pub(super) fn redirect(document: &mut Document) {
    let Document { meshes, accessors, .. } = document;
    for primitive in meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        let Some(Compression { buffer_view: view, attributes }) = primitive.extensions.draco.take() else { continue };
        let mut add = |shape: String, normalized: bool, attribute: Option<u32>| {
            accessors.push(Accessor {
                shape,
                normalized,
                draco: Some(Stream { view, attribute }),
                ..Accessor::default()
            });
            accessors.len() - 1
        };
        (primitive.indices, primitive.mode) = (Some(add("SCALAR".to_owned(), false, None)), None);
        for (name, id) in attributes {
            let Some(index) = primitive.attributes.get_mut(&name) else { continue };
            let Some(Accessor { shape, normalized, .. }) = accessors.get(*index) else { continue };
            let (shape, normalized, draco) = (shape.clone(), *normalized, Some(Stream { view, attribute: Some(id) }));
            *index = accessors.len();
            accessors.push(Accessor { shape, normalized, draco, ..Accessor::default() });
        }
    }
}

pub(super) fn decode(packed: &[u8], budget: &Budget, place: &str) -> Outcome<Mesh> {
    let (mut limits, mut mesh) = (DecodeLimits::default(), Mesh::new());
    limits.max_decoded_bytes = budget.left() as u64;
    [limits.max_points, limits.max_faces] = [(budget.left() / ITEM_BYTES) as u64; 2];
    let outcome = MeshDecoder::new().decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh);
    outcome.map_err(|error| Fault::new(place, format_args!("its Draco data is damaged or too large: {error}")))?;
    budget.spend(mesh.num_points() + mesh.num_faces(), ITEM_BYTES, place)?;
    Ok(mesh)
}

impl Stream {
    /// The items of `width` components each, packed as in a buffer view.
    pub(super) fn items(self, mesh: &Mesh, width: usize, place: &str) -> Outcome<(Component, Vec<u8>)> {
        let Some(id) = self.attribute else {
            let corners = mesh.faces().as_flattened().iter();
            return Ok((Component::U32, corners.flat_map(|point| point.0.to_le_bytes()).collect()));
        };
        let attribute = mesh.attribute_by_unique_id(id);
        let attribute =
            attribute.ok_or_else(|| Fault::new(place, format_args!("its Draco data has no attribute {id}")))?;
        let component = match attribute.data_type() {
            DataType::Int8 => Component::I8,
            DataType::Uint8 => Component::U8,
            DataType::Int16 => Component::I16,
            DataType::Uint16 => Component::U16,
            DataType::Uint32 | DataType::Int32 => Component::U32,
            DataType::Float32 => Component::F32,
            other => return Err(Fault::new(place, format_args!("glTF has no components of Draco's type {other:?}"))),
        };
        let stated = usize::from(attribute.num_components());
        ensure!(stated == width, place, "its Draco attribute has {stated} components, not {width}");
        let (stride, mut bytes) = (attribute.byte_stride() as usize, Vec::new());
        for point in (0..mesh.num_points() as u32).map(PointIndex) {
            let rest =
                attribute.buffer().data().get((attribute.mapped_index(point).0 as usize).saturating_mul(stride)..);
            let item = rest.and_then(|rest| rest.get(..width * component.size()));
            bytes.extend(item.ok_or_else(|| Fault::new(place, "its Draco attribute lacks a point"))?);
        }
        Ok((component, bytes))
    }
}
