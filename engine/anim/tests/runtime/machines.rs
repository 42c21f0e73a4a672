use sinew_anim::{Animator, Ease, Graph, Interruption, Layer, Motion, OneShot, State, Transition};

use crate::rigs::*;

/// A layer whose states hold the values 0, 1, 2 and so on, for a second each.
fn states(names: &[&str]) -> Layer {
    let add = |layer: Layer, (index, name): (usize, &&str)| layer.state(State::new(name, &level(index as f32)));
    names.iter().enumerate().fold(Layer::new("body"), add)
}

fn state(animator: &Animator) -> &str {
    animator.current_state("body").unwrap()
}

fn after<'a>(animator: &'a mut Animator, trigger: &str) -> &'a str {
    animator.set_trigger(trigger).unwrap();
    animator.update(STEP);
    state(animator)
}

#[test]
fn all_conditions_must_hold_and_a_trigger_is_taken_once() {
    let layer = states(&["a", "b", "c"]).transition(Transition::new("a", "b").when("x >= 2").when("!flag").when("go"));
    let mut animator = running(layer.transition(Transition::new("b", "c").when("go")));
    assert_eq!(after(&mut animator, "go"), "a");
    animator.set_float("x", 2.0).unwrap();
    animator.set_bool("flag", true).unwrap();
    animator.update(STEP);
    assert_eq!(state(&animator), "a");
    animator.set_bool("flag", false).unwrap();
    (0..5).for_each(|_| animator.update(STEP));
    assert_eq!((state(&animator), animator.parameter("go").unwrap()), ("b", 0.0));
    assert_eq!(after(&mut animator, "go"), "c");
    assert!(animator.set_float("go", 1.0).is_err() && animator.set_float("x", f32::NAN).is_err());
}

#[test]
fn an_exit_time_is_met_inside_a_step_however_long() {
    let layer = Layer::new("body")
        .state(State::new("a", &ramp(1.0, 0.0, 1.0)))
        .state(State::new("b", &ramp(0.2, 0.0, 1.0)).once())
        .state(State::new("c", &ramp(1.0, 0.0, 1.0)))
        .transition(Transition::new("a", "b").exit_time(0.55).fade(0.0))
        .transition(Transition::new("b", "c").exit_time(1.0).fade(0.0).offset(0.1));
    for steps in [1, 7, 60] {
        let mut animator = running(layer.clone());
        (0..steps).for_each(|_| animator.update(1.0 / steps as f32));
        assert_eq!(state(&animator), "c");
        assert_near(hand(&animator), 0.1 + 0.25);
    }
}

#[test]
fn a_looping_state_offers_its_exit_in_every_cycle() {
    let mut animator = running(states(&["a", "b"]).transition(Transition::new("a", "b").when("go").exit_time(0.5)));
    animator.update(2.6);
    assert_eq!(after(&mut animator, "go"), "a");
    animator.update(0.85);
    assert_eq!(state(&animator), "a");
    animator.update(0.05);
    assert_eq!(state(&animator), "b");
}

/// Holds `flag` for one step, and plays on for two seconds.
fn blip(mut animator: Animator) -> String {
    animator.set_bool("flag", true).unwrap();
    animator.update(STEP);
    animator.set_bool("flag", false).unwrap();
    (0..120).for_each(|_| animator.update(STEP));
    state(&animator).to_owned()
}

#[test]
fn a_condition_that_holds_for_one_step_is_never_missed() {
    let blipped = || Transition::new("b", "c").when("flag");
    let entering = |interruption| Transition::new("a", "b").when("go").fade(0.5).interruption(interruption);
    for interruption in [Interruption::Any, Interruption::Earlier, Interruption::Never] {
        for (steps_since_entry, exit) in [(0, blipped()), (3, blipped()), (3, blipped().exit_time(0.9))] {
            let mut animator = running(states(&["a", "b", "c"]).transition(entering(interruption)).transition(exit));
            animator.set_trigger("go").unwrap();
            (0..steps_since_entry).for_each(|_| animator.update(STEP));
            assert_eq!(blip(animator), "c", "{interruption:?} after {steps_since_entry} steps");
        }
    }
    let unlatched = Transition::new("a", "b").when("flag").exit_time(0.9).unlatched();
    assert_eq!(blip(running(states(&["a", "b"]).transition(unlatched))), "a");

    let mut frozen = running(states(&["b", "c"]).transition(blipped()));
    frozen.set_speed(0.0).unwrap();
    assert_eq!(blip(frozen), "c");
}

