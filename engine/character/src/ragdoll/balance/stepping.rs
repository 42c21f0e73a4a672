//! Steps that are added to an animation which stands. A policy with only a standing pose to follow learns to hop.

use std::f32::consts::PI;

use sinew_core::glam::{Quat, Vec3};
use sinew_core::math;

use super::posture::{GRAVITY, Posture};
use super::{Balance, PERSON_LEG, Ragdoll, Units};
use crate::Anatomy;

/// At a tempo of 1.
const STRIDE_SECONDS: f32 = 0.84;
/// It steps faster by this share for each m/s that it is to go.
const QUICKENING: f32 = 0.45;
/// How far a lifted leg folds at the hip, in radians.
const LIFT: f32 = 0.42;
/// It steps if its capture point (Pratt and others 2006) or its stance is off by so many metres, its heading by so
/// many radians, or its animation's velocity by so many m/s.
const STRAY: f32 = 0.12;
const MISPLACED: f32 = 0.16;
const TURNED: f32 = 0.3;
const LEAST_ADDED: f32 = 0.05;

impl Balance {
    /// Starts, carries on or ends its steps. They end with both feet down, or give way to the animation's own.
    pub(super) fn decide_on_steps(&mut self, posture: &Posture, rotation: Quat, units: Units, own_seconds: f32) {
        let Posture { real, animated, heading_error } = posture;
        let wanted = animated.heading.conjugate() * rotation * self.intent.wanted;
        let speeding = real.heading.conjugate() * (real.velocity - self.ground.velocity) / units.time - wanted;
        let offset = (real.over_feet(real.centre) - animated.over_feet(animated.centre)) / units.length;
        let stray = offset + speeding.with_y(0.0) * (PERSON_LEG / GRAVITY).sqrt();
        let misplaced = 2.0 * (real.over_feet(real.feet[0]) - animated.over_feet(animated.feet[0])) / units.length;
        let is_needed = stray.length() > STRAY
            || misplaced.length() > MISPLACED
            || heading_error.abs() > TURNED
            || self.intent.added.length() > LEAST_ADDED;
        let tempo = self.smoothed.tempo() * (1.0 + QUICKENING * self.intent.added.length());
        let advance = own_seconds * tempo / STRIDE_SECONDS;
        self.stride = match self.stride {
            _ if self.intent.has_own_steps() => None,
            Some(phase) if (2.0 * phase).fract() + 2.0 * advance < 1.0 || is_needed => Some((phase + advance).fract()),
            // The foot that the body leaves is the free one.
            None if is_needed => Some(if stray.x > 0.0 { 0.5 } else { 0.0 }),
            _ => None,
        };
        self.is_mirrored = self.stride.map_or(self.is_mirrored, |phase| phase >= 0.5);
    }
}

impl Ragdoll {
    /// The turn that its own steps and its turning add to each part of each leg, in that part's parent's frame.
    pub(in crate::ragdoll) fn added_steps(&self, anatomy: &Anatomy, rotation: Quat) -> Option<[(usize, Quat); 6]> {
        let (balance, biped) = self.balance.zip(anatomy.biped())?;
        let hips = self.limbs[0].goal_in_world.rotation * biped.axes[0];
        // How far a foot goes each way from under its hip, in leg lengths.
        let reach = hips.conjugate() * rotation * balance.intent.added * (0.25 * STRIDE_SECONDS / PERSON_LEG);
        let turns = [0, 1].map(|side| balance.stride.map_or([Vec3::ZERO; 3], |phase| step(phase, side, reach)));
        let room = balance.intent.room_for_steps();
        Some(std::array::from_fn(|index| {
            let (side, place) = (index / 3, index % 3);
            let (parent, twist) =
                if place == 0 { (0, balance.twists[side]) } else { (biped.legs[side][place - 1], 0.0) };
            let [twist, turn] = [Vec3::Y * twist, turns[side][place] * room].map(|it| biped.axes[parent] * it);
            (biped.legs[side][place], math::rotation_from_vector(twist) * math::rotation_from_vector(turn))
        }))
    }
}

/// The rotation vectors of one leg's hip, knee and ankle at a phase of the stride.
fn step(phase: f32, side: usize, reach: Vec3) -> [Vec3; 3] {
    let own_phase = (phase + 0.5 * side as f32).fract();
    let (sine, cosine) = math::sin_cos(PI * (2.0 * own_phase).fract());
    let (lift, along) =
        if own_phase < 0.5 { (LIFT * sine * sine.abs().sqrt(), -cosine) } else { (0.0, 3.0 - 4.0 * own_phase) };
    // Going sideways, the feet close up but never cross.
    let outwards = 0.5 * reach.x.abs() * [1.0, -1.0][side];
    let swing = Vec3::new(-reach.z * along, 0.0, reach.x * along + outwards);
    [swing - Vec3::X * lift, Vec3::X * (2.0 * lift), -swing - Vec3::X * lift]
}
