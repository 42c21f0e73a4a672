//! Sixteen manifolds of one colour, laid out for the solver.
//!
//! A manifold's points share a normal, so its motion along that normal is three numbers, called its *lift*: the speed
//! at its centre, and how that grows along each tangent. The point at `(u, v)` moves at `lift · (1, u, v)`. Points are
//! solved on the lift alone, and their summed impulse reaches the bodies once.

use glam::Vec4;
use sinew_core::lanes::{BLOCK, Column, Part, Row, Simd, Wide, WideVec3};

use super::rows::SharedColumn;
use super::{SharedRows, Symmetric};
use crate::store::MAX_POINTS;
use crate::wide::{Fields, Slots};

#[derive(Default)]
#[repr(C)]
pub(super) struct Side {
    pub(super) slots: Slots,
    /// From the centre of mass to the manifold's centre.
    pub(super) lever: [Column; 3],
    pub(super) inverse_mass: [Column; 3],
    pub(super) inverse_inertia: [Column; 6],
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Point {
    pub(super) u: Column,
    pub(super) v: Column,
    /// At the start of the step, in metres.
    pub(super) gap: Column,
    pub(super) mass: Column,
    /// In this sub-step.
    pub(super) impulse: Column,
    /// In the sub-steps so far.
    pub(super) total_impulse: Column,
}

/// Fields stand in the order in which a pass reads them, rarely used ones last.
#[derive(Default)]
#[repr(C)]
pub(super) struct Batch {
    /// Where its manifolds stand in the colours' lists.
    pub(super) colour: usize,
    pub(super) first: usize,
    pub(super) count: usize,
    /// The most points that any of its manifolds has.
    pub(super) point_count: usize,
    /// Whether the first bodies are dynamic; and whether any of them moves at all.
    pub(super) a_is_pushed: bool,
    pub(super) a_moves: bool,
    /// Whether any manifold has rolling resistance or a running surface.
    pub(super) has_extras: bool,
    /// The side whose lanes all hold shares of [one body](super::overflow).
    pub(super) hub: Option<usize>,
    pub(super) normal: [Column; 3],
    pub(super) tangent: [Column; 3],
    pub(super) a: Side,
    pub(super) b: Side,
    /// How the lift answers an impulse and its two moments.
    pub(super) lift_response: [Column; 6],
    /// The lift of the motion since the start of the step, in metres.
    pub(super) opening: [Column; 3],
    /// The share of the points' impulses that leaks away in a sub-step, which makes them springs.
    pub(super) leak: Column,
    pub(super) points: [Point; MAX_POINTS],
    pub(super) friction: Column,
    /// The mass matrix of the two tangents: first, second, and between them.
    pub(super) stick_mass: [Column; 3],
    pub(super) slip_mass: Column,
    pub(super) twist_mass: Column,
    /// The most twisting torque for each unit of normal force, in metres.
    pub(super) twist_limit: Column,
    /// Along the two tangents, and the twist.
    pub(super) friction_impulse: [Column; 3],
    pub(super) surface_velocity: [Column; 2],
    pub(super) rolling_resistance: Column,
    pub(super) rolling_impulse: [Column; 2],
    pub(super) restitution: Column,
    /// The lift before the step.
    pub(super) approach: [Column; 3],
    pub(super) manifolds: Slots,
    /// How many times too far the passes would let each manifold give.
    pub(super) strain: Column,
    /// As bits: the lanes where that is more than once; those of them that bounce; and those in which the first or
    /// the second body is far the lighter.
    pub(super) strained: u32,
    pub(super) bouncing: u32,
    pub(super) squeezed: [u32; 2],
    /// As bits, the lanes with a body that has joints. Known only in a step in which joints catch up.
    pub(super) joined: u32,
    /// The sum of the changes to the velocities of the hub's shares, until the last part has been solved.
    hub_change: [Vec4; 2],
}

/// A manifold's normal and tangents.
#[derive(Clone, Copy)]
pub(super) struct Frame<S: Simd> {
    pub(super) normal: WideVec3<S>,
    pub(super) first: WideVec3<S>,
    pub(super) second: WideVec3<S>,
}

/// A linear and an angular part: of a velocity, of a displacement, or of an impulse about the manifold's centre.
#[derive(Clone, Copy)]
pub(super) struct Screw<S: Simd> {
    pub(super) linear: WideVec3<S>,
    pub(super) angular: WideVec3<S>,
}

impl<S: Simd> Frame<S> {
    #[inline(always)]
    pub(super) fn lift(&self, relative: &Screw<S>) -> WideVec3<S> {
        WideVec3::new(
            relative.linear.dot(self.normal),
            -relative.angular.dot(self.second),
            relative.angular.dot(self.first),
        )
    }

    /// The impulse of pushes along the normal, from their sum times `(1, u, v)`.
    #[inline(always)]
    pub(super) fn push(&self, moments: WideVec3<S>) -> Screw<S> {
        Screw { linear: self.normal * moments.x, angular: self.first * moments.z - self.second * moments.y }
    }
}

/// A point's place in its manifold.
#[derive(Clone, Copy)]
pub(super) struct Place<S: Simd> {
    pub(super) u: Wide<S>,
    pub(super) v: Wide<S>,
}

impl<S: Simd> Place<S> {
    #[inline(always)]
    pub(super) fn of(part: Part<S>, point: &Point) -> Self {
        Self { u: part.load(&point.u), v: part.load(&point.v) }
    }

