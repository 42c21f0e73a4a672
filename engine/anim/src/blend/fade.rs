//! Cross-fades that keep to one way round.
//!
//! The short way between two rotations changes sides as they drift through half a turn apart, and a blend would jump.
//! So each fade remembers, for each joint, the turn that it last blended along.

use serde::{Deserialize, Serialize};
use sinew_core::lanes::{BLOCK, Column, Part, Simd, WideQuat};
use sinew_core::{SimState, SimdLevel, dispatch};

use super::{joint_shares, mix_vectors};
use crate::{Mask, Pose};

/// The cosine of half the longest turn that is followed, 330°. Near a whole turn a lerp has no direction.
const LONGEST_TURN: f32 = -0.966;

/// A turn for each of a block's joints: x, y, z and w.
type Turns = [[f32; BLOCK]; 4];
const NO_TURNS: Turns = [[0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK], [1.0; BLOCK]];

#[derive(Debug, Default, Serialize, Deserialize, SimState)]
pub(crate) struct Fades {
    /// What fades in, and whether it has been blended since the last pose.
    owners: Vec<(u32, bool)>,
    /// The same number of blocks for each.
    turns: Vec<Turns>,
}

impl Fades {
    /// As [`Pose::blend`], but along the turns nearest to those of the owner's last blend.
    pub fn blend(
        &mut self,
        level: SimdLevel,
        owner: u32,
        (base, top): (&mut Pose, &Pose),
        weight: f32,
        mask: Option<&Mask>,
    ) {
        base.assert_fits(top, mask);
        let blocks = base.blocks().len();
        let place = self.owners.iter().position(|&(known, _)| known == owner).unwrap_or_else(|| {
            self.owners.push((owner, true));
            self.turns.resize(self.owners.len() * blocks, NO_TURNS);
            self.owners.len() - 1
        });
        self.owners[place].1 = true;
        let turns = &mut self.turns[place * blocks..][..blocks];
        dispatch!(level, simd => fade_lanes(simd, (base, top), turns, weight, mask));
        base.mix_curves(top, weight, mask);
    }

    /// Ends a pose, and with it the fades that had no part in it.
    #[inline]
    pub fn forget_unused(&mut self) {
        for place in (0..self.owners.len()).rev() {
            if !std::mem::take(&mut self.owners[place].1) {
                let blocks = self.turns.len() / self.owners.len();
                self.turns.drain(place * blocks..(place + 1) * blocks);
                self.owners.remove(place);
            }
        }
    }

    /// Whether those from a file can be used with poses like this.
    pub fn fit(&self, pose: &Pose) -> bool {
        self.turns.len() == self.owners.len() * pose.blocks().len()
    }
}

#[inline(always)]
fn fade_lanes<S: Simd>(
    simd: S,
    (base, top): (&mut Pose, &Pose),
    turns: &mut [Turns],
    weight: f32,
    mask: Option<&Mask>,
) {
    let joint_count = base.joint_count();
    for (index, ((block, other), kept)) in base.blocks_mut().iter_mut().zip(top.blocks()).zip(turns).enumerate() {
        let (before, mut after) = (kept.map(Column), NO_TURNS.map(Column));
        for part in Part::covering(simd, joint_count - index * BLOCK) {
            let (from, to) = (part.load_quat(&block.rotation), part.load_quat(&other.rotation));
            let (turn, share) = (from.conjugate() * to, joint_shares(part, weight, mask, index));
            let sign = turn.dot(part.load_quat(&before)).lt(0.0).select(-1.0, 1.0);
            let sign = (turn.w * sign).lt(LONGEST_TURN).select(-sign, sign);
            part.store_quat(&mut after, turn.scale(sign));
            let rotation: WideQuat<S> = from.scale(1.0 - share) + to.scale(share * sign);
            part.store_quat(&mut block.rotation, rotation.normalize());
            mix_vectors(part, block, other, share);
        }
        *kept = after.map(|column| column.0);
    }
}
