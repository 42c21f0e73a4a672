//! One square of a navigation mesh. Recast (Mononen 2009) finds the cells on which a walker fits, and those are
//! gathered into rectangles, which keep their heights and meet exactly at the tiles' sides.

use glam::{IVec2, Vec3, Vec3A};
use rerecast::{Aabb3d, AreaType, CompactHeightfield, HeightfieldBuilder};

use crate::Error;
use crate::chart::{Build, RADIUS_CELLS};

/// In cells.
pub(crate) const TILE_WIDTH: i32 = 64;
/// The cells around a tile that decide its own, and those that they join.
pub(crate) const BORDER: i32 = RADIUS_CELLS as i32 + 3;
/// The step to the next cell on each side, in Recast's order.
pub(crate) const SIDES: [IVec2; 4] = [IVec2::NEG_X, IVec2::Y, IVec2::X, IVec2::NEG_Y];
const ALONG_Z: usize = 1;
const ALONG_X: usize = 2;
/// The floor of a rectangle stays within this share of the walker's height of its first cell's.
const RELIEF: f32 = 0.2;

/// A run of cells through which one can leave a rectangle.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Portal {
    pub side: u8,
    /// Where it starts and ends along that side, in cells from the tile's corner.
    pub ends: [i32; 2],
    /// The least and greatest of the heights halfway through it, in metres.
    pub heights: [f32; 2],
    /// `None` leads to the next tile.
    pub to: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Rectangle {
    /// Its corners, in cells from the tile's.
    pub min: IVec2,
    pub max: IVec2,
    /// The least and greatest, in metres.
    pub heights: [f32; 2],
    pub portals: Vec<Portal>,
}

#[derive(Debug, Default)]
pub(crate) struct Tile {
    pub rectangles: Vec<Rectangle>,
    /// For each side, the portals on it, each with its rectangle.
    pub exits: [Vec<(u32, Portal)>; 4],
}

/// A cell, from the corner of the tile itself, and the index of one of its floors.
type Floor = (IVec2, usize);

struct Floors {
    field: CompactHeightfield,
    /// Each floor's rectangle.
    owners: Vec<Option<u32>>,
}

fn is_in_tile(cell: IVec2) -> bool {
    cell.cmpge(IVec2::ZERO).all() && cell.cmplt(IVec2::splat(TILE_WIDTH)).all()
}

fn widened([low, high]: [f32; 2], height: f32) -> [f32; 2] {
    [low.min(height), high.max(height)]
}

