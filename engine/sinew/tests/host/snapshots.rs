use serde::{Deserialize, Serialize};
use sinew::{Body, Collider, Connection, FixedClock, Joint, Simulation, Snapshot, Transform, Walker, Workers};

use crate::game::{Game, ball, cube};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Ammo(u32);

/// Bodies in the middle of landing on one another, a joint and a walker.
fn busy_game() -> Game {
    let mut game = Game::with_floor();
    game.sim.register::<Ammo>("ammo").unwrap();
    let pile: Vec<_> =
        (0..8).map(|level| game.drop_at([0.2 * level as f32, 0.6 + 1.1 * level as f32, 0.0], cube())).collect();
    game.world.insert(pile[1], (Ammo(7), Connection::new(pile[0], pile[1], Joint::ball([0.1, 1.1, 0.0])))).unwrap();
    game.world.spawn((Transform::at(-3.0, 0.0, 0.0), Walker::new().velocity([2.0, 0.0, 0.0])));
    game.run(20);
    game
}

fn future(game: &mut Game) -> Vec<u64> {
    let step = |_| {
        game.run(1);
        game.hash()
    };
    (0..90).map(step).collect()
}

#[test]
fn a_restore_mid_impact_repeats_the_future_bit_for_bit() {
    let mut game = busy_game();
    let saved = game.save();
    let first = future(&mut game);
    assert_eq!(game.sim.restore(&mut game.world, &saved).unwrap(), sinew::Restored::default());
    assert_eq!(future(&mut game), first);
}

#[test]
fn a_restore_undoes_spawns_and_despawns_and_leaves_the_rest_alone() {
    let mut game = Game::with_floor();
    game.sim.register::<Ammo>("ammo").unwrap();
    let [kept, lost] =
        [0.0, 3.0].map(|x| game.world.spawn((Transform::at(x, 2.0, 0.0), Body::dynamic(), ball(), Ammo(3))));
    let saved = game.save();
    let (lost_id, hash) = (game.sim.id(lost).unwrap(), game.hash());

    game.world.despawn(lost).unwrap();
    let late = game.drop_at([6.0, 2.0, 0.0], cube());
    let camera = game.world.spawn((Transform::at(0.0, 9.0, 0.0), Ammo(99)));
    game.world.insert(kept, (Ammo(0), "a sound that is playing")).unwrap();
    game.run(30);
    let late_id = game.sim.id(late).unwrap();
    let pending = game.drop_at([9.0, 2.0, 0.0], cube());

    let restored = game.sim.restore(&mut game.world, &saved).unwrap();
    let back = game.sim.entity(lost_id).unwrap();
    assert_eq!(restored.came_back, [(lost_id, back)]);
    assert_eq!(restored.went, [(Some(late_id), late), (None, pending)]);
    assert!(!game.world.contains(late) && !game.world.contains(pending));
    assert!(game.world.satisfies::<(&Body, &Collider, &Ammo)>(back) && game.world.satisfies::<&&str>(kept));
    assert_eq!([kept, camera].map(|entity| game.world.get::<&Ammo>(entity).unwrap().0), [3, 99]);
    assert_eq!(
        [game.transform(kept), game.transform(back)],
        [Transform::at(0.0, 2.0, 0.0), Transform::at(3.0, 2.0, 0.0)]
    );
    game.sync();
    assert_eq!(game.hash(), hash);
}

#[test]
fn a_late_joiner_restores_bytes_into_an_empty_world() {
    let mut server = busy_game();
    let bytes = server.save().to_bytes();
    let mut client = Game::new();
    client.world.spawn(("the client's menu",));
    let snapshot = Snapshot::from_bytes(&bytes).unwrap();
    let refusal = client.sim.restore(&mut client.world, &snapshot).unwrap_err();
    assert!(refusal.to_string().contains("`ammo` is not registered"), "{refusal}");
    assert_eq!(client.world.len(), 1);

    client.sim.register::<Ammo>("ammo").unwrap();
    assert_eq!(client.sim.restore(&mut client.world, &snapshot).unwrap().came_back.len(), 10);
    assert_eq!(client.world.query_mut::<&Ammo>().into_iter().collect::<Vec<_>>(), [&Ammo(7)]);
    for game in [&mut server, &mut client] {
        game.drop_at([0.0, 12.0, 0.0], ball());
    }
    assert_eq!(future(&mut client), future(&mut server));
}

