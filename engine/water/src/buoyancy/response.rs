//! The force that a body gets over a whole step.
//!
//! Drag on a light body is stiff: taken at the start of the step, it would overshoot. So it is taken at the velocity
//! that the body will have at the end, which needs a guess at what else will act on it.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, Mat3, Mat3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::Floater;
use super::wetted::Wetted;

/// What [`Buoyancy`](super::Buoyancy) keeps of one body from step to step. It is simulation state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Memory {
    /// The linear and angular velocity that water and gravity alone would have left it with.
    expected: [Vec3; 2],
    /// What contacts, joints and the game added to those in the step before.
    surprise: [Vec3; 2],
    /// Zero if it was dry.
    pub(super) volume: f32,
}

impl Memory {
    /// The volume that was under water, in m³.
    pub fn volume(&self) -> f32 {
        self.volume
    }
}

/// The smaller of each pair of parts where their signs agree, and zero elsewhere.
fn agreed(a: Vec3, b: Vec3) -> Vec3 {
    a.min(b).max(Vec3::ZERO) + a.max(b).min(Vec3::ZERO)
}

fn precise(matrix: Mat3A) -> DMat3 {
    Mat3::from(matrix).as_dmat3()
}

/// Gives the force and torque for the step, from those at its start. `scale` turns the wetted sums into newtons.
pub(super) fn settle(
    body: &Floater,
    wetted: &Wetted,
    scale: f32,
    at_start: [Vec3A; 2],
    seconds: f32,
    memory: &mut Memory,
) -> [Vec3; 2] {
    let now = [body.velocity, body.angular_velocity];
    let surprise = [0, 1].map(|part| if memory.volume > 0.0 { now[part] - memory.expected[part] } else { Vec3::ZERO });
    // A cargo or a mooring acts in every step, but a blow acts once.
    let steady = [0, 1].map(|part| agreed(surprise[part], memory.surprise[part]));
    let fall = Vec3::select(body.inverse_mass.cmpgt(Vec3::ZERO), body.gravity * seconds, Vec3::ZERO);
    let (gain, spin_gain) = ((fall + steady[0]).as_dvec3(), steady[1].as_dvec3());

    // With resistance C and inverse mass W, the load f solves (1 + C W Δt) f = f₀ - C gain, here in 3 × 3 blocks.
    let [linear, coupling, angular] = [wetted.linear, wetted.coupling, wetted.angular].map(|it| precise(it * scale));
    let mobility = DMat3::from_diagonal((body.inverse_mass * seconds).as_dvec3());
    let agility = (body.inverse_inertia * seconds).as_dmat3();
    let force = at_start[0].as_dvec3() - linear * gain - coupling.transpose() * spin_gain;
    let torque = at_start[1].as_dvec3() - coupling * gain - angular * spin_gain;
    let (top_left_inverse, top_right) =
        ((DMat3::IDENTITY + linear * mobility).inverse(), coupling.transpose() * agility);
    let elimination = coupling * mobility * top_left_inverse;
    let torque =
        (DMat3::IDENTITY + angular * agility - elimination * top_right).inverse() * (torque - elimination * force);
    let force = top_left_inverse * (force - top_right * torque);

    memory.expected = [now[0] + fall + (mobility * force).as_vec3(), now[1] + (agility * torque).as_vec3()];
    memory.surprise = surprise;
    [force.as_vec3(), torque.as_vec3()]
}
