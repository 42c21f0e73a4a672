//! The `SoftBody` and `Pins` components.

mod methods;
mod pins;

use std::collections::BTreeMap;

use hecs::{Entity, World};
pub use pins::{Pin, Pins};
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{DIsometry, Position, SimState, Stage};
use sinew_physics::{Body, Collider, Walker};
use sinew_soft::{Fluid, Partner, SoftBodies, SoftBody, SoftEvent, SoftSolver, SoftState, SoftTouch, Surroundings};

use super::wetness::AllWaters;
use crate::{Attachment, Change, Character, Colliders, Context, Edit, Error, EventKind, Identity, Member, Mirror};
use crate::{Registration, Scratch, Simulation, Snapshot, StableId, Subsystem, Touch, Velocity, When};

#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Softs {
    /// By their entities' ids.
    #[state(shift)]
    bodies: SoftBodies,
    /// In order of id.
    descriptions: Vec<(StableId, SoftBody)>,
    /// Each partner that is touched, with its entity's id, since that may go before the touch ends. They are in order.
    partners: Vec<(Partner, StableId)>,
    #[serde(skip)]
    solver: Scratch<SoftSolver>,
    /// Those that had pins as the solve began, and how many.
    #[serde(skip)]
    pinned: Scratch<Vec<(u64, usize)>>,
    /// By the holder's id and bone.
    #[serde(skip)]
    frames: Scratch<BTreeMap<(u64, u32), Option<pins::HeldFrame>>>,
}

/// The state of each soft body in a snapshot.
pub(super) fn saved_in(snapshot: &Snapshot) -> BTreeMap<StableId, SoftState> {
    let read = |own: &Softs| own.bodies.iter().map(|state| (StableId(state.id()), state.clone())).collect();
    snapshot.read_subsystem(read).unwrap_or_default()
}

impl Mirror for SoftBody {
    const NAME: &str = "soft_body";
    const PLACES: bool = true;

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        let own = sim.subsystem::<Softs>().ok()?;
        Some(own.descriptions[own.search(member.id).ok()?].1.clone())
    }

    fn identify(&self, identity: &mut Identity) {
        identity.detail(self);
    }
}

impl Subsystem for Softs {
    const NAME: &str = "sinew/soft_bodies";

    fn register(registration: &mut Registration<Self>) {
        registration.mirror::<SoftBody>().mirror::<Pins>();
        registration.pass(When::Before(Stage::Control), Self::find_holders);
        registration.pass(When::Before(Stage::Walkers), Self::before_walkers);
        registration
            .pass(When::Before(Stage::Solve), Self::before_solve)
            .pass(When::After(Stage::Solve), Self::after_solve);
    }

    fn check(&mut self, _: &mut Context<'_>, _: &World, edit: &mut Edit) -> Result<(), Error> {
        if !edit.has::<SoftBody>() {
            return Ok(());
        }
        let is_rigid = edit.has::<Body>() || edit.has::<Collider>() || edit.has::<Colliders>() || edit.has::<Walker>();
        let is_alone = !(is_rigid || edit.has::<Character>() || edit.has::<Attachment>());
        Error::unless(is_alone, "a soft body", "on an entity of its own, and pinned to others")?;
        Error::unless(
            edit.transform().scale == Vec3::ONE,
            "a soft body's scale",
            "1; give it a shape of the size that it is to have",
        )
    }

    fn apply(&mut self, cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        let id = edit.member().id;
        match edit.change::<SoftBody>(world) {
            Some(Change::Added(body) | Change::Changed { after: body, .. }) => {
                let pose = self.placement(id).map_or(edit.pose(), |(pose, _)| pose);
                self.bodies.set(cx.physics_mut(), id.0, &body, pose)?;
                match self.search(id) {
                    Ok(index) => self.descriptions[index].1 = body,
                    Err(index) => self.descriptions.insert(index, (id, body)),
                }
            }
            Some(Change::Removed(_)) => self.remove(cx, edit.member()),
            None => {}
        }
        Ok(())
    }

