//! Adding, steering and reading walkers.

use glam::{DVec3, Vec3};
use sinew_core::DIsometry;

use super::advance::Advance;
use super::store::Controller;
use super::surroundings::Scratch;
use super::{Walker, WalkerState};
use crate::error::check;
use crate::lists::NONE;
use crate::settings::STEP_SECONDS;
use crate::{Body, BodyId, Error, Physics};

impl Physics {
    /// Adds a walker with its feet at `pose`, of whose rotation it keeps the part about its up.
    ///
    /// It is a kinematic body whose first collider is its capsule, so queries, sensors, [`state`](Self::state),
    /// [`teleport`](Self::teleport) and [`remove_body`](Self::remove_body) work on it. It walks while that body is
    /// enabled and kinematic.
    pub fn add_walker(&mut self, pose: impl Into<DIsometry>, walker: Walker) -> Result<BodyId, Error> {
        walker.validate()?;
        let mut state = WalkerState { crouched: walker.crouching, ..WalkerState::default() };
        let pose = check::world_pose(pose)?;
        state.feet = pose.position;
        self.turn_upright(&mut { walker }, &mut state, 0.0);
        state.place(&pose);
        let body = Body::kinematic().user_data(walker.user_data);
        let id = self.add_body(state.pose(), body, [walker.collider(state.crouched)?])?;
        self.state.walkers.add(Controller::new(id.slot, walker, state));
        // Its pieces are made again, now that they are known to be a walker's.
        self.set_body(id, body)?;
        Ok(id)
    }

    /// Whether the body exists and is a walker.
    pub fn is_walker(&self, id: BodyId) -> bool {
        self.walker_index(id).is_ok()
    }

    /// A walker's description, with the velocity and crouch that it now wants.
    pub fn walker(&self, id: BodyId) -> Result<Walker, Error> {
        Ok(self.state.walkers.list[self.walker_index(id)?].walker)
    }

    /// Replaces a walker's description. A new size takes effect at once.
    pub fn set_walker(&mut self, id: BodyId, walker: Walker) -> Result<(), Error> {
        let index = self.walker_index(id)?;
        walker.validate()?;
        let controller = &mut self.state.walkers.list[index];
        let (before, crouched) = (std::mem::replace(&mut controller.walker, walker), controller.state.crouched);
        let build = |walker: &Walker| (walker.radius, walker.height_when(crouched), walker.layers, walker.mask);
        if build(&before) != build(&walker) {
            self.fit_collider(index, crouched)?;
        }
        if before.user_data != walker.user_data {
            self.set_body(id, self.body(id)?.user_data(walker.user_data))?;
        }
        Ok(())
    }

    /// Sets the horizontal velocity that a walker wants against its ground, in m/s. It lasts until it is set again.
    pub fn walk(&mut self, id: BodyId, velocity: impl Into<Vec3>) -> Result<(), Error> {
        self.set_walker(id, self.walker(id)?.velocity(velocity))
    }

    /// Has a walker crouch in the next step, or stand up as soon as there is room.
    pub fn crouch(&mut self, id: BodyId, on: bool) -> Result<(), Error> {
        self.set_walker(id, self.walker(id)?.crouching(on))
    }

    /// See [`WalkerState::jump`].
    pub fn jump(&mut self, id: BodyId, speed: f32) -> Result<(), Error> {
        let index = self.walker_index(id)?;
        self.state.walkers.list[index].state.jump(check::non_negative("a jump's speed", speed)?);
        Ok(())
    }

    /// Has a walker rise by `height` in the next step of `seconds` whatever gravity says, or sink if it is negative.
    /// Floors and ceilings still stop it.
    pub fn climb(&mut self, id: BodyId, height: f32, seconds: f32) -> Result<(), Error> {
        let (index, speed) = (self.walker_index(id)?, check::finite("a climb's speed", height / seconds)?);
        let Controller { walker, state, .. } = &self.state.walkers.list[index];
        let ((gravity, across), state) =
            (state.gravity(walker, &self.state), &mut self.state.walkers.list[index].state);
        if speed > 0.0 || state.ground.is_none() {
            state.jump(speed - 0.5 * gravity * seconds);
            state.knocked -= across * f64::from(seconds);
        }
        Ok(())
    }

    /// Strikes a walker, in N·s. See [`WalkerState::add_velocity`].
    pub fn knock_back(&mut self, id: BodyId, impulse: impl Into<Vec3>) -> Result<(), Error> {
        self.strike_walker(self.walker_index(id)?, check::vector("impulse", impulse)?).map(drop)
    }

