//! Motion capture, turned into noisy landmarks and recovered.

use glam::Vec3;
use sinew_anim::ModelPose;
use sinew_core::Random;
use sinew_live::{Landmarks, LiveRetargeter, Settings, Space, Stamp, Tracker};
use sinew_rig::{Bone, Side};

use crate::stage::{STEP, Source, Stage};

const CLIPS: [&str; 8] = [
    "cmu_02_01_walk",
    "cmu_05_20_dance",
    "cmu_131_01_start_walk_stop",
    "cmu_14_08_jump_reach",
    "accad_Male1_A1_Stand",
    "accad_Male1_B3_Walk",
    "accad_Male1_B25_CrouchToWalk",
    "accad_Male1_C03_Run",
];
/// The filters have settled by then. It also skips the T-pose with which some files open.
const WARM_UP: usize = 30;
const NEAR: Source = Source { name: "near", period: 1, delay: 0.0, epoch: 1.7e9 };
const FAR: Source = Source { name: "far", period: 1, delay: 0.01, epoch: -40.0 };
const SLOW: Source = Source { name: "slow", period: 2, delay: 0.03, epoch: 9.0 };
const HIPS: &[Bone] = &[Bone::Hips];
const IMU: Source = Source { name: "imu", period: 1, delay: 0.005, epoch: 3.0 };

fn stage(name: &str) -> Stage {
    let path = format!("{}/../../../shared/data/bvh/{name}.bvh", env!("CARGO_MANIFEST_DIR"));
    Stage::new(&sinew_assets::load_model(path).unwrap(), 0)
}

/// Shoulders, elbows, wrists, hips, knees and ankles, each with its landmark.
fn joints() -> Vec<(Bone, usize)> {
    let bones: [fn(Side) -> Bone; 6] = [Bone::UpperArm, Bone::Forearm, Bone::Hand, Bone::Thigh, Bone::Shin, Bone::Foot];
    let left = bones.into_iter().zip([11, 13, 15, 23, 25, 27]);
    left.flat_map(|(bone, point)| Side::BOTH.map(|side| (bone(side), point + side as usize))).collect()
}

/// Each joint's error at each step, where it has one.
struct Errors(Vec<Vec<Option<Vec3>>>);

impl Errors {
    fn mean(&self) -> f32 {
        mean(self.0[WARM_UP..].iter().flatten().flatten().map(|error| error.length()))
    }

