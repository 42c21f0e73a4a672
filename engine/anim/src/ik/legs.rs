//! Finds a skeleton's legs.

use glam::Vec3;
use sinew_core::Aabb;

use super::TwoBone;
use crate::{Error, ModelPose, Skeleton};

const FOOT_WORDS: &[&str] = &["foot", "ankle"];
const SHIN_WORDS: &[&str] = &["shin", "calf", "knee", "lowerleg", "lowleg", "tibia"];
const THIGH_WORDS: &[&str] = &["thigh", "upleg", "upperleg", "femur"];
const FORELEG_WORDS: &[&str] = &["arm", "front", "fore"];
/// Bones that steer a rig, or only mark where another ends, move no skin.
const HELPER_WORDS: &[&str] = &["ik", "pole", "target", "control", "ctrl", "mch", "roll", "end"];

/// As shares of the skeleton's height: how far each bone of a leg must drop, and how high an ankle may be.
const MIN_DROP: f32 = 0.08;
const MAX_ANKLE_HEIGHT: f32 = 0.25;

/// Limbs that hang from higher than this many times the hind legs' height are arms, however low they reach.
const MAX_FORELEG_HEIGHT: f32 = 1.6;

/// The joint that carries all the legs, and the legs.
pub(super) fn find(skeleton: &Skeleton, standing: &ModelPose) -> Result<(usize, Vec<TwoBone>), Error> {
    let names: Vec<String> = skeleton.names().iter().map(|name| simplify(name)).collect();
    let mut legs = by_name(skeleton, &names);
    if legs.len() < 2 {
        legs = by_shape(skeleton, &names, standing);
    } else {
        // An animal's forelegs are often named as arms.
        let named = legs.clone();
        let height = |leg: &[usize; 3]| standing.position(leg[0]).y - standing.position(named[0][2]).y;
        let is_foreleg = |leg: &[usize; 3]| {
            let is_new = !skeleton.lineage(leg[2]).any(|joint| named.iter().any(|other| other[0] == joint));
            is_new && has(&names[leg[0]], FORELEG_WORDS) && height(leg) < MAX_FORELEG_HEIGHT * height(&named[0])
        };
        legs.extend(by_shape(skeleton, &names, standing).into_iter().filter(is_foreleg));
    }
    let carries_all = |&joint: &usize| legs.iter().all(|leg| skeleton.lineage(leg[0]).any(|other| other == joint));
    let pelvis = legs.first().filter(|_| legs.len() >= 2).and_then(|leg| skeleton.lineage(leg[0]).find(carries_all));
    let pelvis = pelvis.ok_or_else(|| {
        Error::Argument("cannot find two legs, each a chain of thigh, shin and foot, under one pelvis".to_owned())
    })?;
    let limbs = legs.iter().map(|&[hip, knee, ankle]| TwoBone::new(skeleton, hip, knee, ankle));
    Ok((pelvis, limbs.collect::<Result<_, _>>()?))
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
fn by_shape(skeleton: &Skeleton, names: &[String], standing: &ModelPose) -> Vec<[usize; 3]> {
    let bounds = Aabb::of_points((0..names.len()).map(|joint| standing.position(joint)));
    let height = bounds.max.y - bounds.min.y;
    let candidate = |ankle: usize| {
        let knee = skeleton.parent(ankle)?;
        let joints = [skeleton.parent(knee)?, knee, ankle];
        let [top, middle, bottom]: [Vec3; 3] = joints.map(|joint| standing.position(joint));
        let drop = (top.y - middle.y).min(middle.y - bottom.y);
        let is_leg = drop > MIN_DROP * height && bottom.y - bounds.min.y < MAX_ANKLE_HEIGHT * height;
        (is_leg && !joints.iter().any(|&joint| has(&names[joint], HELPER_WORDS))).then_some((drop, joints))
    };
    let mut candidates: Vec<_> = (0..names.len()).filter_map(candidate).collect();
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut legs: Vec<[usize; 3]> = Vec::new();
    for (_, joints) in candidates {
        if !legs.as_flattened().iter().any(|joint| joints.contains(joint)) {
            legs.push(joints);
        }
    }
    legs.sort_unstable();
    legs
}
