//! A scene at rest as one triangle mesh. It needs no skeleton, so it may have any number of nodes.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use sinew_anim::Mesh;

use super::buffers::Source;
use super::item;
use super::nodes::Tree;
use super::parts::{cached, check_influences, read_skin};
use super::primitive::primitives;
use crate::error::{Fault, Outcome, ensure};
use crate::{LevelMesh, Units};

pub(super) fn read(source: &Source, tree: &Tree, units: &Units) -> Outcome<LevelMesh> {
    let document = source.document;
    let mut world = vec![Affine3A::IDENTITY; document.nodes.len()];
    for &node in &tree.order {
        let parent = tree.parents[node].map_or(units.matrix(), |parent| world[parent]);
        world[node] = parent * document.nodes[node].affine(node)?;
    }

    let (mut level, mut plain_meshes) = (LevelMesh::default(), BTreeMap::new());
    for (index, node, mesh_index) in tree.mesh_nodes(document) {
        let place = format!("nodes[{index}]");
        let via_node = |fault: Fault| fault.via(&place);
        let instances = node.instances(source).map_err(via_node)?;
        let first_vertex = level.vertices.len();
        for (primitive, reader) in primitives(source, mesh_index).map_err(via_node)? {
            if let Some(skin) = node.skin.filter(|_| reader.has_influences()) {
                let (mesh, bones) = (reader.mesh(true)?, bone_matrices(source, &world, skin).map_err(via_node)?);
                check_influences(&mesh, bones.len(), index)?;
                let mirrored = bones[mesh.joints().first().copied().map_or(0, usize::from)].matrix3.determinant() < 0.0;
                level.add(
                    skinned(&mesh, morphed(&mesh, node.rest_weights(document)), &bones),
                    mesh.indices(),
                    mirrored,
                );
                continue;
            }
            let geometry = if reader.has_morph_targets() {
                let mesh = reader.mesh(false)?;
                Rc::new((morphed(&mesh, node.rest_weights(document)), mesh.indices().to_vec()))
            } else {
                cached(&mut plain_meshes, (mesh_index, primitive), || {
                    let positions: Vec<Vec3> = reader.positions()?.into_iter().map(Vec3::from).collect();
                    let indices = reader.indices(positions.len())?;
                    Ok(Rc::new((positions, indices)))
                })?
            };
            let (positions, indices) = &*geometry;
            source.budget.spend(
                instances.len(),
                1 + size_of_val(&positions[..]) + size_of_val(&indices[..]),
                &place,
            )?;
            for &instance in instances.iter().filter(|_| !indices.is_empty()) {
                let matrix = world[index] * instance;
                let mirrored = matrix.matrix3.as_dmat3().determinant() < 0.0;
                level.add(positions.iter().map(|&position| matrix.transform_point3(position)), indices, mirrored);
            }
        }
        let finite = level.vertices[first_vertex..].iter().all(|vertex| vertex.is_finite());
        ensure!(finite, place, "its transform takes vertices to infinity");
    }
    ensure!(!level.triangles.is_empty(), "scene", "it has no triangles");
    Ok(level)
}

fn bone_matrices(source: &Source, world: &[Affine3A], skin: usize) -> Outcome<Vec<Affine3A>> {
    let (joints, inverse_binds) = read_skin(source, skin)?;
    let bone = |(&joint, inverse_bind)| Ok(*item(world, "nodes", joint)? * Affine3A::from_mat4(inverse_bind));
    joints.iter().zip(inverse_binds).map(bone).collect()
}

fn morphed(mesh: &Mesh, weights: &[f32]) -> Vec<Vec3> {
    let mut positions = mesh.positions().to_vec();
    for (target, &weight) in mesh.morph_targets().iter().zip(weights) {
        positions.iter_mut().zip(target.positions()).for_each(|(position, &offset)| *position += offset * weight);
    }
    positions
}

fn skinned(mesh: &Mesh, positions: Vec<Vec3>, bones: &[Affine3A]) -> impl Iterator<Item = Vec3> {
    let per_vertex = mesh.influences_per_vertex();
    let influences = mesh.joints().chunks(per_vertex).zip(mesh.weights().chunks(per_vertex));
    positions.into_iter().zip(influences).map(|(position, (joints, weights))| {
        let moved = joints.iter().map(|&joint| bones[usize::from(joint)].transform_point3(position));
        moved.zip(weights).map(|(position, &weight)| position * weight).sum()
    })
}
