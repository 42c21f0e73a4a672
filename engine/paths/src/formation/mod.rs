//! Units that march along a route in their slots, part round obstacles, and arrive together.

mod detour;
mod lane;

use detour::Detours;
use glam::{Vec2, Vec3, Vec3Swizzles};
use lane::{Lane, Station};

use crate::error::check;
use crate::{Curve, Error, Facing, Follower, Path, Spacing, Timing};

/// Waypoints are this many unit radii apart, unless that would make too many.
const WAYPOINT_RADII: f32 = 2.5;
const MAX_WAYPOINTS: f32 = 2000.0;
/// The share of the waypoints' spacing that is kept free around obstacles, for the curves to swing in.
const MARGIN: f32 = 0.3;
/// Near its start and goal, a unit is at most this many metres aside for each metre from them.
const END_SLOPE: f32 = 2.0;
/// How often the search widens to take in obstacles that a detour has run into.
const ATTEMPTS: usize = 5;
const CHECKS_IN_A_SPAN: usize = 8;

/// The plan of a march. It gives each unit a [`Follower`], and they all arrive in the same step.
///
/// ```
/// use sinew_paths::{Formation, Path};
///
/// let route = Path::through(&[[0.0, 0.0, 0.0], [0.0, 0.0, 40.0]])?;
/// let mut units = Formation::grid(12, 4, 1.0).obstacle([0.0, 20.0], 2.0).march(&route, 2.0)?;
/// units.iter_mut().for_each(|unit| _ = unit.step(20.0));
/// assert!(units.iter().all(|unit| unit.has_arrived()));
/// # Ok::<(), sinew_paths::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Formation {
    slots: Vec<Vec2>,
    radius: f32,
    obstacles: Vec<(Vec2, f32)>,
}

impl Formation {
    /// Units with slots at `[right, ahead]` metres from the middle of the formation.
    pub fn new<S: Into<Vec2>>(slots: impl IntoIterator<Item = S>) -> Self {
        Self { slots: slots.into_iter().map(Into::into).collect(), radius: 0.3, obstacles: Vec::new() }
    }

    /// `count` units in ranks of `columns` that are `spacing` metres apart, from the front left.
    pub fn grid(count: usize, columns: usize, spacing: f32) -> Self {
        let columns = columns.min(count).max(1);
        let middle = (Vec2::new(columns as f32, count.div_ceil(columns) as f32) - 1.0) / 2.0;
        let place = |unit: usize| Vec2::new((unit % columns) as f32 - middle.x, middle.y - (unit / columns) as f32);
        Self::new((0..count).map(|unit| place(unit) * spacing))
    }

    /// Sets the radius of each unit, in metres. The default is 0.3.
    pub fn radius(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// Adds an upright cylinder at `[x, z]` for the units to go round.
    pub fn obstacle(mut self, centre: impl Into<Vec2>, radius: f32) -> Self {
        self.obstacles.push((centre.into(), radius));
        self
    }

    /// A follower for each slot, when the middle of the formation covers `route` at `speed`, in m/s.
    pub fn march(&self, route: &Path, speed: f32) -> Result<Vec<Follower>, Error> {
        self.validate(speed)?;
        let extent = self.slots.iter().fold(Vec2::ZERO, |extent, slot| extent.max(slot.abs()));
        let ends = [-extent.y, route.length() + extent.y];
        let spacing = (WAYPOINT_RADII * self.radius).max((ends[1] - ends[0]) / MAX_WAYPOINTS);
        let lane = Lane::new(route, ends, spacing / 2.0)?;
        let mut files: Vec<f32> = self.slots.iter().map(|slot| slot.x).collect();
        files.sort_by(f32::total_cmp);

        let (clearance, mut reach) = (self.radius + MARGIN * spacing, extent.x + spacing);
        let mut attempts = 1;
        loop {
            let blocks =
                self.obstacles.iter().flat_map(|&(centre, radius)| lane.blocks(centre, radius + clearance, reach));
            match self.plan(route, speed, spacing, &Detours::new(blocks, &files)) {
                Err(Error::Blocked { .. }) if attempts < ATTEMPTS => (attempts, reach) = (attempts + 1, 2.0 * reach),
                outcome => return outcome,
            }
        }
    }

    fn validate(&self, speed: f32) -> Result<(), Error> {
        check::that(!self.slots.is_empty(), "a formation's number of units", "at least 1", 0)?;
        check::positive("a formation's speed", speed)?;
        check::positive("the units' radius", self.radius)?;
        for slot in &self.slots {
            check::that(slot.abs().cmple(Vec2::splat(1e6)).all(), "a slot", "within ±1e6", slot.to_array())?;
        }
        self.obstacles.iter().try_for_each(|&(centre, radius)| {
            check::that(centre.is_finite(), "an obstacle's centre", "finite", centre.to_array())?;
            check::non_negative("an obstacle's radius", radius)
        })
    }

    fn plan(&self, route: &Path, speed: f32, spacing: f32, detours: &Detours) -> Result<Vec<Follower>, Error> {
        let (length, spans) = (route.length(), (route.length() / spacing).ceil().max(1.0));
        let covered: Vec<f32> = (0..=spans as usize).map(|index| length * (index as f32 / spans)).collect();
        let times: Vec<f64> = covered.iter().map(|&covered| f64::from(covered) / f64::from(speed)).collect();
        let follower = |(unit, slot): (usize, &Vec2)| {
            let waypoint = |&covered: &f32| {
                let (station, most) =
                    (Station::new(route, covered + slot.y)?, END_SLOPE * covered.min(length - covered));
                let shift = detours.shift(slot.x, covered + slot.y).clamp(-most, most);
                Ok(station.centre + station.right * (slot.x + shift))
            };
            let waypoints = covered.iter().map(waypoint).collect::<Result<Vec<Vec3>, Error>>()?;
            let curve = Curve::through(&waypoints).spacing(Spacing::Times(times.clone())).build()?;
            if let Some(obstacle) = self.first_touched(&curve) {
                return Err(Error::Blocked { unit, obstacle });
            }
            Ok(Follower::new(&Path::baked_on_demand(curve)?, Timing::node_times())?.facing(Facing::Upright))
        };
        self.slots.iter().enumerate().map(follower).collect()
    }

    fn first_touched(&self, curve: &Curve<Vec3>) -> Option<usize> {
        let (checks, end) = (CHECKS_IN_A_SPAN * curve.spans.len(), curve.range()[1]);
        let line: Vec<Vec2> = (0..=checks).map(|index| curve.value(end * index as f64 / checks as f64).xz()).collect();
        self.obstacles.iter().position(|&(centre, radius)| {
            // Between two checks, a unit is no further from the nearer than half the way.
            let touches = |[a, b]: &[Vec2; 2]| a.distance(centre).min(b.distance(centre)) - a.distance(*b) / 2.0;
            line.array_windows().any(|pair| touches(pair) < radius + self.radius)
        })
    }
}
