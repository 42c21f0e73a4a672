//! A caller's rows as rows of a Newton solve.
//!
//! Their Jacobians need not be those of one relative velocity. So their edge maps each body's velocity to the rows'
//! speeds, and each row's axis only picks its own. They are scaled to be speeds in m/s, as stiffness and tolerances
//! assume.

use glam::Vec3;

use super::{GENTLE_SPEED, Phase};
use crate::solver::StepContext;
use crate::solver::joints::JOINT_YIELD;
use crate::solver::newton::spatial::{Matrix, Vector, ZERO, join};
use crate::solver::newton::{Edge, Row};
use crate::solver::row_sets::{PreparedRow, Solving};

/// The share of its error that a rigid row closes in a sub-step.
const CORRECTION: f64 = 0.5;
/// The share of its last impulse that a rigid row starts from. With more, rounding would build up forces between rows
/// that hold the same thing.
const PRELOAD_KEPT: f64 = 0.9;

#[derive(Debug, Clone, Copy)]
pub(super) struct Term {
    prepared: PreparedRow,
    /// The solve's speed for a unit of the caller's, and the caller's impulse for a unit of the solve's.
    scale: f64,
    /// In the caller's units, if it holds a position.
    error: Option<f32>,
    /// How long the bodies have moved.
    seconds: f32,
}

/// Makes the longest part of a Jacobian one long, where turning counts at `reach` metres.
fn own_scale(prepared: &PreparedRow, reach: f64) -> f64 {
    let length = |[linear, angular]: [Vec3; 2]| linear.as_dvec3().length().max(angular.as_dvec3().length() / reach);
    if prepared.is_idle() {
        1.0
    } else {
        length(prepared.row.jacobian[0]).max(length(prepared.row.jacobian[1])).recip()
    }
}

/// Appends a set's terms and rows, and fills in its edge's `maps`, `normals` and `masses`.
pub(super) fn add(set: &Solving, reach: f64, terms: &mut Vec<Term>, rows: &mut Vec<Row>, edge: &mut Edge) {
    let first = terms.len();
    let term = |prepared: &PreparedRow| Term {
        prepared: *prepared,
        scale: own_scale(prepared, reach),
        error: prepared.error_after(0.0, 0.0),
        seconds: 0.0,
    };
    terms.extend(set.prepared_rows.iter().map(term));
    let terms = &mut terms[first..];
    if terms.iter().any(|term| term.prepared.friction > 0.0) {
        // Friction follows the plain sum of these rows' impulses.
        edge.normals = terms.iter().take_while(|term| term.prepared.is_load()).count();
        let scale = terms[..edge.normals].iter().fold(f64::INFINITY, |least, term| term.scale.min(least));
        terms[..edge.normals].iter_mut().for_each(|term| term.scale = scale);
    }
    for place in (0..terms.len()).filter(|&place| set.prepared_rows[place].leads) {
        // The solve's bounds are round, so the scales take up the ellipse.
        let pair = &mut terms[place..place + 2];
        let shared = pair.iter().fold(f64::INFINITY, |least, it| least.min(it.scale / f64::from(it.prepared.friction)));
        pair.iter_mut().for_each(|term| term.scale = shared * f64::from(term.prepared.friction));
    }

    aim(set, terms, edge);
    let mut mass = f64::MAX;
    for (place, Term { prepared, scale, .. }) in terms.iter().enumerate() {
        let mut row = Row::with_impulse(f64::from(set.impulses[place]) / scale);
        (row.axis[place], row.followers) = (1.0, prepared.leads.into());
        row.friction = f64::from(prepared.friction) * terms[0].scale / scale;
        rows.push(row);
        if !prepared.is_idle() {
            mass = mass.min((f64::from(prepared.mobility) * scale * scale).recip());
        }
    }
    edge.masses = [if mass == f64::MAX { 1.0 } else { mass }; 2];
}

/// Takes a set's rows as they were last measured.
pub(super) fn aim(set: &Solving, terms: &mut [Term], edge: &mut Edge) {
    let mut maps: [Matrix; 2] = [[ZERO; 6]; 2];
    for (place, (term, prepared)) in terms.iter_mut().zip(&set.prepared_rows).enumerate() {
        term.prepared = *prepared;
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            let [linear, angular] = prepared.row.jacobian[side].map(|part| part.as_dvec3() * (sign * term.scale));
            maps[side][place] = join(linear, angular);
        }
    }
    **edge.maps.get_or_insert_default() = maps;
}

/// Follows a move. `moved` is what the rows' speeds have added up to since the slice began.
pub(super) fn measure(terms: &mut [Term], moved: &Vector, step: &StepContext) {
    for (term, moved) in terms.iter_mut().zip(moved) {
        term.seconds += step.sub_step_seconds;
        term.error = term.prepared.error_after((moved / term.scale) as f32, term.seconds);
    }
}

/// Says what the rows ask for, and whether an error is left for [`Phase::Part`].
pub(super) fn set_targets(
    terms: &[Term],
    rows: &mut [Row],
    held: &[f64],
    stiffness: f64,
    phase: Phase,
    step: &StepContext,
) -> bool {
    let (rate, fastest) = (f64::from(step.sub_step_seconds).recip(), f64::from(step.settings.max_push_speed));
    let (most, mut is_left) = (stiffness * JOINT_YIELD, false);
    for ((&Term { prepared, scale, error, .. }, row), &held) in terms.iter().zip(rows).zip(held) {
        let speed = f64::from(prepared.row.speed) * scale;
        let kept = if prepared.spring.is_some() { 1.0 } else { PRELOAD_KEPT };
        row.hold(stiffness, if phase == Phase::Impact { 0.0 } else { held * kept });
        row.target = match (error, prepared.spring) {
            (Some(error), Some(spring)) => {
                row.soften(f64::from(spring.softness) * scale * scale);
                if phase == Phase::Correct { speed - f64::from(spring.pull * error) * scale } else { row.target }
            }
            (Some(error), None) if prepared.row.is_slack(error) => speed - f64::from(error) * scale * rate,
            (Some(error), None) => {
                let closing = f64::from(error) * scale * CORRECTION * rate;
                is_left |= closing.abs() > GENTLE_SPEED && !prepared.is_idle();
                match phase {
                    Phase::Correct => speed - closing.clamp(-GENTLE_SPEED, GENTLE_SPEED),
                    Phase::Part => speed - closing.clamp(-fastest, fastest),
                    Phase::Relax | Phase::Impact => speed,
                }
            }
            (None, _) => speed,
        };
        if row.friction == 0.0 {
            // A bounce takes no time, in which a spring or a bounded force gives nothing.
            let acts = |bound: f32| phase != Phase::Impact || bound.is_infinite() && prepared.spring.is_none();
            [row.low, row.high] =
                prepared.bounds.map(|it| if acts(it) { (f64::from(it) / scale).clamp(-most, most) } else { 0.0 });
        }
    }
    is_left
}

/// Hands back the rows' impulses: of the last sub-step, and of all.
pub(super) fn store(terms: &[Term], impulses: &[f64], totals: &[f64], set: &mut Solving) {
    for (place, term) in terms.iter().enumerate() {
        (set.impulses[place], set.totals[place]) =
            ((impulses[place] * term.scale) as f32, (totals[place] * term.scale) as f32);
    }
}
