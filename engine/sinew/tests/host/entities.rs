use sinew::glam::Vec3;
use sinew::{Body, BodyKind, Collider, Colliders, Connection, Error, Filter, Joint, Refused, Simulation, StableId};
use sinew::{Transform, Walker};

use crate::game::{Game, assert_near, ball, cube};

#[test]
fn a_spawned_body_falls_and_keeps_the_games_components() {
    let mut game = Game::new();
    let bystander = game.world.spawn((Transform::at(7.0, 7.0, 7.0), "scenery"));
    let entity = game.world.spawn((Transform::at(0.0, 10.0, 0.0), Body::dynamic(), ball(), 42_u32));
    game.run(60);
    assert_near(game.sim.state(entity).unwrap().velocity.y, -9.81, 1e-3);
    assert_near(game.transform(entity).position.y, 10.0 - 9.81 / 2.0, 0.03);
    assert_eq!(*game.world.get::<&u32>(entity).unwrap(), 42);
    assert_eq!(game.transform(bystander), Transform::at(7.0, 7.0, 7.0));
    assert!(matches!(game.sim.state(bystander), Err(Error::Missing { .. })));
}

#[test]
fn despawning_a_support_wakes_what_slept_on_it() {
    let mut game = Game::new();
    let support = game.world.spawn((cube(),));
    let load = game.drop_at([0.0, 1.0, 0.0], cube());
    game.run(120);
    assert!(game.sim.state(load).unwrap().asleep);
    game.world.despawn(support).unwrap();
    game.run(30);
    assert_eq!(game.sim.physics().counts().bodies, 1);
    assert_near(game.sim.state(load).unwrap().velocity.y, -9.81 / 2.0, 0.2);
}

#[test]
fn adding_and_removing_components_changes_the_body() {
    let mut game = Game::new();
    let entity = game.world.spawn((ball(),));
    game.sync();
    assert_eq!(game.sim.body(entity).unwrap().kind, BodyKind::Static);

    game.world.insert(entity, (Body::dynamic(), Colliders(vec![cube().offset([3.0, 0.0, 0.0])]))).unwrap();
    game.sync();
    assert_near(game.sim.mass(entity).unwrap(), 1000.0 * (1.0 + std::f32::consts::PI / 6.0), 0.1);

    drop(game.world.remove::<(Body, Collider, Colliders)>(entity).unwrap());
    game.sync();
    assert_eq!(game.sim.physics().counts().bodies, 0);
}

#[test]
fn a_transforms_scale_stretches_its_colliders_and_stays() {
    let mut game = Game::with_floor();
    let entity = game.world.spawn((Transform::at(0.0, 2.0, 0.0).scaled([1.0, 3.0, -2.0]), Body::dynamic(), cube()));
    game.run(120);
    assert_near(game.sim.mass(entity).unwrap(), 6000.0, 0.1);
    assert_near(game.transform(entity).position.y, 1.5, 0.005);
    assert_eq!(game.transform(entity).scale, Vec3::new(1.0, 3.0, -2.0));
}

#[test]
fn a_bad_entity_is_refused_once_and_can_be_mended() {
    let mut game = Game::new();
    let bad = game.world.spawn((Body::dynamic().mass(-1.0), ball()));
    let good = game.drop_at([5.0, 0.0, 0.0], ball());
    assert!(matches!(game.sim.step(&mut game.world), Err(Error::Refused { entity, .. }) if entity == bad));
    assert!(game.world.get::<&Refused>(bad).unwrap().cause().to_string().contains("mass"));
    game.run(1);
    assert!(game.sim.state(good).is_ok() && game.sim.state(bad).is_err());

    game.world.exchange::<(Refused,), _>(bad, (Body::dynamic().mass(2.0),)).unwrap();
    game.sync();
    assert_eq!(game.sim.mass(bad), Ok(2.0));
}

#[test]
fn bad_values_and_stale_entities_change_nothing() {
    let mut game = Game::with_floor();
    let (entity, gone) = (game.drop_at([0.0, 1.0, 0.0], ball()), game.drop_at([5.0, 1.0, 0.0], ball()));
    game.run(3);
    game.world.despawn(gone).unwrap();
    game.sync();
    let before = game.hash();
    assert!(game.sim.set_velocity(entity, [f32::NAN, 0.0, 0.0]).is_err());
    assert!(game.sim.teleport(entity, [f32::INFINITY, 0.0, 0.0]).is_err());
    assert!(game.sim.apply_impulse(gone, [1.0, 0.0, 0.0]).is_err());
    assert!(game.sim.walk(entity, [1.0, 0.0, 0.0]).is_err());
    assert!(game.sim.advance(&mut game.world, -1.0).is_err());
    assert!(game.sim.advance(&mut game.world, f64::NAN).is_err());
    assert_eq!(game.hash(), before);
}

