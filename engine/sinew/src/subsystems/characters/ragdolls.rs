//! Ragdolls by entity.

use hecs::Entity;
use sinew_anim::Animator;
use sinew_character::{Anatomy, Mode, Ragdoll};
use sinew_core::Position;
use sinew_core::glam::Vec3;
use sinew_physics::{BodyId, Physics, View};

use super::features::Fitted;
use super::{Characters, Instance};
use crate::host::{Parts, Registry};
use crate::{Context, Error, Simulation, StableId};

impl Simulation {
    /// A character's ragdoll: its bodies, and whether it is down, rising or asleep.
    pub fn ragdoll(&self, entity: Entity) -> Result<&Ragdoll, Error> {
        self.characters().roster.instances[self.character_index(entity)?]
            .dynamics
            .ragdoll
            .as_ref()
            .ok_or(Error::Missing { entity, part: "ragdoll" })
    }

    /// The parts of a character that has a ragdoll, hit boxes, springs or cloth.
    pub fn anatomy(&self, entity: Entity) -> Result<&Anatomy, Error> {
        self.characters().roster.instances[self.character_index(entity)?]
            .fitted
            .anatomy
            .as_ref()
            .ok_or(Error::Missing { entity, part: "anatomy" })
    }

    /// Works on a ragdoll and the part that carries `joint`. A joint above all parts stands for the root.
    pub(super) fn with_ragdoll(
        &mut self,
        entity: Entity,
        joint: Option<usize>,
        work: impl FnOnce(&mut Ragdoll, &Anatomy, usize, &mut View<&mut Physics>) -> Result<(), sinew_character::Error>,
    ) -> Result<(), Error> {
        self.edit_character(entity, |instance, _, cx| {
            let physics = &mut cx.physics_mut().seen_from_mut(instance.dynamics.site);
            let (ragdoll, anatomy, _) = instance.ragdoll().ok_or(Error::Missing { entity, part: "ragdoll" })?;
            if joint.is_some_and(|joint| joint >= anatomy.skeleton().joint_count()) {
                return Err(Error::Missing { entity, part: "such joint" });
            }
            Ok(work(ragdoll, anatomy, joint.and_then(|joint| anatomy.part_of(joint)).unwrap_or(0), physics)?)
        })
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
        self.change_mode(entity, None, mode, 1.0)
    }

    /// Sets how the part that carries `joint` is driven, with all that hangs from it. `weight` is how much of their
    /// physical pose shows, from 0 to 1.
    pub fn set_part_mode(&mut self, entity: Entity, joint: usize, mode: Mode, weight: f32) -> Result<(), Error> {
        self.change_mode(entity, Some(joint), mode, weight)
    }

    fn change_mode(&mut self, entity: Entity, joint: Option<usize>, mode: Mode, weight: f32) -> Result<(), Error> {
        let was_balanced = self.ragdoll(entity)?.is_balanced();
        if mode == Mode::Balanced {
            let features = &self.characters().roster.instances[self.character_index(entity)?].features;
            features.policy().check(self.anatomy(entity)?)?;
        }
        self.with_ragdoll(entity, joint, |ragdoll, anatomy, part, physics| {
            ragdoll.set_mode(anatomy, part, mode, weight)?;
            // Its walker must not miss a step, nor take one more.
            if was_balanced || ragdoll.is_balanced() { ragdoll.park_walker(physics) } else { Ok(()) }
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
        self.strike_at(entity, joint, impulse.into(), point.map(Position::from))
    }

    pub(crate) fn strike_at(
        &mut self,
        entity: Entity,
        joint: Option<usize>,
        impulse: Vec3,
        point: Option<Position>,
    ) -> Result<(), Error> {
        self.with_ragdoll(entity, joint, |ragdoll, anatomy, part, physics| {
            let (impulse, point) = (physics.vector_in_frame(impulse), point.map(|point| physics.point_in_frame(point)));
            ragdoll.strike(anatomy, part, impulse, point, physics)
        })
    }

    /// Has a character that is down get up as soon as it can. Until then it may be [pinned](Ragdoll::is_pinned).
    pub fn get_up(&mut self, entity: Entity) -> Result<(), Error> {
        self.with_ragdoll(entity, None, |ragdoll, _, _, _| {
            ragdoll.get_up();
            Ok(())
        })
    }

    /// The character whose ragdoll has a body, with the joint of that part.
    pub fn bone_of_body(&self, body: BodyId) -> Option<(Entity, usize)> {
        // A ragdoll's bodies have no record, which rules out most bodies at once.
        if self.registry().slot_of_body(body).is_some() {
            return None;
        }
        let instance = self.characters().roster.get(StableId(self.physics().body(body).ok()?.user_data))?;
        let part = instance.dynamics.ragdoll.as_ref()?.bodies().position(|own| own == body)?;
        Some((self.registry().entity(instance.slot), instance.fitted.anatomy.as_ref()?.parts()[part].bone))
    }

    /// The body and the joint of the part of a ragdoll whose surface is nearest to a point.
    pub(crate) fn nearest_part(&self, entity: Entity, point: Position) -> Option<(BodyId, usize)> {
        let instance = &self.characters().roster.instances[self.character_index(entity).ok()?];
        let parts = instance.dynamics.ragdoll.as_ref()?.bodies().zip(instance.fitted.anatomy.as_ref()?.parts());
        let gaps = parts.filter_map(|(body, part)| {
            let capsule = part
                .capsule
                .scaled(instance.placement.scale.x)
                .moved(&self.physics().precise_pose(body)?.relative_to(point.0));
            Some((capsule.distance_to(Vec3::ZERO), body, part.bone))
        });
        gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, body, joint)| (body, joint))
    }
}

