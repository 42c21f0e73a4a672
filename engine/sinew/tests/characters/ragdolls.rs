use sinew::anim::{Layer, State, humanoid};
use sinew::glam::{Quat, Vec3};
use sinew::hecs::Entity;
use sinew::{
    Anatomy, Body, Character, Collider, Graph, Isometry, Mode, RagdollSettings, Random, Segment, Shape, Transform,
    Walker, math,
};

use crate::game::{Game, STEP};
use crate::{Actor, on_every_actor};

fn degrees(a: Quat, b: Quat) -> f32 {
    math::rotation_to_vector(a * b.conjugate()).length().to_degrees()
}

impl Game {
    fn parts(&self, entity: Entity) -> Vec<Isometry> {
        self.sim.ragdoll(entity).unwrap().bodies().map(|body| self.sim.physics().state(body).unwrap().pose).collect()
    }

    /// The mean over the joints of the angle between the bodies and the animation, and how far the root is from it.
    fn tracking_error(&self, entity: Entity) -> (f32, f32) {
        let (actual, targets): (_, Vec<_>) =
            (self.parts(entity), self.sim.ragdoll(entity).unwrap().targets().collect());
        let errors = self.sim.anatomy(entity).unwrap().parts().iter().enumerate().map(|(index, part)| {
            let bend = |frames: &[Isometry]| {
                part.parent.map_or(frames[0], |it| frames[it].inverse_mul(&frames[index])).rotation
            };
            degrees(bend(&actual), bend(&targets))
        });
        (errors.sum::<f32>() / actual.len() as f32, actual[0].position.distance(targets[0].position))
    }

    fn centre_of_mass(&self, entity: Entity) -> Vec3 {
        let (anatomy, frames) = (self.sim.anatomy(entity).unwrap(), self.parts(entity));
        let moments = anatomy
            .parts()
            .iter()
            .zip(frames)
            .map(|(part, frame)| frame.transform_point(part.capsule.centre()) * part.mass);
        moments.sum::<Vec3>() / anatomy.mass()
    }

    fn mass(&self, entity: Entity) -> f32 {
        self.sim.ragdoll(entity).unwrap().mass(self.sim.anatomy(entity).unwrap())
    }
}

/// `actors` are each a character and its scale.
fn tumble(actors: &[(Character, f32)], count: usize) {
    let (mut game, mut random) = (Game::with_floor(), Random::new(1));
    game.stairs(0.0, 14, 0.2, 0.28);
    let drop = |index: usize| {
        let (character, scale) = &actors[index % actors.len()];
        let place = Transform::at(
            (index % 5) as f32 * 2.0 - 4.0,
            3.2 + (index / 10) as f32 * 0.9,
            1.6 + (index / 5 % 2) as f32 * 1.9,
        );
        let lying = math::rotation_about(Vec3::Y, random.between(-0.4, 0.4)) * math::rotation_about(Vec3::X, -1.3);
        game.world.spawn((place.rotated(lying).scaled([*scale; 3]), character.clone().ragdoll(Mode::Limp)))
    };
    let all: Vec<Entity> = (0..count).map(drop).collect();
    let (mut gap, mut excess, mut steps) = (0.0_f32, 0.0_f32, 0);
    while steps == 0
        || (steps < 600 && !all.iter().all(|&it| game.sim.ragdoll(it).unwrap().is_asleep(game.sim.physics())))
    {
        game.run(1);
        steps += 1;
        let physics = game.sim.physics();
        gap = physics.joints().map(|joint| physics.joint_state(joint).unwrap().offset.length()).fold(gap, f32::max);
        // Limits start wide enough for the pose in which a body went limp, and close within half a second.
        for &entity in all.iter().filter(|_| steps > 30) {
            let frames = game.parts(entity);
            for (part, frame) in game.sim.anatomy(entity).unwrap().parts().iter().zip(&frames).skip(1) {
                excess = excess
                    .max(part.limits.excess(frames[part.parent.unwrap()].inverse_mul(frame).rotation).to_degrees());
            }
        }
    }
    println!(
        "{count} ragdolls: gap {:.1} mm, limits passed by {excess:.1}°, asleep after {:.1} s",
        1e3 * gap,
        steps as f32 * STEP
    );
    assert!(gap < 0.01 && excess < 5.0 && steps < 600);
    assert!(all.iter().all(|&entity| (0.0..4.5).contains(&game.parts(entity)[0].position.y)));
}

