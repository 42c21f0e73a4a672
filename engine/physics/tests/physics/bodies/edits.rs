//! Forces, edits, sleep and refused calls.

use sinew_core::{StateHasher, math};
use sinew_physics::{BodyKind, Error};

use super::*;

/// A sleeping crate on a shelf of the given kind, whose top is at 2 m.
fn crate_on_shelf(shelf: Body) -> (World, BodyId, BodyId) {
    let mut world = World::with_floor(60.0);
    let shelf = world.add([0.0, 1.0, 0.0], shelf, cube(1.0));
    let load = world.add([0.0, 2.25, 0.0], Body::dynamic(), cube(0.25));
    world.run(2.0);
    assert!(world.state(load).asleep);
    (world, shelf, load)
}

#[test]
fn whatever_takes_a_support_away_wakes_its_load() {
    type Edit = fn(&mut Physics, BodyId) -> Result<(), Error>;
    let edits: [Edit; 5] = [
        |physics, shelf| physics.remove_body(shelf),
        |physics, shelf| physics.teleport(shelf, [9.0, 1.0, 0.0]),
        |physics, shelf| physics.set_body(shelf, physics.body(shelf)?.enabled(false)),
        |physics, shelf| physics.set_colliders(shelf, [cube(1.0).layers(0)]),
        |physics, shelf| physics.set_colliders(shelf, [cube(1.0).offset([5.0, 0.0, 0.0])]),
    ];
    for (kind, edit) in
        [Body::fixed(), Body::kinematic(), Body::dynamic()].into_iter().flat_map(|kind| edits.map(|edit| (kind, edit)))
    {
        let (mut world, shelf, load) = crate_on_shelf(kind);
        edit(&mut world.physics, shelf).unwrap();
        world.run(2.0);
        assert_near(world.position(load).y, 0.25, 0.002);
    }
}

#[test]
fn a_kinematic_body_reaches_its_targets_and_carries_its_load() {
    let (mut world, shelf, load) = crate_on_shelf(Body::kinematic());
    for step in 1..=120 {
        let seconds = step as f32 / 60.0;
        let target =
            Isometry::new([0.5 * seconds * seconds, 1.0, 0.0], math::rotation_about(Vec3::Y, 0.1 * seconds * seconds));
        world.physics.move_to(shelf, target).unwrap();
        world.step();
        assert_eq!(world.position(shelf), target.position);
    }
    assert_near(world.position(load).distance(Vec3::new(2.0, 2.25, 0.0)), 0.0, 0.02);
    world.run(3.0);
    assert_eq!(world.position(shelf).x, 2.0);
    assert_eq!(world.physics.counts().awake, 0);
}

#[test]
fn a_change_of_kind_freezes_and_frees_a_body() {
    let mut world = World::new(60.0);
    let body = world.add([0.0; 3], Body::fixed(), Shape::cone(0.5, 0.5).unwrap());
    for (kind, fall) in
        [(BodyKind::Dynamic, 0.5 * GRAVITY), (BodyKind::Static, 0.0), (BodyKind::Dynamic, 0.5 * GRAVITY)]
    {
        let before = world.position(body).y;
        world.physics.set_body(body, Body::new(kind)).unwrap();
        world.run(1.0);
        assert_near(before - world.position(body).y, fall, 0.03);
    }
}

#[test]
fn forces_and_impulses_follow_newton() {
    let mut world = World::new(60.0).weightless();
    let [pushed, struck] =
        [0.0, 9.0].map(|z| world.add([0.0, 0.0, z], Body::dynamic().mass(2.0).inertia([4.0; 3]), cube(0.5)));
    world.physics.apply_impulse_at(struck, [6.0, 0.0, 0.0], [0.0, 2.0, 9.0]).unwrap();
    for _ in 0..60 {
        world.physics.apply_force(pushed, [6.0, 0.0, 0.0]).unwrap();
        world.physics.apply_torque(pushed, [0.0, 0.0, -12.0]).unwrap();
        world.step();
    }
    world.run(1.0);
    for body in [pushed, struck] {
        assert_near(world.state(body).velocity.distance(Vec3::X * 3.0), 0.0, 1e-3);
        assert_near(world.state(body).angular_velocity.distance(Vec3::Z * -3.0), 0.0, 1e-3);
    }
}

