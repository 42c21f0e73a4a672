//! Steps that are taken in slices, which callers must see as whole ones.

use glam::Vec3;
use sinew_physics::{Body, BodyId, EventKind, Joint, Physics, Snapshot, Spring};

use super::{GRAVITY, Misses, TICK_RATES, World, assert_near, ball, cube, cuboid};

/// A block on an arm of 20 cm, which turns level about a hinge far above the origin.
fn add_rotor(world: &mut World, spin: f32) -> BodyId {
    let (axle, arm) = (Vec3::Y * 50.0, Vec3::X * 0.2);
    let body = Body::dynamic().velocity((Vec3::Y * spin).cross(arm)).angular_velocity(Vec3::Y * spin);
    let block = world.add(axle + arm, body, cuboid([0.05, 0.01, 0.02]));
    world.physics.add_joint(None, block, Joint::hinge(axle, Vec3::Y)).unwrap();
    block
}

/// A 2 kg cube that meets the floor a tenth of a step from now, at 30 m/s.
fn add_shot(world: &mut World) -> BodyId {
    let body = Body::dynamic().mass(2.0).gravity_scale(0.0).velocity([0.0, -30.0, 0.0]).events(true);
    world.add([9.0, 0.05 + 3.0 / world.hz, 0.0], body, cube(0.05).restitution(1.0))
}

#[test]
fn a_rotor_keeps_its_speed_and_its_radius() {
    let mut misses = Misses::default();
    for (hz, spin) in TICK_RATES.into_iter().flat_map(|hz| [(hz, 100.0), (hz, 400.0)]) {
        let mut world = World::new(hz);
        let block = add_rotor(&mut world, spin);
        world.run(1.0);
        misses.near((hz, spin, "spin"), world.state(block).angular_velocity.y, spin, 0.02 * spin);
        misses.near((hz, spin, "radius"), world.position(block).distance(Vec3::Y * 50.0), 0.2, 0.002);
    }
    misses.assert_none();
}

#[test]
fn a_bounce_early_in_a_step_is_told_whole() {
    for hz in TICK_RATES {
        let mut world = World::with_floor(hz);
        let shot = add_shot(&mut world);
        world.step();
        let hits: Vec<_> = world.physics.events().iter().filter(|event| event.kind == EventKind::Hit).collect();
        assert_eq!(hits.len(), 1, "at {hz} Hz");
        assert_near(hits[0].impulse, 120.0, 1.2);
        assert_near(hits[0].speed, 30.0, 0.3);
        assert_near(world.position(shot).y, 0.05 + 27.0 / hz, 0.003);

        let (mut saved, mut opened) = (Snapshot::default(), Physics::new());
        world.physics.save(&mut saved);
        opened.restore(&Snapshot::from_bytes(&saved.to_bytes()).unwrap());
        for physics in [&world.physics, &opened] {
            assert_near(physics.contacts(shot).unwrap().map(|it| it.normal.y * it.impulse).sum(), 120.0, 1.2);
        }
        opened.shift_origin([9.0, 0.0, 0.0]).unwrap();
        assert!(opened.contacts(shot).unwrap().all(|contact| contact.points()[0].x.abs() < 0.06));
        world.step();
        assert_eq!(world.physics.contacts(shot).unwrap().count(), 0);
        assert!(world.physics.events().iter().map(|event| event.kind).eq([EventKind::End]));
    }
}

#[test]
fn forces_loads_and_reactions_cover_all_slices() {
    let mut world = World::with_floor(60.0).sleepless();
    let resting = world.add([0.0, 0.5, 0.0], Body::dynamic().mass(10.0), cube(0.5));
    let hanging = world.add([3.0, 2.0, 0.0], Body::dynamic().mass(10.0), ball(0.1));
    let hook = Joint::ball([3.0, 2.5, 0.0]).break_force(1.2 * 10.0 * GRAVITY);
    let hook = world.physics.add_joint(None, hanging, hook).unwrap();
    let pushed = world.add([6.0, 5.0, 0.0], Body::dynamic().mass(2.0).gravity_scale(0.0), ball(0.1));
    world.run(1.0);
    let height = world.position(resting).y;

    add_shot(&mut world);
    add_rotor(&mut world, 300.0);
    world.physics.apply_force(pushed, [120.0, 0.0, 0.0]).unwrap();
    world.watch(0.2, |world| {
        assert_near(world.state(pushed).velocity.x, 1.0, 1e-4);
        assert_near(world.physics.contacts(resting).unwrap().map(|it| it.impulse).sum(), 10.0 * GRAVITY / 60.0, 0.03);
        assert_near(world.physics.joint_state(hook).unwrap().force.y, 10.0 * GRAVITY, 1.0);
        assert_near(world.position(resting).y, height, 5e-5);
    });
}

#[test]
fn a_spring_on_a_tumbling_body_gives_it_no_energy() {
    let mut world = World::new(60.0).weightless();
    let half = Vec3::new(0.5, 0.1, 0.4);
    let slab = world.add([1.5, 0.0, 0.0], Body::dynamic().mass(1.0).velocity([1.0, 1.0, 0.5]), cuboid(half));
    let spring = Joint::spring([0.0; 3], [1.0, 0.0, 0.3], Spring::frequency(2.0, 0.0));
    world.physics.add_joint(None, slab, spring).unwrap();
    let moments = (half.length_squared() - half * half) / 3.0;
    world.watch(30.0, |world| {
        let state = world.state(slab);
        let spin = state.pose.rotation.conjugate() * state.angular_velocity;
        let twice_energy = state.velocity.length_squared() + spin.dot(moments * spin);
        assert!(twice_energy < 1.02 * 2.25, "{twice_energy}");
    });
}
