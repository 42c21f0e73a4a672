use std::collections::BTreeSet;

use EventKind::{Begin, End, Enter, Exit, Hit};
use glam::Vec3;
use sinew_core::{Random, SimdLevel, Workers};
use sinew_physics::{Body, BodyId, BodyKind, Collider, Event, EventKind, Filter, Physics, Shape};

use crate::samples::{STEP, add_box, as_mesh, floored, pose, run, solid};

fn record(physics: &mut Physics, steps: usize) -> Vec<Event> {
    let events = (0..steps).flat_map(|_| {
        run(physics, 1);
        physics.events().to_vec()
    });
    events.collect()
}

fn kinds(physics: &mut Physics, steps: usize) -> Vec<EventKind> {
    record(physics, steps).iter().map(|event| event.kind).collect()
}

fn add_sensor(physics: &mut Physics, at: [f32; 3], body: Body, shape: Shape) -> BodyId {
    physics.add_body(at, body, [Collider::new(shape).sensor(true)]).unwrap()
}

#[test]
fn a_landing_begins_and_hits_sleep_ends_nothing_and_removal_ends_it() {
    let (mut physics, floor) = floored();
    let id = add_box(&mut physics, [0.0, 1.75, 0.0], Body::dynamic().mass(2.0).events(true).user_data(5), [0.5; 3]);
    add_box(&mut physics, [9.0, 1.0, 0.0], Body::dynamic(), [0.5; 3]);
    let events = record(&mut physics, 240);
    assert_eq!(events.iter().map(|event| event.kind).collect::<Vec<_>>(), [Begin, Hit]);
    let (hit, speed) = (events[1], (2.0 * 9.81 * 1.25f32).sqrt());
    assert_eq!((hit.a.body, hit.b.body, hit.step), (floor, id, 31));
    assert!(
        (speed - 2.0 * 9.81 * STEP..speed).contains(&hit.speed) && (hit.impulse - 2.0 * speed).abs() < 0.6,
        "{hit:?}"
    );
    assert!(hit.normal.abs_diff_eq(Vec3::Y, 1e-4) && hit.point.length() < 0.02, "{hit:?}");

    assert!(physics.state(id).unwrap().asleep);
    let contacts: Vec<_> = physics.contacts(id).unwrap().collect();
    assert_eq!((contacts.len(), contacts[0].points().len(), contacts[0].other.body), (1, 4, floor));
    assert!((contacts[0].impulse / (2.0 * 9.81 * STEP) - 1.0).abs() < 0.01);
    assert!(contacts[0].points().iter().all(|point| point.abs().abs_diff_eq([0.5, 0.0, 0.5].into(), 0.01)));
    assert!(physics.contacts(floor).unwrap().all(|contact| contact.normal.y < -0.99));

    physics.wake(id).unwrap();
    physics.set_body(id, physics.body(id).unwrap().mass(3.0)).unwrap();
    assert_eq!(kinds(&mut physics, 120), []);
    physics.remove_body(id).unwrap();
    let ends = record(&mut physics, 5);
    assert_eq!(ends.iter().map(|end| (end.kind, end.b.body, end.b.user_data)).collect::<Vec<_>>(), [(End, id, 5)]);
}

#[test]
fn a_static_listener_hears_a_bounce_and_one_touch_for_a_compound() {
    let (mut physics, floor) = floored();
    physics.set_body(floor, Body::fixed().events(true)).unwrap();
    let ball = Shape::sphere(0.2).unwrap();
    let dumbbell = Shape::compound([([-0.5, 0.0, 0.0], ball.clone()), ([0.5, 0.0, 0.0], ball)]).unwrap();
    physics.add_body([0.0, 1.0, 0.0], Body::dynamic(), [Collider::new(dumbbell).restitution(0.8)]).unwrap();
    assert_eq!(kinds(&mut physics, 45), [Begin, Hit, End]);
}

#[test]
fn sensors_see_sleepers_and_follow_edits() {
    let (mut physics, _) = floored();
    let sleeper = add_box(&mut physics, [0.0, 0.5, 0.0], Body::dynamic(), [0.5; 3]);
    run(&mut physics, 120);
    let sensor = add_sensor(&mut physics, [0.0; 3], Body::fixed(), Shape::sphere(2.0).unwrap());
    assert_eq!(kinds(&mut physics, 5), [Enter]);
    assert_eq!(physics.sensed(sensor).unwrap().map(|(_, visitor)| visitor.body).collect::<Vec<_>>(), [sleeper]);
    for (x, expected) in [(0.5, vec![]), (50.0, vec![Exit]), (-50.0, vec![]), (0.0, vec![Enter])] {
        physics.teleport(sensor, [x, 0.0, 0.0]).unwrap();
        assert_eq!(kinds(&mut physics, 2), expected);
    }
    physics.remove_body(sensor).unwrap();
    assert_eq!(kinds(&mut physics, 5), [Exit]);
    assert!(physics.state(sleeper).unwrap().asleep);
}

