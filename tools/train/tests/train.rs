//! Training, and the built-in policy's figures.

use std::sync::Arc;

use sinew::Policy;
use sinew::anim::humanoid;
use sinew::rig::Physique;
use sinew_train::{Repertoire, Report, Training};

fn mannequin() -> Arc<Repertoire> {
    Repertoire::new("mannequin", &humanoid::model(), &[]).unwrap().into()
}

#[test]
fn the_built_in_policy_meets_its_targets() {
    let report = Report::measure(&mannequin(), Policy::built_in(), 200, 32).unwrap();
    let shares = [report.standing_at_1_5, report.slopes, report.bumps, report.running];
    assert!(shares.iter().all(|share| share.unwrap() >= 0.95), "{report:?}");
    assert!(report.walking_at_1_0.unwrap() >= 0.97 && report.walking_at_1_5.unwrap() >= 0.85, "{report:?}");
    assert!(report.hops.unwrap() < 0.05 && report.joint_error_degrees.unwrap() < 5.0, "{report:?}");
    assert!(report.sliding.unwrap() < 0.03 && (report.speed_share.unwrap() - 1.0).abs() < 0.1, "{report:?}");
}

#[test]
fn a_policy_that_knows_nothing_falls() {
    let repertoire = mannequin();
    assert_eq!(Vec::from_iter(repertoire.clips()), ["idle", "walk", "run"]);
    assert_eq!(repertoire.left_out(), ["get_up_face_up", "get_up_face_down"]);
    let report =
        Report::measure(&repertoire, &Training::new(&repertoire, None, 0).unwrap().policy().unwrap(), 8, 8).unwrap();
    assert_eq!([report.standing_at_1_5, report.walking_at_1_0, report.running], [Some(0.0); 3]);
}

#[test]
fn a_checkpoint_holds_the_whole_run() {
    let repertoire = mannequin();
    let mut training = Training::new(&repertoire, None, 0).unwrap();
    let untrained = training.policy().unwrap();
    training.round(60.0).unwrap();
    let (mut bytes, trained) = (training.checkpoint(), training.policy().unwrap());
    let resumed = Training::resume(&repertoire, &bytes).unwrap();
    assert!(trained != untrained && resumed.policy().unwrap() == trained && resumed.checkpoint() == bytes);

    let other = Repertoire::new("other", &Physique::new().legs(1.1).model().unwrap(), &[]).unwrap().into();
    assert!(Training::resume(&other, &bytes).is_err_and(|error| error.to_string().contains("another body")));
    bytes[5000] ^= 1;
    assert!(Training::resume(&repertoire, &bytes).is_err_and(|error| error.to_string().contains("damaged")));
}
