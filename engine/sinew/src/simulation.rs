use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use hecs::{Entity, World};
use sinew_core::{FixedClock, Isometry, SimdLevel, StageTimes, StateHasher, Team, Workers};
use sinew_physics::{BodyId, Physics};

use crate::character::{Cast, Figure, Library};
use crate::drawing::Drawing;
use crate::events::Events;
use crate::floating::Floating;
use crate::registry::{Record, Registry};
use crate::snapshot::Registered;
use crate::sync::{Parts, Watcher};
use crate::systems::Systems;
use crate::{Error, Frame, StableId};

/// Physics and animation for the entities of one [`hecs::World`], which it borrows for each call.
///
/// Components say how an entity starts. From then on the simulation owns its motion and writes its
/// [`Transform`](crate::Transform), and changes go through methods such as [`teleport`](Self::teleport).
pub struct Simulation {
    pub(crate) physics: Physics,
    pub(crate) cast: Cast,
    pub(crate) library: Library,
    pub(crate) events: Events,
    pub(crate) floating: Floating,
    /// A buffer for the bodies, walkers and characters that follow paths.
    pub(crate) driven: Vec<(StableId, Entity)>,
    pub(crate) registry: Registry,
    pub(crate) watcher: Watcher,
    pub(crate) drawing: Drawing,
    pub(crate) systems: Systems,
    pub(crate) registered: Vec<Registered>,
    pub(crate) clock: FixedClock,
    /// `None` while stages run on them.
    pub(crate) workers: Option<Workers>,
    pub(crate) times: StageTimes,
    /// Steps taken.
    pub(crate) step: u64,
    /// The most steps that were ever taken. Steps up to it are replays.
    pub(crate) frontier: u64,
    /// During a step, whether it is a replay.
    pub(crate) replaying: Option<bool>,
    /// Whether a step or presentation is under way, so that the caller is a system.
    pub(crate) busy: bool,
}

/// Calls `work` and then `tidy`, even if the game's code panics in it: the game may catch that and go on.
pub(crate) fn finally<S, T>(mut state: S, work: impl FnOnce(&mut S) -> T, tidy: impl FnOnce(S)) -> T {
    let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut state)));
    tidy(state);
    outcome.unwrap_or_else(|payload| resume_unwind(payload))
}

impl Default for Simulation {
    fn default() -> Self {
        Self::new()
    }
}

impl Simulation {
    /// An empty simulation at 60 Hz, on rayon's current pool and the widest SIMD level.
    pub fn new() -> Self {
        Self::with(FixedClock::default(), Workers::default())
    }

