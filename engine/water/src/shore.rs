//! How waves grow and then die as the water gets shallow.

use glam::Vec2;

use crate::HeightMap;
use crate::map::Lattice;

/// A wave breaks when its height is 0.78 of the depth.
const BREAKING_AMPLITUDE: f32 = 0.39;
/// Linear theory's growth has no bound as the depth goes to zero.
const MAX_GROWTH: f32 = 1.5;
/// The most that fading the sway may squeeze the surface along one axis, on top of what the waves do.
const FADE_SQUEEZE: f32 = 0.05;

/// The factors on the waves' height (x) and sway (y) at each point of a depth map.
#[derive(Debug)]
pub(crate) struct Shore {
    lattice: Lattice,
    pub gains: Vec<Vec2>,
}

/// The size of a whole sea.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Swell {
    /// Of the highest waves, in rad/m.
    pub wavenumber: f32,
    /// Of one wave with the energy of them all, in metres.
    pub amplitude: f32,
    /// The furthest that any water moves sideways, in metres.
    pub sway: f32,
}

/// The factor on a wave's height that keeps its flux of energy what it was in deep water, given k₀ h.
fn shoaling(deep_kh: f32) -> f32 {
    // Fenton and McKee's solution of k tanh(k h) = k₀.
    let kh = deep_kh / libm::powf(libm::tanhf(libm::powf(deep_kh, 0.75)), 2.0 / 3.0);
    (libm::tanhf(kh) * (1.0 + 2.0 * kh / libm::sinhf(2.0 * kh))).sqrt().recip()
}

impl Shore {
    pub fn new(depths: &HeightMap, swell: Swell) -> Self {
        let gain = |&depth: &f32| {
            if depth <= 0.0 || swell.amplitude == 0.0 {
                return Vec2::ZERO;
            }
            let unbroken = shoaling(swell.wavenumber * depth).min(MAX_GROWTH);
            let height = unbroken.min(BREAKING_AMPLITUDE * depth / swell.amplitude);
            Vec2::new(height, height.min(1.0))
        };
        let mut shore = Self { lattice: depths.lattice(), gains: depths.values.iter().map(gain).collect() };
        if swell.sway > 0.0 {
            shore.limit_sway_slope(FADE_SQUEEZE / swell.sway);
        }
        shore
    }

    /// Lowers the sway's factor until it changes by at most `per_metre`, or the surface would fold at a cliff.
    fn limit_sway_slope(&mut self, per_metre: f32) {
        let (columns, rise) = (self.lattice.stride, self.lattice.spacing * per_metre);
        for _direction in 0..2 {
            for index in 0..self.gains.len() {
                let beside = (index % columns > 0).then(|| self.gains[index - 1].y + rise.x);
                let behind = (index >= columns).then(|| self.gains[index - columns].y + rise.y);
                self.gains[index].y = beside.into_iter().chain(behind).fold(self.gains[index].y, f32::min);
            }
            self.gains.reverse();
        }
    }

    /// The greatest factor on height.
    pub fn growth(&self) -> f32 {
        self.gains.iter().map(|gain| gain.x).fold(0.0, f32::max)
    }

    /// The factors at a place, and their derivatives along X and Z.
    pub fn gain(&self, place: Vec2) -> [Vec2; 3] {
        let cell = self.lattice.locate(place);
        let corners = cell.corners.map(|corner| self.gains[corner]);
        let [along_x, along_z] = cell.slopes(corners);
        [cell.mix(corners), along_x, along_z]
    }
}
