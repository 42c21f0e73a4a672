use glam::Vec3;
use sinew_core::{Isometry, Random, StateHasher, Workers};
use sinew_physics::{
    Body, BodyId, BodyKind, BroadPhaseKind, Collider, Error, Filter, Joint, Material, Physics, Shape, Snapshot, Walker,
};

use crate::samples::{STEP, add_box, as_mesh, floored, hash, pose, run, solid, terrain};

fn snapshot(physics: &Physics) -> Snapshot {
    let mut saved = Snapshot::default();
    physics.save(&mut saved);
    saved
}

fn opened(bytes: &[u8]) -> Physics {
    let mut physics = Physics::new();
    physics.restore(&Snapshot::from_bytes(bytes).unwrap());
    physics
}

fn landscape(random: &mut Random) -> Physics {
    let (mut physics, _) = floored();
    let rock = Collider::new(as_mesh(&solid(random, 5))).triangle_materials(&[Material::default().friction(0.1)]);
    physics.add_body([0.0, 0.3, 0.0], Body::fixed(), [terrain(random).into(), rock]).unwrap();
    physics
}

/// One random edit. Some are refused, such as a target for a dynamic body.
fn edit(physics: &mut Physics, random: &mut Random) {
    let ids: Vec<BodyId> = physics.bodies().collect();
    let [id, other] = [(); 2].map(|()| ids[(2 + random.below(ids.len() - 2)).min(ids.len() - 1)]);
    let (mut place, kind, push) = (pose(random, 2.0), random.below(6), random.direction());
    place.position.y += 3.0;
    let _: Result<(), Error> = match random.below(if ids.len() > 2 { 27 } else { 8 }) {
        0..6 => {
            let extra = Collider::new(solid(random, kind + 1)).offset(pose(random, 0.3)).sensor(random.below(3) == 0);
            physics.add_body(place, Body::dynamic().events(kind > 2), [solid(random, kind).into(), extra]).map(drop)
        }
        6 => physics.add_body(place, Body::kinematic().angular_velocity(push), [solid(random, kind)]).map(drop),
        7 => physics.add_walker(place, Walker::new().velocity(push)).map(drop),
        8..11 => physics.remove_body(id),
        11 => physics.teleport(id, place),
        12 => physics.apply_force(id, push * 900.0),
        13 => physics.move_to(id, physics.state(id).unwrap().pose.position + push * 0.02),
        14 => {
            let mut body = physics.body(id).unwrap().enabled(kind > 0);
            body.kind = [BodyKind::Dynamic, BodyKind::Static, BodyKind::Kinematic][random.below(3)];
            physics.set_body(id, body)
        }
        15 => physics.add_joint(id, other, Joint::rope(place.position, place.position + push, 3.0)).map(drop),
        16 => physics.crouch(id, kind > 2).and_then(|()| physics.jump(id, 3.0)),
        17 => {
            let mut state = physics.state(id).unwrap();
            (state.pose.position.y, state.asleep) = (state.pose.position.y + 0.01, kind > 2);
            physics.set_state(id, &state)
        }
        18 => physics.explode(place.position, 3.0, 50.0, &Filter::new()).map(drop),
        19 => physics.set_colliders(id, [solid(random, kind)]),
        20 => physics.set_group(id, (kind > 1).then_some(kind as u64 % 2)),
        21 => physics.place(id, physics.pose(id).unwrap() * Isometry::from(push * 0.02)),
        22 => physics.set_velocity(id, push),
        _ => Ok(()),
    };
}

/// Edits come in bursts, between which bodies fall asleep.
fn play(physics: &mut Physics, step: u64, seed: u64) {
    let mut random = Random::new(1000 * seed + step);
    run(physics, 1);
    for _ in 0..if step % 200 < 50 { random.below(4) } else { 0 } {
        edit(physics, &mut random);
    }
}

#[test]
fn bytes_go_on_bit_for_bit_through_random_edits_with_either_broad_phase() {
    for seed in 0..4 {
        let mut original = landscape(&mut Random::new(seed));
        let mut copy = opened(&snapshot(&original).to_bytes());
        let mut settings = copy.settings();
        settings.broad_phase = [BroadPhaseKind::Tree, BroadPhaseKind::Grid][seed as usize % 2];
        copy.set_settings(settings).unwrap();
        for step in 0..450 {
            play(&mut original, step, seed);
            play(&mut copy, step, seed);
            assert_eq!(
                (hash(&copy), copy.events(), copy.counts()),
                (hash(&original), original.events(), original.counts()),
                "{seed} {step}"
            );
            if step % 13 == 0 {
                let bytes = snapshot(&copy).to_bytes();
                copy = opened(&bytes);
                assert!(snapshot(&copy).to_bytes() == bytes, "{seed} {step}");
            }
            if step % 50 == 20 {
                run(&mut opened(&snapshot(&copy).to_bytes_without_caches()), 10);
            }
        }
        assert!(original.counts().bodies > 30);
    }
}

