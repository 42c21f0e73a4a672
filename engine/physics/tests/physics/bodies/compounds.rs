//! Bodies of many pieces, and bodies with many contacts.

use sinew_core::{Random, SimdLevel, math};
use sinew_physics::{Filter, Snapshot};

use super::*;
use crate::samples::hash;

/// The places of flush cubes of 20 cm, about the origin.
fn lattice(counts: [u32; 3]) -> impl Iterator<Item = Vec3> {
    let [x, y, z] = counts;
    let middle = 0.5 * (glam::UVec3::from(counts).as_vec3() - 1.0);
    (0..x * y * z).map(move |at| (glam::UVec3::new(at % x, at / x % y, at / (x * y)).as_vec3() - middle) * 0.2)
}

fn cubes_at(places: impl Iterator<Item = Vec3>) -> Collider {
    let cube = Shape::cuboid([0.1; 3]).unwrap();
    Shape::compound(places.map(|place| (place, cube.clone()))).unwrap().into()
}

fn voxels(counts: [u32; 3]) -> Collider {
    cubes_at(lattice(counts))
}

/// How many of a body's contacts bear a load, and their sum in newtons.
fn load_on(world: &World, body: BodyId) -> (usize, f32) {
    let pushing = || world.physics.contacts(body).unwrap().filter(|contact| contact.impulse > 0.0);
    (pushing().count(), pushing().map(|contact| contact.impulse * contact.normal.y * world.hz).sum())
}

#[test]
fn a_slab_of_cubes_rests_on_its_outline_and_touches_with_all() {
    let mut world = World::with_floor(60.0).sleepless();
    let slab = world.add([0.0, 0.15, 0.0], Body::dynamic().mass(100.0), voxels([12, 1, 9]));
    world.run(2.0);
    let (count, load) = load_on(&world, slab);
    assert_eq!((count, world.physics.contacts(slab).unwrap().count()), (8, 108));
    assert_near(load, 100.0 * GRAVITY, 1.0);
    assert_near(world.position(slab).y, 0.1, 0.0005);

    world.physics.set_velocity(slab, [0.0, 3.0, 0.0]).unwrap();
    world.step();
    assert_eq!(world.physics.contacts(slab).unwrap().count(), 0, "every gap must follow the body");
}

#[test]
fn a_slab_of_cubes_rests_on_its_outline_on_a_loose_one_too() {
    let mut world = World::with_floor(60.0).sleepless();
    world.add([0.0, 0.1, 0.0], Body::dynamic().mass(200.0), voxels([10, 1, 10]));
    let slab = world.add([0.07, 0.31, 0.05], Body::dynamic().mass(100.0), voxels([6, 1, 6]));
    world.run(3.0);
    let (count, load) = load_on(&world, slab);
    assert!(count <= 16 && world.physics.contacts(slab).unwrap().count() >= 144, "{count}");
    assert_near(load, 100.0 * GRAVITY, 1.0);
    assert_near(world.position(slab).y, 0.3, 0.001);
}

#[test]
fn a_piece_that_stands_proud_bears_the_body() {
    let mut world = World::with_floor(60.0).sleepless();
    let is_foot = |place: Vec3| {
        [[-0.2, -0.2], [0.2, -0.2], [0.0, 0.2]].iter().any(|&[x, z]| place.distance([x, 0.0, z].into()) < 0.01)
    };
    let places = lattice([9, 1, 9]).map(|place| place.with_y(if is_foot(place) { -0.003 } else { 0.0 }));
    let slab = world.add([0.0, 0.11, 0.0], Body::dynamic(), cubes_at(places));
    world.run(2.0);
    assert_near(world.position(slab).y, 0.103, 0.0005);
    assert!(world.state(slab).angular_velocity.length() < 1e-3);
}

#[test]
fn a_slab_of_cubes_slides_and_spins_to_rest_as_a_solid_one_does() {
    let mut misses = Misses::default();
    for (velocity, spin) in [(Vec3::X * 4.0, Vec3::ZERO), (Vec3::ZERO, Vec3::Y * 5.0)] {
        let [pieces, solid] = [voxels([8, 1, 8]), cuboid([0.8, 0.1, 0.8])].map(|collider| {
            let (mut world, mut way) = (World::with_floor(60.0), 0.0);
            let slab = world.add([0.0, 0.1, 0.0], Body::dynamic().velocity(velocity).angular_velocity(spin), collider);
            world.watch(2.0, |world| {
                let state = world.state(slab);
                way += (state.velocity.x + state.angular_velocity.y) / world.hz;
            });
            way
        });
        misses.near((velocity, spin), pieces / solid, 1.0, 0.05);
    }
    misses.assert_none();
}

#[test]
fn a_slab_of_cubes_tips_off_a_ledge_only_once_its_centre_is_past_it() {
    for (overhang, falls) in [(-0.04, false), (0.04, true)] {
        let mut world = World::new(60.0);
        world.add([-2.0, -0.5, 0.0], Body::fixed(), cuboid([2.0, 0.5, 3.0]));
        let slab = world.add([overhang, 0.1, 0.0], Body::dynamic(), voxels([19, 1, 9]));
        world.run(4.0);
        assert_eq!(world.position(slab).y < 0.09, falls, "{overhang}");
    }
}