#[test]
fn what_crosses_a_sensor_within_a_step_trips_it_and_a_near_miss_does_not() {
    let (mut random, sheet) = (Random::new(4), Shape::cuboid([0.005, 1.0, 1.0]).unwrap());
    for kind in 0..48 {
        let shape = solid(&mut random, kind).scaled([0.2; 3]).unwrap();
        let sensor = if kind / 6 % 2 == 0 { sheet.clone() } else { as_mesh(&sheet) };
        let (sensor_moves, misses) = (kind / 12 % 2 == 1, kind >= 24);
        let (mut physics, velocity) = (Physics::new(), Vec3::X * 190.0);
        let start = [-4.7, if misses { 1.005 - shape.bounds().min.y } else { 0.9 }, 0.0];
        let body = Body::dynamic().gravity_scale(0.0).velocity(if sensor_moves { Vec3::ZERO } else { velocity });
        physics.add_body(start, body, [shape]).unwrap();
        add_sensor(
            &mut physics,
            [0.0; 3],
            if sensor_moves { Body::kinematic().velocity(-velocity) } else { Body::fixed() },
            sensor,
        );
        let events: Vec<_> = record(&mut physics, 4).iter().map(|event| (event.step, event.kind)).collect();
        assert_eq!(events, if misses { vec![] } else { vec![(2, Enter), (2, Exit)] }, "{kind}");
    }
}

/// Every event of a world in which bodies come, change and go, until all are gone.
fn turmoil(mut workers: Workers) -> Vec<Event> {
    let ((mut physics, _), mut random, mut events) = (floored(), Random::new(21), Vec::new());
    for step in 0..500 {
        let ids: Vec<BodyId> = physics.bodies().skip(1).collect();
        let mut place = pose(&mut random, 2.5);
        place.position.y += 3.0;
        match (ids.get(random.below(ids.len())), random.below(if step < 300 { 9 } else { 200 })) {
            (Some(&id), 0) => physics.remove_body(id).unwrap(),
            (Some(&id), 1) => physics.teleport(id, place).unwrap(),
            (Some(&id), 2) => {
                let mut body = physics.body(id).unwrap().enabled(random.below(4) > 0).events(random.below(3) > 0);
                body.kind = [BodyKind::Dynamic, BodyKind::Dynamic, BodyKind::Static][random.below(3)];
                physics.set_body(id, body).unwrap();
            }
            (_, 3..9) => {
                let colliders =
                    [0, 1].map(|kind| Collider::new(solid(&mut random, step + kind)).sensor(random.below(4) == 0));
                physics.add_body(place, Body::dynamic().events(random.below(2) == 0), colliders).unwrap();
            }
            _ => {}
        }
        if step == 499 {
            physics.bodies().collect::<Vec<_>>().into_iter().for_each(|id| physics.remove_body(id).unwrap());
        }
        physics.step(&mut workers, STEP).unwrap();
        events.extend(physics.events());
    }
    events
}

#[test]
fn each_beginning_gets_one_end_in_one_order_on_any_workers() {
    let (events, mut open) = (turmoil(Workers::serial().simd(SimdLevel::baseline())), BTreeSet::new());
    for event in &events {
        let touch = (event.a, event.b, matches!(event.kind, Enter | Exit));
        let is_in_turn = match event.kind {
            Begin | Enter => open.insert(touch),
            End | Exit => open.remove(&touch),
            _ => open.contains(&touch),
        };
        assert!(is_in_turn, "{event:?}");
    }
    assert!(open.is_empty());
    assert!([Begin, Hit, Enter].iter().all(|&kind| events.iter().filter(|event| event.kind == kind).count() > 100));
    assert!(events == turmoil(Workers::with_threads(3).unwrap()));
}

#[test]
fn an_explosion_falls_off_with_distance_and_wakes_what_it_reaches() {
    let (mut physics, _) = floored();
    let [near, far, beyond] =
        [1.5, -3.5, 5.0].map(|x| add_box(&mut physics, [x, 0.5, 0.0], Body::dynamic().mass(10.0), [0.5; 3]));
    run(&mut physics, 120);
    assert!(physics.explode([0.0; 3], 0.0, 1.0, &Filter::new()).is_err());
    assert_eq!(physics.explode([0.0, 0.5, 0.0], 4.0, 80.0, &Filter::new()), Ok(2));
    for (id, speed) in [(near, 6.0), (far, -2.0), (beyond, 0.0)] {
        let state = physics.state(id).unwrap();
        assert!(state.velocity.abs_diff_eq(Vec3::X * speed, 0.02) && state.asleep == (id == beyond), "{state:?}");
    }
}

#[test]
fn a_blow_at_any_speed_is_one_hit_with_the_whole_impulse() {
    let mut random = Random::new(9);
    for round in 0..60 {
        let ((mut physics, _), speed) = (floored(), [3.0, 20.0, 190.0][round % 3]);
        let body = Body::dynamic().mass(2.0).gravity_scale(0.0).events(true).velocity(Vec3::Y * -speed);
        physics
            .add_body([0.0, 0.1 + speed * random.between(0.02, 0.1), 0.0], body, [Shape::sphere(0.1).unwrap()])
            .unwrap();
        let hits: Vec<_> = record(&mut physics, 20).into_iter().filter(|event| event.kind == Hit).collect();
        assert_eq!(hits.len(), 1, "{speed} {hits:?}");
        assert!(
            (hits[0].speed / speed - 1.0).abs() < 0.01 && (hits[0].impulse / (2.0 * speed) - 1.0).abs() < 0.1,
            "{speed} {hits:?}"
        );
    }
}
