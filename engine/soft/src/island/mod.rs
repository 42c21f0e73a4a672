//! Soft bodies that may touch, and the rigid bodies about them, through one step.
//!
//! Elastic forces are explicit, in sub-steps so short that no wave crosses an element in one. So a material is exactly as
//! stiff as it says, and momentum is kept. Contacts and pins are impulses in the same sub-steps.

mod candidate;
mod clock;
mod contact;
mod floor;
mod fluid;
mod gap;
mod leaves;
mod nodes;
mod obstacle;
mod pairs;
mod planes;
mod proxy;
mod rigid;
mod search;
mod solve;
mod squeeze;
mod sub_step;
mod support;
mod water;

use std::ops::Range;

use clock::Clock;
use contact::Contact;
pub(crate) use contact::{Other, Touch};
pub(crate) use fluid::Drag;
use glam::{Mat3, Vec3A};
pub(crate) use nodes::{Limit, Nodes};
pub(crate) use obstacle::Obstacle;
pub(crate) use proxy::Proxy;
use sinew_core::lanes::{BLOCK, Column};
use sinew_core::{SimdLevel, Team, dispatch};
use solve::HeldNode;
pub(crate) use support::{Bound, Support};
pub use water::Fluid;

use crate::asset::Asset;
use crate::description::Conditions;
use crate::elements::Axes;
use crate::mesh::{Mesh, PatchState};

/// The motion of a body's nodes. Positions are from a point near its middle.
#[derive(Clone, Copy)]
pub(crate) struct Motion<'a> {
    pub(crate) positions: &'a [Vec3A],
    pub(crate) velocities: &'a [Vec3A],
    /// See [`nodes::NodeBlock::lead`]. It may be empty.
    pub(crate) leads: &'a [Vec3A],
}

/// A soft body in an island.
pub(crate) struct Member {
    /// Whether it moves enough to wake what it touches.
    pub(crate) is_restless: bool,
    pub(crate) mesh: Asset<Mesh>,
    pub(crate) conditions: Conditions,
    /// Of its middle, from the island's origin.
    pub(crate) offset: Vec3A,
    /// The rigid motion that is nearest to its own, which viscosity leaves alone.
    pub(crate) velocity: Vec3A,
    pub(crate) spin: Vec3A,
    /// Its viscosity over its stiffness, and the time in which that takes hold, in seconds.
    pub(crate) viscosity: [f32; 2],
    /// Of its rest lengths.
    pub(crate) scale: f32,
    /// How fast a rope is paid out, in m/s. Its mesh has the length with which the step ends.
    pub(crate) reeled: Vec3A,
    /// How far its surface lies from its nodes, in metres.
    pub(crate) radius: f32,
    /// Whether its edges and faces meet obstacles, and not its nodes alone.
    pub(crate) has_faces: bool,
    /// Empty if nothing is.
    pub(crate) torn: Vec<bool>,
    pub(crate) place: Place,
}

/// What an island knows of a member.
#[derive(Default)]
pub(crate) struct Place {
    pub(crate) blocks: Range<usize>,
    runs: Range<usize>,
    obstacles: Range<usize>,
    /// What water adds to the square of its highest angular frequency, in 1/s².
    bobbing: f32,
}

/// One patch of a member, through the step.
#[derive(Default)]
struct Run {
    member: usize,
    patch: usize,
    state: PatchState,
    /// The square of its highest angular frequency so far, in 1/s².
    stiffest: f32,
    /// Of its fastest node against the island, in m/s.
    speed: f32,
}

#[derive(Default)]
pub(crate) struct Island {
    level: SimdLevel,
    pub(crate) members: Vec<Member>,
    pub(crate) nodes: Nodes,
    /// Where the elements see the nodes, from their members' middles.
    positions: Axes,
    /// It keeps its spare tail, so that growing back costs nothing.
    runs: Vec<Run>,
    /// For each run, by lane: the angular impulse that its elements have taken by pushing nodes where those are not, in N·m·s.
    owed: Vec<[Column; 3]>,
    pub(crate) proxies: Vec<Proxy>,
    pub(crate) supports: Vec<Support>,
    obstacles: Vec<Obstacle>,
    /// In order of node.
    pins: Vec<HeldNode>,
    pub(crate) limits: Vec<Limit>,
    /// The area at each node, along its normal, in m². Only some members' are filled in.
    pub(crate) areas: Vec<Vec3A>,
    rigid: rigid::Search,
    pairs: pairs::Search,
    squeeze: squeeze::Squeeze,
    pub(crate) touches: Vec<Touch>,
    /// Of the step, and of what is left of it.
    seconds: f32,
    left: f32,
    /// Speeds are measured against this.
    velocity: Vec3A,
    /// The least of its members', in metres.
    spacing: f32,
    radius: f32,
}

impl Member {
    pub(crate) fn first_node(&self) -> u32 {
        (self.place.blocks.start * BLOCK) as u32
    }

    fn is_torn(&self, part: u32) -> bool {
        self.torn.get(part as usize) == Some(&true)
    }
}

impl Island {
    pub(crate) fn clear(&mut self, level: SimdLevel, seconds: f32) {
        self.members.clear();
        self.nodes.blocks.clear();
        self.positions.iter_mut().for_each(Vec::clear);
        self.proxies.clear();
        self.supports.clear();
        self.obstacles.clear();
        self.pins.clear();
        self.limits.clear();
        self.areas.clear();
        self.touches.clear();
        self.rigid.clear();
        self.pairs.clear();
        self.squeeze.scaled.clear();
        (self.level, self.seconds, self.left) = (level, seconds, seconds);
        (self.spacing, self.radius) = (f32::INFINITY, f32::INFINITY);
    }

