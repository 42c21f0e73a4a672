//! A tyre's force: a brush model whose slips along and across share one ellipse.
//!
//! With ρ the combined slip over its peak, the force is μN (2ρ − ρ²) up to ρ = 1, and then falls to the sliding grip. As a
//! row, that is a compliance in proportion to the speed. So at rest the tyre is rigid, and holds without creep.

use sinew_core::lanes::{Part, Simd, Wide};

use super::block::WheelLanes;

/// From this many times its peak slip on, it has its sliding grip.
const FULL_SLIDE: f32 = 5.0;
/// With less than this share of its resting load as its grip, it has none.
const LEAST_GRIP: f32 = 1e-5;
/// Of Newton's method, which is all but exact here.
const ROUNDS: usize = 2;

pub(super) struct Tyre<S: Simd> {
    /// The most impulse along, and the same with a floor that it is safe to divide by.
    grip: Wide<S>,
    limit: Wide<S>,
    aspect: Wide<S>,
    /// The m/s that it slips for each N·s, along and across.
    compliance: [Wide<S>; 2],
}

impl<S: Simd> Tyre<S> {
    /// Under that impulse out of the ground, with the slips of the pass before.
    #[inline(always)]
    pub fn new(part: Part<S>, wheel: &WheelLanes, load: Wide<S>, seconds: f32) -> Self {
        let (speed, aspect) = (part.load(&wheel.road_speed).abs(), part.load(&wheel.aspect));
        let [peak_along, peak_across] = [part.load(&wheel.peak_slips[0]), part.load(&wheel.peak_slips[1])];
        let [along, across] = [part.load(&wheel.slip[0]) * peak_across, part.load(&wheel.slip[1]) * peak_along];
        let slip =
            (along * along + across * across).sqrt() / (peak_along * peak_across * speed.max(part.load(&wheel.crawl)));
        let sliding = ((slip - 1.0) * (FULL_SLIDE - 1.0).recip()).clamp(0.0, 1.0);
        let fade = 1.0 - (1.0 - part.load(&wheel.slide_share)) * (sliding * sliding * (3.0 - 2.0 * sliding));
        let (grip, least) =
            (part.load(&wheel.friction) * load * fade, part.load(&wheel.resting_load) * (LEAST_GRIP * seconds));
        let limit = grip.max(least);
        let give = speed / (limit * (2.0 - slip.min(1.0)) * aspect);
        Self {
            grip: grip.gt(least).select(grip, 0.0),
            limit,
            aspect,
            compliance: [give * peak_along * aspect, give * peak_across],
        }
    }

    /// Its new impulses, from the old ones, the slips with those, and the slip that a unit of each takes away.
    ///
    /// On the ellipse the impulse must oppose the slip, however unlike the two responses are. That takes one multiplier γ,
    /// with each impulse its pull over its yield plus γ.
    #[inline(always)]
    pub fn impulses(&self, before: [Wide<S>; 2], slips: [Wide<S>; 2], responses: [Wide<S>; 2]) -> [Wide<S>; 2] {
        // Across is in units in which the ellipse is a circle.
        let pulls = [responses[0] * before[0] - slips[0], (responses[1] * before[1] - slips[1]) * self.aspect];
        let mut yields =
            [responses[0] + self.compliance[0], (responses[1] + self.compliance[1]) * (self.aspect * self.aspect)];
        for _ in 0..ROUNDS {
            let masses = [yields[0].recip(), yields[1].recip()];
            let (along, across) = (pulls[0] * masses[0], pulls[1] * masses[1]);
            let (square, slope) =
                (along * along + across * across, along * along * masses[0] + across * across * masses[1]);
            let multiplier =
                (square.sqrt() - self.limit).max(0.0) * square / (self.limit * slope).max(f32::MIN_POSITIVE);
            yields = [yields[0] + multiplier, yields[1] + multiplier];
        }
        let (along, across) = (pulls[0] / yields[0], pulls[1] / yields[1]);
        let share = self.grip / (along * along + across * across).sqrt().max(self.limit);
        [along * share, across * share * self.aspect]
    }
}
