//! What one walker would rather do, given those around it.
//!
//! It veers from the collisions that it foresees, keeps its distance behind those who go its way, as in the speed model
//! of Tordeux, Chraibi and Seyfried (2016), and backs away from those who have the right of way.

use arrayvec::ArrayVec;
use glam::Vec3;

use crate::agent::Obstacle;
use crate::mover::{Mover, Precedence, Rank};
use crate::neighbours::Grid;

const MOST_NEIGHBOURS: usize = 8;
/// Collisions are foreseen this far ahead, in seconds.
pub(crate) const FORESIGHT: f32 = 1.0;
/// The room that two keep between them, as a share of their radii.
pub(crate) const MARGIN: f32 = 0.12;
/// One that gives way keeps this share, and would take so many seconds to use up what it has more.
const HEADWAY: f32 = 0.18;
const HEADWAY_SECONDS: f32 = 0.2;
/// It goes back with one who has been held up for so many seconds, within this share of their radii.
pub(crate) const PATIENCE: f32 = 0.4;
const BACKING_GAP: f32 = 0.6;
/// One that is behind it and goes its way within this cosine lends it its precedence, so that a queue acts as one.
const IN_LINE: f32 = 0.7;
/// One that has given up for a while steps back at this share of its speed.
const BACKING_SPEED: f32 = 0.4;
/// It is in the way if it is ahead of the other by this cosine, or else within this share of their radii.
const AHEAD: f32 = 0.5;
const WEDGED: f32 = 0.02;
/// It passes the nearest point of an obstacle at so many radii.
const OBSTACLE_BERTH: f32 = 1.4;
/// Head on, it passes as if the other were this share of their radii to one side.
const HANDEDNESS: f32 = 0.1;
/// It veers by at most this tangent.
const MOST_VEER: f32 = 0.7;

#[derive(Clone, Copy)]
pub(crate) struct Neighbour {
    pub index: u32,
    pub direction: Vec3,
    /// Between their sides, and the sum of their radii, in metres.
    pub gap: f32,
    pub radii: f32,
}

#[derive(Default, Clone)]
pub(crate) struct Outlook {
    pub neighbours: ArrayVec<Neighbour, MOST_NEIGHBOURS>,
    pub preferred: Vec3,
    /// The best of those who wait behind it.
    pub backing: Option<Precedence>,
}

/// The velocity to add so as to miss a disc at `offset` that moves at `velocity`, `radii` from middle to middle.
fn veer(own: &Mover, offset: Vec3, velocity: Vec3, radii: f32) -> Vec3 {
    let (direction, speed) = (own.wanted - velocity).normalize_and_length();
    let (ahead, side) = (offset.dot(direction), direction.cross(own.up));
    let (beside, seconds) = (offset.dot(side), (ahead - radii).max(0.0) / speed);
    if ahead <= 0.0 || beside.abs() >= radii || seconds >= FORESIGHT || speed == 0.0 {
        return Vec3::ZERO;
    }
    let away = if beside > HANDEDNESS * radii { -1.0 } else { 1.0 };
    side * (away * (radii + away * beside) * speed / ahead.max(radii) * (1.0 - seconds / FORESIGHT))
}

fn neighbours(index: usize, movers: &[Mover], grid: &Grid) -> ArrayVec<Neighbour, MOST_NEIGHBOURS> {
    let (own, mut nearest) = (&movers[index], ArrayVec::<(f32, u32), MOST_NEIGHBOURS>::new());
    grid.near(own.feet, |other, squared| {
        if other as usize != index && !(nearest.is_full() && nearest[MOST_NEIGHBOURS - 1] < (squared, other)) {
            nearest.truncate(MOST_NEIGHBOURS - 1);
            nearest.insert(nearest.iter().take_while(|&&known| known < (squared, other)).count(), (squared, other));
        }
    });
    let on_its_floor = nearest.into_iter().filter_map(|(_, index)| {
        let other = &movers[index as usize];
        let (offset, radii) = ((other.feet - own.feet).as_vec3(), own.radius + other.radius);
        let (direction, distance) = own.level(offset).normalize_and_length();
        let is_level = (-other.height..own.height).contains(&offset.dot(own.up));
        is_level.then_some(Neighbour { index, direction, gap: distance - radii, radii })
    });
    on_its_floor.collect()
}

