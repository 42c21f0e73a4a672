use sinew::anim::humanoid::{self, RUN_SPEED, WALK_SPEED};
use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Body, Character, Collider, Graph, Shape, Snapshot, Transform, Walker, math};

use crate::game::{Game, STEP, assert_near, ball};

fn playing(clip: &str) -> Character {
    Character::new(&humanoid::model()).clip(clip).unwrap()
}

fn gaits() -> Graph {
    let model = humanoid::model();
    let [walk, run] = ["walk", "run"].map(|name| model.clip_named(name).unwrap());
    Graph::blend_1d("speed", &[(WALK_SPEED, &walk), (RUN_SPEED, &run)]).unwrap()
}

fn height_of(game: &Game, entity: Entity, joint: &str) -> f32 {
    game.sim.joint_matrix(entity, humanoid::model().skeleton().joint(joint).unwrap()).unwrap().translation.y
}

#[test]
fn root_motion_follows_facing_and_scale() {
    let mut game = Game::new();
    let facing_x = math::rotation_about(Vec3::Y, std::f32::consts::FRAC_PI_2);
    let giant =
        game.world.spawn((Transform::IDENTITY.rotated(facing_x).scaled([2.0; 3]), playing("walk").root_motion(true)));
    game.run(300);
    assert!(game.transform(giant).position.abs_diff_eq(Vec3::X * 2.0 * 5.0 * WALK_SPEED, 0.01));
}

#[test]
fn root_motion_drives_a_walker_until_a_wall_stops_it() {
    let mut game = Game::with_floor();
    game.world.spawn((Transform::at(0.0, 0.0, 4.0), Collider::new(Shape::cuboid([5.0, 3.0, 1.0]).unwrap())));
    let hero = game.world.spawn((playing("walk").root_motion(true), Walker::new()));
    game.run(60);
    assert_near(game.transform(hero).position.z, WALK_SPEED, 0.03);
    game.run(120);
    assert_near(game.transform(hero).position.z, 3.0 - 0.3, 0.03);
}

#[test]
fn root_motion_drives_a_kinematic_body() {
    let mut game = Game::new();
    let hero = game.world.spawn((playing("run").root_motion(true), Body::kinematic(), ball()));
    game.run(60);
    assert_near(game.sim.state(hero).unwrap().pose.position.z, RUN_SPEED, 0.01);
    assert_eq!(game.sim.pose(hero), game.sim.state(hero).map(|state| state.pose));
}

#[test]
fn feet_are_planted_on_what_rays_find() {
    let mut game = Game::with_floor();
    // A kerb 15 cm high under the left foot of the first.
    game.world.spawn((Transform::at(0.53, 0.0, 0.0), Collider::new(Shape::cuboid([0.5, 0.15, 2.0]).unwrap())));
    let planted = game.world.spawn((playing("idle").foot_ik(true),));
    let level = game.world.spawn((Transform::at(9.0, 0.0, 0.0), playing("idle")));
    game.run(30);
    assert_near(height_of(&game, planted, "left_foot") - height_of(&game, level, "left_foot"), 0.15, 0.002);
    assert_near(height_of(&game, planted, "right_foot"), height_of(&game, level, "right_foot"), 0.002);
    assert!(game.sim.animator_mut(planted).unwrap().goals_mut().is_empty());
}

#[test]
fn a_character_follows_the_ground_up_a_ramp() {
    let mut game = Game::new();
    game.world.spawn((Collider::new(Shape::heightfield(&[-2.0, -2.0, 2.0, 2.0], 2, [20.0, 20.0]).unwrap()),));
    let hero = game.world.spawn((playing("walk").root_motion(true).follow_ground(true),));
    game.run(120);
    assert_near(game.transform(hero).position.y, 0.2 * 2.0 * WALK_SPEED, 0.005);
}

