//! A push that is accepted moves whatever the entity is.

use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Error, Mode, Simulation, Transform, Velocity, Walker};

use crate::game::{Game, STEP, assert_near};
use crate::live_characters::playing;

/// A limp mannequin in free fall, with its mass.
fn falling(has_walker: bool) -> (Game, Entity, f32) {
    let mut game = Game::new();
    let man = game.world.spawn((playing("idle").ragdoll(Mode::Limp), Velocity::default()));
    if has_walker {
        game.world.insert_one(man, Walker::new()).unwrap();
    }
    game.run(5);
    let mass = game.sim.ragdoll(man).unwrap().mass(game.sim.anatomy(man).unwrap());
    (game, man, mass)
}

#[test]
fn a_limp_ragdoll_takes_the_whole_momentum_of_every_kind_of_push() {
    type Push = fn(&mut Simulation, Entity, Vec3, f32) -> Result<(), Error>;
    let pushes: [Push; 5] = [
        |sim, man, momentum, _| sim.apply_impulse(man, momentum),
        |sim, man, momentum, _| sim.apply_impulse_at(man, momentum, [0.0, 1.5, 0.0]),
        |sim, man, momentum, _| sim.apply_force(man, momentum / STEP),
        |sim, man, momentum, _| sim.apply_force_at(man, momentum / STEP, [0.0, 1.0, 0.0]),
        |sim, man, momentum, mass| sim.set_velocity(man, sim.velocity(man)?.linear + momentum / mass),
    ];
    for (push, has_walker, direction) in
        pushes.into_iter().flat_map(|it| [(it, true, Vec3::X), (it, false, Vec3::NEG_Z)])
    {
        let (mut game, man, mass) = falling(has_walker);
        push(&mut game.sim, man, direction * 120.0, mass).unwrap();
        game.run(10);
        assert_near(game.read::<Velocity>(man).linear.dot(direction), 120.0 / mass, 0.03);
    }
}

#[test]
fn a_standing_character_is_moved_by_a_light_impulse_and_felled_by_a_hard_one() {
    for (impulse, falls) in [(160.0, false), (600.0, true)] {
        let mut game = Game::with_floor();
        let man = game.world.spawn((playing("idle").ragdoll(Mode::Animated), Walker::new()));
        game.run(5);
        game.sim.apply_impulse(man, Vec3::X * impulse).unwrap();
        game.run(30);
        assert_eq!(game.sim.ragdoll(man).unwrap().is_down(), falls);
        // The ground brakes a walker of 80 kg from 2 m/s at 10 m/s².
        assert!(game.transform(man).position.x > 0.17);
    }
}

#[test]
fn a_walker_takes_a_velocity_from_its_component() {
    let mut game = Game::with_floor();
    let walker = game.world.spawn((Transform::IDENTITY, Walker::new().velocity([2.0, 0.0, 0.0]), Velocity::default()));
    game.run(30);
    game.write(walker, |velocity: &mut Velocity| velocity.linear.y = 4.905);
    game.run(30);
    assert!(game.transform(walker).position.abs_diff_eq(Vec3::new(2.0, 4.905 * 0.25, 0.0), 0.05));
    game.write(walker, |velocity: &mut Velocity| velocity.angular.y = 1.0);
    assert!(game.refusal().to_string().contains("spin"));
}

#[test]
fn a_character_with_nothing_to_push_says_so() {
    let mut game = Game::new();
    let [ghost, puppet] = [playing("idle"), playing("idle").ragdoll(Mode::Animated)].map(|it| game.world.spawn((it,)));
    game.run(1);
    assert!(game.sim.apply_impulse(ghost, Vec3::X).is_err());
    assert!(game.sim.apply_force(puppet, Vec3::X).is_err() && game.sim.set_velocity(puppet, Vec3::X).is_err());
}
