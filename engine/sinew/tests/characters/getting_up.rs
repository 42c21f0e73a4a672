//! Getting up where it is awkward.

use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Body, Collider, Mode, Shape, Transform, Walker};

use crate::Actor;
use crate::game::{Game, assert_near};

impl Game {
    fn fell(&mut self, with: impl sinew::hecs::DynamicBundle) -> Entity {
        let hero = self.world.spawn((Actor::mannequin().idle().ragdoll(Mode::Animated),));
        self.world.insert(hero, with).unwrap();
        self.run(5);
        self.sim.strike(hero, None, [400.0, 0.0, 0.0], None).unwrap();
        hero
    }

    fn place_of(&self, hero: Entity, joint: &str) -> Vec3 {
        self.joints(hero)[humanoid::model().skeleton().joint(joint).unwrap()].position
    }

    /// Runs while the character is rising, or while it is not, and gives the hips' place after each step.
    fn while_rising_is(&mut self, hero: Entity, rising: bool) -> Vec<Vec3> {
        let mut hips = Vec::new();
        while self.sim.ragdoll(hero).unwrap().is_rising() == rising {
            assert!(hips.len() < 600, "it takes over ten seconds");
            self.run(1);
            hips.push(self.place_of(hero, "hips"));
        }
        hips
    }
}

#[test]
fn it_gets_up_on_a_moving_deck_and_on_a_belt() {
    let deck = Collider::new(Shape::cuboid([50.0, 0.5, 50.0]).unwrap());
    for (body, collider) in
        [(Body::kinematic().velocity(Vec3::Z), deck.clone()), (Body::fixed(), deck.surface_velocity(Vec3::Z))]
    {
        let mut game = Game::new();
        game.world.spawn((Transform::at(0.0, -0.5, 0.0), body, collider));
        let hero = game.fell((Walker::new(),));
        game.while_rising_is(hero, false);
        let hips = game.while_rising_is(hero, true);
        assert_near(hips[hips.len() - 1].z - hips[0].z, hips.len() as f32 / 60.0, 0.6);
    }
}

#[test]
fn under_a_roof_it_crouches_or_slides_out_and_never_sinks() {
    for (underside, ends_at) in [(1.5, 0.0), (0.9, 1.0)] {
        let mut game = Game::with_floor();
        let hero = game.fell((Walker::new(),));
        game.run(50);
        game.block([0.0, underside + 0.05, 0.0], [20.0, 0.05, 20.0]);
        game.while_rising_is(hero, false);
        assert!(game.while_rising_is(hero, true).iter().all(|hips| hips.y > 0.05), "{underside}");
        assert_near(game.sim.pose(hero).unwrap().position.y, ends_at, 0.01);
    }
}

#[test]
fn it_gets_up_where_it_lies_whatever_its_body_or_walker_wants() {
    for has_walker in [false, true] {
        let mut game = Game::with_floor();
        let hero = if has_walker {
            game.fell((Walker::new().velocity(Vec3::Z * 3.0),))
        } else {
            game.fell((Body::kinematic(),))
        };
        let lying = *game.while_rising_is(hero, false).last().unwrap();
        let hips = game.while_rising_is(hero, true);
        assert!(lying.x > 1.0 && hips.iter().all(|hips| (*hips - lying).with_y(0.0).length() < 0.7), "{hips:?}");
    }
}

#[test]
fn rising_keeps_the_animators_time() {
    let steps = [1.0, 2.0].map(|speed| {
        let mut game = Game::with_floor();
        let hero = game.fell(());
        game.while_rising_is(hero, false);
        game.sim.animator_mut(hero).unwrap().set_speed(speed).unwrap();
        game.while_rising_is(hero, true).len() as f32
    });
    assert_near(steps[1], steps[0] / 2.0, 2.0);
}

#[test]
fn a_respawn_ends_the_clip() {
    let mut game = Game::with_floor();
    let hero = game.fell(());
    game.while_rising_is(hero, false);
    game.sim.set_mode(hero, Mode::Animated).unwrap();
    game.run(50);
    assert!(game.place_of(hero, "head").y > 1.5);
}

#[test]
fn its_own_state_changes_nothing() {
    let mut game = Game::with_floor();
    let hero = game.world.spawn((Actor::mannequin().idle(), Walker::new()));
    game.run(60);
    let (before, state) = (game.hash(), game.sim.entity_state(&game.world, hero).unwrap());
    game.sim.set_entity_state(&mut game.world, hero, &state).unwrap();
    assert_eq!(game.hash(), before);
}
