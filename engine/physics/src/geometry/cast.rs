//! When two moving solids first touch, by conservative advancement.

use glam::{DMat3, DQuat, DVec3};
use sinew_core::Isometry;

use super::{Placed, Separation, separation};

const MAX_LINEAR_ADVANCES: usize = 32;
const MAX_TURNING_ADVANCES: usize = 48;

/// The first touch along a motion.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Impact {
    /// The share of the motion.
    pub(crate) time: f64,
    /// At that time. `None` if the cores overlap from the start.
    pub(crate) contact: Option<Separation>,
}

/// Moves `b` by `motion` until it is within `tolerance` metres of `a`.
///
/// Solids that start that close hit at time 0 unless they are moving apart or along each other.
pub(crate) fn cast(a: &Placed<'_>, b: &Placed<'_>, motion: DVec3, guess: DVec3, tolerance: f64) -> Option<Impact> {
    let (mut moved, mut guess) = (*b, guess);
    let mut impact = Impact { time: 0.0, contact: None };
    for _ in 0..MAX_LINEAR_ADVANCES {
        let Some(now) = separation(a, &moved, guess, f64::INFINITY) else { break };
        impact.contact = Some(now);
        let approach = -motion.dot(now.normal);
        if approach <= 0.0 {
            return None;
        }
        if now.gap <= tolerance {
            break;
        }
        // Aiming short of the surface keeps the cores apart, so that the last advance still has a normal.
        impact.time += (now.gap - 0.5 * tolerance) / approach;
        if impact.time > 1.0 {
            return None;
        }
        (moved.position, guess) = (b.position + motion * impact.time, now.normal);
    }
    Some(impact)
}

/// How a body moved in one step: its centre in a straight line, while it turned about one axis.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Motion {
    centre: DVec3,
    pub(crate) shift: DVec3,
    turn: DQuat,
}

impl Motion {
    /// From one pose of the centre of mass to another.
    pub(crate) fn between(start: &Isometry, end: &Isometry) -> Self {
        let turn = (end.rotation.as_dquat() * start.rotation.as_dquat().conjugate()).normalize();
        let centre = start.position.as_dvec3();
        Self { centre, shift: end.position.as_dvec3() - centre, turn: if turn.w < 0.0 { -turn } else { turn } }
    }

    /// A turn about `centre` by a rotation vector, with no shift.
    pub(crate) fn turning(centre: DVec3, turn: DVec3) -> Self {
        Self { centre, shift: DVec3::ZERO, turn: sinew_core::math::rotation_from_vector(turn.as_vec3()).as_dquat() }
    }

    /// The turn so far, by a normalised straight blend.
    pub(crate) fn turn_at(&self, time: f64) -> DQuat {
        (DQuat::IDENTITY * (1.0 - time) + self.turn * time).normalize()
    }

    /// Where a solid that is placed at the start has got to.
    pub(crate) fn carry<'a>(&self, solid: &Placed<'a>, time: f64) -> Placed<'a> {
        let turn = DMat3::from_quat(self.turn_at(time));
        let position = self.centre + self.shift * time + turn * (solid.position - self.centre);
        Placed { position, axes: turn * solid.axes, ..*solid }
    }

    /// The most speed along `normal` that turning gives to any point of the core, in metres for the whole motion.
    fn swing_along(&self, solid: &Placed<'_>, normal: DVec3) -> f64 {
        // The blend turns fastest halfway, at four times the tangent of a quarter of the angle.
        let fastest_turn = self.turn.xyz() * (4.0 / (1.0 + self.turn.w));
        fastest_turn.cross(normal).length() * solid.reach_from(self.centre)
    }
}

/// The share of their motions after which two solids, placed at the start, are within `tolerance` metres.
///
/// It is `None` if they stay apart until `limit`, if they start that close, or if they only skim each other for so
/// long that the search gives up.
pub(crate) fn time_of_impact(
    (a, motion_a): (&Placed<'_>, &Motion),
    (b, motion_b): (&Placed<'_>, &Motion),
    tolerance: f64,
    limit: f64,
) -> Option<f64> {
    let (mut time, mut guess) = (0.0, b.centre() - a.centre());
    for _ in 0..MAX_TURNING_ADVANCES {
        let now = separation(&motion_a.carry(a, time), &motion_b.carry(b, time), guess, f64::INFINITY);
        let Some(now) = now.filter(|now| now.gap > tolerance) else {
            return (time > 0.0).then_some(time);
        };
        let swing = motion_a.swing_along(a, now.normal) + motion_b.swing_along(b, now.normal);
        let approach = (motion_a.shift - motion_b.shift).dot(now.normal) + swing;
        time += (now.gap - 0.5 * tolerance) / approach;
        if approach <= 0.0 || time >= limit {
            return None;
        }
        guess = now.normal;
    }
    None
}
