//! Reading the grid at a place.

use glam::{Vec2, Vec3};

use super::{Bed, DRY, Shallows, WET_DEPTH};

/// What the grid adds to the open sea at one place.
#[derive(Default)]
pub(crate) struct Ripple {
    /// Or `DRY`.
    pub height: f32,
    pub slopes: Vec2,
    pub velocity: Vec3,
}

impl Shallows {
    pub fn ripple(&self, bed: &Bed, place: Vec2) -> Ripple {
        let dry = Ripple { height: DRY, ..Ripple::default() };
        if !bed.covers(place) {
            return if bed.open_depth.is_some() { Ripple::default() } else { dry };
        }
        let (cell, surface) = (bed.lattice.locate(place), &self.cells.surface);
        let corners = cell.corners.map(|corner| bed.inside().start + corner);
        let is_wet = |corner: usize| surface[corner] - bed.heights[corner] > WET_DEPTH;
        let wet = || corners.into_iter().filter(|&corner| is_wet(corner));
        let Some(lowest) = wet().map(|corner| surface[corner]).reduce(f32::min) else { return dry };
        // The surface runs level into a bank, and down to lower ground that it has yet to reach.
        let heights = corners.map(|corner| if is_wet(corner) { surface[corner] } else { lowest.min(surface[corner]) });
        Ripple {
            height: cell.mix(heights),
            slopes: cell.slopes(heights).into(),
            velocity: cell.mix(corners.map(|corner| self.velocity_in(bed, corner))),
        }
    }

    /// The mean of a cell's faces, and the rate at which its surface rises.
    fn velocity_in(&self, bed: &Bed, index: usize) -> Vec3 {
        let [along_x, along_z] = &self.cells.velocity;
        let entering = Vec2::new(along_x[index], along_z[index]);
        let leaving = Vec2::new(along_x[index + 1], along_z[index + bed.lattice.stride]);
        let (mean, depth) = ((entering + leaving) / 2.0, self.cells.surface[index] - bed.heights[index]);
        Vec3::new(mean.x, depth * (entering - leaving).element_sum() / bed.cell, mean.y)
    }
}
