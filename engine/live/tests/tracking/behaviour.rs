//! Filters, limits, outliers, drop-outs and arbitration.

use glam::Vec3;
use sinew_anim::humanoid;
use sinew_core::{Random, math};
use sinew_live::{
    Arbiter, Command, Landmark, Landmarks, OneEuro, Settings, Smoothing, Space, Stamp, Tracker, landmarks_of,
};
use sinew_rig::{Bone, Finger, Rig, Side};

use crate::stage::STEP;

const LEFT_WRIST: usize = 15;
const LEFT_HAND: Bone = Bone::Hand(Side::Left);

fn t_pose() -> Vec<Landmark> {
    let model = humanoid::model();
    landmarks_of(&Rig::detect(&model).unwrap(), model.skeleton().rest_model_pose()).unwrap()
}

fn show(tracker: &mut Tracker, source: &str, step: i32, points: &[Landmark]) {
    let stamp = Stamp::new(source, step, f64::from(step) / 60.0);
    tracker.add_landmarks(&Landmarks::new(stamp, Space::World, points.to_vec()).unwrap());
}

fn tracker() -> Tracker {
    Tracker::new(Settings::default()).unwrap()
}

#[test]
fn the_filter_lags_a_ramp_by_its_time_constant_and_the_prediction_does_not() {
    let (mut smoothing, mut filter, mut value) = (Smoothing::default(), OneEuro::new(Vec3::ZERO), Vec3::ZERO);
    (smoothing.min_cutoff, smoothing.beta) = (1.0, 0.0);
    (1..=180).for_each(|step| value = filter.update(Vec3::X * step as f32 * STEP, STEP, &smoothing));
    assert!((3.0 - value.x - 1.0 / std::f32::consts::TAU).abs() < 1e-3);
    assert!((filter.ahead(0.05).x - 3.05).abs() < 1e-3);
}

#[test]
fn one_wild_sample_moves_nothing() {
    let (mut tracker, still) = (tracker(), t_pose());
    let mut wild = still.clone();
    wild[LEFT_WRIST].position.y += 1.0;
    for step in 0..60 {
        show(&mut tracker, "camera", step, if step % 20 == 10 { &wild } else { &still });
        tracker.advance(STEP);
        assert!(tracker.pose().position(LEFT_HAND).distance(still[LEFT_WRIST].position) < 0.005, "step {step}");
    }
}

#[test]
fn two_sources_outvote_one_that_is_always_wrong() {
    let (mut tracker, still) = (tracker(), t_pose());
    let mut wrong = still.clone();
    wrong[LEFT_WRIST].position.z += 0.5;
    for step in 0..60 {
        [("a", &still), ("b", &still), ("c", &wrong)]
            .iter()
            .for_each(|(name, points)| show(&mut tracker, name, step, points));
        tracker.advance(STEP);
    }
    assert!(tracker.pose().position(LEFT_HAND).distance(still[LEFT_WRIST].position) < 0.01);
}

#[test]
fn a_source_leaves_and_returns_without_a_pop() {
    let (mut tracker, still) = (tracker(), t_pose());
    let mut other = still.clone();
    other[LEFT_WRIST].position.z += 0.1;
    let mut path = Vec::new();
    for step in 0..240 {
        show(&mut tracker, "steady", step, &still);
        if !(60..150).contains(&step) {
            show(&mut tracker, "fickle", step, &other);
        }
        tracker.advance(STEP);
        path.push(tracker.pose().position(LEFT_HAND).z);
    }
    assert!((path[59] - 0.05).abs() < 0.005 && path[149].abs() < 0.001 && (path[239] - 0.05).abs() < 0.005);
    assert!(path.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.008));

    let weights: Vec<f32> = (0..90).map(|_| (tracker.advance(STEP), tracker.weight()).1).collect();
    assert_eq!((weights[50], weights[89]), (1.0, 0.0));
    assert!(weights.windows(2).all(|pair| pair[0] - pair[1] < 0.11));
}

#[test]
fn nonsense_landmarks_give_a_finite_pose_within_the_knees_limits() {
    let (mut tracker, mut random) = (tracker(), Random::new(3));
    let mut points = Vec::new();
    for step in 0..1200 {
        if step % 40 == 0 {
            let size = [0.0, 1.0, 100.0][random.below(3)];
            points = (0..75).map(|_| Landmark { position: random.direction() * size, confidence: 1.0 }).collect();
        }
        show(&mut tracker, "camera", step, &points);
        tracker.advance(STEP);
        assert!(Bone::all().all(|bone| tracker.pose().position(bone).is_finite()));
        if step % 40 == 39 {
            let shin = tracker.pose().rotation(Bone::Shin(Side::Left)) * Vec3::NEG_Y;
            assert!(shin.z < math::sin(6_f32.to_radians()) && shin.x.abs() < math::sin(16_f32.to_radians()), "{shin}");
        }
    }
}

#[test]
fn a_bent_finger_bends() {
    let mut points = t_pose();
    points.push(Landmark { position: Vec3::ZERO, confidence: 1.0 });
    for finger in 0..5 {
        let knuckle = Vec3::new(0.09, 0.0, 0.05 - 0.02 * finger as f32);
        let along = if finger == 1 { Vec3::NEG_Y } else { Vec3::X };
        points
            .extend((0..4).map(|joint| Landmark { position: knuckle + along * 0.03 * joint as f32, confidence: 1.0 }));
    }
    points.resize(75, Landmark::default());
    let mut tracker = tracker();
    show(&mut tracker, "camera", 0, &points);
    tracker.advance(STEP);
    let pointing = |finger| tracker.pose().turn(Bone::Finger(Side::Left, finger, 0)) * Vec3::X;
    assert!(pointing(Finger::Index).distance(Vec3::NEG_Y) < 0.01 && pointing(Finger::Ring).distance(Vec3::X) < 0.01);
}

#[test]
fn commands_go_by_priority_then_confidence_then_age() {
    let command = |channel, confidence, age| {
        let mut command = Command::new(channel, channel);
        (command.confidence, command.age) = (confidence, age);
        command
    };
    let winner = |offers: [Command; 2]| {
        let mut arbiter = Arbiter::new(Settings::default().priorities);
        offers.into_iter().for_each(|offer| _ = arbiter.offer(offer));
        arbiter.advance(STEP).map(|winner| winner.action)
    };
    assert_eq!(winner([command("gesture", 1.0, 0.0), command("speech", 0.4, 1.0)]).unwrap(), "speech");
    assert_eq!(winner([command("a", 0.5, 0.0), command("b", 0.9, 0.0)]).unwrap(), "b");
    assert_eq!(winner([command("a", 0.9, 2.0), command("b", 0.6, 0.0)]).unwrap(), "b");
    assert_eq!(winner([command("text", 0.1, 0.0), command("speech", 1.0, 9.0)]), None);

    let mut arbiter = Arbiter::new(Settings::default().priorities);
    arbiter.offer(command("speech", 1.0, 0.0));
    let mut gesture_after = |seconds| {
        arbiter.advance(seconds);
        arbiter.offer(command("gesture", 1.0, 0.0));
        arbiter.advance(STEP).is_some()
    };
    assert_eq!((gesture_after(0.5), gesture_after(0.6)), (false, true));
}
