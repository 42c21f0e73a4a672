//! Searches for the parts of soft bodies that are near rigid ones.

use glam::Vec3A;
use sinew_core::lanes::BLOCK;
use sinew_physics::{BodyId, BoxTree};

use super::clock::Scales;
use super::contact::TOUCH_DISTANCE;
use super::nodes::{Floor, lane_of};
use super::obstacle::{Placed, Skin};
use super::{Clock, Contact, Island, Member, Obstacle, Other, Touch};
use crate::geometry::{Bounds, sides};
use crate::mesh::Cluster;

/// Shares of an element: the widest margin of a search, and the furthest reach of a round.
const MOST_MARGIN: f32 = 1.0;
const MOST_REACH: f32 = 0.25;
/// More obstacles than this are put in a tree.
const FEW_OBSTACLES: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(super) enum Feature {
    Node(u32),
    Edge([u32; 2]),
    Face([u32; 3]),
}

pub(super) struct Candidate {
    pub(super) feature: Feature,
    pub(super) member: usize,
    pub(super) obstacle: usize,
    /// It cannot touch before the clock has come this far.
    pub(super) due: f32,
}

#[derive(Default)]
pub(super) struct Search {
    pub(super) clock: Clock,
    pub(super) candidates: Vec<Candidate>,
    pub(super) buffers: super::planes::Buffers,
    /// With what can be pushed, and with what cannot.
    pub(super) contacts: [Vec<Contact>; 2],
    /// The forces on nodes with which the last round's contacts with loose bodies ended, in order. A light body under many
    /// nodes would take too many passes to find them anew.
    pub(super) presses: Vec<(u32, Vec3A)>,
    /// Of the latest sub-step, or zero before the first.
    pub(super) seconds: f32,
    /// For each proxy, how far a turn of one radian can move a surface that matters.
    reaches: Vec<f32>,
    /// Each obstacle now and at the round's end.
    pub(super) placed: Vec<[Placed; 2]>,
    boxes: Vec<Bounds>,
    block_boxes: Vec<Bounds>,
    found: Vec<u32>,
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

impl Search {
    pub(super) fn clear(&mut self) {
        self.clock = Clock::default();
        self.candidates.clear();
        self.contacts.iter_mut().for_each(Vec::clear);
        self.reaches.clear();
        self.presses.clear();
        self.seconds = 0.0;
    }
}

impl Member {
    pub(super) fn skin(&self) -> Skin {
        let (spacing, is_closed) = (self.mesh.surface.spacing * self.scale, self.mesh.material.kind.is_closed());
        Skin { radius: self.radius, spacing, is_closed: is_closed && self.torn.is_empty() }
    }
}

impl Island {
    pub(super) fn find_rigid_contacts(&mut self, own_speeds: [f32; 2], seconds: f32) {
        if self.obstacles.is_empty() {
            return;
        }
        if self.rigid.reaches.is_empty() {
            self.rigid.reaches.resize(self.proxies.len(), 0.0);
            for obstacle in &self.obstacles {
                self.rigid.reaches[obstacle.proxy] = self.rigid.reaches[obstacle.proxy].max(obstacle.reach());
            }
        }
        let speeds = self.proxies.iter().zip(&self.rigid.reaches).map(|(proxy, reach)| {
            let [linear, angular] = proxy.motion();
            linear.distance(self.velocity) + angular.length() * reach
        });
        let (fastest, spacing) = (speeds.fold(0.0, f32::max), self.spacing);
        let scales = Scales { spacing, most_margin: MOST_MARGIN * spacing, most_reach: MOST_REACH * spacing };
        let Some(round) =
            self.rigid.clock.next_round(own_speeds.map(|own| own + fastest), [seconds, self.left], scales)
        else {
            return;
        };
        self.note_rigid_touches();
        let mut search = std::mem::take(&mut self.rigid);
        search.placed.clear();
        search.placed.extend(
            self.obstacles.iter().map(|it| [0.0, round.seconds].map(|at| it.place(&self.proxies[it.proxy], at))),
        );
        if round.needs_search {
            self.note_floor_touches();
            self.search_obstacles(&mut search);
        }
        self.measure_candidates(&mut search, round);
        let mut presses = search.presses.clone();
        search.contacts[0].iter_mut().for_each(|contact| contact.inherit(&mut presses, seconds));
        self.rigid = search;
    }

