//! Chooses how an island is solved.
//!
//! Solving one joint at a time holds as firmly as that joint's own two bodies are heavy. So it is enough until a joint
//! has to hold many times their mass or inertia.

use glam::Vec3;

use super::Island;
use super::island::Edge;
use crate::joint::Joints;
use crate::joint::lanes::EFFORTS;
use crate::joint::layout::Coordinate;
use crate::store::{Bodies, NONE};

/// The most times its lighter body's mass that a joint may hold. An island on the ground bears its load all the time.
const MOST_MASS_RATIO: f32 = 16.0;
const MOST_GROUNDED_MASS_RATIO: f32 = 6.0;
/// How far a joint's body must reach from its centre for each unit of that ratio, in metres, so that the joint's
/// stretch stays small beside it.
const REACH_PER_MASS_RATIO: f32 = 0.01;
/// The most times its lighter body's inertia that a joint may hold, if it is rigid and if it only resists some turns.
const MOST_RIGID_INERTIA_RATIO: f32 = 20.0;
const MOST_INERTIA_RATIO: f32 = 400.0;
/// Where a body's inertia about its anchor is more times its least moment, `f32` cannot tell its rows apart.
const MOST_CONDITION: f32 = 1e4;
/// The most work for a direct solve, as the sum of the squared number of joints back to which each is coupled.
const BASE_WORK: usize = 2000;
const WORK_PER_JOINT: usize = 40;
/// An island that is too tangled for a direct solve gets a pass for each so many times its allowance. Its many joints
/// share the load.
const EXCESS_PER_PASS: f32 = 5.0;
/// The most joints in an island that counts as small.
const FEW_JOINTS: usize = 20;
/// What is assumed of an island that has been seen under strain.
const STRAINED_EXCESS: f32 = 20.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// With this place among the [`EFFORTS`].
    Iterated(usize),
    Direct,
}

/// All that hangs from a joint, as if stretched out straight.
#[derive(Debug, Clone, Copy, Default)]
struct Burden {
    mass: f32,
    /// Mass times distance.
    moment: f32,
    inertia: f32,
}

impl Burden {
    /// Adds one that hangs `distance` further out.
    fn add(&mut self, other: Self, distance: f32) {
        self.mass += other.mass;
        self.moment += other.moment + other.mass * distance;
        self.inertia += other.inertia + (2.0 * other.moment + other.mass * distance) * distance;
    }
}

/// A dynamic body's mass, and its least, middle and greatest moment of inertia.
fn masses(bodies: &Bodies, body: u32) -> (f32, [f32; 3]) {
    let [mass, mut moments @ ..] = bodies.mass[body as usize].front().recip().to_array();
    moments.sort_unstable_by(f32::total_cmp);
    (mass, moments)
}

/// A joint's anchor, from the centre of mass of one of its bodies.
fn lever(joints: &Joints, bodies: &Bodies, joint: u32, body: u32) -> Vec3 {
    joints.get(joint).frames[joints.link(joint).side_of(body)].position - bodies.info(body).centre
}

#[derive(Default)]
pub(super) struct Chooser {
    /// By node.
    burdens: Vec<Burden>,
    first_edges: Vec<usize>,
}

impl Chooser {
    /// Also says whether the choice depends on the joints' strain.
    pub(super) fn choose(&mut self, island: &Island, joints: &Joints, bodies: &Bodies) -> (Method, bool) {
        let mut excess = self.excess(island, joints, bodies);
        // A floating island without welds, such as a ragdoll, slips out from under a load instead.
        let is_rigid = |edge: &Edge| joints.link(edge.joint).pattern.locks_turning();
        let watched = excess <= 1.0 && (island.grounded || island.edges.iter().any(is_rigid));
        if watched && island.edges.iter().any(|edge| joints.is_strained(edge.joint)) {
            excess = STRAINED_EXCESS;
        }
        // Passes overshoot a load as they take it up, which must not break a joint that could bear it.
        let can_break = |edge: &Edge| joints.get(edge.joint).can_break();
        let needs_true_forces = island.grounded && island.edges.len() > 1 && island.edges.iter().any(can_break);
        if (excess > 1.0 || needs_true_forces)
            && self.direct_work(island) <= BASE_WORK + WORK_PER_JOINT * island.edges.len()
        {
            return (Method::Direct, watched);
        }
        let mut efforts = usize::from(island.edges.len() > FEW_JOINTS)..EFFORTS.len();
        let enough = efforts.find(|&effort| excess <= EFFORTS[effort].passes as f32 * EXCESS_PER_PASS);
        (Method::Iterated(enough.unwrap_or(EFFORTS.len() - 1)), watched)
    }

