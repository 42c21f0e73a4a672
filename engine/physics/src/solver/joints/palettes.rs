//! Colours the awake joints so that no two of one colour share a dynamic body.
//!
//! Each joint takes the first colour that the lower slots of its bodies lack. So a change can only reach higher slots,
//! and is followed along the bodies' lists for as long as it makes a difference.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::joint::Joints;
use crate::joint::store::WORLD;
use crate::lists::NONE;
use crate::store::Bodies;

/// The colours that some of a body's joints have.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Palette {
    /// A bit for each of the first 64.
    first: u64,
    /// How many past those it cannot use.
    further: u32,
}

#[derive(Default)]
pub(super) struct Palettes {
    /// By joint and side: that body's colours up to and including the joint. It holds only for awake dynamic bodies.
    up_to: Vec<[Palette; 2]>,
    /// The joints that have changed, highest first, and those that a change has reached.
    changed: Vec<u32>,
    reached: BinaryHeap<Reverse<u32>>,
    /// By joint: whether it is in either.
    is_due: Vec<bool>,
}

impl Palettes {
    /// Calls `paint(joint, colour)` in order of slot, for the `changed` joints and any that they affect. One that is
    /// gone, asleep or on a disabled body has no colour.
    pub(super) fn update(
        &mut self,
        (joints, bodies): (&Joints, &Bodies),
        changed: impl Iterator<Item = u32>,
        mut paint: impl FnMut(u32, Option<u32>),
    ) {
        self.up_to.resize(joints.descriptions.len(), Default::default());
        self.is_due.resize(joints.descriptions.len(), false);
        self.changed.extend(changed.filter(|&joint| !std::mem::replace(&mut self.is_due[joint as usize], true)));
        self.changed.sort_unstable_by_key(|&joint| Reverse(joint));
        while let Some(joint) = self.next_due() {
            self.is_due[joint as usize] = false;
            let is_living = joints.descriptions[joint as usize].is_some();
            paint(joint, is_living.then(|| self.colour(joint, joints, bodies)).flatten());
        }
    }

    fn next_due(&mut self) -> Option<u32> {
        let reached = self.reached.peek().map_or(NONE, |joint| joint.0);
        self.changed.pop_if(|joint| *joint < reached).or_else(|| self.reached.pop().map(|joint| joint.0))
    }

    fn colour(&mut self, joint: u32, joints: &Joints, bodies: &Bodies) -> Option<u32> {
        let link = joints.link(joint);
        let is_dynamic = link.bodies.map(|body| body != WORLD && bodies.is_dynamic(body));
        let mut palettes = [0, 1].map(|side| match link.lower[side] {
            lower if lower == NONE || !is_dynamic[side] => Palette::default(),
            lower => self.up_to[lower as usize][joints.link(lower).side_of(link.bodies[side])],
        });
        // A disabled body is never awake.
        let takes_part = |side: usize| match link.bodies[side] {
            body if is_dynamic[side] => bodies.is_awake(body),
            body => body == WORLD || bodies.info(body).body.enabled,
        };
        let colour = (is_dynamic.contains(&true) && takes_part(0) && takes_part(1)).then(|| take_colour(&mut palettes));
        let before = std::mem::replace(&mut self.up_to[joint as usize], palettes);
        for side in (0..2).filter(|&side| is_dynamic[side] && takes_part(side) && before[side] != palettes[side]) {
            if self.is_due.get_mut(link.higher[side] as usize).is_some_and(|is_due| !std::mem::replace(is_due, true)) {
                self.reached.push(Reverse(link.higher[side]));
            }
        }
        colour
    }
}

/// Adds to both palettes the first colour that they lack.
fn take_colour([a, b]: &mut [Palette; 2]) -> u32 {
    let (free, further) = (!(a.first | b.first), a.further.max(b.further));
    if free == 0 {
        (a.further, b.further) = (further + 1, further + 1);
        return u64::BITS + further;
    }
    let colour = free.trailing_zeros();
    (a.first, b.first) = (a.first | 1 << colour, b.first | 1 << colour);
    colour
}
