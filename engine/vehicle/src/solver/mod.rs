//! Suspension and tyres in the solver's passes, with a vehicle in each SIMD lane.

mod block;
mod kernel;
mod tyre;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use block::Block;
use sinew_core::lanes::BLOCK;
use sinew_core::{PerWorker, Team, zone};
use sinew_physics::{BodyId, ConstraintSolver, Physics, SolverBodies, SolverPass};

use crate::VehicleState;
use crate::ground::Casts;

const BLOCKS_PER_TASK: usize = 2;

/// The buffers with which a [`Fleet`](crate::Fleet) takes its steps. No result depends on what they held before.
#[derive(Default)]
pub struct WheelSolver {
    pub(crate) casts: PerWorker<Casts>,
    blocks: Arc<Mutex<Blocks>>,
    /// Each vehicle's colour, number of wheels and index.
    order: Vec<(u32, usize, usize)>,
}

#[derive(Default)]
pub(crate) struct Blocks {
    /// It keeps its spare tail, so that growing back costs nothing.
    list: Vec<Block>,
    /// Blocks that share no dynamic body.
    colours: Vec<Range<usize>>,
    /// The vehicles and their ground, in order.
    pushed: Vec<BodyId>,
}

impl WheelSolver {
    pub(crate) fn blocks(&self) -> MutexGuard<'_, Blocks> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Vehicles on ground that cannot be pushed share the first colour. Any other comes after those that share a body with it.
    fn colour(&mut self, vehicles: &[VehicleState]) {
        self.order.clear();
        let mut latest = BTreeMap::<BodyId, u32>::new();
        for (index, vehicle) in vehicles.iter().enumerate().filter(|(_, it)| it.step.is_solved && !it.wheels.is_empty())
        {
            let contacts = vehicle.wheels.iter().filter_map(|wheel| wheel.contact.as_ref());
            let pushed = contacts.filter(|it| it.is_dynamic).map(|it| it.ground.collider.body);
            let bodies = pushed.clone().chain(pushed.take(1).map(|_| vehicle.body));
            let colour = bodies.clone().map(|body| latest.get(&body).unwrap_or(&0) + 1).max().unwrap_or(0);
            latest.extend(bodies.map(|body| (body, colour)));
            self.order.push((colour, vehicle.wheels.len(), index));
        }
        self.order.sort_unstable();
    }

    /// Puts the vehicles that take part into lanes, and those into the coming solve.
    pub(crate) fn load(&mut self, vehicles: &mut [VehicleState], physics: &mut Physics, team: &Team<'_>) {
        self.colour(vehicles);
        let (Blocks { list, colours, pushed }, mut count) = (&mut *self.blocks(), 0);
        colours.clear();
        for colour in self.order.chunk_by(|a, b| a.0 == b.0) {
            let first = count;
            for members in colour.chunk_by(|a, b| a.1 == b.1).flat_map(|alike| alike.chunks(BLOCK)) {
                list.resize_with(list.len().max(count + 1), Block::default);
                list[count].members.clear();
                for (lane, &(.., index)) in (0..).zip(members) {
                    vehicles[index].step.place = (count as u32, lane);
                    list[count].members.push((index, vehicles[index].body));
                }
                count += 1;
            }
            colours.push(first..count);
        }
        let vehicles = &*vehicles;
        team.for_each_chunk(&mut list[..count], BLOCKS_PER_TASK, |_, blocks, _| {
            zone!("load_wheels");
            blocks.iter_mut().for_each(|block| block.load(vehicles));
        });
        pushed.clear();
        for block in &list[..count] {
            pushed.extend(block.members.iter().map(|it| it.1).chain(block.carriers.iter().map(|it| it.0)));
        }
        pushed.sort_unstable();
        if count > 0 {
            physics.apply_solver(Arc::<Mutex<Blocks>>::clone(&self.blocks));
        }
    }
}

impl Blocks {
    /// Gives a vehicle's wheels what a step of `seconds` has made of them.
    pub(crate) fn store(&self, vehicle: &mut VehicleState, seconds: f32) {
        let (block, lane) = vehicle.step.place;
        if let Some(block) = self.list.get(block as usize) {
            block.store(lane.into(), &mut vehicle.wheels, seconds);
        }
    }
}

impl ConstraintSolver for Blocks {
    fn pushes(&self, body: BodyId) -> bool {
        self.pushed.binary_search(&body).is_ok()
    }

    fn solve(&mut self, team: &Team<'_>, bodies: &mut SolverBodies<'_>, pass: SolverPass) {
        for colour in &self.colours {
            let (blocks, read, level) = (&mut self.list[colour.clone()], &*bodies, team.level());
            team.for_each_chunk(blocks, BLOCKS_PER_TASK, |_, blocks, _| {
                zone!("solve_wheels");
                blocks.iter_mut().for_each(|block| block.solve(level, read, pass));
            });
            blocks.iter().for_each(|block| block.write(bodies));
        }
    }
}
