//! Soft bodies as components, with characters, water and rollback.

use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Body, Collider, EventKind, Filter, Mode, Pin, Pins, Sea, Shape, Snapshot, SoftBody, StableId};
use sinew::{Transform, Velocity, Walker};

use crate::Actor;
use crate::game::{Game, assert_near, cube};

const GRAVITY: f32 = 9.81;

fn jelly() -> SoftBody {
    SoftBody::solid(&Shape::cuboid([0.25; 3]).unwrap()).cell(0.125)
}

fn square(side: f32) -> SoftBody {
    SoftBody::cloth([-0.5 * side, 0.0, -0.5 * side], [Vec3::X * side, Vec3::Z * side], [10, 10])
}

impl Game {
    fn tarp(&mut self, height: f32, edit: impl Fn(SoftBody) -> SoftBody) -> Entity {
        let sides = [-2.0, 2.0].map(|x| Pin::within([x - 0.01, -1.0, -3.0], [x + 0.01, 1.0, 3.0]));
        self.world.spawn((
            Transform::at(0.0, height, 0.0),
            edit(square(4.0).mass(8.0).stiffness(3e4)),
            Pins(sides.into()),
        ))
    }

    fn nodes(&self, entity: Entity) -> Vec<Vec3> {
        self.sim.soft_body(entity).unwrap().vertices([0.0; 3], 1.0).collect()
    }

    fn middle(&self, entity: Entity) -> Vec3 {
        self.sim.soft_body(entity).unwrap().centre_of_mass().0.as_vec3()
    }
}

#[test]
fn a_walker_crosses_a_bridge_of_planks_on_two_ropes_which_sags_under_it() {
    let mut game = Game::new();
    [-4.5, 4.5].into_iter().for_each(|x| _ = game.block([x, -0.97, 0.0], [2.0, 1.0, 1.0]));
    let plank = Collider::new(Shape::cuboid([0.22, 0.03, 0.6]).unwrap());
    let planks = Vec::from_iter((0..10).map(|index| 0.5 * index as f32 - 2.25).map(|x| {
        let body = Body::dynamic().mass(4.0).linear_damping(2.0).angular_damping(2.0);
        (x, game.world.spawn((Transform::at(x, 0.0, 0.0), body, plank.clone())))
    }));
    for z in [-0.6, 0.6] {
        let rope = SoftBody::rope(&[[-2.75, 0.0, z], [2.75, 0.0, z]]).segments(44).mass(8.0).stiffness(6e5).mask(0);
        let held = planks.iter().map(|&(x, it)| Pin::within([x - 0.14, -1.0, -1.0], [x + 0.14, 1.0, 1.0]).to(it));
        game.world.spawn((rope, Pins(held.chain([0, 44].map(Pin::node)).collect())));
    }
    let walker = game.world.spawn((Transform::at(-3.5, 0.05, 0.0), Walker::new()));
    game.run(180);
    let (unloaded, mut lowest) = (game.transform(planks[5].1).position.y, 0.0_f32);
    game.sim.walk(walker, [1.5, 0.0, 0.0]).unwrap();
    for _ in 0..300 {
        game.run(1);
        lowest = lowest.min(game.transform(planks[5].1).position.y);
    }
    assert!(lowest < unloaded - 0.04, "it sags from {unloaded} to {lowest}");
    assert!(game.transform(walker).position.distance(Vec3::new(4.0, 0.03, 0.0)) < 0.5, "{:?}", game.transform(walker));
}

#[test]
fn a_tarp_catches_a_limp_ragdoll_and_drops_it_when_its_pins_are_taken_out() {
    let mut game = Game::new();
    let tarp = game.tarp(0.0, |tarp| tarp.linear_damping(1.0));
    let doll = game.world.spawn((Transform::at(0.0, 0.5, 0.0), Actor::mannequin().idle().ragdoll(Mode::Limp)));
    let lowest = |game: &Game| game.joints(doll)[1..].iter().map(|it| it.position.y).fold(f32::MAX, f32::min);
    game.run(300);
    assert!((-0.7..-0.05).contains(&lowest(&game)), "{}", lowest(&game));
    game.world.remove_one::<Pins>(tarp).unwrap();
    game.run(90);
    assert!(lowest(&game) < -3.0);
}

