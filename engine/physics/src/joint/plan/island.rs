//! Dynamic bodies that joints connect, as a tree that hangs from the ground or from the heaviest of them.

use std::collections::VecDeque;

use crate::joint::Joints;
use crate::joint::store::WORLD;
use crate::store::{Bodies, NONE};

/// In place of a node's number: a body of this island that has none yet, and one that is on its way to one.
const FOUND: u32 = NONE - 1;
const QUEUED: u32 = NONE - 2;

#[derive(Debug, Clone, Copy)]
pub(in crate::joint) struct Node {
    pub(in crate::joint) body: u32,
    /// The joint by which it hangs; [`NONE`] at the root of an island that is not grounded.
    pub(super) joint: u32,
    /// The node from which it hangs, which comes before it; [`NONE`] for the ground.
    pub(super) parent: u32,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::joint) struct Edge {
    pub(in crate::joint) joint: u32,
    /// The node of each of its bodies; [`NONE`] for one that is not dynamic.
    pub(in crate::joint) nodes: [u32; 2],
}

impl Edge {
    pub(super) fn ends(&self) -> impl Iterator<Item = usize> {
        self.nodes.into_iter().filter(|&node| node != NONE).map(|node| node as usize)
    }
}

#[derive(Default)]
pub(in crate::joint) struct Island {
    pub(in crate::joint) nodes: Vec<Node>,
    /// From the leaves inwards, which is the order in which eliminating them fills in least.
    pub(in crate::joint) edges: Vec<Edge>,
    /// Whether a joint holds it to something that is not dynamic.
    pub(super) grounded: bool,
    /// Loops through the ground count too.
    pub(in crate::joint) has_loops: bool,
    /// Each body's node, by slot; [`NONE`] until its island is explored.
    places: Vec<u32>,
    found: Vec<u32>,
    frontier: VecDeque<Node>,
}

/// A body's joints that act, each with the body at its other end if that is dynamic.
fn neighbours(body: u32, joints: &Joints, bodies: &Bodies) -> impl Iterator<Item = (u32, Option<u32>)> {
    joints.of_body(body).filter_map(move |joint| match joints.link(joint).partner_of(body) {
        WORLD => Some((joint, None)),
        // Joined bodies sleep and wake together, so a dynamic partner that is not awake is disabled.
        partner if bodies.is_dynamic(partner) => bodies.is_awake(partner).then_some((joint, Some(partner))),
        partner => bodies.info(partner).body.enabled.then_some((joint, None)),
    })
}

impl Island {
    /// Makes these bodies unexplored.
    pub(super) fn forget(&mut self, seeds: &[u32], bodies: &Bodies) {
        self.places.resize(self.places.len().max(bodies.links.len()), NONE);
        for &body in seeds {
            self.places[body as usize] = NONE;
        }
    }

    /// Becomes the island of `seed`, unless that was explored before or has no joint that acts.
    pub(super) fn explore(&mut self, seed: u32, joints: &Joints, bodies: &Bodies) -> bool {
        if self.places[seed as usize] != NONE {
            return false;
        }
        let joint_count = self.flood(seed, joints, bodies);
        self.grounded = !self.frontier.is_empty();
        if !self.grounded {
            let inverse_mass = |&body: &u32| bodies.mass[body as usize].0[0];
            let heaviest = self.found.iter().min_by(|a, b| inverse_mass(a).total_cmp(&inverse_mass(b)));
            self.queue(Node { body: *heaviest.unwrap_or(&seed), joint: NONE, parent: NONE });
        }
        self.has_loops = joint_count >= self.found.len() + usize::from(self.grounded);
        self.span(joints, bodies);
        self.list_edges(joints, bodies);
        joint_count > 0
    }

    /// Finds the bodies, queues those that hang from the ground, and counts the joints.
    fn flood(&mut self, seed: u32, joints: &Joints, bodies: &Bodies) -> usize {
        self.found.clear();
        self.found.push(seed);
        self.places[seed as usize] = FOUND;
        let (mut next, mut joint_count) = (0, 0);
        while let Some(&body) = self.found.get(next) {
            next += 1;
            for (joint, partner) in neighbours(body, joints, bodies) {
                joint_count += usize::from(partner.is_none_or(|partner| body < partner));
                match partner {
                    None => self.queue(Node { body, joint, parent: NONE }),
                    Some(partner) if self.places[partner as usize] == NONE => {
                        self.places[partner as usize] = FOUND;
                        self.found.push(partner);
                    }
                    Some(_) => {}
                }
            }
        }
        joint_count
    }

    fn queue(&mut self, node: Node) {
        let place = &mut self.places[node.body as usize];
        if *place == FOUND {
            *place = QUEUED;
            self.frontier.push_back(node);
        }
    }

    /// Going deep first keeps each branch of a tree together; going wide first keeps each loop together.
    fn span(&mut self, joints: &Joints, bodies: &Bodies) {
        self.nodes.clear();
        while let Some(node) = if self.has_loops { self.frontier.pop_front() } else { self.frontier.pop_back() } {
            let parent = self.nodes.len() as u32;
            self.places[node.body as usize] = parent;
            self.nodes.push(node);
            for (joint, partner) in neighbours(node.body, joints, bodies) {
                if let Some(body) = partner {
                    self.queue(Node { body, joint, parent });
                }
            }
        }
    }

    fn list_edges(&mut self, joints: &Joints, bodies: &Bodies) {
        self.edges.clear();
        for (place, node) in self.nodes.iter().enumerate().rev() {
            for (joint, partner) in neighbours(node.body, joints, bodies) {
                let mut nodes = [partner.map_or(NONE, |partner| self.places[partner as usize]); 2];
                if partner.is_none() || (nodes[0] as usize) < place {
                    nodes[joints.link(joint).side_of(node.body)] = place as u32;
                    self.edges.push(Edge { joint, nodes });
                }
            }
        }
    }
}