#[test]
fn limp_mannequins_tumble_down_stairs_and_sleep() {
    tumble(&[(Actor::mannequin().idle(), 1.0)], 30);
}

#[test]
#[ignore = "needs ../shared"]
fn a_hundred_real_ragdolls_tumble_down_stairs_and_sleep() {
    let [library, knight, cesium] = Actor::real().each_ref().map(Actor::idle);
    let fox = Actor::load("Fox.glb", ["Survey"; 3].map(Some)).idle();
    tumble(&[(library, 1.0), (knight, 0.7), (cesium, 1.0), (fox, 0.008)], 100);
}

fn tracks_and_recovers(actor: &Actor) {
    for scale in [1.0, 0.5, 3.0] {
        let mut game = Game::with_floor();
        let hero = game.world.spawn((Transform::IDENTITY.scaled([scale; 3]), actor.walking().ragdoll(Mode::Powered)));
        let watch = |game: &mut Game, steps: usize| {
            let step = |_| (game.run(1), game.tracking_error(hero)).1;
            let errors: Vec<(f32, f32)> = (0..steps).map(step).collect();
            (
                errors.iter().map(|it| it.0).sum::<f32>() / steps as f32,
                errors.iter().map(|it| it.1 / scale).fold(0.0, f32::max),
            )
        };
        watch(&mut game, 30);
        let walking = watch(&mut game, 150);
        game.sim.strike(hero, None, Vec3::X * 2.0 * scale.sqrt() * game.mass(hero), None).unwrap();
        let (shoved, after) = (watch(&mut game, 60), watch(&mut game, 30));
        println!(
            "{} at {scale}: (degrees, root's metres) walking {walking:.3?}, shoved {shoved:.3?}, after {after:.3?}",
            actor.name
        );
        assert!(walking.0 < 5.0 && after.0 < 5.0 && shoved.1 > walking.1 + 0.02 && after.1 < walking.1 + 0.01);
    }
}
on_every_actor!(a_powered_ragdoll_tracks_a_walk_and_recovers_from_a_shove, tracks_and_recovers);

#[test]
fn without_help_a_shove_fells_a_powered_ragdoll() {
    let (mut game, settings) = (Game::with_floor(), RagdollSettings::from(Mode::Powered).root_help(0.0));
    let hero = game.world.spawn((Actor::mannequin().idle().ragdoll(settings),));
    game.run(5);
    game.sim.strike(hero, None, [0.0, 0.0, 100.0], None).unwrap();
    game.run(150);
    assert!(game.parts(hero)[0].position.y < 0.4);
}

fn keeps_momentum(actor: &Actor) {
    for steps in [40, 47, 55] {
        // With no floor, nothing but gravity changes it.
        let mut game = Game::new();
        let hero = game.world.spawn((actor.running().ragdoll(Mode::Animated),));
        game.run(steps);
        let stride = |game: &mut Game| {
            let before = game.centre_of_mass(hero);
            game.run(1);
            (game.centre_of_mass(hero) - before) / STEP
        };
        let running = stride(&mut game);
        game.sim.set_mode(hero, Mode::Limp).unwrap();
        let change = (stride(&mut game) + Vec3::Y * 0.5 * 9.81 * STEP - running).length() / running.length();
        println!("{}: velocity changes by {:.1}%", actor.name, 100.0 * change);
        assert!(change < 0.05);
    }
}
on_every_actor!(going_limp_keeps_the_velocity, keeps_momentum);

