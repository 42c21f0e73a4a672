//! Finding the triangles of a surface that a moving box meets, or that lie near a box.

use glam::{DVec3, IVec2, Vec3Swizzles};
use sinew_core::{Aabb, SimdLevel};

use super::{Heightfield, Surface};

/// Is told of an item, and answers with the distance beyond which no more are wanted, in metres.
pub(crate) type Visitor<'a> = dyn FnMut(u32) -> f32 + 'a;

/// A heightfield's vertices are rounded to `f32`, so its cells are searched with this share of its size to spare.
const GRID_ROUNDING: f32 = 4.0 * f32::EPSILON;

impl Surface {
    /// Visits the triangles that `start` may meet while it moves up to `limit` metres along a unit vector.
    #[inline]
    pub(crate) fn sweep(&self, level: SimdLevel, start: &Aabb, direction: DVec3, limit: f32, visit: &mut Visitor<'_>) {
        match self {
            Self::Mesh(mesh) => mesh.tree.cast(level, start, direction.as_vec3(), limit, visit),
            Self::Heightfield(field) => field.sweep(start, direction, limit, visit),
        }
    }

    /// Visits the triangles that may lie within `limit` metres of `region`, some of them twice.
    pub(crate) fn near(&self, level: SimdLevel, region: &Aabb, limit: f32, visit: &mut Visitor<'_>) {
        match self {
            Self::Mesh(mesh) => mesh.tree.nearest(level, region, limit, visit),
            Self::Heightfield(field) => field.near(region, limit, visit),
        }
    }

    /// The index by which the caller knows a triangle.
    #[inline]
    pub(crate) fn source(&self, index: u32) -> u32 {
        match self {
            Self::Mesh(mesh) => mesh.sources[index as usize],
            // Inside, each row has a spare cell.
            Self::Heightfield(field) => index - 2 * (index / 2 / field.columns),
        }
    }
}

/// When a moving interval overlaps a fixed one.
#[inline]
fn overlap_times(moving: [f64; 2], speed: f64, fixed: [f64; 2]) -> [f64; 2] {
    let (to_meet, to_pass) = (fixed[0] - moving[1], fixed[1] - moving[0]);
    if speed > 0.0 {
        [to_meet / speed, to_pass / speed]
    } else if speed < 0.0 {
        [to_pass / speed, to_meet / speed]
    } else if to_meet <= 0.0 && to_pass >= 0.0 {
        [f64::NEG_INFINITY, f64::INFINITY]
    } else {
        [f64::INFINITY, f64::NEG_INFINITY]
    }
}

impl Heightfield {
    fn padded(&self, region: &Aabb) -> Aabb {
        region.grown(GRID_ROUNDING * self.bounds.max.xz().max_element())
    }

    /// The cell that holds a point, or the nearest one.
    #[inline]
    fn cell_at(&self, point: DVec3) -> IVec2 {
        let cells = (point.xz() - self.bounds.min.xz().as_dvec2()) / self.cell.as_dvec2();
        cells.as_ivec2().clamp(IVec2::ZERO, IVec2::new(self.columns as i32, self.rows as i32) - 2)
    }

    #[inline]
    fn first_triangle(&self, cell: IVec2) -> u32 {
        2 * (cell.y as u32 * self.columns + cell.x as u32)
    }

    /// The lowest and highest of a cell's corners.
    #[inline]
    fn cell_heights(&self, cell: IVec2) -> [f32; 2] {
        let near = self.first_triangle(cell) as usize / 2;
        let far = near + self.columns as usize;
        let [a, b, c, d] = [near, near + 1, far, far + 1].map(|corner| self.heights[corner]);
        [a.min(b).min(c.min(d)), a.max(b).max(c.max(d))]
    }

    /// Goes through the rows or columns of cells in the order in which the box enters them.
    pub(crate) fn sweep(&self, start: &Aabb, direction: DVec3, limit: f32, visit: &mut Visitor<'_>) {
        let start = self.padded(start);
        let (min, max) = (start.min.as_dvec3(), start.max.as_dvec3());
        let (low, high) = (self.bounds.min.as_dvec3(), self.bounds.max.as_dvec3());
        let (mut enter, mut leave) = (0f64, f64::from(limit));
        for axis in 0..3 {
            let [from, to] = overlap_times([min[axis], max[axis]], direction[axis], [low[axis], high[axis]]);
            (enter, leave) = (enter.max(from), leave.min(to));
        }
        if enter > leave {
            return;
        }
        let swept = |from: f64, to: f64| {
            let (first, last) = (direction * from, direction * to);
            (min + first.min(last), max + first.max(last))
        };
        let cells_per_metre = (direction.xz() / self.cell.as_dvec2()).abs();
        let (major, axis) = if cells_per_metre.x >= cells_per_metre.y { (0, 0) } else { (1, 2) };
        let whole = swept(enter, leave);
        let (first, last) = (self.cell_at(whole.0)[major], self.cell_at(whole.1)[major]);
        let width = f64::from(self.cell[major]);
        for passed in 0..=last - first {
            let strip = if direction[axis] < 0.0 { last - passed } else { first + passed };
            let side = low[axis] + f64::from(strip) * width;
            let [from, to] = overlap_times([min[axis], max[axis]], direction[axis], [side, side + width]);
            if direction[axis] != 0.0 && from > leave {
                break;
            }
            let (lowest, highest) = swept(from.clamp(enter, leave.max(enter)), to.min(leave).max(enter));
            for across in self.cell_at(lowest)[1 - major]..=self.cell_at(highest)[1 - major] {
                let cell = if major == 0 { IVec2::new(strip, across) } else { IVec2::new(across, strip) };
                let [bottom, top] = self.cell_heights(cell);
                if f64::from(bottom) <= highest.y && f64::from(top) >= lowest.y {
                    let triangle = self.first_triangle(cell);
                    leave = leave.min(visit(triangle).into()).min(visit(triangle + 1).into());
                }
            }
        }
    }

    fn near(&self, region: &Aabb, limit: f32, visit: &mut Visitor<'_>) {
        let region = self.padded(region);
        // The triangle underneath bounds the search.
        let underneath = self.first_triangle(self.cell_at(region.centre().as_dvec3()));
        let mut limit = limit.min(visit(underneath)).max(0.0);
        let above = (region.min.y - self.bounds.max.y).max(self.bounds.min.y - region.max.y).max(0.0);
        let reach = region.grown((limit * limit * (1.0 + GRID_ROUNDING) - above * above).max(0.0).sqrt());
        let (first, last) = (self.cell_at(reach.min.as_dvec3()), self.cell_at(reach.max.as_dvec3()));
        for cell in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z))) {
            let [bottom, top] = self.cell_heights(cell);
            let (min, max) = (self.vertex(cell).with_y(bottom), self.vertex(cell + 1).with_y(top));
            let gaps = (min - region.max).max(region.min - max).max(glam::Vec3::ZERO);
            if gaps.length() <= limit * (1.0 + GRID_ROUNDING) {
                let triangle = self.first_triangle(cell);
                limit = limit.min(visit(triangle)).min(visit(triangle + 1)).max(0.0);
            }
        }
    }
}
