//! A character has a person's mass and strength, whatever its mode.

use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Anatomy, Attachment, Body, Collider, Isometry, Mode, Shape, Transform, Walker};

use crate::game::{Game, STEP, assert_near};
use crate::{Actor, on_every_actor};

const G: f32 = 9.81;

impl Game {
    fn prop(&mut self, centre: [f32; 3], half_extents: [f32; 3], mass: f32) -> Entity {
        let shape = Collider::new(Shape::cuboid(half_extents).unwrap());
        self.world.spawn((Transform::from_position(centre), Body::dynamic().mass(mass), shape))
    }

    fn top_speed(&mut self, body: Entity, steps: usize) -> f32 {
        let speeds = (0..steps).map(|_| {
            self.run(1);
            self.sim.state(body).unwrap().velocity.length()
        });
        speeds.fold(0.0, f32::max)
    }
}

#[test]
fn a_runner_kicks_a_box_away_but_does_not_move_a_car() {
    for (mode, walks) in [(Mode::Animated, false), (Mode::Animated, true), (Mode::Powered, true)] {
        // The car's friction is 7 kN.
        for (half, mass, speeds) in [(0.2, 2.0, 1.0..12.0), (0.8, 1200.0, 0.0..0.35)] {
            let mut game = Game::with_floor();
            let hero = game.world.spawn((Actor::mannequin().running().ragdoll(mode),));
            if walks {
                game.world.insert_one(hero, Walker::new()).unwrap();
            }
            let prop = game.prop([0.0, half, 3.0], [half; 3], mass);
            let speed = game.top_speed(prop, 120);
            assert!(speeds.contains(&speed), "{mode:?} {walks} {mass} kg: {speed} m/s");
        }
    }
}

#[test]
fn under_a_car_it_stays_down_and_says_so_until_the_car_has_gone() {
    let mut game = Game::with_floor();
    let hero = game.world.spawn((Actor::mannequin().idle().ragdoll(Mode::Animated), Walker::new()));
    game.run(5);
    game.sim.strike(hero, None, [0.0, 0.0, -300.0], None).unwrap();
    game.run(50);
    let lying = game.sim.pose(hero).unwrap().position;
    let car = game.prop([lying.x, 1.0, lying.z], [1.5, 0.5, 2.0], 1200.0);
    game.run(90);
    assert!(game.top_speed(car, 600) < 0.5);
    let ragdoll = game.sim.ragdoll(hero).unwrap();
    assert!(ragdoll.is_pinned() && game.sim.pose(car).unwrap().position.y < 0.9);

    game.world.despawn(car).unwrap();
    game.run(400);
    let ragdoll = game.sim.ragdoll(hero).unwrap();
    assert!(!ragdoll.is_pinned() && !ragdoll.is_down() && !ragdoll.is_rising());
}

#[test]
fn it_weighs_the_same_on_a_spring_standing_or_lying() {
    for mode in [Mode::Animated, Mode::Powered, Mode::Limp] {
        let mut game = Game::new();
        let body = Body::dynamic().mass(20.0).gravity_scale(0.0).locked_rotation([true; 3]);
        let deck = Collider::new(Shape::cuboid([4.0, 0.1, 4.0]).unwrap());
        let deck = game.world.spawn((Transform::at(0.0, -0.1, 0.0), body, deck));
        game.world.spawn((Actor::mannequin().idle().foot_ik(true).ragdoll(mode), Walker::new()));
        game.run(1);
        let (stiffness, mut sag) = (4000.0, 0.0);
        for _ in 0..400 {
            sag = -0.1 - game.sim.pose(deck).unwrap().position.y;
            game.sim
                .apply_force(deck, Vec3::Y * stiffness * sag - 400.0 * game.sim.state(deck).unwrap().velocity)
                .unwrap();
            game.run(1);
        }
        assert_near(stiffness * sag / G, 60.0, 1.5);
    }
}

#[test]
fn walker_and_ragdoll_have_one_mass() {
    let weighed = Anatomy::fit(&humanoid::model()).unwrap().weighing(90.0).unwrap();
    let man = Actor::mannequin().idle().ragdoll(Mode::Powered);
    let cases = [
        (man.clone(), Walker::new(), 60.0),
        (man.clone().anatomy(&weighed), Walker::new(), 90.0),
        (man, Walker::new().mass(70.0), 70.0),
    ];
    for (character, walker, mass) in cases {
        let mut game = Game::with_floor();
        let hero = game.world.spawn((character, walker));
        game.run(2);
        let parts = game.sim.ragdoll(hero).unwrap().bodies().map(|body| game.sim.physics().mass(body).unwrap());
        assert_near(parts.sum(), mass, 0.1);
        assert_near(game.sim.walker(hero).unwrap().mass, mass, 0.1);
    }
}

fn weighs_as_a_person(actor: &Actor) {
    let mut game = Game::with_floor();
    let place = Transform::default().scaled([1.8 / actor.height(); 3]);
    let hero = game.world.spawn((place, actor.idle().ragdoll(Mode::Animated), Walker::new()));
    game.run(2);
    let mass = game.sim.walker(hero).unwrap().mass;
    assert!((59.5..=100.0).contains(&mass), "{}: {mass} kg", actor.name);
}
on_every_actor!(at_a_height_of_180_cm_it_has_60_to_100_kg, weighs_as_a_person);

#[test]
fn a_sword_in_a_limp_hand_lies_on_the_floor_and_a_swung_one_cannot_move_a_car() {
    let hand = humanoid::model().skeleton().joint("right_hand").unwrap();
    let arm = |game: &mut Game, hero: Entity| {
        let blade = Collider::new(Shape::capsule(0.02, 0.5).unwrap());
        let grip = Isometry::new([0.0, 0.0, 0.5], sinew::math::rotation_about(Vec3::X, std::f32::consts::FRAC_PI_2));
        game.world.spawn((Attachment::to(hero).bone(hand).offset(grip), blade))
    };
    for way in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let mut game = Game::with_floor();
        let hero = game.world.spawn((Actor::mannequin().idle().ragdoll(Mode::Animated), Walker::new()));
        let sword = arm(&mut game, hero);
        game.run(5);
        game.sim.strike(hero, None, way * 300.0, None).unwrap();
        while game.sim.ragdoll(hero).unwrap().is_down() && !game.sim.ragdoll(hero).unwrap().is_rising() {
            game.run(1);
            let pose = game.sim.pose(sword).unwrap();
            let lowest = pose.position.y - 0.5 * (pose.rotation * Vec3::Y).y.abs();
            assert!(lowest > -0.03, "{way}: {lowest}");
        }
    }
    let mut game = Game::with_floor();
    let hero = game.world.spawn((Actor::mannequin().running().ragdoll(Mode::Animated), Walker::new()));
    arm(&mut game, hero);
    let car = game.prop([0.0, 0.8, 4.0], [0.8; 3], 1200.0);
    assert!(game.top_speed(car, (2.0 / STEP) as usize) < 0.35);
}
