//! Something that travels along a path.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{Isometry, SimState, math};

use crate::error::check;
use crate::path::Spot;
use crate::timing::{Moment, floor};
use crate::{Error, Path, Repeat, Timing, turn};

/// Steps that should add up to a whole pass may fall short of it by this much.
const ROUNDING: f64 = 1e-9;
/// How long a follower takes to get onto a changed path, in seconds.
const BLEND_SECONDS: f64 = 0.5;
/// Followers whose tables are fetched together.
const BATCH: usize = 32;

/// How a follower turns. Forward is +Z.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Facing {
    /// It does not, as a lift does not.
    #[default]
    Fixed,
    /// About the vertical only, towards where it goes.
    Upright,
    /// With the path's [frame](Path::frame), as a roller coaster does.
    Along,
}

/// What a change of path or timing would have made jump, and is faded out instead.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Blend {
    position: Vec3,
    velocity: Vec3,
    rotation: Quat,
    /// In seconds.
    age: f64,
}

/// Travels along a path. A clone is a snapshot, and so is its form in any serde format.
#[derive(Debug, PartialEq, Serialize, Deserialize, SimState)]
pub struct Follower {
    path: Path,
    timing: Timing,
    facing: Facing,
    progress: f64,
    #[state(shift)]
    offset: Vec3,
    #[state(shift)]
    pose: Isometry,
    velocity: Vec3,
    blend: Option<Box<Blend>>,
}

impl Follower {
    /// At the start of a path.
    pub fn new(path: &Path, timing: Timing) -> Result<Self, Error> {
        timing.validate()?;
        let (facing, pose, zero) = (Facing::default(), Isometry::IDENTITY, Vec3::ZERO);
        let path = path.clone();
        Ok(Self { path, timing, facing, progress: 0.0, offset: zero, pose, velocity: zero, blend: None }.placed())
    }

    /// Sets how it turns.
    #[must_use]
    pub fn facing(self, facing: Facing) -> Self {
        Self { facing, ..self }.placed()
    }

    /// Puts it `progress` passes along. One that goes once waits at the start while that is below zero.
    pub fn at(self, progress: f64) -> Result<Self, Error> {
        check::that(progress.abs() <= 1e9, "a follower's progress", "within ±1e9", progress)?;
        Ok(Self { progress, blend: None, ..self }.placed())
    }

    fn placed(mut self) -> Self {
        self.place();
        self
    }

    /// What it follows.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What shifts of the origin have added to the path's points.
    pub fn offset(&self) -> Vec3 {
        self.offset
    }

    /// How many passes it has made, with the part of the present one.
    pub fn progress(&self) -> f64 {
        self.progress
    }

    /// Where it is.
    #[inline]
    pub fn pose(&self) -> Isometry {
        self.pose
    }

    /// Its pose, but with `rotation` if its facing is fixed.
    #[inline]
    #[doc(hidden)]
    pub fn pose_or(&self, rotation: Quat) -> Isometry {
        if self.facing == Facing::Fixed { Isometry::new(self.pose.position, rotation) } else { self.pose }
    }

