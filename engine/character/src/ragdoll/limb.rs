//! One part's state. Its frames are in its parent part's, and the root's in the world's, unless they say otherwise.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, SimState, math};
use sinew_physics::{BodyId, JointId};

use super::Mode;

/// A gap closes as a critically damped spring of this many rad/s.
const CLOSING_RATE: f32 = 10.0;
/// In metres and radians.
const CLOSED: f32 = 1e-4;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Limb {
    pub body: BodyId,
    pub joint: Option<JointId>,
    /// As it was set.
    pub mode: Mode,
    pub weight: f32,
    /// As it was in the last step.
    pub driven: Mode,
    pub is_dynamic: bool,
    /// 1 just after a hit, and 0 when it has recovered.
    pub stun: f32,
    /// A bit for each earlier part that it collides with.
    #[serde(rename = "meets")]
    pub collides_with: u64,
    /// How far its limits are widened, in radians: below and above the twist, and around the cone.
    pub slack: Vec3,
    /// About its joint, with all that hangs from it: inertia in kg·m², and mass times lever in kg·m.
    pub load: [f32; 2],
    /// What the animation says.
    pub target: Isometry,
    /// What is left of a hand-over, or of a cut in the animation.
    pub gap: Gap,
    /// The target with the gap.
    pub goal: Isometry,
    pub goal_in_world: Isometry,
    /// Of the goal in the world: the velocity of its frame's origin, and its spin.
    pub goal_motion: [Vec3; 2],
    /// What the last two steps ended with.
    pub shown: Isometry,
    pub shown_before: Isometry,
}

impl Limb {
    /// Its goal's spin against another's, in that one's frame.
    pub fn goal_spin_in(&self, other: &Self) -> Vec3 {
        other.goal_in_world.rotation.conjugate() * (self.goal_motion[1] - other.goal_motion[1])
    }
}

/// A ragdoll's limbs. The first is the root.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Limbs(pub Vec<Limb>);

impl Limbs {
    /// Moves the frames that are in the world.
    pub fn carry(&mut self, by: &Isometry) {
        self.iter_mut().for_each(|limb| limb.goal_in_world = *by * limb.goal_in_world);
        let Some(root) = self.first_mut() else { return };
        for frame in [&mut root.target, &mut root.goal, &mut root.shown, &mut root.shown_before] {
            *frame = *by * *frame;
        }
    }
}

impl SimState for Limbs {
    fn shift_origin(&mut self, origin: Vec3) {
        self.carry(&(-origin).into());
    }
}

impl Clone for Limbs {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl Deref for Limbs {
    type Target = Vec<Limb>;

    fn deref(&self) -> &Vec<Limb> {
        &self.0
    }
}

impl DerefMut for Limbs {
    fn deref_mut(&mut self) -> &mut Vec<Limb> {
        &mut self.0
    }
}

/// A shift and a rotation vector, and their rates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Gap {
    offset: [Vec3; 2],
    rate: [Vec3; 2],
}

/// The shift and the rotation vector that lead from one frame to another.
pub(super) fn difference(to: &Isometry, from: &Isometry) -> [Vec3; 2] {
    [to.position - from.position, math::rotation_to_vector(to.rotation * from.rotation.conjugate())]
}

pub(super) fn displaced(frame: &Isometry, [shift, turn]: [Vec3; 2]) -> Isometry {
    Isometry::new(frame.position + shift, (math::rotation_from_vector(turn) * frame.rotation).normalize())
}

impl Gap {
    pub fn is_closed(&self) -> bool {
        *self == Self::default()
    }

    /// The gap that carries on from how a limb was last shown, as its target moves from its old place to `target`.
    pub fn opening(limb: &Limb, target: &Isometry, seconds: f32) -> Self {
        let next = displaced(&limb.shown, difference(&limb.shown, &limb.shown_before));
        let (offset, mut change) = (difference(&limb.shown, &limb.target), difference(&next, target));
        // Across half a turn the short way changes sides.
        if change[1].distance(offset[1]) > std::f32::consts::PI {
            change[1] = offset[1];
        }
        Self { offset, rate: [0, 1].map(|part| (change[part] - offset[part]) / seconds) }
    }

    /// Takes up a jump of the target, so that the goal stays where it is.
    pub fn bridge(&mut self, from: &Isometry, to: &Isometry) {
        self.offset = difference(&self.added_to(from), to);
    }

    pub fn advance(&mut self, seconds: f32) {
        if self.is_closed() {
            return;
        }
        let decay = math::exp(-CLOSING_RATE * seconds);
        for (offset, rate) in self.offset.iter_mut().zip(&mut self.rate) {
            let drift = (*rate + CLOSING_RATE * *offset) * seconds;
            (*offset, *rate) = ((*offset + drift) * decay, (*rate - CLOSING_RATE * drift) * decay);
        }
        if self.offset.iter().chain(&self.rate).all(|part| part.length() < CLOSED) {
            *self = Self::default();
        }
    }

    pub fn added_to(&self, target: &Isometry) -> Isometry {
        if self.is_closed() { *target } else { displaced(target, self.offset) }
    }
}
