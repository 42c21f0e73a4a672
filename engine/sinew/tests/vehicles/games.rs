//! Vehicles among a game's other doings: components, drawing, seats, models, errors and rollback.

use sinew::anim::{Mesh, Part, Skeleton, humanoid};
use sinew::glam::{Quat, Vec3};
use sinew::vehicle::Gearbox;
use sinew::{Attachment, Character, EventKind, Filter, Mode, Model, Random, Seat, SimdLevel, Snapshot, VehicleKind};

use crate::*;

#[test]
fn its_components_are_live() {
    let mut road = Road::empty(60.0).with_floor(1.0);
    let car = road.add(test_car(|it| it), 0.0);
    road.run(2.0);
    road.world.insert_one(car, throttle(1.0)).unwrap();
    road.run(1.0);
    assert!(road.speed(car) > 3.0);
    road.drive(car, Drive::default().brake(1.0), 2.0);
    assert_eq!(*road.world.get::<&Drive>(car).unwrap(), Drive::default().brake(1.0));

    road.world.get::<&mut Vehicle>(car).unwrap().wheels.iter_mut().for_each(|wheel| wheel.radius = Some(0.4));
    road.run(3.0);
    assert_near("the height", road.state(car).pose.position.y, 0.645, 0.002);
    _ = road.world.remove_one::<Vehicle>(car).unwrap();
    road.run(2.0);
    assert_near("the height", road.state(car).pose.position.y, 0.15, 0.002);
    assert!(road.sim.vehicle(car).is_err() && road.sim.drive(car, throttle(1.0)).is_err());
}

#[test]
fn bad_values_are_errors_that_name_the_wheel_and_the_key() {
    let refusal = |body: Body, vehicle: Vehicle| {
        let mut road = Road::empty(60.0);
        road.world.spawn((body, cuboid([1.0; 3]), vehicle));
        road.sim.sync(&mut road.world).unwrap_err().to_string()
    };
    let on_a_rear_wheel = |edit: fn(Wheel) -> Wheel| test_car(|it| if it.position.z < 0.0 { edit(it) } else { it });
    for (body, vehicle, words) in [
        (Body::dynamic(), on_a_rear_wheel(|it| it.radius(0.0)), "wheel 2: `radius`"),
        (Body::dynamic(), on_a_rear_wheel(|it| it.grip(f32::NAN)), "wheel 2: `grip`"),
        (Body::dynamic(), on_a_rear_wheel(|it| it.spring(Spring::frequency(-1.0, 1.0))), "wheel 2: `spring`"),
        (Body::fixed(), Vehicle::car(), "`body` must be dynamic"),
        (Body::dynamic(), Vehicle::car().gearbox(Gearbox::new(&[3.0, 0.0])), "`gearbox.ratios`"),
        (Body::dynamic(), Vehicle::car().wheels([Wheel::default(); 65]), "at most 64"),
    ] {
        assert!(refusal(body, vehicle.clone()).contains(words), "{}", refusal(body, vehicle));
    }
    let mut road = Road::empty(60.0);
    let car = road.add(Vehicle::car(), 0.0);
    assert!(road.sim.drive(car, throttle(1.5)).unwrap_err().to_string().contains("`throttle`"));
    assert!(road.sim.drive(car, throttle(1.0).gear(6)).unwrap_err().to_string().contains("`gear`"));
    assert!(road.sim.drive_wheels(car, &[free(); 3]).unwrap_err().to_string().contains("each wheel"));
}

#[test]
fn a_wheel_is_drawn_between_its_steps_however_fast_it_turns() {
    let mut road = Road::empty(30.0).with_floor(1.0);
    let car = road.add(test_car(|it| it), 60.0);
    road.run(1.0);
    let mut top = |blend| {
        road.sim.present(&mut road.world, blend, 0.0).unwrap().wheels(car).unwrap().next().unwrap().pose.rotation
    };
    let turn = top(0.1) * top(0.0).conjugate();
    let expected = sinew::math::rotation_about(Vec3::X, 0.1 * 60.0 / RADIUS / 30.0);
    assert!(sinew::math::rotation_to_vector(turn * expected.conjugate()).length() < 0.01);
}

