//! Pairs of pieces whose boxes overlap, and their manifolds.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_core::lanes::prefetch;
use sinew_core::{SimState, Tracked};

use super::bodies::Links;
use super::{Bodies, Colours, Constraint, Manifold, Piece, put};
use crate::BodyKind;
use crate::geometry::ConvexKind;
use crate::lists::NONE;
use crate::shape::Geometry;

/// The most directions from which triangles can hold one piece.
pub(crate) const MAX_MANIFOLDS: usize = 6;

/// The slack of a pair that must be looked at anew, in metres.
const NO_SLACK: f32 = -1.0;

/// Which kernel finds a pair's separating axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum PairClass {
    /// A sphere and any primitive but a cone.
    Sphere,
    Boxes,
    /// Flat-sided or rounded cores, on which GJK ends in a few iterations.
    Polytopes,
    /// At least one cylinder or cone.
    Curved,
    Triangles,
}

impl PairClass {
    pub(crate) fn of(a: &Piece, b: &Piece) -> Self {
        use ConvexKind::{Capsule, Cone, Cuboid, Cylinder, Sphere};
        let Geometry::Convex(first) = &a.geometry else { return Self::Triangles };
        match (first.kind, b.convex().kind) {
            (Sphere | Capsule | Cuboid | Cylinder, Sphere) | (Sphere, Capsule | Cuboid | Cylinder) => Self::Sphere,
            (Cuboid, Cuboid) => Self::Boxes,
            (Cylinder | Cone, _) | (_, Cylinder | Cone) => Self::Curved,
            _ => Self::Polytopes,
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[repr(align(64))]
pub(crate) struct Pair {
    /// The second belongs to a dynamic body.
    pub(crate) pieces: [u32; 2],
    pub(crate) bodies: [u32; 2],
    /// Its place in the active list, while one of its bodies is awake.
    pub(crate) active: u32,
    pub(crate) class: PairClass,
    /// Whether its manifolds may be spare: one of its pieces is one of several in its collider, and neither is special.
    pub(crate) may_be_spare: bool,
    pub(super) manifold_count: u8,
    manifolds: [u32; MAX_MANIFOLDS],
    /// Its places in the lists of its two bodies.
    pub(super) edges: [Edge; 2],
}

impl Pair {
    #[inline]
    pub(crate) fn manifolds(&self) -> &[u32] {
        &self.manifolds[..usize::from(self.manifold_count)]
    }

    /// The body whose spare manifolds must be chosen again if it now gets this many manifolds in place of its own.
    #[inline]
    pub(crate) fn patched_body(&self, manifold_count: u8) -> Option<u32> {
        (self.may_be_spare && (self.manifold_count > 0 || manifold_count > 0)).then_some(self.bodies[1])
    }

    fn count_contacts(&self, links: &mut Tracked<Links>, change: i32) {
        if links[self.bodies[0] as usize].kind == BodyKind::Dynamic {
            for body in self.bodies {
                let count = &mut links[body as usize].loose_contacts;
                *count = count.wrapping_add_signed(change);
            }
        }
    }
}

/// What the narrow phase reads of every pair in every step.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ActivePair {
    pub(crate) pair: u32,
    pub(crate) pieces: [u32; 2],
    pub(crate) bodies: [u32; 2],
    /// How much further the bodies may move against each other before the pair needs another look, in metres.
    pub(crate) slack: f32,
    /// The last separating axis, or zero. While seated: the vector part of the second body's rotation when that began.
    pub(crate) axis: Vec3,
    pub(crate) is_seated: bool,
    /// Whether its pieces are both convex and have no manifold, so that `axis` may still separate them.
    pub(crate) is_apart: bool,
}

/// One side of a pair, in the list of that side's body.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Edge {
    pub(super) previous: u32,
    pub(super) next: u32,
}

#[derive(Default, Serialize, Deserialize, SimState)]
pub(crate) struct Pairs {
    pub(crate) list: Vec<Pair>,
    pub(super) free: Vec<u32>,
    pub(crate) active: Vec<ActivePair>,
    pub(crate) manifolds: Vec<Manifold>,
    /// Each manifold's pair.
    pub(super) owners: Vec<u32>,
    pub(super) free_manifolds: Vec<u32>,
    /// The manifolds of active pairs.
    pub(crate) colours: Colours,
}

impl Pairs {
    pub(crate) fn len(&self) -> usize {
        self.list.len() - self.free.len()
    }

