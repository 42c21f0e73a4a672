//! Finds a rough pose. A limb that starts far off settles in a wrong place, so limbs are tried again towards the points
//! that are left over.

use glam::{Affine3A, Vec3};
use sinew_anim::{ModelPose, Pose};
use sinew_core::rayon::prelude::*;
use sinew_core::{Random, math};

use super::{Body, ROUGH_ROUNDS};
use crate::{Error, turn};

const TRIALS: usize = 2;
const MOST_PASSES: usize = 8;
/// The most that a trial twists a limb, in radians.
const WIDEST_TWIST: f32 = 0.8;
/// A trial starts at this round, at which the loss is too narrow to disturb what fits already.
const TRIAL_START: usize = 14;
/// Shares of the body's size: the width of the loss that poses are judged by, and a miss.
const JUDGING_WIDTH: f32 = 0.01;
const MISS: f32 = 0.02;
/// Missed points are part of the body, and no outliers, if this many lie within twice a miss of each other.
const CLUSTER: usize = 4;
/// A limb is tried towards points within this many times its length.
const REACH: f32 = 1.3;

/// How many points a pose explains, and those of the body that it misses.
fn judge(body: &Body<'_>, pose: &Pose, points: &[Vec3], size: f32) -> Result<(f32, Vec<Vec3>), Error> {
    let (posed, width) = (body.posed(pose)?, JUDGING_WIDTH * size);
    let distances: Vec<f32> =
        points.iter().map(|&point| posed.position(&posed.nearest(point)).distance(point)).collect();
    let missed: Vec<Vec3> = points.iter().zip(&distances).filter(|it| *it.1 > MISS * size).map(|it| *it.0).collect();
    let is_clustered =
        |point: &Vec3| missed.iter().filter(|other| other.distance(*point) < 2.0 * MISS * size).count() >= CLUSTER;
    let score = distances.iter().map(|distance| math::exp(-0.5 * distance * distance / (width * width))).sum();
    Ok((score, missed.iter().copied().filter(is_clustered).collect()))
}

/// The joints of each limb, which is all that hangs from a joint with several branches by one of them.
fn limbs(body: &Body<'_>) -> Vec<Vec<usize>> {
    let above = |joint: usize| body.carriers[joint].get(1).copied();
    let forks = |part: usize| body.joints.iter().filter(|&&joint| above(joint) == Some(part)).count() > 1;
    let tops = (0..body.joints.len()).filter(|&part| above(body.joints[part]).is_some_and(forks));
    tops.map(|top| body.joints.iter().copied().filter(|&joint| body.carriers[joint].contains(&top)).collect()).collect()
}

/// The pose with a limb as it started, swung towards one of the targets that it can reach.
fn restart(
    body: &Body<'_>,
    [best, start]: [&Pose; 2],
    limb: &[usize],
    targets: &[Vec3],
    random: &mut Random,
) -> Option<Pose> {
    let (mut pose, skeleton) = (best.clone(), body.model.skeleton());
    limb.iter().for_each(|&joint| pose.set_rotation(joint, start.rotation(joint)));
    let posed = ModelPose::new(skeleton, &pose);
    let root = posed.position(limb[0]);
    let tip =
        limb.iter().map(|&joint| posed.position(joint) - root).max_by(|a, b| a.length().total_cmp(&b.length()))?;
    let near: Vec<Vec3> =
        targets.iter().map(|target| target - root).filter(|it| it.length() < REACH * tip.length()).collect();
    let aim = (near.len() >= CLUSTER).then(|| near[random.below(near.len())])?;
    let twist = math::rotation_about(aim.try_normalize()?, random.between(-WIDEST_TWIST, WIDEST_TWIST));
    let parent = skeleton.parent(limb[0]).map_or(Affine3A::IDENTITY, |parent| posed.matrices()[parent]);
    pose.set_rotation(limb[0], turn::within(&parent, twist * turn::swing(tip, aim)) * pose.rotation(limb[0]));
    Some(pose)
}

pub(super) fn rough_pose(body: &Body<'_>, start: &Pose, points: &[Vec3], size: f32) -> Result<Pose, Error> {
    let trial = |pose: Pose, first_round: usize| {
        let pose = body.descend(pose, points, size, first_round..ROUGH_ROUNDS)?;
        Ok::<_, Error>((judge(body, &pose, points, size)?, pose))
    };
    let (mut best, mut random, limbs) = (trial(start.clone(), 0)?, Random::new(0), limbs(body));
    for _ in 0..MOST_PASSES {
        let ((_, missed), pose) = &best;
        let attempts = limbs.iter().flat_map(|limb| [limb; TRIALS]);
        let starts: Vec<Pose> =
            attempts.filter_map(|limb| restart(body, [pose, start], limb, missed, &mut random)).collect();
        let trials: Vec<_> = starts.into_par_iter().map(|pose| trial(pose, TRIAL_START)).collect::<Result<_, _>>()?;
        best = trials.into_iter().fold(best, |best, next| if next.0.0 > best.0.0 { next } else { best });
    }
    Ok(best.1)
}
