use glam::{Vec2, Vec3};
use sinew_anim::{
    Animator, Clip, Ease, Graph, Interpolation, Layer, Mask, Motion, Pose, SourceClip, State, Transition,
};
use sinew_core::{Random, SimdLevel, math};

use crate::reference;
use crate::rigs::*;

#[test]
fn weighted_masked_and_additive_blends_match_an_f64_reference() {
    let mut random = Random::new(1);
    let skeleton = random_skeleton(&mut random, 35);
    let sources = [0; 5].map(|_| random_clip(&mut random, &skeleton, &[Interpolation::Linear], false));
    let [a, b, c, top, addend] = sources.each_ref().map(packed);
    let mask = Mask::all(&skeleton).subtree("joint_9", 0.25).unwrap().subtree("joint_20", 0.0).unwrap();
    let mean = Motion::weighted([(0.5, &a), (1.0, &b), (2.5, &c)]);
    let motion = mean.overlaid(&top, 0.7, Some(&mask)).plus(&addend, None, 0.6, Some(&mask));
    let as_tree = Graph::builder(&skeleton).layer(Layer::new("all").state(State::new("all", motion)));
    let as_layers = Graph::builder(&skeleton)
        .layer(Layer::new("base").state(State::new("mean", Motion::weighted([(0.5, &a), (1.0, &b), (2.5, &c)]))))
        .layer(Layer::new("top").weight(0.7).mask(&mask).state(State::new("top", &top)))
        .layer(Layer::new("add").weight(0.6).mask(&mask).additive(None).state(State::new("add", &addend)));

    for graph in [as_tree, as_layers] {
        let (mut animator, mut largest) = (Animator::new(&graph.build().unwrap()), 0f64);
        for step in 1..60 {
            animator.update(STEP);
            let [a, b, c, top, addend] =
                sources.each_ref().map(|it| reference::sample(it, f64::from(STEP) * f64::from(step)));
            let masked = |joint| f64::from(mask.weight(joint));
            let pose =
                reference::overlay(&reference::mean(&[(0.5, a), (1.0, b), (2.5, c)]), &top, |at| 0.7 * masked(at));
            let pose = reference::add(&pose, &addend, &reference::sample(&sources[4], 0.0), |at| 0.6 * masked(at));
            largest = largest.max(reference::skin_distance(&reference::model(&skeleton, &pose), animator.model_pose()));
        }
        println!("largest distance from the reference: {largest:.1e} m");
        assert!(largest < 2e-5, "{largest}");
    }
}

#[test]
fn a_1d_blend_is_linear_between_its_motions_and_holds_outside_them() {
    let mut animator = playing(Motion::blend_1d("x", [(4.0, &level(10.0)), (0.0, &level(0.0)), (1.0, &level(1.0))]));
    for (x, expected) in [(-3.0, 0.0), (0.25, 0.25), (1.0, 1.0), (2.0, 4.0), (9.0, 10.0)] {
        animator.set_float("x", x).unwrap();
        animator.update(STEP);
        assert_near(hand(&animator), expected);
        assert_near(animator.pose().curves()[0], expected);
    }
}

#[test]
fn a_2d_blend_reproduces_its_parameters_inside_and_has_no_jump_outside() {
    let mut random = Random::new(2);
    let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
    let grid: Vec<[f32; 2]> = (0..9).map(|index| [(index % 3 - 1) as f32, (index / 3 - 1) as f32]).collect();
    let scattered = corners.into_iter().chain((0..12).map(|_| [0; 2].map(|_| random.between(-0.9, 0.9)))).collect();
    let line = vec![[-1.0, 0.0], [0.2, 0.0], [1.0, 0.0]];
    for (points, half_height) in [(grid, 1.0), (scattered, 1.0), (line, 0.0)] {
        let still = |&[x, y]: &[f32; 2]| {
            let source = SourceClip::new("still", &figure(), vec![moving(HAND, &[0.0], &[Vec3::new(x, y, 0.0)])]);
            ([x, y], Motion::clip(&packed(&source.unwrap())))
        };
        let mut animator = playing(Motion::blend_2d(["x", "y"], points.iter().map(still)));
        for _ in 0..500 {
            let asked = Vec2::new(random.between(-1.5, 1.5), random.between(-1.5, 1.5));
            animator.set_float("x", asked.x).unwrap();
            animator.set_float("y", asked.y).unwrap();
            animator.update(STEP);
            let nearest = asked.clamp(-Vec2::new(1.0, half_height), Vec2::new(1.0, half_height));
            assert!(animator.pose().position(HAND).truncate().abs_diff_eq(nearest, 1e-4), "{asked}");
        }
    }
}