/// A sleeping stack in a sensor, a swinging pendulum, a walker, and a freed slot.
fn keepsake() -> (Physics, [BodyId; 4]) {
    let (mut physics, _) = floored();
    let hull = Shape::hull(&[[0.0; 3], [0.5, 0.0, 0.0], [0.0, 0.5, 0.0], [0.0, 0.0, 0.5]]).unwrap();
    let mut scenery: Vec<Collider> = (0..5).map(|kind| solid(&mut Random::new(1), kind).into()).collect();
    scenery.extend([as_mesh(&hull).into(), hull.into(), Shape::heightfield(&[0.0; 4], 2, [1.0; 2]).unwrap().into()]);
    physics.add_body([20.0, 0.0, 0.0], Body::fixed(), scenery).unwrap();
    physics.add_body([0.0; 3], Body::fixed(), [Collider::new(Shape::sphere(3.0).unwrap()).sensor(true)]).unwrap();
    let [lower, upper, gone] =
        [0.5, 1.5, 9.0].map(|y| add_box(&mut physics, [0.0, y, 0.0], Body::dynamic().events(true), [0.5; 3]));
    let bob = add_box(&mut physics, [7.0, 5.0, 0.0], Body::dynamic(), [0.2; 3]);
    physics.add_joint(None, bob, Joint::ball([6.0, 5.0, 0.0])).unwrap();
    let walker = physics.add_walker([-9.0, 0.0, 0.0], Walker::new().velocity([0.0, 0.0, 1.0])).unwrap();
    physics.remove_body(gone).unwrap();
    run(&mut physics, 120);
    (physics, [lower, upper, bob, walker])
}

fn assert_goes_on(mut physics: Physics, [lower, upper, bob, walker]: [BodyId; 4]) {
    assert_eq!((physics.steps(), physics.counts().bodies), (120, 7));
    for _ in 0..60 {
        run(&mut physics, 1);
        assert!(physics.events().is_empty() && physics.state(upper).unwrap().asleep);
    }
    let at = |physics: &Physics, id| physics.state(id).unwrap().pose.position;
    assert!(at(&physics, walker).abs_diff_eq([-9.0, 0.0, 3.0].into(), 1e-3));
    assert!((at(&physics, bob).distance([6.0, 5.0, 0.0].into()) - 1.0).abs() < 0.01);
    physics.remove_body(lower).unwrap();
    run(&mut physics, 1);
    assert_eq!(physics.events().len(), 3, "the floor, the upper box and the sensor each lose it");
    run(&mut physics, 60);
    assert!((at(&physics, upper).y - 0.5).abs() < 0.01);
}

#[test]
fn without_caches_the_state_is_the_same_and_sleepers_still_rest_on_one_another() {
    let (original, ids) = keepsake();
    let mut copy = opened(&snapshot(&original).to_bytes_without_caches());
    assert!(original.bodies().all(|id| (copy.state(id), copy.body(id), copy.colliders(id))
        == (original.state(id), original.body(id), original.colliders(id))));
    assert_goes_on(opened(&snapshot(&copy).to_bytes()), ids);
    let next_id = |physics: &mut Physics| add_box(physics, Vec3::ZERO, Body::fixed(), Vec3::ONE);
    assert_eq!(next_id(&mut copy), next_id(&mut { original }));
}

/// The file was written once, from [`keepsake`], and stands for those that users hold. Never write it again.
#[test]
fn the_first_format_still_opens() {
    assert_goes_on(opened(include_bytes!("snapshot-1.bin")), keepsake().1);
}

