//! The one body that every source poses, before it is retargeted.

use std::sync::LazyLock;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_anim::{Model, Pose, Skeleton};
use sinew_core::Transform;
use sinew_rig::{Bone, Finger, Rig, Side};

/// From the hip joint to the ankle, in metres.
pub(crate) const LEG_LENGTH: f32 = 0.85;
/// From between the hip joints to between the shoulder joints.
pub(crate) const TORSO_LENGTH: f32 = 0.51;
pub(crate) const ANKLE_HEIGHT: f32 = 0.08;
/// From the hips to the point between the hip joints.
pub(crate) const HIPS_TO_CENTRE: Vec3 = Vec3::new(0.0, -0.05, 0.0);

/// Parents first. A bone's place here is its joint in [`RIG`].
pub(crate) static BONES: LazyLock<Vec<Bone>> = LazyLock::new(|| Bone::all().collect());

pub(crate) static RIG: LazyLock<Rig> = LazyLock::new(|| {
    let names: Vec<String> = BONES.iter().map(Bone::to_string).collect();
    let parents: Vec<_> = BONES.iter().map(|bone| bone.parent().map(index)).collect();
    let rest: Vec<_> = BONES.iter().map(|&bone| Transform::from_position(offset(bone))).collect();
    let model = Skeleton::new(&names, &parents, &rest).and_then(|bones| Model::new(&bones, Vec::new(), Vec::new()));
    Rig::detect(&model.expect("the body is a tree")).expect("the body is a humanoid")
});

pub(crate) fn index(bone: Bone) -> usize {
    BONES.iter().position(|&known| known == bone).unwrap_or(0)
}

/// From a bone's parent to it in the T-pose, in metres.
pub(crate) fn offset(bone: Bone) -> Vec3 {
    let on_the_left = match bone {
        Bone::Hips => [0.0, 0.98, 0.0],
        Bone::Spine | Bone::Chest | Bone::UpperChest => [0.0, 0.12, 0.0],
        Bone::Neck => [0.0, 0.17, 0.0],
        Bone::Head => [0.0, 0.09, 0.0],
        Bone::Shoulder(_) => [0.04, 0.1, 0.0],
        Bone::UpperArm(_) => [0.15, 0.0, 0.0],
        Bone::Forearm(_) => [0.29, 0.0, 0.0],
        Bone::Hand(_) => [0.25, 0.0, 0.0],
        Bone::Thigh(_) => [0.09, -0.05, 0.0],
        Bone::Shin(_) => [0.0, -0.43, 0.0],
        Bone::Foot(_) => [0.0, -0.42, 0.0],
        Bone::Toes(_) => [0.0, -0.06, 0.13],
        Bone::Finger(_, Finger::Thumb, _) => [0.025, 0.0, 0.025],
        Bone::Finger(_, finger, 0) => [0.09, 0.0, 0.05 - 0.02 * finger as u8 as f32],
        Bone::Finger(..) => [0.03, 0.0, 0.0],
        _ => [0.0; 3],
    };
    Vec3::from(on_the_left) * Vec3::new(bone.side().map_or(1.0, Side::sign), 1.0, 1.0)
}

/// A pose of the humanoid template, on a body 1.8 m tall whose bones never change length.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BodyPose {
    pub(crate) hips: Vec3,
    /// Of each bone against its parent, from the T-pose.
    pub(crate) rotations: Vec<Quat>,
}

impl Default for BodyPose {
    fn default() -> Self {
        Self { hips: offset(Bone::Hips), rotations: vec![Quat::IDENTITY; BONES.len()] }
    }
}

impl BodyPose {
    /// A bone's rotation against its parent, from the T-pose.
    pub fn rotation(&self, bone: Bone) -> Quat {
        self.rotations[index(bone)]
    }

    /// A bone's rotation in the performer's space, from the T-pose.
    pub fn turn(&self, bone: Bone) -> Quat {
        bone.parent().map_or(Quat::IDENTITY, |parent| self.turn(parent)) * self.rotation(bone)
    }

    /// Where a bone starts in the performer's space, in metres.
    pub fn position(&self, bone: Bone) -> Vec3 {
        bone.parent().map_or(self.hips, |parent| self.position(parent) + self.turn(parent) * offset(bone))
    }

    pub(crate) fn to_pose(&self) -> Pose {
        let mut pose = RIG.skeleton().rest_pose().clone();
        pose.set_position(0, self.hips);
        self.rotations.iter().enumerate().for_each(|(joint, &rotation)| pose.set_rotation(joint, rotation));
        pose
    }

    pub(crate) fn from_pose(pose: &Pose) -> Self {
        Self { hips: pose.position(0), rotations: (0..BONES.len()).map(|joint| pose.rotation(joint)).collect() }
    }
}
