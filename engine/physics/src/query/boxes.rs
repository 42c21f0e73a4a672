//! The broad phase's tree, for boxes of the caller's.

use glam::Vec3;
use sinew_core::{Aabb, SimdLevel};

use crate::tree::Tree;

/// Numbered boxes that never move. Searches give the numbers in no useful order.
#[doc(hidden)]
pub struct BoxTree(Tree);

impl BoxTree {
    /// The boxes must be finite.
    pub fn new(boxes: impl Iterator<Item = (u32, Aabb)>) -> Self {
        Self(Tree::of(boxes))
    }

    /// Appends those that meet `region`.
    pub fn overlapping(&self, level: SimdLevel, region: &Aabb, found: &mut Vec<u32>) {
        self.0.overlapping(level, region, found);
    }

    /// Appends those that a ray along a unit vector meets within `length` metres.
    pub fn along_ray(&self, level: SimdLevel, origin: Vec3, direction: Vec3, length: f32, found: &mut Vec<u32>) {
        self.0.cast(level, &Aabb::new(origin, origin), direction, length, &mut |item| {
            found.push(item);
            length
        });
    }
}
