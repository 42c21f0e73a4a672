//! A model's skin as evenly spread points, each with the joint that moves it most.

use sinew_anim::{Model, ModelPose, Part, Skeleton};
use sinew_core::Aabb;
use sinew_core::glam::Vec3;

/// Samples are about this share of the model's size apart, or closer.
const SPACING: f32 = 1.0 / 60.0;
const MOST_DIVISIONS: usize = 8;
const SAMPLES_ALONG_A_BONE: usize = 8;

#[derive(Debug, Clone, Copy)]
pub(super) struct Sample {
    /// In model space.
    pub point: Vec3,
    /// The area that it stands for.
    pub area: f32,
    pub joint: usize,
    /// Whether its mesh follows one joint, as props do.
    pub is_rigid: bool,
}

#[derive(Default)]
pub(super) struct Surface {
    pub samples: Vec<Sample>,
}

/// The diagonal of the box around some points.
pub(super) fn size_of(points: impl IntoIterator<Item = Vec3>) -> f32 {
    let bounds = Aabb::of_points(points);
    (bounds.max - bounds.min).max(Vec3::ZERO).length()
}

/// A vertex's joints in the part's skin, with their weights.
fn influences(part: &Part, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
    let count = part.mesh().influences_per_vertex();
    let range = vertex * count..(vertex + 1) * count;
    let joints = part.mesh().joints().get(range.clone()).unwrap_or_default();
    let listed = joints.iter().zip(part.mesh().weights().get(range).unwrap_or_default());
    listed.map(|(&joint, &weight)| (usize::from(joint), weight)).chain(joints.is_empty().then_some((0, 1.0)))
}

/// The joint with the most weight at a point of a triangle.
fn strongest_joint(part: &Part, corners: [usize; 3], shares: Vec3) -> usize {
    let all = || {
        let of_corner = |(corner, share)| influences(part, corner).map(move |(bone, weight)| (bone, weight * share));
        corners.into_iter().zip(shares.to_array()).flat_map(of_corner).filter(|&(_, weight): &(_, f32)| weight > 0.0)
    };
    let total = |bone| all().filter(|&(other, _)| other == bone).map(|(_, weight)| weight).sum::<f32>();
    let strongest = all().map(|(bone, _)| (total(bone), bone)).max_by(|a, b| a.0.total_cmp(&b.0));
    part.skin().joints()[strongest.map_or(0, |(_, bone)| bone)]
}

impl Surface {
    pub fn of(model: &Model, pose: &ModelPose) -> Self {
        let vertices: Vec<Vec<Vec3>> = model.parts().iter().map(|part| part.posed(pose, &[])).collect();
        let spacing = SPACING * size_of(vertices.iter().flatten().copied());
        let mut surface = Self::default();
        for (part, vertices) in model.parts().iter().zip(&vertices) {
            for triangle in part.mesh().indices().as_chunks::<3>().0 {
                surface.add_triangle(part, vertices, triangle.map(|corner| corner as usize), spacing);
            }
        }
        surface
    }

    /// Stands in for the skin of a model that has none: points along its bones, whose areas are lengths.
    pub fn of_bones(skeleton: &Skeleton) -> Self {
        let (pose, mut samples) = (skeleton.rest_model_pose(), Vec::new());
        for (child, joint) in (0..skeleton.joint_count()).filter_map(|child| Some((child, skeleton.parent(child)?))) {
            let (from, to) = (pose.position(joint), pose.position(child));
            let area = from.distance(to) / SAMPLES_ALONG_A_BONE as f32;
            let points =
                (0..SAMPLES_ALONG_A_BONE).map(|step| from.lerp(to, (step as f32 + 0.5) / SAMPLES_ALONG_A_BONE as f32));
            samples.extend(points.filter(|_| area > 0.0).map(|point| Sample { point, area, joint, is_rigid: false }));
        }
        Self { samples }
    }

    fn add_triangle(&mut self, part: &Part, vertices: &[Vec3], corners: [usize; 3], spacing: f32) {
        let [a, b, c] = corners.map(|corner| vertices[corner]);
        let area = 0.5 * (b - a).cross(c - a).length();
        if !area.is_normal() {
            return;
        }
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let divisions = ((longest / spacing).ceil() as usize).clamp(1, MOST_DIVISIONS);
        let (area, is_rigid) = (area / (divisions * (divisions + 1) / 2) as f32, part.skin().joints().len() == 1);
        for first in 0..divisions {
            for second in 0..divisions - first {
                let steps = Vec3::from([first, second, divisions - 1 - first - second].map(|steps| steps as f32));
                let shares = (steps + 1.0 / 3.0) / divisions as f32;
                let point = a * shares.x + b * shares.y + c * shares.z;
                self.samples.push(Sample { point, area, joint: strongest_joint(part, corners, shares), is_rigid });
            }
        }
    }

    /// The samples of each of `count` parts, given the part that owns each joint.
    pub fn by_part(&self, owners: &[Option<usize>], count: usize) -> Vec<Vec<Sample>> {
        let mut parts = vec![Vec::new(); count];
        for sample in &self.samples {
            owners[sample.joint].into_iter().for_each(|part| parts[part].push(*sample));
        }
        parts
    }
}

pub(super) fn area_of<'a>(samples: impl IntoIterator<Item = &'a Sample>) -> f32 {
    samples.into_iter().map(|sample| sample.area).sum()
}

/// Drops the rigid meshes of a part whose skinned ones have over `share` of their area: they are what it holds or wears.
pub(super) fn drop_props(samples: &mut Vec<Sample>, share: f32) {
    let area = |is_rigid| area_of(samples.iter().filter(|sample| sample.is_rigid == is_rigid));
    if area(false) > share * area(true) {
        samples.retain(|sample| !sample.is_rigid);
    }
}
