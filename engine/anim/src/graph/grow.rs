//! Compiles a motion into a tree.

use std::sync::Arc;

use glam::Vec2;

use super::builder::{located, require};
use super::motion::Kind;
use super::sync::SyncMap;
use super::tree::{Node, NodeKind, SyncedClip, Tree};
use super::{Compiled, cue};
use crate::blend::Plane;
use crate::{Clip, ClipEvent, Error, Motion};

/// Evaluating a tree recurses, so its depth is limited.
const MAX_DEPTH: usize = 64;
/// A clip is still if it travels and turns at less than this share of the fastest in its state.
const STILL: f64 = 0.02;
const SPEEDS: std::ops::RangeInclusive<f64> = 1e-6..=1e6;

/// What a motion takes from those above it.
#[derive(Clone, Copy)]
struct Inherited {
    speed: f64,
    is_synced: bool,
    depth: usize,
}

struct Grower<'a> {
    graph: &'a mut Compiled,
    tree: Tree,
    /// Whether a clip has given the state its length. Until one does, that is a second.
    has_length: bool,
    /// The names in one cycle of the markers, and the first clip that had them.
    markers: Option<(Vec<Arc<str>>, String)>,
}

impl Compiled {
    pub(super) fn grow(&mut self, motion: Option<&Motion>, is_looping: bool) -> Result<Tree, Error> {
        let tree = Tree {
            nodes: Vec::new(),
            synced: Vec::new(),
            has_own_clocks: false,
            has_root_motion: false,
            is_looping,
            markers_per_cycle: 0.0,
            leader: SyncMap::even(1.0),
            cues: Vec::new(),
            words: 0,
        };
        let mut grower = Grower { graph: self, tree, has_length: false, markers: None };
        if let Some(motion) = motion {
            grower.reserve(1);
            grower.fill(0, motion, Inherited { speed: 1.0, is_synced: true, depth: 0 })?;
        }
        let mut tree = grower.tree;
        self.mark_still_clips(&mut tree);
        tree.cues = cue::merge(&tree.synced, &self.clips, is_looping).map_err(Error::Argument)?;
        tree.words += tree.cues.len();
        Ok(tree)
    }

    /// The tree of an additive layer's reference, which has no state.
    pub(super) fn grow_reference(&mut self, motion: &Motion) -> Result<Tree, Error> {
        let nodes = self.nodes.len();
        let tree = self.grow(Some(motion), false)?;
        require(self.nodes.len() == nodes, || "its reference cannot hold a custom node".to_owned())?;
        Ok(tree)
    }

    /// A gait that shared the long cycle of an idle would travel too slowly for its share.
    fn mark_still_clips(&self, tree: &mut Tree) {
        let travel = |synced: &SyncedClip| {
            let arc = self.clips[synced.clip].travel(0.0, synced.map.duration(), false).to_arc();
            f64::from(arc.length()) * synced.speed.abs() / synced.map.duration()
        };
        let fastest = tree.synced.iter().map(travel).fold(0.0, f64::max);
        for synced in tree.synced.iter_mut().filter(|_| tree.is_looping) {
            let has_markers = self.clips[synced.clip].events().iter().any(ClipEvent::is_marker);
            synced.is_still = !has_markers && travel(synced) < STILL * fastest;
        }
    }

    fn add_clip(&mut self, clip: &Clip) -> Result<usize, Error> {
        require(*clip.skeleton() == self.skeleton, || format!("clip `{}` was made for another skeleton", clip.name()))?;
        Ok(index_of(&mut self.clips, clip))
    }
}

fn index_of<T: Clone + PartialEq>(list: &mut Vec<T>, item: &T) -> usize {
    list.iter().position(|known| known == item).unwrap_or_else(|| {
        list.push(item.clone());
        list.len() - 1
    })
}

