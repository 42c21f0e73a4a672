//! When a solid that moves in a straight line first touches another, by conservative advancement.

use glam::DVec3;

use super::gjk::rough_separation;
use super::{Placed, Separation};

const MAX_ADVANCES: usize = 32;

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
    for _ in 0..MAX_ADVANCES {
        let Some(now) = rough_separation(a, &moved, guess, tolerance) else { break };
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
