//! A few random scenes for each law of mechanics. `.ci/slow laws` judges thousands.

use sinew_sim::Law;

#[test]
fn the_first_scenes_of_each_law_keep_it() {
    let samples = Law::ALL.iter().flat_map(|law| (0..10).map(move |seed| (law, seed)));
    let broken: Vec<_> = samples.filter(|(law, seed)| !law.sample(*seed).unwrap().verdict().is_kept()).collect();
    assert!(broken.is_empty(), "{broken:?}");
}