#[test]
fn nested_blends_share_one_cycle_of_their_mean_length_except_where_unsynced() {
    let gaits = Motion::blend_1d("x", [(0.0, &ramp(1.0, 0.0, 1.0)), (1.0, &ramp(0.5, 0.0, 1.0))]);
    let tree = |slow: Motion| Motion::blend_1d("y", [(0.0, gaits.clone()), (1.0, slow)]);
    let slow = Motion::clip(&ramp(2.25, 0.0, 1.0));
    for (motion, expected) in
        [(tree(slow.clone()), 0.3 / 1.5), (tree(slow.unsynced()), 0.5 * (0.3 / 0.75 + 0.3 / 2.25))]
    {
        let mut animator = playing(motion);
        animator.set_float("x", 0.5).unwrap();
        animator.set_float("y", 0.5).unwrap();
        animator.update(0.3);
        assert_near(hand(&animator), expected);
    }
}

fn changing(from: &Clip, to: &Clip, how: impl Fn(Transition) -> Transition) -> Animator {
    let states = Layer::new("body").state(State::new("from", from)).state(State::new("to", to));
    running(states.transition(how(Transition::new("from", "to").when("go"))))
}

#[test]
fn cross_fades_follow_their_ease_curves() {
    let quarter = [
        (Ease::Linear, 0.25),
        (Ease::In, 0.0625),
        (Ease::Out, 0.4375),
        (Ease::InOut, 0.15625),
        (Ease::Slopes(0.0, 3.0), 0.015625),
    ];
    for (ease, expected) in quarter {
        let mut animator = changing(&level(0.0), &level(1.0), |transition| transition.fade(0.4).ease(ease));
        animator.set_trigger("go").unwrap();
        animator.update(0.1);
        assert_near(hand(&animator), expected);
        animator.update(0.31);
        assert_eq!(hand(&animator), 1.0);
    }
}

#[test]
fn inertialisation_keeps_pose_and_velocity_continuous_even_when_interrupted() {
    const FINE_STEP: f32 = 1e-3;
    let swing = |from: f32, to: f32| {
        let tracks = vec![
            turning(1, Vec3::Z, &[0.0, 2.0], &[from, to]),
            moving(LEG, &[0.0, 2.0], &[Vec3::X * from, Vec3::X * to]),
        ];
        packed(&SourceClip::new("swing", &figure(), tracks).unwrap())
    };
    let (up, down) = (swing(-0.5, 2.5), swing(1.0, -1.0));
    let layer = Layer::new("body").state(State::new("up", &up)).state(State::new("down", &down));
    let layer = layer.transition(Transition::new("up", "down").when("go").inertialise(0.5));
    let mut animator = running(layer.transition(Transition::new("down", "up").when("go").inertialise(0.5)));
    let mut history = Vec::new();
    for step in 0..1200 {
        if [200, 400].contains(&step) {
            animator.set_trigger("go").unwrap();
        }
        animator.update(FINE_STEP);
        history.push(Vec2::new(math::rotation_to_vector(animator.pose().rotation(1)).z, leg(&animator)));
    }
    // Each cut changes the speed by 2.5 a second and the value by about 1, which a jump would show at once.
    let speed_change = |three: &[Vec2]| ((three[2] - 2.0 * three[1] + three[0]) / FINE_STEP).abs().max_element();
    let largest = history.windows(3).map(speed_change).fold(0.0, f32::max);
    assert!(largest < 0.15, "{largest}");
    assert!(history[1199].abs_diff_eq(Vec2::splat(-0.5 + 1.5 * 0.8), 1e-4));
}

