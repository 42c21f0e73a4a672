use sinew_anim::EventKind::{Begin, End, Instant, Interrupted, Marker};
use sinew_anim::{Animator, Clip, ClipEvent, Ease, EventKind, Layer, Motion, OneShot, SourceClip, State, Transition};
use sinew_core::Random;

use crate::rigs::*;

fn eventful(seconds: f32, events: impl IntoIterator<Item = ClipEvent>) -> Clip {
    packed(&ramp_source(seconds, 0.0, 1.0).with_events(events).unwrap())
}

fn fired(animator: &mut Animator, steps: impl IntoIterator<Item = f32>) -> Vec<(String, EventKind)> {
    let mut log = Vec::new();
    for seconds in steps {
        animator.update(seconds);
        log.extend(animator.events().iter().map(|event| (event.name.to_string(), event.kind)));
    }
    log
}

fn log(events: &[(&str, EventKind)]) -> Vec<(String, EventKind)> {
    events.iter().map(|&(name, kind)| (name.to_owned(), kind)).collect()
}

fn busy_clip() -> Clip {
    let (first, last) = (ClipEvent::at("first", 0.0), ClipEvent::at("last", 1.0));
    eventful(1.0, [last, ClipEvent::window("hit", 0.25, 0.26), ClipEvent::at("middle", 0.5), first])
}

const ONE_LOOP: [(&str, EventKind); 5] =
    [("first", Instant), ("hit", Begin), ("hit", End), ("middle", Instant), ("last", Instant)];

#[test]
fn events_fire_once_a_loop_in_order_at_any_step_length_and_in_reverse() {
    let backwards = [("last", Instant), ("middle", Instant), ("hit", Begin), ("hit", End), ("first", Instant)];
    for (clip_speed, state_speed, one_loop) in [(1.0, 1.0, ONE_LOOP), (1.0, -1.0, backwards), (-1.0, 1.0, backwards)] {
        let motion = Motion::clip(&busy_clip()).speed(clip_speed);
        for motion in [motion.clone(), motion.unsynced()] {
            for steps in [1, 2, 31, 124, 1000] {
                let mut animator =
                    running(Layer::new("body").state(State::new("a", motion.clone()).speed(state_speed)));
                let events = fired(&mut animator, vec![3.875 / steps as f32; steps]);
                assert_eq!(events, log(&one_loop.repeat(4)[..19]), "{clip_speed} {state_speed} {steps}");
            }
        }
    }
}

#[test]
fn what_plays_once_fires_once_to_its_very_end() {
    let once =
        |motion: Motion, speed: f32| running(Layer::new("body").state(State::new("a", motion).once().speed(speed)));
    let mut shooting = playing(&level(0.0));
    shooting.play_once(OneShot::new(&busy_clip()).speed(0.7)).unwrap();
    let clip = Motion::clip(&busy_clip());
    for mut animator in [once(clip.clone(), 1.0), once(clip.clone().unsynced(), 1.0), shooting] {
        assert_eq!(fired(&mut animator, [STEP; 200]), log(&ONE_LOOP));
    }
    for motion in [clip.clone(), clip.unsynced()] {
        assert_eq!(fired(&mut once(motion, -1.0), [STEP; 200]).len(), ONE_LOOP.len());
    }
    let one_key =
        SourceClip::new("pose", &figure(), vec![]).unwrap().with_events([ClipEvent::at("pose", 0.0)]).unwrap();
    assert_eq!(fired(&mut playing(&packed(&one_key)), [STEP; 100]), log(&[("pose", Instant)]));
}

/// Two gait cycles that start on the right foot, and one that starts on the left, with steps at other phases.
fn walk_and_run() -> (Clip, Clip) {
    let gait = |markers: &[(&str, f32)], lag: f32| -> Vec<ClipEvent> {
        markers
            .iter()
            .flat_map(|&(name, time)| [ClipEvent::marker(name, time), ClipEvent::at("step", time + lag)])
            .collect()
    };
    let walk = gait(&[("right", 0.1), ("left", 0.7), ("right", 1.1), ("left", 1.7)], 0.02);
    (eventful(2.0, walk), eventful(0.6, gait(&[("left", 0.1), ("right", 0.4)], 0.1)))
}

fn assert_steady_gait(events: &[(String, EventKind)]) {
    assert!(events.len() > 40);
    let cycle = log(&[("right", Marker), ("step", Instant), ("left", Marker), ("step", Instant)]);
    assert_eq!(events, cycle.iter().cycle().take(events.len()).cloned().collect::<Vec<_>>());
}

