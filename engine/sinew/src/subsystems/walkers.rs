//! Walkers: the `Walker` and `WalkerState` components. A walker is a kinematic body too, with its frame at its feet.

use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Patch, SimState};
use sinew_physics::{BodyId, Walker, WalkerState};

use super::bodies::{Bodies, check_one_body, forward};
use crate::{Change, Context, Edit, Error, Identity, Member, Mirror, Registration, Simulation, Subsystem};

/// The walkers themselves are in the physics world.
#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Walkers;

impl Mirror for Walker {
    const NAME: &str = "walker";
    const VOLATILE: bool = true;

    #[inline]
    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        sim.physics().walker(sim.record(member).body?).ok()
    }

    fn identify(&self, identity: &mut Identity) {
        identity.detail(self);
    }
}

impl Mirror for WalkerState {
    const NAME: &str = "walker_state";
    const JOINS: bool = false;
    const VOLATILE: bool = true;

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        Some(sim.record(member).body.and_then(|body| sim.physics().walker_state(body).ok()).unwrap_or_default())
    }
}

impl Walkers {
    fn apply_walker(cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        let (member, scale) = (edit.member, edit.transform.scale);
        let live = Walker::read(cx, member);
        let new = match (edit.change::<Walker>(world).map(|change| change.over(live)), live) {
            (Some(Some(walker)), None) => Some(cx.physics_mut().add_walker(edit.pose, walker)?),
            (Some(None), Some(_)) => None,
            (change, Some(_)) => {
                cx.edit_record(member, |record| record.set_scale(scale));
                return change.flatten().map_or(Ok(()), |walker| cx.set_walker(member.entity, walker));
            }
            _ => return Ok(()),
        };
        cx.set_shown::<Walker>(member, new.is_some());
        cx.with_subsystem(|bodies: &mut Bodies, cx| {
            bodies.replace_body(cx, member, new, new.map_or(Vec3::ONE, |_| scale));
            Ok(())
        })
    }

    fn apply_state(cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        let (before, after) = match edit.change::<WalkerState>(world) {
            Some(Change::Added(after)) => (WalkerState::default(), after),
            Some(Change::Changed { before, after }) => (before, after),
            _ => return Ok(()),
        };
        if before == after {
            return Ok(());
        }
        let mut state = cx.walker_state(edit.member.entity)?;
        state.patch(&before, &after);
        cx.set_walker_state(edit.member.entity, &state)
    }
}

impl Subsystem for Walkers {
    const NAME: &str = "sinew/walkers";

    fn register(registration: &mut Registration<Self>) {
        registration.mirror::<Walker>().mirror::<WalkerState>();
    }

    fn check(&mut self, _: &mut Context<'_>, _: &World, edit: &mut Edit) -> Result<(), Error> {
        check_one_body(edit)
    }

    fn apply(&mut self, cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        Self::apply_walker(cx, world, edit).and(Self::apply_state(cx, world, edit))
    }
}

impl Simulation {
    forward! { &self:
        /// A walker's description as it is now.
        walker() -> Walker;
        /// A walker's feet, velocity, ground and hits, and whether it is crouched or crushed.
        walker_state() -> WalkerState;
    }

    forward! { &mut self:
        /// Replaces a walker's size and limits.
        set_walker(walker: Walker);
        /// Replaces a walker's place, velocities and ground.
        set_walker_state(state: &WalkerState);
        /// Sets the horizontal velocity that a walker wants, in m/s against what it stands on. A character's
        /// [root motion](crate::Character::root_motion) sets it anew in each step.
        walk(velocity: impl Into<Vec3>);
        /// Has a walker crouch, or stand up as soon as there is room.
        crouch(on: bool);
    }

    /// Has a walker leave the ground at `speed`, in m/s.
    pub fn jump(&mut self, entity: Entity, speed: f32) -> Result<(), Error> {
        let walker = self.carrying_walker(entity)?;
        Ok(self.parts().physics.jump(walker, speed)?)
    }

    /// Has a walker rise by `height` in the next step of `seconds` whatever gravity says, or sink if it is negative.
    pub fn climb(&mut self, entity: Entity, height: f32, seconds: f32) -> Result<(), Error> {
        let walker = self.carrying_walker(entity)?;
        Ok(self.parts().physics.climb(walker, height, seconds)?)
    }

    /// Throws a walker with an impulse, in N·s. A balanced character takes it as a [`strike`](Self::strike).
    pub fn knock_back(&mut self, entity: Entity, impulse: impl Into<Vec3>) -> Result<(), Error> {
        match self.carrying_walker(entity) {
            Err(Error::MovesByItsFeet) => self.strike(entity, None, impulse, None),
            walker => Ok(self.parts().physics.knock_back(walker?, impulse)?),
        }
    }

    /// A walker that is to be edited, unless its character is balanced and so is not carried by it.
    fn carrying_walker(&mut self, entity: Entity) -> Result<BodyId, Error> {
        let body = self.body_id(entity)?;
        self.note_edit(self.member(entity, "body")?.slot);
        if self.ragdoll(entity).is_ok_and(|it| it.is_balanced()) { Err(Error::MovesByItsFeet) } else { Ok(body) }
    }

    /// Whether the entity is a walker in the simulation.
    pub fn is_walker(&self, entity: Entity) -> bool {
        self.body_id(entity).is_ok_and(|body| self.physics().is_walker(body))
    }

    /// Takes `state` through one step among things as they stand, and changes nothing else, as a client does to replay
    /// its inputs. It passes through `own`. See [`Physics::move_and_slide`](sinew_physics::Physics::move_and_slide).
    pub fn move_and_slide(&self, walker: &Walker, state: &mut WalkerState, own: Option<Entity>) -> Result<(), Error> {
        let own = own.map(|entity| self.body_id(entity)).transpose()?;
        Ok(self.physics().move_and_slide(walker, state, self.clock().step_seconds(), own)?)
    }
}
