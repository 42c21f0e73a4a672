use glam::{DQuat, DVec3, Vec3};
use sinew_anim::{
    Animator, Clip, Ease, Layer, ModelPose, Motion, OneShot, Pose, RootMotion, Skeleton, SourceClip, State, Transition,
};
use sinew_core::{SimdLevel, Transform, math};

use crate::rigs::*;

const RATES: [u32; 3] = [30, 60, 144];

/// A placement in `f64`, so that adding up steps loses nothing.
#[derive(Clone, Copy, Default)]
struct Place(DVec3, DQuat);

impl Place {
    fn then(self, next: Self) -> Self {
        Self(self.0 + self.1 * next.0, (self.1 * next.1).normalize())
    }
}

fn travel(animator: &mut Animator, seconds: f64, hertz: u32) -> Place {
    let (mut place, mut left) = (Place::default(), seconds);
    while left > 1e-7 {
        let step = left.min(1.0 / f64::from(hertz)) as f32;
        animator.update(step);
        let motion = animator.root_motion();
        (place, left) = (place.then(Place(motion.position.into(), motion.rotation.as_dquat())), left - f64::from(step));
    }
    place
}

/// Hips that lurch 1.5 m along a bend in 1.1 s, from away from the origin, and rise by 0.2 m.
fn lurch() -> SourceClip {
    let times = [0.0, 0.3, 0.45, 1.1];
    let path = [[2.0, 1.0, 1.0], [2.1, 1.1, 1.6], [2.3, 0.9, 1.7], [2.6, 1.2, 2.4]].map(Vec3::from);
    SourceClip::new(
        "lurch",
        &figure(),
        vec![moving(0, &times, &path), turning(0, Vec3::Y, &times, &[0.3, 0.2, 0.6, 0.8])],
    )
    .unwrap()
}

fn straight(seconds: f32, metres: f32) -> Clip {
    let source = SourceClip::new(
        "straight",
        &figure(),
        vec![moving(0, &[0.0, seconds], &[Vec3::Y, Vec3::Y + Vec3::Z * metres])],
    );
    packed(&source.unwrap().with_root_motion(RootMotion::planar()).unwrap())
}

#[test]
fn ten_loops_equal_one_loop_applied_ten_times_forwards_and_backwards() {
    let clip = Clip::new(&lurch().with_root_motion(RootMotion::planar()).unwrap()).unwrap();
    let one_loop = Place(DQuat::from_rotation_y(-0.3) * DVec3::new(0.6, 0.0, 1.4), DQuat::from_rotation_y(0.5));
    let undone = Place(one_loop.1.inverse() * -one_loop.0, one_loop.1.inverse());
    for (speed, one_loop) in [(1.0, one_loop), (-1.0, undone)] {
        let expected = (0..10).fold(Place::default(), |place, _| place.then(one_loop));
        for motion in [Motion::clip(&clip), Motion::clip(&clip).unsynced()] {
            for hertz in [30, 60, 144, 1] {
                let mut animator = running(Layer::new("body").state(State::new("a", motion.clone()).speed(speed)));
                let place = travel(&mut animator, 10.0 * f64::from(clip.duration()), hertz);
                println!("{hertz} Hz: {:.4} mm in 15 m", 1e3 * place.0.distance(expected.0));
                assert!(place.0.distance(expected.0) < 1e-4 && place.1.dot(expected.1).abs() > 1.0 - 1e-9);
            }
        }
        let at_once = clip.root_motion(0.0, f64::from(speed) * 10.0 * f64::from(clip.duration()), true);
        assert!(at_once.position.as_dvec3().distance(expected.0) < 1e-4);
    }
}

#[test]
fn each_axis_is_either_extracted_or_left_in_the_pose() {
    // Under a parent in centimetres with Z up, and under its mirror image.
    for mirror in [1.0, -1.0] {
        let parent = Transform::at(0.5, 0.0, 0.0).rotated(math::rotation_about(Vec3::X, -1.5)).scaled([
            0.01 * mirror,
            0.01,
            0.01,
        ]);
        let skeleton = Skeleton::new(
            &["rig", "hips", "hand"],
            &[None, Some(0), Some(1)],
            &[parent, Transform::IDENTITY, Transform::at(40.0, 0.0, 0.0)],
        );
        let times = [0.0, 0.5, 1.0];
        let path = moving(
            1,
            &times,
            &[Vec3::new(10.0, 5.0, 90.0), Vec3::new(30.0, -60.0, 120.0), Vec3::new(70.0, -99.0, 100.0)],
        );
        let source =
            SourceClip::new("hop", &skeleton.unwrap(), vec![path, turning(1, Vec3::Z, &times, &[0.1, 2.0, 4.0])])
                .unwrap();
        for choice in 0..16 {
            let (axes, yaw) = ([1, 2, 4].map(|bit| choice & bit != 0), choice & 8 != 0);
            let clip = packed(&source.with_root_motion(RootMotion::planar().axes(axes).yaw(yaw)).unwrap());
            let (mut whole, mut in_place) = (Pose::default(), Pose::default());
            for time in times {
                source.sample(time, &mut whole);
                clip.sample(SimdLevel::widest(), time, &mut in_place);
                let [whole, in_place] = [&whole, &in_place].map(|pose| ModelPose::new(source.skeleton(), pose));
                assert!(clip.root_at(time).transform_point(in_place.position(2)).abs_diff_eq(whole.position(2), 1e-4));
                assert!(!(axes[0] && axes[2]) || in_place.position(1).with_y(0.0).length() < 1e-4);
            }
            let end = clip.root_at(1.0);
            assert_eq!((end.position.to_array().map(|value| value != 0.0), end.rotation.y != 0.0), (axes, yaw));
        }
    }
}