#[test]
fn a_synced_blend_fires_each_footstep_once_however_its_weights_jump() {
    let ((walk, run), mut random) = (walk_and_run(), Random::new(1));
    let mut animator = playing(Motion::blend_1d("x", [(0.0, &walk), (1.0, &run)]));
    let mut events = Vec::new();
    for _ in 0..3000 {
        animator.set_float("x", random.between(-0.5, 1.5)).unwrap();
        events.extend(fired(&mut animator, [if random.below(50) == 0 { 1.3 } else { STEP }]));
        assert!(animator.events().iter().all(|event| (event.weight - 1.0).abs() < 1e-6));
    }
    assert_steady_gait(&events);
}

#[test]
fn synced_transitions_keep_the_gait_and_fire_each_footstep_once() {
    let ((walk, run), mut random) = (walk_and_run(), Random::new(2));
    let layer = Layer::new("body").state(State::new("walk", &walk)).state(State::new("run", &run));
    let layer = layer.transition(Transition::new("walk", "run").when("go").synced().fade(0.3));
    let mut animator = running(layer.transition(Transition::new("run", "walk").when("go").synced().fade(0.3)));
    let mut events = Vec::new();
    for _ in 0..3000 {
        events.extend(fired(&mut animator, [STEP]));
        assert!(animator.events().iter().all(|event| (event.weight - 1.0).abs() < 1e-6));
        if random.below(25) == 0 {
            animator.set_trigger("go").unwrap();
        }
    }
    assert_steady_gait(&events);
}

#[test]
fn clips_reach_their_markers_together_and_alone_keep_their_own_pace() {
    let (walk, run) = walk_and_run();
    let mut alone = playing(&walk);
    for step in 1..20 {
        alone.update(0.1);
        assert_near(hand(&alone), step as f32 * 0.05);
    }
    // The leg shows how far the walk has played, and the hand the run.
    let mut both = playing(Motion::clip(&walk).overlaid(&run, 1.0, Some(&upper_body())));
    for (seconds, walk_time, run_time) in [(0.1, 0.1, 0.4), (0.6, 0.7, 0.1), (0.2, 0.9, 0.25), (0.8, 1.7, 0.1)] {
        both.update(seconds);
        assert_near(leg(&both) * 2.0, walk_time);
        assert_near(hand(&both) * 0.6, run_time);
    }
}

#[test]
fn events_carry_the_weight_of_their_clip_state_and_layer() {
    let ping = eventful(1.0, [ClipEvent::at("ping", 0.49)]);
    let layer =
        Layer::new("body").weight(0.5).state(State::new("a", Motion::weighted([(3.0, &ping), (1.0, &level(0.0))])));
    let fade = Transition::new("a", "b").exit_time(0.25).fade(1.0).ease(Ease::Linear);
    let mut animator = running(layer.state(State::empty("b")).transition(fade));
    animator.update(0.5);
    assert_near(animator.events()[0].weight, 0.75 * 0.75 * 0.5);
}

#[test]
fn a_window_closes_when_it_is_interrupted_in_any_way() {
    let swing = eventful(1.0, [ClipEvent::window("hit", 0.2, 0.6), ClipEvent::window("later", 0.65, 0.7)]);
    let layer = Layer::new("body").state(State::new("swing", &swing).once()).state(State::new("flinch", &level(0.0)));
    let layer = layer.transition(Transition::from_any("flinch").when("hit").fade(0.5));
    let mut shooting = playing(&level(0.0));
    shooting.play_once(OneShot::new(&swing)).unwrap();
    type Interrupt = fn(&mut Animator);
    let ways: [(Animator, Interrupt); 6] = [
        (running(layer.clone()), |it| it.set_trigger("hit").unwrap()),
        (running(layer.clone()), |it| it.play("body", "flinch", 0.5).unwrap()),
        (running(layer.clone()), |it| it.seek(0.9)),
        (running(layer), |it| it.set_graph(&sinew_anim::Graph::rest(&figure()), 0.1).unwrap()),
        (shooting.clone(), |it| it.stop_slot(0, 0.5).unwrap()),
        (shooting, |it| it.play_once(OneShot::new(&level(1.0))).unwrap()),
    ];
    for (mut animator, interrupt) in ways {
        assert_eq!(fired(&mut animator, [0.3]), log(&[("hit", Begin)]));
        assert!(animator.is_window_open("hit"));
        interrupt(&mut animator);
        assert_eq!(fired(&mut animator, [STEP]), log(&[("hit", Interrupted)]));
        assert!(fired(&mut animator, [STEP; 60]).is_empty() && !animator.is_window_open("hit"));
    }
}

#[test]
fn starting_inside_a_window_opens_it_and_a_whole_loop_window_reopens() {
    let swing = Motion::clip(&eventful(1.0, [ClipEvent::window("hit", 0.0, 1.0)]));
    for motion in [swing.clone(), swing.unsynced()] {
        for start in [0.0, 0.5] {
            let mut animator = playing(motion.clone());
            animator.seek(start);
            assert_eq!(fired(&mut animator, [0.4; 3]), log(&[("hit", Begin), ("hit", End), ("hit", Begin)]));
        }
    }
}
