//! The shallow-water equations on a staggered grid: heights in the cells, and velocities on the faces between them.

mod bed;
mod ripple;
mod solver;

pub(crate) use bed::Bed;
use glam::Vec2;
pub(crate) use ripple::Ripple;
use serde::{Deserialize, Serialize};
pub(crate) use solver::{Cells, Shallows, WET_DEPTH};

use crate::error::{check, setters};
use crate::{Error, HeightMap};

/// The height of the water where there is none: on a basin's dry ground, and beyond its edge.
pub const DRY: f32 = f32::NEG_INFINITY;

const MAX_CELLS: f32 = 2048.0;

/// A shallow-water grid's description.
///
/// ```
/// # use sinew_water::{DRY, Grid, HeightMap, Sea};
/// // A beach that rises from 1 m under the level to 1 m over it.
/// let beach = HeightMap::new(&[-1.0, 1.0, -1.0, 1.0], 2, [20.0, 10.0]);
/// let mut water = Sea::new().grid(Grid::basin(beach, 0.25)).build()?;
/// assert_eq!((water.height([-5.0, 0.0]), water.height([5.0, 0.0])), (0.0, DRY));
/// water.pour([5.0, 0.0], 1.0, 0.5)?;
/// assert!(water.height([5.0, 0.0]) > 0.5);
/// # Ok::<(), sinew_water::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[doc(alias = "shallow water")]
pub struct Grid {
    floor: Floor,
    cell: f32,
    damping: f32,
    fills: Vec<Fill>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Floor {
    Terrain(HeightMap),
    OpenSea { centre: Vec2, size: Vec2, depth: f32 },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Fill {
    min: Vec2,
    max: Vec2,
    height: f32,
}

impl Grid {
    /// Water over terrain, whose values are heights in the world, in square cells `cell` metres wide. It starts at
    /// the sea's level. The map's edges are walls, and there is no water beyond them.
    pub fn basin(terrain: HeightMap, cell: f32) -> Self {
        Self { floor: Floor::Terrain(terrain), cell, damping: 0.05, fills: Vec::new() }
    }

    /// A layer on top of the open sea, for wakes. Ripples run at √(g × `depth`) and die away towards its edges.
    pub fn wakes(centre: impl Into<Vec2>, size: impl Into<Vec2>, cell: f32, depth: f32) -> Self {
        let floor = Floor::OpenSea { centre: centre.into(), size: size.into(), depth };
        Self { floor, cell, damping: 0.3, fills: Vec::new() }
    }

    setters! {
        /// Sets the share of its speed that the water loses in a second: by default 0.05 in a basin and 0.3 for wakes.
        damping: f32,
    }

    /// Starts the water between the corners `min` and `max` at another height, as behind a dam.
    #[must_use]
    pub fn fill(mut self, min: impl Into<Vec2>, max: impl Into<Vec2>, height: f32) -> Self {
        self.fills.push(Fill { min: min.into(), max: max.into(), height });
        self
    }

    /// Its centre and size, as `[x, z]`.
    pub fn area(&self) -> (Vec2, Vec2) {
        match self.floor {
            Floor::Terrain(HeightMap { centre, size, .. }) | Floor::OpenSea { centre, size, .. } => (centre, size),
        }
    }

    /// Whether it is all the water that there is.
    pub fn is_basin(&self) -> bool {
        matches!(self.floor, Floor::Terrain(_))
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        match &self.floor {
            Floor::Terrain(terrain) => terrain.validate()?,
            &Floor::OpenSea { centre, size, depth } => {
                check::point("the grid's centre", centre)?;
                check::size("the grid's size", size)?;
                check::positive("the grid's depth", depth)?;
            }
        }
        check::positive("the grid's cell", self.cell)?;
        check::non_negative("the grid's damping", self.damping)?;
        let counts = (self.area().1 / self.cell).round().to_array();
        let is_good = counts.iter().all(|count| (2.0..=MAX_CELLS).contains(count));
        check::that(is_good, "the grid's size", "from 2 to 2048 cells each way", counts)?;
        for fill in &self.fills {
            check::that(fill.min.cmple(fill.max).all(), "a fill's min", "at most its max", fill.min.to_array())?;
            check::finite("a fill's height", fill.height)?;
        }
        Ok(())
    }
}
