//! The safety net under the solver: stops bodies at what no contact foresaw.
//!
//! Contacts cover the motion that a body was expected to make. One that ricocheted or was knocked to speed within the
//! step is swept along the way that it really went. Where it hits, the two go on together for the rest of the step and
//! keep their velocities, for the next step's contact, or slide on if they only glance. That changes their ways, so
//! they are swept again.

mod hit;
mod pins;
mod spin;
mod stop;

use hit::{Hit, Pass, Sweeper};
use sinew_core::{PerWorker, Team, zone};
use stop::Stops;

use crate::ContactHooks;
use crate::store::State;
use crate::tree::Tree;

const BODIES_PER_TASK: usize = 32;
/// The last round heeds only what stands still, so nothing that the others left undone leaves the level.
const ROUNDS: u32 = 16;

#[derive(Default)]
pub(crate) struct Sweeps {
    bodies: Vec<u32>,
    /// The swept boxes of the pieces that have left their boxes in the other trees.
    strays: Tree,
    stray_pieces: Vec<u32>,
    sweepers: PerWorker<Sweeper>,
    hits: Vec<Hit>,
    stops: Stops,
}

impl Sweeps {
    /// Pieces must still have the poses with which the step began.
    pub(crate) fn run(
        &mut self,
        team: &Team<'_>,
        state: &mut State,
        hooks: Option<&dyn ContactHooks>,
        suspects: impl Iterator<Item = u32>,
    ) {
        self.bodies.clear();
        self.bodies.extend(suspects.filter(|&slot| state.bodies.is_awake(slot) && state.bodies.is_dynamic(slot)));
        self.strays.clear();
        self.stray_pieces.clear();
        self.stops.clear();
        for round in 0..ROUNDS {
            if self.bodies.is_empty() {
                return;
            }
            self.bodies.sort_unstable();
            self.bodies.dedup();
            self.note_strays(state);
            self.find_hits(team, state, hooks, round);
            self.bodies.clear();
            self.stops.apply(state, &self.hits, &mut self.bodies);
        }
    }

    fn note_strays(&mut self, state: &State) {
        zone!("note_strays");
        let known = self.stray_pieces.len();
        for &slot in &self.bodies {
            let motion = hit::motion_of(state, slot);
            for piece in hit::solid_pieces(state, slot) {
                let bounds = hit::swept_bounds(state, piece, &motion);
                if self.stray_pieces[..known].binary_search(&piece).is_ok() {
                    self.strays.update(piece, &bounds);
                } else if !state.pieces.covers(piece, &bounds) {
                    self.strays.insert(piece, &bounds);
                    self.stray_pieces.push(piece);
                }
            }
        }
        self.stray_pieces.sort_unstable();
    }

    fn find_hits(&mut self, team: &Team<'_>, state: &State, hooks: Option<&dyn ContactHooks>, round: u32) {
        self.sweepers.prepare(team);
        let pass =
            Pass { state, hooks, level: team.level(), strays: &self.strays, round, is_last: round + 1 == ROUNDS };
        let (bodies, sweepers) = (&self.bodies, &self.sweepers);
        team.for_each_range(bodies.len(), BODIES_PER_TASK, |range, worker| {
            zone!("sweep");
            let sweeper = &mut *sweepers.get(worker);
            bodies[range].iter().for_each(|&slot| pass.sweep_body(slot, sweeper));
        });
        self.hits.clear();
        self.sweepers.iter_mut().for_each(|sweeper| self.hits.append(&mut sweeper.hits));
        self.hits.sort_unstable_by(|a, b| a.time.total_cmp(&b.time).then(a.body.cmp(&b.body)));
    }
}
