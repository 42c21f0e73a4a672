//! Velocities, impulses and forces, for whatever an entity is: a body, a walker or a ragdoll.

mod assembly;
mod methods;

use hecs::{Entity, World};
use methods::Target;
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Patch, SimState, Stage};

use crate::host::Link;
use crate::{Change, Context, Edit, Error, Member, Mirror, Registration, Scratch, Simulation, StableId, Subsystem};
use crate::{Velocity, When};

/// A force and a torque that act on a body, walker or ragdoll in every step, until they are changed.
#[derive(Debug, Copy, Default, PartialEq, SimState, Serialize, Deserialize)]
#[doc(alias = "Force", alias = "ConstantForce")]
pub struct ExternalForce {
    /// At the centre of mass, in N along world axes.
    pub force: Vec3,
    /// In N·m about world axes.
    pub torque: Vec3,
}

#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Forces {
    #[serde(skip)]
    due: Scratch<Vec<(StableId, Entity, ExternalForce)>>,
}

impl Forces {
    pub const COMPONENT: &str = "sinew/force";

    fn push(&mut self, cx: &mut Context<'_>, world: &mut World) -> Result<(), Error> {
        let all = world.query_mut::<(&Link, Entity, &ExternalForce)>().into_iter();
        let acting = all.filter(|(.., force)| **force != ExternalForce::default());
        self.due.extend(acting.map(|(link, entity, force)| (link.id, entity, *force)));
        // Bodies wake in this order.
        self.due.sort_unstable_by_key(|&(id, ..)| id);
        let push = |(_, entity, ExternalForce { force, torque })| match cx.target(entity) {
            Ok(_) => cx.apply_force(entity, force).and(cx.apply_torque(entity, torque)),
            // It may get its body back.
            Err(_) => Ok(()),
        };
        self.due.drain(..).map(push).fold(Ok(()), Result::and)
    }
}

impl Mirror for Velocity {
    const NAME: &str = "velocity";
    const JOINS: bool = false;

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        Some(sim.velocity(member.entity).unwrap_or_default())
    }
}

impl Subsystem for Forces {
    const NAME: &str = "sinew/forces";

    fn register(registration: &mut Registration<Self>) {
        registration.mirror::<Velocity>().component::<ExternalForce>(Self::COMPONENT);
        registration.pass(When::Before(Stage::Control), Self::push);
    }

    fn apply(&mut self, cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        let entity = edit.member.entity;
        if let Some(Change::Added(new) | Change::Changed { after: new, .. }) = edit.change::<ExternalForce>(world) {
            Error::unless(new.force.is_finite() && new.torque.is_finite(), "an external force", "finite")?;
            let target = (new != ExternalForce::default()).then(|| cx.target(entity)).transpose()?;
            if new.torque != Vec3::ZERO && matches!(target, Some(Target::Body(body)) if cx.physics().is_walker(body)) {
                return Err(sinew_physics::Error::WalkerSpin.into());
            }
        }
        let (before, after) = match edit.change::<Velocity>(world) {
            Some(Change::Added(after)) => (Velocity::default(), after),
            Some(Change::Changed { before, after }) => (before, after),
            _ => return Ok(()),
        };
        let live = cx.velocity(entity).unwrap_or_default();
        let mut wanted = live;
        wanted.patch(&before, &after);
        Error::unless(wanted.linear.is_finite() && wanted.angular.is_finite(), "a velocity", "finite")?;
        (wanted.angular != live.angular).then(|| cx.set_angular_velocity(entity, wanted.angular)).transpose()?;
        (wanted.linear != live.linear).then(|| cx.set_velocity(entity, wanted.linear)).transpose().map(drop)
    }
}
