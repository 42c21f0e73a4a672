//! Chooses the clusters of a step.
//!
//! An island with a strained joint or contact is solved whole, if that costs no more than the strain is worth. In one
//! that is too tangled, as a large pile is, the clusters are its sets of joined bodies, its bounces and its squeezed
//! bodies.

use std::ops::Range;

use glam::Vec3;
use sinew_core::{Team, zone};

use super::member::Member;
use super::{Cluster, Joint, Kind, Tie};
use crate::joint::Joints;
use crate::lists::NONE;
use crate::solver::joints::JointSolver;
use crate::solver::newton::spatial::{ZERO, angular, linear};
use crate::solver::newton::{Edge, Ordering, Stiffness};
use crate::solver::row_sets::Solving;
use crate::solver::strain::SETTLED_SPEED;
use crate::solver::{SharedRows, StepContext};
use crate::store::State;

/// A cluster's cost is counted in bodies. This many products of blocks in its factor cost as much as one.
const WORK_PER_BODY: f32 = 4.0;
/// What a set may cost however little it is strained, in a small world. Each unit of strain buys one more.
const FREE_COST: f32 = 200.0;
/// However strained it is, a set may cost no more than what is free and this much for each body.
const MOST_COST_PER_BODY: f32 = 25.0;
/// A set with more loops than this, and more than one for every two bodies, is not even tried.
const MOST_LOOPS: u32 = 256;
/// The most contacts between bodies that hold a part of an island together.
const MOST_CONTACTS_IN_PART: u32 = 24;

/// Contacts that strike, slide or roll take ten times the Newton steps of those at rest. So a step's restless clusters
/// share this many contacts, over the number of awake bodies, but no fewer than the second number.
const RESTLESS_BUDGET: usize = 2400;
const LEAST_RESTLESS: usize = 8;
/// With no more awake bodies than this, joined ones draw nothing from that.
const UNRATIONED_WORLD: usize = 40;
/// A tumbling heap is chaotic, so an exact solve buys it nothing. A loose set of more than a few bodies may have this many
/// restless contacts, and one more for so much strain.
const FEW_BODIES: u32 = 3;
const FEW_RESTLESS: u32 = 2;
const STRAIN_PER_RESTLESS: u32 = 16;

/// A cluster lists its links in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LinkKind {
    Joint,
    Rows,
    Contact,
}

/// A joint, a set of a caller's rows or a manifold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
    pub(super) kind: LinkKind,
    pub(super) index: u32,
    /// With [`NONE`] for the world.
    pub(super) bodies: [u32; 2],
}

impl Link {
    pub(crate) fn contact(manifold: u32, bodies: [u32; 2]) -> Self {
        Self { kind: LinkKind::Contact, index: manifold, bodies }
    }

    fn joint(joint: u32, joints: &Joints) -> Self {
        Self { kind: LinkKind::Joint, index: joint, bodies: joints.ends(joint) }
    }

    pub(super) fn is_joint(&self) -> bool {
        self.kind == LinkKind::Joint
    }

    pub(super) fn is_contact(&self) -> bool {
        self.kind == LinkKind::Contact
    }

    fn rows(place: u32, bodies: [u32; 2]) -> Self {
        Self { kind: LinkKind::Rows, index: place, bodies }
    }
}

/// Why a link is strained. Earlier ones get their cluster first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    Joint,
    Bounce,
    /// This body is far the lighter.
    Squeeze(u32),
    /// Only a solve of the whole island would help.
    Load,
}

/// A strained link.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seed {
    pub(crate) link: Link,
    pub(crate) strain: f32,
    pub(crate) urgency: Urgency,
}

impl Seed {
    pub(crate) fn of_rows(place: u32, bodies: [u32; 2], strain: f32) -> Self {
        Self { link: Link::rows(place, bodies), strain, urgency: Urgency::Joint }
    }

    pub(crate) fn of_joint(joint: u32, strain: f32, joints: &Joints) -> Self {
        Self { link: Link::joint(joint, joints), strain, urgency: Urgency::Joint }
    }
}

