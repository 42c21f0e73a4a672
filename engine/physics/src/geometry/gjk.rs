//! The closest points of two convex cores, by Gilbert, Johnson and Keerthi's method.

use glam::DVec3;

use super::Placed;

const MAX_ITERATIONS: usize = 48;
/// The search ends when the distance is known this well, in metres.
const TOLERANCE: f64 = 1e-6;
/// Cores closer than this have no trustworthy direction between them, in metres.
const TOUCHING: f64 = 1e-7;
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

/// The point nearest the origin on a simplex, and the corners that span it.
#[derive(Clone, Copy)]
struct Nearest {
    point: Corner,
    corners: [Corner; 3],
    count: usize,
}

impl Nearest {
    fn on_corner(a: Corner) -> Self {
        Self { point: a, corners: [a; 3], count: 1 }
    }

    fn on_edge(a: Corner, b: Corner) -> Self {
        let edge = b.difference - a.difference;
        let share = -a.difference.dot(edge) / edge.length_squared();
        if share >= 1.0 {
            Self::on_corner(b)
        } else if share > 0.0 {
            let point = Corner { difference: a.difference + edge * share, on_b: a.on_b + (b.on_b - a.on_b) * share };
            Self { point, corners: [a, b, b], count: 2 }
        } else {
            Self::on_corner(a)
        }
    }

    /// `None` unless the origin projects into the triangle.
    fn in_triangle(a: Corner, b: Corner, c: Corner) -> Option<Self> {
        let (first, second) = (b.difference - a.difference, c.difference - a.difference);
        let normal = first.cross(second);
        let (area_squared, lever) = (normal.length_squared(), a.difference.cross(normal));
        let (share_b, share_c) = (second.dot(lever) / area_squared, -first.dot(lever) / area_squared);
        (share_b > 0.0 && share_c > 0.0 && share_b + share_c < 1.0).then(|| {
            let difference = normal * (a.difference.dot(normal) / area_squared);
            let on_b = a.on_b + (b.on_b - a.on_b) * share_b + (c.on_b - a.on_b) * share_c;
            Self { point: Corner { difference, on_b }, corners: [a, b, c], count: 3 }
        })
    }

    fn distance_squared(&self) -> f64 {
        self.point.difference.length_squared()
    }

    /// The nearest point once `new` is added, or `None` if the simplex then holds the origin.
    fn with(&self, new: Corner) -> Option<Self> {
        let [a, b, c] = self.corners;
        if self.count == 3 {
            let volume = |p: Corner, q: Corner, r: Corner| p.difference.dot(q.difference.cross(r.difference));
            let volumes = [volume(new, a, b), volume(new, b, c), volume(new, c, a), volume(a, c, b)];
            if volumes.iter().all(|&volume| volume > 0.0) || volumes.iter().all(|&volume| volume < 0.0) {
                return None;
            }
        }
        let sides = [(a, b), (b, c), (c, a)];
        let triangles =
            sides[..self.count * (self.count - 1) / 2].iter().filter_map(|&(p, q)| Self::in_triangle(new, p, q));
        let edges = self.corners[..self.count].iter().map(|&corner| Self::on_edge(new, corner));
        triangles
            .chain(edges)
            .reduce(|best, next| if next.distance_squared() < best.distance_squared() { next } else { best })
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

/// `suffices` is given bounds on the gap.
#[inline]
fn search(a: &Placed<'_>, b: &Placed<'_>, guess: DVec3, suffices: impl Fn(f64, f64) -> bool) -> Option<Separation> {
    let corner = |axis: DVec3| {
        let on_b = b.support(-axis);
        Corner { difference: on_b - a.support(axis), on_b }
    };
    let radii = a.radius + b.radius;
    let mut normal = guess.normalize_or(DVec3::Y);
    let mut nearest = Nearest::on_corner(corner(normal));
    let mut lower_bound = nearest.point.difference.dot(normal);
    for _ in 0..MAX_ITERATIONS {
        let distance = nearest.distance_squared().sqrt();
        if distance < TOUCHING {
            return None;
        }
        if suffices(lower_bound - radii, distance - radii) {
            break;
        }
        let axis = nearest.point.difference / distance;
        let new = corner(axis);
        if new.difference.dot(axis) >= lower_bound {
            (normal, lower_bound) = (axis, new.difference.dot(axis));
        }
        if distance - lower_bound < TOLERANCE && lower_bound > 0.0 {
            break;
        }
        let next = nearest.with(new)?;
        if next.distance_squared() >= nearest.distance_squared() {
            break;
        }
        nearest = next;
    }
    (lower_bound > 0.0).then(|| Separation {
        normal,
        gap: lower_bound - radii,
        point: nearest.point.on_b - normal * b.radius,
    })
}
