use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::rig::Side;
use sinew::{Body, Collider, Filter, Hold, Mode, Model, Shape, Transform, Walker, Warp, math};

use crate::game::{Game, STEP, assert_near};
use crate::{Actor, on_every_actor};

/// The least share of the time for which each foot is planted, and the most that its mesh is then off the ground.
#[derive(Clone, Copy)]
struct Bounds {
    share: f32,
    height: f32,
    /// Whether that is measured to the nearest ground, which may be a riser, and not straight down.
    is_any_way: bool,
}

const FLAT: Bounds = Bounds { share: 0.4, height: 0.01, is_any_way: false };
/// A foot that is as long as its tread touches a riser or hangs over the edge.
const TIGHT: Bounds = Bounds { share: 1.0 / 3.0, height: 0.02, is_any_way: true };
/// A boot that is longer than its leg has far to go to a tread, and counts as planted only once it is there.
const BOOTS: Bounds = Bounds { share: 0.2, ..TIGHT };

/// Walks for some steps, and checks each foot by the test's own rays from the vertices of its mesh.
fn assert_feet_hold(name: &str, model: &Model, game: &mut Game, hero: Entity, steps: usize, bounds: Bounds) {
    let (mut planted, mut height, mut slide) = ([0; 2], 0.0_f32, 0.0_f32);
    let mut before: Vec<_> = game.sim.feet(hero).unwrap().collect();
    for _ in 0..steps {
        game.run(1);
        let (feet, filter): (Vec<_>, _) =
            (game.sim.feet(hero).unwrap().collect(), Filter::new().exclude(game.sim.body_id(hero).unwrap()));
        for (index, (foot, last)) in
            feet.iter().zip(&before).enumerate().filter(|(_, (foot, _))| foot.planted_on.is_some())
        {
            let above = |point: Vec3| {
                game.sim.cast_ray(point + Vec3::Y * 0.1, Vec3::NEG_Y, 9.0, &filter).unwrap().unwrap().distance - 0.1
            };
            let gap = |point: Vec3| {
                let (own, reach) = (above(point), if bounds.is_any_way { 5 } else { 0 });
                let by_way_of = |shift: f32| match above(point + Vec3::Z * shift) {
                    height if height.signum() == own.signum() => (height * height + shift * shift).sqrt(),
                    _ => shift.abs(),
                };
                (-reach..=reach).map(|step| by_way_of(0.004 * step as f32)).fold(f32::MAX, f32::min).copysign(own)
            };
            planted[index] += 1;
            let (place, pose) = (game.transform(hero), game.sim.animator(hero).unwrap().model_pose());
            let is_in_foot = |joint: usize| model.skeleton().lineage(joint).any(|above| above == foot.joint);
            let skin = model.vertices_by_joint(pose).filter(|&(joint, _)| is_in_foot(joint));
            let lowest = skin.map(|(_, vertex)| gap(place.transform_point(vertex))).fold(f32::MAX, f32::min);
            height = height.max(lowest.abs());
            let slowest = (0..3)
                .map(|point| (foot.sole[point] - last.sole[point]).with_y(0.0).length() / STEP)
                .fold(f32::MAX, f32::min);
            slide = slide.max(if last.planted_on.is_some() { slowest } else { 0.0 });
        }
        before = feet;
    }
    let share = planted[0].min(planted[1]) as f32 / steps as f32;
    println!(
        "{name}: planted {:.0}%, within {:.1} mm, sliding at most {:.2} cm/s",
        100.0 * share,
        1e3 * height,
        1e2 * slide
    );
    assert!(share >= bounds.share && height < bounds.height && slide < 0.02);
}

/// Walks up and down what `build` makes, from a place on it.
fn climbs(actor: &Actor, ground: &str, start: Transform, bounds: Bounds, build: impl Fn(&mut Game)) {
    for (way, facing) in [("up", 0.0), ("down", std::f32::consts::PI)] {
        let mut game = Game::new();
        build(&mut game);
        let place = start.rotated(math::rotation_about(Vec3::Y, facing));
        let hero = game.world.spawn((place, actor.walking().foot_ik(true), Walker::new().radius(0.2)));
        game.run(40);
        assert_feet_hold(&format!("{} {way} {ground}", actor.name), &actor.model, &mut game, hero, 260, bounds);
    }
}

fn climbs_stairs(actor: &Actor) {
    // Knight's boots are longer than a real tread, and than his legs. His treads fit the boots, and his rises the legs.
    let mut game = Game::new();
    let hero = game.world.spawn((actor.idle().foot_ik(true).hit_boxes(0),));
    game.run(1);
    let [heel, _, tip] = game.sim.feet(hero).unwrap().next().unwrap().sole;
    let hips = game.joints(hero)[game.sim.anatomy(hero).unwrap().parts()[0].bone].position.y;
    let [high, long] = if heel.distance(tip) > 0.3 { [hips / 0.95, heel.distance(tip) / 0.22] } else { [1.0; 2] };
    let [wide, tight] = if long > 1.0 { [BOOTS; 2] } else { [FLAT, TIGHT] };
    for (rise, tread, bounds) in [(0.15 * high, 0.32 * long, wide), (0.17 * high, 0.28 * long, tight)] {
        let (name, start) =
            (format!("stairs of {rise:.2} by {tread:.2}"), Transform::at(0.0, 31.0 * rise + 0.05, 0.15));
        climbs(actor, &name, start, bounds, |game| game.stairs(-30.0 * tread, 60, rise, tread));
    }
}
on_every_actor!(feet_stay_planted_on_stairs, climbs_stairs);

