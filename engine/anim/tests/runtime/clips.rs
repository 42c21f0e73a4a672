use std::f32::consts::TAU;

use glam::Vec3;
use sinew_anim::Interpolation::{Cubic, Linear, Step};
use sinew_anim::{Clip, ClipEvent, ModelPose, PackSettings, Pose, RootMotion, Skeleton, SourceClip, Target, Track};
use sinew_core::{Random, SimdLevel, Transform};

use crate::reference;
use crate::rigs::{angle_between, figure, moving, random_clip, random_skeleton, turning};

fn sampled(clip: &Clip, time: f32) -> Pose {
    let mut pose = Pose::default();
    clip.sample(SimdLevel::widest(), time, &mut pose);
    pose
}

/// The largest error against the `f64` reference, at every key and at random moments.
fn largest_error(source: &SourceClip, clip: &Clip) -> f64 {
    let mut random = Random::new(9);
    let keys = source.tracks().iter().flat_map(Track::times).copied();
    let error = |time: f32| {
        let exact = reference::model(source.skeleton(), &reference::sample(source, f64::from(time)));
        reference::skin_distance(&exact, &ModelPose::new(clip.skeleton(), &sampled(clip, time - clip.start())))
    };
    let anywhere = (0..300).map(|_| random.between(source.start(), source.end()));
    keys.chain(anywhere).map(error).max_by(f64::total_cmp).unwrap()
}

#[test]
fn packed_clips_hold_the_bound_against_an_f64_reference() {
    let mut random = Random::new(1);
    for (joints, kinds, uneven) in
        [(37, &[Linear][..], false), (16, &[Cubic], false), (21, &[Step, Linear, Cubic], true)]
    {
        let skeleton = random_skeleton(&mut random, joints);
        let source = random_clip(&mut random, &skeleton, kinds, uneven);
        let clip = Clip::new(&source).unwrap();
        let error = largest_error(&source, &clip);
        assert!(error < 1e-4 && clip.error() < 1e-4, "{kinds:?}: {error}, said to be {}", clip.error());

        let coarse = Clip::pack(&source, &PackSettings::default().max_error(5e-3)).unwrap();
        assert!((1e-4..5e-3).contains(&largest_error(&source, &coarse)));
        assert!(coarse.size_in_bytes() < clip.size_in_bytes());
    }
}

#[test]
fn source_clips_match_the_f64_reference() {
    let mut random = Random::new(2);
    let skeleton = random_skeleton(&mut random, 20);
    let source = random_clip(&mut random, &skeleton, &[Step, Linear, Cubic], true);
    let mut pose = Pose::default();
    for _ in 0..100 {
        let time = random.between(-0.2, 1.5);
        source.sample(time, &mut pose);
        let exact = reference::model(&skeleton, &reference::sample(&source, f64::from(time)));
        assert!(reference::skin_distance(&exact, &ModelPose::new(&skeleton, &pose)) < 3e-6);
    }
}

#[test]
fn every_simd_level_gives_the_same_bits_whatever_played_before() {
    let mut random = Random::new(3);
    let skeleton = random_skeleton(&mut random, 43);
    let clips = [0, 1].map(|_| Clip::new(&random_clip(&mut random, &skeleton, &[Linear], false)).unwrap());
    let mut pose = Pose::default();
    for turn in 0..50 {
        let (clip, time) = (&clips[turn % 2], random.between(-0.1, 1.1));
        for level in SimdLevel::available() {
            clip.sample(level, time, &mut pose);
            assert_eq!(pose, sampled(clip, time), "{level}");
        }
        assert!(angle_between(pose.rotation(3), skeleton.rest_pose().rotation(3)) < 1e-6);
        assert_eq!((pose.position(1), pose.curves()[1]), (skeleton.rest_pose().position(1), 0.25));
    }
}

#[test]
fn steps_land_on_their_keys_even_at_the_end() {
    let track = Track::new(Target::Curve(0), Step, &[0.0, 0.31, 1.0], &[0.0, 1.0, 5.0]).unwrap();
    let clip = Clip::new(&SourceClip::new("steps", &figure(), vec![track]).unwrap()).unwrap();
    for (time, value) in [(0.31f32.next_down(), 0.0), (0.31, 1.0), (1f32.next_down(), 1.0), (1.0, 5.0)] {
        assert!((sampled(&clip, time).curves()[0] - value).abs() < 1e-4, "{time}");
    }
}

#[test]
fn joints_may_spin_through_many_turns() {
    let times: Vec<f32> = (0..=12).map(|key| key as f32).collect();
    let angles: Vec<f32> = times.iter().map(|time| time * TAU / 3.0).collect();
    let source = SourceClip::new("spin", &figure(), vec![turning(0, Vec3::Z, &times, &angles)]).unwrap();
    assert!(largest_error(&source, &Clip::new(&source).unwrap()) < 1e-4);
}

