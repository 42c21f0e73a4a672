//! A step of the grid, after Stelling and Duinmeijer (2003).
//!
//! Water moves only through faces, so its volume is kept. Only a slope of the surface speeds it up, so a lake stays
//! still over any terrain. Momentum is carried with the water, so bores run at their true speed.

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};
use sinew_core::lanes::{BLOCK, Simd, Wide};
use sinew_core::{StateHasher, Team, dispatch, zone};

use super::Bed;

/// Less water than this, in metres, does not flow.
pub(crate) const WET_DEPTH: f32 = 1e-4;
/// The share of a cell that a wave may cross in a sub-step. The scheme is stable up to 0.7.
const WAVE_COURANT: f32 = 0.5;
/// The share of a cell's water that may leave by one of its four faces in a sub-step, and the share that is aimed at.
const MAX_OUTFLOW: f32 = 0.25;
const USUAL_OUTFLOW: f32 = 0.2;
/// Water that would need more sub-steps runs slow instead.
const MAX_SUB_STEPS: f32 = 256.0;
/// The share of a ripple that the edge of a sponge takes in the time that the ripple crosses a cell.
const SPONGE_STRENGTH: f32 = 0.7;
/// Slower flows stop, in m/s, before they become subnormal numbers, which are slow to work with.
const NEGLIGIBLE: f32 = 1e-12;
const CELLS_IN_A_TASK: usize = 256 * BLOCK;

/// The state of a grid's water.
#[derive(Default, Clone, Deserialize)]
pub(crate) struct Cells {
    /// Above the sea's level. In a dry cell it is the bed's height.
    pub(crate) surface: Vec<f32>,
    /// Along X and Z, through the face that a cell shares with the one before it.
    pub(crate) velocity: [Vec<f32>; 2],
}

impl Serialize for Cells {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { surface, velocity: velocity @ [x, z] } = self;
        // A hash takes whole lists many times as fast as single numbers.
        let digest = || StateHasher::new().add_slice(surface).add_slice(x).add_slice(z).finish();
        StateHasher::serialize_asset(serializer, digest, |serializer| {
            let mut fields = serializer.serialize_struct("Cells", 2)?;
            fields.serialize_field("surface", surface)?;
            fields.serialize_field("velocity", velocity)?;
            fields.end()
        })
    }
}

#[derive(Default)]
pub(crate) struct Shallows {
    pub cells: Cells,
    /// The greatest height of a wet cell above the sea's level, or zero.
    pub highest: f32,
    /// Through each face, in m²/s.
    flux: [Vec<f32>; 2],
    next_velocity: [Vec<f32>; 2],
}

/// What a sub-step's kernels share.
#[derive(Clone, Copy)]
struct SubStep<'a> {
    bed: &'a Bed,
    gravity: f32,
    seconds: f32,
    /// Seconds over the width of a cell.
    pace: f32,
    /// The share that the sponge takes at its edge.
    soak: f32,
}

/// Sets each cell of `$list` to `$value`, which is worked out in lanes from the cell `$at` on.
macro_rules! fill {
    ($team:expr, $bed:expr, $list:expr, |$simd:ident, $at:ident, $old:pat_param| $value:expr) => {{
        let (level, inside) = ($team.level(), $bed.inside());
        $team.for_each_chunk(&mut $list[inside.clone()], CELLS_IN_A_TASK, |start, chunk, _| {
            dispatch!(level, $simd => {
                let lanes = lanes_of($simd);
                for ($at, values) in (inside.start + start..).step_by(lanes).zip(chunk.chunks_exact_mut(lanes)) {
                    let $old = Wide::load($simd, values);
                    $value.store(values);
                }
            })
        });
    }};
}

#[inline(always)]
fn lanes_of<S: Simd>(_: S) -> usize {
    Wide::<S>::LANES
}

impl Shallows {
    pub fn new(bed: &Bed, cells: Cells) -> Self {
        let mut shallows = Self { cells, ..Self::default() };
        shallows.find_highest(bed);
        shallows
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.cells.surface.clone_from(&other.cells.surface);
        self.cells.velocity.clone_from(&other.cells.velocity);
        self.highest = other.highest;
    }

    pub(crate) fn find_highest(&mut self, bed: &Bed) {
        let cells = self.cells.surface.iter().zip(&bed.heights);
        self.highest = greatest(cells.map(|(&surface, &bed)| if surface > bed { surface } else { 0.0 }));
    }

    /// The longest stable sub-step, in seconds.
    fn stable_seconds(&self, bed: &Bed, gravity: f32) -> f32 {
        let deepest = greatest(self.cells.surface.iter().zip(&bed.heights).map(|(surface, bed)| surface - bed));
        let [along_x, along_z] = &self.cells.velocity;
        let fastest = greatest(along_x.iter().zip(along_z).map(|(x, z)| x.abs().max(z.abs())));
        bed.cell / ((fastest + (gravity * deepest).sqrt()) / WAVE_COURANT).max(fastest / USUAL_OUTFLOW)
    }

