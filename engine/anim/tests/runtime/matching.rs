//! Motion matching on the built-in humanoid's clips.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use sinew_anim::humanoid::{self, RUN_SPEED, WALK_SPEED};
use sinew_anim::matching::{Database, DatabaseBuilder, Features, Intent, Matcher, Playhead, Take, pairs_by_name};
use sinew_anim::{Animator, ClipEvent, Graph, Layer, ModelPose, Motion, Pose, Skeleton, SourceClip, State};
use sinew_core::{Random, SimdLevel, Transform, math};

use crate::rigs::{moving, turning};

const STEP: f32 = 1.0 / 60.0;

fn builder(skeleton: &Skeleton) -> DatabaseBuilder {
    let [hips, left, right] = ["hips", "left_foot", "right_foot"].map(|name| skeleton.joint(name).unwrap());
    Database::builder(skeleton, hips, [left, right])
}

fn gaits() -> DatabaseBuilder {
    let model = humanoid::model();
    let gaits = ["idle", "walk", "run"].map(|name| model.find_clip(name).unwrap());
    builder(model.skeleton()).takes(gaits.iter().map(|&clip| Take::new(&model.clips()[clip]).looping()))
}

#[test]
fn a_search_finds_what_brute_force_does_at_every_level() {
    // Enough frames for several blocks of boxes of boxes, and every frame twice over so that there are ties.
    let again = humanoid::model().clips().iter().map(|clip| Take::new(clip).looping()).collect::<Vec<_>>();
    let (database, mut random) = (gaits().takes(again).rate(400.0).build().unwrap(), Random::new(1));
    assert!(database.candidates().count() > 4096);
    for case in 0..90 {
        let mut query = database.features()[random.below(database.features().len())];
        let noise = [0.0, 0.05, 2.0][case % 3];
        query.foot_positions = query.foot_positions.map(|position| position + random.direction() * noise);
        query.future_positions = query.future_positions.map(|position| position + random.direction().xz() * noise);
        let costs = database.candidates().map(|frame| (frame, database.cost(&query, frame)));
        let expected = costs.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        for level in SimdLevel::available() {
            let found = database.search(level, &query, f32::INFINITY).unwrap();
            assert_eq!((found.frame, found.cost), expected);
            assert_eq!(database.search(level, &query, expected.1), None);
        }
    }
    let broken = Features { hip_height: f32::NAN, ..Features::default() };
    assert_eq!(database.search(SimdLevel::widest(), &broken, f32::INFINITY), None);
}

#[test]
fn features_of_a_steady_turn_follow_its_circle() {
    const RADIUS: f32 = 2.0;
    const TURN_RATE: f32 = 0.5;
    let skeleton = humanoid::model().skeleton().clone();
    let times: Vec<f32> = (0..=240).map(|frame| frame as f32 * STEP).collect();
    let angles: Vec<f32> = times.iter().map(|time| time * TURN_RATE).collect();
    let on_circle = |angle: f32| Vec3::new(1.0 - math::cos(angle), 0.0, math::sin(angle)) * RADIUS;
    let places: Vec<Vec3> = angles.iter().copied().map(on_circle).collect();
    let clip =
        SourceClip::new("glide", &skeleton, vec![moving(0, &times, &places), turning(0, Vec3::Y, &times, &angles)]);
    let database =
        builder(&skeleton).takes([Take::new(&clip.unwrap())]).mirrored(&pairs_by_name(&skeleton)).build().unwrap();

    for (frame, side) in [(100, 1.0), (times.len() + 100, -1.0)] {
        let features = database.features()[frame];
        for (index, angle) in Features::HORIZONS.map(|ahead| ahead * TURN_RATE).into_iter().enumerate() {
            assert!(features.future_positions[index].abs_diff_eq(on_circle(angle).xz() * Vec2::new(side, 1.0), 0.01));
            assert!(features.future_facings[index].abs_diff_eq(math::sin_cos(angle * side).into(), 1e-3));
        }
        assert!(features.hip_velocity.abs_diff_eq(Vec3::Z * RADIUS * TURN_RATE, 1e-2));
        assert!(features.foot_positions[0].abs_diff_eq(Vec3::new(0.09, 0.08, 0.0), 0.01));
    }
}

