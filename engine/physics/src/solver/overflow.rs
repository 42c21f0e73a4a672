//! Packs the manifolds for which no lasting colour was free into batches, anew in each step.
//!
//! They get further colours, as many as it takes. That alone would leave a batch for each crate on a ship, so a body
//! that is far heavier than its partners may be the *hub* of a batch and fill one side of it. Each lane then pushes a
//! share of its mass, and the shares are joined again: the mass splitting of Tonge, Benevolenski and Voroshilov.

use arrayvec::ArrayVec;
use sinew_core::lanes::BLOCK;

use crate::lists::NONE;
use crate::store::{Bodies, Constraint};

/// A share of a hub is at least this many times as heavy as the body that it meets, so the contact hardly differs.
const LEAST_SHARE_RATIO: f32 = 8.0;

/// The manifolds of one batch.
#[derive(Debug, Clone, Copy)]
pub(super) struct Run {
    pub(super) count: usize,
    /// The side on which all of them have the same dynamic body.
    pub(super) hub: Option<usize>,
    /// Runs of one colour share no dynamic body.
    pub(super) colour: u32,
}

/// The colours that a body has: all below `first`, and those after it whose bits are set.
#[derive(Debug, Clone, Copy, Default)]
struct Palette {
    first: u32,
    bits: u64,
}

impl Palette {
    fn starting_at(self, first: u32) -> u64 {
        self.bits.unbounded_shr(first - self.first)
    }

    fn union(self, other: Self) -> Self {
        let first = self.first.max(other.first);
        Self { first, bits: self.starting_at(first) | other.starting_at(first) }
    }

    fn lowest_free(self) -> u32 {
        self.first + self.bits.trailing_ones()
    }

    fn take(&mut self, colour: u32) {
        let first = self.first.max((colour + 1).saturating_sub(u64::BITS));
        *self = Self { first, bits: self.starting_at(first) | 1 << (colour - first) };
    }
}

#[derive(Debug, Clone, Copy)]
struct Mark {
    palette: Palette,
    /// The latest bundle of which the body is the hub.
    bundle: u32,
}

const UNMARKED: Mark = Mark { palette: Palette { first: 0, bits: 0 }, bundle: NONE };

/// Manifolds with one hub and different partners.
struct Bundle {
    constraints: ArrayVec<Constraint, BLOCK>,
    hub: usize,
    /// The most shares that its heaviest partner allows.
    room: usize,
    colour: u32,
}

/// Holds nothing that does not follow from the state.
#[derive(Default)]
pub(super) struct Overflow {
    /// By body.
    marks: Vec<Mark>,
    bundles: Vec<Bundle>,
    singles: Vec<(u32, Constraint)>,
    /// By colour: how many singles it has, and then where the next of them goes.
    places: Vec<usize>,
    runs: Vec<Run>,
}

impl Overflow {
    /// Puts the constraints in the order of the runs that it gives.
    pub(super) fn arrange(&mut self, constraints: &mut [Constraint], bodies: &Bodies) -> &[Run] {
        self.marks.resize(bodies.links.len(), UNMARKED);
        self.bundles.clear();
        self.singles.clear();
        self.runs.clear();
        constraints.iter().for_each(|&constraint| self.bundle(constraint, bodies));
        let lone = self.bundles.extract_if(.., |bundle| bundle.constraints.len() == 1);
        self.singles.extend(lone.map(|bundle| (0, bundle.constraints[0])));

        for bundle in &mut self.bundles {
            bundle.colour = give_colour(&mut self.marks, &bundle.constraints, bodies);
        }
        self.bundles.sort_unstable_by_key(|bundle| (bundle.colour, bundle.constraints[0].manifold));
        let mut end = 0;
        for Bundle { constraints: bundled, hub, colour, .. } in &self.bundles {
            constraints[end..][..bundled.len()].copy_from_slice(bundled);
            end += bundled.len();
            self.runs.push(Run { count: bundled.len(), hub: Some(*hub), colour: *colour });
        }
        self.unmark(&constraints[..end]);
        self.arrange_singles(&mut constraints[end..], bodies);
        self.unmark(&constraints[end..]);
        &self.runs
    }

    /// Adds a constraint to its hub's bundle, or to the singles if it has no hub.
    fn bundle(&mut self, constraint: Constraint, bodies: &Bodies) {
        let [a, b] = constraint.bodies.map(|body| bodies.mass[body as usize].0[0]);
        let hub = usize::from(b < a);
        let room = ((a.max(b) / (a.min(b) * LEAST_SHARE_RATIO)) as usize).min(BLOCK);
        if room < 2 || !bodies.is_dynamic(constraint.bodies[0]) {
            return self.singles.push((0, constraint));
        }
        let latest = &mut self.marks[constraint.bodies[hub] as usize].bundle;
        let admits = |bundle: &&mut Bundle| {
            let is_new = bundle.constraints.iter().all(|it| it.bodies[1 - hub] != constraint.bodies[1 - hub]);
            bundle.hub == hub && bundle.constraints.len() < bundle.room.min(room) && is_new
        };
        if let Some(bundle) = self.bundles.get_mut(*latest as usize).filter(admits) {
            bundle.constraints.push(constraint);
            bundle.room = bundle.room.min(room);
        } else {
            *latest = self.bundles.len() as u32;
            self.bundles.push(Bundle { constraints: ArrayVec::from_iter([constraint]), hub, room, colour: 0 });
        }
    }

