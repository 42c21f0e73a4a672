//! A manifold as rows of a Newton solve: its points, then friction, twist and rolling.

use glam::{DVec3, Vec4};

use super::{GENTLE_SPEED, Phase};
use crate::lists::NONE;
use crate::solver::StepContext;
use crate::solver::joints::MOTOR_YIELD;
use crate::solver::newton::spatial::{Vector, add_scaled, at_lever, dot, join, linear};
use crate::solver::newton::{Edge, Mode, Row, Stiffness};
use crate::store::{ABSENT_GAP, MAX_POINTS, Manifold, tangents};

/// The share of an overlap that is parted in a sub-step.
const CORRECTION: f64 = 0.25;
/// An impact has no load to start from, so its rows are this many times as stiff.
const IMPACT_HARDENING: f64 = 10.0;
/// The share of its last impulse that a row starts from. The loss lets forces that only oppose each other fade.
const PRELOAD_KEPT: f64 = 0.99;
/// A lever is kept until it is off by this share of its length.
const STALE_LEVER: f64 = 1e-3;
/// Points that are nearer than this touch, in metres.
pub(super) const TOUCHING: f64 = 1e-4;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Contact {
    pub(super) points: usize,
    pub(super) restitution: f64,
    /// Whether it is between dynamic bodies in a cluster with joints. Those may be so entangled that only tearing them
    /// would part them, so it keeps them from closing, but parts them with no more force than a motor has.
    pub(super) yields: bool,
    /// At the start of the step and now, in metres.
    first_gaps: [f64; MAX_POINTS],
    pub(super) gaps: [f64; MAX_POINTS],
    /// As in the manifold.
    pub(super) levers: [DVec3; 2],
    /// From the first lever's end to the second's, at the start of the step and of the sub-step.
    first_offset: DVec3,
    offset: DVec3,
    /// The first body's share in making up for that.
    share: f64,
    /// How fast each point was closing before the step, in m/s.
    approach: [f64; MAX_POINTS],
    /// For each row after the points: the place of its impulse in the manifold's `grip`.
    grips: [u8; 5],
}

impl Contact {
    /// Appends the manifold's rows, with the last step's impulses.
    pub(super) fn new(manifold: &Manifold, rows: &mut Vec<Row>, step: &StepContext) -> Self {
        let (first, second) = tangents(manifold.normal());
        let (normal, first, second) = (manifold.normal().as_dvec3(), first.as_dvec3(), second.as_dvec3());
        let (u, v) = (manifold.plane.front().as_dvec4(), manifold.plane.back().as_dvec4());
        let (points, gaps) = (manifold.point_count(), manifold.load.front().as_dvec4().to_array());
        for point in 0..points {
            let mut row = Row::with_impulse((manifold.load.back()[point] / step.fineness).into());
            (row.axis, row.high) = (join(normal, first * v[point] - second * u[point]), f64::INFINITY);
            rows.push(row);
        }

        let [_, _, _, rolling, first_speed, second_speed, _, twist_radius] = manifold.tail.0.map(f64::from);
        let (friction, zero) = (f64::from(manifold.friction()), DVec3::ZERO);
        let others = [
            (join(first, zero), friction, 1, first_speed),
            (join(second, zero), friction, 0, second_speed),
            (join(zero, normal), friction * twist_radius + rolling, 0, 0.0),
            (join(zero, -second), rolling, 1, 0.0),
            (join(zero, first), rolling, 0, 0.0),
        ];
        let mut grips = [0; 5];
        let present = (0..).zip(others).filter(|(_, (_, friction, ..))| *friction > 0.0);
        for (grip, (place, (axis, friction, followers, target))) in grips.iter_mut().zip(present) {
            let mut row = Row::with_impulse((manifold.grip.0[usize::from(place)] / step.fineness).into());
            (row.axis, row.friction, row.followers, row.target, *grip) = (axis, friction, followers, target, place);
            rows.push(row);
        }
        let restitution = manifold.head.0[7].into();
        let levers = [manifold.head.back().truncate().as_dvec3(), manifold.tail.front().truncate().as_dvec3()];
        Self { points, restitution, first_gaps: gaps, gaps, levers, grips, ..Self::default() }
    }

    /// For two dynamic bodies, with these centres and reaches.
    pub(super) fn note_places(&mut self, centres: [DVec3; 2], reaches: [f32; 2]) {
        self.first_offset = (centres[1] - centres[0]) + (self.levers[1] - self.levers[0]);
        self.offset = self.first_offset;
        let [first, second] = reaches.map(|reach| f64::from(reach) * f64::from(reach));
        self.share = first / (first + second).max(f64::MIN_POSITIVE);
    }

