//! One pose in the template's terms, which no longer depend on the source's units, axes, rest pose or bone rolls.

use glam::{Quat, Vec3};
use sinew_anim::{ModelPose, Pose};

use super::rig::Data;

#[derive(Clone, Default)]
pub(super) struct Frame {
    /// How each of the source's joints is turned from the T-pose.
    pub turns: Vec<Quat>,
    /// Where each is, in leg lengths, with a standing ankle at height zero.
    pub places: Vec<Vec3>,
    /// Each joint's own scale, and the curves.
    pub local: Pose,
}

impl Frame {
    pub fn read(&mut self, rig: &Data, local: &Pose, model: &mut ModelPose) {
        model.update(&rig.skeleton, local);
        let (into_template, joints) = (rig.stage.conjugate(), 0..rig.skeleton.joint_count());
        let turn = |joint: usize| {
            let from_rest = model.rotation(joint) * rig.rest_rotations[joint].conjugate();
            (into_template * from_rest * rig.t_rotations[joint].conjugate()).normalize()
        };
        let place = |joint| (into_template * model.position(joint) - Vec3::Y * rig.ankle_height) / rig.leg_length;
        self.turns.clear();
        self.turns.extend(joints.clone().map(turn));
        self.places.clear();
        self.places.extend(joints.map(place));
        self.local.clone_from(local);
    }
}
