use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::rig::Side;
use sinew::{Body, Collider, Filter, Hold, Model, Shape, Transform, Walker, Warp, math};

use crate::game::{Game, STEP, assert_near};
use crate::{Actor, on_every_actor};

/// Walks for some steps, and checks each foot by the test's own rays from the vertices of its mesh.
fn assert_feet_hold(name: &str, model: &Model, game: &mut Game, hero: Entity, steps: usize) {
    let (mut planted, mut height, mut slide) = ([0; 2], 0.0_f32, 0.0_f32);
    let mut before: Vec<_> = game.sim.feet(hero).unwrap().collect();
    for _ in 0..steps {
        game.run(1);
        let (feet, filter): (Vec<_>, _) =
            (game.sim.feet(hero).unwrap().collect(), Filter::new().exclude(game.sim.body_id(hero).unwrap()));
        for (index, (foot, last)) in
            feet.iter().zip(&before).enumerate().filter(|(_, (foot, _))| foot.planted_on.is_some())
        {
            let above = |point: Vec3| {
                game.sim.cast_ray(point + Vec3::Y * 0.1, Vec3::NEG_Y, 9.0, &filter).unwrap().unwrap().distance - 0.1
            };
            planted[index] += 1;
            let (place, pose) = (game.transform(hero), game.sim.animator(hero).unwrap().model_pose());
            let is_in_foot = |joint: usize| model.skeleton().lineage(joint).any(|above| above == foot.joint);
            let skin = model.vertices_by_joint(pose).filter(|&(joint, _)| is_in_foot(joint));
            let lowest = skin.map(|(_, vertex)| above(place.transform_point(vertex))).fold(f32::MAX, f32::min);
            height = height.max(lowest.abs());
            let slowest = (0..3)
                .map(|point| (foot.sole[point] - last.sole[point]).with_y(0.0).length() / STEP)
                .fold(f32::MAX, f32::min);
            slide = slide.max(if last.planted_on.is_some() { slowest } else { 0.0 });
        }
        before = feet;
    }
    let share = planted[0].min(planted[1]) as f32 / steps as f32;
    println!(
        "{name}: planted {:.0}%, within {:.1} mm, sliding at most {:.2} cm/s",
        100.0 * share,
        1e3 * height,
        1e2 * slide
    );
    assert!(share >= 0.4 && height < 0.01 && slide < 0.02);
}

/// Walks up and down what `build` makes, from a place on it.
fn climbs(actor: &Actor, ground: &str, start: Transform, build: impl Fn(&mut Game)) {
    for (way, facing) in [("up", 0.0), ("down", std::f32::consts::PI)] {
        let mut game = Game::new();
        build(&mut game);
        let place = start.rotated(math::rotation_about(Vec3::Y, facing));
        let hero = game.world.spawn((place, actor.walking().foot_ik(true), Walker::new().radius(0.2)));
        game.run(40);
        assert_feet_hold(&format!("{} {way} {ground}", actor.name), &actor.model, &mut game, hero, 260);
    }
}

fn climbs_stairs(actor: &Actor) {
    // Its feet are longer than these treads, and than its own legs.
    if actor.name != "Knight.glb" {
        climbs(actor, "stairs", Transform::at(0.0, 4.7, 0.15), |game| game.stairs(-9.6, 60, 0.15, 0.32));
    }
}
on_every_actor!(feet_stay_planted_on_stairs, climbs_stairs);

fn climbs_a_slope(actor: &Actor) {
    // That makes it 1.5 m tall.
    let scale = if actor.name == "Knight.glb" { 0.62 } else { 1.0 };
    climbs(actor, "a slope", Transform::at(0.0, 0.1, 0.0).scaled([scale; 3]), |game| {
        let slope = Transform::at(0.0, -0.58, 0.0).rotated(math::rotation_about(Vec3::X, -30_f32.to_radians()));
        game.world.spawn((slope, Collider::new(Shape::cuboid([5.0, 0.5, 30.0]).unwrap())));
    });
}
on_every_actor!(feet_stay_planted_on_slopes, climbs_a_slope);

#[test]
fn a_turning_platform_carries_a_character_and_its_planted_feet() {
    let mut game = Game::new();
    let deck = Body::kinematic().velocity([1.0, 0.0, 0.0]).angular_velocity([0.0, 0.5, 0.0]);
    let deck =
        game.world.spawn((Transform::at(0.0, -0.5, 0.0), deck, Collider::new(Shape::cuboid([5.0, 0.5, 5.0]).unwrap())));
    let hero = game.world.spawn((
        Transform::at(2.0, 0.0, 0.0),
        Actor::mannequin().idle().root_motion(true).foot_ik(true),
        Walker::new(),
    ));
    game.run(30);
    let on_deck = |game: &Game| {
        let frame = game.sim.pose(deck).unwrap();
        let foot = game.sim.feet(hero).unwrap().next().unwrap().sole[1];
        (frame.inverse_mul(&game.sim.pose(hero).unwrap()), frame.inverse_transform_point(foot))
    };
    let before = on_deck(&game);
    game.run(120);
    let after = on_deck(&game);
    assert!(after.0.position.distance(before.0.position) < 0.01 && after.0.rotation.dot(before.0.rotation) > 0.9999);
    assert!(after.1.distance(before.1) < 0.002);
}

#[test]
fn an_idle_character_does_not_creep_down_a_slope() {
    let mut game = Game::new();
    let slope = Transform::at(0.0, -0.58, 0.0).rotated(math::rotation_about(Vec3::X, 0.5));
    game.world.spawn((slope, Collider::new(Shape::cuboid([5.0, 0.5, 5.0]).unwrap())));
    let hero =
        game.world.spawn((Transform::at(0.0, 0.1, 0.0), Actor::mannequin().idle().root_motion(true), Walker::new()));
    game.run(30);
    let before = game.sim.pose(hero).unwrap().position;
    game.run(600);
    assert!(game.sim.pose(hero).unwrap().position.distance(before) < 1e-3);
}

#[test]
fn a_warp_lands_on_its_target() {
    for target in [Vec3::new(1.0, 0.0, 2.5), Vec3::new(0.0, 0.8, 1.6)] {
        let mut game = Game::with_floor();
        let hero = game.world.spawn((Actor::mannequin().walking(), Walker::new()));
        game.run(1);
        game.sim.warp(hero, Warp::to(target).facing(Vec3::X).within(1.5).vertical(target.y > 0.0)).unwrap();
        game.run(90);
        let pose = game.sim.pose(hero).unwrap();
        assert!(pose.position.distance(target) < 0.02, "{pose:?}");
        assert_near((pose.rotation * Vec3::Z).x, 1.0, 1e-4);
    }
}

#[test]
fn a_hand_lies_flat_on_a_wall_and_lets_go() {
    let (mut game, actor) = (Game::with_floor(), Actor::mannequin());
    game.block([0.0, 1.0, 0.55], [2.0, 1.0, 0.1]);
    let (hero, hand) = (game.world.spawn((actor.idle(),)), actor.model.skeleton().joint("left_hand").unwrap());
    game.run(1);
    game.sim.reach(hero, Side::Left, Hold::at([0.25, 1.4, 0.4])).unwrap();
    game.run(30);
    let wrist = game.joints(hero)[hand];
    assert!(wrist.position.distance(Vec3::new(0.25, 1.4, 0.43)) < 0.005, "{wrist:?}");
    assert_near((wrist.rotation * Vec3::NEG_Y).z, 1.0, 1e-3);
    game.sim.reach(hero, Side::Left, None).unwrap();
    game.run(30);
    assert!(game.joints(hero)[hand].position.y < 1.0);
}
