//! Sorts the awake joints into blocks.
//!
//! A plan follows from the state alone, and not from poses or from the edits that led to it, so one that is made again
//! after a restore is the same. An edit refills only the blocks near it.

use std::ops::Range;

use sinew_core::lanes::BLOCK;
use sinew_core::zone;

use super::lanes::Block;
use super::palettes::Palettes;
use crate::joint::Joints;
use crate::joint::journal::Edit;
use crate::joint::layout::Pattern;
use crate::store::Bodies;
use crate::wide::Slots;

/// One slot in this many starts a new block wherever it stands, so a joint that comes or goes shifts no more than about
/// that many others. Each such start leaves half a block empty.
const SLOTS_PER_START: u32 = 512;
/// 2³² over the golden ratio, whose multiples spread evenly at any stride.
const SCATTER: u32 = 0x9E37_79B9;

/// A joint on its way into a block. Sorting brings those together that can share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    colour: u32,
    pattern: Pattern,
    joint: u32,
}

/// The tickets of each block.
fn by_block(tickets: &[Ticket]) -> impl Iterator<Item = &[Ticket]> {
    let starts_block = |ticket: &Ticket| ticket.joint.wrapping_mul(SCATTER) < u32::MAX / SLOTS_PER_START;
    let runs = tickets.chunk_by(move |a, b| (a.colour, a.pattern) == (b.colour, b.pattern) && !starts_block(b));
    runs.flat_map(|run| run.chunks(BLOCK))
}

/// Blocks in colours, within which no two joints share a dynamic body.
#[derive(Default)]
pub(super) struct Plan {
    /// Boxed, since a block is too large to move when one before it comes or goes.
    blocks: Vec<Box<Block>>,
    colours: Vec<Range<usize>>,
    /// Sorted.
    tickets: Vec<Ticket>,
    /// By joint: its block times [`BLOCK`], plus its lane. What it says of a joint that is in none means nothing.
    places: Vec<u32>,
    palettes: Palettes,
    /// Kept so that growing back costs nothing.
    spare: Vec<Box<Block>>,
    // Buffers.
    /// The joints that have been coloured anew, as a list and by slot, and the tickets of those that got a colour.
    painted: Vec<u32>,
    is_painted: Vec<bool>,
    new_tickets: Vec<Ticket>,
    /// The blocks whose joints are as they were, at their old places and at their new ones.
    old: Vec<Option<Box<Block>>>,
    kept: Vec<Option<Box<Block>>>,
}

impl Plan {
    pub(super) fn blocks(&self) -> &[Box<Block>] {
        &self.blocks
    }

    pub(super) fn blocks_mut(&mut self) -> &mut [Box<Block>] {
        &mut self.blocks
    }

