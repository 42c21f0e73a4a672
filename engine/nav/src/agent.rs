//! One walker's goal, and how it follows its way there.

use std::f64::consts::SQRT_2;

use glam::{DVec3, I64Vec3, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{DIsometry, Position, SimState, setters};
use sinew_physics::{BodyId, Physics};

use crate::Error;
use crate::chart::Chart;
use crate::mesh::checked;
use crate::mover::{Mover, Precedence, Rank};
use crate::outlook::PATIENCE;
use crate::search::{BESIDE, Search};

/// A goal that moves by less than so many radii keeps its route.
const NUDGE: f32 = 3.0;
/// A corner has been passed within this share of the radius.
const CORNER_REACH: f32 = 0.25;
/// It presses on if it tries for this share of its speed, and is held up if it makes less than this.
const PRESSING: f32 = 0.5;
const HELD_UP: f32 = 0.2;
/// It forgets that at this share of the rate. After so many seconds it gives way, for so many.
const FORGETTING: f32 = 0.15;
const GIVING_UP_SECONDS: f32 = 5.0;
const GIVING_WAY_SECONDS: f32 = 1.5;
/// It then looks for a way round the point so many radii ahead.
const JAM_RADII: f32 = 3.0;
/// Once its patience has run out, others go back before it for at least so many seconds.
const CLEARING_SECONDS: f32 = 5.0;
/// Those who share a goal gather within so many radii, times the root of their count.
const GATHERING: f32 = 1.5;
/// Its heading is towards the point so many radii along its route.
const HEADING_RADII: f32 = 4.0;
/// One that is nearer than this to its place stands still, in metres.
const AT_REST: f32 = 1e-3;
/// A goal that is out of reach is tried again after so many seconds, and sooner if it moves.
const RETRY_SECONDS: f32 = 2.0;
const MOVED_RETRY_SECONDS: f32 = 0.25;

/// Where a walker is to go by itself.
#[derive(Debug, Copy, PartialEq, Serialize, Deserialize, SimState)]
#[serde(default)]
#[non_exhaustive]
#[must_use]
#[doc(alias("destination", "agent"))]
pub struct Goal {
    /// For its feet. It may be off by the walker's height up or down, and by its width sideways.
    #[state(shift)]
    pub point: Position,
    /// In m/s. The default is 1.4.
    pub speed: f32,
    /// It has arrived within so many metres, and stops there. The default is 0.05.
    pub tolerance: f32,
}

impl Default for Goal {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}

impl Goal {
    /// At a walking pace.
    pub fn at(point: impl Into<Position>) -> Self {
        Self { point: point.into(), speed: 1.4, tolerance: 0.05 }
    }

    setters! {
        speed(metres_per_second: f32) => metres_per_second;
        tolerance(metres: f32) => metres;
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        const LARGEST: f32 = 1e6;
        checked("a goal", self.point)?;
        let is_fine = [self.speed, self.tolerance].iter().all(|value| (0.0..=LARGEST).contains(value));
        if is_fine { Ok(()) } else { Err(Error::OutOfRange("a goal's speed and tolerance", "from 0 to 1,000,000")) }
    }
}

/// How a walker stands with its goal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Progress {
    /// It is on its way.
    Walking,
    /// It has come to its goal, or to others who stand there. It makes way for those who pass, and goes back.
    Arrived,
    /// No way leads there. It stands, and looks again every two seconds.
    Unreachable,
}

/// The nearest point of a body that moves or may.
#[derive(Debug, Copy, Serialize, Deserialize, SimState)]
pub(crate) struct Obstacle {
    #[state(shift)]
    pub point: DVec3,
    pub velocity: Vec3,
}

/// A moving body that bears a walker and its goal, and where that was when the route was last moved with it.
#[derive(Debug, Copy, Serialize, Deserialize, SimState)]
struct Aboard {
    body: BodyId,
    #[state(shift)]
    pose: DIsometry,
}

