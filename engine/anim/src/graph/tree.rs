//! A state's motion, compiled: a flat tree of nodes, their weights, and the cycle that they share.

use std::ops::Range;

use glam::Vec2;
use serde::Serialize;

use super::cue::Cue;
use super::sync::SyncMap;
use crate::blend::{Plane, line_shares};

/// A step that passes more sync markers than this takes the rest of its time at one pace.
const MAX_SPANS_PER_STEP: usize = 4096;

/// A number that may come from a parameter.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) enum Scalar {
    Constant(f32),
    Parameter(usize),
}

impl Scalar {
    #[inline]
    pub fn get(self, parameters: &[f32]) -> f32 {
        match self {
            Self::Constant(value) => value,
            Self::Parameter(index) => parameters[index],
        }
    }
}

/// A clip that follows its state's cycle.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct SyncedClip {
    /// The node that plays it.
    pub node: usize,
    pub clip: usize,
    pub speed: f64,
    pub map: SyncMap,
    /// Whether it stands still among clips that travel, as an idle does. It then has no say in their pace.
    #[serde(skip)]
    pub is_still: bool,
}

impl SyncedClip {
    #[inline]
    fn oriented(&self, phase: f64) -> f64 {
        if self.speed < 0.0 { 1.0 - phase } else { phase }
    }

    #[inline]
    pub fn time(&self, phase: f64) -> f64 {
        self.map.time(self.oriented(phase))
    }

