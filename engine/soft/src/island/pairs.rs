//! Finds the contacts of soft bodies with one another and with themselves: nodes against triangles, and edges against edges.

use glam::Vec3A;

use super::clock::Scales;
use super::contact::{Blend, Gap};
use super::nodes::bounds_of;
use super::obstacle::DEEPEST;
use super::{Clock, Contact, Island, Member, Other};
use crate::SoftKind;
use crate::geometry::{Bounds, closest_between_segments, closest_on_triangle, doubled_area, sides};
use crate::mesh::Facet;

/// Shares of an element: the widest margin of a search, and the least and most reach of a round.
const MOST_MARGIN: f32 = 0.4;
const REACHES: [f32; 2] = [0.1, 0.25];
/// Cloth keeps at least this share of an element clear on each side, or a plane would not hold through a round.
const THINNEST: f32 = 0.08;
/// Two parts of one body keep at most this share of the distance that they have at rest.
const REST_SHARE: f32 = 0.5;
/// A patch whose normals' box is smaller than this share of its distance from zero cannot fold onto itself (Volino and
/// Magnenat-Thalmann 1994).
const FLAT: f32 = 0.9;
/// An edge of a closed surface is not pushed further inwards than this cosine from its triangle's normal.
const INWARD_COSINE: f32 = -0.3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A node, then a triangle.
    NodeAndFace,
    Edges,
}

#[derive(Debug, Clone, Copy)]
struct Candidate {
    kind: Kind,
    nodes: [u32; 4],
    members: [usize; 2],
    /// The normals of the facets that own them, where those are of a closed surface; otherwise zero.
    outward: [Vec3A; 2],
    /// How far apart their nodes keep, in metres.
    thickness: f32,
    /// As it was last measured.
    normal: Vec3A,
    /// It cannot touch before the clock has come this far.
    due: f32,
}

/// A branch of a member's tree, now.
#[derive(Clone, Copy, Default)]
struct Fitted {
    bounds: Bounds,
    /// Of its triangles' normals, or its segments' directions.
    directions: Bounds,
    /// A facet's own.
    normal: Vec3A,
}

#[derive(Default)]
pub(super) struct Search {
    pub(super) clock: Clock,
    candidates: Vec<Candidate>,
    pub(super) contacts: Vec<Contact>,
    /// For each member, its tree and its facets. They are empty until they are needed.
    trees: Vec<(Vec<Fitted>, Vec<Fitted>)>,
    points: Vec<Vec3A>,
    /// The directions about each of a member's nodes.
    around: Vec<Bounds>,
}

/// One of a pair: a member and a branch of its tree.
type Side = (usize, usize);

impl Member {
    /// How far its surface lies from its nodes, for other soft bodies, in metres.
    #[inline]
    fn pair_radius(&self) -> f32 {
        let is_sheet = self.mesh.material.kind == SoftKind::Cloth;
        self.radius.max(if is_sheet { THINNEST * self.mesh.surface.spacing } else { 0.0 })
    }
}

impl Fitted {
    fn union(self, other: Self) -> Self {
        Self { bounds: self.bounds.union(other.bounds), directions: self.directions.union(other.directions), ..self }
    }

    fn is_flat(&self) -> bool {
        self.directions.half().length_squared() < FLAT * FLAT * self.directions.centre().length_squared()
    }
}

impl Candidate {
    #[inline(always)]
    fn points(&self, of: impl Fn(u32) -> Vec3A) -> [Vec3A; 4] {
        [of(self.nodes[0]), of(self.nodes[1]), of(self.nodes[2]), of(self.nodes[3])]
    }