impl Characters {
    /// Whether a body is about to touch one that it must not push without limit.
    ///
    /// Ragdolls that only yield do not count, or a crowd would keep itself powered.
    pub(crate) fn meets_a_dynamic_body(&self, body: BodyId, physics: &Physics, registry: &Registry) -> bool {
        let ragdoll_of = |body: BodyId| {
            let id = physics.body(body).ok().filter(|_| registry.slot_of_body(body).is_none())?.user_data;
            Some((id, self.roster.get(StableId(id))?.dynamics.ragdoll.as_ref()?))
        };
        let counts = |other: BodyId| {
            let is_own = |id| ragdoll_of(body).is_some_and(|(own, _)| own == id);
            physics.mass(other).is_ok_and(f32::is_finite)
                && ragdoll_of(other).is_none_or(|(id, ragdoll)| !is_own(id) && !ragdoll.is_yielding())
        };
        physics.coming_contacts(body).is_ok_and(|mut others| others.any(counts))
    }

    /// Has a character's ragdoll, if any, yield. It says whether that has changed its bodies.
    pub(crate) fn give_way(&mut self, cx: &mut Context<'_>, id: StableId) -> Result<bool, Error> {
        let seconds = cx.clock().step_seconds();
        let Parts { physics, registry, .. } = cx.parts();
        self.roster.get_mut(id).map_or(Ok(false), |instance| instance.give_way(physics, registry, seconds))
    }
}

impl Instance {
    pub(super) fn ragdoll(&mut self) -> Option<(&mut Ragdoll, &Anatomy, &mut sinew_core::Transform)> {
        Some((self.dynamics.ragdoll.as_mut()?, self.fitted.anatomy.as_ref()?, &mut self.placement))
    }

    pub(super) fn aim(&mut self, animator: &mut Animator, physics: &Physics, seconds: f32) {
        let (physics, root_velocity) = (physics.seen_from(self.dynamics.site), self.root_velocity);
        if let Some((ragdoll, anatomy, placement)) = self.ragdoll() {
            ragdoll.aim(anatomy, (animator, placement), physics, (root_velocity, seconds));
        }
    }

    pub(super) fn drive(&mut self, physics: &mut Physics, registry: &Registry, seconds: f32) -> Result<(), Error> {
        let is_scenery = self.scenery(physics, registry);
        let physics = &mut physics.seen_from_mut(self.dynamics.site);
        let Some((ragdoll, anatomy, _)) = self.ragdoll() else { return Ok(()) };
        Ok(ragdoll.drive(anatomy, physics, &is_scenery, seconds)?)
    }

    /// Has its ragdoll, if any, yield. It says whether that has changed its bodies.
    pub(super) fn give_way(&mut self, physics: &mut Physics, registry: &Registry, seconds: f32) -> Result<bool, Error> {
        let is_scenery = self.scenery(physics, registry);
        let physics = &mut physics.seen_from_mut(self.dynamics.site);
        let Some((ragdoll, anatomy, _)) = self.ragdoll() else { return Ok(false) };
        Ok(ragdoll.give_way(anatomy, physics, &is_scenery, seconds)?)
    }

    pub(super) fn settle(&mut self, animator: &mut Animator, physics: &Physics, registry: &Registry, seconds: f32) {
        let (is_scenery, Fitted { anatomy, get_up }) = (self.scenery(physics, registry), &self.fitted);
        let physics = physics.seen_from(self.dynamics.site);
        if let Some((ragdoll, anatomy)) = self.dynamics.ragdoll.as_mut().zip(anatomy.as_ref()) {
            let around = (&is_scenery as _, self.is_wet);
            self.settled = ragdoll.settle((anatomy, get_up), (animator, &mut self.placement), physics, around, seconds);
        }
    }

    pub(super) fn finish(&mut self, cx: &mut Context<'_>) -> Result<(), Error> {
        let Some(ragdoll) = &self.dynamics.ragdoll else { return Ok(()) };
        let leads = !ragdoll.is_down() && ragdoll.has_parked_walker();
        let was_passive = ragdoll.is_passive();
        let Parts { physics, registry, drawing, .. } = cx.parts();
        let begins_to_rise = std::mem::replace(&mut self.settled, Ok(false))?;
        if begins_to_rise {
            drawing.place(self.slot, self.world_pose());
        } else {
            drawing.restate(self.slot, self.world_pose());
        }
        let own = registry.record(self.slot).body.filter(|&body| leads && !physics.is_walker(body));
        own.map_or(Ok(()), |body| physics.place(body, self.world_pose()))?;
        let physics = &mut physics.seen_from_mut(self.dynamics.site);
        let Some((ragdoll, anatomy, placement)) = self.ragdoll() else { return Ok(()) };
        ragdoll.finish(anatomy, placement, physics)?;
        if !(was_passive && ragdoll.is_passive()) {
            // Its `Velocity` is its parts', and it may move its own body.
            cx.note_edit(self.slot);
        }
        Ok(())
    }
}
