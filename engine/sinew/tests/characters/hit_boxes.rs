use sinew::anim::humanoid::RUN_SPEED;
use sinew::glam::Vec3;
use sinew::{Isometry, Segment, Shape, math};

use crate::game::{Game, STEP, assert_near};
use crate::{Actor, on_every_actor};

fn finds_the_head(actor: &Actor) {
    let mut game = Game::new();
    let hero = game.world.spawn((actor.running().hit_boxes(20),));
    game.run(30);
    let head = game.sim.anatomy(hero).unwrap().parts().iter().position(|part| part.segment == Segment::Head).unwrap();
    let then = game.sim.capsules(hero).unwrap()[head];
    game.run(20);
    let top = if then.from.y > then.to.y { then.from } else { then.to };
    let shoot = |steps_ago| game.sim.cast_ray_at_bones(top + Vec3::Y * 50.0, Vec3::NEG_Y, 99.0, steps_ago);
    let hit = shoot(20).unwrap()[0];
    assert_eq!((hit.entity, hit.segment), (hero, Segment::Head));
    assert_near(hit.distance, 50.0 - then.radius, 0.01);
    assert!(shoot(0).unwrap().iter().all(|hit| hit.segment != Segment::Head) && shoot(21).is_err());
}
on_every_actor!(a_ray_finds_a_bone_where_it_was, finds_the_head);

#[test]
fn a_swing_that_passes_within_one_step_hits() {
    let mut game = Game::new();
    let [runner, other] = [0.0, 9.0]
        .map(|x| game.world.spawn((sinew::Transform::at(x, 0.0, 0.0), Actor::mannequin().running().hit_boxes(0))));
    game.run(60);
    let blade = Shape::compound([(Isometry::at(0.0, 0.0, 1.0), Shape::cuboid([0.002, 0.02, 0.6]).unwrap())]).unwrap();
    let at = |height: f32, angle: f32| {
        Isometry::new([0.0, height, RUN_SPEED * 60.0 * STEP - 1.2], math::rotation_about(Vec3::Y, angle))
    };
    assert!([-1.2, 1.2].iter().all(|&angle| game.sim.overlap_bones(&blade, at(1.2, angle), 0).unwrap().is_empty()));
    let hits = game.sim.sweep_bones(&blade, at(1.2, -1.2), at(1.2, 1.2), 0).unwrap();
    assert!((0.3..0.5).contains(&hits[0].distance), "{hits:?}");
    let without = |wielder| game.sim.sweep_bones_without(wielder, &blade, at(1.2, -1.2), at(1.2, 1.2), 0).unwrap();
    assert_eq!([runner, other].map(|wielder| without(wielder).len()), [0, hits.len()]);
    assert!(game.sim.sweep_bones(&blade, at(2.0, -1.2), at(2.0, 1.2), 0).unwrap().is_empty());
    let overlap = game.sim.overlap_bones(&blade, at(1.2, 0.0), 0).unwrap()[0];
    assert!(overlap.distance < 0.0 && overlap.segment == Segment::Abdomen);
}

#[test]
fn a_character_with_a_short_history_counts_as_it_last_stood() {
    let mut game = Game::new();
    let [brief, _] = [0, 10].map(|steps| {
        game.world.spawn((sinew::Transform::at(f32::from(steps), 0.0, 0.0), Actor::mannequin().idle().hit_boxes(steps)))
    });
    game.run(20);
    assert_eq!(game.sim.cast_ray_at_bones([0.0, 1.2, 9.0], Vec3::NEG_Z, 99.0, 10).unwrap()[0].entity, brief);
}

#[test]
fn queries_find_each_of_a_crowd_as_it_changes() {
    let (mut game, actor) = (Game::new(), Actor::mannequin());
    let spawn = |game: &mut Game, index: usize| {
        let (place, runner) = (sinew::Transform::at(3.0 * index as f32, 0.0, 0.0), actor.running().hit_boxes(4));
        game.world.spawn((place, if index.is_multiple_of(3) { runner.ragdoll(sinew::Mode::Animated) } else { runner }))
    };
    let mut crowd = Vec::from_iter((0..40).map(|index| spawn(&mut game, index)));
    let probe = Shape::sphere(0.01).unwrap();
    let check = |game: &Game, crowd: &[sinew::hecs::Entity]| {
        for &entity in crowd {
            for capsule in game.sim.capsules(entity).unwrap() {
                let shot = game.sim.cast_ray_at_bones(capsule.to + Vec3::Y * 30.0, Vec3::NEG_Y, f32::INFINITY, 0);
                for hits in [shot, game.sim.overlap_bones(&probe, capsule.to, 0)] {
                    assert_eq!(Vec::from_iter(hits.unwrap().iter().map(|hit| hit.entity)), [entity]);
                }
            }
        }
    };
    game.sync();
    check(&game, &crowd);
    let (start, state) = (game.save(), game.sim.entity_state(&game.world, crowd[1]).unwrap());
    game.run(30);
    check(&game, &crowd);
    game.sim.teleport(crowd[2], [0.0, 0.0, -9.0]).unwrap();
    check(&game, &crowd);
    game.sim.set_entity_state(&mut game.world, crowd[1], &state).unwrap();
    check(&game, &crowd);
    game.sim.shift_origin(&mut game.world, [0.0, 0.0, 7.0]).unwrap();
    check(&game, &crowd);
    game.sim.restore(&mut game.world, &start).unwrap();
    check(&game, &crowd);
    game.world.despawn(crowd.remove(0)).unwrap();
    game.sync();
    check(&game, &crowd);
    crowd.push(spawn(&mut game, 42));
    game.sync();
    check(&game, &crowd);
}
