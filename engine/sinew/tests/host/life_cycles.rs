//! Components that come and go on entities that have joined, and what rollback makes of that.

use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::paths::Facing;
use sinew::{
    Body, BodyKind, Collider, Colliders, Connection, Filter, Follower, Joint, Path, Refused, Sea, Shape, Snapshot,
    StableId, Timing, Transform, Walker, math,
};

use crate::game::{Game, assert_near, ball, cube};

/// Makes a change and runs on: straight, after a restore, and in an empty world that has loaded the bytes. Gives the last.
fn alike_after_restores(mut game: Game, id: StableId, change: impl Fn(&mut Game, Entity)) -> (Game, Entity) {
    let saved = Snapshot::from_bytes(&game.save().to_bytes()).unwrap();
    let go_on = |game: &mut Game| {
        let entity = game.sim.entity(id).unwrap();
        change(game, entity);
        game.run(30);
        (game.hash(), game.transform(entity))
    };
    let (straight, mut late) = (go_on(&mut game), Game::new());
    for game in [&mut game, &mut late] {
        game.sim.restore(&mut game.world, &saved).unwrap();
        assert_eq!(go_on(game), straight);
    }
    let entity = late.sim.entity(id).unwrap();
    (late, entity)
}

fn height_at(game: &Game, x: f32) -> f32 {
    game.sim.cast_ray([x, 50.0, 0.0], Vec3::NEG_Y, 99.0, &Filter::new()).unwrap().unwrap().point.y
}

#[test]
fn later_colliders_are_scaled_once_and_leave_edited_ones_alone() {
    for (edit, height) in [(None, 1.0), (Some(Shape::cuboid([0.5, 3.0, 0.5]).unwrap()), 3.0)] {
        let mut game = Game::new();
        let block = game.world.spawn((StableId(7), Transform::IDENTITY.scaled(Vec3::splat(2.0)), cube()));
        game.sync();
        edit.into_iter().for_each(|shape| game.sim.set_colliders(block, [shape]).unwrap());
        let (game, _) = alike_after_restores(game, StableId(7), |game, block| {
            game.world.insert_one(block, Colliders(vec![ball().offset([5.0, 0.0, 0.0])])).unwrap();
        });
        assert_near(height_at(&game, 0.0), height, 1e-5);
        assert_near(height_at(&game, 10.0), 1.0, 1e-5);
    }
}

#[test]
fn an_item_that_gets_its_body_later_starts_where_it_was_saved() {
    let mut game = Game::new();
    game.world.spawn((StableId(7), Transform::at(0.0, 10.0, 0.0)));
    let (game, item) = alike_after_restores(game, StableId(7), |game, item| {
        game.world.insert(item, (Body::dynamic(), ball())).unwrap()
    });
    assert_near(game.transform(item).position.y, 10.0 - 4.905 * 0.25, 0.02);
}

#[test]
fn a_refused_change_is_undone_and_holds_up_no_later_one() {
    let mut game = Game::new();
    let entity = game.world.spawn((StableId(7), Body::dynamic(), ball()));
    game.sync();
    game.world.insert_one(entity, Connection::to_world(Entity::DANGLING, Joint::ball([0.0; 3]))).unwrap();
    assert!(game.sim.sync(&mut game.world).is_err());
    assert!(game.world.satisfies::<&Refused>(entity) && !game.world.satisfies::<&Connection>(entity));
    let (game, entity) = alike_after_restores(game, StableId(7), |game, entity| {
        _ = game.world.remove_one::<Body>(entity).unwrap();
        game.world.insert_one(entity, Colliders(vec![cube()])).unwrap();
    });
    assert_eq!((game.transform(entity).position.y, game.sim.colliders(entity).unwrap().len()), (0.0, 2));
}

#[test]
fn a_joint_names_the_body_that_came_back() {
    let mut game = Game::new();
    let body = game.drop_at([0.0; 3], ball());
    let joint = game.world.spawn((Connection::to_world(body, Joint::ball([0.0; 3])),));
    let saved = game.save();
    game.world.despawn(body).unwrap();
    let restored = game.sim.restore(&mut game.world, &saved).unwrap();
    assert_eq!(game.world.get::<&Connection>(joint).unwrap().b, restored.came_back[0].1);
}

