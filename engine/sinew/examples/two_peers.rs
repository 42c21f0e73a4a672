//! Rollback netcode: each peer guesses the other's input, and replays when the real one arrives late.

use sinew::hecs::{Entity, World};
use sinew::{Body, Character, Collider, Error, Mode, Shape, Simulation, Snapshot, Transform, Walker, anim::humanoid};

const TICKS: usize = 240;
/// How many ticks an input takes to reach the other peer.
const LATENCY: usize = 5;

/// A player's steering, in rad/s.
type Input = f32;

struct Peer {
    world: World,
    sim: Simulation,
    players: [Entity; 2],
    /// Both players' input at each tick so far, real or guessed.
    inputs: Vec<[Input; 2]>,
    /// The state before each recent tick, in a ring.
    history: [Snapshot; LATENCY + 1],
    rollbacks: usize,
}

impl Peer {
    fn new() -> Result<Self, Error> {
        let (mut world, mut sim) = (World::new(), Simulation::new());
        world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([50.0, 0.5, 50.0])?)));
        world.spawn((Transform::at(-1.0, 0.4, 2.0), Body::dynamic(), Collider::new(Shape::sphere(0.4)?).density(20.0)));
        let runner = Character::new(&humanoid::model()).clip("run")?.root_motion(true).ragdoll(Mode::Powered);
        let players = [-1.0, 1.0].map(|x| world.spawn((Transform::at(x, 0.0, 0.0), runner.clone(), Walker::new())));
        sim.sync(&mut world)?;
        Ok(Self { world, sim, players, inputs: Vec::new(), history: Default::default(), rollbacks: 0 })
    }

    fn simulate(&mut self, tick: usize) -> Result<(), Error> {
        self.sim.save(&mut self.world, &mut self.history[tick % (LATENCY + 1)])?;
        for (player, input) in self.players.into_iter().zip(self.inputs[tick]) {
            self.sim.steer(player, input)?;
        }
        self.sim.step(&mut self.world)
    }

    /// Takes the next tick, on the guess that the other player's input has not changed.
    fn advance(&mut self, player: usize, input: Input) -> Result<(), Error> {
        let mut inputs = self.inputs.last().copied().unwrap_or_default();
        inputs[player] = input;
        self.inputs.push(inputs);
        self.simulate(self.inputs.len() - 1)
    }

    /// Takes the other player's real input for an earlier tick.
    fn receive(&mut self, tick: usize, player: usize, input: Input) -> Result<(), Error> {
        if self.inputs[tick][player] == input {
            return Ok(());
        }
        self.inputs[tick..].iter_mut().for_each(|inputs| inputs[player] = input);
        self.sim.restore(&mut self.world, &self.history[tick % (LATENCY + 1)])?;
        self.rollbacks += 1;
        (tick..self.inputs.len()).try_for_each(|tick| self.simulate(tick))
    }

    fn hash(&self) -> Result<u64, Error> {
        self.sim.hash(&self.world)
    }
}

/// Stands in for a controller.
fn input_of(player: usize, tick: usize) -> Input {
    let ticks_between_changes = [23, 37][player];
    [0.0, 2.0, -1.5][tick / ticks_between_changes % 3]
}

fn main() -> Result<(), Error> {
    let mut peers = [Peer::new()?, Peer::new()?];
    for tick in 0..TICKS + LATENCY {
        for (player, peer) in peers.iter_mut().enumerate() {
            if let Some(sent) = tick.checked_sub(LATENCY) {
                peer.receive(sent, 1 - player, input_of(1 - player, sent))?;
            }
            if tick < TICKS {
                peer.advance(player, input_of(player, tick))?;
            }
        }
    }

    let [first, second] = &peers;
    assert!(first.rollbacks > 0 && second.rollbacks > 0);
    assert_eq!(first.hash()?, second.hash()?);
    println!("both peers reached {:016x}, after {} and {} rollbacks", first.hash()?, first.rollbacks, second.rollbacks);
    Ok(())
}
