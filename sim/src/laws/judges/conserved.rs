//! Energy and momentum.

use sinew::glam::DVec3;

use super::{Evidence, Peak};
use crate::laws::Verdict;
use crate::laws::history::Frame;
use crate::laws::solid::{Solid, mean_by_mass};

const MAX_ENERGY_GAIN: f64 = 0.02;
const MAX_LINEAR_DRIFT: f64 = 0.005;
const MAX_ANGULAR_DRIFT: f64 = 0.03;
/// A head-on scene has no angular momentum to compare with, so a lever of this share of a body's size is assumed.
const LEAST_LEVER: f64 = 0.05;

/// Heights have no natural zero, so the scene's energy is what it has had to spend: its first kinetic energy, and
/// each weight times its deepest fall so far and half its thickness. Springs start slack, and so can only hide a gain.
pub(super) fn energy(Evidence { scene, solids, frames }: &Evidence) -> Verdict {
    let weight = |solid: &Solid| (scene.settings.gravity * solid.start(scene).0).as_dvec3() * solid.mass;
    let kinetic = |frame: &Frame| solids.iter().map(|solid| solid.kinetic_energy(&frame[solid.body])).sum::<f64>();
    let start = kinetic(&frames[0]);
    let at_rest: f64 = solids.iter().map(|solid| weight(solid).length() * 0.5 * solid.thickness()).sum();
    let (mut most_work, mut gain) = (vec![0.0; solids.len()], Peak::default());
    for (step, frame) in frames.iter().enumerate() {
        let mut gained = kinetic(frame) - start;
        for (solid, most) in solids.iter().zip(&mut most_work) {
            let work = weight(solid).dot(solid.centre(&frame[solid.body]) - solid.centre(&frames[0][solid.body]));
            *most = work.max(*most);
            gained -= work;
        }
        gain.note(gained / (start + at_rest + most_work.iter().sum::<f64>()), step, 0);
    }
    gain.verdict("share of energy gained", MAX_ENERGY_GAIN)
}

/// The sum may be zero, so its change is set against the most that the parts' sizes have added up to.
pub(super) fn linear_momentum(Evidence { solids, frames, .. }: &Evidence) -> Verdict {
    let momentum = |solid: &Solid, frame: &Frame| frame[solid.body].velocity.as_dvec3() * solid.mass;
    let total = |frame: &Frame| solids.iter().map(|solid| momentum(solid, frame)).sum::<DVec3>();
    let (start, mut scale, mut drift) = (total(&frames[0]), 0.0, Peak::default());
    for (step, frame) in frames.iter().enumerate() {
        scale = solids.iter().map(|solid| momentum(solid, frame).length()).sum::<f64>().max(scale);
        drift.note(total(frame).distance(start) / scale, step, 0);
    }
    drift.verdict("share of linear momentum changed", MAX_LINEAR_DRIFT)
}

/// About the common centre of mass, and again set against the sizes of the parts.
pub(super) fn angular_momentum(Evidence { solids, frames, .. }: &Evidence) -> Verdict {
    let (mut start, mut scale, mut drift) = (None, 0.0, Peak::default());
    for (step, frame) in frames.iter().enumerate() {
        let middle = mean_by_mass(solids, |solid| solid.centre(&frame[solid.body]));
        let common = mean_by_mass(solids, |solid| frame[solid.body].velocity.as_dvec3());
        let (mut total, mut sizes, mut noise) = (DVec3::ZERO, 0.0, 0.0);
        for solid in *solids {
            let motion = &frame[solid.body];
            let momentum = (motion.velocity.as_dvec3() - common) * solid.mass;
            let (spin, orbit) = (solid.spin(motion), (solid.centre(motion) - middle).cross(momentum));
            total += spin + orbit;
            sizes += spin.length() + orbit.length().max(momentum.length() * LEAST_LEVER * solid.size());
            noise += momentum.length() * rounding(solid.centre(motion).length(), step);
        }
        scale = sizes.max(scale);
        drift.note((total.distance(*start.get_or_insert(total)) - noise) / scale, step, 0);
    }
    drift.verdict("share of angular momentum changed", MAX_ANGULAR_DRIFT)
}

/// The furthest that rounding to `f32` could have carried a body that has moved at `distance` from the origin.
fn rounding(distance: f64, steps: usize) -> f64 {
    0.5 * f64::from(f32::EPSILON) * distance * steps as f64
}
