//! Blows: the struck parts give way, the graph is told, and a hard one knocks the body down.

use sinew_anim::{Animator, ParameterKind};
use sinew_core::glam::Vec3;
use sinew_physics::{BodyId, Physics};

use super::balance::PERSON_SIZE;
use super::{Mode, Phase, Ragdoll, RagdollSettings};
use crate::{Anatomy, Error};

/// The float parameter that follows a hit, if the graph has it.
const PARAMETER: &str = "hit";
/// The share of a reaction that such a graph shows, in place of physics.
const GRAPH_SHARE: f32 = 0.5;
const RECOVERY_SECONDS: f32 = 0.5;
/// A collision is no hit below this closing speed, in m/s, or this share of a knock-down.
const LEAST_SPEED: f32 = 1.5;
const LEAST_SEVERITY: f32 = 0.02;

struct Blow {
    part: usize,
    /// In N·s.
    impulse: Vec3,
    point: Option<Vec3>,
    /// The part of the impulse that the body has had already, because its walker took it.
    carried: Vec3,
}

impl Ragdoll {
    /// Strikes a part with an impulse in N·s, at a point in world space or else at its centre.
    #[doc(hidden)]
    pub fn strike(
        &mut self,
        anatomy: &Anatomy,
        part: usize,
        impulse: Vec3,
        point: Option<Vec3>,
        physics: &mut Physics,
    ) -> Result<(), Error> {
        if part >= self.limbs.len() || !impulse.length().is_finite() || !point.is_none_or(Vec3::is_finite) {
            return Err(Error::invalid("ragdoll", "a blow needs one of its parts, and a finite impulse and point"));
        }
        self.take_blow(anatomy, Blow { part, impulse, point, carried: Vec3::ZERO }, physics)
    }

    fn take_blow(&mut self, anatomy: &Anatomy, blow: Blow, physics: &mut Physics) -> Result<(), Error> {
        let Blow { part, impulse, point, carried } = blow;
        if !self.react(anatomy, part, impulse.length()) {
            return Ok(());
        }
        self.hand_over(physics)?;
        // A light part would fly off before its joint could share the blow, so its parents take what it cannot.
        let mut left = impulse;
        let point = point.map_or_else(|| physics.centre_of_mass(self.limbs[part].body), Ok)?;
        let speed = self.knock_down_impulse(anatomy) / self.mass(anatomy);
        let dynamic = anatomy.lineage(part).filter(|&it| self.limbs[it].is_dynamic).collect::<Vec<_>>();
        for &index in &dynamic {
            let share = left.clamp_length_max(speed * self.mass_of(&anatomy.parts()[index]));
            let body = self.limbs[index].body;
            physics.apply_impulse_at(body, share, if index == part { point } else { physics.centre_of_mass(body)? })?;
            left -= share;
        }
        let takers = || self.limbs.iter().zip(anatomy.parts()).filter(|(limb, _)| limb.is_dynamic);
        let mass: f32 = takers().map(|(_, part)| part.mass).sum();
        left -= carried * (mass / anatomy.mass());
        Ok(takers().try_for_each(|(limb, part)| physics.apply_impulse(limb.body, left * (part.mass / mass)))?)
    }

    fn knock_down_impulse(&self, anatomy: &Anatomy) -> f32 {
        let speed = self.settings.knock_down_speed.or(RagdollSettings::default().knock_down_speed).unwrap_or(1.0);
        self.mass(anatomy) * speed * (self.size / PERSON_SIZE).sqrt()
    }

    /// Stuns what a blow reaches, and says whether the part gives way. One that is getting up shrugs off light blows.
    fn react(&mut self, anatomy: &Anatomy, part: usize, impulse: f32) -> bool {
        let severity = impulse / self.knock_down_impulse(anatomy);
        self.hit = self.hit.max(severity.min(1.0));
        if severity >= 1.0 && self.settings.knock_down_speed.is_some() && !self.is_down() {
            self.knock_down();
        }
        if self.phase != Phase::Standing || self.is_down() {
            return self.is_down();
        }
        // The whole limb, or the whole upper body, from where it leaves the root.
        let top = anatomy.lineage(part).filter(|&above| above > 0).last().unwrap_or(0);
        for (index, limb) in self.limbs.iter_mut().enumerate() {
            if anatomy.lineage(index).any(|above| above == top) {
                let is_struck = anatomy.lineage(index).any(|above| above == part) && part > 0;
                limb.stun = limb.stun.max(if is_struck { 1.0 } else { 0.5 + 0.5 * severity.min(1.0) });
            }
        }
        true
    }