#[test]
fn a_driver_sits_holds_the_wheel_and_flies_on_in_a_crash() {
    for (mut road, throw_speed) in roads().zip([Some(8.0), Some(8.0), None, Some(8.0)]) {
        road.world.spawn((Transform::at(0.0, 0.3, 40.0), cuboid([9.0, 0.35, 0.5])));
        let (car, model) = (road.add(test_car(|it| it), 15.0), humanoid::model());
        let character = Character::new(&model).clip("idle").unwrap().ragdoll(Mode::Animated);
        let driver = road.world.spawn((
            character,
            Attachment::to(car),
            Seat::driver().height(0.3).steering_wheel([0.0, 0.6, 0.45]).throw_speed(throw_speed),
        ));
        road.run(1.0);
        let place = |road: &Road, name| {
            let joint = road.sim.joint_pose(driver, model.skeleton().joint(name).unwrap()).unwrap();
            road.state(car).pose.inverse_transform_point(joint.position)
        };
        assert_near("its hip's height", place(&road, "left_thigh").y, 0.3, 0.02);
        let hands = [place(&road, "left_hand"), place(&road, "right_hand")];
        assert!(
            hands[0].midpoint(hands[1]).distance(Vec3::new(0.0, 0.6, 0.38)) < 0.03 && hands[0].x > 0.12,
            "{hands:?}"
        );
        assert!(place(&road, "left_foot").z > 0.5 && place(&road, "left_foot").y < 0.15);

        let (mut is_thrown, mut furthest) = (false, 0f32);
        road.watch(3.0, |road| {
            is_thrown |= road.sim.events().iter().any(|it| matches!(it.kind, EventKind::ThrownOut { .. }));
            furthest = furthest.max(road.sim.pose(driver).unwrap().position.z);
        });
        let expected = throw_speed.is_some();
        assert_eq!(
            (is_thrown, furthest > 42.0, !road.world.satisfies::<&Attachment>(driver)),
            (expected, expected, expected),
            "{furthest}"
        );
    }
}

#[test]
fn wheels_are_found_by_name_in_a_model() {
    let solid = |shape: Shape, places: &[Vec3]| {
        let (corners, triangles) = shape.forms().next().unwrap().1.triangulate();
        let lying = Quat::from_rotation_arc(Vec3::Y, Vec3::X);
        let positions =
            Vec::from_iter(places.iter().flat_map(|&place| corners.iter().map(move |&it| place + lying * it)));
        let copies =
            (0..places.len() as u32).flat_map(|copy| triangles.as_flattened().iter().map(move |it| (copy, it)));
        Mesh::builder(&positions, &Vec::from_iter(copies.map(|(copy, it)| it + copy * corners.len() as u32)))
            .build()
            .unwrap()
    };
    let disc = |radius, places: &[Vec3]| solid(Shape::cylinder(radius, 0.1).unwrap(), places);
    let names = ["Body", "Wheel_FR", "Rim", "wheel.FL", "RearTyres", "SteeringWheel"];
    let places = [[0.0; 3], [-0.8, 0.3, 1.3], [0.0; 3], [0.8, 0.3, 1.3], [0.0, 0.4, -1.2], [0.4, 0.9, 0.5]];
    let skeleton = Skeleton::new(
        &names,
        &[None, Some(0), Some(1), Some(0), Some(0), Some(0)],
        &places.map(|[x, y, z]| Transform::at(x, y, z)),
    )
    .unwrap();
    let one = [Vec3::ZERO];
    let meshes = [
        solid(Shape::cuboid([1.0; 3]).unwrap(), &one),
        disc(0.3, &one),
        disc(0.2, &one),
        disc(0.3, &one),
        disc(0.4, &[Vec3::X * 0.9, Vec3::X * -0.9]),
        disc(0.15, &one),
    ];
    let model = Model::new(
        &skeleton,
        Vec::from_iter((0..).zip(meshes).map(|(joint, mesh)| Part::attached(mesh, joint))),
        Vec::new(),
    )
    .unwrap();
    let found = sinew::find_wheels(&model).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.0)), [3, 1, 4, 4]);

    // It rests as it was modelled.
    let mut road = Road::empty(60.0).with_floor(1.0);
    let car = road.world.spawn((
        Body::dynamic(),
        cuboid([0.9, 0.2, 2.0]).offset([0.0, 0.7, 0.0]),
        Vehicle::car().wheels(found.iter().map(|it| it.1)),
    ));
    road.run(3.0);
    for (wheel, hub) in
        road.wheels(car).iter().zip([[0.8, 0.3, 1.3], [-0.8, 0.3, 1.3], [0.9, 0.4, -1.2], [-0.9, 0.4, -1.2]])
    {
        assert!(wheel.pose.position.distance(hub.into()) < 0.005 && (wheel.width - 0.2).abs() < 1e-4, "{wheel:?}");
    }
    assert!(sinew::find_wheels(&humanoid::model()).unwrap_err().to_string().contains("`wheel`"));
}

/// Gives each vehicle new controls about once a second. They follow from the step, so that a replay has the same.
fn drive_at_random(road: &mut Road, cars: &[Entity]) {
    let step = road.sim.steps();
    for (index, &car) in (0..).zip(cars).filter(|(index, _)| (step + index).is_multiple_of(64)) {
        let mut random = Random::new(step * 1000 + index);
        let drive = throttle(random.between(-0.7, 1.0)).steer(random.between(-1.0, 1.0));
        road.sim
            .drive(car, drive.brake(f32::from(random.below(10) == 0)).handbrake(f32::from(random.below(10) == 0)))
            .unwrap();
    }
}

