//! Finds the leaves of soft bodies' trees that are near one another, and among those the features whose boxes meet.

use glam::{Vec3A, Vec4};
use sinew_core::lanes::{BLOCK, Column, Mask, Part, Simd, WideVec3, load_points};

use super::Member;
use super::nodes::lane_of;
use crate::geometry::{Bounds, doubled_area};
use crate::mesh::Features;

/// A patch whose normals' box is smaller than this share of its distance from zero cannot fold onto itself (Volino and
/// Magnenat-Thalmann 1994).
const FLAT: f32 = 0.9;

/// A member and a branch of its tree.
pub(super) type Side = (usize, usize);

/// A branch or a facet, now.
#[derive(Clone, Copy, Default)]
struct Fitted {
    bounds: Bounds,
    /// Of its triangles' normals, or its segments' directions.
    directions: Bounds,
}

/// The boxes of a block of features.
#[derive(Clone, Default)]
struct Boxes {
    min: [Column; 3],
    max: [Column; 3],
    /// A bit for each that is there and is not torn.
    lanes: u32,
}

/// One member's tree, now.
#[derive(Default)]
pub(super) struct Tree {
    /// It is empty until it is needed.
    branches: Vec<Fitted>,
    /// Of each facet.
    pub(super) normals: Vec<Vec3A>,
    /// The directions about each node.
    around: Vec<Bounds>,
    /// Only those of the leaves that are paired are up to date.
    boxes: Vec<Boxes>,
    is_paired: Vec<bool>,
}

#[derive(Default)]
pub(super) struct Leaves {
    /// It keeps its spare tail.
    pub(super) trees: Vec<Tree>,
    pub(super) pairs: Vec<[Side; 2]>,
    /// In metres.
    pub(super) margin: f32,
}

impl Fitted {
    fn union(self, other: Self) -> Self {
        Self { bounds: self.bounds.union(other.bounds), directions: self.directions.union(other.directions) }
    }

    fn is_flat(&self) -> bool {
        self.directions.half().length_squared() < FLAT * FLAT * self.directions.centre().length_squared()
    }
}

impl Boxes {
    /// A bit for each that is within `reach` of a box.
    #[inline(always)]
    fn meeting<S: Simd>(&self, simd: S, bounds: Bounds, reach: f32) -> u32 {
        let (low, high, mut lanes) =
            (WideVec3::splat(simd, bounds.min.into()), WideVec3::splat(simd, bounds.max.into()), 0);
        for part in Part::all(simd) {
            let gap = (part.load_vec3(&self.min) - high).max(low - part.load_vec3(&self.max)).max(WideVec3::zero(simd));
            lanes |= gap.length_squared().le(reach * reach).bits() << part.first();
        }
        lanes & self.lanes
    }
}

/// A bit for each feature that has one of two nodes.
#[inline(always)]
fn sharing<S: Simd>(simd: S, features: &Features, [first, second]: [f32; 2]) -> u32 {
    let mut lanes = 0;
    for part in Part::all(simd) {
        let mut shares = Mask::splat(simd, false);
        for numbers in &features.numbers {
            shares = shares | ((part.load(numbers) - first) * (part.load(numbers) - second)).abs().lt(0.5);
        }
        lanes |= shares.bits() << part.first();
    }
    lanes
}

/// The places of the bits that are set.
#[inline(always)]
fn each_lane(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % BLOCK);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

impl Tree {
    /// `points` begin at its member's first node.
    fn fit(&mut self, member: &Member, points: &[Vec4]) {
        let (surface, point) = (&member.mesh.surface, |node: u32| Vec3A::from_vec4(points[node as usize]));
        self.normals.clear();
        self.normals.extend(surface.facets.iter().map(|facet| {
            let corners = facet.nodes.map(point);
            if facet.is_triangle() { doubled_area(corners) } else { corners[1] - corners[0] }.normalize_or_zero()
        }));
        // A pleat's flipped triangles may lie in a branch apart from its two sides, so each answers for its neighbours too.
        self.around.clear();
        self.around.resize(member.mesh.node_count(), Bounds::default());
        for (facet, &normal) in surface.facets.iter().zip(&self.normals) {
            for node in facet.nodes {
                self.around[node as usize] = self.around[node as usize].union(Bounds { min: normal, max: normal });
            }
        }
        self.branches.resize(surface.tree.len(), Fitted::default());
        for (index, branch) in surface.tree.iter().enumerate().rev() {
            let facets = surface.facets[branch.facets.clone()].iter().filter(|facet| !member.is_torn(facet.part));
            let corners = facets.flat_map(|facet| facet.nodes);
            let fitted =
                corners.map(|it| Fitted { bounds: Bounds::of([point(it)]), directions: self.around[it as usize] });
            self.branches[index] = match branch.second_child {
                0 => fitted.fold(Fitted::default(), Fitted::union),
                second => self.branches[index + 1].union(self.branches[second]),
            };
        }
        self.boxes.resize(self.boxes.len().max(surface.features.len()), Boxes::default());
        self.is_paired.clear();
        self.is_paired.resize(surface.tree.len(), false);
    }

