use std::sync::{Arc, OnceLock};

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use sinew_core::{Aabb, StateHasher};

use super::grid::{Grid, Rectangle, places, union};
use super::tiles::{self, Range, range_of};
use super::{Geometry, Surface};
use crate::error::check;
use crate::geometry::Triangle;
use crate::{Error, Form};

const MAX_HEIGHTS: usize = 1 << 30;
/// In place of a cell's material.
pub(super) const HOLE: u16 = u16::MAX;
/// The corners of a cell's two triangles, as steps along X and Z from its lowest corner.
const CORNERS: [[[i32; 2]; 3]; 2] = [[[0, 0], [0, 1], [1, 0]], [[1, 1], [1, 0], [0, 1]]];

/// A grid of heights whose triangles are made on demand. Cell `c` holds the triangles `2c` and `2c + 1`, split along
/// the diagonal from its (+X, -Z) corner to its (-X, +Z) corner.
#[derive(Debug)]
pub(crate) struct Heightfield {
    heights: Grid<f32>,
    materials: Grid<u16>,
    holes: usize,
    /// An edited field is hashed by blocks, since a hash of the whole would cost more than the edit.
    pub(crate) is_edited: bool,
    pub(crate) columns: u32,
    pub(crate) rows: u32,
    /// A cell's size along X and Z.
    pub(crate) cell: Vec2,
    pub(crate) bounds: Aabb,
    /// Smallest first.
    pub(super) tiles: Vec<Grid<Range>>,
    /// Made when they are first asked for.
    listed_heights: OnceLock<Vec<f32>>,
    listed_triangles: OnceLock<(Vec<Vec3>, Vec<[u32; 3]>)>,
}

fn low_and_high([a, b, c, d]: [f32; 4]) -> Range {
    [a.min(b).min(c.min(d)), a.max(b).max(c.max(d))]
}

/// Of a place among values that come row by row.
fn index_in([first, last]: Rectangle, at: IVec2) -> usize {
    (at.y - first.y) as usize * (last.x - first.x + 1) as usize + (at.x - first.x) as usize
}

impl Heightfield {
    pub(crate) fn new(heights: &[f32], columns: usize, [x, z]: [f32; 2]) -> Result<Self, Error> {
        let count = heights.len();
        if columns < 2 || count / columns < 2 || !count.is_multiple_of(columns) || count > MAX_HEIGHTS {
            let rule = "a heightfield needs at least two whole rows of at least two heights";
            return Err(Error::BadShape(format!("{rule}, not {count} heights in rows of {columns}")));
        }
        let size = Vec2::new(check::positive("size", x)?, check::positive("size", z)?);
        heights.iter().try_for_each(|&height| check::finite("a height", height).map(drop))?;
        let (columns, rows) = (columns as u32, (count / columns) as u32);
        let counts = IVec2::new(columns as i32, rows as i32);
        let mut field = Self {
            heights: Grid::blank(counts),
            materials: Grid::blank(counts),
            holes: 0,
            is_edited: false,
            columns,
            rows,
            cell: size / (counts - 1).as_vec2(),
            bounds: Aabb::around(Vec3::ZERO, [0.5 * x, 0.0, 0.5 * z]),
            tiles: tiles::blank(counts - 1),
            listed_heights: OnceLock::new(),
            listed_triangles: OnceLock::new(),
        };
        field.set_heights([IVec2::ZERO, counts - 1], heights);
        Ok(field)
    }

    /// One that has been edited has `materials`.
    pub(crate) fn whole(
        heights: &[f32],
        columns: usize,
        size: [f32; 2],
        materials: Option<&[u16]>,
    ) -> Result<Geometry, Error> {
        let mut field = Self::new(heights, columns, size)?;
        if let Some(materials) = materials {
            let cells = (field.size() - 1).element_product() as usize;
            check::that(materials.len() == cells, "the count of materials", "that of the cells", materials.len())?;
            field.is_edited = true;
            field.set_cells([IVec2::ZERO, field.size() - 2], materials);
        }
        Ok(Geometry::Surface(Surface::Heightfield(Arc::new(field))))
    }

    /// A copy to change.
    pub(super) fn edited(&self) -> Self {
        let (heights, materials, tiles) = (self.heights.clone(), self.materials.clone(), self.tiles.clone());
        let (listed_heights, listed_triangles) = Default::default();
        Self { heights, materials, tiles, is_edited: true, listed_heights, listed_triangles, ..*self }
    }

    /// Its counts of columns and rows of heights.
    #[inline]
    pub(crate) fn size(&self) -> IVec2 {
        IVec2::new(self.columns as i32, self.rows as i32)
    }

    /// Along X and Z, in metres.
    pub(crate) fn extent(&self) -> [f32; 2] {
        (self.bounds.max.xz() * 2.0).to_array()
    }

    pub(super) fn set_heights(&mut self, area: Rectangle, heights: &[f32]) {
        self.heights.write(area, |at| heights[index_in(area, at)]);
        let (cells, grid) = ((self.size() - 1, self.cells_around(area)), &self.heights);
        [self.bounds.min.y, self.bounds.max.y] =
            tiles::update(&mut self.tiles, cells, |at| low_and_high(grid.square(at)));
    }

    pub(super) fn set_cells(&mut self, area: Rectangle, materials: &[u16]) {
        self.holes -= places(area).filter(|&cell| self.is_hole(cell)).count();
        self.holes += materials.iter().filter(|&&material| material == HOLE).count();
        self.materials.write(area, |at| materials[index_in(area, at)]);
    }

