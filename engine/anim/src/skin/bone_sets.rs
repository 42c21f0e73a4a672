//! The joints that matter most to a model's outline, for drawing it from afar.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use sinew_core::SimdLevel;

use crate::{Mask, Model, ModelPose, Pose};

/// How many joints move in each set, not counting those that carry no skin.
const SIZES: [usize; 2] = [30, 10];
/// A joint that matters this nearly as much as a set's last joins it, so that left and right are treated alike.
const TIE: f32 = 0.97;
/// The moments of each clip at which joints are watched for sliding.
const MOMENTS: usize = 6;
/// Two bones whose resting matrices differ by less than this share move the skin alike.
const ALIKE: f32 = 1e-4;

/// A model's joints in three sets: 0 has all, 1 about thirty and 2 about ten. A clone shares the data.
///
/// Joints outside a set rest against their parents, so a [`Palette`](super::Palette) can copy their matrices. They are
/// ranked by how far they can move the skin, which drops the face and fingers first.
#[derive(Debug, Clone)]
pub struct BoneSets(Arc<[BoneSet; 2]>);

#[derive(Debug)]
struct BoneSet {
    /// One for the joints that rest.
    resting: Mask,
    /// For each of the palette's bones, the one whose matrix it has.
    sources: Vec<usize>,
}

impl BoneSets {
    /// Ranks a model's joints.
    pub fn new(model: &Model) -> Self {
        let (importance, is_skinned) = rank(model);
        let mut ranked: Vec<f32> = importance
            .iter()
            .zip(is_skinned)
            .filter_map(|(&importance, counts)| counts.then_some(importance))
            .collect();
        ranked.sort_by(|a, b| b.total_cmp(a));
        Self(Arc::new(SIZES.map(|size| {
            let least = ranked.get(size - 1).filter(|_| ranked.len() > size).map_or(0.0, |last| last * TIE);
            BoneSet::new(model, |joint| importance[joint] >= least)
        })))
    }

    /// Whether a joint moves in a set.
    pub fn contains(&self, set: usize, joint: usize) -> bool {
        self.get(set).is_none_or(|set| set.resting.weight(joint) == 0.0)
    }

    fn get(&self, set: usize) -> Option<&BoneSet> {
        self.0.get(set.min(SIZES.len()).checked_sub(1)?)
    }

    pub(super) fn sources(&self, set: usize) -> Option<&[usize]> {
        self.get(set).map(|set| &set.sources[..])
    }

    /// Takes the joints outside `set` to rest. A fraction lies between two sets.
    pub(crate) fn reduce(&self, level: SimdLevel, set: f32, pose: &mut Pose) {
        let whole = set as usize;
        for (set, weight) in [(whole, 1.0), (whole + 1, set - whole as f32)] {
            if let Some(BoneSet { resting, .. }) = self.get(set).filter(|_| weight > 0.0) {
                pose.blend(level, resting.skeleton().rest_pose(), weight, Some(resting));
            }
        }
    }
}

impl BoneSet {
    fn new(model: &Model, moves: impl Fn(usize) -> bool) -> Self {
        let (skeleton, bones) = (model.skeleton(), &model.palette_layout().bones);
        let mut resting = Mask::none(skeleton);
        (0..skeleton.joint_count()).filter(|&joint| !moves(joint)).for_each(|joint| resting.set(joint, 1.0));

        let at_rest = |bone: usize| skeleton.rest_model_pose().matrices()[bones[bone].joint] * bones[bone].inverse_bind;
        let source = |bone: usize| {
            let carrier = skeleton.lineage(bones[bone].joint).find(|&joint| moves(joint))?;
            let is_alike = |&other: &usize| bones[other].joint == carrier && are_alike(at_rest(other), at_rest(bone));
            (0..bones.len()).find(is_alike).filter(|_| carrier != bones[bone].joint)
        };
        Self { resting, sources: (0..bones.len()).map(|bone| source(bone).unwrap_or(bone)).collect() }
    }
}

fn are_alike(a: Affine3A, b: Affine3A) -> bool {
    a.abs_diff_eq(b, ALIKE * a.matrix3.x_axis.length())
}

/// How far each joint can move the skin, and whether it carries any itself. With no mesh, the joints are the skin.
fn rank(model: &Model) -> (Vec<f32>, Vec<bool>) {
    let (skeleton, has_mesh) = (model.skeleton(), !model.parts().is_empty());
    let (rest, count) = (skeleton.rest_model_pose(), skeleton.joint_count());
    let (mut importance, mut is_skinned) = (vec![0.0_f32; count], vec![!has_mesh; count]);
    let mut carry = |joint: usize, point: Vec3| {
        for above in skeleton.lineage(joint) {
            importance[above] = importance[above].max(rest.position(above).distance(point));
        }
    };
    if !has_mesh {
        (0..count).for_each(|joint| carry(joint, rest.position(joint)));
    }
    for (joint, point) in model.vertices_by_joint(rest) {
        is_skinned[joint] = true;
        carry(joint, point);
    }
    let slides = slides(model, rest);
    for joint in (0..count).rev() {
        if importance[joint] > 0.0 {
            importance[joint] += slides[joint];
        }
    }
    for joint in (0..count).rev() {
        if let Some(parent) = skeleton.parent(joint) {
            importance[parent] = importance[parent].max(importance[joint]);
        }
    }
    (importance, is_skinned)
}

/// How far the model's clips move each joint against its parent, as they do feet that do not hang from the legs.
fn slides(model: &Model, rest: &ModelPose) -> Vec<f32> {
    let skeleton = model.skeleton();
    let (mut slides, mut pose) = (vec![0.0_f32; skeleton.joint_count()], skeleton.rest_pose().clone());
    for clip in model.clips() {
        for moment in 0..MOMENTS {
            clip.sample(clip.start() + clip.duration() * moment as f32 / MOMENTS as f32, &mut pose);
            for (joint, slide) in slides.iter_mut().enumerate() {
                let frame = skeleton.parent(joint).map_or(Affine3A::IDENTITY, |parent| rest.matrices()[parent]);
                let moved = frame.transform_vector3(pose.position(joint) - skeleton.rest_pose().position(joint));
                *slide = slide.max(moved.length());
            }
        }
    }
    slides
}

impl Model {
    /// Each vertex as the joint that has most of its weight would place it in `pose`, with that joint.
    pub fn vertices_by_joint<'a>(&'a self, pose: &'a ModelPose) -> impl Iterator<Item = (usize, Vec3)> + 'a {
        self.parts().iter().flat_map(move |part| {
            part.mesh().positions().iter().enumerate().filter_map(move |(vertex, &position)| {
                let (bone, _) = part.mesh().plain().influences_of(vertex).max_by(|a, b| a.1.total_cmp(&b.1))?;
                let (joint, inverse_bind) =
                    (part.skin().joints()[usize::from(bone)], part.skin().inverse_binds()[usize::from(bone)]);
                Some((joint, pose.matrices()[joint].transform_point3(inverse_bind.transform_point3(position))))
            })
        })
    }
}
