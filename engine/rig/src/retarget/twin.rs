//! One skeleton in two rest poses, as when a clip's file rests in its first frame and its character's in a T-pose.

use std::sync::Arc;

use super::rig::Data;
use crate::Rig;

/// Offsets are the same within this share of the leg's length.
const SAME: f32 = 5e-3;

impl Data {
    /// A joint's offset from its carrier in the carrier's own axes, which no pose changes, in leg lengths.
    fn own_offset(&self, joint: usize) -> Option<glam::Vec3> {
        let (carrier, rest) = (self.carriers[joint]?, self.skeleton.rest_model_pose());
        Some(
            self.rest_rotations[carrier].conjugate() * (rest.position(joint) - rest.position(carrier))
                / self.leg_length,
        )
    }

    /// A joint's place at rest against the hips, in the template's axes and in leg lengths.
    fn rest_place(&self, joint: usize) -> glam::Vec3 {
        let rest = self.skeleton.rest_model_pose();
        self.stage.conjugate() * (rest.position(joint) - rest.position(self.hips)) / self.leg_length
    }
}

impl Rig {
    /// If `other` has the same bones with the same offsets, this rig with the T-pose and the floor of that one. Each
    /// joint then takes its twin's very rotation, which T-poses that are worked out apart would only come near.
    pub(super) fn as_twin_of(&self, other: &Self) -> Option<Self> {
        let (own, its) = (&*self.0, &*other.0);
        let (map, its_map) = own.map.as_ref().zip(its.map.as_ref())?;
        let bones = map.bones().filter_map(|(bone, joint)| Some((joint, its_map.joint(bone)?)));
        let bones = Vec::from_iter(bones.filter(|&(joint, _)| joint != own.hips));
        let has_offset = |&(joint, twin): &(usize, usize)| {
            own.own_offset(joint).zip(its.own_offset(twin)).is_some_and(|(a, b)| a.distance(b) < SAME)
        };
        if !bones.iter().all(has_offset) {
            return None;
        }
        // In one pose, rotations differ only by the bones' rolls, which must not carry over.
        if bones.iter().all(|&(joint, twin)| own.rest_place(joint).distance(its.rest_place(twin)) < SAME) {
            return Some(self.clone());
        }
        let namesake = |joint: usize| Some((joint, its.skeleton.joint(&own.skeleton.names()[joint]).ok()?));
        let others =
            own.order.iter().filter(|&&joint| own.carries(own.hips, joint)).filter_map(|&joint| namesake(joint));
        let mut twin = own.clone();
        for (joint, other) in others.filter(has_offset).chain(bones).chain([(own.hips, its.hips)]) {
            twin.t_rotations[joint] =
                its.t_rotations[other] * its.rest_rotations[other] * own.rest_rotations[joint].conjugate();
        }
        twin.ankle_height = its.ankle_height * own.leg_length / its.leg_length;
        Some(Self(Arc::new(twin)))
    }
}
