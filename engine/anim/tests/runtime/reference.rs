//! Sampling, blending and the hierarchy in plain `f64`, from the glTF specification, sharing no code with the crate.

use glam::{DAffine3, DQuat, DVec3, DVec4};
use sinew_anim::{Interpolation, ModelPose, Skeleton, SourceClip, Target, Track};

#[derive(Clone, Copy)]
pub struct Joint {
    pub position: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

fn evaluate(track: &Track, time: f64) -> DVec4 {
    let width = track.target().width();
    let is_cubic = track.interpolation() == Interpolation::Cubic;
    let entry = |index: usize| {
        DVec4::from_array(std::array::from_fn(|axis| {
            if axis < width { f64::from(track.values()[index * width + axis]) } else { 0.0 }
        }))
    };
    let value = |key: usize| entry(if is_cubic { 3 * key + 1 } else { key });
    let times = track.times();
    let Some(key) = times.partition_point(|&key| f64::from(key) <= time).checked_sub(1) else { return value(0) };
    if key + 1 == times.len() || track.interpolation() == Interpolation::Step {
        return value(key);
    }
    let span = f64::from(times[key + 1]) - f64::from(times[key]);
    let t = (time - f64::from(times[key])) / span;
    let (from, to) = (value(key), value(key + 1));
    if is_cubic {
        let (t2, t3) = (t * t, t * t * t);
        from * (2.0 * t3 - 3.0 * t2 + 1.0)
            + entry(3 * key + 2) * span * (t3 - 2.0 * t2 + t)
            + to * (3.0 * t2 - 2.0 * t3)
            + entry(3 * key + 3) * span * (t3 - t2)
    } else if width == 4 {
        DQuat::from_vec4(from).normalize().slerp(DQuat::from_vec4(to).normalize(), t).into()
    } else {
        from.lerp(to, t)
    }
}

pub fn sample(clip: &SourceClip, time: f64) -> Vec<Joint> {
    let rest = |joint| {
        let rest = clip.skeleton().rest_pose().get(joint);
        Joint { position: rest.position.into(), rotation: rest.rotation.as_dquat(), scale: rest.scale.into() }
    };
    let mut joints: Vec<Joint> = (0..clip.skeleton().joint_count()).map(rest).collect();
    for track in clip.tracks() {
        let value = evaluate(track, time);
        match track.target() {
            Target::Translation(joint) => joints[joint].position = value.truncate(),
            Target::Rotation(joint) => joints[joint].rotation = DQuat::from_vec4(value).normalize(),
            Target::Scale(joint) => joints[joint].scale = value.truncate(),
            _ => {}
        }
    }
    joints
}

pub fn model(skeleton: &Skeleton, joints: &[Joint]) -> Vec<DAffine3> {
    let mut matrices: Vec<DAffine3> = Vec::new();
    for (index, joint) in joints.iter().enumerate() {
        let local = DAffine3::from_scale_rotation_translation(joint.scale, joint.rotation, joint.position);
        matrices.push(skeleton.parent(index).map_or(local, |parent| matrices[parent] * local));
    }
    matrices
}

/// The largest distance between the poses, over points 3 cm from each joint.
pub fn skin_distance(exact: &[DAffine3], actual: &ModelPose) -> f64 {
    shell_distance(exact, actual, |_| 0.03)
}

/// The same, over 26 points at `radius(joint)` in each joint's own frame.
pub fn shell_distance(exact: &[DAffine3], actual: &ModelPose, radius: impl Fn(usize) -> f64) -> f64 {
    let corner = |index: i32| glam::ivec3(index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1).as_dvec3().try_normalize();
    let directions: Vec<DVec3> = (0..27).filter_map(corner).collect();
    let mut largest = 0f64;
    for (joint, (exact, actual)) in exact.iter().zip(actual.matrices()).enumerate() {
        for point in directions.iter().map(|direction| direction * radius(joint)) {
            let distance = exact.transform_point3(point).distance(actual.as_daffine3().transform_point3(point));
            assert!(distance.is_finite());
            largest = largest.max(distance);
        }
    }
    largest
}

/// The weighted mean of poses, with rotations summed on the side of the sum so far, and normalised.
pub fn mean(poses: &[(f64, Vec<Joint>)]) -> Vec<Joint> {
    let total: f64 = poses.iter().map(|(weight, _)| weight).sum();
    let joint = |index: usize| {
        let (mut position, mut rotation, mut scale) = (DVec3::ZERO, DVec4::ZERO, DVec3::ZERO);
        for (weight, pose) in poses {
            let (share, turn) = (weight / total, DVec4::from(pose[index].rotation));
            position += pose[index].position * share;
            rotation += turn * if rotation.dot(turn) < 0.0 { -share } else { share };
            scale += pose[index].scale * share;
        }
        Joint { position, rotation: DQuat::from_vec4(rotation).normalize(), scale }
    };
    (0..poses[0].1.len()).map(joint).collect()
}

pub fn overlay(base: &[Joint], top: &[Joint], weight: impl Fn(usize) -> f64) -> Vec<Joint> {
    let joint = |index: usize| mean(&[(1.0 - weight(index), vec![base[index]]), (weight(index), vec![top[index]])])[0];
    (0..base.len()).map(joint).collect()
}

pub fn add(base: &[Joint], addend: &[Joint], reference: &[Joint], weight: impl Fn(usize) -> f64) -> Vec<Joint> {
    let joint = |index: usize| {
        let (base, addend, reference, weight) = (base[index], addend[index], reference[index], weight(index));
        Joint {
            position: base.position + (addend.position - reference.position) * weight,
            rotation: base.rotation * DQuat::IDENTITY.lerp(reference.rotation.inverse() * addend.rotation, weight),
            scale: base.scale * DVec3::ONE.lerp(addend.scale / reference.scale, weight),
        }
    };
    (0..base.len()).map(joint).collect()
}
