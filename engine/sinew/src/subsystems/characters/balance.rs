//! Balanced characters and their policies.

use hecs::Entity;
use sinew_character::{Action, Observation, Policy, Ragdoll};
use sinew_core::SimdLevel;
use sinew_core::lanes::BLOCK;
use sinew_physics::Physics;

use super::Instance;
use crate::{Error, Simulation};

impl Simulation {
    /// What a balanced character's policy would see now, for a trainer.
    #[doc(hidden)]
    pub fn observe(&self, entity: Entity) -> Result<Option<Observation>, Error> {
        Ok(self.characters().roster.instances[self.character_index(entity)?].observe(self.physics())?)
    }

    /// Answers that in its policy's place.
    #[doc(hidden)]
    pub fn act(&mut self, entity: Entity, action: Action) -> Result<(), Error> {
        let index = self.character_index(entity)?;
        self.subsystem_mut::<super::Characters>().roster.instances[index].act(action);
        Ok(())
    }
}

impl Instance {
    pub(super) fn is_balanced(&self) -> bool {
        self.dynamics.ragdoll.as_ref().is_some_and(Ragdoll::is_balanced)
    }

    /// How many times as fast as usual its animation runs.
    pub(super) fn tempo(&self) -> f32 {
        self.dynamics.ragdoll.as_ref().map_or(1.0, Ragdoll::tempo)
    }

    fn observe(&self, physics: &Physics) -> Result<Option<Observation>, sinew_character::Error> {
        let Some((ragdoll, anatomy)) = self.dynamics.ragdoll.as_ref().zip(self.fitted.anatomy.as_ref()) else {
            return Ok(None);
        };
        ragdoll.observe(anatomy, &self.placement, physics.seen_from(self.dynamics.site))
    }

    fn act(&mut self, action: Action) {
        if let Some((ragdoll, anatomy)) = self.dynamics.ragdoll.as_mut().zip(self.fitted.anatomy.as_ref()) {
            ragdoll.act(anatomy, self.features.policy(), action);
        }
    }

    /// The policy that is to decide for it now, if any.
    fn due_policy(&self, seconds: f32) -> Option<&Policy> {
        self.dynamics.ragdoll.as_ref().filter(|it| it.awaits_action(seconds))?;
        Some(self.features.policy()).filter(|policy| policy.weights().is_some())
    }
}

/// Has the characters that are due decide, side by side where they share a policy.
pub(super) fn decide(instances: &mut [Instance], physics: &Physics, level: SimdLevel, seconds: f32) {
    for batch in instances.chunks_mut(BLOCK) {
        let mut done = [false; BLOCK];
        while let Some(policy) =
            batch.iter().zip(done).find_map(|(it, done)| it.due_policy(seconds).filter(|_| !done).cloned())
        {
            let (mut places, mut observations, mut count) = ([0; BLOCK], [Observation::default(); BLOCK], 0);
            for (place, instance) in batch.iter_mut().enumerate() {
                if instance.due_policy(seconds) == Some(&policy) {
                    done[place] = true;
                    match instance.observe(physics) {
                        Ok(Some(observation)) => {
                            (places[count], observations[count], count) = (place, observation, count + 1)
                        }
                        Ok(None) => {}
                        Err(error) => instance.settled = Err(error),
                    }
                }
            }
            let mut actions = [Action::default(); BLOCK];
            policy.decide(level, &observations[..count], &mut actions);
            places[..count].iter().zip(actions).for_each(|(&place, action)| batch[place].act(action));
        }
    }
}
