//! The stores as this release lays them out, which it needs in order to go on bit for bit.

use serde::Deserialize;

use super::damaged;
use crate::Error;
use crate::joint::JointCaches;
use crate::store::{Bodies, NONE, Pairs, Pieces, State};

/// Shapes and trees are left out: the first are in the lasting block, and no result depends on the second's history.
#[derive(Deserialize)]
pub(super) struct Caches(Bodies, Pieces, Pairs, JointCaches);

impl Caches {
    /// Caches under any other name are ignored.
    pub(super) const LAYOUT: &str = concat!("sinew-physics ", env!("CARGO_PKG_VERSION"), " layout 5");

    pub(super) fn block(state: &State, joints: &JointCaches) -> Vec<u8> {
        rmp_serde::to_vec(&(&state.bodies, &state.pieces, &state.pairs, joints))
            .expect("plain data can be written to memory")
    }

    /// Replaces the stores of a world that was made from the lasting block.
    pub(super) fn install(self, state: &mut State) -> Result<JointCaches, Error> {
        let Self(mut bodies, mut pieces, pairs, joints) = self;
        if *bodies.generations != *state.bodies.generations || bodies.free != state.bodies.free {
            return Err(damaged("the caches are another world's"));
        }
        bodies.info = std::mem::take(&mut state.bodies.info);
        for piece in pieces.list.iter_mut().filter(|piece| piece.body != NONE) {
            let info = bodies.info.get(piece.body as usize).and_then(Option::as_ref);
            let part = info
                .and_then(|info| info.colliders.get(piece.collider as usize)?.shape.parts().get(piece.part as usize));
            piece.geometry = part.ok_or_else(|| damaged("a piece belongs to no shape"))?.geometry.clone();
        }
        (state.bodies, state.pieces, state.pairs) = (bodies, pieces, pairs);
        state.audit().map_err(|list| damaged(format!("the {list} do not fit together")))?;

        state.pieces.plant_trees();
        Ok(joints)
    }
}