    /// The point's share of a lift.
    #[inline(always)]
    pub(super) fn read(&self, lift: WideVec3<S>) -> Wide<S> {
        lift.x + (self.u * lift.y + self.v * lift.z)
    }

    #[inline(always)]
    pub(super) fn moments(&self, impulse: Wide<S>) -> WideVec3<S> {
        WideVec3::new(impulse, impulse * self.u, impulse * self.v)
    }

    /// The lift that a unit impulse here makes.
    #[inline(always)]
    pub(super) fn effect(&self, response: &Symmetric<S>) -> WideVec3<S> {
        WideVec3::new(
            response.xx + self.u * response.xy + self.v * response.xz,
            response.xy + self.u * response.yy + self.v * response.yz,
            response.xz + self.u * response.yz + self.v * response.zz,
        )
    }
}

/// The motions of both bodies of each manifold.
pub(super) struct Motions<S: Simd> {
    pub(super) a: Screw<S>,
    pub(super) b: Screw<S>,
}

impl<S: Simd> Screw<S> {
    #[inline(always)]
    pub(super) fn of(fields: Fields<S>) -> Self {
        Self { linear: fields.front(), angular: fields.back() }
    }

    #[inline(always)]
    pub(super) fn zero(simd: S) -> Self {
        Self { linear: WideVec3::zero(simd), angular: WideVec3::zero(simd) }
    }
}

impl Side {
    /// The change of velocity that an impulse at the manifold's centre makes.
    #[inline(always)]
    fn respond<S: Simd>(&self, part: Part<S>, impulse: &Screw<S>) -> Screw<S> {
        let torque = part.load_vec3(&self.lever).cross(impulse.linear) + impulse.angular;
        Screw {
            linear: impulse.linear.scale(part.load_vec3(&self.inverse_mass)),
            angular: Symmetric::load(part, &self.inverse_inertia).times(torque),
        }
    }
}

impl Batch {
    #[inline(always)]
    pub(super) fn frame<S: Simd>(&self, part: Part<S>) -> Frame<S> {
        let (normal, first) = (part.load_vec3(&self.normal), part.load_vec3(&self.tangent));
        Frame { normal, first, second: normal.cross(first) }
    }

    /// Reads velocities or displacements.
    #[inline(always)]
    pub(super) fn gather<S: Simd>(&self, part: Part<S>, column: &SharedColumn<'_>) -> Motions<S> {
        let a = if self.a_moves { Screw::of(column.gather(part, &self.a.slots)) } else { Screw::zero(part.simd) };
        Motions { a, b: Screw::of(column.gather(part, &self.b.slots)) }
    }

    #[inline(always)]
    pub(super) fn scatter<S: Simd>(&mut self, part: Part<S>, rows: &SharedRows<'_>, Motions { a, b }: &Motions<S>) {
        if let Some(hub) = self.hub {
            let (shares, partners, slots) = if hub == 0 { (a, b, &self.b.slots) } else { (b, a, &self.a.slots) };
            rows.velocity.scatter(part, slots, Fields::of_vectors(partners.linear, partners.angular));
            let mut lanes = [Row::ZERO; BLOCK];
            Fields::of_vectors(shares.linear, shares.angular).store(|lane, row| lanes[lane] = row);
            return self.join_shares(
                rows,
                hub,
                part.first(),
                &lanes[..Wide::<S>::LANES.min(self.count - part.first())],
            );
        }
        if self.a_is_pushed {
            rows.velocity.scatter(part, &self.a.slots, Fields::of_vectors(a.linear, a.angular));
        }
        rows.velocity.scatter(part, &self.b.slots, Fields::of_vectors(b.linear, b.angular));
    }

    /// Takes the velocities of the hub's shares from lane `first` on. After the last, the hub gets the mean of all.
    #[inline]
    fn join_shares(&mut self, rows: &SharedRows<'_>, hub: usize, first: usize, shares: &[Row]) {
        let slot = [&self.a, &self.b][hub].slots.0[0] as usize;
        let (before, [mut linear, mut angular]) = (rows.velocity.get(slot), std::mem::take(&mut self.hub_change));
        for share in shares {
            (linear, angular) = (linear + (share.front() - before.front()), angular + (share.back() - before.back()));
        }
        if first + shares.len() < self.count {
            self.hub_change = [linear, angular];
        } else {
            let count = self.count as f32;
            rows.velocity.set(slot, Row::new(before.front() + linear / count, before.back() + angular / count));
        }
    }

    /// How many shares each side's bodies are split into.
    #[inline(always)]
    pub(super) fn splits(&self) -> [f32; 2] {
        [0, 1].map(|side| if self.hub == Some(side) { self.count as f32 } else { 1.0 })
    }

    /// B's motion against A at the manifold's centre.
    #[inline(always)]
    pub(super) fn relative<S: Simd>(&self, part: Part<S>, Motions { a, b }: &Motions<S>) -> Screw<S> {
        let on_a = a.linear + a.angular.cross(part.load_vec3(&self.a.lever));
        let on_b = b.linear + b.angular.cross(part.load_vec3(&self.b.lever));
        Screw { linear: on_b - on_a, angular: b.angular - a.angular }
    }

    /// Gives an impulse to B, and its opposite to A.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(&self, part: Part<S>, velocities: &mut Motions<S>, impulse: &Screw<S>) {
        if self.a_is_pushed {
            let change = self.a.respond(part, impulse);
            velocities.a.linear -= change.linear;
            velocities.a.angular -= change.angular;
        }
        let change = self.b.respond(part, impulse);
        velocities.b.linear += change.linear;
        velocities.b.angular += change.angular;
    }
}
