mod oracle;
mod rays;
mod shapes;

use glam::Vec3;
use sinew_core::{Random, SimdLevel, Workers};
use sinew_physics::{Body, Collider, ColliderId, Filter, Hit, Physics, Settings, Shape};

use crate::samples::{STEP, add_box, as_mesh, pose, solid, terrain};

const ALL: Filter<'static> = Filter::new();

#[test]
fn filters_pick_what_is_seen() {
    let mut physics = Physics::new();
    let ball = Collider::new(Shape::sphere(0.4).unwrap());
    let bodies = [
        (Body::fixed(), ball.clone().sensor(true)),
        (Body::fixed(), ball.clone().layers(2)),
        (Body::kinematic(), ball.clone()),
        (Body::dynamic().user_data(7), ball.clone()),
        (Body::dynamic().enabled(false), ball.clone()),
        (Body::dynamic(), ball),
    ];
    let add = |(at, (body, collider)): (u8, _)| physics.add_body(Vec3::X * f32::from(at), body, [collider]).unwrap();
    let ids: Vec<_> = (0..).zip(bodies).map(add).collect();
    let is_not_seven = |collider: ColliderId| collider.user_data != 7;
    for (filter, expected) in [
        (ALL, vec![1, 2, 3, 5]),
        (ALL.sensors(true), vec![0, 1, 2, 3, 5]),
        (ALL.mask(2), vec![1]),
        (ALL.fixed(false).sensors(true), vec![2, 3, 5]),
        (ALL.kinematic(false), vec![1, 3, 5]),
        (ALL.dynamic(false), vec![1, 2]),
        (ALL.exclude(ids[1]).predicate(&is_not_seven), vec![2, 5]),
    ] {
        let (mut hits, start) = (Vec::new(), Vec3::X * -2.0);
        let index = |hit: &Hit| hit.collider.body.index();
        physics.cast_ray_all(start, Vec3::X, f32::INFINITY, &filter, &mut hits).unwrap();
        assert_eq!(hits.iter().map(index).collect::<Vec<_>>(), expected);
        let probe = Shape::sphere(0.1).unwrap();
        let firsts = [
            physics.cast_ray(start, Vec3::X, 99.0, &filter),
            physics.cast_shape(&probe, start, Vec3::X, 99.0, &filter),
            physics.closest_point(start, 99.0, &filter),
        ];
        assert_eq!(firsts.map(|hit| index(&hit.unwrap().unwrap())), [expected[0]; 3]);
        let mut found = Vec::new();
        physics.overlapping(&Shape::sphere(20.0).unwrap(), start, &filter, &mut found).unwrap();
        assert_eq!(found.iter().map(|it| it.body.index()).collect::<Vec<_>>(), expected);
        physics.overlap(&Shape::sphere(20.0).unwrap(), start, &filter, &mut hits).unwrap();
        assert_eq!(hits.iter().map(index).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn bad_arguments_are_errors() {
    let (mut physics, mut random) = (Physics::new(), Random::new(1));
    let gone = add_box(&mut physics, Vec3::ZERO, Body::fixed(), Vec3::ONE);
    physics.remove_body(gone).unwrap();
    assert!(physics.cast_ray(Vec3::NAN, Vec3::X, 1.0, &ALL).is_err());
    assert!(physics.cast_ray(Vec3::ZERO, Vec3::ZERO, 1.0, &ALL).is_err());
    assert!(physics.cast_ray(Vec3::ZERO, Vec3::INFINITY, 1.0, &ALL).is_err());
    assert!(physics.cast_ray(Vec3::ZERO, Vec3::X, -1.0, &ALL).is_err());
    assert!(physics.closest_point(Vec3::ZERO, f32::NAN, &ALL).is_err());
    assert!(physics.cast_shape(&terrain(&mut random), Vec3::ZERO, Vec3::X, 1.0, &ALL).is_err());
    assert!(physics.overlap(&solid(&mut random, 0), Vec3::NAN, &ALL, &mut Vec::new()).is_err());
    assert!(physics.overlapping(&terrain(&mut random), Vec3::ZERO, &ALL, &mut Vec::new()).is_err());
    assert!(physics.distance(gone, gone).is_err());
}

/// Bodies in coincident pairs, so that every answer is a tie.
fn twins(level: SimdLevel, is_worn: bool) -> Physics {
    let (mut physics, mut random, mut settings) = (Physics::new(), Random::new(8), Settings::default());
    settings.gravity = Vec3::ZERO;
    physics.set_settings(settings).unwrap();
    let mut places = Vec::new();
    for kind in 0..150 {
        let shape = if kind % 30 == 0 { as_mesh(&terrain(&mut random)) } else { solid(&mut random, kind) };
        let place = pose(&mut random, 6.0);
        for body in [Body::fixed(), Body::kinematic()] {
            places.push((physics.add_body(place, body, [shape.clone()]).unwrap(), place));
        }
    }
    for &(id, place) in places.iter().rev().filter(|_| is_worn) {
        physics.teleport(id, pose(&mut random, 50.0)).unwrap();
        physics.teleport(id, place).unwrap();
    }
    // A step sets the level, and may rebuild the trees. It moves nothing here, but rounds rotations.
    physics.step(&mut Workers::serial().simd(level), STEP).unwrap();
    for (id, place) in places {
        physics.teleport(id, place).unwrap();
    }
    physics
}

#[test]
fn answers_are_the_same_at_any_level_after_any_history_and_on_any_thread() {
    let ask = |physics: &Physics| -> Vec<_> {
        let mut random = Random::new(9);
        let answers = (0..150).map(|kind| {
            let (shape, from, way, mut hits) =
                (solid(&mut random, kind), pose(&mut random, 7.0), random.direction(), Vec::new());
            physics.overlap(&shape, from, &ALL, &mut hits).unwrap();
            hits.extend(physics.cast_ray(from.position, way, 30.0, &ALL).unwrap());
            hits.extend(physics.cast_shape(&shape, from, way, 30.0, &ALL).unwrap());
            hits.extend(physics.closest_point(from.position, 30.0, &ALL).unwrap());
            hits
        });
        answers.flatten().collect()
    };
    let expected = ask(&twins(SimdLevel::baseline(), false));
    assert!(expected.len() > 200);
    for level in SimdLevel::available() {
        let physics = twins(level, true);
        std::thread::scope(|scope| {
            for thread in [(); 2].map(|()| scope.spawn(|| ask(&physics))) {
                assert!(thread.join().unwrap() == expected, "{level}");
            }
        });
    }
}
