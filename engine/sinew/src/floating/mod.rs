//! Water in a step: it pushes every dynamic body of the physics world, takes their reaction, and moves on.

mod solids;

use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use sinew_core::{PerWorker, StateHasher, Team, zone};
use sinew_physics::{BodyId, BodyKind, Physics};
use sinew_water::{Buoyancy, Floater, Load, Memory, Water};
use solids::Solids;

use crate::sync::Link;
use crate::{Error, Simulation, StableId};

/// In water that moves, each sleeping body is looked at once in this many steps.
const STEPS_BETWEEN_LOOKS: u64 = 8;
/// Water settles slowly, so what is in it must be stiller than what is on land to sleep: this share of the sleep speed.
const CALM_SHARE: f32 = 0.2;
/// A sleeper wakes when its wet volume has changed by this share.
const TIDE_SHARE: f32 = 0.02;
const BODIES_IN_A_TASK: usize = 16;

/// A body that is in some water. It stays with that water until it is clear of it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Immersion {
    body: BodyId,
    water: StableId,
    memory: Memory,
}

/// What buoyancy carries from step to step.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Wetness {
    /// Each water of the latest step, with the hash of its description, in order of id.
    waters: Vec<(StableId, u64)>,
    /// By [`BodyId::index`].
    bodies: Vec<Option<Immersion>>,
}

impl Wetness {
    pub fn copy_from(&mut self, other: &Self) {
        self.waters.clone_from(&other.waters);
        self.bodies.clone_from(&other.bodies);
    }

    pub fn hash(&self, hasher: &mut StateHasher) {
        for immersion in self.bodies.iter().flatten() {
            hasher.add(&[immersion.body.index() as u64, immersion.water.0]).add(&immersion.memory);
        }
    }

    fn of(&self, body: BodyId) -> Option<Immersion> {
        self.bodies.get(body.index()).copied().flatten().filter(|immersion| immersion.body == body)
    }

    fn set(&mut self, body: BodyId, immersion: Option<Immersion>) {
        self.bodies.resize(self.bodies.len().max(body.index() + 1), None);
        self.bodies[body.index()] = immersion;
    }
}

/// One body that may be wet.
struct Job {
    body: BodyId,
    memory: Memory,
    load: Option<Load>,
}

#[derive(Default)]
pub(crate) struct Floating {
    pub wetness: Wetness,
    solids: Solids,
    // Buffers.
    waters: Vec<(StableId, u64, Entity)>,
    jobs: Vec<Job>,
    buoyancy: PerWorker<Buoyancy>,
}

impl Simulation {
    /// The volume of a dynamic body that was under water in the latest step, in m³.
    pub fn submerged_volume(&self, entity: Entity) -> Result<f32, Error> {
        let body = self.body(entity)?;
        let immersion = self.floating.wetness.of(self.body_id(entity)?);
        Ok(immersion.filter(|_| body.enabled && body.kind == BodyKind::Dynamic).map_or(0.0, |it| it.memory.volume()))
    }

    pub(crate) fn move_water(&mut self, world: &mut World) -> Result<(), Error> {
        let Self { floating, physics, workers: Some(workers), .. } = self else { return Ok(()) };
        floating.find_waters(world, physics)?;
        let (seconds, step) = (self.clock.hz().recip(), self.step);
        for index in 0..floating.waters.len() {
            zone!("water");
            let (id, _, entity) = floating.waters[index];
            let water = world.query_one_mut::<&mut Water>(entity).expect("a query has just found it");
            workers.run(|team| {
                floating.choose_bodies(physics, id, water, step)?;
                floating.find_loads(team, physics, water, seconds as f32);
                floating.apply_loads(physics, id, water)?;
                Ok::<(), Error>(water.step_on(team, seconds)?)
            })?;
        }
        Ok(())
    }
}

