//! Finds the contacts of soft bodies with one another and with themselves: nodes against triangles, and edges against edges.
//!
//! A heap has a hundred pairs that are near for each that touches. So they are measured in lanes, each as late as its gap
//! allows, and one gets a contact only once it may touch within a sub-step.

use std::collections::BTreeSet;

use glam::{Vec3A, Vec4};
use sinew_core::lanes::{BLOCK, Simd};
use sinew_core::{Team, dispatch};

use super::candidate::{Candidate, KINDS, Kind};
use super::clock::{Round, Scales};
use super::contact::TOUCH_DISTANCE;
use super::gap::Gap;
use super::leaves::{Leaves, Side};
use super::nodes::bounds_of;
use super::sub_step::in_parallel;
use super::{Clock, Contact, Island, Member, Other};
use crate::SoftKind;

/// Shares of an element: the widest margin of a search, and the least and most reach of a round.
const MOST_MARGIN: f32 = 0.4;
const REACHES: [f32; 2] = [0.1, 0.25];
/// Cloth keeps at least this share of an element clear on each side, or a plane would not hold through a round.
const THINNEST: f32 = 0.08;
/// Two parts of one body keep at most this share of the distance that they have at rest.
const REST_SHARE: f32 = 0.5;
/// A pair is measured once it may touch within so many sub-steps. It gets a contact if its own speed closes it in those, or
/// if it is within this share of an element.
const LOOKAHEAD: f32 = 1.5;
const LEAST_NEARNESS: f32 = 0.01;
/// A blow from another contact may press it in by this share of its thickness before it has one.
const SURPRISE: f32 = 0.4;
const LEAF_PAIRS_PER_TASK: usize = 256;

/// Candidates of one kind.
#[derive(Default)]
struct List {
    candidates: Vec<Candidate>,
    /// Each cannot touch before the clock has come this far.
    dues: Vec<f32>,
    /// The places of those that are to be measured exactly.
    near: Vec<u32>,
    /// Of those that wait for the next round.
    held: Vec<u32>,
}

/// The candidates from some pairs of leaves. One thread works on them.
#[derive(Default)]
struct Batch {
    lists: [List; 2],
    contacts: Vec<Contact>,
    /// The least of their dues.
    due: f32,
}

#[derive(Default)]
pub(super) struct Search {
    pub(super) clock: Clock,
    pub(super) contacts: Vec<Contact>,
    /// The [keys](super::gap::Blend::corner_key) of those.
    corners: BTreeSet<[u32; 4]>,
    round: Round,
    leaves: Leaves,
    /// It keeps its spare tail.
    batches: Vec<Batch>,
    /// Of all nodes, from the island's origin.
    points: Vec<Vec4>,
}

/// What a sub-step asks of the candidates.
#[derive(Clone, Copy)]
struct Watch {
    /// How far it looks ahead.
    seconds: f32,
    /// No gap closes by more in that time, and one that is narrower than `least` gets a contact, in metres.
    closing: f32,
    least: f32,
}

impl Member {
    /// How far its surface lies from its nodes, for other soft bodies, in metres.
    #[inline]
    pub(super) fn pair_radius(&self) -> f32 {
        let is_sheet = self.mesh.material.kind == SoftKind::Cloth;
        self.radius.max(if is_sheet { THINNEST * self.mesh.surface.spacing } else { 0.0 })
    }

    pub(super) fn is_closed(&self) -> bool {
        self.mesh.material.kind.is_closed() && self.torn.is_empty()
    }
}

impl List {
    /// Drops the candidates that are not due within a margin. None may be held yet.
    fn keep_within(&mut self, margin: f32) {
        let mut kept = 0;
        self.near.clear();
        for index in 0..self.dues.len() {
            let due = self.dues[index];
            (self.candidates[kept], self.dues[kept]) = (self.candidates[index], due);
            self.near.extend((due == f32::MIN).then_some(kept as u32));
            kept += usize::from(due < margin);
        }
        self.candidates.truncate(kept);
        self.dues.truncate(kept);
    }
}