#[test]
fn a_rope_goes_with_the_hand_that_holds_it_and_falls_when_the_character_is_gone() {
    let (mut game, actor) = (Game::new(), Actor::mannequin());
    let hero = game.world.spawn((actor.walking(),));
    let rig = sinew::rig::Rig::detect(&actor.model).unwrap();
    let hand = rig.map().unwrap().joint(sinew::rig::Bone::Hand(sinew::rig::Side::Right)).unwrap();
    game.run(30);
    let place = |game: &Game| game.sim.joint_pose(hero, hand).unwrap().position;
    let rope = SoftBody::rope(&[Vec3::ZERO, Vec3::NEG_Y * 0.6]).segments(6).stiffness(1e4);
    let rope =
        game.world.spawn((Transform::from_position(place(&game)), rope, Pins(vec![Pin::node(0).to_bone(hero, hand)])));
    for _ in 0..120 {
        let before = place(&game);
        game.run(1);
        // Bones are posed after the solve, so a pin goes on from where its bone was a step ago.
        assert!(game.nodes(rope)[0].distance(place(&game)) < 1.1 * before.distance(place(&game)) + 0.01);
    }
    assert!(game.middle(rope).z > 2.0);
    let rising = |game: &Game| game.sim.soft_body(rope).unwrap().velocity().y;
    let before = rising(&game);
    game.world.despawn(hero).unwrap();
    game.run(60);
    assert_near(rising(&game), before - GRAVITY, 0.01);
    assert_eq!(game.world.get::<&Pins>(rope).unwrap().0, []);
}

#[test]
fn a_solid_floats_as_deep_as_its_density_says() {
    for density in [300.0, 700.0] {
        let mut game = Game::new();
        game.world.spawn((Sea::new().build().unwrap(),));
        let raft = SoftBody::solid(&Shape::cuboid([1.0, 0.2, 1.0]).unwrap()).cell(0.1).density(density);
        let raft = game.world.spawn((raft.linear_damping(2.0),));
        game.run(480);
        assert_near(game.middle(raft).y, 0.2 - 0.4 * density / 1025.0, 0.015);
    }
}

#[test]
fn velocities_impulses_blasts_and_teleports_move_one() {
    let mut game = Game::new();
    let cube =
        game.world.spawn((jelly().mass(10.0).gravity_scale(0.0), Velocity { linear: Vec3::X, angular: Vec3::ZERO }));
    game.run(60);
    assert!(game.middle(cube).distance(Vec3::X) < 1e-3);
    game.sim.apply_impulse(cube, [-10.0, 20.0, 0.0]).unwrap();
    game.run(60);
    assert!(game.middle(cube).distance(Vec3::new(1.0, 2.0, 0.0)) < 1e-3);
    assert!(game.world.get::<&Velocity>(cube).unwrap().linear.distance(Vec3::Y * 2.0) < 1e-3);
    game.sim.teleport(cube, [0.0, 0.0, 9.0]).unwrap();
    assert!(game.middle(cube).distance(Vec3::Z * 9.0) < 1e-3);
    game.sim.explode([0.0, 0.0, 8.0], 3.0, 20.0, &Filter::new()).unwrap();
    assert!(game.sim.soft_body(cube).unwrap().velocity().z > 1.0);
}

#[test]
fn a_ray_hits_one_and_a_landing_and_a_tear_raise_events() {
    let mut game = Game::with_floor();
    let cube = game.world.spawn((Transform::at(9.0, 1.25, 0.0), jelly().events(true)));
    let tarp = game.tarp(3.0, |tarp| tarp.tear_strain(0.05));
    game.world.spawn((Transform::at(0.0, 6.0, 0.0), Body::dynamic().mass(2000.0), crate::game::cube()));
    game.sync();
    let hit = game.sim.cast_ray([9.0, 5.0, 0.1], Vec3::NEG_Y, 9.0, &Filter::new()).unwrap().unwrap();
    assert_eq!(hit.entity, cube);
    assert_near(hit.distance, 3.5, 0.01);
    let events = Vec::from_iter((0..90).flat_map(|_| (game.run(1), game.sim.events().to_vec()).1));
    assert!(events.iter().any(|it| matches!(it.kind, EventKind::Tore { entity, .. } if entity == tarp)));
    let landing =
        events.iter().find_map(|it| if let EventKind::Hit(touch) = it.kind { Some(touch) } else { None }).unwrap();
    assert_eq!(landing.entities[0], cube);
    assert_near(landing.speed, (2.0 * GRAVITY).sqrt(), 0.2);
}