#[test]
fn damping_decays_exponentially() {
    let mut world = World::new(60.0).weightless();
    let damped = Body::dynamic().velocity(Vec3::X).angular_velocity(Vec3::Y).linear_damping(1.0).angular_damping(2.0);
    let body = world.add([0.0; 3], damped, ball(0.5));
    world.run(1.0);
    assert_near(world.state(body).velocity.x, math::exp(-1.0), 0.002);
    assert_near(world.state(body).angular_velocity.y, math::exp(-2.0), 0.002);
}

#[test]
fn several_colliders_share_one_centre_of_mass() {
    let mut world = World::new(60.0);
    let colliders =
        [cube(0.5).offset([-1.0, 0.0, 0.0]).density(3000.0), cube(0.5).offset([1.0, 0.0, 0.0]), cube(9.0).sensor(true)];
    let body = world.physics.add_body([0.0; 3], Body::dynamic(), colliders).unwrap();
    assert_near(world.physics.mass(body).unwrap(), 4000.0, 0.01);
    assert_eq!(world.physics.centre_of_mass(body).unwrap(), Vec3::new(-0.5, 0.0, 0.0));
}

#[test]
fn shifting_the_origin_moves_everything_and_wakes_nothing() {
    let (mut world, _, load) = crate_on_shelf(Body::dynamic());
    let (before, origin) = (world.position(load), Vec3::new(1000.0, 0.0, -500.0));
    world.physics.shift_origin(origin).unwrap();
    world.step();
    assert!(world.state(load).asleep);
    world.physics.wake(load).unwrap();
    world.run(1.0);
    assert_near(world.position(load).distance(before - origin), 0.0, 1e-3);
}

#[test]
fn bad_values_are_refused_and_change_nothing() {
    let (mut world, shelf, load) = crate_on_shelf(Body::fixed());
    let gone = world.add([9.0; 3], Body::dynamic(), ball(1.0));
    let (physics, nan) = (&mut world.physics, [f32::NAN; 3]);
    physics.remove_body(gone).unwrap();
    physics.add_body([9.0; 3], Body::dynamic(), [ball(1.0)]).unwrap();
    let hash = |physics: &Physics| {
        let mut hasher = StateHasher::new();
        physics.hash_into(&mut hasher);
        hasher.finish()
    };
    let (before, mut settings) = (hash(physics), physics.settings());
    settings.sub_steps = Some(0);
    let refusals = [
        physics.add_body(nan, Body::dynamic(), [ball(1.0)]).err(),
        physics.add_body([0.0; 3], Body::dynamic().mass(0.0), [ball(1.0)]).err(),
        physics.add_body([0.0; 3], Body::dynamic(), [ball(1.0).friction(-1.0)]).err(),
        physics.add_body([0.0; 3], Body::dynamic(), [unwelded_grid(1, 1.0, |_, _| 0.0)]).err(),
        physics.set_body(load, Body::dynamic().mass(-1.0)).err(),
        physics.set_colliders(load, [ball(1.0).density(f32::INFINITY)]).err(),
        physics.teleport(load, Isometry::new([0.0; 3], glam::Quat::from_array([0.0; 4]))).err(),
        physics.set_velocity(load, nan).err(),
        physics.apply_force_at(load, [1.0; 3], nan).err(),
        physics.move_to(shelf, [0.0; 3]).err(),
        physics.apply_impulse(gone, [1.0; 3]).err(),
        physics.remove_body(gone).err(),
        physics.set_settings(settings).err(),
        physics.step(&mut Workers::serial(), 0.0).err(),
        physics.step(&mut Workers::serial(), f32::NAN).err(),
        Shape::cuboid([1.0, 0.0, 1.0]).err(),
        Shape::hull(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]]).err(),
        Shape::mesh(&[[0.0; 3]; 3], &[[0, 1, 2]]).err(),
        Shape::mesh(&[[0.0; 3]; 3], &[[0, 1, 3]]).err(),
        Shape::heightfield(&[0.0; 5], 2, [1.0, 1.0]).err(),
    ];
    assert_eq!(refusals.iter().position(Option::is_none), None);
    assert_eq!(hash(physics), before);
}
