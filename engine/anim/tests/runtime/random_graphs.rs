//! What must hold for any graph, however it is driven.

use std::collections::BTreeMap;

use sinew_anim::{
    Animator, AnimatorState, Clip, ClipEvent, EventKind, Graph, Interruption, Layer, Motion, OneShot, RootMotion,
    State, Transition,
};
use sinew_core::{Random, StateHasher};

use crate::rigs::*;

const STATES: [&str; 4] = ["a", "group/b", "group/c", "d"];
const CONDITIONS: [&str; 5] = ["go", "hit", "flag", "x > 0.5", "y < 0"];

fn pick<T: Clone>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())].clone()
}

fn clips(random: &mut Random) -> Vec<Clip> {
    let clip = |seconds: f32| {
        let mut source = ramp_source(seconds, random.between(-1.0, 1.0), random.between(-1.0, 1.0));
        source = source.with_track(turning(1, random.direction(), &[0.0, seconds], &[-1.5, 1.5])).unwrap();
        source = source.with_root_motion(RootMotion::planar().joint(LEG)).unwrap();
        let mut events = vec![ClipEvent::at("ping", seconds)];
        if seconds > 0.0 {
            let times = [0.0, 0.2, 0.5, 0.7, 1.0].map(|share| share * seconds);
            events.push(ClipEvent::window("open", pick(random, &times[..2]), pick(random, &times[2..])));
            let markers = [ClipEvent::marker("left", pick(random, &times[..2])), ClipEvent::marker("right", times[3])];
            events.extend(markers.into_iter().take(2 * random.below(2)));
        }
        Clip::new(&source.with_events(events).unwrap()).unwrap()
    };
    [0.0, 0.01, 0.3, 0.5, 0.8, 1.3].map(clip).to_vec()
}

fn motion(random: &mut Random, clips: &[Clip], depth: usize) -> Motion {
    let kind = if depth == 0 { 0 } else { random.below(9) };
    let mask = pick(random, &[None, Some(upper_body())]);
    let clip = pick(random, clips);
    let mut child = || motion(random, clips, depth - 1);
    let motion = match kind {
        1 => Motion::blend_1d("x", [(0.0, child()), (1.0, child())]),
        2 => Motion::blend_2d(["x", "y"], [([0.0, 0.0], child()), ([1.0, 0.0], child()), ([0.0, 1.0], child())]),
        3 => Motion::weighted([("x", child()), ("y", child())]),
        4 => child().overlaid(child(), "y", mask.as_ref()),
        5 => child().plus(child(), None, "x", mask.as_ref()),
        6 => child().unsynced(),
        _ => Motion::clip(&clip),
    };
    motion.speed(pick(random, &[1.0, 1.0, 2.0, -1.0]))
}

fn layer(random: &mut Random, clips: &[Clip], name: &str) -> Layer {
    let mut layer = Layer::new(name);
    for name in STATES {
        let state = if random.below(6) == 0 { State::empty(name) } else { State::new(name, motion(random, clips, 3)) };
        layer = layer.state(pick(random, &[state.clone(), state.clone().once(), state.speed("y")]));
    }
    for _ in 0..8 {
        let (from, to, seconds) = (pick(random, &STATES), pick(random, &STATES), pick(random, &[0.0, 0.1, 0.6]));
        let way = pick(
            random,
            &[Transition::new(from, to), Transition::new("group", to), Transition::from_any(to).restarting()],
        );
        let (condition, exit) = (pick(random, &CONDITIONS), pick(random, &[0.0, 0.5, 1.0, 1.5]));
        let way = pick(
            random,
            &[way.clone().when(condition), way.clone().exit_time(exit), way.when(condition).exit_time(exit)],
        );
        let way =
            pick(random, &[way.clone().fade(seconds), way.clone().fade(seconds).synced(), way.inertialise(seconds)]);
        layer = layer.transition(
            way.interruption(pick(random, &[Interruption::Any, Interruption::Earlier, Interruption::Never])),
        );
    }
    layer
}

fn graph(random: &mut Random, clips: &[Clip]) -> Graph {
    let follower =
        Layer::new("follower").synced_with("body").weight("x").state(State::new("a", motion(random, clips, 2)));
    let top = layer(random, clips, "top").mask(&upper_body());
    let top = pick(random, &[top.clone(), top.additive(None)]);
    builder().layer(layer(random, clips, "body")).layer(follower).layer(top).build().unwrap()
}

fn steer(animator: &mut Animator, random: &mut Random, clips: &[Clip], graphs: &[Graph]) {
    let (number, seconds) = (random.between(-0.5, 1.5), pick(random, &[0.0, 0.2]));
    match random.below(24) {
        0..4 => animator.set_float(pick(random, &["x", "y"]), number).unwrap(),
        4..6 => animator.set_trigger(pick(random, &["go", "hit"])).unwrap(),
        6 => animator.set_bool("flag", number > 0.5).unwrap(),
        7 => animator.set_speed(pick(random, &[0.0, 0.1, 1.0, 1.0, 30.0])).unwrap(),
        8 => animator.play_once(OneShot::new(&pick(random, clips)).speed(number).fades(seconds, 0.0)).unwrap(),
        9 => animator.stop_slot(0, seconds).unwrap(),
        10 => animator.play("body", pick(random, &STATES), seconds).unwrap(),
        11 => animator.seek(number),
        12 if number > 1.0 => animator.set_graph(&pick(random, graphs), seconds).unwrap(),
        _ => {}
    }
}

fn hash(animator: &Animator) -> u64 {
    let mut hasher = StateHasher::new();
    animator.state().hash_into(&mut hasher);
    hasher.finish()
}

#[test]
fn poses_stay_sane_windows_pair_up_and_saved_states_replay() {
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let clips = clips(&mut random);
        let graphs = [graph(&mut random, &clips), graph(&mut random, &clips)];
        let (mut animator, mut open) = (Animator::new(&graphs[0]), BTreeMap::new());
        for step in 0..400 {
            steer(&mut animator, &mut random, &clips, &graphs);
            let seconds = pick(&mut random, &[STEP, STEP, STEP, 0.0, 1e-6, 0.4]);
            let twin = (step % 10 == 0).then(|| {
                let read: AnimatorState =
                    postcard::from_bytes(&postcard::to_allocvec(animator.state()).unwrap()).unwrap();
                let mut twin = Animator::new(animator.graph());
                twin.restore(&read).unwrap();
                twin.update(seconds);
                hash(&twin)
            });
            animator.update(seconds);
            let place = format!("seed {seed}, step {step}");
            assert!(twin.is_none_or(|twin| twin == hash(&animator)), "{place}");
            assert!(animator.pose().is_finite() && animator.root_motion().is_finite(), "{place}");
            assert!((0..4).all(|joint| animator.pose().rotation(joint).is_normalized()), "{place}");
            assert_eq!(animator.current_state("follower"), animator.current_state("body"), "{place}");
            for event in animator.events() {
                let count = open.entry(event.name.clone()).or_insert(0);
                *count += i32::from(event.kind == EventKind::Begin)
                    - i32::from(matches!(event.kind, EventKind::End | EventKind::Interrupted));
                assert!(*count >= 0 && (0.0..=1.0).contains(&event.weight), "{place}");
            }
        }
        animator.stop_slot(0, 0.0).unwrap();
        animator.set_graph(&Graph::rest(&figure()), 0.0).unwrap();
        animator.update(STEP);
        let closed = animator.events().iter().filter(|event| event.kind == EventKind::Interrupted).count();
        assert_eq!(open.values().sum::<i32>(), closed as i32, "seed {seed}");
    }
}
