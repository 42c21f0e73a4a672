//! Many particles on one path. They keep no state: each one's place follows from the time.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_core::{Random, SimState, zone};

use crate::error::check;
use crate::{Error, Path, Timing};

const MAX_PARTICLES: u32 = 1_000_000;

/// One of a [`Trail`]'s particles.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// Where it is.
    pub position: Vec3,
    /// From 0 at the head of the trail to 1 at its tail.
    pub age: f32,
}

/// Particles that stream along a path behind a head.
///
/// ```
/// use sinew_paths::{Path, Timing, Trail};
///
/// let path = Path::through(&[[0.0, 0.0, 0.0], [100.0, 0.0, 0.0]])?;
/// let mut trail = Trail::new(&path, Timing::speed(10.0), 500, 2.0)?;
/// trail.step(3.0);
/// let mut particles = Vec::new();
/// trail.particles(&mut particles);
/// assert_eq!((particles[0].position.x.round(), particles[499].position.x.round()), (30.0, 10.0));
/// # Ok::<(), sinew_paths::Error>(())
/// ```
#[derive(Debug, PartialEq, Serialize, Deserialize, SimState)]
pub struct Trail {
    path: Path,
    timing: Timing,
    count: u32,
    lag: f32,
    spread: f32,
    time: f64,
    #[state(shift)]
    offset: Vec3,
}

impl Trail {
    /// `count` particles, of which the last is `lag` seconds behind the first.
    pub fn new(path: &Path, timing: Timing, count: u32, lag: f32) -> Result<Self, Error> {
        timing.validate()?;
        check::that((1..=MAX_PARTICLES).contains(&count), "a trail's count", "from 1 to 1,000,000", count)?;
        check::non_negative("a trail's lag", lag)?;
        Ok(Self { path: path.clone(), timing, count, lag, spread: 0.0, time: 0.0, offset: Vec3::ZERO })
    }

    /// Scatters the particles, by up to `radius` metres at the tail.
    pub fn spread(self, radius: f32) -> Result<Self, Error> {
        check::non_negative("a trail's spread", radius).map(|()| Self { spread: radius, ..self })
    }

    /// What it follows.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What shifts of the origin have added to the path's points.
    pub fn offset(&self) -> Vec3 {
        self.offset
    }

    /// Moves on. It ignores a time that is not finite.
    pub fn step(&mut self, seconds: f64) {
        self.time += if seconds.is_finite() { seconds } else { 0.0 };
    }

    /// Seconds since the head set off.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Replaces `particles` with all of the trail's, head first.
    pub fn particles(&self, particles: &mut Vec<Particle>) {
        self.particles_at(self.time, particles);
    }

    /// The same at any time, such as one between two steps.
    pub(crate) fn particles_at(&self, time: f64, particles: &mut Vec<Particle>) {
        zone!("trail");
        let (passes_per_second, mut random) = (self.timing.duration(&self.path).recip(), Random::new(0));
        particles.clear();
        particles.extend((0..self.count).map(|index| {
            let age = index as f32 / (self.count - 1).max(1) as f32;
            let way = self.timing.moment((time - f64::from(age * self.lag)) * passes_per_second).way;
            let scatter = random.point(Vec3::NEG_ONE, Vec3::ONE).clamp_length_max(1.0) * (self.spread * age);
            Particle { position: self.timing.position(&self.path, way) + scatter + self.offset, age }
        }));
    }

    /// Has the point `origin` become zero, while the path stays where it is.
    pub fn shift_origin(&mut self, origin: Vec3) -> Result<(), Error> {
        check::point("the origin", origin).map(|()| SimState::shift_origin(self, origin))
    }
}