    fn search_obstacles(&mut self, search: &mut Search) {
        search.candidates.clear();
        search.boxes.clear();
        search.boxes.extend(self.obstacles.iter().zip(&search.placed).map(|(it, [now, _])| now.bounds(&it.shape)));
        for index in 0..self.members.len() {
            let (member, boxes) = (&self.members[index], &search.boxes);
            let (obstacles, blocks) = (member.place.obstacles.clone(), member.place.blocks.clone());
            if obstacles.is_empty() {
                continue;
            }
            let tree = (obstacles.len() > FEW_OBSTACLES)
                .then(|| BoxTree::new(obstacles.clone().map(|it| (it as u32, boxes[it].into()))));
            search.block_boxes.clear();
            search.block_boxes.extend(self.nodes.blocks[blocks.clone()].iter().map(|block| block.bounds()));
            for (block, cluster) in blocks.zip(&member.mesh.surface.clusters) {
                let own = cluster
                    .blocks
                    .iter()
                    .fold(Bounds::default(), |all, &it| all.union(search.block_boxes[it as usize]));
                let region = own.grown(member.radius + search.clock.margin);
                search.found.clear();
                match &tree {
                    Some(tree) => tree.overlapping(self.level, &region.into(), &mut search.found),
                    None => search
                        .found
                        .extend(obstacles.clone().filter(|&it| search.boxes[it].overlaps(&region)).map(|it| it as u32)),
                }
                search.found.sort_unstable();
                self.nodes.blocks[block].floor = self.search_cluster(search, index, (block, cluster, own));
            }
        }
    }

    /// Lists the candidates of a cluster with the obstacles that were found, but for one that can be its floor.
    fn search_cluster(
        &self,
        search: &mut Search,
        index: usize,
        (block, cluster, own): (usize, &Cluster, Bounds),
    ) -> Option<Floor> {
        let (member, mut floor) = (&self.members[index], None);
        let (margin, first) = (member.radius + search.clock.margin, member.first_node());
        for found in search.found.iter().map(|&found| found as usize) {
            let (obstacle, [placed, _]) = (&self.obstacles[found], &search.placed[found]);
            let (proxy, face) = (&self.proxies[obstacle.proxy], placed.face_under(&obstacle.shape, &own, margin));
            if let Some(face) = face.filter(|_| floor.is_none() && proxy.is_still && obstacle.side.is_none()) {
                let (normal, level) =
                    (face.normal.into(), member.radius - face.distance - face.normal.dot(member.offset));
                let velocity = (placed.rotation * obstacle.running).into();
                floor = Some(Floor { normal, level, velocity, friction: obstacle.friction, obstacle: found });
                continue;
            }
            if placed.distance(&obstacle.shape, own.centre()) > own.half().length() + margin {
                continue;
            }
            let region =
                search.boxes[found].grown(margin.max(search.clock.margin + obstacle.facet_radius(member.skin())));
            let is_exempt = |node: u32| {
                self.nodes.is_pinned(node)
                    && (!proxy.is_loose && self.nodes.inverse_mass(node) == 0.0
                        || self.holders(node).any(|it| it == obstacle.proxy))
            };
            let mut offer = |feature: Feature| {
                let nodes = feature.nodes();
                let bounds = Bounds::of(nodes.iter().map(|&node| self.nodes.position(node)));
                if bounds.overlaps(&region) && !nodes.iter().any(|&node| is_exempt(node)) {
                    search.candidates.push(Candidate { feature, member: index, obstacle: found, due: 0.0 });
                }
            };
            let nodes = (0..self.nodes.blocks[block].present.count_ones()).map(|lane| (block * BLOCK) as u32 + lane);
            nodes.for_each(|node| offer(Feature::Node(node)));
            let facets = cluster.facets.iter().map(|&facet| &member.mesh.surface.facets[facet as usize]);
            let has_faces = member.has_faces && face.is_none() && !obstacle.is_smooth(member.skin());
            for facet in facets.take_while(|_| has_faces).filter(|facet| !member.is_torn(facet.part)) {
                let nodes = facet.nodes.map(|node| first + node);
                // A side's owner may be torn.
                let is_own = |side: usize| facet.owns_side[side] || !member.torn.is_empty() && facet.is_triangle();
                (0..3)
                    .filter(|&side| is_own(side))
                    .map(|side| sides(nodes)[side])
                    .for_each(|it| offer(Feature::Edge(it)));
                facet.is_triangle().then(|| offer(Feature::Face(nodes)));
            }
        }
        floor
    }

