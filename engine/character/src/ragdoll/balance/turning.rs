//! Turning at the hips, which an animation that goes straight lacks.

use super::{Balance, Ragdoll};
use crate::Anatomy;
use crate::lag::closing;

/// It turns at so many rad/s for each radian by which its heading is off beyond this slack, and at most so fast.
const GAIN: f32 = 4.0;
const SLACK: f32 = 0.08;
const MOST_RATE: f32 = 2.5;
/// A foot in the air turns ahead by so many seconds of that, with this time constant.
const LEAD_SECONDS: f32 = 0.11;
const SWINGING_SECONDS: f32 = 0.08;
/// In radians.
const MOST_TWIST: f32 = 0.5;
/// A foot is planted under this share of the body's weight.
const PLANTED: f32 = 0.1;

impl Ragdoll {
    /// How fast it can be steered, in rad/s. Only a balanced one has a limit.
    #[doc(hidden)]
    pub fn fastest_turn(&self, anatomy: &Anatomy) -> f32 {
        let biped = anatomy.biped().filter(|_| self.is_balanced());
        biped.map_or(f32::MAX, |biped| MOST_RATE / self.units(anatomy, biped).time)
    }
}

impl Balance {
    /// Has a planted leg turn the hips towards their heading, and a swinging one turn its foot that way.
    pub(super) fn twist_legs(&mut self, heading_error: f32, own_seconds: f32) {
        let rate = (GAIN * (heading_error.clamp(-SLACK, SLACK) - heading_error)).clamp(-MOST_RATE, MOST_RATE);
        for (twist, load) in self.twists.iter_mut().zip(self.ground.loads) {
            let swinging = (rate * LEAD_SECONDS - *twist) * closing(own_seconds, SWINGING_SECONDS);
            *twist =
                (*twist + if load > PLANTED { -rate * own_seconds } else { swinging }).clamp(-MOST_TWIST, MOST_TWIST);
        }
    }
}
