//! Decides which joints catch up with a blow.
//!
//! A round passes a blow on by a joint or two. In a large island it would never end, and to stop halfway throws the
//! bodies about. Nor would it end in a loop whose joints disagree, or under the lasting load of what hangs from the level.
//! So only the joints of small, loose trees catch up.

use super::plan::Plan;
use crate::BodyKind;
use crate::joint::Joints;
use crate::joint::store::WORLD;
use crate::lists::set_bits;
use crate::store::Links;
use crate::wide::with_repeats;

/// The most joints in an island that catches up.
const MOST_JOINTS: usize = 32;

/// Holds nothing but buffers.
#[derive(Default)]
pub(super) struct Islands {
    island: Vec<u32>,
    bodies: Vec<Option<u32>>,
}

impl Islands {
    /// Sorts the islands of the joints that open into those that catch up and the rest. Says whether any of the
    /// former opens.
    pub(super) fn sort(&mut self, plan: &mut Plan, joints: &Joints, links: &[Links]) -> bool {
        let mut any = false;
        for index in 0..plan.blocks().len() {
            loop {
                let block = &plan.blocks()[index];
                let Some(lane) = set_bits(block.opening & !(block.catching_up | block.left_out)).next() else { break };
                let catches_up = self.explore(block.joints.0[lane], plan, joints, links);
                for &joint in &self.island {
                    let (block, lane) = plan.place(joint);
                    let block = &mut plan.blocks_mut()[block];
                    let lanes = with_repeats(lane, block.count).fold(0, |bits, lane| bits | 1 << lane);
                    *if catches_up { &mut block.catching_up } else { &mut block.left_out } |= lanes;
                }
            }
            any |= plan.blocks()[index].opening & plan.blocks()[index].catching_up != 0;
        }
        any
    }

    /// Lists a joint's island and gives true if that catches up, and else lists some of it.
    fn explore(&mut self, first: u32, plan: &Plan, joints: &Joints, links: &[Links]) -> bool {
        self.island.clear();
        self.island.push(first);
        let mut next = 0;
        while let Some(&joint) = self.island.get(next) {
            let kind = |body: u32| if body == WORLD { BodyKind::Static } else { links[body as usize].kind };
            if joints.ends(joint).map(kind).contains(&BodyKind::Static) {
                return false;
            }
            let moves = |&body: &u32| kind(body) == BodyKind::Dynamic;
            for other in joints.ends(joint).into_iter().filter(moves).flat_map(|body| joints.of_body(body)) {
                let Some((block, lane)) = plan.find(other).filter(|_| !self.island.contains(&other)) else { continue };
                if self.island.len() == MOST_JOINTS || plan.blocks()[block].left_out >> lane & 1 != 0 {
                    return false;
                }
                self.island.push(other);
            }
            next += 1;
        }
        // All that is kinematic counts as one body, since a chain between two such is a loop too.
        let ends = self.island.iter().flat_map(|&joint| joints.ends(joint));
        self.bodies.clear();
        self.bodies.extend(ends.map(|body| Some(body).filter(|&it| links[it as usize].kind == BodyKind::Dynamic)));
        self.bodies.sort_unstable();
        self.bodies.dedup();
        self.bodies.len() > self.island.len()
    }
}
