//! Integration of the awake bodies, sixteen at a time.

use glam::Vec3;
use sinew_core::lanes::{Column, Mask, Part, Row, Simd, Wide, WideQuat, WideVec3};

use super::rotation::{self, Principal};
use super::rows::free_axes;
use super::{SharedRows, StepContext, Symmetric};
use crate::BodyKind;
use crate::lists::set_bits;
use crate::settings::TRUSTED_STRAY;
use crate::wide::{Fields, Slots, used_lanes, with_repeats};

/// The spin of a body that is smaller or not dynamic is capped as if it had this reach, in metres.
const LEAST_REACH: f32 = 0.001;
/// Moments of inertia that differ by less than this share make no gyroscopic torque worth computing.
const ISOTROPY_TOLERANCE: f32 = 1e-4;
/// A still body may creep as far as the speed of sleep takes it in this time, which is half a millimetre by default.
/// One of less than the second number's reach, in metres, may creep less in proportion.
const CREEP_SECONDS: f32 = 0.01;
const SMALL_REACH: f32 = 0.125;
const ALL_AXES_FREE: f32 = 7.0;

#[derive(Default)]
pub(super) struct BodyBlock {
    pub(super) slots: Slots,
    count: usize,
    /// A bit for each lane whose body needs a sweep.
    pub(super) fast: u32,
    /// A bit for each lane whose body feels gyroscopic torque.
    gyroscopic: u32,
    /// What gravity and forces add to the velocities in a sub-step.
    linear_gain: [Column; 3],
    angular_gain: [Column; 3],
    /// The angular impulse of torques in a sub-step.
    torque: [Column; 3],
    /// The spin at which its surface reaches the greatest speed.
    max_spin: Column,
    /// The share of the velocities that damping leaves in a sub-step.
    linear_keep: Column,
    angular_keep: Column,
    /// The velocities of this sub-step before any constraint acted.
    free_linear: [Column; 3],
    free_angular: [Column; 3],
    /// The principal axes in the body's frame, and the inverse moments about them.
    principal_axes: [Column; 4],
    inverse_moments: [Column; 3],
    /// The inverse inertia at the start of the step.
    response: [Column; 6],
    /// The shift and turn since the start of the step.
    shift: [Column; 3],
    turn: [Column; 3],
    rotation: [Column; 4],
    /// The centre of mass at the start of the step.
    start: [Column; 3],
}

/// The vector, shortened to `limit` where it is longer.
#[inline(always)]
fn capped<S: Simd>(vector: WideVec3<S>, limit: Wide<S>) -> WideVec3<S> {
    let length_squared = vector.length_squared();
    let too_long = length_squared.gt(limit * limit);
    if too_long.any() { WideVec3::select(too_long, vector * (limit / length_squared.sqrt()), vector) } else { vector }
}

impl BodyBlock {
    pub(super) fn assign(&mut self, slots: &[u32]) {
        (self.slots, self.count) = (Slots::of(slots, |&slot| slot), slots.len());
    }

