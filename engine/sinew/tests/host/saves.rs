//! Saved games: whatever serde can write, across timelines and patches.

use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::hecs::{Component, Entity};
use sinew::{Body, Character, Collider, Mode, Model, Restored, Shape, Snapshot, StableId, Transform, Walker};

use crate::game::{Game, ball, cube};
use crate::live_characters::playing;

fn through_bytes(game: &mut Game) -> Snapshot {
    Snapshot::from_bytes(&game.save().to_bytes()).unwrap()
}

fn holding<T: Component + Serialize + DeserializeOwned>(component: T) -> (Game, Entity) {
    let mut game = Game::new();
    game.sim.register::<T>("own").unwrap();
    let entity = game.world.spawn((ball(), component));
    game.sync();
    (game, entity)
}

#[test]
fn tagged_enums_and_nested_options_come_back() {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Quest {
        Idle,
        Fetch {
            found: Option<Option<u8>>,
            #[serde(flatten)]
            counts: HashMap<String, u32>,
        },
    }
    let quest = Quest::Fetch { found: Some(None), counts: [("eggs".to_owned(), 3)].into() };
    let ((mut old, entity), (mut new, loaded)) = (holding(quest.clone()), holding(Quest::Idle));
    new.sim.restore(&mut new.world, &through_bytes(&mut old)).unwrap();
    assert_eq!(new.read::<Quest>(loaded), quest);
    assert_eq!(old.sim.entity_state(&old.world, entity).unwrap().component("own"), Ok(Some(quest)));
}

#[test]
fn a_patch_may_reorder_and_add_fields_and_one_that_cannot_be_filled_is_named() {
    #[derive(Serialize, Deserialize)]
    struct Before {
        health: u32,
        gold: u32,
    }
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default)]
    struct After {
        gold: u64,
        mana: u32,
        health: u32,
    }
    #[derive(Serialize, Deserialize)]
    struct Strict {
        stamina: u32,
    }
    let saved = through_bytes(&mut holding(Before { health: 90, gold: 7 }).0);
    let (mut patched, hero) = holding(After::default());
    assert_eq!(patched.sim.restore(&mut patched.world, &saved), Ok(Restored::default()));
    assert_eq!(patched.read::<After>(hero), After { gold: 7, mana: 0, health: 90 });
    let (mut strict, _) = holding(Strict { stamina: 1 });
    assert!(strict.sim.restore(&mut strict.world, &saved).unwrap_err().to_string().contains("stamina"));
}

#[test]
fn equal_hash_maps_and_sets_give_equal_hashes() {
    let hash = |count: u32| {
        let bag: HashMap<u32, HashSet<u32>> = (0..count).map(|key| (key, (0..key).collect())).collect();
        holding(bag).0.hash()
    };
    assert_eq!([hash(9), hash(9), hash(9)], [hash(9); 3]);
    assert_ne!(hash(9), hash(10));
}

#[test]
fn an_id_from_another_timeline_is_another_entity() {
    type Spawn = fn(&mut Game) -> Entity;
    let others: [(Spawn, bool); 4] = [
        (|game| game.world.spawn((Walker::new(), playing("idle"))), true),
        (|game| game.drop_at([0.0, 1.0, 0.0], cube()), true),
        (|game| game.drop_at([0.0, 2.0, 0.0], ball()), true),
        // Bytes cannot tell two apart that began alike in all that Sinew knows.
        (|game| game.drop_at([0.0, 1.0, 0.0], ball()), false),
    ];
    for (spawn, uses_bytes) in others.into_iter().flat_map(|(spawn, bytes)| [(spawn, false), (spawn, bytes)]) {
        let mut game = Game::with_floor();
        let start = game.save();
        let first = game.drop_at([0.0, 1.0, 0.0], ball());
        let slot = if uses_bytes { through_bytes(&mut game) } else { game.save() };
        let (id, hash) = (game.sim.id(first).unwrap(), game.hash());
        game.sim.restore(&mut game.world, &start).unwrap();
        let other = spawn(&mut game);
        game.run(1);
        assert_eq!(game.sim.id(other), Ok(id));

        let restored = game.sim.restore(&mut game.world, &slot).unwrap();
        assert_eq!(
            (restored.went, restored.came_back),
            (vec![(Some(id), other)], vec![(id, game.sim.entity(id).unwrap())])
        );
        assert!(!game.world.contains(other) && game.hash() == hash);
    }
}

#[test]
fn a_level_that_a_patch_added_to_keeps_its_entities() {
    let build = |heights: &[f32]| {
        let mut game = Game::with_floor();
        let crates = Vec::from_iter(heights.iter().map(|&y| game.drop_at([y, y, 0.0], cube())));
        game.sync();
        (game, crates)
    };
    let ((mut old, before), (mut new, after)) = (build(&[2.0, 4.0]), build(&[1.0, 2.0, 4.0]));
    old.run(20);
    let restored = new.sim.restore(&mut new.world, &through_bytes(&mut old)).unwrap();
    assert!(restored.came_back.is_empty() && restored.went.iter().map(|(_, entity)| entity).eq(&after[..1]));
    [&mut old, &mut new].into_iter().for_each(|game| game.run(20));
    assert_eq!(new.hash(), old.hash());
    assert_eq!(
        (new.transform(after[2]), new.read::<StableId>(after[2])),
        (old.transform(before[1]), old.read(before[1]))
    );
}

