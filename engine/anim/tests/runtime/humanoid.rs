//! The built-in mannequin moves as a person does.

use glam::{Affine3A, Vec3};
use sinew_anim::humanoid::{self, RUN_SPEED, WALK_SPEED};
use sinew_anim::skin::{Palette, Vertices};
use sinew_anim::{Clip, ModelPose};
use sinew_core::{Aabb, SimdLevel};

const STEP: f32 = 1.0 / 60.0;

fn clip(name: &str) -> Clip {
    let model = humanoid::model();
    model.clip_named(name).unwrap()
}

fn pose_at(clip: &Clip, time: f32) -> ModelPose {
    let mut local = clip.skeleton().rest_pose().clone();
    clip.sample(SimdLevel::widest(), time, &mut local);
    ModelPose::new(clip.skeleton(), &local)
}

/// Times that fall between the keys.
fn times(clip: &Clip) -> impl Iterator<Item = f32> {
    (0..(clip.duration() / STEP).round() as usize - 1).map(|step| (step as f32 + 0.37) * STEP)
}

fn world_vertices(clip: &Clip, time: f32) -> Vec<Vec3> {
    let (model, root) = (humanoid::model(), clip.root_at(time));
    let (mut palette, mut vertices) = (Palette::default(), Vertices::default());
    palette.update(&model, Affine3A::from_rotation_translation(root.rotation, root.position), &pose_at(clip, time));
    vertices.skin(SimdLevel::widest(), &model, &palette, &[]);
    vertices.positions(0).to_vec()
}

#[test]
fn it_is_a_closed_outward_facing_body_of_human_size() {
    let model = humanoid::model();
    let mesh = model.parts()[0].mesh();
    let bounds = Aabb::of_points(mesh.positions().iter().copied());
    assert!(bounds.min.y.abs() < 1e-3 && (bounds.max.y - 1.8).abs() < 1e-3, "{bounds:?}");
    let triangles = mesh.indices().as_chunks::<3>().0;
    let edges: std::collections::BTreeSet<_> =
        triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    assert!(edges.iter().all(|&(from, to)| edges.contains(&(to, from))));
    let corners = triangles.iter().map(|triangle| triangle.map(|index| mesh.positions()[index as usize]));
    let litres: f32 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0 * 1000.0).sum();
    assert!((60.0..85.0).contains(&litres), "{litres}");
}

#[test]
fn soles_neither_slide_nor_sink() {
    const TOUCHING: f32 = 0.002;
    for (name, least_contact) in [("idle", 0.99), ("walk", 0.99), ("run", 0.4)] {
        let clip = clip(name);
        let frames: Vec<_> = times(&clip).map(|time| world_vertices(&clip, time)).collect();
        assert!(frames.iter().flatten().all(|vertex| vertex.y > -0.005), "{name} sinks");
        let (mut contacts, mut steps) = (0.0, 0.0);
        // A vertex is planted if it touches in the steps before and after too, so it is neither landing nor leaving.
        for (time, window) in times(&clip).zip(frames.windows(4)) {
            let planted = (0..window[0].len()).filter(|&vertex| window.iter().all(|frame| frame[vertex].y < TOUCHING));
            let speeds = planted.map(|vertex| (window[2][vertex] - window[1][vertex]).with_y(0.0).length() / STEP);
            if let Some(slide) = speeds.reduce(f32::min) {
                assert!(slide < 0.02, "{name} slides at {slide} m/s at {time} s");
                contacts += 1.0;
            }
            steps += 1.0;
        }
        assert!(contacts / steps > least_contact, "{name}: {}", contacts / steps);
    }
}

#[test]
fn knees_bend_forwards_and_never_lock() {
    for clip in ["idle", "walk", "run"].map(clip) {
        for (time, side) in times(&clip).flat_map(|time| [(time, "left"), (time, "right")]) {
            let pose = pose_at(&clip, time);
            let [hip, knee, ankle] = ["thigh", "shin", "foot"]
                .map(|bone| pose.position(clip.skeleton().joint(&format!("{side}_{bone}")).unwrap()));
            let bend = (knee - hip).normalize().cross((ankle - knee).normalize());
            assert!(bend.x > 0.03 && bend.x > 0.9 * bend.length(), "{} at {time} s: {bend}", clip.name());
        }
    }
}

#[test]
fn clips_loop_and_travel_at_the_stated_speeds() {
    for (name, speed) in [("idle", 0.0), ("walk", WALK_SPEED), ("run", RUN_SPEED)] {
        let clip = clip(name);
        let (first, last) = (pose_at(&clip, 0.0), pose_at(&clip, clip.duration()));
        assert!(first.matrices().iter().zip(last.matrices()).all(|(a, b)| a.abs_diff_eq(*b, 2e-3)), "{name}");
        let travel = clip.root_motion(0.0, clip.duration().into(), false).position;
        assert!(travel.abs_diff_eq(Vec3::Z * speed * clip.duration(), 1e-4), "{name}: {travel}");
    }
}
