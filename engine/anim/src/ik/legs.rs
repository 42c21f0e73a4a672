//! Finds a skeleton's legs.

use glam::Vec3;
use sinew_core::Aabb;

use super::TwoBone;
use crate::{Error, Model, ModelPose, Skeleton};

const FOOT_WORDS: &[&str] = &["foot", "ankle"];
const SHIN_WORDS: &[&str] = &["shin", "calf", "knee", "lowerleg", "lowleg", "tibia"];
const THIGH_WORDS: &[&str] = &["thigh", "upleg", "upperleg", "femur"];
const FORELEG_WORDS: &[&str] = &["arm", "front", "fore"];
/// Bones that steer a rig, or only mark where another ends, move no skin.
const HELPER_WORDS: &[&str] = &["ik", "pole", "target", "control", "ctrl", "mch", "roll", "end"];

/// How far each bone of a leg must drop, as a share of the skeleton's height.
const MIN_DROP: f32 = 0.08;
/// How high an ankle may be, as a share of the whole leg's drop. Long arms end higher.
const MAX_ANKLE_HEIGHT: f32 = 0.45;
/// How far a loose foot may lie from its leg's end, as a share of the leg's length.
const LOOSE_FOOT_GAP: f32 = 0.02;
/// A limb may hang from above the hips by this share of a leg's height, plus this share of how far ahead it is.
const MAX_SHOULDER_RISE: f32 = 0.33;

/// The joint that carries all the legs, and the legs.
pub(super) fn find(model: &Model, standing: &ModelPose) -> Result<(usize, Vec<TwoBone>), Error> {
    let skeleton = model.skeleton();
    let names: Vec<String> = skeleton.names().iter().map(|name| simplify(name)).collect();
    let mut legs = by_name(skeleton, &names);
    let mut shaped = by_shape(model, &names, standing);
    if legs.len() < 2 {
        shaped.sort_by(|a, b| standing.position(a[2]).y.total_cmp(&standing.position(b[2]).y));
        legs = shaped;
    } else {
        // An animal's forelegs are often named as arms.
        let is_new =
            |leg: &[usize; 3]| !skeleton.lineage(leg[2]).any(|joint| legs.iter().any(|known| known[0] == joint));
        shaped.retain(|leg| is_new(leg) && has(&names[leg[0]], FORELEG_WORDS));
        legs.extend(shaped);
    }
    if let Some(&first) = legs.first() {
        legs.retain(|leg| !is_arm(skeleton, standing, leg, &first));
    }
    legs.sort_unstable();
    let carries_all = |&joint: &usize| legs.iter().all(|leg| skeleton.lineage(leg[0]).any(|other| other == joint));
    let pelvis = legs.first().filter(|_| legs.len() >= 2).and_then(|leg| skeleton.lineage(leg[0]).find(carries_all));
    let pelvis = pelvis.ok_or_else(|| {
        Error::Argument("cannot find two legs, each a chain of thigh, shin and foot, under one pelvis".to_owned())
    })?;
    let limbs = legs.iter().map(|&[hip, knee, ankle]| TwoBone::new(skeleton, hip, knee, ankle));
    Ok((pelvis, limbs.collect::<Result<_, _>>()?))
}

/// Whether a limb hangs from an upright trunk, however low it reaches.
fn is_arm(skeleton: &Skeleton, standing: &ModelPose, limb: &[usize; 3], leg: &[usize; 3]) -> bool {
    let hip = standing.position(leg[0]);
    let pelvis = skeleton.parent(leg[0]).map_or(hip, |parent| standing.position(parent));
    let height = hip.y - standing.position(leg[2]).y;
    let mut trunk = skeleton.lineage(limb[0]).take_while(|&joint| skeleton.lineage(leg[0]).all(|other| other != joint));
    trunk.any(|joint| {
        let offset = standing.position(joint) - pelvis.with_y(hip.y);
        offset.y > MAX_SHOULDER_RISE * (height + offset.with_y(0.0).length())
    })
}