#[derive(Debug, Serialize, Deserialize, SimState)]
pub(crate) struct Agent {
    pub body: BodyId,
    #[state(shift)]
    pub goal: Goal,
    pub progress: Progress,
    /// Whether that has changed since it was last reported.
    pub is_news: bool,
    #[state(shift)]
    aboard: Option<Aboard>,
    /// The corners that are left, the next one last.
    #[state(shift)]
    pub route: Vec<DVec3>,
    /// Whether that ends at the goal.
    is_whole: bool,
    /// If it needs a new route, the seconds until it may search.
    wait: Option<f32>,
    #[state(shift)]
    pub obstacles: Vec<Obstacle>,
    /// What it was last told to do, in m/s.
    pub velocity: Vec3,
    /// See [`Crowd::set_pace`](crate::Crowd::set_pace).
    pub pace: Option<(Vec3, Option<(BodyId, Vec3)>)>,
    precedence: Precedence,
    /// That of the best who wait behind it.
    pub backing: Option<Precedence>,
    /// For how many seconds it has pressed on in vain. While this is negative, it lets all others go first.
    pub held_up: f32,
    /// Where it last gave up, which its searches avoid.
    #[state(shift)]
    jam: Option<DVec3>,
}

impl Agent {
    pub fn new(body: BodyId, goal: Goal, physics: &Physics) -> Self {
        let feet = physics.precise_pose(body).unwrap_or_default().position;
        let precedence = Precedence::new(physics.steps(), goal.point.0 - feet);
        let (route, obstacles, velocity) = Default::default();
        Self {
            body,
            goal,
            progress: Progress::Walking,
            is_news: false,
            aboard: None,
            route,
            is_whole: false,
            wait: Some(0.0),
            obstacles,
            velocity,
            precedence,
            pace: None,
            backing: None,
            held_up: 0.0,
            jam: None,
        }
    }

    fn set_progress(&mut self, progress: Progress) {
        self.is_news |= std::mem::replace(&mut self.progress, progress) != progress;
    }

    pub fn deck(&self) -> Option<BodyId> {
        self.aboard.map(|aboard| aboard.body)
    }

    /// Where its deck has taken a point since the last step.
    fn carried(&self, physics: &Physics, point: DVec3) -> DVec3 {
        let poses = self.aboard.and_then(|it| Some((it.pose, physics.precise_pose(it.body)?)));
        poses.map_or(point, |(then, now)| now.transform_point(then.inverse_transform_point(point)))
    }

    /// Moves its way, but not its goal, with the deck that it was on, and says which it is on now.
    pub fn ride(&mut self, physics: &Physics, deck: Option<BodyId>) {
        if self.aboard.is_some() {
            for index in usize::from(self.is_whole)..self.route.len() {
                self.route[index] = self.carried(physics, self.route[index]);
            }
            self.jam = self.jam.map(|jam| self.carried(physics, jam));
        }
        self.aboard = deck.and_then(|body| Some(Aboard { body, pose: physics.precise_pose(body)? }));
    }

    pub fn set_goal(&mut self, goal: Goal, radius: f32, physics: &Physics) {
        let before = std::mem::replace(&mut self.goal, goal).point.0;
        let shift = goal.point.0.distance(before).min(goal.point.0.distance(self.carried(physics, before)));
        if shift > f64::from(NUDGE * radius) {
            self.set_progress(Progress::Walking);
            *self = Self { is_news: self.is_news, ..Self::new(self.body, goal, physics) };
        } else if let Some(end) = self.route.first_mut().filter(|_| self.is_whole && goal.point.0 != before) {
            *end = goal.point.0;
            if shift > f64::from(AT_REST) {
                self.set_progress(Progress::Walking);
            }
        } else if shift > 0.0 {
            self.wait = self.wait.map(|wait| wait.min(MOVED_RETRY_SECONDS));
        }
    }

    pub fn precedence(&self) -> Precedence {
        let best = self.backing.filter(|&backing| backing < self.precedence).unwrap_or(self.precedence);
        if self.held_up < 0.0 { Precedence::LAST } else { best }
    }

    pub fn wants_route(&self) -> bool {
        self.wait == Some(0.0)
    }

    pub fn plan(
        &mut self,
        own: &Mover,
        physics: &Physics,
        chart: &mut Chart,
        search: &mut Search,
    ) -> Result<(), Error> {
        let (start, goal) =
            (chart.nearest(physics, chart.in_chart(own.feet), BESIDE)?, chart.in_chart(self.goal.point.0));
        let jam = self.jam.map(|jam| chart.in_chart(jam));
        let route = match start {
            Some(start) => search.find((chart, physics), (start, goal), own.horizon, jam)?,
            None => None,
        };
        self.route.clear();
        match route {
            Some(route) => {
                self.route.extend(route.corners.iter().rev().map(|&corner| chart.in_world(corner)));
                (self.is_whole, self.wait) = (route.is_whole, None);
                if self.progress == Progress::Unreachable {
                    self.set_progress(Progress::Walking);
                }
            }
            None => {
                self.set_progress(Progress::Unreachable);
                self.wait = Some(RETRY_SECONDS);
            }
        }
        Ok(())
    }

