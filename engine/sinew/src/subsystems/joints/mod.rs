//! Joints between entities: the `Connection` component.

pub(super) mod layers;
mod methods;

use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Patch, SimState, Stage};
use sinew_physics::{BodyId, Joint, JointId};

use crate::debug::Layer;
use crate::{Context, Edit, Error, EventKind, Identity, Member, Mirror, Registration, Simulation, StableId};
use crate::{Subsystem, When};

/// A joint between two entities' bodies. It may sit on one of them, or on an entity of its own.
///
/// ```
/// # use sinew::{Body, Collider, Connection, Joint, Shape, Simulation, Transform, hecs};
/// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
/// let bob = world.spawn((Transform::at(1.0, 0.0, 0.0), Body::dynamic(), Collider::new(Shape::sphere(0.1)?)));
/// world.spawn((Connection::to_world(bob, Joint::ball([0.0, 0.0, 0.0])),));
/// for _ in 0..30 {
///     sim.step(&mut world)?;
/// }
/// assert!((sim.pose(bob)?.position.length() - 1.0).abs() < 0.005);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Patch)]
#[non_exhaustive]
pub struct Connection {
    /// The first body, or `None` for the world.
    pub a: Option<Entity>,
    /// The second body.
    pub b: Entity,
    /// How they may move. Once it has joined, its frames are in the bodies' own spaces.
    #[patch(nested)]
    pub joint: Joint,
    /// Whether it has broken or lost a body, and so joins nothing. Clear it to join the bodies again.
    pub broken: bool,
}

impl Connection {
    /// Joins `b` to `a`.
    pub fn new(a: Entity, b: Entity, joint: Joint) -> Self {
        Self { a: Some(a), b, joint, broken: false }
    }

    /// Holds `b` to the world.
    pub fn to_world(b: Entity, joint: Joint) -> Self {
        Self { a: None, b, joint, broken: false }
    }
}

/// A `Connection` that joins nothing. A body that is gone has no id.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Broken {
    id: StableId,
    a: Option<Option<StableId>>,
    b: Option<StableId>,
    joint: Joint,
}

impl SimState for Broken {
    fn shift_origin(&mut self, origin: Vec3) {
        let [mut on_a, on_b] = self.joint.frames();
        if self.a.is_none() && self.joint.local_frames(on_a, on_b) == self.joint {
            on_a.shift_origin(origin);
            self.joint = self.joint.local_frames(on_a, on_b);
        }
    }
}

/// The joints that hold are in the physics world.
#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Joints {
    /// In order of id.
    #[state(shift)]
    broken: Vec<Broken>,
}

fn holding(sim: &Simulation, id: JointId) -> Option<Connection> {
    let ((a, b), joint) = (sim.physics().joint_bodies(id).ok()?, sim.physics().joint(id).ok()?);
    Some(Connection { a: a.and_then(|a| sim.entity_of_body(a)), b: sim.entity_of_body(b)?, joint, broken: false })
}

impl Mirror for Connection {
    const NAME: &str = "connection";
    const REFERS: bool = true;

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        sim.subsystem::<Joints>().ok()?.connection(sim, member)
    }

    fn identify(&self, identity: &mut Identity) {
        self.a.into_iter().chain([self.b]).for_each(|entity| _ = identity.refers_to(entity));
        identity.essence(&self.joint.kind()).detail(&self.joint);
    }
}

impl Joints {
    fn search(&self, id: StableId) -> Result<usize, usize> {
        self.broken.binary_search_by_key(&id, |broken| broken.id)
    }

    fn connection(&self, sim: &Simulation, member: Member) -> Option<Connection> {
        if let Some(id) = sim.record(member).joint {
            // A snapshot of version 1 does not say what a broken joint was.
            let unknown =
                || Connection { broken: true, ..Connection::to_world(Entity::DANGLING, Joint::ball(Vec3::ZERO)) };
            return Some(holding(sim, id).unwrap_or_else(unknown));
        }
        let Broken { a, b, joint, .. } = self.broken[self.search(member.id).ok()?];
        let entity = |id: Option<StableId>| id.and_then(|id| sim.entity(id)).unwrap_or(Entity::DANGLING);
        Some(Connection { a: a.map(entity), b: entity(b), joint, broken: true })
    }

    /// Leaves an entity with a joint of the physics world, or a broken one, or neither.
    fn replace(&mut self, cx: &mut Context<'_>, member: Member, id: Option<JointId>, broken: Option<Connection>) {
        if let Some(old) = cx.record(member).joint.filter(|&old| cx.physics().contains_joint(old)) {
            cx.physics_mut().remove_joint(old).expect("the joint exists");
        }
        cx.edit_record(member, |record| record.joint = id);
        let id_of = |entity| cx.id(entity).ok();
        let broken = broken.map(|it| Broken { id: member.id, a: it.a.map(id_of), b: id_of(it.b), joint: it.joint });
        let place = self.search(member.id).map_or_else(|index| index..index, |index| index..index + 1);
        self.broken.splice(place, broken);
    }

    /// Before a body is removed, keeps what its joints were.
    pub fn break_those_of(&mut self, cx: &mut Context<'_>, body: BodyId) -> Result<(), Error> {
        let with_slot = |id| Some((id, cx.registry().slot_of_joint(id)?));
        let joints = Vec::from_iter(cx.physics().joints_of(body)?.filter_map(with_slot));
        for (id, slot) in joints {
            let (member, connection) = (cx.registry().member(slot), holding(cx, id));
            // The physics world removes them all at once.
            cx.edit_record(member, |record| record.joint = None);
            self.replace(cx, member, None, connection);
        }
        Ok(())
    }

    fn raise_breaks(&mut self, cx: &mut Context<'_>, world: &mut World) -> Result<(), Error> {
        for index in 0..cx.physics().broken_joints().len() {
            let broken = cx.physics().broken_joints()[index];
            let Some(slot) = cx.registry().slot_of_joint(broken.joint) else { continue };
            let Member { entity, id, .. } = cx.registry().member(slot);
            cx.parts().events.add(id, EventKind::JointBroke { entity, force: broken.force, torque: broken.torque });
            let shown = world.get::<&Connection>(entity).ok().map(|connection| *connection);
            self.replace(cx, cx.registry().member(slot), None, shown);
        }
        Ok(())
    }
}

impl Subsystem for Joints {
    const NAME: &str = "sinew/joints";

    fn register(registration: &mut Registration<Self>) {
        registration.mirror::<Connection>().pass(When::After(Stage::Solve), Self::raise_breaks).layer(Layer::JOINTS);
    }

    fn link(&mut self, cx: &mut Context<'_>, world: &mut World, edit: &Edit) -> Result<(), Error> {
        let Some(change) = edit.change::<Connection>(world) else { return Ok(()) };
        let (member, live) = (edit.member, self.connection(cx, edit.member));
        match change.over(live) {
            Some(Connection { a, b, joint, broken: false }) => {
                if live.is_some_and(|live| (live.a, live.b, live.broken) == (a, b, false)) {
                    return cx.set_joint(member.entity, joint);
                }
                let (a, b) = (a.map(|a| cx.body_id(a)).transpose()?, cx.body_id(b)?);
                let id = cx.physics_mut().add_joint(a, b, joint)?;
                self.replace(cx, member, Some(id), None);
            }
            broken => self.replace(cx, member, None, broken),
        }
        Ok(())
    }

    fn remove(&mut self, cx: &mut Context<'_>, member: Member) {
        self.replace(cx, member, None, None);
    }
}