/// The most by which a joint's step differs from the mean of the steps beside it, in metres and degrees, and when.
fn worst_pop(frames: &[Vec<Isometry>], joints: &[usize]) -> [(f32, usize, usize); 2] {
    let mut worst = [(0.0, 0, 0); 2];
    for (step, four) in frames.windows(4).enumerate() {
        for &joint in joints {
            let moves = [0, 1, 2].map(|it| (four[it][joint], four[it + 1][joint]));
            let moves = moves.map(|(a, b)| [a.position.distance(b.position), degrees(a.rotation, b.rotation)]);
            for kind in 0..2 {
                let pop = moves[1][kind] - 0.5 * (moves[0][kind] + moves[2][kind]);
                worst[kind] = if pop > worst[kind].0 { (pop, step + 2, joint) } else { worst[kind] };
            }
        }
    }
    worst
}

fn falls_and_gets_up(actor: &Actor) {
    for push in [Vec3::Z, Vec3::NEG_Z, Vec3::X] {
        let mut game = Game::with_floor();
        let hero = game.world.spawn((actor.idle().ragdoll(Mode::Animated).foot_ik(true), Walker::new()));
        game.run(10);
        let anatomy = game.sim.anatomy(hero).unwrap().clone();
        let (standing, mut frames) = (game.parts(hero)[0].position.y, vec![game.joints(hero)]);
        let chest = anatomy.parts().iter().find(|part| part.segment == Segment::Chest).unwrap().bone;
        game.sim.strike(hero, Some(chest), push * 5.0 * game.mass(hero), None).unwrap();
        let (mut has_fallen, mut has_risen) = (false, false);
        for _ in 0..540 {
            game.run(1);
            frames.push(game.joints(hero));
            has_fallen |= game.sim.ragdoll(hero).unwrap().is_down();
            has_risen |= game.sim.ragdoll(hero).unwrap().is_rising();
        }
        let joints: Vec<usize> = (0..frames[0].len()).filter(|&joint| anatomy.part_of(joint).is_some()).collect();
        let pop = worst_pop(&frames, &joints);
        println!("{} along {push}: (size, step, joint) {pop:.3?}", actor.name);
        assert!(has_fallen && has_risen && game.sim.ragdoll(hero).unwrap().is_passive());
        assert!(pop[0].0 < 0.05 && pop[1].0 < 15.0);
        assert!(
            (game.parts(hero)[0].position.y - standing).abs() < 0.1
                && game.sim.pose(hero).unwrap().position.dot(push) > 0.5
        );
        assert_eq!(game.sim.walker_state(hero).unwrap().feet(), game.sim.pose(hero).unwrap().position);
    }
}
on_every_actor!(a_hard_hit_knocks_down_and_getting_up_has_no_pop, falls_and_gets_up);

#[test]
fn one_limb_goes_limp_and_comes_back_smoothly() {
    let (mut game, skeleton) = (Game::with_floor(), humanoid::model().skeleton().clone());
    let [arm, left, right] = ["left_upper_arm", "left_hand", "right_hand"].map(|name| skeleton.joint(name).unwrap());
    let hero = game.world.spawn((Character::new(&humanoid::model()).ragdoll(Mode::Animated),));
    game.run(1);
    game.sim.set_part_mode(hero, arm, Mode::Limp, 1.0).unwrap();
    let mut frames: Vec<_> = (0..20).map(|_| (game.run(1), game.joints(hero)).1).collect();
    assert!(frames[19][left].position.y < 1.2 && (frames[19][right].position.y - 1.44).abs() < 1e-4);
    game.sim.set_part_mode(hero, arm, Mode::Animated, 1.0).unwrap();
    frames.extend((0..90).map(|_| (game.run(1), game.joints(hero)).1));
    assert!(worst_pop(&frames, &[left])[0].0 < 0.01 && (frames[109][left].position.y - 1.44).abs() < 1e-3);
}

