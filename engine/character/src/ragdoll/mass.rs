//! The parts' masses. A character has one mass, which its ragdoll and its walker share.

use sinew_physics::{BodyId, Physics, Walker};

use super::Ragdoll;
use crate::{Anatomy, BodyPart, Capsule, Error};

/// No part's radius of gyration is under this share of the body's size, since small ones would whip about.
const LEAST_GYRATION: f32 = 0.1;

impl Ragdoll {
    /// The whole body's mass, in kg.
    pub fn mass(&self, anatomy: &Anatomy) -> f32 {
        self.given_mass.unwrap_or_else(|| self.own_mass(anatomy))
    }

    fn own_mass(&self, anatomy: &Anatomy) -> f32 {
        anatomy.mass() * self.scale * self.scale * self.scale
    }

    pub(super) fn mass_of(&self, anatomy: &Anatomy, part: &BodyPart) -> f32 {
        part.mass * self.given_mass.map_or(self.scale * self.scale * self.scale, |mass| mass / anatomy.mass())
    }

    /// A part's moment of inertia. It is the same about every axis, since thin limbs that spin freely shake their joints.
    pub(super) fn inertia_of(&self, anatomy: &Anatomy, part: &BodyPart) -> f32 {
        let (Capsule { from, to, radius }, least) = (part.capsule.scaled(self.scale), LEAST_GYRATION * self.size);
        self.mass_of(anatomy, part) * (0.5 * radius * radius + from.distance_squared(to) / 12.0).max(least * least)
    }

    pub(super) fn load_of(&self, anatomy: &Anatomy, top: usize) -> [f32; 2] {
        let (parts, rest) = (anatomy.parts(), anatomy.skeleton().rest_model_pose());
        let carried = (0..parts.len()).filter(|&part| anatomy.lineage(part).any(|above| above == top));
        carried.map(|part| &parts[part]).fold([0.0; 2], |[moment, leverage], part| {
            let lever = self.scale * part.capsule_in(rest).centre().distance(rest.position(parts[top].bone));
            let mass = self.mass_of(anatomy, part);
            [moment + mass * lever * lever + self.inertia_of(anatomy, part), leverage + mass * lever]
        })
    }

    /// A walker with the default mass takes the anatomy's, and one with any other gives that to the parts.
    pub(super) fn match_masses(&mut self, anatomy: &Anatomy, physics: &mut Physics) -> Result<(), Error> {
        let (own, walker) = (self.own_mass(anatomy), self.walker.and_then(|id| Some((id, physics.walker(id).ok()?))));
        self.given_mass = walker.map(|(_, it)| it.mass).filter(|&mass| mass != own && mass != Walker::new().mass);
        if let Some((id, walker)) = walker.filter(|(_, walker)| walker.mass != self.mass(anatomy)) {
            physics.set_walker(id, walker.mass(own))?;
        }
        if physics.body(self.limbs[0].body)?.mass == Some(self.mass_of(anatomy, &anatomy.parts()[0])) {
            return Ok(());
        }
        for (index, part) in anatomy.parts().iter().enumerate() {
            let (id, inertia) = (self.limbs[index].body, self.inertia_of(anatomy, part));
            physics.set_body(id, physics.body(id)?.mass(self.mass_of(anatomy, part)).inertia([inertia; 3]))?;
            self.limbs[index].load = self.load_of(anatomy, index);
        }
        Ok(())
    }

    /// Leaves a walker with the default mass, unless it had one of its own.
    pub(super) fn give_back_mass(&self, walker: BodyId, physics: &mut Physics) -> Result<(), Error> {
        Ok(physics.set_walker(walker, physics.walker(walker)?.mass(self.given_mass.unwrap_or(Walker::new().mass)))?)
    }
}
