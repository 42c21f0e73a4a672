//! Turns the candidates of a search among rigid bodies into a round's contacts.

use glam::Vec3A;
use sinew_core::lanes::BLOCK;

use super::clock::Round;
use super::contact::Gap;
use super::obstacle::{Placed, Skin};
use super::rigid::{Candidate, Feature, Search};
use super::{Contact, Island, Other};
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
    /// By node. They are all `None` between rounds.
    nearest: Vec<Option<Nearest>>,
}

impl Island {
    pub(super) fn measure_candidates(&self, search: &mut Search, round: Round) {
        let Search { candidates, contacts, placed, clock, buffers: Buffers { near, nearest }, .. } = search;
        let is_due = |candidate: &Candidate| candidate.due < clock.travel + round.reach;
        near.clear();
        nearest.resize(self.nodes.blocks.len() * BLOCK, None);
        for (index, candidate) in candidates.iter_mut().enumerate().filter(|(_, it)| is_due(it)) {
            let Feature::Node(node) = candidate.feature else { continue };
            let (position, own) = (self.nodes.position(node), &mut nearest[node as usize]);
            let gap @ Gap { normal, width, .. } =
                self.node_gap(candidate, &placed[candidate.obstacle][0], (node, position));
            candidate.due = clock.travel + width;
            if width < round.reach {
                near.push((index, node, gap));
                if own.is_none_or(|own| width < own.width) && self.obstacles[candidate.obstacle].side.is_none() {
                    let level = normal.dot(position) - width - self.members[candidate.member].radius;
                    *own = Some(Nearest { obstacle: candidate.obstacle, normal, width, level, hides_others: false });
                }
            }
        }
        // A nearest one stays in the list.
        near.retain(|&(index, node, _)| {
            let (candidate, Some(own)) = (&candidates[index], &mut nearest[node as usize]) else { return true };
            let is_hidden =
                own.obstacle != candidate.obstacle && self.hides(own, candidate, &placed[candidate.obstacle][0]);
            own.hides_others |= is_hidden;
            !is_hidden
        });
        for &(index, node, gap) in &*near {
            let (candidate, own) = (&candidates[index], nearest[node as usize]);
            let placed @ [_, ahead] = &placed[candidate.obstacle];
            let later = |seconds: f32| match own {
                Some(own) if own.obstacle == candidate.obstacle && own.hides_others => None,
                _ => Some(self.node_gap(candidate, ahead, (node, self.position_in(node, seconds)))),
            };
            self.hold(candidate, (placed, round), gap, later, contacts);
        }
        for candidate in candidates.iter_mut().filter(|it| !matches!(it.feature, Feature::Node(_)) && is_due(it)) {
            let (placed, nodes) = (&placed[candidate.obstacle], candidate.feature.nodes());
            let is_alike = |first: &Nearest| {
                nodes.iter().all(|&it| nearest[it as usize].is_some_and(|it| it.normal.dot(first.normal) > SAME_PLANE))
            };
            if !nearest[nodes[0] as usize].is_some_and(|first| {
                is_alike(&first) && self.hides(&first, candidate, &placed[0]) && first.hides_others
            }) {
                candidate.due = clock.travel + self.measure_facet(candidate, (placed, round), contacts);
            }
        }
        near.iter().for_each(|&(_, node, _)| nearest[node as usize] = None);
    }

    /// Whether a candidate's obstacle lies behind a plane that goes along with it.
    fn hides(&self, plane: &Nearest, candidate: &Candidate, placed: &Placed) -> bool {
        let (obstacle, skin) = (&self.obstacles[candidate.obstacle], self.members[candidate.member].skin());
        let proxies = [obstacle.proxy, self.obstacles[plane.obstacle].proxy];
        (proxies[0] == proxies[1] || proxies.iter().all(|&proxy| self.proxies[proxy].is_still))
            && placed.furthest(&obstacle.shape, plane.normal) < plane.level + Skin::tolerance(skin.radius, skin.spacing)
    }

    #[inline]
    fn position_in(&self, node: u32, seconds: f32) -> Vec3A {
        self.nodes.position(node) + self.nodes.settled_velocity(node) * seconds
    }

    #[inline]
    fn node_gap(&self, candidate: &Candidate, placed: &Placed, (node, position): (u32, Vec3A)) -> Gap {
        let (member, area) = (&self.members[candidate.member], self.areas.get(node as usize));
        let (skin, middle) = (member.skin(), member.offset);
        let inside = area.filter(|_| skin.is_closed).map(|&area| [area, middle]);
        self.obstacles[candidate.obstacle].node_gap(placed, skin, (node, position), inside)
    }

    /// Adds the contact of a gap, if that may close in the round. `later` measures it so many seconds ahead.
    #[inline]
    fn hold(
        &self,
        candidate: &Candidate,
        ([now, _], round): (&[Placed; 2], Round),
        gap: Gap,
        later: impl FnOnce(f32) -> Option<Gap>,
        contacts: &mut [Vec<Contact>; 2],
    ) {
        if gap.width >= round.reach {
            return;
        }
        let (obstacle, skin) = (&self.obstacles[candidate.obstacle], self.members[candidate.member].skin());
        let (proxy, is_node) = (&self.proxies[obstacle.proxy], matches!(candidate.feature, Feature::Node(_)));
        let thickness = if is_node { skin.radius } else { obstacle.facet_radius(skin) };
        let opening = |gap: &Gap| {
            gap.normal.dot(gap.blend.of(|node| self.nodes.settled_velocity(node)) - proxy.velocity_at(gap.lever))
        };
        let gap = gap.through((round, thickness), opening, later);
        let contact = obstacle.friction_at(now, &gap, skin.radius).and_then(|friction| {
            let (ends, running) =
                ((candidate.member, Other::Obstacle(candidate.obstacle)), now.rotation * obstacle.running);
            Contact::new((&self.nodes, gap), ends, Some((obstacle.proxy, proxy)), (friction, running))
        });
        contacts[usize::from(!proxy.is_loose)].extend(contact);
    }

    /// Adds the contacts of an edge or a face, and gives a width that its own is no less than.
    fn measure_facet(
        &self,
        candidate: &Candidate,
        (placed @ [now, ahead], round): (&[Placed; 2], Round),
        contacts: &mut [Vec<Contact>; 2],
    ) -> f32 {
        let (obstacle, skin, nodes) =
            (&self.obstacles[candidate.obstacle], self.members[candidate.member].skin(), &self.nodes);
        match candidate.feature {
            Feature::Node(_) => 0.0,
            Feature::Edge(ends @ [from, to]) => {
                match obstacle.edge_gap(now, skin, ends, [nodes.position(from), nodes.position(to)]) {
                    Ok(gap) => {
                        let later = |seconds: f32| {
                            let whole =
                                obstacle.edge_gap(ahead, skin, ends, ends.map(|end| self.position_in(end, seconds)));
                            let point = || gap.blend.of(|node| self.position_in(node, seconds));
                            Some(whole.unwrap_or_else(|_| obstacle.point_gap(ahead, skin, gap.blend, point())))
                        };
                        self.hold(candidate, (placed, round), gap, later, contacts);
                        gap.width
                    }
                    Err(least) => least,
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
                        self.hold(candidate, (placed, round), gap, |_| None, contacts)
                    });
                }
                least
            }
        }
    }
}
