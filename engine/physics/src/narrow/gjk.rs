//! The separating axis of any two convex solids, one pair a lane, warm-started from the last step's axis.
//!
//! Touching solids overlap a little, which GJK cannot measure. So they are first lifted apart along the old axis. The
//! axis found is never worse than the old one, but it may be only the best nearby; the error is then less than the
//! overlap, and deeper overlaps go to the exact search.

use glam::Vec3;
use sinew_core::lanes::{Mask, Simd, Wide, WideVec3};

use super::Scene;
use super::job::{Job, Lanes, Outlook, enqueue, for_lanes};
use super::solid::{Solid, Support};
use super::task::{HORIZON, Queues};
use super::triangles::{Facet, SAME_AS_FACE, Triangles};
use crate::wide::Fields;

const MAX_ITERATIONS: usize = 14;
/// Cores are lifted until they are this far apart, in metres.
const CLEARANCE: f32 = 0.005;
/// Deeper overlaps of the cores go to the exact search, in metres.
const MAX_DEPTH: f32 = 0.01;
/// The same for a pair that had no manifold or whose axis has just changed, so may be in the wrong minimum.
const MAX_DOUBTFUL_DEPTH: f32 = 0.001;
const MAX_LIFT: f32 = 2.0 * MAX_DEPTH + CLEARANCE;
/// The search ends when the distance is known this well, in metres.
const TOLERANCE: f32 = 1e-5;
/// A search that ends knowing the distance less well than this is run again, in metres.
const ROUGH: f32 = 3e-4;
/// A lift along an axis further than this cosine from the result has bent the result.
const SAME_AXIS: f32 = 0.995;
/// A triangle whose angle has a smaller squared sine is a line.
const SLIVER: f32 = 1e-8;

/// A point of the second core minus the first, with the point of the second that it came from.
#[derive(Clone, Copy)]
struct Corner<S: Simd> {
    difference: WideVec3<S>,
    on_b: WideVec3<S>,
}

impl<S: Simd> Corner<S> {
    #[inline(always)]
    fn select(mask: Mask<S>, if_true: &Self, if_false: &Self) -> Self {
        Self {
            difference: WideVec3::select(mask, if_true.difference, if_false.difference),
            on_b: WideVec3::select(mask, if_true.on_b, if_false.on_b),
        }
    }
}

/// The point nearest the origin on a triangle, with its shares of the second and third corner.
#[derive(Clone, Copy)]
struct Nearest<S: Simd> {
    point: WideVec3<S>,
    distance_squared: Wide<S>,
    shares: [Wide<S>; 2],
}

impl<S: Simd> Nearest<S> {
    /// Looks inside the triangle and on its edge from `new` to `first`. The other edge at `new` is another triangle's.
    #[inline(always)]
    fn on(new: WideVec3<S>, first: WideVec3<S>, second: WideVec3<S>) -> Self {
        let (first, second) = (first - new, second - new);
        let first_squared = first.length_squared();
        let along = (-new.dot(first) / first_squared).clamp(0.0, 1.0);

        let normal = first.cross(second);
        let (area_squared, lever) = (normal.length_squared(), new.cross(normal));
        let per_area = area_squared.recip();
        let shares = [second.dot(lever) * per_area, -first.dot(lever) * per_area];
        let has_area = area_squared.gt(first_squared * second.length_squared() * SLIVER);
        let inside = has_area & shares[0].min(shares[1]).gt(0.0) & (shares[0] + shares[1]).lt(1.0);

        let point = WideVec3::select(inside, normal * (new.dot(normal) * per_area), new + first * along);
        let shares = [inside.select(shares[0], along), inside.select(shares[1], 0.0)];
        Self { point, distance_squared: point.length_squared(), shares }
    }

    #[inline(always)]
    fn select(mask: Mask<S>, if_true: &Self, if_false: &Self) -> Self {
        Self {
            point: WideVec3::select(mask, if_true.point, if_false.point),
            distance_squared: mask.select(if_true.distance_squared, if_false.distance_squared),
            shares: [
                mask.select(if_true.shares[0], if_false.shares[0]),
                mask.select(if_true.shares[1], if_false.shares[1]),
            ],
        }
    }
}

/// Always three corners, some of which may be the same.
struct Simplex<S: Simd> {
    corners: [Corner<S>; 3],
    nearest: Nearest<S>,
}

impl<S: Simd> Simplex<S> {
    /// Takes in a new corner in the lanes of `active` where that brings the origin nearer, and says where it did.
    #[inline(always)]
    fn grow(&mut self, new: &Corner<S>, active: Mask<S>) -> Mask<S> {
        let [a, b, c] = self.corners;
        let (mut nearest, mut kept) = (Nearest::on(new.difference, a.difference, b.difference), [a, b]);
        for [first, second] in [[b, c], [c, a]] {
            let other = Nearest::on(new.difference, first.difference, second.difference);
            let nearer = other.distance_squared.lt(nearest.distance_squared);
            nearest = Nearest::select(nearer, &other, &nearest);
            kept = [Corner::select(nearer, &first, &kept[0]), Corner::select(nearer, &second, &kept[1])];
        }
        let grew = active & nearest.distance_squared.lt(self.nearest.distance_squared);
        self.nearest = Nearest::select(grew, &nearest, &self.nearest);
        self.corners =
            [Corner::select(grew, new, &a), Corner::select(grew, &kept[0], &b), Corner::select(grew, &kept[1], &c)];
        grew
    }

