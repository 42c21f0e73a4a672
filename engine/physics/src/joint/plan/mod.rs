//! Sorts the awake joints into islands, chooses how each is solved, and fills the blocks.
//!
//! A plan lasts until the awake joints change. It follows from the state alone, and not from poses, so one that is
//! made again after a restore is the same.

mod island;
mod method;

use std::ops::Range;

pub(super) use island::Island;
use method::{Chooser, Method};
use sinew_core::lanes::BLOCK;

use super::Joints;
use super::direct::DirectIsland;
use super::lanes::{Block, EFFORTS};
use super::layout::Pattern;
use super::mend::Limbs;
use crate::store::Bodies;
use crate::wide::Slots;

/// A joint on its way into a block. Sorting brings those together that can share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub(super) colour: u32,
    pub(super) pattern: Pattern,
    pub(super) joint: u32,
    /// Whether its strain has a say in how its island is solved.
    pub(super) watched: bool,
}

/// Blocks in colours, within which no two joints share a dynamic body.
#[derive(Default)]
pub(super) struct Schedule {
    /// It keeps its spare tail, so that growing back costs nothing.
    blocks: Vec<Block>,
    colours: Vec<Range<usize>>,
    pub(super) tickets: Vec<Ticket>,
}

impl Schedule {
    pub(super) fn blocks(&self) -> &[Block] {
        &self.blocks[..self.colours.last().map_or(0, |colour| colour.end)]
    }

    pub(super) fn blocks_mut(&mut self) -> &mut [Block] {
        let count = self.blocks().len();
        &mut self.blocks[..count]
    }

    pub(super) fn for_each_colour(&mut self, mut visit: impl FnMut(&mut [Block])) {
        for colour in &self.colours {
            visit(&mut self.blocks[colour.clone()]);
        }
    }

    /// Puts the tickets' joints into blocks.
    pub(super) fn fill(&mut self, joints: &Joints, bodies: &Bodies) {
        self.tickets.sort_unstable();
        self.colours.clear();
        let mut count = 0;
        for colour in self.tickets.chunk_by(|a, b| a.colour == b.colour) {
            let first = count;
            for tickets in colour.chunk_by(|a, b| a.pattern == b.pattern).flat_map(|alike| alike.chunks(BLOCK)) {
                self.blocks.resize_with(self.blocks.len().max(count + 1), Block::default);
                self.blocks[count].load(Slots::of(tickets, |ticket| ticket.joint), tickets.len(), joints, bodies);
                self.blocks[count].watched =
                    tickets.iter().rev().fold(0, |lanes, ticket| lanes << 1 | u32::from(ticket.watched));
                count += 1;
            }
            self.colours.push(first..count);
        }
    }
}

#[derive(Default)]
pub(super) struct Plan {
    /// The islands that are solved one joint at a time, for each of the [`EFFORTS`].
    pub(super) iterated: [Schedule; EFFORTS.len()],
    /// It keeps its spare tail too.
    direct: Vec<DirectIsland>,
    direct_count: usize,
    pub(super) limbs: Limbs,
    /// Whether a limb shares an island with other joints, so that its frames had a say in the method.
    pub(super) weighed_limbs: bool,
    seeds: Vec<u32>,
    island: Island,
    chooser: Chooser,
    /// For each of an island's bodies, a bit for each colour that one of its joints has.
    taken: Vec<u64>,
}

impl Plan {
    pub(super) fn direct(&mut self) -> &mut [DirectIsland] {
        &mut self.direct[..self.direct_count]
    }

    pub(super) fn make(&mut self, joints: &Joints, bodies: &Bodies) {
        self.seeds.clear();
        let is_joined = |&&body: &&u32| joints.first_of(body).is_some() && bodies.is_dynamic(body);
        self.seeds.extend(bodies.awake.iter().filter(is_joined));
        self.seeds.sort_unstable();
        self.iterated.iter_mut().for_each(|schedule| schedule.tickets.clear());
        (self.direct_count, self.weighed_limbs) = (0, false);
        self.limbs.clear(joints.descriptions.len());
        self.island.forget(&self.seeds, bodies);
        for index in 0..self.seeds.len() {
            if !self.island.explore(self.seeds[index], joints, bodies) {
                continue;
            }
            let edges = || self.island.edges.iter().rev().map(|edge| edge.joint);
            let limb_passes = || edges().map(|joint| joints.get(joint).limb);
            let (method, watched) = match limb_passes().try_fold(0, |most, passes| Some(passes?.max(most))) {
                Some(passes) => {
                    self.limbs.add_island(edges());
                    (Method::Iterated(EFFORTS.partition_point(|effort| effort.passes < passes)), false)
                }
                None => {
                    self.weighed_limbs |= limb_passes().any(|passes| passes.is_some());
                    self.chooser.choose(&self.island, joints, bodies)
                }
            };
            match method {
                Method::Iterated(effort) => {
                    colour(&self.island, watched, joints, &mut self.taken, &mut self.iterated[effort].tickets);
                }
                Method::Direct => {
                    self.direct.resize_with(self.direct.len().max(self.direct_count + 1), DirectIsland::default);
                    self.direct[self.direct_count].assign(&self.island, watched, joints, bodies);
                    self.direct_count += 1;
                }
            }
        }
        self.iterated.iter_mut().for_each(|schedule| schedule.fill(joints, bodies));
    }
}

/// Gives each joint the first colour that its bodies lack. Past the last, each has one to itself within its island.
fn colour(island: &Island, watched: bool, joints: &Joints, taken: &mut Vec<u64>, tickets: &mut Vec<Ticket>) {
    taken.clear();
    taken.resize(island.nodes.len(), 0);
    let mut next_spare = u64::BITS..;
    for edge in island.edges.iter().rev() {
        let free = !edge.ends().fold(0, |colours, node| colours | taken[node]);
        let colour = if free == 0 { next_spare.next().unwrap_or(u32::MAX) } else { free.trailing_zeros() };
        for node in edge.ends() {
            taken[node] |= 1u64.unbounded_shl(colour);
        }
        tickets.push(Ticket { colour, pattern: joints.link(edge.joint).pattern, joint: edge.joint, watched });
    }
}
