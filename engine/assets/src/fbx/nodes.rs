//! Nodes become joints of the same numbers. The file's own root carries the change of units and axes.

use std::collections::BTreeMap;

use glam::Affine3A;
use sinew_anim::Skeleton;
use sinew_core::Transform;

use super::shapes::Inbetween;
use super::{rotation, vector};
use crate::error::{Fault, Outcome};
use crate::gltf::decompose;
use crate::names::distinct;

#[derive(Default)]
pub(super) struct Rig {
    names: Vec<String>,
    parents: Vec<Option<usize>>,
    rest: Vec<Transform>,
    curve_names: Vec<String>,
    curve_weights: Vec<f32>,
    /// The curves of each blend channel, by its element's id.
    pub curves: BTreeMap<u32, Vec<(usize, Inbetween)>>,
    /// The added joints that move as a node does.
    pub echoes: BTreeMap<usize, Vec<usize>>,
}

impl Rig {
    /// ufbx lists nodes parents first.
    pub fn new(scene: &ufbx::Scene, conversion: Transform) -> Self {
        let mut rig = Self::default();
        for (index, node) in scene.nodes.iter().enumerate() {
            let local = &node.local_transform;
            let rest = Transform::from_position(vector(local.translation)).rotated(rotation(local.rotation));
            let parent = node.parent.as_ref().map(|parent| parent.element.typed_id as usize);
            match &*node.element.name {
                _ if node.is_root => rig.add("units".to_owned(), None, conversion),
                "" => rig.add(format!("node_{index}"), parent, rest.scaled(vector(local.scale))),
                name => rig.add(name.to_owned(), parent, rest.scaled(vector(local.scale))),
            };
        }
        rig
    }

    fn add(&mut self, name: String, parent: Option<usize>, rest: Transform) -> usize {
        self.names.push(name);
        self.parents.push(parent);
        self.rest.push(rest);
        self.names.len() - 1
    }

    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }

    /// Adds a curve for a shape of a node's blend channel, and gives its index.
    pub fn add_curve(&mut self, node: usize, channel: &ufbx::BlendChannel, shape: Inbetween) -> usize {
        let index = self.curve_names.len();
        self.curve_names.push(format!("{}/{}", self.names[node], shape.name(&channel.element.name)));
        self.curve_weights.push(shape.weight(channel.weight));
        self.curves.entry(channel.element.element_id).or_default().push((index, shape));
        index
    }

    /// Copies of the bones and their ancestors, which also move as `node` has since it was at `bound`.
    pub fn echo(&mut self, bones: &[usize], node: usize, bound: Affine3A) -> Vec<usize> {
        let base = self.add(format!("{}/bind", self.names[node]), Some(node), decompose(&bound.inverse().into()));
        let mut needed: Vec<usize> = bones.iter().flat_map(|&bone| self.lineage(bone)).collect();
        needed.sort_unstable();
        needed.dedup();
        let mut copies = BTreeMap::new();
        for joint in needed {
            let copy = self.parents[joint].map_or(base, |parent| {
                let name = format!("{}/{}", self.names[node], self.names[joint]);
                let copy = self.add(name, Some(copies[&parent]), self.rest[joint]);
                self.echoes.entry(joint).or_default().push(copy);
                copy
            });
            copies.insert(joint, copy);
        }
        bones.iter().map(|bone| copies[bone]).collect()
    }

    pub fn skeleton(&self) -> Outcome<Skeleton> {
        let bare = Skeleton::new(&distinct(&self.names), &self.parents, &self.rest);
        let skeleton = bare.and_then(|bare| bare.with_curves(&distinct(&self.curve_names), &self.curve_weights));
        skeleton.map_err(|error| Fault::new("nodes", error))
    }
}
