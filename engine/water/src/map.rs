//! Values on a rectangle of the XZ plane.

use std::ops::{Add, Mul, Sub};
use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{check, setters};

/// Heights or depths at the corners of a grid's cells, laid out as a physics heightfield is. Beyond the edge, the
/// edge's values go on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeightMap {
    pub(crate) values: Arc<[f32]>,
    pub(crate) columns: usize,
    pub(crate) size: Vec2,
    pub(crate) centre: Vec2,
}

impl HeightMap {
    /// Rows of `columns` values that span `size = [x, z]` metres. Rows follow one another along Z.
    pub fn new(values: &[f32], columns: usize, size: impl Into<Vec2>) -> Self {
        Self { values: values.into(), columns, size: size.into(), centre: Vec2::ZERO }
    }

    setters! {
        /// Moves it from the origin to `[x, z]`.
        centre: impl Into<Vec2>,
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let (count, columns) = (self.values.len(), self.columns);
        let is_grid = columns >= 2 && count / columns >= 2 && count.is_multiple_of(columns);
        let rule = "at least two full rows of two or more";
        check::that(is_grid, "a map's values", rule, format_args!("{count} in rows of {columns}"))?;
        self.values.iter().try_for_each(|&value| check::finite("a map's value", value))?;
        check::size("a map's size", self.size)?;
        check::point("a map's centre", self.centre)
    }

    pub(crate) fn lattice(&self) -> Lattice {
        let counts = [self.columns, self.values.len() / self.columns];
        let spacing = self.size / Vec2::from(counts.map(|count| (count - 1) as f32));
        Lattice { first: self.centre - self.size / 2.0, spacing, counts, stride: self.columns }
    }

    pub(crate) fn at(&self, place: Vec2) -> f32 {
        let cell = self.lattice().locate(place);
        cell.mix(cell.corners.map(|corner| self.values[corner]))
    }
}

/// Evenly spaced points, at least two by two, and where each is in a list.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lattice {
    pub first: Vec2,
    pub spacing: Vec2,
    pub counts: [usize; 2],
    /// From one row to the next in the list.
    pub stride: usize,
}

/// The four points of a lattice around a place.
pub(crate) struct Cell {
    /// Two along X, and then the same of the next row.
    pub corners: [usize; 4],
    share: Vec2,
    /// The rate at which `share` grows, which is zero beyond the lattice.
    per_metre: Vec2,
}

impl Lattice {
    pub fn place(&self, column: usize, row: usize) -> Vec2 {
        self.first + self.spacing * Vec2::new(column as f32, row as f32)
    }

    #[inline]
    pub fn locate(&self, place: Vec2) -> Cell {
        let free = (place - self.first) / self.spacing;
        let held = free.clamp(Vec2::ZERO, Vec2::from(self.counts.map(|count| (count - 1) as f32)));
        let (column, row) = ((held.x as usize).min(self.counts[0] - 2), (held.y as usize).min(self.counts[1] - 2));
        let near = row * self.stride + column;
        Cell {
            corners: [near, near + 1, near + self.stride, near + self.stride + 1],
            share: held - Vec2::new(column as f32, row as f32),
            per_metre: Vec2::select(free.cmpeq(held), self.spacing.recip(), Vec2::ZERO),
        }
    }
}

/// What can be interpolated.
pub(crate) trait Mixable: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> {}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Mixable for T {}

#[inline]
fn lerp<T: Mixable>(from: T, to: T, share: f32) -> T {
    from + (to - from) * share
}

impl Cell {
    /// The bilinear mix of values at the corners.
    #[inline]
    pub fn mix<T: Mixable>(&self, [a, b, c, d]: [T; 4]) -> T {
        lerp(lerp(a, b, self.share.x), lerp(c, d, self.share.x), self.share.y)
    }

    /// The mix's derivatives along X and Z.
    #[inline]
    pub fn slopes<T: Mixable>(&self, [a, b, c, d]: [T; 4]) -> [T; 2] {
        [lerp(b - a, d - c, self.share.y) * self.per_metre.x, lerp(c - a, d - b, self.share.x) * self.per_metre.y]
    }
}
