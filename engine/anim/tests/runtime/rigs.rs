//! Skeletons and clips for the tests.

use glam::{Quat, Vec3};
use sinew_anim::{
    Animator, Clip, Graph, GraphBuilder, Interpolation, Layer, Mask, Motion, PackSettings, Skeleton, SourceClip, State,
    Target, Track,
};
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

pub const STEP: f32 = 1.0 / 60.0;

/// A clip of [`figure`] in which the hand, the leg and the curve all go from `from` to `to`, along x.
pub fn ramp_source(seconds: f32, from: f32, to: f32) -> SourceClip {
    let (times, ends) = ([0.0, seconds], [Vec3::X * from, Vec3::X * to]);
    let mood = Track::new(Target::Curve(0), Interpolation::Linear, &times, &[from, to]).unwrap();
    SourceClip::new(
        format!("{from} to {to}"),
        &figure(),
        vec![moving(HAND, &times, &ends), moving(LEG, &times, &ends), mood],
    )
    .unwrap()
}

pub fn ramp(seconds: f32, from: f32, to: f32) -> Clip {
    packed(&ramp_source(seconds, from, to))
}

/// A second at `value`.
pub fn level(value: f32) -> Clip {
    ramp(1.0, value, value)
}

/// Packed so finely that tests can ignore it.
pub fn packed(source: &SourceClip) -> Clip {
    Clip::pack(source, &PackSettings::default().max_error(1e-6).max_curve_error(1e-6)).unwrap()
}

pub const HAND: usize = 2;
pub const LEG: usize = 3;

pub fn hand(animator: &Animator) -> f32 {
    animator.pose().position(HAND).x
}

pub fn leg(animator: &Animator) -> f32 {
    animator.pose().position(LEG).x
}

pub fn upper_body() -> Mask {
    Mask::none(&figure()).subtree("spine", 1.0).unwrap()
}

/// A graph of [`figure`] with the floats `x` and `y`, the bool `flag`, and the triggers `go` and `hit`.
pub fn builder() -> GraphBuilder {
    Graph::builder(&figure()).float("x", 0.0).float("y", 0.0).bool("flag", false).trigger("go").trigger("hit")
}

pub fn running(layer: Layer) -> Animator {
    Animator::new(&builder().layer(layer).build().unwrap())
}

pub fn playing(motion: impl Into<Motion>) -> Animator {
    running(Layer::new("body").state(State::new("only", motion)))
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 1e-4, "{actual} is not {expected}");
}
