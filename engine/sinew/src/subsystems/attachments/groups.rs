//! Keeps all that hangs from one root from colliding, and what has just been let go until it is clear of its bearer.

use serde::{Deserialize, Serialize};
use sinew_physics::{BodyId, BodyKind, ColliderId, Filter, Physics};

use super::Attachments;
use crate::{Context, Simulation, StableId};

/// A body that was let go inside a walker or a ragdoll, which would trip over it, or a character that was thrown from a seat.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Parting {
    pub id: StableId,
    pub bearer: StableId,
    #[serde(default)]
    pub is_thrown: bool,
}

fn overlaps(physics: &Physics, body: BodyId, counts: &(dyn Fn(ColliderId) -> bool + Sync)) -> bool {
    let (filter, mut found) = (Filter::new().predicate(counts), Vec::new());
    let (Some(pose), Ok(colliders)) = (physics.precise_pose(body), physics.colliders(body)) else { return false };
    colliders
        .iter()
        .any(|it| physics.overlapping(&it.shape, pose * it.offset, &filter, &mut found).is_ok() && !found.is_empty())
}

/// Whether a dynamic body overlaps a walker or a ragdoll of its own group, or one that was thrown overlaps its bearer.
fn is_inside(sim: &Simulation, Parting { id, bearer, is_thrown }: Parting) -> Option<bool> {
    let (physics, entity) = (sim.physics(), sim.entity(id)?);
    if is_thrown {
        let bearer = sim.body_id(sim.entity(bearer)?).ok()?;
        let own = sim.body_id(entity).ok().filter(|&body| physics.body(body).is_ok_and(|it| it.enabled));
        let mut bodies = sim.ragdoll(entity).into_iter().flat_map(|ragdoll| ragdoll.bodies()).chain(own);
        return Some(bodies.any(|body| overlaps(physics, body, &|it| it.body == bearer)));
    }
    let body = sim.body_id(entity).ok()?;
    let group = physics.group(body).ok()??;
    let is_someones = |ColliderId { body, .. }: ColliderId| {
        physics.group(body) == Ok(Some(group)) && (physics.is_walker(body) || sim.bone_of_body(body).is_some())
    };
    Some(physics.body(body).ok()?.kind == BodyKind::Dynamic && overlaps(physics, body, &is_someones))
}

impl Attachments {
    /// The root of an entity's family, if it has one.
    fn root_of(&self, id: StableId) -> Option<StableId> {
        let top = self.lineage(id).last()?;
        if let Some(parting) = self.parting.iter().find(|parting| parting.id == top) {
            return self.lineage(parting.bearer).last();
        }
        let is_tied =
            top != id || self.children_of(id).next().is_some() || self.parting.iter().any(|it| it.bearer == id);
        is_tied.then_some(top)
    }

    /// Puts the bodies and ragdolls of two entities into their families' groups, or into none.
    pub(super) fn regroup(&self, cx: &mut Context<'_>, ends: [StableId; 2]) {
        for id in ends {
            let Some(entity) = cx.entity(id) else { continue };
            let group = self.root_of(id).map(|root| root.0);
            let parts = cx.ragdoll(entity).into_iter().flat_map(|ragdoll| ragdoll.bodies());
            let strays = parts.chain(cx.body_id(entity)).filter(|&body| cx.physics().group(body) != Ok(group));
            Vec::from_iter(strays).into_iter().for_each(|body| _ = cx.physics_mut().set_group(body, group));
        }
    }

    /// Takes an entity that has been let go out of its bearer's group, now or once it is clear.
    pub(super) fn part(&mut self, cx: &mut Context<'_>, parting: Parting) {
        self.parting.extend(Some(parting).filter(|&parting| is_inside(cx, parting) == Some(true)));
        self.regroup(cx, [parting.id, parting.bearer]);
    }

    /// Ends the partings for which `is_over` holds.
    pub(super) fn end_partings(&mut self, cx: &mut Context<'_>, is_over: impl Fn(&Simulation, Parting) -> bool) {
        while let Some(index) = self.parting.iter().position(|&parting| is_over(cx, parting)) {
            let Parting { id, bearer, .. } = self.parting.remove(index);
            self.regroup(cx, [id, bearer]);
        }
    }

    pub(super) fn end_clear_partings(&mut self, cx: &mut Context<'_>) {
        self.end_partings(cx, |sim, parting| is_inside(sim, parting) != Some(true));
    }
}
