//! A character's body as capsules, with masses and joint limits, fitted to any skeleton and mesh.

mod biped;
mod capsule;
mod creature;
#[cfg(feature = "toml")]
mod file;
mod fit;
mod humanoid;
mod limits;
mod surface;

use std::sync::Arc;

pub(crate) use biped::Biped;
pub use capsule::Capsule;
pub(crate) use limits::Bend;
pub use limits::JointLimits;
use serde::{Deserialize, Serialize};
use sinew_anim::{Model, ModelPose, Skeleton};
use sinew_core::glam::Vec3;
use sinew_core::{Aabb, Isometry, StateHasher};
use sinew_rig::BoneMap;

use crate::Error;
use surface::Surface;

/// The parts of a character's body that have volume and mass. Ragdolls, hit boxes and cloth all use them.
///
/// It is immutable, and a clone shares the data. Lengths are in the model's units, and masses are those at scale 1.
///
/// ```
/// use sinew_anim::humanoid;
/// use sinew_character::Anatomy;
///
/// let anatomy = Anatomy::fit(&humanoid::model())?;
/// assert!((55.0..90.0).contains(&anatomy.mass()));
///
/// let mut parts = anatomy.parts().to_vec();
/// parts[0].capsule.radius *= 1.5;
/// let stout = Anatomy::new(anatomy.skeleton(), parts)?;
/// assert_ne!(stout.content_hash(), anatomy.content_hash());
/// # Ok::<(), sinew_character::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Anatomy(Arc<Data>);

#[derive(Debug)]
struct Data {
    skeleton: Skeleton,
    parts: Vec<BodyPart>,
    /// For each joint, the part whose own bone it is.
    part_with_bone: Vec<Option<usize>>,
    strangers: Vec<u64>,
    biped: Option<Biped>,
    mass: f32,
    hash: u64,
}

/// What a part is to its body.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Segment {
    Pelvis,
    Abdomen,
    Chest,
    Head,
    UpperArm,
    Forearm,
    Hand,
    Thigh,
    Shin,
    Foot,
    /// Any part of a body that is not a humanoid's.
    #[default]
    Other,
}

/// One rigid part of a body. Its frame is its bone's, without the bone's scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BodyPart {
    /// The skeleton's joint that it moves with, and about which it turns.
    pub bone: usize,
    /// The part that it hangs from, which comes before it. Only the first part has none.
    pub parent: Option<usize>,
    /// What it is to the body.
    pub segment: Segment,
    /// In its own frame.
    pub capsule: Capsule,
    /// In kg.
    pub mass: f32,
    /// How it may turn against its parent.
    pub limits: JointLimits,
}

impl BodyPart {
    /// A part with a moderate range of movement about the pose in which its frame is its parent's.
    pub fn new(bone: usize, parent: Option<usize>, capsule: Capsule, mass: f32) -> Self {
        Self { bone, parent, segment: Segment::Other, capsule, mass, limits: JointLimits::default() }
    }

    /// Its frame in model space.
    #[inline]
    pub fn frame_in(&self, pose: &ModelPose) -> Isometry {
        frame_of(pose, self.bone)
    }

    /// Its capsule in model space.
    #[inline]
    pub fn capsule_in(&self, pose: &ModelPose) -> Capsule {
        self.capsule.moved(&self.frame_in(pose))
    }

    fn check(&self, earlier: &[Self], skeleton: &Skeleton) -> Result<(), &'static str> {
        let Capsule { from, to, radius } = self.capsule;
        let is_positive = |value: f32| value > 0.0 && value.is_finite();
        match self.parent {
            _ if self.bone >= skeleton.joint_count() => Err("the skeleton has no such bone"),
            _ if earlier.iter().any(|other| other.bone == self.bone) => Err("another part has that bone"),
            None if !earlier.is_empty() => Err("every part but the first needs a parent"),
            Some(parent) if parent >= earlier.len() => Err("a part must come after its parent"),
            _ if !(from.is_finite() && to.is_finite()) => Err("the capsule's ends must be finite"),
            _ if !is_positive(radius) => Err("the capsule's radius must be positive"),
            _ if !is_positive(self.mass) => Err("the mass must be positive"),
            _ => self.limits.check(),
        }
    }
}

#[inline]
fn frame_of(pose: &ModelPose, bone: usize) -> Isometry {
    Isometry::new(pose.position(bone), pose.rotation(bone))
}

/// The box round some parts' capsules, in model space.
pub(crate) fn bounds_of(parts: &[BodyPart], pose: &ModelPose) -> Aabb {
    let around = |capsule: Capsule| Aabb::of_points([capsule.from, capsule.to]).grown(capsule.radius);
    parts.iter().fold(Aabb::EMPTY, |bounds, part| bounds.union(&around(part.capsule_in(pose))))
}

/// For each joint, the part whose bone is the joint itself or its nearest ancestor.
pub(crate) fn owners(skeleton: &Skeleton, bones: impl IntoIterator<Item = usize>) -> Vec<Option<usize>> {
    let mut owners = vec![None; skeleton.joint_count()];
    bones.into_iter().enumerate().for_each(|(part, bone)| owners[bone] = Some(part));
    for joint in 0..owners.len() {
        owners[joint] = owners[joint].or_else(|| owners[skeleton.parent(joint)?]);
    }
    owners
}

