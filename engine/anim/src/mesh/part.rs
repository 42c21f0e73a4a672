use std::sync::Arc;

use glam::{Affine3A, Mat4};
use sinew_core::StateHasher;

use super::Mesh;
use super::layout::Method;
use crate::Error;

/// The joints that a mesh's influences refer to, each with its inverse bind matrix. A clone shares the data.
#[derive(Debug, Clone)]
pub struct Skin(Arc<SkinData>);

#[derive(Debug)]
struct SkinData {
    joints: Vec<usize>,
    inverse_binds: Vec<Affine3A>,
    hash: u64,
}

impl Skin {
    /// The most joints that a skin can have.
    pub const MAX_JOINTS: usize = 1 << u16::BITS;

    /// A skin from joints of a skeleton and, for each, the matrix from the mesh's space into the joint's when bound.
    pub fn new(joints: &[usize], inverse_binds: &[Mat4]) -> Result<Self, Error> {
        let (count, matrices) = (joints.len(), inverse_binds.len());
        if count != matrices || !(1..=Self::MAX_JOINTS).contains(&count) {
            return Err(Error::Mesh(format!("a skin has {count} joints and {matrices} inverse bind matrices")));
        }
        if let Some(index) = inverse_binds.iter().position(|matrix| !matrix.is_finite()) {
            return Err(Error::Mesh(format!("inverse bind matrix {index} is not finite")));
        }
        Ok(Self::from_pairs(joints.iter().copied().zip(inverse_binds.iter().copied().map(Affine3A::from_mat4))))
    }

    pub(crate) fn from_pairs(pairs: impl IntoIterator<Item = (usize, Affine3A)>) -> Self {
        let (joints, inverse_binds): (Vec<usize>, Vec<Affine3A>) = pairs.into_iter().unzip();
        let mut hasher = StateHasher::new();
        for (&joint, inverse_bind) in joints.iter().zip(&inverse_binds) {
            hasher.add(&(joint as u64)).add(&inverse_bind.to_cols_array());
        }
        Self(Arc::new(SkinData { joints, inverse_binds, hash: hasher.finish() }))
    }

    /// The skeleton's index of each joint.
    pub fn joints(&self) -> &[usize] {
        &self.0.joints
    }

    /// For each joint, the matrix from the mesh's space into the joint's.
    pub fn inverse_binds(&self) -> &[Affine3A] {
        &self.0.inverse_binds
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (usize, Affine3A)> + '_ {
        self.joints().iter().copied().zip(self.inverse_binds().iter().copied())
    }

    pub(super) fn content_hash(&self) -> u64 {
        self.0.hash
    }
}

/// A mesh bound to a skeleton: one draw call of a [`Model`](super::Model).
#[derive(Debug, Clone)]
pub struct Part {
    pub(super) name: String,
    pub(super) mesh: Mesh,
    pub(super) skin: Skin,
    pub(super) first_curve: Option<usize>,
    pub(super) source: (usize, usize),
    pub(crate) points: Option<Arc<[u32]>>,
    pub(crate) method: Method,
}

impl Part {
    /// A mesh that the skin's joints deform.
    pub fn skinned(mesh: Mesh, skin: Skin) -> Self {
        Self {
            name: String::new(),
            mesh,
            skin,
            first_curve: None,
            source: (0, 0),
            points: None,
            method: Method::Linear,
        }
    }

    /// A rigid mesh that follows one joint, in whose space its vertices are.
    pub fn attached(mesh: Mesh, joint: usize) -> Self {
        Self::skinned(mesh, Skin::from_pairs([(joint, Affine3A::IDENTITY)]))
    }

    /// Gives the part a name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Takes the weights of the mesh's morph targets from the skeleton's curves, from `first_curve` on.
    #[must_use]
    pub fn morphed_by(self, first_curve: usize) -> Self {
        Self { first_curve: Some(first_curve), ..self }
    }

    /// Records the method that its weights were painted for. See [`Model::skinning`](super::Model::skinning).
    #[must_use]
    pub fn skinned_by(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Records which node and primitive of a file the part came from.
    #[must_use]
    #[doc(hidden)]
    pub fn from_source(self, node: usize, primitive: usize) -> Self {
        Self { source: (node, primitive), ..self }
    }

    /// Records which point of its node each vertex stands for, where a file's points were split at seams.
    #[must_use]
    pub fn from_points(self, points: &[u32]) -> Self {
        Self { points: Some(points.into()), ..self }
    }

    /// The part with another mesh of the same vertices, and the skin that moves it.
    #[must_use]
    pub fn rebound(&self, mesh: Mesh, skin: Skin) -> Self {
        Self { mesh, skin, ..self.clone() }
    }

    /// The part's name, which for an imported one is its node's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its vertices and triangles.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The joints that move it. A rigid part has one.
    pub fn skin(&self) -> &Skin {
        &self.skin
    }

    /// The node of its file that holds it.
    pub fn source_node(&self) -> usize {
        self.source.0
    }

    /// Its index among the primitives of that node's mesh.
    pub fn source_primitive(&self) -> usize {
        self.source.1
    }

    /// The first of the skeleton's curves that weigh its morph targets, if any do.
    pub fn first_curve(&self) -> Option<usize> {
        self.first_curve
    }

    /// The weight of each of its morph targets among a pose's curves; none if nothing drives them.
    pub fn morph_weights<'a>(&self, curves: &'a [f32]) -> &'a [f32] {
        let count = self.mesh.morph_targets().len();
        self.first_curve.and_then(|first| curves.get(first..first + count)).unwrap_or_default()
    }
}