impl Floors {
    /// The triangles are from the middle of the tile.
    fn new(triangles: &[[Vec3; 3]], build: &Build) -> Result<Self, Box<dyn std::error::Error>> {
        let (half, cell_height) = ((TILE_WIDTH / 2 + BORDER) as f32 * build.cell(), build.cell_height());
        let aabb = Aabb3d::new(Vec3::ZERO, [half, build.half_column(), half]);
        let mut spans = HeightfieldBuilder { aabb, cell_size: build.cell(), cell_height }.build()?;
        // Heights are rounded up, so one cell less keeps out every step that is too high.
        let climb = (build.climb as u16).saturating_sub(1).max(build.rise_in_a_cell());
        let headroom = (build.height / cell_height).ceil() as u16;
        for &[a, b, c] in triangles {
            let is_level = (b - a).cross(c - a).normalize_or_zero().y >= build.least_cosine;
            let area = if is_level { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
            spans.rasterize_triangle([a, b, c].map(Vec3A::from), area, climb)?;
        }
        spans.filter_low_hanging_walkable_obstacles(climb);
        spans.filter_walkable_low_height_spans(headroom);
        let mut field = spans.into_compact(headroom, climb)?;
        field.erode_walkable_area(RADIUS_CELLS as u16);
        Ok(Self { owners: vec![None; field.spans.len()], field })
    }

    fn of_cell(&self, cell: IVec2) -> std::ops::Range<usize> {
        let cell = self.field.cell_at((cell.x + BORDER) as u16, (cell.y + BORDER) as u16);
        cell.index() as usize..cell.index() as usize + usize::from(cell.count())
    }

    fn height(&self, (_, index): Floor) -> f32 {
        self.field.aabb.min.y + f32::from(self.field.spans[index].y) * self.field.cell_height
    }

    fn beside(&self, (cell, index): Floor, side: usize) -> Option<Floor> {
        let (layer, next) = (self.field.spans[index].con(side as u8)?, cell + SIDES[side]);
        let index = self.of_cell(next).start + usize::from(layer);
        self.field.areas[index].is_walkable().then_some((next, index))
    }

    /// The rows of the rectangle that grows from a free floor.
    fn grow(&self, seed: Floor, relief: f32) -> Vec<Vec<Floor>> {
        let next = |floor: Floor, side: usize| {
            let is_level = |&next: &Floor| (self.height(next) - self.height(seed)).abs() <= relief;
            self.beside(floor, side).filter(|it| is_in_tile(it.0) && self.owners[it.1].is_none()).filter(is_level)
        };
        let first = Vec::from_iter(std::iter::successors(Some(seed), |&floor| next(floor, ALONG_X)));
        let next_row = |row: &Vec<Floor>| {
            let row: Vec<Floor> = row.iter().map(|&floor| next(floor, ALONG_Z)).collect::<Option<_>>()?;
            row.windows(2).all(|pair| self.beside(pair[0], ALONG_X) == Some(pair[1])).then_some(row)
        };
        std::iter::successors(Some(first), next_row).collect()
    }

    fn portals(&self, rows: &[Vec<Floor>]) -> Vec<Portal> {
        let column =
            |pick: fn(&[Floor]) -> Option<&Floor>| Vec::from_iter(rows.iter().filter_map(|it| pick(it)).copied());
        let sides = [&column(<[_]>::first), &rows[rows.len() - 1], &column(<[_]>::last), &rows[0]];
        let mut portals = Vec::<Portal>::new();
        for (side, floors) in sides.into_iter().enumerate() {
            for (floor, next) in floors.iter().filter_map(|&floor| Some((floor, self.beside(floor, side)?))) {
                let (at, to) = (floor.0[1 - side % 2], self.owners[next.1]);
                let height = self.height(floor).midpoint(self.height(next));
                match portals.last_mut().filter(|last| (last.side, last.ends[1], last.to) == (side as u8, at, to)) {
                    Some(last) => (last.ends[1], last.heights) = (at + 1, widened(last.heights, height)),
                    None => portals.push(Portal { side: side as u8, ends: [at, at + 1], heights: [height; 2], to }),
                }
            }
        }
        portals
    }
}

impl Tile {
    /// The triangles are from its middle.
    pub fn new(triangles: &[[Vec3; 3]], build: &Build) -> Result<Self, Error> {
        let mut tile = Self::default();
        if triangles.is_empty() {
            return Ok(tile);
        }
        let mut floors = Floors::new(triangles, build).map_err(|error| Error::Tile(error.to_string()))?;
        let mut all = Vec::new();
        for cell in (0..TILE_WIDTH).flat_map(|z| (0..TILE_WIDTH).map(move |x| IVec2::new(x, z))) {
            for index in floors.of_cell(cell) {
                if floors.field.areas[index].is_walkable() && floors.owners[index].is_none() {
                    let rows = floors.grow((cell, index), RELIEF * build.height);
                    rows.iter().flatten().for_each(|floor| floors.owners[floor.1] = Some(all.len() as u32));
                    all.push(rows);
                }
            }
        }
        for (index, rows) in (0..).zip(all) {
            let (min, portals) = (rows[0][0].0, floors.portals(&rows));
            let heights = rows.iter().flatten().map(|&floor| floors.height(floor)).fold([f32::MAX, f32::MIN], widened);
            let exits = portals.iter().filter(|portal| portal.to.is_none());
            exits.for_each(|&portal| tile.exits[usize::from(portal.side)].push((index, portal)));
            let max = min + IVec2::new(rows[0].len() as i32, rows.len() as i32);
            tile.rectangles.push(Rectangle { min, max, heights, portals });
        }
        Ok(tile)
    }
}
