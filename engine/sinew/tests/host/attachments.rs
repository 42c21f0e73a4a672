use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{
    Attachment, Body, BodyKind, Collider, Error, EventKind, Filter, Isometry, Mode, Shape, Snapshot, StableId,
};
use sinew::{Transform, Velocity, Walker, math};

use crate::game::{Game, STEP, assert_near, ball, cube};
use crate::live_characters::playing;

fn joint(name: &str) -> usize {
    humanoid::model().skeleton().joint(name).unwrap()
}

fn blade() -> Collider {
    Collider::new(Shape::capsule(0.03, 0.4).unwrap())
}

#[track_caller]
fn assert_same(got: Isometry, wanted: Isometry, within: f32) {
    let is_turned_alike = got.rotation.dot(wanted.rotation).abs() > 1.0 - 1e-5;
    assert!(got.position.abs_diff_eq(wanted.position, within) && is_turned_alike, "{got:?} {wanted:?}");
}

/// A weightless box that drives along x at 30 m/s and turns.
fn car(game: &mut Game) -> Entity {
    let body = Body::dynamic().gravity_scale(0.0).velocity([30.0, 0.0, 0.0]).angular_velocity([0.0, 1.0, 0.3]);
    game.world.spawn((Transform::at(0.0, 5.0, 0.0), body, cube()))
}

#[test]
fn a_chain_on_a_bone_follows_in_each_step_and_frame_and_never_pushes_its_bearer() {
    let (hand, grip, tip) = (joint("right_hand"), Isometry::at(0.0, 0.1, 0.3), Isometry::at(0.0, 0.4, 0.0));
    for mode in [None, Some(Mode::Animated), Some(Mode::Powered)] {
        let [mut game, mut unarmed] = [(); 2].map(|()| Game::with_floor());
        let runner = mode.into_iter().fold(playing("run").root_motion(true).foot_ik(true), |it, mode| it.ragdoll(mode));
        let [hero, twin] =
            [&mut game, &mut unarmed].map(|it| it.world.spawn((StableId(5), runner.clone(), Walker::new())));
        let gem = game.world.spawn(());
        let sword = game.world.spawn((Attachment::to(hero).bone(hand).offset(grip), blade()));
        game.world.insert_one(gem, Attachment::to(sword).offset(tip)).unwrap();
        for _ in 0..200 {
            unarmed.sim.advance(&mut unarmed.world, 1.0 / 144.0).unwrap();
            let frame = game.sim.advance(&mut game.world, 1.0 / 144.0).unwrap();
            let drawn = frame.character(hero).unwrap().joint_pose(hand).unwrap();
            assert_same(frame.pose(gem).unwrap(), drawn * grip * tip, 1e-5);
            assert!(
                frame.moved().contains(&gem) && frame.moved().iter().filter(|&&it| it == sword).count() == 1
                    || game.sim.steps() == 0
            );

            let held = game.sim.joint_pose(hero, hand).unwrap() * grip;
            assert_same(game.transform(gem).into(), held * tip, 1e-5);
            let hit = game.sim.closest_point(held.transform_point([0.0, 0.45, 0.0]), 0.03, &Filter::new()).unwrap();
            assert!(hit.is_some());
        }
        let [own, twins] = [game.sim.joint_pose(hero, hand).unwrap(), unarmed.sim.joint_pose(twin, hand).unwrap()];
        match mode {
            // A powered arm feels the sword's weight.
            Some(Mode::Powered) => assert!((1e-3..0.02).contains(&own.position.distance(twins.position))),
            _ => assert_same(own, twins, 1e-4),
        }
    }
}

