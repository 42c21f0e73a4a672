//! The node hierarchy, checked and put in order.

use glam::{Affine3A, Mat3, Mat4, Quat, Vec3, Vec4};
use sinew_core::Transform;

use super::buffers::Source;
use super::item;
use super::schema::{Document, Node};
use crate::error::{Outcome, ensure};

pub(super) struct Tree {
    pub parents: Vec<Option<usize>>,
    /// Every node, depth first.
    pub order: Vec<usize>,
    /// Whether each node is in the default scene, or else the first. Without scenes, all are.
    pub in_scene: Vec<bool>,
}

impl Tree {
    pub(super) fn new(document: &Document) -> Outcome<Self> {
        let nodes = &document.nodes;
        let mut parents = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for &child in &node.children {
                let place = || format!("nodes[{index}].children");
                item(nodes, "nodes", child).map_err(|fault| fault.via(place()))?;
                let earlier = parents[child].replace(index).unwrap_or(index);
                ensure!(earlier == index, place(), "node {child} is already a child of node {earlier}");
            }
        }
        let order = depth_first(&parents)?;

        let mut in_scene = vec![document.scenes.is_empty(); nodes.len()];
        if document.scene.is_some() || !document.scenes.is_empty() {
            let index = document.scene.unwrap_or(0);
            for &root in &item(&document.scenes, "scenes", index).map_err(|fault| fault.via("scene"))?.nodes {
                item(nodes, "nodes", root).map_err(|fault| fault.via(format_args!("scenes[{index}].nodes")))?;
                in_scene[root] = true;
            }
        }
        for &node in &order {
            in_scene[node] |= parents[node].is_some_and(|parent| in_scene[parent]);
        }
        Ok(Self { parents, order, in_scene })
    }

    /// The scene's nodes that have a mesh, in the file's order: the node's index, the node and the mesh's index.
    pub(super) fn mesh_nodes<'a>(&self, document: &'a Document) -> impl Iterator<Item = (usize, &'a Node, usize)> {
        let in_scene = document.nodes.iter().enumerate().filter(|&(index, _)| self.in_scene[index]);
        in_scene.filter_map(|(index, node)| Some((index, node, node.mesh?)))
    }
}

fn depth_first(parents: &[Option<usize>]) -> Outcome<Vec<usize>> {
    sinew_anim::Skeleton::parents_first(parents).map_err(|error| {
        let cause = error.to_string().replace("invalid skeleton: ", "").replace("joint", "node");
        crate::error::Fault::new("nodes", cause)
    })
}

impl Node {
    /// The node's transform. A matrix loses any shear, which the format forbids.
    pub(super) fn transform(&self, index: usize) -> Outcome<Transform> {
        let transform = match self.matrix {
            Some(matrix) => decompose(&Mat4::from_cols_array(&matrix)),
            None => Transform {
                position: self.translation.map_or(Vec3::ZERO, Vec3::from),
                rotation: self.rotation.map_or(Quat::IDENTITY, unit_rotation),
                scale: self.scale.map_or(Vec3::ONE, Vec3::from),
            },
        };
        ensure!(transform.is_finite(), format_args!("nodes[{index}]"), "its transform is not finite");
        Ok(transform)
    }

    /// The node's transform, with any shear.
    pub(super) fn affine(&self, index: usize) -> Outcome<Affine3A> {
        let transform = self.transform(index)?;
        Ok(self.matrix.map_or(transform.to_affine(), |matrix| Affine3A::from_mat4(Mat4::from_cols_array(&matrix))))
    }

    /// Where each copy of the node's mesh lies in the node's space: one identity, unless the node is instanced.
    pub(super) fn instances(&self, source: &Source) -> Outcome<Vec<Affine3A>> {
        let Some(instancing) = &self.extensions.instancing else { return Ok(vec![Affine3A::IDENTITY]) };
        let accessor = |name: &str| instancing.attributes.get(name).copied();
        let positions = accessor("TRANSLATION").map(|index| source.reals::<3>(index)).transpose()?.unwrap_or_default();
        let rotations = accessor("ROTATION").map(|index| source.reals::<4>(index)).transpose()?.unwrap_or_default();
        let scales = accessor("SCALE").map(|index| source.reals::<3>(index)).transpose()?.unwrap_or_default();
        let counts = [positions.len(), rotations.len(), scales.len()];
        let count = counts.into_iter().max().unwrap_or(0).max(1);
        let place = "EXT_mesh_gpu_instancing";
        ensure!(counts.iter().all(|&other| other == 0 || other == count), place, "its attributes differ in length");
        source.budget.spend(count, size_of::<Affine3A>(), place)?;
        let instance = |index: usize| {
            Affine3A::from_scale_rotation_translation(
                scales.get(index).copied().map_or(Vec3::ONE, Vec3::from),
                rotations.get(index).copied().map_or(Quat::IDENTITY, unit_rotation),
                positions.get(index).copied().map_or(Vec3::ZERO, Vec3::from),
            )
        };
        Ok((0..count).map(instance).collect())
    }
}

/// Some exporters write a zero quaternion for no rotation.
fn unit_rotation(rotation: [f32; 4]) -> Quat {
    let rotation = Vec4::from(rotation);
    Quat::from_vec4(if rotation == Vec4::ZERO { Vec4::W } else { rotation.normalize() })
}

pub(crate) fn decompose(matrix: &Mat4) -> Transform {
    let axes = Mat3::from_mat4(*matrix);
    let handedness = if axes.determinant() < 0.0 { -1.0 } else { 1.0 };
    let columns = [axes.x_axis * handedness, axes.y_axis, axes.z_axis];
    let scale = Vec3::from(columns.map(Vec3::length)) * Vec3::new(handedness, 1.0, 1.0);

    // An axis that is scaled to nothing takes its direction from the others.
    let mut directions = columns.map(Vec3::normalize_or_zero);
    let first = directions.iter().position(|direction| *direction != Vec3::ZERO).unwrap_or(0);
    let (second, third) = ((first + 1) % 3, (first + 2) % 3);
    let known = directions[first].normalize_or(Vec3::X);
    let next = directions[second].reject_from_normalized(known).try_normalize();
    let next = next.or(directions[third].cross(known).try_normalize()).unwrap_or(known.any_orthonormal_vector());
    (directions[first], directions[second], directions[third]) = (known, next, known.cross(next));

    let rotation = Quat::from_mat3(&Mat3::from_cols(directions[0], directions[1], directions[2])).normalize();
    Transform { position: matrix.w_axis.truncate(), rotation, scale }
}