    /// A copy whose free slots hold nothing of their past, so that its bytes deflate well.
    pub(crate) fn without_leftovers(&self) -> Self {
        let mut copy = self.clone();
        for &slot in &self.free {
            copy.list[slot as usize] = self.list[self.free[0] as usize];
        }
        for &index in &self.free_manifolds {
            (copy.manifolds[index as usize], copy.owners[index as usize]) = (Manifold::default(), NONE);
        }
        copy
    }

    /// A body's pairs, each with the body's side in it.
    pub(crate) fn of_body(&self, links: &Links) -> impl Iterator<Item = (&Pair, usize)> {
        let valid = |edge: u32| (edge != NONE).then_some(edge as usize);
        let edges = std::iter::successors(valid(links.first_edge), move |&edge| valid(self.next_edge(edge as u32)));
        edges.map(|edge| (&self.list[edge / 2], edge % 2))
    }

    #[inline]
    pub(crate) fn owner_of(&self, manifold: u32) -> &Pair {
        &self.list[self.owners[manifold as usize] as usize]
    }

    /// The next edge of the same body.
    #[inline]
    pub(crate) fn next_edge(&self, edge: u32) -> u32 {
        self.list[edge as usize / 2].edges[edge as usize % 2].next
    }

    /// `None` for [`NONE`].
    #[inline]
    fn edge_mut(&mut self, edge: u32) -> Option<&mut Edge> {
        self.list.get_mut(edge as usize / 2).map(|pair| &mut pair.edges[edge as usize % 2])
    }

    /// Starts loading what a change to a pair's manifolds writes, or its removal.
    #[inline]
    pub(crate) fn prefetch_change(&self, links: &[Links], slot: u32, is_removal: bool) {
        let pair = &self.list[slot as usize];
        pair.bodies.iter().for_each(|&body| prefetch(&links[body as usize]));
        for &manifold in pair.manifolds() {
            self.colours.prefetch_place(manifold);
            prefetch(&self.manifolds[manifold as usize].tail);
        }
        if is_removal {
            self.active.get(pair.active as usize).into_iter().for_each(prefetch);
            let neighbours = pair.edges.iter().flat_map(|edge| [edge.previous, edge.next]);
            neighbours.filter_map(|edge| self.list.get(edge as usize / 2)).for_each(prefetch);
        }
    }

    /// Has a pair looked at anew, as one that is not active is when it wakes.
    pub(super) fn spend_slack(&mut self, slot: u32) {
        if let Some(active) = self.active.get_mut(self.list[slot as usize].active as usize) {
            active.slack = NO_SLACK;
        }
    }

    /// Adds an active pair.
    pub(crate) fn add(&mut self, links: &mut Tracked<Links>, pieces: [u32; 2], [a, b]: [&Piece; 2], class: PairClass) {
        let slot = self.free.pop().unwrap_or(self.list.len() as u32);
        let (bodies, manifolds) = ([a.body, b.body], [NONE; MAX_MANIFOLDS]);
        let may_be_spare = (a.has_siblings || b.has_siblings) && !(a.special || b.special);
        let edges = bodies.map(|body| Edge { previous: NONE, next: links[body as usize].first_edge });
        let pair = Pair { pieces, bodies, active: NONE, class, may_be_spare, manifold_count: 0, manifolds, edges };
        put(&mut self.list, slot, pair);
        for (edge, body) in (2 * slot..).zip(bodies) {
            let next = std::mem::replace(&mut links[body as usize].first_edge, edge);
            if let Some(next) = self.edge_mut(next) {
                next.previous = edge;
            }
        }
        self.activate(links, slot);
    }