#[test]
fn a_driver_stays_in_the_seat_of_a_fast_car_with_ragdoll_and_hit_boxes() {
    let (mut game, seat) = (Game::new(), Isometry::at(0.0, -0.6, 0.0));
    let car = car(&mut game);
    let man = playing("idle").ragdoll(Mode::Animated).hit_boxes(0).skin(true);
    let driver = game.world.spawn((man, Walker::new(), Attachment::to(car).offset(seat)));
    game.run(3);
    for _ in 0..100 {
        let frame = game.sim.advance(&mut game.world, 1.0 / 100.0).unwrap();
        let (drawn, place) = (frame.character(driver).unwrap(), frame.pose(car).unwrap() * seat);
        assert_same(drawn.transform().into(), place, 1e-4);
        assert!(drawn.vertices().positions(0).iter().all(|vertex| vertex.distance(place.position) < 2.0));

        assert_same(game.sim.pose(driver).unwrap(), game.sim.pose(car).unwrap() * seat, 1e-4);
        let hips = game.sim.joint_pose(driver, joint("hips")).unwrap().position;
        let pelvis = game.sim.ragdoll(driver).unwrap().bodies().next().unwrap();
        assert!(game.sim.physics().pose(pelvis).unwrap().position.distance(hips) < 0.01);
        assert!(game.sim.capsules(driver).unwrap()[0].distance_to(hips) < 0.0);
    }
    assert_near(game.sim.velocity(car).unwrap().linear.distance(Vec3::X * 30.0), 0.0, 1e-4);
}

#[test]
fn a_driver_who_gets_out_walks_again() {
    let mut game = Game::with_floor();
    let cart = game.world.spawn((Transform::at(0.0, 0.5, 0.0), Body::kinematic().velocity([1.0, 0.0, 0.0]), cube()));
    let driver = game.world.spawn((Walker::new().velocity([0.0, 0.0, 2.0]), Attachment::to(cart)));
    game.run(60);
    assert!(game.transform(driver).position.abs_diff_eq(Vec3::new(1.0, 0.5, 0.0), 1e-4));
    _ = game.world.remove_one::<Attachment>(driver).unwrap();
    game.write(driver, |it: &mut Transform| it.position = Vec3::new(0.0, 0.0, 2.0));
    game.run(60);
    assert!(
        game.transform(driver).position.abs_diff_eq(Vec3::new(0.05, 0.0, 4.0), 0.02),
        "{:?}",
        game.transform(driver)
    );
}

#[test]
fn an_attached_collider_strikes_what_it_meets_and_trips_sensors_once() {
    let mut game = Game::new();
    let hub = game.world.spawn((Body::kinematic().angular_velocity([0.0, 2.0, 0.0]), ball()));
    let paddle = game.world.spawn((Attachment::to(hub).offset([3.0, 0.0, 0.0]), cube()));
    let target = game.world.spawn((Transform::at(0.0, 0.0, -3.0), Body::dynamic().gravity_scale(0.0), ball()));
    game.world.spawn((Transform::at(-3.0, 0.0, 0.0), ball().sensor(true)));
    let mut crossings = Vec::new();
    for _ in 0..150 {
        game.run(1);
        crossings.extend(game.sim.events().iter().filter_map(|event| match event.kind {
            EventKind::Enter(touch) | EventKind::Exit(touch) if touch.entities.contains(&paddle) => Some(event.step),
            _ => None,
        }));
    }
    // The paddle's middle goes at 6 m/s.
    assert!((5.0..8.0).contains(&game.sim.velocity(target).unwrap().linear.length()));
    assert_eq!(crossings.len(), 2);
}

#[test]
fn what_is_let_go_flies_on_and_what_is_still_sleeps() {
    let mut game = Game::new();
    let bearer = game.launch();
    let load = game.world.spawn((Attachment::to(bearer).offset([0.0, 0.3, 0.0]), Body::dynamic(), cube()));
    game.run(30);
    assert_eq!((game.read::<Body>(load).kind, game.transform(load).position.y), (BodyKind::Kinematic, 0.3));
    game.world.despawn(bearer).unwrap();
    game.run(60);
    assert!(!game.world.satisfies::<&Attachment>(load));
    assert!(game.sim.velocity(load).unwrap().linear.abs_diff_eq(Vec3::new(60.0, -9.81, 0.0), 0.01));

    let mut game = Game::with_floor();
    let table = game.drop_at([0.0, 0.6, 0.0], cube());
    game.world.spawn((Attachment::to(table).offset([0.0, 0.7, 0.0]), blade()));
    game.run(120);
    (0..2).for_each(|_| _ = game.sim.advance(&mut game.world, STEP).unwrap());
    assert!(game.sim.frame().moved().is_empty() && game.sim.physics().counts().awake == 0);
}