/// An awake body. At a root of the forest, it stands for its set.
#[derive(Debug, Clone, Copy, Default)]
struct Set {
    parent: u32,
    bodies: u32,
    /// Links between two of its bodies, and how many of them are contacts.
    links: u32,
    contacts: u32,
    /// The sum over its links.
    strain: u32,
    must_bounce: bool,
    /// The most products of blocks that its factor may take, if it is to be tried.
    work: Option<u32>,
}

impl Set {
    fn weigh(&mut self, price: f32) {
        let (bodies, loops) = (self.bodies as f32, (self.links + 1).saturating_sub(self.bodies));
        let free = FREE_COST / (price * price * price);
        let earned = if self.must_bounce { f32::INFINITY } else { self.strain as f32 / price };
        let worth = (free + earned).min(FREE_COST + bodies * MOST_COST_PER_BODY);
        let is_sparse = loops <= MOST_LOOPS || 2 * loops <= self.bodies;
        self.work = (is_sparse && worth >= bodies).then_some(((worth - bodies) * WORK_PER_BODY) as u32);
    }
}

/// Holds nothing that does not follow from the state.
#[derive(Default)]
pub(crate) struct Clusters {
    /// It keeps its spare tail, so that growing back costs nothing.
    list: Vec<Cluster>,
    count: usize,
    price: f32,
    seeds: Vec<Seed>,
    /// By body: its place in the awake list while it is dynamic and in no cluster.
    places: Vec<u32>,
    /// By place.
    sets: Vec<Set>,
    nodes: Vec<u32>,
    /// Links with their sets.
    chosen: Vec<(u32, Link)>,
    /// The runs of those that make restless sets, each with its strain for each contact.
    restless: Vec<(u32, Range<usize>)>,
    /// How many more contacts restless sets may have in this step.
    budget: usize,
    ordering: Ordering,
}

/// The joints and the sets of rows that this step solves.
fn joints_and_rows<'a>(
    state: &'a State,
    joints: &'a JointSolver,
    sets: &'a [Solving],
) -> impl Iterator<Item = Link> + 'a {
    let rows = (0..).zip(sets).map(|(place, set)| Link::rows(place, set.bodies));
    joints.awake().map(|joint| Link::joint(joint, &state.joints)).chain(rows)
}

fn contacts_of(state: &State, body: u32) -> impl Iterator<Item = Link> {
    let pairs = state.pairs.of_body(&state.bodies.links[body as usize]);
    let all = pairs.flat_map(|(pair, _)| pair.manifolds().iter().map(|&manifold| Link::contact(manifold, pair.bodies)));
    all.filter(|link| !state.pairs.colours.is_spare(link.index))
}

/// Whether a contact's bodies touch in this step, and move against each other.
fn is_restless(state: &State, link: &Link) -> bool {
    let manifold = &state.pairs.manifolds[link.index as usize];
    let [(a, a_spin), (b, b_spin)] = link.bodies.map(|body| state.bodies.velocities(body));
    let levers = [manifold.head.back().truncate(), manifold.tail.front().truncate()];
    let slip = (b + b_spin.cross(levers[1])) - (a + a_spin.cross(levers[0]));
    let speed = slip.length() + (b_spin - a_spin).length() * levers[1].length();
    speed > SETTLED_SPEED && manifold.gap() < speed * state.step_seconds
}

macro_rules! stage {
    ($name:ident) => {
        pub(crate) fn $name(
            &mut self,
            team: &Team<'_>,
            rows: &SharedRows<'_>,
            joints: &JointSolver,
            step: &StepContext,
        ) {
            #[expect(unsafe_code, reason = "tasks write the rows of their own bodies")]
            // SAFETY: a dynamic body is in one cluster, and others are only read.
            let (level, rows) = (team.level(), unsafe { crate::divided::Divided::new(rows) });
            self.for_each(team, |cluster| cluster.$name(level, rows.view(), joints, step));
        }
    };
}

impl Clusters {
    stage!(warm_start);
    stage!(correct);
    stage!(repay);
    stage!(relax);

    fn for_each(&mut self, team: &Team<'_>, work: impl Fn(&mut Cluster) + Sync) {
        team.for_each_chunk(&mut self.list[..self.count], 1, |_, clusters, _| {
            zone!("solve_clusters");
            clusters.iter_mut().for_each(&work);
        });
    }

