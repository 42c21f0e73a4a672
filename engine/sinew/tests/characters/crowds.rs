//! What characters share, and what they must not.

use sinew::anim::humanoid;
use sinew::{Character, Mode, Model, StableId, Transform};

use crate::Actor;
use crate::game::Game;

#[test]
fn a_mixed_crowd_keeps_its_order_and_each_ones_pose() {
    const COUNT: u64 = 40;
    let actor = Actor::mannequin();
    let play = |has_ragdoll: fn(u64) -> bool| {
        let mut game = Game::new();
        for id in 0..COUNT {
            let runner = actor.running().speed(1.0 + 0.01 * id as f32);
            let runner = if has_ragdoll(id) { runner.ragdoll(Mode::Powered) } else { runner };
            game.world.spawn((StableId(id), Transform::at(5.0 * id as f32, 0.0, 0.0), runner));
        }
        game.run(5);
        let frame = game.sim.present(&mut game.world, 1.0, 0.0).unwrap();
        let entities = Vec::from_iter(frame.characters().map(|(entity, _)| entity));
        assert!(entities.iter().map(|&entity| game.sim.id(entity).unwrap().0).eq(0..COUNT));
        Vec::from_iter(entities.iter().map(|&entity| game.joints(entity)))
    };
    let (without, with, mixed) = (play(|_| false), play(|_| true), play(|id| id % 3 == 1));
    for (id, joints) in mixed.iter().enumerate() {
        let expected = if id % 3 == 1 { &with[id] } else { &without[id] };
        assert!(joints.iter().zip(expected).all(|(a, b)| a.position.distance(b.position) < 0.01), "character {id}");
    }
}

#[test]
fn a_model_is_fitted_once_however_its_characters_come_and_go() {
    let source = humanoid::model();
    let copy = || Model::new(source.skeleton(), source.parts().to_vec(), Vec::new()).unwrap();
    let (mut game, model, twin) = (Game::new(), copy(), copy());
    let anatomies = [&model, &model, &twin].map(|model| {
        let entity = game.world.spawn((Character::new(model).ragdoll(Mode::Limp),));
        game.run(1);
        let anatomy = game.sim.anatomy(entity).unwrap().clone();
        game.world.despawn(entity).unwrap();
        game.run(1);
        anatomy
    });
    assert!(anatomies.iter().all(|anatomy| std::ptr::eq(anatomy.parts(), anatomies[0].parts())));
}
