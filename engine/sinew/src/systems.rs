//! The game's own code inside a step.

use hecs::World;
use sinew_core::Stage;
use sinew_core::profile::Zone;

use crate::simulation::finally;
use crate::{Error, Simulation};

/// A moment in a step. [`Stage::Skin`] belongs to a frame instead, so its systems run once a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// Just before a stage.
    Before(Stage),
    /// Just after a stage.
    After(Stage),
}

type Run = Box<dyn FnMut(&mut World, &mut Simulation) + Send + Sync>;

struct System {
    when: When,
    name: String,
    /// `None` while it runs.
    run: Option<Run>,
}

#[derive(Default)]
pub(crate) struct Systems(Vec<System>);

impl Systems {
    pub fn any(&self, mut moments: impl Iterator<Item = When>) -> bool {
        !self.0.is_empty() && moments.any(|when| self.0.iter().any(|system| system.when == when))
    }
}

impl Simulation {
    /// Has `system` run at one moment of every step, replays included, in a Tracy zone called `name`. Systems of one
    /// moment run in the order in which they were added. They may query, edit, spawn and despawn.
    ///
    /// ```
    /// # use sinew::{Body, Collider, Shape, Simulation, Stage, When, hecs};
    /// struct Thruster(f32);
    ///
    /// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
    /// let drone = world.spawn((Body::dynamic().mass(2.0), Collider::new(Shape::sphere(0.2)?), Thruster(2.0 * 9.81)));
    /// sim.add_system(When::Before(Stage::Control), "thrust", |world, sim| {
    ///     for (entity, thruster) in world.query_mut::<(hecs::Entity, &Thruster)>() {
    ///         sim.apply_force(entity, [0.0, thruster.0, 0.0]).unwrap();
    ///     }
    /// });
    /// sim.step(&mut world)?;
    /// assert!(sim.state(drone)?.velocity.length() < 1e-5);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn add_system(
        &mut self,
        when: When,
        name: impl Into<String>,
        system: impl FnMut(&mut World, &mut Simulation) + Send + Sync + 'static,
    ) {
        self.systems.0.push(System { when, name: name.into(), run: Some(Box::new(system)) });
    }

    pub(crate) fn run_systems(&mut self, world: &mut World, when: When) -> Result<(), Error> {
        let mut outcome = Ok(());
        for index in 0..self.systems.0.len() {
            let system = &mut self.systems.0[index];
            let Some(run) = system.run.take_if(|_| system.when == when) else { continue };
            let _zone = Zone::named(&system.name);
            self.drawing.write_transforms(world, &self.registry);
            finally((&mut *self, run), |(sim, run)| run(world, sim), |(sim, run)| sim.systems.0[index].run = Some(run));
            outcome = outcome.and(self.sync(world));
        }
        outcome
    }
}
