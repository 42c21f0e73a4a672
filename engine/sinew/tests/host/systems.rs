use std::sync::{Arc, Mutex};

use sinew::{Body, Snapshot, Stage, Transform, When};

use crate::game::{Game, STEP, assert_near, ball};

#[test]
fn systems_run_before_and_after_every_stage_in_order() {
    let mut game = Game::new();
    let moments: Vec<When> = Stage::ALL.iter().flat_map(|&stage| [When::Before(stage), When::After(stage)]).collect();
    let log = Arc::new(Mutex::new(Vec::new()));
    for &when in moments.iter().rev() {
        let log = Arc::clone(&log);
        game.sim.add_system(when, "log", move |_, _| log.lock().unwrap().push(when));
    }
    game.sim.advance(&mut game.world, STEP).unwrap();
    assert_eq!(*log.lock().unwrap(), moments);
}

#[test]
fn a_system_sees_this_steps_transforms_and_may_spawn() {
    let mut game = Game::new();
    let leader = game.launch();
    game.sim.add_system(When::After(Stage::Solve), "trail", move |world, _| {
        let behind = world.get::<&Transform>(leader).unwrap().position.with_y(5.0);
        world.spawn((Transform::from_position(behind), Body::kinematic(), ball(), "crumb"));
    });
    game.run(3);
    assert_eq!(game.sim.physics().counts().bodies, 4);
    let crumbs = game.world.query_mut::<&Transform>().with::<&&str>();
    assert_near(crumbs.into_iter().map(|crumb| crumb.position.x).sum(), 1.0 + 2.0 + 3.0, 1e-4);
}

#[test]
fn a_system_may_despawn_between_any_two_stages() {
    for &stage in &Stage::ALL[..Stage::Skin as usize] {
        let mut game = Game::with_floor();
        let [lower, upper] = [0.5, 1.5].map(|height| game.drop_at([0.0, height, 0.0], ball()));
        game.run(5);
        game.sim.add_system(When::After(stage), "reaper", move |world, _| drop(world.despawn(lower)));
        game.run(90);
        assert_near(game.transform(upper).position.y, 0.5, 0.005);
    }
}

#[test]
fn a_system_cannot_step_or_save() {
    let mut game = Game::new();
    game.sim.add_system(When::Before(Stage::Solve), "meddler", |world, sim| {
        assert!(sim.step(world).is_err() && sim.save(world, &mut Snapshot::default()).is_err());
    });
    game.run(1);
    assert_eq!(game.sim.steps(), 1);
}