impl Outlook {
    pub fn of(index: usize, movers: &[Mover], obstacles: &[Obstacle], grid: &Grid) -> Self {
        let (own, neighbours) = (&movers[index], neighbours(index, movers, grid));
        let (mut aside, mut backing) = (Vec3::ZERO, None);
        let mut leaders = ArrayVec::<_, MOST_NEIGHBOURS>::new();
        let mut betters = ArrayVec::<_, MOST_NEIGHBOURS>::new();
        for neighbour @ &Neighbour { index: other_index, direction, gap, radii } in &neighbours {
            let (other, place) = (&movers[other_index as usize], other_index as usize);
            // One that waited for the other stream's would close a circle of waiting.
            let is_alike = [own.rank, other.rank] == [Rank::Travelling; 2] && own.precedence.is_like(other.precedence);
            if is_alike && own.heading.dot(other.heading) > 0.0 {
                leaders.extend((direction.dot(own.heading + other.heading) > 0.0).then_some((neighbour, other)));
                let is_in_line = own.heading.dot(other.heading).min(-direction.dot(own.heading)) > IN_LINE;
                if is_in_line && gap < BACKING_GAP * radii && backing.is_none_or(|best| other.precedence < best) {
                    backing = Some(other.precedence);
                }
            } else if (other.rank, other.precedence, place) < (own.rank, own.precedence, index) {
                betters.push((neighbour, other));
            }
            if gap + radii < own.left {
                aside += veer(own, direction * (gap + radii), own.level(other.wanted), radii * (1.0 + MARGIN));
            }
        }
        for obstacle in obstacles {
            let offset = own.level((obstacle.point - own.feet).as_vec3());
            // The other does not do its half, and is wider than its nearest point.
            if offset.length() < own.left + own.radius {
                aside += 2.0
                    * veer(
                        own,
                        offset,
                        own.level(obstacle.velocity - own.ground_velocity),
                        OBSTACLE_BERTH * own.radius,
                    );
            }
        }

        let top = own.wanted.length();
        let mut preferred = (own.wanted + aside.clamp_length_max(MOST_VEER * top)).clamp_length_max(top);
        if own.held_up < 0.0 {
            preferred *= -BACKING_SPEED;
        }
        let (way, mut speed) = preferred.normalize_and_length();
        for (&Neighbour { direction, gap, radii, .. }, other) in leaders {
            let (ahead, distance) = (direction.dot(way), gap + radii);
            if ahead > 0.0 && (1.0 - ahead * ahead) * distance * distance < radii * radii {
                let most = (other.velocity.dot(direction) + (gap - HEADWAY * radii) / HEADWAY_SECONDS) / ahead;
                speed = speed.min(most.max(-top));
                preferred = way * speed;
            }
        }
        for (&Neighbour { direction, gap, radii, .. }, other) in betters.into_iter().rev() {
            // Where two cannot pass, it goes back with the other. In a throng, that would only stir it.
            let is_its_way = -other.wanted.dot(direction) > AHEAD * other.wanted.length() || gap < WEDGED * radii;
            if other.held_up > PATIENCE && gap < BACKING_GAP * radii && is_its_way && !neighbours.is_full() {
                preferred = own.level(other.wanted);
            }
            let room = if other.rank == Rank::Travelling { HEADWAY } else { MARGIN };
            let most = other.velocity.dot(direction) + (gap - room * radii) / HEADWAY_SECONDS;
            preferred -= direction * (preferred.dot(direction) - most).max(0.0);
        }
        Self { neighbours, preferred, backing }
    }
}