#[test]
fn mirroring_is_exact_however_the_bones_are_oriented() {
    let (plain, mut random) = (humanoid::model().skeleton().clone(), Random::new(2));
    let joints = 0..plain.joint_count();
    let frames: Vec<_> = joints.clone().map(|_| random.rotation()).collect();
    let rest = joints.clone().map(|joint| {
        let into_parent = plain.parent(joint).map(|parent| frames[parent].conjugate()).unwrap_or_default();
        Transform::from_position(into_parent * plain.rest_pose().position(joint)).rotated(into_parent * frames[joint])
    });
    let parents: Vec<_> = joints.clone().map(|joint| plain.parent(joint)).collect();
    let skeleton = Skeleton::new(plain.names(), &parents, &rest.collect::<Vec<_>>()).unwrap();
    let mut tracks = Vec::new();
    for joint in joints.clone() {
        let keys = [0; 2].map(|_| skeleton.rest_pose().rotation(joint) * math::rotation_about(random.direction(), 0.5));
        tracks.push(sinew_anim::Track::rotation(joint, sinew_anim::Interpolation::Linear, &[0.0, 1.0], &keys).unwrap());
    }
    let clip =
        SourceClip::new("flail", &skeleton, tracks).unwrap().with_events([ClipEvent::at("left_step", 0.5)]).unwrap();
    let pairs = pairs_by_name(&skeleton);
    let database = builder(&skeleton).takes([Take::new(&clip)]).mirrored(&pairs).build().unwrap();

    let [original, image] = [0, 1].map(|clip| {
        let mut pose = Pose::default();
        database.clips()[clip].sample(SimdLevel::widest(), 0.4, &mut pose);
        ModelPose::new(&skeleton, &pose)
    });
    let reflect = |point: Vec3| point.with_x(-point.x);
    for (joint, partner) in pairs.iter().copied().chain((1..6).map(|joint| (joint, joint))) {
        let offset = Vec3::new(0.02, 0.03, 0.01);
        let skin = image.matrices()[joint].transform_point3(frames[joint].conjugate() * offset);
        let partner_skin = original.matrices()[partner].transform_point3(frames[partner].conjugate() * reflect(offset));
        assert!(skin.abs_diff_eq(reflect(partner_skin), 1e-3), "joint {joint}");
    }
    assert_eq!(database.clips()[1].events()[0].name(), "right_step");
}

#[test]
fn sides_are_paired_by_name() {
    let names =
        ["Hips", "foot.L", "foot.R", "lThigh", "rThigh", "LHipJoint", "RHipJoint", "arm_l", "arm_r", "leg", "reg"];
    let skeleton = Skeleton::new(&names, &[None; 11], &[Transform::IDENTITY; 11]).unwrap();
    assert_eq!(pairs_by_name(&skeleton), [(1, 2), (3, 4), (5, 6), (7, 8)]);
}

#[test]
fn the_wanted_speed_picks_the_gait() {
    let matcher = Matcher::new(&gaits().build().unwrap());
    let mut playhead = Playhead::default();
    for (speed, gait) in [(WALK_SPEED * 0.9, "walk"), (RUN_SPEED, "run"), (WALK_SPEED, "walk"), (0.0, "idle")] {
        let intent = Intent { velocity: Vec2::Y * speed, turn_rate: 0.0 };
        let advances: Vec<_> = (0..240).map(|_| matcher.step(&mut playhead, &intent, STEP)).collect();
        assert_eq!(matcher.database().clips()[playhead.clip()].name(), gait);
        let travelled: f32 = advances[180..].iter().map(|advance| advance.root_motion.position.z).sum();
        assert!((travelled - speed).abs() < 0.05, "{gait}: {travelled}");
        assert!(advances[120..].iter().all(|advance| !advance.switched), "{gait}");
    }
}

#[test]
fn a_restored_animator_matches_the_same_frames() {
    let database = gaits().build().unwrap();
    let state = State::new("move", Motion::custom(Arc::new(Matcher::new(&database))));
    let graph =
        Matcher::PARAMETERS.iter().fold(Graph::builder(database.skeleton()), |graph, name| graph.float(name, 0.0));
    let mut animator = Animator::new(&graph.layer(Layer::new("body").state(state)).build().unwrap());
    let run = |animator: &mut Animator, speed: f32| {
        animator.set_float("velocity_z", speed).unwrap();
        (0..50).for_each(|_| animator.update(STEP));
        (animator.pose().clone(), animator.root_motion())
    };
    let walking = run(&mut animator, WALK_SPEED);
    let saved = animator.state().clone();
    let running = run(&mut animator, RUN_SPEED);
    animator.restore(&saved).unwrap();
    assert!(run(&mut animator, RUN_SPEED) == running && running != walking);
}

#[test]
fn odd_takes_play_and_wrong_ones_are_refused() {
    let skeleton = humanoid::model().skeleton().clone();
    let still = SourceClip::new("still", &skeleton, Vec::new()).unwrap();
    let in_place = Take::new(&humanoid::model().clips()[0]).looping().moving([0.0, 0.0, 2.0]);
    let database =
        builder(&skeleton).takes([Take::new(&still), Take::new(&still).looping(), in_place]).build().unwrap();
    assert!(database.features()[10].future_positions[2].abs_diff_eq(Vec2::Y * 2.0, 0.02));
    let (matcher, mut playhead) = (Matcher::new(&database), Playhead::default());
    for (speed, seconds) in [(0.0, STEP), (f32::NAN, STEP), (2.0, -1.0), (2.0, 100.0), (1e30, STEP), (0.0, f32::NAN)] {
        let advance = matcher.step(&mut playhead, &Intent { velocity: Vec2::Y * speed, turn_rate: 0.0 }, seconds);
        assert!(advance.root_motion.is_finite() && advance.steering.is_finite() && playhead.time().is_finite());
    }
    for (builder, cause) in [
        (builder(&skeleton), "at least one take"),
        (gaits().rate(0.0), "the rate"),
        (gaits().mirrored(&[(6, 14)]), "the two feet"),
        (gaits().mirrored(&[(12, 20), (12, 3)]), "paired twice"),
        (Database::builder(&skeleton, 1, [12, 12]).takes([Take::new(&still)]), "different legs"),
    ] {
        let error = builder.build().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
