//! Turns the candidates of a search among rigid bodies into a round's contacts.

use glam::Vec3A;
use sinew_core::lanes::BLOCK;

use super::clock::Round;
use super::floor::{Floor, Floors};
use super::gap::Gap;
use super::obstacle::{Placed, Skin};
use super::search::{Candidate, Feature, Near};
use super::{Contact, Island, Member, Other, Run};
use crate::geometry::Bounds;

/// Planes within this cosine count as one.
const SAME_PLANE: f32 = 0.995;

/// A node's nearest obstacle. Its plane stands for all that lies behind it, so that the seams of a floor are not felt.
#[derive(Clone, Copy)]
struct Nearest {
    obstacle: usize,
    normal: Vec3A,
    /// Of the node's surface and of the obstacle's, along the normal, in metres.
    width: f32,
    level: f32,
    hides_others: bool,
}

#[derive(Default)]
pub(super) struct Buffers {
    /// The nodes' candidates that may touch in the round.
    near: Vec<(usize, u32, Gap)>,
    /// By node, from the patch's first. They are all `None` between rounds.
    nearest: Vec<Option<Nearest>>,
}

/// The work on one patch in one round.
struct Measure<'a> {
    island: &'a Island,
    index: usize,
    member: &'a Member,
    skin: Skin,
    round: Round,
    /// The patch's first node.
    first: u32,
    floors: &'a mut [Floors],
    contacts: &'a mut [Vec<Contact>; 2],
}

impl Island {
    pub(super) fn measure_patch(&self, (run, round): (&Run, Round), near: &mut Near) {
        let Near { nodes, facets, floors, contacts, buffers: Buffers { near, nearest }, .. } = near;
        if nodes.is_empty() && facets.is_empty() {
            return;
        }
        let (member, travel) = (&self.members[run.member], self.rigid.clock.travel);
        let blocks = &member.mesh.patches[run.patch].blocks;
        let (first, skin) = (member.first_node() + (blocks.start * BLOCK) as u32, member.skin());
        floors[..blocks.len()].iter_mut().for_each(|floors| floors.lanes = 0);
        let mut measure = Measure { island: self, index: run.member, member, skin, round, first, floors, contacts };
        let is_due = |candidate: &Candidate| candidate.due < travel + round.reach;
        near.clear();
        nearest.resize(blocks.len() * BLOCK, None);
        for (index, candidate) in nodes.iter_mut().enumerate().filter(|(_, it)| is_due(it)) {
            let (node, obstacle) = (candidate.feature.nodes()[0], &self.obstacles[candidate.obstacle]);
            let (position, own) = (self.nodes.position(node), &mut nearest[(node - first) as usize]);
            let gap @ Gap { normal, width, .. } = measure.node_gap(candidate, 0, (node, position));
            candidate.due = travel + width;
            if width < round.reach {
                near.push((index, node, gap));
                if own.is_none_or(|own| width < own.width) && obstacle.side.is_none() {
                    let level = normal.dot(position) - width - obstacle.node_radius(skin);
                    *own = Some(Nearest { obstacle: candidate.obstacle, normal, width, level, hides_others: false });
                }
            }
        }
        // A nearest one stays in the list.
        near.retain(|&(index, node, _)| {
            let (candidate, Some(own)) = (&nodes[index], &mut nearest[(node - first) as usize]) else { return true };
            let is_hidden = own.obstacle != candidate.obstacle && measure.hides(own, candidate);
            own.hides_others |= is_hidden;
            !is_hidden
        });
        for &(index, node, gap) in &*near {
            let (candidate, own) = (&nodes[index], nearest[(node - first) as usize]);
            let later = |seconds: f32| match own {
                Some(own) if own.obstacle == candidate.obstacle && own.hides_others => None,
                _ => Some(measure.node_gap(candidate, 1, (node, measure.position_in(node, seconds)))),
            };
            let gap = measure.through(candidate, gap, later);
            measure.hold(candidate, gap);
        }
        for candidate in facets.iter_mut().filter(|it| is_due(it)) {
            // Some of its nodes may be the next patch's. It goes by the others.
            let mut planes = candidate.feature.nodes().iter().filter_map(|&node| nearest.get((node - first) as usize));
            let is_hidden = planes.next().and_then(Option::as_ref).is_some_and(|own| {
                own.hides_others
                    && planes.all(|it| it.is_some_and(|it| it.normal.dot(own.normal) > SAME_PLANE))
                    && measure.hides(own, candidate)
            });
            if !is_hidden {
                candidate.due = travel + measure.facet(candidate);
            }
        }
        near.iter().for_each(|&(_, node, _)| nearest[(node - first) as usize] = None);
    }
}