#[test]
fn a_stack_of_blocks_of_cubes_stops_swaying() {
    let mut world = World::with_floor(60.0).sleepless();
    let blocks = [[0.0, 0.6, 0.0], [0.25, 1.8, 0.1], [0.1, 3.0, 0.3]].map(|place| {
        let level = (place[1] - 0.6) / 1.2;
        let body = Body::dynamic().velocity(Vec3::new(0.1, 0.0, 0.05) * level).angular_velocity(Vec3::X * 0.1 * level);
        world.add(Isometry::new(place, math::rotation_about(Vec3::Y, 0.5 * level)), body, voxels([6; 3]))
    });
    world.run(6.0);
    world.watch(0.5, |world| assert_near(world.state(blocks[2]).velocity.length(), 0.0, 0.002));
}

#[test]
fn a_drifting_compound_is_seen_and_struck_where_it_is() {
    let mut world = World::new(60.0).weightless();
    let body = Body::dynamic().velocity([20.0, 0.0, 0.0]).angular_velocity([0.3, 1.0, 0.0]).mass(50.0);
    let ship = world.add([0.0; 3], body, voxels([5, 1, 5]));
    world.run(1.0);
    let pose = world.state(ship).pose;
    let up = pose.rotation * Vec3::Y;
    for (part, place) in (0..).zip(lattice([5, 1, 5])) {
        let hit = world.physics.cast_ray(pose.transform_point(place) + up, -up, 2.0, &Filter::new()).unwrap().unwrap();
        assert_eq!(hit.part, part);
        assert_near(hit.distance, 0.9, 1e-4);
    }

    let velocity = Vec3::X * 20.0 - up * 300.0;
    world.add(pose.position + up * 7.0, Body::dynamic().velocity(velocity).mass(1.0), ball(0.03));
    world.run(0.1);
    assert_near((world.state(ship).velocity - Vec3::X * 20.0).dot(-up), 300.0 / 51.0, 0.3);
}

/// A tray with 300 boxes on it, each a five-hundredth of its mass.
fn add_laden_tray(world: &mut World, place: Vec3) -> (BodyId, Vec<BodyId>) {
    let tray = world.add(place + Vec3::Y * 0.1, Body::dynamic().mass(500.0), cuboid([3.0, 0.1, 3.0]));
    let mut add = |at: Vec3| world.add(place + (at * 1.3).with_y(0.3), Body::dynamic().mass(1.0), cube(0.1));
    (tray, lattice([20, 1, 15]).map(&mut add).collect())
}

#[test]
fn a_tray_bears_hundreds_of_boxes_and_takes_them_along_with_all_its_momentum() {
    let mut world = World::new(60.0).sleepless();
    let floor = world.add([0.0, -0.5, 0.0], Body::fixed(), cuboid([50.0, 0.5, 50.0]).friction(0.0));
    let (tray, boxes) = add_laden_tray(&mut world, Vec3::ZERO);
    world.run(1.0);
    assert_near(load_on(&world, floor).1, -800.0 * GRAVITY, 8.0);
    world.physics.set_velocity(tray, [1.6, 0.0, 0.0]).unwrap();
    world.run(1.5);
    for id in boxes {
        assert!(world.state(id).velocity.distance(Vec3::X) < 0.002, "{}", world.state(id).velocity);
        assert_near(world.position(id).y, 0.3, 0.003);
    }
}

#[test]
fn threads_levels_and_snapshots_change_no_bit_of_a_heap_of_compounds() {
    let (mut world, mut random) = (World::with_floor(60.0), Random::new(2));
    world.add([0.0, 0.2, 0.0], Body::fixed(), unwelded_grid(8, 0.5, |x, _| 0.1 * math::sin(2.0 * x)));
    add_laden_tray(&mut world, Vec3::X * 9.0);
    for index in 0..24 {
        let pose = Isometry::new([1.5 * (index % 3) as f32, 1.0 + 1.5 * (index / 3) as f32, 0.0], random.rotation());
        world.add(pose, Body::dynamic().velocity(random.direction()), voxels([4, 2, 4]));
    }
    world.add([0.0, 0.3, 9.0], Body::dynamic().angular_velocity(Vec3::Y), voxels([9, 1, 9]));
    world.add([0.0, 50.0, 0.0], Body::dynamic().angular_velocity(Vec3::ONE), voxels([3; 3]));
    let run = |saved: &Snapshot, mut workers: Workers| {
        let (mut physics, mut after) = (Physics::new(), Snapshot::default());
        physics.restore(saved);
        (0..50).for_each(|_| _ = physics.step(&mut workers, 1.0 / 60.0).unwrap());
        physics.save(&mut after);
        (hash(&physics), after)
    };
    let mut saved = Snapshot::default();
    world.physics.save(&mut saved);
    for _ in 0..2 {
        let (expected, after) = run(&saved, Workers::serial().simd(SimdLevel::baseline()));
        let opened = Snapshot::from_bytes(&saved.to_bytes()).unwrap();
        for level in SimdLevel::available() {
            assert_eq!(run(&opened, Workers::with_threads(3).unwrap().simd(level)).0, expected, "{level}");
        }
        saved = after;
    }
}
