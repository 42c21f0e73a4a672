//! The state that joins a character's animation to the physics world.

use serde::{Deserialize, Serialize};
use sinew_character::{Detail, Footwork, HitBoxes, Ragdoll, Reach, Slope, Springs, Warping};
use sinew_core::{Isometry, SimState};

#[derive(Debug, Default, SimState, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Dynamics {
    #[state(shift)]
    pub ragdoll: Option<Ragdoll>,
    #[state(shift)]
    pub footwork: Footwork,
    pub slope: Slope,
    #[state(shift)]
    pub hands: [Reach; 2],
    #[state(shift)]
    pub warp: Option<Warping>,
    /// The heading that its turn rate takes it to and no further, in radians from +Z about +Y.
    pub facing: Option<f32>,
    #[state(shift)]
    pub hit_boxes: HitBoxes,
    #[state(shift)]
    pub springs: Springs,
    /// The seconds since the pose before the latest, and whether the latest step made none.
    pub held_seconds: f32,
    pub was_held: bool,
    pub detail: Detail,
}

impl Dynamics {
    /// Follows a teleport, but for the ragdoll's bodies.
    pub fn carry(&mut self, by: &Isometry) {
        self.footwork.reset();
        self.hit_boxes.carry(by);
        self.springs.carry(by);
        self.warp = None;
    }
}
