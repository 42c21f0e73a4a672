//! Motion matching on real motion capture.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use sinew_anim::matching::{Database, Intent, Matcher, Playhead, Take, pairs_by_name};
use sinew_anim::{Animator, Graph, Layer, ModelPose, Motion, Pose, State};
use sinew_core::{Isometry, Random, SimdLevel, math};

use crate::shared::model;

const TAKES: [&str; 4] = ["B3_Walk", "B9_WalkToTurnLeft90", "C03_Run", "C14_RunTurnRight90"];
const RADIUS: f32 = 3.0;
const SPEED: f32 = 1.2;

fn database() -> Database {
    let models = TAKES.map(|take| model(&format!("bvh/accad_Male1_{take}.bvh")));
    let skeleton = models[0].skeleton();
    let [hips, left, right] = ["Hips", "LeftFoot", "RightFoot"].map(|name| skeleton.joint(name).unwrap());
    let takes = models.iter().map(|model| Take::new(&model.clips()[0]));
    Database::builder(skeleton, hips, [left, right]).takes(takes).mirrored(&pairs_by_name(skeleton)).build().unwrap()
}

/// The position, velocity and turn rate at a time on a figure of eight that leaves the origin along +Z, turning left.
fn figure_of_eight(time: f32) -> (Vec3, Vec3, f32) {
    let angle = time * SPEED / RADIUS;
    let side = if angle % (2.0 * TAU) < TAU { 1.0 } else { -1.0 };
    let (sine, cosine) = math::sin_cos(angle);
    let position = Vec3::new(side * (1.0 - cosine), 0.0, sine) * RADIUS;
    (position, Vec3::new(side * sine, 0.0, cosine) * SPEED, side * SPEED / RADIUS)
}

/// Follows the path's own velocity, and closes any gap to it in about a second.
fn intent(place: &Isometry, time: f32) -> Intent {
    let (position, velocity, turn_rate) = figure_of_eight(time);
    Intent { velocity: (place.rotation.conjugate() * (velocity + position - place.position)).xz(), turn_rate }
}

#[test]
#[ignore = "needs ../shared"]
fn a_character_walks_a_figure_of_eight_by_root_motion() {
    let matcher = Matcher::new(&database());
    for hertz in [30.0, 60.0, 144.0] {
        walk_figure_of_eight(&matcher, 1.0 / hertz);
    }
}

fn walk_figure_of_eight(matcher: &Matcher, interval: f32) {
    const SECONDS: f32 = 3.0 * 2.0 * TAU * RADIUS / SPEED;
    let skeleton = matcher.database().skeleton();
    let state = State::new("move", Motion::custom(Arc::new(matcher.clone())));
    let graph = Matcher::PARAMETERS.iter().fold(Graph::builder(skeleton), |graph, name| graph.float(name, 0.0));
    let mut animator = Animator::new(&graph.layer(Layer::new("body").state(state)).build().unwrap());

    // A second playhead, given the same intents, shows what the graph's motion is made of.
    let (mut place, mut playhead, mut raw_pose) = (Isometry::IDENTITY, Playhead::default(), Pose::default());
    let (mut miss, mut steering, mut unrecorded, mut switches) = (0.0_f32, 0.0, 0.0, 0.0);
    let (mut smooth, mut raw) = (Vec::new(), Vec::new());
    for time in (0..(SECONDS / interval) as usize).map(|step| step as f32 * interval) {
        let intent = intent(&place, time);
        for (name, value) in
            Matcher::PARAMETERS.into_iter().zip([intent.velocity.x, intent.velocity.y, intent.turn_rate])
        {
            animator.set_float(name, value).unwrap();
        }
        animator.update(interval);
        place = place * animator.root_motion();
        place.rotation = place.rotation.normalize();
        miss = miss.max(place.position.distance(figure_of_eight(time + interval).0));

        let advance = matcher.step(&mut playhead, &intent, interval);
        steering += advance.steering.abs().to_degrees() / SECONDS;
        switches += f32::from(advance.switched) / SECONDS;
        // This also counts the turning that inertialisation carries over from the clip before a switch.
        let difference = animator.root_motion().rotation * advance.root_motion.rotation.conjugate();
        unrecorded += math::rotation_to_vector(difference).length().to_degrees() / SECONDS;
        matcher.sample(SimdLevel::widest(), &playhead, &mut raw_pose);
        smooth.push(animator.model_pose().clone());
        raw.push(ModelPose::new(skeleton, &raw_pose));
    }
    let [smooth, raw] = [smooth, raw].map(|poses| largest_jerk(&poses[10..]));
    println!("{:.0} Hz: miss {miss:.3} m, steering {steering:.1}°/s ({unrecorded:.1} in all)", 1.0 / interval);
    println!("{switches:.1} switches a second, jerk {smooth:.3} m inertialised and {raw:.3} m without");
    assert!(miss < 0.3 && steering < 10.0);
    assert!(smooth < 0.25 * raw);
}

/// The most that any joint's movement in a step differs from that in the step before.
fn largest_jerk(poses: &[ModelPose]) -> f32 {
    let changes = poses.windows(3).flat_map(|poses| {
        let joints = 0..poses[0].matrices().len();
        joints
            .map(|joint| (poses[0].position(joint) + poses[2].position(joint)).distance(2.0 * poses[1].position(joint)))
    });
    changes.fold(0.0, f32::max)
}

#[test]
#[ignore = "needs ../shared"]
fn mirrored_motion_capture_is_the_mirror_image() {
    let database = database();
    let (skeleton, mut worst) = (database.skeleton(), 0.0_f32);
    let pairs = pairs_by_name(skeleton);
    assert_eq!(pairs.len(), 8);
    for (take, time) in (0..TAKES.len()).flat_map(|take| [0.1, 0.7, 1.4].map(|time| (take, time))) {
        let [original, image] = [take, take + TAKES.len()].map(|clip| {
            let mut pose = Pose::default();
            database.clips()[clip].sample(SimdLevel::widest(), time, &mut pose);
            ModelPose::new(skeleton, &pose)
        });
        let head = skeleton.joint("Head").unwrap();
        for (joint, partner) in
            pairs.iter().flat_map(|&(left, right)| [(left, right), (right, left)]).chain([(head, head)])
        {
            worst = worst.max(image.position(joint).distance(original.position(partner) * Vec3::new(-1.0, 1.0, 1.0)));
        }
    }
    println!("mirrored joints are within {worst:.3} m");
    assert!(worst < 0.05);
}

#[test]
#[ignore = "needs ../shared"]
fn searches_of_motion_capture_find_what_brute_force_does() {
    let (database, mut random) = (database(), Random::new(1));
    for _ in 0..500 {
        let mut query = database.features()[random.below(database.features().len())];
        query.future_positions = query.future_positions.map(|position| position + random.direction().xz() * 0.5);
        query.future_facings = [Vec2::Y + random.direction().xz() * 0.5; 3];
        let costs = database.candidates().map(|frame| (frame, database.cost(&query, frame)));
        let found = database.search(SimdLevel::widest(), &query, f32::INFINITY).map(|found| (found.frame, found.cost));
        assert_eq!(found, costs.min_by(|a, b| a.1.total_cmp(&b.1)));
    }
}