    /// Cuts a corner that it can, and asks for a new route if it has lost sight of the next.
    pub fn look(
        &mut self,
        own: &Mover,
        physics: &Physics,
        chart: &mut Chart,
        search: &mut Search,
    ) -> Result<(), Error> {
        let Some(here) = chart.nearest(physics, chart.in_chart(own.feet), BESIDE)? else { return Ok(()) };
        let mut sees = |corner: DVec3| chart.sees(physics, here, chart.in_chart(corner), &mut search.links);
        match self.route[..] {
            [.., after, _] if sees(after)? => _ = self.route.pop(),
            [.., next] if !sees(next)? => self.wait = Some(0.0),
            _ => {}
        }
        Ok(())
    }

    /// Two that are locked so take turns at giving way.
    pub fn note_headway(&mut self, own: &Mover, tried: Vec3, seconds: f32) {
        let share = |velocity: Vec3| velocity.dot(own.wanted) / own.wanted.length_squared();
        self.held_up = match self.held_up {
            GIVING_UP_SECONDS.. => {
                let ahead = own.wanted.normalize_or_zero() * (JAM_RADII * own.radius);
                (self.jam, self.wait) = (Some(own.feet + ahead.as_dvec3()), Some(0.0));
                -GIVING_WAY_SECONDS
            }
            ..0.0 => (self.held_up + seconds).min(0.0),
            _ if share(tried) > PRESSING && share(own.velocity) < HELD_UP => {
                let runs_out = (PATIENCE - seconds..PATIENCE).contains(&self.held_up);
                self.held_up + seconds + if runs_out { CLEARING_SECONDS * FORGETTING } else { 0.0 }
            }
            _ => (self.held_up - FORGETTING * seconds).max(0.0),
        };
    }

    /// The same for two whose goals are too near for both to stand on.
    pub fn meeting_place(&self, radius: f32) -> I64Vec3 {
        (self.goal.point.0 / (SQRT_2 * f64::from(radius))).round().as_i64vec3()
    }

    /// Says in `own` what it would do if it were alone, but for the `others` who have arrived at its meeting place.
    pub fn follow(&mut self, own: &mut Mover, others: u32, seconds: f32) {
        self.wait = self.wait.map(|wait| (wait - seconds).max(0.0));
        self.obstacles.iter_mut().for_each(|it| it.point += (it.velocity * seconds).as_dvec3());
        let way_to = |corner: DVec3| (corner - own.feet).as_vec3();
        let reach = (CORNER_REACH * own.radius).max(self.goal.speed * seconds);
        let is_within = |corner: DVec3, reach: f32| {
            own.level(way_to(corner)).length() <= reach && way_to(corner).dot(own.up).abs() < own.height
        };
        while self.route.len() > usize::from(self.is_whole) && self.route.pop_if(|it| is_within(*it, reach)).is_some() {
        }
        let Some(&next) = self.route.last() else {
            self.wait.get_or_insert(0.0);
            return;
        };
        let gathering = if others > 0 { own.radius * (1.0 + GATHERING * (others as f32).sqrt()) } else { AT_REST };
        if self.is_whole
            && self.route.len() == 1
            && is_within(next, self.goal.tolerance.max(gathering).max(own.least_tolerance))
        {
            self.set_progress(Progress::Arrived);
            own.rank = Rank::Standing;
            return;
        }
        let (direction, length) = own.level(way_to(next)).normalize_and_length();
        own.left = length + self.route.windows(2).map(|leg| leg[0].distance(leg[1]) as f32).sum::<f32>();
        own.wanted = direction * self.goal.speed.min(own.left / seconds);
        own.rank = if self.progress == Progress::Arrived { Rank::Returning } else { Rank::Travelling };
        let (mut ahead, mut rest) = (own.feet, f64::from(HEADING_RADII * own.radius));
        for &corner in self.route.iter().rev() {
            (ahead, rest) = (ahead.move_towards(corner, rest), rest - ahead.distance(corner));
            if rest <= 0.0 {
                break;
            }
        }
        own.heading = own.level((ahead - own.feet).as_vec3()).normalize_or_zero();
    }
}
