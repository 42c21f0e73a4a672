//! Ragdolls by entity.

use hecs::Entity;
use sinew_anim::Animator;
use sinew_character::{Anatomy, Mode, Ragdoll};
use sinew_core::Isometry;
use sinew_core::glam::Vec3;
use sinew_physics::{BodyId, Physics};

use super::Figure;
use crate::drawing::Drawing;
use crate::registry::Registry;
use crate::{Error, Simulation, StableId};

/// How far below a body that lies the ground is sought, in its own metres.
const GROUND_DEPTH: f32 = 1.0;

impl Simulation {
    /// A character's ragdoll: its bodies, and whether it is down, rising or asleep.
    pub fn ragdoll(&self, entity: Entity) -> Result<&Ragdoll, Error> {
        self.cast.figures[self.cast_index(entity)?]
            .life
            .ragdoll
            .as_ref()
            .ok_or(Error::Missing { entity, part: "ragdoll" })
    }

    /// The parts of a character that has a ragdoll, hit boxes, springs or cloth.
    pub fn anatomy(&self, entity: Entity) -> Result<&Anatomy, Error> {
        self.cast.figures[self.cast_index(entity)?]
            .gear
            .anatomy
            .as_ref()
            .ok_or(Error::Missing { entity, part: "anatomy" })
    }

    /// Works on a ragdoll and the part that carries `joint`. A joint above all parts stands for the root.
    fn with_ragdoll(
        &mut self,
        entity: Entity,
        joint: Option<usize>,
        work: impl FnOnce(&mut Ragdoll, &Anatomy, usize, &mut Physics) -> Result<(), sinew_character::Error>,
    ) -> Result<(), Error> {
        let index = self.cast_index(entity)?;
        let (ragdoll, anatomy, _) =
            self.cast.figures[index].ragdoll().ok_or(Error::Missing { entity, part: "ragdoll" })?;
        if joint.is_some_and(|joint| joint >= anatomy.skeleton().joint_count()) {
            return Err(Error::Missing { entity, part: "such joint" });
        }
        Ok(work(ragdoll, anatomy, joint.and_then(|joint| anatomy.part_of(joint)).unwrap_or(0), &mut self.physics)?)
    }

    /// Sets how a character's whole ragdoll is driven. The hand-over keeps its pose and velocity.
    ///
    /// ```
    /// # use sinew::{Character, Collider, Mode, Shape, Simulation, Transform, anim::humanoid, hecs};
    /// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
    /// world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([9.0, 0.5, 9.0])?)));
    /// let hero = world.spawn((Character::new(&humanoid::model()).clip("idle")?.ragdoll(Mode::Animated),));
    /// sim.step(&mut world)?;
    /// sim.set_mode(hero, Mode::Limp)?;
    /// while !sim.ragdoll(hero)?.is_asleep(sim.physics()) {
    ///     sim.step(&mut world)?;
    /// }
    /// sim.get_up(hero)?;
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn set_mode(&mut self, entity: Entity, mode: Mode) -> Result<(), Error> {
        self.with_ragdoll(entity, None, |ragdoll, anatomy, root, _| ragdoll.set_mode(anatomy, root, mode, 1.0))
    }

    /// Sets how the part that carries `joint` is driven, with all that hangs from it. `weight` is how much of their
    /// physical pose shows, from 0 to 1.
    pub fn set_part_mode(&mut self, entity: Entity, joint: usize, mode: Mode, weight: f32) -> Result<(), Error> {
        self.with_ragdoll(entity, Some(joint), |ragdoll, anatomy, part, _| {
            ragdoll.set_mode(anatomy, part, mode, weight)
        })
    }

    /// Strikes the part that carries `joint`, or else the hips, with an impulse in N·s. A hard blow knocks down.
    pub fn strike(
        &mut self,
        entity: Entity,
        joint: Option<usize>,
        impulse: impl Into<Vec3>,
        point: Option<Vec3>,
    ) -> Result<(), Error> {
        self.with_ragdoll(entity, joint, |ragdoll, anatomy, part, physics| {
            ragdoll.strike(anatomy, part, impulse.into(), point, physics)
        })
    }

    /// Has a character that is down get up from where it lies.
    pub fn get_up(&mut self, entity: Entity) -> Result<(), Error> {
        self.with_ragdoll(entity, None, |ragdoll, _, _, _| {
            ragdoll.get_up();
            Ok(())
        })
    }

    /// The character whose ragdoll has a body, with the joint of that part.
    pub fn bone_of_body(&self, body: BodyId) -> Option<(Entity, usize)> {
        // A ragdoll's bodies have no record, which rules out most bodies at once.
        if self.registry.slot_of_body(body).is_some() {
            return None;
        }
        let figure = self.cast.figure(StableId(self.physics.body(body).ok()?.user_data))?;
        let part = figure.life.ragdoll.as_ref()?.bodies().position(|own| own == body)?;
        Some((self.registry.entity(figure.slot), figure.gear.anatomy.as_ref()?.parts()[part].bone))
    }