#[test]
fn clips_of_one_key_or_none_survive_every_edit() {
    for tracks in [vec![], vec![moving(2, &[0.5], &[Vec3::Z])]] {
        let source = SourceClip::new("still", &figure(), tracks).unwrap();
        let mut expected = Pose::default();
        source.sample(0.0, &mut expected);
        let edited = source.with_root_motion(RootMotion::planar()).unwrap().resampled(30.0).unwrap();
        let clip = Clip::new(&edited.loop_closed(0.2).unwrap()).unwrap();
        let clip = Clip::from_bytes(&clip.to_bytes()).unwrap();
        assert_eq!((clip.duration(), clip.frame_count()), (0.0, 1));
        for time in [-1.0, 0.0, 3.0, f32::NAN] {
            assert_eq!(sampled(&clip, time), expected);
        }
        assert_eq!(clip.root_motion(-2.0, 7.0, true).position, Vec3::ZERO);
    }
}

#[test]
fn resampling_puts_keys_on_the_grid() {
    let zigzag = moving(0, &[0.0, 0.25, 0.6, 1.0], &[Vec3::ZERO, Vec3::X, Vec3::ZERO, Vec3::X]);
    let source = SourceClip::new("zigzag", &figure(), vec![zigzag]).unwrap();
    let clip = Clip::new(&source.resampled(2.0).unwrap()).unwrap();
    assert_eq!(clip.frame_count(), 3);
    assert!((sampled(&clip, 0.25).position(0).x - 0.5 * (0.1 / 0.35)).abs() < 1e-4);
    assert!(source.resampled(0.0).is_err() && source.resampled(1e12).is_err());
}

#[test]
fn a_closed_loop_ends_as_it_starts_and_keeps_its_beginning() {
    let mut random = Random::new(4);
    let skeleton = random_skeleton(&mut random, 12);
    let source = random_clip(&mut random, &skeleton, &[Linear], false);
    let closed = source.loop_closed(0.3).unwrap();
    let gap = |time: f64, other: &SourceClip, other_time: f32| {
        let mut pose = Pose::default();
        other.sample(other_time, &mut pose);
        let exact = reference::model(&skeleton, &reference::sample(&source, time));
        reference::skin_distance(&exact, &ModelPose::new(&skeleton, &pose))
    };
    assert!(gap(0.0, &source, 1.0) > 0.1);
    assert!(gap(0.0, &closed, 1.0) < 1e-5 && gap(0.65, &closed, 0.65) < 1e-5);
}

#[test]
fn the_file_form_keeps_everything_and_refuses_damage() {
    let mut random = Random::new(5);
    let skeleton = random_skeleton(&mut random, 19);
    let source = random_clip(&mut random, &skeleton, &[Linear], false).with_root_motion(RootMotion::planar()).unwrap();
    let clip = Clip::new(&source.with_events([ClipEvent::window("hit", 0.1, 0.4)]).unwrap()).unwrap();
    let bytes = clip.to_bytes();
    let read = Clip::from_bytes(&bytes).unwrap();
    assert_eq!((&read, read.skeleton(), read.events()), (&clip, &skeleton, clip.events()));
    assert_eq!((sampled(&read, 0.37), read.root_at(0.37)), (sampled(&clip, 0.37), clip.root_at(0.37)));

    for index in (0..bytes.len()).step_by(97) {
        let mut damaged = bytes.clone();
        damaged[index] ^= 4;
        assert!(Clip::from_bytes(&damaged).is_err() && Clip::from_bytes(&bytes[..index]).is_err());
    }
    let mut newer = bytes;
    newer[8] = 2;
    assert!(Clip::from_bytes(&newer).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn bad_keys_and_skeletons_are_refused_with_their_cause() {
    let cause =
        |times: &[f32], values: &[f32]| Track::new(Target::Curve(0), Linear, times, values).unwrap_err().to_string();
    assert!(cause(&[1.0, 0.0], &[0.0, 0.0]).contains("key 1 is earlier"));
    assert!(cause(&[0.0, 1.0], &[0.0, f32::NAN]).contains("key 1 is not finite"));
    assert!(cause(&[0.0, 1.0], &[0.0]).contains("2 numbers"));
    assert!(SourceClip::new("stray", &figure(), vec![moving(4, &[0.0], &[Vec3::X])]).is_err());
    let still = SourceClip::new("still", &figure(), vec![]).unwrap();
    assert!(Clip::pack(&still, &PackSettings::default().max_error(0.0)).is_err());
    assert!(still.with_events([ClipEvent::at("late", 0.1)]).is_err());

    assert!(Skeleton::new(&["a", "b"], &[Some(1), None], &[Transform::IDENTITY; 2]).is_err());
    assert_eq!(Skeleton::parents_first(&[Some(2), None, Some(1)]).unwrap(), [1, 2, 0]);
    assert!(Skeleton::parents_first(&[Some(1), Some(0)]).is_err());
}