    fn link(&mut self, cx: &mut Context<'_>, world: &mut World, edit: &Edit) -> Result<(), Error> {
        let (member, is_new) = (edit.member(), matches!(edit.change::<SoftBody>(world), Some(Change::Added(_))));
        if !(edit.touches::<Pins>() || is_new) || !edit.has::<SoftBody>() && !edit.has::<Pins>() {
            return Ok(());
        }
        let pins = world.get::<&Pins>(member.entity).map(|pins| pins.0.clone()).unwrap_or_default();
        let pins = pins.iter().map(|pin| pin.resolved(cx)).collect::<Result<Vec<_>, _>>();
        let outcome = pins.and_then(|pins| Ok(self.bodies.set_pins(cx.physics_mut(), member.id.0, &pins)?));
        // It must not fall for want of its pins.
        if outcome.is_err() && is_new {
            self.remove(cx, member);
        }
        outcome
    }

    fn remove(&mut self, cx: &mut Context<'_>, member: Member) {
        if let Ok(index) = self.search(member.id) {
            _ = self.descriptions.remove(index);
            _ = self.bodies.remove(cx.physics_mut(), member.id.0);
        }
    }

    fn teleported(&mut self, cx: &mut Context<'_>, member: Member, _: DIsometry, to: DIsometry) -> Result<(), Error> {
        self.search(member.id).map_or(Ok(()), |_| Ok(self.bodies.teleport(cx.physics_mut(), member.id.0, to)?))
    }

    fn placement(&self, id: StableId) -> Option<(DIsometry, Vec3)> {
        self.bodies.get(id.0).ok().map(|state| (state.pose(), Vec3::ONE))
    }

    fn restored(&mut self, cx: &mut Context<'_>) {
        // A snapshot from before there were soft bodies leaves them alone, and has none of their entities.
        self.descriptions.retain(|&(id, _)| cx.registry().slot_of_id(id).is_some());
        for id in Vec::from_iter(self.bodies.iter().map(|state| state.id())) {
            match cx.registry().slot_of_id(StableId(id)).zip(self.placement(StableId(id))) {
                Some((slot, (pose, _))) => {
                    cx.parts().drawing.rewind(slot, pose);
                    cx.note_edit(slot);
                }
                None => _ = self.bodies.remove(cx.physics_mut(), id),
            }
        }
    }
}

impl Softs {
    fn search(&self, id: StableId) -> Result<usize, usize> {
        self.descriptions.binary_search_by_key(&id, |&(id, _)| id)
    }

    /// Root motion moves a character long before it is posed, so only now do its bones and its place agree.
    fn find_holders(&mut self, cx: &mut Context<'_>, _: &mut World) -> Result<(), Error> {
        self.frames.clear();
        self.add_frames(cx);
        Ok(())
    }

    /// Those that it has already stay as they are.
    fn add_frames(&mut self, sim: &Simulation) {
        for pin in self.bodies.iter().flat_map(|state| state.pins()) {
            if let sinew_soft::Holder::Frame(id, bone) = pin.holder {
                self.frames.entry((id, bone)).or_insert_with(|| pins::frame(sim, id, bone));
            }
        }
    }

    fn before_walkers(&mut self, cx: &mut Context<'_>, _: &mut World) -> Result<(), Error> {
        let seconds = cx.clock().step_seconds();
        self.bodies.before_walkers(cx.physics_mut(), seconds);
        Ok(())
    }

    fn is_idle(&self) -> bool {
        self.descriptions.is_empty() && self.partners.is_empty()
    }

