//! Entities that are attached to others, or to their bones.

mod carry;
mod follow;
mod groups;
mod seats;
mod weld;

use groups::Parting;
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{DIsometry, Isometry, Patch, SimState, Stage, Transform, setters};
use sinew_physics::BodyKind;
use weld::Weld;

use super::characters::Characters;
use crate::{Context, Edit, Error, Identity, Member, Mirror, Registration, Scratch, Simulation, StableId};
use crate::{Subsystem, Velocity, When};

/// Has an entity go with another, or with one of its bones: a sword in a hand, a driver in a seat, a camera on a car.
///
/// It is drawn with its parent, and it does not collide with anything of the same family of attachments. While it is
/// attached, its body is kinematic and its walker is out of the world. But while the part of a ragdoll that holds it is
/// dynamic, a solid body is too, and is welded to that part. Remove the component to let go: a dynamic body
/// flies on as it was moving. The component goes by itself when the parent does, or when the entity's ragdoll falls.
///
/// ```
/// # use sinew::{Attachment, Character, Collider, Shape, Simulation, anim::humanoid, hecs};
/// let (mut world, mut sim, model) = (hecs::World::new(), Simulation::new(), humanoid::model());
/// let hand = model.skeleton().joint("right_hand")?;
/// let hero = world.spawn((Character::new(&model).clip("run")?.root_motion(true),));
/// let sword = world.spawn((Attachment::to(hero).bone(hand), Collider::new(Shape::capsule(0.02, 0.4)?)));
/// (0..30).try_for_each(|_| sim.step(&mut world))?;
/// assert!(sim.pose(sword)?.position.distance(sim.joint_matrix(hero, hand)?.translation.into()) < 1e-5);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Patch)]
#[non_exhaustive]
#[must_use]
#[doc(alias = "Parent", alias = "ChildOf", alias = "socket")]
pub struct Attachment {
    /// What it goes with: anything that has a `Transform`.
    pub parent: Entity,
    /// A joint of the parent's character, in place of the parent's own frame.
    pub bone: Option<usize>,
    /// Where it sits in that frame, in metres whatever the parent's scale. A teleport or a write to its `Transform`
    /// changes this, unless it is carried.
    pub offset: Isometry,
    /// If set, a dynamic body stays dynamic and is pulled to its place by at most this force, in N. Walls stop it.
    pub max_force: Option<f32>,
    /// A carried body is dropped when it is further than this from its place, in metres. The default is 3.
    pub max_gap: f32,
}

impl Attachment {
    /// Fixes an entity to the frame of `parent`.
    pub fn to(parent: Entity) -> Self {
        Self { parent, bone: None, offset: Isometry::IDENTITY, max_force: None, max_gap: 3.0 }
    }

    setters! {
        bone(joint: usize) => Some(joint);
        offset(pose: impl Into<Isometry>) => pose.into();
        max_gap(metres: f32) => metres;
    }

    /// Has a dynamic body carried, with a force of at most [`max_force`](#structfield.max_force).
    #[doc(alias = "grab", alias = "pick up")]
    pub fn carried(self, max_force: f32) -> Self {
        Self { max_force: Some(max_force), ..self }
    }

    fn checked(mut self) -> Result<Self, Error> {
        let is_a_pose = self.offset.is_finite() && self.offset.rotation.length_squared().is_normal();
        Error::unless(is_a_pose, "an attachment's offset", "finite, with a rotation")?;
        let is_a_force = self.max_force.is_none_or(|force| force > 0.0 && force.is_finite());
        Error::unless(is_a_force, "an attachment's force", "finite and above zero")?;
        Error::unless(self.max_gap > 0.0, "an attachment's gap", "above zero")?;
        if !self.offset.rotation.is_normalized() {
            self.offset.rotation = self.offset.rotation.normalize();
        }
        Ok(self)
    }
}

/// One attached entity.
#[derive(Debug, Copy, SimState, Serialize, Deserialize)]
struct Child {
    id: StableId,
    parent: StableId,
    bone: Option<usize>,
    offset: Isometry,
    max_force: Option<f32>,
    max_gap: f32,
    /// Its place, and that at the end of the last step.
    #[state(shift)]
    pose: DIsometry,
    #[state(shift)]
    last: DIsometry,
    /// How its place moved in the last step, and how it is expected to move in the next.
    measured: Velocity,
    expected: Velocity,
    /// Its `Transform`'s, if it has no body or character to keep its placement.
    scale: Option<Vec3>,
    /// What its body is to be again: its kind, and whether it is enabled.
    suspended: Option<(BodyKind, bool)>,
    #[serde(default)]
    weld: Option<Weld>,
    #[serde(default)]
    sitting: Option<seats::Sitting>,
}