    /// Works out what stays fixed through the step, the bodies' `response` rows included.
    #[inline(always)]
    pub(super) fn load<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, step: &StepContext) {
        self.gyroscopic = 0;
        for part in Part::covering(simd, self.count) {
            let (pose, mass) = (rows.pose.gather(part, &self.slots), self.slots.gather(part, rows.mass));
            let [linear_damping, angular_damping, gravity_scale, reach, _, _, free_linear, free_angular] =
                self.slots.gather(part, rows.traits).0;
            let [inverse_mass, first, second, third, ..] = mass.0;
            let principal = Principal::new(mass.rotation(), WideVec3::new(first, second, third));

            let (axes, is_free) = (pose.rotation() * principal.axes, free_angular.equals(ALL_AXES_FREE));
            let mut inertia = rotation::in_world(axes, principal.inverse_moments);
            if free_angular.lt(ALL_AXES_FREE).any() {
                let locked = rotation::locked_inverse(axes, principal.inverse_moments, free_axes(free_angular));
                inertia = Symmetric::select(is_free, inertia, locked);
            }
            let Symmetric { xx, yy, zz, xy, xz, yz } = inertia;
            let response = [xx, yy, zz, xy, xz, yz, inverse_mass, free_linear];
            rows.response.scatter(part, &self.slots, Fields(response));
            for (column, value) in self.response.iter_mut().zip(response) {
                part.store(column, value);
            }
            let reach = inverse_mass.gt(0.0).select(reach, 0.0).max(LEAST_REACH);
            part.store(&mut self.max_spin, step.settings.max_speed / reach);

            let (force, seconds) = (rows.force.gather(part, &self.slots), step.sub_step_seconds);
            let acceleration =
                WideVec3::splat(simd, step.settings.gravity) * gravity_scale + force.front() * inverse_mass;
            part.store_vec3(&mut self.linear_gain, acceleration.scale(free_axes(free_linear)) * seconds);
            part.store_vec3(&mut self.angular_gain, inertia.times(force.back()) * seconds);
            part.store_vec3(&mut self.torque, force.back() * seconds);
            part.store(&mut self.linear_keep, (1.0 + linear_damping * seconds).recip());
            part.store(&mut self.angular_keep, (1.0 + angular_damping * seconds).recip());

            let (least, most) = (first.min(second).min(third), first.max(second).max(third));
            let gyroscopic = (most - least).gt(most * ISOTROPY_TOLERANCE) & is_free;
            self.gyroscopic |= gyroscopic.bits() << part.first();
            part.store_quat(&mut self.principal_axes, principal.axes);
            part.store_vec3(&mut self.inverse_moments, principal.inverse_moments);
            part.store_vec3(&mut self.shift, WideVec3::zero(simd));
            part.store_vec3(&mut self.turn, WideVec3::zero(simd));
            part.store_quat(&mut self.rotation, pose.rotation());
            part.store_vec3(&mut self.start, pose.front());
        }
        for slot in self.slots.0[..self.count].iter().map(|&slot| slot as usize) {
            rows.previous.set(slot, rows.pose.get(slot));
            rows.force.set(slot, Row::ZERO);
            rows.delta.set(slot, Row::ZERO);
        }
    }

    /// With `warm`, it also adds again what constraints did in the last sub-step.
    #[inline(always)]
    pub(super) fn integrate_velocities<S: Simd>(
        &mut self,
        simd: S,
        rows: &SharedRows<'_>,
        step: &StepContext,
        warm: bool,
    ) {
        for part in Part::covering(simd, self.count) {
            let before = rows.velocity.gather(part, &self.slots);
            let (linear, angular) = self.within_limits(part, before, step);
            let linear = (linear + part.load_vec3(&self.linear_gain)) * part.load(&self.linear_keep);
            let angular = (angular + part.load_vec3(&self.angular_gain)) * part.load(&self.angular_keep);

            let mut after = Fields::of_vectors(linear, angular);
            if warm {
                let linear_push = before.front() - part.load_vec3(&self.free_linear);
                let angular_push = before.back() - part.load_vec3(&self.free_angular);
                after = Fields::of_vectors(linear + linear_push, angular + angular_push);
            }
            part.store_vec3(&mut self.free_linear, linear);
            part.store_vec3(&mut self.free_angular, angular);
            rows.velocity.scatter(part, &self.slots, after);
        }
    }

    /// Adds the velocities, times `sign`, to those that no constraint gave.
    #[inline(always)]
    pub(super) fn count_as_free<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, sign: f32) {
        for part in Part::covering(simd, self.count) {
            let velocity = rows.velocity.gather(part, &self.slots);
            for (free, velocity) in
                [(&mut self.free_linear, velocity.front()), (&mut self.free_angular, velocity.back())]
            {
                let sum = part.load_vec3(free) + velocity * sign;
                part.store_vec3(free, sum);
            }
        }
    }

    /// Counts a change in one body's velocities among those that no constraint gave.
    #[inline]
    pub(super) fn count_push_as_free(&mut self, lane: usize, (linear, angular): (Vec3, Vec3)) {
        for lane in with_repeats(lane, self.count) {
            for axis in 0..3 {
                self.free_linear[axis].0[lane] += linear[axis];
                self.free_angular[axis].0[lane] += angular[axis];
            }
        }
    }

    /// The linear and angular velocity, cut to the greatest speed.
    #[inline(always)]
    fn within_limits<S: Simd>(
        &self,
        part: Part<S>,
        velocity: Fields<S>,
        step: &StepContext,
    ) -> (WideVec3<S>, WideVec3<S>) {
        let max_speed = Wide::splat(part.simd, step.settings.max_speed);
        (capped(velocity.front(), max_speed), capped(velocity.back(), part.load(&self.max_spin)))
    }

    /// Adds to `delta`, and turns the rotation in `pose`. The centre there stays put until the step ends.
    #[inline(always)]
    pub(super) fn integrate_positions<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, step: &StepContext) {
        for part in Part::covering(simd, self.count) {
            let velocity = rows.velocity.gather(part, &self.slots);
            let (linear, angular) = self.within_limits(part, velocity, step);
            let (before, angle) = (part.load_quat(&self.rotation), angular * step.sub_step_seconds);
            let (spins, mut changed) = (angle.length_squared().gt(0.0), Wide::zero(simd));
            let tumbles = spins & Mask::from_bits(simd, self.gyroscopic >> part.first());
            let rotation = if tumbles.any() {
                let rotation;
                (rotation, changed) = self.tumble(part, rows, velocity, angular, tumbles, step);
                rotation
            } else {
                (rotation::from_vector(angle) * before).normalize()
            };
            let rotation = WideQuat::select(spins, rotation, before);

            let shift = part.load_vec3(&self.shift) + linear * step.sub_step_seconds;
            let turn = part.load_vec3(&self.turn) + angle;
            part.store_vec3(&mut self.shift, shift);
            part.store_vec3(&mut self.turn, turn);
            part.store_quat(&mut self.rotation, rotation);
            rows.delta.scatter(part, &self.slots, Fields::new(shift, changed, turn, Wide::zero(simd)));
            let pose = Fields::new(part.load_vec3(&self.start), Wide::zero(simd), rotation.v, rotation.w);
            rows.pose.scatter(part, &self.slots, pose);
        }
    }

    /// Turns the bodies. Those in `lanes` keep their angular momentum, so their spin and inertia change.
    ///
    /// Gives the new rotations, and the share by which each inertia has changed since the start of the step.
    #[inline(always)]
    fn tumble<S: Simd>(
        &mut self,
        part: Part<S>,
        rows: &SharedRows<'_>,
        velocity: Fields<S>,
        spin: WideVec3<S>,
        lanes: Mask<S>,
        step: &StepContext,
    ) -> (WideQuat<S>, Wide<S>) {
        let (before, principal) = (part.load_quat(&self.rotation), part.load_quat(&self.principal_axes));
        let (axes, inverse) = (before * principal, part.load_vec3(&self.inverse_moments));
        let tumble = rotation::tumble(axes, inverse, spin, lanes, step.sub_step_seconds);
        let rotation = (tumble.turn * before).normalize();
        let new_axes = rotation * principal;
        let (new_spin, inertia) = (new_axes.rotate(tumble.spin), rotation::in_world(new_axes, inverse));
        let new_spin = WideVec3::select(lanes, new_spin, velocity.back());
        rows.velocity.scatter(part, &self.slots, Fields::of_vectors(velocity.front(), new_spin));

        // The next sub-step adds the constraints' angular impulse again, not the change of spin that it made.
        let free = part.load_vec3(&self.free_angular);
        let push = rotation::momentum(axes, inverse, velocity.back() - free);
        let push = new_axes.rotate(new_axes.conjugate().rotate(push).scale(inverse));
        part.store_vec3(&mut self.free_angular, WideVec3::select(lanes, new_spin - push, free));
        let gain =
            WideVec3::select(lanes, inertia.times(part.load_vec3(&self.torque)), part.load_vec3(&self.angular_gain));
        part.store_vec3(&mut self.angular_gain, gain);

        let Symmetric { xx, yy, zz, xy, xz, yz } = inertia;
        let (mut response, mut change) = (rows.response.gather(part, &self.slots), Wide::zero(part.simd));
        for ((field, first), value) in response.0.iter_mut().zip(&self.response).zip([xx, yy, zz, xy, xz, yz]) {
            *field = lanes.select(value, *field);
            change = change.max((value - part.load(first)).abs());
        }
        rows.response.scatter(part, &self.slots, response);
        (rotation, lanes.select(change / (inverse.x.sqrt() * inverse.z.sqrt()), 0.0))
    }

    /// Which of the slow bodies are still where they were when they became slow. The others are out of balance,
    /// unless they lie in a heap.
    #[inline(always)]
    fn stays_put<S: Simd>(
        &self,
        part: Part<S>,
        rows: &SharedRows<'_>,
        slow: Mask<S>,
        reach: Wide<S>,
        step: &StepContext,
    ) -> Mask<S> {
        let (before, zero) = (rows.creep.gather(part, &self.slots), WideVec3::zero(part.simd));
        // Far from the origin, a shift may be too small to move the body.
        let start = part.load_vec3(&self.start);
        let (shift, turn) = (
            before.front() + ((start + part.load_vec3(&self.shift)) - start),
            before.back() + part.load_vec3(&self.turn),
        );
        let allowed = (reach * SMALL_REACH.recip()).min(1.0) * (step.settings.sleep_speed * CREEP_SECONDS);
        let allowed = before.eighth().gt(0.0).select(f32::INFINITY, allowed);
        let stays = slow & (shift.length() + turn.length() * reach).le(allowed);
        let (shift, turn) = (WideVec3::select(stays, shift, zero), WideVec3::select(stays, turn, zero));
        let creep = Fields::new(shift, zero.x, turn, before.eighth());
        rows.creep.scatter(part, &self.slots, creep);
        stays
    }

    /// Moves the centres, and notes how far each body travelled, whether it is still and whether it needs a sweep.
    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, step: &StepContext) {
        self.fast = 0;
        for part in Part::covering(simd, self.count) {
            let (shift, turn) = (part.load_vec3(&self.shift), part.load_vec3(&self.turn).length());
            let rotation = part.load_quat(&self.rotation);
            let pose = Fields::new(part.load_vec3(&self.start) + shift, Wide::zero(simd), rotation.v, rotation.w);
            rows.pose.scatter(part, &self.slots, pose);

            let [_, _, _, reach, core_reach, inner_radius, ..] = self.slots.gather(part, rows.traits).0;
            let expected = rows.travel.gather(part, &self.slots);
            let (distance, swing) = (shift.length(), turn * core_reach);
            rows.travel.scatter(part, &self.slots, Fields::new(shift, swing, expected.back(), expected.eighth()));

            let (linear, angular) = self.within_limits(part, rows.velocity.gather(part, &self.slots), step);
            let velocity = Fields::of_vectors(linear, angular);
            rows.velocity.scatter(part, &self.slots, velocity);
            let speed = velocity.front().length() + velocity.back().length() * reach;
            let speed = speed.max((distance + turn * reach) / step.step_seconds);
            let slow = self.stays_put(part, rows, speed.le(step.settings.sleep_speed), reach, step).bits();
            let halted = speed.equals(0.0).bits();
            let uneven_turn = (part.load_vec3(&self.turn) - velocity.back() * step.step_seconds).length();
            let stray =
                (shift - expected.back()).length() + uneven_turn * core_reach + (swing - expected.eighth()).abs();
            self.fast |= (stray.gt(inner_radius * TRUSTED_STRAY).bits() & used_lanes(part, self.count)) << part.first();
            for lane in set_bits(used_lanes(part, self.count)) {
                let slot = self.slots.at(part, lane);
                let links = &rows.links[slot];
                let still = if links.kind == BodyKind::Dynamic { slow * u32::from(links.can_sleep) } else { halted };
                rows.count_stillness(slot, still >> lane & 1 != 0, step.step_seconds);
            }
        }
    }
}
