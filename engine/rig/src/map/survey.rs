//! The evidence that a model offers: poses from its clips, the flesh that each joint moves, and its names.

use glam::{Quat, Vec3};
use sinew_anim::{Model, ModelPose, Part, Skeleton, Target};

use super::names::{Hint, Kind};

const SAMPLED_POSES: usize = 64;
/// Exporters leave stray weights below this.
const LEAST_WEIGHT: f32 = 0.05;

pub(crate) struct Survey<'a> {
    pub model: &'a Model,
    pub skeleton: &'a Skeleton,
    /// The rest pose, then poses from all over the clips.
    poses: Vec<ModelPose>,
    /// The centre at rest of the vertices that each joint moves.
    flesh: Vec<Option<Vec3>>,
    has_flesh: bool,
    /// Leaves that only hold a rigid mesh, which counts as their parent's flesh.
    is_prop: Vec<bool>,
    is_turned: Vec<bool>,
    hints: Vec<Hint>,
}

impl<'a> Survey<'a> {
    pub fn new(model: &'a Model) -> Self {
        let skeleton = model.skeleton();
        let is_prop = props(model);
        let flesh = flesh(model, &is_prop);
        let mut is_turned = vec![false; skeleton.joint_count()];
        for track in model.clips().iter().flat_map(|clip| clip.tracks()) {
            if let Target::Rotation(joint) = track.target() {
                is_turned[joint] |= track.values().chunks(4).any(|key| *key != track.values()[..4]);
            }
        }
        let hints = skeleton.names().iter().map(|name| Hint::of(name)).collect();
        let has_flesh = flesh.iter().flatten().count() > 1;
        Self { model, skeleton, poses: poses(model), flesh, has_flesh, is_prop, is_turned, hints }
    }

    pub fn rest(&self) -> &ModelPose {
        &self.poses[0]
    }

    /// The rest pose and those from the clips.
    pub fn poses(&self) -> &[ModelPose] {
        &self.poses
    }

    pub fn clip_poses(&self) -> &[ModelPose] {
        &self.poses[1..]
    }

    /// The mean of a measure over all the poses.
    pub fn mean(&self, measure: impl Fn(&ModelPose) -> f32) -> f32 {
        self.poses.iter().map(measure).sum::<f32>() / self.poses.len() as f32
    }

    pub fn position(&self, joint: usize) -> Vec3 {
        self.rest().position(joint)
    }

    pub fn offset(&self, from: usize, to: usize) -> Vec3 {
        self.position(to) - self.position(from)
    }

    pub fn distance(&self, from: usize, to: usize) -> f32 {
        self.offset(from, to).length()
    }

    /// How a joint has turned from its rest, in model space.
    pub fn turn(&self, pose: &ModelPose, joint: usize) -> Quat {
        pose.rotation(joint) * self.rest().rotation(joint).conjugate()
    }

    pub fn flesh(&self, joint: usize) -> Option<Vec3> {
        self.flesh[joint]
    }

    /// Whether the model has a mesh that its joints move.
    pub fn has_flesh(&self) -> bool {
        self.has_flesh
    }

    pub fn is_prop(&self, joint: usize) -> bool {
        self.is_prop[joint]
    }

    /// Whether nothing shows that the joint is a bone: it moves no flesh or, where there is none, no clip turns it.
    pub fn is_idle(&self, joint: usize) -> bool {
        if self.has_flesh { self.flesh[joint].is_none() } else { !self.is_turned[joint] }
    }

    pub(super) fn hint(&self, joint: usize) -> Hint {
        self.hints[joint]
    }

    pub(super) fn is_named(&self, joint: usize, kind: Kind) -> bool {
        self.hints[joint].kind == Some(kind)
    }
}

fn poses(model: &Model) -> Vec<ModelPose> {
    let (skeleton, clips) = (model.skeleton(), model.clips());
    let mut poses = vec![skeleton.rest_model_pose().clone()];
    let mut local = skeleton.rest_pose().clone();
    for sample in (0..SAMPLED_POSES).filter(|_| !clips.is_empty()) {
        let place = (sample as f32 + 0.5) / SAMPLED_POSES as f32 * clips.len() as f32;
        let clip = &clips[place as usize];
        clip.sample(clip.start() + place.fract() * clip.duration(), &mut local);
        poses.push(ModelPose::new(skeleton, &local));
    }
    poses
}

fn props(model: &Model) -> Vec<bool> {
    let skeleton = model.skeleton();
    let (rigid, skinned): (Vec<&Part>, Vec<&Part>) =
        model.parts().iter().partition(|part| part.mesh().influences_per_vertex() == 0);
    let mut holds_mesh = vec![false; skeleton.joint_count()];
    rigid.iter().for_each(|part| holds_mesh[part.skin().joints()[0]] = true);
    // In a figure made of meshes that hang from each other, the leaves are its hands and feet.
    let hangs_from_bone = |joint| skeleton.parent(joint).is_some_and(|parent| !holds_mesh[parent]);
    let joints = || 0..skeleton.joint_count();
    let mut is_prop: Vec<bool> = joints().map(|joint| holds_mesh[joint] && hangs_from_bone(joint)).collect();
    let bones = skinned.iter().flat_map(|part| part.skin().joints().iter().copied());
    bones.chain(joints().filter_map(|joint| skeleton.parent(joint))).for_each(|joint| is_prop[joint] = false);
    is_prop
}

fn flesh(model: &Model, is_prop: &[bool]) -> Vec<Option<Vec3>> {
    let mut sums = vec![(Vec3::ZERO, 0.0); is_prop.len()];
    for_each_influence(model, |joint, position, weight| {
        let joint = model.skeleton().parent(joint).filter(|_| is_prop[joint]).unwrap_or(joint);
        sums[joint] = (sums[joint].0 + position * weight, sums[joint].1 + weight);
    });
    sums.into_iter().map(|(sum, weight)| (weight > 0.0).then(|| sum / weight)).collect()
}

/// Visits each joint's pull on each vertex, with where that joint puts the vertex at rest.
pub(crate) fn for_each_influence(model: &Model, mut visit: impl FnMut(usize, Vec3, f32)) {
    let rest = model.skeleton().rest_model_pose().matrices();
    for part in model.parts() {
        let (mesh, skin) = (part.mesh(), part.skin());
        let mut pull = |bone: usize, position: Vec3, weight: f32| {
            let joint = skin.joints()[bone];
            visit(joint, rest[joint].transform_point3(skin.inverse_binds()[bone].transform_point3(position)), weight);
        };
        let count = mesh.influences_per_vertex();
        for (vertex, &position) in mesh.positions().iter().enumerate() {
            if count == 0 {
                pull(0, position, 1.0);
            }
            for slot in (vertex * count..(vertex + 1) * count).filter(|&slot| mesh.weights()[slot] >= LEAST_WEIGHT) {
                pull(usize::from(mesh.joints()[slot]), position, mesh.weights()[slot]);
            }
        }
    }
}