impl Search {
    pub(super) fn clear(&mut self) {
        self.clock = Clock::default();
        self.leaves.pairs.clear();
        self.contacts.clear();
        self.corners.clear();
    }

    fn batch_count(&self) -> usize {
        self.leaves.pairs.len().div_ceil(LEAF_PAIRS_PER_TASK)
    }
}

impl Island {
    pub(super) fn find_pair_contacts(&mut self, team: &Team<'_>, speeds: [f32; 2], seconds: f32) {
        if self.members.len() == 1 && !self.members[0].conditions.self_collision {
            return;
        }
        let (spacing, radius) =
            (self.spacing, self.members.iter().map(Member::pair_radius).fold(f32::INFINITY, f32::min));
        let most_reach = (2.0 * radius).max(REACHES[0] * spacing).min(REACHES[1] * spacing);
        let (scales, speeds) =
            (Scales { spacing, most_margin: MOST_MARGIN * spacing, most_reach }, speeds.map(|it| 2.0 * it));
        let round = self.pairs.clock.next_round(speeds, [seconds, self.left], scales);
        let is_new = round.is_some_and(|round| round.needs_search);
        if let Some(round) = round {
            self.note_pair_touches();
            self.pairs.round = round;
        }
        if is_new {
            self.pair_leaves();
        }
        // A rigid body may give its speed to a node at once.
        let (ahead, has_events) = (LOOKAHEAD * seconds, self.members.iter().any(|it| it.conditions.events));
        let least = (LEAST_NEARNESS * spacing).max(if has_events { TOUCH_DISTANCE } else { 0.0 });
        let watch = Watch { seconds: ahead, closing: least.max(speeds[1].max(self.rigid.clock.speed) * ahead), least };
        let horizon = self.pairs.clock.travel + watch.closing;
        let (count, search) = (self.pairs.batch_count(), &mut self.pairs);
        let is_due = |batch: &Batch| round.is_some() || batch.due < horizon;
        search.batches.resize_with(search.batches.len().max(count), Batch::default);
        if !search.batches[..count].iter().any(is_due) {
            return;
        }
        if !is_new {
            dispatch!(self.level, simd => self.nodes.write_points(simd, &mut search.points));
        }
        let mut batches = std::mem::take(&mut search.batches);
        let tasks = batches.iter_mut().zip(self.pairs.leaves.pairs.chunks(LEAF_PAIRS_PER_TASK));
        in_parallel(team, tasks.filter(|(batch, _)| is_due(batch)), |(batch, pairs)| {
            batch.due = f32::INFINITY;
            for (kind, list) in KINDS.into_iter().zip(&mut batch.lists) {
                if is_new {
                    dispatch!(self.level, simd => self.list_candidates(simd, (kind, list), pairs));
                } else if round.is_some() {
                    list.held.drain(..).for_each(|index| list.dues[index as usize] = f32::MIN);
                }
                dispatch!(self.level, simd => self.sift(simd, (kind, list), watch));
                if is_new {
                    list.keep_within(self.pairs.clock.margin.max(watch.closing));
                }
                self.hold_pairs((kind, list), watch, &mut batch.contacts);
                let (fours, rest) = list.dues.as_chunks();
                let least = fours.iter().fold(Vec4::splat(batch.due), |least, &four| least.min(four.into()));
                batch.due = rest.iter().copied().fold(least.min_element(), f32::min);
            }
        });
        // All the edges and faces about two nodes that face each other find that one contact.
        let (Search { contacts, corners, .. }, new) =
            (&mut self.pairs, batches[..count].iter_mut().flat_map(|it| it.contacts.drain(..)));
        contacts.extend(new.filter(|contact| contact.gap.blend.corner_key().is_none_or(|key| corners.insert(key))));
        self.pairs.batches = batches;
    }

