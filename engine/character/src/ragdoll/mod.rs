//! A character's body in the physics world. Animation states the intent, and physics decides the result.
//!
//! A step has two halves. [`Ragdoll::drive`] takes the animated target pose to the bodies before collisions are found,
//! and [`Ragdoll::settle`] takes the bodies back to the pose once they have moved.

mod balance;
mod bodies;
mod clearing;
mod drive;
mod help;
mod hits;
mod limb;
mod mass;
mod rising;
mod room;
mod settings;
mod settle;
mod yielding;

use balance::Balance;
pub use balance::{Action, FootObservation, Observation};
use limb::{Limb, Limbs};
pub use rising::GetUp;
use rising::Phase;
use serde::{Deserialize, Serialize};
pub use settings::{Mode, RagdollSettings};
use sinew_anim::Pose;
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, SimState};
use sinew_physics::{BodyId, BodyState, ColliderId, Physics, View};

use crate::{Anatomy, Error};

/// Says whether a collider is part of the world, and not of a character or of what goes with this one.
type IsScenery<'a> = &'a (dyn Fn(&Physics, ColliderId) -> bool + Sync);

/// One character's bodies and joints, and how each part is driven.
#[derive(Debug, Serialize, Deserialize, SimState)]
#[doc(alias("active ragdoll", "physical animation"))]
pub struct Ragdoll {
    settings: RagdollSettings,
    scale: f32,
    /// The body's height or length, in metres.
    size: f32,
    /// One for each of the anatomy's parts.
    #[state(shift)]
    limbs: Limbs,
    phase: Phase,
    /// The pose in which it lay when it began to get up.
    lying: Pose,
    /// How hard it was last hit, from 0 to 1 for a knock-down, which fades.
    hit: f32,
    /// Whether the limbs' targets of the step before can be trusted.
    has_history: bool,
    is_coarse: bool,
    walker: Option<BodyId>,
    has_parked_walker: bool,
    /// Its whole mass in kg, if its walker sets that in place of its anatomy.
    #[serde(default)]
    given_mass: Option<f32>,
    /// The seconds for which its animated parts stay powered, since one of them has met a dynamic body.
    #[serde(default)]
    yielding: f32,
    /// Its walker's velocity when its parts were last driven.
    #[serde(default)]
    pace: Vec3,
    /// The last step's hardest blow, in N·s.
    #[serde(default)]
    last_blow: f32,
    /// Whether parts have become dynamic that may be inside a wall.
    #[serde(default)]
    needs_clearing: bool,
    #[serde(default)]
    is_pinned: bool,
    #[serde(default)]
    balance: Option<Balance>,
    /// Where its character was when this step's targets were read.
    #[serde(skip)]
    #[state(shift)]
    aimed_at: Vec3,
}

impl Ragdoll {
    /// Its settings.
    pub fn settings(&self) -> RagdollSettings {
        self.settings
    }

