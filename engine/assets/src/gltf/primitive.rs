//! One primitive's vertices and triangles.

use std::collections::BTreeMap;

use sinew_anim::{Mesh, MeshBuilder, MorphTarget};

use super::buffers::Source;
use super::item;
use super::schema::Primitive;
use crate::error::{Fault, Outcome, ensure};
use crate::original;

const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;
/// Joints and weights in each `JOINTS_n` and `WEIGHTS_n` attribute.
const SET_SIZE: usize = 4;
/// What a morph target may take for each vertex once it is packed, in bytes.
const MORPH_VERTEX_BYTES: usize = 40;

pub(super) struct PrimitiveReader<'a> {
    source: &'a Source<'a>,
    primitive: &'a Primitive,
    place: String,
}

/// The primitives of a mesh, with their indices. Those without positions draw nothing and are left out.
pub(super) fn primitives<'a>(source: &'a Source, mesh: usize) -> Outcome<Vec<(usize, PrimitiveReader<'a>)>> {
    let all = item(&source.document.meshes, "meshes", mesh)?.primitives.iter().enumerate();
    let reader = |(index, primitive)| {
        (index, PrimitiveReader { source, primitive, place: format!("meshes[{mesh}].primitives[{index}]") })
    };
    Ok(all.filter(|(_, primitive)| primitive.attributes.contains_key("POSITION")).map(reader).collect())
}

