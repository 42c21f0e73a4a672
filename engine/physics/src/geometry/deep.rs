//! The way out of a deep overlap, by parry's GJK and expanding polytope.

use glam::{DVec3, Vec3};
use parry3d::math::Pose;
use parry3d::query::epa::EPA;
use parry3d::query::gjk::{self, CsoPoint, GJKResult, VoronoiSimplex};
use parry3d::shape::SupportMap;

use super::{Closest, Core, Placed, Separation, separation};

/// One of the plain axes replaces the polytope's only if it is this much shallower, in metres.
pub(super) const AXIS_PREFERENCE: f64 = 1e-5;

/// The polytope stops short on curved shapes, so its axis is improved this many times.
const POLISHES: usize = 2;
/// How far apart the cores are lifted for that, in metres.
const CLEARANCE: f64 = 1e-3;

/// Lifts the cores apart along the axis and takes their closest points. The gap can only grow.
pub(super) fn polished(a: &Placed<'_>, b: &Placed<'_>, rough: Separation) -> Separation {
    let lift = rough.normal * (CLEARANCE - (rough.gap + a.radius + b.radius));
    let lifted = separation(a, &Placed { position: b.position + lift, ..*b }, rough.normal, f64::INFINITY);
    lifted.map_or(rough, |found| Separation {
        gap: found.gap - lift.dot(found.normal),
        point: found.point - lift,
        ..found
    })
}

/// A core as parry sees it: in `f32`, around a nearby origin.
struct Recentred<'a> {
    solid: &'a Placed<'a>,
    origin: DVec3,
}

impl SupportMap for Recentred<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        (self.solid.support(direction.as_dvec3()) - self.origin).as_vec3()
    }
}

/// Buffers for overlap queries, kept so that they allocate nothing.
#[derive(Default)]
pub(crate) struct Penetration {
    simplex: VoronoiSimplex,
    polytope: EPA,
}

impl Penetration {
    /// The separation of two solids, however deeply they overlap. `guess` points roughly from `a` to `b`.
    pub(crate) fn signed_separation(&mut self, a: &Placed<'_>, b: &Placed<'_>, guess: DVec3) -> Separation {
        if let Some(apart) = separation(a, b, guess, f64::INFINITY) {
            return apart;
        }
        let along = |normal: DVec3| Separation {
            normal,
            gap: a.gap_along(b, normal),
            point: b.support(-normal) - normal * b.radius,
        };
        // The polytope fails on flat or exactly touching cores, where one of these axes is the answer.
        let face = |solid: &Placed<'_>| match solid.core {
            Core::Triangle([p, q, r]) => solid.axes * (q - p).cross(r - p),
            _ => solid.axes.y_axis,
        };
        let own_axes = [a, b].map(|solid| [face(solid), solid.axes.x_axis, solid.axes.z_axis]);
        let others = [guess, a.axes.y_axis.cross(b.axes.y_axis), b.centre() - a.centre()];
        let axes = own_axes.into_iter().flatten().chain(others).filter_map(DVec3::try_normalize);
        let first = self.expand(a, b, guess).unwrap_or_else(|| along(guess.normalize_or(DVec3::Y)));
        let candidates = axes.flat_map(|axis| [axis, -axis]).map(along);
        let best = candidates.fold(first, |best, next| if next.gap > best.gap + AXIS_PREFERENCE { next } else { best });
        (0..POLISHES).fold(best, |best, _| polished(a, b, best))
    }

    /// The same for a query, which wants no gap over `enough`: beyond that it gives only a lower bound.
    pub(crate) fn separation_within(&mut self, a: &Placed<'_>, b: &Placed<'_>, enough: f64) -> Separation {
        let apart = Closest::default().measure(a, b, b.centre() - a.centre(), enough.max(0.0));
        apart.unwrap_or_else(|| self.of_overlapping_cores(a, b))
    }

    pub(crate) fn of_overlapping_cores(&mut self, a: &Placed<'_>, b: &Placed<'_>) -> Separation {
        super::flat::overlap_of(a, b).unwrap_or_else(|| self.signed_separation(a, b, b.centre() - a.centre()))
    }

    fn expand(&mut self, a: &Placed<'_>, b: &Placed<'_>, guess: DVec3) -> Option<Separation> {
        let origin = b.centre();
        let (first, second) = (Recentred { solid: a, origin }, Recentred { solid: b, origin });
        let start = CsoPoint::from_shapes(&Pose::IDENTITY, &first, &second, guess.as_vec3().normalize_or(Vec3::Y));
        self.simplex.reset(start);
        let (on_b, normal) =
            match gjk::closest_points(&Pose::IDENTITY, &first, &second, f32::MAX, true, &mut self.simplex) {
                GJKResult::ClosestPoints(_, on_b, normal) => (on_b, normal),
                GJKResult::Intersection => {
                    let (_, on_b, normal) =
                        self.polytope.closest_points(&Pose::IDENTITY, &first, &second, &self.simplex)?;
                    (on_b, normal)
                }
                _ => return None,
            };
        let normal = normal.as_dvec3().try_normalize()?;
        let point = origin + on_b.as_dvec3() - normal * b.radius;
        point.is_finite().then(|| Separation { normal, gap: a.gap_along(b, normal), point })
    }
}
