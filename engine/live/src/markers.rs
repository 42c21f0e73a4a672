//! The landmarks that a perfect pose model would see on a character.

use glam::{Quat, Vec3};
use sinew_anim::ModelPose;
use sinew_rig::{Bone, Rig, Side};

use crate::body::{ANKLE_HEIGHT, LEG_LENGTH};
use crate::landmarks::{BODY_POINTS, of, point};
use crate::{Error, Landmark};

type Marker = (usize, fn(Side) -> Bone, [f32; 3]);

/// Each left landmark's bone, and its offset from that bone in the T-pose of a body 1.8 m tall.
const MARKERS: [Marker; 12] = [
    (point::EYE, |_| Bone::Head, [0.03, 0.09, 0.09]),
    (point::EAR, |_| Bone::Head, [0.075, 0.07, 0.0]),
    (point::SHOULDER, Bone::UpperArm, [0.0; 3]),
    (point::ELBOW, Bone::Forearm, [0.0; 3]),
    (point::WRIST, Bone::Hand, [0.0; 3]),
    (point::LITTLE, Bone::Hand, [0.09, 0.0, -0.03]),
    (point::INDEX, Bone::Hand, [0.09, 0.0, 0.03]),
    (point::HIP, Bone::Thigh, [0.0; 3]),
    (point::KNEE, Bone::Shin, [0.0; 3]),
    (point::ANKLE, Bone::Foot, [0.0; 3]),
    (point::HEEL, Bone::Foot, [0.0, -ANKLE_HEIGHT, -0.05]),
    (point::TOE, Bone::Foot, [0.0, -ANKLE_HEIGHT, 0.18]),
];
const NOSE: Vec3 = Vec3::new(0.0, 0.05, 0.11);

/// MediaPipe's 33 landmarks on a posed humanoid, in its model space: to test a set-up without a camera.
/// Those that posing ignores, such as the mouth's, have no confidence.
pub fn landmarks_of(rig: &Rig, pose: &ModelPose) -> Result<Vec<Landmark>, Error> {
    let map = rig.map().filter(|_| pose.matrices().len() == rig.skeleton().joint_count());
    let map = map.ok_or_else(|| Error::Invalid("landmarks need a humanoid and a pose of its own".to_owned()))?;
    let (rest, size) = (rig.skeleton().rest_model_pose(), map.leg_length() / LEG_LENGTH);
    let on = |bone, offset: Vec3| {
        let joint = map.joint(bone).unwrap_or_default();
        let turn: Quat = pose.rotation(joint) * rest.rotation(joint).conjugate() * map.t_rotation(joint).conjugate();
        Landmark { position: pose.position(joint) + turn * offset * size, confidence: 1.0 }
    };
    let mut points = vec![Landmark::default(); BODY_POINTS];
    points[point::NOSE] = on(Bone::Head, NOSE);
    for side in Side::BOTH {
        for (left, bone, [x, y, z]) in MARKERS {
            points[of(side, left)] = on(bone(side), Vec3::new(x * side.sign(), y, z));
        }
    }
    Ok(points)
}
