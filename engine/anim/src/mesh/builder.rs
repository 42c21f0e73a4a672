use glam::{Vec2, Vec3, Vec4};
use sinew_core::StateHasher;

use super::geometry::converted;
use super::{Mesh, MorphTarget};
use crate::Error;

/// The attributes of a [`Mesh`], gathered from plain slices. Start one with [`Mesh::builder`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct MeshBuilder {
    pub(crate) positions: Vec<Vec3>,
    pub(crate) normals: Vec<Vec3>,
    pub(crate) tangents: Vec<Vec4>,
    pub(crate) morph_targets: Vec<MorphTarget>,
    pub(super) uvs: Vec<Vec<Vec2>>,
    pub(super) indices: Vec<u32>,
    pub(super) material: Option<usize>,
    pub(super) influences_per_vertex: usize,
    pub(super) joints: Vec<u16>,
    pub(super) weights: Vec<f32>,
    pub(super) source_order: Vec<u32>,
    pub(super) weight_error: f32,
}

/// Weights whose sum is this close to 1 keep their bits.
const WEIGHT_ROUNDING: f32 = 2.0 * f32::EPSILON;

impl MeshBuilder {
    pub(super) fn new(positions: Vec<Vec3>, indices: Vec<u32>) -> Self {
        Self { source_order: (0..positions.len() as u32).collect(), positions, indices, ..Self::default() }
    }

    /// Gives each vertex a normal.
    pub fn normals(self, normals: &[impl Into<Vec3> + Copy]) -> Self {
        Self { normals: converted(normals), ..self }
    }

    /// Gives each vertex a tangent, with its handedness in `w`.
    pub fn tangents(self, tangents: &[impl Into<Vec4> + Copy]) -> Self {
        Self { tangents: converted(tangents), ..self }
    }

    /// Adds a set of texture coordinates.
    pub fn uvs(mut self, uvs: &[impl Into<Vec2> + Copy]) -> Self {
        self.uvs.push(converted(uvs));
        self
    }

    /// Sets the index of the material.
    pub fn material(self, material: usize) -> Self {
        Self { material: Some(material), ..self }
    }

    /// Gives each vertex `per_vertex` indices into a skin's joints, and as many weights.
    ///
    /// Weights are scaled to sum to 1. A vertex whose weights are all zero follows its first joint.
    pub fn influences(self, per_vertex: usize, joints: &[u16], weights: &[f32]) -> Self {
        Self { influences_per_vertex: per_vertex, joints: joints.to_vec(), weights: weights.to_vec(), ..self }
    }

    /// Adds a morph target.
    pub fn morph_target(mut self, target: MorphTarget) -> Self {
        self.morph_targets.push(target);
        self
    }

    /// Checks the attributes, and lays them out for skinning.
    pub fn build(mut self) -> Result<Mesh, Error> {
        self.check().map_err(Error::Mesh)?;
        self.normalise_weights();
        Ok(self.sorted())
    }

    fn check(&self) -> Result<(), String> {
        let count = self.positions.len();
        check_attribute("positions", &self.positions, count, Vec3::is_finite)?;
        check_attribute("normals", &self.normals, count, Vec3::is_finite)?;
        check_attribute("tangents", &self.tangents, count, Vec4::is_finite)?;
        // Texture coordinates are only passed through, so any value will do.
        self.uvs.iter().try_for_each(|uvs| check_attribute("texture coordinates", uvs, count, |_| true))?;
        for (index, target) in self.morph_targets.iter().enumerate() {
            for offsets in [&target.positions, &target.normals, &target.tangents] {
                check_attribute(&format!("offsets of morph target {index}"), offsets, count, Vec3::is_finite)?;
            }
        }
        if !self.indices.len().is_multiple_of(3) {
            return Err(format!("{} indices are not whole triangles", self.indices.len()));
        }
        if let Some(index) = self.indices.iter().find(|&&index| index as usize >= count) {
            return Err(format!("vertex index {index} is out of range: there are {count} vertices"));
        }
        let (per_vertex, joints, weights) = (self.influences_per_vertex, self.joints.len(), self.weights.len());
        if count.checked_mul(per_vertex) != Some(joints) || weights != joints {
            return Err(format!("{joints} joints and {weights} weights for {count} vertices of {per_vertex} each"));
        }
        match self.weights.iter().position(|weight| !(weight.is_finite() && *weight > -WEIGHT_ROUNDING)) {
            Some(at) => Err(format!("vertex {} has a weight of {}", at / per_vertex, self.weights[at])),
            None => Ok(()),
        }
    }

