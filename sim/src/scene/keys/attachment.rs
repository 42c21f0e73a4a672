//! The `attachments` list.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use sinew::hecs::{Entity, World};
use sinew::{Attachment, Isometry, Seat, Simulation, StableId};

use crate::body::Kind;
use crate::error::Fault;
use crate::reader::{Placed, PoseKeys, Positive, Vector};
use crate::scene::character::joint_index;
use crate::scene::{Group, KeyContext, SceneKey, Spawner, Target};

/// Has one thing go with another, or with one of its bones.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct AttachmentKeys {
    /// The name of a body, walker or character.
    target: Placed<String>,
    /// The name of what it goes with.
    parent: Placed<String>,
    /// A bone of the parent, in place of its own frame.
    bone: Option<Placed<String>>,
    #[serde(flatten)]
    offset: PoseKeys,
    /// In N. With it, a dynamic body is carried and not fixed, so walls stop it.
    max_force: Option<Positive>,
    /// In metres. A carried body that is further from its place is dropped.
    max_gap: Option<Positive>,
    seat: Option<Placed<SeatKeys>>,
    /// It is attached before this step, and otherwise at the start.
    #[schemars(range(min = 1))]
    from: Option<u32>,
    /// It is let go before this step.
    #[schemars(range(min = 1))]
    until: Option<u32>,
}

/// Has a humanoid sit, with the attachment's `position` on the floor under its hips.
#[derive(Deserialize, JsonSchema)]
struct SeatKeys {
    /// Of its hips over that floor, in metres.
    height: Option<Positive>,
    /// Whether it holds a steering wheel; true unless given.
    steers: Option<bool>,
    /// That wheel's centre, from the floor under its hips.
    steering_wheel: Option<Vector>,
    /// The change of velocity in a crash that throws it out, in m/s; 8 unless given.
    throw_speed: Option<Positive>,
}

impl SeatKeys {
    fn build(&self) -> Seat {
        let mut seat = if self.steers == Some(false) { Seat::passenger() } else { Seat::driver() };
        (seat.height, seat.steering_wheel) = (self.height.map(f32::from), self.steering_wheel.map(|it| it.0));
        seat.throw_speed(self.throw_speed.map(f32::from).or(seat.throw_speed))
    }
}

#[derive(Debug)]
struct Entry {
    /// Where the scene's text has it.
    offset: usize,
    target: StableId,
    parent: StableId,
    /// With no parent yet.
    attachment: Attachment,
    seat: Option<Seat>,
    /// Steps, with 0 for the start.
    from: u64,
    until: u64,
}

impl Entry {
    fn new(keys: &Placed<AttachmentKeys>, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let (target, parent) = (posed(&keys.target, scene)?, posed(&keys.parent, scene)?);
        let mut attachment = Attachment::to(Entity::DANGLING)
            .offset(Isometry::new(keys.offset.position.0.as_vec3(), keys.offset.rotation.0));
        if let Some(bone) = &keys.bone {
            if parent.group != Group::Character {
                return Err(bone.fault(format!("`{}` is a {}, so it has no bones", parent.name, parent.group.noun())));
            }
            attachment.bone = Some(joint_index(bone, &scene.scene.characters[parent.index].template.model)?);
        }
        attachment.max_force = keys.max_force.map(f32::from);
        attachment.max_gap = keys.max_gap.map_or(attachment.max_gap, f32::from);
        if keys.max_force.is_some() && scene.body_spec(&keys.target)?.options.kind != Kind::Dynamic {
            return Err(keys.fault(format!("`max_force` needs `{}` to be dynamic", target.name)));
        }
        if keys.max_gap.is_some() && keys.max_force.is_none() {
            return Err(keys.fault("`max_gap` needs `max_force`"));
        }
        if let Some(seat) = keys.seat.as_ref().filter(|_| target.group != Group::Character) {
            return Err(seat.fault(format!(
                "`{}` is a {}, and only a character can sit",
                target.name,
                target.group.noun()
            )));
        }
        let (from, until) = (keys.from.map_or(0, u64::from), keys.until.map_or(u64::MAX, u64::from));
        if until <= from {
            return Err(keys.fault("`until` must be later than `from`"));
        }
        Ok(Self {
            offset: keys.place.value,
            target: scene.id(&target),
            parent: scene.id(&parent),
            attachment,
            seat: keys.seat.as_ref().map(|seat| seat.build()),
            from,
            until,
        })
    }

