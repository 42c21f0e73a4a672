//! Random spawns, edits, despawns, snapshots and restores must never panic or diverge.

use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Body, BodyKind, Character, Collider, Connection, Event, EventKind, Joint, Motor, Random, Shape, Snapshot};
use sinew::{Colliders, Error, Filter, Mode};
use sinew::{FixedClock, SimdLevel, Simulation, StableId, Transform, Walker, Workers};

use crate::game::Game;

const TURNS: u64 = 250;
/// In the last, a restore gives an id to an entity of another scale.
const SEEDS: [u64; 13] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 49];

fn collider(random: &mut Random) -> Collider {
    let size = random.point(Vec3::splat(0.2), Vec3::splat(0.6));
    let shape = match random.below(7) {
        0 => Shape::sphere(size.x),
        1 => Shape::capsule(size.x, size.y),
        2 => Shape::cylinder(size.x, size.y),
        3 => Shape::cone(size.x, size.y),
        4 => Shape::hull(&[(); 12].map(|()| random.direction() * size)),
        5 => Shape::compound([size, -size].map(|place| (place, Shape::sphere(size.z).unwrap()))),
        _ => Shape::cuboid(size),
    };
    Collider::new(shape.unwrap()).sensor(random.below(10) == 0).restitution(random.between(0.0, 0.5))
}

fn place(random: &mut Random) -> Transform {
    let scale = Vec3::splat(if random.below(4) == 0 { 1.2 } else { 1.0 });
    Transform::from_position(random.point(Vec3::new(-2.0, 0.0, -2.0), Vec3::new(2.0, 3.0, 2.0))).scaled(scale)
}

fn runner(random: &mut Random) -> Character {
    let character = Character::new(&humanoid::model()).clip("run").unwrap().root_motion(true).foot_ik(true);
    [Mode::Animated, Mode::Powered].get(random.below(3)).map_or(character.clone(), |&mode| character.ragdoll(mode))
}

fn kind(random: &mut Random) -> BodyKind {
    [BodyKind::Static, BodyKind::Kinematic].get(random.below(8)).copied().unwrap_or(BodyKind::Dynamic)
}

/// Any simulated entity but the floor.
fn pick(game: &mut Game, random: &mut Random) -> Option<Entity> {
    let mut ids: Vec<_> = game.world.query_mut::<(&StableId, Entity)>().into_iter().map(|(id, it)| (*id, it)).collect();
    ids.sort();
    ids.get(1 + random.below(ids.len() - 1)).map(|&(_, entity)| entity)
}

/// Errors are expected, since it does anything to any entity.
fn edit(game: &mut Game, random: &mut Random) -> Option<()> {
    let (entity, other, push) = (pick(game, random)?, pick(game, random)?, random.direction() * 4.0);
    let (world, sim) = (&mut game.world, &mut game.sim);
    match random.below(26) {
        0..=2 => world.despawn(entity).ok(),
        3 => sim.teleport(entity, place(random)).ok(),
        4 => sim.set_velocity(entity, push * 5.0).ok(),
        5 => sim.apply_force(entity, push * 500.0).ok(),
        6 => sim.set_colliders(entity, [collider(random)]).ok(),
        7 => sim.set_body(entity, Body::new(kind(random)).enabled(random.below(4) > 0).events(true)).ok(),
        8 => sim.walk(entity, push).ok(),
        9 => world.insert_one(entity, random.below(100) as u32).ok(),
        10 => world.remove_one::<Body>(entity).ok().map(drop),
        11 => world.remove_one::<Character>(entity).ok().map(drop),
        12 => {
            let state = sim.entity_state(world, other).ok()?;
            sim.set_entity_state(world, entity, &state).ok()
        }
        13 => world.insert_one(entity, Body::dynamic().mass(20.0).inertia([2.0; 3])).ok(),
        14 => world.insert_one(entity, collider(random)).ok(),
        15 => world.insert_one(entity, Colliders(vec![collider(random).offset(push * 0.1)])).ok(),
        16 => world.remove_one::<Collider>(entity).ok().map(drop),
        17 => world.insert_one(entity, Walker::new()).ok(),
        18 => world.remove_one::<Walker>(entity).ok().map(drop),
        19 => world.insert_one(entity, runner(random)).ok(),
        20 => sim.explode(place(random).position, 3.0, 400.0, &Filter::new()).ok(),
        21 => sim.shift_origin(world, push.with_y(0.0) * 0.1).ok(),
        22 => sim.face(entity, push, 5.0).ok(),
        _ => {
            let anchor = sim.state(entity).ok()?.pose.position;
            sim.state(other).ok().filter(|_| other != entity)?;
            let joints = [Joint::ball(anchor), Joint::hinge(anchor, push).motor(Motor::speed(2.0).max_force(50.0))];
            world.spawn((Connection::new(other, entity, joints[random.below(2)].break_force(2e4)),));
            None
        }
    }
}

