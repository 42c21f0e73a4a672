//! Keeping walkers apart. Their preferred velocities are changed as little as keeps them clear of one another, of moving
//! bodies and of the mesh's edge, as in the model of Maury and Venel (2011).

use glam::Vec3;
use sinew_core::Team;

use crate::Error;
use crate::agent::Agent;
use crate::mover::Mover;
use crate::neighbours::Grid;
use crate::outlook::{FORESIGHT, MARGIN, Neighbour, Outlook};

const MOVERS_PER_TASK: usize = 128;
/// Two would use up the room beyond their margin, or regain that, in so many seconds.
const CLOSING_SECONDS: f32 = 0.1;
/// It makes way at up to its own speed or this one, in m/s.
const LEAST_TOP_SPEED: f32 = 1.4;
/// A slower velocity than this is none, in m/s.
const CREEP: f32 = 0.01;
/// Before the mesh's edges are known, and again after.
const SWEEPS: usize = 4;

/// How fast a mover may close on another, or on what does not yield.
struct Limit {
    own: usize,
    other: Option<usize>,
    direction: Vec3,
    /// In m/s.
    most: f32,
    /// What it has taken from that speed so far.
    taken: f32,
}

#[derive(Default)]
pub(crate) struct Avoidance {
    pub movers: Vec<Mover>,
    grid: Grid,
    outlooks: Vec<Outlook>,
    limits: Vec<Limit>,
    velocities: Vec<Vec3>,
}

impl Avoidance {
    /// Gives each mover's agent its velocity. `confine` takes one that would leave the mesh to one that does not.
    pub fn choose(
        &mut self,
        (team, seconds): (&Team<'_>, f32),
        agents: &mut [Agent],
        mut confine: impl FnMut(&Mover, Vec3) -> Result<Vec3, Error>,
    ) -> Result<(), Error> {
        let reach = |it: &Mover| 2.0 * it.radius + FORESIGHT * it.wanted.length().max(LEAST_TOP_SPEED);
        self.grid.fill(self.movers.iter().map(|it| it.feet), self.movers.iter().map(reach).fold(0.0, f32::max));
        self.outlooks.resize_with(self.movers.len(), Outlook::default);
        let (movers, grid, known) = (&self.movers, &self.grid, &*agents);
        team.for_each_chunk(&mut self.outlooks, MOVERS_PER_TASK, |first, outlooks, _| {
            for (index, outlook) in (first..).zip(outlooks) {
                *outlook = Outlook::of(index, movers, &known[movers[index].agent].obstacles, grid);
            }
        });
        self.velocities.clear();
        self.velocities.extend(self.outlooks.iter().map(|outlook| outlook.preferred));
        self.list_limits(agents, CLOSING_SECONDS.max(seconds));
        self.relax();
        for (index, (own, &velocity)) in self.movers.iter().zip(&self.velocities).enumerate() {
            if velocity != own.wanted && velocity.length() >= CREEP {
                let confined = confine(own, velocity)?;
                let edge = (velocity - confined).try_normalize();
                let limit =
                    |direction| Limit { own: index, other: None, direction, most: confined.dot(direction), taken: 0.0 };
                self.limits.extend(edge.map(limit));
            }
        }
        self.relax();
        for ((own, outlook), &velocity) in self.movers.iter().zip(&self.outlooks).zip(&self.velocities) {
            let (agent, moves) = (&mut agents[own.agent], velocity == own.wanted || velocity.length() >= CREEP);
            let velocity = velocity.clamp_length_max(agent.goal.speed.max(LEAST_TOP_SPEED));
            agent.velocity = if moves { velocity } else { Vec3::ZERO };
            agent.backing = outlook.backing;
            agent.note_headway(own, outlook.preferred, seconds);
        }
        Ok(())
    }

    fn list_limits(&mut self, agents: &[Agent], closing: f32) {
        self.limits.clear();
        for (own, (mover, outlook)) in self.movers.iter().zip(&self.outlooks).enumerate() {
            for &Neighbour { index, direction, gap, radii } in
                outlook.neighbours.iter().filter(|it| it.index as usize > own)
            {
                let (other, most) = (index as usize, (gap - MARGIN * radii) / closing);
                if most < (self.velocities[own] - self.velocities[other]).dot(direction) + LEAST_TOP_SPEED {
                    self.limits.push(Limit { own, other: Some(other), direction, most, taken: 0.0 });
                }
            }
            for obstacle in &agents[mover.agent].obstacles {
                let (direction, distance) = mover.level((obstacle.point - mover.feet).as_vec3()).normalize_and_length();
                let receding = (obstacle.velocity - mover.ground_velocity).dot(direction);
                let most = receding + (distance - mover.radius * (1.0 + 2.0 * MARGIN)) / closing;
                self.limits.push(Limit { own, other: None, direction, most, taken: 0.0 });
            }
        }
    }

    /// By projected Gauss-Seidel.
    fn relax(&mut self) {
        for _ in 0..SWEEPS {
            for Limit { own, other, direction, most, taken } in &mut self.limits {
                let velocity = self.velocities[*own] - other.map_or(Vec3::ZERO, |other| self.velocities[other]);
                let change = (velocity.dot(*direction) - *most).max(-*taken);
                let push = *direction * if other.is_some() { 0.5 * change } else { change };
                (*taken, self.velocities[*own]) = (*taken + change, self.velocities[*own] - push);
                other.iter().for_each(|&other| self.velocities[other] += push);
            }
        }
    }
}