/// Changes a byte, and mends the checksum if asked to, so that the checks behind it are reached.
fn spoilt(bytes: &[u8], random: &mut Random, mends_checksum: bool) -> Vec<u8> {
    let (mut bytes, end) = (bytes.to_vec(), bytes.len() - 8);
    bytes[random.below(end)] ^= 1 << random.below(8);
    if mends_checksum {
        let checksum = StateHasher::new().add_slice(&bytes[..end]).finish();
        bytes[end..].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

/// The same for a snapshot, whose checksum comes before its deflated contents.
fn spoilt_within(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let mut plain = miniz_oxide::inflate::decompress_to_vec(&bytes[20..]).unwrap();
    let place = random.below(plain.len());
    plain[place] ^= 1 << random.below(8);
    let body = miniz_oxide::deflate::compress_to_vec(&plain, 0);
    [&bytes[..12], &StateHasher::new().add_slice(&body).finish().to_le_bytes(), &body].concat()
}

#[test]
fn damaged_bytes_are_refused_and_never_panic() {
    let (mut physics, ids) = keepsake();
    physics.wake(ids[0]).unwrap();
    run(&mut physics, 1);
    let (mut random, bytes, mut refused) = (Random::new(6), snapshot(&physics).to_bytes(), 0);
    assert!((0..bytes.len()).all(|length| Snapshot::from_bytes(&bytes[..length]).is_err()));
    assert!(Shape::from_bytes(&bytes).unwrap_err().to_string().contains("not a shape"));
    for _ in 0..1500 {
        assert!(matches!(Snapshot::from_bytes(&spoilt(&bytes, &mut random, false)), Err(Error::Damaged(_))));
        let Ok(saved) = Snapshot::from_bytes(&spoilt_within(&bytes, &mut random)) else {
            refused += 1;
            continue;
        };
        physics.restore(&saved);
        physics.step(&mut Workers::serial(), STEP).unwrap();
        for id in physics.bodies().collect::<Vec<_>>() {
            physics.remove_body(id).unwrap();
            physics.step(&mut Workers::serial(), STEP).unwrap();
        }
    }
    assert!((200..1400).contains(&refused), "{refused}");
}

#[test]
fn shapes_come_back_bit_for_bit() {
    let mut random = Random::new(7);
    let mut parts: Vec<Shape> = (0..12).map(|kind| solid(&mut random, kind)).collect();
    parts.extend([terrain(&mut random), as_mesh(&parts[5]), parts[3].scaled([1.0, 2.0, 3.0]).unwrap()]);
    let shape = Shape::compound(parts.into_iter().map(|part| (pose(&mut random, 2.0), part))).unwrap();
    let (bytes, copy) = (shape.to_bytes(), Shape::from_bytes(&shape.to_bytes()).unwrap());
    assert!(
        copy == shape && copy.volume() == shape.volume() && copy.forms().eq(shape.forms()) && copy.to_bytes() == bytes
    );
    for _ in 0..500 {
        assert!(Shape::from_bytes(&spoilt(&bytes, &mut random, false)).is_err());
        if let Ok(shape) = Shape::from_bytes(&spoilt(&bytes, &mut random, true)) {
            assert!(!shape.triangulate().1.is_empty());
        }
    }
}

fn through_bytes(collider: &Collider) -> Collider {
    let mut physics = Physics::new();
    // The same geometry with no past comes first, and must not take the other's place.
    let twin = Shape::from_bytes(&collider.shape.to_bytes()).unwrap();
    let id = physics.add_body([0.0; 3], Body::fixed(), [twin.into(), collider.clone()]).unwrap();
    opened(&snapshot(&physics).to_bytes()).colliders(id).unwrap()[1].clone()
}

#[test]
fn scaling_and_unscaling_undo_each_other_in_every_bit() {
    let mut random = Random::new(8);
    for kind in 0..24 {
        let shape = match kind % 8 {
            6 => terrain(&mut random),
            7 => as_mesh(&solid(&mut random, 5)),
            kind => solid(&mut random, kind),
        };
        let collider = Collider::new(shape).offset(pose(&mut random, 1.0));
        let scale = [Vec3::splat(1.7), Vec3::new(0.3, 1.1, 2.9), Vec3::new(-1.3, 1.3, 0.7)][kind / 8];
        let scaled = collider.scaled(scale).unwrap();
        assert_eq!(
            scaled.shape,
            Shape::compound([(collider.offset, collider.shape.clone())]).unwrap().scaled(scale).unwrap()
        );
        assert_eq!(scaled.unscaled(scale).unwrap(), collider);
        assert_eq!(through_bytes(&scaled).unscaled(scale).unwrap(), collider);
        let unscaled = collider.unscaled(scale).unwrap();
        assert_eq!(unscaled.scaled(scale).unwrap(), collider);
        assert_eq!(through_bytes(&unscaled).scaled(scale).unwrap(), collider);
    }
}

#[test]
fn a_shape_that_is_scaled_again_and_again_lets_go_of_its_past() {
    let mut collider = Collider::new(Shape::cuboid([1.0; 3]).unwrap());
    for _ in 0..20_000 {
        let next = collider.scaled([1.0001; 3]).unwrap();
        assert_eq!(next.unscaled([1.0001; 3]).unwrap(), collider);
        collider = next;
    }
    assert_eq!(through_bytes(&collider), collider);
    assert!(collider.unscaled([0.0; 3]).is_err());
}

#[test]
fn known_shapes_and_their_scaled_copies_stay_out_of_the_bytes() {
    let mut random = Random::new(9);
    let heights: Vec<f32> = (0..50 * 50).map(|_| random.between(0.0, 0.2)).collect();
    let level = Shape::heightfield(&heights, 50, [40.0; 2]).unwrap();
    let wedge = Shape::hull(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]).unwrap();
    let mut original = Physics::new();
    let copies =
        [level.scaled([1.0, 0.5, 1.0]).unwrap().into(), Collider::new(level.clone()).scaled([2.0, 0.1, 2.0]).unwrap()];
    original.add_body([0.0; 3], Body::fixed(), copies.into_iter().chain([level.clone().into()])).unwrap();
    let prop = original.add_body([0.0, 0.3, 0.0], Body::dynamic().angular_velocity(Vec3::X), [wedge.clone()]).unwrap();
    run(&mut original, 15);

    let known = [level, wedge];
    let bytes = snapshot(&original).to_bytes_without(|shape| known.contains(shape));
    assert!(bytes.len() < 2 * heights.len(), "{}", bytes.len());
    let missing = Some(Error::MissingShape(known[0].content_hash()));
    assert_eq!(Snapshot::from_bytes(&bytes).err(), missing);
    assert_eq!(Snapshot::from_bytes_with(&bytes, |_| Some(known[1].clone())).err(), missing);

    let mut copy = Physics::new();
    copy.restore(&Snapshot::outline(&bytes).unwrap());
    assert_eq!(copy.state(prop), original.state(prop));
    let find = |hash| known.iter().find(|shape| shape.content_hash() == hash).cloned();
    copy.restore(&Snapshot::from_bytes_with(&bytes, find).unwrap());
    [&mut original, &mut copy].into_iter().for_each(|physics| run(physics, 30));
    assert_eq!(hash(&copy), hash(&original));
}

#[test]
fn one_bodys_state_is_set_alone() {
    let (mut physics, [lower, upper, ..]) = keepsake();
    let (asleep, before) = (physics.state(upper).unwrap(), hash(&physics));
    let mut thrown = asleep;
    thrown.velocity.x = f32::NAN;
    assert!(physics.set_state(upper, &thrown).is_err() && physics.set_state(upper, &asleep).is_ok());
    assert_eq!(hash(&physics), before);
    (thrown.pose, thrown.velocity, thrown.angular_velocity, thrown.asleep) =
        ([0.0, 9.0, 5.0].into(), Vec3::X, Vec3::Z, false);
    for state in [thrown, asleep] {
        physics.set_state(upper, &state).unwrap();
        assert_eq!(physics.state(upper), Ok(state));
        run(&mut physics, 90);
    }
    assert!(physics.state(upper).unwrap().pose.position.abs_diff_eq(asleep.pose.position, 2e-3));
    assert!(physics.state(lower).unwrap().asleep);
}

#[test]
fn the_hash_notices_each_kind_of_edit() {
    let (mut physics, [.., bob, walker]) = keepsake();
    let lift = add_box(&mut physics, [0.0, 20.0, 0.0], Body::kinematic(), [0.5; 3]);
    let describe =
        |physics: &mut Physics, change: fn(Body) -> Body| physics.set_body(lift, change(physics.body(lift)?));
    type Edit<'a> = &'a dyn Fn(&mut Physics) -> Result<(), Error>;
    let edits: [Edit<'_>; 9] = [
        &|_| Ok(()),
        &|physics| physics.move_to(lift, [0.0, 21.0, 0.0]),
        &|physics| physics.move_to(lift, [0.0, 22.0, 0.0]),
        &|physics| describe(physics, |body| body.user_data(1)),
        &|physics| describe(physics, |body| body.mass(1.0)),
        &|physics| physics.apply_force(walker, Vec3::X),
        &|physics| physics.add_body([0.0; 3], Body::fixed(), [] as [Shape; 0]).and_then(|id| physics.remove_body(id)),
        &|physics| physics.add_joint(None, lift, Joint::ball([0.0; 3])).and_then(|id| physics.remove_joint(id)),
        &|physics| physics.set_group(bob, Some(0)),
    ];
    let saved = snapshot(&physics);
    let hashes = edits.map(|edit| {
        physics.restore(&saved);
        edit(&mut physics).unwrap();
        hash(&physics)
    });
    assert!((0..hashes.len()).all(|index| !hashes[..index].contains(&hashes[index])), "{hashes:x?}");
}

#[test]
fn empty_and_unstepped_worlds_are_stored_too() {
    for original in [Physics::new(), landscape(&mut Random::new(1))] {
        let saved = snapshot(&original);
        for mut copy in [saved.to_bytes(), saved.to_bytes_without_caches()].map(|bytes| opened(&bytes)) {
            assert_eq!(hash(&copy), hash(&original));
            add_box(&mut copy, [30.0, 0.5, 0.0], Body::dynamic(), [0.5; 3]);
            run(&mut copy, 1);
            assert_eq!(copy.counts().contacts, copy.counts().bodies.min(2) - 1);
        }
    }
}