    fn before_solve(&mut self, cx: &mut Context<'_>, world: &mut World) -> Result<(), Error> {
        if self.is_idle() {
            return Ok(());
        }
        let waters = AllWaters::of(cx, world);
        // A system may have added a pin since the step began.
        self.add_frames(cx);
        self.pinned.clear();
        self.pinned.extend(self.bodies.iter().map(|state| (state.id(), state.pins().len())).filter(|it| it.1 > 0));
        let frames = |id: u64, bone: u32| self.frames.get(&(id, bone)).copied().flatten();
        let water = |point: Position| {
            let deepest = waters.at(point).max_by(|a, b| a.0.height.total_cmp(&b.0.height));
            deepest.map(|(sample, water)| Fluid {
                depth: sample.height,
                velocity: sample.velocity,
                density: water.sea().density,
                drag: water.sea().drag,
            })
        };
        let around = Surroundings { water: if waters.is_empty() { None } else { Some(&water) }, frames: &frames };
        let (team, seconds) = (cx.team(), cx.clock().step_seconds());
        self.bodies.before_solve(&mut self.solver, cx.physics_mut(), team, seconds, &around);
        Ok(())
    }

    fn after_solve(&mut self, cx: &mut Context<'_>, _: &mut World) -> Result<(), Error> {
        if self.is_idle() {
            return Ok(());
        }
        let (team, seconds) = (cx.team(), cx.clock().step_seconds());
        let outcome = self.bodies.after_solve(&mut self.solver, cx.physics_mut(), team, seconds);
        let step = cx.steps();
        for state in self.bodies.iter() {
            let Some(member) = cx.registry().slot_of_id(StableId(state.id())).map(|slot| cx.registry().member(slot))
            else {
                continue;
            };
            if !state.is_asleep() {
                cx.parts().drawing.advance(member.slot, state.pose(), step);
            }
            if cx.shows::<Velocity>(member) {
                cx.refresh(member.entity)?;
            }
        }
        for &(id, _) in
            self.pinned.iter().filter(|&&(id, count)| self.bodies.get(id).is_ok_and(|it| it.pins().len() < count))
        {
            cx.entity(StableId(id)).map(|entity| cx.refresh(entity)).transpose()?;
        }
        Vec::from(self.solver.events()).into_iter().for_each(|event| self.raise(cx, event));
        Ok(outcome?)
    }

    fn raise(&mut self, cx: &mut Context<'_>, event: SoftEvent) {
        let (id, kinds) = match event {
            SoftEvent::Begin(touch) => {
                let other = match touch.partner {
                    Partner::Collider(collider) => {
                        cx.entity_of_body(collider.body).and_then(|entity| cx.id(entity).ok())
                    }
                    Partner::Soft(id) => Some(StableId(id)),
                };
                let Some(other) = other else { return };
                self.partners.insert(self.partners.partition_point(|it| it.0 < touch.partner), (touch.partner, other));
                let (named, is_hit) = (named(cx, &touch, other), touch.speed >= cx.settings().hit_speed);
                (touch.id, [Some(EventKind::Begin(named)), is_hit.then_some(EventKind::Hit(named))])
            }
            SoftEvent::End(touch) => {
                let Ok(index) = self.partners.binary_search_by_key(&touch.partner, |it| it.0) else { return };
                (touch.id, [Some(EventKind::End(named(cx, &touch, self.partners.remove(index).1))), None])
            }
            SoftEvent::Tore { id, elements, .. } => {
                (id, [Some(EventKind::Tore { entity: entity_of(cx, StableId(id)), elements }), None])
            }
            _ => return,
        };
        kinds.into_iter().flatten().for_each(|kind| cx.parts().events.add(StableId(id), kind));
    }
}

fn entity_of(sim: &Simulation, id: StableId) -> Entity {
    sim.entity(id).unwrap_or(Entity::DANGLING)
}

/// With the soft body first.
fn named(sim: &Simulation, touch: &SoftTouch, other: StableId) -> Touch {
    let (ids, collider) =
        ([StableId(touch.id), other], if let Partner::Collider(it) = touch.partner { Some(it) } else { None });
    Touch {
        entities: ids.map(|id| entity_of(sim, id)),
        ids,
        colliders: [0, collider.map_or(0, |collider| collider.index)],
        joints: [None, collider.and_then(|collider| sim.bone_of_body(collider.body)).map(|(_, joint)| joint)],
        point: touch.point.0.as_vec3(),
        precise_point: touch.point,
        normal: touch.normal,
        impulse: touch.impulse,
        speed: touch.speed,
    }
}