    /// A walker's whole state: its place, ground, hits and so on.
    pub fn walker_state(&self, id: BodyId) -> Result<WalkerState, Error> {
        Ok(self.state.walkers.list[self.walker_index(id)?].state)
    }

    /// [`WalkerState::up`] alone.
    #[doc(hidden)]
    #[inline]
    pub fn walker_up(&self, id: BodyId) -> Result<Vec3, Error> {
        Ok(self.state.walkers.list[self.walker_index(id)?].state.up())
    }

    /// Replaces a walker's whole state, as for a server's correction. A state that it has already changes nothing,
    /// and only a new place or heading is a teleport.
    pub fn set_walker_state(&mut self, id: BodyId, state: &WalkerState) -> Result<(), Error> {
        let index = self.walker_index(id)?;
        state.validate()?;
        let before = self.state.walkers.list[index].state;
        if before.crouched != state.crouched {
            self.fit_collider(index, state.crouched)?;
        }
        let has_moved = before.pose() != state.pose();
        if has_moved {
            self.teleport(id, state.pose())?;
        } else if before.ground() != state.ground() {
            self.wake_ground_of(id.slot);
        }
        if has_moved || before.velocity != state.velocity {
            self.change_velocities(id.slot, state.velocity, Vec3::ZERO);
        }
        self.state.walkers.list[index].state = *state;
        Ok(())
    }

    /// Takes `state` through one step of `seconds` in the world as it stands, and changes nothing else.
    ///
    /// It is the move that the walkers' stage makes, so a client can replay its inputs from a server's state. `own`
    /// is the walker's body, if it has one, which it then passes through.
    ///
    /// ```
    /// use sinew_physics::{Body, Physics, Shape, Walker, WalkerState};
    ///
    /// let mut physics = Physics::new();
    /// physics.add_body([0.0, -0.5, 0.0], Body::fixed(), [Shape::cuboid([50.0, 0.5, 50.0])?])?;
    /// let mut predicted = WalkerState::at([0.0; 3]);
    /// for input in [[3.0, 0.0, 0.0], [0.0, 0.0, 3.0]] {
    ///     physics.move_and_slide(&Walker::new().velocity(input), &mut predicted, 0.1, None)?;
    /// }
    /// assert!(predicted.feet().abs_diff_eq([0.3, 0.0, 0.3].into(), 1e-5) && predicted.ground().is_some());
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn move_and_slide(
        &self,
        walker: &Walker,
        state: &mut WalkerState,
        seconds: f32,
        own: Option<BodyId>,
    ) -> Result<(), Error> {
        check::that(STEP_SECONDS.contains(&seconds), "the time step", "from 1e-6 to 10 seconds", seconds)?;
        walker.validate()?;
        state.validate()?;
        let own = own.map_or(Ok(NONE), |id| self.state.bodies.slot(id))?;
        let (scratch, mut walker) = (&mut Scratch::default(), *walker);
        self.turn_upright(&mut walker, state, seconds);
        let mut advance = Advance::new(self, (own, &walker, state), seconds, &[], scratch);
        advance.run(DVec3::ZERO);
        *state = advance.state;
        self.held_panic.resume();
        Ok(())
    }

    /// Has a walker stand for the rest of its [family](Self::add_family) while it walks, as for a ragdoll that it
    /// carries. Those bodies then pass through other walkers, and through a dynamic body that it stands on.
    pub fn stand_for_family(&mut self, id: BodyId, on: bool) -> Result<(), Error> {
        let index = self.walker_index(id)?;
        self.state.walkers.list[index].stands_for_family = on;
        Ok(())
    }

    pub(super) fn walker_index(&self, id: BodyId) -> Result<usize, Error> {
        self.state.walkers.find(self.state.bodies.slot(id)?).ok_or(Error::NotAWalker)
    }

    /// Gives a walker's body the capsule of one of its two heights, and keeps the body's other colliders.
    pub(super) fn fit_collider(&mut self, index: usize, crouched: bool) -> Result<(), Error> {
        let Controller { body, walker, state, .. } = self.state.walkers.list[index];
        let (id, mut capsule) = (self.state.bodies.id(body), walker.collider(crouched)?);
        let colliders = std::sync::Arc::clone(&self.state.bodies.info(body).colliders);
        if let Some(before) = colliders.first() {
            (capsule.material, capsule.hooks) = (before.material, before.hooks);
        }
        self.set_colliders(id, std::iter::once(capsule).chain(colliders.iter().skip(1).cloned()))?;
        self.state.walkers.list[index].state = state;
        Ok(())
    }
}
