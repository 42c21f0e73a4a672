//! What a joint's coming and going does to its bodies' sleep and contacts.

use super::store::WORLD;
use crate::broad::add_pair;
use crate::store::{State, TreeKind};

impl State {
    /// Wakes a joint's dynamic bodies, and starts their wait for sleep anew.
    pub(super) fn wake_ends(&mut self, joint: u32) {
        for body in self.joints.link(joint).bodies.into_iter().filter(|&body| body != WORLD) {
            self.wake(body);
            self.bodies.still_seconds[body as usize] = 0.0;
        }
    }

    /// Wakes the dynamic bodies that a body is joined to.
    pub(crate) fn wake_partners(&mut self, body: u32) {
        let mut next = self.joints.first_of(body);
        while let Some(joint) = next {
            self.wake_ends(joint);
            next = self.joints.next_of(body, joint);
        }
    }

    /// Makes a change to the joints between two bodies, and then adds or removes their pairs to match.
    pub(super) fn change_joints_between(&mut self, [a, b]: [u32; 2], change: impl FnOnce(&mut Self)) {
        if a == WORLD || !(self.bodies.is_dynamic(a) || self.bodies.is_dynamic(b)) {
            return change(self);
        }
        let were_apart = self.joints.keeps_apart(&self.bodies, a, b);
        change(self);
        self.match_pairs([a, b], were_apart);
    }

    /// Adds or removes two bodies' pairs, if they are not kept apart as they were.
    pub(super) fn match_pairs(&mut self, [a, b]: [u32; 2], were_apart: bool) {
        if !(self.bodies.is_dynamic(a) || self.bodies.is_dynamic(b)) {
            return;
        }
        let (own, other) = if self.bodies.is_dynamic(a) { (a, b) } else { (b, a) };
        match (were_apart, self.joints.keeps_apart(&self.bodies, a, b)) {
            (false, true) => self.remove_pairs_between(own, other),
            (true, false) => self.add_pairs_between(own, other),
            _ => {}
        }
    }

    pub(crate) fn remove_joint(&mut self, joint: u32) {
        self.wake_ends(joint);
        self.change_joints_between(self.joints.link(joint).bodies, |state| state.joints.release(joint));
    }

    /// Removes a body's joints, and takes it out of its family and group. It is about to go, so it gets no new pairs.
    pub(crate) fn remove_joints_of(&mut self, body: u32) {
        while let Some(joint) = self.joints.first_of(body) {
            self.wake_ends(joint);
            self.joints.release(joint);
        }
        self.joints.set_membership(body, None);
        self.joints.groups.set(body, None);
    }

    fn remove_pairs_between(&mut self, own: u32, other: u32) {
        self.for_each_pair(own, |state, place, pair, _| {
            if pair.bodies.contains(&other) {
                state.pairs.remove(&mut state.bodies.links, place);
            }
        });
    }

    /// Adds the pairs that the broad phase passed over. It finds only those that begin to overlap.
    fn add_pairs_between(&mut self, own: u32, other: u32) {
        let mut first = self.bodies.links[own as usize].first_piece;
        while (first as usize) < self.pieces.list.len() {
            let mut second = self.bodies.links[other as usize].first_piece;
            while (second as usize) < self.pieces.list.len() {
                let (a, b) = (self.pieces.get(first), self.pieces.get(second));
                let solid = a.tree != TreeKind::Sensor && b.tree != TreeKind::Sensor;
                let overlap = self.pieces.paired[first as usize].overlaps(&self.pieces.paired[second as usize]);
                if solid && overlap && a.meets(b) {
                    add_pair(self, [first.min(second), first.max(second)]);
                }
                second = self.pieces.get(second).next;
            }
            first = self.pieces.get(first).next;
        }
    }
}
