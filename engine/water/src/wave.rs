//! One Gerstner wave, as users describe it and as the kernels read it.

use std::f64::consts::TAU;

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{check, setters};

/// The most Gerstner waves that a sea can have.
pub const MAX_WAVES: usize = 64;
/// The most that all waves together may squeeze the surface. At 1 it would fold.
pub(crate) const MAX_SQUEEZE: f32 = 0.9;
/// Keeps the leading twelve bits of an `f32`.
const LEADING_BITS: u32 = 0xffff_f000;

/// One Gerstner wave.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "gerstner")]
pub struct Wave {
    /// From the level to a crest, in metres.
    pub amplitude: f32,
    /// From crest to crest, in metres.
    pub wavelength: f32,
    /// From 0, a sine wave, to 1, where the water moves in its true orbits.
    pub steepness: f32,
    /// Where the crests travel, as `[x, z]`.
    pub direction: Vec2,
    /// In radians. At 0, a crest is at the origin at time 0; more moves it back against `direction`.
    pub phase: f32,
}

impl Wave {
    /// A sine wave that travels along +X.
    pub fn new(amplitude: f32, wavelength: f32) -> Self {
        Self { amplitude, wavelength, steepness: 0.0, direction: Vec2::X, phase: 0.0 }
    }

    setters! {
        /// Sharpens the crests and broadens the troughs, from 0 to 1.
        steepness: f32,
        /// Sets where the crests travel, as `[x, z]` of any length.
        direction: impl Into<Vec2>,
        /// Sets the phase at the origin at time 0, in radians.
        phase: f32,
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        check::non_negative("a wave's amplitude", self.amplitude)?;
        check::positive("a wave's wavelength", self.wavelength)?;
        check::share("a wave's steepness", self.steepness)?;
        check::direction("a wave's direction", self.direction)?;
        check::finite("a wave's phase", self.phase)
    }
}

/// How the speed of waves depends on their length: ω² = g k tanh(k h).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dispersion {
    pub gravity: f64,
    /// `None` for deep water.
    pub depth: Option<f64>,
}

impl Dispersion {
    /// tanh(k h): the height of an orbit over its width.
    pub fn roundness(&self, wavenumber: f64) -> f64 {
        self.depth.map_or(1.0, |depth| libm::tanh(wavenumber * depth))
    }

    /// In rad/s.
    pub fn frequency(&self, wavenumber: f64) -> f64 {
        (self.gravity * wavenumber * self.roundness(wavenumber)).sqrt()
    }
}

/// A wave, ready for the kernels. Angles are counted in turns, whose whole part is cheap to drop.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Term {
    pub amplitude: f32,
    /// How far the water moves to either side, in metres.
    pub sway: f32,
    pub wavelength: f32,
    /// In rad/m.
    pub wavenumber: f32,
    /// In rad/s.
    pub frequency: f32,
    pub direction: Vec2,
    pub turns_per_metre: Vec2,
    /// `turns_per_metre` in twelve bits, so that its product with another such number is exact, and the rest of it.
    pub coarse: Vec2,
    pub fine: Vec2,
    exact_turns_per_metre: DVec2,
    turns_per_second: f64,
    first_turns: f64,
}

impl Term {
    /// The waves' terms, with every sway cut by one factor if the surface would fold otherwise.
    pub fn of_all(waves: &[Wave], dispersion: Dispersion) -> Vec<Self> {
        let mut terms: Vec<Self> = waves.iter().map(|wave| Self::of(wave, dispersion)).collect();
        let squeeze = Self::squeeze(&terms);
        if squeeze > MAX_SQUEEZE {
            terms.iter_mut().for_each(|term| term.sway *= MAX_SQUEEZE / squeeze);
        }
        terms
    }

    /// The most that the terms shorten any line on the surface, as a share of its length.
    pub fn squeeze(terms: &[Self]) -> f32 {
        terms.iter().map(|term| term.sway * term.wavenumber).sum()
    }

    fn of(wave: &Wave, dispersion: Dispersion) -> Self {
        let (direction, wavelength) = (wave.direction.as_dvec2().normalize(), f64::from(wave.wavelength));
        let (wavenumber, exact) = (TAU / wavelength, direction / wavelength);
        let coarse = exact.as_vec2().map(|part| f32::from_bits(part.to_bits() & LEADING_BITS));
        Self {
            amplitude: wave.amplitude,
            sway: wave.steepness * wave.amplitude / dispersion.roundness(wavenumber) as f32,
            wavelength: wave.wavelength,
            wavenumber: wavenumber as f32,
            frequency: dispersion.frequency(wavenumber) as f32,
            direction: direction.as_vec2(),
            turns_per_metre: exact.as_vec2(),
            coarse,
            fine: (exact - coarse.as_dvec2()).as_vec2(),
            exact_turns_per_metre: exact,
            turns_per_second: dispersion.frequency(wavenumber) / TAU,
            first_turns: f64::from(wave.phase) / TAU,
        }
    }

    /// The phase at a place and time, from -½ to ½ of a turn.
    pub fn turns(&self, place: DVec2, time: f64) -> f32 {
        let turns = self.exact_turns_per_metre.dot(place) - self.turns_per_second * time + self.first_turns;
        (turns - libm::round(turns)) as f32
    }
}