    /// The body of each of the anatomy's parts.
    pub fn bodies(&self) -> impl ExactSizeIterator<Item = BodyId> + '_ {
        self.limbs.iter().map(|limb| limb.body)
    }

    /// Where each part's frame is meant to be in world space, by the animation alone.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = Isometry> + '_ {
        self.limbs.iter().map(|limb| limb.goal_in_world)
    }

    /// How one of the anatomy's [parts](Anatomy::part_of) is driven now, which a hit or a fall may have changed from what was set.
    pub fn mode(&self, part: usize) -> Option<Mode> {
        self.limbs.get(part).map(|limb| self.mode_of(limb))
    }

    fn mode_of(&self, limb: &Limb) -> Mode {
        match (self.phase, limb.mode) {
            (Phase::Down { .. }, _) => Mode::Limp,
            _ if self.is_helped_up() => Mode::Powered,
            // A part that goes where it is told would hold the body up.
            (_, Mode::Animated) if self.wants_balance() => Mode::Balanced,
            (_, Mode::Balanced) if !self.wants_balance() => Mode::Powered,
            (_, Mode::Animated) if limb.stun > 0.0 || self.yielding > 0.0 => Mode::Powered,
            (_, mode) => mode,
        }
    }

    /// Whether it is balanced whenever it is up.
    fn wants_balance(&self) -> bool {
        self.limbs[0].mode == Mode::Balanced
    }

    /// Whether it is getting up, and powered for that. One that is to balance is helped until it stands.
    fn is_helped_up(&self) -> bool {
        self.is_struggling_up() || self.is_rising() && self.wants_balance()
    }

    /// Whether the whole body is limp.
    pub fn is_down(&self) -> bool {
        matches!(self.phase, Phase::Down { .. }) || self.mode(0) == Some(Mode::Limp)
    }

    /// Whether it is getting up.
    pub fn is_rising(&self) -> bool {
        matches!(self.phase, Phase::Rising { .. })
    }

    /// Whether it is down and would get up, but bears too much weight or has no room to stand. It goes on trying.
    #[doc(alias("trapped", "stuck"))]
    pub fn is_pinned(&self) -> bool {
        self.is_pinned && self.is_down()
    }

    /// The settings that drive it now. Those that weaken a powered body do not weaken one that yields or gets up.
    fn settings_in_force(&self) -> RagdollSettings {
        let RagdollSettings { stiffness, strength, root_help, .. } = self.settings;
        match self.is_helped_up() || self.is_yielding() {
            true => {
                self.settings.stiffness(stiffness.max(1.0)).strength(strength.max(1.0)).root_help(root_help.max(1.0))
            }
            false => self.settings,
        }
    }

    /// Whether it is down and all its bodies sleep.
    pub fn is_asleep(&self, physics: &Physics) -> bool {
        self.is_down() && self.bodies().all(|body| physics.state(body).is_ok_and(|state| state.asleep))
    }

    /// Whether the pose is the animation's own, with nothing added by physics.
    pub fn is_passive(&self) -> bool {
        let is_passive = |limb: &Limb| !limb.is_dynamic && limb.gap.is_closed() && self.mode_of(limb) == Mode::Animated;
        self.phase == Phase::Standing && self.limbs.iter().all(is_passive)
    }

    /// Sets how a part and all that hangs from it are driven, and how much of their physical pose shows, from 0 to 1.
    #[doc(hidden)]
    pub fn set_mode(&mut self, anatomy: &Anatomy, part: usize, mode: Mode, weight: f32) -> Result<(), Error> {
        if part >= self.limbs.len() || !(0.0..=1.0).contains(&weight) {
            return Err(Error::invalid("ragdoll", "a mode needs one of its parts, and a weight from 0 to 1"));
        }
        if mode == Mode::Balanced && part > 0 && !self.wants_balance() {
            return Err(Error::invalid("ragdoll", "a part can be balanced only with the whole body"));
        }
        for (index, limb) in self.limbs.iter_mut().enumerate() {
            if anatomy.lineage(index).any(|above| above == part) {
                (limb.mode, limb.weight) = (mode, weight);
            }
        }
        if part == 0 {
            (self.phase, self.is_pinned) = (Phase::Standing, false);
        }
        Ok(())
    }

    /// Whether a state from a file can be used with this anatomy.
    #[doc(hidden)]
    pub fn fits(&self, anatomy: &Anatomy) -> bool {
        let rest = anatomy.skeleton().rest_pose();
        let has_shape =
            self.lying.joint_count() == rest.joint_count() && self.lying.curves().len() == rest.curves().len();
        let is_sound = self.settings.check().is_ok() && self.given_mass.is_none_or(|mass| mass > 0.0);
        self.limbs.len() == anatomy.parts().len() && (has_shape || !self.is_rising()) && is_sound
    }

    /// Takes on another ragdoll's state and the states of its bodies, as a client does with a server's.
    #[doc(hidden)]
    pub fn adopt(
        &mut self,
        anatomy: &Anatomy,
        other: &Self,
        states: &[BodyState],
        physics: &mut View<&mut Physics>,
    ) -> Result<(), Error> {
        if other.limbs.len() != self.limbs.len() || states.len() != self.limbs.len() {
            return Err(Error::invalid("ragdoll", "the state is that of another anatomy"));
        }
        let own = std::mem::replace(self, other.clone());
        (self.walker, self.has_parked_walker) = (own.walker, own.has_parked_walker);
        for (index, (own, state)) in own.limbs.iter().zip(states).enumerate() {
            let limb = &mut self.limbs[index];
            (limb.body, limb.joint, limb.collides_with) = (own.body, own.joint, own.collides_with);
            self.restate_build(anatomy, index, own.driven, physics)?;
            self.restate_body(index, physics)?;
            // The states are in world space.
            Physics::set_state(physics, own.body, state)?;
        }
        Ok(())
    }

    /// Moves its targets rigidly, as a teleport does.
    #[doc(hidden)]
    pub fn carry(&mut self, by: &Isometry) {
        self.limbs.carry(by);
        self.balance.iter_mut().for_each(Balance::forget_ground);
    }
}
