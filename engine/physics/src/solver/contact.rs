//! The passes that keep manifolds from closing.

use sinew_core::lanes::{BLOCK, Mask, Part, Simd, Wide, WideVec3};

use super::batch::{Batch, Frame, Motions, Place, Screw};
use super::{SharedRows, Softness, StepContext, Symmetric};
use crate::joint::Joints;
use crate::wide::{Fields, Slots};

/// Contacts keep a body's inertia of the start of the step until it has changed by this share.
const STALE_INERTIA: f32 = 0.05;

/// How deep joints that catch up may drive a point, in metres.
const MOST_SINKING: f32 = 0.004;

impl Batch {
    pub(super) fn softness<'a>(&self, step: &'a StepContext) -> &'a Softness {
        if self.a_is_pushed { &step.between_bodies } else { &step.against_ground }
    }

    /// Gives the bodies the impulses with which the last step ended.
    #[inline(always)]
    pub(super) fn warm_start<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>) {
        for part in Part::covering(simd, self.count) {
            let mut moments = WideVec3::zero(simd);
            for point in &self.points[..self.point_count] {
                moments += Place::of(part, point).moments(part.load(&point.impulse));
            }
            moments.y += part.load(&self.rolling_impulse[0]);
            moments.z += part.load(&self.rolling_impulse[1]);

            let (frame, friction) = (self.frame(part), part.load_vec3(&self.friction_impulse));
            let mut impulse = frame.push(moments);
            impulse.linear += frame.first * friction.x + frame.second * friction.y;
            impulse.angular += frame.normal * friction.z;
            let mut velocities = self.gather(part, &rows.velocity);
            self.apply(part, &mut velocities, &impulse);
            self.scatter(part, rows, &velocities);
        }
    }

    /// Solves the points as springs, which part overlapping bodies.
    #[inline(always)]
    pub(super) fn push_apart<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, step: &StepContext) {
        let softness = self.softness(step);
        for part in Part::covering(simd, self.count) {
            let (frame, mut velocities) = (self.frame(part), self.gather(part, &rows.velocity));
            let load = self.solve_points(part, &frame, &mut velocities, step, Some(softness));
            self.solve_friction(part, &frame, &mut velocities, load);
            self.scatter(part, rows, &velocities);
        }
    }

    /// Takes back the speed that parting gave, now that the bodies have moved.
    #[inline(always)]
    pub(super) fn relax<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, step: &StepContext) {
        for part in Part::covering(simd, self.count) {
            let frame = self.frame(part);
            let a = if self.a_moves { rows.delta.gather(part, &self.a.slots) } else { Fields([Wide::zero(simd); 8]) };
            let b = rows.delta.gather(part, &self.b.slots);
            let opening = frame.lift(&self.relative(part, &Motions { a: Screw::of(a), b: Screw::of(b) }));
            part.store_vec3(&mut self.opening, opening);
            if a.fourth().max(b.fourth()).gt(STALE_INERTIA).any() {
                self.follow_inertia(part, rows, [a.fourth().gt(STALE_INERTIA), b.fourth().gt(STALE_INERTIA)]);
            }

            let mut velocities = self.gather(part, &rows.velocity);
            let load = self.solve_points(part, &frame, &mut velocities, step, None);
            self.solve_friction(part, &frame, &mut velocities, load);
            self.scatter(part, rows, &velocities);
        }
    }

    pub(super) fn note_joined(&mut self, joints: &Joints) {
        let has_joints = |slots: &Slots, lane: usize| joints.ends_from(slots.0[lane]).next().is_some();
        let is_joined =
            |&lane: &usize| has_joints(&self.b.slots, lane) || self.a_is_pushed && has_joints(&self.a.slots, lane);
        self.joined = (0..BLOCK).filter(is_joined).fold(0, |bits, lane| bits | 1 << lane);
    }

    /// Stops the points that joints, in catching up, would drive too deep.
    #[inline(always)]
    pub(super) fn catch_up<S: Simd>(&mut self, simd: S, rows: &SharedRows<'_>, step: &StepContext) {
        for part in Part::covering(simd, if self.joined == 0 { 0 } else { self.count }) {
            let (frame, mut velocities) = (self.frame(part), self.gather(part, &rows.velocity));
            let (response, opening) = (Symmetric::load(part, &self.lift_response), part.load_vec3(&self.opening));
            let (joined, rate) = (Mask::from_bits(simd, self.joined >> part.first()), step.sub_step_seconds.recip());
            let (mut lift, mut moments) = (frame.lift(&self.relative(part, &velocities)), WideVec3::zero(simd));
            for point in &mut self.points[..self.point_count] {
                let place = Place::of(part, point);
                let room = (part.load(&point.gap) + place.read(opening) + MOST_SINKING).max(0.0);
                let impulse = joined.select(-(part.load(&point.mass) * (place.read(lift) + room * rate)).min(0.0), 0.0);
                let total = part.load(&point.total_impulse) + impulse;
                part.store(&mut point.total_impulse, total);
                (lift, moments) = (lift + place.effect(&response) * impulse, moments + place.moments(impulse));
            }
            self.apply(part, &mut velocities, &frame.push(moments));
            self.scatter(part, rows, &velocities);
        }
    }

    /// Gives the sum of the points' impulses. A point that is still apart may close its gap, but no more.
    #[inline(always)]
    fn solve_points<S: Simd>(
        &mut self,
        part: Part<S>,
        frame: &Frame<S>,
        velocities: &mut Motions<S>,
        step: &StepContext,
        softness: Option<&Softness>,
    ) -> Wide<S> {
        let (response, opening) = (Symmetric::load(part, &self.lift_response), part.load_vec3(&self.opening));
        let sub_step_hz = step.sub_step_seconds.recip();
        let mut lift = frame.lift(&self.relative(part, velocities));
        let (mut moments, mut load) = (WideVec3::zero(part.simd), Wide::zero(part.simd));
        for point in &mut self.points[..self.point_count] {
            let place = Place::of(part, point);
            let (gap, before) = (part.load(&point.gap) + place.read(opening), part.load(&point.impulse));
            let (mut mass, mut kept, mut bias) = (part.load(&point.mass), before, gap.max(0.0) * sub_step_hz);
            if let Some(softness) = softness {
                let (apart, held) = (gap.gt(0.0), 1.0 - part.load(&self.leak));
                bias = apart.select(bias, (gap * softness.bias_rate).max(-step.settings.max_push_speed));
                mass = apart.select(mass, mass * held);
                kept = apart.select(kept, kept * held);
            }
            let impulse = ((kept - mass * bias) - mass * place.read(lift)).max(0.0);
            part.store(&mut point.impulse, impulse);
            if softness.is_none() {
                let total = part.load(&point.total_impulse) + impulse;
                part.store(&mut point.total_impulse, total);
            }
            let change = impulse - before;
            lift += place.effect(&response) * change;
            moments += place.moments(change);
            load += impulse;
        }
        self.apply(part, velocities, &frame.push(moments));
        load
    }
}