#[test]
fn a_teleport_takes_children_along_and_a_write_to_a_child_moves_it_on_its_parent() {
    let mut game = Game::new();
    let plain = game.world.spawn((Transform::at(1.0, 0.0, 0.0),));
    let mast = game.world.spawn((Attachment::to(plain).offset([0.0, 2.0, 0.0]), blade()));
    let camera = game.world.spawn((Attachment::to(mast).offset([0.0, 0.0, 1.0]),));
    game.sync();
    assert_eq!(game.transform(camera).position, Vec3::new(1.0, 2.0, 1.0));

    let turned = math::rotation_about(Vec3::Y, std::f32::consts::FRAC_PI_2);
    game.sim.teleport(mast, Isometry::new([1.0, 5.0, 0.0], turned)).unwrap();
    assert_same(game.sim.pose(camera).unwrap(), Isometry::new([2.0, 5.0, 0.0], turned), 1e-5);
    game.write(plain, |it: &mut Transform| it.position.x = 101.0);
    game.run(1);
    assert_same(game.transform(camera).into(), Isometry::new([102.0, 5.0, 0.0], turned), 1e-4);
    assert_same(game.read::<Attachment>(mast).offset, Isometry::new([0.0, 5.0, 0.0], turned), 1e-5);
    assert!(game.sim.velocity(mast).unwrap().linear.length() <= 10.0, "a jump is no speed");
}

#[test]
fn wrong_attachments_are_refused() {
    let mut game = Game::new();
    let (first, nowhere) = (game.world.spawn((cube(),)), game.world.spawn(()));
    let second = game.world.spawn((Attachment::to(first),));
    game.sync();
    let mut refusal = |attachment: Attachment| {
        game.world.insert_one(first, attachment).unwrap();
        let cause = game.refusal();
        assert!(!game.world.satisfies::<&Attachment>(first));
        cause
    };
    assert_eq!([first, second].map(|parent| refusal(Attachment::to(parent))), [const { Error::AttachmentCycle }; 2]);
    assert!(matches!(refusal(Attachment::to(nowhere)), Error::Missing { entity, .. } if entity == nowhere));
    assert!(matches!(refusal(Attachment::to(second).carried(100.0)), Error::Missing { .. }));
    assert!(matches!(refusal(Attachment::to(second).offset([f32::NAN; 3])), Error::OutOfRange { .. }));
    game.write(second, |it: &mut Attachment| it.bone = Some(3));
    assert!(matches!(game.refusal(), Error::Missing { part: "character", .. }));
    assert_eq!(game.read::<Attachment>(second), Attachment::to(first));
}

/// A walker who holds a box of 10 kg a metre in front, and a thin wall whose face is at z = 4.
fn porter(speed: f32) -> (Game, Entity, Entity) {
    let mut game = Game::with_floor();
    game.world.spawn((Transform::at(0.0, 2.0, 4.02), Collider::new(Shape::cuboid([9.0, 2.0, 0.02]).unwrap())));
    let porter = game.world.spawn((Transform::at(0.0, 0.0, -6.0), Walker::new()));
    let shape = Collider::new(Shape::cuboid([0.25; 3]).unwrap());
    let load =
        game.world.spawn((Transform::at(0.5, 0.25, -5.0), Body::dynamic().mass(10.0), shape, Velocity::default()));
    game.run(60);
    game.world.insert_one(load, Attachment::to(porter).offset([0.0, 1.2, 1.0]).carried(800.0)).unwrap();
    game.run(45);
    game.sim.walk(porter, Vec3::Z * speed).unwrap();
    (game, porter, load)
}

