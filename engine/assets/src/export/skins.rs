//! Skins, each written once however many meshes use it.

use std::collections::{BTreeMap, BTreeSet};

use glam::Mat4;
use serde_json::{Value, json};
use sinew_anim::{Model, Skin};
use sinew_core::Transform;

use super::buffer::{Buffer, Usage};
use super::nodes::Nodes;
use crate::original::Original;

const MATRIX_NUMBERS: usize = 16;

#[derive(Default)]
pub(super) struct Skins {
    pub json: Vec<Value>,
    /// Each skin's index, by its joints and the accessor of its matrices.
    written: BTreeMap<(Vec<usize>, usize), usize>,
}

impl Skins {
    pub(super) fn index(&mut self, skin: &Skin, nodes: &mut Nodes, buffer: &mut Buffer) -> usize {
        let matrices: Vec<f32> =
            skin.inverse_binds().iter().flat_map(|&matrix| Mat4::from(matrix).to_cols_array()).collect();
        let matrices = buffer.floats(&matrices, MATRIX_NUMBERS, Usage::Other);
        *self.written.entry((skin.joints().to_vec(), matrices)).or_insert_with(|| {
            // The format wants a skin's nodes to be distinct, and to have a common root.
            let mut seen = BTreeSet::new();
            let distinct = |&joint: &usize| match nodes.of_joint(joint) {
                node if seen.insert(node) => node,
                node => nodes.add("", Some(node), Transform::IDENTITY),
            };
            let joints: Vec<usize> = skin.joints().iter().map(distinct).collect();
            nodes.join(&joints);
            self.json.push(json!({ "joints": joints, "inverseBindMatrices": matrices }));
            self.json.len() - 1
        })
    }
}

/// The skins of a model in which no mesh has weights. Without one, other programs take its bones for plain nodes.
pub(super) fn unweighted(model: &Model, original: &Original) -> Vec<Skin> {
    if !original.skins.is_empty() || !model.parts().is_empty() {
        return original.skins.clone();
    }
    let rest = model.skeleton().rest_model_pose().matrices();
    let inverse_binds: Vec<Mat4> = rest.iter().map(|matrix| matrix.inverse().into()).collect();
    Skin::new(&(0..rest.len()).collect::<Vec<_>>(), &inverse_binds).into_iter().collect()
}
