//! What projectiles and blasts do to a character, and its walker and ragdoll coming and going.

use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Body, Character, Collider, EventKind, Filter, Mode, Shape, Transform, Walker};

use crate::Actor;
use crate::game::{Game, assert_near};

impl Game {
    fn hero(&mut self, mode: Mode, walks: bool) -> Entity {
        let hero = self.world.spawn((Actor::mannequin().idle().ragdoll(mode),));
        if walks {
            self.world.insert_one(hero, Walker::new()).unwrap();
        }
        self.run(5);
        hero
    }

    fn shoot(&mut self, mass: f32, speed: f32) {
        let body = Body::dynamic().mass(mass).velocity(Vec3::Z * speed).gravity_scale(0.0).events(true);
        self.world.spawn((Transform::at(0.0, 1.3, -2.0), body, Collider::new(Shape::sphere(0.15).unwrap())));
    }

    fn is_down(&self, hero: Entity) -> bool {
        self.sim.ragdoll(hero).unwrap().is_down()
    }

    fn momentum(&self, hero: Entity) -> Vec3 {
        let parts = self.sim.ragdoll(hero).unwrap().bodies().zip(self.sim.anatomy(hero).unwrap().parts());
        parts.map(|(body, part)| self.sim.physics().state(body).unwrap().velocity * part.mass).sum()
    }
}

#[test]
fn a_heavy_shot_knocks_down_with_or_without_a_walker_and_a_light_one_does_not() {
    for (mode, walks) in [(Mode::Animated, true), (Mode::Powered, true), (Mode::Animated, false)] {
        for (mass, speed, falls) in [(25.0, 30.0, true), (1000.0, 20.0, true), (5.0, 150.0, true), (2.0, 10.0, false)] {
            let mut game = Game::with_floor();
            let (hero, mut is_told) = (game.hero(mode, walks), false);
            game.shoot(mass, speed);
            for _ in 0..20 {
                game.run(1);
                let is_hit = |kind: &EventKind| matches!(kind, EventKind::Hit(touch) if touch.entities.contains(&hero));
                is_told |= game.sim.events().iter().any(|event| is_hit(&event.kind));
            }
            assert_eq!((game.is_down(hero), is_told), (falls, true), "{mode:?} {walks} {mass} kg");
        }
    }
}

#[test]
fn a_shot_through_the_walker_counts_once() {
    let mut game = Game::with_floor();
    let hero = game.hero(Mode::Animated, true);
    game.shoot(25.0, 30.0);
    while !game.is_down(hero) {
        game.run(1);
    }
    // The ball and the walker of 60 kg go on together, and the ground brakes them a little.
    let speed = game.momentum(hero).z / game.sim.anatomy(hero).unwrap().mass();
    assert_near(speed, 25.0 * 30.0 / (25.0 + 60.0), 0.5);
}

#[test]
fn a_blast_strikes_a_ragdoll_once_in_every_mode() {
    for mode in [Mode::Animated, Mode::Powered, Mode::Limp] {
        let mut game = Game::with_floor();
        let hero = game.hero(mode, false);
        let (before, centre) = (game.momentum(hero), Vec3::new(0.0, 1.0, -1.0));
        let distance = game.sim.closest_point(centre, 5.0, &Filter::new().fixed(false)).unwrap().unwrap().distance;
        game.sim.explode(centre, 5.0, 600.0, &Filter::new()).unwrap();
        assert_near((game.momentum(hero) - before).length(), 600.0 * (1.0 - distance / 5.0), 2.0);
        assert!(game.is_down(hero));
    }
}

#[test]
fn a_filter_can_leave_out_a_whole_character() {
    for walks in [false, true] {
        let mut game = Game::with_floor();
        let hero = game.hero(Mode::Animated, walks);
        let below = |filter| game.sim.cast_ray([0.0, 3.0, 0.0], Vec3::NEG_Y, 9.0, &filter).unwrap().unwrap();
        assert_eq!(below(Filter::new()).entity, hero);
        assert_eq!(below(game.sim.filter_without(hero).unwrap()).distance, 3.0);
    }
}

#[test]
fn a_fallen_character_takes_its_walker_along_and_leaves_it_behind() {
    let mut game = Game::with_floor();
    let hero = game.hero(Mode::Animated, true);
    game.sim.strike(hero, None, [0.0, 0.0, 600.0], None).unwrap();
    game.run(40);
    let (lying, state) = (game.sim.pose(hero).unwrap().position, game.sim.walker_state(hero).unwrap());
    assert!(lying.z > 2.0 && state.feet() == lying && state.ground().is_none());

    _ = game.world.remove_one::<Character>(hero).unwrap();
    game.sync();
    game.sim.walk(hero, Vec3::X).unwrap();
    game.run(60);
    assert!(game.sim.pose(hero).unwrap().position.abs_diff_eq(lying.with_y(0.0) + Vec3::X, 0.01));

    game.world.insert_one(hero, Actor::mannequin().idle().ragdoll(Mode::Powered)).unwrap();
    game.run(60);
    assert!(!game.is_down(hero) && game.sim.pose(hero).unwrap().position.x > lying.x + 1.99);
}

#[test]
fn a_walker_that_comes_later_passes_through_the_ragdoll() {
    for mode in [Mode::Animated, Mode::Powered] {
        let mut game = Game::with_floor();
        let hero = game.hero(mode, false);
        for _ in 0..2 {
            game.world.insert_one(hero, Walker::new()).unwrap();
            game.run(30);
            assert!(game.sim.pose(hero).unwrap().position.length() < 1e-3 && !game.is_down(hero));
            _ = game.world.remove_one::<Walker>(hero).unwrap();
            game.run(1);
        }
    }
}

#[test]
fn facing_turns_the_short_way_at_its_rate_and_rolls_back() {
    let mut game = Game::with_floor();
    let hero = game.world.spawn((Actor::mannequin().walking(), Walker::new()));
    game.sync();
    game.sim.face(hero, [-1.0, 5.0, -1.0], 3.0).unwrap();
    let saved = sinew::Snapshot::from_bytes(&game.save().to_bytes()).unwrap();
    game.sim.steer(hero, 1.0).unwrap();
    game.sim.restore(&mut game.world, &saved).unwrap();
    for heading in [-1.5, -135f32.to_radians(), -135f32.to_radians()] {
        game.run(30);
        let forward = game.sim.pose(hero).unwrap().rotation * Vec3::Z;
        assert_near(sinew::math::atan2(forward.x, forward.z), heading, 1e-3);
    }
    assert!(game.sim.face(hero, Vec3::NAN, 1.0).is_err() && game.sim.face(hero, Vec3::X, -1.0).is_err());
}
