//! What carried and attached bodies need: groups, and small corrections of a pose.

use glam::Vec3;
use sinew_physics::{Body, BodyId, Collider, EventKind, Filter, Physics, Shape, Snapshot, Walker};

use crate::samples::{add_box, floored, hash, run};

fn group(physics: &mut Physics, ids: &[BodyId], group: Option<u64>) {
    ids.iter().for_each(|&id| physics.set_group(id, group).unwrap());
}

fn at(physics: &Physics, id: BodyId) -> Vec3 {
    physics.pose(id).unwrap().position
}

fn kinds_in_a_step(physics: &mut Physics) -> Vec<EventKind> {
    run(physics, 1);
    physics.events().iter().map(|event| event.kind).collect()
}

#[test]
fn a_sleeper_falls_through_its_group_and_is_pushed_out_once_it_leaves() {
    let (mut physics, _) = floored();
    let shelf = add_box(&mut physics, [0.0, 0.1, 0.0], Body::fixed(), [2.0, 0.1, 2.0]);
    let [own, other] = [-1.0, 1.0].map(|x| add_box(&mut physics, [x, 0.7, 0.0], Body::dynamic(), [0.5; 3]));
    run(&mut physics, 60);
    assert!(physics.state(own).unwrap().asleep);
    group(&mut physics, &[shelf, own], Some(1));
    group(&mut physics, &[other], Some(2));
    assert!(physics.state(other).unwrap().asleep);
    run(&mut physics, 90);
    assert!((at(&physics, own).y - 0.5).abs() < 0.005 && (at(&physics, other).y - 0.7).abs() < 0.005);
    assert!(physics.state(own).unwrap().asleep);
    group(&mut physics, &[shelf], None);
    run(&mut physics, 90);
    assert!((at(&physics, own).y - 0.7).abs() < 0.005);
}

#[test]
fn a_bullet_passes_its_group_but_a_family_keeps_its_own_rule() {
    for is_family in [false, true] {
        let mut physics = Physics::new();
        let wall = add_box(&mut physics, [0.0; 3], Body::fixed(), [0.01, 9.0, 9.0]);
        let bullet = add_box(&mut physics, [-2.0, 0.0, 0.0], Body::dynamic().velocity([300.0, 0.0, 0.0]), [0.02; 3]);
        group(&mut physics, &[wall, bullet], Some(0));
        if is_family {
            physics.add_family(&[wall, bullet]).unwrap();
            physics.set_family_collision(wall, bullet, true).unwrap();
        }
        run(&mut physics, 3);
        assert_eq!(at(&physics, bullet).x < 0.0, is_family);
    }
}

#[test]
fn sensors_and_filters_overlook_a_group() {
    let (mut physics, floor) = floored();
    let sensor = Collider::new(Shape::sphere(2.0).unwrap()).sensor(true);
    let zone = physics.add_body([0.0; 3], Body::fixed(), [sensor]).unwrap();
    let cube = add_box(&mut physics, [0.0, 0.5, 0.0], Body::dynamic(), [0.5; 3]);
    run(&mut physics, 60);
    let first_seen = |physics: &Physics| {
        let hit = physics.cast_ray([0.0, 5.0, 0.0], Vec3::NEG_Y, 9.0, &Filter::new().exclude(zone));
        hit.unwrap().unwrap().collider.body
    };
    for leaver in [cube, zone] {
        group(&mut physics, &[zone, cube], Some(5));
        assert_eq!((kinds_in_a_step(&mut physics), first_seen(&physics)), (vec![EventKind::Exit], floor));
        group(&mut physics, &[leaver], None);
        assert_eq!((kinds_in_a_step(&mut physics), first_seen(&physics)), (vec![EventKind::Enter], cube));
    }
}

#[test]
fn a_walker_is_not_borne_stopped_or_pushed_by_its_group() {
    let (mut physics, _) = floored();
    let raft = add_box(&mut physics, [0.0, 0.5, 0.0], Body::kinematic().velocity([0.0, 0.0, 1.0]), [3.0, 0.5, 3.0]);
    let walker = physics.add_walker([0.0, 1.0, 0.0], Walker::new()).unwrap();
    run(&mut physics, 30);
    group(&mut physics, &[raft, walker], Some(3));
    physics.walk(walker, [2.0, 0.0, 0.0]).unwrap();
    run(&mut physics, 60);
    assert!(at(&physics, walker).abs_diff_eq([2.0, 0.0, 0.5].into(), 1e-3), "{}", at(&physics, walker));
}

#[test]
fn a_group_is_hashed_and_stored_and_not_handed_down() {
    let (mut physics, floor) = floored();
    let before = hash(&physics);
    group(&mut physics, &[floor], Some(u64::MAX));
    let (mut saved, mut copy) = (Snapshot::default(), Physics::new());
    physics.save(&mut saved);
    copy.restore(&Snapshot::from_bytes(&saved.to_bytes()).unwrap());
    assert!(copy.group(floor) == Ok(Some(u64::MAX)) && hash(&copy) == hash(&physics) && hash(&copy) != before);
    physics.remove_body(floor).unwrap();
    let heir = add_box(&mut physics, Vec3::ZERO, Body::fixed(), Vec3::ONE);
    assert!(physics.group(floor).is_err() && physics.group(heir) == Ok(None));
}

#[test]
fn a_placed_body_keeps_its_touches_and_what_lies_on_it_follows() {
    for body in [Body::fixed(), Body::kinematic()] {
        let mut physics = Physics::new();
        let tray = add_box(&mut physics, Vec3::ZERO, body.centre_of_mass([0.3, 0.7, 0.1]), [1.0, 0.1, 1.0]);
        let cup = add_box(&mut physics, [0.0, 0.2, 0.0], Body::dynamic().events(true), [0.1; 3]);
        run(&mut physics, 60);
        let before = hash(&physics);
        physics.place(tray, physics.pose(tray).unwrap()).unwrap();
        assert!(hash(&physics) == before && physics.state(cup).unwrap().asleep);
        for step in 1..=200 {
            physics.place(tray, [0.0, 0.0005 * step as f32, 0.0]).unwrap();
            assert_eq!((physics.counts().contacts, kinds_in_a_step(&mut physics)), (1, vec![]));
        }
        assert!((at(&physics, cup).y - 0.3).abs() < 0.005);
        for (x, pairs, kind) in [(9.0, 0, EventKind::End), (0.0, 1, EventKind::Begin)] {
            physics.place(tray, [x, at(&physics, cup).y - 0.2, 0.0]).unwrap();
            assert_eq!((kinds_in_a_step(&mut physics), physics.counts().pairs), (vec![kind], pairs));
        }
    }
}

#[test]
fn a_placed_walker_keeps_its_ground_and_stays_where_it_was_put() {
    let (mut physics, floor) = floored();
    let walker = physics.add_walker([0.0; 3], Walker::new()).unwrap();
    run(&mut physics, 2);
    for step in 1..=20 {
        physics.place(walker, at(&physics, walker) + Vec3::X * 0.01).unwrap();
        assert_eq!(physics.walker_state(walker).unwrap().ground().map(|it| it.collider.body), Some(floor));
        run(&mut physics, 1);
        assert!(at(&physics, walker).abs_diff_eq(Vec3::X * 0.01 * step as f32, 1e-4));
    }
}
