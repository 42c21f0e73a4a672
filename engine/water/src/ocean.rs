//! A square of sea that repeats, summed from thousands of waves by FFT.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::{DVec2, Vec2, Vec3};
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlannerScalar};
use serde::{Deserialize, Serialize};
use sinew_core::{Random, Team, math, zone};

use crate::error::{check, setters};
use crate::wave::Dispersion;
use crate::{Error, Spectrum};

/// The default width of the tile, in peak wavelengths.
const PEAKS_ACROSS: f32 = 6.0;
/// A Gaussian sea strays further than this many standard deviations at under one point in a million.
const DEVIATIONS: f32 = 5.0;
const MODES_IN_A_TASK: usize = 1024;

/// An FFT ocean's description.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[doc(alias("fft", "tessendorf"))]
pub struct Ocean {
    spectrum: Spectrum,
    size: Option<f32>,
    resolution: usize,
    steepness: f32,
}

impl Ocean {
    /// A tile of 64 × 64 points that is six of the spectrum's peak wavelengths across.
    pub fn new(spectrum: Spectrum) -> Self {
        Self { spectrum, size: None, resolution: 64, steepness: 1.0 }
    }

    setters! {
        /// Sets the distance after which the sea repeats, in metres.
        size: f32,
        /// Sets the points along a side: a power of two from 16 to 512.
        resolution: usize,
        /// Sharpens the crests, from 0 to 1. The default is 1.
        steepness: f32,
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.spectrum.validate()?;
        self.size.into_iter().try_for_each(|size| check::positive("the ocean's size", size))?;
        let is_good = self.resolution.is_power_of_two() && (16..=512).contains(&self.resolution);
        check::that(is_good, "the ocean's resolution", "a power of two from 16 to 512", self.resolution)?;
        check::share("the ocean's steepness", self.steepness)
    }
}

/// One wave of the tile.
#[derive(Clone, Copy, Default)]
struct Mode {
    amplitude: f32,
    first_turns: f32,
    turns_per_second: f64,
    /// Its direction, times how far the water moves sideways for each metre of amplitude.
    sway: Vec2,
}

/// All that never changes about an ocean.
pub(crate) struct Modes {
    /// In the FFT's order, with X running fastest.
    modes: Vec<Mode>,
    resolution: usize,
    pub size: f32,
    pub peak_wavelength: f32,
    /// The standard deviation of height, in metres.
    pub deviation: f32,
    /// As it is after the limit against folding.
    pub steepness: f32,
    fft: Arc<dyn Fft<f32>>,
}

impl Modes {
    /// The ocean may squeeze the surface by the share `room`.
    pub fn new(ocean: &Ocean, dispersion: Dispersion, room: f32) -> Self {
        let (resolution, peak_wavelength) = (ocean.resolution, ocean.spectrum.peak_wavelength());
        let size = ocean.size.unwrap_or(PEAKS_ACROSS * peak_wavelength);
        let (spacing, half) = (TAU / f64::from(size), resolution / 2);
        let signed = |index: usize| ((index + half) % resolution) as f64 - half as f64;
        let mut random = Random::new(ocean.spectrum.seed);
        let (mut height_variance, mut squeeze_variance) = (0.0, 0.0);
        let mut modes = vec![Mode::default(); resolution * resolution];
        for (index, mode) in modes.iter_mut().enumerate().skip(1) {
            let (column, row) = (index % resolution, index / resolution);
            // The shortest waves cannot be told from their opposites.
            if column == half || row == half {
                continue;
            }
            let wave_vector = DVec2::new(signed(column), signed(row)) * spacing;
            let (wavenumber, variance) =
                (wave_vector.length(), ocean.spectrum.density_in_plane(wave_vector) * spacing * spacing);
            let sway = wave_vector / (wavenumber * dispersion.roundness(wavenumber));
            height_variance += variance;
            squeeze_variance += variance * (sway * wavenumber).length_squared();
            // Only the phase is random, so that every seed gives the spectrum's height.
            *mode = Mode {
                amplitude: (2.0 * variance).sqrt() as f32,
                first_turns: random.between(0.0, 1.0),
                turns_per_second: dispersion.frequency(wavenumber) / TAU,
                sway: sway.as_vec2(),
            };
        }
        let steepness = ocean.steepness.min(room / (DEVIATIONS * squeeze_variance.sqrt() as f32));
        modes.iter_mut().for_each(|mode| mode.sway *= steepness);
        let fft = FftPlannerScalar::new().plan_fft_inverse(resolution);
        Self { modes, resolution, size, peak_wavelength, deviation: height_variance.sqrt() as f32, steepness, fft }
    }

    pub fn shortest_wavelength(&self) -> f32 {
        2.0 * self.size / self.resolution as f32
    }

    /// How far the surface strays from its level, in metres.
    pub fn reach(&self) -> f32 {
        DEVIATIONS * self.deviation
    }
}

/// The tile at one time.
#[derive(Default)]
pub(crate) struct Tile {
    /// Each mode's height as a complex amplitude.
    spun: Vec<Complex32>,
    /// For X, Y and Z: the displacement as the real part and the velocity as the imaginary. Z runs fastest.
    fields: [Field; 3],
}