#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Attachments {
    /// In order of id.
    #[state(shift)]
    children: Vec<Child>,
    parting: Vec<Parting>,
    /// Each parent with each of its children, sorted.
    #[serde(skip)]
    by_parent: Scratch<Vec<(StableId, StableId)>>,
    #[serde(skip)]
    queue: Scratch<Vec<usize>>,
}

impl Mirror for Attachment {
    const NAME: &str = "attachment";
    const REFERS: bool = true;
    const PLACES: bool = true;

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        sim.subsystem::<Attachments>().ok()?.attachment(sim, member.id)
    }

    fn identify(&self, identity: &mut Identity) {
        identity.refers_to(self.parent).essence(&self.bone).detail(&(self.offset, self.max_force, self.max_gap));
    }
}

impl Attachments {
    fn search(&self, id: StableId) -> Result<usize, usize> {
        self.children.binary_search_by_key(&id, |child| child.id)
    }

    fn get(&self, id: StableId) -> Option<&Child> {
        self.search(id).ok().map(|index| &self.children[index])
    }

    fn attachment(&self, sim: &Simulation, id: StableId) -> Option<Attachment> {
        let Child { parent, bone, offset, max_force, max_gap, .. } = *self.get(id)?;
        Some(Attachment { parent: sim.entity(parent)?, bone, offset, max_force, max_gap })
    }

    fn children_of(&self, parent: StableId) -> impl Iterator<Item = StableId> {
        let first = self.by_parent.partition_point(|&(other, _)| other < parent);
        self.by_parent[first..].iter().take_while(move |&&(other, _)| other == parent).map(|&(_, child)| child)
    }

    /// An entity, its parent and so on. A damaged file may hold a cycle, so the walk is bounded.
    fn lineage(&self, id: StableId) -> impl Iterator<Item = StableId> {
        std::iter::successors(Some(id), |&id| Some(self.get(id)?.parent)).take(self.children.len() + 1)
    }

    fn attach(
        &mut self,
        cx: &mut Context<'_>,
        world: &mut World,
        edit: &Edit,
        wanted: Attachment,
    ) -> Result<(), Error> {
        let (member, Attachment { parent, bone, offset, max_force, max_gap }) = (edit.member, wanted.checked()?);
        if cx.id(parent).is_err() && !world.satisfies::<&Transform>(parent) {
            return Err(Error::Missing { entity: parent, part: "pose" });
        }
        if max_force.is_some() {
            let kind = self.get(member.id).and_then(|child| child.suspended).map(|(kind, _)| kind);
            if kind.unwrap_or(cx.body(member.entity)?.kind) != BodyKind::Dynamic {
                return Err(Error::Missing { entity: member.entity, part: "dynamic body to carry" });
            }
        }
        let parent_id = cx.enrol(world, parent)?;
        if self.lineage(parent_id).any(|ancestor| ancestor == member.id) {
            return Err(Error::AttachmentCycle);
        }
        let pose = follow::placed(self.frame(cx, world, parent_id, bone)?, offset);
        let motion = follow::motion_at(cx, parent, sinew_core::Position(pose.position));
        if let Ok(index) = self.search(member.id) {
            self.children[index].unweld(cx);
        }
        let old = self.get(member.id).copied();
        let mut child = Child {
            id: member.id,
            parent: parent_id,
            bone,
            offset,
            max_force,
            max_gap,
            pose,
            last: pose,
            measured: motion,
            expected: motion,
            scale: None,
            suspended: None,
            weld: None,
            sitting: None,
        };
        match old
            .filter(|old| (old.parent, old.bone, old.max_force.is_some()) == (parent_id, bone, max_force.is_some()))
        {
            Some(old) => {
                (child.measured, child.expected, child.suspended) = (old.measured, old.expected, old.suspended);
                child.sitting = old.sitting;
            }
            None => self.detach(cx, member.id),
        }
        self.end_partings(cx, |_, parting| parting.id == member.id);
        let place = self.search(member.id).map_or_else(|index| index..index, |index| index..index + 1);
        self.children.splice(place, [child]);
        if let Err(index) = self.by_parent.binary_search(&(parent_id, member.id)) {
            self.by_parent.insert(index, (parent_id, member.id));
        }
        cx.set_shown::<Attachment>(member, true);
        if max_force.is_none() {
            Self::jump(cx, member, pose)?;
            self.carry_descendants(cx, member.id, [edit.pose, pose])?;
        }
        Ok(())
    }

