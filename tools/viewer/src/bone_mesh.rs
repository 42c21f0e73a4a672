//! A body of bones for a model that has no mesh, such as a motion file.

use sinew::Model;
use sinew::anim::{Error, Mesh, Part, Skin};
use sinew::glam::{Mat4, Vec3};

/// Where along a bone it is thickest, and its radius there, as shares of its length.
const WAIST: f32 = 0.2;
const THICKNESS: f32 = 0.11;
/// No bone is thicker than this share of the whole skeleton's size.
const MAX_THICKNESS: f32 = 0.022;
/// An octahedron over its root, its tip and the four corners of its waist.
const FACES: [[usize; 3]; 8] = [[0, 3, 2], [0, 4, 3], [0, 5, 4], [0, 2, 5], [1, 2, 3], [1, 3, 4], [1, 4, 5], [1, 5, 2]];

/// The model itself if it has a mesh, or else its skeleton with a pointed bone from each joint to each of its children.
pub(crate) fn visible(model: &Model) -> Model {
    if model.vertex_count() > 0 { model.clone() } else { of_bones(model).unwrap_or_else(|_| model.clone()) }
}

fn of_bones(model: &Model) -> Result<Model, Error> {
    let skeleton = model.skeleton();
    let joints: Vec<usize> = (0..skeleton.joint_count()).collect();
    let rest = skeleton.rest_model_pose();
    let size = 2.0 * sinew::Aabb::of_points(joints.iter().map(|&joint| rest.position(joint))).half_extents().length();

    let (mut positions, mut normals, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for (child, parent) in joints.iter().filter_map(|&joint| Some((joint, skeleton.parent(joint)?))) {
        let tip = skeleton.rest_pose().position(child);
        let Some(direction) = tip.try_normalize() else { continue };
        let limit = MAX_THICKNESS * size / rest.transform(parent).scale.abs().max_element();
        let (radius, (first, second)) = ((THICKNESS * tip.length()).min(limit), direction.any_orthonormal_pair());
        let [a, b, c, d] = [first, second, -first, -second].map(|aside| tip * WAIST + aside * radius);
        let corners = [Vec3::ZERO, tip, a, b, c, d];
        for [a, b, c] in FACES.map(|face| face.map(|corner| corners[corner])) {
            positions.extend([a, b, c]);
            normals.extend([(b - a).cross(c - a).normalize_or(direction); 3]);
            owners.extend([parent as u16; 3]);
        }
    }
    let indices: Vec<u32> = (0..positions.len() as u32).collect();
    let mesh = Mesh::builder(&positions, &indices).normals(&normals).influences(1, &owners, &vec![1.0; owners.len()]);
    let skin = Skin::new(&joints, &vec![Mat4::IDENTITY; joints.len()])?;
    Model::new(skeleton, vec![Part::skinned(mesh.build()?, skin)], Vec::new())
}
