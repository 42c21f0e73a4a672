//! Skeletons and clips for the tests.

use glam::{Quat, Vec3};
use sinew_anim::{Interpolation, Skeleton, SourceClip, Target, Track};
use sinew_core::{Random, Transform, math};

/// A random tree about 2 m across, with two curves.
pub fn random_skeleton(random: &mut Random, joints: usize) -> Skeleton {
    let names: Vec<String> = (0..joints).map(|joint| format!("joint_{joint}")).collect();
    let parents: Vec<_> =
        (0..joints).map(|joint| (joint > 0).then(|| joint - 1 - random.below(joint.min(6)))).collect();
    let rest: Vec<_> =
        (0..joints).map(|_| Transform::from_position(random.direction() * 0.15).rotated(random.rotation())).collect();
    Skeleton::new(&names, &parents, &rest).unwrap().with_curves(&["smile", "blink"], &[0.0, 0.25]).unwrap()
}

/// A clip of about a second in which most channels move, each with key times of its own if `uneven`.
pub fn random_clip(random: &mut Random, skeleton: &Skeleton, kinds: &[Interpolation], uneven: bool) -> SourceClip {
    const KEYS: usize = 6;
    let joints = 0..skeleton.joint_count();
    let mut targets: Vec<Target> = joints.clone().filter(|joint| joint % 7 != 3).map(Target::Rotation).collect();
    targets.extend(joints.clone().step_by(9).map(Target::Translation));
    targets.extend(joints.skip(5).step_by(23).map(Target::Scale));
    targets.push(Target::Curve(0));
    let track = |target: Target| {
        let kind = kinds[random.below(kinds.len())];
        let jitter = if uneven { 0.15 } else { 0.0 };
        let times: Vec<f32> = (0..KEYS).map(|key| key as f32 * 0.2 + random.between(0.0, jitter)).collect();
        let mut rotation = random.rotation();
        let mut values = Vec::new();
        for _ in 0..KEYS {
            rotation = (rotation * math::rotation_about(random.direction(), random.between(0.0, 1.0))).normalize();
            let value = match target {
                Target::Rotation(_) => rotation.to_array(),
                Target::Scale(_) => random.point(Vec3::splat(0.8), Vec3::splat(1.2)).extend(0.0).to_array(),
                _ => (random.direction() * 0.3).extend(0.0).to_array(),
            };
            let tangents = usize::from(kind == Interpolation::Cubic) * target.width();
            values.extend((0..tangents).map(|_| random.between(-0.5, 0.5)));
            values.extend(&value[..target.width()]);
            values.extend((0..tangents).map(|_| random.between(-0.5, 0.5)));
        }
        Track::new(target, kind, &times, &values).unwrap()
    };
    SourceClip::new("random", skeleton, targets.into_iter().map(track).collect()).unwrap()
}

/// `hips` at 1 m, with the children `spine` (which carries `hand`) and `leg`, and the curve `mood`.
pub fn figure() -> Skeleton {
    let rest = [[0.0, 1.0, 0.0], [0.0, 0.3, 0.0], [0.4, 0.0, 0.0], [0.0, -0.5, 0.0]].map(Transform::from_position);
    let skeleton = Skeleton::new(&["hips", "spine", "hand", "leg"], &[None, Some(0), Some(1), Some(0)], &rest);
    skeleton.unwrap().with_curves(&["mood"], &[0.0]).unwrap()
}

pub fn turning(joint: usize, axis: Vec3, times: &[f32], angles: &[f32]) -> Track {
    let rotations: Vec<Quat> = angles.iter().map(|&angle| math::rotation_about(axis, angle)).collect();
    Track::rotation(joint, Interpolation::Linear, times, &rotations).unwrap()
}

pub fn moving(joint: usize, times: &[f32], positions: &[Vec3]) -> Track {
    Track::translation(joint, Interpolation::Linear, times, positions).unwrap()
}

/// The angle of the rotation that leads from one to the other, in radians.
pub fn angle_between(a: Quat, b: Quat) -> f32 {
    math::rotation_to_vector(a.conjugate() * b).length()
}
