//! The closest points of two convex cores, by Gilbert, Johnson and Keerthi's method.

use glam::DVec3;

use super::Placed;
use super::point::{along_way, shortest_way};

const MAX_ITERATIONS: usize = 48;
/// The search ends when the distance is known this well, in metres.
const TOLERANCE: f64 = 1e-6;
/// Cores closer than this have no trustworthy direction between them, in metres.
pub(super) const TOUCHING: f64 = 1e-7;
/// A rough gap is at least this share of the true one.
const ROUGH_SHARE: f64 = 0.9;
/// A near one is known to this share of what counts as near.
const NEAR_SHARE: f64 = 0.02;

/// How two solids lie to each other.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Separation {
    /// From the first to the second.
    pub(crate) normal: DVec3,
    /// Between the rounded surfaces, along `normal`. Negative for an overlap.
    pub(crate) gap: f64,
    /// On the surface of the second. The point on the first is `gap` behind it along `normal`.
    pub(crate) point: DVec3,
}

/// A point of the second core minus the first, with the point of the second that it came from.
#[derive(Clone, Copy)]
struct Corner {
    difference: DVec3,
    on_b: DVec3,
}

/// The point nearest the origin on a simplex, and which of its corners span it.
#[derive(Clone, Copy)]
struct Nearest {
    point: Corner,
    corners: [u8; 3],
    count: u8,
}

/// The place in a simplex of the corner that is being added.
const NEW: u8 = 3;

/// Up to three corners that span the nearest point so far, and a new one.
struct Simplex([Corner; 4]);

impl Nearest {
    #[inline]
    fn distance_squared(&self) -> f64 {
        self.point.difference.length_squared()
    }
}

impl Simplex {
    #[inline(always)]
    fn corner(&self, place: u8) -> &Corner {
        &self.0[usize::from(place) % self.0.len()]
    }

    #[inline(always)]
    fn on_corner(&self, place: u8) -> Nearest {
        Nearest { point: *self.corner(place), corners: [place; 3], count: 1 }
    }

    /// On the edge from the new corner to an old one.
    #[inline(always)]
    fn on_edge(&self, old: u8) -> Nearest {
        let (a, b) = (self.corner(NEW), self.corner(old));
        let edge = b.difference - a.difference;
        let share = -a.difference.dot(edge) / edge.length_squared();
        if share >= 1.0 {
            self.on_corner(old)
        } else if share > 0.0 {
            let point = Corner { difference: a.difference + edge * share, on_b: a.on_b + (b.on_b - a.on_b) * share };
            Nearest { point, corners: [NEW, old, old], count: 2 }
        } else {
            self.on_corner(NEW)
        }
    }

    /// `None` unless the origin projects into the triangle of the new corner and two old ones.
    #[inline(always)]
    fn in_triangle(&self, one: u8, other: u8) -> Option<Nearest> {
        let (a, b, c) = (self.corner(NEW), self.corner(one), self.corner(other));
        let (first, second) = (b.difference - a.difference, c.difference - a.difference);
        let normal = first.cross(second);
        let (area_squared, lever) = (normal.length_squared(), a.difference.cross(normal));
        let (share_b, share_c) = (second.dot(lever) / area_squared, -first.dot(lever) / area_squared);
        (share_b > 0.0 && share_c > 0.0 && share_b + share_c < 1.0).then(|| {
            let difference = normal * (a.difference.dot(normal) / area_squared);
            let on_b = a.on_b + (b.on_b - a.on_b) * share_b + (c.on_b - a.on_b) * share_c;
            Nearest { point: Corner { difference, on_b }, corners: [NEW, one, other], count: 3 }
        })
    }

    /// The nearest point once `new` is added to the first `count` corners, or `None` if they then hold the origin.
    fn with(&mut self, count: u8, new: Corner) -> Option<Nearest> {
        self.0[usize::from(NEW)] = new;
        if count == 3 {
            let [a, b, c, new] = &self.0;
            let volume = |p: &Corner, q: &Corner, r: &Corner| p.difference.dot(q.difference.cross(r.difference));
            let volumes = [volume(new, a, b), volume(new, b, c), volume(new, c, a), volume(a, c, b)];
            if volumes.iter().all(|&volume| volume > 0.0) || volumes.iter().all(|&volume| volume < 0.0) {
                return None;
            }
        }
        if let Some(inside) = (count == 2).then(|| self.in_triangle(0, 1)).flatten() {
            return Some(inside);
        }
        let mut best: Option<Nearest> = None;
        let mut offer = |next: Nearest| {
            if best.is_none_or(|best| next.distance_squared() < best.distance_squared()) {
                best = Some(next);
            }
        };
        for side in (0..3).filter(|_| count == 3) {
            if let Some(inside) = self.in_triangle(side, (side + 1) % 3) {
                offer(inside);
            }
        }
        for old in 0..count {
            offer(self.on_edge(old));
        }
        best
    }

    /// Puts first the corners that span `nearest`.
    fn keep(&mut self, nearest: &Nearest) {
        let [a, b, c] = nearest.corners;
        (self.0[0], self.0[1], self.0[2]) = (*self.corner(a), *self.corner(b), *self.corner(c));
    }
}

