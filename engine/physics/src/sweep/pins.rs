//! Keeps joints closed while their bodies are taken back.
//!
//! A body is taken back along a straight line, but one that swings on a joint went along an arc. So only its rotation
//! is taken from that line, and its place follows from the body that it hangs on.

use glam::Vec3;

use crate::joint::Pin;
use crate::lists::NONE;
use crate::store::State;

/// A tree of the joints whose anchors coincide.
#[derive(Default)]
pub(super) struct Pins {
    /// Parents come first. Each has the gap that it had.
    tree: Vec<(Pin, Vec3)>,
    /// By slot: whether it is among the bodies, and not yet in the tree.
    is_left: Vec<bool>,
}

impl Pins {
    /// Its roots are what is not among `bodies`, and otherwise the first of those.
    pub(super) fn note(&mut self, state: &State, bodies: &[u32]) {
        self.tree.clear();
        if state.joints.len() == 0 {
            return;
        }
        self.is_left.resize(state.bodies.info.len(), false);
        bodies.iter().for_each(|&body| self.is_left[body as usize] = true);
        for &body in bodies {
            let is_outside = |pin: &Pin| pin.bodies[1] == NONE || !self.is_left[pin.bodies[1] as usize];
            let held = state.joints.pins_of(body).find(is_outside);
            self.tree.extend(held.map(|pin| (pin.reversed(), pin.reversed().gap(&state.bodies))));
        }
        self.tree.iter().for_each(|(pin, _)| self.is_left[pin.bodies[1] as usize] = false);
        let (mut roots, mut next) = (bodies.iter().copied(), 0);
        loop {
            let branch = self.tree.get(next).map(|(pin, _)| pin.bodies[1]).inspect(|_| next += 1);
            let Some(parent) = branch.or_else(|| roots.find(|&body| self.is_left[body as usize])) else { return };
            self.is_left[parent as usize] = false;
            for pin in state.joints.pins_of(parent) {
                if self.is_left.get_mut(pin.bodies[1] as usize).is_some_and(std::mem::take) {
                    self.tree.push((pin, pin.gap(&state.bodies)));
                }
            }
        }
    }

    /// Has `shift` move each body so that its joint is as it was noted.
    pub(super) fn restore(&self, state: &mut State, mut shift: impl FnMut(&mut State, u32, Vec3)) {
        for (pin, gap) in &self.tree {
            shift(state, pin.bodies[1], *gap - pin.gap(&state.bodies));
        }
    }
}
