//! What each character's graph is doing, for a click on it to show.

use super::{Capture, Source};

pub(super) struct Graphs;

impl Source for Graphs {
    fn capture(&mut self, capture: &mut Capture<'_>) {
        let sim = capture.sim;
        for (entity, _) in sim.frame().characters() {
            let (Ok(animator), name) = (sim.animator(entity), capture.name(entity)) else { continue };
            for (parameter, _) in animator.graph().parameters() {
                capture.property(&name, "Parameters", parameter, animator.parameter(parameter).unwrap_or(f32::NAN));
            }
            for state in animator.active_states() {
                let group = format!("State {}: {}", state.layer, state.state);
                capture.property(&name, &group, "weight", state.weight * state.layer_weight);
                capture.property(&name, &group, "progress", state.progress);
                for (clip, weight) in state.clips {
                    capture.property(&name, &group, &format!("clip {clip}"), weight);
                }
            }
            for (clip, weight) in animator.active_one_shots() {
                capture.property(&name, "One-shots", &format!("clip {clip}"), weight);
            }
        }
    }
}
