//! The `Pins` component.

use hecs::Entity;
use sinew_core::DIsometry;
use sinew_core::glam::Vec3;
use sinew_physics::BodyId;
use sinew_soft::{Holder, Region};

use crate::{Error, Identity, Member, Mirror, Simulation, StableId};

/// In a [`Holder::Frame`], for an entity's own frame.
const NO_BONE: u32 = u32::MAX;

/// Fixes some of a [`SoftBody`](crate::SoftBody)'s nodes, as they lie when the next step begins.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Pin {
    /// The nodes.
    pub region: Region,
    /// What holds them, or `None` for the world. A body feels their pull, and they do not collide with it.
    pub to: Option<Entity>,
    /// A joint of that character. If it has a ragdoll that can be pushed, that feels their pull.
    pub bone: Option<usize>,
}

/// What holds a [`SoftBody`](crate::SoftBody). A pin whose holder is despawned lets go, and leaves the list.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pins(pub Vec<Pin>);

impl Pin {
    /// Fixes to the world the nodes that start between two corners, in the soft body's own frame.
    pub fn within(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Self {
        Self { region: Region::Box(min.into(), max.into()), to: None, bone: None }
    }

    /// Fixes one node to the world, such as a rope's end or [the one that a ray has hit](crate::soft::SoftHit::node).
    pub fn node(index: usize) -> Self {
        Self { region: Region::Node(index), to: None, bone: None }
    }

    /// To a body, walker, character or attached entity instead.
    pub fn to(self, holder: Entity) -> Self {
        Self { to: Some(holder), ..self }
    }

    /// To a character's joint instead.
    pub fn to_bone(self, character: Entity, joint: usize) -> Self {
        Self { to: Some(character), bone: Some(joint), ..self }
    }

    pub(super) fn resolved(&self, sim: &Simulation) -> Result<sinew_soft::Pin, Error> {
        Error::unless(self.to.is_some() || self.bone.is_none(), "a pin's `bone`", "of a character that holds it")?;
        let holder = match (self.to, self.bone) {
            (None, _) => Holder::World,
            (Some(to), Some(joint)) => {
                sim.joint_pose(to, joint).and(sim.id(to)).map(|id| Holder::Frame(id.0, joint as u32))?
            }
            (Some(to), None) => match sim.body_id(to) {
                Ok(body) => Holder::Body(body),
                Err(_) => sim.pose(to).and(sim.id(to)).map(|id| Holder::Frame(id.0, NO_BONE))?,
            },
        };
        Ok(sinew_soft::Pin { region: self.region, holder })
    }
}

/// Where a [`Holder::Frame`] is, and the part of a ragdoll that it is fixed to.
pub(super) type HeldFrame = (DIsometry, Option<BodyId>);

pub(super) fn frame(sim: &Simulation, id: u64, bone: u32) -> Option<HeldFrame> {
    let entity = sim.entity(StableId(id))?;
    if bone == NO_BONE {
        return Some((sim.precise_pose(entity).ok()?, None));
    }
    let part_of =
        |joint: usize| sim.ragdoll(entity).ok()?.bodies().find(|&it| sim.bone_of_body(it) == Some((entity, joint)));
    let pose = sim.precise_joint_pose(entity, bone as usize).ok()?;
    let part = sim.animator(entity).ok()?.skeleton().lineage(bone as usize).find_map(part_of);
    Some((pose, part.filter(|&body| sim.physics().mass(body).is_ok_and(f32::is_finite))))
}

impl Mirror for Pins {
    const NAME: &str = "pins";
    const JOINS: bool = false;
    const REFERS: bool = true;

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        let pins = sim.soft_body(member.entity).into_iter().flat_map(|state| state.pins());
        let named = pins.filter_map(|sinew_soft::Pin { region, holder }| {
            let (to, bone) = match holder {
                Holder::Body(body) => (Some(sim.entity_of_body(body)?), None),
                Holder::Frame(id, bone) => {
                    (Some(sim.entity(StableId(id))?), (bone != NO_BONE).then_some(bone as usize))
                }
                _ => (None, None),
            };
            Some(Pin { region, to, bone })
        });
        Some(Self(named.collect()))
    }

    fn identify(&self, identity: &mut Identity) {
        for pin in &self.0 {
            pin.to.into_iter().for_each(|holder| _ = identity.refers_to(holder));
            identity.detail(&(pin.region, pin.bone));
        }
    }
}