    /// In m/s.
    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }

    /// Whether it has come to the end and stopped.
    #[inline]
    pub fn has_arrived(&self) -> bool {
        self.timing.repeat == Repeat::Once && self.progress >= 1.0 && self.blend.is_none()
    }

    /// Where it will be in `seconds`, or was if that is negative: for drawing between steps.
    pub fn pose_in(&self, seconds: f64) -> Isometry {
        let mut copy = self.clone();
        copy.step(seconds);
        copy.pose
    }

    /// Moves on, and says whether it has jumped from the end of an open path to its start. It ignores a time that is
    /// not finite.
    #[inline]
    pub fn step(&mut self, seconds: f64) -> bool {
        let before = self.progress;
        self.advance(seconds);
        self.place();
        self.timing.repeat == Repeat::Loop && !self.path.curve().is_closed() && floor(before) != floor(self.progress)
    }

    /// [Steps](Self::step) many followers, and hands each to `done` with what came with it. It is quicker than a loop,
    /// since their tables are fetched from memory together.
    pub fn step_all<'a, T>(
        followers: impl IntoIterator<Item = (&'a mut Self, T)>,
        seconds: f64,
        mut done: impl FnMut(&Self, T),
    ) {
        let mut followers = followers.into_iter().fuse();
        let mut batch = [const { None }; BATCH];
        loop {
            for (waiting, (follower, extra)) in batch.iter_mut().zip(&mut followers) {
                follower.advance(seconds);
                *waiting = Some((follower.locate(), follower, extra));
            }
            for waiting in &mut batch {
                let Some((location, follower, extra)) = waiting.take() else { return };
                follower.place_at(location);
                done(follower, extra);
            }
        }
    }

    #[inline]
    fn advance(&mut self, seconds: f64) {
        let seconds = if seconds.is_finite() { seconds } else { 0.0 };
        self.progress += seconds / self.timing.duration(&self.path);
        if self.timing.repeat == Repeat::Once && self.progress > 1.0 - ROUNDING {
            self.progress = 1.0;
        }
        self.blend.take_if(|blend| {
            blend.age += seconds;
            blend.age >= BLEND_SECONDS
        });
    }

    /// Goes on along an [edited](Path::edited) path from the same time of its curve. Position and velocity do not jump:
    /// it takes half a second to get onto the new path.
    pub fn set_path(&mut self, path: &Path) {
        if *path == self.path {
            // They can share their tables.
            return self.path.clone_from(path);
        }
        self.reroute(path.clone(), self.timing.clone());
    }

    /// Goes on from where it is with another timing, as smoothly as after [`set_path`](Self::set_path).
    pub fn set_timing(&mut self, timing: Timing) -> Result<(), Error> {
        timing.validate()?;
        self.reroute(self.path.clone(), timing);
        Ok(())
    }

    fn reroute(&mut self, path: Path, timing: Timing) {
        let (now, pose, velocity) = (self.timing.moment(self.progress), self.pose, self.velocity);
        let way = timing.way_at(&path, self.timing.time_at(&self.path, now.way));
        let phase = timing.ease.invert(way, now.phase);
        let same_lap = if self.timing.repeat == timing.repeat { floor(self.progress) } else { 0.0 };
        self.progress = match timing.repeat {
            Repeat::Once if self.progress < 0.0 && self.timing.repeat == Repeat::Once => self.progress,
            Repeat::Once => phase,
            Repeat::PingPong if now.is_returning => same_lap + 1.0 - phase,
            _ => same_lap + phase.min(1.0 - ROUNDING),
        };
        (self.path, self.timing, self.blend) = (path, timing, None);
        self.place();
        let (position, rotation) = (pose.position - self.pose.position, pose.rotation * self.pose.rotation.conjugate());
        self.blend = Some(Box::new(Blend { position, velocity: velocity - self.velocity, rotation, age: 0.0 }));
        (self.pose, self.velocity) = (pose, velocity);
    }

    /// With its place in the path's tables, if it goes by distance.
    #[inline]
    fn locate(&self) -> (Moment, Option<Spot>) {
        let moment = self.timing.moment(self.progress);
        (moment, self.timing.goes_by_distance().then(|| self.path.spot(moment.way * self.path.exact_length())))
    }

    #[inline]
    fn place(&mut self) {
        self.place_at(self.locate());
    }

    #[inline]
    fn place_at(&mut self, (moment, spot): (Moment, Option<Spot>)) {
        let (path, timing) = (&self.path, &self.timing);
        let (cursor, time) = (spot.map(|spot| path.cursor_at(spot)), || timing.time_at(path, moment.way));
        let (position, direction) = match &cursor {
            Some(cursor) => cursor.motion(),
            None => (path.curve().value(time()), path.curve().derivative(time())),
        };
        let mean_rate = if cursor.is_some() { path.exact_length() / timing.duration(path) } else { 1.0 };
        let velocity = direction * (moment.rate * mean_rate) as f32;
        let rotation = match self.facing {
            Facing::Fixed => Some(Quat::IDENTITY),
            Facing::Upright => {
                let forward = cursor.map_or(direction, |cursor| cursor.tangent());
                turn::heading(if moment.is_returning { -forward } else { forward })
            }
            Facing::Along => Some(cursor.unwrap_or_else(|| path.cursor(path.distance_at(time()))).frame()),
        };
        (self.pose.position, self.velocity) = (position + self.offset, velocity);
        self.pose.rotation = rotation.unwrap_or(self.pose.rotation);
        if let Some(blend) = &self.blend {
            let (shift, drift, share) = blend.remains();
            self.pose.position += shift;
            self.velocity += drift;
            if let Some(rotation) = rotation {
                self.pose.rotation = math::slerp(Quat::IDENTITY, blend.rotation, share) * rotation;
            }
        }
    }

    /// Has the point `origin` become zero, while the path stays where it is.
    pub fn shift_origin(&mut self, origin: Vec3) -> Result<(), Error> {
        check::point("the origin", origin).map(|()| SimState::shift_origin(self, origin))
    }
}

impl Blend {
    /// What is left of the position and velocity, by Hermite's cubic, and the share that is left of the rotation.
    fn remains(&self) -> (Vec3, Vec3, f32) {
        let (gone, seconds) = ((self.age / BLEND_SECONDS).max(0.0) as f32, BLEND_SECONDS as f32);
        let left = 1.0 - gone;
        let share = left * left * (1.0 + 2.0 * gone);
        let shift = self.position * share + self.velocity * (seconds * gone * left * left);
        let drift = self.position * (-6.0 * gone * left / seconds) + self.velocity * (left * (1.0 - 3.0 * gone));
        (shift, drift, share)
    }
}