    fn normalise_weights(&mut self) {
        let per_vertex = self.influences_per_vertex.max(1);
        for (joints, weights) in self.joints.chunks_mut(per_vertex).zip(self.weights.chunks_mut(per_vertex)) {
            weights.iter_mut().for_each(|weight| *weight = weight.max(0.0));
            let sum: f64 = weights.iter().copied().map(f64::from).sum();
            self.weight_error = self.weight_error.max((sum - 1.0).abs() as f32);
            if sum == 0.0 {
                weights[0] = 1.0;
            } else if (sum - 1.0).abs() > f64::from(WEIGHT_ROUNDING) {
                weights.iter_mut().for_each(|weight| *weight = (f64::from(*weight) / sum) as f32);
            }
            joints.iter_mut().zip(weights).filter(|(_, weight)| **weight == 0.0).for_each(|(joint, _)| *joint = 0);
        }
    }

    /// The mesh of attributes that are known to be valid.
    pub(super) fn sorted(self) -> Mesh {
        if self.influences_per_vertex == 0 {
            return Mesh::from_sorted(self);
        }
        Mesh::from_sorted(self.subset(&super::order::skinning_order(&self), &self.indices))
    }

    /// These vertices in this order, with triangles that use only them.
    pub(super) fn subset(&self, vertices: &[u32], indices: &[u32]) -> Self {
        let mut renumbered = vec![0; self.positions.len()];
        for (new, &old) in vertices.iter().enumerate() {
            renumbered[old as usize] = new as u32;
        }
        let morph_target = |target: &MorphTarget| MorphTarget {
            positions: pick(&target.positions, 1, vertices),
            normals: pick(&target.normals, 1, vertices),
            tangents: pick(&target.tangents, 1, vertices),
        };
        Self {
            positions: pick(&self.positions, 1, vertices),
            normals: pick(&self.normals, 1, vertices),
            tangents: pick(&self.tangents, 1, vertices),
            morph_targets: self.morph_targets.iter().map(morph_target).collect(),
            uvs: self.uvs.iter().map(|uvs| pick(uvs, 1, vertices)).collect(),
            indices: indices.iter().map(|&index| renumbered[index as usize]).collect(),
            material: self.material,
            weight_error: self.weight_error,
            influences_per_vertex: self.influences_per_vertex,
            joints: pick(&self.joints, self.influences_per_vertex, vertices),
            weights: pick(&self.weights, self.influences_per_vertex, vertices),
            source_order: pick(&self.source_order, 1, vertices),
        }
    }

    /// The skin's joints that move a vertex, with their weights. A rigid mesh follows joint 0.
    pub(crate) fn influences_of(&self, vertex: usize) -> impl Iterator<Item = (u16, f32)> + '_ {
        let range = vertex * self.influences_per_vertex..(vertex + 1) * self.influences_per_vertex;
        let rigid = range.is_empty().then_some((0, 1.0));
        range.map(|at| (self.joints[at], self.weights[at])).filter(|&(_, weight)| weight > 0.0).chain(rigid)
    }

    pub(super) fn content_hash(&self) -> u64 {
        let mut hasher = StateHasher::new();
        hasher.add_slice(&self.positions).add_slice(&self.normals).add_slice(&self.tangents);
        hasher.add_slice(&self.indices).add_slice(&self.joints).add_slice(&self.weights);
        hasher.add(&self.material.map_or(u64::MAX, |material| material as u64));
        for uvs in &self.uvs {
            hasher.add_slice(uvs);
        }
        for target in &self.morph_targets {
            hasher.add_slice(&target.positions).add_slice(&target.normals).add_slice(&target.tangents);
        }
        hasher.finish()
    }
}

fn check_attribute<T: Copy>(name: &str, values: &[T], count: usize, is_finite: fn(T) -> bool) -> Result<(), String> {
    if !values.is_empty() && values.len() != count {
        return Err(format!("{} {name} for {count} vertices", values.len()));
    }
    match values.iter().position(|&value| !is_finite(value)) {
        Some(vertex) => Err(format!("the {name} are not finite at vertex {vertex}")),
        None => Ok(()),
    }
}

/// The `width` values of each of the vertices, unless the attribute is absent.
fn pick<T: Copy>(values: &[T], width: usize, vertices: &[u32]) -> Vec<T> {
    if values.is_empty() {
        return Vec::new();
    }
    vertices.iter().flat_map(|&vertex| &values[vertex as usize * width..][..width]).copied().collect()
}
