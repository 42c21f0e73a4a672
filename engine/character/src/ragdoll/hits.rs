//! Blows: the struck parts give way, the graph is told, and a hard one knocks the body down.

use std::ops::Deref;

use sinew_anim::{Animator, ParameterKind};
use sinew_core::glam::Vec3;
use sinew_physics::{BodyId, Contact, Physics, View};

use super::help::PERSON_SIZE;
use super::{Mode, Ragdoll, RagdollSettings};
use crate::{Anatomy, Error};

/// The float parameter that follows a hit, if the graph has it.
const PARAMETER: &str = "hit";
/// The share of a reaction that such a graph shows, in place of physics.
const GRAPH_SHARE: f32 = 0.5;
const RECOVERY_SECONDS: f32 = 0.5;
/// A collision is no hit below this closing speed, in m/s, or this share of a knock-down.
const LEAST_SPEED: f32 = 1.5;
const LEAST_SEVERITY: f32 = 0.02;
/// It falls when dynamic bodies hold its root this share of its size from its target.
const OVERPOWERED: f32 = 0.25;

struct Blow {
    part: usize,
    /// In N·s.
    impulse: Vec3,
    point: Option<Vec3>,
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
        physics: &mut View<&mut Physics>,
    ) -> Result<(), Error> {
        if part >= self.limbs.len() || !impulse.length().is_finite() || !point.is_none_or(Vec3::is_finite) {
            return Err(Error::invalid("ragdoll", "a blow needs one of its parts, and a finite impulse and point"));
        }
        self.react(anatomy, part, impulse.length());
        self.take_blow(anatomy, Blow { part, impulse, point }, physics)
    }

    /// It must have reacted to the blow.
    fn take_blow(&mut self, anatomy: &Anatomy, blow: Blow, physics: &mut View<&mut Physics>) -> Result<(), Error> {
        let Blow { part, impulse, point } = blow;
        self.hand_over(anatomy, physics)?;
        // A light part would fly off before its joint could share the blow, so its parents take what it cannot.
        let mut left = impulse;
        let point = point.map_or_else(|| physics.centre_of_mass(self.limbs[part].body), Ok)?;
        let speed = self.knock_down_impulse(anatomy) / self.mass(anatomy);
        let dynamic = anatomy.lineage(part).filter(|&it| self.limbs[it].is_dynamic).collect::<Vec<_>>();
        for &index in &dynamic {
            let share = left.clamp_length_max(speed * self.mass_of(anatomy, &anatomy.parts()[index]));
            let body = self.limbs[index].body;
            physics.apply_impulse_at(body, share, if index == part { point } else { physics.centre_of_mass(body)? })?;
            left -= share;
        }
        self.spread(anatomy, left, None, physics)
    }

    /// Shares an impulse among the dynamic parts by their masses, as shares of `whole` or else of their own sum.
    fn spread(
        &self,
        anatomy: &Anatomy,
        impulse: Vec3,
        whole: Option<f32>,
        physics: &mut View<&mut Physics>,
    ) -> Result<(), Error> {
        let takers = || self.limbs.iter().zip(anatomy.parts()).filter(|(limb, _)| limb.is_dynamic);
        let mass = whole.unwrap_or_else(|| takers().map(|(_, part)| part.mass).sum());
        Ok(takers().try_for_each(|(limb, part)| physics.apply_impulse(limb.body, impulse * (part.mass / mass)))?)
    }

    fn knock_down_impulse(&self, anatomy: &Anatomy) -> f32 {
        let speed = self.settings.knock_down_speed.or(RagdollSettings::default().knock_down_speed).unwrap_or(1.0);
        self.mass(anatomy) * speed * (self.size / PERSON_SIZE).sqrt()
    }

    /// Stuns what a blow reaches. One that is getting up keeps its strength, and one that balances falls only if it must.
    fn react(&mut self, anatomy: &Anatomy, part: usize, impulse: f32) {
        let severity = impulse / self.knock_down_impulse(anatomy);
        self.hit = self.hit.max(severity.min(1.0));
        if self.is_balanced() {
            return;
        }
        if severity >= 1.0 && self.settings.knock_down_speed.is_some() && !self.is_down() {
            self.knock_down();
        }
        if self.is_struggling_up() || self.is_down() {
            return;
        }
        // The whole limb, or the whole upper body, from where it leaves the root.
        let top = anatomy.lineage(part).filter(|&above| above > 0).last().unwrap_or(0);
        for (index, limb) in self.limbs.iter_mut().enumerate() {
            if anatomy.lineage(index).any(|above| above == top) {
                let is_struck = anatomy.lineage(index).any(|above| above == part) && part > 0;
                limb.stun = limb.stun.max(if is_struck { 1.0 } else { 0.5 + 0.5 * severity.min(1.0) });
            }
        }
    }

    /// The contacts in which dynamic bodies that are not its own have pushed one of its bodies.
    pub(super) fn pushes_on<'a>(
        &'a self,
        body: BodyId,
        physics: &'a View<impl Deref<Target = Physics>>,
    ) -> impl Iterator<Item = Contact> + 'a {
        let is_loose = move |other: BodyId| physics.mass(other).is_ok_and(f32::is_finite) && !self.has_part(other);
        let contacts = physics.contacts(body).into_iter().flatten();
        contacts.filter(move |contact| contact.impulse > 0.0 && is_loose(contact.other.body))
    }

    /// Takes the step's hardest collision as a hit, and has its walker feel what its parts do.
    pub(super) fn feel_collisions(
        &mut self,
        anatomy: &Anatomy,
        place: Vec3,
        physics: &mut View<&mut Physics>,
    ) -> Result<(), Error> {
        let earlier = std::mem::take(&mut self.last_blow);
        if self.is_down() {
            return Ok(());
        }
        let walker = self.walker.filter(|_| !self.has_parked_walker);
        let state = walker.map(|walker| physics.walker_state(walker)).transpose()?;
        let ground_velocity = state.map_or(Vec3::ZERO, |state| state.ground_velocity());
        let (mut hardest, mut on_parts, mut is_pressed) = (None::<(f32, usize, Contact)>, Vec3::ZERO, false);
        let dynamic = self.limbs.iter().filter(|limb| limb.is_dynamic).map(|limb| limb.body);
        for contact in dynamic.chain(walker).flat_map(|body| self.pushes_on(body, physics)) {
            let (body, point) = (contact.collider.body, contact.points()[0]);
            let (part, is_on_walker) = (self.part_at(body, point, anatomy), Some(body) == walker);
            on_parts += contact.normal * if is_on_walker { 0.0 } else { contact.impulse };
            is_pressed |= is_on_walker;
            // Running into something is no blow. A contact brakes what is about to arrive, so one may take two steps.
            let own = if is_on_walker {
                0.0
            } else {
                (self.limbs[part].goal_motion[0] - ground_velocity).dot(contact.normal)
            };
            let strength = contact.impulse * (1.0 + own / contact.speed.max(LEAST_SPEED)).clamp(0.0, 1.0);
            if (contact.speed > LEAST_SPEED || earlier > 0.0) && hardest.is_none_or(|(most, ..)| strength > most) {
                hardest = Some((strength, part, contact));
            }
        }
        let least = LEAST_SEVERITY * self.knock_down_impulse(anatomy);
        let hardest = hardest.filter(|&(strength, ..)| self.settings.reacts && strength > least);
        if let Some((strength, part, contact)) = hardest {
            self.last_blow = if contact.speed > LEAST_SPEED { strength } else { 0.0 };
            self.react(anatomy, part, strength + earlier);
        }
        let lag = physics.state(self.limbs[0].body)?.pose.position.distance(self.limbs[0].goal_in_world.position);
        let is_overpowered =
            on_parts != Vec3::ZERO && lag > OVERPOWERED * self.size && !self.is_helped_up() && !self.is_balanced();
        let is_crushed = is_pressed && state.is_some_and(|state| state.crushed());
        if (is_overpowered || is_crushed) && self.settings.reacts && self.settings.knock_down_speed.is_some() {
            self.knock_down();
            self.hand_over(anatomy, physics)?;
        }

        let Some(walker) = walker else { return Ok(()) };
        if self.is_down() {
            // It falls from where the solve has pushed its walker.
            let push = place - self.aimed_at;
            for body in self.bodies() {
                let mut state = physics.state(body)?;
                (state.pose.position, state.asleep) = (state.pose.position + push, false);
                physics.set_state(body, &state)?;
            }
            self.carry(&push.into());
        } else {
            physics.knock_back(walker, on_parts.with_y(0.0))?;
        }
        let Some((strength, part, contact)) = hardest else { return Ok(()) };
        let mut impulse = contact.normal * strength;
        if contact.collider.body == walker {
            impulse = contact.normal * (strength - on_parts.dot(contact.normal)).clamp(0.0, strength);
            self.take_blow(anatomy, Blow { part, impulse, point: Some(contact.points()[0]) }, physics)?;
        }
        // The walker has the blow too, and takes a body that stays up along.
        let carried = if self.is_down() { Vec3::ZERO } else { impulse.with_y(0.0) };
        self.spread(anatomy, -carried, Some(anatomy.mass()), physics)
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
