//! Integration of the awake bodies, sixteen at a time.

use std::f32::consts::FRAC_PI_4;

use sinew_core::lanes::{Column, Part, Row, Simd, Wide, WideQuat, WideVec3};

use super::rows::free_axes;
use super::{SharedRows, StepContext, Symmetric};
use crate::BodyKind;
use crate::settings::TRUSTED_STRAY;
use crate::store::set_bits;
use crate::wide::{Fields, Slots, used_lanes};

/// The most that a body turns in one sub-step, in radians.
const MAX_TURN: f32 = FRAC_PI_4;
/// Moments of inertia that differ by less than this share make no gyroscopic torque worth computing.
const ISOTROPY_TOLERANCE: f32 = 1e-4;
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
    /// The share of the velocities that damping leaves in a sub-step.
    linear_keep: Column,
    angular_keep: Column,
    /// The velocities of this sub-step before any constraint acted.
    free_linear: [Column; 3],
    free_angular: [Column; 3],
    /// The principal axes in the body's frame, and the inverse moments about them.
    principal_axes: [Column; 4],
    inverse_moments: [Column; 3],
    /// The shift and turn since the start of the step.
    shift: [Column; 3],
    turn: [Column; 3],
    rotation: [Column; 4],
    /// The centre of mass at the start of the step.
    start: [Column; 3],
}

/// The vector, shortened to `limit` where it is longer.
#[inline(always)]
fn capped<S: Simd>(vector: WideVec3<S>, limit: f32) -> WideVec3<S> {
    let length_squared = vector.length_squared();
    let too_long = length_squared.gt(limit * limit);
    if too_long.any() { WideVec3::select(too_long, vector * (limit / length_squared.sqrt()), vector) } else { vector }
}

/// Advances a free body's spin, given in its principal axes, by Euler's equations.
///
/// The midpoint rule follows the true motion closely, and scaling back to the old energy keeps it stable at any spin.
#[inline(always)]
fn precess<S: Simd>(spin: WideVec3<S>, inverse_moments: WideVec3<S>, seconds: f32) -> WideVec3<S> {
    let moments = WideVec3::new(inverse_moments.x.recip(), inverse_moments.y.recip(), inverse_moments.z.recip());
    let midway = spin + spin.scale(moments).cross(spin).scale(inverse_moments) * (0.5 * seconds);
    let next = spin + midway.scale(moments).cross(midway).scale(inverse_moments) * seconds;
    let (energy, next_energy) = (spin.scale(moments).dot(spin), next.scale(moments).dot(next));
    next * next_energy.gt(f32::MIN_POSITIVE).select((energy / next_energy).sqrt(), 1.0)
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
            let [linear_damping, angular_damping, gravity_scale, _, _, _, free_linear, free_angular] =
                self.slots.gather(part, rows.traits).0;
            let [inverse_mass, first, second, third, ..] = mass.0;
            let inverse_moments = WideVec3::new(first, second, third);

            let (axes, free) = ((pose.rotation() * mass.rotation()).to_matrix(), free_axes(free_angular));
            let x = WideVec3::new(axes.x_axis.x, axes.y_axis.x, axes.z_axis.x) * free.x;
            let y = WideVec3::new(axes.x_axis.y, axes.y_axis.y, axes.z_axis.y) * free.y;
            let z = WideVec3::new(axes.x_axis.z, axes.y_axis.z, axes.z_axis.z) * free.z;
            let (xs, ys, zs) = (x.scale(inverse_moments), y.scale(inverse_moments), z.scale(inverse_moments));
            let inertia =
                Symmetric { xx: xs.dot(x), yy: ys.dot(y), zz: zs.dot(z), xy: xs.dot(y), xz: xs.dot(z), yz: ys.dot(z) };
            let Symmetric { xx, yy, zz, xy, xz, yz } = inertia;
            rows.response.scatter(part, &self.slots, Fields([xx, yy, zz, xy, xz, yz, inverse_mass, free_linear]));

            let (force, seconds) = (rows.force.gather(part, &self.slots), step.sub_step_seconds);
            let acceleration =
                WideVec3::splat(simd, step.settings.gravity) * gravity_scale + force.front() * inverse_mass;
            part.store_vec3(&mut self.linear_gain, acceleration.scale(free_axes(free_linear)) * seconds);
            part.store_vec3(&mut self.angular_gain, inertia.times(force.back()) * seconds);
            part.store(&mut self.linear_keep, (1.0 + linear_damping * seconds).recip());
            part.store(&mut self.angular_keep, (1.0 + angular_damping * seconds).recip());

            let (least, most) = (first.min(second).min(third), first.max(second).max(third));
            let gyroscopic = (most - least).gt(most * ISOTROPY_TOLERANCE) & free_angular.equals(ALL_AXES_FREE);
            self.gyroscopic |= gyroscopic.bits() << part.first();
            part.store_quat(&mut self.principal_axes, mass.rotation());
            part.store_vec3(&mut self.inverse_moments, inverse_moments);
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
            let mut angular = capped(before.back(), MAX_TURN / step.sub_step_seconds);
            if self.gyroscopic != 0 {
                let axes = part.load_quat(&self.rotation) * part.load_quat(&self.principal_axes);
                let spin = axes.conjugate().rotate(angular);
                let change = precess(spin, part.load_vec3(&self.inverse_moments), step.sub_step_seconds) - spin;
                let applies = sinew_core::lanes::Mask::from_bits(simd, self.gyroscopic >> part.first());
                angular = WideVec3::select(applies, angular + axes.rotate(change), angular);
            }
            let linear = capped(before.front(), step.settings.max_speed);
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

    /// Adds to `delta`, and turns the rotation in `pose`. The centre there stays put until the step ends.
    #[inline(always)]
    pub(super) fn integrate_positions<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, step: &StepContext) {
        for part in Part::covering(simd, self.count) {
            let velocity = rows.velocity.gather(part, &self.slots);
            let angle = capped(velocity.back() * step.sub_step_seconds, MAX_TURN);
            let shift =
                part.load_vec3(&self.shift) + capped(velocity.front(), step.settings.max_speed) * step.sub_step_seconds;
            let turn = part.load_vec3(&self.turn) + angle;
            // Two terms of the series of the half angle's tangent.
            let tangent = angle * (0.5 + angle.length_squared() * (1.0 / 24.0));
            let step_rotation = WideQuat { v: tangent, w: Wide::splat(simd, 1.0) };
            let before = part.load_quat(&self.rotation);
            let rotation =
                WideQuat::select(angle.length_squared().gt(0.0), (step_rotation * before).normalize(), before);

            part.store_vec3(&mut self.shift, shift);
            part.store_vec3(&mut self.turn, turn);
            part.store_quat(&mut self.rotation, rotation);
            rows.delta.scatter(part, &self.slots, Fields::of_vectors(shift, turn));
            let pose = Fields::new(part.load_vec3(&self.start), Wide::zero(simd), rotation.v, rotation.w);
            rows.pose.scatter(part, &self.slots, pose);
        }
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

            let velocity = rows.velocity.gather(part, &self.slots);
            let speed = velocity.front().length() + velocity.back().length() * reach;
            let speed = speed.max((distance + turn * reach) / step.step_seconds);
            let (slow, halted) = (speed.le(step.settings.sleep_speed).bits(), speed.equals(0.0).bits());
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
