//! Nodes become a skeleton, and their meshes the parts of a model.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use glam::Mat4;
use sinew_anim::{Mesh, Part, Skeleton, Skin};
use sinew_core::Transform;

use super::buffers::Source;
use super::item;
use super::nodes::Tree;
use super::primitive::primitives;
use super::schema::{Document, Node};
use crate::error::{Fault, Outcome, ensure};
use crate::{Units, names};

/// What a part takes besides its mesh, in bytes, and what each of its vertices takes once skinned.
const PART_BYTES: usize = 1024;
const SKINNED_VERTEX_BYTES: usize = 40;

/// The skeleton, and how the file's nodes map onto it.
pub(super) struct Rig {
    pub skeleton: Skeleton,
    /// Each joint's node.
    pub nodes: Vec<usize>,
    /// Each node's joint, if it has one.
    pub joints: Vec<Option<usize>>,
    /// The curves that hold each node's morph weights.
    pub curves: BTreeMap<usize, Range<usize>>,
}

impl Rig {
    pub(super) fn new(source: &Source, tree: &Tree, units: &Units) -> Outcome<Self> {
        let document = source.document;
        let needed = needed_nodes(document, tree)?;
        ensure!(needed.contains(&true), "nodes", "the scene has none, so there is no model");
        let (mut nodes, mut names, mut parents, mut rest) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());

        // Other units take a root of their own, numbered after the file's nodes, so that no key has to change.
        let conversion = (*units != Units::ENGINE).then(|| {
            nodes.push(document.nodes.len());
            names.push("units".to_owned());
            parents.push(None);
            rest.push(Transform::IDENTITY.rotated(units.rotation()).scaled([units.metres_per_unit; 3]));
            0
        });
        let mut joints = vec![None; document.nodes.len()];
        for &node in tree.order.iter().filter(|&&node| needed[node]) {
            joints[node] = Some(nodes.len());
            nodes.push(node);
            names.push(document.nodes[node].label(node));
            parents.push(tree.parents[node].map_or(conversion, |parent| joints[parent]));
            rest.push(document.nodes[node].transform(node)?);
        }

        let (mut curves, mut curve_names, mut weights) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (index, node, mesh) in tree.mesh_nodes(document) {
            let first = weights.len();
            for (name, weight) in morph_curves(document, index, node, mesh)? {
                ensure!(weights.len() < Skeleton::MAX_JOINTS, "nodes", "they have too many morph targets in all");
                curve_names.push(name);
                weights.push(weight);
            }
            if weights.len() > first {
                curves.insert(index, first..weights.len());
            }
        }
        let (names, curve_names) = (names::distinct(names), names::distinct(curve_names));
        let skeleton = Skeleton::new(&names, &parents, &rest).and_then(|bare| bare.with_curves(&curve_names, &weights));
        Ok(Self { skeleton: skeleton.map_err(|error| Fault::new("nodes", error))?, nodes, joints, curves })
    }
}

impl Node {
    fn label(&self, index: usize) -> String {
        self.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("node_{index}"))
    }

    /// The weights that the node's morph targets have at rest. Any that are missing are zero.
    pub(super) fn rest_weights<'a>(&'a self, document: &'a Document) -> &'a [f32] {
        let of_mesh = self.mesh.and_then(|mesh| document.meshes.get(mesh)?.weights.as_deref());
        self.weights.as_deref().or(of_mesh).unwrap_or_default()
    }
}

/// The scene's nodes, the joints of their skins wherever those are, and all their ancestors.
fn needed_nodes(document: &Document, tree: &Tree) -> Outcome<Vec<bool>> {
    let mut needed = tree.in_scene.clone();
    let skins: BTreeMap<usize, usize> =
        tree.mesh_nodes(document).filter_map(|(index, node, _)| Some((node.skin?, index))).collect();
    for (skin, node) in skins {
        let via_node = |fault: Fault| fault.via(format_args!("nodes[{node}].skin"));
        for &joint in &item(&document.skins, "skins", skin).map_err(via_node)?.joints {
            item(&document.nodes, "nodes", joint).map_err(|fault| fault.via(format_args!("skins[{skin}].joints")))?;
            needed[joint] = true;
        }
    }
    for &node in tree.order.iter().rev() {
        if let Some(parent) = tree.parents[node] {
            needed[parent] |= needed[node];
        }
    }
    Ok(needed)
}

