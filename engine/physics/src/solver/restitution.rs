//! Bounces, applied once the sub-steps have stopped the impact.

use sinew_core::lanes::{Part, Simd, Wide, WideVec3};

use super::batch::{Batch, Place};
use super::{SharedRows, StepContext, Symmetric};
use crate::store::MAX_POINTS;

/// Rounds over a manifold's points, so that a box that lands flat leaves flat.
const ROUNDS: usize = 8;

impl Batch {
    #[inline(always)]
    pub(super) fn bounce<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, step: &StepContext) {
        if !self.bouncy {
            return;
        }
        for part in Part::covering(simd, self.count) {
            let (frame, approach, restitution) =
                (self.frame(part), part.load_vec3(&self.approach), part.load(&self.restitution));
            // Against the ground, the fall through the last gap adds to the speed of impact.
            let pull = if self.a_is_pushed {
                Wide::zero(simd)
            } else {
                -frame.normal.dot(WideVec3::splat(simd, step.settings.gravity))
            };
            let zero = Wide::zero(simd);
            let (mut wanted, mut masses, mut impulses) = ([zero; MAX_POINTS], [zero; MAX_POINTS], [zero; MAX_POINTS]);
            for (index, point) in self.points.iter().enumerate().take(self.point_count) {
                let speed = -Place::of(part, point).read(approach);
                let hit = speed.gt(step.settings.restitution_speed)
                    & part.load(&point.total_impulse).gt(0.0)
                    & restitution.gt(0.0);
                let fall = pull * (-Place::of(part, point).read(part.load_vec3(&self.opening))).max(0.0);
                wanted[index] = restitution * (speed * speed + 2.0 * fall).max(0.0).sqrt();
                masses[index] = hit.select(part.load(&point.mass), 0.0);
            }

            let (response, mut velocities) =
                (Symmetric::load(part, &self.lift_response), self.gather(part, &rows.velocity));
            let (mut lift, mut moments) = (frame.lift(&self.relative(part, &velocities)), WideVec3::zero(simd));
            for _ in 0..if self.point_count == 1 { 1 } else { ROUNDS } {
                for (index, point) in self.points.iter().enumerate().take(self.point_count) {
                    let place = Place::of(part, point);
                    // It may take back what the sub-steps gave, but never pull.
                    let least = -part.load(&point.total_impulse);
                    let impulse = (impulses[index] + masses[index] * (wanted[index] - place.read(lift))).max(least);
                    let change = impulse - std::mem::replace(&mut impulses[index], impulse);
                    lift += place.effect(&response) * change;
                    moments += place.moments(change);
                }
            }
            self.apply(part, &mut velocities, &frame.push(moments));
            self.scatter(part, rows, &velocities);

            for (index, point) in self.points.iter_mut().enumerate().take(self.point_count) {
                let total = part.load(&point.total_impulse) + impulses[index];
                part.store(&mut point.total_impulse, total);
                // A point that has bounced is parting, and must not be warm-started.
                let kept = masses[index].gt(0.0).select(0.0, part.load(&point.impulse));
                part.store(&mut point.impulse, kept);
            }
        }
    }
}