    /// `None` for a part of a closed surface that is not the one to push.
    #[inline(always)]
    fn gap(&self, [a, b, c, d]: [Vec3A; 4], spacing: f32) -> Option<Gap> {
        let (weights, across) = match self.kind {
            Kind::NodeAndFace => {
                let (on, _) = closest_on_triangle([b, c, d], a);
                ([1.0, -on.x, -on.y, -on.z], (on.min_element() > 0.0).then(|| doubled_area([b, c, d])))
            }
            Kind::Edges => {
                let [own, other] = closest_between_segments([a, b], [c, d]);
                let is_inner = own.min(other) > 0.0 && own.max(other) < 1.0;
                ([1.0 - own, own, other - 1.0, -other], is_inner.then(|| (b - a).cross(d - c)))
            }
        };
        let arm = (b - a) * weights[1] + (c - a) * weights[2] + (d - a) * weights[3];
        let (mut normal, mut distance) = arm.try_normalize().map_or((self.normal, 0.0), |unit| (unit, unit.dot(arm)));
        let [own, others] = self.outward;
        if self.kind == Kind::NodeAndFace && others != Vec3A::ZERO {
            if normal.dot(others) < 0.0 {
                across.filter(|_| distance < DEEPEST * spacing && own.dot(others) <= 0.0)?;
                (normal, distance) = (-normal, -distance);
            }
        } else if across.is_some() && normal.dot(self.normal) < 0.0 && distance < DEEPEST * spacing {
            // They have passed through each other since they were last measured.
            (normal, distance) = (-normal, -distance);
        }
        let is_outside = self.kind == Kind::NodeAndFace || normal.dot(others).min(-normal.dot(own)) > INWARD_COSINE;
        let gap = Gap {
            blend: Blend::new(self.nodes, weights),
            normal,
            width: distance - self.thickness,
            lever: Vec3A::ZERO,
        };
        (is_outside && normal != Vec3A::ZERO).then_some(gap)
    }
}

impl Search {
    pub(super) fn clear(&mut self) {
        self.clock = Clock::default();
        self.candidates.clear();
        self.contacts.clear();
    }

    fn fit(&mut self, index: usize, member: &Member) {
        let ((tree, facets), surface) = (&mut self.trees[index], &member.mesh.surface);
        if !tree.is_empty() {
            return;
        }
        let points = &self.points[member.first_node() as usize..];
        facets.clear();
        facets.extend(surface.facets.iter().map(|facet| {
            let corners = facet.nodes.map(|node| points[node as usize]);
            let direction = if facet.is_triangle() { doubled_area(corners) } else { corners[1] - corners[0] };
            let normal = direction.normalize_or_zero();
            let whole = Fitted { bounds: Bounds::of(corners), directions: Bounds::of([normal]), normal };
            if member.is_torn(facet.part) { Fitted { bounds: Bounds::default(), ..whole } } else { whole }
        }));
        // A pleat's flipped triangles may lie in a branch apart from its two sides, so each answers for its neighbours too.
        self.around.clear();
        self.around.resize(member.mesh.node_count(), Bounds::default());
        for (facet, fitted) in surface.facets.iter().zip(&*facets) {
            facet
                .nodes
                .iter()
                .for_each(|&it| self.around[it as usize] = self.around[it as usize].union(fitted.directions));
        }
        for (facet, fitted) in surface.facets.iter().zip(&mut *facets) {
            let [a, b, c] = facet.nodes.map(|node| self.around[node as usize]);
            fitted.directions = a.union(b).union(c);
        }
        tree.resize(surface.tree.len(), Fitted::default());
        for (index, branch) in surface.tree.iter().enumerate().rev() {
            tree[index] = match branch.second_child {
                0 => facets[branch.facets.clone()].iter().copied().fold(Fitted::default(), Fitted::union),
                second => tree[index + 1].union(tree[second]),
            };
        }
    }

    fn within(&mut self, members: &[Member], own @ (member, branch): Side) {
        let second = members[member].mesh.surface.tree[branch].second_child;
        if self.trees[member].0[branch].is_flat() {
            return;
        }
        if second == 0 {
            return self.between_leaves(members, own, own);
        }
        self.within(members, (member, branch + 1));
        self.within(members, (member, second));
        self.between(members, (member, branch + 1), (member, second));
    }