#[test]
fn the_hash_sees_descriptions_that_have_had_no_effect_yet() {
    let changes: [fn(&mut Game, [Entity; 3]); 6] = [
        |_, _| {},
        |game, [floor, ..]| game.sim.set_colliders(floor, [ball()]).unwrap(),
        |game, [floor, ..]| game.sim.set_colliders(floor, [cube().friction(0.1)]).unwrap(),
        |game, [_, body, _]| game.sim.set_body(body, Body::dynamic().linear_damping(1.0)).unwrap(),
        |game, [.., joint]| game.sim.set_joint(joint, Joint::ball([0.0; 3]).break_force(5.0)).unwrap(),
        |game, _| {
            let mut settings = game.sim.settings();
            settings.gravity.y = -1.0;
            game.sim.set_settings(settings).unwrap();
        },
    ];
    let hashes = changes.map(|change| {
        let mut game = Game::new();
        let (floor, body) = (game.world.spawn((cube(),)), game.drop_at([0.0, 5.0, 0.0], ball()));
        let joint = game.world.spawn((Connection::to_world(body, Joint::ball([0.0; 3])),));
        game.sync();
        change(&mut game, [floor, body, joint]);
        game.hash()
    });
    assert_eq!(std::collections::BTreeSet::from(hashes).len(), hashes.len());
}

fn along_x(from: f32) -> Follower {
    let path = Path::through(&[Vec3::X * from, Vec3::X * (from + 10.0)]).unwrap();
    Follower::new(&path, Timing::speed(1.0)).unwrap().facing(Facing::Upright)
}

#[test]
fn a_platform_starts_on_its_path_and_is_not_swung_into_line() {
    let mut game = Game::new();
    let plank = Collider::new(Shape::cuboid([2.0, 0.1, 0.2]).unwrap());
    let turned = game.world.spawn((Transform::IDENTITY, Body::kinematic(), plank.clone(), along_x(0.0)));
    let unplaced = game.world.spawn((Body::kinematic(), plank, along_x(50.0)));
    let bystander = game.world.spawn((Transform::at(1.3, 0.0, -1.3), Body::dynamic().gravity_scale(0.0), ball()));
    game.sync();
    assert_eq!(game.transform(unplaced).position.x, 50.0);
    game.run(2);
    assert!((game.transform(turned).rotation * Vec3::Z).abs_diff_eq(Vec3::X, 1e-5));
    assert_eq!(game.sim.state(bystander).unwrap().velocity, Vec3::ZERO);
}

#[test]
fn a_shift_moves_what_was_spawned_before_it_and_nothing_that_comes_after() {
    let mut game = Game::new();
    let [early, bodiless] =
        [game.drop_at([1000.0, 0.0, 0.0], ball()), game.world.spawn((StableId(7), Transform::IDENTITY))];
    game.sim.shift_origin(&mut game.world, [1000.0, 0.0, 0.0]).unwrap();
    assert_eq!([early, bodiless].map(|entity| game.transform(entity).position.x), [0.0, -1000.0]);
    game.world.insert_one(bodiless, along_x(0.0)).unwrap();
    game.run(60);
    assert_near(game.transform(bodiless).position.x, 1.0, 1e-3);
}

#[test]
fn a_walker_keeps_its_heading_and_follows_its_body_while_that_is_dynamic() {
    let mut game = Game::new();
    let start = Transform { rotation: math::rotation_about(Vec3::Y, 1.5), ..Transform::IDENTITY };
    let walker = game.world.spawn((start, Walker::new()));
    game.run(1);
    assert_near(game.sim.walker_state(walker).unwrap().heading(), 1.5, 1e-5);
    game.sim.set_body(walker, Body::dynamic().velocity([10.0, 0.0, 0.0])).unwrap();
    game.run(60);
    let state = game.sim.entity_state(&game.world, walker).unwrap();
    game.run(10);
    game.sim.set_entity_state(&mut game.world, walker, &state).unwrap();
    assert_near(game.sim.walker_state(walker).unwrap().feet().x, 10.0, 1e-3);
    assert_eq!(game.sim.state(walker).unwrap().velocity.x, 10.0);
}

#[test]
fn a_body_that_is_no_longer_dynamic_displaces_nothing() {
    let mut game = Game::new();
    game.world.spawn((Sea::new().build().unwrap(),));
    let stone = game.drop_at([0.0, -5.0, 0.0], cube());
    game.run(2);
    assert_near(game.sim.submerged_volume(stone).unwrap(), 1.0, 1e-3);
    game.sim.set_body(stone, Body::new(BodyKind::Static)).unwrap();
    assert_eq!(game.sim.submerged_volume(stone), Ok(0.0));
}
