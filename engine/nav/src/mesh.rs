//! The charts of a world, and which of them serves a walker at a place.

use std::collections::HashMap;

use glam::{DVec3, I64Vec3, Vec3};
use sinew_core::{Position, StateHasher};
use sinew_physics::{BodyId, Physics, Walker, WalkerState};

use crate::Error;
use crate::avoid::Avoidance;
use crate::chart::{Build, Chart, Deck};
use crate::search::{BESIDE, Search};

/// With more tiles than this, all are dropped and made again as they are needed.
const MOST_TILES: usize = 32_768;
/// Where up varies, it is rounded to so many steps along each axis.
const UP_STEPS: f32 = 8.0;
/// Up is compared this far apart, in metres.
const PROBE: f32 = 1.0;
/// A search goes only so far that up turns by this many radians.
const MOST_TURN: f32 = 0.35;

/// Where walkers can go. It is a cache: its tiles are built from the scenery when they are first needed, and
/// again when that has changed. So it needs no saving, and one serves walkers of every size.
#[derive(Default)]
#[doc(alias("navigation mesh", "recast", "pathfinding"))]
pub struct NavMesh {
    pub(crate) charts: Charts,
    pub(crate) search: Search,
    pub(crate) avoidance: Avoidance,
    /// How many have arrived at each meeting place.
    pub(crate) gatherings: HashMap<I64Vec3, u32>,
}

#[derive(Default)]
pub(crate) struct Charts {
    list: Vec<Chart>,
    places: HashMap<u64, usize>,
    /// Goes up whenever bodies may have changed.
    round: u64,
    scenery_stamp: u64,
}

impl Charts {
    /// The place of the chart for a walker at a point, and how many cells from there it is good for.
    pub fn find(&mut self, physics: &Physics, walker: &Walker, feet: DVec3) -> (usize, f64) {
        let (build, up_at) = (Build::of(walker), |point| physics.up_at(Position(point)).unwrap_or(Vec3::Y));
        let mut up = walker.up.map_or_else(|| up_at(feet), Vec3::normalize);
        let turn = match walker.up {
            Some(_) => 0.0,
            None => up.distance(up_at(feet + (up.any_orthonormal_vector() * PROBE).as_dvec3())) / PROBE,
        };
        if turn > 0.0 {
            up = (up * UP_STEPS).round().normalize();
        }
        let place = self.place_of(build, None, up, feet);
        self.list[place].stamp = self.scenery_stamp;
        (place, f64::from(MOST_TURN / turn / build.cell()))
    }

    /// The place of the chart of a moving body that a walker stands on, if its goal is on that too.
    pub fn find_aboard(
        &mut self,
        physics: &Physics,
        (walker, state): (&Walker, &WalkerState),
        body: BodyId,
        goal: DVec3,
    ) -> Result<Option<usize>, Error> {
        let moves = || !physics.is_scenery_for(walker, body) && physics.is_wider_than(walker.radius, body);
        let Some(pose) = physics.precise_pose(body).filter(|_| moves()) else { return Ok(None) };
        let up = (pose.rotation.conjugate() * state.up() * UP_STEPS).round().normalize();
        let feet = pose.inverse_transform_point(state.precise_feet().0).into();
        let place = self.place_of(Build::of(walker), Some(body), up, feet);
        let chart = &mut self.list[place];
        if chart.deck.is_none_or(|deck| (deck.round, deck.body) != (self.round, body)) {
            let mut hasher = StateHasher::new();
            for it in physics.colliders(body)? {
                hasher.add_state(&(it.shape.content_hash(), it.offset, it.layers, it.mask, it.sensor, it.one_sided));
            }
            (chart.deck, chart.stamp) = (Some(Deck { body, pose, round: self.round }), hasher.finish());
        }
        Ok(chart.nearest(physics, chart.in_chart(goal), BESIDE)?.map(|_| place))
    }

    fn place_of(&mut self, build: Build, deck: Option<BodyId>, up: Vec3, feet: DVec3) -> usize {
        let spacing = 0.5 * f64::from(build.half_column());
        // Adding zero makes one of its two signs.
        let (up, level) = (up + 0.0, (feet.dot(up.as_dvec3().normalize()) / spacing).round() * spacing + 0.0);
        let mut hasher = StateHasher::new();
        hasher.add(&build).add(&up).add(&level).add(&deck.map_or(usize::MAX, BodyId::index));
        *self.places.entry(hasher.finish()).or_insert_with(|| {
            self.list.push(Chart::new(build, up, level));
            self.list.len() - 1
        })
    }

    pub fn get(&mut self, place: usize) -> &mut Chart {
        &mut self.list[place]
    }

    /// To be called before each use, since bodies may have changed.
    pub fn begin(&mut self, physics: &Physics) {
        if self.list.len() + self.list.iter().map(Chart::tile_count).sum::<usize>() > MOST_TILES {
            *self = Self::default();
        }
        (self.round, self.scenery_stamp) = (self.round + 1, physics.scenery_stamp());
    }
}

pub(crate) fn checked(name: &'static str, point: impl Into<Position>) -> Result<DVec3, Error> {
    const FURTHEST: f64 = 1e8;
    let Position(point) = point.into();
    let is_near = point.abs().cmple(DVec3::splat(FURTHEST)).all();
    if is_near { Ok(point) } else { Err(Error::OutOfRange(name, "within 100,000 km of the origin")) }
}

impl NavMesh {
    /// The corners of a walker's way between two points, the last of which is the goal or the nearest place to it that
    /// it fits. `None` says that there is none.
    pub fn find_path(
        &mut self,
        physics: &Physics,
        walker: &Walker,
        from: impl Into<Position>,
        to: impl Into<Position>,
    ) -> Result<Option<Vec<Position>>, Error> {
        let (mut from, to, mut path) = (checked("a path's start", from)?, checked("a path's end", to)?, Vec::new());
        walker.validate()?;
        loop {
            self.charts.begin(physics);
            let (place, horizon) = self.charts.find(physics, walker, from);
            let chart = self.charts.get(place);
            let (Some(start), goal) = (chart.nearest(physics, chart.in_chart(from), BESIDE)?, chart.in_chart(to))
            else {
                return Ok(None);
            };
            let Some(route) = self.search.find((chart, physics), (start, goal), horizon, None)? else {
                return Ok(None);
            };
            path.extend(route.corners.iter().map(|&corner| Position(chart.in_world(corner))));
            match path.last().filter(|_| !route.is_whole) {
                Some(last) => from = last.0,
                None => return Ok(Some(path)),
            }
        }
    }

    /// The four corners of each rectangle that has been built, at its middle height and in no fixed order, for drawing.
    pub fn rectangles(&self) -> impl Iterator<Item = [Position; 4]> {
        self.charts.list.iter().flat_map(|chart| {
            chart.extents().map(|[low, high]| {
                let corners = [low, low.with_z(high.z), high, low.with_x(high.x)];
                corners.map(|corner| Position(chart.in_world(corner.with_y(low.y.midpoint(high.y)))))
            })
        })
    }
}
