//! Each material of each mesh node becomes a part.

use std::collections::{BTreeSet, HashMap};

use glam::{Affine3A, Mat4, Vec2, Vec3};
use sinew_anim::skin::Method;
use sinew_anim::{Mesh, MorphTarget, Part, Skin};

use super::nodes::Rig;
use super::shapes::{Inbetween, offsets};
use super::{affine, vector};
use crate::error::{Fault, Outcome};
use crate::limits::Budget;

/// About what a vertex takes, and what each of its influences and morph targets adds, in bytes.
const VERTEX_BYTES: [usize; 3] = [80, 12, 48];
/// A mesh whose matrix is within this share of its own size of where it was bound has not moved.
const UNMOVED: f32 = 1e-3;

pub(super) fn read(
    scene: &ufbx::Scene,
    rig: &mut Rig,
    moving: &BTreeSet<usize>,
    budget: &Budget,
) -> Outcome<Vec<Part>> {
    let is_maya = scene.metadata.original_application.name.contains("Maya");
    let mut parts = Vec::new();
    for (index, node) in scene.nodes.iter().enumerate() {
        let Some(mesh) = node.mesh.as_deref().filter(|mesh| mesh.num_triangles > 0) else { continue };
        let place = format!("mesh `{}`", node.element.name.escape_debug());
        let refuse = |error| Fault::new(&place, error);
        let deformer = mesh.skin_deformers.into_iter().next().filter(|deformer| !deformer.clusters.is_empty());
        let channels = mesh.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter());
        let shapes = channels.flat_map(|channel| Inbetween::all(channel).map(move |(it, shape)| (channel, it, shape)));
        let (curves, shapes): (Vec<usize>, _) =
            shapes.map(|(channel, inbetween, shape)| (rig.add_curve(index, channel, inbetween), shape)).unzip();
        let source = Source { mesh, deformer, shapes };
        let [vertex, influence, morph] = VERTEX_BYTES;
        budget.spend(mesh.num_vertices, vertex + influence * source.influences() + morph * curves.len(), &place)?;

        let skin = skin(node, deformer, rig, is_maya.then_some(moving)).map_err(refuse)?;
        for group in mesh.material_parts.iter().filter(|group| group.num_triangles > 0) {
            let material = node.materials.get(group.index as usize).map(|it| it.element.typed_id as usize);
            let (built, points) = source.build(&group.face_indices, material).map_err(refuse)?;
            let part = Part::skinned(built, skin.clone()).named(&*node.element.name);
            let part = part.from_source(index, group.index as usize).from_points(&points);
            let part =
                part.skinned_by(if deformer.is_some_and(is_dual) { Method::DualQuaternion } else { Method::Linear });
            parts.push(match curves.first() {
                Some(&first) => part.morphed_by(first),
                None => part,
            });
        }
    }
    Ok(parts)
}

/// Whether dual quaternions have most of a skin's weight.
pub(super) fn is_dual(deformer: &ufbx::SkinDeformer) -> bool {
    2.0 * deformer.vertices.iter().map(|point| point.dq_weight).sum::<f64>() > deformer.vertices.len() as f64
}

/// The clusters' bones, and then the node itself if any point has no weights.
///
/// In Maya a skinned mesh also follows its own node, so for its files `moving` lists the nodes that any clip moves.
fn skin(
    node: &ufbx::Node,
    deformer: Option<&ufbx::SkinDeformer>,
    rig: &mut Rig,
    moving: Option<&BTreeSet<usize>>,
) -> Result<Skin, sinew_anim::Error> {
    let own = node.element.typed_id as usize;
    let clusters = || deformer.iter().flat_map(|deformer| &deformer.clusters);
    let bone = |cluster: &ufbx::SkinCluster| cluster.bone_node.as_ref().map_or(own, |it| it.element.typed_id as usize);
    let mut joints: Vec<usize> = clusters().map(bone).collect();
    let mut binds: Vec<Mat4> = clusters().map(|cluster| affine(&cluster.geometry_to_bone).into()).collect();

    if let (Some(moving), Some(first)) = (moving, clusters().next()) {
        let bound: Affine3A = affine(&first.bind_to_world) * affine(&first.mesh_node_to_bone);
        let size = 1.0 + bound.translation.length();
        let is_own = |joint: &usize| !rig.lineage(joints[0]).any(|other| other == *joint);
        let has_moved = rig.lineage(own).filter(is_own).any(|joint| moving.contains(&joint))
            || !affine(&node.node_to_world).abs_diff_eq(bound, UNMOVED * size);
        if has_moved && bound.inverse().is_finite() {
            joints = rig.echo(&joints, own, bound);
        }
    }
    if deformer.is_none_or(|deformer| deformer.vertices.iter().any(|point| point.num_weights == 0)) {
        joints.push(own);
        binds.push(affine(&node.geometry_to_node).into());
    }
    Skin::new(&joints, &binds)
}

