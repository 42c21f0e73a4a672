//! People take shorter steps on slopes and stairs.

use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;

/// The gradient is smoothed twice over this many heights of the walker, which irons out stairs.
const SMOOTHING: f32 = 0.2;
/// One step onto a kerb counts as no steeper than this.
const STEEPEST: f32 = 4.0;

/// The gradient of the ground that a walker has lately covered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Slope([f32; 2]);

impl Slope {
    /// Takes in one step's move against the ground, of a walker that is `height` tall.
    pub fn follow(&mut self, moved: Vec3, height: f32) {
        let (run, distance) = (moved.with_y(0.0).length(), SMOOTHING * height);
        if run > 0.0 {
            let share = run / (distance + run);
            self.0[0] += ((moved.y / run).clamp(-STEEPEST, STEEPEST) - self.0[0]) * share;
            self.0[1] += (self.0[0] - self.0[1]) * share;
        }
    }

    /// The share of a clip's stride that it takes: the square of the slope's cosine.
    pub fn stride(&self) -> f32 {
        (1.0 + self.0[1] * self.0[1]).recip()
    }
}
