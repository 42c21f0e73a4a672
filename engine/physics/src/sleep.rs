//! Finds islands of touching or joined bodies and puts the still ones to sleep.
//!
//! Islands serve nothing but sleep, so they are not kept: every few steps they are found afresh among the awake.

use crate::store::{NONE, State};

const STEPS_BETWEEN_SEARCHES: u64 = 8;

#[derive(Default)]
pub(crate) struct Islands {
    /// A forest over the places in the awake list.
    parents: Vec<u32>,
    /// For a root, whether anything in its island moves.
    restless: Vec<bool>,
    /// Each body that is to sleep, with the root body of its island.
    sleepers: Vec<(u32, u32)>,
}

impl Islands {
    pub(crate) fn put_still_ones_to_sleep(&mut self, state: &mut State) {
        if !state.settings.sleep || !state.steps.is_multiple_of(STEPS_BETWEEN_SEARCHES) {
            return;
        }
        let (bodies, wait) = (&state.bodies, state.settings.sleep_seconds.max(f32::MIN_POSITIVE));
        // New boxes must be paired before their body leaves the narrow phase.
        let is_restless = |&slot: &u32| bodies.still_seconds[slot as usize] < wait || bodies.refitted[slot as usize];
        self.restless.clear();
        self.restless.extend(bodies.awake.iter().map(is_restless));
        if self.restless.iter().all(|&restless| restless) {
            return;
        }
        self.parents.clear();
        self.parents.extend(0..bodies.awake.len() as u32);
        for constraint in state.pairs.colours.constraints() {
            self.link(state, constraint.bodies);
        }
        for &slot in bodies.awake.iter().filter(|&&slot| bodies.is_dynamic(slot)) {
            for partner in state.joints.partners(slot) {
                self.link(state, [partner, slot]);
            }
        }

        self.sleepers.clear();
        for (place, &slot) in (0..).zip(&bodies.awake) {
            let root = self.root(place) as usize;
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