    #[inline(always)]
    fn fit_leaf<S: Simd>(&mut self, simd: S, (member, leaf): (&Member, usize), points: &[Vec4]) {
        let (surface, [first, .., end]) = (&member.mesh.surface, member.mesh.surface.tree[leaf].features);
        for (features, boxes) in surface.features[first..end].iter().zip(&mut self.boxes[first..end]) {
            for part in Part::all(simd) {
                let (mut min, mut max) =
                    (WideVec3::splat(simd, glam::Vec3::MAX), WideVec3::splat(simd, glam::Vec3::MIN));
                for nodes in &features.nodes {
                    let corner = load_points(simd, |lane| points[nodes[part.first() + lane] as usize]);
                    (min, max) = (min.min(corner), max.max(corner));
                }
                part.store_vec3(&mut boxes.min, min);
                part.store_vec3(&mut boxes.max, max);
            }
            boxes.lanes = (1 << features.count) - 1;
            for lane in each_lane(if member.torn.is_empty() { 0 } else { boxes.lanes }) {
                boxes.lanes ^= u32::from(member.is_torn(surface.facets[features.facets[lane] as usize].part)) << lane;
            }
        }
    }
}

impl Leaves {
    /// Pairs the leaves of some pairs of members, which may be one member twice.
    pub(super) fn find(&mut self, members: &[Member], pairs: &[[usize; 2]], points: &[Vec4]) {
        self.pairs.clear();
        self.trees.resize_with(self.trees.len().max(members.len()), Tree::default);
        self.trees[..members.len()].iter_mut().for_each(|tree| tree.branches.clear());
        for &[own, other] in pairs {
            for index in [own, other] {
                if self.trees[index].branches.is_empty() {
                    self.trees[index].fit(&members[index], &points[members[index].first_node() as usize..]);
                }
            }
            if own == other { self.within(members, (own, 0)) } else { self.between(members, (own, 0), (other, 0)) }
        }
    }

    /// Finds the boxes of the features of the leaves that are paired.
    #[inline(always)]
    pub(super) fn fit_pairs<S: Simd>(&mut self, simd: S, members: &[Member], points: &[Vec4]) {
        for &(index, leaf) in self.pairs.as_flattened() {
            let (tree, member) = (&mut self.trees[index], &members[index]);
            if !std::mem::replace(&mut tree.is_paired[leaf], true) {
                tree.fit_leaf(simd, (member, leaf), &points[member.first_node() as usize..]);
            }
        }
    }

    fn within(&mut self, members: &[Member], own @ (member, branch): Side) {
        let second = members[member].mesh.surface.tree[branch].second_child;
        if self.trees[member].branches[branch].is_flat() {
            return;
        }
        if second == 0 {
            return self.pairs.push([own, own]);
        }
        self.within(members, (member, branch + 1));
        self.within(members, (member, second));
        self.between(members, (member, branch + 1), (member, second));
    }

    fn between(&mut self, members: &[Member], a: Side, b: Side) {
        let [own, other] = [a, b].map(|(member, branch)| self.trees[member].branches[branch]);
        let reach = self.margin + members[a.0].pair_radius() + members[b.0].pair_radius();
        if !own.bounds.grown(reach).overlaps(&other.bounds) {
            return;
        }
        let [first, second] = [a, b].map(|(member, branch)| &members[member].mesh.surface.tree[branch]);
        if a.0 == b.0 && own.union(other).is_flat() && first.at_rest.grown(reach).overlaps(&second.at_rest) {
            return;
        }
        if first.second_child != 0 && (second.second_child == 0 || first.facets.len() >= second.facets.len()) {
            [a.1 + 1, first.second_child].into_iter().for_each(|child| self.between(members, (a.0, child), b));
        } else if second.second_child != 0 {
            [b.1 + 1, second.second_child].into_iter().for_each(|child| self.between(members, a, (b.0, child)));
        } else {
            self.pairs.push([a, b]);
        }
    }

    /// Visits each of the first leaf's nodes and the second's triangles whose boxes meet, or else their edges, with their nodes
    /// and their facets. They share no node.
    #[inline(always)]
    pub(super) fn for_each_meeting<S: Simd>(
        &self,
        simd: S,
        (members, [own, other]): (&[Member], [Side; 2]),
        are_edges: bool,
        mut visit: impl FnMut([u32; 4], [u32; 2]),
    ) {
        let (first, second) = (&members[own.0], &members[other.0]);
        let (ours, theirs) = (first.mesh.surface.tree[own.1].features, second.mesh.surface.tree[other.1].features);
        let (ours, theirs) =
            if are_edges { (ours[1]..ours[2], theirs[1]..theirs[2]) } else { (ours[0]..ours[1], theirs[2]..theirs[3]) };
        let (reach, starts) =
            (self.margin + first.pair_radius() + second.pair_radius(), [first.first_node(), second.first_node()]);
        let region = self.trees[other.0].branches[other.1].bounds;
        for block in ours {
            let (features, boxes) = (&first.mesh.surface.features[block], &self.trees[own.0].boxes[block]);
            for lane in each_lane(boxes.meeting(simd, region, reach)) {
                let bounds = Bounds { min: lane_of(&boxes.min, lane), max: lane_of(&boxes.max, lane) };
                let [a, b] = [features.nodes[0][lane] + starts[0], features.nodes[1][lane] + starts[0]];
                // Two edges of one leaf meet once.
                for place in if are_edges && own == other { block..theirs.end } else { theirs.clone() } {
                    let (others, mut met) = (
                        &second.mesh.surface.features[place],
                        self.trees[other.0].boxes[place].meeting(simd, bounds, reach),
                    );
                    if own.0 == other.0 {
                        met &= !sharing(simd, others, [features.numbers[0].0[lane], features.numbers[1].0[lane]]);
                        met &= if place == block { u32::MAX << lane } else { u32::MAX };
                    }
                    for met in each_lane(met) {
                        let [c, d, e] = [0, 1, 2].map(|corner| others.nodes[corner][met] + starts[1]);
                        visit(
                            if are_edges { [a, b, c, d] } else { [a, c, d, e] },
                            [features.facets[lane], others.facets[met]],
                        );
                    }
                }
            }
        }
    }
}
