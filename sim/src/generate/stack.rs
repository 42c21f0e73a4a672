//! Boxes piled in a pattern.

use sinew::glam::Vec3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Pattern {
    /// One box deep, each row one shorter than the row below.
    Pyramid,
    /// A pyramid on a square base.
    SquarePyramid,
    /// One box on another.
    Tower,
}

pub(crate) struct Stack {
    pub pattern: Pattern,
    pub levels: u32,
    pub half_extents: Vec3,
    /// The middle of the base.
    pub position: Vec3,
}

impl Stack {
    /// The centre of each box, lowest first.
    pub fn centres(&self) -> impl Iterator<Item = Vec3> {
        (0..self.levels).flat_map(move |level| {
            let side = self.levels - level;
            let (wide, deep) = match self.pattern {
                Pattern::Pyramid => (side, 1),
                Pattern::SquarePyramid => (side, side),
                Pattern::Tower => (1, 1),
            };
            let half_steps = |index: u32, count: u32| (2 * index + 1) as f32 - count as f32;
            let height = (2 * level + 1) as f32;
            let row = move |z| (0..wide).map(move |x| Vec3::new(half_steps(x, wide), height, half_steps(z, deep)));
            (0..deep).flat_map(row).map(|offset| self.position + offset * self.half_extents)
        })
    }
}