    fn between(&mut self, members: &[Member], a: Side, b: Side) {
        let [own, other] = [a, b].map(|(member, branch)| self.trees[member].0[branch]);
        let reach = self.clock.margin + members[a.0].pair_radius() + members[b.0].pair_radius();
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
            self.between_leaves(members, a, b);
        }
    }

    fn between_leaves(&mut self, members: &[Member], a: Side, b: Side) {
        let [first, second] = [a, b].map(|(member, branch)| members[member].mesh.surface.tree[branch].facets.clone());
        let reach = self.clock.margin + members[a.0].pair_radius() + members[b.0].pair_radius();
        for own in first {
            let region = self.trees[a.0].1[own].bounds.grown(reach);
            for other in second.clone().filter(|&other| a != b || other > own) {
                if region.overlaps(&self.trees[b.0].1[other].bounds) {
                    self.between_facets(members, [(a.0, own), (b.0, other)], reach);
                }
            }
        }
    }

    fn between_facets(&mut self, members: &[Member], pair: [(usize, usize); 2], reach: f32) {
        let placed = |(member, facet): (usize, usize)| {
            let (member, fitted) = (&members[member], &self.trees[member].1[facet]);
            let (own, first) = (member.mesh.surface.facets[facet], member.first_node());
            let is_closed = member.mesh.material.kind.is_closed() && member.torn.is_empty();
            let nodes = [own.nodes[0] + first, own.nodes[1] + first, own.nodes[2] + first];
            (Facet { nodes, ..own }, fitted.bounds.grown(reach), if is_closed { fitted.normal } else { Vec3A::ZERO })
        };
        let facets = [placed(pair[0]), placed(pair[1])];
        let candidate = |kind: Kind, nodes: [u32; 4], [own, other]: [usize; 2]| {
            let (members, outward) = ([pair[own].0, pair[other].0], [facets[own].2, facets[other].2]);
            Candidate { kind, nodes, members, outward, thickness: 0.0, normal: Vec3A::ZERO, due: 0.0 }
        };
        for order @ [own, other] in [[0, 1], [1, 0]] {
            let (face @ Facet { nodes: [b, c, d], .. }, region, _) = facets[other];
            for (a, owns) in facets[own].0.nodes.into_iter().zip(facets[own].0.owns_node) {
                if owns && face.is_triangle() && a != b && a != c && a != d && region.overlaps(&self.bounds_of([a, a]))
                {
                    self.offer(members, candidate(Kind::NodeAndFace, [a, b, c, d], order));
                }
            }
        }
        let [(first, ..), (second, around, _)] = facets;
        for ([a, b], _) in sides(first.nodes).into_iter().zip(first.owns_side).filter(|it| it.1) {
            let own = self.bounds_of([a, b]);
            for ([c, d], owns) in
                sides(second.nodes).into_iter().zip(second.owns_side).take_while(|_| own.overlaps(&around))
            {
                if owns && a != c && a != d && b != c && b != d && own.grown(reach).overlaps(&self.bounds_of([c, d])) {
                    self.offer(members, candidate(Kind::Edges, [a, b, c, d], [0, 1]));
                }
            }
        }
    }

    #[inline(always)]
    fn bounds_of(&self, [from, to]: [u32; 2]) -> Bounds {
        let (from, to) = (self.points[from as usize], self.points[to as usize]);
        Bounds { min: from.min(to), max: from.max(to) }
    }

    fn offer(&mut self, members: &[Member], mut candidate: Candidate) {
        let (own, other) = (&members[candidate.members[0]], &members[candidate.members[1]]);
        let spacing = own.mesh.surface.spacing.min(other.mesh.surface.spacing);
        candidate.thickness = own.pair_radius() + other.pair_radius();
        if let Some(gap) = candidate.gap(candidate.points(|node| self.points[node as usize]), spacing) {
            if gap.width >= self.clock.margin {
                return;
            }
            (candidate.normal, candidate.due) = (gap.normal, gap.width);
        }
        if candidate.members[0] == candidate.members[1] {
            let at_rest = candidate.points(|node| own.mesh.topology.nodes[(node - own.first_node()) as usize]);
            let plain = Candidate { outward: [Vec3A::ZERO; 2], normal: Vec3A::ZERO, thickness: 0.0, ..candidate };
            candidate.thickness =
                candidate.thickness.min(REST_SHARE * plain.gap(at_rest, spacing).map_or(0.0, |it| it.width));
        }
        self.candidates.push(candidate);
    }
}