    /// Ends the round's contacts.
    pub(super) fn note_rigid_touches(&mut self) {
        if self.members.iter().any(|member| member.conditions.events) {
            self.touches
                .extend(self.rigid.contacts.iter().flatten().filter_map(|it| it.touch(&self.nodes, &self.proxies)));
        }
        let Search { contacts, presses, seconds, .. } = &mut self.rigid;
        if *seconds > 0.0 {
            presses.clear();
            presses.extend(
                contacts[0].iter().filter_map(Contact::press).map(|(node, impulse)| (node, impulse / *seconds)),
            );
            presses.sort_by_key(|press| press.0);
        }
        contacts.iter_mut().for_each(Vec::clear);
    }

    pub(super) fn note_floor_touches(&mut self) {
        for (index, member) in self.members.iter().enumerate().filter(|(_, member)| member.conditions.events) {
            for (block, masses) in
                self.nodes.blocks[member.place.blocks.clone()].iter_mut().zip(member.mesh.masses.chunks(BLOCK))
            {
                let Some(Floor { normal, level, obstacle, .. }) = block.floor else { continue };
                let (pressed, normal) = (std::mem::take(&mut block.pressed).0, Vec3A::from(normal));
                for (lane, mass) in masses.iter().enumerate() {
                    let point = lane_of(&block.start, lane) + lane_of(&block.shift, lane);
                    if pressed[lane] > 0.0 || point.dot(normal) - level < TOUCH_DISTANCE {
                        let (point, impulse, speed) =
                            (member.offset + point, mass * pressed[lane], -normal.dot(member.velocity));
                        self.touches.push(Touch {
                            member: index,
                            other: Other::Obstacle(obstacle),
                            point,
                            normal,
                            impulse,
                            speed,
                        });
                    }
                }
            }
        }
    }

    /// Gives the latest member the [presses](Search::presses) with which its last step ended.
    pub(crate) fn add_presses(&mut self, presses: &[(u32, Vec3A)]) {
        let first = self.members.last().map_or(0, Member::first_node);
        self.rigid.presses.extend(presses.iter().map(|&(node, force)| (first + node, force)));
    }

    pub(crate) fn presses_of(&self, member: &Member) -> impl Iterator<Item = (u32, Vec3A)> {
        let (first, all) = (member.first_node(), &self.rigid.presses);
        let own =
            all[all.partition_point(|press| press.0 < first)..].iter().map(move |&(node, force)| (node - first, force));
        own.take_while(|&(node, _)| (node as usize) < member.mesh.node_count())
    }

    pub(crate) fn obstacle(&self, index: usize) -> &Obstacle {
        &self.obstacles[index]
    }

    /// The loose bodies that the members which `pushes` picks hold, or may touch in this step. Each may come many times.
    pub(crate) fn loose_bodies(&self, pushes: impl Fn(&Member) -> bool + Copy) -> impl Iterator<Item = BodyId> {
        let touched = self.rigid.candidates.iter().filter(|it| it.due < self.rigid.clock.margin);
        let touched =
            touched.filter(move |it| pushes(&self.members[it.member])).map(|it| self.obstacles[it.obstacle].proxy);
        let owner = |node: u32| &self.members[self.members.partition_point(|member| member.first_node() <= node) - 1];
        let holders = self.pins.iter().filter(move |pin| pushes(owner(pin.node))).map(|pin| pin.proxy);
        touched
            .chain(holders)
            .map(|proxy| &self.proxies[proxy])
            .filter(|proxy| proxy.is_loose)
            .filter_map(|proxy| proxy.body)
    }

    /// Each node that is near an obstacle, with the normal of that and the width of the gap.
    pub(crate) fn node_gaps(&self) -> impl Iterator<Item = (u32, Vec3A, f32)> {
        self.rigid.contacts.iter().flatten().filter_map(|contact| {
            let (node, _) = contact.gap.blend.parts().find(|&(_, weight)| weight == 1.0)?;
            Some((node, contact.gap.normal, contact.width(&self.nodes, &self.proxies)))
        })
    }
}