    /// Has two dynamic bodies pushed at one point, as keeps their angular momentum, although they slide or are still
    /// apart. It travels with the smaller. `shift` is how far a node has come in this sub-step.
    ///
    /// Says whether the levers have changed.
    pub(super) fn meet(&self, edge: &mut Edge, shift: impl Fn(usize) -> DVec3) -> bool {
        if edge.nodes.contains(&NONE) {
            return false;
        }
        let offset = self.offset + shift(edge.nodes[1] as usize) - shift(edge.nodes[0] as usize);
        let levers = [self.levers[0] + offset * self.share, self.levers[1] - offset * (1.0 - self.share)];
        let has_moved = (0..2).any(|side| {
            levers[side].distance_squared(edge.levers[side])
                > levers[side].length_squared() * (STALE_LEVER * STALE_LEVER)
        });
        if has_moved {
            edge.levers = levers;
        }
        has_moved
    }

    /// The speed in m/s above which a point bounces. What a solve leaves of a speed must stay below it.
    pub(super) fn least_bounce(&self, step: &StepContext) -> f64 {
        const LEAST: f64 = 1e-3;
        if self.restitution > 0.0 { f64::from(step.settings.restitution_speed).max(LEAST) } else { f64::INFINITY }
    }

    pub(super) fn note_approach(&mut self, rows: &[Row], velocity: &Vector) {
        for (approach, row) in self.approach.iter_mut().zip(&rows[..self.points]) {
            *approach = -dot(&row.axis, velocity);
        }
    }

    /// A contact that touches but has borne nothing yet most likely will. Without that guess, a load would find its
    /// way down a stack by one contact in each Newton step.
    pub(super) fn guess_first_modes(&self, rows: &mut [Row]) {
        if rows[..self.points].iter().all(|row| row.impulse == 0.0) {
            for (row, _) in rows.iter_mut().zip(&self.gaps[..self.points]).filter(|&(_, &gap)| gap < TOUCHING) {
                row.mode = Mode::Holding;
            }
        }
    }

    /// Takes the bodies' displacements since the start of the step.
    pub(super) fn measure(&mut self, rows: &[Row], [a, b]: [Vector; 2]) {
        let mut moved = at_lever(&b, self.levers[1]);
        add_scaled(&mut moved, &at_lever(&a, self.levers[0]), -1.0);
        self.offset = self.first_offset + linear(&b) - linear(&a);
        for ((gap, first), row) in self.gaps.iter_mut().zip(self.first_gaps).zip(&rows[..self.points]) {
            *gap = first + dot(&row.axis, &moved);
        }
    }

    /// Says what the rows ask for, and whether an overlap is left for [`Phase::Part`]. A point that is still apart may
    /// close its gap, but no more.
    pub(super) fn set_targets(
        &self,
        rows: &mut [Row],
        held: &[f64],
        stiffness: &Stiffness,
        phase: Phase,
        step: &StepContext,
    ) -> bool {
        let (rate, mut is_left) = (f64::from(step.sub_step_seconds).recip(), false);
        for (index, (row, &held)) in rows.iter_mut().zip(held).enumerate() {
            let is_linear = index < self.points || self.grips[index - self.points] < 2;
            let stiffness = if is_linear { stiffness.linear } else { stiffness.angular };
            if phase == Phase::Impact {
                row.hold(stiffness * IMPACT_HARDENING, 0.0)
            } else {
                row.hold(stiffness, held * PRELOAD_KEPT)
            }
        }
        for (row, &gap) in rows.iter_mut().zip(&self.gaps[..self.points]) {
            (row.low, row.high) = (0.0, f64::INFINITY);
            let parting = -gap * CORRECTION * rate;
            is_left |= parting > GENTLE_SPEED;
            if self.yields && phase == Phase::Part && parting > GENTLE_SPEED {
                row.high = row.impulse.max(0.0) + stiffness.linear * MOTOR_YIELD;
            }
            row.target = match phase {
                Phase::Impact => 0.0,
                // It strikes in its own sub-step, and at full speed.
                Phase::Relax if gap > TOUCHING && row.mode != Mode::Holding => -f64::from(ABSENT_GAP),
                _ if gap > 0.0 => -gap * rate,
                Phase::Correct if self.yields && parting > GENTLE_SPEED => 0.0,
                Phase::Correct => parting.min(GENTLE_SPEED),
                Phase::Part => parting.min(step.settings.max_push_speed.into()),
                Phase::Relax => 0.0,
            };
        }
        is_left
    }

    /// Writes the gaps and impulses back, for the next step's warm start and for events.
    pub(super) fn store(&self, impulses: &[f64], totals: &[f64], manifold: &mut Manifold, step: &StepContext) {
        let (mut gaps, mut loads, mut grip) = (Vec4::splat(ABSENT_GAP), Vec4::ZERO, [0.0; 8]);
        for point in 0..self.points {
            (gaps[point], loads[point]) = (self.gaps[point] as f32, impulses[point].max(0.0) as f32 * step.fineness);
            if totals[point] > 0.0 {
                grip[5] += totals[point] as f32;
                grip[6] = (self.approach[point] as f32).max(grip[6]);
            }
        }
        for (&place, &impulse) in self.grips.iter().zip(&impulses[self.points..]) {
            grip[usize::from(place)] = impulse as f32 * step.fineness;
        }
        grip[7] = 1.0;
        (manifold.load, manifold.grip.0) = (sinew_core::lanes::Row::new(gaps, loads), grip);
    }
}
