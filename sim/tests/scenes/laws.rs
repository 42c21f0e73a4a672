//! A few random scenes for each law of mechanics. `.ci/slow laws` judges thousands.

use sinew_sim::{Law, Scene};

#[test]
fn the_first_scenes_of_each_law_keep_it() {
    let samples = Law::ALL.iter().flat_map(|law| (0..10).map(move |seed| (law, seed)));
    let broken: Vec<_> = samples.filter(|(law, seed)| !law.sample(*seed).unwrap().verdict().is_kept()).collect();
    assert!(broken.is_empty(), "{broken:?}");
}

#[test]
fn a_small_bob_far_from_its_hinge_swings_alike_however_the_scene_is_turned() {
    let text = "
        steps = 5
        joints = [{ type = 'hinge', b = 'bob', anchor = [0, 0, 0], axis = [-0.98545134, 0, -0.16995797] }]

        [[bodies]]
        name = 'bob'
        mass = 0.0074243285
        position = [-0.02176854, -0.099775314, 0.12621847]
        shape = { type = 'box', half_extents = [0.0053015077, 0.012583017, 0.010468769] }";
    let verdict = Law::Rotation.judge(&Scene::parse("bob.toml", text).unwrap()).unwrap();
    assert!(verdict.is_kept(), "{verdict}");
}
