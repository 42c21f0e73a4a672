//! Guesses the units and up axis, which BVH does not state, on the assumption that the skeleton is a person's.

use glam::{Quat, Vec3};
use sinew_core::math::ln;

use super::hierarchy::Joint;
use super::motion::Motion;
use crate::UpAxis;

/// Metres, decimetres, the CMU database's 1/0.45 inch, inches, centimetres and millimetres.
const COMMON_UNITS: [f32; 6] = [1.0, 0.1, 0.0254 / 0.45, 0.0254, 0.01, 0.001];
/// The length in metres of the longest path along an adult's bones, which runs from a toe to a fingertip.
const ADULT_SPAN: f32 = 2.35;
/// A common unit is taken if it makes the skeleton an adult's to within this factor.
const PLAUSIBLE_FACTOR: f32 = 1.35;
/// Rest poses usually stand too, which decides for a take that is spent lying down.
const REST_WEIGHT: f32 = 0.3;
/// The lowest joint of one who is on the floor is within this share of the skeleton's span from zero.
const ON_THE_FLOOR: f32 = 0.08;
const SAMPLED_FRAMES: usize = 64;

pub(super) fn metres_per_unit(joints: &[Joint], motion: &Motion) -> f32 {
    let exact = ADULT_SPAN / longest_path(joints, motion);
    if !exact.is_normal() {
        return 1.0;
    }
    let misfit = |unit: &f32| ln(unit / exact).abs();
    let nearest = COMMON_UNITS.into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    nearest.filter(|unit| misfit(unit) <= ln(PLAUSIBLE_FACTOR)).unwrap_or(exact)
}

/// The longest path between two ends of the skeleton. It does not depend on the pose.
fn longest_path(joints: &[Joint], motion: &Motion) -> f32 {
    let mut reach: Vec<f32> = joints.iter().map(|joint| joint.tip.length()).collect();
    let mut longest = reach.iter().copied().fold(0.0, f32::max);
    let body = body_root(joints);
    for (index, joint) in joints.iter().enumerate().skip(body + 1).rev() {
        if let Some(parent) = joint.parent {
            let offset = if motion.frame_count > 0 { motion.position(joint, 0) } else { joint.offset };
            let through = reach[index] + offset.length();
            longest = longest.max(reach[parent] + through);
            reach[parent] = reach[parent].max(through);
        }
    }
    longest
}

/// The first joint with several children. Those above it only place the body in the world.
fn body_root(joints: &[Joint]) -> usize {
    let mut children = vec![0_usize; joints.len()];
    joints.iter().filter_map(|joint| joint.parent).for_each(|parent| children[parent] += 1);
    children.iter().position(|&count| count > 1).unwrap_or(0)
}

/// Weighs two signs for each axis: the body reaches far below the hips, and its lowest point stays on one floor.
///
/// One who stands along one axis may as well be lying on the floor of another. The rest pose then decides, and the
/// other axis comes second.
pub(super) fn up_axis(joints: &[Joint], motion: &Motion) -> (UpAxis, Option<UpAxis>) {
    let frames: Vec<Option<usize>> = match motion.frame_count {
        0 => vec![None],
        count => (0..count).step_by(count.div_ceil(SAMPLED_FRAMES)).map(Some).collect(),
    };
    let poses: Vec<Vec<Vec3>> = frames.into_iter().map(|frame| world_points(joints, motion, frame)).collect();
    let size = longest_path(joints, motion).max(f32::MIN_POSITIVE);
    let (rest, hips) = (world_points(joints, motion, None), body_root(joints));
    let depth_at_rest =
        |axis: UpAxis| rest.iter().map(|point| (rest[hips] - *point).dot(axis.direction())).fold(0.0, f32::max);
    let score = |axis: UpAxis| (uprightness(&poses, hips, axis.direction()) + REST_WEIGHT * depth_at_rest(axis)) / size;

    // Nearly all files are Y up and most others Z up, so a rarer axis has to win clearly.
    let candidates = [(UpAxis::Y, 0.0), (UpAxis::Z, 0.1), (UpAxis::X, 0.17)];
    let scored = candidates.map(|(axis, handicap)| (score(axis) - handicap, axis));
    let highest = |scored: [(f32, UpAxis); 3]| {
        scored.into_iter().fold(scored[0], |best, other| if other.0 > best.0 { other } else { best }).1
    };
    let (best, at_rest) = (highest(scored), highest(candidates.map(|(axis, _)| (depth_at_rest(axis), axis))));
    let is_on_a_floor = |points: &Vec<Vec3>| lowest(points, at_rest.direction()).abs() < ON_THE_FLOOR * size;
    if best != at_rest && poses.iter().all(is_on_a_floor) { (at_rest, Some(best)) } else { (best, None) }
}

fn lowest(points: &[Vec3], up: Vec3) -> f32 {
    points.iter().map(|point| point.dot(up)).fold(f32::INFINITY, f32::min)
}

/// How well `up` suits the poses, as a length: the hips' mean height above the lowest point, less how far that lowest
/// point wanders and how far it lies below zero.
fn uprightness(poses: &[Vec<Vec3>], hips: usize, up: Vec3) -> f32 {
    let count = poses.len() as f32;
    let lowest: Vec<f32> = poses.iter().map(|points| lowest(points, up)).collect();
    let floor = lowest.iter().sum::<f32>() / count;
    let hip_height = poses.iter().map(|points| points[hips].dot(up)).sum::<f32>() / count - floor;
    let wander = lowest.iter().map(|height| (height - floor).abs()).sum::<f32>() / count;
    hip_height - wander - 0.5 * floor.abs().min(hip_height)
}

/// Each joint's position, and then each End Site's. Joints above the body are put at its root.
fn world_points(joints: &[Joint], motion: &Motion, frame: Option<usize>) -> Vec<Vec3> {
    let mut placed: Vec<(Vec3, Quat)> = Vec::with_capacity(joints.len());
    for joint in joints {
        let (origin, turn) = joint.parent.map_or((Vec3::ZERO, Quat::IDENTITY), |parent| placed[parent]);
        let offset = frame.map_or(joint.offset, |frame| motion.position(joint, frame));
        let rotation = frame.map_or(Quat::IDENTITY, |frame| motion.rotation(joint, frame));
        placed.push((origin + turn * offset, turn * rotation));
    }
    let body = body_root(joints);
    let origins = (0..joints.len()).map(|joint| placed[joint.max(body)].0);
    let tips = joints.iter().zip(&placed).skip(body).map(|(joint, &(origin, turn))| origin + turn * joint.tip);
    origins.chain(tips).collect()
}
