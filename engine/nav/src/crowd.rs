//! The walkers that have goals, and the order of their step.

use std::collections::HashMap;

use glam::{I64Vec3, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{Position, SimState, Team, zone};
use sinew_physics::{BodyId, BodyKind, ColliderId, Filter, Hit, Physics};

use crate::agent::{Agent, Obstacle};
use crate::mesh::Charts;
use crate::mover::{Mover, Rank};
use crate::outlook::FORESIGHT;
use crate::search::BESIDE;
use crate::{Error, Goal, NavMesh, Progress};

/// Each agent looks at its route and for obstacles about this often, in seconds.
const LOOK_SECONDS: f32 = 0.15;
/// No search begins in a step whose searches have looked at so many rectangles.
const WORK_IN_A_STEP: usize = 8192;
/// Obstacles are looked for as if they came at this speed, in m/s.
const OBSTACLE_SPEED: f32 = 1.0;
const MOST_OBSTACLES: usize = 4;
/// It keeps to the mesh for at least so many seconds ahead.
const BRAKING_SECONDS: f32 = 0.15;

/// Walkers that go to their goals, round the scenery, one another and moving bodies. It is plain state: a copy of it
/// and a snapshot of the physics roll back together.
#[derive(Debug, Default, Serialize, Deserialize, SimState)]
pub struct Crowd {
    /// In the order of their bodies.
    #[state(shift)]
    agents: Vec<Agent>,
    /// The agent that is the first to search in the next step.
    turn: usize,
}

impl Crowd {
    fn search(&self, walker: BodyId) -> Result<usize, usize> {
        self.agents.binary_search_by_key(&walker, |agent| agent.body)
    }

    fn agent(&self, walker: BodyId) -> Option<&Agent> {
        self.search(walker).ok().map(|index| &self.agents[index])
    }

    /// Gives a walker a goal, or another. One that moves a little at a time is followed without a new search.
    pub fn set_goal(&mut self, physics: &Physics, walker: BodyId, goal: Goal) -> Result<(), Error> {
        goal.validate()?;
        let radius = physics.walker(walker)?.radius;
        match self.search(walker) {
            Ok(index) => self.agents[index].set_goal(goal, radius, physics),
            Err(index) => self.agents.insert(index, Agent::new(walker, goal, physics)),
        }
        Ok(())
    }

    /// Takes away a walker's goal, if it has one, and stops it.
    pub fn clear_goal(&mut self, physics: &mut Physics, walker: BodyId) -> Result<(), Error> {
        let Ok(index) = self.search(walker) else { return Ok(()) };
        self.agents.remove(index);
        Ok(physics.walk(walker, Vec3::ZERO)?)
    }

    /// Says that a walker whose body is disabled is carried by legs of its own in the coming step, at this velocity,
    /// so that it is steered all the same. It then arrives within its width of its goal. `footing` is the body that
    /// those stand on, and the velocity of its surface.
    pub fn set_pace(&mut self, walker: BodyId, velocity: Vec3, footing: Option<(BodyId, Vec3)>) {
        if let Ok(index) = self.search(walker) {
            self.agents[index].pace = Some((velocity, footing));
        }
    }

    /// `None` for a body with no goal.
    pub fn progress(&self, walker: BodyId) -> Option<Progress> {
        Some(self.agent(walker)?.progress)
    }

    /// The corners that a walker has yet to pass, the next one first.
    pub fn route(&self, walker: BodyId) -> impl Iterator<Item = Position> {
        self.agent(walker).into_iter().flat_map(|agent| agent.route.iter().rev().map(|&corner| Position(corner)))
    }

    /// A walker's goal, if it has one.
    pub fn goal(&self, walker: BodyId) -> Option<Goal> {
        Some(self.agent(walker)?.goal)
    }

    /// Those that have goals, in order.
    pub fn walkers(&self) -> impl ExactSizeIterator<Item = BodyId> {
        self.agents.iter().map(|agent| agent.body)
    }

    /// The walkers whose progress has changed since the last call, each with its present one.
    pub fn take_news(&mut self) -> impl Iterator<Item = (BodyId, Progress)> {
        self.agents.iter_mut().filter_map(|it| std::mem::take(&mut it.is_news).then_some((it.body, it.progress)))
    }

    /// Tells each walker its velocity for the coming step of `seconds`. They avoid every body that is not static,
    /// unless `ignores` holds for it.
    pub fn steer(
        &mut self,
        mesh: &mut NavMesh,
        physics: &mut Physics,
        team: &Team<'_>,
        seconds: f32,
        ignores: &(dyn Fn(BodyId) -> bool + Sync),
    ) -> Result<(), Error> {
        zone!("steer");
        if !seconds.is_normal() || seconds < 0.0 {
            return Err(Error::OutOfRange("the time step", "positive"));
        }
        self.agents.retain(|agent| physics.contains(agent.body));
        mesh.charts.begin(physics);
        self.gather(mesh, physics, seconds, ignores)?;
        self.plan(mesh, physics)?;

        let NavMesh { charts, avoidance, gatherings, .. } = mesh;
        self.follow(&mut avoidance.movers, gatherings, seconds);
        avoidance.choose((team, seconds), &mut self.agents, |own, velocity| confine(charts, physics, own, velocity))?;
        for agent in avoidance.movers.iter().map(|own| &self.agents[own.agent]) {
            physics.walk(agent.body, agent.velocity)?;
        }
        Ok(())
    }

    /// Lists those that can walk, and has some of them look about.
    fn gather(
        &mut self,
        mesh: &mut NavMesh,
        physics: &Physics,
        seconds: f32,
        ignores: &(dyn Fn(BodyId) -> bool + Sync),
    ) -> Result<(), Error> {
        let (period, mut hits) = ((LOOK_SECONDS / seconds).ceil() as u64, Vec::new());
        mesh.avoidance.movers.clear();
        for index in 0..self.agents.len() {
            let id = self.agents[index].body;
            let (body, walker, state) = (physics.body(id)?, physics.walker(id)?, physics.walker_state(id)?);
            let pace = self.agents[index].pace.take();
            if pace.is_none() && (!body.enabled || body.kind != BodyKind::Kinematic) {
                self.agents[index].velocity = Vec3::ZERO;
                continue;
            }
            let feet = state.precise_feet().0;
            let own_footing = state.ground().map(|hit| (hit.collider.body, state.ground_velocity()));
            let (velocity, footing) = pace.unwrap_or((state.velocity(), own_footing));
            let (ground, ground_velocity) =
                (footing.map(|it| it.0), footing.map_or(state.ground_velocity(), |it| it.1));
            let agent = &mut self.agents[index];
            let deck = ground.or(agent.deck());
            let aboard = deck.map(|it| mesh.charts.find_aboard(physics, (&walker, &state), it, agent.goal.point.0));
            let aboard = aboard.transpose()?.flatten();
            agent.ride(physics, aboard.and(deck));
            let (chart, horizon) =
                aboard.map_or_else(|| mesh.charts.find(physics, &walker, feet), |chart| (chart, f64::INFINITY));
            let own = Mover {
                agent: index,
                chart,
                horizon,
                feet,
                up: state.up(),
                radius: walker.radius,
                height: walker.height,
                is_on_ground: state.ground().is_some() || !state.is_airborne() || pace.is_some(),
                least_tolerance: pace.map_or(0.0, |_| 2.0 * walker.radius),
                ground_velocity,
                velocity: velocity - ground_velocity,
                wanted: Vec3::ZERO,
                heading: Vec3::ZERO,
                precedence: self.agents[index].precedence(),
                rank: Rank::Standing,
                left: 0.0,
                held_up: self.agents[index].held_up,
            };
            mesh.avoidance.movers.push(own);
            if !(physics.steps() + id.index() as u64).is_multiple_of(period) {
                continue;
            }
            let counts = |it: ColliderId| self.search(it.body).is_err() && Some(it.body) != ground && !ignores(it.body);
            let reach = FORESIGHT * (self.agents[index].velocity.length() + OBSTACLE_SPEED);
            let filter = Filter::new().fixed(false).exclude(id).predicate(&counts);
            physics.near_body(id, reach, &filter, &mut hits)?;
            let agent = &mut self.agents[index];
            agent.obstacles.clear();
            let obstacles = hits.iter().filter_map(|hit| obstacle(physics, hit, &own, walker.step_height));
            agent.obstacles.extend(obstacles.take(MOST_OBSTACLES));
            if own.is_on_ground {
                agent.look(&own, physics, mesh.charts.get(chart), &mut mesh.search)?;
            }
        }
        Ok(())
    }

    fn follow(&mut self, movers: &mut [Mover], gatherings: &mut HashMap<I64Vec3, u32>, seconds: f32) {
        let has_arrived = |agent: &Agent| u32::from(agent.progress == Progress::Arrived);
        gatherings.clear();
        for own in movers.iter().filter(|own| has_arrived(&self.agents[own.agent]) > 0) {
            *gatherings.entry(self.agents[own.agent].meeting_place(own.radius)).or_default() += 1;
        }
        for own in movers {
            let agent = &mut self.agents[own.agent];
            let all = gatherings.get(&agent.meeting_place(own.radius)).copied().unwrap_or(0);
            agent.follow(own, all - has_arrived(agent), seconds);
        }
    }

    /// Finds routes for those that want them, in turn.
    fn plan(
        &mut self,
        NavMesh { charts, search, avoidance, .. }: &mut NavMesh,
        physics: &Physics,
    ) -> Result<(), Error> {
        let (later, first) = avoidance.movers.split_at(avoidance.movers.partition_point(|it| it.agent < self.turn));
        search.work = 0;
        for own in first.iter().chain(later).filter(|own| own.is_on_ground) {
            if search.work > WORK_IN_A_STEP {
                self.turn = own.agent;
                break;
            }
            if self.agents[own.agent].wants_route() {
                self.agents[own.agent].plan(own, physics, charts.get(own.chart), search)?;
            }
        }
        Ok(())
    }
}

/// `None` for what it can step on or pass under.
fn obstacle(physics: &Physics, hit: &Hit, own: &Mover, step_height: f32) -> Option<Obstacle> {
    let (point, body) = (hit.precise_point(), hit.collider.body);
    let height = (point.0 - own.feet).as_vec3().dot(own.up);
    let is_in_the_way = height > step_height.min(own.radius - f32::EPSILON.sqrt()) && height < own.height;
    Some(Obstacle { point: point.0, velocity: physics.velocity_at(body, point).ok().filter(|_| is_in_the_way)? })
}

/// The velocity that takes a mover to the point of the mesh that is nearest to where this one would.
fn confine(charts: &mut Charts, physics: &Physics, own: &Mover, velocity: Vec3) -> Result<Vec3, Error> {
    let chart = charts.get(own.chart);
    let seconds = BRAKING_SECONDS.min(own.radius / velocity.length());
    let ahead = chart.in_chart(own.feet + (velocity * seconds).as_dvec3());
    let nearest = chart.nearest(physics, ahead, BESIDE)?.map(|spot| spot.point.with_y(ahead.y));
    let back = nearest.map_or(Vec3::ZERO, |nearest| (chart.in_world(nearest) - chart.in_world(ahead)).as_vec3());
    Ok(velocity + own.level(back) / seconds)
}
