//! Gears, racks and screws: one row on the speeds of two joints.
//!
//! Between two dynamic bodies it is a constraint row, which a cluster can solve exactly. Joints on a dynamic carrier
//! make it one of three or four, which is solved here in the passes.

use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Team, math};
use sinew_physics::{BodyId, ConstraintRow, ConstraintSolver, JointId, JointKind, Physics, SolverBodies, SolverPass};

use super::{Rows, Setting};
use crate::Error;

/// The share of its error that a row of more than two bodies closes in a sub-step.
const CORRECTION: f32 = 0.2;

/// A joint's position, and the same less its whole turns, which stays precise however many those are.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Reading {
    whole: f32,
    fine: f32,
}

/// How two joints stood in the latest step, and how far the second is ahead of where the first would have it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mesh {
    readings: [Reading; 2],
    error: f32,
}

/// For each body, the factors of its velocity and of its angular velocity.
#[derive(Clone, Copy, Default)]
struct Jacobian([Option<(BodyId, [Vec3; 2])>; 4]);

impl Jacobian {
    fn add(&mut self, body: BodyId, factors: [Vec3; 2], scale: f32) {
        if let Some(place) = self.0.iter_mut().find(|it| it.is_none_or(|(other, _)| other == body)) {
            let (_, sum) = place.get_or_insert((body, [Vec3::ZERO; 2]));
            *sum = [0, 1].map(|part| sum[part] + factors[part] * scale);
        }
    }

    /// Adds `scale` times a joint's speed, and reads its position.
    fn add_joint(&mut self, physics: &Physics, joint: JointId, scale: f32) -> Result<Reading, Error> {
        let ((a, b), [on_a, on_b], state) =
            (physics.joint_bodies(joint)?, physics.joint_frames(joint)?, physics.joint_state(joint)?);
        let (axis, slides) = (on_a.rotation * Vec3::X, physics.joint(joint)?.kind() == JointKind::Slider);
        for (body, sign) in a.map(|a| (a, -1.0)).into_iter().chain([(b, 1.0)]) {
            let lever = (on_b.position - physics.precise_centre_of_mass(body)?.0).as_vec3();
            self.add(body, if slides { [axis, lever.cross(axis)] } else { [Vec3::ZERO, axis] }, sign * scale);
        }
        let fine = if slides { state.position } else { 2.0 * math::atan2(state.rotation.x, state.rotation.w) };
        Ok(Reading { whole: state.position, fine })
    }

    fn terms(self) -> impl Iterator<Item = (BodyId, [Vec3; 2])> + Clone {
        self.0.into_iter().flatten()
    }
}

fn dot(a: [Vec3; 2], b: [Vec3; 2]) -> f32 {
    a[0].dot(b[0]) + a[1].dot(b[1])
}

pub(super) fn apply(
    rows: &mut Rows<'_>,
    [a, b]: [JointId; 2],
    ratio: f32,
    before: Option<Setting>,
) -> Result<Setting, Error> {
    let mut jacobian = Jacobian::default();
    let readings = [jacobian.add_joint(rows.physics, a, -ratio)?, jacobian.add_joint(rows.physics, b, 1.0)?];
    let mut mesh = Mesh { readings, error: 0.0 };
    if let Some(Setting::Coupling(before)) = before {
        let [first, second] = [0, 1].map(|side| {
            let (whole, fine) =
                (readings[side].whole - before.readings[side].whole, readings[side].fine - before.readings[side].fine);
            fine + TAU * ((whole - fine) / TAU).round()
        });
        mesh.error = before.error + (second - ratio * first);
    }
    if !rows.stir(jacobian.terms().map(|(body, _)| body)) {
        return Ok(Setting::Coupling(mesh));
    }
    let (mut dynamic, mut speed) = (Jacobian::default(), 0.0);
    for (body, factors) in jacobian.terms() {
        match rows.physics.state(body)? {
            _ if rows.physics.mass(body)?.is_finite() => dynamic.add(body, factors, 1.0),
            state => speed -= dot(factors, [state.velocity, state.angular_velocity]),
        }
    }
    match dynamic.0 {
        [None, ..] => {}
        [Some((b, on_b)), a, None, _] => {
            let row =
                ConstraintRow::new(a.map_or([Vec3::ZERO; 2], |(_, on_a)| on_a), on_b).speed(speed).error(mesh.error);
            rows.apply((a.map(|(a, _)| a), b), 0, &mut [row])?;
        }
        [Some((first, _)), ..] => {
            jacobian
                .terms()
                .filter(|it| it.0 != first)
                .try_for_each(|(body, _)| rows.physics.link_bodies(body, first))?;
            rows.shared.0.push(SharedCoupling {
                index: rows.index,
                jacobian,
                error: mesh.error,
                force: rows.warm_starts[0],
            });
        }
    }
    Ok(Setting::Coupling(mesh))
}

struct SharedCoupling {
    /// Of its entry.
    index: usize,
    jacobian: Jacobian,
    error: f32,
    force: f32,
}

/// Those of more than two dynamic bodies.
#[derive(Default)]
pub(super) struct SharedCouplings(Vec<SharedCoupling>);

impl SharedCouplings {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn forces(&self) -> impl ExactSizeIterator<Item = (usize, f32)> {
        self.0.iter().map(|coupling| (coupling.index, coupling.force))
    }
}

impl ConstraintSolver for SharedCouplings {
    fn pushes(&self, body: BodyId) -> bool {
        self.0.iter().any(|coupling| coupling.jacobian.terms().any(|(own, _)| own == body))
    }

    fn solve(&mut self, _: &Team<'_>, bodies: &mut SolverBodies<'_>, pass: SolverPass) {
        let seconds = bodies.seconds();
        for SharedCoupling { jacobian, error, force, .. } in &mut self.0 {
            let effect = |bodies: &SolverBodies<'_>, body, [linear, angular]: [Vec3; 2]| {
                let (inverse_mass, inverse_inertia) = bodies.mobility(body);
                [inverse_mass * linear, inverse_inertia * angular]
            };
            let speed = jacobian.terms().map(|(body, factors)| dot(factors, bodies.velocities(body))).sum::<f32>();
            let response =
                jacobian.terms().map(|(body, factors)| dot(factors, effect(bodies, body, factors))).sum::<f32>();
            let impulse = match pass {
                _ if response <= 0.0 => continue,
                SolverPass::WarmStart => std::mem::take(force) * seconds,
                SolverPass::Correct => -(speed + CORRECTION * *error / seconds) / response,
                SolverPass::Relax => {
                    *error += speed * seconds;
                    -speed / response
                }
            };
            *force += impulse / seconds;
            for (body, factors) in jacobian.terms() {
                let (velocities, effect) = (bodies.velocities(body), effect(bodies, body, factors));
                bodies.set_velocities(body, [0, 1].map(|part| velocities[part] + effect[part] * impulse));
            }
        }
    }
}