struct Source<'a> {
    mesh: &'a ufbx::Mesh,
    deformer: Option<&'a ufbx::SkinDeformer>,
    shapes: Vec<&'a ufbx::BlendShape>,
}

impl Source<'_> {
    fn influences(&self) -> usize {
        self.deformer.map_or(0, |deformer| deformer.max_weights_per_vertex.max(1))
    }

    /// A mesh of these faces, with the control point of each vertex. Points are split where normals or UVs differ.
    fn build(&self, faces: &[u32], material: Option<usize>) -> Result<(Mesh, Vec<u32>), sinew_anim::Error> {
        let mesh = self.mesh;
        let (mut points, mut normals, mut uvs, mut indices) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut known, mut corners) = (HashMap::new(), Vec::new());
        for &face in faces {
            corners.clear();
            ufbx::triangulate_face_vec(&mut corners, mesh, mesh.faces[face as usize]);
            for corner in corners.iter().map(|&corner| corner as usize) {
                let (point, normal) =
                    (mesh.vertex_indices[corner], vector(mesh.vertex_normal[corner]).normalize_or(Vec3::Y));
                let uv = mesh.vertex_uv.exists.then(|| mesh.vertex_uv[corner]);
                // glTF counts V downwards.
                let uv = uv.map_or(Vec2::ZERO, |uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32));
                let key = (point, normal.to_array().map(f32::to_bits), uv.to_array().map(f32::to_bits));
                indices.push(*known.entry(key).or_insert_with(|| {
                    points.push(point);
                    normals.push(normal);
                    uvs.push(uv);
                    points.len() as u32 - 1
                }));
            }
        }

        let at_points = |value: &dyn Fn(usize) -> ufbx::Vec3| -> Vec<Vec3> {
            points.iter().map(|&point| vector(value(point as usize))).collect()
        };
        let mut builder = Mesh::builder(&at_points(&|point| mesh.vertices[point]), &indices).normals(&normals);
        if mesh.vertex_uv.exists {
            builder = builder.uvs(&uvs);
        }
        if let Some(material) = material {
            builder = builder.material(material);
        }
        for shape in &self.shapes {
            let offsets = offsets(shape, mesh.num_vertices);
            let offsets = Vec::from_iter(points.iter().map(|&point| offsets[point as usize]));
            builder = builder.morph_target(MorphTarget::new(&offsets, &[], &[]));
        }
        if let Some(deformer) = self.deformer {
            let (joints, weights) = self.weights(deformer, &points);
            builder = builder.influences(self.influences(), &joints, &weights);
        }
        Ok((builder.build()?, points))
    }

    fn weights(&self, deformer: &ufbx::SkinDeformer, points: &[u32]) -> (Vec<u16>, Vec<f32>) {
        let of_point = |&point: &u32| {
            let span = deformer
                .vertices
                .get(point as usize)
                .map_or(0..0, |it| it.weight_begin..it.weight_begin + it.num_weights);
            let unbound = span.is_empty().then_some((deformer.clusters.len() as u16, 1.0));
            let weights = span.map(|index| &deformer.weights[index as usize]);
            let weights = weights.map(|weight| (weight.cluster_index as u16, weight.weight as f32));
            weights.chain(unbound).chain(std::iter::repeat((0, 0.0))).take(self.influences())
        };
        points.iter().flat_map(of_point).unzip()
    }
}