impl Floating {
    /// When water comes, goes or is replaced, every sleeper must find its level anew.
    fn find_waters(&mut self, world: &mut World, physics: &mut Physics) -> Result<(), Error> {
        let found = world.query_mut::<(Entity, &Link, &Water)>().into_iter();
        self.waters.clear();
        self.waters.extend(found.map(|(entity, link, water)| (link.id, water.content_hash(), entity)));
        self.waters.sort_unstable();
        let names = self.waters.iter().map(|&(id, hash, _)| (id, hash));
        if !names.clone().eq(self.wetness.waters.iter().copied()) {
            self.wetness = Wetness { waters: names.collect(), bodies: Vec::new() };
            let sleepers: Vec<BodyId> = physics.bodies().filter(|&body| is_asleep(physics, body)).collect();
            sleepers.into_iter().try_for_each(|body| physics.wake(body))?;
        }
        Ok(())
    }

    fn choose_bodies(&mut self, physics: &Physics, id: StableId, water: &Water, step: u64) -> Result<(), Error> {
        let is_due = |body: &BodyId| (body.index() as u64 + step).is_multiple_of(STEPS_BETWEEN_LOOKS);
        let everything = (!water.is_still()).then(|| physics.bodies()).into_iter().flatten();
        let sleepers = everything.filter(is_due).filter(|&body| is_asleep(physics, body));
        self.jobs.clear();
        self.solids.forget_unused(physics);
        for body in physics.awake_bodies().chain(sleepers) {
            let immersion = self.wetness.of(body);
            if immersion.is_some_and(|immersion| immersion.water != id) {
                continue;
            }
            if physics.body(body)?.kind != BodyKind::Dynamic {
                self.wetness.set(body, None);
            } else if immersion.is_some() || solids::lowest_point(physics, body)? < water.ceiling() {
                self.solids.prepare(physics.colliders(body)?);
                self.jobs.push(Job { body, memory: immersion.map(|it| it.memory).unwrap_or_default(), load: None });
            }
        }
        // Their ripples add up in this order.
        self.jobs.sort_unstable_by_key(|job| job.body);
        Ok(())
    }

    fn find_loads(&mut self, team: &Team<'_>, physics: &Physics, water: &Water, seconds: f32) {
        zone!("buoyancy");
        self.buoyancy.prepare(team);
        let (solids, buoyancies, level) = (&self.solids, &self.buoyancy, team.level());
        team.for_each_chunk(&mut self.jobs, BODIES_IN_A_TASK, |_, jobs, worker| {
            let mut buoyancy = buoyancies.get(worker);
            buoyancy.simd = level;
            for job in jobs {
                let floater = floater(physics, job.body).expect("a chosen body exists");
                job.load = buoyancy.load(water, &floater, solids.of(physics, job.body), seconds, &mut job.memory);
            }
        });
    }

    fn apply_loads(&mut self, physics: &mut Physics, id: StableId, water: &mut Water) -> Result<(), Error> {
        let calm = CALM_SHARE * physics.settings().sleep_speed;
        for &Job { body, memory, load } in &self.jobs {
            let (state, felt) = (physics.state(body)?, load.unwrap_or_default());
            let is_restless = if state.asleep {
                let before = self.wetness.of(body).map_or(0.0, |immersion| immersion.memory.volume());
                (felt.volume - before).abs() > TIDE_SHARE * before
            } else {
                felt.breaks_surface && state.velocity.length().max(state.angular_velocity.length()) > calm
            };
            if is_restless || felt.water_speed > calm {
                physics.wake(body)?;
            } else if state.asleep {
                continue;
            }
            self.wetness.set(body, load.map(|_| Immersion { body, water: id, memory }));
            physics.apply_field(body, felt.force, felt.torque)?;
            water.stir(&felt);
        }
        Ok(())
    }
}

fn is_asleep(physics: &Physics, body: BodyId) -> bool {
    physics.state(body).is_ok_and(|state| state.asleep)
}

fn floater(physics: &Physics, id: BodyId) -> Result<Floater, Error> {
    let (body, (inverse_mass, inverse_inertia)) = (physics.body(id)?, physics.mobility(id)?);
    Ok(Floater {
        centre: physics.centre_of_mass(id)?,
        velocity: body.velocity,
        angular_velocity: body.angular_velocity,
        inverse_mass,
        inverse_inertia,
        gravity: physics.settings().gravity * body.gravity_scale,
    })
}
