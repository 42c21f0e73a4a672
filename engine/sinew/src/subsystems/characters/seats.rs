//! What a seat asks of a character.

use hecs::Entity;
use sinew_character::Seat;

use super::Characters;
use crate::{Error, Simulation, StableId};

impl Characters {
    /// Has a character sit, and steer from -1 to 1, or else stand. Anything else is left as it is.
    pub(crate) fn sit(&mut self, id: StableId, seat: Option<(Seat, f32)>) {
        if let Some(instance) = self.roster.get_mut(id) {
            (instance.dynamics.seat.is_some() != seat.is_some()).then(|| instance.dynamics.footwork.reset());
            instance.dynamics.seat = seat;
        }
    }
}

impl Simulation {
    pub(crate) fn check_can_sit(&self, entity: Entity) -> Result<(), Error> {
        let instance = &self.characters().roster.instances[self.character_index(entity)?];
        instance.measured.sitter().map(drop).ok_or(Error::Missing { entity, part: "humanoid that could sit" })
    }

    /// Lets a character's ragdoll fall, if it has one. It gets up as after a blow.
    pub(crate) fn knock_down(&mut self, entity: Entity) -> Result<(), Error> {
        if self.ragdoll(entity).is_err() {
            return Ok(());
        }
        self.with_ragdoll(entity, None, |ragdoll, anatomy, _, physics| ragdoll.throw(anatomy, physics))
    }
}
