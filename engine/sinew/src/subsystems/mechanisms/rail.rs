//! A joint that runs along a path.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sinew_core::glam::{Quat, Vec3};
use sinew_core::{DIsometry, Isometry, Position, math, setters};
use sinew_paths::Path;
use sinew_physics::{BodyId, ConstraintRow, Motor, Spring};

use super::{MOST_ROWS, Rows, Setting, centre_of};
use crate::Error;

/// Of the search for the nearest point, from where it was when the step began.
const ROUNDS: usize = 4;
/// The path's bend is measured over this share of its length to each side, up to so many metres.
const BEND_SHARE: f32 = 0.002;
const MOST_BEND_REACH: f32 = 0.05;
/// A motor stops this many metres from an end.
const ARRIVED: f32 = 1e-3;
/// Its rows: two across the path, three of turning, one at the nearer end, and one of the motor.
const ACROSS: usize = 2;
const END: usize = 5;
const MOTOR: usize = 6;

/// Keeps a point of a body on a path, from the nearest place there. It stops at the ends of an open one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
#[doc(alias("path joint", "path constraint", "roller coaster", "zip line"))]
pub struct Rail {
    /// In the frame of the first body, or of the world.
    pub path: Path,
    /// For one in the world, the point from which the path is measured.
    pub origin: Position,
    /// The point that runs on it, in the second body's frame. The default is its origin.
    pub anchor: Vec3,
    /// Whether the body turns with the path's frame, as a carriage does, or swings freely, as a bead does. The default is true.
    pub turns: bool,
    /// Along the path, whose start is at position 0.
    pub motor: Option<Motor>,
}

/// Where the body is along the path, and its rotation in the path's frame.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Ride {
    distance: f32,
    rotation: Quat,
}

/// A rail as seen from its bodies' centres of mass.
#[derive(Clone)]
struct Placed {
    rail: Rail,
    ride: Ride,
    /// `None` for the world.
    first_centre: Option<Vec3>,
    anchor: Vec3,
    /// Of the anchor against the path, when the step began.
    velocity: Vec3,
}

impl Rail {
    /// With the defaults.
    pub fn along(path: &Path) -> Self {
        Self { path: path.clone(), origin: Position::default(), anchor: Vec3::ZERO, turns: true, motor: None }
    }

    setters! {
        origin(point: impl Into<Position>) => point.into();
        anchor(point: impl Into<Vec3>) => point.into();
        turns(on: bool) => on;
        motor(motor: Motor) => Some(motor);
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        Error::unless(
            self.anchor.is_finite() && self.origin.0.as_vec3().is_finite(),
            "a rail's `anchor` and `origin`",
            "finite",
        )?;
        Error::unless(self.path.length() > 0.0, "a rail's `path`", "of some length")?;
        let Some(Motor { target, speed, spring, max_force, .. }) = self.motor else { return Ok(()) };
        let [first, second] = match spring {
            Some(Spring::Frequency { hertz: a, damping_ratio: b } | Spring::Stiffness { stiffness: a, damping: b }) => {
                [a, b]
            }
            _ => [0.0; 2],
        };
        let is_sound =
            [target.abs(), speed.abs(), max_force, first, second].iter().all(|it| (0.0..=f32::MAX).contains(it));
        Error::unless(is_sound, "a rail's `motor`", "finite, with no force or spring below zero")
    }

    /// Whether they differ in their motors alone.
    pub(super) fn is_laid_as(&self, other: &Self) -> bool {
        Self { motor: other.motor, ..self.clone() } == *other
    }

    /// Its corners in world space, with its first body at that pose.
    pub(super) fn line(&self, on: Option<Isometry>) -> Vec<Vec3> {
        let frame = on.unwrap_or(self.origin.0.as_vec3().into());
        self.path.polyline().into_iter().map(|point| frame.transform_point(point)).collect()
    }