#[test]
fn interruption_follows_its_rule_and_leaves_no_jump() {
    let cases = [
        (Interruption::Any, ["early", "late"]),
        (Interruption::Earlier, ["early", "b"]),
        (Interruption::Never, ["b", "b"]),
    ];
    for (interruption, outcomes) in cases {
        for (parameter, outcome) in ["x", "y"].into_iter().zip(outcomes) {
            let layer = states(&["a", "b", "early", "late"])
                .transition(Transition::new("b", "early").when("x > 0").fade(1.0))
                .transition(
                    Transition::new("a", "b").when("go").fade(1.0).ease(Ease::Linear).interruption(interruption),
                )
                .transition(Transition::new("b", "late").when("y > 0").fade(1.0));
            let mut animator = running(layer);
            animator.set_trigger("go").unwrap();
            animator.update(0.5);
            animator.set_float(parameter, 1.0).unwrap();
            animator.update(1e-3);
            assert_eq!(state(&animator), outcome);
            assert_near(hand(&animator), 0.501);
        }
    }
}

#[test]
fn sub_state_machines_are_entered_at_their_first_state_and_left_from_any() {
    let layer = states(&["ground", "air/up/push", "air/up/rise", "air/fall", "airless"])
        .transition(Transition::from_any("air").when("go"))
        .transition(Transition::new("air/up", "air/fall").when("x > 0"))
        .transition(Transition::new("air", "airless").when("hit"));
    let mut animator = running(layer);
    assert_eq!(after(&mut animator, "go"), "air/up/push");
    animator.set_float("x", 1.0).unwrap();
    assert_eq!(after(&mut animator, "go"), "air/fall");
    animator.reset_trigger("go").unwrap();
    assert_eq!(after(&mut animator, "hit"), "airless");
    assert_eq!(after(&mut animator, "hit"), "airless");
    assert_eq!(after(&mut animator, "go"), "air/up/push");
}

#[test]
fn an_any_state_transition_restarts_its_target_only_if_asked() {
    for (restarts, steps_played) in [(false, 3.0), (true, 1.0)] {
        let hit = Transition::from_any("b").when("flag");
        let mut animator = running(states(&["a", "b"]).transition(if restarts { hit.restarting() } else { hit }));
        animator.set_bool("flag", true).unwrap();
        (0..3).for_each(|_| animator.update(STEP));
        assert_near(animator.progress("body").unwrap() as f32, steps_played * STEP);
    }
}

#[test]
fn forty_layers_blend_by_their_masks_and_weights_and_all_see_a_trigger() {
    let mut graph = builder().layer(states(&["base"]));
    for index in 0..39 {
        let layer = Layer::new(&index.to_string()).weight("x").mask(&upper_body()).state(State::empty("off"));
        graph = graph.layer(
            layer.state(State::new("on", &level(1.0))).transition(Transition::new("off", "on").when("go").fade(0.0)),
        );
    }
    let mut animator = Animator::new(&graph.build().unwrap());
    animator.set_float("x", 0.05).unwrap();
    animator.update(STEP);
    assert_eq!(hand(&animator), 0.0);
    after(&mut animator, "go");
    assert_near(hand(&animator), 1.0 - sinew_core::math::pow(0.95, 39.0));
    assert_eq!(leg(&animator), 0.0);
}

#[test]
fn a_synced_layer_follows_its_leaders_states_and_timing() {
    let body = Layer::new("body").state(State::new("a", &level(0.0))).state(State::new("b", &ramp(2.0, 0.0, 1.0)));
    let body = body.transition(Transition::new("a", "b").when("go").fade(0.0));
    let limp = Layer::new("limp").synced_with("body").mask(&upper_body()).state(State::new("b", &ramp(0.3, 0.0, 10.0)));
    let mut animator = Animator::new(&builder().layer(body).layer(limp).build().unwrap());
    animator.set_trigger("go").unwrap();
    animator.update(0.5);
    assert_near(leg(&animator), 0.25);
    assert_near(hand(&animator), 2.5);
    animator.play("body", "a", 0.0).unwrap();
    animator.update(STEP);
    assert_eq!((animator.current_state("limp").unwrap(), hand(&animator)), ("a", 0.0));
}