#[test]
fn rolling_back_at_every_step_changes_nothing_and_bytes_bring_all_to_an_empty_world() {
    let build = || {
        let mut game = Game::with_floor();
        game.tarp(1.5, |tarp| tarp.tear_strain(0.04).events(true));
        game.world.spawn((Transform::at(0.3, 3.0, 0.0), Body::dynamic().mass(600.0), cube()));
        game.world.spawn((Transform::at(-1.0, 2.5, 1.0), jelly().yield_strain(0.05)));
        game.world.spawn((Transform::at(1.2, 2.5, -1.0), SoftBody::balloon(&Shape::sphere(0.3).unwrap()).cell(0.15)));
        let load = game.drop_at([5.0, 2.5, 0.0], cube());
        let rope = SoftBody::rope(&[[4.0, 5.0, 0.0], [5.0, 3.0, 0.0]]).segments(8).mass(4.0);
        game.world.spawn((StableId(99), rope, Pins(vec![Pin::node(0), Pin::node(8).to(load)])));
        game.sync();
        game
    };
    let play = |game: &mut Game| {
        match (game.sim.steps(), game.sim.entity(StableId(99))) {
            (20, Some(rope)) => game.sim.reel(rope, 1.0).unwrap(),
            (70, Some(rope)) => game.world.despawn(rope).unwrap(),
            _ => {}
        }
        game.run(1);
    };
    let (mut straight, mut rolled, mut history) = (build(), build(), Vec::new());
    for step in 1..=90_usize {
        history.push(rolled.save());
        play(&mut straight);
        play(&mut rolled);
        let past = &history[step.saturating_sub(3)];
        if step % 20 == 0 {
            rolled = Game::new();
            rolled.sim.restore(&mut rolled.world, &Snapshot::from_bytes(&past.to_bytes()).unwrap()).unwrap();
        } else {
            rolled.sim.restore(&mut rolled.world, past).unwrap();
        }
        while rolled.sim.steps() < step as u64 {
            play(&mut rolled);
        }
        assert_eq!(straight.hash(), rolled.hash(), "at step {step}");
    }
}

#[test]
fn a_pin_that_holds_nothing_and_a_body_on_the_same_entity_are_refused() {
    let mut game = Game::new();
    let lost = game.world.spawn((square(1.0), Pins(vec![Pin::within([5.0; 3], [6.0; 3])])));
    assert!(game.sim.sync(&mut game.world).unwrap_err().to_string().contains("pin"));
    assert!(game.sim.soft_body(lost).is_err());
    game.world.spawn((jelly(), Body::dynamic(), cube()));
    assert!(game.sim.sync(&mut game.world).unwrap_err().to_string().contains("an entity of its own"));
}

#[test]
fn an_entitys_state_brings_its_nodes_to_another_simulation() {
    let build = |body: SoftBody| {
        let mut game = Game::with_floor();
        let entity = game.world.spawn((StableId(7), Transform::at(0.0, 1.0, 0.0), body));
        game.sync();
        (game, entity)
    };
    let [(mut server, sent), (mut client, received), (mut other, unlike)] = [jelly(), jelly(), square(1.0)].map(build);
    server.run(25);
    let stored =
        Snapshot::from_bytes(&server.save().to_bytes()).unwrap().entities().into_iter().find(|it| it.0 == StableId(7));
    for state in [server.sim.entity_state(&server.world, sent).unwrap(), stored.unwrap().1] {
        client.run(3);
        client.sim.set_entity_state(&mut client.world, received, &state).unwrap();
        assert_eq!(client.nodes(received), server.nodes(sent));
        assert!(other.sim.set_entity_state(&mut other.world, unlike, &state).is_err());
    }
    server.run(20);
    client.run(20);
    assert_eq!(client.nodes(received), server.nodes(sent));
}

#[test]
fn ground_that_a_component_or_a_call_raises_lifts_a_sheet() {
    let terrain = |height: f32| Collider::new(Shape::heightfield(&[height; 9], 3, [8.0; 2]).unwrap());
    let mut game = Game::new();
    let ground = game.world.spawn((Transform::default(), terrain(0.0)));
    let sheet = game.world.spawn((Transform::at(0.0, 0.01, 0.0), square(1.0)));
    game.run(60);
    game.world.insert_one(ground, terrain(0.3)).unwrap();
    game.run(30);
    assert_near(game.middle(sheet).y, 0.305, 1e-3);
    game.sim.set_collider(ground, 0, terrain(0.32)).unwrap();
    game.run(30);
    assert_near(game.middle(sheet).y, 0.325, 1e-3);
}