    pub(super) fn apply(
        &self,
        rows: &mut Rows<'_>,
        (a, b): (Option<BodyId>, BodyId),
        before: Option<Setting>,
    ) -> Result<Setting, Error> {
        let (first, (centre, second)) =
            (a.map(|a| centre_of(rows.physics, a)).transpose()?, centre_of(rows.physics, b)?);
        let poses = [first.map_or(DIsometry::IDENTITY, |(_, pose)| pose), second];
        let ride = Ride { distance: 0.0, rotation: Quat::IDENTITY };
        let (first_centre, anchor) = (first.map(|it| it.0), self.anchor - centre);
        let velocity_of = |body| rows.physics.velocity_at(body, Position(second.transform_point(anchor)));
        let velocity = velocity_of(b)? - a.map_or(Ok(Vec3::ZERO), velocity_of)?;
        let mut placed = Placed { rail: self.clone(), ride, first_centre, anchor, velocity };
        let point = placed.point(poses);
        placed.ride = if let Some(Setting::Rail(ride)) = before {
            ride
        } else {
            let distance = self.path.nearest(point).distance;
            Ride {
                distance,
                rotation: (poses[0].rotation * self.path.frame(distance).rotation).conjugate() * second.rotation,
            }
        };
        placed.ride.distance = placed.distance(point);
        if let Some(motor) = placed.rail.motor.as_mut().filter(|_| !self.path.curve().is_closed()) {
            // It asks for nothing past the ends, or it would fight them.
            let ends = [0.0, self.path.length()];
            let room = ends.map(|end| end - placed.ride.distance).map(|it| if it.abs() < ARRIVED { 0.0 } else { it });
            motor.speed = motor.speed.clamp(room[0] / rows.step_seconds, room[1] / rows.step_seconds);
            motor.target = motor.target.clamp(ends[0], ends[1]);
        }
        if rows.stir(a.into_iter().chain([b])) || placed.rail.motor.is_some_and(|motor| motor.speed != 0.0) {
            let mut all = placed.rows(poses);
            let (holding, along) = (
                0..if self.turns { END } else { ACROSS },
                END + usize::from(self.path.curve().is_closed())..MOTOR + usize::from(self.motor.is_some()),
            );
            for range in [holding, along].into_iter().filter(|range| !range.is_empty()) {
                let (id, placed) = (rows.apply((a, b), range.start, &mut all[range.clone()])?, placed.clone());
                let remeasure =
                    move |poses, rows: &mut [ConstraintRow]| rows.copy_from_slice(&placed.rows(poses)[range.clone()]);
                rows.physics.remeasure_constraint(id, Arc::new(remeasure))?;
            }
        }
        Ok(Setting::Rail(placed.ride))
    }
}

impl Placed {
    /// The anchor, in the path's space.
    fn point(&self, [a, b]: [DIsometry; 2]) -> Vec3 {
        let anchor = b.transform_point(self.anchor);
        self.first_centre
            .map_or((anchor - self.rail.origin.0).as_vec3(), |centre| a.inverse_transform_point(anchor) + centre)
    }

    /// Of the nearest point of the path.
    fn distance(&self, point: Vec3) -> f32 {
        let path = &self.rail.path;
        (0..ROUNDS).fold(self.ride.distance, |distance, _| {
            let moved = distance + path.tangent(distance).dot(point - path.position(distance));
            if path.curve().is_closed() { moved.rem_euclid(path.length()) } else { moved.max(0.0).min(path.length()) }
        })
    }

    fn rows(&self, poses @ [a, b]: [DIsometry; 2]) -> [ConstraintRow; MOST_ROWS] {
        let (path, point) = (&self.rail.path, self.point(poses));
        let (distance, length) = (self.distance(point), path.length());
        let (gap, tangent) = (a.rotation * (point - path.position(distance)), a.rotation * path.tangent(distance));
        let frame = |distance: f32| a.rotation * path.frame(distance).rotation;
        let side = (frame(distance) * Vec3::X).reject_from_normalized(tangent).normalize_or_zero();
        let axes = [side, tangent.cross(side), tangent];
        let levers =
            [self.first_centre.map_or(Vec3::ZERO, |centre| a.rotation * (point - centre)), b.rotation * self.anchor];
        let [left, up, ahead] = axes.map(|axis| ConstraintRow::linear(axis, levers));

        // The body turns by `bend` for each metre that it goes.
        let reach = (BEND_SHARE * length).min(MOST_BEND_REACH);
        let bend =
            math::rotation_to_vector(frame(distance + reach) * frame(distance - reach).conjugate()) / (2.0 * reach);
        let turn = math::rotation_to_vector(b.rotation * (frame(distance) * self.ride.rotation).conjugate());
        let [pitch, yaw, roll] = axes.map(|axis| {
            let going = tangent * axis.dot(bend);
            ConstraintRow::new([going, levers[0].cross(going) - axis], [-going, axis - levers[1].cross(going)])
                .error(turn.dot(axis))
        });

        let position = distance + gap.dot(tangent);
        let end = match self.ride.distance < 0.5 * length {
            true => ahead.error(position).bounds(0.0, f32::INFINITY),
            false => ahead.error(position - length).bounds(f32::NEG_INFINITY, 0.0),
        };
        let motor = self.rail.motor.map_or(ahead, |Motor { target, speed, spring, max_force, .. }| {
            let (row, error) = (ahead.speed(speed).bounds(-max_force, max_force), position - target);
            // Round a loop it takes the short way.
            let laps = if path.curve().is_closed() { (error / length).round() } else { 0.0 };
            spring.map_or(row, |spring| row.error(error - laps * length).spring(spring))
        });
        let inwards = bend.cross(tangent) * self.velocity.length_squared();
        let across = |row: ConstraintRow, axis: Vec3| row.error(gap.dot(axis)).centripetal(inwards.dot(axis));
        [across(left, axes[0]), across(up, axes[1]), pitch, yaw, roll, end, motor]
    }
}