    fn pair_leaves(&mut self) {
        let (search, members) = (&mut self.pairs, &self.members[..]);
        let region = |member: &Member| {
            bounds_of(&self.nodes.blocks[member.place.blocks.clone()])
                .grown(member.pair_radius() + 0.5 * search.clock.margin)
        };
        let mut boxes = Vec::from_iter(members.iter().map(region).enumerate());
        boxes.sort_by(|a, b| a.1.min.x.total_cmp(&b.1.min.x));
        let mut pairs = Vec::new();
        for (place, (own, bounds)) in boxes.iter().enumerate() {
            let conditions = &members[*own].conditions;
            let near = boxes[place + 1..]
                .iter()
                .take_while(|(_, it)| it.min.x <= bounds.max.x)
                .filter(|it| it.1.overlaps(bounds));
            let met = near
                .map(|it| it.0)
                .filter(|&it| conditions.meets(members[it].conditions.layers, members[it].conditions.mask));
            pairs.extend(
                met.chain(conditions.self_collision.then_some(*own)).map(|other| [other.min(*own), other.max(*own)]),
            );
        }
        search.leaves.pairs.clear();
        if pairs.is_empty() {
            return;
        }
        pairs.sort_unstable();
        dispatch!(self.level, simd => self.nodes.write_points(simd, &mut search.points));
        search.leaves.margin = search.clock.margin;
        search.leaves.find(members, &pairs, &search.points);
        dispatch!(self.level, simd => search.leaves.fit_pairs(simd, members, &search.points));
    }

    /// Replaces a list with the features of some leaves whose boxes meet. They are all due.
    #[inline(always)]
    fn list_candidates<S: Simd>(&self, simd: S, (kind, list): (Kind, &mut List), pairs: &[[Side; 2]]) {
        list.candidates.clear();
        list.held.clear();
        for &[own, other] in pairs {
            let orders = if kind == Kind::Edges || own == other { 1 } else { 2 };
            for sides in [[own, other], [other, own]].into_iter().take(orders) {
                let (members, thickness) = (
                    sides.map(|it| it.0 as u32),
                    self.members[own.0].pair_radius() + self.members[other.0].pair_radius(),
                );
                let is_exact = own.0 != other.0;
                self.pairs.leaves.for_each_meeting(
                    simd,
                    (&self.members, sides),
                    kind == Kind::Edges,
                    #[inline(always)]
                    |nodes, facets| {
                        list.candidates.push(Candidate {
                            normal: Vec3A::ZERO,
                            nodes,
                            members,
                            facets,
                            thickness,
                            is_exact,
                        });
                    },
                );
            }
        }
        list.dues.clear();
        list.dues.resize(list.candidates.len(), f32::MIN);
    }

    #[inline]
    fn outward(&self, candidate: &Candidate, side: usize) -> Vec3A {
        let (member, facet) = (candidate.members[side] as usize, candidate.facets[side] as usize);
        if self.members[member].is_closed() { self.pairs.leaves.trees[member].normals[facet] } else { Vec3A::ZERO }
    }

    #[inline(always)]
    fn may_touch(&self, (kind, candidate): (Kind, &Candidate), (normal, width): (Vec3A, f32), watch: Watch) -> bool {
        let [a, b, c, d] = candidate.points(|node| self.nodes.velocity(node));
        let [a, b, c, d] = [a.dot(normal), b.dot(normal), c.dot(normal), d.dot(normal)];
        let closing = if kind == Kind::Edges { c.max(d) - a.min(b) } else { b.max(c).max(d) - a } * watch.seconds;
        width < (closing.max(0.0) + watch.least).max(watch.closing - SURPRISE * candidate.thickness)
    }