#[test]
fn a_character_follows_ground_that_jumps_and_keeps_off_a_roof() {
    let (mut game, terrain) =
        (Game::new(), |height| Collider::new(Shape::heightfield(&[height; 4], 2, [9.0; 2]).unwrap()));
    let ground = game.world.spawn((terrain(0.0),));
    game.world.spawn((Transform::at(0.0, 5.0, 0.0), Collider::new(Shape::cuboid([3.0, 0.1, 3.0]).unwrap())));
    let hero = game.world.spawn((playing("idle").follow_ground(true),));
    for height in [0.0, 3.0, -3.0] {
        game.world.insert_one(ground, terrain(height)).unwrap();
        game.run(2);
        assert_near(game.transform(hero).position.y, height, 1e-4);
    }
}

#[test]
fn drawn_vertices_are_interpolated_and_lie_in_their_bounds() {
    let mut game = Game::new();
    let hero = game.world.spawn((Transform::at(5.0, 0.0, 0.0), playing("run").root_motion(true).skin(true)));
    game.run(10);
    let [before, between, after] = [0.0, 0.5, 1.0].map(|blend| {
        let drawn = game.sim.present(&mut game.world, blend, 0.0).unwrap().character(hero).unwrap();
        let (bounds, vertices) = (drawn.bounds(), drawn.vertices().positions(0));
        assert!(
            bounds.contains(&sinew::Aabb::of_points(vertices.iter().copied()))
                && bounds.half_extents().max_element() < 1.5
        );
        vertices.iter().sum::<Vec3>() / vertices.len() as f32
    });
    assert_near(after.z - before.z, RUN_SPEED * STEP, 0.02);
    assert_near(after.x, 5.0, 0.1);
    assert!(between.abs_diff_eq((before + after) / 2.0, 0.002));
}

#[test]
fn presenting_changes_no_hash() {
    let hash = |presents: bool| {
        let mut game = Game::with_floor();
        game.world.spawn((playing("walk").foot_ik(true).skin(true),));
        for _ in 0..20 {
            game.run(1);
            if presents {
                game.sim.present(&mut game.world, 0.3, STEP).unwrap();
            }
        }
        game.hash()
    };
    assert_eq!(hash(true), hash(false));
}

#[test]
fn a_character_comes_back_from_bytes_once_its_assets_are_provided() {
    let mut server = Game::with_floor();
    let character = Character::new(&humanoid::model()).graph(&gaits()).parameter("speed", 2.0);
    let hero = server.world.spawn((character.root_motion(true).foot_ik(true).turn_rate(0.5),));
    server.run(17);
    server.sim.set_parameter(hero, "speed", 3.0).unwrap();
    let snapshot = Snapshot::from_bytes(&server.save().to_bytes()).unwrap();

    let mut client = Game::new();
    assert!(client.sim.restore(&mut client.world, &snapshot).unwrap_err().to_string().contains("model"));
    client.sim.provide(&humanoid::model(), &[gaits()]);
    client.sim.restore(&mut client.world, &snapshot).unwrap();
    [&mut server, &mut client].into_iter().for_each(|game| game.run(40));
    assert_eq!(client.hash(), server.hash());
    let copy = client.sim.entity(server.sim.id(hero).unwrap()).unwrap();
    assert_eq!(client.transform(copy), server.transform(hero));
}

#[test]
fn one_characters_state_can_be_set_alone() {
    let mut game = Game::new();
    let hero = game.world.spawn((Character::new(&humanoid::model()).graph(&gaits()).root_motion(true),));
    game.run(9);
    let state = postcard::to_allocvec(&game.sim.entity_state(&game.world, hero).unwrap()).unwrap();
    let ending = |game: &mut Game| {
        game.run(25);
        (game.transform(hero), height_of(game, hero, "left_foot"))
    };
    let first = ending(&mut game);
    game.sim.set_parameter(hero, "speed", 3.0).unwrap();
    game.sim.set_entity_state(&mut game.world, hero, &postcard::from_bytes(&state).unwrap()).unwrap();
    assert_eq!(ending(&mut game), first);
}

#[test]
fn a_wrong_character_is_refused() {
    let mut game = Game::new();
    game.world.spawn((playing("walk").parameter("sped", 1.0), Walker::new()));
    assert!(game.sim.sync(&mut game.world).unwrap_err().to_string().contains("sped"));
    assert_eq!((game.sim.character_count(), game.sim.physics().counts().bodies), (0, 0));
}