    /// Takes the step's hardest collision as a hit.
    pub(super) fn feel_collisions(&mut self, anatomy: &Anatomy, physics: &mut Physics) -> Result<(), Error> {
        if !self.settings.reacts || self.is_down() {
            return Ok(());
        }
        let (mass, mut hardest) = (self.mass(anatomy), None);
        let mut least = LEAST_SEVERITY * self.knock_down_impulse(anatomy);
        for body in self.bodies().chain(self.walker) {
            let contacts = physics.contacts(body)?.map(|contact| (contact, false));
            let blows = physics.blows(body).map(|blow| (blow, true));
            for (contact, moved_walker) in contacts.chain(blows).filter(|(contact, _)| contact.speed > LEAST_SPEED) {
                let (other, point) = (contact.other.body, contact.points()[0]);
                let other_mass = physics.mass(other)?;
                if !other_mass.is_finite() || self.bodies().any(|own| own == other) {
                    continue;
                }
                let part = self.part_at(body, point, anatomy);
                // Running into something is no blow, and a kinematic body stops things as if its mass were infinite.
                let its_share =
                    (1.0 + self.limbs[part].goal_motion[0].dot(contact.normal) / contact.speed).clamp(0.0, 1.0);
                let has_felt_it = self.limbs[part].body == body && self.limbs[part].is_dynamic;
                let is_shared = has_felt_it || moved_walker;
                // What it pins against the ground resists without bound, so only an elastic blow's worth of that counts.
                let own = contact.impulse.min(2.0 * other_mass * contact.speed) * mass / (mass + other_mass);
                let strength = its_share * if is_shared { contact.impulse } else { own };
                if strength > least {
                    let impulse = contact.normal * strength;
                    let carried = if moved_walker { impulse.with_y(0.0) } else { Vec3::ZERO };
                    (least, hardest) =
                        (strength, Some((Blow { part, impulse, point: Some(point), carried }, has_felt_it)));
                }
            }
        }
        match hardest {
            Some((blow, true)) => _ = self.react(anatomy, blow.part, blow.impulse.length()),
            Some((blow, false)) => self.take_blow(anatomy, blow, physics)?,
            None => {}
        }
        Ok(())
    }

    /// The part of a body or, for the walker's capsule, the one nearest to a point.
    fn part_at(&self, body: BodyId, point: Vec3, anatomy: &Anatomy) -> usize {
        let distance = |part: usize| {
            anatomy.parts()[part].capsule.scaled(self.scale).moved(&self.limbs[part].goal_in_world).distance_to(point)
        };
        let nearest = || (0..self.limbs.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        self.bodies().position(|own| own == body).or_else(nearest).unwrap_or(0)
    }

    /// Lets hits fade, and gives the share of an animated part's reaction that physics shows.
    pub(super) fn recover(&mut self, animator: &mut Animator, seconds: f32) -> f32 {
        let is_float = |(name, kind)| name == PARAMETER && kind == ParameterKind::Float;
        let is_stunned = self.limbs.iter().any(|limb| limb.stun > 0.0);
        let is_shared = (self.hit > 0.0 || is_stunned) && animator.graph().parameters().any(is_float);
        let fade = |value: f32| (value - seconds / RECOVERY_SECONDS).max(0.0);
        let stun = self.limbs.iter().map(|limb| limb.stun).fold(f32::MIN_POSITIVE, f32::max);
        self.hit = if is_stunned { self.hit * fade(stun) / stun } else { fade(self.hit) };
        self.limbs.iter_mut().for_each(|limb| limb.stun = fade(limb.stun));
        if is_shared {
            drop(animator.set_float(PARAMETER, self.hit));
        }
        if is_shared && self.limbs[0].mode == Mode::Animated && !self.is_down() { 1.0 - GRAPH_SHARE } else { 1.0 }
    }
}