    pub(crate) fn prepare(
        &mut self,
        team: &Team<'_>,
        state: &State,
        joints: &JointSolver,
        sets: &[Solving],
        step: &StepContext,
    ) {
        self.for_each(team, |cluster| cluster.prepare(state, joints, sets, step));
    }

    pub(crate) fn finish(&self, state: &mut State, joints: &mut JointSolver, sets: &mut [Solving], step: &StepContext) {
        self.list[..self.count].iter().for_each(|cluster| cluster.finish(state, joints, sets, step));
    }

    /// A cluster is no whole island if something else pushes one of its bodies.
    pub(crate) fn note_pushes(&mut self, is_pushed: impl Fn(u32) -> bool) {
        for cluster in self.list[..self.count].iter_mut().filter(|cluster| cluster.is_whole) {
            cluster.is_whole = !cluster.members.iter().any(|member| is_pushed(member.slot));
        }
    }

    /// Each body that is repaid after this sub-step's move, with that linear and angular impulse, in order of slot.
    pub(crate) fn repayments(&self) -> Vec<(u32, [Vec3; 2])> {
        let members = self.list[..self.count].iter().flat_map(|cluster| &cluster.members);
        let owed = members.filter(|member| member.bounced[1] != ZERO);
        let mut all = Vec::from_iter(
            owed.map(|it| (it.slot, [linear(&it.bounced[1]), angular(&it.bounced[1])].map(|it| it.as_vec3()))),
        );
        all.sort_unstable_by_key(|it| it.0);
        all
    }

    /// Takes up callers' rows that have been measured anew.
    pub(crate) fn follow(&mut self, team: &Team<'_>, sets: &[Solving]) {
        self.for_each(team, |cluster| cluster.follow(sets));
    }

    /// Each with whether its cluster is a whole island.
    pub(crate) fn joints(&self) -> impl Iterator<Item = (u32, bool)> {
        self.list[..self.count].iter().flat_map(|cluster| {
            cluster.ties.iter().take_while(|tie| tie.link.is_joint()).map(|tie| (tie.link.index, cluster.is_whole))
        })
    }

    fn links(&self, kind: LinkKind) -> impl Iterator<Item = u32> {
        let ties = self.list[..self.count].iter().flat_map(|cluster| &cluster.ties);
        ties.filter(move |tie| tie.link.kind == kind).map(|tie| tie.link.index)
    }

    pub(crate) fn manifolds(&self) -> impl Iterator<Item = u32> {
        self.links(LinkKind::Contact)
    }

    pub(crate) fn row_sets(&self) -> impl Iterator<Item = u32> {
        self.links(LinkKind::Rows)
    }

    pub(crate) fn select(
        &mut self,
        seeds: impl Iterator<Item = Seed>,
        state: &State,
        joints: &JointSolver,
        sets: &[Solving],
        step: &StepContext,
    ) {
        zone!("select_clusters");
        self.count = 0;
        self.seeds.clear();
        self.price = step.price;
        let is_worth_it = |seed: &Seed| seed.strain + 1.0 > step.price || seed.urgency == Urgency::Bounce;
        seeds.filter(is_worth_it).for_each(|seed| self.seeds.push(seed));
        if self.seeds.is_empty() {
            return;
        }
        let bodies = &state.bodies;
        self.budget = (RESTLESS_BUDGET / bodies.awake.len()).max(LEAST_RESTLESS);
        self.places.resize(bodies.links.len(), NONE);
        for (place, &body) in (0..).zip(&bodies.awake).filter(|&(_, &body)| bodies.is_dynamic(body)) {
            self.places[body as usize] = place;
        }
        self.select_islands(state, joints, sets);
        // A net is too tangled even without its contacts, but what bounces on it must still bounce.
        for with_joints in [true, false] {
            let places = &self.places;
            let is_free = |body: u32| body == NONE || places[body as usize] != NONE || !bodies.is_dynamic(body);
            let counts = |urgency: Urgency| urgency == Urgency::Bounce || with_joints && urgency < Urgency::Load;
            self.seeds.retain(|seed| counts(seed.urgency) && seed.link.bodies.into_iter().all(is_free));
            if !self.seeds.is_empty() {
                self.select_parts(state, joints, sets, with_joints);
            }
        }
        bodies.awake.iter().for_each(|&body| self.places[body as usize] = NONE);
    }

