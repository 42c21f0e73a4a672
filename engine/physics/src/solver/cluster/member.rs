//! A dynamic body in a cluster.

use glam::{DMat3, DQuat, DVec3, Quat};

use super::steady::Steadying;
use crate::solver::SharedRows;
use crate::solver::newton::spatial::{Vector, ZERO, add_scaled, angular, join, linear};
use crate::store::{Bodies, pose_of, row_of};

/// A locked axis has this many times the body's own mass or inertia.
const LOCKED: f64 = 1e18;
/// A body is slender if its greatest moment is this many times its least.
const SLENDER: f64 = 4.0;

/// A velocity or a displacement from a body's row.
#[inline]
pub(super) fn vector_of(row: sinew_core::lanes::Row) -> Vector {
    join(row.front().truncate().as_dvec3(), row.back().truncate().as_dvec3())
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Member {
    pub(super) slot: u32,
    pub(super) weight: f64,
    pub(super) moments: DVec3,
    principal_axes: DQuat,
    /// 1 for each axis that is not locked.
    free: Vector,
    /// With its locks, in the world's axes.
    pub(super) mass: DVec3,
    pub(super) inertia: DMat3,
    pub(super) inverse_inertia: DMat3,
    /// That of its least moment.
    long_axis: DVec3,
    /// The impulse that it has from the cluster in this sub-step, which the next would add again.
    pub(super) pushed: Vector,
    /// The impulse of this sub-step's bounces and parting: the part that it has before it moves, and the rest.
    pub(super) bounced: [Vector; 2],
    /// Its velocity at the end of the last sub-step.
    pub(super) before: Vector,
    pub(super) steadying: Steadying,
}

impl Member {
    /// One that only names its body.
    pub(super) fn waiting(slot: u32) -> Self {
        Self { slot, ..Self::default() }
    }

    pub(super) fn new(slot: u32, bodies: &Bodies) -> Self {
        let (row, body) = (&bodies.mass[slot as usize], &bodies.info(slot).body);
        let [weight, x, y, z] = row.front().as_dvec4().recip().to_array();
        let free = |locks: [bool; 3]| DVec3::select(locks.into(), DVec3::ZERO, DVec3::ONE);
        let before = vector_of(bodies.velocity[slot as usize]);
        let mut member = Self {
            slot,
            weight,
            moments: DVec3::new(x, y, z),
            principal_axes: Quat::from_vec4(row.back()).as_dquat(),
            free: join(free(body.locked_translation), free(body.locked_rotation)),
            mass: weight * DVec3::select(body.locked_translation.into(), DVec3::splat(LOCKED), DVec3::ONE),
            before,
            steadying: Steadying::new(angular(&before)),
            ..Self::default()
        };
        member.orient(&bodies.pose[slot as usize]);
        member
    }

    pub(super) fn has_locks(&self) -> bool {
        self.free.contains(&0.0)
    }

    /// Whether its inertia changes as it turns.
    pub(super) fn tumbles(&self) -> bool {
        self.moments.min_element() < self.moments.max_element() && angular(&self.free) == DVec3::ONE
    }

    /// Its velocity with the rest of `bounced`, after a move that began with this inverse inertia.
    ///
    /// The move did not turn it quite as that momentum would have. That is nothing to a stout body, but can give a
    /// slender one much energy, as spin about its length. Such a gain is taken out of that spin.
    pub(super) fn repaid(&self, velocity: &Vector, inverse_before: &DMat3) -> Vector {
        let after = self.struck(velocity, &self.bounced[1], 1.0);
        if angular(&self.bounced[1]) == DVec3::ZERO || !self.tumbles() {
            return after;
        }
        let momentum = self.inertia * angular(&after);
        let gain = momentum.dot(angular(&after) - *inverse_before * momentum);
        let (spin, moment) = (angular(&after).dot(self.long_axis), self.moments.min_element());
        let kept = (spin * spin - gain.max(0.0) / moment).max(0.0).sqrt().copysign(spin);
        let is_slender = self.moments.max_element() > SLENDER * moment;
        join(linear(&after), angular(&after) + self.long_axis * if is_slender { kept - spin } else { 0.0 })
    }

    pub(super) fn orient(&mut self, pose: &sinew_core::lanes::Row) {
        let axes = DMat3::from_quat((pose_of(pose).rotation.as_dquat() * self.principal_axes).normalize());
        let in_world = |values: DVec3| axes.mul_diagonal_scale(values) * axes.transpose();
        let free = angular(&self.free);
        (self.inertia, self.long_axis) = (in_world(self.moments), axes.col(self.moments.min_position()));
        if free == DVec3::ONE {
            self.inverse_inertia = in_world(self.moments.recip());
        } else {
            let locked = DMat3::from_diagonal((1.0 - free) * (self.moments.max_element() * LOCKED));
            self.inertia = DMat3::from_diagonal(free) * self.inertia.mul_diagonal_scale(free) + locked;
            self.inverse_inertia = self.inertia.inverse();
        }
    }

    #[inline]
    pub(super) fn velocity(&self, rows: &SharedRows<'_>) -> Vector {
        vector_of(rows.velocity.get(self.slot as usize))
    }

    #[inline]
    pub(super) fn set_velocity(&self, rows: &SharedRows<'_>, velocity: &Vector) {
        let velocity = self.unlocked(velocity);
        rows.velocity.set(self.slot as usize, row_of(linear(&velocity).as_vec3(), angular(&velocity).as_vec3()));
    }

    /// A velocity after an impulse.
    #[inline]
    pub(super) fn struck(&self, velocity: &Vector, impulse: &Vector, factor: f64) -> Vector {
        let (mut after, change) =
            (*velocity, join(linear(impulse) / self.mass, self.inverse_inertia * angular(impulse)));
        add_scaled(&mut after, &change, factor);
        after
    }

    /// The impulse that takes it from one velocity to another.
    #[inline]
    pub(super) fn impulse_between(&self, from: &Vector, to: &Vector) -> Vector {
        let mut change = *to;
        add_scaled(&mut change, from, -1.0);
        let change = self.unlocked(&change);
        join(self.mass * linear(&change), self.inertia * angular(&change))
    }

    #[inline]
    fn unlocked(&self, vector: &Vector) -> Vector {
        let mut result = ZERO;
        for ((result, value), free) in result.iter_mut().zip(vector).zip(&self.free) {
            *result = value * free;
        }
        result
    }
}
