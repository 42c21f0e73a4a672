//! Callers' constraint rows in the passes. Their sets are coloured anew in each step, in the order of their coming.

mod passes;
mod prepared;
mod strain;

use std::ops::Range;

pub(super) use passes::Solving;
use passes::{MOST_FORCE, rows_in};
pub(super) use prepared::{PreparedRow, mobility_of};
use prepared::{dot, halves};
use sinew_core::{Team, zone};

use super::StepContext;
use super::cluster::Seed;
use crate::RowImpulse;
use crate::constraint::RowSets;
use crate::hooks::HeldPanic;
use crate::lists::NONE;
use crate::store::Bodies;

const SETS_PER_TASK: usize = 64;
/// The sets that find no free colour share this one, and are solved one after another.
const OVERFLOW: u32 = u64::BITS;

/// Holds nothing that does not follow from the state and the step's rows.
#[derive(Default)]
pub(super) struct RowSolver {
    /// Those with an awake body, by colour.
    pub(super) sets: Vec<Solving>,
    /// The sets of each colour, and how many of them a task takes.
    pub(super) colours: Vec<(Range<usize>, usize)>,
    /// By place in the awake list: a bit for each colour that the body has.
    taken: Vec<u64>,
    /// Each set's colour, index and bodies.
    order: Vec<(u32, usize, [u32; 2])>,
}

impl RowSolver {
    /// The bodies' `response` rows must be filled.
    pub(super) fn prepare(&mut self, given: &RowSets, bodies: &Bodies, step: &StepContext) {
        self.sets.clear();
        self.colours.clear();
        if given.list.is_empty() {
            return;
        }
        self.colour(given, bodies);
        for colour in self.order.chunk_by(|a, b| a.0 == b.0) {
            let per_task = if colour[0].0 == OVERFLOW { colour.len() } else { SETS_PER_TASK };
            self.colours.push((self.sets.len()..self.sets.len() + colour.len(), per_task));
            self.sets.extend(colour.iter().map(|&(_, index, slots)| {
                Solving::new(index, slots, &given.rows[given.list[index].rows.clone()], bodies, step)
            }));
        }
    }

    fn colour(&mut self, given: &RowSets, bodies: &Bodies) {
        self.order.clear();
        self.taken.clear();
        self.taken.resize(bodies.awake.len(), 0);
        for (index, set) in given.list.iter().enumerate().filter(|(_, set)| !set.rows.is_empty()) {
            let Some(slots) = set.slots(bodies) else { continue };
            let dynamic = slots.iter().filter(|&&slot| slot != NONE && bodies.is_dynamic(slot));
            let places = dynamic.map(|&slot| bodies.links[slot as usize].awake);
            if places.clone().all(|place| place != NONE) {
                let colour = places.clone().fold(0, |taken, place| taken | self.taken[place as usize]).trailing_ones();
                places.for_each(|place| self.taken[place as usize] |= 1u64.unbounded_shl(colour));
                self.order.push((colour, index, slots));
            }
        }
        self.order.sort_unstable();
    }

    pub(super) fn seeds<'a>(&'a self, bodies: &'a Bodies, step: &'a StepContext) -> impl Iterator<Item = Seed> + 'a {
        let strains = (0..).zip(&self.sets).map(|(place, set)| (place, set, set.strain(bodies, step)));
        strains
            .filter(|&(.., strain)| strain > 0.0)
            .map(|(place, set, strain)| Seed::of_rows(place, set.bodies, strain))
    }

    /// Has callers measure the sets that they asked to, after `elapsed` seconds of the slice.
    pub(super) fn remeasure(
        &mut self,
        team: &Team<'_>,
        given: &RowSets,
        bodies: &Bodies,
        held_panic: &HeldPanic,
        elapsed: f32,
    ) {
        team.for_each_chunk(&mut self.sets, SETS_PER_TASK, |_, sets, _| {
            zone!("measure_rows");
            for set in sets {
                if let Some(measure) = &given.list[set.index].measure {
                    held_panic.catch(|| set.remeasure(&**measure, bodies, elapsed));
                }
            }
        });
    }

    /// Adds up what the rows bore, and leaves them as they now are for the step's next slice.
    pub(super) fn finish(&self, given: &mut RowSets, bodies: &Bodies, step: &StepContext) {
        for solved in &self.sets {
            let (set, moved) = (&mut given.list[solved.index], rows_in(&bodies.delta, solved.bodies).map(halves));
            set.was_solved = true;
            for (place, (index, prepared)) in set.rows.clone().zip(&solved.prepared_rows).enumerate() {
                let (row, warm_start) = (
                    &mut given.rows[index],
                    (solved.impulses[place] / step.sub_step_seconds).clamp(-MOST_FORCE, MOST_FORCE),
                );
                row.jacobian = prepared.row.jacobian;
                (row.error, row.warm_start) =
                    (prepared.error_after(dot(&row.jacobian, &moved), step.step_seconds), warm_start);
                given.impulses[index] =
                    RowImpulse { impulse: given.impulses[index].impulse + solved.totals[place], warm_start };
            }
        }
    }
}
