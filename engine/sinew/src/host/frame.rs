use hecs::Entity;
use sinew_core::Isometry;

use super::Simulation;
use crate::Error;

/// What to draw: the simulation at the drawing time, which lies between its last two steps.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    sim: &'a Simulation,
}

impl<'a> Frame<'a> {
    pub(super) fn new(sim: &'a Simulation) -> Self {
        Self { sim }
    }

    /// The simulation that it shows.
    pub fn simulation(self) -> &'a Simulation {
        self.sim
    }

    /// The entities that may be drawn elsewhere than in the last frame, new ones included. Each is listed once.
    pub fn moved(self) -> &'a [Entity] {
        &self.sim.drawing.moved
    }

    /// Where to draw a body, walker, character or attached entity, by lerp and slerp. A teleport is not interpolated.
    pub fn pose(self, entity: Entity) -> Result<Isometry, Error> {
        let member = self.sim.member(entity, "pose").ok().filter(|member| self.sim.drawing.is_posed(member.slot));
        Ok(self.sim.drawing.drawn(member.ok_or(Error::Missing { entity, part: "pose" })?.slot, self.sim.step))
    }

    /// How far the drawing time lies between the last two steps, from 0 to 1.
    pub fn blend(self) -> f32 {
        self.sim.drawing.blend
    }
}
