//! The `Mechanism` component: gears, pulleys and rails, as constraint rows.

mod coupling;
mod pulley;
mod rail;

use std::sync::{Arc, Mutex, PoisonError};

use coupling::{Mesh, SharedCouplings};
use hecs::{Entity, World};
pub use pulley::Pulley;
pub use rail::Rail;
use rail::Ride;
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{SimState, Stage};
use sinew_physics::{BodyId, ConstraintId, ConstraintRow, JointKind, Physics};

use crate::debug::{Canvas, Ink, Layer};
use crate::{Change, Connection, Context, Edit, Error, Identity, Member, Mirror, Registration, Scratch, Simulation};
use crate::{StableId, Subsystem, When};

/// A rail has the most.
const MOST_ROWS: usize = 7;

/// Ties the motions of two entities together. It may sit on an entity of its own, and goes when either of them does.
///
/// Its bodies still collide with each other, and sleep together.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Mechanism {
    /// The first, or `None` for the world.
    pub a: Option<Entity>,
    /// The second.
    pub b: Entity,
    /// How they are tied.
    pub kind: MechanismKind,
}

/// What a [`Mechanism`] is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum MechanismKind {
    /// Of two hinges or sliders: the speed of `b` is so many times that of `a`.
    #[doc(alias("gear", "rack and pinion", "screw"))]
    Coupling(f32),
    /// A rope between two bodies, over two fixed wheels.
    Pulley(Pulley),
    /// `b` runs along a path on `a`.
    Rail(Rail),
}

impl Mechanism {
    /// Gears, a rack or a screw, between the entities of two hinges' or sliders' [`Connection`]s.
    pub fn coupling(a: Entity, b: Entity, ratio: f32) -> Self {
        Self { a: Some(a), b, kind: MechanismKind::Coupling(ratio) }
    }

    /// Between two bodies. With no `a`, the rope is tied to its first wheel.
    pub fn pulley(a: impl Into<Option<Entity>>, b: Entity, pulley: Pulley) -> Self {
        Self { a: a.into(), b, kind: MechanismKind::Pulley(pulley) }
    }

    /// The body `b` on a rail that is fixed to the body `a`, or to the world.
    pub fn rail(a: impl Into<Option<Entity>>, b: Entity, rail: Rail) -> Self {
        Self { a: a.into(), b, kind: MechanismKind::Rail(rail) }
    }

    fn check(&self, sim: &Simulation, world: &World) -> Result<(), Error> {
        Error::unless(self.a != Some(self.b), "a mechanism's two ends", "two entities")?;
        let mut ends = self.a.into_iter().chain([self.b]);
        match &self.kind {
            MechanismKind::Coupling(ratio) => {
                let has_an_axis = |it: &Connection| matches!(it.joint.kind(), JointKind::Hinge | JointKind::Slider);
                let are_joints = ends.all(|end| world.get::<&Connection>(end).is_ok_and(|it| has_an_axis(&it)));
                Error::unless(are_joints && self.a.is_some(), "what is coupled", "two hinges or sliders")?;
                return Error::unless(is_ratio(ratio.abs()), "a coupling's `ratio`", "from 1e-6 to 1e6 either way");
            }
            MechanismKind::Pulley(pulley) => pulley.check()?,
            MechanismKind::Rail(rail) => rail.check()?,
        }
        ends.try_for_each(|end| {
            sim.body_id(end)?;
            Error::unless(!sim.is_walker(end), "the end of a pulley or rail", "a rigid body")
        })
    }
}

fn is_ratio(ratio: f32) -> bool {
    (1e-6..=1e6).contains(&ratio)
}

/// What a mechanism has measured since it was made.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Setting {
    Coupling(Mesh),
    /// The rope's length.
    Pulley(f32),
    Rail(Ride),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    id: StableId,
    a: Option<StableId>,
    b: StableId,
    kind: MechanismKind,
    setting: Option<Setting>,
    warm_starts: [f32; MOST_ROWS],
}

impl SimState for Entry {
    fn shift_origin(&mut self, origin: Vec3) {
        match &mut self.kind {
            MechanismKind::Pulley(pulley) => pulley.wheels.shift_origin(origin),
            MechanismKind::Rail(rail) if self.a.is_none() => rail.origin.shift_origin(origin),
            _ => {}
        }
    }
}

#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Mechanisms {
    /// In order of id.
    #[state(shift)]
    entries: Vec<Entry>,
    /// The constraints of this step, each with its entry and its first row.
    #[serde(skip)]
    applied: Scratch<Vec<(ConstraintId, usize, usize)>>,
    #[serde(skip)]
    shared: Scratch<Arc<Mutex<SharedCouplings>>>,
}

