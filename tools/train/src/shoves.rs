//! Chooses the sides of shoves, so that a policy practises most where it falls most.

use std::f32::consts::PI;

use sinew::Random;

use crate::draws::weighted;
use crate::repertoire::Gait;

/// Of the half turn from ahead to behind. Left and right are alike to a policy.
const SECTORS: usize = 6;
/// Each shove's outcome makes up this share of its sector's risk.
const MEMORY: f32 = 0.02;
/// A sector with no falls is drawn as if it had this share of them.
const LEAST_RISK: f32 = 0.04;

#[derive(Clone, Copy)]
pub(crate) struct Shove {
    gait: Gait,
    sector: usize,
    /// From ahead, in radians.
    pub angle: f32,
}

/// The share of recent shoves that have felled a character, by gait and sector.
#[derive(Default)]
pub(crate) struct Risks([[f32; SECTORS]; Gait::ALL.len()]);

impl Risks {
    pub fn draw(&self, gait: Gait, random: &mut Random) -> Shove {
        let choices: [_; SECTORS] = std::array::from_fn(|sector| (sector, LEAST_RISK + self.0[gait as usize][sector]));
        let (sector, side) = (weighted(random, &choices), [-1.0, 1.0][random.below(2)]);
        Shove { gait, sector, angle: side * (sector as f32 + random.between(0.0, 1.0)) * PI / SECTORS as f32 }
    }

    pub fn note(&mut self, shove: Shove, has_fallen: bool) {
        let risk = &mut self.0[shove.gait as usize][shove.sector];
        *risk += (f32::from(has_fallen) - *risk) * MEMORY;
    }
}