    /// Their colours follow those of the bundles.
    fn arrange_singles(&mut self, constraints: &mut [Constraint], bodies: &Bodies) {
        self.places.clear();
        for (colour, constraint) in &mut self.singles {
            *colour = give_colour(&mut self.marks, &[*constraint], bodies);
            self.places.resize(self.places.len().max(*colour as usize + 1), 0);
            self.places[*colour as usize] += 1;
        }
        let mut end = 0;
        for (colour, place) in (self.runs.last().map_or(0, |run| run.colour + 1)..).zip(&mut self.places) {
            let count = std::mem::replace(place, end);
            end += count;
            let run = |first: usize| Run { count: BLOCK.min(count - first), hub: None, colour };
            self.runs.extend((0..count).step_by(BLOCK).map(run));
        }
        for &(colour, constraint) in &self.singles {
            constraints[self.places[colour as usize]] = constraint;
            self.places[colour as usize] += 1;
        }
    }

    fn unmark(&mut self, constraints: &[Constraint]) {
        constraints.iter().flat_map(|it| it.bodies).for_each(|body| self.marks[body as usize] = UNMARKED);
    }
}

/// The lowest colour that is free on all the constraints' dynamic bodies, which then have it.
#[inline]
fn give_colour(marks: &mut [Mark], constraints: &[Constraint], bodies: &Bodies) -> u32 {
    let dynamic = || constraints.iter().flat_map(|it| it.bodies).filter(|&body| bodies.is_dynamic(body));
    let colour = dynamic().fold(Palette::default(), |all, body| all.union(marks[body as usize].palette)).lowest_free();
    dynamic().for_each(|body| marks[body as usize].palette.take(colour));
    colour
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use sinew_core::Random;

    use super::*;
    use crate::{Body, Physics, Shape};

    /// Two heavy bodies, and then light ones.
    fn bodies(count: usize) -> Bodies {
        let mut physics = Physics::new();
        for index in 0..count {
            let body = Body::dynamic().mass(if index < 2 { 1000.0 } else { 1.0 });
            physics.add_body([index as f32, 0.0, 0.0], body, [Shape::sphere(0.1).unwrap()]).unwrap();
        }
        physics.state.bodies
    }

    #[test]
    fn no_colour_has_a_body_twice_but_as_the_hub_of_one_run() {
        let (bodies, mut random, mut overflow) = (bodies(40), Random::new(1), Overflow::default());
        let mut any = || if random.below(3) == 0 { random.below(2) } else { random.below(40) } as u32;
        let pairs = std::iter::repeat_with(|| [any(), any()]).filter(|[a, b]| a != b).take(3000);
        let mut list: Vec<_> = (0..).zip(pairs).map(|(manifold, bodies)| Constraint { manifold, bodies }).collect();
        let runs = overflow.arrange(&mut list, &bodies).to_vec();
        assert_eq!(list.iter().map(|it| it.manifold).collect::<BTreeSet<_>>().len(), 3000);
        assert!(runs.is_sorted_by_key(|run| run.colour) && runs.iter().any(|run| run.hub == Some(1)));
        let (mut rest, mut taken) = (&list[..], BTreeSet::new());
        for run in runs {
            let own = rest.split_off(..run.count).unwrap();
            for side in 0..2 {
                let is_hub = run.hub == Some(side);
                assert!(!is_hub || own.iter().all(|it| it.bodies[side] == own[0].bodies[side]));
                let distinct = &own[..if is_hub { 1 } else { own.len() }];
                assert!(distinct.iter().all(|it| taken.insert((run.colour, it.bodies[side]))));
            }
        }
        assert!(rest.is_empty());
    }

    #[test]
    fn a_hub_or_many_busy_bodies_fill_their_batches() {
        let (bodies, mut overflow) = (bodies(162), Overflow::default());
        let on_hub = (2..162).map(|body| [0, body]).collect::<Vec<_>>();
        let in_couples = (0..1600).map(|index| [2 + index % 16, 18 + index % 16]).collect();
        for (pairs, batches) in [(on_hub, 10), (in_couples, 100)] {
            let mut list: Vec<_> = (0..).zip(pairs).map(|(manifold, bodies)| Constraint { manifold, bodies }).collect();
            assert_eq!(overflow.arrange(&mut list, &bodies).len(), batches);
        }
    }
}
