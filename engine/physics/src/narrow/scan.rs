//! The pass over every active pair: it spends their slack, and picks out those that need another look.

use sinew_core::lanes::{BLOCK, Column, Part, Simd};

use crate::store::{ActivePair, State, set_bits};
use crate::wide::{Slots, used_lanes};

/// Appends to `due` the places of the pairs whose slack would run out in the coming step, or whose boxes have parted.
#[inline(always)]
pub(super) fn scan<S: Simd>(simd: S, state: &State, pairs: &mut [ActivePair], due: &mut Vec<u32>) {
    let (travel, refitted) = (&state.bodies.travel, &state.bodies.refitted);
    for (start, block) in (0..).step_by(BLOCK).zip(pairs.chunks_mut(BLOCK)) {
        let (first, second) = (Slots::of(block, |pair| pair.bodies[0]), Slots::of(block, |pair| pair.bodies[1]));
        let (mut slack, mut rebounded) = (Column::default(), 0);
        for (lane, pair) in block.iter().enumerate() {
            slack.0[lane % BLOCK] = pair.slack;
            rebounded |= u32::from(refitted[pair.bodies[0] as usize] | refitted[pair.bodies[1] as usize]) << lane;
        }
        let mut spent = 0;
        for part in Part::covering(simd, block.len()) {
            let (a, b) = (first.gather(part, travel), second.gather(part, travel));
            let made = (b.front() - a.front()).length() + a.fourth() + b.fourth();
            let expected = (b.back() - a.back()).length() + a.eighth() + b.eighth();
            let left = part.load(&slack) - made;
            part.store(&mut slack, left);
            spent |= (!left.ge(expected)).bits() << part.first() & used_lanes(part, block.len()) << part.first();
        }
        for (pair, slack) in block.iter_mut().zip(slack.0) {
            pair.slack = slack;
        }
        for lane in set_bits(rebounded & !spent) {
            spent |= u32::from(have_parted(state, block[lane].pair)) << lane;
        }
        for lane in set_bits(spent) {
            due.push(start + lane as u32);
        }
    }
}

#[inline(always)]
pub(super) fn have_parted(state: &State, pair: u32) -> bool {
    let [a, b] = state.pairs.list[pair as usize].pieces;
    !state.pieces.bounds[a as usize].overlaps(&state.pieces.bounds[b as usize])
}
