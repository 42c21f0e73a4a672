//! Where a foot is through a stride. It is placed on the ground and the leg is solved to it, so it cannot slide.

use glam::{Vec3, Vec4};
use sinew_core::math;

use super::bones::{FOOT, TOES, rest_position};
use super::{RUN_SPEED, WALK_SPEED};

/// The point that a landing foot rolls about, from the ankle, in metres.
const HEEL: Vec3 = Vec3::new(0.0, -0.08, -0.05);
/// The share of the stance over which the foot's speed is measured at lift-off and landing.
const SPEED_INTERVAL: f32 = 0.01;

/// How many times over the toes could straighten during a swing.
const TOE_RELAXATION: f32 = 1.5;

/// Lengths are in metres, angles in radians, and phases in strides from the left foot's landing.
pub(super) struct Gait {
    pub name: &'static str,
    pub speed: f32,
    /// Of a stride, in seconds.
    pub period: f32,
    /// The share of a stride that a foot is on the ground.
    pub stance: f32,
    /// How far ahead of the hips a foot lands.
    pub lead: f32,
    /// How far the toes point up on landing, and down at lift-off.
    pub pitch: [f32; 2],
    /// The shares of the stance at which the sole is flat, and at which the heel leaves.
    pub flat: [f32; 2],
    /// How much a swinging foot is lifted above its smooth path.
    pub lift: f32,
    /// How much a swinging foot holds back, from 0 to 1, so that it does not run further ahead than the leg reaches.
    pub lateness: f32,
    /// The hips' mean height, and how far they rise and fall.
    pub hip_height: [f32; 2],
    /// The phase at which the hips are lowest.
    pub lowest_phase: f32,
    pub lean: f32,
    pub arm_swing: f32,
    pub elbow_bend: f32,
}

pub(super) const WALK: Gait = Gait {
    name: "walk",
    speed: WALK_SPEED,
    period: 1.0,
    stance: 0.6,
    lead: 0.325,
    pitch: [0.3, 1.0],
    flat: [0.16, 0.5],
    lift: 0.04,
    lateness: 0.3,
    hip_height: [0.949, 0.022],
    lowest_phase: 0.03,
    lean: 0.04,
    arm_swing: 0.35,
    elbow_bend: 0.3,
};

pub(super) const RUN: Gait = Gait {
    name: "run",
    speed: RUN_SPEED,
    period: 2.0 / 3.0,
    stance: 0.3,
    lead: 0.225,
    pitch: [0.15, 0.95],
    flat: [0.2, 0.45],
    lift: 0.13,
    lateness: 0.6,
    hip_height: [0.922, 0.027],
    lowest_phase: 0.15,
    lean: 0.17,
    arm_swing: 0.6,
    elbow_bend: 1.45,
};

/// The left foot, relative to the ground under the hips.
pub(super) struct FootPlace {
    pub ankle: Vec3,
    /// Positive with the toes down.
    pub pitch: f32,
    /// How far the toes are bent up from the foot.
    pub toe_bend: f32,
}

impl Gait {
    /// The left foot at a phase from 0 to 1.
    pub(super) fn foot(&self, phase: f32) -> FootPlace {
        let stride = self.speed * self.period;
        let (place, toe_bend) = if phase <= self.stance {
            let place = self.rolling(phase / self.stance);
            (place, place.w.max(0.0))
        } else {
            let swung = (phase - self.stance) / (1.0 - self.stance);
            let relaxed = (TOE_RELAXATION * swung).min(1.0);
            let place = self.swinging(swung, stride);
            (place, place.w.max(0.0) * (1.0 - relaxed * relaxed * (3.0 - 2.0 * relaxed)))
        };
        FootPlace { ankle: place.truncate() - Vec3::Z * (stride * phase), pitch: place.w, toe_bend }
    }

    /// The ankle over the ground, with the pitch in `w`, as the foot rolls from its heel onto its toes.
    fn rolling(&self, progress: f32) -> Vec4 {
        let landing = (1.0 - progress / self.flat[0]).max(0.0);
        let leaving = ((progress - self.flat[1]) / (1.0 - self.flat[1])).max(0.0);
        let pitch = self.pitch[1] * leaving * leaving - self.pitch[0] * landing * landing;
        self.grounded(pitch)
    }

    /// The ankle of a foot that touches the ground where it landed, with the pitch in `w`.
    fn grounded(&self, pitch: f32) -> Vec4 {
        let pivot = if pitch < 0.0 { HEEL } else { rest_position(TOES) - rest_position(FOOT) };
        let flat_ankle = rest_position(FOOT) + Vec3::Z * self.lead;
        (flat_ankle + pivot - math::rotation_about(Vec3::X, pitch) * pivot).extend(pitch)
    }

    /// A curve from lift-off to the next landing, which leaves at the rolling foot's speed and arrives gently.
    fn swinging(&self, t: f32, stride: f32) -> Vec4 {
        let (from, to) = (self.rolling(1.0), self.rolling(0.0) + Vec4::Z * stride);
        let speed = (from - self.rolling(1.0 - SPEED_INTERVAL)) / (SPEED_INTERVAL * self.stance);
        let leaving = speed * (1.0 - self.stance);
        let rest = 1.0 - t;
        let arch = 16.0 * t * t * rest * rest;
        let (eased, late) = (t * t * (3.0 - 2.0 * t), t * t * t * (4.0 - 3.0 * t));
        let progress = Vec4::splat(eased).with_z(eased + (late - eased) * self.lateness);
        let place = from + (to - from) * progress + leaving * (t * rest * rest * rest);
        place.with_y(place.y.max(self.grounded(place.w).y) + self.lift * arch)
    }
}