fn climbs_a_slope(actor: &Actor) {
    let scale = if actor.height() > 2.0 { 1.5 / actor.height() } else { 1.0 };
    climbs(actor, "a slope", Transform::at(0.0, 0.1, 0.0).scaled([scale; 3]), FLAT, |game| {
        let slope = Transform::at(0.0, -0.58, 0.0).rotated(math::rotation_about(Vec3::X, -30_f32.to_radians()));
        game.world.spawn((slope, Collider::new(Shape::cuboid([5.0, 0.5, 30.0]).unwrap())));
    });
}
on_every_actor!(feet_stay_planted_on_slopes, climbs_a_slope);

#[test]
fn a_turning_platform_carries_a_character_and_its_planted_feet() {
    let mut game = Game::new();
    let deck = Body::kinematic().velocity([1.0, 0.0, 0.0]).angular_velocity([0.0, 0.5, 0.0]);
    let deck =
        game.world.spawn((Transform::at(0.0, -0.5, 0.0), deck, Collider::new(Shape::cuboid([5.0, 0.5, 5.0]).unwrap())));
    let hero = game.world.spawn((
        Transform::at(2.0, 0.0, 0.0),
        Actor::mannequin().idle().root_motion(true).foot_ik(true),
        Walker::new(),
    ));
    game.run(30);
    let on_deck = |game: &Game| {
        let frame = game.sim.pose(deck).unwrap();
        let foot = game.sim.feet(hero).unwrap().next().unwrap().sole[1];
        (frame.inverse_mul(&game.sim.pose(hero).unwrap()), frame.inverse_transform_point(foot))
    };
    let before = on_deck(&game);
    game.run(120);
    let after = on_deck(&game);
    assert!(after.0.position.distance(before.0.position) < 0.01 && after.0.rotation.dot(before.0.rotation) > 0.9999);
    assert!(after.1.distance(before.1) < 0.002);
}

#[test]
fn an_idle_character_does_not_creep_down_a_slope() {
    let mut game = Game::new();
    let slope = Transform::at(0.0, -0.58, 0.0).rotated(math::rotation_about(Vec3::X, 0.5));
    game.world.spawn((slope, Collider::new(Shape::cuboid([5.0, 0.5, 5.0]).unwrap())));
    let hero =
        game.world.spawn((Transform::at(0.0, 0.1, 0.0), Actor::mannequin().idle().root_motion(true), Walker::new()));
    game.run(30);
    let before = game.sim.pose(hero).unwrap().position;
    game.run(600);
    assert!(game.sim.pose(hero).unwrap().position.distance(before) < 1e-3);
}

#[test]
fn a_warp_lands_on_its_target() {
    for target in [Vec3::new(1.0, 0.0, 2.5), Vec3::new(0.0, 0.8, 1.6)] {
        let mut game = Game::with_floor();
        let hero = game.world.spawn((Actor::mannequin().walking(), Walker::new()));
        game.run(1);
        game.sim.warp(hero, Warp::to(target).facing(Vec3::X).within(1.5).vertical(target.y > 0.0)).unwrap();
        game.run(90);
        let pose = game.sim.pose(hero).unwrap();
        assert!(pose.position.distance(target) < 0.02, "{pose:?}");
        assert_near((pose.rotation * Vec3::Z).x, 1.0, 1e-4);
    }
}

#[test]
fn a_hand_lies_flat_on_a_wall_and_lets_go() {
    let (mut game, actor) = (Game::with_floor(), Actor::mannequin());
    game.block([0.0, 1.0, 0.55], [2.0, 1.0, 0.1]);
    let (hero, hand) = (game.world.spawn((actor.idle(),)), actor.model.skeleton().joint("left_hand").unwrap());
    game.run(1);
    game.sim.reach(hero, Side::Left, Hold::at([0.25, 1.4, 0.4])).unwrap();
    game.run(30);
    let wrist = game.joints(hero)[hand];
    assert!(wrist.position.distance(Vec3::new(0.25, 1.4, 0.43)) < 0.005, "{wrist:?}");
    assert_near((wrist.rotation * Vec3::NEG_Y).z, 1.0, 1e-3);
    game.sim.reach(hero, Side::Left, None).unwrap();
    game.run(30);
    assert!(game.joints(hero)[hand].position.y < 1.0);
}

