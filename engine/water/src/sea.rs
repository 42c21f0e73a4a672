//! The description of some water, and what is worked out from it once.

use std::f32::consts::{SQRT_2, TAU};

use glam::Vec2;
use serde::{Deserialize, Serialize, Serializer};
use sinew_core::StateHasher;

use crate::error::{check, setters};
use crate::ocean::Modes;
use crate::shallow::Bed;
use crate::shore::{Shore, Swell};
use crate::wave::{Dispersion, MAX_SQUEEZE, Term};
use crate::{Error, Grid, HeightMap, MAX_WAVES, Ocean, Wave};

/// The description of some water. Its waves, ocean and grid add up to one surface.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sea {
    /// The height of still water, in metres.
    pub level: f32,
    /// In kg/m³.
    pub density: f32,
    /// What sets the speed of waves, in m/s².
    pub gravity: f32,
    /// The depth that sets the speed of waves, in metres, unless the water is deep.
    pub depth: Option<f32>,
    /// A steady flow that carries bodies, as `[x, z]` in m/s.
    pub current: Vec2,
    /// A factor on all drag.
    pub drag: f32,
    /// The Gerstner waves.
    pub waves: Vec<Wave>,
    /// The FFT ocean.
    pub ocean: Option<Ocean>,
    /// Depths in metres, by which waves shoal and fade.
    pub shore: Option<HeightMap>,
    /// The shallow-water grid.
    pub grid: Option<Grid>,
}

impl Default for Sea {
    fn default() -> Self {
        Self::new()
    }
}

impl Sea {
    /// Still, deep, fresh water at height zero that has no edge.
    pub fn new() -> Self {
        Self {
            level: 0.0,
            density: 1000.0,
            gravity: 9.81,
            depth: None,
            current: Vec2::ZERO,
            drag: 1.0,
            waves: Vec::new(),
            ocean: None,
            shore: None,
            grid: None,
        }
    }

    setters! {
        /// Sets the height of still water, in metres.
        level: f32,
        /// Sets the density, in kg/m³.
        density: f32,
        /// Sets the gravity that gives waves their speed, in m/s². It should be the physics world's.
        gravity: f32,
        /// Slows long waves as water of this depth does, in metres.
        depth: f32,
        /// Sets a steady flow that carries bodies, as `[x, z]` in m/s.
        current: impl Into<Vec2>,
        /// Scales all drag. The default is 1.
        drag: f32,
        /// Adds an FFT ocean.
        ocean: Ocean,
        /// Has waves shoal and fade by a map of depths in metres, in which land is zero or less.
        shore: HeightMap,
        /// Adds a shallow-water grid.
        grid: Grid,
    }

    /// Adds a Gerstner wave.
    #[must_use]
    pub fn wave(self, wave: Wave) -> Self {
        self.waves([wave])
    }

    /// Adds Gerstner waves, such as those of a [`Spectrum`](crate::Spectrum).
    #[must_use]
    pub fn waves(mut self, waves: impl IntoIterator<Item = Wave>) -> Self {
        self.waves.extend(waves);
        self
    }

    /// Checks the description, and works out what follows from it.
    pub(crate) fn prepare(self) -> Result<Prepared, Error> {
        check::finite("the water's level", self.level)?;
        check::positive("the water's density", self.density)?;
        check::non_negative("the water's gravity", self.gravity)?;
        self.depth.into_iter().try_for_each(|depth| check::positive("the water's depth", depth))?;
        check::point("the current", self.current)?;
        check::non_negative("the water's drag", self.drag)?;
        check::that(self.waves.len() <= MAX_WAVES, "the number of waves", "at most 64", self.waves.len())?;
        self.waves.iter().try_for_each(Wave::validate)?;
        self.ocean.iter().try_for_each(Ocean::validate)?;
        self.shore.iter().try_for_each(HeightMap::validate)?;
        self.grid.iter().try_for_each(Grid::validate)?;
        Ok(Prepared::new(self))
    }
}

/// All that never changes about some water. Copies and snapshots share it.
pub(crate) struct Prepared {
    pub sea: Sea,
    pub terms: Vec<Term>,
    pub ocean: Option<Modes>,
    pub shore: Option<Shore>,
    pub bed: Option<Bed>,
    /// How far above the level waves can rise, in metres.
    pub reach: f32,
    /// The finest detail of the surface, in metres. It is infinite for flat water.
    pub shortest_wavelength: f32,
    pub content_hash: u64,
}

impl Serialize for Prepared {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StateHasher::serialize_asset(serializer, || self.content_hash, |serializer| self.sea.serialize(serializer))
    }
}

impl Prepared {
    fn new(sea: Sea) -> Self {
        let dispersion = Dispersion { gravity: sea.gravity.into(), depth: sea.depth.map(f64::from) };
        let terms = Term::of_all(&sea.waves, dispersion);
        let room = (MAX_SQUEEZE - Term::squeeze(&terms)).max(0.0);
        let ocean = sea.ocean.as_ref().map(|ocean| Modes::new(ocean, dispersion, room));
        let shore = sea.shore.as_ref().map(|depths| Shore::new(depths, swell(&terms, ocean.as_ref())));
        let bed = sea.grid.as_ref().map(|grid| Bed::new(grid, sea.level));

        let reach = terms.iter().map(|term| term.amplitude).chain(ocean.iter().map(Modes::reach)).sum::<f32>();
        let wavelengths = (terms.iter().map(|term| term.wavelength))
            .chain(ocean.iter().map(Modes::shortest_wavelength))
            .chain(bed.iter().map(Bed::shortest_wavelength));
        Self {
            reach: reach * shore.as_ref().map_or(1.0, Shore::growth),
            shortest_wavelength: wavelengths.fold(f32::INFINITY, f32::min),
            content_hash: content_hash(&sea),
            sea,
            terms,
            ocean,
            shore,
            bed,
        }
    }
}

fn swell(terms: &[Term], ocean: Option<&Modes>) -> Swell {
    let of_ocean = ocean.map(|ocean| Swell {
        wavenumber: TAU / ocean.peak_wavelength,
        amplitude: SQRT_2 * ocean.deviation,
        sway: ocean.reach() * ocean.steepness,
    });
    let parts = || {
        let of_term = |term: &Term| Swell { wavenumber: term.wavenumber, amplitude: term.amplitude, sway: term.sway };
        terms.iter().map(of_term).chain(of_ocean)
    };
    Swell {
        wavenumber: parts().max_by(|a, b| a.amplitude.total_cmp(&b.amplitude)).map_or(1.0, |part| part.wavenumber),
        amplitude: parts().map(|part| part.amplitude * part.amplitude).sum::<f32>().sqrt(),
        sway: parts().map(|part| part.sway).sum(),
    }
}

fn content_hash(sea: &Sea) -> u64 {
    StateHasher::new().add_slice(&postcard::to_allocvec(sea).expect("a sea is plain data")).finish()
}