impl<'a> Measure<'a> {
    /// Its obstacle now and at the round's end.
    #[inline]
    fn placed(&self, candidate: &Candidate) -> &'a [Placed; 2] {
        &self.island.rigid.placed[candidate.obstacle]
    }

    /// Whether a candidate's obstacle lies behind a plane that goes along with it.
    fn hides(&self, plane: &Nearest, candidate: &Candidate) -> bool {
        let (Island { obstacles, proxies, .. }, Skin { radius, spacing, .. }) = (self.island, self.skin);
        let (obstacle, [now, _]) = (&obstacles[candidate.obstacle], self.placed(candidate));
        let both = [obstacle.proxy, obstacles[plane.obstacle].proxy];
        (both[0] == both[1] || both.iter().all(|&proxy| proxies[proxy].is_still))
            && now.furthest(&obstacle.shape, plane.normal) < plane.level + Skin::tolerance(radius, spacing)
    }

    #[inline]
    fn position_in(&self, node: u32, seconds: f32) -> Vec3A {
        self.island.nodes.position(node) + self.island.nodes.settled_velocity(node) * seconds
    }

    /// `time` is 0 for now, and 1 for the round's end.
    #[inline(always)]
    fn node_gap(&self, candidate: &Candidate, time: usize, (node, position): (u32, Vec3A)) -> Gap {
        let area = self.island.areas.get(node as usize).filter(|_| self.skin.is_closed);
        let (placed, inside) = (&self.placed(candidate)[time], area.map(|&area| [area, self.member.offset]));
        self.island.obstacles[candidate.obstacle].node_gap(placed, self.skin, (node, position), inside)
    }

    /// How fast a gap opens, in m/s.
    #[inline(always)]
    fn opening(&self, candidate: &Candidate, gap: &Gap) -> f32 {
        let Island { obstacles, proxies, nodes, .. } = self.island;
        let others = proxies[obstacles[candidate.obstacle].proxy].velocity_at(gap.lever);
        gap.normal.dot(gap.blend.of(|node| nodes.settled_velocity(node)) - others)
    }

    /// See [`Gap::through`].
    #[inline(always)]
    fn through(&self, candidate: &Candidate, gap: Gap, later: impl FnOnce(f32) -> Option<Gap>) -> Gap {
        let thickness = match candidate.feature {
            Feature::Node(_) => self.skin.radius,
            _ => self.island.obstacles[candidate.obstacle].facet_radius(self.skin),
        };
        gap.through((self.round, thickness), |gap| self.opening(candidate, gap), later)
    }

    /// Has a gap's plane hold through the round.
    #[inline(always)]
    fn hold(&mut self, candidate: &Candidate, gap: Gap) {
        let (Island { obstacles, proxies, nodes, .. }, [now, _]) = (self.island, self.placed(candidate));
        let (obstacle, Gap { normal, width, .. }) = (&obstacles[candidate.obstacle], gap);
        let (proxy, Some(friction)) = (&proxies[obstacle.proxy], obstacle.friction_at(now, &gap, self.skin.radius))
        else {
            return;
        };
        if let Feature::Node(node) = candidate.feature
            && proxy.is_still
            && obstacle.running == Vec3A::ZERO
            && !nodes.is_pinned(node)
        {
            let (place, level) = ((node - self.first) as usize, normal.dot(nodes.position_from_middle(node)) - width);
            let floor = Floor { normal, level, friction, obstacle: candidate.obstacle };
            if self.floors[place / BLOCK].add(place % BLOCK, floor, -normal.dot(nodes.settled_velocity(node))) {
                return;
            }
        }
        let (ends, running) = ((self.index, Other::Obstacle(candidate.obstacle)), now.rotation * obstacle.running);
        let contact = Contact::new((nodes, gap), ends, Some((obstacle.proxy, proxy)), (friction, running));
        self.contacts[usize::from(!proxy.is_loose)].extend(contact);
    }

    /// Adds the contacts of an edge or a face, and gives a width that its own is no less than.
    fn facet(&mut self, candidate: &Candidate) -> f32 {
        let (Island { obstacles, nodes, .. }, skin, round) = (self.island, self.skin, self.round);
        let (obstacle, placed @ [now, ahead]) = (&obstacles[candidate.obstacle], self.placed(candidate));
        match candidate.feature {
            Feature::Node(_) => 0.0,
            Feature::Edge(ends @ [from, to]) => {
                match obstacle.edge_gap(now, skin, ends, [nodes.position(from), nodes.position(to)]) {
                    Ok(gap) if gap.width < round.reach => {
                        let later = |seconds: f32| {
                            let whole =
                                obstacle.edge_gap(ahead, skin, ends, ends.map(|end| self.position_in(end, seconds)));
                            let point = || gap.blend.of(|node| self.position_in(node, seconds));
                            Some(whole.unwrap_or_else(|_| obstacle.point_gap(ahead, skin, gap.blend, point())))
                        };
                        self.hold(candidate, self.through(candidate, gap, later));
                        gap.width
                    }
                    Ok(Gap { width, .. }) | Err(width) => width,
                }
            }
            Feature::Face(corners) => {
                let points = corners.map(|corner| nodes.position(corner));
                let bounds = Bounds::of(points);
                let least = now.distance(&obstacle.shape, bounds.centre())
                    - bounds.half().length()
                    - obstacle.facet_radius(skin);
                if least < round.reach {
                    let points = [points, corners.map(|corner| self.position_in(corner, round.seconds))];
                    obstacle.face_gaps(placed, skin, (corners, points), |gap| {
                        if gap.width < round.reach {
                            self.hold(candidate, gap);
                        }
                    });
                }
                least
            }
        }
    }
}