    /// Gives a character that has just joined its ragdoll's bodies.
    pub(crate) fn embody(&mut self, id: StableId, body: Option<BodyId>) -> Result<(), Error> {
        let Ok(index) = self.cast.search(id) else { return Ok(()) };
        let (figure, pose) = (&mut self.cast.figures[index], self.cast.animators[index].model_pose());
        if let (Some(settings), Some(anatomy)) = (figure.outfit.ragdoll, &figure.gear.anatomy) {
            figure.life.ragdoll =
                Some(Ragdoll::new(anatomy, settings, (pose, &figure.placement), id.0, &mut self.physics)?);
        }
        figure.record_capsules(pose);
        self.cast.targets.clear();
        self.attach_ragdoll(id, body)
    }

    /// Tells a character's ragdoll, if any, of its entity's body or walker.
    pub(crate) fn attach_ragdoll(&mut self, id: StableId, body: Option<BodyId>) -> Result<(), Error> {
        let ragdoll = self.cast.figure_mut(id).and_then(|figure| figure.life.ragdoll.as_mut());
        Ok(ragdoll.map_or(Ok(()), |ragdoll| ragdoll.attach(body, &mut self.physics))?)
    }

    /// Takes a character out, with its ragdoll's bodies.
    pub(crate) fn dismiss(&mut self, id: StableId, entity: Entity) {
        if let Some(ragdoll) = self.cast.figure(id).and_then(|figure| figure.life.ragdoll.as_ref()) {
            ragdoll.bodies().for_each(|body| self.events.note_removal(body, id, entity));
            ragdoll.remove(&mut self.physics);
        }
        let driven = self.cast.figure(id).filter(|figure| figure.style.root_motion);
        if let Some(body) = driven.and_then(|figure| self.registry.record(figure.slot).body) {
            // It may be gone, or be no walker.
            drop(self.physics.walk(body, Vec3::ZERO));
        }
        self.cast.remove(id);
        self.cast.cloths.retain(|worn| worn.wearer != id);
    }

    pub(crate) fn carry_cloth(&mut self, id: StableId, by: &Isometry) {
        self.cast.cloths.iter_mut().filter(|worn| worn.wearer == id).for_each(|worn| worn.state.carry(by));
    }

    /// Moves what an entity takes along when it is teleported.
    pub(crate) fn carry_belongings(&mut self, id: StableId, by: &Isometry) -> Result<(), Error> {
        self.carry_cloth(id, by);
        let Ok(index) = self.cast.search(id) else { return Ok(()) };
        self.cast.targets.clear();
        let figure = &mut self.cast.figures[index];
        figure.life.carry(by);
        Ok(figure.life.ragdoll.iter_mut().try_for_each(|ragdoll| ragdoll.carry(by, &mut self.physics))?)
    }
}

impl Figure {
    fn ragdoll(&mut self) -> Option<(&mut Ragdoll, &Anatomy, &mut sinew_core::Transform)> {
        Some((self.life.ragdoll.as_mut()?, self.gear.anatomy.as_ref()?, &mut self.placement))
    }

    pub(super) fn aim(&mut self, animator: &mut Animator, seconds: f32) {
        if let Some((ragdoll, anatomy, placement)) = self.ragdoll() {
            ragdoll.aim(anatomy, animator, placement, seconds);
        }
    }

    pub(super) fn drive(&mut self, physics: &mut Physics, seconds: f32) -> Result<(), Error> {
        Ok(self.ragdoll().map_or(Ok(()), |(ragdoll, anatomy, _)| ragdoll.drive(anatomy, physics, seconds))?)
    }

    pub(super) fn settle(&mut self, animator: &mut Animator, physics: &Physics, registry: &Registry, seconds: f32) {
        let (mut ragdoll, mut placement) = (self.life.ragdoll.take(), self.placement);
        if let Some((ragdoll, anatomy)) = ragdoll.as_mut().zip(self.gear.anatomy.as_ref()) {
            let ground = |point| self.ground_below(point, GROUND_DEPTH * self.placement.scale.y, physics, registry);
            self.settled =
                ragdoll.settle((anatomy, &self.gear.get_up), (animator, &mut placement), physics, ground, seconds);
        }
        (self.life.ragdoll, self.placement) = (ragdoll, placement);
    }

    pub(super) fn finish(
        &mut self,
        physics: &mut Physics,
        registry: &Registry,
        drawing: &mut Drawing,
    ) -> Result<(), Error> {
        if self.life.ragdoll.is_none() {
            return Ok(());
        }
        let begins_to_rise = std::mem::replace(&mut self.settled, Ok(false))?;
        if begins_to_rise {
            drawing.place(self.slot, self.pose());
            let own = registry.record(self.slot).body.filter(|&body| !physics.is_walker(body));
            own.map_or(Ok(()), |body| physics.teleport(body, self.pose()))?;
        } else {
            drawing.restate(self.slot, self.pose());
        }
        Ok(self
            .ragdoll()
            .map_or(Ok(()), |(ragdoll, anatomy, placement)| ragdoll.finish(anatomy, placement, physics))?)
    }
}
