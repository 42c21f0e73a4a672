//! The rounds of an island's contacts with rigid bodies.

use glam::Vec3A;
use sinew_core::Team;
use sinew_core::lanes::BLOCK;
use sinew_physics::{BodyId, BoxTree};

use super::clock::Scales;
use super::contact::TOUCH_DISTANCE;
use super::floor::{Floor, Floors};
use super::obstacle::{DEEPEST, Placed, Skin};
use super::search::Near;
use super::sub_step::in_parallel;
use super::{Clock, Contact, Island, Member, Obstacle, Other, Run, Touch};
use crate::geometry::Bounds;

/// Shares of an element: the widest margin of a search, and the furthest reach of a round.
const MOST_MARGIN: f32 = 1.0;
const MOST_REACH: f32 = 0.25;
/// More obstacles than this are put in a tree.
const FEW_OBSTACLES: usize = 16;

#[derive(Default)]
pub(super) struct Search {
    pub(super) clock: Clock,
    /// For each run. It keeps its spare tail.
    pub(super) patches: Vec<Near>,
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
    /// As the latest search found them, and in a tree for each member that has many.
    pub(super) boxes: Vec<Bounds>,
    pub(super) trees: Vec<Option<BoxTree>>,
}

impl Search {
    pub(super) fn clear(&mut self) {
        self.clock = Clock::default();
        self.contacts.iter_mut().for_each(Vec::clear);
        self.reaches.clear();
        self.presses.clear();
        self.seconds = 0.0;
    }
}

impl Member {
    pub(super) fn skin(&self) -> Skin {
        let spacing = self.mesh.surface.spacing * self.scale;
        Skin {
            radius: self.radius,
            spacing,
            is_closed: self.is_closed(),
            deepest: DEEPEST * spacing.min(self.mesh.thickness),
        }
    }
}

impl Island {
    pub(super) fn clear_rigid_search(&mut self) {
        let (count, patches) = (self.run_count(), &mut self.rigid.patches);
        patches.resize_with(patches.len().max(count), Near::default);
        for (run, near) in self.runs[..count].iter().zip(patches) {
            near.clear(self.members[run.member].mesh.patches[run.patch].blocks.len());
        }
    }

    pub(super) fn find_rigid_contacts(&mut self, team: &Team<'_>, own_speeds: [f32; 2], seconds: f32) {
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
        if round.needs_search {
            self.note_floor_touches();
        }
        let search = &mut self.rigid;
        search.placed.clear();
        search.placed.extend(
            self.obstacles.iter().map(|it| [0.0, round.seconds].map(|at| it.place(&self.proxies[it.proxy], at))),
        );
        if round.needs_search {
            search.boxes.clear();
            search.boxes.extend(self.obstacles.iter().zip(&search.placed).map(|(it, [now, _])| now.bounds(&it.shape)));
            search.trees.clear();
            search.trees.extend(self.members.iter().map(|member| {
                let boxes = member.place.obstacles.clone().map(|it| (it as u32, search.boxes[it].into()));
                (boxes.len() > FEW_OBSTACLES).then(|| BoxTree::new(boxes))
            }));
        }
        let (count, mut patches) = (self.run_count(), std::mem::take(&mut self.rigid.patches));
        in_parallel(team, self.runs[..count].iter().zip(&mut patches), |(run, near)| {
            if round.needs_search {
                self.search_patch(&self.rigid, run, near);
            }
            self.measure_patch((run, round), near);
        });
        let search = &mut self.rigid;
        for near in &mut patches[..count] {
            search.contacts.iter_mut().zip(&mut near.contacts).for_each(|(all, own)| all.append(own));
        }
        search.patches = patches;
        let mut presses = search.presses.clone();
        search.contacts[0].iter_mut().for_each(|contact| contact.inherit(&mut presses, seconds));
    }

    /// Each node of the members that raise events, with its member, its block's floors and its lane.
    fn floors(&self) -> impl Iterator<Item = (usize, u32, &Floors, usize)> {
        let runs = self.runs[..self.run_count()].iter().zip(&self.rigid.patches);
        runs.filter(|(run, _)| self.members[run.member].conditions.events).flat_map(|(run, near)| {
            let member = &self.members[run.member];
            let blocks = member.mesh.patches[run.patch].blocks.clone();
            let nodes = blocks.start * BLOCK..member.mesh.node_count().min(blocks.end * BLOCK);
            nodes.map(move |node| {
                (run.member, member.first_node() + node as u32, &near.floors[node / BLOCK - blocks.start], node % BLOCK)
            })
        })
    }

