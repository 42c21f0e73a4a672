use std::sync::Arc;

use glam::Vec3;
use sinew_anim::{
    Animator, AnimatorState, Clip, ClipEvent, Crowd, Graph, IkSolver, Interpolation, Layer, Mask, ModelPose, Motion,
    NodeStep, NodeView, OneShot, Pose, PoseNode, RootMotion, State, Transition, ik,
};
use sinew_core::{Random, SimdLevel, Stage, StageTimes, StateHasher, Workers};

use crate::rigs::*;

/// Plays a clip, and cuts back to its start every 0.3 s.
struct Stutter(Clip);

impl PoseNode for Stutter {
    fn content_hash(&self) -> u64 {
        self.0.content_hash()
    }

    fn state_size(&self) -> usize {
        size_of::<f32>()
    }

    fn advance(&self, step: &mut NodeStep<'_>) {
        if *step.state::<f32>() > 0.3 {
            *step.state::<f32>() = 0.0;
            step.inertialise(0.2);
        }
        let (from, seconds) = (*step.state::<f32>(), step.seconds());
        step.play(&self.0, f64::from(from), f64::from(from + seconds), false);
        *step.state::<f32>() += seconds;
    }

    fn pose(&self, view: &NodeView<'_>, pose: &mut Pose) {
        self.0.sample(view.level(), view.state::<f32>() + view.ahead(), pose);
    }
}

/// Holds the first joint at the height `x`.
struct Hover;

impl IkSolver for Hover {
    fn content_hash(&self) -> u64 {
        1
    }

    fn parameters(&self) -> Vec<&str> {
        vec!["x"]
    }

    fn solve(&self, view: &NodeView<'_>, local: &mut Pose, model: &mut ModelPose) {
        local.set_position(0, local.position(0).with_y(view.float("x")));
        model.update_subtree(view.skeleton(), local, 0);
    }
}

/// A graph that uses every kind of state.
fn busy_graph(seed: u64, joints: usize) -> Graph {
    let mut random = Random::new(seed);
    let skeleton = random_skeleton(&mut random, joints);
    let [a, b, c] = [0; 3].map(|_| {
        let source =
            random_clip(&mut random, &skeleton, &[Interpolation::Linear], false).with_root_motion(RootMotion::planar());
        let events = [
            ClipEvent::marker("left", random.between(0.0, 0.4)),
            ClipEvent::marker("right", 0.7),
            ClipEvent::window("hit", 0.1, 0.6),
        ];
        Clip::new(&source.unwrap().with_events(events).unwrap()).unwrap()
    });
    let body = Layer::new("body")
        .state(State::new("move", Motion::blend_1d("x", [(0.0, &a), (1.0, &b)])))
        .state(State::new("other", Motion::clip(&c).plus(&a, None, "x", None)))
        .state(State::new("custom", Motion::custom(Arc::new(Stutter(b.clone())))))
        .transition(Transition::new("move", "other").when("go").synced())
        .transition(Transition::new("other", "custom").when("go").inertialise(0.2))
        .transition(Transition::new("custom", "move").when("go").exit_time(0.5));
    let mask = Mask::none(&skeleton).subtree("joint_4", 1.0).unwrap();
    let arms = Layer::new("arms").mask(&mask).weight("x").state(State::new("wave", &c));
    Graph::builder(&skeleton)
        .float("x", 0.0)
        .trigger("go")
        .layer(body)
        .layer(arms)
        .solver(Arc::new(Hover))
        .build()
        .unwrap()
}

/// Runs of two skeletons, of lengths that fill lanes wholly, partly and hardly at all.
pub fn mixed_crowd() -> Vec<Animator> {
    let graphs = [busy_graph(1, 19), busy_graph(2, 32)];
    let mut animators: Vec<Animator> =
        (0..53).map(|index| Animator::new(&graphs[usize::from(index > 17 && index % 3 > 0)])).collect();
    for animator in animators.iter_mut().step_by(2) {
        let mut limb = ik::TwoBone::ending_at(animator.skeleton(), 18).unwrap();
        limb.target = ik::Target::at(Vec3::splat(0.2));
        animator.goals_mut().push(limb.into());
    }
    animators
}

