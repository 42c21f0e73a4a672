//! Turns a character's state into lists of samples and blends on numbered pose registers.

use std::ops::Range;

use super::one_shot::blend_weight;
use super::playing::{Playing, free_time, speed};
use super::state::AnimatorState;
use crate::clip::Location;
use crate::graph::{Compiled, CompiledLayer, NodeKind, SyncedClip, Tree, Weights};
use crate::{Clip, Mask};

/// Where a pose comes from.
#[derive(Debug, Clone, Copy)]
pub(super) enum Source {
    /// A clip of the graph.
    Clip(usize, Location),
    /// The clip of a one-shot.
    Shot(usize, Location),
    Input(usize),
    Rest,
    Register(usize),
}

/// Adds a pose to the running mean in a register.
#[derive(Debug, Clone, Copy)]
pub(super) struct Term {
    pub source: Source,
    pub register: usize,
    pub weight: f32,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum MaskOf {
    Graph(Option<usize>),
    Shot(usize),
}

impl MaskOf {
    pub fn get<'a>(self, graph: &'a Compiled, state: &'a AnimatorState) -> Option<&'a Mask> {
        match self {
            Self::Graph(mask) => mask.map(|mask| &graph.masks[mask]),
            Self::Shot(shot) => state.shots[shot].what.mask.as_ref(),
        }
    }
}

#[derive(Debug, Clone)]
pub(super) enum Blend {
    Term(Term),
    Overlay {
        base: usize,
        top: usize,
        weight: f32,
        mask: MaskOf,
    },
    /// An overlay whose weight changes, which goes on turning each joint the way round that it began.
    Fade {
        base: usize,
        top: usize,
        weight: f32,
        mask: MaskOf,
        owner: u32,
    },
    Add {
        base: usize,
        addend: usize,
        reference: usize,
        weight: f32,
        mask: MaskOf,
    },
    /// `words` lies in the layer's memory.
    Custom {
        register: usize,
        node: usize,
        layer: usize,
        words: Range<usize>,
        ahead: f32,
    },
}

/// The mean that a register is gathering.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Mean {
    pub terms_left: usize,
    pub weight: f32,
}

/// The work for a batch of characters. Every sample comes before every blend.
#[derive(Default)]
pub(super) struct Plan {
    pub samples: Vec<Term>,
    pub blends: Vec<Blend>,
    /// One for each register.
    pub means: Vec<Mean>,
    pub weights: Weights,
}

/// A tree at one moment.
#[derive(Clone, Copy)]
struct Moment<'a> {
    tree: &'a Tree,
    phase: f64,
    clock: f64,
    /// The state's seconds to look ahead by, and the phase gained in them.
    ahead: (f64, f64),
    /// Whether each clip is held at its first frame, as an additive reference.
    is_at_start: bool,
    layer: usize,
    first_word: usize,
}

impl Plan {
    pub fn clear(&mut self) {
        self.samples.clear();
        self.blends.clear();
        self.means.clear();
    }

    #[inline]
    fn register(&mut self) -> usize {
        self.means.push(Mean::default());
        self.means.len() - 1
    }

    #[inline]
    fn term(&mut self, source: Source, register: usize, weight: f32) {
        self.means[register].terms_left += 1;
        match source {
            Source::Register(_) => self.blends.push(Blend::Term(Term { source, register, weight })),
            _ => self.samples.push(Term { source, register, weight }),
        }
    }

    fn holding(&mut self, source: Source) -> usize {
        let register = self.register();
        self.term(source, register, 1.0);
        register
    }

    /// Plans a character's pose `ahead` seconds from now, and gives the register that will hold it.
    #[inline]
    pub fn character(&mut self, graph: &Compiled, state: &AnimatorState, ahead: f32) -> usize {
        let mut output = None;
        for (index, layer) in graph.layers.iter().enumerate() {
            let planner = LayerPlanner { graph, state, layer, index, ahead: f64::from(ahead) };
            let weight = layer.weight.get(&state.parameters).clamp(0.0, 1.0) * planner.coverage();
            if weight == 0.0 {
                continue;
            }
            let top = planner.states(self, false);
            if weight == 1.0 && layer.mask.is_none() && !layer.is_additive {
                output = Some(top);
                continue;
            }
            let (base, mask) = (*output.get_or_insert_with(|| self.holding(Source::Rest)), MaskOf::Graph(layer.mask));
            let blend = match layer.is_additive {
                true => Blend::Add { base, addend: top, reference: planner.reference(self), weight, mask },
                false => Blend::Overlay { base, top, weight, mask },
            };
            self.blends.push(blend);
        }
        let output = output.unwrap_or_else(|| self.holding(Source::Rest));
        if !state.shots.is_empty() {
            self.shots(state, output, f64::from(ahead));
        }
        output
    }