    /// The most times its allowance that any of the joints holds.
    fn excess(&mut self, island: &Island, joints: &Joints, bodies: &Bodies) -> f32 {
        let mut excess = 0f32;
        for edge in island.edges.iter().filter(|edge| !joints.link(edge.joint).pattern.has(Coordinate::Length)) {
            for body in edge.ends().map(|node| island.nodes[node].body) {
                let (mass, [least, _, most]) = masses(bodies, body);
                let about_anchor = most + mass * lever(joints, bodies, edge.joint, body).length_squared();
                excess = excess.max(about_anchor / (MOST_CONDITION * least));
            }
        }
        let total_mass: f32 = island.nodes.iter().map(|node| masses(bodies, node.body).0).sum();
        self.burdens.clear();
        self.burdens.resize(island.nodes.len(), Burden::default());
        for (place, node) in island.nodes.iter().enumerate().rev().filter(|(_, node)| node.joint != NONE) {
            let pattern = joints.link(node.joint).pattern;
            let (mass, [_, middle, _]) = masses(bodies, node.body);
            let own_lever = lever(joints, bodies, node.joint, node.body).length();
            self.burdens[place].add(Burden { mass, moment: 0.0, inertia: middle }, own_lever);
            let burden = self.burdens[place];
            let Some(parent) = island.nodes.get(node.parent as usize) else { continue };

            // An island that floats can pull only as hard as its lighter end resists.
            let share = if island.grounded { 1.0 } else { (total_mass / burden.mass - 1.0).min(1.0) };
            let (parent_mass, [_, parent_middle, _]) = masses(bodies, parent.body);
            let parent_lever = lever(joints, bodies, node.joint, parent.body);
            let length = joints.get(node.joint).limits[0].map_or(0.0, |[_, high]| high);
            let reach = bodies.reach(parent.body).max(parent_lever.length()).max(length);
            let most_ratio = if island.grounded { MOST_GROUNDED_MASS_RATIO } else { MOST_MASS_RATIO };
            let most_ratio = most_ratio.min((reach / REACH_PER_MASS_RATIO).max(1.0));
            excess = excess.max(burden.mass * share / (mass.min(parent_mass) * most_ratio));

            let most_ratio = if pattern.locks_turning() { MOST_RIGID_INERTIA_RATIO } else { MOST_INERTIA_RATIO };
            // A parent that floats free has nothing to pass a torque on to.
            if pattern.resists_turning() && parent.joint != NONE {
                excess = excess.max(burden.inertia * share / (parent_middle * most_ratio));
            }
            if parent.joint != NONE {
                let span = parent_lever.distance(lever(joints, bodies, parent.joint, parent.body));
                self.burdens[node.parent as usize].add(burden, span);
            }
        }
        excess
    }

    fn direct_work(&mut self, island: &Island) -> usize {
        self.first_edges.clear();
        self.first_edges.resize(island.nodes.len(), usize::MAX);
        let mut work = 0;
        for (index, edge) in island.edges.iter().enumerate() {
            let mut first = index;
            for node in edge.ends() {
                self.first_edges[node] = self.first_edges[node].min(index);
                first = first.min(self.first_edges[node]);
            }
            work += (index - first).pow(2);
        }
        work
    }
}
