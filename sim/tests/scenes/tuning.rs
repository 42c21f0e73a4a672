//! The search for a ragdoll.

use sinew::{Anatomy, Workers};
use sinew_sim::Tuning;

#[test]
fn a_tuned_ragdoll_beats_the_default_on_an_unseen_clip_at_any_thread_count() {
    let (model, mut tuning) = (sinew::anim::humanoid::model(), Tuning::default());
    (tuning.generations, tuning.population) = (4, 12);
    let [one, two] = [1, 2].map(|threads| tuning.fit(&model, Workers::with_threads(threads).unwrap(), |_| {}).unwrap());
    assert!(one.unseen.tuned < one.unseen.default, "{:?}", one.unseen);
    assert!(one.unseen.clips.iter().all(|clip| !one.seen.clips.contains(clip)));
    assert!((one.anatomy.mass() - Anatomy::fit(&model).unwrap().mass()).abs() < 0.01);
    assert_eq!((one.anatomy.content_hash(), one.settings), (two.anatomy.content_hash(), two.settings));
}