    fn shots(&mut self, state: &AnimatorState, base: usize, ahead: f64) {
        for (index, shot) in state.shots.iter().enumerate() {
            let (weight, mask) = (blend_weight(&state.shots, index, |shot| shot.weight(ahead)), MaskOf::Shot(index));
            let mut at = |time: f64| self.holding(Source::Shot(index, shot.what.clip.seek(time as f32)));
            let top = at(shot.time(ahead));
            let blend = match shot.what.settings.is_additive {
                true => Blend::Add { base, addend: top, reference: at(0.0), weight, mask },
                false if weight < 1.0 => Blend::Fade { base, top, weight, mask, owner: shot.owner() },
                false => Blend::Overlay { base, top, weight, mask },
            };
            self.blends.push(blend);
        }
    }

    /// Puts the samples from `first` on in an order that owes nothing to that of the clips in the graph. Each rotation
    /// joins a mean from the side that is nearer to the mean so far, so the order matters from three terms on.
    #[inline]
    fn order_terms(&mut self, graph: &Compiled, first: usize) {
        if self.samples.len() - first > 2 {
            let clip_of = |term: &Term| match term.source {
                Source::Clip(clip, _) => graph.clips[clip].content_hash(),
                Source::Input(input) => input as u64 + 1,
                _ => 0,
            };
            self.samples[first..].sort_unstable_by_key(|term| (clip_of(term), term.weight.to_bits()));
        }
    }

    /// Adds a node's pose to the mean in `register`. `self.weights` must be those of the tree.
    fn node(&mut self, graph: &Compiled, moment: &Moment<'_>, index: usize, register: usize, weight: f32) {
        let node = &moment.tree.nodes[index];
        let source = match node.kind {
            NodeKind::Synced(synced) => moment.synced(graph, &moment.tree.synced[synced]),
            NodeKind::Free { clip, speed } => moment.free(graph, clip, speed),
            NodeKind::Frame { clip, time } => {
                Source::Clip(clip, graph.clips[clip].seek(if moment.is_at_start { 0.0 } else { time }))
            }
            NodeKind::Input(input) if !moment.is_at_start => Source::Input(input),
            NodeKind::Input(_) | NodeKind::Rest => Source::Rest,
            NodeKind::Weighted(_) | NodeKind::Line { .. } | NodeKind::Plane { .. } => {
                for child in node.children.clone() {
                    if self.weights.share[child] > 0.0 {
                        self.node(graph, moment, child, register, weight * self.weights.share[child]);
                    }
                }
                return;
            }
            _ => Source::Register(self.modified(graph, moment, index)),
        };
        self.term(source, register, weight);
    }

    fn alone(&mut self, graph: &Compiled, moment: &Moment<'_>, index: usize) -> usize {
        let register = self.register();
        self.whole(graph, moment, index, register);
        register
    }

    /// Fills an empty register with a node's pose.
    #[inline]
    fn whole(&mut self, graph: &Compiled, moment: &Moment<'_>, index: usize, register: usize) {
        let first = self.samples.len();
        self.node(graph, moment, index, register, 1.0);
        self.order_terms(graph, first);
    }

    /// Plans a node that changes its first child's pose.
    fn modified(&mut self, graph: &Compiled, moment: &Moment<'_>, index: usize) -> usize {
        let node = &moment.tree.nodes[index];
        let (first, second) = (node.children.start, node.children.start + 1);
        let base = self.alone(graph, moment, first);
        let weight = if node.children.len() > 1 { self.weights.share[second] } else { 0.0 };
        let blend = match node.kind {
            NodeKind::Overlay { mask, .. } if weight > 0.0 => {
                Blend::Overlay { base, top: self.alone(graph, moment, second), weight, mask: MaskOf::Graph(mask) }
            }
            NodeKind::Additive { mask, .. } if weight > 0.0 => {
                let reference = match node.children.clone().nth(2) {
                    Some(reference) => self.alone(graph, moment, reference),
                    None => self.alone(graph, &Moment { is_at_start: true, ..*moment }, second),
                };
                Blend::Add {
                    base,
                    addend: self.alone(graph, moment, second),
                    reference,
                    weight,
                    mask: MaskOf::Graph(mask),
                }
            }
            NodeKind::Custom { node, ref words } if !moment.is_at_start => {
                let words = moment.first_word + words.start..moment.first_word + words.end;
                Blend::Custom { register: base, node, layer: moment.layer, words, ahead: moment.ahead.0 as f32 }
            }
            _ => return base,
        };
        self.blends.push(blend);
        base
    }
}

