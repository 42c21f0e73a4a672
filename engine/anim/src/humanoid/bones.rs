//! The mannequin's joints.

use glam::Vec3;
use sinew_core::Transform;

use crate::{Error, Skeleton};

pub(super) const ROOT: usize = 0;
pub(super) const HIPS: usize = 1;
pub(super) const SPINE: usize = 2;
pub(super) const CHEST: usize = 3;
pub(super) const NECK: usize = 4;
pub(super) const HEAD: usize = 5;

// The left side's joints. `Side::joint` gives the right side's.
pub(super) const SHOULDER: usize = 6;
pub(super) const UPPER_ARM: usize = 7;
pub(super) const FOREARM: usize = 8;
pub(super) const HAND: usize = 9;
pub(super) const THIGH: usize = 10;
pub(super) const SHIN: usize = 11;
pub(super) const FOOT: usize = 12;
pub(super) const TOES: usize = 13;

/// A name, a parent and a position in model space, in metres.
type Joint = (&'static str, usize, [f32; 3]);

const TRUNK: [Joint; 6] = [
    ("root", ROOT, [0.0, 0.0, 0.0]),
    ("hips", ROOT, [0.0, 0.98, 0.0]),
    ("spine", HIPS, [0.0, 1.1, 0.0]),
    ("chest", SPINE, [0.0, 1.27, 0.0]),
    ("neck", CHEST, [0.0, 1.51, 0.0]),
    ("head", NECK, [0.0, 1.6, 0.0]),
];

const LEFT_SIDE: [Joint; 8] = [
    ("shoulder", CHEST, [0.04, 1.44, 0.0]),
    ("upper_arm", SHOULDER, [0.19, 1.44, 0.0]),
    ("forearm", UPPER_ARM, [0.48, 1.44, 0.0]),
    ("hand", FOREARM, [0.73, 1.44, 0.0]),
    ("thigh", HIPS, [0.09, 0.93, 0.0]),
    ("shin", THIGH, [0.09, 0.5, 0.0]),
    ("foot", SHIN, [0.09, 0.08, 0.0]),
    ("toes", FOOT, [0.09, 0.02, 0.13]),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Left,
    Right,
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// This side's version of a joint of the left side or the trunk.
    pub(super) fn joint(self, left: usize) -> usize {
        if self == Self::Right && left >= TRUNK.len() { left + LEFT_SIDE.len() } else { left }
    }

    /// 1 for the left and -1 for the right.
    pub(super) fn sign(self) -> f32 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    /// This side's version of a point on the left.
    pub(super) fn point(self, left: impl Into<Vec3>) -> Vec3 {
        left.into() * Vec3::new(self.sign(), 1.0, 1.0)
    }
}

/// Where a joint of the left side or the trunk rests, in model space.
pub(super) fn rest_position(joint: usize) -> Vec3 {
    TRUNK.get(joint).unwrap_or_else(|| &LEFT_SIDE[joint - TRUNK.len()]).2.into()
}

pub(super) fn skeleton() -> Result<Skeleton, Error> {
    let (mut names, mut parents, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    let groups = [("", &TRUNK[..], Side::Left), ("left_", &LEFT_SIDE, Side::Left), ("right_", &LEFT_SIDE, Side::Right)];
    for (prefix, joints, side) in groups {
        for &(name, parent, position) in joints {
            parents.push((!names.is_empty()).then(|| side.joint(parent)));
            names.push(format!("{prefix}{name}"));
            rest.push(Transform::from_position(side.point(Vec3::from(position) - rest_position(parent))));
        }
    }
    Skeleton::new(&names, &parents, &rest)
}
