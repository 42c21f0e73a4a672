//! The calls of bodies, made on walkers.

use sinew_physics::Error;

use super::*;
use crate::samples::hash;

const GRAVITY: f32 = 9.81;

#[test]
fn a_set_velocity_or_an_impulse_skids_as_far_as_braking_allows() {
    type Push = fn(&mut Physics, BodyId) -> Result<(), Error>;
    let pushes: [Push; 4] = [
        |physics, id| physics.set_velocity(id, [3.0, 0.0, 0.0]),
        |physics, id| physics.set_body(id, physics.body(id)?.velocity([3.0, 0.0, 0.0])),
        |physics, id| physics.apply_impulse(id, [240.0, 0.0, 0.0]),
        |physics, id| physics.apply_impulse_at(id, [240.0, 0.0, 0.0], [0.0, 1.0, 9.0]),
    ];
    for (push, mut stage) in pushes.into_iter().flat_map(|push| stages().map(move |stage| (push, stage))) {
        let id = stage.walker(Vec3::ZERO, Walker::new());
        stage.run(0.1);
        push(&mut stage.physics, id).unwrap();
        assert_eq!(stage.physics.state(id).unwrap().velocity, Vec3::X * 3.0);
        stage.run(0.5);
        stage.assert_at(id, [3.0 * 3.0 / (2.0 * 10.0), 0.0, 0.0], 1e-3);
    }
}

#[test]
fn its_own_velocity_changes_nothing_and_a_new_vertical_one_is_a_jump() {
    for mut stage in stages() {
        let id = stage.walker(Vec3::ZERO, going(2.0, 0.0));
        stage.run(0.5);
        let (velocity, before) = (stage.physics.state(id).unwrap().velocity, hash(&stage.physics));
        stage.physics.set_velocity(id, velocity).unwrap();
        assert_eq!(hash(&stage.physics), before);
        stage.physics.set_velocity(id, velocity.with_y(5.0)).unwrap();
        stage.run(0.5);
        stage.assert_at(id, [2.0, 5.0 * 0.5 - 0.5 * GRAVITY * 0.25, 0.0], 1e-3);
    }
}

#[test]
fn forces_accelerate_it_and_lift_it_only_past_its_weight() {
    for (lift, mut stage) in [0.9, 1.5].into_iter().flat_map(|lift| stages().map(move |stage| (lift, stage))) {
        let (id, sideways) = (stage.walker(Vec3::ZERO, Walker::new()), if lift > 1.0 { 2.0 } else { 0.0 });
        stage.run(0.1);
        for _ in 0..stage.hz as u32 {
            stage.physics.apply_force(id, Vec3::Y * (80.0 * GRAVITY * lift)).unwrap();
            stage.physics.apply_force_at(id, Vec3::X * (80.0 * sideways), Vec3::ONE).unwrap();
            stage.run(stage.hz.recip());
            assert_eq!(stage.state(id).ground().is_none(), lift > 1.0);
        }
        stage.assert_at(id, [0.5 * sideways, 0.5 * GRAVITY * (lift - 1.0).max(0.0), 0.0], 1e-3);
        stage.run(2.0);
        assert!(stage.state(id).ground().is_some());
    }
}

#[test]
fn what_cannot_be_done_is_refused() {
    let mut stage = Stage::new(60.0, Vec3::ZERO, false);
    let (id, block) = (stage.walker(Vec3::ZERO, Walker::new()), stage.block([9.0; 3], [1.0; 3]));
    let before = hash(&stage.physics);
    let physics = &mut stage.physics;
    for (value, turning, moving) in
        [(Vec3::Y, Err(Error::WalkerSpin), Err(Error::StaticVelocity)), (Vec3::ZERO, Ok(()), Ok(()))]
    {
        assert_eq!(physics.set_angular_velocity(id, value), turning);
        assert_eq!(physics.apply_torque(id, value), turning);
        assert_eq!(physics.apply_angular_impulse(id, value), turning);
        assert_eq!(physics.set_velocity(block, value), moving);
        assert_eq!(physics.set_angular_velocity(block, value), moving);
    }
    assert_eq!(physics.move_to(id, Vec3::X), Err(Error::WalkerTarget));
    assert_eq!(physics.apply_impulse(block, Vec3::X).and(physics.apply_force(block, Vec3::X)), Ok(()));
    assert_eq!(hash(physics), before);
}

#[test]
fn a_state_that_only_jumps_or_is_knocked_gives_the_bits_of_those_calls() {
    let hashes = [false, true].map(|by_state| {
        let mut stage = Stage::new(60.0, Vec3::ZERO, false);
        stage.add([0.9, 0.5, 0.0], Quat::IDENTITY, Body::dynamic().mass(30.0), [0.5; 3]);
        let id = stage.walker(Vec3::ZERO, going(1.0, 0.0));
        stage.run(0.5);
        if by_state {
            let mut state = stage.state(id);
            state.jump(2.0);
            state.add_velocity([1.0, 0.0, 0.5]);
            stage.physics.set_walker_state(id, &state).unwrap();
        } else {
            stage.physics.jump(id, 2.0).and(stage.physics.knock_back(id, [80.0, 0.0, 40.0])).unwrap();
        }
        let at_once = hash(&stage.physics);
        stage.run(0.5);
        (at_once, hash(&stage.physics))
    });
    assert_eq!(hashes[0], hashes[1]);
}
