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
    game.world.spawn((Actor::mannequin().running().hit_boxes(0),));
    game.run(60);
    let blade = Shape::compound([(Isometry::at(0.0, 0.0, 1.0), Shape::cuboid([0.002, 0.02, 0.6]).unwrap())]).unwrap();
    let at = |height: f32, angle: f32| {
        Isometry::new([0.0, height, RUN_SPEED * 60.0 * STEP - 1.2], math::rotation_about(Vec3::Y, angle))
    };
    assert!([-1.2, 1.2].iter().all(|&angle| game.sim.overlap_bones(&blade, at(1.2, angle), 0).unwrap().is_empty()));
    let hits = game.sim.sweep_bones(&blade, at(1.2, -1.2), at(1.2, 1.2), 0).unwrap();
    assert!((0.3..0.5).contains(&hits[0].distance), "{hits:?}");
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
