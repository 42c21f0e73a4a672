//! Colours the awake joints and fills the blocks.
//!
//! A plan lasts until the awake joints change. It follows from the state alone, and not from poses, so one that is
//! made again after a restore is the same.

use std::ops::Range;

use sinew_core::lanes::BLOCK;

use super::Joints;
use super::lanes::Block;
use super::layout::Pattern;
use super::store::WORLD;
use crate::store::Bodies;
use crate::wide::Slots;

/// A joint on its way into a block. Sorting brings those together that can share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    colour: u32,
    pattern: Pattern,
    joint: u32,
}

/// The colours that a body's joints have.
#[derive(Debug, Clone, Copy, Default)]
struct Palette {
    /// A bit for each of the first 64.
    first: u64,
    /// How many past those it cannot use.
    further: u32,
}

/// Blocks in colours, within which no two joints share a dynamic body.
#[derive(Default)]
pub(super) struct Plan {
    /// It keeps its spare tail, so that growing back costs nothing.
    blocks: Vec<Block>,
    colours: Vec<Range<usize>>,
    tickets: Vec<Ticket>,
    /// By joint: its block times [`BLOCK`], plus its lane.
    places: Vec<u32>,
    /// By body.
    palettes: Vec<Palette>,
}

impl Plan {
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

    /// The slots of its joints.
    pub(super) fn joints(&self) -> impl Iterator<Item = u32> {
        self.tickets.iter().map(|ticket| ticket.joint)
    }

    /// The block and lane of one of its joints.
    #[inline]
    pub(super) fn place(&self, joint: u32) -> (usize, usize) {
        let place = self.places[joint as usize] as usize;
        (place / BLOCK, place % BLOCK)
    }

    pub(super) fn make(&mut self, joints: &Joints, bodies: &Bodies) {
        self.list(joints, bodies);
        self.colour(joints, bodies);
        self.tickets.sort_unstable();
        self.places.resize(joints.descriptions.len(), 0);
        self.colours.clear();
        let mut count = 0;
        for colour in self.tickets.chunk_by(|a, b| a.colour == b.colour) {
            let first = count;
            for tickets in colour.chunk_by(|a, b| a.pattern == b.pattern).flat_map(|alike| alike.chunks(BLOCK)) {
                self.blocks.resize_with(self.blocks.len().max(count + 1), Block::default);
                self.blocks[count].load(Slots::of(tickets, |ticket| ticket.joint), tickets.len(), joints, bodies);
                for (place, ticket) in ((count * BLOCK) as u32..).zip(tickets) {
                    self.places[ticket.joint as usize] = place;
                }
                count += 1;
            }
            self.colours.push(first..count);
        }
    }

    /// Lists the joints between enabled bodies of which one is dynamic and awake, by slot.
    fn list(&mut self, joints: &Joints, bodies: &Bodies) {
        self.tickets.clear();
        self.palettes.resize(bodies.links.len(), Palette::default());
        for &body in bodies.awake.iter().filter(|&&body| bodies.is_dynamic(body)) {
            self.palettes[body as usize] = Palette::default();
            for joint in joints.of_body(body) {
                let link = joints.link(joint);
                let partner = link.partner_of(body);
                let is_own =
                    |partner| bodies.info(partner).body.enabled && (!bodies.is_dynamic(partner) || body < partner);
                if partner == WORLD || is_own(partner) {
                    self.tickets.push(Ticket { colour: 0, pattern: link.pattern, joint });
                }
            }
        }
        self.tickets.sort_unstable_by_key(|ticket| ticket.joint);
    }

    /// Gives each joint the first colour that its dynamic bodies lack.
    fn colour(&mut self, joints: &Joints, bodies: &Bodies) {
        for ticket in &mut self.tickets {
            let ends = joints.link(ticket.joint).bodies.into_iter();
            let ends = ends.filter(|&body| body != WORLD && bodies.is_dynamic(body)).map(|body| body as usize);
            let free = !ends.clone().fold(0, |colours, body| colours | self.palettes[body].first);
            if free == 0 {
                let further = ends.clone().fold(0, |most, body| self.palettes[body].further.max(most));
                ticket.colour = u64::BITS + further;
                ends.for_each(|body| self.palettes[body].further = further + 1);
            } else {
                ticket.colour = free.trailing_zeros();
                ends.for_each(|body| self.palettes[body].first |= 1 << ticket.colour);
            }
        }
    }
}
