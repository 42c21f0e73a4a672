//! The walkers of a world.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{DIsometry, SimState};

use super::{Walker, WalkerState};
use crate::error::check;
use crate::joint::Joints;
use crate::store::Bodies;
use crate::{Body, BodyId, BodyKind, Error};

#[derive(Debug, Copy, Serialize, Deserialize, SimState)]
pub(super) struct Controller {
    pub(super) body: u32,
    pub(super) walker: Walker,
    #[state(shift)]
    pub(super) state: WalkerState,
    /// For its next step, in N.
    #[serde(default)]
    pub(super) force: Vec3,
    /// While its body is dynamic for the solver, the description that callers see.
    #[serde(default)]
    pub(super) coupled: Option<Body>,
    /// The force with which its ground held it at the end of the last step, in N, for the warm start.
    #[serde(default)]
    pub(super) traction: Vec3,
    /// The gait for which its ground has had the reaction, in m/s.
    #[serde(default)]
    pub(super) paid_gait: Vec3,
    /// The velocity that it wanted in the last step.
    #[serde(default)]
    pub(super) last_wanted: Vec3,
    /// See [`Physics::stand_for_family`](crate::Physics::stand_for_family).
    #[serde(default)]
    pub(super) stands_for_family: bool,
}

impl Controller {
    pub(super) fn new(body: u32, walker: Walker, state: WalkerState) -> Self {
        let [force, traction, paid_gait, last_wanted] = [Vec3::ZERO; 4];
        Self { body, walker, state, force, coupled: None, traction, paid_gait, last_wanted, stands_for_family: false }
    }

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
    /// Each dynamic body that a walker stands on before or after this step's move, with that walker. Sorted. Each step
    /// makes these lists anew, so they are not saved.
    #[serde(skip)]
    pub(super) treads: Vec<[u32; 2]>,
    /// The heads of the families that a walker stands for, each with that walker. Sorted.
    #[serde(skip)]
    pub(super) families: Vec<(BodyId, u32)>,
}

impl Walkers {
    /// The place in the list of a body's walker.
    #[inline]
    pub(crate) fn find(&self, body: u32) -> Option<usize> {
        self.list.binary_search_by_key(&body, |controller| controller.body).ok()
    }

    /// The body that each walker stands on, with the walker's own.
    pub(crate) fn riders(&self) -> impl Iterator<Item = [u32; 2]> {
        self.list.iter().filter_map(|it| Some([it.state.ground()?.collider.body.slot, it.body]))
    }

    /// The description that callers see of a walker's body, while that is dynamic for the solver.
    #[inline]
    pub(crate) fn coupled(&self, body: u32) -> Option<&Body> {
        self.list[self.find(body)?].coupled.as_ref()
    }

    /// The walker that stands for a body of its family.
    #[inline]
    fn deputy_of(&self, joints: &Joints, body: u32) -> Option<u32> {
        let head = joints.family_of(body).filter(|_| !self.families.is_empty())?;
        let place = self.families.binary_search_by_key(&head, |&(head, _)| head).ok()?;
        Some(self.families[place].1).filter(|&walker| walker != body)
    }

    /// Whether a walker stands for a body.
    #[inline]
    pub(super) fn stands_for(&self, joints: &Joints, body: u32) -> bool {
        self.deputy_of(joints, body).is_some()
    }

    /// Whether walkers keep two bodies from having contacts. A walker is held by rows in place of contacts with its
    /// ground and with what is not dynamic, and the bodies that it stands for meet neither that ground nor walkers.
    #[inline]
    pub(crate) fn filters_out(&self, bodies: &Bodies, joints: &Joints, [a, b]: [u32; 2]) -> bool {
        let filters = |own: u32, other: u32| match self.deputy_of(joints, own) {
            Some(walker) => self.treads_on(walker, other) || self.find(other).is_some(),
            None => self.coupled(own).is_some() && (!bodies.is_dynamic(other) || self.treads_on(own, other)),
        };
        filters(a, b) || filters(b, a)
    }

    pub(super) fn treads_on(&self, walker: u32, ground: u32) -> bool {
        self.treads.binary_search(&[ground, walker]).is_ok()
    }

    /// Whether [`filters_out`](Self::filters_out) may hold for bodies that are no walkers.
    #[inline]
    pub(crate) fn have_families_on_treads(&self) -> bool {
        !self.treads.is_empty() && !self.families.is_empty()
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
    pub(crate) fn follow(&mut self, body: u32, pose: &DIsometry) {
        if let Some(index) = self.find(body) {
            let state = &mut self.list[index].state;
            if !state.is_at(pose.position) || state.pose().rotation != pose.rotation {
                state.place(pose);
            }
        }
    }

    /// The same for a small correction, through which it keeps its ground.
    pub(crate) fn nudge(&mut self, body: u32, pose: &DIsometry, bodies: &Bodies) {
        let Some(state) = self.find(body).map(|index| &mut self.list[index].state) else { return };
        let before = *state;
        state.place(pose);
        let shift = state.feet - before.feet;
        state.under_way = before.under_way;
        state.ground = before.ground.and_then(|mut ground| {
            let rotation = bodies.centre_pose(bodies.slot(ground.hit.collider.body).ok()?).rotation;
            ground.anchor += rotation.as_dquat().conjugate() * shift;
            ground.hit.set_point(ground.hit.precise_point().0 + shift);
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
        self.list.iter().try_for_each(|it| {
            let vectors = [it.force, it.traction, it.paid_gait, it.last_wanted];
            vectors.into_iter().try_for_each(|vector| check::vector("a walker's force or gait", vector).map(drop))?;
            let is_dynamic = bodies.is_dynamic(it.body) && bodies.info(it.body).body.enabled;
            let is_walking = |body: &Body| body.kind == BodyKind::Kinematic && body.enabled && body.validated().is_ok();
            if it.coupled.is_some_and(|body| !is_dynamic || !is_walking(&body)) {
                return Err(Error::Damaged("a walker's body is not what it says".into()));
            }
            it.walker.validate().and(it.state.validate())
        })
    }
}