impl PrimitiveReader<'_> {
    pub(super) fn has_influences(&self) -> bool {
        self.primitive.attributes.contains_key("JOINTS_0")
    }

    /// The whole primitive. Its influences are left out unless it is `skinned`.
    pub(super) fn mesh(&self, skinned: bool) -> Outcome<Mesh> {
        let attributes = &self.primitive.attributes;
        let positions = self.positions()?;
        // Exporters write NaN for the normals and tangents of zero-area triangles.
        let mut mesh = Mesh::builder(&positions, &self.indices(positions.len())?)
            .normals(&finite_or_zero(self.attribute(attributes, "NORMAL", Source::unchecked_reals::<3>)?))
            .tangents(&finite_or_zero(self.attribute(attributes, "TANGENT", Source::unchecked_reals::<4>)?));
        for name in (0..).map(|set| format!("TEXCOORD_{set}")).take_while(|name| attributes.contains_key(name)) {
            mesh = mesh.uvs(&self.attribute(attributes, &name, Source::unchecked_reals::<2>)?);
        }
        if let Some(material) = self.primitive.material {
            item(&self.source.document.materials, "materials", material).map_err(|fault| fault.via(&self.place))?;
            mesh = mesh.material(material);
        }
        for target in &self.primitive.targets {
            self.source.budget.spend(positions.len(), MORPH_VERTEX_BYTES, &self.place)?;
            mesh = mesh.morph_target(MorphTarget::new(
                &self.attribute(target, "POSITION", Source::reals::<3>)?,
                &finite_or_zero(self.attribute(target, "NORMAL", Source::unchecked_reals::<3>)?),
                &finite_or_zero(self.attribute(target, "TANGENT", Source::unchecked_reals::<3>)?),
            ));
        }
        if skinned {
            mesh = self.add_influences(mesh, positions.len())?;
        }
        mesh.build().map_err(|error| Fault::new(&self.place, error))
    }

    pub(super) fn positions(&self) -> Outcome<Vec<[f32; 3]>> {
        self.attribute(&self.primitive.attributes, "POSITION", Source::reals::<3>)
    }

    pub(super) fn has_morph_targets(&self) -> bool {
        !self.primitive.targets.is_empty()
    }

    /// What [`mesh`](Self::mesh) leaves out.
    pub(super) fn leftovers(&self) -> Outcome<original::Primitive> {
        let accessors = &self.source.document.accessors;
        let vertex_count = self.positions()?.len();
        let mut attributes = Vec::new();
        let all = &self.primitive.attributes;
        for (name, &accessor) in all.iter().filter(|(name, _)| name.starts_with("COLOR_") || name.starts_with('_')) {
            let (width, values) = match item(accessors, "accessors", accessor)?.shape.as_str() {
                "SCALAR" => (1, self.attribute(all, name, Source::unchecked_reals::<1>)?.into_flattened()),
                "VEC2" => (2, self.attribute(all, name, Source::unchecked_reals::<2>)?.into_flattened()),
                "VEC3" => (3, self.attribute(all, name, Source::unchecked_reals::<3>)?.into_flattened()),
                "VEC4" => (4, self.attribute(all, name, Source::unchecked_reals::<4>)?.into_flattened()),
                _ => continue,
            };
            let count = values.len() / width;
            ensure!(count == vertex_count, &self.place, "it has {vertex_count} vertices, but {count} {name}");
            attributes.push(original::Attribute { name: name.clone(), width, values });
        }
        let mode = self.primitive.mode.filter(|&mode| mode < TRIANGLES);
        let lines = mode.map(|mode| Ok((mode, self.stated_indices(vertex_count)?))).transpose()?;
        Ok(original::Primitive { vertex_count, attributes, lines, ..Default::default() })
    }

    fn stated_indices(&self, vertex_count: usize) -> Outcome<Vec<u32>> {
        let place = format!("{}.indices", self.place);
        let indices: Vec<u32> = match self.primitive.indices {
            Some(accessor) => self.source.integers::<1>(accessor).map_err(|fault| fault.via(&place))?.into_flattened(),
            None => (0..vertex_count as u32).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertex_count) {
            return Err(Fault::new(place, format_args!("{index} is out of range: there are {vertex_count} vertices")));
        }
        Ok(indices)
    }

    /// Three indices for each triangle. Points and lines have none.
    pub(super) fn indices(&self, vertex_count: usize) -> Outcome<Vec<u32>> {
        let mut indices = self.stated_indices(vertex_count)?;
        let starts = 0..indices.len().saturating_sub(2);
        Ok(match self.primitive.mode.unwrap_or(TRIANGLES) {
            ..TRIANGLES => Vec::new(),
            TRIANGLES => {
                indices.truncate(indices.len() / 3 * 3);
                indices
            }
            TRIANGLE_STRIP => {
                starts.flat_map(|at| [at, at + 1 + at % 2, at + 2 - at % 2]).map(|at| indices[at]).collect()
            }
            TRIANGLE_FAN => starts.flat_map(|at| [at + 1, at + 2, 0]).map(|at| indices[at]).collect(),
            mode => return Err(Fault::new(&self.place, format_args!("{mode} is not a mode"))),
        })
    }

    fn add_influences(&self, mesh: MeshBuilder, vertex_count: usize) -> Outcome<MeshBuilder> {
        let attributes = &self.primitive.attributes;
        let mut sets = Vec::new();
        for set in (0..).take_while(|set| attributes.contains_key(&format!("JOINTS_{set}"))) {
            let joints = self.attribute(attributes, &format!("JOINTS_{set}"), Source::integers::<SET_SIZE>)?;
            let weights = self.attribute(attributes, &format!("WEIGHTS_{set}"), Source::reals::<SET_SIZE>)?;
            ensure!(
                joints.len() == vertex_count && weights.len() == vertex_count,
                &self.place,
                "it has {vertex_count} vertices, but {} JOINTS_{set} and {} WEIGHTS_{set}",
                joints.len(),
                weights.len()
            );
            sets.push((joints, weights));
        }
        let by_vertex =
            || (0..vertex_count).flat_map(|vertex| sets.iter().map(move |set| (set.0[vertex], set.1[vertex])));
        // An index too large for 16 bits is out of any skin's range, and is reported as such if it has weight.
        let joints = by_vertex().flat_map(|(joints, _)| joints.map(|joint| joint.try_into().unwrap_or(u16::MAX)));
        let weights = by_vertex().flat_map(|(_, weights)| weights);
        Ok(mesh.influences(sets.len() * SET_SIZE, &joints.collect::<Vec<_>>(), &weights.collect::<Vec<_>>()))
    }
}

impl<'a> PrimitiveReader<'a> {
    /// An attribute's values, or none if it is absent.
    fn attribute<T>(
        &self,
        attributes: &BTreeMap<String, usize>,
        name: &str,
        read: fn(&Source<'a>, usize) -> Outcome<Vec<T>>,
    ) -> Outcome<Vec<T>> {
        let values = attributes.get(name).map_or(Ok(Vec::new()), |&accessor| read(self.source, accessor));
        values.map_err(|fault| fault.via(format_args!("{}.{name}", self.place)))
    }
}

fn finite_or_zero<const N: usize>(mut vectors: Vec<[f32; N]>) -> Vec<[f32; N]> {
    vectors
        .iter_mut()
        .filter(|vector| !vector.iter().all(|value| value.is_finite()))
        .for_each(|vector| vector.fill(0.0));
    vectors
}