impl Grower<'_> {
    fn reserve(&mut self, count: usize) -> std::ops::Range<usize> {
        let first = self.tree.nodes.len();
        self.tree.nodes.resize(first + count, Node { kind: NodeKind::Rest, children: 0..0 });
        first..first + count
    }

    fn fill(&mut self, index: usize, motion: &Motion, above: Inherited) -> Result<(), Error> {
        let inherited = Inherited {
            speed: above.speed * f64::from(motion.speed),
            is_synced: above.is_synced && motion.is_synced,
            depth: above.depth + 1,
        };
        let kind = self.kind(index, motion, inherited).map_err(|error| located(error, motion.line, ""))?;
        let children = self.reserve(motion.children.len());
        self.tree.nodes[index] = Node { kind, children: children.clone() };
        children.zip(&motion.children).try_for_each(|(index, child)| self.fill(index, child, inherited))
    }

    fn kind(&mut self, index: usize, motion: &Motion, inherited: Inherited) -> Result<NodeKind, Error> {
        require(inherited.depth <= MAX_DEPTH, || format!("its motions nest more than {MAX_DEPTH} deep"))?;
        require(SPEEDS.contains(&inherited.speed.abs()), || {
            format!("a motion cannot have the speed {}", motion.speed)
        })?;
        let is_blend = matches!(motion.kind, Kind::Weighted(_) | Kind::Line(..) | Kind::Plane(..));
        require(!is_blend || !motion.children.is_empty(), || "a blend needs at least one motion".to_owned())?;
        let graph = &mut *self.graph;
        Ok(match &motion.kind {
            Kind::Clip(clip) => self.clip(index, clip, inherited)?,
            Kind::Frame(clip, time) => {
                require(time.is_finite(), || format!("a frame cannot be at {time} s"))?;
                NodeKind::Frame { clip: graph.add_clip(clip)?, time: *time }
            }
            Kind::Rest => NodeKind::Rest,
            Kind::Input(name) => NodeKind::Input(index_of(&mut graph.inputs, name)),
            Kind::Weighted(weights) => {
                NodeKind::Weighted(weights.iter().map(|weight| graph.scalar(weight)).collect::<Result<_, _>>()?)
            }
            Kind::Line(parameter, positions) => {
                let span = positions[positions.len() - 1] - positions[0];
                let are_apart = span.is_finite() && positions.windows(2).all(|pair| pair[0] < pair[1]);
                require(are_apart, || "a blend's positions must be finite and differ".to_owned())?;
                NodeKind::Line { parameter: graph.parameter(parameter)?, positions: positions.clone() }
            }
            Kind::Plane([x, y], points) => NodeKind::Plane {
                parameters: [graph.parameter(x)?, graph.parameter(y)?],
                plane: Box::new(plane(points)?),
            },
            Kind::Overlay(weight, mask) => {
                let (mask, root_weight) = graph.add_mask(mask.as_ref())?;
                NodeKind::Overlay { weight: graph.scalar(weight)?, mask, root_weight }
            }
            Kind::Additive(weight, mask) => {
                NodeKind::Additive { weight: graph.scalar(weight)?, mask: graph.add_mask(mask.as_ref())?.0 }
            }
            Kind::Custom(node) => {
                node.check(&graph.skeleton)?;
                node.parameters().into_iter().try_for_each(|name| graph.parameter(name).map(drop))?;
                graph.nodes.push(node.clone());
                let first = self.tree.words;
                self.tree.words += node.state_size().div_ceil(size_of::<u64>());
                self.tree.has_own_clocks = true;
                NodeKind::Custom { node: graph.nodes.len() - 1, words: first..self.tree.words }
            }
        })
    }

    fn clip(
        &mut self,
        node: usize,
        clip: &Clip,
        Inherited { speed, is_synced, .. }: Inherited,
    ) -> Result<NodeKind, Error> {
        let (index, tree) = (self.graph.add_clip(clip)?, &mut self.tree);
        if !is_synced || clip.duration() == 0.0 {
            if clip.duration() > 0.0 && !std::mem::replace(&mut self.has_length, true) {
                tree.leader = SyncMap::even(f64::from(clip.duration()) / speed.abs());
            }
            tree.has_own_clocks = true;
            return Ok(NodeKind::Free { clip: index, speed });
        }
        let (map, names) = match tree.is_looping {
            true => SyncMap::of_markers(clip).map_err(Error::Argument)?,
            false => (SyncMap::even(f64::from(clip.duration())), Vec::new()),
        };
        if tree.synced.is_empty() {
            (tree.leader, self.has_length) = (map.clone(), true);
        }
        match &self.markers {
            _ if names.is_empty() => {}
            Some((known, other)) => require(*known == names, || {
                format!("clips `{other}` and `{}` have different cycles of sync markers", clip.name())
            })?,
            None => {
                (tree.leader, tree.markers_per_cycle) = (map.clone(), names.len() as f64);
                self.markers = Some((names, clip.name().to_owned()));
            }
        }
        tree.has_root_motion |= clip.root_joint().is_some();
        tree.synced.push(SyncedClip { node, clip: index, speed, map, is_still: false });
        Ok(NodeKind::Synced(tree.synced.len() - 1))
    }
}

fn plane(points: &[[f32; 2]]) -> Result<Plane, Error> {
    require(points.len() <= Plane::MAX_POINTS, || format!("a 2D blend has at most {} motions", Plane::MAX_POINTS))?;
    let points: Vec<Vec2> = points.iter().copied().map(Vec2::from).collect();
    let plane = points.iter().all(|point| (*point * 2.0).is_finite()).then(|| Plane::new(&points)).flatten();
    plane.ok_or_else(|| Error::Argument("a blend's positions must be finite and differ".to_owned()))
}
