use sinew::debug::Geometry;
use sinew::{EventKind, Snapshot, Workers};
use sinew_sim::{Overrides, Playing, Run, Scene, SceneKeys};
use winch::{Winch, Winches, WinchesKey};

fn quay(overrides: Overrides) -> Result<Scene, sinew_sim::Error> {
    SceneKeys::new().with::<WinchesKey>()?.parse("quay.toml", include_str!("quay.toml"), &overrides)
}

fn play(scene: &Scene, steps: u64) -> Playing<'_> {
    let mut playing = Playing::new(scene, Workers::serial()).unwrap();
    run(&mut playing, steps);
    playing
}

/// Gives the hash.
fn run(playing: &mut Playing<'_>, steps: u64) -> u64 {
    (0..steps).for_each(|_| playing.step(u64::MAX).unwrap());
    playing.sim.hash(&playing.world).unwrap()
}

fn height(playing: &Playing<'_>, name: &str) -> f32 {
    playing.sim.pose(playing.entity(name).unwrap()).unwrap().position.y
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found}, not {expected}");
}

#[test]
fn it_lifts_at_its_speed_and_bears_the_weight() {
    let scene = quay(Overrides::new()).unwrap();
    let mut playing = play(&scene, 30);
    assert_near(height(&playing, "crate"), 1.0, 0.01);
    let mut wound = 0;
    for _ in 0..200 {
        run(&mut playing, 1);
        wound += playing.sim.events().iter().filter(|event| matches!(event.kind, EventKind::Custom { .. })).count();
    }
    assert_eq!(wound, 1);
    assert_near(height(&playing, "crate"), 1.5, 0.005);
    let load = playing.sim.id(playing.entity("crate").unwrap()).unwrap();
    assert_near(playing.sim.subsystem::<Winches>().unwrap().cable(load).unwrap().tension, 120.0 * 9.81, 12.0);
}

#[test]
fn a_swing_keeps_its_height() {
    let scene = quay(Overrides::new()).unwrap();
    let mut playing = play(&scene, 600);
    let heights = (0..300).map(|_| {
        run(&mut playing, 1);
        height(&playing, "ball")
    });
    assert_near(heights.fold(0.0, f32::max), 2.0, 0.05);
}

#[test]
fn writes_to_its_component_take_effect_or_are_refused() {
    let scene = quay(Overrides::new()).unwrap();
    let mut playing = play(&scene, 240);
    let load = playing.entity("crate").unwrap();
    playing.world.get::<&mut Winch>(load).unwrap().speed = -1.0;
    assert!(playing.step(u64::MAX).unwrap_err().to_string().contains("above zero"));
    playing.world.get::<&mut Winch>(load).unwrap().length = 5.0;
    run(&mut playing, 90);
    assert_near(height(&playing, "crate"), 1.0, 0.005);
    playing.world.remove_one::<Winch>(load).unwrap();
    run(&mut playing, 90);
    assert_near(height(&playing, "crate"), 0.5, 0.005);
}

#[test]
fn it_rolls_back_to_the_same_hash() {
    let scene = quay(Overrides::new()).unwrap();
    let (mut playing, mut saved) = (play(&scene, 20), Snapshot::default());
    playing.sim.save(&mut playing.world, &mut saved).unwrap();
    let future = run(&mut playing, 100);
    playing.sim.restore(&mut playing.world, &saved).unwrap();
    assert_eq!(run(&mut playing, 100), future);

    let mut peer = play(&scene, 0);
    peer.sim.restore(&mut peer.world, &Snapshot::from_bytes(&saved.to_bytes()).unwrap()).unwrap();
    assert_eq!(run(&mut peer, 100), future);

    let mut replayed = Run::default();
    (replayed.steps, replayed.rollback) = (Some(120), Some(4));
    let report = replayed.execute(&scene, Workers::default(), |_, _| {}).unwrap();
    assert_eq!((report.failures, report.hash), (Vec::new(), format!("{future:016x}")));
}

#[test]
fn its_cables_are_drawn_and_move_with_the_origin() {
    let scene = quay(Overrides::new()).unwrap();
    let Playing { mut world, mut sim, .. } = play(&scene, 1);
    sim.shift_origin(&mut world, [0.0, 6.0, 0.0]).unwrap();
    let mut geometry = Geometry::default();
    sim.layers().last().unwrap().draw(&sim, &world, &mut geometry);
    assert_eq!(Vec::from_iter(geometry.lines.iter().map(|line| line.from.y)), [0.0; 2]);
}

#[test]
fn its_key_has_the_errors_of_any_other() {
    let message = |path, value| quay(Overrides::new().set(path, value)).unwrap_err().to_string();
    assert!(message("winches.0.load", "\"crat\"").ends_with("did you mean `crate`?"));
    assert!(message("winches.0.sped", "1").ends_with("did you mean `speed`?"));
}
