//! What a policy decides.

use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;

use crate::anatomy::Biped;

const PER_LEG: usize = 6;
const WAIST: usize = 2 * PER_LEG;
const TEMPO: usize = WAIST + 3;
/// What a value of 1 turns each joint by, in radians about the template's axes.
const HIP_TURN: Vec3 = Vec3::new(0.5, 0.25, 0.35);
const KNEE_TURN: f32 = 0.5;
const ANKLE_TURN: Vec3 = Vec3::new(0.4, 0.0, 0.25);
const WAIST_TURN: f32 = 0.25;
/// What a value of 1 adds to the tempo, and the least that this gets.
const TEMPO_CHANGE: f32 = 0.4;
const LEAST_TEMPO: f32 = 0.4;
/// What a mirror makes of each of a leg's values. Turns about X stay as they are.
const MIRRORED_LEG: [f32; PER_LEG] = [1.0, -1.0, -1.0, 1.0, 1.0, -1.0];

/// A policy's decision: for each leg the hip's pitch, yaw and roll, the knee, and the ankle's pitch and roll; then the
/// waist's three turns, and the tempo. Zero is the animation as it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
#[doc(hidden)]
pub struct Action(pub [f32; Action::LENGTH]);

impl Action {
    /// How many values it has.
    pub const LENGTH: usize = TEMPO + 1;
    /// No value counts for more than this, either way.
    pub const LIMIT: f32 = 2.5;

    /// How many times as fast as usual the gait runs.
    pub fn tempo(&self) -> f32 {
        (1.0 + TEMPO_CHANGE * self.0[TEMPO]).max(LEAST_TEMPO)
    }

    pub(super) fn limited(self) -> Self {
        Self(self.0.map(|value| if value.is_nan() { 0.0 } else { value.clamp(-Self::LIMIT, Self::LIMIT) }))
    }

    pub(super) fn mirrored_if(self, is_mirrored: bool) -> Self {
        Self(std::array::from_fn(|index| match index {
            _ if !is_mirrored => self.0[index],
            ..WAIST => self.0[(index + PER_LEG) % WAIST] * MIRRORED_LEG[index % PER_LEG],
            WAIST..TEMPO => self.0[index] * MIRRORED_LEG[index - WAIST],
            _ => self.0[index],
        }))
    }

    pub(super) fn approach(&mut self, other: &Self, share: f32) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += (other - *own) * share);
    }

    /// Keeps those parts of a rotation vector that an action has for a part, as they are.
    pub(super) fn set_turn(&mut self, biped: &Biped, part: usize, turn: Vec3) {
        match biped.place_in_leg(part) {
            Some((side, 0)) => turn.write_to_slice(&mut self.0[side * PER_LEG..]),
            Some((side, 1)) => self.0[side * PER_LEG + 3] = turn.x,
            Some((side, _)) => self.0[side * PER_LEG + 4..][..2].copy_from_slice(&[turn.x, turn.z]),
            None => turn.write_to_slice(&mut self.0[WAIST..]),
        }
    }

    /// The rotation vector that it adds to a part's target, in its parent's template axes.
    pub(super) fn turn_of(&self, biped: &Biped, part: usize) -> Vec3 {
        let Some((side, place)) = biped.place_in_leg(part) else {
            return if part == biped.waist { Vec3::from_slice(&self.0[WAIST..]) * WAIST_TURN } else { Vec3::ZERO };
        };
        let leg = &self.0[side * PER_LEG..];
        [Vec3::from_slice(leg) * HIP_TURN, Vec3::X * leg[3] * KNEE_TURN, Vec3::new(leg[4], 0.0, leg[5]) * ANKLE_TURN]
            [place]
    }
}
