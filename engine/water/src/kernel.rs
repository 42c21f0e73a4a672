//! The mathematical functions that the waves need, in lanes, with the same bits everywhere.

use sinew_core::lanes::{BLOCK, Simd, Wide, WideVec3};

/// Taylor's series of sin(2π t) / t in t². Within a quarter turn it is as good as `f32`.
const SINE_SERIES: [f32; 6] = [std::f32::consts::TAU, -41.341_7, 81.605_25, -76.705_86, 42.058_693, -15.094_643];

/// The same angle, from -½ to ½ of a turn.
#[inline(always)]
pub(crate) fn wrap<S: Simd>(turns: Wide<S>) -> Wide<S> {
    turns - turns.round()
}

/// The sine of at most a quarter turn either way.
#[inline(always)]
fn small_sine<S: Simd>(turns: Wide<S>) -> Wide<S> {
    let (square, [a, b, c, d, e, f]) = (turns * turns, SINE_SERIES);
    turns * (a + square * (b + square * (c + square * (d + square * (e + square * f)))))
}

/// The sine and cosine of an angle in turns.
#[inline(always)]
pub(crate) fn sin_cos<S: Simd>(turns: Wide<S>) -> (Wide<S>, Wide<S>) {
    let turns = wrap(turns);
    let size = turns.abs();
    (small_sine(size.min(0.5 - size).copysign(turns)), small_sine(0.25 - size))
}

/// exp(-x) within 0.001, for x of zero or more.
#[inline(always)]
pub(crate) fn decay<S: Simd>(x: Wide<S>) -> Wide<S> {
    let quarter = x * 0.25;
    let root = (1.0 + quarter * (1.0 + quarter * (0.5 + quarter * (1.0 / 6.0)))).recip();
    (root * root) * (root * root)
}

/// The share that is kept of a wave when points are `1 / density` apart: none with two to its length, all with four.
#[inline(always)]
pub(crate) fn fade<S: Simd>(wavelength: f32, density: Wide<S>) -> Wide<S> {
    (density * (0.5 * wavelength) - 1.0).clamp(0.0, 1.0)
}

/// Vectors that scalar code works out a lane at a time.
#[derive(Default, Clone, Copy)]
pub(crate) struct Gathered([[f32; BLOCK]; 3]);

impl Gathered {
    #[inline(always)]
    pub fn set(&mut self, lane: usize, vector: glam::Vec3) {
        (self.0[0][lane], self.0[1][lane], self.0[2][lane]) = vector.into();
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> WideVec3<S> {
        WideVec3::new(Wide::load(simd, &self.0[0]), Wide::load(simd, &self.0[1]), Wide::load(simd, &self.0[2]))
    }
}
