//! The performer's size, measured at first and then fixed.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_rig::{Bone, Side};

use super::cloud::Fused;
use crate::BodyPose;
use crate::body::{ANKLE_HEIGHT, HIPS_TO_CENTRE, LEG_LENGTH, TORSO_LENGTH, offset};
use crate::landmarks::{of, point};

/// A length is the mean of this many readings, which is ten seconds' worth for two sides at 60 Hz.
const READINGS: f32 = 1200.0;
/// In metres. A shorter leg is a fault in the landmarks.
const SHORTEST_LEG: f32 = 0.1;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Length {
    mean: f32,
    count: f32,
}

impl Length {
    fn add(&mut self, ends: [Option<Vec3>; 2]) {
        if let ([Some(from), Some(to)], true) = (ends, self.count < READINGS) {
            self.count += 1.0;
            self.mean += (from.distance(to) - self.mean) / self.count;
        }
    }

    fn or(self, default: f32) -> f32 {
        if self.count > 0.0 { self.mean } else { default }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct BoneLengths {
    torso: Length,
    /// From the middle of the body to a hip joint, and to a shoulder joint.
    hip: Length,
    shoulder: Length,
    upper_arm: Length,
    forearm: Length,
    thigh: Length,
    shin: Length,
    /// Above the sole.
    ankle: Length,
}

impl BoneLengths {
    pub fn measure(&mut self, points: &[Fused]) {
        let seen = |side, left| Some(points[of(side, left)]).filter(|it| it.presence == 1.0).map(|it| it.position);
        let middle = |left| Some(seen(Side::Left, left)?.midpoint(seen(Side::Right, left)?));
        for side in Side::BOTH {
            let seen = |left| seen(side, left);
            self.torso.add([point::HIP, point::SHOULDER].map(middle));
            self.hip.add([middle(point::HIP), seen(point::HIP)]);
            self.shoulder.add([middle(point::SHOULDER), seen(point::SHOULDER)]);
            self.upper_arm.add([point::SHOULDER, point::ELBOW].map(seen));
            self.forearm.add([point::ELBOW, point::WRIST].map(seen));
            self.thigh.add([point::HIP, point::KNEE].map(seen));
            self.shin.add([point::KNEE, point::ANKLE].map(seen));
            if let [Some(ankle), Some(heel), Some(toe)] = [point::ANKLE, point::HEEL, point::TOE].map(seen) {
                let below = heel + (ankle - heel).project_onto_normalized((toe - heel).normalize_or_zero());
                self.ankle.add([Some(ankle), Some(below)]);
            }
        }
    }

    /// From the performer's metres to the tracked body's, and the height of the performer's ankles.
    fn proportions(&self) -> (f32, f32) {
        let leg = self.thigh.or(LEG_LENGTH / 2.0) + self.shin.or(LEG_LENGTH / 2.0);
        let scale = LEG_LENGTH / leg.max(SHORTEST_LEG);
        (scale, self.ankle.or(ANKLE_HEIGHT / scale))
    }

    /// Where the tracked body's hips are when the point between the performer's hip joints is at `centre`.
    pub fn hips_for(&self, pose: &BodyPose, centre: Vec3) -> Vec3 {
        let (scale, ankle) = self.proportions();
        (centre - Vec3::Y * ankle) * scale + Vec3::Y * ANKLE_HEIGHT - pose.rotation(Bone::Hips) * HIPS_TO_CENTRE
    }

    /// Where a bone starts when a body of this build takes the pose.
    pub fn position(&self, pose: &BodyPose, bone: Bone) -> Vec3 {
        let (scale, ankle) = self.proportions();
        let (usual, tall) = (offset(bone), self.torso.or(TORSO_LENGTH / scale) / TORSO_LENGTH);
        let Some(parent) = bone.parent() else {
            let to_centre = pose.rotation(Bone::Hips) * HIPS_TO_CENTRE;
            return (pose.hips + to_centre - Vec3::Y * ANKLE_HEIGHT) / scale + Vec3::Y * ankle - to_centre * tall;
        };
        let sized = |length: Length, usual: Vec3| usual.normalize() * length.or(usual.length() / scale);
        let own = match bone {
            Bone::Spine | Bone::Chest | Bone::UpperChest | Bone::Neck => usual * tall,
            Bone::Shoulder(_) => Vec3::Y * usual.y * tall,
            Bone::UpperArm(side) => sized(self.shoulder, usual + offset(Bone::Shoulder(side)).with_y(0.0)),
            Bone::Forearm(_) => sized(self.upper_arm, usual),
            Bone::Hand(_) => sized(self.forearm, usual),
            Bone::Thigh(_) => sized(self.hip, usual.with_y(0.0)) + HIPS_TO_CENTRE * tall,
            Bone::Shin(_) => sized(self.thigh, usual),
            Bone::Foot(_) => sized(self.shin, usual),
            _ => usual / scale,
        };
        self.position(pose, parent) + pose.turn(parent) * own
    }
}
