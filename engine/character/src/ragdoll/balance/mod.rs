//! [`Mode::Balanced`]: a policy adds offsets to the animation's motor targets, and nothing else holds the body up. The
//! method follows DReCon (Bergamin and others 2019).
//!
//! Lengths, times and speeds here are those of a person with legs of 0.85 m. [`Units`] scales them to any other.

mod action;
mod intent;
mod motors;
mod observation;
mod posture;
mod stepping;
mod turning;

pub use action::Action;
pub use observation::{FootObservation, Observation};
use posture::Posture;
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, Transform, math};
use sinew_physics::{BodyId, Physics, View};

use super::{Mode, Ragdoll};
use crate::anatomy::Biped;
use crate::lag::closing;
use crate::{Anatomy, Error, Policy};

/// In metres and kilograms.
const PERSON_LEG: f32 = 0.85;
const PERSON_MASS: f32 = 60.0;
/// Between a policy's decisions, for the body that it was trained on.
const DECISION_SECONDS: f32 = 1.0 / 30.0;
/// The time constant with which the motors follow them.
const SMOOTHING_SECONDS: f32 = 0.04;
/// Its character faces no further from where its hips do, in radians.
const MOST_HEADING_ERROR: f32 = 0.9;
/// Left and right change roles once the animation's other ankle is higher by this many metres.
const MIRROR_MARGIN: f32 = 0.01;
/// It has lost its balance with its hips under this share of their height in the animation, or with its chest this many
/// metres from its place over the feet.
const FALLEN_HEIGHT: f32 = 0.6;
const FALLEN_LEAN: f32 = 1.0;
/// It then braces for so many seconds before it goes limp.
const BRACING_SECONDS: f32 = 0.6;

/// A body's measures as multiples of a person's, by Froude's law.
#[derive(Clone, Copy)]
struct Units {
    length: f32,
    /// Also that of speed.
    time: f32,
    torque: f32,
}

/// What a balanced body carries from step to step. Vectors are in the world unless they say otherwise.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Balance {
    /// The seconds until its next decision.
    wait: f32,
    action: Action,
    smoothed: Action,
    /// Whether the policy sees it with left and right swapped, so that one lesson serves both halves of a stride.
    is_mirrored: bool,
    intent: intent::Intent,
    /// The phase of the steps that it adds to its animation, in strides from the lifting of its left foot.
    stride: Option<f32>,
    /// What it adds to each thigh's turn about its hips' up, in radians.
    twists: [f32; 2],
    ground: posture::Ground,
    /// Of its chest over its feet, against the animation's.
    lean: Vec3,
    /// The seconds for which it has been falling.
    falling: Option<f32>,
}

impl Balance {
    pub fn forget_ground(&mut self) {
        self.ground = posture::Ground::default();
    }
}

/// The turn about +Y that is nearest to a rotation, in radians.
pub(super) fn heading_of(rotation: sinew_core::glam::Quat) -> f32 {
    2.0 * math::atan2(rotation.y * rotation.w.signum(), rotation.w.abs())
}

impl Ragdoll {
    /// Whether nothing but its own feet holds it up now. While it gets up, it is powered and helped instead.
    pub fn is_balanced(&self) -> bool {
        self.mode(0) == Some(Mode::Balanced)
    }

    /// Whether it has lost its balance, and is reaching for the ground. It [is down](Self::is_down) soon after.
    pub fn is_falling(&self) -> bool {
        self.is_balanced() && self.balance.is_some_and(|balance| balance.falling.is_some())
    }

    /// Whether it takes steps that its animation does not: to recover, to turn, or to go where it is told.
    #[doc(alias("staggering", "stumbling"))]
    pub fn is_stepping(&self) -> bool {
        self.is_balanced() && self.balance.is_some_and(|balance| balance.stride.is_some())
    }

    /// How many times as fast as usual its animation is to run, for it to keep its balance.
    #[doc(hidden)]
    pub fn tempo(&self) -> f32 {
        let walks = |balance: &Balance| self.is_balanced() && balance.intent.is_travelling();
        self.balance.filter(walks).map_or(1.0, |balance| balance.smoothed.tempo() * balance.intent.pace())
    }