    pub(super) fn for_each_colour(&mut self, mut visit: impl FnMut(&mut [Box<Block>])) {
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

    /// The same for any joint, if it has that one.
    pub(super) fn find(&self, joint: u32) -> Option<(usize, usize)> {
        let (index, lane) = self.place(joint);
        self.blocks()
            .get(index)
            .filter(|block| lane < block.count && block.joints.0[lane] == joint)
            .map(|_| (index, lane))
    }

    /// Takes in the joints' journal, and says how many blocks it had to fill.
    pub(super) fn update(&mut self, joints: &mut Joints, bodies: &Bodies) -> usize {
        self.places.resize(joints.descriptions.len(), 0);
        self.is_painted.resize(joints.descriptions.len(), false);
        for joint in joints.journal.of_kind(Edit::Values).into_iter().flatten() {
            let (block, lane) = self.place(joint);
            if let Some(block) = self.blocks.get_mut(block).filter(|block| block.joints.0[lane] == joint) {
                block.has_old_values = true;
            }
        }
        match joints.journal.of_kind(Edit::Build) {
            Some(changed) => self.paint(joints, bodies, changed),
            None => {
                self.tickets.clear();
                self.colours.clear();
                self.spare.append(&mut self.blocks);
                let awake = bodies.awake.iter().filter(|&&body| bodies.is_dynamic(body));
                self.paint(joints, bodies, awake.flat_map(|&body| joints.of_body(body)));
            }
        }
        joints.journal.clear(joints.descriptions.len());
        if self.painted.is_empty() {
            return 0;
        }
        zone!("plan_joints");
        self.merge_tickets();
        let filled = self.fill_blocks(joints, bodies);
        self.painted.drain(..).for_each(|joint| self.is_painted[joint as usize] = false);
        filled
    }

    fn paint(&mut self, joints: &Joints, bodies: &Bodies, changed: impl Iterator<Item = u32>) {
        self.palettes.update((joints, bodies), changed, |joint, colour| {
            self.painted.push(joint);
            self.is_painted[joint as usize] = true;
            self.new_tickets.extend(colour.map(|colour| Ticket { colour, pattern: joints.link(joint).pattern, joint }));
        });
    }

    fn merge_tickets(&mut self) {
        self.tickets.retain(|ticket| !self.is_painted[ticket.joint as usize]);
        self.new_tickets.sort_unstable();
        let mut end = self.tickets.len();
        self.tickets.extend_from_slice(&self.new_tickets);
        while let Some(ticket) = self.new_tickets.pop() {
            let (start, before) = (self.tickets[..end].partition_point(|old| *old < ticket), self.new_tickets.len());
            self.tickets.copy_within(start..end, start + before + 1);
            (self.tickets[start + before], end) = (ticket, start);
        }
    }

    fn fill_blocks(&mut self, joints: &Joints, bodies: &Bodies) -> usize {
        self.old.extend(self.blocks.drain(..).map(Some));
        for tickets in by_block(&self.tickets) {
            let is_same = |(ticket, &joint): (&Ticket, &u32)| ticket.joint == joint && !self.is_painted[joint as usize];
            let holds =
                |block: &Block| block.count == tickets.len() && tickets.iter().zip(&block.joints.0).all(is_same);
            let old = self.old.get_mut(self.places[tickets[0].joint as usize] as usize / BLOCK);
            self.kept.push(old.and_then(|old| old.take_if(|block| holds(block))));
        }
        self.spare.extend(self.old.drain(..).flatten());

        let (mut filled, mut colour) = (0, None);
        self.colours.clear();
        for (index, (tickets, kept)) in by_block(&self.tickets).zip(self.kept.drain(..)).enumerate() {
            self.blocks.push(kept.unwrap_or_else(|| {
                let mut block = self.spare.pop().unwrap_or_default();
                block.load(Slots::of(tickets, |ticket| ticket.joint), tickets.len(), joints, bodies);
                filled += 1;
                block
            }));
            for (place, ticket) in ((index * BLOCK) as u32..).zip(tickets) {
                self.places[ticket.joint as usize] = place;
            }
            match self.colours.last_mut().filter(|_| colour == Some(tickets[0].colour)) {
                Some(blocks) => blocks.end += 1,
                None => self.colours.push(index..index + 1),
            }
            colour = Some(tickets[0].colour);
        }
        // The next restore puts them all aside.
        self.spare.reserve(self.blocks.len());
        filled
    }
}

#[cfg(test)]
mod tests {
    use sinew_core::Random;

    use super::*;
    use crate::{Body, BodyId, BodyKind, Joint, Physics, Shape};

    fn balls(physics: &mut Physics, count: usize) -> Vec<BodyId> {
        let ball = Shape::sphere(0.1).unwrap();
        (0..count).map(|x| physics.add_body([x as f32, 0.0, 0.0], Body::dynamic(), [ball.clone()]).unwrap()).collect()
    }

    fn update(plan: &mut Plan, physics: &mut Physics) -> usize {
        plan.update(&mut physics.state.joints, &physics.state.bodies)
    }

