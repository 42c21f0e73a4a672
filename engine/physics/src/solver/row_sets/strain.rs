//! Foresees how far the passes would let a set of rows give.

use arrayvec::ArrayVec;

use super::passes::{Solving, rows_in};
use super::prepared::{Mobility, Motions, PreparedRow, dot, halves};
use crate::constraint::MOST_ROWS;
use crate::solver::{Softness, StepContext};
use crate::store::Bodies;

/// A rigid row is strained from this sag on, in metres or radians, as a joint is.
const MOST_SAG: f32 = 4e-4;
/// A rigid row that is at work counts as this strained, which a small world finds worth a cluster.
const LEAST_STRAIN: f32 = 1.5;
/// Rows that nearly repeat one another count as no more strained than this.
const MOST_CONDITION: f32 = 100.0;

impl Solving {
    /// Zero if it has only springs, friction, capped drives and slack, which the passes solve well.
    pub(super) fn strain(&self, bodies: &Bodies, step: &StepContext) -> f32 {
        let mobility = Mobility::new(rows_in(&bodies.response, self.bodies));
        let velocities = rows_in(&bodies.velocity, self.bodies).map(halves);
        let stays_slack =
            |prepared: &PreparedRow, error: Option<f32>| error.is_some_and(|error| prepared.row.is_slack(error));
        let is_at_work = |prepared: &PreparedRow| {
            let soon =
                prepared.error_after(dot(&prepared.row.jacobian, &velocities) * step.step_seconds, step.step_seconds);
            prepared.row.warm_start != 0.0
                || !(stays_slack(prepared, prepared.row.error) && stays_slack(prepared, soon))
        };
        let is_rigid = |prepared: &PreparedRow| {
            let holds = prepared.row.error.is_some() || prepared.bounds.iter().any(|bound| bound.is_infinite());
            prepared.spring.is_none() && prepared.is_load() && !prepared.is_idle() && holds
        };
        let Softness { bias_rate, impulse_scale } = self.rigid;
        let compliance = impulse_scale / ((1.0 - impulse_scale) * bias_rate);
        // The earlier rows, each less what those before it do, with its effect over its mobility.
        let (mut earlier, mut strain) = (ArrayVec::<(Motions, Motions), MOST_ROWS>::new(), 0f32);
        for (prepared, impulse) in self
            .prepared_rows
            .iter()
            .zip(self.impulses)
            .filter(|(prepared, _)| is_rigid(prepared) && is_at_work(prepared))
        {
            let mut own = prepared.row.jacobian;
            for (other, effect) in &earlier {
                let share = dot(&own, effect);
                own.as_flattened_mut()
                    .iter_mut()
                    .zip(other.as_flattened())
                    .for_each(|(own, other)| *own -= *other * share);
            }
            // One row after another settles as slowly as little of each is its own.
            let effect = mobility.effect(&own);
            let own_mobility = dot(&own, &effect).max(prepared.mobility / MOST_CONDITION);
            earlier.push((own, effect.map(|side| side.map(|part| part / own_mobility))));
            let sag = impulse.abs() * prepared.mobility * compliance;
            strain = strain.max(LEAST_STRAIN).max(prepared.mobility / own_mobility).max(sag / MOST_SAG);
        }
        strain
    }
}