#[test]
fn a_carried_body_keeps_its_place_and_stops_at_a_wall() {
    for speed in [1.5, 6.0] {
        let (mut game, porter, load) = porter(speed);
        for step in 0..420 {
            game.run(1);
            let (place, at) =
                (game.transform(porter).position + Vec3::new(0.0, 1.2, 1.0), game.transform(load).position);
            assert!(at.z < 4.0 - 0.25 + 0.005, "{at}");
            assert!(step < 30 || place.z > 3.7 || at.distance(place) < 0.005, "{step} {at} {place}");
        }
        assert!(game.transform(load).position.abs_diff_eq(Vec3::new(0.0, 1.2, 3.75), 0.02));
        assert_near(game.transform(porter).position.z, 3.7, 0.01);
    }
}

#[test]
fn a_body_that_is_dropped_between_its_bearer_and_a_wall_is_solid_again_once_it_is_clear() {
    let (mut game, porter, load) = porter(3.0);
    game.run(240);
    _ = game.world.remove_one::<Attachment>(load).unwrap();
    for (speed, steps) in [(3.0, 60), (-3.0, 30), (1.0, 180)] {
        game.sim.walk(porter, Vec3::Z * speed).unwrap();
        for _ in 0..steps {
            game.run(1);
            assert!(game.transform(load).position.z < 4.0 - 0.25 + 0.005);
        }
    }
    assert!(game.transform(load).position.abs_diff_eq(Vec3::new(0.0, 0.25, 3.75), 0.02));
    assert_near(game.transform(porter).position.z, 4.0 - 0.5 - 0.3, 0.02);
}

#[test]
fn a_carried_body_is_thrown_and_one_that_is_too_heavy_is_left_behind() {
    let (mut game, _, load) = porter(0.0);
    _ = game.world.remove_one::<Attachment>(load).unwrap();
    game.write(load, |it: &mut Velocity| it.linear = Vec3::new(0.0, 2.0, 60.0));
    game.run(120);
    assert!((3.0..3.76).contains(&game.transform(load).position.z));

    let (mut game, _, load) = porter(-2.0);
    game.write(load, |it: &mut Body| it.mass = Some(2000.0));
    game.run(180);
    assert!(!game.world.satisfies::<&Attachment>(load));
    assert_near(game.transform(load).position.y, 0.25, 0.005);
}

#[test]
fn attachments_roll_back_and_reach_a_late_joiner_whatever_the_order_of_spawning() {
    let build = |order: [usize; 2]| {
        let mut game = Game::with_floor();
        let heroes =
            [0.0, 4.0].map(|x| game.world.spawn((Transform::at(x, 0.0, 0.0), playing("run").root_motion(true))));
        for hero in order.map(|index| heroes[index]) {
            let sword = game.world.spawn((Attachment::to(hero).bone(joint("left_hand")), blade()));
            game.world.spawn((Attachment::to(sword),));
        }
        let car = car(&mut game);
        game.world.spawn((
            Attachment::to(car).offset([0.0, 2.0, 0.0]).carried(1e5),
            Transform::at(0.0, 7.0, 0.0),
            Body::dynamic(),
            ball(),
        ));
        game.run(10);
        (game, heroes[0])
    };
    let ((mut game, hero), (other, _)) = (build([0, 1]), build([1, 0]));
    assert_eq!(game.hash(), other.hash());
    let saved = game.save();
    let future = |game: &mut Game| {
        game.sim.shift_origin(&mut game.world, [3.0, 0.0, 1.0]).unwrap();
        game.run(20);
        let places = Vec::from_iter(sinew::ordered::<(&Transform, &Attachment)>(&mut game.world).map(|(it, _)| *it));
        (game.hash(), places)
    };
    let expected = future(&mut game);
    game.world.despawn(hero).unwrap();
    game.run(1);
    let mut late = Game::new();
    late.sim.provide(&humanoid::model(), &[playing("run").graph.unwrap()]);
    late.sim.restore(&mut late.world, &Snapshot::from_bytes(&saved.to_bytes()).unwrap()).unwrap();
    game.sim.restore(&mut game.world, &saved).unwrap();
    assert!(expected.1.len() == 5 && future(&mut game) == expected && future(&mut late) == expected);
}