/// The game's input for one step, which depends on nothing but the step's number.
pub fn steer(animators: &mut [Animator], step: u64) {
    let mut random = Random::new(step);
    for animator in animators {
        animator.set_float("x", random.between(0.0, 1.0)).unwrap();
        match random.below(40) {
            0..4 => animator.set_trigger("go").unwrap(),
            4 => animator.play_once(OneShot::new(&animator.graph().clips()[0]).speed(3.0)).unwrap(),
            _ => {}
        }
    }
}

fn hash(animators: &[Animator]) -> u64 {
    let mut hasher = StateHasher::new();
    for animator in animators {
        animator.state().hash_into(&mut hasher);
        animator.model_pose().matrices().iter().for_each(|matrix| _ = hasher.add(&matrix.to_cols_array()));
    }
    hasher.finish()
}

fn run(mut workers: Workers, animators: &mut [Animator], steps: std::ops::Range<u64>) -> u64 {
    let (mut crowd, mut times) = (Crowd::default(), StageTimes::default());
    for step in steps {
        steer(animators, step);
        workers.run(|team| crowd.step(team, &mut times, animators, STEP));
    }
    assert!([Stage::Control, Stage::Sample, Stage::Blend, Stage::Ik].iter().all(|&stage| !times.get(stage).is_zero()));
    hash(animators)
}

#[test]
fn a_crowd_has_the_bits_of_its_characters_stepped_alone_at_any_level_and_thread_count() {
    let start = mixed_crowd();
    let mut alone = start.clone();
    for step in 0..60 {
        steer(&mut alone, step);
        alone.iter_mut().for_each(|animator| animator.update(STEP));
    }
    assert!(
        alone.iter().all(|it| it.pose().is_finite() && it.model_pose().position(0).y == it.parameter("x").unwrap())
    );
    assert_ne!(hash(&alone), hash(&start));
    for level in SimdLevel::available() {
        for threads in [1, 3] {
            let workers = Workers::with_threads(threads).unwrap().simd(level);
            assert_eq!(run(workers, &mut start.clone(), 0..60), hash(&alone), "{level} on {threads} threads");
        }
    }
}

#[test]
fn a_restored_crowd_goes_on_as_if_it_had_never_stopped() {
    let fresh = mixed_crowd();
    let mut animators = fresh.clone();
    let at_save = run(Workers::serial(), &mut animators, 0..40);
    let saved: Vec<AnimatorState> = animators.iter().map(|animator| animator.state().clone()).collect();
    let expected = run(Workers::serial(), &mut animators, 40..80);

    for (animator, state) in animators.iter_mut().zip(&saved) {
        animator.set_graph(&Graph::rest(animator.skeleton()), 0.1).unwrap();
        animator.restore(state).unwrap();
    }
    assert_eq!(hash(&animators), at_save);
    assert_eq!(run(Workers::serial(), &mut animators, 40..80), expected);

    let read: Vec<AnimatorState> = postcard::from_bytes(&postcard::to_allocvec(&saved).unwrap()).unwrap();
    let mut animators = fresh;
    assert!(animators[0].restore(&read[52]).is_err());
    animators.iter_mut().zip(&read).for_each(|(animator, state)| animator.restore(state).unwrap());
    assert_eq!(hash(&animators), at_save);
    assert_eq!(run(Workers::serial(), &mut animators, 40..80), expected);
}

#[test]
fn drawing_interpolates_between_steps_and_changes_no_state() {
    let mut animators = vec![playing(&ramp(1.0, 0.0, 1.0)); 5];
    let (mut crowd, mut times, mut drawn) = (Crowd::default(), StageTimes::default(), [0.0; 5]);
    Workers::serial().run(|team| {
        (0..2).for_each(|_| crowd.step(team, &mut times, &mut animators, 0.2));
        let before = hash(&animators);
        for (alpha, expected) in [(0.25, 0.25), (1.0, 0.4), (0.0, 0.2)] {
            crowd.present(team, &mut times, &mut animators, alpha, &mut drawn, |animators, drawn, _| {
                for (animator, drawn) in animators.iter_mut().zip(drawn) {
                    *drawn = animator.drawn_model_pose().position(HAND).x;
                    animator.drawn_pose_mut().1.set_position(HAND, Vec3::ONE);
                }
            });
            drawn.into_iter().for_each(|drawn| assert_near(drawn, expected));
        }
        assert_eq!(hash(&animators), before);
    });
}
