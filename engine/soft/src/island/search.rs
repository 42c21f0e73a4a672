//! Searches a patch for the nodes, edges and faces that are near rigid bodies.

use glam::Vec3A;
use sinew_core::lanes::{BLOCK, Column};

use super::floor::{Floor, Floors};
use super::planes::Buffers;
use super::rigid::Search;
use super::{Contact, Island, Member, Run};
use crate::geometry::{Bounds, sides};
use crate::mesh::Cluster;

#[derive(Debug, Clone, Copy)]
pub(super) enum Feature {
    Node(u32),
    Edge([u32; 2]),
    Face([u32; 3]),
}

pub(super) struct Candidate {
    pub(super) feature: Feature,
    pub(super) obstacle: usize,
    /// It cannot touch before the clock has come this far.
    pub(super) due: f32,
}

/// What one patch has about it. One thread works on it.
#[derive(Default)]
pub(super) struct Near {
    pub(super) nodes: Vec<Candidate>,
    pub(super) facets: Vec<Candidate>,
    /// For each of its blocks. It keeps its spare tail.
    pub(super) floors: Vec<Floors>,
    /// The round's, with what can be pushed and with what cannot, until the island takes them.
    pub(super) contacts: [Vec<Contact>; 2],
    pub(super) buffers: Buffers,
    block_boxes: Vec<Bounds>,
    found: Vec<u32>,
    corners: Vec<Bounds>,
    /// For each node from its first on, against the obstacle at hand: its outcode, and above that the face that it is over.
    codes: Vec<[u16; BLOCK]>,
    /// For each block, the obstacle that those are against.
    coded: Vec<Option<usize>>,
}

impl Feature {
    pub(super) fn nodes(&self) -> &[u32] {
        match self {
            Self::Node(node) => std::slice::from_ref(node),
            Self::Edge(nodes) => nodes,
            Self::Face(nodes) => nodes,
        }
    }
}

impl Near {
    pub(super) fn clear(&mut self, blocks: usize) {
        self.nodes.clear();
        self.facets.clear();
        self.floors.resize_with(self.floors.len().max(blocks), Floors::default);
        self.floors[..blocks].iter_mut().for_each(|floors| (floors.shared, floors.lanes) = (None, 0));
    }
}

impl Island {
    pub(super) fn search_patch(&self, search: &Search, run: &Run, near: &mut Near) {
        let member = &self.members[run.member];
        let (patch, obstacles) = (&member.mesh.patches[run.patch], member.place.obstacles.clone());
        near.clear(patch.blocks.len());
        if obstacles.is_empty() {
            return;
        }
        let blocks = &self.nodes.blocks[member.place.blocks.clone()][patch.blocks.start..patch.reach];
        near.block_boxes.clear();
        near.block_boxes.extend(blocks.iter().map(|block| block.bounds()));
        near.codes.resize(blocks.len(), [0; BLOCK]);
        near.coded.clear();
        near.coded.resize(blocks.len(), None);
        for (index, cluster) in member.mesh.surface.clusters[patch.blocks.clone()].iter().enumerate() {
            let boxes = cluster.blocks.iter().map(|&it| near.block_boxes[it as usize - patch.blocks.start]);
            let own = boxes.fold(Bounds::default(), Bounds::union);
            let (region, mut found) =
                (own.grown(member.skin().widest() + search.clock.margin), std::mem::take(&mut near.found));
            found.clear();
            match &search.trees[run.member] {
                Some(tree) => tree.overlapping(self.level, &region.into(), &mut found),
                None => {
                    found.extend(obstacles.clone().filter(|&it| search.boxes[it].overlaps(&region)).map(|it| it as u32))
                }
            }
            found.sort_unstable();
            for obstacle in found.iter().map(|&found| found as usize) {
                self.search_cluster((search, obstacle), (member, patch.blocks.start), (index, cluster, own), near);
            }
            near.found = found;
        }
    }