    #[test]
    fn a_plan_owes_nothing_to_the_edits_that_led_to_it() {
        let (mut physics, mut plan, mut random) = (Physics::new(), Plan::default(), Random::new(3));
        let (bodies, mut joints) = (balls(&mut physics, 200), Vec::new());
        for _ in 0..1500 {
            for _ in 0..=random.below(4) {
                // The first body is a hub, with more joints than there are bits in a palette.
                let (a, b) = (bodies[random.below(bodies.len()) * random.below(3).min(1)], bodies[random.below(200)]);
                let body = physics.body(b).unwrap();
                let joint = [Joint::ball([0.0; 3]), Joint::fixed([0.0; 3])][random.below(2)];
                match random.below(12) {
                    0 => physics.set_body(b, body.enabled(random.below(4) > 0)).unwrap(),
                    1 => {
                        let kind = [BodyKind::Static, BodyKind::Dynamic][random.below(4).min(1)];
                        physics.set_body(b, Body { kind, ..body }).unwrap();
                    }
                    2 if physics.state.bodies.is_awake(b.slot) => physics.state.put_to_sleep(b.slot, b.slot),
                    3..7 if !joints.is_empty() => {
                        physics.remove_joint(joints.swap_remove(random.below(joints.len()))).unwrap();
                    }
                    _ => joints.push(physics.add_joint((a != b).then_some(a), b, joint).unwrap()),
                }
            }
            update(&mut plan, &mut physics);
            let (mut afresh, state) = (Plan::default(), &physics.state);
            afresh.update(&mut state.joints.clone(), &state.bodies);
            let lanes = |plan: &Plan| Vec::from_iter(plan.blocks.iter().map(|it| (it.joints.0, it.layout.pattern)));
            assert_eq!(
                (&plan.tickets, &plan.colours, lanes(&plan)),
                (&afresh.tickets, &afresh.colours, lanes(&afresh))
            );
            assert!(plan.joints().all(|joint| plan.place(joint) == afresh.place(joint)));
            for body in [bodies[0], bodies[random.below(bodies.len())]] {
                let mut own =
                    Vec::from_iter(state.joints.slots().filter(|&it| state.joints.ends(it).contains(&body.slot)));
                own.reverse();
                assert_eq!(Vec::from_iter(state.joints.of_body(body.slot)), own);
            }
            for colour in plan.tickets.chunk_by(|a, b| a.colour == b.colour) {
                let ends = colour.iter().flat_map(|ticket| state.joints.ends(ticket.joint));
                let mut ends = Vec::from_iter(ends.filter(|&it| it != u32::MAX && state.bodies.is_dynamic(it)));
                ends.sort_unstable();
                assert!(ends.is_sorted_by(|a, b| a < b));
            }
        }
        assert!(plan.tickets.iter().any(|ticket| ticket.colour > u64::BITS));
    }

    #[test]
    fn one_edit_refills_no_more_blocks_in_a_larger_world() {
        for count in [2000, 20_000] {
            let (mut physics, mut plan) = (Physics::new(), Plan::default());
            let bobs = balls(&mut physics, count);
            let joints = Vec::from_iter(bobs.iter().map(|&bob| physics.add_joint(None, bob, Joint::ball([0.0; 3]))));
            assert!(update(&mut plan, &mut physics) >= count / BLOCK);
            for index in [1, count / 2, count - 1] {
                physics.remove_joint(joints[index].clone().unwrap()).unwrap();
                assert!(update(&mut plan, &mut physics) <= 2 * SLOTS_PER_START as usize / BLOCK);
            }
            let retuned = joints[7].clone().unwrap();
            physics.set_joint(retuned, Joint::ball([1.0; 3])).unwrap();
            assert_eq!(update(&mut plan, &mut physics), 0);
            assert_eq!(plan.blocks.iter().filter(|block| block.has_old_values).count(), 1);
        }
    }
}