    fn cells_around(&self, [first, last]: Rectangle) -> Rectangle {
        [(first - 1).max(IVec2::ZERO), last.min(self.size() - 2)]
    }

    /// A box around all in which it differs from a field of the same size, as either has it.
    pub(crate) fn difference(&self, other: &Self) -> Option<Aabb> {
        let reshaped = self.heights.difference(&other.heights).map(|area| self.cells_around(area));
        let cells @ [first, last] =
            reshaped.into_iter().chain(self.materials.difference(&other.materials)).reduce(union)?;
        let [low, high] = range_of(places(cells).flat_map(|cell| [self.cell_heights(cell), other.cell_heights(cell)]));
        Some(Aabb::new(self.vertex(first).with_y(low), self.vertex(last + 1).with_y(high)))
    }

    pub(super) fn hash(&self, hasher: &mut StateHasher) {
        match self.is_edited {
            true => hasher.add(&[self.heights.hash(), self.materials.hash()]),
            false => hasher.add_slice(&self.all_heights()),
        };
        hasher.add(&self.columns).add(&self.bounds);
    }

    /// Row by row.
    pub(crate) fn all_heights(&self) -> Vec<f32> {
        let mut all = Vec::with_capacity(self.columns as usize * self.rows as usize);
        places([IVec2::ZERO, self.size() - 1]).for_each(|at| all.push(self.height(at)));
        all
    }

    /// Likewise, with [`HOLE`] for a hole.
    pub(crate) fn all_materials(&self) -> Vec<u16> {
        places([IVec2::ZERO, self.size() - 2]).map(|cell| self.materials.get(cell)).collect()
    }

    /// With holes it is given as a mesh.
    pub(super) fn form(&self) -> Form<'_> {
        let heights = self.listed_heights.get_or_init(|| self.all_heights());
        let whole = Form::Heightfield { heights, columns: self.columns as usize, size: self.extent() };
        if self.holes == 0 {
            return whole;
        }
        let (vertices, triangles) = self.listed_triangles.get_or_init(|| {
            let (vertices, all) = whole.triangulate();
            let cells = all.chunks(2).zip(self.all_materials()).filter(|&(_, material)| material != HOLE);
            (vertices, cells.flat_map(|(halves, _)| halves).copied().collect())
        });
        Form::Mesh { vertices, triangles }
    }

    #[inline]
    pub(super) fn is_hole(&self, cell: IVec2) -> bool {
        self.holes > 0 && self.materials.get(cell) == HOLE
    }

    #[inline]
    pub(crate) fn material(&self, index: u32) -> u16 {
        self.materials.get(self.cell_of(index))
    }

    #[inline]
    pub(super) fn height(&self, at: IVec2) -> f32 {
        self.heights.get(at)
    }

    /// The lowest and highest of a cell's corners.
    #[inline]
    pub(super) fn cell_heights(&self, cell: IVec2) -> Range {
        low_and_high(self.heights.square(cell))
    }

    #[inline]
    fn cell_of(&self, index: u32) -> IVec2 {
        IVec2::new((index / 2 % self.columns) as i32, (index / 2 / self.columns) as i32)
    }

    #[inline]
    pub(crate) fn vertex(&self, at: IVec2) -> Vec3 {
        let across = self.bounds.min.xz() + at.as_vec2() * self.cell;
        Vec3::new(across.x, self.height(at), across.y)
    }

    #[inline]
    fn grid_corners(&self, index: u32) -> [IVec2; 3] {
        let cell = self.cell_of(index);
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
        let exists = (wing.x as u32) < self.columns && (wing.y as u32) < self.rows;
        let cell = wing.min(corners[edge]).min(corners[(edge + 1) % 3]);
        (exists && !self.is_hole(cell)).then(|| self.vertex(wing))
    }

    #[inline(always)]
    pub(crate) fn visit_triangles(&self, region: &Aabb, mut visit: impl FnMut(u32, &Triangle)) {
        if !region.overlaps(&self.bounds) {
            return;
        }
        let last_cell = IVec2::new(self.columns as i32, self.rows as i32) - 2;
        let cell_at =
            |point: Vec3| ((point - self.bounds.min).xz() / self.cell).as_ivec2().clamp(IVec2::ZERO, last_cell);
        let (first, last) = (cell_at(region.min), cell_at(region.max));
        for z in first.y..=last.y {
            for x in (first.x..=last.x).filter(|&x| !self.is_hole(IVec2::new(x, z))) {
                let [near, right, left, far] = self.heights.square(IVec2::new(x, z));
                let (low, high) = (right.min(left), right.max(left));
                let from = self.bounds.min.xz() + IVec2::new(x, z).as_vec2() * self.cell;
                let to = self.bounds.min.xz() + IVec2::new(x + 1, z + 1).as_vec2() * self.cell;
                let meets = |corner: f32| low.min(corner) <= region.max.y && high.max(corner) >= region.min.y;
                let (index, right, left) = (
                    2 * (z as u32 * self.columns + x as u32),
                    Vec3::new(to.x, right, from.y),
                    Vec3::new(from.x, left, to.y),
                );
                if meets(near) {
                    visit(index, &[Vec3::new(from.x, near, from.y), left, right]);
                }
                if meets(far) {
                    visit(index + 1, &[Vec3::new(to.x, far, to.y), right, left]);
                }
            }
        }
    }
}
