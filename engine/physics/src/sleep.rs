//! Finds islands of touching or joined bodies and puts the still ones to sleep.
//!
//! Islands serve nothing but sleep, so they are not kept: every few steps they are found afresh among the awake.

use crate::constraint::RowSets;
use crate::lists::NONE;
use crate::store::State;

const STEPS_BETWEEN_SEARCHES: u64 = 8;
/// An island with this many contacts between dynamic bodies is a heap, unless it lies on a belt. A joined body's contacts
/// count double. Friction settles a heap only by degrees, so its bodies need only be slow, and may creep.
const HEAP_CONTACTS: f32 = 8.0;

#[derive(Default)]
pub(crate) struct Islands {
    /// A forest over the places in the awake list.
    parents: Vec<u32>,
    /// For a root, whether anything in its island moves.
    restless: Vec<bool>,
    /// For a root, how many contacts count towards making its island a heap.
    contacts: Vec<f32>,
    /// Each body that is to sleep, with the root body of its island.
    sleepers: Vec<(u32, u32)>,
}

impl Islands {
    pub(crate) fn put_still_ones_to_sleep(&mut self, state: &mut State, row_sets: &RowSets) {
        if !state.settings.sleep || !state.steps.is_multiple_of(STEPS_BETWEEN_SEARCHES) {
            return;
        }
        let (bodies, wait) = (&state.bodies, state.settings.sleep_seconds.max(f32::MIN_POSITIVE));
        // New boxes must be paired before their body leaves the narrow phase.
        let is_restless = |&slot: &u32| bodies.still_seconds[slot as usize] < wait || bodies.refitted[slot as usize];
        self.restless.clear();
        self.restless.extend(bodies.awake.iter().map(is_restless));
        if bodies.awake.iter().all(|&slot| bodies.still_seconds[slot as usize] == 0.0) {
            return;
        }
        self.parents.clear();
        self.parents.extend(0..bodies.awake.len() as u32);
        self.contacts.clear();
        self.contacts.resize(bodies.awake.len(), 0.0);
        for constraint in state.pairs.colours.constraints() {
            let [first, second] = constraint.bodies;
            let is_joined = state.joints.ends_from(second).next().is_some();
            if bodies.is_awake(second) {
                let root = self.root(bodies.links[second as usize].awake) as usize;
                self.contacts[root] += match state.pairs.manifolds[constraint.manifold as usize].is_running() {
                    true => f32::NEG_INFINITY,
                    false if is_joined => 2.0,
                    false => f32::from(bodies.is_dynamic(first)),
                };
            }
            self.link(state, constraint.bodies);
        }
        for &slot in bodies.awake.iter().filter(|&&slot| bodies.is_dynamic(slot)) {
            for partner in state.joints.partners(slot) {
                self.link(state, [partner, slot]);
            }
        }
        row_sets.links(&state.bodies).for_each(|slots| self.link(state, slots));

        self.sleepers.clear();
        let bodies = &mut state.bodies;
        for (place, &slot) in (0..).zip(&bodies.awake) {
            let root = self.root(place) as usize;
            bodies.creep[slot as usize].0[7] = f32::from(self.contacts[root] >= HEAP_CONTACTS);
            if !self.restless[root] {
                self.sleepers.push((slot, bodies.awake[root]));
            }
        }
        for &(slot, root) in &self.sleepers {
            state.put_to_sleep(slot, root);
        }
    }

    /// Dynamic bodies share their fate. A moving kinematic body keeps its partner awake, but joins no island.
    fn link(&mut self, state: &State, slots: [u32; 2]) {
        let places = slots.map(|slot| state.bodies.links[slot as usize].awake);
        if places.contains(&NONE) {
            return;
        }
        let [a, b] = places.map(|place| self.root(place) as usize);
        match slots.map(|slot| state.bodies.is_dynamic(slot)) {
            [true, true] => {
                self.contacts[a.min(b)] += if a == b { 0.0 } else { self.contacts[a.max(b)] };
                self.parents[a.max(b)] = a.min(b) as u32;
                self.restless[a.min(b)] |= self.restless[a.max(b)];
            }
            [false, true] => self.restless[b] |= self.restless[a],
            [true, false] => self.restless[a] |= self.restless[b],
            [false, false] => {}
        }
    }

    fn root(&mut self, mut place: u32) -> u32 {
        while self.parents[place as usize] != place {
            let grandparent = self.parents[self.parents[place as usize] as usize];
            self.parents[place as usize] = grandparent;
            place = grandparent;
        }
        place
    }
}
