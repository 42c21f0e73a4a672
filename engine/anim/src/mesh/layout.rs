//! The bones that skin a model, and the ways to mix them.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{Affine3A, Vec3A};
use serde::{Deserialize, Serialize};

use super::Skin;
use crate::Skeleton;

/// How the joints that share a vertex are mixed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Their matrices are averaged, as glTF and most tools assume. Twisted limbs collapse.
    #[default]
    Linear,
    /// Their rigid motions are averaged as dual quaternions, which keeps volume.
    DualQuaternion,
}

/// Which bones a model's palette holds.
#[derive(Debug, Default)]
pub(crate) struct PaletteLayout {
    pub(crate) bones: Vec<Bone>,
    /// Indices into `bones`, with each after its `parent`.
    pub(crate) parents_first: Vec<usize>,
    pub(crate) part_ranges: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(crate) struct Bone {
    pub inverse_bind: Affine3A,
    /// Where the joint lies in the mesh's space.
    pub pivot: Vec3A,
    pub joint: usize,
    /// The nearest ancestor in the same skin.
    pub parent: Option<usize>,
}

impl PaletteLayout {
    pub(crate) fn add_skin(&mut self, skeleton: &Skeleton, skin: &Skin) -> Range<usize> {
        let range = self.bones.len()..self.bones.len() + skin.joints().len();
        let bone_of_joint: BTreeMap<usize, usize> = skin.joints().iter().copied().zip(range.clone()).collect();
        let ancestors_to_search = if range.len() > 1 { usize::MAX } else { 0 };
        for (joint, inverse_bind) in skin.pairs() {
            let mut ancestors = skeleton.lineage(joint).skip(1).take(ancestors_to_search);
            let parent = ancestors.find_map(|ancestor| bone_of_joint.get(&ancestor).copied());
            let pivot = inverse_bind.matrix3.try_inverse().map_or(Vec3A::ZERO, |bind| bind * -inverse_bind.translation);
            self.bones.push(Bone { inverse_bind, pivot, joint, parent });
        }
        self.parents_first.extend(range.clone());
        self.parents_first[range.clone()].sort_by_key(|&bone| self.bones[bone].joint);
        range
    }
}
