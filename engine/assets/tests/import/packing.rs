//! Packed clips against their files' own curves. Run with `--nocapture` for the figures.

use glam::{DAffine3, Vec3};
use sinew_anim::{Animator, Clip, Graph, Model, ModelPose, PackSettings, Pose, RootMotion, SourceClip, Track, skin};
use sinew_core::{Isometry, SimdLevel};

use crate::shared::{data, files, model};

#[expect(dead_code, reason = "its blending serves the animation crate's tests")]
#[path = "../../../anim/tests/runtime/reference.rs"]
mod reference;

const BOUND: f64 = 1e-4;
const RAW_BYTES_PER_JOINT: usize = 40;
const LONG_CLIP_FRAMES: usize = 900;

/// The scale at which the model is at most 2 m across.
fn metres_per_unit(model: &Model) -> f32 {
    let skeleton = model.skeleton();
    let bounds = model.bounds(
        skin::Method::Linear,
        Default::default(),
        skeleton.rest_model_pose(),
        skeleton.rest_pose().curves(),
    );
    let size = if model.parts().is_empty() { 0.0 } else { 2.0 * bounds.half_extents().max_element() };
    2.0 / size.max(2.0)
}

/// Every track's keys, and the moments midway between them.
fn moments(source: &SourceClip) -> Vec<f32> {
    let mut times = vec![source.start()];
    for keys in source.tracks().iter().map(Track::times) {
        times.extend(keys.iter().copied().chain(keys.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]))));
    }
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

/// The largest error at the skin in metres, against an `f64` evaluation of the file's curves.
fn largest_error(source: &SourceClip, clip: &Clip, metres_per_unit: f64) -> f64 {
    let (skeleton, mut pose, mut exact_pose) = (source.skeleton(), Pose::default(), Pose::default());
    let radius = |joint: usize| {
        0.03 / metres_per_unit / f64::from(skeleton.rest_model_pose().transform(joint).scale.abs().max_element())
    };
    let radii: Vec<f64> = (0..skeleton.joint_count()).map(radius).collect();
    let error = |time: f32| {
        clip.sample(SimdLevel::widest(), time - clip.start(), &mut pose);
        source.sample(time, &mut exact_pose);
        assert!(pose.curves().iter().zip(exact_pose.curves()).all(|(packed, exact)| (packed - exact).abs() < 1e-4));
        let exact: Vec<DAffine3> = reference::model(skeleton, &reference::sample(source, f64::from(time)));
        reference::shell_distance(&exact, &ModelPose::new(skeleton, &pose), |joint| radii[joint]) * metres_per_unit
    };
    moments(source).into_iter().map(error).fold(0.0, f64::max)
}

#[test]
#[ignore = "needs ../shared"]
fn every_clip_holds_its_bound_and_long_mocap_is_ten_times_smaller() {
    let mut paths = [files(&data("gltf"), ".glb"), files(&data("gltf"), ".gltf"), files(&data("bvh"), ".bvh")].concat();
    paths.retain(|path| !path.components().any(|part| part.as_os_str() == "quantized"));
    let (mut clips, mut long_clips, mut faults) = (0, 0, Vec::new());
    for path in paths {
        let model = sinew_assets::load_model(&path).unwrap();
        let scale = metres_per_unit(&model);
        let (mut error, mut raw, mut packed, mut keys, mut frames) = (0f64, 0, 0, 0, 0);
        for source in model.clips() {
            let clip = Clip::pack(source, &PackSettings::default().metres_per_unit(scale)).unwrap();
            let key_count = source.tracks().iter().map(|track| track.times().len()).max().unwrap_or(1);
            error = error.max(largest_error(source, &clip, f64::from(scale)));
            raw += key_count * model.skeleton().joint_count() * RAW_BYTES_PER_JOINT;
            packed += clip.size_in_bytes();
            (keys, frames, clips) = (keys + key_count, frames + clip.frame_count(), clips + 1);
        }
        let (name, ratio) = (path.file_name().unwrap().display(), raw as f64 / packed.max(1) as f64);
        println!("{name:42} {keys:5} keys {frames:5} frames {packed:8} bytes {ratio:5.1}x {:.4} mm", 1e3 * error);
        let is_long_mocap = model.parts().is_empty() && keys >= LONG_CLIP_FRAMES;
        long_clips += usize::from(is_long_mocap);
        if error > BOUND || is_long_mocap && ratio < 10.0 {
            faults.push(name.to_string());
        }
    }
    println!("{clips} clips");
    assert!(faults.is_empty() && clips > 150 && long_clips >= 6, "{faults:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn ten_loops_of_real_clips_equal_one_loop_applied_ten_times() {
    let cases = [
        ("bvh/accad_Male1_B9_WalkToTurnLeft90.bvh", None),
        ("bvh/accad_Male1_C03_Run.bvh", None),
        ("bvh/cmu_02_01_walk.bvh", None),
        ("gltf/AnimationLibrary_Godot_Standard.gltf", Some("Roll_RM")),
    ];
    for (file, name) in cases {
        let model = model(file);
        let source = &model.clips()[name.map_or(0, |name| model.find_clip(name).unwrap())];
        let clip =
            Clip::new(&source.with_root_motion(RootMotion::planar()).unwrap().loop_closed(0.3).unwrap()).unwrap();
        let one_loop = clip.root_at(0.0).inverse_mul(&clip.root_at(clip.duration()));
        let on_ground = |time: f32| {
            let joints = reference::model(source.skeleton(), &reference::sample(source, f64::from(time)));
            joints[clip.root_joint().unwrap()].translation.as_vec3().with_y(0.0)
        };
        let stride = on_ground(source.start()).distance(on_ground(source.end()));
        assert!(stride > 1.0 && (one_loop.position.length() - stride).abs() < 1e-5);
        let expected: Vec3 = (0..10).fold(Isometry::IDENTITY, |place, _| place * one_loop).position;

        for hertz in [30.0, 60.0, 144.0] {
            let mut animator = Animator::new(&Graph::clip(&clip).unwrap());
            let (mut place, mut left) = (Isometry::IDENTITY, 10.0 * f64::from(clip.duration()));
            while left > 1e-7 {
                let seconds = left.min(1.0 / hertz) as f32;
                animator.update(seconds);
                (place, left) = (place * animator.root_motion(), left - f64::from(seconds));
                place.rotation = place.rotation.normalize();
            }
            let per_ten_metres = place.position.distance(expected) / stride;
            println!("{file} at {hertz} Hz: {:.4} mm in 10 m", 1e3 * per_ten_metres);
            assert!(per_ten_metres < 1e-3);
        }
    }
}
