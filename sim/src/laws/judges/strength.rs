//! People give bodies no more than people can.

use sinew::glam::DVec3;

use super::{Evidence, Peak};
use crate::laws::Verdict;
use crate::laws::history::{Frame, label};
use crate::laws::solid::Solid;

/// What a person of 100 kg has at a sprint of 6 m/s, in joules, and can add in each second of hard work.
const RESERVE: f64 = 1800.0;
const POWER: f64 = 500.0;
/// The speed at which a light thing leaves a sprinter's foot, in m/s.
const KICK: f64 = 15.0;

/// Sets the dynamic bodies' gain of energy against the people's reserve and power, and each body's gain for a kilogram
/// against a kick's, since a light body could fly off with little energy.
pub(super) fn judge(Evidence { scene, solids, frames }: &Evidence) -> Verdict {
    let gained = |solid: &Solid, frame: &Frame| {
        let (start, now) = (&frames[0][solid.body], &frame[solid.body]);
        let gravity: DVec3 = (scene.settings.gravity * scene.bodies[solid.body].options.gravity_scale).as_dvec3();
        let fall = gravity.dot(solid.centre(now) - solid.centre(start));
        solid.kinetic_energy(now) - solid.kinetic_energy(start) - solid.mass * fall
    };
    let people = (frames[0].len() - scene.bodies.len()) as f64;
    let (mut total, mut single) = (Peak::default(), Peak::default());
    for (step, frame) in frames.iter().enumerate() {
        let allowed = people * (RESERVE + POWER * step as f64 / scene.hz);
        total.note(solids.iter().map(|solid| gained(solid, frame)).sum::<f64>() / allowed, step, 0);
        for solid in *solids {
            single.note(gained(solid, frame) / (0.5 * solid.mass * KICK * KICK), step, solid.body);
        }
    }
    match total.value >= single.value {
        true => total.verdict("energy gained, over what the people can give", 1.0),
        false => single.verdict(format!("{}'s energy gained, over a kick's", label(scene, single.body)), 1.0),
    }
}
