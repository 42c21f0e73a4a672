//! Maps any humanoid skeleton to the template, from its topology and geometry.

mod anatomy;
mod body;
mod file;
mod fingers;
mod handless;
mod limbs;
mod names;
mod stance;
mod survey;
mod t_pose;
mod tree;

use std::collections::BTreeMap;

use anatomy::Anatomy;
use body::Body;
pub use file::MapFile;
pub(crate) use file::StatedChain;
use glam::{Quat, Vec3};
use sinew_anim::{Model, Skeleton};
use stance::Stance;
pub(crate) use survey::Survey;
use tree::Tree;

use crate::{Bone, Error, Side};

/// A map with less confidence than this is worth a look.
const DOUBTFUL: f32 = 0.5;

/// Which joint of a skeleton each [`Bone`] of the humanoid template is, and how the skeleton rests.
///
/// ```
/// use sinew_rig::{Bone, BoneMap, Side};
///
/// let model = sinew_anim::humanoid::model();
/// let map = BoneMap::detect(&model)?;
/// assert_eq!(map.joint(Bone::Shin(Side::Left)), Some(model.skeleton().joint("left_shin")?));
/// assert!(map.confidence() > 0.9);
/// # Ok::<(), sinew_rig::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct BoneMap {
    joints: BTreeMap<Bone, usize>,
    bones: Vec<Option<Bone>>,
    spine: Vec<usize>,
    neck: Vec<usize>,
    pub(crate) carriers: Vec<Option<usize>>,
    /// Every joint, after its carrier.
    pub(crate) order: Vec<usize>,
    pub(crate) stance: Stance,
    pub(crate) t_rotations: Vec<Quat>,
    leg_length: f32,
    confidence: f32,
    notes: Vec<String>,
}

impl BoneMap {
    /// Finds the bones from the skeleton's shape, the flesh that its joints move and the poses in its clips.
    ///
    /// Names are only hints. It takes milliseconds, so keep the result.
    pub fn detect(model: &Model) -> Result<Self, Error> {
        Self::detect_with(model, &MapFile::new())
    }

    /// As [`detect`](Self::detect), around what a map file states.
    pub fn detect_with(model: &Model, file: &MapFile) -> Result<Self, Error> {
        Self::from_survey(&Survey::new(model), file)
    }

    pub(crate) fn from_survey(survey: &Survey, file: &MapFile) -> Result<Self, Error> {
        let stated = file.stated_bones(survey)?;
        let stumps = handless::stated_stumps(survey, &stated);
        if !stumps.is_empty() {
            return handless::map(survey, file, &stumps);
        }
        let found = Self::with_hands(survey, file);
        let stumps = match &found {
            Ok(map) => handless::named_stumps(survey, map, &stated),
            Err(_) => handless::find_stumps(survey, file).unwrap_or_default(),
        };
        if stumps.is_empty() { found } else { handless::map(survey, file, &stumps).or(found) }
    }

    fn with_hands(survey: &Survey, file: &MapFile) -> Result<Self, Error> {
        let stated = file.stated_bones(survey)?;
        if !file.humanoid {
            return Err(Error::NotHumanoid("its map file says so".to_owned()));
        }
        let mut body = match stated_body(survey, &stated) {
            Some(body) => body,
            None => body::find(survey, &stated)?,
        };
        let (confidence, notes) = (body.confidence, std::mem::take(&mut body.notes));
        let Anatomy { tree, joints, spine, neck } = Anatomy::new(survey, body, &stated)?;

        let skeleton = survey.skeleton;
        let carrier = |joint| tree.parent(joint).or(skeleton.parent(joint));
        let carriers: Vec<Option<usize>> = (0..skeleton.joint_count()).map(carrier).collect();
        let order = Skeleton::parents_first(&carriers)?;
        let mut bones = vec![None; carriers.len()];
        joints.iter().for_each(|(&bone, &joint)| bones[joint] = Some(bone));
        let length = |side| {
            let [hip, knee, ankle] = Bone::leg(side).map(|bone| joints[&bone]);
            survey.distance(hip, knee) + survey.distance(knee, ankle)
        };
        let leg_length = (length(Side::Left) + length(Side::Right)) / 2.0;
        if !leg_length.is_normal() {
            return Err(Error::NotHumanoid("its legs have no length".to_owned()));
        }
        let (stance, t_rotations) = Default::default();
        let mut map =
            Self { joints, bones, spine, neck, carriers, order, stance, t_rotations, leg_length, confidence, notes };
        map.stance = map.find_stance(survey, file);
        map.t_rotations = t_pose::rotations(&map, survey);
        if !map.stance.is_natural && survey.clip_poses().is_empty() {
            map.confidence /= 2.0;
            map.notes.push("the rest pose is not a standing one, and there is no clip to learn one from".to_owned());
        }
        Ok(map)
    }

