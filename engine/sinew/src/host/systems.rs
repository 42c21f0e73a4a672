//! The game's own code inside a step.

use hecs::{Query, World};
use sinew_core::Stage;
use sinew_core::profile::Zone;

use super::{Link, Simulation, finally};
use crate::Error;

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
pub(super) struct Systems(Vec<System>);

impl Systems {
    #[inline]
    pub fn any(&self, when: When) -> bool {
        self.0.iter().any(|system| system.when == when)
    }
}

/// A query over the simulated entities in order of [`StableId`](crate::StableId). hecs' own order changes with each
/// restore, so a system whose result depends on the order needs this one.
///
/// ```
/// # use sinew::{Simulation, StableId, hecs};
/// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
/// world.spawn((StableId(9), "second"));
/// world.spawn((StableId(4), "first"));
/// sim.sync(&mut world)?;
/// assert!(sinew::ordered::<&&str>(&mut world).eq(&["first", "second"]));
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn ordered<Q: Query>(world: &mut World) -> impl ExactSizeIterator<Item = Q::Item<'_>> {
    let mut items = Vec::from_iter(world.query_mut::<(&Link, Q)>());
    items.sort_unstable_by_key(|(link, _)| link.id);
    items.into_iter().map(|(_, item)| item)
}

impl Simulation {
    /// Has `system` run at one moment of every step, replays included, in a Tracy zone called `name`. Systems of one
    /// moment run in the order in which they were added. They may query, edit, spawn and despawn, and each
    /// sees every [event](Self::events) once.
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

    pub(super) fn run_systems(&mut self, world: &mut World, when: When) -> Result<(), Error> {
        let mut outcome = Ok(());
        for index in 0..self.systems.0.len() {
            let system = &mut self.systems.0[index];
            let Some(run) = system.run.take_if(|_| system.when == when) else { continue };
            let _zone = Zone::named(&system.name);
            self.publish(world);
            finally((&mut *self, run), |(sim, run)| run(world, sim), |(sim, run)| sim.systems.0[index].run = Some(run));
            outcome = outcome.and(self.sync(world));
        }
        outcome
    }
}