#[test]
fn feet_keep_their_places_on_a_deck_with_a_ragdoll_on() {
    let feet_on_deck = |velocity: Vec3| {
        let mut game = Game::new();
        let slab = Collider::new(Shape::cuboid([9.0, 0.5, 9.0]).unwrap());
        let deck = game.world.spawn((Transform::at(0.0, -0.5, 0.0), Body::kinematic().velocity(velocity), slab));
        let hero =
            game.world.spawn((Actor::mannequin().walking().foot_ik(true).ragdoll(Mode::Animated), Walker::new()));
        game.run(100);
        let origin = game.sim.pose(deck).unwrap().position;
        Vec::from_iter(game.sim.feet(hero).unwrap().map(|foot| foot.sole[1] - origin))
    };
    let at_rest = feet_on_deck(Vec3::ZERO);
    for velocity in [Vec3::Y * 4.0, Vec3::NEG_Y * 4.0, Vec3::new(30.0, 1.0, -20.0)] {
        for (moving, resting) in feet_on_deck(velocity).into_iter().zip(&at_rest) {
            assert!(moving.distance(*resting) < 0.01, "{velocity}: {moving} {resting}");
        }
    }
}

fn fits_its_stride(actor: &Actor) {
    let pace = {
        let mut game = Game::with_floor();
        let hero = game.world.spawn((actor.walking(), Walker::new()));
        game.run(600);
        game.sim.pose(hero).unwrap().position.z / 10.0
    };
    for (share, angle) in [(0.6, 0.0), (1.3, 0.0), (1.0, 0.8), (0.8, -1.0)] {
        let mut game = Game::with_floor();
        let velocity = math::rotation_about(Vec3::Y, angle) * Vec3::Z * share * pace;
        let hero =
            game.world.spawn((actor.walking().root_motion(false).foot_ik(true), Walker::new().velocity(velocity)));
        game.run(60);
        assert_feet_hold(
            &format!("{} at {share} of its pace, {angle} rad off", actor.name),
            &actor.model,
            &mut game,
            hero,
            240,
            Bounds { height: 0.02, ..FLAT },
        );
    }
}
on_every_actor!(strides_fit_the_speed_and_direction_of_travel, fits_its_stride);

#[test]
fn a_running_jump_keeps_its_speed_through_a_clip_that_stays_on_the_spot() {
    let (mut game, actor) = (Game::with_floor(), Actor::mannequin());
    let hero = game.world.spawn((actor.running(), Walker::new()));
    game.run(60);
    let start = game.sim.pose(hero).unwrap().position.z;
    game.sim.jump(hero, 0.5 * 9.81).unwrap();
    game.sim.animator_mut(hero).unwrap().set_graph(&actor.gaits[0], 0.1).unwrap();
    game.run(120);
    assert_near(game.sim.pose(hero).unwrap().position.z - start, sinew::anim::humanoid::RUN_SPEED, 0.15);
}

#[test]
fn a_warp_says_how_it_ended() {
    for leaves in [false, true] {
        let (mut game, model) = (Game::with_floor(), sinew::anim::humanoid::model());
        let state = |name| sinew::anim::State::new(name, &model.clip_named(name).unwrap());
        let layer = sinew::anim::Layer::new("body").state(state("walk")).state(state("idle"));
        let graph = sinew::Graph::builder(model.skeleton()).layer(layer).build().unwrap();
        let hero = game.world.spawn((sinew::Character::new(&model).graph(&graph).root_motion(true), Walker::new()));
        game.run(1);
        game.sim.warp(hero, Warp::to([1.0, 0.0, 1.0])).unwrap();
        let mut ends = Vec::new();
        for step in 0..120 {
            if leaves && step == 10 {
                game.sim.animator_mut(hero).unwrap().play("body", "idle", 0.1).unwrap();
            }
            game.run(1);
            ends.extend(game.sim.events().iter().filter_map(|event| match event.kind {
                sinew::EventKind::WarpEnded { entity, is_cut_short, .. } => Some((entity, is_cut_short)),
                _ => None,
            }));
            assert_eq!(game.sim.is_warping(hero), Ok(ends.is_empty()));
        }
        assert_eq!(ends, [(hero, leaves)]);
    }
}

#[test]
fn a_reach_fades_out_and_in_as_the_detail_changes() {
    let (mut game, actor) = (Game::with_floor(), Actor::mannequin());
    let (hero, hand) = (game.world.spawn((actor.idle(),)), actor.model.skeleton().joint("left_hand").unwrap());
    game.run(1);
    game.sim.reach(hero, Side::Left, Hold::at([0.25, 1.4, 0.4])).unwrap();
    game.run(30);
    for (distance, is_raised) in [(99.0, false), (0.0, true)] {
        game.sim.set_focus(&[Vec3::X * distance]).unwrap();
        for _ in 0..60 {
            let before = game.joints(hero)[hand].position;
            game.run(1);
            // The hand has 0.7 m to go.
            assert!(game.joints(hero)[hand].position.distance(before) < 0.35);
        }
        assert_eq!(game.joints(hero)[hand].position.y > 1.3, is_raised);
    }
}
