//! The children that a cast has yet to look into.

use arrayvec::ArrayVec;
use sinew_core::lanes::{BLOCK, Column};

use super::Node;
use super::query::RAY_SLACK;
use crate::store::set_bits;

/// No tree is deeper than this, and each level leaves fewer than [`BLOCK`] children waiting.
const MOST_LEVELS: usize = 18;

/// Each child with its time of entry. Of one node's children, the nearest comes out first.
#[derive(Default)]
pub(super) struct Waiting(ArrayVec<(u32, f32), { MOST_LEVELS * BLOCK }>);

impl Waiting {
    #[inline(always)]
    pub(super) fn start_at(&mut self, root: u32) {
        self.0.push((root, 0.0));
    }

    /// The next child that is entered by `limit`.
    #[inline(always)]
    pub(super) fn next_within(&mut self, limit: f32) -> Option<u32> {
        loop {
            let (child, entry) = self.0.pop()?;
            if entry <= limit * RAY_SLACK {
                return Some(child);
            }
        }
    }

    /// Adds a node's children in the given lanes.
    #[inline(always)]
    pub(super) fn add(&mut self, node: &Node, lanes: u32, entries: &Column) {
        let first = self.0.len();
        for lane in set_bits(lanes) {
            let (next, mut at) = ((node.children[lane % BLOCK], entries.0[lane % BLOCK]), self.0.len());
            self.0.push(next);
            while at > first && self.0[at - 1].1 < next.1 {
                self.0[at] = self.0[at - 1];
                at -= 1;
            }
            self.0[at] = next;
        }
    }
}
