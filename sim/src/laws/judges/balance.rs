//! What is in stable balance stays in place, and sleeps.

use super::{Evidence, Peak};
use crate::laws::Verdict;
use crate::laws::history::label;
use crate::laws::solid::{all_corners, place, width};

/// A share of the whole structure's size.
const MAX_SHIFT: f64 = 0.01;
/// A run of this many seconds must end asleep.
const SECONDS_TO_SLEEP: f64 = 3.0;

pub(super) fn judge(Evidence { scene, solids, frames }: &Evidence) -> Verdict {
    let (size, mut shift) = (width(all_corners(solids, &frames[0])), Peak::default());
    for (step, frame) in frames.iter().enumerate() {
        for solid in *solids {
            for corner in solid.corners().map(|corner| corner.as_dvec3()) {
                let moved = place(&frame[solid.body], corner).distance(place(&frames[0][solid.body], corner));
                shift.note(moved / size, step, solid.body);
            }
        }
    }
    let verdict = shift.verdict(format!("{} moved, in sizes of the whole", label(scene, shift.body)), MAX_SHIFT);
    let last = frames.len() - 1;
    let awake = solids.iter().filter(|solid| !frames[last][solid.body].asleep).count();
    match verdict.is_kept() && awake > 0 && last as u64 >= scene.steps_in(SECONDS_TO_SLEEP) {
        true => Verdict::new("bodies still awake", awake as f64, 0.0, last),
        false => verdict,
    }
}
