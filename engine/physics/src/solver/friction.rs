//! Friction of a whole manifold: along its two tangents, about its normal, and against rolling.

use sinew_core::lanes::{Part, Simd, Wide, WideVec3};

use super::batch::{Batch, Frame, Motions, Screw};

/// The factor that shortens `(x, y)` to `limit` where it is longer.
#[inline(always)]
fn shortening<S: Simd>(x: Wide<S>, y: Wide<S>, limit: Wide<S>) -> Wide<S> {
    let length = (x * x + y * y).sqrt();
    length.gt(limit).select(limit / length, 1.0)
}

impl Batch {
    /// `load` is the normal impulse of this sub-step.
    #[inline(always)]
    pub(super) fn solve_friction<S: Simd>(
        &mut self,
        part: Part<S>,
        frame: &Frame<S>,
        velocities: &mut Motions<S>,
        load: Wide<S>,
    ) {
        let relative = self.relative(part, velocities);
        let (mut first_slip, mut second_slip) = (relative.linear.dot(frame.first), relative.linear.dot(frame.second));
        if self.has_extras {
            first_slip -= part.load(&self.surface_velocity[0]);
            second_slip -= part.load(&self.surface_velocity[1]);
        }
        let (before, limit) = (part.load_vec3(&self.friction_impulse), part.load(&self.friction) * load);

        let stick_mass = part.load_vec3(&self.stick_mass);
        let first_stick = before.x - (stick_mass.x * first_slip + stick_mass.z * second_slip);
        let second_stick = before.y - (stick_mass.z * first_slip + stick_mass.y * second_slip);
        let sticks = (first_stick * first_stick + second_stick * second_stick).le(limit * limit);
        // Sliding friction must oppose the slip. The full mass matrix would skew it towards the heavy direction.
        let slip_mass = part.load(&self.slip_mass);
        let (first_slide, second_slide) = (before.x - slip_mass * first_slip, before.y - slip_mass * second_slip);
        let factor = shortening(first_slide, second_slide, limit);

        let twist_limit = part.load(&self.twist_limit) * load;
        let twist = before.z - part.load(&self.twist_mass) * relative.angular.dot(frame.normal);
        let after = WideVec3::new(
            sticks.select(first_stick, first_slide * factor),
            sticks.select(second_stick, second_slide * factor),
            twist.clamp(-twist_limit, twist_limit),
        );
        part.store_vec3(&mut self.friction_impulse, after);

        let change = after - before;
        let mut impulse =
            Screw { linear: frame.first * change.x + frame.second * change.y, angular: frame.normal * change.z };
        if self.has_extras {
            impulse.angular += self.resist_rolling(part, frame, &relative, load);
        }
        self.apply(part, velocities, &impulse);
    }

    /// Gives the change of the angular impulse.
    #[inline(always)]
    fn resist_rolling<S: Simd>(
        &mut self,
        part: Part<S>,
        frame: &Frame<S>,
        relative: &Screw<S>,
        load: Wide<S>,
    ) -> WideVec3<S> {
        let [_, first_response, second_response, ..] = &self.lift_response;
        // The trace bounds the response in any direction.
        let mass = (part.load(first_response) + part.load(second_response)).recip_above(f32::MIN_POSITIVE);
        let before = [part.load(&self.rolling_impulse[0]), part.load(&self.rolling_impulse[1])];
        let tilt = frame.lift(relative);
        let (first, second) = (before[0] - mass * tilt.y, before[1] - mass * tilt.z);
        let factor = shortening(first, second, part.load(&self.rolling_resistance) * load);
        part.store(&mut self.rolling_impulse[0], first * factor);
        part.store(&mut self.rolling_impulse[1], second * factor);
        frame
            .push(WideVec3::new(Wide::zero(part.simd), first * factor - before[0], second * factor - before[1]))
            .angular
    }
}
