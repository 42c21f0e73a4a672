//! Writing any component at random gives the bits that the matching method does, and every component shows the state.

use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Attachment, Body, BodyKind, Character, Collider, Colliders, Connection, ExternalForce, Graph, Isometry};
use sinew::{Joint, Mode, Motor, Random, Shape, Snapshot, StableId, Transform, Velocity, Walker, WalkerState, math};

use crate::game::{Game, ball, cube};
use crate::live_characters::{controlled, playing};

const BODIES: u64 = 6;
const WALKER: u64 = 10;
const HERO: u64 = 11;
const JOINT: u64 = 12;
const HAT: u64 = 13;

fn level() -> Game {
    let mut game = Game::with_floor();
    let bodies = Vec::from_iter((0..BODIES).map(|id| {
        let place = Transform::at(id as f32 * 0.8 - 2.0, 0.6 + id as f32 * 0.5, 0.0);
        let shared = (StableId(id), place, Body::dynamic().events(true), Velocity::default());
        let entity = game.world.spawn(shared);
        match id % 2 {
            0 => game.world.insert_one(entity, cube()).unwrap(),
            _ => game.world.insert_one(entity, Colliders(vec![ball(), ball().offset([0.0, 0.0, 0.4])])).unwrap(),
        }
        entity
    }));
    game.world.spawn((
        StableId(WALKER),
        Transform::at(0.0, 0.0, 3.0),
        Walker::new(),
        WalkerState::default(),
        Velocity::default(),
    ));
    let hero = Character::new(&humanoid::model()).graph(&controlled()).root_motion(true).ragdoll(Mode::Animated);
    let hero =
        game.world.spawn((StableId(HERO), Transform::at(0.0, 0.0, -3.0), hero, Walker::new(), Velocity::default()));
    game.world
        .spawn((StableId(JOINT), Connection::new(bodies[0], bodies[1], Joint::hinge([-1.6, 0.85, 0.0], Vec3::Z))));
    game.world.spawn((StableId(HAT), Attachment::to(hero).offset([0.0, 2.5, 0.0]), ball()));
    game.sync();
    game
}

/// Makes one edit, by a component or by a method. Gives the force that is to act in the next step, if any.
fn edit(game: &mut Game, random: &mut Random, by_component: bool) -> Option<(Entity, Vec3)> {
    let entity = |id| game.sim.entity(StableId(id)).unwrap();
    let (body_id, [walker, hero, joint, hat]) =
        (random.below(BODIES as usize) as u64, [WALKER, HERO, JOINT, HAT].map(entity));
    let (body, any) = (entity(body_id), [entity(body_id), walker, hero][random.below(3)]);
    let (vector, share) = (random.direction() * 3.0, random.between(0.1, 1.0));
    let pose = Isometry::new(vector.with_y(2.0), math::rotation_about(Vec3::Y, 6.0 * share));
    macro_rules! either {
        ($entity:ident, |$it:ident: $type:ty| $write:expr, $call:expr) => {
            match by_component {
                true => game.write($entity, |$it: &mut $type| $write),
                false => $call.unwrap(),
            }
        };
    }
    match random.below(19) {
        0 => either!(any, |it: Transform| *it = pose.into(), game.sim.teleport(any, pose)),
        1 => {
            let pose = Isometry { position: pose.position, ..game.sim.pose(any).unwrap() };
            either!(any, |it: Transform| it.position = pose.position, game.sim.teleport(any, pose));
        }
        2 => either!(any, |it: Velocity| it.linear = vector, game.sim.set_velocity(any, vector)),
        3 => either!(body, |it: Velocity| it.angular = vector, game.sim.set_angular_velocity(body, vector)),
        4 => {
            let changed = game.sim.body(body).unwrap().linear_damping(share).mass(100.0 * share);
            either!(
                body,
                |it: Body| *it = it.linear_damping(share).mass(100.0 * share),
                game.sim.set_body(body, changed)
            );
        }
        5 => {
            let mut changed = game.sim.body(body).unwrap();
            changed.kind = if changed.kind == BodyKind::Dynamic { BodyKind::Kinematic } else { BodyKind::Dynamic };
            either!(body, |it: Body| it.kind = changed.kind, game.sim.set_body(body, changed));
        }
        6 | 7 => {
            let mut colliders = game.sim.colliders(body).unwrap().to_vec();
            colliders[0] = Collider::new(Shape::capsule(0.3, 0.4 * share).unwrap()).friction(share);
            match body_id % 2 {
                0 => either!(body, |it: Collider| *it = colliders[0].clone(), game.sim.set_colliders(body, colliders)),
                _ => either!(
                    body,
                    |it: Colliders| it.0[0] = colliders[0].clone(),
                    game.sim.set_colliders(body, colliders)
                ),
            }
        }
        8 => either!(walker, |it: Walker| it.velocity = vector, game.sim.walk(walker, vector)),
        9 => either!(walker, |it: Walker| it.crouching = share < 0.5, game.sim.crouch(walker, share < 0.5)),
        10 => either!(walker, |it: WalkerState| it.jump(4.0 * share), game.sim.jump(walker, 4.0 * share)),
        11 => {
            let motor = Motor::speed(vector.x).max_force(500.0);
            either!(joint, |it: Connection| it.joint = it.joint.motor(motor), game.sim.set_motor(joint, motor));
        }
        12 => {
            let name = if game.sim.animator(hero).unwrap().parameter("go").is_err() {
                None?
            } else {
                ["go", "speed"][random.below(2)]
            };
            either!(
                hero,
                |it: Character| it.set_parameter(name, 3.0 * share),
                game.sim.set_parameter(hero, name, 3.0 * share)
            );
        }
        13 => either!(hero, |it: Character| it.face(vector, 5.0), game.sim.face(hero, vector, 5.0)),
        14 => either!(hero, |it: Character| it.speed = share, game.sim.animator_mut(hero).unwrap().set_speed(share)),
        15 => {
            let graphs: [Graph; 2] = [controlled(), playing("run").graph.unwrap()];
            let other = graphs.into_iter().find(|graph| graph != game.sim.animator(hero).unwrap().graph()).unwrap();
            either!(
                hero,
                |it: Character| it.graph = Some(other),
                game.sim.animator_mut(hero).unwrap().set_graph(&other, 0.0)
            );
        }
        16 => {
            let pose = Isometry { position: game.sim.pose(hero).unwrap().position + Vec3::Y * (2.4 + share), ..pose };
            either!(hat, |it: Transform| *it = pose.into(), game.sim.teleport(hat, pose));
        }
        _ => return Some((any, vector * 100.0)),
    }
    None
}