/// One mechanism's way into the coming solve.
struct Rows<'a> {
    physics: &'a mut Physics,
    step_seconds: f32,
    index: usize,
    warm_starts: [f32; MOST_ROWS],
    applied: &'a mut Vec<(ConstraintId, usize, usize)>,
    shared: &'a mut SharedCouplings,
}

impl Rows<'_> {
    /// The first of `rows` is the mechanism's row `first`.
    fn apply(
        &mut self,
        (a, b): (Option<BodyId>, BodyId),
        first: usize,
        rows: &mut [ConstraintRow],
    ) -> Result<ConstraintId, Error> {
        rows.iter_mut().zip(&self.warm_starts[first..]).for_each(|(row, &force)| *row = row.warm_start(force));
        let id = self.physics.apply_constraint(a, b, rows)?;
        self.applied.push((id, self.index, first));
        Ok(id)
    }

    /// Whether any is dynamic and awake, or moves.
    fn stir(&self, bodies: impl IntoIterator<Item = BodyId>) -> bool {
        let stirs = |body: BodyId| {
            let (state, is_dynamic) = (self.physics.state(body).ok()?, self.physics.mass(body).ok()?.is_finite());
            Some(is_dynamic && !state.asleep || state.velocity != Vec3::ZERO || state.angular_velocity != Vec3::ZERO)
        };
        bodies.into_iter().any(|body| stirs(body) == Some(true))
    }
}

/// A body's centre of mass in its own frame, and its pose there in the world.
fn centre_of(physics: &Physics, body: BodyId) -> Result<(Vec3, crate::DIsometry), Error> {
    let (pose, centre) = (physics.state(body)?.precise_pose(), physics.precise_centre_of_mass(body)?.0);
    Ok((pose.inverse_transform_point(centre), crate::DIsometry::new(centre, pose.rotation)))
}

impl Mirror for Mechanism {
    const NAME: &str = "mechanism";
    const REFERS: bool = true;

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        let own = sim.subsystem::<Mechanisms>().ok()?;
        let Entry { a, b, kind, .. } = &own.entries[own.search(member.id).ok()?];
        let entity = |id: StableId| sim.entity(id).unwrap_or(Entity::DANGLING);
        Some(Self { a: a.map(entity), b: entity(*b), kind: kind.clone() })
    }

    fn identify(&self, identity: &mut Identity) {
        self.a.into_iter().chain([self.b]).for_each(|entity| _ = identity.refers_to(entity));
        identity.detail(&self.kind);
    }
}

impl Subsystem for Mechanisms {
    const NAME: &str = "sinew/mechanisms";

    fn register(registration: &mut Registration<Self>) {
        registration.mirror::<Mechanism>().layer(Layer::MECHANISMS);
        registration
            .pass(When::Before(Stage::Solve), Self::apply_rows)
            .pass(When::After(Stage::Solve), Self::keep_forces);
    }

    fn link(&mut self, cx: &mut Context<'_>, world: &mut World, edit: &Edit) -> Result<(), Error> {
        let id = edit.member().id;
        let new = match edit.change::<Mechanism>(world) {
            None => return Ok(()),
            Some(Change::Removed(_)) => None,
            Some(Change::Added(new) | Change::Changed { after: new, .. }) => {
                new.check(cx, world)?;
                let (a, b) = (new.a.map(|a| cx.id(a)).transpose()?, cx.id(new.b)?);
                Some(Entry { id, a, b, kind: new.kind, setting: None, warm_starts: [0.0; MOST_ROWS] })
            }
        };
        self.replace(cx, id, new);
        Ok(())
    }

    fn remove(&mut self, cx: &mut Context<'_>, member: Member) {
        let names = |entry: &&Entry| [Some(entry.id), entry.a, Some(entry.b)].contains(&Some(member.id));
        for id in Vec::from_iter(self.entries.iter().filter(names).map(|entry| entry.id)) {
            self.replace(cx, id, None);
            if let Some(own) =
                cx.entity(id).and_then(|entity| cx.member(entity, "mechanism").ok()).filter(|_| id != member.id)
            {
                cx.set_shown::<Mechanism>(own, false);
            }
        }
    }
}

impl Entry {
    /// A pulley's or rail's, unless one is gone.
    fn bodies(&self, sim: &Simulation) -> Option<(Option<BodyId>, BodyId)> {
        let body = |id: StableId| sim.body_id(sim.entity(id)?).ok();
        Some((self.a.map_or(Some(None), |a| body(a).map(Some))?, body(self.b)?))
    }

