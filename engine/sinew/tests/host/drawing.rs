use sinew::glam::Vec3;
use sinew::{Body, math};

use crate::game::{Game, STEP, assert_near, ball, cube};

#[test]
fn frames_lie_one_step_behind_on_the_true_path() {
    let mut game = Game::new();
    let spinning = Body::kinematic().velocity([60.0, 0.0, 0.0]).angular_velocity([0.0, 3.0, 0.0]);
    let entity = game.world.spawn((spinning, ball()));
    for frame in 1..=100 {
        let pose = game.sim.advance(&mut game.world, 1.0 / 144.0).unwrap().pose(entity).unwrap();
        let drawn_time = (frame as f32 / 144.0 - STEP).max(0.0);
        assert_near(pose.position.x, 60.0 * drawn_time, 1e-3);
        assert_near(math::rotation_to_vector(pose.rotation).y, 3.0 * drawn_time, 1e-3);
    }
    assert_eq!(game.sim.steps(), 100 * 60 / 144);
}

#[test]
fn catching_up_is_capped() {
    let mut game = Game::new();
    game.sim.advance(&mut game.world, 10.0).unwrap();
    assert_eq!(game.sim.steps(), 5);
}

#[test]
fn a_teleport_is_not_interpolated() {
    let mut game = Game::new();
    let entity = game.launch();
    game.sim.advance(&mut game.world, 1.25 * STEP).unwrap();
    game.sim.teleport(entity, [100.0, 0.0, 0.0]).unwrap();
    assert_eq!(game.sim.advance(&mut game.world, 0.25 * STEP).unwrap().pose(entity).unwrap().position.x, 100.0);
    assert_eq!(game.transform(entity).position.x, 100.0);
    assert_near(game.sim.advance(&mut game.world, STEP).unwrap().pose(entity).unwrap().position.x, 100.5, 1e-3);
}

#[test]
fn a_renderer_that_reads_only_the_moved_list_is_never_out_of_date() {
    let mut game = Game::with_floor();
    let entity = game.drop_at([0.0, 1.0, 0.0], cube());
    let mut shown = None;
    for index in 0..400 {
        let frame = game.sim.advance(&mut game.world, [0.003, 0.04, 0.0][index % 3]).unwrap();
        assert!(frame.moved().iter().filter(|&&moved| moved == entity).count() <= 1);
        if frame.moved().contains(&entity) {
            shown = frame.pose(entity).ok();
        }
        assert_eq!(shown, frame.pose(entity).ok());
    }
    assert!(game.sim.frame().moved().is_empty(), "all is asleep");
}

#[test]
fn a_correction_is_drawn_away_by_half_lives() {
    let mut game = Game::new();
    game.sim.set_smoothing(0.1).unwrap();
    let entity = game.world.spawn((Body::dynamic().gravity_scale(0.0), ball()));
    game.run(1);
    let mut state = game.sim.entity_state(&game.world, entity).unwrap();
    state.body.as_mut().unwrap().pose.position = Vec3::X;
    game.sim.set_entity_state(&mut game.world, entity, &state).unwrap();

    assert_eq!(game.transform(entity).position, Vec3::X);
    for (seconds, x) in [(0.0, 0.0), (0.1, 0.5), (0.1, 0.75), (5.0, 1.0)] {
        let frame = game.sim.present(&mut game.world, 1.0, seconds).unwrap();
        assert_near(frame.pose(entity).unwrap().position.x, x, 1e-5);
        assert_eq!(frame.moved(), [entity]);
    }
}

#[test]
fn only_what_a_rollback_changed_is_smoothed() {
    let mut game = Game::new();
    game.sim.set_smoothing(0.1).unwrap();
    let entity = game.launch();
    let saved = game.save();
    game.run(10);
    game.sim.restore(&mut game.world, &saved).unwrap();
    game.sim.set_velocity(entity, [66.0, 0.0, 0.0]).unwrap();
    game.run(10);
    for (seconds, x) in [(0.0, 10.0), (0.1, 10.5)] {
        assert_near(game.sim.present(&mut game.world, 1.0, seconds).unwrap().pose(entity).unwrap().position.x, x, 1e-3);
    }
}

#[test]
fn what_only_the_replay_moves_is_smoothed() {
    let mut game = Game::new();
    game.sim.set_smoothing(0.1).unwrap();
    let entity = game.world.spawn((sinew::Body::dynamic().gravity_scale(0.0), crate::game::ball()));
    game.run(60);
    assert!(game.sim.state(entity).unwrap().asleep);
    let saved = game.save();
    game.run(10);
    game.sim.restore(&mut game.world, &saved).unwrap();
    game.sim.set_velocity(entity, [6.0, 0.0, 0.0]).unwrap();
    game.run(10);
    for (seconds, x) in [(0.0, 0.0), (0.1, 0.5)] {
        assert_near(game.sim.present(&mut game.world, 1.0, seconds).unwrap().pose(entity).unwrap().position.x, x, 1e-3);
    }
}