/// Vehicles of all kinds, some on a raft and one on another's roof.
fn fairground(workers: Workers) -> (Road, Vec<Entity>) {
    let mut road =
        Road { world: World::new(), sim: Simulation::with(FixedClock::default(), workers), hz: 60.0 }.with_floor(0.6);
    road.world.spawn((Transform::at(0.0, 0.1, 0.0), Body::dynamic().mass(9e3), cuboid([9.0, 0.1, 9.0])));
    let add = |at: usize| {
        let kind =
            [VehicleKind::Car, VehicleKind::Car, VehicleKind::Tracked, VehicleKind::Car, VehicleKind::Motorcycle]
                [at % 5];
        let place = [(at % 8) as f32 * 4.0, 1.0 + (at / 80) as f32 * 1.2, (at / 8 % 10) as f32 * 6.0];
        road.add_sized(Vehicle::new(kind), ([0.8, 0.3, 1.8], 1000.0), place, 0.0)
    };
    let cars = Vec::from_iter((0..81).map(add));
    (road, cars)
}

#[test]
fn they_have_one_hash_on_any_threads_and_lanes_and_after_any_rollback() {
    let outcome = |workers: Workers, rolls_back: bool| {
        let (mut road, cars) = fairground(workers);
        let run = |road: &mut Road| road.watch(0.5, |road| drive_at_random(road, &cars));
        for round in 0..8 {
            if rolls_back {
                let mut saved = Snapshot::default();
                road.sim.save(&mut road.world, &mut saved).unwrap();
                let saved = if round % 2 == 0 { saved } else { Snapshot::from_bytes(&saved.to_bytes()).unwrap() };
                run(&mut road);
                road.sim.restore(&mut road.world, &saved).unwrap();
            }
            run(&mut road);
        }
        road.sim.hash(&road.world).unwrap()
    };
    let expected = outcome(Workers::serial(), false);
    assert_eq!(outcome(Workers::with_threads(3).unwrap(), true), expected);
    SimdLevel::available()
        .for_each(|level| assert_eq!(outcome(Workers::serial().simd(level), false), expected, "{level}"));
}

#[test]
#[ignore = "needs ../shared"]
fn a_hundred_cars_drive_a_real_level_for_ten_minutes() {
    let level =
        sinew::assets::load_level(format!("{}/../../../shared/data/levels/zdm2.glb", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    let (mut road, mut random, mut cars) = (Road::empty(60.0), Random::new(3), Vec::new());
    // It was built for people, so it is made large enough for cars.
    let shape = Shape::mesh(&Vec::from_iter(level.vertices.iter().map(|&it| it * 3.0)), &level.triangles).unwrap();
    let (bounds, room) = (shape.bounds(), Shape::cuboid([1.2, 0.6, 2.4]).unwrap());
    road.world.spawn((Collider::new(shape),));
    road.sim.sync(&mut road.world).unwrap();
    while cars.len() < 100 {
        let cast = |from, way| road.sim.cast_ray(from, way, 500.0, &Filter::new().back_faces(false)).unwrap();
        let Some(floor) = cast(random.point(bounds.min, bounds.max), Vec3::NEG_Y).filter(|it| it.normal.y > 0.99)
        else {
            continue;
        };
        let place = floor.point + Vec3::Y * 0.8;
        let is_indoors = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter().all(|way| cast(place, way).is_some());
        if is_indoors && road.sim.overlap(&room, place, &Filter::new()).unwrap().is_empty() {
            cars.push(road.add_sized(Vehicle::car(), ([0.9, 0.4, 2.0], 1300.0), place.into(), 0.0));
        }
    }
    let (mut ways, mut rising) = (vec![0.0; cars.len()], 0f32);
    let starts = Vec::from_iter(cars.iter().map(|&car| road.state(car).pose));
    road.watch(600.0, |road| {
        drive_at_random(road, &cars);
        // Those that have fallen off a ledge onto their roofs would test nothing more.
        for (&car, &start) in cars.iter().zip(&starts) {
            let is_due = road.sim.steps().is_multiple_of(1800) && road.up(car).y < 0.7;
            if is_due && road.sim.overlap(&room, start, &Filter::new()).unwrap().is_empty() {
                road.sim.teleport(car, start).unwrap();
            }
        }
        for (&car, way) in cars.iter().zip(&mut ways) {
            let state = road.state(car);
            assert!(
                bounds.contains(&sinew::Aabb::around(state.pose.position, Vec3::ZERO))
                    && state.velocity.length() < 45.0,
                "{state:?}"
            );
            (*way, rising) = (*way + state.velocity.length() / road.hz, rising.max(state.velocity.y));
        }
    });
    let (driven, upright) =
        (ways.iter().sum::<f32>() / 100.0, cars.iter().filter(|&&car| road.up(car).y > 0.7).count());
    println!("each drove {driven:.0} m, {upright} end upright, and the fastest rose at {rising:.1} m/s");
    assert!(driven > 300.0 && rising < 10.0);
}
