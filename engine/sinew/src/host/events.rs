//! What happened in the latest steps, by entity.

use std::ops::Range;
use std::sync::Arc;

use hecs::Entity;
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Position, SimState};

use super::{Registry, Simulation};
use crate::StableId;

/// Times count this many for each step, of which the schedule uses a few for each stage.
const TICKS: u64 = 256;

fn nobody() -> Entity {
    Entity::DANGLING
}

fn neither() -> [Entity; 2] {
    [Entity::DANGLING; 2]
}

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
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
        #[serde(skip, default = "nobody")]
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
        #[serde(skip, default = "nobody")]
        entity: Entity,
        /// The clip's event.
        event: sinew_anim::Event,
    },
    /// A character's [warp](Simulation::warp) ended, by itself and not by a teleport or another warp.
    #[non_exhaustive]
    WarpEnded {
        /// The character.
        #[serde(skip, default = "nobody")]
        entity: Entity,
        /// Whether it ended before its time: the character left the state or one-shot that it was planned on, or fell,
        /// or the target's body has gone.
        is_cut_short: bool,
    },
    /// A subsystem of the game's [raised](crate::Context::raise) it.
    #[non_exhaustive]
    Custom {
        /// What it happened to.
        #[serde(skip, default = "nobody")]
        entity: Entity,
        /// What the subsystem calls it.
        name: Arc<str>,
        /// A number of the subsystem's.
        value: f32,
    },
    /// A walker arrived at its [`Goal`](crate::Goal), found it out of reach, or found a way after all.
    #[non_exhaustive]
    Progress {
        /// The walker.
        #[serde(skip, default = "nobody")]
        entity: Entity,
        /// How it stands now.
        progress: sinew_nav::Progress,
    },
    /// A [`Breakable`](crate::Breakable) body broke.
    #[non_exhaustive]
    Broke {
        /// It keeps what is left.
        #[serde(skip, default = "nobody")]
        entity: Entity,
        /// How many entities were spawned, each with a [`BrokeFrom`](crate::BrokeFrom).
        fragments: u32,
    },
    /// A crash threw a character out of its [`Seat`](crate::Seat).
    #[non_exhaustive]
    ThrownOut {
        /// The character.
        #[serde(skip, default = "nobody")]
        entity: Entity,
    },
    /// Some of a [`SoftBody`](crate::SoftBody)'s triangles or segments tore.
    #[non_exhaustive]
    Tore {
        /// The soft body.
        #[serde(skip, default = "nobody")]
        entity: Entity,
        /// How many.
        elements: u32,
    },
}

/// Two colliders that meet.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Touch {
    /// The two entities. At an end, one may have been despawned.
    #[serde(skip, default = "neither")]
    pub entities: [Entity; 2],
    /// Their stable ids.
    pub ids: [StableId; 2],
    /// Each collider's place among its body's.
    pub colliders: [u32; 2],
    /// For each that is a part of a character's ragdoll, its joint.
    pub joints: [Option<usize>; 2],
    /// In world space.
    pub point: Vec3,
    /// The same in `f64`.
    pub precise_point: Position,
    /// From the first to the second, in world axes.
    pub normal: Vec3,
    /// In N·s.
    pub impulse: f32,
    /// How fast they approached, in m/s.
    pub speed: f32,
}

impl EventKind {
    fn touch_mut(&mut self) -> Result<&mut Touch, &mut Entity> {
        match self {
            Self::Begin(touch) | Self::End(touch) | Self::Hit(touch) | Self::Enter(touch) | Self::Exit(touch) => {
                Ok(touch)
            }
            Self::JointBroke { entity, .. }
            | Self::Animation { entity, .. }
            | Self::WarpEnded { entity, .. }
            | Self::Progress { entity, .. }
            | Self::Broke { entity, .. }
            | Self::Tore { entity, .. }
            | Self::ThrownOut { entity, .. }
            | Self::Custom { entity, .. } => Err(entity),
        }
    }
}

/// When an event was raised, and for whom.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Stamp {
    time: u64,
    id: StableId,
}

/// The events that some system has yet to see, as a snapshot holds them.
pub(crate) type Unseen = Vec<(Stamp, EventKind)>;