    fn attach(&self, world: &mut World, find: impl Fn(StableId) -> Option<Entity>) -> Result<(), Fault> {
        let found = |id| find(id).filter(|&entity| world.contains(entity));
        let removed = || Fault::new(self.offset, format!("its target or parent is removed before step {}", self.from));
        let (target, mut attachment) = (found(self.target).ok_or_else(removed)?, self.attachment);
        attachment.parent = found(self.parent).ok_or_else(removed)?;
        match self.seat {
            Some(seat) => world.insert_one(target, seat)?,
            None => _ = world.remove_one::<Seat>(target),
        }
        Ok(world.insert_one(target, attachment)?)
    }
}

fn posed(name: &Placed<String>, scene: &KeyContext<'_>) -> Result<Target, Fault> {
    match scene.scene.names.target(name)? {
        target if target.group == Group::Joint => {
            Err(name.fault(format!("`{}` is a joint, which has no pose", target.name)))
        }
        target if target.group == Group::Soft => {
            Err(name.fault(format!("`{}` is a soft body; give it `pins`", target.name)))
        }
        target => Ok(target),
    }
}

/// By their targets, each in the scene's order.
#[derive(Debug, Default)]
pub(crate) struct Attachments(BTreeMap<StableId, Vec<Entry>>);

impl Attachments {
    /// Whether it is ever attached.
    pub fn moves(&self, id: StableId) -> bool {
        self.0.contains_key(&id)
    }

    /// Whether it is ever attached rigidly, and so may be taken through walls.
    pub fn fixes(&self, id: StableId) -> bool {
        self.0.get(&id).is_some_and(|own| own.iter().any(|entry| entry.attachment.max_force.is_none()))
    }

    /// Whether the two are ever of one family, whose members pass through one another.
    pub fn relates(&self, first: StableId, second: StableId) -> bool {
        let [first, second] = [first, second].map(|id| self.lineage(id, |_| true));
        first.iter().any(|ancestor| second.contains(ancestor))
    }

    /// An id, and all that it goes with by the entries that count.
    fn lineage(&self, id: StableId, counts: impl Fn(&Entry) -> bool) -> Vec<StableId> {
        let (mut found, mut next) = (vec![id], 0);
        while let Some(id) = found.get(next) {
            for entry in self.0.get(id).into_iter().flatten().filter(|entry| counts(entry)) {
                if !found.contains(&entry.parent) {
                    found.push(entry.parent);
                }
            }
            next += 1;
        }
        found
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.values().flatten()
    }
}

impl SceneKey for Attachments {
    const NAME: &str = "attachments";
    type Value = Vec<Placed<AttachmentKeys>>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let mut all = Self::default();
        for keys in &list {
            let new = Entry::new(keys, scene)?;
            let own = all.0.entry(new.target).or_default();
            if own.iter().any(|other| other.from < new.until && new.from < other.until) {
                return Err(keys.fault(format!("`{}` is attached already at that time", keys.target.value)));
            }
            own.push(new);
        }
        let closes_a_cycle = |entry: &&Entry| {
            all.lineage(entry.parent, |other| (other.from..other.until).contains(&entry.from)).contains(&entry.target)
        };
        let cycle =
            all.entries().find(closes_a_cycle).map(|entry| Fault::new(entry.offset, sinew::Error::AttachmentCycle));
        cycle.map_or(Ok(all), Err)
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        for entry in self.entries().filter(|entry| entry.from == 0) {
            let (target, parent) = (spawner.entity(entry.target)?, spawner.entity(entry.parent)?);
            entry.attach(spawner.world, |id| Some(if id == entry.target { target } else { parent }))?;
        }
        Ok(())
    }

    fn before_step(&self, step: u64, world: &mut World, sim: &mut Simulation) -> Result<(), Fault> {
        for target in self.entries().filter(|entry| entry.until == step).filter_map(|entry| sim.entity(entry.target)) {
            // It may have been dropped or removed already.
            _ = world.remove_one::<Attachment>(target);
        }
        self.entries().filter(|entry| entry.from == step).try_for_each(|entry| entry.attach(world, |id| sim.entity(id)))
    }
}