    /// A coupling's likewise.
    fn joints(&self, sim: &Simulation) -> Option<[sinew_physics::JointId; 2]> {
        let joint = |id: StableId| sim.joint_id(sim.entity(id)?).ok();
        Some([joint(self.a?)?, joint(self.b)?])
    }

    fn wake(&self, cx: &mut Context<'_>) {
        let joined = self.joints(cx).into_iter().flatten().filter_map(|joint| cx.physics().joint_bodies(joint).ok());
        let bodies = Vec::from_iter(joined.chain(self.bodies(cx)).flat_map(|(a, b)| a.into_iter().chain([b])));
        bodies.into_iter().for_each(|body| _ = cx.physics_mut().wake(body));
    }
}

impl Mechanisms {
    fn search(&self, id: StableId) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&id, |entry| entry.id)
    }

    fn replace(&mut self, cx: &mut Context<'_>, id: StableId, mut new: Option<Entry>) {
        let place = self.search(id).map_or_else(|index| index..index, |index| index..index + 1);
        if let (Some(old), Some(new)) = (self.entries[place.clone()].first(), &mut new)
            && let (MechanismKind::Rail(before), MechanismKind::Rail(after)) = (&old.kind, &new.kind)
            && (old.a, old.b) == (new.a, new.b)
            && before.is_laid_as(after)
        {
            (new.setting, new.warm_starts) = (old.setting, old.warm_starts);
        }
        self.entries[place.clone()].iter().chain(&new).for_each(|entry| entry.wake(cx));
        self.entries.splice(place, new);
    }

    fn apply_rows(&mut self, cx: &mut Context<'_>, _: &mut World) -> Result<(), Error> {
        self.applied.clear();
        if self.entries.is_empty() {
            return Ok(());
        }
        let (mut shared, mut outcome) = (self.shared.lock().unwrap_or_else(PoisonError::into_inner), Ok(()));
        shared.clear();
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let (bodies, joints, warm_starts) = (entry.bodies(cx), entry.joints(cx), entry.warm_starts);
            let rows = &mut Rows {
                step_seconds: cx.clock().step_seconds(),
                physics: cx.physics_mut(),
                index,
                warm_starts,
                applied: &mut self.applied,
                shared: &mut shared,
            };
            let setting = match (&entry.kind, bodies, joints) {
                (&MechanismKind::Coupling(ratio), _, Some(joints)) => {
                    coupling::apply(rows, joints, ratio, entry.setting).map(Some)
                }
                (MechanismKind::Pulley(pulley), Some(bodies), _) => pulley.apply(rows, bodies, entry.setting).map(Some),
                (MechanismKind::Rail(rail), Some(bodies), _) => rail.apply(rows, bodies, entry.setting).map(Some),
                // It starts anew if what it lacks comes back.
                _ => Ok(None),
            };
            outcome = outcome.and(setting.map(|setting| entry.setting = setting));
        }
        if shared.forces().len() > 0 {
            cx.physics_mut().apply_solver(Arc::<Mutex<SharedCouplings>>::clone(&self.shared));
        }
        outcome
    }

    fn keep_forces(&mut self, cx: &mut Context<'_>, _: &mut World) -> Result<(), Error> {
        if self.entries.is_empty() {
            return Ok(());
        }
        for &(id, index, first) in &*self.applied {
            let warm_starts = self.entries[index].warm_starts[first..].iter_mut();
            warm_starts.zip(cx.physics().constraint_impulses(id)?).for_each(|(force, row)| *force = row.warm_start);
        }
        let shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        shared.forces().for_each(|(index, force)| self.entries[index].warm_starts[0] = force);
        Ok(())
    }
}

pub(super) fn layer(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    let (physics, own) = (sim.physics(), sim.subsystem::<Mechanisms>());
    for entry in own.iter().flat_map(|own| &own.entries) {
        let poses = entry.bodies(sim).and_then(|(a, b)| Some((a.and_then(|a| physics.pose(a)), physics.pose(b)?)));
        let frames = entry.joints(sim).map(|joints| joints.map(|joint| physics.joint_frames(joint)));
        let line = match (&entry.kind, poses, frames) {
            (MechanismKind::Coupling(_), _, Some([Ok([_, a]), Ok([_, b])])) => {
                vec![a.position.as_vec3(), b.position.as_vec3()]
            }
            (MechanismKind::Pulley(pulley), Some(poses), _) => pulley.rope(poses),
            (MechanismKind::Rail(rail), Some((a, _)), _) => rail.line(a),
            _ => continue,
        };
        line.array_windows().for_each(|&[from, to]| canvas.line(from, to, Ink::ORANGE));
    }
}
