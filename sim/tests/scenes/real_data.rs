use std::path::Path;

use sinew::{SimdLevel, Workers};
use sinew_sim::Scene;

use crate::support::{FLOOR, body, execute, play};

#[test]
#[ignore = "needs ../shared"]
fn no_body_passes_through_a_real_level_among_real_characters() {
    let scene = Scene::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/level.toml")).unwrap();
    let report = execute(&scene, Workers::with_threads(2).unwrap(), |run| run.check = true);
    assert_eq!((report.steps, report.bodies, report.characters), (600, 1001, 100));
    assert_eq!(report.simd, SimdLevel::widest().name());
    let health = report.health.unwrap();
    assert_eq!((health.escaped, health.non_finite), (0, 0));
    assert!(health.penetration_samples > 10_000, "the bodies must have landed: {health:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn a_decomposed_chair_stands_on_its_legs() {
    let chair = body(
        "chair",
        "{ type = 'mesh', file = 'plastic_monobloc_chair_01_1k.gltf', decompose = true }",
        "position = [0, 0.1, 0]",
    );
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/levels/chair");
    let scene = Scene::parse(folder.join("scene.toml"), &format!("{FLOOR}{chair}")).unwrap();
    let playing = play(&scene, 240);
    let state = playing.sim.state(playing.entity("chair").unwrap()).unwrap();
    assert!(state.asleep && state.pose.position.length() < 0.03 && state.pose.rotation.w > 0.999, "{state:?}");
}