#[test]
fn a_jump_just_before_a_cut_is_not_taken_for_velocity() {
    let mix = Motion::blend_1d("x", [(0.0, &level(0.0)), (1.0, &level(1.0))]);
    let layer = Layer::new("body").state(State::new("mix", mix)).state(State::new("still", &level(0.0)));
    let mut animator = running(layer.transition(Transition::new("mix", "still").when("go").inertialise(0.5)));
    (0..3).for_each(|_| animator.update(STEP));
    animator.set_float("x", 1.0).unwrap();
    animator.update(STEP);
    animator.set_trigger("go").unwrap();
    for step in 1..=30 {
        animator.update(STEP);
        assert_near(hand(&animator), 1.0 - Ease::InOut.apply(step as f32 / 30.0));
    }
}

#[test]
fn an_outside_pose_blends_like_a_clip() {
    let mut animator = playing(Motion::clip(&level(1.0)).overlaid(Motion::input("camera"), 0.5, None));
    assert_near(hand(&animator), 0.5 * (1.0 + 0.4));
    let mut pose = Pose::default();
    level(3.0).sample(SimdLevel::widest(), 0.0, &mut pose);
    animator.set_input("camera", &pose).unwrap();
    animator.update(STEP);
    assert_near(hand(&animator), 2.0);
    assert!(animator.set_input("camera", &Pose::default()).is_err() && animator.set_input("other", &pose).is_err());
}

#[test]
fn a_virtual_bone_blends_in_its_parents_space() {
    let skeleton = figure().with_virtual_bone("grip", "hips", "hand").unwrap();
    let turned = |angle: f32| {
        let source = SourceClip::new("turned", &figure(), vec![turning(1, Vec3::Z, &[0.0], &[angle])]).unwrap();
        packed(&source.for_skeleton(&skeleton).unwrap())
    };
    let mut animator = Animator::new(&Graph::blend_1d("x", &[(0.0, &turned(-1.0)), (1.0, &turned(1.0))]).unwrap());
    let grip = skeleton.joint("grip").unwrap();
    assert!(animator.model_pose().position(grip).abs_diff_eq(animator.model_pose().position(HAND), 1e-5));
    animator.set_float("x", 0.5).unwrap();
    animator.update(STEP);
    // The hand swings along its arc, and the virtual bone cuts across it.
    assert_near(animator.model_pose().position(HAND).x, 0.4);
    assert_near(animator.model_pose().position(grip).x, 0.4 * math::cos(1.0));
}

fn turned_hand(angles: [f32; 2], axis: Vec3) -> Clip {
    packed(&SourceClip::new("turn", &figure(), vec![turning(HAND, axis, &[0.0, 1.0], &angles)]).unwrap())
}

#[test]
fn a_fade_does_not_jump_as_its_rotations_drift_through_half_a_turn_apart() {
    let (from, to) = (turned_hand([-1.4; 2], Vec3::Z), turned_hand([1.4, 2.1], Vec3::Z));
    for is_one_shot in [false, true] {
        let mut animator = running(Layer::new("body").state(State::new("from", &from)).state(State::new("to", &to)));
        animator.update(STEP);
        match is_one_shot {
            true => animator.play_once(sinew_anim::OneShot::new(&to).fades(0.9, 0.0)).unwrap(),
            false => animator.play("body", "to", 0.9).unwrap(),
        }
        for _ in 0..55 {
            let before = animator.pose().rotation(HAND);
            animator.update(STEP);
            assert!(angle_between(before, animator.pose().rotation(HAND)) < 0.2);
        }
    }
}

#[test]
fn a_mean_of_rotations_far_apart_does_not_depend_on_their_order() {
    let mut random = Random::new(5);
    for _ in 0..50 {
        let terms = [(); 4]
            .map(|()| (random.between(0.1, 1.0), turned_hand([random.between(1.5, 3.1); 2], random.direction())));
        let [first, others @ ..] = [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]].map(|order| {
            let mut animator = playing(Motion::weighted(order.map(|term| (terms[term].0, &terms[term].1))));
            animator.update(STEP);
            animator.pose().rotation(HAND)
        });
        assert!(others.iter().all(|&other| angle_between(first, other) < 1e-4));
    }
}