/// A foot that lies at a leg's end but does not hang from `carrier`, as in rigs whose legs were solved to their feet.
pub(super) fn loose_foot(skeleton: &Skeleton, standing: &ModelPose, carrier: usize, ankle: usize) -> Option<usize> {
    let tolerance = LOOSE_FOOT_GAP * standing.position(carrier).distance(standing.position(ankle));
    let is_loose_foot = |&joint: &usize| {
        let name = simplify(&skeleton.names()[joint]);
        has(&name, FOOT_WORDS) && !has(&name, HELPER_WORDS) && skeleton.lineage(joint).all(|other| other != carrier)
    };
    let at_ankle = |&joint: &usize| standing.position(joint).distance(standing.position(ankle)) <= tolerance;
    (0..skeleton.joint_count()).filter(at_ankle).find(is_loose_foot)
}

/// The name in lower case, without any namespace or punctuation.
fn simplify(name: &str) -> String {
    let own = name.rsplit([':', '|']).next().unwrap_or(name);
    own.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

fn has(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.contains(word))
}

fn by_name(skeleton: &Skeleton, names: &[String]) -> Vec<[usize; 3]> {
    let leg_ending_at = |ankle: usize| {
        let parent = skeleton.parent(ankle)?;
        let is_ankle = has(&names[ankle], FOOT_WORDS) && !has(&names[ankle], HELPER_WORDS);
        let on_leg = has(&names[parent], SHIN_WORDS) || names[parent].contains("leg");
        if !is_ankle || !on_leg || has(&names[parent], FOOT_WORDS) {
            return None;
        }
        // Twist bones repeat their bone's name, and the first of a run is the one that bends.
        let first_of_run = |joint: usize, words| {
            skeleton.lineage(joint).take_while(|&other| has(&names[other], words)).last().unwrap_or(joint)
        };
        let knee = first_of_run(parent, SHIN_WORDS);
        Some([first_of_run(skeleton.parent(knee)?, THIGH_WORDS), knee, ankle])
    };
    let mut legs: Vec<_> = (0..names.len()).filter_map(leg_ending_at).collect();
    legs.dedup_by_key(|leg| leg[0]);
    legs
}

/// Pairs of long bones that lead down to near the floor; of those that share a joint, the longest.
fn by_shape(model: &Model, names: &[String], standing: &ModelPose) -> Vec<[usize; 3]> {
    let skeleton = model.skeleton();
    // A leaf that holds a rigid mesh lies wherever that mesh's origin happens to be.
    let only_holds_a_mesh = |joint: usize| {
        model.parts().iter().any(|part| part.skin().joints() == [joint])
            && (joint + 1..names.len()).all(|other| skeleton.parent(other) != Some(joint))
    };
    let bounds = Aabb::of_points((0..names.len()).map(|joint| standing.position(joint)));
    let height = bounds.max.y - bounds.min.y;
    let candidate = |ankle: usize| {
        let knee = skeleton.parent(ankle)?;
        let joints = [skeleton.parent(knee)?, knee, ankle];
        let [top, middle, bottom]: [Vec3; 3] = joints.map(|joint| standing.position(joint));
        let drop = (top.y - middle.y).min(middle.y - bottom.y);
        let is_leg = drop > MIN_DROP * height && bottom.y - bounds.min.y < MAX_ANKLE_HEIGHT * (top.y - bottom.y);
        let is_bone = |joint: usize| !has(&names[joint], HELPER_WORDS) && !only_holds_a_mesh(joint);
        let ends_well = || is_bone(ankle) || loose_foot(skeleton, standing, joints[0], ankle).is_some();
        (is_leg && is_bone(joints[0]) && is_bone(knee) && ends_well()).then_some((drop, joints))
    };
    let mut candidates: Vec<_> = (0..names.len()).filter_map(candidate).collect();
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut legs: Vec<[usize; 3]> = Vec::new();
    for (_, joints) in candidates {
        if !legs.as_flattened().iter().any(|joint| joints.contains(joint)) {
            legs.push(joints);
        }
    }
    legs
}
