//! What never changes about a grid, and how its lists are laid out.
//!
//! Each list has a row for each row of cells, padded to whole blocks of lanes, and two more rows at either end. The
//! padding is very high ground. That walls the grid in, and lets a kernel read any cell's neighbours with no test.

use std::ops::Range;

use glam::Vec2;
use sinew_core::lanes::BLOCK;

use super::{Cells, Floor, Grid};
use crate::map::Lattice;

/// The height of the padding, in metres.
const WALL: f32 = 1e7;
const PADDING_ROWS: usize = 2;
/// How many cells from its edge an open grid begins to soak up ripples.
const SPONGE_CELLS: f32 = 10.0;

pub(crate) struct Bed {
    /// The cells' centres. Its indices count from `inside().start`.
    pub lattice: Lattice,
    /// The width of a cell, in metres.
    pub cell: f32,
    /// Above the sea's level.
    pub heights: Vec<f32>,
    /// From 0 in the open to 1 at the edge of a layer of wakes.
    pub sponge: Vec<f32>,
    /// Per second.
    pub damping: f32,
    /// Of a layer of wakes, in metres. A basin has none.
    pub open_depth: Option<f32>,
    first_surface: Vec<f32>,
}

impl Bed {
    pub fn new(grid: &Grid, level: f32) -> Self {
        let (centre, size) = grid.area();
        let cells = (size / grid.cell).round();
        let counts = cells.to_array().map(|count| count as usize);
        let (first, stride) = (centre - (cells - 1.0) * (grid.cell / 2.0), (counts[0] + 1).next_multiple_of(BLOCK));
        let length = stride * (counts[1] + 2 * PADDING_ROWS);
        let mut bed = Self {
            lattice: Lattice { first, spacing: Vec2::splat(grid.cell), counts, stride },
            cell: grid.cell,
            heights: vec![WALL; length],
            sponge: vec![0.0; length],
            damping: grid.damping,
            open_depth: None,
            first_surface: vec![WALL; length],
        };
        for (column, row) in (0..counts[1]).flat_map(|row| (0..counts[0]).map(move |column| (column, row))) {
            let (index, place) = (bed.index(column, row), bed.lattice.place(column, row));
            match &grid.floor {
                Floor::Terrain(terrain) => bed.heights[index] = terrain.at(place) - level,
                &Floor::OpenSea { depth, .. } => {
                    let to_edge = column.min(row).min(counts[0] - 1 - column).min(counts[1] - 1 - row);
                    let nearness = (1.0 - to_edge as f32 / SPONGE_CELLS.min(cells.min_element() / 4.0)).max(0.0);
                    (bed.heights[index], bed.sponge[index], bed.open_depth) =
                        (-depth, nearness * nearness, Some(depth));
                }
            }
            let fill = grid.fills.iter().rfind(|fill| place.cmpge(fill.min).all() && place.cmple(fill.max).all());
            bed.first_surface[index] = fill.map_or(0.0, |fill| fill.height - level).max(bed.heights[index]);
        }
        bed
    }

    /// The rows of a list that hold cells.
    pub fn inside(&self) -> Range<usize> {
        PADDING_ROWS * self.lattice.stride..self.heights.len() - PADDING_ROWS * self.lattice.stride
    }

    pub fn index(&self, column: usize, row: usize) -> usize {
        (row + PADDING_ROWS) * self.lattice.stride + column
    }

    /// Whether a place is within the outer edges of the cells.
    pub fn covers(&self, place: Vec2) -> bool {
        let [columns, rows] = self.lattice.counts;
        let (low, high) = (self.lattice.first, self.lattice.place(columns - 1, rows - 1));
        place.cmpge(low - self.cell / 2.0).all() && place.cmple(high + self.cell / 2.0).all()
    }

    pub fn shortest_wavelength(&self) -> f32 {
        4.0 * self.cell
    }

    pub fn first_cells(&self) -> Cells {
        let still = vec![0.0; self.heights.len()];
        Cells { surface: self.first_surface.clone(), velocity: [still.clone(), still] }
    }

    /// Whether stored water can be this grid's.
    pub fn fits(&self, cells: &Cells) -> bool {
        let mut lists = cells.velocity.iter().chain([&cells.surface]);
        lists.all(|list| list.len() == self.heights.len() && list.iter().all(|value| value.is_finite()))
    }
}
