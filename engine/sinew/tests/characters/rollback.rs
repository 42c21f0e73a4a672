use std::collections::VecDeque;

use sinew::glam::Vec3;
use sinew::rig::Side;
use sinew::{Anatomy, Cloth, Detail, Hold, Mode, Snapshot, SpringBone, StableId, Transform, Walker, Warp};

use crate::game::{Game, cube};
use crate::{Actor, on_every_actor};

fn busy(actor: &Actor) -> Game {
    let (mut game, anatomy) = (Game::with_floor(), Anatomy::fit(&actor.model).unwrap());
    game.stairs(4.0, 5, 0.15, 0.3);
    let dressed = actor.walking().foot_ik(true).hit_boxes(8).cloth(&Cloth::cape(&anatomy).unwrap());
    let dressed = dressed.spring(SpringBone::chain(anatomy.parts()[5].bone));
    for (id, mode) in (0..).zip([Mode::Animated, Mode::Powered, Mode::Animated, Mode::Limp]) {
        game.world.spawn((
            StableId(id),
            Transform::at(2.0 * id as f32, 0.0, 0.0),
            dressed.clone().ragdoll(mode),
            Walker::new(),
        ));
    }
    game.drop_at([0.2, 4.0, 1.0], cube());
    game.sync();
    game
}

/// The input of the coming step.
fn play(game: &mut Game) {
    let (step, entity) = (game.sim.steps(), |id| game.sim.entity(StableId(id)));
    let [first, second, third, fourth] = [0, 1, 2, 3].map(entity);
    // The focus leaves and comes back, through every level of detail.
    game.sim.set_focus(&[[0.0, 0.0, 50.0 - (step as f32 - 300.0).abs() / 6.0]]).unwrap();
    match step {
        20 => game.sim.reach(third.unwrap(), Side::Right, Hold::at([4.0, 1.0, 1.0])).unwrap(),
        40 => game.sim.strike(second.unwrap(), None, [60.0, 0.0, 0.0], None).unwrap(),
        90 => game.sim.warp(third.unwrap(), Warp::to([5.0, 0.0, 3.0])).unwrap(),
        200 => game.sim.get_up(fourth.unwrap()).unwrap(),
        300 => game.sim.set_mode(third.unwrap(), Mode::Limp).unwrap(),
        450 => game.world.despawn(first.unwrap()).unwrap(),
        _ => {}
    }
    game.run(1);
}

fn replays(actor: &Actor) {
    let (mut straight, mut rolled, mut history) = (busy(actor), busy(actor), VecDeque::new());
    for step in 1..=600 {
        history.push_back(rolled.save());
        history.pop_front_if(|_| step > 8);
        play(&mut straight);
        play(&mut rolled);
        rolled.sim.set_cameras(&[[step as f32, 2.0, 0.0]]).unwrap();
        rolled.sim.present(&mut rolled.world, 0.5, 0.01).unwrap();
        let from_bytes = (step % 97 == 0).then(|| Snapshot::from_bytes(&history[0].to_bytes()).unwrap());
        rolled.sim.restore(&mut rolled.world, from_bytes.as_ref().unwrap_or(&history[0])).unwrap();
        while rolled.sim.steps() < step {
            play(&mut rolled);
        }
        assert_eq!(straight.hash(), rolled.hash(), "{} at step {step}", actor.name);
    }
}
on_every_actor!(rolling_back_at_every_step_changes_nothing, replays);

#[test]
fn a_server_corrects_a_clients_ragdoll() {
    let [mut server, mut client] = [(); 2].map(|()| busy(&Actor::mannequin()));
    let [theirs, ours] = [&server, &client].map(|game| game.sim.entity(StableId(2)).unwrap());
    server.sim.set_mode(theirs, Mode::Limp).unwrap();
    [&mut server, &mut client].into_iter().for_each(|game| game.run(20));
    client
        .sim
        .set_entity_state(&mut client.world, ours, &server.sim.entity_state(&server.world, theirs).unwrap())
        .unwrap();
    [&mut server, &mut client].into_iter().for_each(|game| game.run(5));
    let joints = server.joints(theirs).into_iter().zip(client.joints(ours));
    assert!(joints.into_iter().all(|(a, b)| a.position.distance(b.position) < 0.02));
}

#[test]
fn detail_has_hysteresis_and_leaves_root_motion_exact() {
    let [mut full, mut coarse] = [(); 2].map(|()| Game::new());
    let [near, far] =
        [&mut full, &mut coarse].map(|game| game.world.spawn((Actor::mannequin().running().turn_rate(0.3),)));
    full.sync();
    coarse.sync();
    let mut levels = Vec::new();
    for distance in [12.5, 13.5, 11.5, 10.5, 34.0, 28.0, 26.0] {
        for _ in 0..9 {
            coarse.sim.set_focus(&[coarse.sim.pose(far).unwrap().position + Vec3::X * distance]).unwrap();
            [&mut full, &mut coarse].into_iter().for_each(|game| game.run(1));
            assert_eq!(full.sim.pose(near), coarse.sim.pose(far));
        }
        levels.push(coarse.sim.detail(far).unwrap());
    }
    let (near, middle, far) = (Detail::Near, Detail::Middle, Detail::Far);
    assert_eq!(levels, [near, middle, middle, near, far, far, middle]);
}
