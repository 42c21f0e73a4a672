//! An animated part is kinematic, and so would push with no limit. Before one touches a dynamic body, the whole ragdoll
//! is powered instead, and has a person's mass and strength.

use sinew_physics::{BodyId, Physics, View};

use super::{IsScenery, Mode, Ragdoll};
use crate::{Anatomy, Error};

/// How long it stays powered after its last contact, in seconds.
const YIELDING_SECONDS: f32 = 0.25;
/// The root's help holds the body's weight from this setting on.
const HELP_THAT_HOLDS: f32 = 0.5;

impl Ragdoll {
    /// Whether it is powered only because it has met a dynamic body.
    pub fn is_yielding(&self) -> bool {
        self.yielding > 0.0 && self.limbs[0].mode == Mode::Animated && !self.is_down() && !self.is_struggling_up()
    }

    /// Has it yield from the step under way on, and says whether that has made any part dynamic. If so, the narrow
    /// phase must run again.
    #[doc(hidden)]
    pub fn give_way(
        &mut self,
        anatomy: &Anatomy,
        physics: &mut View<&mut Physics>,
        is_scenery: IsScenery<'_>,
        seconds: f32,
    ) -> Result<bool, Error> {
        let was_helped = self.limbs[0].is_dynamic;
        self.yielding = YIELDING_SECONDS + seconds;
        if self.limbs.iter().all(|limb| limb.is_dynamic) {
            return Ok(false);
        }
        self.hand_over(anatomy, physics)?;
        self.drive_parts(anatomy, physics, is_scenery, seconds)?;
        if !was_helped {
            self.help_root(anatomy, physics, seconds)?;
        }
        Ok(true)
    }

    pub(super) fn has_part(&self, body: BodyId) -> bool {
        self.bodies().any(|own| own == body)
    }

    /// A walker changes its velocity at once, and takes a powered body with it.
    pub(super) fn keep_pace(&mut self, anatomy: &Anatomy, physics: &mut View<&mut Physics>) -> Result<(), Error> {
        let Some((walker, state)) = self.walker.and_then(|id| Some((id, physics.walker_state(id).ok()?))) else {
            return Ok(());
        };
        let is_held = self.limbs[0].mode == Mode::Animated || self.settings.root_help >= HELP_THAT_HOLDS;
        physics.stand_for_family(walker, is_held)?;
        if self.has_parked_walker {
            let own = self.is_balanced().then(|| physics.state(self.limbs[0].body)).transpose()?.map(|it| it.velocity);
            self.pace = own.or_else(|| self.ground_velocity(physics.shared())).unwrap_or_default();
            return Ok(());
        }
        let change = state.velocity() - std::mem::replace(&mut self.pace, state.velocity());
        if is_held && self.mode(0) == Some(Mode::Powered) && self.limbs[0].is_dynamic {
            for (limb, part) in self.limbs.iter().zip(anatomy.parts()) {
                physics.apply_impulse(limb.body, change * self.mass_of(anatomy, part))?;
            }
        }
        Ok(())
    }
}
