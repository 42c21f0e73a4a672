//! What happened in the latest steps, by entity.

use hecs::Entity;
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_physics::{self as physics, BodyId};

use crate::{Simulation, StableId};

/// Something that happened in a step.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The step, from 1.
    pub step: u64,
    /// Whether that step had been taken before and was undone by a restore.
    pub replay: bool,
    /// What happened.
    pub kind: EventKind,
}

/// What an [`Event`] reports. Contacts raise events only if one of their bodies has [`events`](crate::Body::events) on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    /// Two colliders began to touch.
    Begin(Touch),
    /// They parted, or one was removed. Each begin gets exactly one end, and sleep ends nothing.
    End(Touch),
    /// They struck each other.
    Hit(Touch),
    /// A collider entered a sensor.
    Enter(Touch),
    /// It left the sensor, or one was removed.
    Exit(Touch),
    /// A joint broke. Its entity stays, and joins nothing any more.
    #[non_exhaustive]
    JointBroke {
        /// The entity that has the [`Connection`](crate::Connection).
        entity: Entity,
        /// In N.
        force: Vec3,
        /// In N·m.
        torque: Vec3,
    },
    /// A character's clip passed one of its events.
    #[non_exhaustive]
    Animation {
        /// The character.
        entity: Entity,
        /// The clip's event.
        event: sinew_anim::Event,
    },
}

/// Two colliders that meet.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Touch {
    /// The two entities. At an end, one may have been despawned.
    pub entities: [Entity; 2],
    /// Their stable ids.
    pub ids: [StableId; 2],
    /// Each collider's place among its body's.
    pub colliders: [u32; 2],
    /// For each that is a part of a character's ragdoll, its joint.
    pub joints: [Option<usize>; 2],
    /// In world space.
    pub point: Vec3,
    /// From the first to the second, in world axes.
    pub normal: Vec3,
    /// In N·s.
    pub impulse: f32,
    /// How fast they approached, in m/s.
    pub speed: f32,
}

/// A removed body, whose contacts have yet to be ended.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Departed {
    body: BodyId,
    id: StableId,
    #[serde(skip)]
    entity: Option<Entity>,
    /// Whether a step has ended since.
    is_old: bool,
}

#[derive(Default)]
pub(crate) struct Events {
    pub list: Vec<Event>,
    pub departed: Vec<Departed>,
    /// The number of the step under way, and whether it is a replay.
    pub stamp: (u64, bool),
}

impl Events {
    fn add(&mut self, kind: EventKind) {
        let (step, replay) = self.stamp;
        self.list.push(Event { step, replay, kind });
    }

    pub fn add_animation(&mut self, entity: Entity, events: &[sinew_anim::Event]) {
        events.iter().for_each(|event| self.add(EventKind::Animation { entity, event: event.clone() }));
    }

    pub fn note_removal(&mut self, body: BodyId, id: StableId, entity: Entity) {
        self.departed.push(Departed { body, id, entity: Some(entity), is_old: false });
    }
}

impl Simulation {
    /// The events of the steps that the latest [`advance`](Self::advance) or [`step`](Self::step) took, in an order
    /// that is the same on every machine.
    pub fn events(&self) -> &[Event] {
        &self.events.list
    }

    pub(crate) fn raise_physics_events(&mut self) {
        self.events.departed.sort_unstable_by_key(|departed| departed.body);
        for event in self.physics.events() {
            let (Some(a), Some(b)) = (self.owner_of(event.a.body), self.owner_of(event.b.body)) else { continue };
            let touch = Touch {
                entities: [a.0, b.0],
                ids: [a.1, b.1],
                colliders: [event.a.index, event.b.index],
                joints: [event.a.body, event.b.body].map(|body| self.bone_of_body(body).map(|(_, joint)| joint)),
                point: event.point,
                normal: event.normal,
                impulse: event.impulse,
                speed: event.speed,
            };
            self.events.add(match event.kind {
                physics::EventKind::Begin => EventKind::Begin(touch),
                physics::EventKind::End => EventKind::End(touch),
                physics::EventKind::Hit => EventKind::Hit(touch),
                physics::EventKind::Enter => EventKind::Enter(touch),
                physics::EventKind::Exit => EventKind::Exit(touch),
                _ => continue,
            });
        }
        // A body that a system removed in the middle of this step may have its ends in the next.
        self.events.departed.retain_mut(|departed| !std::mem::replace(&mut departed.is_old, true));

        for broken in self.physics.broken_joints() {
            if let Some(slot) = self.registry.slot_of_joint(broken.joint) {
                let entity = self.registry.entity(slot);
                self.events.add(EventKind::JointBroke { entity, force: broken.force, torque: broken.torque });
            }
        }
    }

    fn owner_of(&self, body: BodyId) -> Option<(Entity, StableId)> {
        if let Some(entity) = self.entity_of_body(body) {
            return Some((entity, self.id(entity).ok()?));
        }
        let departed = &self.events.departed;
        let found = departed[departed.binary_search_by_key(&body, |departed| departed.body).ok()?];
        Some((found.entity.unwrap_or(Entity::DANGLING), found.id))
    }
}
