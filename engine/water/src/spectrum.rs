//! How a wind's energy is shared among the waves that it raises.

use std::f64::consts::TAU;

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use sinew_core::Random;

use crate::error::{check, setters};
use crate::{Error, MAX_WAVES, Wave};

/// Phillips' constant: the height of a fully grown sea's ω⁻⁵ tail.
const PHILLIPS_ALPHA: f64 = 0.0081;
/// The value of g F / U² at which JONSWAP's peak reaches that of a fully grown sea, and more fetch adds nothing.
const FULL_FETCH: f64 = 17_000.0;
/// JONSWAP's γ, and the relative width of its peak below and above.
const PEAK_GAIN: f64 = 3.3;
const PEAK_WIDTHS: [f64; 2] = [0.07, 0.09];
/// The frequencies that a set of Gerstner waves covers, as multiples of the peak's. They hold 99% of the energy.
const WAVE_BAND: [f64; 2] = [0.65, 3.5];
/// The frequencies outside which there is no energy worth counting.
const WHOLE_BAND: [f64; 2] = [0.3, 30.0];

/// The waves of a steady wind over deep water.
///
/// ```
/// let breeze = sinew_water::Spectrum::jonswap(10.0, 50_000.0).direction([1.0, 1.0]);
/// assert!((1.3..1.7).contains(&breeze.significant_height()));
/// let water = sinew_water::Sea::new().waves(breeze.waves(24, 0.8)?).build()?;
/// # Ok::<(), sinew_water::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Spectrum {
    wind_speed: f32,
    /// `None` for Phillips' spectrum.
    fetch: Option<f32>,
    direction: Vec2,
    focus: f32,
    gravity: f32,
    pub(crate) seed: u64,
}

impl Spectrum {
    /// The JONSWAP spectrum of a wind, in m/s, that has blown over `fetch` metres of water.
    pub fn jonswap(wind_speed: f32, fetch: f32) -> Self {
        Self { fetch: Some(fetch), ..Self::phillips(wind_speed) }
    }

    /// Phillips' spectrum of the fully grown sea of a wind, in m/s, with no waves much longer than 2π U² / g.
    pub fn phillips(wind_speed: f32) -> Self {
        Self { wind_speed, fetch: None, direction: Vec2::X, focus: 8.0, gravity: 9.81, seed: 0 }
    }

    setters! {
        /// Sets where the wind blows to, as `[x, z]`. The default is +X.
        direction: impl Into<Vec2>,
        /// Sets s in the spreading cos²ˢ(θ/2), from 0 (every way alike) to 100. The default is 8.
        focus: f32,
        /// Sets gravity, in m/s². The default is 9.81.
        gravity: f32,
        /// Chooses the random phases and directions.
        seed: u64,
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        check::that((0.5..=100.0).contains(&self.wind_speed), "the wind speed", "from 0.5 to 100", self.wind_speed)?;
        let fetch = self.fetch.unwrap_or(1.0);
        check::that((1.0..f32::INFINITY).contains(&fetch), "the fetch", "finite and at least 1", fetch)?;
        check::that((0.0..=100.0).contains(&self.focus), "the focus", "from 0 to 100", self.focus)?;
        check::positive("a spectrum's gravity", self.gravity)?;
        check::direction("the wind's direction", self.direction)
    }

    /// g F / U².
    fn scaled_fetch(&self) -> Option<f64> {
        let wind = f64::from(self.wind_speed);
        self.fetch.map(|fetch| (f64::from(self.gravity) * f64::from(fetch) / (wind * wind)).min(FULL_FETCH))
    }

    /// In rad/s.
    fn peak_frequency(&self) -> f64 {
        // Where ω⁻⁵ exp(-(g / U ω)⁴) is greatest.
        let phillips = libm::pow(0.8, 0.25);
        f64::from(self.gravity / self.wind_speed) * self.scaled_fetch().map_or(phillips, |x| 22.0 / libm::cbrt(x))
    }

    fn wavelength_at(&self, frequency: f64) -> f64 {
        TAU * f64::from(self.gravity) / (frequency * frequency)
    }