    /// A bone's joint. It is never `None` for the hips, the head, an upper arm or forearm, or the three bones of a leg.
    pub fn joint(&self, bone: Bone) -> Option<usize> {
        self.joints.get(&bone).copied()
    }

    pub(crate) fn required(&self, bone: Bone) -> usize {
        self.joints[&bone]
    }

    /// The bone that a joint is, if any.
    pub fn bone(&self, joint: usize) -> Option<Bone> {
        self.bones.get(joint).copied().flatten()
    }

    /// Each bone that was found, with its joint, parents first.
    pub fn bones(&self) -> impl Iterator<Item = (Bone, usize)> + '_ {
        Bone::all().filter_map(|bone| Some((bone, self.joint(bone)?)))
    }

    /// Every joint between the pelvis and the neck, from the lowest up.
    pub fn spine(&self) -> &[usize] {
        &self.spine
    }

    /// Every joint between the spine and the head, from the lowest up.
    pub fn neck(&self) -> &[usize] {
        &self.neck
    }

    /// The joint that carries this one in the body. It is its parent, except where the file hangs it elsewhere, as
    /// with a foot that is a child of the root.
    pub fn carrier(&self, joint: usize) -> Option<usize> {
        self.carriers[joint]
    }

    pub(crate) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.carriers[joint])
    }

    /// The body's up direction at rest, in model space.
    pub fn up(&self) -> Vec3 {
        self.stance.body * Vec3::Y
    }

    /// The direction that the body faces at rest, in model space.
    pub fn forward(&self) -> Vec3 {
        self.stance.body * Vec3::Z
    }

    /// The direction of the body's left at rest, in model space.
    pub fn left(&self) -> Vec3 {
        self.stance.body * Vec3::X
    }

    /// The mean length of a thigh and its shin together, in the model's units.
    pub fn leg_length(&self) -> f32 {
        self.leg_length
    }

    /// The rotation that takes a joint's vectors, as they lie in model space at rest, to where they lie in the
    /// template's T-pose: +Y up, facing +Z and palms down, with knees that hinge about X and elbows about Y.
    pub fn t_rotation(&self, joint: usize) -> Quat {
        self.t_rotations[joint]
    }

    /// From 0 to 1: how like a humanoid the bones are, and how far ahead of any other choice. It is no probability.
    pub fn confidence(&self) -> f32 {
        self.confidence
    }

    /// A sentence for the user, if the map is worth a look before it is trusted.
    pub fn warning(&self) -> Option<String> {
        let causes = String::from_iter(self.notes.iter().map(|note| format!("; {note}")));
        let is_doubtful = self.confidence < DOUBTFUL || !self.notes.is_empty();
        is_doubtful
            .then(|| format!("its bone map has a confidence of {:.2}{causes}; see `sinew bones`", self.confidence))
    }

    /// What lowered the confidence, in words.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// The hips and limbs, if the map file states them all.
fn stated_body(survey: &Survey, stated: &[(Bone, Option<usize>)]) -> Option<Body> {
    let joint = |bone| stated.iter().find(|entry| entry.0 == bone)?.1;
    let limb = |[upper, lower, end]: [Bone; 3]| Some([joint(upper)?, joint(lower)?, joint(end)?]);
    let pair = |bones: fn(Side) -> [Bone; 3]| Some([limb(bones(Side::Left))?, limb(bones(Side::Right))?]);
    let (hips, arms, legs) = (joint(Bone::Hips)?, pair(Bone::arm)?, pair(Bone::leg)?);
    let holds_body = |tree: &Tree| arms.iter().chain(&legs).flatten().all(|&joint| tree.is_under(joint, hips));
    let mut readings = Tree::readings(survey);
    let tree = readings.swap_remove(readings.iter().position(holds_body).unwrap_or(0));
    Some(Body { tree, hips, arms, legs, confidence: 1.0, notes: Vec::new() })
}
