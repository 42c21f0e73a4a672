//! Keeps all that hangs from one root from colliding, and what has just been let go until it is clear of its bearer.

use serde::{Deserialize, Serialize};
use sinew_physics::{BodyKind, ColliderId, Filter};

use super::Attachments;
use crate::{Context, Simulation, StableId};

/// A body that was let go inside a walker or a ragdoll, which would trip over it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Parting {
    pub id: StableId,
    pub bearer: StableId,
}

/// Whether a dynamic body overlaps a walker or a ragdoll of its own group.
fn is_inside_someone(sim: &Simulation, id: StableId) -> Option<bool> {
    let (physics, body) = (sim.physics(), sim.body_id(sim.entity(id)?).ok()?);
    let (pose, group) = (physics.pose(body)?, physics.group(body).ok()??);
    let is_someones = |ColliderId { body, .. }: ColliderId| {
        physics.group(body) == Ok(Some(group)) && (physics.is_walker(body) || sim.bone_of_body(body).is_some())
    };
    let (filter, mut found) = (Filter::new().predicate(&is_someones), Vec::new());
    let mut colliders = physics.colliders(body).ok()?.iter();
    let overlaps = colliders
        .any(|it| physics.overlapping(&it.shape, pose * it.offset, &filter, &mut found).is_ok() && !found.is_empty());
    Some(overlaps && physics.body(body).ok()?.kind == BodyKind::Dynamic)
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
        match is_inside_someone(cx, parting.id) {
            Some(true) => self.parting.push(parting),
            _ => self.regroup(cx, [parting.id, parting.bearer]),
        }
    }

    /// Ends the partings for which `is_over` holds.
    pub(super) fn end_partings(&mut self, cx: &mut Context<'_>, is_over: impl Fn(&Simulation, Parting) -> bool) {
        while let Some(index) = self.parting.iter().position(|&parting| is_over(cx, parting)) {
            let Parting { id, bearer } = self.parting.remove(index);
            self.regroup(cx, [id, bearer]);
        }
    }

    pub(super) fn end_clear_partings(&mut self, cx: &mut Context<'_>) {
        self.end_partings(cx, |sim, parting| is_inside_someone(sim, parting.id) != Some(true));
    }
}
