//! The stores as this release lays them out, which it needs in order to go on bit for bit.
//!
//! What the lasting form gives in every bit is left out. So are the trees, since no result depends on their history,
//! and the rows that the next step writes before it reads them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use sinew_core::Tracked;
use sinew_core::lanes::Row;

use super::damaged;
use crate::Error;
use crate::joint::JointCaches;
use crate::lists::NONE;
use crate::store::{Bodies, Links, Pairs, Pieces, State};

#[derive(Serialize, Deserialize)]
pub(super) struct Caches<'a> {
    travel: Cow<'a, Tracked<Row>>,
    creep: Cow<'a, Tracked<Row>>,
    reserves: Cow<'a, Tracked<f32>>,
    refitted: Cow<'a, Tracked<bool>>,
    links: Cow<'a, Tracked<Links>>,
    awake: Cow<'a, [u32]>,
    /// The slots of bodies that have stopped being awake, with the `previous` and `response` rows that they were left.
    stopped: Vec<(u32, Row, Row)>,
    pieces: Cow<'a, Pieces>,
    pairs: Pairs,
    joints: JointCaches,
}

impl<'a> Caches<'a> {
    /// Caches under any other name are ignored.
    pub(super) const LAYOUT: &'static str = concat!("sinew-physics ", env!("CARGO_PKG_VERSION"), " layout 8");

    pub(super) fn of(state: &'a State, joints: JointCaches) -> Self {
        // Naming every field makes a new one a compile error here.
        let Bodies {
            origins: _,
            far_count: _,
            pose,
            previous,
            velocity: _,
            delta: _,
            travel,
            force: _,
            mass: _,
            response,
            traits: _,
            still_seconds: _,
            creep,
            reserves,
            refitted,
            links,
            info: _,
            generations: _,
            free: _,
            awake,
        } = &state.bodies;
        let stopped = state.bodies.slots().filter(|&slot| !state.bodies.is_awake(slot));
        let stopped = stopped.map(|slot| (slot, previous[slot as usize], response[slot as usize]));
        let is_as_installed =
            |&(slot, previous, response): &(u32, Row, Row)| (previous, response) == (pose[slot as usize], Row::ZERO);
        Self {
            travel: Cow::Borrowed(travel),
            creep: Cow::Borrowed(creep),
            reserves: Cow::Borrowed(reserves),
            refitted: Cow::Borrowed(refitted),
            links: Cow::Borrowed(links),
            awake: Cow::Borrowed(awake),
            stopped: stopped.filter(|rows| !is_as_installed(rows)).collect(),
            pieces: Cow::Borrowed(&state.pieces),
            pairs: state.pairs.without_leftovers(),
            joints,
        }
    }

    /// Completes the stores of a world that was made from the lasting form.
    pub(super) fn install(self, state: &mut State) -> Result<JointCaches, Error> {
        let Self { travel, creep, reserves, refitted, links, awake, stopped, pieces, pairs, joints } = self;
        let (bodies, mut pieces) = (&mut state.bodies, pieces.into_owned());
        (bodies.travel, bodies.creep, bodies.reserves) =
            (travel.into_owned(), creep.into_owned(), reserves.into_owned());
        (bodies.refitted, bodies.links, bodies.awake) = (refitted.into_owned(), links.into_owned(), awake.into_owned());
        for (slot, previous, response) in stopped {
            let rows = bodies.previous.get_mut(slot as usize).zip(bodies.response.get_mut(slot as usize));
            let rows = rows.ok_or_else(|| damaged("the caches are another world's"))?;
            (*rows.0, *rows.1) = (previous, response);
        }
        for piece in pieces.list.iter_mut().filter(|piece| piece.body != NONE) {
            let info = bodies.info.get(piece.body as usize).and_then(Option::as_ref);
            let part = info
                .and_then(|info| info.colliders.get(piece.collider as usize)?.shape.parts().get(piece.part as usize));
            piece.geometry = part.ok_or_else(|| damaged("a piece belongs to no shape"))?.geometry.clone();
        }
        (state.pieces, state.pairs) = (pieces, pairs);
        state.audit().map_err(|list| damaged(format!("the {list} do not fit together")))?;

        state.pieces.plant_trees();
        Ok(joints)
    }
}