/// What a turn does follows from its number and the simulation's state alone. Gives the hash and events after it.
fn play_turn(game: &mut Game, seed: u64, turn: u64) -> (u64, Vec<(u8, [StableId; 2])>) {
    let random = &mut Random::new(seed * TURNS + turn);
    match random.below(16) {
        0..=4 => _ = game.world.spawn((place(random), Body::new(kind(random)).events(true), collider(random))),
        5 => _ = game.world.spawn((place(random), Walker::new())),
        6 => _ = game.world.spawn((place(random), runner(random), Walker::new())),
        _ => _ = edit(game, random),
    }
    // Some components do not go together.
    assert!(matches!(game.sim.sync(&mut game.world), Ok(()) | Err(Error::Refused { .. })));
    let mut events = Vec::new();
    for _ in 0..random.below(4) {
        game.run(1);
        events.extend(game.sim.events().iter().filter_map(summary));
    }
    (game.hash(), events)
}

fn summary(event: &Event) -> Option<(u8, [StableId; 2])> {
    match event.kind {
        EventKind::Begin(touch) | EventKind::Enter(touch) => Some((0, touch.ids)),
        EventKind::End(touch) | EventKind::Exit(touch) => Some((1, touch.ids)),
        EventKind::Hit(touch) => Some((2, touch.ids)),
        _ => None,
    }
}

fn new_game(workers: Workers) -> Game {
    let mut game = Game::with_floor();
    game.sim = Simulation::with(FixedClock::default(), workers);
    game.sim.register::<u32>("number").unwrap();
    game.sim.provide(&humanoid::model(), &[sinew::Graph::clip(&run_clip()).unwrap()]);
    game.sync();
    game
}

fn run_clip() -> sinew::anim::Clip {
    humanoid::model().clip_named("run").unwrap()
}

#[test]
fn a_session_with_restores_matches_one_without() {
    for seed in SEEDS {
        let mut straight = new_game(Workers::serial());
        let expected: Vec<_> = (0..TURNS).map(|turn| play_turn(&mut straight, seed, turn)).collect();

        let mut game = new_game(Workers::serial().simd(SimdLevel::baseline()));
        let (mut chance, mut saved) = (Random::new(seed), vec![(0, game.save())]);
        let (mut turn, mut restores) = (0, 0);
        while turn < TURNS {
            assert_eq!(play_turn(&mut game, seed, turn), expected[turn as usize], "seed {seed}, turn {turn}");
            turn += 1;
            match chance.below(40) {
                0..=7 => saved.push((turn, game.save())),
                choice @ 8..=11 => {
                    // Things that never happened, some of which the simulation has not heard of yet.
                    play_turn(&mut game, seed + 100, turn);
                    edit(&mut game, &mut chance);
                    let (then, snapshot) = &saved[saved.len() - 1 - chance.below(saved.len().min(3))];
                    let sent = Snapshot::from_bytes(&snapshot.to_bytes()).unwrap();
                    if choice == 8 {
                        game = new_game(Workers::serial());
                    }
                    game.sim.restore(&mut game.world, if choice < 10 { &sent } else { snapshot }).unwrap();
                    (turn, restores) = (*then, restores + 1);
                }
                _ => {}
            }
        }
        assert!(restores > 5);
        for (entity, transform) in game.world.query::<(Entity, &Transform)>().iter() {
            assert_eq!(game.sim.pose(entity).map_or(transform.position, |pose| pose.position), transform.position);
            assert!(transform.is_finite());
        }
    }
}
