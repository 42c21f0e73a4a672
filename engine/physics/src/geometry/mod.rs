//! Convex solids, and exact queries between two at a time, in `f64` so that huge shapes stay accurate.

mod cast;
mod convex;
mod course;
mod deep;
mod flat;
mod frame;
mod gjk;
pub(crate) mod hull;
mod mass;
mod point;
mod ray;
mod wheel;

pub(crate) use cast::cast;
pub(crate) use convex::{Convex, ConvexKind};
pub(crate) use course::{Approach, Course, Motion};
pub(crate) use deep::Penetration;
pub(crate) use frame::{Frame, SEARCH_MARGIN, bounds_of, rounded_out};
pub(crate) use gjk::{Closest, Separation, overlaps, separation};
use glam::{DMat3, DVec3, Vec3};
pub(crate) use hull::{Face, Hull};
pub(crate) use mass::{MassProperties, point_inertia};
pub(crate) use ray::Ray;
use sinew_core::DIsometry;
pub(crate) use wheel::Rests;

use crate::lists::best_by;

/// Corners, counter-clockwise seen from the front. Edge `n` runs from corner `n` to the next.
pub(crate) type Triangle = [Vec3; 3];

#[derive(Debug, Clone, Copy)]
enum Core<'a> {
    Point,
    /// With a factor along each of its axes.
    Convex(&'a Convex, DVec3),
    Triangle([DVec3; 3]),
}

/// A convex core at a place, rounded by a radius.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Placed<'a> {
    core: Core<'a>,
    pub(crate) position: DVec3,
    pub(crate) axes: DMat3,
    pub(crate) radius: f64,
}

impl<'a> Placed<'a> {
    fn new(core: Core<'a>, pose: &DIsometry, radius: f32) -> Self {
        let axes = DMat3::from_quat(pose.rotation.as_dquat().normalize());
        Self { core, position: pose.position, axes, radius: f64::from(radius) }
    }

    pub(crate) fn convex(convex: &'a Convex, pose: &DIsometry) -> Self {
        Self::new(Core::Convex(convex, DVec3::ONE), pose, convex.radius)
    }

    #[inline]
    pub(crate) fn convex_at(convex: &'a Convex, position: DVec3, axes: DMat3) -> Self {
        Self { core: Core::Convex(convex, DVec3::ONE), position, axes, radius: convex.radius.into() }
    }

    /// A triangle whose corners are given in the frame `pose`.
    pub(crate) fn triangle(triangle: &Triangle, pose: &DIsometry) -> Self {
        Self::new(Core::Triangle(triangle.map(Vec3::as_dvec3)), pose, 0.0)
    }

    #[inline]
    pub(crate) fn triangle_at([a, b, c]: &Triangle, position: DVec3, axes: DMat3) -> Self {
        Self { core: Core::Triangle([a.as_dvec3(), b.as_dvec3(), c.as_dvec3()]), position, axes, radius: 0.0 }
    }

    pub(crate) fn ball(centre: DVec3, radius: f64) -> Self {
        Self { core: Core::Point, position: centre, axes: DMat3::IDENTITY, radius }
    }

    /// The solid with its surface moved in by about `depth`, but to no less than a quarter of its size.
    pub(crate) fn shrunk(mut self, depth: f64) -> Self {
        if self.radius > 0.0 {
            self.radius = (self.radius - depth).max(0.25 * self.radius);
        } else if let Core::Convex(convex, scale) = &mut self.core {
            let bounds = convex.bounds();
            *scale = (1.0 - depth / bounds.max.min(-bounds.min).as_dvec3()).max(DVec3::splat(0.25));
        }
        self
    }

    /// The point of the core that lies furthest along `direction`.
    #[inline(always)]
    pub(crate) fn support(&self, direction: DVec3) -> DVec3 {
        let local = self.axes.transpose() * direction;
        let point = match self.core {
            Core::Point => DVec3::ZERO,
            Core::Convex(convex, scale) if convex.hull.is_none() && convex.disc == 0.0 => {
                convex.half.as_dvec3().copysign(local) * scale
            }
            Core::Convex(convex, scale) => convex.support(local * scale) * scale,
            Core::Triangle(ref corners) => *best_by(corners, |corner| corner.dot(local)),
        };
        self.position + self.axes * point
    }

    /// The core's half extents, if it is a box. That of a capsule or a ball is as thin as a line or a point.
    #[inline(always)]
    pub(crate) fn box_half(&self) -> Option<DVec3> {
        match self.core {
            Core::Point => Some(DVec3::ZERO),
            Core::Convex(convex, scale) if convex.hull.is_none() && convex.disc == 0.0 => {
                Some(convex.half.as_dvec3() * scale)
            }
            _ => None,
        }
    }

    /// A point inside.
    #[inline]
    pub(crate) fn centre(&self) -> DVec3 {
        match self.core {
            Core::Triangle([a, b, c]) => self.position + self.axes * ((a + b + c) / 3.0),
            _ => self.position,
        }
    }

    /// The point of the rounded surface that lies furthest along a unit vector.
    pub(crate) fn surface_towards(&self, direction: DVec3) -> DVec3 {
        self.support(direction) + direction * self.radius
    }

    /// How far it reaches from its position, at most.
    pub(crate) fn reach(&self) -> f64 {
        self.radius
            + match self.core {
                Core::Point => 0.0,
                Core::Convex(convex, _) => convex.core_reach().into(),
                Core::Triangle(corners) => corners.map(DVec3::length).into_iter().fold(0.0, f64::max),
            }
    }

    /// How far it reaches from its [centre](Self::centre), at most.
    fn extent(&self) -> f64 {
        match self.core {
            Core::Triangle([a, b, c]) => a.distance(b).max(b.distance(c)).max(c.distance(a)),
            _ => self.reach(),
        }
    }

    /// The gap between the surfaces of `self` and `other` along a unit vector from the one to the other.
    #[inline]
    pub(crate) fn gap_along(&self, other: &Placed<'_>, axis: DVec3) -> f64 {
        (other.support(-axis) - self.support(axis)).dot(axis) - self.radius - other.radius
    }
}
