//! How far each file of a formation steps aside.
//!
//! At a block the formation splits, and each part moves aside as a whole. So files never come closer than their slots.

use super::lane::Block;

/// Metres aside for each metre along.
const SLOPE: f32 = 0.5;

/// A block, and how the formation passes it.
#[derive(Debug, Clone, Copy)]
struct Detour {
    block: Block,
    /// The rightmost slot that passes on the left, and the leftmost that passes on the right. Either may be infinite.
    innermost: [f32; 2],
}

impl Detour {
    /// `files` is in increasing order.
    fn new(block: Block, files: &[f32]) -> Self {
        let (left, right) =
            files.split_at(files.partition_point(|&file| file <= block.across[0].midpoint(block.across[1])));
        let innermost = [*left.last().unwrap_or(&f32::NEG_INFINITY), *right.first().unwrap_or(&f32::INFINITY)];
        Self { block, innermost }
    }

    /// The most that the left part may be shifted beside the block, and the least that the right part must be.
    fn limits(&self) -> [f32; 2] {
        [0, 1].map(|side| self.block.across[side] - self.innermost[side])
    }

    /// What a file can make up between the block and a stretch of the lane.
    fn slack(&self, [from, to]: [f32; 2]) -> f32 {
        SLOPE * (self.block.along[0] - to).max(from - self.block.along[1]).max(0.0)
    }

    /// Whether some file has no room to pass on the right of this and on the left of `other`.
    fn pinches(&self, other: &Self) -> bool {
        self.innermost[1] <= other.innermost[0] && self.limits()[1] - other.limits()[0] > self.slack(other.block.along)
    }
}

pub(super) struct Detours(Vec<Detour>);

impl Detours {
    /// Blocks that leave too narrow a gap are passed as one.
    pub fn new(blocks: impl Iterator<Item = Block>, files: &[f32]) -> Self {
        let mut detours: Vec<Detour> = Vec::new();
        for block in blocks {
            let mut new = Detour::new(block, files);
            while let Some(index) = detours.iter().position(|old| old.pinches(&new) || new.pinches(old)) {
                new = Detour::new(new.block.union(&detours.swap_remove(index).block), files);
            }
            detours.push(new);
        }
        Self(detours)
    }

    /// How far to the right of its slot a file is, at a distance along the lane.
    pub fn shift(&self, file: f32, along: f32) -> f32 {
        let (mut least, mut most) = (f32::NEG_INFINITY, f32::INFINITY);
        for detour in &self.0 {
            if file >= detour.innermost[1] {
                least = least.max(detour.limits()[1] - detour.slack([along; 2]));
            } else {
                most = most.min(detour.limits()[0] + detour.slack([along; 2]));
            }
        }
        0.0_f32.max(least).min(most)
    }
}