/// `None` if the cores overlap. `guess` points roughly from `a` to `b`.
///
/// The search stops early, with a gap that is only a lower bound, once that exceeds `enough`.
pub(crate) fn separation(a: &Placed<'_>, b: &Placed<'_>, guess: DVec3, enough: f64) -> Option<Separation> {
    search(a, b, guess, |lower, _| lower > enough)
}

/// The same, but a gap of over `near` is only known roughly, from below. That is all that an advance needs.
pub(super) fn rough_separation(a: &Placed<'_>, b: &Placed<'_>, guess: DVec3, near: f64) -> Option<Separation> {
    search(a, b, guess, |lower, upper| lower > near && lower > ROUGH_SHARE * upper || upper - lower < NEAR_SHARE * near)
}

/// Whether two solids overlap or touch. It stops as soon as either is sure.
pub(crate) fn overlaps(a: &Placed<'_>, b: &Placed<'_>) -> bool {
    if let Some((way, _)) = shortest_way(a, b) {
        return way.length() <= (a.radius + b.radius).max(TOUCHING);
    }
    search(a, b, b.centre() - a.centre(), |lower, upper| lower > 0.0 || upper <= 0.0)
        .is_none_or(|found| found.gap <= 0.0)
}

/// `suffices` is given bounds on the gap.
#[inline]
fn search(a: &Placed<'_>, b: &Placed<'_>, guess: DVec3, suffices: impl Fn(f64, f64) -> bool) -> Option<Separation> {
    Search::new(a, b, guess).run(a, b, suffices)
}

struct Search {
    simplex: Simplex,
    nearest: Nearest,
    /// The axis that has parted the cores most, and by how much.
    normal: DVec3,
    lower_bound: f64,
}

#[inline(always)]
fn corner(a: &Placed<'_>, b: &Placed<'_>, axis: DVec3) -> Corner {
    let on_b = b.support(-axis);
    Corner { difference: on_b - a.support(axis), on_b }
}

impl Search {
    #[inline]
    fn new(a: &Placed<'_>, b: &Placed<'_>, guess: DVec3) -> Self {
        let normal = guess.normalize_or(DVec3::Y);
        let simplex = Simplex([corner(a, b, normal); 4]);
        let nearest = simplex.on_corner(0);
        Self { simplex, nearest, normal, lower_bound: nearest.point.difference.dot(normal) }
    }

    /// Follows the second solid.
    #[inline]
    fn shift(&mut self, by: DVec3) {
        for corner in &mut self.simplex.0[..3] {
            (corner.difference, corner.on_b) = (corner.difference + by, corner.on_b + by);
        }
        let others = self.nearest.count - 1;
        let nearest = self.simplex.with(others, *self.simplex.corner(others));
        self.nearest = nearest.unwrap_or_else(|| self.simplex.on_corner(0));
        self.simplex.keep(&self.nearest);
        self.lower_bound += by.dot(self.normal);
    }

    #[inline]
    fn run(&mut self, a: &Placed<'_>, b: &Placed<'_>, suffices: impl Fn(f64, f64) -> bool) -> Option<Separation> {
        let (Self { simplex, nearest, normal, lower_bound }, radii) = (self, a.radius + b.radius);
        for _ in 0..MAX_ITERATIONS {
            let distance = nearest.distance_squared().sqrt();
            if distance < TOUCHING {
                return None;
            }
            if suffices(*lower_bound - radii, distance - radii) {
                break;
            }
            let axis = nearest.point.difference / distance;
            let new = corner(a, b, axis);
            if new.difference.dot(axis) >= *lower_bound {
                (*normal, *lower_bound) = (axis, new.difference.dot(axis));
            }
            if distance - *lower_bound < TOLERANCE && *lower_bound > 0.0 {
                break;
            }
            let next = simplex.with(nearest.count, new)?;
            if next.distance_squared() >= nearest.distance_squared() {
                break;
            }
            simplex.keep(&next);
            *nearest = next;
        }
        (*lower_bound > 0.0).then(|| Separation {
            normal: *normal,
            gap: *lower_bound - radii,
            point: nearest.point.on_b - *normal * b.radius,
        })
    }
}

/// The [`separation`] of one pair again and again while the second solid shifts. Each search goes on from the last.
#[derive(Default)]
pub(crate) struct Closest(Option<(Search, DVec3)>);

impl Closest {
    #[inline]
    pub(crate) fn measure(&mut self, a: &Placed<'_>, b: &Placed<'_>, guess: DVec3, enough: f64) -> Option<Separation> {
        if let Some(way) = shortest_way(a, b) {
            return along_way(a, b, way);
        }
        if let Some((search, position)) = &mut self.0 {
            search.shift(b.position - std::mem::replace(position, b.position));
        }
        let (search, _) = self.0.get_or_insert_with(|| (Search::new(a, b, guess), b.position));
        let found = search.run(a, b, |lower, _| lower > enough);
        if found.is_none() {
            self.0 = None;
        }
        found
    }
}