/// The name (`node/target`) and rest weight of each of a node's morph targets.
fn morph_curves(document: &Document, index: usize, node: &Node, mesh: usize) -> Outcome<Vec<(String, f32)>> {
    let place = format!("meshes[{mesh}]");
    let mesh =
        item(&document.meshes, "meshes", mesh).map_err(|fault| fault.via(format_args!("nodes[{index}].mesh")))?;
    let counts = || mesh.primitives.iter().map(|primitive| primitive.targets.len());
    let count = counts().max().unwrap_or(0);
    ensure!(counts().all(|other| other == 0 || other == count), place, "its primitives differ in their morph targets");
    let curve = |target: usize| {
        let mut extras = [&mesh.extras].into_iter().chain(mesh.primitives.iter().map(|primitive| &primitive.extras));
        let name = extras
            .find_map(|extras| extras["targetNames"][target].as_str())
            .map_or_else(|| target.to_string(), str::to_owned);
        (format!("{}/{name}", node.label(index)), node.rest_weights(document).get(target).copied().unwrap_or(0.0))
    };
    Ok((0..count).map(curve).collect())
}

/// A skin's joints as nodes, with their inverse bind matrices.
pub(super) fn read_skin<'a>(source: &Source<'a>, index: usize) -> Outcome<(&'a [usize], Vec<Mat4>)> {
    let skin = item(&source.document.skins, "skins", index)?;
    let (place, count) = (format!("skins[{index}].inverseBindMatrices"), skin.joints.len());
    let Some(accessor) = skin.inverse_bind_matrices else { return Ok((&skin.joints, vec![Mat4::IDENTITY; count])) };
    let matrices = source.reals::<16>(accessor).map_err(|fault| fault.via(&place))?;
    ensure!(matrices.len() >= count, place, "there are {} for {count} joints", matrices.len());
    Ok((&skin.joints, matrices[..count].iter().map(Mat4::from_cols_array).collect()))
}

/// Refuses a mesh that uses joints which its skin lacks.
pub(super) fn check_influences(mesh: &Mesh, joint_count: usize, node: usize) -> Outcome<()> {
    let highest = mesh.joints().iter().copied().max().map_or(0, usize::from);
    let cause = format_args!("its mesh uses joint {highest}, which is out of range: its skin has {joint_count}");
    if highest < joint_count { Ok(()) } else { Err(Fault::new(format_args!("nodes[{node}]"), cause)) }
}

pub(super) fn read(source: &Source, tree: &Tree, rig: &Rig) -> Outcome<Vec<Part>> {
    let (mut parts, mut meshes, mut skins) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for (index, node, mesh_index) in tree.mesh_nodes(source.document) {
        let place = format!("nodes[{index}]");
        let instances = node.instances(source).map_err(|fault| fault.via(&place))?;
        for (primitive, reader) in primitives(source, mesh_index)? {
            let skin = node.skin.filter(|_| reader.has_influences());
            let mesh = cached(&mut meshes, (mesh_index, primitive, skin.is_some()), || reader.mesh(skin.is_some()))?;
            let copies = if skin.is_some() { 1 } else { instances.len() };
            source.budget.spend(copies, PART_BYTES + mesh.positions().len() * SKINNED_VERTEX_BYTES, &place)?;

            let bindings = if let Some(skin) = skin {
                let skin = cached(&mut skins, skin, || bind_skin(source, rig, skin))?;
                source.budget.spend(skin.joints().len(), size_of::<usize>(), &place)?;
                check_influences(&mesh, skin.joints().len(), index)?;
                vec![skin]
            } else {
                let joint = rig.joints[index].as_slice();
                let rigid = instances.iter().map(|&instance| Skin::new(joint, &[instance.into()]));
                rigid.collect::<Result<_, _>>().map_err(|error| Fault::new(&place, error))?
            };
            for skin in bindings {
                let part = Part::skinned(mesh.clone(), skin).named(node.label(index)).from_source(index, primitive);
                parts.push(match rig.curves.get(&index) {
                    Some(curves) => part.morphed_by(curves.start),
                    None => part,
                });
            }
        }
    }
    Ok(parts)
}

pub(super) fn bind_skin(source: &Source, rig: &Rig, index: usize) -> Outcome<Skin> {
    let (nodes, inverse_binds) = read_skin(source, index)?;
    let joints: Vec<usize> = nodes.iter().filter_map(|&node| *rig.joints.get(node)?).collect();
    Skin::new(&joints, &inverse_binds).map_err(|error| Fault::new(format_args!("skins[{index}]"), error))
}

pub(super) fn cached<K: Ord, V: Clone>(
    cache: &mut BTreeMap<K, V>,
    key: K,
    make: impl FnOnce() -> Outcome<V>,
) -> Outcome<V> {
    Ok(match cache.entry(key) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => entry.insert(make()?).clone(),
    })
}