    /// An empty simulation with a step rate and threads of the caller's choice.
    ///
    /// ```
    /// use sinew::{FixedClock, Simulation, Workers};
    ///
    /// let sim = Simulation::with(FixedClock::new(120.0)?.max_catch_up(8), Workers::with_threads(2)?);
    /// assert_eq!(sim.threads(), 2);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn with(clock: FixedClock, workers: Workers) -> Self {
        Self {
            physics: Physics::new(),
            cast: Cast::default(),
            library: Library::default(),
            events: Events::default(),
            floating: Floating::default(),
            driven: Vec::new(),
            registry: Registry::default(),
            watcher: Watcher::default(),
            drawing: Drawing::default(),
            systems: Systems::default(),
            registered: Vec::new(),
            clock,
            workers: Some(workers),
            times: StageTimes::default(),
            step: 0,
            frontier: 0,
            replaying: None,
            busy: false,
        }
    }

    /// Takes the steps that `frame_seconds` makes due, up to the clock's cap, and presents the result for drawing.
    pub fn advance(&mut self, world: &mut World, frame_seconds: impl Into<f64>) -> Result<Frame<'_>, Error> {
        let frame_seconds = frame_seconds.into();
        self.exclusively(|sim| {
            let mut clock = sim.clock;
            let due = clock.advance(frame_seconds)?;
            // Entities that were spawned are drawn in this frame, even if no step is due.
            sim.sync(world)?;
            sim.clock = clock;
            sim.forget_last_call();
            (0..due).try_for_each(|_| sim.take_step(world))?;
            sim.run_presentation(world, clock.blend(), frame_seconds as f32)
        })?;
        Ok(Frame::new(self))
    }

    /// Takes one step, whatever the clock says, and presents nothing. It is for servers and replays.
    pub fn step(&mut self, world: &mut World) -> Result<(), Error> {
        self.exclusively(|sim| {
            sim.forget_last_call();
            sim.take_step(world)
        })
    }

    /// Presents the world at `blend`, from 0 to 1, of the way through the latest step, for a game that calls
    /// [`step`](Self::step) by a clock of its own. `frame_seconds` is the time since the last frame.
    pub fn present(&mut self, world: &mut World, blend: f32, frame_seconds: f32) -> Result<Frame<'_>, Error> {
        if !(0.0..=1.0).contains(&blend) {
            return Err(Error::Unsupported("a frame's blend must be from 0 to 1"));
        }
        if !(0.0..f32::INFINITY).contains(&frame_seconds) {
            return Err(sinew_core::Error::FrameTime(frame_seconds.into()).into());
        }
        self.exclusively(|sim| sim.run_presentation(world, blend, frame_seconds))?;
        Ok(Frame::new(self))
    }

    /// The latest frame again.
    pub fn frame(&self) -> Frame<'_> {
        Frame::new(self)
    }

    pub(crate) fn exclusively<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if std::mem::replace(&mut self.busy, true) {
            return Err(Error::Unsupported("a system cannot step, present, save or restore its own simulation"));
        }
        finally(self, |sim| work(sim), |sim| (sim.busy, sim.replaying) = (false, None))
    }

    /// Calls `work` with the simulation's threads standing by.
    pub(crate) fn with_team<T: Send>(&mut self, work: impl FnOnce(&mut Self, &Team<'_>) -> T + Send) -> T {
        let workers = self.workers.take().expect("no system runs while the workers are away");
        finally(
            (self, workers),
            |(sim, workers)| workers.run(|team| work(sim, team)),
            |(sim, workers)| sim.workers = Some(workers),
        )
    }

    fn forget_last_call(&mut self) {
        self.times = StageTimes::default();
        self.events.list.clear();
    }

    /// How many steps have been taken. A restore turns it back.
    pub fn steps(&self) -> u64 {
        self.step
    }

    /// The clock, which gives the step rate.
    pub fn clock(&self) -> FixedClock {
        self.clock
    }

    /// The most threads that work at once.
    pub fn threads(&self) -> usize {
        self.workers.as_ref().map_or(1, Workers::threads)
    }

    /// The SIMD level that kernels run at.
    pub fn simd(&self) -> SimdLevel {
        self.workers.as_ref().map_or_else(SimdLevel::widest, Workers::level)
    }

    /// Calls `task(simulation, index)` for each index below `count`, on the simulation's own threads: for many queries.
    pub fn in_parallel(&mut self, count: usize, task: impl Fn(&Self, usize) + Sync) {
        if count > 0 {
            self.with_team(|sim, team| team.for_each(count, |index, _| task(sim, index)));
        }
    }

    /// The wall time of each stage since the latest [`advance`](Self::advance) or [`step`](Self::step) began.
    pub fn stage_times(&self) -> StageTimes {
        self.times
    }

    /// A hash of the simulated state and the registered components. Two simulations of one release that agree in it
    /// will go on agreeing, given the same calls, systems and hooks.
    pub fn hash(&self, world: &World) -> Result<u64, Error> {
        let mut hasher = StateHasher::new();
        hasher.add(&self.step).add(&self.clock.hz()).add(&self.registry.next_id.0);
        for slot in self.registry.slots() {
            hasher.add(&self.registry.record(slot).id.0);
        }
        self.physics.hash_into(&mut hasher);
        self.cast.hash(&mut hasher);
        self.hash_kept(world, &mut hasher);
        self.hash_components(world, &mut hasher)?;
        Ok(hasher.finish())
    }

    /// An entity's stable id.
    pub fn id(&self, entity: Entity) -> Result<StableId, Error> {
        Ok(self.registry.find(entity, "part", |record| Some(record.id))?.1)
    }

    /// The entity that has a stable id.
    pub fn entity(&self, id: StableId) -> Option<Entity> {
        self.registry.slot_of_id(id).map(|slot| self.registry.entity(slot))
    }

    /// The physics world, for reading what this crate has no method for.
    pub fn physics(&self) -> &Physics {
        &self.physics
    }

    /// What [`physics`](Self::physics) calls an entity's body.
    pub fn body_id(&self, entity: Entity) -> Result<BodyId, Error> {
        Ok(self.registry.find(entity, "body", |record| record.body)?.1)
    }

    /// The entity of one of [`physics`](Self::physics)' bodies.
    pub fn entity_of_body(&self, body: BodyId) -> Option<Entity> {
        let own = self.registry.slot_of_body(body).map(|slot| self.registry.entity(slot));
        own.or_else(|| Some(self.bone_of_body(body)?.0))
    }

    pub(crate) fn pose_of(&self, record: &Record) -> Option<Isometry> {
        let figure = record.parts.any(Parts::CHARACTER).then(|| self.cast.figure(record.id)).flatten();
        figure.map(Figure::pose).or_else(|| Some(self.physics.state(record.body?).ok()?.pose))
    }
}
