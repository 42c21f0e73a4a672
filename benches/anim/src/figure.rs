//! A generated figure of 65 joints, for runs without a model file. Every joint turns in both clips.

use std::f32::consts::TAU;

use sinew_anim::{Clip, Error, Interpolation, Skeleton, SourceClip, Track};
use sinew_core::glam::Vec3;
use sinew_core::{Random, Transform, math};

const KEYS_PER_SECOND: f32 = 30.0;
/// How far a joint swings each way, in radians.
const SWING: f32 = 0.4;

fn skeleton(random: &mut Random) -> Result<Skeleton, Error> {
    let (mut parents, mut rest) = (vec![None], vec![Transform::at(0.0, 1.0, 0.0)]);
    let mut chain = |mut parent: usize, joints: usize, bone_length: f32| {
        for _ in 0..joints {
            parents.push(Some(parent));
            rest.push(Transform::from_position(random.direction() * bone_length));
            parent = parents.len() - 1;
        }
        parent
    };
    let chest = chain(0, 3, 0.15);
    let _head = chain(chest, 3, 0.1);
    for _side in 0..2 {
        let _toes = chain(0, 5, 0.25);
        let hand = chain(chest, 4, 0.2);
        for _finger in 0..5 {
            chain(hand, 4, 0.03);
        }
    }
    let names: Vec<String> = (0..parents.len()).map(|joint| format!("joint_{joint}")).collect();
    Skeleton::new(&names, &parents, &rest)
}

fn cycle(skeleton: &Skeleton, seconds: f32, random: &mut Random) -> Result<Clip, Error> {
    let times: Vec<f32> = (0..=(seconds * KEYS_PER_SECOND) as usize).map(|key| key as f32 / KEYS_PER_SECOND).collect();
    let wave = |offset: f32| times.iter().map(move |time| math::sin(TAU * time / seconds + offset));
    let bob: Vec<Vec3> = wave(0.0).map(|height| Vec3::Y + Vec3::splat(0.03 * height)).collect();
    let mut tracks = vec![Track::translation(0, Interpolation::Linear, &times, &bob)?];
    for joint in 0..skeleton.joint_count() {
        let axis = random.direction();
        let turns: Vec<_> =
            wave(random.between(0.0, TAU)).map(|swing| math::rotation_about(axis, SWING * swing)).collect();
        tracks.push(Track::rotation(joint, Interpolation::Linear, &times, &turns)?);
    }
    Clip::new(&SourceClip::new("cycle", skeleton, tracks)?)
}

pub fn clips() -> Result<[Clip; 2], Error> {
    let mut random = Random::new(1);
    let skeleton = skeleton(&mut random)?;
    Ok([cycle(&skeleton, 1.3, &mut random)?, cycle(&skeleton, 0.7, &mut random)?])
}
