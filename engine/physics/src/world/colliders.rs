//! Changing a body's colliders.

use std::sync::Arc;

use sinew_core::{Aabb, Team};

use crate::error::check;
use crate::store::Blueprint;
use crate::{BodyId, BodyKind, Collider, Error, Physics, Standing};

pub(super) fn validated(colliders: impl IntoIterator<Item = impl Into<Collider>>) -> Result<Arc<[Collider]>, Error> {
    colliders.into_iter().map(|collider| collider.into().validated()).collect()
}

impl Physics {
    /// Replaces a body's colliders. Its frame stays where it is, and its mass follows them unless it was given.
    ///
    /// Of a static body, only the parts that differ are replaced, and only what is near them wakes. What stood on a
    /// heightfield, a mesh or voxels that have risen is lifted with them.
    pub fn set_colliders(
        &mut self,
        id: BodyId,
        colliders: impl IntoIterator<Item = impl Into<Collider>>,
    ) -> Result<(), Error> {
        self.set_colliders_under(id, colliders, |_, _| Vec::new()).map(drop)
    }

    /// The same under things that are no bodies, such as soft ones.
    ///
    /// If the new colliders can bury anything, `others` is asked what stands in the box that changes. The caller must then
    /// raise each of those by the metres that this gives for it.
    pub fn set_colliders_under(
        &mut self,
        id: BodyId,
        colliders: impl IntoIterator<Item = impl Into<Collider>>,
        others: impl FnOnce(&Self, &Aabb) -> Vec<Standing>,
    ) -> Result<Vec<f64>, Error> {
        let (body, colliders, slot) = (self.body(id)?, validated(colliders)?, id.slot);
        let is_walker = self.state.walkers.find(slot).is_some();
        if body.kind == BodyKind::Dynamic || !body.enabled || is_walker {
            return self.redescribe(slot, body, colliders).map(|()| Vec::new());
        }
        let revision = self.state.plan_revision(slot, Blueprint::new(body, Arc::clone(&colliders))?);
        let (standing, other_count) = self.standing_on(id, (&colliders, &revision.region), others);
        if body.kind == BodyKind::Static && !self.state.is_chunk(slot) {
            let added = self.state.revise(slot, revision);
            self.refit.pieces(&Team::serial(self.level), &mut self.state, &added);
            self.state.touch(slot);
        } else {
            self.reinstall(slot, revision.blueprint);
        }
        let mut rises = self.lift(id, &standing)?;
        rises.truncate(other_count);
        Ok(rises)
    }

    /// Gives a body one more collider, after those that it has.
    pub fn add_collider(&mut self, id: BodyId, collider: impl Into<Collider>) -> Result<(), Error> {
        self.set_colliders(id, [self.colliders(id)?, &[collider.into()]].concat())
    }

    /// Replaces one of a body's colliders, as to move it or to give it an edited shape.
    pub fn set_collider(&mut self, id: BodyId, index: usize, collider: impl Into<Collider>) -> Result<(), Error> {
        self.edit_colliders(id, index, |colliders| colliders[index] = collider.into())
    }

    /// Removes one of a body's colliders. Those after it move up.
    pub fn remove_collider(&mut self, id: BodyId, index: usize) -> Result<(), Error> {
        self.edit_colliders(id, index, |colliders| _ = colliders.remove(index))
    }

    fn edit_colliders(&mut self, id: BodyId, index: usize, edit: impl FnOnce(&mut Vec<Collider>)) -> Result<(), Error> {
        let mut colliders = self.colliders(id)?.to_vec();
        check::that(index < colliders.len(), "a collider's index", "below the body's count of them", index)?;
        edit(&mut colliders);
        self.set_colliders(id, colliders)
    }
}
