//! What a policy sees.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use sinew_core::glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use sinew_core::math;
use sinew_physics::{Physics, View};

use super::posture::Posture;
use super::{Action, Ragdoll};
use crate::{Anatomy, Error};

/// A foot bears at most so many times the body's weight, as far as a policy can tell.
const MOST_LOAD: f32 = 2.0;

/// One foot in an [`Observation`].
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
#[doc(hidden)]
pub struct FootObservation {
    /// From the hips.
    pub place: Vec3,
    pub velocity: Vec3,
    /// The level part of its up.
    pub tilt: Vec2,
    /// The share of the body's weight.
    pub load: f32,
    pub animated_place: Vec3,
    pub animated_velocity: Vec3,
    pub animated_pitch: f32,
    /// Over the animation's floor.
    pub animated_height: f32,
}

/// A balanced body as its policy sees it: by the heading of its hips, against its ground, at a person's size, and
/// mirrored so that the first leg is the one that swings. Errors are the body's values less the animation's.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
#[doc(hidden)]
pub struct Observation {
    pub wanted_velocity: Vec2,
    /// What the game's wish adds to the animation's velocity.
    pub added_velocity: Vec2,
    pub heading_error: f32,
    /// Of the centre of mass, and where that is from the hips.
    pub velocity: Vec3,
    pub centre: Vec3,
    /// The level part of the hips' up.
    pub tilt: Vec2,
    pub animated_tilt: Vec2,
    pub spin: Vec3,
    pub animated_spin: Vec3,
    pub chest_error: Vec3,
    pub chest_spin: Vec3,
    pub feet: [FootObservation; 2],
    /// In the order of an [`Action`], in radians and rad/s.
    pub joint_errors: [f32; JOINTS],
    pub joint_speed_errors: [f32; JOINTS],
    /// The level part of the ground's normal.
    pub ground_tilt: Vec2,
    /// While it adds steps to its animation: 1, and the sine and cosine of their phase.
    pub stepping: Vec3,
    /// What the motors follow now.
    pub action: Action,
}

const JOINTS: usize = Action::LENGTH - 1;

impl Observation {
    /// How many values it has.
    pub const LENGTH: usize = size_of::<Self>() / size_of::<f32>();

    /// Its values in order.
    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }
}

impl Ragdoll {
    /// `None` unless it is balanced.
    #[doc(hidden)]
    pub fn observe(
        &self,
        anatomy: &Anatomy,
        placement: &sinew_core::Transform,
        physics: View<&Physics>,
    ) -> Result<Option<Observation>, Error> {
        let Some((balance, biped)) = self.balance.filter(|_| self.is_balanced()).zip(anatomy.biped()) else {
            return Ok(None);
        };
        let (units, posture) = (self.units(anatomy, biped), Posture::of(self, anatomy, biped, physics)?);
        let (Posture { real, animated, .. }, side_sign) = (&posture, if balance.is_mirrored { -1.0 } else { 1.0 });
        let (own, its) = (real.heading.conjugate(), animated.heading.conjugate());
        let vector = |frame: Quat, vector: Vec3| frame * vector * Vec3::new(side_sign, 1.0, 1.0);
        let turn = |frame: Quat, turn: Vec3| frame * turn * Vec3::new(1.0, side_sign, side_sign);
        let state = |part: usize| physics.state(self.limbs[part].body);
        let up = |part: usize, rotation: Quat| rotation * biped.axes[part] * Vec3::Y;
        let foot = |side: usize| {
            let part = biped.legs[side][2];
            let (state, limb) = (state(part)?, &self.limbs[part]);
            Ok::<_, Error>(FootObservation {
                place: vector(own, real.feet[side] - real.hips) / units.length,
                velocity: vector(own, state.velocity - balance.ground.velocity) / units.time,
                tilt: vector(own, up(part, state.pose.rotation)).xz(),
                load: balance.ground.loads[side].min(MOST_LOAD),
                animated_place: vector(its, animated.feet[side] - animated.hips) / units.length,
                animated_velocity: vector(its, limb.goal_motion[0] - self.limbs[0].goal_motion[0]) / units.time,
                animated_pitch: (its * up(part, limb.goal_in_world.rotation)).z,
                animated_height: (animated.sole_heights[side] - placement.position.y) / units.length
                    - balance.intent.floor,
            })
        };
        let [mut errors, mut speed_errors] = [Action::default(); 2];
        for part in biped.legs.into_iter().flatten().chain([biped.waist]) {
            let parent = anatomy.parts()[part].parent.unwrap_or(0);
            let (limb, above, below, over) = (&self.limbs[part], &self.limbs[parent], state(part)?, state(parent)?);
            let (axes, from_parent) = (biped.axes[parent].conjugate(), over.pose.rotation.conjugate());
            let error = math::rotation_to_vector(from_parent * below.pose.rotation * limb.goal.rotation.conjugate());
            let wanted = limb.goal_spin_in(above);
            let speed = from_parent * (below.angular_velocity - over.angular_velocity);
            errors.set_turn(biped, part, axes * error);
            speed_errors.set_turn(biped, part, axes * (speed - wanted) * units.time);
        }
        let joints = |all: Action| {
            let Action([joints @ .., _]) = all.mirrored_if(balance.is_mirrored);
            joints
        };
        let (hips, chest, first) = (state(0)?, state(biped.chest)?, usize::from(balance.is_mirrored));
        let chest_error =
            own * chest.pose.rotation * (its * self.limbs[biped.chest].goal_in_world.rotation).conjugate();
        let half_stride = |phase: f32| math::sin_cos(TAU * (2.0 * phase).fract());
        Ok(Some(Observation {
            wanted_velocity: vector(its * placement.rotation, balance.intent.wanted).xz(),
            added_velocity: vector(its * placement.rotation, balance.intent.added).xz(),
            heading_error: posture.heading_error * side_sign,
            velocity: vector(own, real.velocity - balance.ground.velocity) / units.time,
            centre: vector(own, real.centre - real.hips) / units.length,
            tilt: vector(own, up(0, hips.pose.rotation)).xz(),
            animated_tilt: vector(its, up(0, self.limbs[0].goal_in_world.rotation)).xz(),
            spin: turn(own, hips.angular_velocity) * units.time,
            animated_spin: turn(its, self.limbs[0].goal_motion[1]) * units.time,
            chest_error: turn(Quat::IDENTITY, math::rotation_to_vector(chest_error)),
            chest_spin: turn(own, chest.angular_velocity) * units.time,
            feet: [foot(first)?, foot(1 - first)?],
            joint_errors: joints(errors),
            joint_speed_errors: joints(speed_errors),
            ground_tilt: vector(own, balance.ground.tilt).xz(),
            stepping: balance.stride.map(half_stride).map_or(Vec3::ZERO, |(sine, cosine)| Vec3::new(1.0, sine, cosine)),
            action: balance.smoothed.mirrored_if(balance.is_mirrored),
        }))
    }
}
