//! What a soft body collides with: its triangles or segments, by block of nodes and in a tree.

use std::collections::BTreeSet;
use std::ops::Range;

use glam::Vec3A;
use sinew_core::lanes::{BLOCK, Column};

use super::Topology;
use crate::geometry::{Bounds, sides};

const FACETS_PER_LEAF: usize = BLOCK;

/// A triangle, or a segment whose last node is given twice. Each node and edge is owned by one facet, so that a pair of
/// them is found once (Curtis, Tamstorf and Manocha 2008).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Facet {
    pub(crate) nodes: [u32; 3],
    /// Its place among the triangles or segments.
    pub(crate) part: u32,
    pub(crate) owns_node: [bool; 3],
    /// For the side from each node to the next.
    pub(crate) owns_side: [bool; 3],
}

/// A block of nodes, with the facets whose lowest node is among them.
#[derive(Debug, Default)]
pub(crate) struct Cluster {
    pub(crate) facets: Vec<u32>,
    /// The blocks that hold those facets' nodes.
    pub(crate) blocks: Vec<u32>,
}

/// Some of a leaf's nodes, edges or triangles.
#[derive(Debug)]
pub(crate) struct Features {
    /// One with fewer than three gives its last again. They are also there as floats, for lanes to compare.
    pub(crate) nodes: [[u32; BLOCK]; 3],
    pub(crate) numbers: [Column; 3],
    /// That own them.
    pub(crate) facets: [u32; BLOCK],
    pub(crate) count: usize,
}

/// Its first child follows it.
#[derive(Debug)]
pub(crate) struct Branch {
    pub(crate) facets: Range<usize>,
    /// Zero for a leaf.
    pub(crate) second_child: usize,
    pub(crate) at_rest: Bounds,
    /// Where a leaf's nodes, edges and triangles begin among the features, and where those end.
    pub(crate) features: [usize; 4],
}

#[derive(Debug, Default)]
pub(crate) struct Surface {
    /// In the order of the tree's leaves.
    pub(crate) facets: Vec<Facet>,
    pub(crate) clusters: Vec<Cluster>,
    pub(crate) tree: Vec<Branch>,
    pub(crate) features: Vec<Features>,
    /// The length of a short edge and of the longest, in metres.
    pub(crate) spacing: f32,
    pub(crate) longest: f32,
}

impl Facet {
    #[inline]
    pub(crate) fn is_triangle(&self) -> bool {
        self.nodes[1] != self.nodes[2]
    }
}

impl Surface {
    fn measure(&mut self, topology: &Topology, edges: impl Iterator<Item = [u32; 2]>) {
        let lengths = edges.map(|ends| topology.at_rest(ends)).map(|[from, to]| from.distance(to));
        let mut lengths = Vec::from_iter(lengths.filter(|&length| length > 0.0));
        lengths.sort_unstable_by(f32::total_cmp);
        // A quarter are shorter, so that a few slivers do not set the pace of the search for contacts.
        self.spacing = lengths.get(lengths.len() / 4).copied().unwrap_or(1.0);
        self.longest = lengths.last().copied().unwrap_or(1.0);
    }

    /// With no facets.
    pub(super) fn of_nodes(topology: &Topology, edges: &[[u32; 2]]) -> Self {
        let cluster = |own: usize| Cluster { blocks: vec![own as u32], ..Cluster::default() };
        let mut surface =
            Self { clusters: (0..topology.nodes.len().div_ceil(BLOCK)).map(cluster).collect(), ..Self::default() };
        surface.measure(topology, edges.iter().copied());
        surface
    }

    /// What has no triangles is a rope.
    pub(super) fn new(topology: &Topology) -> Self {
        let lines =
            (1..topology.nodes.len() as u32).filter(|_| topology.triangles.is_empty()).map(|to| [to - 1, to, to]);
        let (mut surface, mut edges, mut is_owned) =
            (Self::default(), BTreeSet::new(), vec![false; topology.nodes.len()]);
        surface.clusters.resize_with(topology.nodes.len().div_ceil(BLOCK), Cluster::default);
        for (part, nodes) in (0..).zip(topology.triangles.iter().copied().chain(lines)) {
            let owns_node = nodes.map(|node| !std::mem::replace(&mut is_owned[node as usize], true));
            let owns_side = sides(nodes).map(|[from, to]| from != to && edges.insert([from.min(to), from.max(to)]));
            surface.facets.push(Facet { nodes, part, owns_node, owns_side });
        }
        surface.measure(topology, edges.into_iter());
        surface.split(topology, 0..surface.facets.len());
        for (index, facet) in (0..).zip(&surface.facets) {
            let blocks = facet.nodes.map(|node| node / BLOCK as u32);
            let cluster = &mut surface.clusters[blocks[0].min(blocks[1]).min(blocks[2]) as usize];
            cluster.facets.push(index);
            cluster.blocks.extend(blocks);
        }
        for (own, cluster) in (0..).zip(&mut surface.clusters) {
            cluster.blocks.push(own);
            cluster.blocks.sort_unstable();
            cluster.blocks.dedup();
        }
        surface
    }

    fn split(&mut self, topology: &Topology, range: Range<usize>) {
        let (own, facets) = (self.tree.len(), &mut self.facets[range.clone()]);
        let at_rest = Bounds::of(facets.iter().flat_map(|facet| topology.at_rest(facet.nodes)));
        self.tree.push(Branch { facets: range.clone(), second_child: 0, at_rest, features: [0; 4] });
        if facets.len() > FACETS_PER_LEAF {
            let (axis, middle) = (at_rest.half().max_position(), facets.len() / 2);
            let place = |facet: &Facet| topology.at_rest(facet.nodes).into_iter().sum::<Vec3A>()[axis];
            facets.sort_by(|a, b| place(a).total_cmp(&place(b)));
            self.split(topology, range.start..range.start + middle);
            self.tree[own].second_child = self.tree.len();
            self.split(topology, range.start + middle..range.end);
        } else {
            self.tree[own].features = self.add_features(range);
        }
    }

    fn add_features(&mut self, facets: Range<usize>) -> [usize; 4] {
        let mut kinds = [const { Vec::new() }; 3];
        for (index, facet) in (facets.start as u32..).zip(&self.facets[facets]) {
            for (corner, [from, to]) in sides(facet.nodes).into_iter().enumerate() {
                kinds[0].extend(facet.owns_node[corner].then_some(([from; 3], index)));
                kinds[1].extend(facet.owns_side[corner].then_some(([from, to, to], index)));
            }
            kinds[2].extend(facet.is_triangle().then_some((facet.nodes, index)));
        }
        let mut ends = [self.features.len(); 4];
        for (list, end) in kinds.iter().zip(&mut ends[1..]) {
            self.features.extend(list.chunks(BLOCK).map(|chunk| {
                let lanes: [_; BLOCK] = std::array::from_fn(|lane| *chunk.get(lane).unwrap_or(&chunk[0]));
                let nodes = [0, 1, 2].map(|corner| lanes.map(|(nodes, _)| nodes[corner]));
                let numbers = nodes.map(|nodes| Column(nodes.map(|node| node as f32)));
                Features { nodes, numbers, facets: lanes.map(|(_, facet)| facet), count: chunk.len() }
            }));
            *end = self.features.len();
        }
        ends
    }
}
