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

/// A ball that bounces, and that counts the events which a system at `when` sees.
fn counting(when: When) -> (Game, sinew::hecs::Entity) {
    let mut game = Game::with_floor();
    game.sim.register::<usize>("count").unwrap();
    let bouncy = (Transform::at(0.0, 1.0, 0.0), Body::dynamic().events(true), ball().restitution(0.8), 0_usize);
    let entity = game.world.spawn(bouncy);
    game.sim.add_system(when, "count", |world, sim| {
        world.query_mut::<&mut usize>().into_iter().for_each(|count| *count += sim.events().len());
    });
    (game, entity)
}

#[test]
fn a_system_sees_each_event_once_at_any_frame_rate() {
    for when in Stage::ALL.iter().flat_map(|&stage| [When::Before(stage), When::After(stage)]) {
        for frames_per_second in [13.0, 30.0, 60.0, 144.0] {
            let ((mut game, entity), mut raised) = (counting(when), 0);
            while game.sim.steps() < 300 {
                game.sim.advance(&mut game.world, 1.0 / frames_per_second).unwrap();
                raised += game.sim.events().len();
            }
            assert!(raised > 10 && game.read::<usize>(entity) == raised, "{when:?} at {frames_per_second}");
        }
    }
}

#[test]
fn a_frames_system_sees_each_event_once_however_steps_and_frames_fall() {
    let ((mut game, entity), mut raised) = (counting(When::After(Stage::Skin)), 0);
    for turn in 0..200 {
        for _ in 0..turn % 4 {
            game.run(1);
            raised += game.sim.events().len();
        }
        (0..1 + turn % 2).for_each(|_| _ = game.sim.present(&mut game.world, 1.0, STEP).unwrap());
    }
    assert!(raised > 10 && game.read::<usize>(entity) == raised);
}

#[test]
fn events_that_a_system_has_yet_to_see_survive_a_snapshot() {
    let when = When::Before(Stage::Control);
    let ((mut straight, entity), (mut late, copy)) = (counting(when), counting(when));
    late.sync();
    for _ in 0..200 {
        let saved = Snapshot::from_bytes(&straight.save().to_bytes()).unwrap();
        late.sim.restore(&mut late.world, &saved).unwrap();
        assert!(late.sim.events().is_empty());
        [&mut straight, &mut late].into_iter().for_each(|game| game.run(1));
        assert_eq!((late.read::<usize>(copy), late.hash()), (straight.read(entity), straight.hash()));
    }
    assert!(straight.read::<usize>(entity) > 10);
}

#[test]
fn an_ordered_query_is_the_same_after_a_restore_has_reordered_the_world() {
    let mut game = Game::new();
    game.sim.register::<u32>("number").unwrap();
    let all = Vec::from_iter(
        (0..5_u32).map(|number| game.world.spawn((Transform::at(0.0, number as f32, 0.0), ball(), number))),
    );
    let saved = game.save();
    game.world.despawn(all[1]).unwrap();
    game.sim.restore(&mut game.world, &saved).unwrap();
    assert!(!game.world.query_mut::<&u32>().into_iter().is_sorted());
    assert!(sinew::ordered::<&u32>(&mut game.world).copied().eq(0..5));
}