impl Moment<'_> {
    #[inline]
    fn synced(&self, graph: &Compiled, synced: &SyncedClip) -> Source {
        // Events are tied to the cycle, so only a still clip that has none can keep its own pace.
        if synced.is_still && graph.clips[synced.clip].events().is_empty() {
            return self.free(graph, synced.clip, synced.speed);
        }
        let time = synced.time(self.phase);
        let gained = if self.ahead.1 == 0.0 { 0.0 } else { synced.time(self.phase + self.ahead.1) - time };
        Source::Clip(synced.clip, self.seek(&graph.clips[synced.clip], time, gained))
    }

    #[inline]
    fn free(&self, graph: &Compiled, clip: usize, speed: f64) -> Source {
        let time = free_time(self.clock, speed, graph.clips[clip].duration());
        Source::Clip(clip, self.seek(&graph.clips[clip], time, self.ahead.0 * speed))
    }

    /// Finds a time that counts on through loops. What is `gained` does not wrap, so a seam is not taken for speed.
    #[inline]
    fn seek(&self, clip: &Clip, time: f64, gained: f64) -> Location {
        let duration = f64::from(clip.duration());
        let wraps = self.tree.is_looping && duration > 0.0;
        let time = if wraps { time - floor(time / duration) * duration } else { time };
        clip.seek(if self.is_at_start { 0.0 } else { (time + gained) as f32 })
    }
}

/// `f64::floor` without the call that it costs on baseline x86-64, for numbers that fit an `i64`.
#[inline]
fn floor(number: f64) -> f64 {
    let whole = number as i64 as f64;
    if whole > number { whole - 1.0 } else { whole }
}

struct LayerPlanner<'a> {
    graph: &'a Compiled,
    state: &'a AnimatorState,
    layer: &'a CompiledLayer,
    index: usize,
    ahead: f64,
}

impl LayerPlanner<'_> {
    /// Each playing with its index and its share of the layer, newest first.
    #[inline]
    fn shares(&self) -> impl Iterator<Item = (usize, &Playing, f32)> {
        let mut left = 1.0;
        self.state.layers[self.index].playing.iter().enumerate().rev().map(move |(index, playing)| {
            let share = left * playing.ease.at(playing.age + self.ahead, playing.fade);
            left -= share;
            (index, playing, share)
        })
    }

    /// The share of the layer that is not empty.
    #[inline]
    fn coverage(&self) -> f32 {
        let (mut full, mut empty) = (0.0, 0.0);
        for (_, playing, share) in self.shares() {
            *(if self.layer.states[playing.state].tree.is_empty() { &mut empty } else { &mut full }) += share;
        }
        full / (full + empty)
    }

    #[inline]
    fn states(&self, plan: &mut Plan, is_at_start: bool) -> usize {
        let (register, parameters) = (plan.register(), &self.state.parameters[..]);
        let (playings, mut covered) = (&self.state.layers[self.index].playing, 0.0);
        for (index, playing @ &Playing { state, phase, clock, owner, .. }) in playings.iter().enumerate() {
            let (state, own) = (&self.layer.states[state], playing.ease.at(playing.age + self.ahead, playing.fade));
            // The share of it and of all before it that is not empty.
            let before = covered * (1.0 - own);
            covered = before + if state.tree.is_empty() { 0.0 } else { own };
            if own == 0.0 || state.tree.is_empty() {
                continue;
            }
            let mut ahead = (self.ahead * speed(state, parameters), 0.0);
            if ahead.0 != 0.0 {
                state.timing().weigh(parameters, &mut plan.weights);
                ahead.1 = state.timing().run(&plan.weights, phase, ahead.0) - phase;
            }
            state.tree.weigh(parameters, &mut plan.weights);
            let (layer, first_word) = (self.index, index * self.layer.words);
            let moment = Moment { tree: &state.tree, phase, clock, ahead, is_at_start, layer, first_word };
            if plan.means[register].terms_left == 0 {
                plan.whole(self.graph, &moment, 0, register);
                continue;
            }
            let (base, top, weight) = (register, plan.alone(self.graph, &moment, 0), own / covered);
            plan.blends.push(match is_at_start {
                true => Blend::Overlay { base, top, weight, mask: MaskOf::Graph(None) },
                false => Blend::Fade { base, top, weight, mask: MaskOf::Graph(None), owner },
            });
        }
        register
    }

    fn reference(&self, plan: &mut Plan) -> usize {
        let Some(tree) = &self.layer.reference else { return self.states(plan, true) };
        tree.weigh(&self.state.parameters, &mut plan.weights);
        let (layer, ahead) = (self.index, (0.0, 0.0));
        plan.alone(
            self.graph,
            &Moment { tree, phase: 0.0, clock: 0.0, ahead, is_at_start: false, layer, first_word: 0 },
            0,
        )
    }
}