    /// The mean size of the error's second difference.
    fn jitter(&self) -> f32 {
        let at = |steps: &[Vec<Option<Vec3>>], joint: usize| {
            Some(steps[0][joint]? - 2.0 * steps[1][joint]? + steps[2][joint]?)
        };
        let all = self.0[WARM_UP..]
            .windows(3)
            .flat_map(|steps| (0..steps[0].len()).filter_map(move |joint| at(steps, joint)));
        mean(all.map(Vec3::length))
    }
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The errors in world space: of the tracker's joints, of the raw landmarks, and after retargeting to the clip's skeleton.
fn recover(stage: &Stage, cameras: &[Source], sensed: &[Bone]) -> (Errors, Errors, Errors) {
    let (mut tracker, retargeter) =
        (Tracker::new(Settings::default()).unwrap(), LiveRetargeter::new(&stage.rig).unwrap());
    let (mut random, mut pose) = (Random::new(1), stage.rig.skeleton().rest_pose().clone());
    let (mut recovered, mut raw, mut retargeted) = (Vec::new(), Vec::new(), Vec::new());
    for step in 0..(stage.clip.duration() / STEP) as usize {
        let truth = stage.pose(step as f32 * STEP);
        let truth = |bone| truth.position(stage.joint(bone));
        for (frame, points) in cameras.iter().filter_map(|camera| camera.see(stage, step, &mut random)) {
            tracker.add_landmarks(&frame);
            let error = |&(bone, point): &(Bone, usize)| {
                (points[point].confidence > 0.0).then(|| points[point].position - truth(bone))
            };
            raw.push(joints().iter().map(error).collect());
        }
        for reading in sensed.iter().filter_map(|&bone| IMU.feel(stage, bone, step, &mut random)) {
            tracker.add_orientation(&reading);
        }
        tracker.advance(STEP);
        retargeter.apply(&mut tracker, STEP, &mut pose).unwrap();
        let posed = ModelPose::new(stage.rig.skeleton(), &pose);
        recovered.push(joints().iter().map(|&(bone, _)| Some(tracker.position(bone) - truth(bone))).collect());
        retargeted
            .push(joints().iter().map(|&(bone, _)| Some(posed.position(stage.joint(bone)) - truth(bone))).collect());
    }
    (Errors(recovered), Errors(raw), Errors(retargeted))
}

#[test]
#[ignore = "needs ../shared"]
fn noisy_landmarks_come_back_within_three_centimetres_and_a_fifth_of_the_jitter() {
    let measure = |name| {
        let (recovered, raw, retargeted) = recover(&stage(name), &[NEAR], &[]);
        let (error, jitter) = (recovered.mean(), recovered.jitter() / raw.jitter());
        println!("{name}: {:.2} cm from {:.2} cm, jitter x{jitter:.3}", 100.0 * error, 100.0 * raw.mean());
        println!(
            "    retargeted: {:.2} cm, jitter x{:.3}",
            100.0 * retargeted.mean(),
            retargeted.jitter() / raw.jitter()
        );
        (error, jitter)
    };
    let results = CLIPS.map(measure);
    let (error, jitter) = (mean(results.iter().map(|it| it.0)), mean(results.iter().map(|it| it.1)));
    println!("mean: {:.2} cm, jitter x{jitter:.3}", 100.0 * error);
    assert!(error < 0.03 && jitter < 0.2);
}

#[test]
#[ignore = "needs ../shared"]
fn fusion_beats_its_best_source() {
    let stages = CLIPS.map(stage);
    let error = |cameras: &[Source], sensed: &[Bone]| {
        let error = mean(stages.iter().map(|stage| recover(stage, cameras, sensed).0.mean()));
        let names: Vec<&str> = cameras.iter().map(|camera| camera.name).collect();
        println!("{names:?} and {sensed:?}: {:.2} cm", 100.0 * error);
        error
    };
    let alone = [error(&[NEAR], &[]), error(&[FAR], &[]), error(&[SLOW], &[]), error(&[], HIPS)];
    let best = alone.into_iter().fold(f32::INFINITY, f32::min);
    assert!(error(&[NEAR, FAR], HIPS) < best);
    assert!(error(&[NEAR, SLOW], HIPS) < best);
}

#[test]
#[ignore = "needs ../shared"]
fn travel_is_recovered_from_the_feet() {
    for name in ["cmu_02_01_walk", "cmu_131_01_start_walk_stop", "accad_Male1_B3_Walk"] {
        let (stage, mut tracker) = (stage(name), Tracker::new(Settings::default()).unwrap());
        let (mut random, mut path) = (Random::new(2), Vec::new());
        for step in 0..(stage.clip.duration() / STEP) as usize {
            let hips = stage.pose(step as f32 * STEP).position(stage.joint(Bone::Hips));
            let (_, mut points) = NEAR.see(&stage, step, &mut random).unwrap();
            points.iter_mut().for_each(|point| point.position -= hips);
            let stamp = Stamp::new("camera", step as i32, f64::from(step as f32 * STEP));
            tracker.add_landmarks(&Landmarks::new(stamp, Space::Body, points).unwrap());
            tracker.advance(STEP);
            path.push((hips, tracker.position(Bone::Hips)));
        }
        let (first, last) = (path[WARM_UP], path[path.len() - 1]);
        let (walked, recovered) = ((last.0 - first.0).with_y(0.0), (last.1 - first.1).with_y(0.0));
        let miss = walked.distance(recovered) / walked.length();
        println!("{name}: {:.2} m of {:.2} m, missing by {:.0}%", recovered.length(), walked.length(), 100.0 * miss);
        assert!(miss < 0.2);
    }
}
