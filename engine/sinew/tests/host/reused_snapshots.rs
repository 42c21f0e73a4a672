//! A save or a restore skips what has not changed, and must miss nothing that has.

use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Body, Connection, Filter, Joint, Random, Snapshot, StableId, Transform};

use crate::game::{Game, ball, cube};

/// Each mover's tiles put it so far from the next in every list that nothing is copied for a neighbour's sake.
const TILES_PER_MOVER: u64 = 70;
const MOVERS: u64 = 8;
const ENTITIES: u64 = MOVERS * (TILES_PER_MOVER + 1);

fn level() -> Game {
    let mut game = Game::new();
    game.sim.register::<u32>("number").unwrap();
    for id in 0..ENTITIES {
        let (row, tile) = (id / (TILES_PER_MOVER + 1), id % (TILES_PER_MOVER + 1));
        match tile {
            0 => game.world.spawn((StableId(id), Transform::at(35.0, 1.2, row as f32 * 3.0), Body::dynamic(), cube())),
            _ => game.world.spawn((StableId(id), Transform::at(tile as f32, 0.0, row as f32 * 3.0), cube())),
        };
    }
    game
}

fn edit(game: &mut Game, random: &mut Random) -> Option<()> {
    let mover = game.sim.entity(StableId(random.below(MOVERS as usize) as u64 * (TILES_PER_MOVER + 1)))?;
    let any = game.sim.entity(StableId(random.below(ENTITIES as usize) as u64))?;
    let aloft = random.point(Vec3::new(0.0, 5.0, -9.0), Vec3::new(70.0, 9.0, -5.0));
    match random.below(12) {
        0..3 => game.sim.set_velocity(mover, [random.between(-2.0, 2.0), 1.0, 0.0]).ok(),
        3 => game.sim.apply_force(mover, Vec3::X).ok(),
        4 => game.sim.teleport(any, aloft).ok(),
        5 => game.sim.set_colliders(any, [ball()]).ok(),
        6 => game.world.despawn(any).ok(),
        7 => game.world.insert_one(any, random.below(100) as u32).ok(),
        8 => game.world.remove_one::<u32>(any).ok().map(drop),
        9 => Some(_ = game.world.spawn((Transform::from_position(aloft), cube()))),
        10 => Some(_ = game.world.spawn((Transform::IDENTITY, Connection::to_world(mover, Joint::ball(aloft))))),
        _ => game.world.remove_one::<sinew::Collider>(any).ok().map(drop),
    }
}

#[test]
fn a_ring_of_snapshots_holds_what_new_ones_would() {
    let (mut game, mut random) = (level(), Random::new(1));
    let mut ring: [(Snapshot, Vec<u8>); 3] = std::array::from_fn(|_| (game.save(), game.save().to_bytes()));
    for _ in 0..300 {
        (0..random.below(3)).for_each(|_| _ = edit(&mut game, &mut random));
        // Long enough for a body to wake and fall asleep again between two copies.
        (0..[0, 1, 5, 90][random.below(4)]).for_each(|_| _ = game.sim.step(&mut game.world));
        let (snapshot, bytes) = &mut ring[random.below(3)];
        if random.below(2) == 0 {
            _ = game.sim.sync(&mut game.world);
            game.sim.save(&mut game.world, snapshot).unwrap();
            *bytes = snapshot.to_bytes();
        } else {
            game.sim.restore(&mut game.world, snapshot).unwrap();
        }
        assert!(game.save().to_bytes() == *bytes);
        for (entity, transform) in game.world.query::<(Entity, &Transform)>().iter() {
            let Ok(state) = game.sim.state(entity) else { continue };
            assert_eq!(state.pose.position, transform.position);
            let is_found = game.sim.cast_ray(transform.position, Vec3::Y, 0.1, &Filter::new()).unwrap().is_some();
            assert!(is_found || game.sim.physics().colliders(game.sim.body_id(entity).unwrap()).unwrap().is_empty());
        }
    }
}
