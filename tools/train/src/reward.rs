//! What a policy is paid for each decision: from 0 to 1, and mostly for being like its animation.

use sinew::glam::Vec3Swizzles;
use sinew::{Action, Observation, math};

const ALIVE: f32 = 0.02;
/// Each term's weight, and how fast it falls with its error.
const VELOCITY: [f32; 2] = [0.3, 3.0];
/// This one still tells a runner that is far behind to catch up.
const ROUGH_VELOCITY: [f32; 2] = [0.16, 0.7];
const POSE: [f32; 2] = [0.17, 2.0];
const FEET: [f32; 2] = [0.08, 20.0];
const TRUNK: [f32; 2] = [0.1, 4.0];
const HEADING: [f32; 2] = [0.17, 1.8];
/// A body that is off its velocity by this many m/s, and by this share of it, is held half as strictly to its pose.
const LENIENT_SPEED: f32 = 0.5;
const LENIENT_SHARE: f32 = 0.2;
/// The costs: of each m/s of sliding, up to so many; of the mean square of the change of action; of the square of the
/// tempo's change; of being in the air where the animation is not, less so at speed; and of steps that the animation lacks.
const SLIDING: f32 = 0.5;
const MOST_SLIDING: f32 = 0.4;
const JERK: f32 = 0.1;
const TEMPO: f32 = 0.1;
const AIRBORNE: f32 = 0.5;
const STEPPING: f32 = 0.05;
/// An animation's foot is down within so many metres, and a real one with this share of the weight.
const ON_FLOOR: f32 = 0.02;
const LOADED: f32 = 0.02;

fn square(value: f32) -> f32 {
    value * value
}

pub(crate) fn is_airborne(seen: &Observation) -> bool {
    seen.feet.iter().all(|foot| foot.load < LOADED)
}

/// Whether it is in the air, and its animation is not.
pub(crate) fn hops(seen: &Observation) -> bool {
    is_airborne(seen) && seen.feet.iter().any(|foot| foot.animated_height < ON_FLOOR)
}

/// `seen` is what `action` has led to, and `before` what it answered. `sliding` is in m/s.
pub(crate) fn reward(before: &Observation, action: &Action, seen: &Observation, sliding: f32) -> f32 {
    let term = |[weight, rate]: [f32; 2], error: f32| weight * math::exp(-rate * error);
    let speeding = seen.velocity.xz().distance(seen.wanted_velocity);
    let strictness = 1.0 / (1.0 + square(speeding / (LENIENT_SPEED + LENIENT_SHARE * seen.wanted_velocity.length())));
    let pose = seen.joint_errors.iter().map(|error| error * error).sum::<f32>();
    let feet = seen.feet.iter().map(|foot| foot.place.distance_squared(foot.animated_place)).sum::<f32>();
    let trunk = seen.tilt.distance_squared(seen.animated_tilt) + seen.chest_error.length_squared();
    let likeness = term(VELOCITY, speeding)
        + term(ROUGH_VELOCITY, speeding)
        + term(POSE, strictness * pose)
        + term(FEET, strictness * feet)
        + term(TRUNK, trunk)
        + term(HEADING, seen.heading_error.abs());

    let jerk =
        action.0.iter().zip(before.action.0).map(|(new, old)| square(new - old)).sum::<f32>() / Action::LENGTH as f32;
    let costs = SLIDING * strictness * sliding.min(MOST_SLIDING)
        + JERK * jerk
        + TEMPO * strictness * square(seen.action.tempo() - 1.0)
        + AIRBORNE * f32::from(hops(seen)) / (1.0 + seen.wanted_velocity.length_squared())
        + STEPPING * seen.stepping.x;
    (ALIVE + likeness - costs).max(0.0)
}
