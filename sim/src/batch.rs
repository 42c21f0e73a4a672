//! Many independent worlds, stepped across the cores.

use sinew::Workers;
use sinew::profile::Zone;

use crate::{Error, Playing, Scene};

/// Worlds that share nothing but their assets. Each runs on one thread, so small worlds scale with the cores.
///
/// ```
/// use sinew::Workers;
/// use sinew_sim::{Batch, Scene};
///
/// let scene = Scene::parse("fall.toml", "bodies = [{ name = 'ball', shape = { type = 'sphere', radius = 1 } }]")?;
/// let mut batch = Batch::new([&scene; 8], Workers::default())?;
/// batch.step(60)?;
/// let speeds = batch.map(|_, world| Ok::<_, sinew::Error>(world.sim.state(world.entity("ball").unwrap())?.velocity.y))?;
/// assert!(speeds.iter().all(|speed| (speed + 9.81).abs() < 1e-3));
/// # Ok::<(), sinew_sim::Error>(())
/// ```
pub struct Batch<W> {
    /// The worlds, which may be read, edited, added and removed between calls.
    pub worlds: Vec<W>,
    workers: Workers,
}

impl<'a> Batch<Playing<'a>> {
    /// Spawns a world for each scene.
    pub fn new(scenes: impl IntoIterator<Item = &'a Scene>, workers: Workers) -> Result<Self, Error> {
        let spawn = |scene| Playing::new(scene, Workers::serial().simd(workers.level()));
        Ok(Self::of(scenes.into_iter().map(spawn).collect::<Result<_, _>>()?, workers))
    }

    /// Takes `steps` steps in every world.
    pub fn step(&mut self, steps: u64) -> Result<(), Error> {
        self.map(|_, world| (0..steps).try_for_each(|_| world.step(world.scene.steps()))).map(drop)
    }
}

impl<W: Send> Batch<W> {
    /// A batch of any kind of world, such as pairs of a hecs world and a [`Simulation`](sinew::Simulation) that has
    /// [`Workers::serial`].
    pub fn of(worlds: Vec<W>, workers: Workers) -> Self {
        Self { worlds, workers }
    }

    /// Calls `task(index, world)` for every world, across the threads. The error is that of the first world to have one.
    pub fn map<T: Send, E: Send>(&mut self, task: impl Fn(usize, &mut W) -> Result<T, E> + Sync) -> Result<Vec<T>, E> {
        let _zone = Zone::named("batch");
        let mut jobs: Vec<_> = self.worlds.iter_mut().enumerate().map(|(index, world)| (index, world, None)).collect();
        self.workers.run(|team| {
            team.for_each_chunk(&mut jobs, 1, |_, chunk, _| {
                chunk.iter_mut().for_each(|(index, world, outcome)| *outcome = Some(task(*index, world)));
            });
        });
        jobs.into_iter().filter_map(|(_, _, outcome)| outcome).collect()
    }
}
