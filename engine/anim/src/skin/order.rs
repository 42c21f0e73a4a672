//! The order of vertices that makes each block need the fewest bones.

use crate::MeshBuilder;

/// The mesh's vertices, sorted by the set of bones that move them.
pub(crate) fn skinning_order(mesh: &MeshBuilder) -> Vec<u32> {
    let mut order: Vec<u32> = (0..mesh.positions.len() as u32).collect();
    order.sort_by_cached_key(|&vertex| {
        let mut bones: Vec<u16> = mesh.influences_of(vertex as usize).map(|(bone, _)| bone).collect();
        bones.sort_unstable();
        bones
    });
    order
}