    #[inline(always)]
    fn nearest_on_b(&self) -> WideVec3<S> {
        let ([a, b, c], [second, third]) = (&self.corners, self.nearest.shares);
        a.on_b + (b.on_b - a.on_b) * second + (c.on_b - a.on_b) * third
    }
}

#[inline(always)]
fn search<S: Simd>(
    (lanes, used): (Lanes<'_, S>, u32),
    (a, b): (&impl Support<S>, &Solid<'_, S>),
    outlook: &Outlook<S>,
    starts_on_face: bool,
    jobs: &mut [Job],
    queues: &mut Queues,
) {
    let (simd, radii) = (lanes.part.simd, a.radius() + b.radius);
    let (scale, tolerance) = (outlook.scale, outlook.scale * TOLERANCE);
    let first_guess = (-a.centre()).normalize_or(WideVec3::splat(simd, Vec3::Y));
    let cached = lanes.load(jobs, |job| &job.axis);
    let old_axis = cached.front().normalize_or(first_guess);

    let on_b = b.support(-old_axis, u32::MAX);
    let difference = on_b - a.support(old_axis, u32::MAX);
    let lift = (scale * CLEARANCE - difference.dot(old_axis)).clamp(0.0, scale * MAX_LIFT);
    let offset = old_axis * lift;
    let start = Corner { difference: difference + offset, on_b };
    let nearest = Nearest {
        point: start.difference,
        distance_squared: start.difference.length_squared(),
        shares: [Wide::zero(simd); 2],
    };
    let mut simplex = Simplex { corners: [start; 3], nearest };

    // The best axis so far, with the gap along it between the lifted cores, and between the true surfaces.
    let (mut axis, mut lifted_gap, mut gap) =
        (old_axis, start.difference.dot(old_axis), difference.dot(old_axis) - radii);
    let mut active = outlook.reaches(axis, gap);
    for _ in 0..MAX_ITERATIONS {
        let distance = simplex.nearest.distance_squared.sqrt();
        active = active & (distance - lifted_gap).gt(tolerance) & distance.gt(tolerance);
        if !active.any() {
            break;
        }
        let direction = simplex.nearest.point * distance.recip();
        let on_b = b.support(-direction, active.bits());
        let new = Corner { difference: on_b - a.support(direction, active.bits()) + offset, on_b };
        let new_gap = new.difference.dot(direction);
        let better = active & new_gap.gt(lifted_gap);
        axis = WideVec3::select(better, direction, axis);
        lifted_gap = better.select(new_gap, lifted_gap);
        gap = better.select(new_gap - offset.dot(direction) - radii, gap);
        active = simplex.grow(&new, active) & outlook.reaches(axis, gap);
    }

    let witness = simplex.nearest_on_b() - axis * b.radius;
    lanes.store(jobs, Fields::new(axis, gap, witness, Wide::splat(simd, 1.0)), |job| &mut job.axis);
    let near = outlook.reaches(axis, gap).bits() & used;
    let deep = near & !lifted_gap.gt(tolerance).bits();
    let rough = (simplex.nearest.distance_squared.sqrt() - lifted_gap).gt(scale * ROUGH);
    let again = near & !deep & (rough | (lift.gt(0.0) & axis.dot(old_axis).lt(SAME_AXIS))).bits();
    let has_left_face = Mask::splat(simd, starts_on_face) & axis.dot(old_axis).lt(SAME_AS_FACE);
    let is_doubtful = Mask::splat(simd, queues.is_repeat) | cached.eighth().equals(0.0) | has_left_face;
    let deep =
        deep | (near & !again & (gap + radii).lt(is_doubtful.select(-MAX_DOUBTFUL_DEPTH, -MAX_DEPTH) * scale).bits());
    enqueue(&mut queues.deep, lanes, deep);
    enqueue(&mut queues.again, lanes, again);
    enqueue(&mut queues.near, lanes, near & !deep & !again);
}

pub(super) fn search_solids(scene: &Scene<'_>, jobs: &mut [Job], _: &[Facet], queue: &[u32], queues: &mut Queues) {
    for_lanes!(scene.level, queue, |lanes, used| {
        let ((mut a, b), outlook) = (Solid::load_both(lanes, scene, jobs), Outlook::load(lanes, jobs));
        let reach = lanes.load(jobs, |job| &job.outlook).back().x;
        a.crop(reach + a.radius + outlook.margin + outlook.shift.length() + HORIZON);
        search((lanes, used), (&a, &b), &outlook, false, jobs, queues)
    });
}

pub(super) fn search_triangles(
    scene: &Scene<'_>,
    jobs: &mut [Job],
    facets: &[Facet],
    queue: &[u32],
    queues: &mut Queues,
) {
    for_lanes!(scene.level, queue, |lanes, used| {
        let (a, b) = (Triangles::load(lanes, facets), Solid::load_second(lanes, scene, jobs));
        search((lanes, used), (&a, &b), &Outlook::load(lanes, jobs), true, jobs, queues)
    });
}
