//! The range of heights in ever larger squares of a heightfield, so that a cast passes over many cells at once.

use glam::IVec2;

/// A tile is 2 to this power cells or smaller tiles wide.
pub(super) const TILE_BITS: usize = 2;
const TILE_WIDTH: i32 = 1 << TILE_BITS;

/// All tiles of one size.
#[derive(Debug)]
pub(super) struct Tiles {
    columns: usize,
    /// The lowest and the highest of each.
    heights: Vec<[f32; 2]>,
}

impl Tiles {
    /// Each size over so many cells, smallest first, until one tile holds them all.
    pub(super) fn over(cells: IVec2, cell_heights: impl Fn(IVec2) -> [f32; 2]) -> Vec<Self> {
        let (mut sizes, mut count) = (Vec::<Self>::new(), cells);
        while count.max_element() > 1 {
            let fewer = (count + TILE_WIDTH - 1) / TILE_WIDTH;
            let (columns, empty) = (fewer.x as usize, [f32::INFINITY, f32::NEG_INFINITY]);
            let mut tiles = Self { columns, heights: vec![empty; columns * fewer.y as usize] };
            for at in (0..count.y).flat_map(|z| (0..count.x).map(move |x| IVec2::new(x, z))) {
                let [low, high] = sizes.last().map_or_else(|| cell_heights(at), |smaller| smaller.heights(at));
                let index = tiles.index(at / TILE_WIDTH);
                tiles.heights[index] = [tiles.heights[index][0].min(low), tiles.heights[index][1].max(high)];
            }
            sizes.push(tiles);
            count = fewer;
        }
        sizes
    }

    #[inline]
    fn index(&self, tile: IVec2) -> usize {
        tile.y as usize * self.columns + tile.x as usize
    }

    #[inline]
    pub(super) fn heights(&self, tile: IVec2) -> [f32; 2] {
        self.heights[self.index(tile)]
    }
}
