//! Blasts among bodies, walkers and ragdolls.

use hecs::Entity;
use sinew_core::glam::Vec3;
use sinew_physics::{Blast, Filter};

use crate::{Error, Simulation};

impl Simulation {
    /// Blasts the bodies within `radius` away from `centre`, as [`Physics::explode`](sinew_physics::Physics::explode)
    /// does. A ragdoll counts as one body: it takes one [`strike`](Self::strike), on its nearest part.
    pub fn explode(
        &mut self,
        centre: impl Into<Vec3>,
        radius: f32,
        impulse: f32,
        filter: &Filter<'_>,
    ) -> Result<(), Error> {
        let mut struck: Vec<(Entity, usize, Blast)> = Vec::new();
        for blast in self.physics.blasts(centre.into(), radius, impulse, filter)? {
            let Some((entity, joint)) = self.bone_of_body(blast.body) else {
                self.physics.throw(&blast);
                continue;
            };
            match struck.iter_mut().find(|(other, ..)| *other == entity) {
                Some(nearest) if blast.impulse.abs() > nearest.2.impulse.abs() => *nearest = (entity, joint, blast),
                Some(_) => {}
                None => struck.push((entity, joint, blast)),
            }
        }
        for (entity, joint, blast) in struck {
            let mass = self.ragdoll(entity)?.mass(self.anatomy(entity)?);
            self.strike(entity, Some(joint), blast.on(mass, self.settings().max_speed), Some(blast.point))?;
        }
        Ok(())
    }
}