#[test]
fn neither_spawn_order_nor_archetypes_change_the_hash() {
    let hash_of = |order: &[usize], litter: bool| {
        let mut game = Game::with_floor();
        let mut entities = [None; 6];
        for &index in order {
            let entity = game.drop_at([0.1 * index as f32, 1.0 + 1.1 * index as f32, 0.0], cube());
            entities[index] = Some(entity);
            if litter && index % 2 == 0 {
                game.world.insert_one(entity, "a component of the game's").unwrap();
                game.world.spawn((index,));
            }
        }
        for &index in order.iter().filter(|&&index| index > 3) {
            let joint = Joint::ball([0.0, 0.5 + 1.1 * index as f32, 0.0]);
            game.world.spawn((Connection::new(entities[index - 1].unwrap(), entities[index].unwrap(), joint),));
        }
        game.run(60);
        order
            .iter()
            .filter(|&&index| index < 2)
            .for_each(|&index| game.world.despawn(entities[index].unwrap()).unwrap());
        game.drop_at([0.0, 9.0, 0.0], ball());
        game.run(60);
        game.hash()
    };
    assert_eq!(hash_of(&[0, 1, 2, 3, 4, 5], false), hash_of(&[5, 1, 3, 0, 4, 2], true));
}

#[test]
fn chosen_ids_are_kept_and_never_shared() {
    let mut game = Game::new();
    let unnamed = game.drop_at([0.0; 3], ball());
    let named = game.world.spawn((StableId(0), Connection::to_world(unnamed, Joint::ball([0.0; 3]))));
    game.sync();
    assert_eq!((game.sim.id(named), game.sim.id(unnamed)), (Ok(StableId(0)), Ok(StableId(1))));
    game.world.spawn((StableId(1), ball()));
    let Err(Error::Refused { cause, .. }) = game.sim.sync(&mut game.world) else { panic!("not refused") };
    assert_eq!(*cause, Error::IdTaken(StableId(1)));
}

#[test]
fn a_new_simulation_takes_over_a_world_once_the_old_one_is_gone() {
    let mut game = Game::new();
    let entity = game.launch();
    game.run(2);
    let mut second = Simulation::new();
    assert!(second.sync(&mut game.world).is_err());
    game.sim = second;
    game.run(1);
    assert_near(game.transform(entity).position.x, 3.0, 1e-4);
}

#[test]
fn queries_name_entities_from_many_threads_before_any_step() {
    let mut game = Game::new();
    let posts: Vec<_> = (0..4).map(|x| game.world.spawn((Transform::at(2.0 * x as f32, 0.0, 0.0), cube()))).collect();
    game.sync();
    let (sim, all) = (&game.sim, Filter::new());
    std::thread::scope(|scope| {
        for (x, &post) in posts.iter().enumerate() {
            scope.spawn(move || {
                let above = [2.0 * x as f32, 3.0, 0.0];
                let by_ray = sim.cast_ray(above, Vec3::NEG_Y, 9.0, &all).unwrap().unwrap();
                let by_shape = sim.cast_shape(&ball().shape, above, Vec3::NEG_Y, 9.0, &all).unwrap().unwrap();
                assert_eq!([by_ray.entity, by_shape.entity], [post; 2]);
                assert_near(by_ray.distance, 2.5, 1e-4);
                assert_near(by_shape.distance, 2.0, 1e-3);
                assert_eq!(sim.closest_point(above, 9.0, &all).unwrap().unwrap().entity, post);
            });
        }
    });
    let along: Vec<_> =
        sim.cast_ray_all([-5.0, 0.0, 0.0], Vec3::X, 99.0, &all).unwrap().iter().map(|hit| hit.entity).collect();
    assert_eq!(along, posts);
    assert_eq!(sim.overlap(&ball().shape, [2.0, 0.9, 0.0], &all).unwrap()[0].entity, posts[1]);
    let pair = sim.overlapping(&sinew::Shape::sphere(0.9).unwrap(), [1.0, 0.0, 0.0], &all).unwrap();
    assert_eq!(pair, posts[..2]);
}

#[test]
fn a_joint_may_sit_on_its_body_and_goes_with_its_component() {
    let mut game = Game::new();
    let load = game.world.spawn((Transform::at(0.0, -1.0, 0.0), Body::dynamic().mass(10.0), ball()));
    game.world.insert_one(load, Connection::to_world(load, Joint::ball([0.0; 3]))).unwrap();
    game.run(20);
    assert_near(game.sim.joint_state(load).unwrap().force.length(), 98.1, 0.5);
    game.world.remove_one::<Connection>(load).unwrap();
    game.run(60);
    assert_near(game.sim.state(load).unwrap().velocity.y, -9.81, 0.05);
}

#[test]
fn a_walker_walks_and_jumps() {
    let mut game = Game::with_floor();
    let walker = game.world.spawn((Walker::new(),));
    game.sync();
    game.sim.walk(walker, [2.0, 0.0, 0.0]).unwrap();
    game.run(60);
    assert_near(game.transform(walker).position.x, 2.0, 0.05);
    game.sim.jump(walker, 4.905).unwrap();
    game.run(30);
    assert_near(game.transform(walker).position.y, 4.905 * 0.25, 0.06);
    assert!(game.sim.walker_state(walker).unwrap().ground().is_none());
}

#[test]
fn shifting_the_origin_moves_sleeping_transforms_too() {
    let mut game = Game::with_floor();
    let entity = game.drop_at([10.0, 0.5, 0.0], cube());
    game.run(120);
    game.sim.shift_origin(&mut game.world, [10.0, 0.0, 4.0]).unwrap();
    game.run(1);
    assert!(game.sim.state(entity).unwrap().asleep);
    assert!(game.transform(entity).position.abs_diff_eq(Vec3::new(0.0, 0.5, -4.0), 0.002));
}