#[test]
fn speeds_of_clip_state_and_character_multiply_and_zero_freezes() {
    let motion = Motion::clip(&ramp(1.0, 0.0, 1.0)).speed(0.5);
    let mut animator = running(Layer::new("body").state(State::new("a", motion).speed("x")));
    animator.set_float("x", 3.0).unwrap();
    animator.set_speed(2.0).unwrap();
    animator.update(0.1);
    assert_near(hand(&animator), 0.3);
    animator.set_speed(0.0).unwrap();
    animator.update(0.1);
    assert_near(hand(&animator), 0.3);

    let mut backwards = running(Layer::new("body").state(State::new("a", &ramp(1.0, 0.0, 1.0)).once().speed(-1.0)));
    backwards.update(0.25);
    assert_near(hand(&backwards), 0.75);
    for seconds in [f32::NAN, -1.0, f32::INFINITY] {
        backwards.update(seconds);
    }
    assert_near(hand(&backwards), 0.0);
}

#[test]
fn one_shots_fade_over_the_graph_and_give_way_to_each_other() {
    let mut animator = playing(&level(-5.0));
    animator.play_once(OneShot::new(&level(1.0)).mask(&upper_body()).fades(0.2, 0.2)).unwrap();
    animator.update(0.1);
    assert_near(hand(&animator), -2.0);
    animator.update(0.3);
    assert_eq!((hand(&animator), leg(&animator)), (1.0, -5.0));
    animator.play_once(OneShot::new(&level(3.0)).mask(&upper_body()).fades(0.2, 0.2)).unwrap();
    animator.play_once(OneShot::new(&ramp(1.0, 7.0, 8.0)).slot(1).additive().fades(0.0, 0.0)).unwrap();
    animator.update(0.1);
    assert_near(hand(&animator), 2.0 + 0.1);
    animator.stop_slot(1, 0.0).unwrap();
    animator.update(0.8);
    assert_near(hand(&animator), -1.0);
    animator.update(0.11);
    assert_eq!((hand(&animator), animator.is_slot_playing(0)), (-5.0, false));
}

#[test]
fn a_swapped_graph_keeps_parameters_and_state_and_does_not_jump() {
    let graph = |top: f32| {
        let layer = Layer::new("body").state(State::new("a", &level(0.0))).state(State::new("b", &ramp(4.0, 0.0, top)));
        builder().layer(layer.transition(Transition::new("a", "b").when("x > 0").fade(0.0))).build().unwrap()
    };
    let mut animator = Animator::new(&graph(4.0));
    animator.set_float("x", 0.5).unwrap();
    (0..100).for_each(|_| animator.update(0.01));
    animator.set_graph(&graph(8.0), 1.0).unwrap();
    animator.update(0.01);
    assert!((hand(&animator) - 1.01).abs() < 1e-3, "{}", hand(&animator));
    (0..109).for_each(|_| animator.update(0.01));
    assert_near(hand(&animator), 2.0 * 2.1);
    assert_eq!((state(&animator), animator.parameter("x").unwrap()), ("b", 0.5));
    assert!(animator.set_graph(&Graph::rest(sinew_anim::humanoid::model().skeleton()), 0.0).is_err());
}

#[test]
fn faulty_graphs_are_refused_with_their_place() {
    let cause = |layer: Layer| builder().layer(layer).build().unwrap_err().to_string();
    let with = |transition: Transition| cause(states(&["a", "b"]).transition(transition));
    assert!(
        with(Transition::new("a", "c").when("go"))
            .contains("layer `body`: transition to `c`: there is no state named `c`")
    );
    assert!(with(Transition::new("a", "b").when("z > 1")).contains("no parameter named `z`"));
    assert!(with(Transition::new("a", "b").when("x")).contains("`x` is a float"));
    assert!(with(Transition::new("a", "b")).contains("needs a condition or an exit time"));
    assert!(with(Transition::new("a", "b").when("go").fade(-1.0)).contains("duration"));
    assert!(cause(states(&["a", "a/b"])).contains("clashes"));
    let twice = Motion::blend_2d(["x", "y"], [([1.0, 1.0], &level(0.0)), ([1.0, 1.0], &level(1.0))]);
    assert!(cause(Layer::new("body").state(State::new("a", twice))).contains("state `a`: a blend's positions"));
}