impl Anatomy {
    /// The most parts that a body can have.
    pub(crate) const MAX_PARTS: usize = 63;

    /// Fits a body to a model's skinned mesh, or to its bones if it has none.
    ///
    /// A humanoid gets a person's segments, proportions of mass and joint limits. Any other creature gets a part for
    /// each bone that carries enough of its surface, and limits from the range that its clips use.
    pub fn fit(model: &Model) -> Result<Self, Error> {
        Self::fit_mapped(model, BoneMap::detect(model).ok().as_ref())
    }

    /// As [`fit`](Self::fit), for a humanoid with this map or, with none, for a creature.
    pub fn fit_mapped(model: &Model, map: Option<&BoneMap>) -> Result<Self, Error> {
        let surface = Surface::of(model, model.skeleton().rest_model_pose());
        let parts = match map {
            Some(map) => humanoid::parts(model.skeleton(), map, &surface),
            None => creature::parts(model, &surface)?,
        };
        Self::new(model.skeleton(), parts)
    }

    /// A body from parts of the caller's, each after its parent.
    pub fn new(skeleton: &Skeleton, mut parts: Vec<BodyPart>) -> Result<Self, Error> {
        if !(1..=Self::MAX_PARTS).contains(&parts.len()) {
            let cause = format!("it has {} parts, where 1 to {} are allowed", parts.len(), Self::MAX_PARTS);
            return Err(Error::invalid("the anatomy", cause));
        }
        let mut hasher = StateHasher::new();
        hasher.add(&skeleton.content_hash());
        for index in 0..parts.len() {
            let (earlier, later) = parts.split_at_mut(index);
            let part = &mut later[0];
            let name = skeleton.names().get(part.bone).map_or("?", String::as_str);
            let refuse = |cause| Error::invalid(format!("body part {index} (`{name}`)"), cause);
            part.check(earlier, skeleton).map_err(refuse)?;
            if part.parent.is_none() {
                part.limits = JointLimits::default();
            }
            part.limits.normalise();
            let links = [part.bone, part.parent.unwrap_or(0), part.segment as usize].map(|number| number as u64);
            hasher.add(&links).add(&[
                part.capsule.from,
                part.capsule.to,
                Vec3::new(part.capsule.radius, part.mass, 0.0),
            ]);
            part.limits.hash_into(&mut hasher);
        }
        let rest = skeleton.rest_model_pose();
        let is_apart =
            |a: &BodyPart, b: usize| a.parent != Some(b) && a.capsule_in(rest).gap(&parts[b].capsule_in(rest)) > 0.0;
        let strangers_of =
            |(index, part)| (0..index).filter(|&other| is_apart(part, other)).map(|other| 1 << other).sum::<u64>();
        Ok(Self(Arc::new(Data {
            strangers: parts.iter().enumerate().map(strangers_of).collect(),
            part_with_bone: (0..skeleton.joint_count())
                .map(|it| parts.iter().position(|part| part.bone == it))
                .collect(),
            biped: Biped::find(skeleton, &parts),
            skeleton: skeleton.clone(),
            mass: parts.iter().map(|part| part.mass).sum(),
            parts,
            hash: hasher.finish(),
        })))
    }

    /// The skeleton that it is for.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }

    /// Its parts, each after its parent. The first is the root: a humanoid's pelvis.
    #[inline]
    pub fn parts(&self) -> &[BodyPart] {
        &self.0.parts
    }

    /// The part that carries a joint of the skeleton: a finger's is the hand.
    pub fn part_of(&self, joint: usize) -> Option<usize> {
        let mut lineage = (joint < self.skeleton().joint_count()).then(|| self.skeleton().lineage(joint))?;
        lineage.find_map(|joint| self.part_with_bone(joint))
    }

    pub(crate) fn part_with_bone(&self, joint: usize) -> Option<usize> {
        self.0.part_with_bone[joint]
    }

    /// A part, its parent, and so on.
    pub(crate) fn lineage(&self, part: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(part), |&part| self.parts()[part].parent)
    }

    /// A bit for each earlier part that this one may collide with: neither its parent, nor one that it rests in.
    pub(crate) fn strangers(&self, part: usize) -> u64 {
        self.0.strangers[part]
    }

    #[inline]
    pub(crate) fn biped(&self) -> Option<&Biped> {
        self.0.biped.as_ref()
    }

    /// The box round its capsules at rest, in model space.
    pub(crate) fn rest_bounds(&self) -> Aabb {
        bounds_of(self.parts(), self.skeleton().rest_model_pose())
    }

    /// The whole body's mass at scale 1, in kg.
    pub fn mass(&self) -> f32 {
        self.0.mass
    }

    /// The same body with its parts' masses in the same proportions, and this total at scale 1.
    pub fn weighing(&self, kilograms: f32) -> Result<Self, Error> {
        let factor = kilograms / self.mass();
        let parts = self.parts().iter().map(|part| BodyPart { mass: part.mass * factor, ..*part });
        Self::new(self.skeleton(), parts.collect())
    }

    /// A hash of the skeleton and the parts.
    pub fn content_hash(&self) -> u64 {
        self.0.hash
    }
}
