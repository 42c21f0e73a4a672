//! The one humanoid that every skeleton is mapped to.
//!
//! It stands in a T-pose with +Y up, facing +Z, with its left towards +X and its palms down.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A side of the body, as the character sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Side {
    Left,
    Right,
}

impl Side {
    /// Left, then right.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// 1 for the left and -1 for the right: the side's x in the template.
    pub fn sign(self) -> f32 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Left { "left" } else { "right" })
    }
}

/// A finger of either hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Finger {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

impl Finger {
    /// From the thumb to the little finger.
    pub const ALL: [Self; 5] = [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Little];
    /// The most bones in a finger.
    pub(crate) const SEGMENTS: u8 = 3;
}

impl fmt::Display for Finger {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["thumb", "index", "middle", "ring", "little"][*self as usize])
    }
}

/// A bone of the humanoid template. It is written as in `left_upper_arm` or `right_index_2`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Bone {
    /// The pelvis, which carries the whole body.
    Hips,
    /// The lowest joint of the spine.
    Spine,
    /// The last of two spine joints, or the middle one of more.
    Chest,
    /// The last of three or more spine joints.
    UpperChest,
    /// The lowest joint of the neck.
    Neck,
    /// The skull.
    Head,
    /// The collar bone.
    Shoulder(Side),
    /// From the shoulder joint to the elbow.
    UpperArm(Side),
    /// From the elbow to the wrist.
    Forearm(Side),
    /// From the wrist.
    Hand(Side),
    /// From the hip joint to the knee.
    Thigh(Side),
    /// From the knee to the ankle.
    Shin(Side),
    /// From the ankle.
    Foot(Side),
    /// From the ball of the foot.
    Toes(Side),
    /// A finger's bone, counted from 0 at the knuckle. Its name counts from 1.
    Finger(Side, Finger, u8),
}

impl Bone {
    /// Every bone, parents first.
    pub fn all() -> impl Iterator<Item = Self> {
        let side = |side| {
            let arm = [Self::Shoulder, Self::UpperArm, Self::Forearm, Self::Hand].map(|bone| bone(side));
            let leg = [Self::Thigh, Self::Shin, Self::Foot, Self::Toes].map(|bone| bone(side));
            arm.into_iter().chain(leg).chain(Finger::ALL.into_iter().flat_map(move |finger| Self::finger(side, finger)))
        };
        let trunk = [Self::Hips, Self::Spine, Self::Chest, Self::UpperChest, Self::Neck, Self::Head];
        trunk.into_iter().chain(Side::BOTH.into_iter().flat_map(side))
    }

    pub(crate) fn finger(side: Side, finger: Finger) -> impl Iterator<Item = Self> {
        (0..Finger::SEGMENTS).map(move |segment| Self::Finger(side, finger, segment))
    }

    pub(crate) fn arm(side: Side) -> [Self; 3] {
        [Self::UpperArm(side), Self::Forearm(side), Self::Hand(side)]
    }

    pub(crate) fn leg(side: Side) -> [Self; 3] {
        [Self::Thigh(side), Self::Shin(side), Self::Foot(side)]
    }

    /// Whether the search needs it: the hips, the head and the three bones of each limb.
    pub(crate) fn is_required(self) -> bool {
        let is_in_limb = |side| Self::arm(side).contains(&self) || Self::leg(side).contains(&self);
        matches!(self, Self::Hips | Self::Head) || self.side().is_some_and(is_in_limb)
    }

    /// Its parent in the template, which a skeleton may lack.
    pub fn parent(self) -> Option<Self> {
        Some(match self {
            Self::Hips => return None,
            Self::Spine | Self::Thigh(_) => Self::Hips,
            Self::Chest => Self::Spine,
            Self::UpperChest => Self::Chest,
            Self::Neck | Self::Shoulder(_) => Self::UpperChest,
            Self::Head => Self::Neck,
            Self::UpperArm(side) => Self::Shoulder(side),
            Self::Forearm(side) => Self::UpperArm(side),
            Self::Hand(side) => Self::Forearm(side),
            Self::Shin(side) => Self::Thigh(side),
            Self::Foot(side) => Self::Shin(side),
            Self::Toes(side) => Self::Foot(side),
            Self::Finger(side, _, 0) => Self::Hand(side),
            Self::Finger(side, finger, segment) => Self::Finger(side, finger, segment - 1),
        })
    }

    /// Its side, or `None` in the trunk.
    pub fn side(self) -> Option<Side> {
        match self {
            Self::Hips | Self::Spine | Self::Chest | Self::UpperChest | Self::Neck | Self::Head => None,
            Self::Shoulder(side) | Self::UpperArm(side) | Self::Forearm(side) | Self::Hand(side) => Some(side),
            Self::Thigh(side) | Self::Shin(side) | Self::Foot(side) | Self::Toes(side) => Some(side),
            Self::Finger(side, ..) => Some(side),
        }
    }
}

impl fmt::Display for Bone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match *self {
            Self::Hips => "hips",
            Self::Spine => "spine",
            Self::Chest => "chest",
            Self::UpperChest => "upper_chest",
            Self::Neck => "neck",
            Self::Head => "head",
            Self::Shoulder(_) => "shoulder",
            Self::UpperArm(_) => "upper_arm",
            Self::Forearm(_) => "forearm",
            Self::Hand(_) => "hand",
            Self::Thigh(_) => "thigh",
            Self::Shin(_) => "shin",
            Self::Foot(_) => "foot",
            Self::Toes(_) => "toes",
            Self::Finger(_, finger, segment) => &format!("{finger}_{}", u32::from(segment) + 1),
        };
        match self.side() {
            Some(side) => formatter.pad(&format!("{side}_{name}")),
            None => formatter.pad(name),
        }
    }
}

impl FromStr for Bone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::all().find(|bone| bone.to_string() == name).ok_or_else(|| {
            Error::Argument(format!(
                "the template has no bone `{name}`: its bones are named like `hips`, `left_upper_arm` and `right_index_2`"
            ))
        })
    }
}