#[test]
fn a_thrown_ball_moves_the_arm_once_and_tells_the_graph() {
    let (mut game, model) = (Game::new(), humanoid::model());
    let still = Layer::new("body").state(State::new("still", sinew::anim::Motion::rest()));
    let graph = Graph::builder(model.skeleton()).float("hit", 0.0).layer(still).build().unwrap();
    let hero = game.world.spawn((Character::new(&model).graph(&graph).ragdoll(Mode::Animated),));
    let thrown = Body::dynamic().mass(2.0).gravity_scale(0.0).velocity([0.0, 0.0, -8.0]);
    let ball = game.world.spawn((Transform::at(0.6, 1.44, 1.0), thrown, Collider::new(Shape::sphere(0.1).unwrap())));
    let (hand, mut furthest, mut highest) = (model.skeleton().joint("left_hand").unwrap(), 0.0_f32, 0.0_f32);
    let mut lost = Vec::new();
    for _ in 0..150 {
        game.run(1);
        lost.extend(Some(2.0 * (8.0 + game.sim.state(ball).unwrap().velocity.z)).filter(|&impulse| impulse > 0.0));
        furthest = furthest.max(-game.joints(hero)[hand].position.z);
        highest = highest.max(game.sim.animator(hero).unwrap().parameter("hit").unwrap());
    }
    // What the ball loses in the two steps of the impact, against the 4 m/s that knock the whole body down.
    let share = lost[1] / (4.0 * game.mass(hero));
    assert!(furthest > 0.02 && (0.7 * share..1.1 * share).contains(&highest), "{furthest} {highest} {share}");
    assert!(game.sim.state(ball).unwrap().velocity.z > -1.0 && game.joints(hero)[hand].position.z.abs() < 1e-3);
    assert_eq!(game.sim.animator(hero).unwrap().parameter("hit"), Ok(0.0));
}

#[test]
fn bodies_come_and_go_with_their_character() {
    let mut game = Game::new();
    let fitted = Anatomy::fit(&humanoid::model()).unwrap().weighing(50.0).unwrap();
    let anatomy = Anatomy::from_toml("man.toml", &fitted.to_toml(), fitted.skeleton()).unwrap();
    let hero = game.world.spawn((Actor::mannequin().idle().anatomy(&anatomy).ragdoll(Mode::Powered),));
    game.run(2);
    assert!(game.sim.physics().counts().bodies == 16 && (game.mass(hero) - 50.0).abs() < 1e-3);
    let hit = game.sim.cast_ray([0.0, 1.68, 5.0], [0.0, 0.0, -1.0], 9.0, &Default::default()).unwrap().unwrap();
    assert_eq!((hit.entity, hit.joint), (hero, fitted.skeleton().joint("head").ok()));
    game.sim.teleport(hero, [500.0, 0.0, 0.0]).unwrap();
    game.run(2);
    assert!(game.tracking_error(hero).0 < 3.0 && game.parts(hero)[0].position.x > 499.0);
    game.world.despawn(hero).unwrap();
    game.run(1);
    assert_eq!((game.sim.physics().counts().bodies, game.sim.physics().counts().joints), (0, 0));
}

#[test]
fn a_limp_body_floats_with_its_own_weight_of_water() {
    let (mut game, mut sea) = (Game::new(), sinew::Sea::new());
    sea.density = 1500.0;
    game.world.spawn((sea.build().unwrap(),));
    let hero = game.world.spawn((Transform::at(0.0, 0.5, 0.0), Actor::mannequin().idle().ragdoll(Mode::Limp)));
    game.run(900);
    let (mut below, mut volume) = (0.0, 0.0);
    // Each capsule is sampled at random, for the share of it that lies under the surface.
    for (part, frame) in game.sim.anatomy(hero).unwrap().parts().iter().zip(game.parts(hero)) {
        let (capsule, mut random) = (part.capsule.moved(&frame), Random::new(1));
        let bounds = sinew::Aabb::of_points([capsule.from, capsule.to]).grown(capsule.radius);
        let points = (0..20_000).map(|_| random.point(bounds.min, bounds.max));
        let inside: Vec<Vec3> = points.filter(|&point| capsule.distance_to(point) < 0.0).collect();
        below += capsule.volume() * inside.iter().filter(|point| point.y < 0.0).count() as f32 / inside.len() as f32;
        volume += capsule.volume();
    }
    assert!(below < volume && (1500.0 * below / game.mass(hero) - 1.0).abs() < 0.05, "{below} of {volume} m³");
}