/// Recent events in order of time. Whatever runs at one moment of every step sees the last step's length of them.
#[derive(Default)]
pub(crate) struct Events {
    list: Vec<Event>,
    stamps: Vec<Stamp>,
    /// What an event that is raised now is stamped with. Between steps it is the start of the next.
    now: u64,
    is_replay: bool,
    /// The times that the caller sees, and where those of the latest `step` or `advance` begin.
    visible: Range<u64>,
    call_start: u64,
    /// The end of what a frame's systems have seen, if there are any.
    presented: Option<u64>,
}

fn start_of(step: u64) -> u64 {
    step * TICKS
}

impl Events {
    pub fn add(&mut self, id: StableId, kind: EventKind) {
        self.list.push(Event { step: self.now / TICKS, replay: self.is_replay, kind });
        self.stamps.push(Stamp { time: self.now, id });
    }

    fn count_before(&self, time: u64) -> usize {
        self.stamps.partition_point(|stamp| stamp.time < time)
    }

    /// Begins a `step` or an `advance`, after so many steps.
    pub(super) fn begin_call(&mut self, steps: u64) {
        let oldest = self.presented.unwrap_or(u64::MAX).min(start_of(steps));
        // A panic may have left part of a step's.
        let kept = self.count_before(oldest)..self.count_before(start_of(steps + 1) + 1);
        self.list.truncate(kept.end);
        self.stamps.truncate(kept.end);
        self.list.drain(..kept.start);
        self.stamps.drain(..kept.start);
        self.call_start = start_of(steps + 1);
    }

    /// Comes to a moment of a step.
    #[inline]
    pub(super) fn enter(&mut self, step: u64, moment: u64, is_replay: bool) {
        (self.now, self.is_replay) = (start_of(step) + moment, is_replay);
        self.visible = self.now - TICKS..self.now;
    }

    /// Begins a frame, whose systems see all that has happened since the last.
    pub(super) fn enter_frame(&mut self, steps: u64, has_systems: bool) {
        self.now = start_of(steps + 1);
        self.visible = self.presented.unwrap_or(self.call_start)..self.now;
        self.presented = has_systems.then_some(self.now);
    }

    /// Goes back to the game.
    pub(super) fn leave(&mut self, steps: u64) {
        self.now = start_of(steps + 1);
        self.visible = self.call_start..self.now;
    }

    pub(super) fn unseen(&self, steps: u64) -> impl Iterator<Item = (Stamp, &EventKind)> {
        let first = self.count_before(start_of(steps));
        self.stamps[first..].iter().copied().zip(self.list[first..].iter().map(|event| &event.kind))
    }

    /// Whether what was read from a file can be the events after so many steps.
    pub(super) fn fits(unseen: &Unseen, steps: u64) -> bool {
        steps < u64::MAX / (2 * TICKS) && unseen.is_sorted_by_key(|(stamp, _)| stamp.time)
    }

    pub(super) fn restore(&mut self, unseen: &Unseen, steps: u64, is_replay: bool, registry: &Registry) {
        let entity_of = |id| registry.slot_of_id(id).map_or(Entity::DANGLING, |slot| registry.entity(slot));
        self.list.clear();
        self.stamps.clear();
        self.is_replay = is_replay;
        for (stamp, mut kind) in unseen.iter().cloned() {
            match kind.touch_mut() {
                Ok(touch) => touch.entities = touch.ids.map(entity_of),
                Err(entity) => *entity = entity_of(stamp.id),
            }
            self.now = stamp.time;
            self.add(stamp.id, kind);
        }
        self.call_start = start_of(steps + 1);
        self.presented = self.presented.and(Some(self.call_start));
        self.leave(steps);
    }

    pub(super) fn shift_origin(&mut self, origin: Vec3) {
        let touches = self.list.iter_mut().filter_map(|event| event.kind.touch_mut().ok());
        for touch in touches {
            touch.precise_point.shift_origin(origin);
            touch.point = touch.precise_point.0.as_vec3();
        }
    }
}

impl Simulation {
    /// The events of the steps that the latest [`advance`](Self::advance) or [`step`](Self::step) took, in an order
    /// that is the same on every machine.
    ///
    /// In a system or a pass, it gives those since that last ran, so that each is seen exactly once.
    pub fn events(&self) -> &[Event] {
        let (events, Range { start, end }) = (&self.events, &self.events.visible);
        events.list.get(events.count_before(*start)..events.count_before(*end)).unwrap_or_default()
    }
}
