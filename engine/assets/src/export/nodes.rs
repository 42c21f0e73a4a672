//! The node tree: a node for each joint, and then any that meshes and skins need.

use serde_json::{Value, json};
use sinew_anim::Model;
use sinew_core::Transform;

use super::drop_storage_extensions;
use crate::original::{Object, Original, members};

#[derive(Default)]
struct Node {
    json: Object,
    parent: Option<usize>,
    /// Nodes outside the original's default scene only hold their numbers.
    is_in_scene: bool,
}

pub(super) struct Nodes {
    nodes: Vec<Node>,
    /// Each joint's node.
    joints: Vec<usize>,
}

impl Nodes {
    /// A glTF file's nodes keep their numbers, by which its extensions and its users' tools refer to them.
    pub(super) fn new(model: &Model, original: &Original) -> Self {
        let (skeleton, stated) = (model.skeleton(), original.list("nodes"));
        let joints: Vec<usize> =
            if stated.is_empty() { (0..skeleton.joint_count()).collect() } else { model.source_nodes().to_vec() };
        let count = joints.iter().map(|node| node + 1).fold(stated.len(), usize::max);
        let node = |index| {
            let mut json = members(original.item("nodes", Some(index)), &["name", "camera", "extras", "extensions"]);
            drop_storage_extensions(&mut json);
            Node { json, ..Node::default() }
        };
        let mut nodes = Self { nodes: (0..count).map(node).collect(), joints };
        for (joint, name) in skeleton.names().iter().enumerate() {
            let parent = skeleton.parent(joint).map(|parent| nodes.joints[parent]);
            nodes.place(nodes.joints[joint], name, parent, skeleton.rest_pose().get(joint));
        }
        nodes
    }

    pub(super) fn of_joint(&self, joint: usize) -> usize {
        self.joints[joint]
    }

    pub(super) fn add(&mut self, name: &str, parent: Option<usize>, transform: Transform) -> usize {
        self.nodes.push(Node::default());
        let node = self.nodes.len() - 1;
        self.place(node, name, parent, transform);
        node
    }

    fn place(&mut self, node: usize, name: &str, parent: Option<usize>, transform: Transform) {
        (self.nodes[node].parent, self.nodes[node].is_in_scene) = (parent, true);
        if !name.is_empty() {
            self.set(node, "name", json!(name));
        }
        if transform.position != Transform::IDENTITY.position {
            self.set(node, "translation", json!(transform.position));
        }
        if transform.rotation != Transform::IDENTITY.rotation {
            self.set(node, "rotation", json!(transform.rotation.to_array().map(|part| part.clamp(-1.0, 1.0))));
        }
        if transform.scale != Transform::IDENTITY.scale {
            self.set(node, "scale", json!(transform.scale));
        }
    }

    pub(super) fn set(&mut self, node: usize, key: &str, value: Value) {
        self.nodes[node].json.insert(key.to_owned(), value);
    }

    pub(super) fn has_mesh(&self, node: usize) -> bool {
        self.nodes[node].json.contains_key("mesh")
    }

    /// Puts the trees that these nodes are in under one root, if they are several.
    pub(super) fn join(&mut self, members: &[usize]) {
        let root = |&node: &usize| std::iter::successors(Some(node), |&node| self.nodes[node].parent).last();
        let mut roots: Vec<usize> = members.iter().filter_map(root).collect();
        roots.sort_unstable();
        roots.dedup();
        if roots.len() > 1 {
            let common = self.add("skeleton", None, Transform::IDENTITY);
            roots.into_iter().for_each(|root| self.nodes[root].parent = Some(common));
        }
    }

    pub(super) fn roots(&self) -> Vec<usize> {
        (0..self.nodes.len())
            .filter(|&node| self.nodes[node].is_in_scene && self.nodes[node].parent.is_none())
            .collect()
    }

    pub(super) fn into_json(mut self) -> Vec<Object> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (child, node) in self.nodes.iter().enumerate() {
            node.parent.into_iter().for_each(|parent| children[parent].push(child));
        }
        for (node, children) in children.into_iter().enumerate().filter(|(_, children)| !children.is_empty()) {
            self.set(node, "children", json!(children));
        }
        self.nodes.into_iter().map(|node| node.json).collect()
    }
}
