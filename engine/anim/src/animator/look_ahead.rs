//! Looking ahead at a character's root motion.

use sinew_core::Isometry;

use super::state::{AnimatorState, ControlScratch};
use crate::Animator;
use crate::graph::Compiled;

impl Animator {
    /// The root motion of each coming step of `step_seconds` in the character's own time, if nothing is changed.
    ///
    /// It goes on for `max_steps`. With `until_clip_ends`, it stops sooner at the end of the one-shots that play or,
    /// with none, of the first layer's state or its present loop.
    #[doc(hidden)]
    pub fn travel_ahead(&self, step_seconds: f32, max_steps: usize, until_clip_ends: bool) -> Vec<Isometry> {
        let (graph, mut state, mut scratch) = (self.graph.compiled(), self.state.clone(), ControlScratch::default());
        state.timing.speed = 1.0;
        let (has_shots, mut first, mut travel) = (!state.shots.is_empty(), None, Vec::new());
        while travel.len() < max_steps {
            state.advance(graph, step_seconds, &mut scratch);
            travel.push(state.timing.root_motion.to_isometry());
            // The first step may be the one that takes a transition.
            let now = cycle(&state, graph);
            let has_ended = if has_shots { state.shots.is_empty() } else { *first.get_or_insert(now) != now };
            if until_clip_ends && has_ended {
                break;
            }
        }
        travel
    }

    /// Names the state that [`travel_ahead`](Self::travel_ahead) follows to its end, or `None` if it follows one-shots.
    /// A state that is entered again has a new name.
    #[doc(hidden)]
    pub fn travel_source(&self) -> Option<u32> {
        let has_shots = self.state.shots.iter().any(|shot| !shot.is_stopped());
        (!has_shots).then(|| self.state.layers.first().map_or(0, |layer| layer.current().owner))
    }
}

/// The first layer's state, and how often it has played through.
fn cycle(state: &AnimatorState, graph: &Compiled) -> Option<(usize, f64)> {
    /// Covers the rounding of many steps' sum, as a share of the state.
    const ROUNDING: f64 = 1e-5;
    let current = state.layers.first()?.current();
    let progress = graph.layers[0].states[current.state].timing().progress(current.phase);
    Some((current.state, (progress + ROUNDING).floor()))
}
