//! Finds the wheels of a model.

use std::collections::BTreeMap;

use sinew_anim::Model;
use sinew_core::Aabb;
use sinew_core::glam::Vec3;
use sinew_vehicle::Wheel;

use crate::Error;

const WHEEL_WORDS: [&str; 3] = ["wheel", "tyre", "tire"];
const OTHER_WORDS: [&str; 8] = ["steering", "spare", "flywheel", "arch", "well", "house", "entire", "base"];
/// A wheel's length and height differ by less than this share.
const ROUNDNESS: f32 = 0.2;

/// The wheels of a model that faces +Z, from the front and +X first, each with the joint that draws it.
///
/// They are the meshes at or below a node that has `wheel`, `tyre` or `tire` in its name, and rest where the model has
/// them. A mesh that holds both wheels of an axle gives two.
pub fn find_wheels(model: &Model) -> Result<Vec<(usize, Wheel)>, Error> {
    let skeleton = model.skeleton();
    let has =
        |joint: usize, words: &[&str]| words.iter().any(|word| skeleton.names()[joint].to_lowercase().contains(word));
    let owner =
        |joint: usize| skeleton.lineage(joint).find(|&it| has(it, &WHEEL_WORDS)).filter(|&it| !has(it, &OTHER_WORDS));
    let (owners, mut meshes) =
        (Vec::from_iter((0..skeleton.joint_count()).map(owner)), BTreeMap::<usize, Vec<Vec3>>::new());
    for (joint, vertex) in model.vertices_by_joint(skeleton.rest_model_pose()) {
        owners[joint].into_iter().for_each(|owner| meshes.entry(owner).or_default().push(vertex));
    }
    let mut found = Vec::<(usize, Aabb)>::new();
    for (joint, bounds) in
        meshes.iter().flat_map(|(&joint, vertices)| halves(vertices).map(move |bounds| (joint, bounds)))
    {
        // A tyre and its rim are one wheel.
        match found
            .iter_mut()
            .find(|(_, other)| other.contains(&Aabb::around(bounds.centre(), Vec3::ZERO)) || bounds.contains(other))
        {
            Some((_, other)) => *other = other.union(&bounds),
            None => found.push((joint, bounds)),
        }
    }
    if found.is_empty() {
        return Err(Error::ModelWheels(
            "the model has no mesh whose node is named like `wheel`, `tyre` or `tire`".into(),
        ));
    }
    found.sort_by(|a, b| b.1.centre().z.total_cmp(&a.1.centre().z));
    for axle in found.chunk_by_mut(|a, b| a.1.min.z < b.1.centre().z) {
        axle.sort_by(|a, b| b.1.centre().x.total_cmp(&a.1.centre().x));
    }
    let wheel = |(joint, bounds): (usize, Aabb)| match bounds.half_extents() {
        half if (half.y - half.z).abs() < ROUNDNESS * half.y => {
            Ok((joint, Wheel::resting_at(bounds.centre(), half.y).width(2.0 * half.x)))
        }
        _ => Err(Error::ModelWheels(format!(
            "`{}` is not round about X; the model must face +Z",
            skeleton.names()[joint]
        ))),
    };
    found.into_iter().map(wheel).collect()
}

/// The bounds of a wheel, or of each end of a mesh that is wider than it is high and has no rim in its middle.
fn halves(vertices: &[Vec3]) -> impl Iterator<Item = Aabb> {
    let all = Aabb::of_points(vertices.iter().copied());
    let (middle, half) = (all.centre(), all.half_extents());
    let rim = vertices
        .iter()
        .copied()
        .filter(move |it| (it.y - middle.y).abs() > 0.5 * half.y || (it.z - middle.z).abs() > 0.5 * half.y);
    let sides = [1.0, -1.0].map(|side| Aabb::of_points(rim.clone().filter(|it| (it.x - middle.x) * side > 0.0)));
    // The two faces of one wide wheel have no thickness of their own.
    let is_pair =
        half.x > half.y && sides.iter().all(|side| side.half_extents().x > 0.0 && side.half_extents().x < 0.4 * half.x);
    if is_pair { sides.to_vec() } else { vec![all] }.into_iter()
}