#[test]
fn a_model_may_gain_a_clip() {
    let full = humanoid::model();
    let few =
        Model::new(full.skeleton(), full.parts().to_vec(), vec![full.clips()[full.find_clip("walk").unwrap()].clone()])
            .unwrap();
    let build = |model: &Model| {
        let mut game = Game::with_floor();
        game.world.spawn((Character::new(model).clip("walk").unwrap().root_motion(true), Walker::new()));
        game.sync();
        game
    };
    let (mut old, mut new, mut empty) = (build(&few), build(&full), Game::new());
    old.run(20);
    let saved = through_bytes(&mut old);
    assert_eq!(new.sim.restore(&mut new.world, &saved), Ok(Restored::default()));
    empty.sim.provide(&full, &[playing("walk").graph.unwrap()]);
    empty.sim.restore(&mut empty.world, &saved).unwrap();
    [&mut old, &mut new, &mut empty].into_iter().for_each(|game| game.run(20));
    assert_eq!([new.hash(), empty.hash()], [old.hash(); 2]);
}

#[test]
fn a_restored_collider_is_as_the_game_gave_it() {
    let (mut game, mut late) = (Game::new(), Game::new());
    let given = ball().offset([0.0, 1.0, 0.0]);
    game.world.spawn((StableId(3), Transform::IDENTITY.scaled([1.0, 3.0, 2.0]), Body::dynamic(), given.clone()));
    late.sim.restore(&mut late.world, &through_bytes(&mut game)).unwrap();
    let entity = late.sim.entity(StableId(3)).unwrap();
    let mass = late.sim.mass(entity);
    assert_eq!(late.read::<Collider>(entity), given);
    late.sim = Game::new().sim;
    late.sync();
    assert_eq!(late.sim.mass(entity), mass);
}

#[test]
fn provided_shapes_stay_out_of_the_bytes() {
    let heights =
        Vec::from_iter((0..100 * 100).map(|index: u32| (index.wrapping_mul(2_654_435_761) >> 8) as f32 * 1e-8));
    let ground = Shape::heightfield(&heights, 100, [50.0, 50.0]).unwrap();
    let mut server = Game::new();
    server.world.spawn((Collider::new(ground.clone()),));
    server.world.spawn((Transform::at(200.0, 0.0, 0.0).scaled([2.0; 3]), Collider::new(ground.clone())));
    server.drop_at([0.0, 1.0, 0.0], ball());
    server.run(30);
    assert!(server.save().to_bytes().len() > 30_000);
    server.sim.provide_shapes([&ground]);
    let bytes = server.save().to_bytes();
    assert!(bytes.len() < 3000, "{}", bytes.len());

    let (mut client, snapshot) = (Game::new(), Snapshot::from_bytes(&bytes).unwrap());
    assert_eq!((snapshot.entities().len(), snapshot.to_bytes()), (3, bytes));
    assert!(client.sim.restore(&mut client.world, &snapshot).unwrap_err().to_string().contains("shape"));
    assert!(client.world.is_empty());
    client.sim.provide_shapes([&ground]);
    client.sim.restore(&mut client.world, &snapshot).unwrap();
    [&mut server, &mut client].into_iter().for_each(|game| game.run(30));
    assert_eq!(client.hash(), server.hash());
}

#[test]
fn the_hash_sees_state_that_has_had_no_effect_yet() {
    let changes: [fn(&mut Game, [Entity; 3]); 8] = [
        |_, _| {},
        |game, [lift, ..]| game.sim.move_to(lift, Vec3::X).unwrap(),
        |game, [lift, ..]| game.write(lift, |it: &mut Body| it.user_data = 1),
        |game, [_, item, _]| game.write(item, |it: &mut Transform| it.position.x = 1.0),
        |game, [.., hero]| game.write(hero, |it: &mut Character| it.root_motion = true),
        |game, [.., hero]| game.write(hero, |it: &mut Character| it.ground_mask = 1),
        |game, [.., hero]| game.write(hero, |it: &mut Character| *it = it.clone().hit_boxes(3)),
        |game, [.., hero]| game.sim.set_mode(hero, Mode::Powered).unwrap(),
    ];
    let hashes = changes.map(|change| {
        let mut game = Game::new();
        let (lift, item) =
            (game.world.spawn((Body::kinematic(), cube())), game.world.spawn((StableId(9), Transform::IDENTITY)));
        let hero = game.world.spawn((playing("idle").ragdoll(Mode::Animated),));
        game.sync();
        change(&mut game, [lift, item, hero]);
        game.sync();
        game.hash()
    });
    assert_eq!(HashSet::from(hashes).len(), hashes.len());
}