    /// The length of the waves that have the most energy, in metres.
    pub(crate) fn peak_wavelength(&self) -> f32 {
        self.wavelength_at(self.peak_frequency()) as f32
    }

    /// The variance of height for each rad/s around `frequency`, in m²·s.
    pub fn density(&self, frequency: f64) -> f64 {
        let (ratio, gravity) = (frequency / self.peak_frequency(), f64::from(self.gravity));
        let shape = gravity * gravity * libm::pow(frequency, -5.0) * libm::exp(-1.25 * libm::pow(ratio, -4.0));
        let Some(fetch) = self.scaled_fetch() else { return PHILLIPS_ALPHA * shape };
        let off_peak = (ratio - 1.0) / PEAK_WIDTHS[usize::from(ratio > 1.0)];
        0.076 * libm::pow(fetch, -0.22) * shape * libm::pow(PEAK_GAIN, libm::exp(-0.5 * off_peak * off_peak))
    }

    /// The variance of height between two multiples of the peak's frequency, in m².
    fn variance(&self, [low, high]: [f64; 2]) -> f64 {
        const SLICES: u32 = 256;
        let width = libm::log(high / low) / f64::from(SLICES);
        let frequencies = (0..SLICES).map(|n| self.peak_frequency() * low * libm::exp((f64::from(n) + 0.5) * width));
        frequencies.map(|frequency| self.density(frequency) * frequency * width).sum()
    }

    /// Four standard deviations of height, in metres: about the mean height of the highest third of waves.
    pub fn significant_height(&self) -> f32 {
        4.0 * self.variance(WHOLE_BAND).sqrt() as f32
    }

    /// cos²ˢ(θ/2), where θ is the angle from the wind to the unit vector `direction`.
    fn favour(&self, direction: DVec2) -> f64 {
        let cosine = direction.dot(self.direction.as_dvec2().normalize());
        libm::pow((0.5 + 0.5 * cosine).max(0.0), self.focus.into())
    }

    /// The variance of height for each (rad/m)² around a wave vector other than zero, in m⁴.
    pub(crate) fn density_in_plane(&self, wave_vector: DVec2) -> f64 {
        let (wavenumber, focus) = (wave_vector.length(), f64::from(self.focus));
        let frequency = (f64::from(self.gravity) * wavenumber).sqrt();
        let whole_favour = (2.0 * TAU).sqrt() * libm::tgamma(focus + 0.5) / libm::tgamma(focus + 1.0);
        let group_speed = 0.5 * frequency / wavenumber;
        self.density(frequency) * group_speed / wavenumber * self.favour(wave_vector / wavenumber) / whole_favour
    }

    /// `count` Gerstner waves that have the spectrum's energy, each with that of its own band of frequencies.
    pub fn waves(&self, count: usize, steepness: f32) -> Result<Vec<Wave>, Error> {
        self.validate()?;
        check::that((1..=MAX_WAVES).contains(&count), "the number of waves", "from 1 to 64", count)?;
        check::share("the waves' steepness", steepness)?;
        let mut random = Random::new(self.seed);
        let [low, high] = WAVE_BAND;
        let ratio_at = |place: f64| low * libm::pow(high / low, place / count as f64);
        let wave = |band: f64| {
            let amplitude = (2.0 * self.variance([ratio_at(band), ratio_at(band + 1.0)])).sqrt();
            // Uneven frequencies keep the sea from repeating.
            let frequency = self.peak_frequency() * ratio_at(band + f64::from(random.between(0.25, 0.75)));
            Wave::new(amplitude as f32, self.wavelength_at(frequency) as f32)
                .steepness(steepness)
                .direction(self.draw_direction(&mut random))
                .phase(random.between(0.0, TAU as f32))
        };
        Ok((0..count).map(|band| band as f64).map(wave).collect())
    }

    fn draw_direction(&self, random: &mut Random) -> Vec2 {
        loop {
            let (sine, cosine) = libm::sincos(TAU * f64::from(random.between(0.0, 1.0)));
            if f64::from(random.between(0.0, 1.0)) < self.favour(DVec2::new(cosine, sine)) {
                return DVec2::new(cosine, sine).as_vec2();
            }
        }
    }
}
