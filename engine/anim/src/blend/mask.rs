use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sinew_core::lanes::{BLOCK, Column};

use crate::{Error, Pose, Skeleton};

/// A weight from 0 to 1 for each joint and curve of a skeleton. A clone shares the data.
///
/// ```
/// # use sinew_anim::{Mask, Skeleton};
/// # let skeleton = Skeleton::new(&["hips", "spine", "head"], &[None, Some(0), Some(1)], &[Default::default(); 3])?;
/// let upper_body = Mask::none(&skeleton).subtree("spine", 1.0)?.joint("spine", 0.5)?;
/// assert_eq!([0, 1, 2].map(|joint| upper_body.weight(joint)), [0.0, 0.5, 1.0]);
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "StoredMask", try_from = "StoredMask")]
#[doc(alias = "bone mask")]
pub struct Mask(Arc<Weights>);

#[derive(Debug, Clone, PartialEq)]
struct Weights {
    skeleton: Skeleton,
    joints: Vec<Column>,
    curves: Vec<f32>,
}

impl Mask {
    /// Zero everywhere.
    pub fn none(skeleton: &Skeleton) -> Self {
        Self::filled(skeleton, 0.0)
    }

    /// One everywhere.
    pub fn all(skeleton: &Skeleton) -> Self {
        Self::filled(skeleton, 1.0)
    }

    fn filled(skeleton: &Skeleton, weight: f32) -> Self {
        let joints = vec![Column::splat(weight); skeleton.joint_count().div_ceil(BLOCK)];
        Self(Arc::new(Weights {
            skeleton: skeleton.clone(),
            joints,
            curves: vec![weight; skeleton.curve_names().len()],
        }))
    }

    /// Sets one joint's weight.
    pub fn joint(mut self, name: &str, weight: f32) -> Result<Self, Error> {
        self.set(self.0.skeleton.joint(name)?, checked(weight)?);
        Ok(self)
    }

    /// Sets the weight of a joint and all its descendants.
    pub fn subtree(mut self, name: &str, weight: f32) -> Result<Self, Error> {
        let skeleton = self.0.skeleton.clone();
        let (root, weight) = (skeleton.joint(name)?, checked(weight)?);
        for joint in (root..skeleton.joint_count()).filter(|&joint| skeleton.lineage(joint).any(|above| above == root))
        {
            self.set(joint, weight);
        }
        Ok(self)
    }

    /// Sets one float curve's weight.
    pub fn curve(mut self, name: &str, weight: f32) -> Result<Self, Error> {
        let curve = self.0.skeleton.curve(name)?;
        Arc::make_mut(&mut self.0).curves[curve] = checked(weight)?;
        Ok(self)
    }

    /// A joint's weight.
    #[inline]
    pub fn weight(&self, joint: usize) -> f32 {
        self.0.joints[joint / BLOCK].0[joint % BLOCK]
    }

    pub(crate) fn set(&mut self, joint: usize, weight: f32) {
        Arc::make_mut(&mut self.0).joints[joint / BLOCK].0[joint % BLOCK] = weight;
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }

    /// Each joint's weight, and each curve's.
    pub(crate) fn weights(&self) -> (&[f32], &[f32]) {
        (&bytemuck::cast_slice(&self.0.joints)[..self.0.skeleton.joint_count()], &self.0.curves)
    }

    #[inline]
    pub(super) fn fits(&self, pose: &Pose) -> bool {
        pose.has_shape_of(self.0.skeleton.rest_pose())
    }

    #[inline]
    pub(super) fn column(&self, block: usize) -> &Column {
        &self.0.joints[block]
    }

    #[inline]
    pub(super) fn curve_weight(&self, curve: usize) -> f32 {
        self.0.curves[curve]
    }
}

fn checked(weight: f32) -> Result<f32, Error> {
    let refuse = || Error::Argument(format!("a mask's weights must be from 0 to 1, not {weight}"));
    (0.0..=1.0).contains(&weight).then_some(weight).ok_or_else(refuse)
}

/// A mask as it is saved.
#[derive(Serialize, Deserialize)]
struct StoredMask {
    skeleton: Skeleton,
    joints: Vec<f32>,
    curves: Vec<f32>,
}

impl From<Mask> for StoredMask {
    fn from(mask: Mask) -> Self {
        let (joints, curves) = mask.weights();
        Self { skeleton: mask.0.skeleton.clone(), joints: joints.to_vec(), curves: curves.to_vec() }
    }
}

impl TryFrom<StoredMask> for Mask {
    type Error = Error;

    fn try_from(StoredMask { skeleton, joints, curves }: StoredMask) -> Result<Self, Error> {
        if (joints.len(), curves.len()) != (skeleton.joint_count(), skeleton.curve_names().len()) {
            return Err(Error::Argument("a mask does not fit its skeleton".to_owned()));
        }
        let mut mask = Self::none(&skeleton);
        for (joint, weight) in joints.into_iter().enumerate() {
            mask.set(joint, checked(weight)?);
        }
        Arc::make_mut(&mut mask.0).curves = curves.into_iter().map(checked).collect::<Result<_, _>>()?;
        Ok(mask)
    }
}
