//! An order of vertices in which each block needs few bones.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sinew_core::lanes::BLOCK;

use super::MeshBuilder;

/// How many groups are tried to fill a block, which keeps the time linear. Neighbours in the sorted order share bones.
const CANDIDATES: usize = 64;

/// Vertices that the same bones move.
struct Group {
    bones: BTreeSet<u16>,
    vertices: Vec<u32>,
}

/// The mesh's vertices: first whole blocks of one bone set each, and then what is left over, packed by likeness.
pub(crate) fn skinning_order(mesh: &MeshBuilder) -> Vec<u32> {
    let mut by_bones: BTreeMap<BTreeSet<u16>, Vec<u32>> = BTreeMap::new();
    for vertex in 0..mesh.positions.len() {
        by_bones.entry(mesh.influences_of(vertex).map(|(bone, _)| bone).collect()).or_default().push(vertex as u32);
    }
    let (mut order, mut leftovers) = (Vec::with_capacity(mesh.positions.len()), VecDeque::new());
    for (bones, mut vertices) in by_bones {
        order.extend(vertices.drain(..vertices.len() / BLOCK * BLOCK));
        if !vertices.is_empty() {
            leftovers.push_back(Group { bones, vertices });
        }
    }
    while !leftovers.is_empty() {
        fill_block(&mut leftovers, &mut order);
    }
    order
}

/// Starts with the first group, and goes on with whichever adds the fewest bones.
fn fill_block(groups: &mut VecDeque<Group>, order: &mut Vec<u32>) {
    let (mut bones, mut room, mut next) = (BTreeSet::new(), BLOCK, Some(0));
    while let Some(index) = next.filter(|_| room > 0) {
        let group = &mut groups[index];
        let taken = room.min(group.vertices.len());
        order.extend(group.vertices.drain(..taken));
        bones.extend(&group.bones);
        room -= taken;
        if group.vertices.is_empty() {
            groups.remove(index);
        }
        // Of equals, the one with most bones is the hardest to place elsewhere.
        let cost = |group: &Group| (group.bones.difference(&bones).count(), usize::MAX - group.bones.len());
        next = groups.iter().take(CANDIDATES).enumerate().min_by_key(|(_, group)| cost(group)).map(|(index, _)| index);
    }
}