#[derive(Default)]
struct Field {
    values: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

/// The tile at one place.
#[derive(Default)]
pub(crate) struct TilePoint {
    pub offset: Vec3,
    pub along_x: Vec3,
    pub along_z: Vec3,
    pub velocity: Vec3,
}

/// Catmull-Rom's weights for four points at a share of the way between the middle two, and their derivatives.
fn cubic_weights(t: f32) -> [[f32; 4]; 2] {
    let (t2, t3) = (t * t, t * t * t);
    [
        [t2 - 0.5 * (t3 + t), 1.5 * t3 - 2.5 * t2 + 1.0, 2.0 * t2 - 1.5 * t3 + 0.5 * t, 0.5 * (t3 - t2)],
        [2.0 * t - 1.5 * t2 - 0.5, 4.5 * t2 - 5.0 * t, 4.0 * t - 4.5 * t2 + 0.5, 1.5 * t2 - t],
    ]
}

impl Tile {
    pub fn copy_from(&mut self, other: &Self) {
        self.fields.iter_mut().zip(&other.fields).for_each(|(own, other)| own.values.clone_from(&other.values));
    }

    pub fn update(&mut self, team: &Team<'_>, ocean: &Modes, time: f64) {
        zone!("ocean");
        self.spun.resize(ocean.modes.len(), Complex32::ZERO);
        team.for_each_chunk(&mut self.spun, MODES_IN_A_TASK, |start, chunk, _| {
            for (spun, mode) in chunk.iter_mut().zip(&ocean.modes[start..]) {
                let turns = (f64::from(mode.first_turns) - mode.turns_per_second * time).fract();
                let (sine, cosine) = math::sin_cos((TAU * turns) as f32);
                *spun = Complex32::new(cosine, sine) * mode.amplitude;
            }
        });
        let spun = &self.spun;
        team.for_each_chunk(&mut self.fields, 1, |axis, field, _| field[0].synthesise(ocean, spun, axis));
    }

    /// Bicubic, so that normals are continuous.
    pub fn at(&self, ocean: &Modes, place: DVec2) -> TilePoint {
        let (resolution, per_metre) = (ocean.resolution, ocean.resolution as f64 / f64::from(ocean.size));
        let (cells, whole) = (place * per_metre, (place * per_metre).floor());
        let [[x_weights, x_slopes], [z_weights, z_slopes]] = (cells - whole).as_vec2().to_array().map(cubic_weights);
        let wrapped = |whole: f64, tap: usize| (whole as i64 as usize).wrapping_add(tap).wrapping_sub(1) % resolution;
        let (columns, rows) = ([0, 1, 2, 3].map(|n| wrapped(whole.x, n)), [0, 1, 2, 3].map(|n| wrapped(whole.y, n)));
        let mut point = TilePoint::default();
        for (x_tap, column) in columns.into_iter().enumerate() {
            for (z_tap, row) in rows.into_iter().enumerate() {
                let [x, y, z] = self.fields.each_ref().map(|field| field.values[column * resolution + row]);
                let (offset, weight) = (Vec3::new(x.re, y.re, z.re), x_weights[x_tap] * z_weights[z_tap]);
                point.offset += offset * weight;
                point.along_x += offset * (x_slopes[x_tap] * z_weights[z_tap] * per_metre as f32);
                point.along_z += offset * (x_weights[x_tap] * z_slopes[z_tap] * per_metre as f32);
                point.velocity += Vec3::new(x.im, y.im, z.im) * weight;
            }
        }
        point
    }
}

impl Field {
    fn synthesise(&mut self, ocean: &Modes, spun: &[Complex32], axis: usize) {
        let side = ocean.resolution;
        // A mode's displacement along the axis, and its velocity.
        let motion = |index: usize| {
            let Mode { sway, turns_per_second, .. } = ocean.modes[index];
            let offset = spun[index] * [Complex32::I * sway.x, Complex32::ONE, Complex32::I * sway.y][axis];
            (offset, offset * Complex32::new(0.0, (-TAU * turns_per_second) as f32))
        };
        self.values.clear();
        for row in 0..side {
            // Averaging with the opposite mode's conjugate makes each sum real, so one transform can carry two.
            self.values.extend((0..side).map(|column| {
                let opposite = |index: usize| index.wrapping_neg() & (side - 1);
                let (own, other) = (motion(row * side + column), motion(opposite(row) * side + opposite(column)));
                ((own.0 + other.0.conj()) + (own.1 + other.1.conj()) * Complex32::I) * 0.5
            }));
        }
        self.scratch.resize(ocean.fft.get_inplace_scratch_len(), Complex32::ZERO);
        ocean.fft.process_with_scratch(&mut self.values, &mut self.scratch);
        for row in 0..side {
            (0..row).for_each(|column| self.values.swap(row * side + column, column * side + row));
        }
        ocean.fft.process_with_scratch(&mut self.values, &mut self.scratch);
    }
}