/// Every component is what the simulation says.
fn check_shown(game: &mut Game) {
    let sim = &game.sim;
    let mut all =
        game.world
            .query::<(Entity, &Transform, Option<&Body>, Option<&Velocity>, Option<&Walker>, Option<&WalkerState>)>();
    for (entity, transform, body, velocity, walker, state) in all.iter() {
        assert_eq!(Isometry::from(*transform), sim.pose(entity).unwrap());
        assert!(body.is_none_or(|it| Ok(*it) == sim.body(entity)), "{body:?} {:?}", sim.body(entity));
        assert!(velocity.is_none_or(|it| Ok(*it) == sim.velocity(entity)), "{velocity:?} {:?}", sim.velocity(entity));
        assert!(walker.is_none_or(|it| Ok(*it) == sim.walker(entity)));
        assert!(state.is_none_or(|it| Ok(*it) == sim.walker_state(entity)));
    }
    for (entity, connection) in game.world.query::<(Entity, &Connection)>().iter() {
        assert_eq!(Ok(connection.joint), sim.joint(entity));
    }
    for (entity, collider, colliders) in game.world.query::<(Entity, Option<&Collider>, Option<&Colliders>)>().iter() {
        let shown = collider.into_iter().chain(colliders.iter().flat_map(|it| &it.0));
        assert!(collider.is_none() && colliders.is_none() || shown.eq(sim.colliders(entity).unwrap()));
    }
}

fn play_turn(game: &mut Game, random: &mut Random, by_component: bool) -> u64 {
    let force = edit(game, random, by_component);
    match force {
        Some((entity, force)) if by_component => {
            game.world.insert_one(entity, ExternalForce { force, torque: Vec3::ZERO }).unwrap()
        }
        Some((entity, force)) => game.sim.apply_force(entity, force).unwrap(),
        None => {}
    }
    game.run(1);
    force.into_iter().for_each(|(entity, _)| drop(game.world.remove_one::<ExternalForce>(entity)));
    game.run(random.below(4));
    game.sync();
    check_shown(game);
    game.hash()
}

#[test]
fn a_write_gives_the_bits_of_the_matching_method_also_after_restores() {
    for seed in 0..6 {
        let (mut by_method, mut by_component, mut saved) = (level(), level(), Snapshot::default());
        by_component.sim.provide(&humanoid::model(), &[controlled(), playing("run").graph.unwrap()]);
        for turn in 0..150 {
            let random = || Random::new(seed * 1000 + turn);
            if turn % 5 == 0 {
                // Things that never happened, the last of which no sync has seen.
                by_component.sim.save(&mut by_component.world, &mut saved).unwrap();
                let mut other = Random::new(!turn ^ seed);
                play_turn(&mut by_component, &mut other, turn % 2 == 0);
                edit(&mut by_component, &mut other, turn % 3 != 0);
                let sent = (turn % 20 == 0).then(|| Snapshot::from_bytes(&saved.to_bytes()).unwrap());
                by_component.sim.restore(&mut by_component.world, sent.as_ref().unwrap_or(&saved)).unwrap();
                check_shown(&mut by_component);
            }
            let expected = play_turn(&mut by_method, &mut random(), false);
            assert_eq!(play_turn(&mut by_component, &mut random(), true), expected, "seed {seed}, turn {turn}");
        }
    }
}