impl Island {
    pub(super) fn find_pair_contacts(&mut self, speeds: [f32; 2], seconds: f32) {
        if self.members.len() == 1 && !self.members[0].conditions.self_collision {
            return;
        }
        let (spacing, radius) =
            (self.spacing, self.members.iter().map(Member::pair_radius).fold(f32::INFINITY, f32::min));
        let most_reach = (2.0 * radius).max(REACHES[0] * spacing).min(REACHES[1] * spacing);
        let scales = Scales { spacing, most_margin: MOST_MARGIN * spacing, most_reach };
        let Some(round) = self.pairs.clock.next_round(speeds.map(|speed| 2.0 * speed), [seconds, self.left], scales)
        else {
            return;
        };
        self.note_pair_touches();
        if round.needs_search {
            self.search_pairs();
        }
        let (Search { candidates, contacts, clock, .. }, nodes) = (&mut self.pairs, &self.nodes);
        for candidate in candidates.iter_mut().filter(|candidate| candidate.due < clock.travel + round.reach) {
            let points = candidate.points(|node| nodes.position(node));
            let Some(gap) = candidate.gap(points, spacing) else { continue };
            (candidate.normal, candidate.due) = (gap.normal, clock.travel + gap.width);
            if gap.width < round.reach {
                let opening = |gap: &Gap| gap.normal.dot(gap.blend.of(|node| nodes.settled_velocity(node)));
                let ahead = |seconds: f32| {
                    candidate.points(|node| nodes.position(node) + nodes.settled_velocity(node) * seconds)
                };
                let gap = gap
                    .through((round, candidate.thickness), opening, |seconds| candidate.gap(ahead(seconds), spacing));
                let [own, other] = candidate.members;
                let friction = (self.members[own].conditions.friction * self.members[other].conditions.friction).sqrt();
                let mut contact =
                    Contact::new((nodes, gap), (own, Other::Member(other)), None, (friction, Vec3A::ZERO));
                if candidate.members.iter().any(|&it| self.members[it].mesh.material.kind != SoftKind::Solid) {
                    contact.iter_mut().for_each(|contact| contact.braking = f32::MAX);
                }
                contacts.extend(contact);
            }
        }
    }

    fn search_pairs(&mut self) {
        let (search, members) = (&mut self.pairs, &self.members[..]);
        search.candidates.clear();
        search.trees.resize_with(search.trees.len().max(members.len()), Default::default);
        search.trees.iter_mut().for_each(|(tree, _)| tree.clear());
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
        if pairs.is_empty() {
            return;
        }
        pairs.sort_unstable();
        search.points.clear();
        search
            .points
            .extend((0..(self.nodes.blocks.len() * sinew_core::lanes::BLOCK) as u32).map(|it| self.nodes.position(it)));
        for [own, other] in pairs {
            search.fit(own, &members[own]);
            search.fit(other, &members[other]);
            if own == other { search.within(members, (own, 0)) } else { search.between(members, (own, 0), (other, 0)) }
        }
    }

    /// Ends the round's contacts.
    pub(super) fn note_pair_touches(&mut self) {
        if self.members.iter().any(|member| member.conditions.events) {
            let touches = self.pairs.contacts.iter().filter_map(|contact| contact.touch(&self.nodes, &self.proxies));
            self.touches.extend(touches.filter(|touch| touch.other != Other::Member(touch.member)));
        }
        self.pairs.contacts.clear();
    }
}
