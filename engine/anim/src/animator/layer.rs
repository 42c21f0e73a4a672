//! One layer of one character: the states that are playing, blended oldest first.

use glam::Vec4;
use serde::{Deserialize, Serialize};
use sinew_core::SimState;

use super::playing::{Playing, Start, Step, counts, speed};
use crate::clip::Travel;
use crate::graph::events::{Emitter, Events, inherit_counts};
use crate::graph::{CompiledLayer, Handover};

/// Room for this many states blending at once is made from the start.
const USUAL_DEPTH: usize = 3;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, SimState)]
pub(super) struct LayerState {
    /// Never empty. Each fades in over all those before it, and the last is the current state.
    pub playing: Vec<Playing>,
    /// The layer's `words` for each playing.
    pub memory: Vec<u64>,
    /// Transitions whose conditions held in a step in which they had to wait.
    pub latched: Vec<usize>,
    /// A state to enter at the next step whatever the transitions say, and the seconds of its fade.
    pub forced: Option<(usize, f32)>,
}

/// A layer's root motion over part of a step.
#[derive(Default)]
pub(super) struct LayerTravel {
    /// Already weighted by the share that is not empty.
    pub arc: Vec4,
    /// The seconds played, each weighted by the share that is not empty.
    pub covered: f64,
}

impl LayerTravel {
    fn extend(&mut self, arc: Vec4, covered: f64) {
        let is_first = self.arc == Vec4::ZERO;
        self.arc = if is_first { arc } else { Travel::from_arc(self.arc).then(Travel::from_arc(arc)).to_arc() };
        self.covered += covered;
    }
}

impl LayerState {
    pub fn new(layer: &CompiledLayer, state: usize, parameters: &[f32], events: &mut Events) -> Self {
        let mut this = Self {
            playing: Vec::with_capacity(USUAL_DEPTH),
            memory: Vec::with_capacity(USUAL_DEPTH * layer.words),
            latched: Vec::with_capacity(layer.states.iter().map(|state| state.exits.len()).max().unwrap_or(0)),
            forced: None,
        };
        this.push(layer, (state, None), &Handover::fade(0.0), parameters, events);
        this
    }

    #[inline]
    pub fn current(&self) -> &Playing {
        &self.playing[self.playing.len() - 1]
    }

    /// Whether a saved state can be used with this layer.
    pub fn fits(&self, layer: &CompiledLayer) -> bool {
        let is_known = |transition: &usize| *transition < layer.transitions.len();
        let is_valid = |playing: &Playing| {
            let is_finite = (playing.phase + playing.clock + playing.age + f64::from(playing.fade)).is_finite();
            is_finite && playing.state < layer.states.len() && playing.transition.as_ref().is_none_or(is_known)
        };
        self.playing.first().is_some_and(|first| first.age >= f64::from(first.fade))
            && self.playing.iter().all(is_valid)
            && self.memory.len() == self.playing.len() * layer.words
            && self.latched.iter().all(is_known)
            && self.forced.is_none_or(|(state, _)| state < layer.states.len())
    }

    fn push(
        &mut self,
        layer: &CompiledLayer,
        (state, transition): (usize, Option<usize>),
        handover: &Handover,
        parameters: &[f32],
        events: &mut Events,
    ) {
        let offset = f64::from(handover.offset);
        let progress = if speed(&layer.states[state], parameters) < 0.0 { 1.0 - offset } else { offset };
        self.playing.push(Playing {
            state,
            transition,
            owner: events.new_owner(),
            phase: layer.states[state].timing().phase_at(progress),
            clock: progress * layer.states[state].timing().leader.duration(),
            age: 0.0,
            fade: if handover.is_inertial { 0.0 } else { handover.seconds },
            ease: handover.ease,
            is_synced: handover.is_synced,
            start: Start::Fresh,
        });
        self.memory.resize(self.playing.len() * layer.words, 0);
    }

    /// Leaves the current state for another.
    pub fn enter(
        &mut self,
        layer: &CompiledLayer,
        to: (usize, Option<usize>),
        handover: &Handover,
        step: &mut Step<'_>,
    ) {
        step.events.interrupt(self.current().owner);
        // A state that is left before it has begun to show is dropped, or a frozen character would pile them up.
        if self.current().age == 0.0 && self.current().fade > 0.0 {
            self.playing.pop();
            self.memory.truncate(self.playing.len() * layer.words);
        }
        self.push(layer, to, handover, step.parameters, step.events);
        if handover.is_synced {
            self.take_over_cycle(layer);
        }
        if handover.is_inertial && layer.weight.get(step.parameters) > 0.0 {
            step.cut = step.cut.max(handover.seconds);
        }
        self.drop_hidden(layer);
    }