    fn select_islands(&mut self, state: &State, joints: &JointSolver, sets: &[Solving]) {
        self.begin(state);
        let contacts = || state.pairs.colours.constraints().map(|it| Link::contact(it.manifold, it.bodies));
        let links = || joints_and_rows(state, joints, sets).chain(contacts());
        links().for_each(|link| _ = self.unite(&link, u32::MAX));
        if self.weigh_sets(false) {
            links().for_each(|link| self.choose(link));
            self.form(state, true);
        }
    }

    fn select_parts(&mut self, state: &State, joints: &JointSolver, sets: &[Solving], with_joints: bool) {
        self.begin(state);
        let joints = || joints_and_rows(state, joints, sets).filter(|_| with_joints);
        joints().for_each(|link| _ = self.unite(&link, u32::MAX));
        self.seeds.sort_unstable_by(|a, b| {
            let rank = |seed: &Seed| seed.urgency.min(Urgency::Squeeze(0));
            rank(a).cmp(&rank(b)).then(b.strain.total_cmp(&a.strain)).then(a.link.cmp(&b.link))
        });
        for index in 0..self.seeds.len() {
            match self.seeds[index] {
                Seed { link, urgency: Urgency::Bounce, .. } => _ = self.unite(&link, MOST_CONTACTS_IN_PART),
                Seed { urgency: Urgency::Squeeze(body), .. } => {
                    let is_loaded = |link: &Link| state.pairs.manifolds[link.index as usize].total_impulse() > 0.0;
                    contacts_of(state, body)
                        .filter(is_loaded)
                        .for_each(|link| _ = self.unite(&link, MOST_CONTACTS_IN_PART));
                }
                _ => {}
            }
        }
        if !self.weigh_sets(true) {
            return;
        }
        joints().for_each(|link| self.choose(link));
        for &body in &state.bodies.awake {
            let Some(root) = self.root_of(body).filter(|&root| self.sets[root as usize].work.is_some()) else {
                continue;
            };
            for link in contacts_of(state, body).filter(|link| link.bodies[1] == body) {
                if !state.bodies.is_dynamic(link.bodies[0]) || self.root_of(link.bodies[0]) == Some(root) {
                    self.chosen.push((root, link));
                }
            }
        }
        self.form(state, false);
    }

    fn begin(&mut self, state: &State) {
        self.sets.clear();
        self.sets.extend((0..state.bodies.awake.len() as u32).map(|parent| Set {
            parent,
            bodies: 1,
            ..Set::default()
        }));
        self.chosen.clear();
    }

    /// The set of a body that can still join a cluster.
    #[inline]
    fn root_of(&mut self, body: u32) -> Option<u32> {
        let mut place = self.places.get(body as usize).copied().filter(|&place| place != NONE)?;
        while self.sets[place as usize].parent != place {
            let grandparent = self.sets[self.sets[place as usize].parent as usize].parent;
            (self.sets[place as usize].parent, place) = (grandparent, grandparent);
        }
        Some(place)
    }

    /// Makes one set of a link's bodies, unless that would have more than `most_contacts`.
    #[inline]
    fn unite(&mut self, link: &Link, most_contacts: u32) -> Option<()> {
        let (a, b) = (self.root_of(link.bodies[0])?, self.root_of(link.bodies[1])?);
        let (root, other) = (a.min(b) as usize, a.max(b) as usize);
        if root != other {
            let (kept, joined) = (self.sets[root], self.sets[other]);
            let contacts = Some(kept.contacts + joined.contacts + u32::from(link.is_contact()))
                .filter(|&it| it <= most_contacts)?;
            self.sets[root] =
                Set { bodies: kept.bodies + joined.bodies, links: kept.links + joined.links, contacts, ..kept };
            self.sets[other].parent = root as u32;
        }
        self.sets[root].links += 1;
        Some(())
    }

    /// The set that has all of a link's bodies that can still join a cluster.
    #[inline]
    fn set_of(&mut self, link: &Link) -> Option<u32> {
        match link.bodies.map(|body| self.root_of(body)) {
            [Some(a), Some(b)] => (a == b).then_some(a),
            [a, b] => a.or(b),
        }
    }

