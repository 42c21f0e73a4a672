//! The state that joins a character's animation to the physics world.

use serde::{Deserialize, Serialize};
use sinew_character::{Detail, Footwork, HitBoxes, Ragdoll, Reach, Springs, Warping};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, SimState, StateHasher};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Life {
    pub ragdoll: Option<Ragdoll>,
    pub footwork: Footwork,
    pub hands: [Reach; 2],
    pub warp: Option<Warping>,
    /// The heading that its turn rate takes it to and no further, in radians from +Z about +Y.
    pub facing: Option<f32>,
    pub hit_boxes: HitBoxes,
    pub springs: Springs,
    /// The seconds since the pose before the latest, and whether the latest step made none.
    pub held_seconds: f32,
    pub was_held: bool,
    pub detail: Detail,
}

impl Clone for Life {
    fn clone(&self) -> Self {
        let mut life = Self::default();
        life.clone_from(self);
        life
    }

    /// Reuses memory, so that saving allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        let Self { ragdoll, footwork, hands, warp, facing, hit_boxes, springs, held_seconds, was_held, detail } =
            source;
        (self.was_held, self.facing) = (*was_held, *facing);
        self.ragdoll.clone_from(ragdoll);
        self.footwork.clone_from(footwork);
        self.hit_boxes.clone_from(hit_boxes);
        self.springs.clone_from(springs);
        (self.hands, self.warp, self.held_seconds, self.detail) = (*hands, *warp, *held_seconds, *detail);
    }
}

impl Life {
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.add_state(self);
    }

    /// Follows a teleport, but for the ragdoll's bodies.
    pub fn carry(&mut self, by: &Isometry) {
        self.footwork.reset();
        self.hit_boxes.carry(by);
        self.springs.carry(by);
        self.warp = None;
    }

    pub fn shift_origin(&mut self, origin: Vec3) {
        self.ragdoll.iter_mut().for_each(|ragdoll| ragdoll.shift_origin(origin));
        self.footwork.shift_origin(origin);
        self.hands.iter_mut().for_each(|hand| hand.shift_origin(origin));
        self.warp.iter_mut().for_each(|warp| warp.shift_origin(origin));
        self.hit_boxes.shift_origin(origin);
        self.springs.carry(&(-origin).into());
    }
}