    /// Lets an entity go, if it is attached.
    fn detach(&mut self, cx: &mut Context<'_>, id: StableId) {
        let Ok(index) = self.search(id) else { return };
        let mut child = self.children.remove(index);
        child.unweld(cx);
        self.by_parent.retain(|&(_, other)| other != id);
        if let Some(member) = cx.entity(id).and_then(|entity| cx.member(entity, "attachment").ok()) {
            child.resume_body(cx, member.entity);
            cx.set_shown::<Attachment>(member, false);
            cx.parts().drawing.unpin(member.slot);
        }
        if child.sitting.is_some() {
            cx.subsystem_mut::<Characters>().sit(id, None);
        }
        self.part(cx, Parting { id, bearer: child.parent, is_thrown: false });
    }
}

impl Subsystem for Attachments {
    const NAME: &str = "sinew/attachments";

    fn register(registration: &mut Registration<Self>) {
        registration.mirror::<Attachment>().pass(When::Before(Stage::Control), Self::prepare);
        registration.component::<crate::Seat>("sinew/seat").pass(When::Before(Stage::Control), Self::sit);
        registration.pass(When::After(Stage::Walkers), Self::lead_characters);
        registration.pass(When::After(Stage::Ragdolls), Self::match_welds);
        registration.pass(When::After(Stage::NarrowPhase), Self::yield_holders);
        registration
            .pass(When::After(Stage::Solve), Self::throw_out)
            .pass(When::After(Stage::Solve), Self::seat_characters);
        registration.pass(When::After(Stage::Secondary), Self::follow).pass(When::After(Stage::Skin), Self::draw);
    }

    fn apply(&mut self, cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        seats::check(cx, world, edit)
    }

    fn link(&mut self, cx: &mut Context<'_>, world: &mut World, edit: &Edit) -> Result<(), Error> {
        let Member { id, entity, .. } = edit.member;
        let outcome = match edit.change::<Attachment>(world).map(|change| change.over(self.attachment(cx, id))) {
            Some(Some(wanted)) => self.attach(cx, world, edit, wanted),
            Some(None) => {
                self.detach(cx, id);
                Ok(())
            }
            None => Ok(()),
        };
        // It may have gained or lost its body.
        let Ok(index) = self.search(id) else { return outcome };
        self.children[index].scale = cx.pose(entity).is_err().then_some(edit.transform.scale);
        outcome.and(self.hold(cx, index))
    }

    fn remove(&mut self, cx: &mut Context<'_>, member: Member) {
        for id in Vec::from_iter(self.children_of(member.id)).into_iter().chain([member.id]) {
            self.detach(cx, id);
        }
        self.end_partings(cx, |_, parting| [parting.id, parting.bearer].contains(&member.id));
    }

    fn teleported(
        &mut self,
        cx: &mut Context<'_>,
        member: Member,
        from: DIsometry,
        to: DIsometry,
    ) -> Result<(), Error> {
        if let Some(child) = self.search(member.id).ok().map(|index| &mut self.children[index])
            && child.max_force.is_none()
        {
            child.offset = follow::placed(child.offset.into(), child.pose.inverse_mul(&to)).rounded();
            (child.pose, child.last) = (to, to);
        }
        self.carry_descendants(cx, member.id, [from, to])
    }

    fn placement(&self, id: StableId) -> Option<(DIsometry, Vec3)> {
        let child = self.get(id)?;
        Some((child.pose, child.scale?))
    }

    fn restored(&mut self, cx: &mut Context<'_>) {
        self.by_parent.clear();
        self.by_parent.extend(self.children.iter().map(|child| (child.parent, child.id)));
        self.by_parent.sort_unstable();
        for child in &self.children {
            _ = cx.entity(child.id).map(|entity| cx.refresh(entity));
        }
    }
}