    /// Decides what each strained set may cost, and says whether any is to be tried. Only a cluster can bounce, so
    /// among `parts` a bounce is worth any cost.
    fn weigh_sets(&mut self, parts: bool) -> bool {
        for index in 0..self.seeds.len() {
            let Seed { link, strain, urgency } = self.seeds[index];
            if let Some(root) = self.set_of(&link) {
                // Whole numbers, so that the order of the sum does not matter.
                let set = &mut self.sets[root as usize];
                set.strain = set.strain.saturating_add((strain + 0.5).max(1.0) as u32);
                set.must_bounce |= parts && urgency == Urgency::Bounce;
            }
        }
        self.sets.iter_mut().filter(|set| set.strain > 0).for_each(|set| set.weigh(self.price));
        self.sets.iter().any(|set| set.work.is_some())
    }

    #[inline]
    fn choose(&mut self, link: Link) {
        if let Some(root) = self.set_of(&link).filter(|&root| self.sets[root as usize].work.is_some()) {
            self.chosen.push((root, link));
        }
    }

    /// Makes a cluster of each set of the chosen links that is sparse enough.
    fn form(&mut self, state: &State, is_whole: bool) {
        self.chosen.sort_unstable();
        self.nodes.clear();
        self.nodes.resize(state.bodies.awake.len(), NONE);
        let (chosen, mut restless) = (std::mem::take(&mut self.chosen), std::mem::take(&mut self.restless));
        let (contacts, mut end) = (|links: &[(u32, Link)]| links.iter().filter(|it| it.1.is_contact()).count(), 0);
        for links in chosen.chunk_by(|a, b| a.0 == b.0) {
            let Set { bodies, strain, must_bounce, .. } = self.sets[links[0].0 as usize];
            end += links.len();
            let moving = links.iter().filter(|(_, link)| link.is_contact() && is_restless(state, link)).count() as u32;
            let has_joints = !links[0].1.is_contact();
            if must_bounce || moving == 0 || has_joints && state.bodies.awake.len() <= UNRATIONED_WORLD {
                self.form_one(links, is_whole);
            } else if has_joints || bodies <= FEW_BODIES || moving <= FEW_RESTLESS + strain / STRAIN_PER_RESTLESS {
                restless.push((strain / contacts(links) as u32, end - links.len()..end));
            }
        }
        restless.sort_unstable_by_key(|(strain, links)| (u32::MAX - strain, links.start));
        for links in restless.drain(..).map(|(_, links)| &chosen[links]) {
            let (count, joints) = (contacts(links), &links[..links.len() - contacts(links)]);
            if count <= self.budget {
                self.budget -= if self.form_one(links, is_whole) { count } else { 0 };
            } else if !is_whole && !joints.is_empty() && self.price == 1.0 {
                // Joints alone are as cheap as a calm set.
                self.form_one(joints, false);
            }
        }
        (self.chosen, self.restless) = (chosen, restless);
    }

    /// Says whether the set was sparse enough.
    fn form_one(&mut self, links: &[(u32, Link)], is_whole: bool) -> bool {
        self.list.resize_with(self.list.len().max(self.count + 1), Cluster::default);
        let (cluster, work) = (&mut self.list[self.count], self.sets[links[0].0 as usize].work);
        let Cluster { system, members, ties, .. } = cluster;
        system.clear();
        members.clear();
        ties.clear();
        for &(_, link) in links {
            let nodes = link.bodies.map(|body| {
                let place = self.places.get(body as usize).copied().unwrap_or(NONE);
                let Some(node) = self.nodes.get_mut(place as usize) else { return NONE };
                if *node == NONE {
                    *node = members.len() as u32;
                    members.push(Member::waiting(body));
                }
                *node
            });
            system.edges.push(Edge { nodes, ..Edge::default() });
            ties.push(Tie { link, kind: Kind::Joint(Joint::default()), stiffness: Stiffness::default() });
        }
        let is_sparse = system.order(members.len(), &mut self.ordering, work.unwrap_or(0) as usize);
        if is_sparse {
            members.iter().for_each(|member| self.places[member.slot as usize] = NONE);
            (cluster.is_whole, self.count) = (is_whole, self.count + 1);
        }
        is_sparse
    }
}