    pub(crate) fn remove(&mut self, links: &mut Tracked<Links>, slot: u32) {
        self.deactivate(links, slot);
        let pair = &self.list[slot as usize];
        self.free_manifolds.extend(pair.manifolds());
        pair.count_contacts(links, -i32::from(pair.manifold_count));
        for (Edge { previous, next }, body) in pair.edges.into_iter().zip(pair.bodies) {
            match self.edge_mut(previous) {
                Some(previous) => previous.next = next,
                None => links[body as usize].first_edge = next,
            }
            if let Some(next) = self.edge_mut(next) {
                next.previous = previous;
            }
        }
        self.free.push(slot);
    }

    /// The pair must be active.
    pub(crate) fn add_manifold(&mut self, links: &mut Tracked<Links>, slot: u32, manifold: &Manifold) {
        let index = self.free_manifolds.pop().unwrap_or(self.manifolds.len() as u32);
        put(&mut self.manifolds, index, *manifold);
        put(&mut self.owners, index, slot);
        let pair = &mut self.list[slot as usize];
        pair.manifolds[usize::from(pair.manifold_count)] = index;
        pair.manifold_count += 1;
        pair.count_contacts(links, 1);
        self.colours.add(links, Constraint { manifold: index, bodies: pair.bodies }, manifold.point_count());
    }

    /// The pair must be active.
    pub(crate) fn remove_manifold(&mut self, links: &mut Tracked<Links>, slot: u32, index: u32) {
        let pair = &mut self.list[slot as usize];
        let place = pair.manifolds().iter().position(|&other| other == index).expect("the manifold is the pair's");
        pair.manifolds.copy_within(place + 1.., place);
        pair.manifold_count -= 1;
        pair.count_contacts(links, -1);
        self.colours.remove(links, index);
        self.free_manifolds.push(index);
    }

    /// Moves the gaps of the spare manifolds as their bodies moved in the step, as the solver does for the others.
    pub(crate) fn follow_with_spares(&mut self, bodies: &Bodies) {
        for spare in self.colours.spares() {
            self.manifolds[spare.manifold as usize].open(spare.bodies.map(|body| &bodies.delta[body as usize]));
        }
    }

    /// Makes each of a body's pairs active exactly if one of its two bodies is awake.
    pub(super) fn follow_sleep(&mut self, bodies: &mut Bodies, body: u32) {
        let mut edge = bodies.links[body as usize].first_edge;
        while edge != NONE {
            if self.list[edge as usize / 2].bodies.iter().any(|&body| bodies.is_awake(body)) {
                self.activate(&mut bodies.links, edge / 2);
            } else {
                self.deactivate(&mut bodies.links, edge / 2);
            }
            edge = self.next_edge(edge);
        }
    }

    fn activate(&mut self, links: &mut Tracked<Links>, slot: u32) {
        let pair = &mut self.list[slot as usize];
        if pair.active != NONE {
            return;
        }
        pair.active = self.active.len() as u32;
        let axis = pair.manifolds().first().map_or(Vec3::ZERO, |&first| self.manifolds[first as usize].normal());
        let Pair { pieces, bodies, .. } = *pair;
        let is_apart = pair.manifolds().is_empty() && pair.class != PairClass::Triangles;
        self.active.push(ActivePair { pair: slot, pieces, bodies, slack: NO_SLACK, axis, is_seated: false, is_apart });
        for &manifold in pair.manifolds() {
            let points = self.manifolds[manifold as usize].point_count();
            self.colours.add(links, Constraint { manifold, bodies: pair.bodies }, points);
        }
    }

    fn deactivate(&mut self, links: &mut Tracked<Links>, slot: u32) {
        let place = std::mem::replace(&mut self.list[slot as usize].active, NONE);
        if place == NONE {
            return;
        }
        self.active.swap_remove(place as usize);
        if let Some(moved) = self.active.get(place as usize) {
            self.list[moved.pair as usize].active = place;
        }
        for &manifold in self.list[slot as usize].manifolds() {
            self.colours.remove(links, manifold);
        }
    }
}
