//! A soft body as a skinned mesh with a joint for each vertex. It has no normals, so viewers shade it flat.

use serde_json::json;
use sinew::anim::{Error, Mesh, Part, Skeleton, Skin};
use sinew::assets::{Asset, Material};
use sinew::glam::{Mat4, Vec3};
use sinew::{Model, StateHasher, Transform};

use super::{Baker, Failure, NODE_CHANNELS, Subject, add_channels, set};
use crate::soft_mesh::SoftMesh;

/// Linear red, green, blue and alpha.
const COLOUR: [f32; 4] = [0.05, 0.25, 0.55, 1.0];
/// A larger mesh is cut into parts of so many triangles, so that no skin has too many joints.
const TRIANGLES_PER_PART: usize = 10_000;

/// Its first joint is the root.
fn asset(vertices: &[Vec3], triangles: &[[u32; 3]], has_two_sides: bool) -> Result<Asset, Error> {
    let indices = Vec::from_iter(
        triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [a, c, b]].into_iter().take(1 + usize::from(has_two_sides))),
    );
    let joints = Vec::from_iter(0..=vertices.len());
    let names = Vec::from_iter(joints.iter().map(usize::to_string));
    let parents = Vec::from_iter(joints.iter().map(|&joint| (joint > 0).then_some(0)));
    let rest = Vec::from_iter([Vec3::ZERO].iter().chain(vertices).map(|&vertex| Transform::from_position(vertex)));
    let binds = Vec::from_iter(vertices.iter().map(|vertex| Mat4::from_translation(-vertex)));
    let (own, weights) = (Vec::from_iter((0..vertices.len()).map(|vertex| vertex as u16)), vec![1.0; vertices.len()]);
    let mesh = Mesh::builder(vertices, indices.as_flattened()).influences(1, &own, &weights).material(0).build()?;
    let part = Part::skinned(mesh, Skin::new(&joints[1..], &binds)?);
    let model = Model::new(&Skeleton::new(&names, &parents, &rest)?, vec![part], Vec::new())?;
    Ok(Asset::from(model).with_materials(vec![Material::new("soft", COLOUR)]))
}

/// The vertices that some triangles use, and those triangles among them.
///
/// Where triangles can tear, each has corners of its own, which meet once it has torn.
fn part_of(mesh: &SoftMesh, triangles: std::ops::Range<usize>, can_tear: bool) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (own, torn) = (&mesh.triangles[triangles.clone()], &mesh.torn[triangles]);
    if can_tear {
        let corners = own.iter().zip(torn).flat_map(|(&it, &is_torn)| if is_torn { [it[0]; 3] } else { it });
        let triangles = (0..own.len() as u32).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner));
        return (corners.map(|corner| mesh.vertices[corner as usize]).collect(), triangles.collect());
    }
    let mut used = own.as_flattened().to_vec();
    used.sort_unstable();
    used.dedup();
    let triangles =
        own.iter().map(|triangle| triangle.map(|corner| used.partition_point(|&it| it < corner) as u32)).collect();
    (used.iter().map(|&corner| mesh.vertices[corner as usize]).collect(), triangles)
}

impl<W> Baker<W> {
    /// It belongs to an entity, which has a number for each of its meshes.
    pub(super) fn capture_soft(
        &mut self,
        (entity, number): (sinew::hecs::Entity, usize),
        mesh: &SoftMesh,
        [can_tear, has_two_sides]: [bool; 2],
        name: &str,
    ) -> Result<(), Failure> {
        for first in (0..mesh.triangles.len()).step_by(TRIANGLES_PER_PART) {
            let (vertices, triangles) =
                part_of(mesh, first..mesh.triangles.len().min(first + TRIANGLES_PER_PART), can_tear);
            let key =
                (Subject::Soft(entity, number), [StateHasher::new().add_slice(&triangles).finish(), first as u64]);
            if !self.instances.contains_key(&key) {
                let prefab = self.document.add(asset(&vertices, &triangles, has_two_sides)?.to_gltf()?);
                let node = self.document.instantiate(&prefab);
                self.document.list("nodes")[node + prefab.joint_nodes[0]]["name"] = json!(name);
                self.document.roots.extend(prefab.roots.iter().map(|root| node + root));
                self.instances.insert(key, add_channels(&mut self.spool, node + prefab.joint_nodes[0]));
                prefab.joint_nodes[1..]
                    .iter()
                    .for_each(|joint| _ = self.spool.add(node + joint, "translation", &[0.0; 3]));
            }
            let root = self.instances[&key];
            set(&mut self.spool, root, Transform::IDENTITY);
            (root + NODE_CHANNELS..)
                .zip(vertices)
                .for_each(|(channel, vertex)| self.spool.set(channel, &vertex.to_array()));
        }
        Ok(())
    }
}
