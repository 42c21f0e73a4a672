//! The walkers of a world.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{Isometry, SimState};

use super::{Walker, WalkerState};
use crate::Error;
use crate::error::check;
use crate::store::Bodies;

#[derive(Debug, Copy, Serialize, Deserialize, SimState)]
pub(super) struct Controller {
    pub(super) body: u32,
    pub(super) walker: Walker,
    #[state(shift)]
    pub(super) state: WalkerState,
    /// For its next step, in N.
    #[serde(default)]
    pub(super) force: Vec3,
    /// The slots of its ground before and after this step's move. Each step starts them anew, so they are not saved.
    #[serde(skip)]
    pub(super) treads: [Option<u32>; 2],
}

impl Controller {
    /// What forces give it in its next step, in m/s².
    pub(super) fn acceleration(&self) -> DVec3 {
        self.force.as_dvec3() / f64::from(self.walker.mass)
    }
}

#[derive(Default, Serialize, Deserialize, SimState)]
pub(crate) struct Walkers {
    /// In the order of their bodies' slots.
    #[state(shift)]
    pub(super) list: Vec<Controller>,
}

impl Walkers {
    /// The place in the list of a body's walker.
    #[inline]
    pub(crate) fn find(&self, body: u32) -> Option<usize> {
        self.list.binary_search_by_key(&body, |controller| controller.body).ok()
    }

    /// Whether `body` is a walker that stands on `other` in this step. It only weighs on that: as a contact, its
    /// kinematic body would press without limit, and shoot a round or tipping body away.
    pub(crate) fn treads_on(&self, body: u32, other: u32) -> bool {
        self.find(body).is_some_and(|index| self.list[index].treads.contains(&Some(other)))
    }

    pub(super) fn add(&mut self, controller: Controller) {
        self.list.insert(self.list.partition_point(|other| other.body < controller.body), controller);
    }

    pub(crate) fn remove(&mut self, body: u32) {
        if let Some(index) = self.find(body) {
            self.list.remove(index);
        }
    }

    /// Has a body's walker, if any, follow an edit that put the body's frame at `pose`.
    pub(crate) fn follow(&mut self, body: u32, pose: &Isometry) {
        if let Some(index) = self.find(body).filter(|&index| self.list[index].state.pose() != *pose) {
            self.list[index].state.place(pose);
        }
    }

    /// The same for a small correction, through which it keeps its ground.
    pub(crate) fn nudge(&mut self, body: u32, pose: &Isometry, bodies: &Bodies) {
        let Some(state) = self.find(body).map(|index| &mut self.list[index].state) else { return };
        let before = *state;
        state.place(pose);
        let shift = state.feet - before.feet;
        state.under_way = before.under_way;
        state.ground = before.ground.and_then(|mut ground| {
            let rotation = bodies.centre_pose(bodies.slot(ground.hit.collider.body).ok()?).rotation;
            ground.anchor += rotation.as_dquat().conjugate() * shift;
            ground.hit.point += shift.as_vec3();
            Some(ground)
        });
    }

    /// Takes the ground from under either body's walker, if that is the other body. Says whether it did.
    pub(crate) fn step_off(&mut self, [a, b]: [u32; 2]) -> bool {
        let mut step_off = |own: u32, other: u32| {
            let state = self.find(own).map(|index| &mut self.list[index].state)?;
            state.ground.take_if(|ground| ground.hit.collider.body.slot == other)
        };
        step_off(a, b).or(step_off(b, a)).is_some()
    }

    /// Checks walkers that were read from bytes.
    pub(crate) fn validate(&self, bodies: &Bodies) -> Result<(), Error> {
        let has_body = |controller: &Controller| bodies.info.get(controller.body as usize).is_some_and(Option::is_some);
        if !self.list.is_sorted_by(|a, b| a.body < b.body) || !self.list.iter().all(has_body) {
            return Err(Error::Damaged("a walker has no body of its own".into()));
        }
        self.list.iter().try_for_each(|Controller { walker, state, force, .. }| {
            check::vector("the force on a walker", *force).and(walker.validate()).and(state.validate())
        })
    }
}