    /// A node's touch of a floor that has given it the speed `pressed`.
    fn floor_touch(&self, (index, node): (usize, u32), floor: Floor, [pressed, speed]: [f32; 2]) -> Option<Touch> {
        let (member, point, normal) = (&self.members[index], self.nodes.position(node), floor.normal);
        let impulse = member.mesh.masses[(node - member.first_node()) as usize] * pressed;
        (pressed > 0.0 || (point - member.offset).dot(normal) - floor.level < TOUCH_DISTANCE).then_some(Touch {
            member: index,
            other: Other::Obstacle(floor.obstacle),
            point,
            normal,
            impulse,
            speed,
        })
    }

    /// Ends the round's contacts.
    pub(super) fn note_rigid_touches(&mut self) {
        if self.members.iter().any(|member| member.conditions.events) {
            let mut touches = std::mem::take(&mut self.touches);
            touches.extend(self.rigid.contacts.iter().flatten().filter_map(|it| it.touch(&self.nodes, &self.proxies)));
            touches.extend(self.floors().filter_map(|(member, node, floors, lane)| {
                self.floor_touch((member, node), floors.own(lane)?, [floors.pressed[1].0[lane], floors.approach[lane]])
            }));
            self.touches = touches;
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

    /// Ends the search's shared floors.
    pub(super) fn note_floor_touches(&mut self) {
        let mut touches = std::mem::take(&mut self.touches);
        touches.extend(self.floors().filter_map(|(member, node, floors, lane)| {
            let (floor, _) = floors.shared?;
            let speed = -floor.normal.dot(self.members[member].velocity);
            self.floor_touch((member, node), floor, [floors.pressed[0].0[lane], speed])
        }));
        self.touches = touches;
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

    /// The loose bodies that its restless members hold, or may touch in this step. Each may come many times.
    pub(crate) fn loose_bodies(&self) -> impl Iterator<Item = BodyId> {
        let runs = self.runs[..self.run_count()].iter().zip(&self.rigid.patches);
        let candidates = runs.filter(|(run, _)| self.members[run.member].is_restless);
        let candidates = candidates.flat_map(|(_, near)| near.nodes.iter().chain(&near.facets));
        let touched =
            candidates.filter(|it| it.due < self.rigid.clock.margin).map(|it| self.obstacles[it.obstacle].proxy);
        let holders = self.pins.iter().filter(|pin| self.owner(pin.node).is_restless).map(|pin| pin.proxy);
        touched
            .chain(holders)
            .map(|proxy| &self.proxies[proxy])
            .filter(|proxy| proxy.is_loose)
            .filter_map(|proxy| proxy.body)
    }

    /// Visits each free node that is near an obstacle, with the normal of that and the width of the gap.
    pub(crate) fn for_each_node_gap(&self, mut visit: impl FnMut(u32, Vec3A, f32)) {
        for contact in self.rigid.contacts.iter().flatten() {
            if let Some((node, _)) = contact.gap.blend.parts().find(|&(_, weight)| weight == 1.0) {
                visit(node, contact.gap.normal, contact.width(&self.nodes, &self.proxies));
            }
        }
        let nodes = self.members.iter().flat_map(|member| (member.first_node()..).take(member.mesh.node_count()));
        for node in nodes.filter(|&node| !self.nodes.is_pinned(node)) {
            self.floor_gaps(node).for_each(|(normal, width)| visit(node, normal, width));
        }
    }

    /// The normal of each of a node's floors, and the width of the gap to that.
    pub(super) fn floor_gaps(&self, node: u32) -> impl Iterator<Item = (Vec3A, f32)> {
        let (block, lane) = (node as usize / BLOCK, node as usize % BLOCK);
        let first = |run: &Run| {
            let member = &self.members[run.member];
            member.place.blocks.start + member.mesh.patches[run.patch].blocks.start
        };
        let run = self.runs[..self.run_count()].partition_point(|run| first(run) <= block) - 1;
        let floors = &self.rigid.patches[run].floors[block - first(&self.runs[run])];
        let all = floors.own(lane).into_iter().chain(floors.shared.map(|it| it.0));
        all.map(move |Floor { normal, level, .. }| (normal, self.nodes.position_from_middle(node).dot(normal) - level))
    }
}