    pub fn step(&mut self, team: &Team<'_>, bed: &Bed, gravity: f32, seconds: f32) {
        zone!("shallow water");
        // Their padding is never written, and must be zero.
        for buffer in self.flux.iter_mut().chain(&mut self.next_velocity) {
            buffer.clear();
            buffer.resize(bed.heights.len(), 0.0);
        }
        let (mut left, mut allowed) = (seconds, MAX_SUB_STEPS);
        while left > 0.0 && allowed > 0.0 {
            let seconds = left / (left / self.stable_seconds(bed, gravity)).ceil().max(1.0);
            let pace = seconds / bed.cell;
            let soak = bed.open_depth.map_or(0.0, |depth| SPONGE_STRENGTH * (gravity * depth).sqrt() * pace);
            self.sub_step(team, SubStep { bed, gravity, seconds, pace, soak });
            (left, allowed) = (left - seconds, allowed - 1.0);
        }
        self.find_highest(bed);
    }

    fn sub_step(&mut self, team: &Team<'_>, step: SubStep<'_>) {
        let Self { cells, flux, next_velocity, .. } = self;
        for (axis, flux) in flux.iter_mut().enumerate() {
            fill!(team, step.bed, flux, |simd, at, _| step.flux(simd, cells, axis, at));
        }
        fill!(team, step.bed, cells.surface, |simd, at, old| step.surface(old, flux, at));
        for (axis, next) in next_velocity.iter_mut().enumerate() {
            fill!(team, step.bed, next, |simd, at, _| step.velocity(simd, cells, flux, axis, at));
        }
        std::mem::swap(&mut cells.velocity, next_velocity);
    }
}

/// The greatest of some values that are never NaN, or zero. Positive floats sort as their bits do, and that vectorises.
fn greatest(values: impl Iterator<Item = f32>) -> f32 {
    f32::from_bits(values.map(|value| value.to_bits().cast_signed()).fold(0, i32::max).cast_unsigned())
}

/// The values from `at` on, and those that lie `back` before them.
#[inline(always)]
fn pair<S: Simd>(simd: S, list: &[f32], at: usize, back: usize) -> [Wide<S>; 2] {
    [Wide::load(simd, &list[at - back..]), Wide::load(simd, &list[at..])]
}

impl SubStep<'_> {
    /// From a cell to the next along an axis, and along the other.
    #[inline(always)]
    fn strides(&self, axis: usize) -> (usize, usize) {
        if axis == 0 { (1, self.bed.lattice.stride) } else { (self.bed.lattice.stride, 1) }
    }

    /// A face's velocity, times the depth of the water upstream above the higher of its two beds.
    #[inline(always)]
    fn flux<S: Simd>(&self, simd: S, cells: &Cells, axis: usize, at: usize) -> Wide<S> {
        let (along, _) = self.strides(axis);
        let ([before, after], beds) = (pair(simd, &cells.surface, at, along), pair(simd, &self.bed.heights, at, along));
        let limit = MAX_OUTFLOW / self.pace;
        let velocity = Wide::load(simd, &cells.velocity[axis][at..]).clamp(-limit, limit);
        velocity * (velocity.gt(0.0).select(before, after) - beds[0].max(beds[1])).max(0.0)
    }

    #[inline(always)]
    fn surface<S: Simd>(&self, old: Wide<S>, flux: &[Vec<f32>; 2], at: usize) -> Wide<S> {
        let (simd, stride) = (old.simd(), self.bed.lattice.stride);
        let ([x_in, x_out], [z_in, z_out]) =
            (pair(simd, &flux[0], at + 1, 1), pair(simd, &flux[1], at + stride, stride));
        let new = old + ((x_in - x_out) + (z_in - z_out)) * self.pace;
        (new - new * (Wide::load(simd, &self.bed.sponge[at..]) * self.soak))
            .max(Wide::load(simd, &self.bed.heights[at..]))
    }

    #[inline(always)]
    fn velocity<S: Simd>(&self, simd: S, cells: &Cells, flux: &[Vec<f32>; 2], axis: usize, at: usize) -> Wide<S> {
        let ((along, across), velocities) = (self.strides(axis), &cells.velocity[axis]);
        let (surfaces, beds) = (pair(simd, &cells.surface, at, along), pair(simd, &self.bed.heights, at, along));
        let old = Wide::load(simd, &velocities[at..]);

        // Water that flows into the box around the face brings the velocity of the face that it comes from.
        let (mut inflow, mut pull) = (Wide::zero(simd), Wide::zero(simd));
        for (fluxes, inwards, neighbour) in [
            (pair(simd, &flux[axis], at, along), 0.5, at - along),
            (pair(simd, &flux[axis], at + along, along), -0.5, at + along),
            (pair(simd, &flux[1 - axis], at, along), 0.5, at - across),
            (pair(simd, &flux[1 - axis], at + across, along), -0.5, at + across),
        ] {
            let arriving = ((fluxes[0] + fluxes[1]) * (inwards * self.pace)).max(0.0);
            inflow += arriving;
            pull += arriving * (Wide::load(simd, &velocities[neighbour..]) - old);
        }
        let depth = ((surfaces[0] - beds[0]) + (surfaces[1] - beds[1])) * 0.5;
        let carried = old + pull / depth.max(inflow).max(WET_DEPTH);

        let sill = beds[0].max(beds[1]);
        // Water that falls over a ledge is driven by its own depth, however far down the other side is.
        let rise = surfaces[1].max(sill) - surfaces[0].max(sill);
        let loss = Wide::load(simd, &self.bed.sponge[at..]) * self.soak + self.bed.damping * self.seconds;
        let new = (carried - rise * (self.gravity * self.pace)) / (1.0 + loss);
        let is_wet = (surfaces[0].max(surfaces[1]) - sill).gt(WET_DEPTH);
        (is_wet & new.abs().gt(NEGLIGIBLE)).select(new, 0.0)
    }
}
