use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use sinew_core::Aabb;

use super::tiles::Tiles;
use crate::Error;
use crate::error::check;
use crate::geometry::Triangle;

const MAX_HEIGHTS: usize = 1 << 30;
/// The corners of a cell's two triangles, as steps along X and Z from its lowest corner.
const CORNERS: [[[i32; 2]; 3]; 2] = [[[0, 0], [0, 1], [1, 0]], [[1, 1], [1, 0], [0, 1]]];

/// A grid of heights whose triangles are made on demand. Cell `c` holds the triangles `2c` and `2c + 1`, split along
/// the diagonal from its (+X, -Z) corner to its (-X, +Z) corner.
#[derive(Debug)]
pub(crate) struct Heightfield {
    pub(crate) heights: Vec<f32>,
    pub(crate) columns: u32,
    pub(crate) rows: u32,
    /// A cell's size along X and Z.
    pub(crate) cell: Vec2,
    pub(crate) bounds: Aabb,
    /// Smallest first.
    pub(super) tiles: Vec<Tiles>,
}

impl Heightfield {
    pub(crate) fn new(heights: &[f32], columns: usize, [x, z]: [f32; 2]) -> Result<Self, Error> {
        let count = heights.len();
        if columns < 2 || count / columns < 2 || !count.is_multiple_of(columns) || count > MAX_HEIGHTS {
            let rule = "a heightfield needs at least two whole rows of at least two heights";
            return Err(Error::BadShape(format!("{rule}, not {count} heights in rows of {columns}")));
        }
        let size = Vec2::new(check::positive("size", x)?, check::positive("size", z)?);
        let (mut low, mut high) = (f32::MAX, f32::MIN);
        for &height in heights {
            check::finite("a height", height)?;
            (low, high) = (low.min(height), high.max(height));
        }
        let (columns, rows) = (columns as u32, (count / columns) as u32);
        let mut field = Self {
            heights: heights.to_vec(),
            columns,
            rows,
            cell: size / Vec2::new(columns as f32 - 1.0, rows as f32 - 1.0),
            bounds: Aabb::new([-0.5 * x, low, -0.5 * z], [0.5 * x, high, 0.5 * z]),
            tiles: Vec::new(),
        };
        field.tiles = Tiles::over(IVec2::new(columns as i32, rows as i32) - 1, |cell| field.cell_heights(cell));
        Ok(field)
    }

    #[inline]
    fn height(&self, at: IVec2) -> f32 {
        self.heights[at.y as usize * self.columns as usize + at.x as usize]
    }

    #[inline]
    pub(crate) fn vertex(&self, at: IVec2) -> Vec3 {
        let across = self.bounds.min.xz() + at.as_vec2() * self.cell;
        Vec3::new(across.x, self.height(at), across.y)
    }

    #[inline]
    fn grid_corners(&self, index: u32) -> [IVec2; 3] {
        let cell = IVec2::new((index / 2 % self.columns) as i32, (index / 2 / self.columns) as i32);
        let [a, b, c] = CORNERS[index as usize % 2];
        [cell + IVec2::from(a), cell + IVec2::from(b), cell + IVec2::from(c)]
    }

    #[inline]
    pub(crate) fn triangle(&self, index: u32) -> Triangle {
        let [a, b, c] = self.grid_corners(index);
        [self.vertex(a), self.vertex(b), self.vertex(c)]
    }

    #[inline]
    pub(crate) fn wing(&self, index: u32, edge: usize) -> Option<Vec3> {
        // Neighbouring triangles make a parallelogram on the grid.
        let corners = self.grid_corners(index);
        let wing = corners[edge] + corners[(edge + 1) % 3] - corners[(edge + 2) % 3];
        ((wing.x as u32) < self.columns && (wing.y as u32) < self.rows).then(|| self.vertex(wing))
    }

    #[inline]
    pub(crate) fn triangles_in(&self, region: &Aabb, found: &mut Vec<u32>) {
        if !region.overlaps(&self.bounds) {
            return;
        }
        let last_cell = IVec2::new(self.columns as i32, self.rows as i32) - 2;
        let cell_at =
            |point: Vec3| ((point - self.bounds.min).xz() / self.cell).as_ivec2().clamp(IVec2::ZERO, last_cell);
        let (first, last) = (cell_at(region.min), cell_at(region.max));
        for z in first.y..=last.y {
            for x in first.x..=last.x {
                let diagonal = [self.height(IVec2::new(x + 1, z)), self.height(IVec2::new(x, z + 1))];
                let (low, high) = (diagonal[0].min(diagonal[1]), diagonal[0].max(diagonal[1]));
                for half in 0..2 {
                    let corner = self.height(IVec2::new(x + half, z + half));
                    if low.min(corner) <= region.max.y && high.max(corner) >= region.min.y {
                        found.push(2 * (z as u32 * self.columns + x as u32) + half as u32);
                    }
                }
            }
        }
    }
}