    /// The body that its feet last stood on while it is balanced, and the velocity of that surface.
    #[doc(hidden)]
    pub fn footing(&self) -> Option<(BodyId, Vec3)> {
        let ground = self.balance.filter(|_| self.is_balanced())?.ground;
        Some((ground.body?, ground.velocity))
    }

    fn units(&self, anatomy: &Anatomy, biped: &Biped) -> Units {
        let length = biped.leg_length * self.scale / PERSON_LEG;
        Units { length, time: length.sqrt(), torque: length * self.mass(anatomy) / PERSON_MASS }
    }

    /// Whether its policy is to decide now.
    #[doc(hidden)]
    pub fn awaits_action(&self, seconds: f32) -> bool {
        self.is_balanced() && self.balance.is_some_and(|it| it.falling.is_none() && it.wait < 0.5 * seconds)
    }

    /// Takes a policy's answer to the present [observation](Self::observe).
    #[doc(hidden)]
    pub fn act(&mut self, anatomy: &Anatomy, policy: &Policy, action: Action) {
        if let Some((balance, biped)) = self.balance.as_mut().zip(anatomy.biped()) {
            balance.action = action.limited().mirrored_if(balance.is_mirrored);
            balance.wait = DECISION_SECONDS * (biped.leg_length * self.scale / policy.leg_length()).sqrt();
        }
    }

    /// Takes in how the step has ended, and has `placement` follow the body.
    pub(super) fn feel_balance(
        &mut self,
        anatomy: &Anatomy,
        placement: &mut Transform,
        physics: View<&Physics>,
        seconds: f32,
    ) -> Result<(), Error> {
        let Some((mut balance, biped)) = self.balance.filter(|_| self.is_balanced()).zip(anatomy.biped()) else {
            return Ok(());
        };
        let units = self.units(anatomy, biped);
        let (own_seconds, posture) = (seconds / units.time, Posture::of(self, anatomy, biped, physics)?);
        balance.ground.feel(self, (anatomy, biped), physics, [seconds, own_seconds])?;
        balance.wait -= seconds;
        let velocity = (posture.real.velocity - balance.ground.velocity).with_y(0.0);
        balance.intent.real = placement.rotation.conjugate() * velocity / units.time;
        balance.lean = posture.lean() / units.length;
        if balance.falling.is_some() || posture.height_share() < FALLEN_HEIGHT || balance.lean.length() > FALLEN_LEAN {
            balance.falling = Some(balance.falling.map_or(0.0, |so_far| so_far + own_seconds));
            (balance.action, balance.stride) = Default::default();
        } else {
            balance.twist_legs(posture.heading_error, own_seconds);
            balance.decide_on_steps(&posture, placement.rotation, units, own_seconds);
        }
        let [left, right] = biped.legs.map(|[.., foot]| self.limbs[foot].goal_in_world.position.y / units.length);
        if balance.stride.is_none() && (right - left).abs() > MIRROR_MARGIN {
            balance.is_mirrored = right > left;
        }
        balance.smoothed.approach(&balance.action, closing(own_seconds, SMOOTHING_SECONDS));
        self.balance = Some(balance);

        let (error, root) = (posture.heading_error, self.limbs[0].goal_in_world.position);
        let dragged = error - error.clamp(-MOST_HEADING_ERROR, MOST_HEADING_ERROR);
        let turn = math::rotation_about(Vec3::Y, dragged + balance.ground.turn_rate * seconds);
        let above = posture.real.hips.with_y(root.y + posture.real.floor - posture.animated.floor);
        self.move_placement(placement, Isometry::new(above - turn * root, turn));
        if balance.falling.is_some_and(|so_far| so_far > BRACING_SECONDS) {
            self.knock_down();
        }
        Ok(())
    }

    /// Takes the goals along, so that it is no motion of theirs.
    fn move_placement(&mut self, placement: &mut Transform, by: Isometry) {
        placement.position = by.transform_point(placement.position);
        placement.rotation = (by.rotation * placement.rotation).normalize();
        for limb in self.limbs.iter_mut() {
            (limb.goal_in_world, limb.goal_motion) =
                (by * limb.goal_in_world, limb.goal_motion.map(|it| by.rotation * it));
        }
        let root = &mut self.limbs[0];
        (root.target, root.goal) = (by * root.target, by * root.goal);
    }
}
