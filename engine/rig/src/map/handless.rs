//! Rigs whose arms end at the elbow's joint. They are mapped with stand-ins for the wrists, which are then taken away.

use sinew_anim::{Model, Skeleton, SourceClip};
use sinew_core::Transform;

use super::names::is_forearm;
use super::{BoneMap, MapFile, Survey};
use crate::{Bone, Error, Side};

/// The forearms that a map file states, and that nothing hangs from.
pub(super) fn stated_stumps(survey: &Survey, stated: &[(Bone, Option<usize>)]) -> Vec<usize> {
    let has_hand = |side| stated.iter().any(|entry| entry.0 == Bone::Hand(side));
    let forearms = stated.iter().filter(|entry| matches!(entry.0, Bone::Forearm(side) if !has_hand(side)));
    let leaves = leaves(survey.skeleton);
    forearms.filter_map(|entry| entry.1).filter(|joint| leaves.contains(joint)).collect()
}

/// The hands of a map that end their chains and are named as forearms, where a collar bone has passed for an upper arm.
pub(super) fn named_stumps(survey: &Survey, map: &BoneMap, stated: &[(Bone, Option<usize>)]) -> Vec<usize> {
    let hands = Side::BOTH.map(Bone::Hand).into_iter().filter(|&hand| stated.iter().all(|entry| entry.0 != hand));
    let (leaves, names) = (leaves(survey.skeleton), survey.skeleton.names());
    hands.map(|hand| map.required(hand)).filter(|joint| leaves.contains(joint) && is_forearm(&names[*joint])).collect()
}

/// The joints that would be forearms if every chain went on by one bone.
pub(super) fn find_stumps(survey: &Survey, file: &MapFile) -> Option<Vec<usize>> {
    let model = extended(survey, &leaves(survey.skeleton)).ok()?;
    let map = BoneMap::with_hands(&Survey::new(&model), file).ok()?;
    let is_stand_in = |bone| map.required(bone) >= survey.skeleton.joint_count();
    let sides = Side::BOTH.into_iter().filter(|&side| is_stand_in(Bone::Hand(side)));
    Some(Vec::from_iter(sides.map(|side| map.required(Bone::Forearm(side)))))
}

pub(super) fn map(survey: &Survey, file: &MapFile, stumps: &[usize]) -> Result<BoneMap, Error> {
    let (model, count) = (extended(survey, stumps)?, survey.skeleton.joint_count());
    let mut map = BoneMap::with_hands(&Survey::new(&model), file)?;
    if map.bones().any(|(bone, joint)| joint >= count && !matches!(bone, Bone::Hand(_))) {
        return Err(Error::NotHumanoid("its limbs have too few joints".to_owned()));
    }
    map.joints.retain(|_, joint| *joint < count);
    map.order.retain(|&joint| joint < count);
    map.bones.truncate(count);
    map.carriers.truncate(count);
    map.t_rotations.truncate(count);
    Ok(map)
}

fn leaves(skeleton: &Skeleton) -> Vec<usize> {
    let mut is_leaf = vec![true; skeleton.joint_count()];
    (0..is_leaf.len()).filter_map(|joint| skeleton.parent(joint)).for_each(|parent| is_leaf[parent] = false);
    (0..is_leaf.len()).filter(|&joint| is_leaf[joint]).collect()
}

/// The model with a joint after each of these: across its flesh, or else as far on as the bone before is long.
fn extended(survey: &Survey, ends: &[usize]) -> Result<Model, sinew_anim::Error> {
    let (old, joints) = (survey.skeleton, 0..survey.skeleton.joint_count());
    let tip = |&end: &usize| {
        let onwards = || survey.offset(old.parent(end).unwrap_or(end), end);
        let bone = survey.flesh(end).map_or_else(onwards, |centre| 2.0 * (centre - survey.position(end)));
        Transform::from_position(survey.rest().matrices()[end].inverse().transform_vector3(bone))
    };
    let names = Vec::from_iter(old.names().iter().map(String::as_str).chain(ends.iter().map(|_| "")));
    let parents = Vec::from_iter(joints.clone().map(|joint| old.parent(joint)).chain(ends.iter().copied().map(Some)));
    let rest = Vec::from_iter(joints.map(|joint| old.rest_pose().get(joint)).chain(ends.iter().map(tip)));
    let skeleton = Skeleton::new(&names, &parents, &rest)?.with_curves(old.curve_names(), old.rest_pose().curves())?;
    let clip = |clip: &SourceClip| SourceClip::new(clip.name(), &skeleton, clip.tracks().to_vec());
    Model::new(
        &skeleton,
        survey.model.parts().to_vec(),
        survey.model.clips().iter().map(clip).collect::<Result<_, _>>()?,
    )
}
