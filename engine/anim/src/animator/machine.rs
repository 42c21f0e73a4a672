//! Chooses a layer's transitions. One that is due in the middle of a step starts there, so no time is lost.

use super::layer::{LayerState, LayerTravel};
use super::playing::{Step, speed};
use crate::Interruption;
use crate::graph::{CompiledLayer, CompiledTransition, Handover};

/// A long step may run through this many states by their exit times.
const MAX_TRANSITIONS_PER_STEP: usize = 16;
/// Shares of a state this close are one.
const ROUNDING: f64 = 1e-9;

impl LayerState {
    #[inline]
    pub fn advance(&mut self, layer: &CompiledLayer, seconds: f64, step: &mut Step<'_>) -> LayerTravel {
        let mut travel = LayerTravel::default();
        if let Some((state, fade)) = self.forced.take() {
            self.latched.clear();
            self.enter(layer, (state, None), &Handover::fade(fade), step);
        }
        let has_exits = !layer.states[self.current().state].exits.is_empty();
        let remaining = if has_exits { self.take_transitions(layer, seconds, &mut travel, step) } else { seconds };
        self.play(layer, remaining, &mut travel, step);
        travel
    }

    /// Plays up to and takes each transition that is due, and gives the seconds that are left.
    fn take_transitions(
        &mut self,
        layer: &CompiledLayer,
        mut seconds: f64,
        travel: &mut LayerTravel,
        step: &mut Step<'_>,
    ) -> f64 {
        let spent_from = step.taken.len();
        let mut last_taken = None;
        for round in 0..MAX_TRANSITIONS_PER_STEP {
            let mut earliest: Option<(f64, usize)> = None;
            for &index in &layer.states[self.current().state].exits {
                let transition = &layer.transitions[index];
                let is_spent = transition.triggers.iter().any(|trigger| step.taken[spent_from..].contains(trigger));
                let is_repeat = last_taken == Some(index) && transition.exit_time.is_none();
                let holds =
                    transition.conditions.iter().all(|&(parameter, test)| test.holds(step.parameters[parameter]));
                let is_latched = self.latched.contains(&index);
                if is_spent || is_repeat || !(holds || is_latched) {
                    self.latched.retain(|&latched| latched != index);
                    continue;
                }
                if transition.is_latched && !is_latched && !transition.conditions.is_empty() {
                    self.latched.push(index);
                }
                // A state that has just been entered is left by a condition no sooner than the next step.
                let wait = self.wait(layer, index, step);
                let may_start = wait <= seconds && (round == 0 || transition.exit_time.is_some() && wait > 0.0);
                if may_start && earliest.is_none_or(|(shortest, _)| wait < shortest) {
                    earliest = Some((wait, index));
                }
            }
            let Some((wait, index)) = earliest else { break };
            if wait > 0.0 {
                self.play(layer, wait, travel, step);
                seconds -= wait;
            }
            let transition = &layer.transitions[index];
            self.enter(layer, (transition.to, Some(index)), &transition.handover, step);
            self.latched.retain(|latched| *latched != index && layer.states[transition.to].exits.contains(latched));
            step.taken.extend(&transition.triggers);
            last_taken = Some(index);
        }
        seconds
    }

    /// The seconds until a transition may start, as far as the blend under way and the exit time go.
    fn wait(&self, layer: &CompiledLayer, index: usize, step: &mut Step<'_>) -> f64 {
        let current = self.current();
        let blocked = current.transition.map_or(0.0, |entered_by| {
            let handover = &layer.transitions[entered_by].handover;
            let may_interrupt = match handover.interruption {
                Interruption::Any => true,
                Interruption::Earlier => index < entered_by,
                Interruption::Never => false,
            };
            if may_interrupt { 0.0 } else { (f64::from(handover.seconds) - current.age).max(0.0) }
        });
        blocked.max(self.wait_for_exit(layer, &layer.transitions[index], step))
    }

    fn wait_for_exit(&self, layer: &CompiledLayer, transition: &CompiledTransition, step: &mut Step<'_>) -> f64 {
        let Some(exit) = transition.exit_time.map(f64::from) else { return 0.0 };
        let (phase, state) = (self.current().phase, &layer.states[self.current().state]);
        let (tree, speed) = (state.timing(), speed(state, step.parameters));
        let as_played = |progress: f64| if speed < 0.0 { 1.0 - progress } else { progress };
        let played = as_played(tree.progress(phase));
        let target = match tree.is_looping {
            true if exit <= 1.0 => {
                // The end of a loop has not come when the first loop starts.
                let loops = (played - exit - ROUNDING).ceil();
                exit + if played.abs() <= ROUNDING { loops.max(0.0) } else { loops }
            }
            true => exit,
            false => exit.min(1.0),
        };
        if played >= target - ROUNDING {
            return 0.0;
        }
        tree.weigh(step.parameters, step.weights);
        tree.seconds_between(step.weights, phase, tree.phase_at(as_played(target))) / speed.abs()
    }
}