#[test]
fn a_blend_travels_its_mean_stride_in_its_mean_time() {
    for hertz in RATES {
        let mut animator = playing(Motion::blend_1d("x", [(0.0, &straight(1.0, 1.4)), (1.0, &straight(0.6, 2.4))]));
        animator.set_float("x", 0.25).unwrap();
        assert_near(travel(&mut animator, 9.0, hertz).0.z as f32, 10.0 * 1.65);
    }
}

#[test]
fn a_blend_of_turns_follows_the_same_circle_at_any_rate() {
    let times: Vec<f32> = (0..=240).map(|key| key as f32 / 240.0).collect();
    let path: Vec<Vec3> = times.iter().map(|&time| Vec3::new(1.0 - math::cos(time), 1.0, math::sin(time))).collect();
    let source =
        SourceClip::new("turn", &figure(), vec![moving(0, &times, &path), turning(0, Vec3::Y, &times, &times)])
            .unwrap();
    let turn = Clip::new(&source.with_root_motion(RootMotion::planar()).unwrap()).unwrap();
    for hertz in RATES {
        let mut animator = playing(Motion::weighted([(1.0, &turn), (1.0, &straight(1.0, 1.0))]));
        // Half the turn rate at the same speed makes a circle of 2 m radius.
        let place = travel(&mut animator, std::f64::consts::TAU, hertz);
        assert!(place.0.distance(DVec3::new(4.0, 0.0, 0.0)) < 1e-4, "{hertz} Hz: {}", place.0);
    }
}

#[test]
fn cross_fades_travel_the_integral_of_their_weights() {
    for (ease, mean_weight) in [(Ease::Linear, 0.5), (Ease::In, 1.0 / 3.0)] {
        for hertz in RATES {
            let layer = Layer::new("body")
                .state(State::new("walk", &straight(1.0, 1.0)))
                .state(State::new("run", &straight(0.7, 2.8)));
            let mut animator =
                running(layer.transition(Transition::new("walk", "run").exit_time(0.81).fade(0.37).ease(ease)));
            let expected = 0.81 + 0.37 * (1.0 + 3.0 * mean_weight) + (2.0 - 0.81 - 0.37) * 4.0;
            assert_near(travel(&mut animator, 2.0, hertz).0.z as f32, expected);
        }
    }
}

#[test]
fn layers_and_one_shots_take_over_root_motion_where_they_cover_the_root() {
    let (walk, dash) = (straight(1.0, 1.0), straight(0.51, 3.0));
    for hertz in RATES {
        let base = || Layer::new("body").state(State::new("walk", &walk));
        let over = || Layer::new("over").state(State::new("dash", &dash));
        for (over, expected) in
            [(over().mask(&upper_body()), 1.02), (over().additive(None), 1.02), (over().weight(0.5), 3.51)]
        {
            let mut animator = Animator::new(&builder().layer(base()).layer(over).build().unwrap());
            assert_near(travel(&mut animator, 1.02, hertz).0.z as f32, expected);
        }
        let mut animator = playing(&walk);
        animator.play_once(OneShot::new(&dash).fades(0.0, 0.0)).unwrap();
        assert_near(travel(&mut animator, 1.0, hertz).0.z as f32, 3.49);
    }
}

#[test]
fn inertialisation_eases_the_roots_velocity_too() {
    let layer =
        Layer::new("body").state(State::new("walk", &straight(1.0, 1.0))).state(State::new("run", &straight(1.0, 4.0)));
    let mut animator = running(layer.transition(Transition::new("walk", "run").when("go").inertialise(0.5)));
    animator.update(STEP);
    animator.set_trigger("go").unwrap();
    let first = travel(&mut animator, f64::from(STEP), 60).0.z as f32;
    assert!((first / STEP - 1.0).abs() < 0.01);
    assert_near(first + travel(&mut animator, 1.0 - f64::from(STEP), 60).0.z as f32, 4.0 - 3.0 * 0.25);
}

#[test]
fn a_blend_with_a_long_idle_travels_at_the_walks_share_of_its_speed() {
    for idle in [straight(4.0, 0.0), ramp(4.0, 0.0, 0.1)] {
        for share in [0.25, 0.5, 0.9] {
            let mut animator = playing(Motion::weighted([(1.0 - share, &idle), (share, &straight(1.0, 1.5))]));
            assert_near(travel(&mut animator, 8.0, 60).0.z as f32 / 8.0, 1.5 * share);
        }
    }
}