    fn take_over_cycle(&mut self, layer: &CompiledLayer) {
        let newest = self.playing.len() - 1;
        let [.., old, new] = &mut self.playing[..] else { return };
        let (old_tree, new_state) = (&layer.states[old.state].tree, &layer.states[new.state]);
        new.phase = old.phase - old.phase.floor();
        if new.phase >= new_state.timing().phase_at(1.0) {
            new.phase -= 1.0;
        }
        if old.start != Start::Fresh {
            let (old_memory, new_memory) = self.memory[(newest - 1) * layer.words..].split_at_mut(layer.words);
            let new_counts = counts(&new_state.tree, new_memory);
            inherit_counts(
                (&new_state.tree.cues, new_counts, new.phase),
                (&old_tree.cues, counts(old_tree, old_memory), old.phase),
            );
            new.start = Start::Inherited;
        }
    }

    /// Forgets the states that lie under one that has faded in fully.
    #[inline]
    fn drop_hidden(&mut self, layer: &CompiledLayer) {
        if let Some(hidden @ 1..) = self.playing.iter().rposition(|playing| playing.age >= f64::from(playing.fade)) {
            self.playing.drain(..hidden);
            self.memory.drain(..hidden * layer.words);
        }
    }

    /// Jumps the current state to a share of its length.
    #[inline]
    pub fn seek(&mut self, layer: &CompiledLayer, progress: f64, events: &mut Events) {
        let newest = self.playing.len() - 1;
        let playing = &mut self.playing[newest];
        let tree = layer.states[playing.state].timing();
        events.abandon(playing.owner);
        playing.phase = tree.confine(tree.phase_at(progress));
        (playing.clock, playing.start) = (progress * tree.leader.duration(), Start::Fresh);
    }

    /// Plays for `seconds` in which no transition starts.
    #[inline]
    pub fn play(&mut self, layer: &CompiledLayer, seconds: f64, travel: &mut LayerTravel, step: &mut Step<'_>) {
        let layer_weight = layer.weight.get(step.parameters).clamp(0.0, 1.0);
        let (mut arc, mut covered) = (Vec4::ZERO, 0.0);
        // The shares, over the step and at its end, that the newer states leave for the older.
        let (mut mean_left, mut left) = (1.0, 1.0);
        let mut shared_advance = None;
        let newest = self.playing.len() - 1;
        for index in (0..=newest).rev() {
            let is_follower = shared_advance.is_some();
            let leads = !is_follower && index > 0 && self.playing[index].is_synced;
            let mut chain_share = None;
            if leads {
                let (advance, share) = self.advance_in_step(layer, index, seconds, step);
                (shared_advance, chain_share) = (Some(advance), Some(share));
            }
            let playing = &mut self.playing[index];
            let state = &layer.states[playing.state];
            let phase = match shared_advance {
                Some(advance) => state.timing().confine(playing.phase + advance),
                None => playing.next_phase(state, seconds, step),
            };
            if shared_advance.is_some() || state.timing.is_some() {
                state.tree.weigh(step.parameters, step.weights);
            }
            let mean = playing.ease.mean(playing.age, seconds, playing.fade);
            let share = playing.ease.at(playing.age + seconds, playing.fade);
            // States that move in step fire their events as one, through the newest.
            let weight = if is_follower { 0.0 } else { layer_weight * left * chain_share.unwrap_or(share) };
            let emitter = Emitter { owner: playing.owner, part: 0, weight, may_open: index == newest };
            let memory = &mut self.memory[index * layer.words..][..layer.words];
            arc += playing.advance(state, (phase, seconds), emitter, memory, step) * (mean_left * mean);
            covered += if state.tree.is_empty() { 0.0 } else { mean_left * mean };
            (mean_left, left) = (mean_left * (1.0 - mean), left * (1.0 - share));
            shared_advance = shared_advance.filter(|_| playing.is_synced);
        }
        travel.extend(arc, f64::from(covered) * seconds);
        self.drop_hidden(layer);
    }

    /// The weighted mean of the phases gained by the states that move in step with `newest`, and their joint share.
    fn advance_in_step(&self, layer: &CompiledLayer, newest: usize, seconds: f64, step: &mut Step<'_>) -> (f64, f32) {
        let (mut advance, mut mean_left, mut left) = (0.0, 1.0, 1.0);
        for playing in self.playing[..=newest].iter().rev() {
            let mean =
                if playing.is_synced { f64::from(playing.ease.mean(playing.age, seconds, playing.fade)) } else { 1.0 };
            advance +=
                (playing.next_phase(&layer.states[playing.state], seconds, step) - playing.phase) * mean * mean_left;
            (mean_left, left) =
                (mean_left * (1.0 - mean), left * (1.0 - playing.ease.at(playing.age + seconds, playing.fade)));
            if !playing.is_synced {
                break;
            }
        }
        (advance, 1.0 - left)
    }
}