    pub fn phase(&self, time: f64) -> f64 {
        self.oriented(self.map.phase(time))
    }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) enum NodeKind {
    /// An index into the tree's synced clips.
    Synced(usize),
    /// A clip that follows its state's clock.
    Free {
        clip: usize,
        speed: f64,
    },
    Frame {
        clip: usize,
        time: f32,
    },
    Rest,
    Input(usize),
    Weighted(Vec<Scalar>),
    Line {
        parameter: usize,
        positions: Vec<f32>,
    },
    Plane {
        parameters: [usize; 2],
        plane: Box<Plane>,
    },
    /// `root_weight` is the mask's weight at the joint that carries root motion.
    Overlay {
        weight: Scalar,
        mask: Option<usize>,
        root_weight: f32,
    },
    Additive {
        weight: Scalar,
        mask: Option<usize>,
    },
    /// `words` is the node's part of its state's memory.
    Custom {
        node: usize,
        words: Range<usize>,
    },
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Node {
    pub kind: NodeKind,
    pub children: Range<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Tree {
    /// The root is first, and children follow their parents. An empty state has none.
    pub nodes: Vec<Node>,
    pub synced: Vec<SyncedClip>,
    /// Whether any node is a free clip or a custom node, which move on by themselves.
    pub has_own_clocks: bool,
    pub has_root_motion: bool,
    pub is_looping: bool,
    /// Zero if no clip has sync markers.
    pub markers_per_cycle: f64,
    /// The map of the clip by which progress is measured.
    pub leader: SyncMap,
    pub cues: Vec<Cue>,
    /// The memory that one playing of it needs: custom nodes' states, and then a counter for each cue.
    pub words: usize,
}

/// The weights of a tree's nodes at one moment.
#[derive(Debug, Default)]
pub(crate) struct Weights {
    /// Within the parent: a share of a mean, or the amount of an overlay or addend.
    pub share: Vec<f32>,
    /// Within the state, wherever the node's masks let it through. Events carry it.
    pub influence: Vec<f32>,
    /// In the state's root motion and pace.
    pub travel: Vec<f32>,
}

impl Weights {
    #[inline]
    pub fn reserve(&mut self, nodes: usize) {
        if self.share.len() < nodes {
            [&mut self.share, &mut self.influence, &mut self.travel]
                .into_iter()
                .for_each(|list| list.resize(nodes, 0.0));
        }
    }
}

impl Tree {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn weigh(&self, parameters: &[f32], weights: &mut Weights) {
        weights.reserve(self.nodes.len().max(1));
        let Weights { share, influence, travel } = weights;
        (share[0], influence[0], travel[0]) = (1.0, 1.0, 1.0);
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| !node.children.is_empty()) {
            let first = node.children.start;
            node.kind.share_out(parameters, &mut share[node.children.clone()]);
            for child in node.children.clone() {
                (influence[child], travel[child]) = (influence[index] * share[child], travel[index] * share[child]);
            }
            match node.kind {
                NodeKind::Overlay { mask, root_weight, .. } => {
                    travel[first + 1] *= root_weight;
                    travel[first] -= travel[first + 1];
                    if mask.is_none() {
                        influence[first] -= influence[first + 1];
                    }
                }
                NodeKind::Additive { .. } => {
                    travel[first + 1..node.children.end].fill(0.0);
                    influence[first + 2..node.children.end].fill(0.0);
                }
                _ => {}
            }
        }
    }

    /// The phase at which a share `progress` of the state has played.
    #[inline]
    pub fn phase_at(&self, progress: f64) -> f64 {
        self.leader.phase(progress * self.leader.duration())
    }

    /// The inverse of [`phase_at`](Self::phase_at).
    pub fn progress(&self, phase: f64) -> f64 {
        self.leader.time(phase) / self.leader.duration()
    }

    /// The seconds that a cycle takes at the pace that holds at `phase`.
    #[inline]
    fn pace(&self, weights: &Weights, phase: f64) -> f64 {
        // Of the clips that travel, and of those that are still.
        let (mut totals, mut shares) = ([0.0; 2], [0.0; 2]);
        for clip in &self.synced {
            let share = f64::from(weights.travel[clip.node]);
            if share > 0.0 {
                totals[usize::from(clip.is_still)] += share * clip.map.pace(clip.oriented(phase)) / clip.speed.abs();
                shares[usize::from(clip.is_still)] += share;
            }
        }
        let kind = shares.iter().position(|&share| share > 0.0);
        kind.map_or_else(|| self.leader.pace(phase), |kind| totals[kind] / shares[kind])
    }

    /// The next phase at which the pace may change, going in the direction of `sign`, and a phase just short of it.
    #[inline]
    fn next_marker(&self, phase: f64, sign: f64) -> (f64, f64) {
        const ROUNDING: f64 = 1e-9;
        let marker = sign * ((sign * phase * self.markers_per_cycle + ROUNDING).floor() + 1.0);
        (marker / self.markers_per_cycle, (marker - 0.5 * sign) / self.markers_per_cycle)
    }

    /// The phase `seconds` later, or earlier if negative.
    #[inline]
    pub fn run(&self, weights: &Weights, mut phase: f64, mut seconds: f64) -> f64 {
        let mut inside = phase;
        if self.markers_per_cycle > 0.0 {
            for _ in 0..MAX_SPANS_PER_STEP {
                let marker;
                (marker, inside) = self.next_marker(phase, seconds.signum());
                let to_marker = (marker - phase) * self.pace(weights, inside);
                if to_marker.abs() >= seconds.abs() {
                    break;
                }
                (phase, seconds) = (marker, seconds - to_marker);
            }
        }
        self.confine(phase + seconds / self.pace(weights, inside))
    }

    #[inline]
    pub fn confine(&self, phase: f64) -> f64 {
        if self.is_looping { phase } else { phase.clamp(0.0, 1.0) }
    }

    /// The seconds that it takes from one phase to another, in either direction.
    pub fn seconds_between(&self, weights: &Weights, mut phase: f64, target: f64) -> f64 {
        let (sign, mut seconds, mut inside) = ((target - phase).signum(), 0.0, phase);
        if self.markers_per_cycle > 0.0 {
            for _ in 0..MAX_SPANS_PER_STEP {
                let marker;
                (marker, inside) = self.next_marker(phase, sign);
                if sign * marker >= sign * target {
                    break;
                }
                (phase, seconds) = (marker, seconds + (marker - phase).abs() * self.pace(weights, inside));
            }
        }
        seconds + (target - phase).abs() * self.pace(weights, inside)
    }
}

impl NodeKind {
    #[inline]
    fn share_out(&self, parameters: &[f32], shares: &mut [f32]) {
        const MAX_WEIGHT: f32 = 1e6;
        shares.fill(0.0);
        match self {
            Self::Line { parameter, positions } => line_shares(positions, parameters[*parameter], shares),
            Self::Plane { parameters: [x, y], plane } => {
                plane.shares(Vec2::new(parameters[*x], parameters[*y]), shares)
            }
            Self::Weighted(weights) => {
                let weights = weights.iter().map(|weight| weight.get(parameters).clamp(0.0, MAX_WEIGHT));
                let total: f32 = weights.clone().sum();
                if total > 0.0 {
                    shares.iter_mut().zip(weights).for_each(|(share, weight)| *share = weight / total);
                } else {
                    shares[0] = 1.0;
                }
            }
            Self::Overlay { weight, .. } | Self::Additive { weight, .. } => {
                shares.fill(1.0);
                shares[1] = weight.get(parameters).clamp(0.0, 1.0);
            }
            _ => shares.fill(1.0),
        }
    }
}