    /// Measures those that are due, and lists those of them that are near or that may have passed through each other.
    #[inline(always)]
    fn sift<S: Simd>(&self, simd: S, (kind, list): (Kind, &mut List), watch: Watch) {
        let (List { candidates, dues, near, .. }, travel, mut count) = (list, self.pairs.clock.travel, 0);
        near.resize(dues.len(), 0);
        for (index, &due) in (0..).zip(&*dues) {
            near[count] = index;
            count += usize::from(due < travel + watch.closing);
        }
        let mut kept = 0;
        for first in (0..count).step_by(BLOCK) {
            let mut nodes = [[0; 4]; BLOCK];
            nodes
                .iter_mut()
                .zip(&near[first..count])
                .for_each(|(nodes, &index)| *nodes = candidates[index as usize].nodes);
            let (normals, distances) = kind.ways(simd, &nodes, &self.pairs.points);
            for ((place, normal), distance) in (first..count).zip(normals).zip(distances.0) {
                let (index, normal) = (near[place], Vec3A::from_vec4(normal));
                let candidate = &mut candidates[index as usize];
                let is_behind = kind == Kind::NodeAndFace && normal.dot(self.outward(candidate, 1)) < 0.0;
                let (width, is_turned) = (distance - candidate.thickness, normal.dot(candidate.normal) < 0.0);
                if is_behind | is_turned
                    || width < watch.closing && self.may_touch((kind, candidate), (normal, width), watch)
                {
                    (near[kept], kept) = (index, kept + 1);
                } else {
                    (candidate.normal, dues[index as usize]) = (normal, travel + width);
                }
            }
        }
        near.truncate(kept);
    }

    /// Measures the near ones exactly, and gives those that may touch a contact for the rest of the round.
    fn hold_pairs(&self, (kind, list): (Kind, &mut List), watch: Watch, contacts: &mut Vec<Contact>) {
        let (nodes, spacing) = (&self.nodes, self.spacing);
        for &index in &list.near {
            let (candidate, due) = (&mut list.candidates[index as usize], &mut list.dues[index as usize]);
            let places @ [own, other] = candidate.members.map(|member| member as usize);
            let [first, second] = places.map(|member| &self.members[member]);
            if !candidate.is_exact {
                let at_rest = candidate.points(|node| first.mesh.topology.nodes[(node - first.first_node()) as usize]);
                let plain = Candidate { normal: Vec3A::ZERO, thickness: 0.0, ..*candidate };
                let distance = plain.gap((kind, [Vec3A::ZERO; 2]), at_rest, spacing).map_or(0.0, |it| it.width);
                (candidate.thickness, candidate.is_exact) = (candidate.thickness.min(REST_SHARE * distance), true);
            }
            let sides = (kind, [self.outward(candidate, 0), self.outward(candidate, 1)]);
            let gap = candidate.gap(sides, candidate.points(|node| nodes.position(node)), spacing);
            if let Some(gap) = gap {
                (candidate.normal, *due) = (gap.normal, self.pairs.clock.travel + gap.width);
            }
            if gap.is_some_and(|gap| !self.may_touch((kind, candidate), (gap.normal, gap.width), watch)) {
                continue;
            }
            *due = f32::INFINITY;
            list.held.push(index);
            let Some(gap) = gap else { continue };
            let opening = |gap: &Gap| gap.normal.dot(gap.blend.of(|node| nodes.settled_velocity(node)));
            let ahead =
                |seconds: f32| candidate.points(|node| nodes.position(node) + nodes.settled_velocity(node) * seconds);
            let gap = gap.through((self.pairs.round, candidate.thickness), opening, |it| {
                candidate.gap(sides, ahead(it), spacing)
            });
            let friction = (first.conditions.friction * second.conditions.friction).sqrt();
            let mut contact = Contact::new((nodes, gap), (own, Other::Member(other)), None, (friction, Vec3A::ZERO));
            if [first, second].iter().any(|member| member.mesh.material.kind != SoftKind::Solid) {
                contact.iter_mut().for_each(|contact| contact.braking = f32::MAX);
            }
            contacts.extend(contact);
        }
    }

    /// Ends the round's contacts.
    pub(super) fn note_pair_touches(&mut self) {
        if self.members.iter().any(|member| member.conditions.events) {
            let touches = self.pairs.contacts.iter().filter_map(|contact| contact.touch(&self.nodes, &self.proxies));
            self.touches.extend(touches.filter(|touch| touch.other != Other::Member(touch.member)));
        }
        self.pairs.contacts.clear();
        self.pairs.corners.clear();
    }
}