    /// Whether anything that cannot be pushed takes part, so that it need not keep its momentum.
    pub(crate) fn is_anchored(&self) -> bool {
        self.proxies.iter().any(|proxy| !proxy.is_loose) || self.supports.iter().any(Support::is_anchored)
    }

    fn owner(&self, node: u32) -> &Member {
        &self.members[self.members.partition_point(|member| member.first_node() <= node) - 1]
    }

    fn run_count(&self) -> usize {
        self.members.last().map_or(0, |member| member.place.runs.end)
    }

    /// What is added from here on belongs to this member. `stiffening` is as its last step left it.
    pub(crate) fn add(&mut self, mut member: Member, motion: Motion<'_>, (dents, stiffening): (&[Mat3], f32)) {
        let (first_block, first_run, mesh) = (self.nodes.blocks.len(), self.run_count(), &*member.mesh);
        dispatch!(self.level, simd => self.nodes.add(simd, (member.offset, motion), &mesh.masses, &mut self.positions));
        let (blocks, runs) = (first_block..self.nodes.blocks.len(), first_run..first_run + mesh.patches.len());
        self.runs.resize_with(self.runs.len().max(runs.end), Run::default);
        for (patch, run) in self.runs[runs.clone()].iter_mut().enumerate() {
            (run.member, run.patch, run.stiffest) = (self.members.len(), patch, stiffening * mesh.stiffest);
            mesh.patches[patch].load(&mut run.state, &member.torn, dents);
        }
        (self.spacing, self.radius) =
            (self.spacing.min(mesh.surface.spacing * member.scale), self.radius.min(member.radius));
        member.place =
            Place { blocks, runs, obstacles: self.obstacles.len()..self.obstacles.len(), ..Place::default() };
        self.members.push(member);
    }

    pub(crate) fn add_obstacle(&mut self, obstacle: Obstacle) {
        self.obstacles.push(obstacle);
        if let Some(member) = self.members.last_mut() {
            member.place.obstacles.end = self.obstacles.len();
        }
    }

    /// Fixes a node of the latest member to a point in a proxy's frame.
    pub(crate) fn add_pin(&mut self, node: u32, proxy: usize, anchor: Vec3A) {
        let node = node + self.members.last().map_or(0, Member::first_node);
        self.pins.push(HeldNode { node, proxy, anchor });
        self.nodes.pin(node, self.proxies[proxy].is_loose);
    }

    /// To be called once all is added. It finds the first contacts.
    pub(crate) fn begin(&mut self, team: &Team<'_>) {
        self.owed.clear();
        self.owed.resize(self.run_count(), Default::default());
        self.pins.sort_by_key(|pin| pin.node);
        self.positions.iter_mut().for_each(|list| list.extend([0.0; BLOCK]));
        self.velocity = self.members.iter().map(|member| member.velocity).sum::<Vec3A>() / self.members.len() as f32;
        for index in 0..self.run_count() {
            let (run, velocity) = (&mut self.runs[index], self.velocity);
            let member = &self.members[run.member];
            let own = &self.nodes.blocks[member.place.blocks.clone()][member.mesh.patches[run.patch].blocks.clone()];
            run.speed = dispatch!(self.level, simd => nodes::top_speed(simd, own, velocity));
        }
        self.clear_rigid_search();
        self.find_contacts(team, self.speed(), self.rate().recip().min(self.left));
    }

    /// Takes up the rigid bodies' motion, as a sub-step of their solver begins.
    pub(crate) fn follow(&mut self, bodies: &sinew_physics::SolverBodies<'_>, origin: glam::DVec3) {
        self.proxies.iter_mut().for_each(|proxy| proxy.follow(bodies, origin, self.velocity));
        let seconds = self.rate().recip();
        self.supports.iter_mut().for_each(|support| support.follow(&self.proxies, seconds));
    }

    /// To be called once the step is over, before `touches` are read.
    pub(crate) fn end(&mut self) {
        self.note_rigid_touches();
        self.note_pair_touches();
        self.note_floor_touches();
    }

    /// Writes how far each of a member's nodes has come, its velocity and its lead.
    pub(crate) fn read(&self, member: &Member, lists: [&mut [Vec3A]; 3]) {
        dispatch!(self.level, simd => self.nodes.read(simd, member.place.blocks.start, lists));
    }

    /// Forces within a body have no torque, but those on nodes that are seen at their leads do. This takes that back, in N·m·s.
    ///
    /// What is held gets none. It keeps no angular momentum anyway, and a load may stress it so far beyond its own inertia
    /// that an impulse which comes a step late would feed itself.
    pub(crate) fn owed_to(&self, member: &Member) -> Vec3A {
        let is_free = self.pins.is_empty() && self.supports.is_empty() && self.proxies.iter().all(|it| it.is_loose);
        // Pieces that have torn apart do not turn as one.
        if !is_free || !member.torn.is_empty() {
            return Vec3A::ZERO;
        }
        let sums = self.owed[member.place.runs.clone()].iter().map(|it| it.map(|column| column.0.iter().sum::<f32>()));
        sums.map(Vec3A::from).sum()
    }

    /// Gives a member's dents back, visits its torn parts, and says how many times as stiff as at rest it was.
    pub(crate) fn store(&self, member: &Member, dents: &mut [Mat3], mut tear: impl FnMut(usize)) -> f32 {
        let runs = self.runs[member.place.runs.clone()].iter().zip(&member.mesh.patches);
        runs.fold(1.0, |stiffening, (run, patch)| {
            patch.store(&run.state, dents, &mut tear);
            run.state.stiffening.max(stiffening)
        })
    }
}