#[test]
fn a_stand_in_with_a_saved_id_becomes_that_entity() {
    let mut server = Game::new();
    let theirs = server.launch();
    server.run(4);
    let snapshot = server.save();
    let mut client = Game::new();
    let ours = client.world.spawn((server.sim.id(theirs).unwrap(), "a mesh"));
    assert!(client.sim.restore(&mut client.world, &snapshot).unwrap().came_back.is_empty());
    assert_eq!(client.transform(ours), server.transform(theirs));
}

#[test]
fn damaged_bytes_and_other_clocks_are_refused() {
    let mut game = busy_game();
    let snapshot = game.save();
    let bytes = snapshot.to_bytes();
    for place in (0..24).chain((24..bytes.len()).step_by(97)) {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0x10;
        assert!(Snapshot::from_bytes(&damaged).is_err() && Snapshot::from_bytes(&bytes[..place]).is_err());
    }
    game.sim = Simulation::with(FixedClock::new(30.0).unwrap(), Workers::serial());
    assert!(game.sim.restore(&mut game.world, &snapshot).unwrap_err().to_string().contains("60 Hz"));
    assert!(game.sim.restore(&mut game.world, &Snapshot::default()).is_err());
}

#[test]
fn one_entitys_state_can_be_sent_and_set_alone() {
    let (mut server, mut client) = (busy_game(), busy_game());
    server.run(10);
    let untouched = client.save().entities();
    for (id, _) in &untouched {
        let sent =
            postcard::to_allocvec(&server.sim.entity_state(&server.world, server.sim.entity(*id).unwrap()).unwrap());
        let (sent, entity) = (sent.unwrap(), client.sim.entity(*id).unwrap());
        client.sim.set_entity_state(&mut client.world, entity, &postcard::from_bytes(&sent).unwrap()).unwrap();

        let (ours, theirs) =
            (client.sim.state(entity).unwrap(), server.sim.state(server.sim.entity(*id).unwrap()).unwrap());
        assert!(ours.pose.position.abs_diff_eq(theirs.pose.position, 1e-6), "{ours:?} {theirs:?}");
        assert!(ours.velocity.abs_diff_eq(theirs.velocity, 1e-6), "{ours:?} {theirs:?}");
        for (other, state) in untouched.iter().filter(|(other, _)| other > id) {
            assert_eq!(client.sim.pose(client.sim.entity(*other).unwrap()).unwrap(), state.body.unwrap().pose);
        }
    }
}

#[test]
fn an_enrolled_entity_is_saved_and_hashed_without_a_body() {
    let mut game = Game::new();
    game.sim.register::<Ammo>("ammo").unwrap();
    let stock = game.world.spawn((Ammo(5),));
    game.sim.enrol(&mut game.world, stock).unwrap();
    let (saved, hash) = (game.save(), game.hash());
    game.world.get::<&mut Ammo>(stock).unwrap().0 = 4;
    assert_ne!(game.hash(), hash);
    game.sim.restore(&mut game.world, &saved).unwrap();
    assert_eq!(*game.world.get::<&Ammo>(stock).unwrap(), Ammo(5));
}

#[test]
fn twins_that_differ_only_in_a_registered_component_join_alike_after_a_restore() {
    let mut game = Game::new();
    game.sim.register::<sinew::Random>("luck").unwrap();
    let saved = game.save();
    let outcomes = [(); 3].map(|()| {
        game.sim.restore(&mut game.world, &saved).unwrap();
        let twins = [1, 2].map(|seed| game.world.spawn((Body::dynamic(), ball(), sinew::Random::new(seed))));
        game.run(2);
        (twins.map(|twin| game.sim.id(twin).unwrap()), game.hash())
    });
    assert_eq!(outcomes, [outcomes[0]; 3]);
}
