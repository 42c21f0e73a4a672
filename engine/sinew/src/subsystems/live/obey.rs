//! What a command does to a character.

use sinew_anim::{Animator, Error, Graph, ParameterKind};
use sinew_core::glam::{Quat, Vec3};
use sinew_core::math;
use sinew_live::Command;

use super::Live;
use super::graph::{COMMANDS, FACE, FADE, STOP};

/// In rad/s.
const TURN_RATE: f32 = 4.0;

#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    Trigger,
    State { layer: &'a str },
}

/// The graph's own triggers and states come before the model's clips.
fn all(graph: &Graph) -> impl Iterator<Item = (&str, Action<'_>)> {
    let triggers = graph.parameters().filter(|&(_, kind)| kind == ParameterKind::Trigger);
    let states = graph.states().filter(|&(layer, state)| ![Live::INPUT, FACE].contains(&layer) && state != Graph::MAIN);
    triggers
        .map(|(name, _)| (name, Action::Trigger))
        .chain(states.map(|(layer, state)| (state, Action::State { layer })))
}

pub(super) fn actions(graph: &Graph) -> Vec<String> {
    let names: std::collections::BTreeSet<&str> = all(graph).map(|(name, _)| name).collect();
    names.into_iter().map(str::to_owned).collect()
}

pub(super) fn find<'a>(graph: &'a Graph, action: &str) -> Option<(&'a str, Action<'a>)> {
    all(graph)
        .find(|(name, _)| *name == action)
        .or_else(|| all(graph).find(|(name, _)| name.eq_ignore_ascii_case(action)))
}

/// Starts the action, and gives the radians to turn by. A graph's own `pace` and `direction` parameters take those
/// values instead.
pub(super) fn obey(animator: &mut Animator, command: &Command) -> Result<f32, Error> {
    let graph = animator.graph().clone();
    let Some((name, action)) = find(&graph, &command.action) else { return Ok(0.0) };
    let mut play = |layer, state| match animator.current_state(layer)? == state {
        true => Ok(()),
        false => animator.play(layer, state, FADE),
    };
    if !matches!(action, Action::State { layer: COMMANDS }) && find(&graph, STOP).is_some() {
        play(COMMANDS, STOP)?;
    }
    match action {
        Action::State { layer } => play(layer, name)?,
        Action::Trigger => animator.set_trigger(name)?,
    }
    animator.set_float("pace", command.pace).or_else(|_| animator.set_speed(command.pace))?;
    Ok(animator.set_float("direction", command.direction).map_or(command.direction, |()| 0.0))
}

pub(super) fn turn(rotation: &mut Quat, left: &mut f32, seconds: f32) {
    let angle = left.clamp(-TURN_RATE * seconds, TURN_RATE * seconds);
    if angle != 0.0 {
        *rotation = (*rotation * math::rotation_about(Vec3::Y, angle)).normalize();
        *left -= angle;
    }
}