    /// Lists a cluster's candidates with an obstacle, unless that can be its floor. `index` is among its patch's blocks.
    fn search_cluster(
        &self,
        (search, found): (&Search, usize),
        (member, first_block): (&Member, usize),
        (index, cluster, own): (usize, &Cluster, Bounds),
        near: &mut Near,
    ) {
        let (obstacle, [placed, _], skin) = (&self.obstacles[found], &search.placed[found], member.skin());
        let (proxy, margin) = (&self.proxies[obstacle.proxy], obstacle.node_radius(skin) + search.clock.margin);
        let (face, floors) = (placed.face_under(&obstacle.shape, &own, margin), &mut near.floors[index]);
        if let Some(face) = face.filter(|_| floors.shared.is_none() && proxy.is_still && obstacle.side.is_none()) {
            let level = member.radius - face.distance - face.normal.dot(member.offset);
            let floor = Floor { normal: face.normal, level, friction: obstacle.friction, obstacle: found };
            (floors.shared, floors.pressed[0]) =
                (Some((floor, (placed.rotation * obstacle.running).into())), Column::default());
            return;
        }
        if placed.distance(&obstacle.shape, own.centre()) > own.half().length() + margin {
            return;
        }
        let margin = margin.max(search.clock.margin + obstacle.facet_radius(skin));
        let (region, first) = (search.boxes[found].grown(margin), member.first_node());
        let is_exempt = |node: u32| {
            self.nodes.is_pinned(node)
                && (!proxy.is_loose && self.nodes.inverse_mass(node) == 0.0
                    || self.holders(node).any(|it| it == obstacle.proxy))
        };
        let offer = |list: &mut Vec<Candidate>, feature: Feature| {
            if !feature.nodes().iter().any(|&node| is_exempt(node)) {
                list.push(Candidate { feature, obstacle: found, due: 0.0 });
            }
        };
        let points = |block: usize| {
            let count = self.nodes.blocks[member.place.blocks.start + block].present.count_ones() as usize;
            (first + (block * BLOCK) as u32..).take(count).map(|node| (node, self.nodes.position(node)))
        };
        let within = points(first_block + index).filter(|&(_, point)| region.outcode(point) == 0);
        within.for_each(|(node, _)| offer(&mut near.nodes, Feature::Node(node)));
        if !member.has_faces || face.is_some() || obstacle.is_smooth(skin) {
            return;
        }

        let code = |point: Vec3A| {
            u16::from_le_bytes([region.outcode(point), placed.face_over(&obstacle.shape, point, margin)])
        };
        for &block in &cluster.blocks {
            let place = block as usize - first_block;
            if near.coded[place].replace(found) != Some(found) {
                for (own, (_, point)) in near.codes[place].iter_mut().zip(points(block as usize)) {
                    *own = code(point);
                }
            }
        }
        placed.corners(&obstacle.shape, &mut near.corners);
        near.corners.retain(|corner| corner.grown(margin).overlaps(&own));
        let facets = cluster.facets.iter().map(|&facet| &member.mesh.surface.facets[facet as usize]);
        for facet in facets {
            let (code, [a, b, c]) =
                (|node: u32| near.codes.as_flattened()[node as usize - first_block * BLOCK], facet.nodes);
            let codes = [code(a), code(b), code(c)];
            if codes[0] & codes[1] & codes[2] != 0 || member.is_torn(facet.part) {
                continue;
            }
            let nodes = [first + a, first + b, first + c];
            for (side, [from, to]) in sides(codes).into_iter().enumerate() {
                // A side's owner may be torn.
                if from & to == 0 && (facet.owns_side[side] || !member.torn.is_empty() && facet.is_triangle()) {
                    offer(&mut near.facets, Feature::Edge(sides(nodes)[side]));
                }
            }
            if facet.is_triangle() && !near.corners.is_empty() {
                let bounds = Bounds::of(nodes.map(|node| self.nodes.position(node))).grown(margin);
                if near.corners.iter().any(|corner| corner.overlaps(&bounds)) {
                    offer(&mut near.facets, Feature::Face(nodes));
                }
            }
        }
    }
}
